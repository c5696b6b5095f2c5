//! Retries, the budget, interruptions, and a browser that crashes or hangs.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::{PRICE, solutions};
use crate::support::{Response, Sandbox, Server};

#[test]
fn a_step_is_retried_once_and_a_failed_trial_is_not_a_wrong_one() {
    let count = AtomicUsize::new(0);
    let server = Server::start(move |request| match count.fetch_add(1, SeqCst) {
        1 | 3 | 4 => Response::error(503, "busy").header("retry-after", 0),
        _ => request.follow(&solutions::of("ship-order")),
    });
    let sandbox = Sandbox::with_tasks(&["ship-order/tree"], &(server.route("m", "openai-chat") + PRICE));
    sandbox.bench("run --edition e.toml").exits(3);
    let trial = &sandbox.trials()[0];
    assert_eq!([&trial["outcome"], &trial["correct"], &trial["attempts"]], ["failed", "", "5"]);
    sandbox.bench("run --edition e.toml --no-report").exits(3);
    assert_eq!(server.count(), 5);

    sandbox.bench("run --edition e.toml --retry-failed --no-report").exits(0);
    let trial = &sandbox.trials()[0];
    // Two replies of the first go and four of the second, at $0.002 each.
    assert_eq!(
        [&trial["correct"], &trial["steps"], &trial["cost_usd"], &trial["input_tokens"]],
        ["true", "4", "0.012", "4000"]
    );
}

#[test]
fn a_trial_that_the_budget_cut_short_starts_again_and_an_ended_one_never_does() {
    let server = Server::start(|request| request.follow(&solutions::of("ship-order")));
    let route =
        server.route("m", "openai-chat") + "price = { input = 0, output = 10.0 }\nmax_output_tokens = 100\n";
    let sandbox = Sandbox::with_tasks(&["ship-order/tree"], &route);
    let plan = sandbox.bench("plan --edition e.toml --json").exits(0).stdout;
    assert!(plan.contains("5000"), "fifty steps of 100 tokens: {plan}");
    sandbox.bench("run --edition e.toml --budget 0.0025").exits(3).says("budget");
    assert_eq!((server.count(), &*sandbox.trials()[0]["outcome"]), (2, "not_asked"));

    for _ in 0..2 {
        sandbox.bench("run --edition e.toml --budget 1 --no-report").exits(0);
        assert_eq!(
            server.requests().iter().map(|request| request.turn()).collect::<Vec<_>>(),
            [0, 1, 0, 1, 2, 3]
        );
    }
    assert_eq!([&sandbox.trials()[0]["correct"], &sandbox.trials()[0]["cost_usd"]], ["true", "0.006"]);
}

/// Sends a signal to the run's own Chromium, whose id a wrapper has noted, during the first of two trials.
#[cfg(unix)]
fn survives(signal: &'static str) {
    use std::os::unix::fs::PermissionsExt;

    let scratch = Sandbox::new();
    let (wrapper, noted) = (scratch.path("chromium"), scratch.path("id"));
    let real = std::env::var("BENCH_CHROMIUM").unwrap_or("chromium".into());
    scratch.write("chromium", format!("#!/bin/sh\necho $$ > '{}'\nexec '{real}' \"$@\"\n", noted.display()));
    std::fs::set_permissions(&wrapper, std::fs::Permissions::from_mode(0o755)).unwrap();
    let count = AtomicUsize::new(0);
    let server = Server::start(move |request| {
        if count.fetch_add(1, SeqCst) == 1 {
            let id = std::fs::read_to_string(&noted).unwrap();
            assert!(
                std::process::Command::new("sh")
                    .args(["-c", &format!("kill -{signal} {id}")])
                    .status()
                    .unwrap()
                    .success()
            );
        }
        request.follow(&solutions::of("ship-order")).after(200)
    });
    let sandbox = Sandbox::with_tasks(
        &["ship-order/tree", "ship-order/hybrid"],
        &(server.route("m", "openai-chat") + PRICE),
    );
    let mut command = sandbox.command(&["run", "--edition", "e.toml"]);
    crate::support::Ran::from(
        command.env("BENCH_CHROMIUM", wrapper).env("BENCH_BROWSERS", "1").output().unwrap(),
    )
    .exits(3)
    .says("the browser");
    let trials = sandbox.trials();
    let outcomes: Vec<[&str; 3]> =
        trials.iter().map(|trial| [&*trial["outcome"], &trial["cause"], &trial["cost_usd"]]).collect();
    // The reply that was on its way when the browser died is on the record too.
    assert_eq!(outcomes, [["failed", "local", "0.004"], ["correct", "", "0.008"]]);
}

#[cfg(unix)]
#[test]
fn a_crashed_browser_fails_one_trial() {
    survives("KILL");
}

#[cfg(unix)]
#[test]
fn a_hung_browser_fails_one_trial() {
    survives("STOP");
}

#[test]
fn a_route_may_be_named_like_a_page() {
    let server = Server::start(|request| request.follow(&solutions::of("ship-order")));
    let route = server.route("index.html", "openai-chat") + "max_steps = 1";
    let sandbox = Sandbox::with_tasks(&["ship-order/tree"], &route);
    sandbox.bench("run --edition e.toml").exits(0);
    assert!(sandbox.read("reports/e/replays/index.html").contains("index-html~"));
}
