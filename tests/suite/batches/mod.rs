//! `bench run --batch`.

mod lost;
mod provider;

use std::process::Stdio;
use std::thread;

use serde_json::{Value, json};

use crate::support::{Delivery, Response, Sandbox, Server};
use provider::{Fate, Forms, MAKERS, Maker, Provider};

const PLAIN: &str = "run --edition e.toml --no-report";
const BATCH: &str = "run --edition e.toml --no-report --batch";
const JOURNAL: &str = "results/e/attempts.jsonl";

fn setting(maker: Maker, cases: usize) -> (Provider, Sandbox) {
    with_forms(maker, Forms::written(maker), cases)
}

fn with_forms(maker: Maker, forms: Forms, cases: usize) -> (Provider, Sandbox) {
    let (provider, sandbox) = (Provider::start(maker, forms), Sandbox::new());
    sandbox.numbered_corpus(cases);
    sandbox.edition("corpus", &provider.route("m"));
    (provider, sandbox)
}

/// Says whether the run came as far as that exchange.
fn kill_at(provider: &Provider, sandbox: &Sandbox, command: &str, exchange: usize, has_effect: bool) -> bool {
    let mut state = provider.state();
    state.kill_at = Some((state.exchanges + exchange, has_effect));
    let mut run = sandbox.command(&command.split(' ').collect::<Vec<_>>());
    state.victim = Some(run.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    drop(state);
    loop {
        let mut state = provider.state();
        if let Some(status) = state.victim.as_mut().unwrap().try_wait().unwrap() {
            state.kill_at = None;
            return !status.success();
        }
        drop(state);
        thread::sleep(std::time::Duration::from_millis(10));
    }
}

/// Leaves one batch open, with its id in the journal.
fn leave_open(provider: &Provider, sandbox: &Sandbox, maker: Maker) {
    assert!(kill_at(provider, sandbox, BATCH, 2 + usize::from(maker == Maker::Openai), false));
}

#[track_caller]
fn check_all_answered(sandbox: &Sandbox, cost: &str) {
    for trial in sandbox.csv("results/e/cases.csv") {
        let is_even = trial["case"].ends_with(['0', '2', '4', '6', '8']);
        assert_eq!(trial["correct"], is_even.to_string(), "{trial:?}");
    }
    let row = sandbox.row("m", "grounding");
    assert_eq!([&row["cost_usd"], &row["cost_unconfirmed_usd"], &row["latency_median_s"]], [cost, "0", ""]);
}

#[test]
fn a_batch_costs_half_and_its_items_follow_the_retry_rule() {
    for maker in MAKERS {
        let (provider, sandbox) = setting(maker, 6);
        provider.state().fate = |case, times| match (case, times) {
            (1, 0) | (2, 0 | 1) => Fate::Expired,
            (3, 0) => Fate::Rejected,
            _ => Fate::Answered,
        };
        let planned = |flag: &str| {
            let plan = sandbox.bench(&format!("plan --edition e.toml --json {flag}")).exits(0).json();
            plan["cost_usd"]["low"].as_str().unwrap().parse::<f64>().unwrap()
        };
        assert_eq!(planned(""), 2.0 * planned("--batch"));
        sandbox.bench(BATCH).exits(3).says("sent 6 trials as the batch b0").says("Image refused");
        sandbox.bench(BATCH).exits(3);
        assert_eq!(provider.state().submitted(), [0, 1, 1, 2, 2, 3, 4, 5], "{maker:?}");
        sandbox.bench(&format!("{BATCH} --retry-failed")).exits(0).says("The batch tier served 6 trials");
        // Two trials, each with its intent and its result.
        assert_eq!(sandbox.read(JOURNAL).matches("asked_again").count(), 4);
        sandbox.bench("verify results/e").exits(0);
        sandbox.bench("score results/e").exits(0);
        check_all_answered(&sandbox, "0.006");

        let state = provider.state();
        assert!(state.direct.is_empty() && state.submitted().len() == 10);
        assert!(state.bodies.iter().all(|body| body.get("service_tier").is_none()));
        if maker == Maker::Google {
            let schema = &state.bodies[0]["generationConfig"]["responseSchema"];
            assert_eq!(
                (&schema["type"], &schema["propertyOrdering"]),
                (&json!("OBJECT"), &json!(["point", "box"]))
            );
            assert!(!state.bodies[0].to_string().contains("additionalProperties"));
        }
    }
}

fn survives_a_kill_at_every_exchange(forms: fn(Maker) -> Forms) {
    let command = format!("{BATCH} --budget 0.02");
    let survives = |maker, exchange, has_effect| {
        let (provider, sandbox) = with_forms(maker, forms(maker), 4);
        provider.state().fate =
            |case, times| if (case, times) == (1, 0) { Fate::Expired } else { Fate::Answered };
        provider.state().polls_to_end = 2;
        let was_killed = kill_at(&provider, &sandbox, &command, exchange, has_effect);
        sandbox.bench(&command).exits(0);
        assert_eq!(provider.state().submitted(), [0, 1, 1, 2, 3], "{maker:?} {exchange} {has_effect}");
        check_all_answered(&sandbox, "0.004");
        was_killed
    };
    thread::scope(|scope| {
        for maker in MAKERS {
            scope.spawn(move || assert!(survives(maker, 1 + usize::from(maker == Maker::Openai), false)));
            for first in [1, 2] {
                let kills = move || {
                    (first..).step_by(2).take_while(|&exchange| survives(maker, exchange, true)).count()
                };
                scope.spawn(move || assert!(kills() >= 2));
            }
        }
    });
}

#[test]
fn after_kill_9_at_any_exchange_nothing_is_submitted_twice_or_lost() {
    survives_a_kill_at_every_exchange(Forms::written);
}

#[test]
#[ignore = "needs BENCH_REFERENCE_DATA"]
fn the_same_holds_with_the_recorded_replies() {
    survives_a_kill_at_every_exchange(Forms::recorded);
}

#[test]
fn a_journal_that_ends_at_any_line_goes_on_from_there() {
    // Two intents, the batch's id, and two results.
    for lines in 1..5 {
        let (provider, sandbox) = setting(Maker::Google, 2);
        leave_open(&provider, &sandbox, Maker::Google);
        let unsealed = sandbox.read("results/e/run.json");
        sandbox.bench(BATCH).exits(0);
        sandbox.write(
            JOURNAL,
            sandbox.read(JOURNAL).split_inclusive('\n').take(lines).collect::<String>() + "{\"form",
        );
        sandbox.write("results/e/run.json", unsealed);
        if lines == 1 {
            provider.state().batches.clear();
        }
        sandbox.bench(BATCH).exits(0);
        assert_eq!(provider.state().submitted(), [0, 1], "{lines}");
        check_all_answered(&sandbox, "0.002");
    }
}

#[test]
fn a_plain_run_collects_open_batches_and_buys_none_of_their_trials() {
    for maker in MAKERS {
        let (provider, sandbox) = setting(maker, 4);
        provider.state().polls_to_end = 99;
        leave_open(&provider, &sandbox, maker);
        sandbox.numbered_corpus(5);
        sandbox.bench(&format!("{PLAIN} --retry-failed")).exits(3).says("not asked again: 4 trials");
        assert_ne!(sandbox.row("m", "grounding")["cost_unconfirmed_usd"], "0");
        provider.state().polls_to_end = 0;
        sandbox.bench(PLAIN).exits(0);
        assert_eq!(provider.state().direct, [4]);
        check_all_answered(&sandbox, "0.006");
    }
}

#[test]
fn results_of_settings_that_have_changed_are_kept() {
    let (provider, sandbox) = setting(Maker::Anthropic, 2);
    leave_open(&provider, &sandbox, Maker::Anthropic);
    sandbox.edition("corpus", &(provider.route("m") + "temperature = 0.5"));
    sandbox.bench(BATCH).exits(0);
    sandbox.edition("corpus", &provider.route("m"));
    sandbox.bench(BATCH).exits(0);
    assert_eq!(provider.state().submitted(), [0, 0, 1, 1]);
    assert_eq!(sandbox.json("results/e/summary.json")["spent_usd"], "0.004");
}

#[test]
fn a_budget_is_spent_in_rounds_that_keep_routes_level() {
    let (providers, sandbox) =
        (MAKERS.map(|maker| Provider::start(maker, Forms::written(maker))), Sandbox::new());
    sandbox.numbered_corpus(40);
    let direct = Server::start(|request| request.hit());
    let routes = providers.iter().zip(["a", "b", "c"]).map(|(provider, name)| provider.route(name));
    let other =
        direct.route("d", "openai-chat") + "price = { input = 1, output = 10 }\nmax_output_tokens = 200";
    sandbox.edition("corpus", &(routes.collect::<String>() + &other));
    sandbox.bench(&format!("{BATCH} --budget 0.06")).exits(3).says("d: no batch API").says("is reached");
    let counts = providers.each_ref().map(|provider| provider.state().submitted().len());
    let mills = counts.iter().sum::<usize>() + 2 * direct.count();
    assert!((50..=60).contains(&mills) && direct.count() >= 8, "{counts:?} {}", direct.count());
    assert!(counts.iter().max().unwrap() - counts.iter().min().unwrap() <= 1, "{counts:?}");
    assert_eq!(sandbox.json("results/e/summary.json")["spent_usd"], (mills as f64 / 1000.0).to_string());
    assert!(providers[0].state().batches.len() > 1);
}

#[test]
fn rounds_end_once_they_add_little_and_a_cheap_route_finishes() {
    let [cheap, dear] = [(); 2].map(|()| Provider::start(Maker::Anthropic, Forms::written(Maker::Anthropic)));
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(160);
    let routes = cheap.route("cheap").replace("input = 1, output = 10", "input = 0.1, output = 1")
        + &dear.route("dear").replace("tokens = 200", "tokens = 600");
    sandbox.edition("corpus", &routes);
    let command = format!("{BATCH} --budget 0.12");
    let first = sandbox.bench(&command).exits(3).says("would add only").says("(batch price)");
    let rest = 1200 - 160 - 10 * dear.state().submitted().len();
    first.says(&format!("the remaining ${} at once", rest as f64 / 1e4));
    assert_eq!(cheap.state().submitted().len(), 160);
    let sizes = || Vec::from_iter(dear.state().batches.iter().map(|batch| batch.items.len()));
    let before = sizes();
    assert!(before.len() <= 7 && before.iter().sum::<usize>() >= 60, "{before:?}");
    sandbox.bench("pick results/e").exits(0).says("(batch price) per 1,000");
    sandbox.bench(&command).exits(3);
    assert_eq!(sizes().len(), before.len() + 1);
    sandbox.bench(PLAIN).exits(3);
    assert!(!dear.state().direct.is_empty());
}

#[test]
fn a_creation_that_fails_is_repeated_only_if_it_made_no_batch() {
    for maker in MAKERS {
        let (provider, sandbox) = setting(maker, 8);
        provider.state().spoilt = vec![(Response::error(400, "Billing is not set up for batches"), false)];
        sandbox.bench(BATCH).exits(3).says("Billing is not set up");
        assert_eq!(sandbox.row("m", "grounding")["cost_unconfirmed_usd"], "0");
        // Taken from the end: a full queue, and then two batches of one size whose replies are lost.
        provider.state().spoilt = vec![
            (Response::text(200, "").delivered(Delivery::Reset), true),
            (Response::error(500, "Try later"), true),
            (Response::error(429, "The queue is full"), false),
        ];
        sandbox.bench(BATCH).exits(0);
        assert_eq!(provider.state().submitted(), Vec::from_iter(0..8));
        assert!(provider.state().batches.iter().all(|batch| batch.items.len() == 2));
        check_all_answered(&sandbox, "0.008");
    }
}

#[test]
fn a_batch_that_is_not_found_is_given_up_only_on_request() {
    let (provider, sandbox) = setting(Maker::Openai, 2);
    leave_open(&provider, &sandbox, Maker::Openai);
    provider.state().has_forgotten = true;
    sandbox.bench(PLAIN).exits(3).says("cannot read the batch b0").says("--retry-failed abandons it");
    sandbox.bench(BATCH).exits(3);
    assert!(provider.state().direct.is_empty() && provider.state().batches.len() == 1);
    sandbox.bench(&format!("{PLAIN} --retry-failed")).exits(0);
    assert_ne!(sandbox.row("m", "grounding")["cost_unconfirmed_usd"], "0");
}

#[test]
fn an_unknown_server_gets_batches_if_it_lists_them() {
    let (provider, sandbox) = setting(Maker::Anthropic, 2);
    sandbox.edition("corpus", &provider.route("m").replace("provider = 'anthropic'", ""));
    sandbox.bench(BATCH).exits(0).says("counted at half price");
    check_all_answered(&sandbox, "0.002");

    // It is not asked for its list when nothing is left, nor while it has a batch of this run.
    let exchanges = provider.state().exchanges;
    sandbox.bench(BATCH).exits(0);
    assert_eq!(provider.state().exchanges, exchanges);
    sandbox.numbered_corpus(3);
    provider.state().polls_to_end = 5;
    assert!(kill_at(&provider, &sandbox, BATCH, 3, false));
    assert!(!sandbox.bench(BATCH).exits(0).stderr.contains("counted at half price"));
}

#[test]
fn a_batch_that_ends_without_results_is_retried_only_if_it_was_not_served() {
    let ends = |maker, edit, code, submitted: usize, is_confirmed: bool| {
        let (provider, sandbox) = setting(maker, 4);
        provider.state().edit = edit;
        sandbox.bench(BATCH).exits(code);
        assert_eq!(provider.state().submitted().len(), submitted);
        assert_eq!(sandbox.row("m", "grounding")["cost_unconfirmed_usd"] == "0", is_confirmed);
    };
    let queue_is_full = |number: usize, batch: &mut Value| {
        if number == 0 {
            *batch = json!({"id": "b0", "status": "failed", "errors": {"data": [{"code": "token_limit_exceeded"}]}});
        }
    };
    ends(Maker::Openai, queue_is_full, 0, 8, true);
    ends(Maker::Openai, |_, batch| *batch = json!({"id": "b0", "status": "cancelled"}), 3, 4, true);
    ends(Maker::Openai, |_, batch| batch["output_file_id"] = Value::Null, 3, 4, false);
    ends(Maker::Google, |_, batch| batch["response"] = Value::Null, 3, 4, false);
    let expires = |number: usize, batch: &mut Value| {
        if number == 0 {
            *batch = json!({"name": "batches/b0", "metadata": {"state": "BATCH_STATE_EXPIRED"}});
        }
    };
    ends(Maker::Google, expires, 0, 8, false);
}

#[test]
fn a_model_named_on_the_command_line_is_batched_with_the_beta_that_its_requests_need() {
    let (provider, sandbox) = setting(Maker::Anthropic, 2);
    let origin = format!("{}/v1", provider.server.origin);
    let variables = [("ANTHROPIC_BASE_URL", &*origin), ("ANTHROPIC_API_KEY", "abcdefgh1")];
    sandbox.bench_with(&variables, &format!("{BATCH} --route anthropic/claude-haiku-5-5")).exits(0);
    let created = &provider.server.requests()[0];
    assert!(created.body["requests"][0]["params"]["thinking"]["block_binding"].is_object());
    assert!(created.headers["anthropic-beta"].starts_with("thinking-binding"));
    assert!(!sandbox.read(JOURNAL).contains("abcdefgh1"));
}

#[test]
fn a_strategy_waits_for_a_step_that_is_in_a_batch_and_asks_its_other_steps_as_usual() {
    let (provider, sandbox) = setting(Maker::Anthropic, 4);
    let voted = "[route.voted]\nextends = 'm'\nvote = { samples = 2 }\n";
    sandbox.edition("corpus", &(provider.route("m") + voted));
    let plan =
        |flag: &str| sandbox.bench(&format!("plan --edition e.toml --route voted --json {flag}")).json();
    let with_member = plan("--route m")["routes"][1]["cost_usd"].clone();
    assert!(with_member.is_object() && plan("--route m --batch")["routes"][1]["cost_usd"] == with_member);
    sandbox.bench(BATCH).exits(0).says("steps do not go into batches");
    assert!(!sandbox.bench(BATCH).exits(0).stderr.contains("steps do not go into batches"));
    let state = provider.state();
    assert_eq!((state.submitted(), state.direct.len()), (vec![0, 1, 2, 3], 4));
    assert_eq!(sandbox.row("voted", "grounding")["cost_usd"], "0.012");
}

#[test]
fn a_suite_sends_every_corpus_its_first_batch_before_it_waits_and_keeps_one_budget() {
    let (provider, sandbox) =
        (Provider::start(Maker::Anthropic, Forms::written(Maker::Anthropic)), Sandbox::new());
    sandbox.suite(&[("x", 40), ("y", 20)], &provider.route("m"));
    let ran = sandbox.bench(&format!("{BATCH} --budget 0.03")).exits(3).says("is reached");
    assert!(ran.stderr.find("Asking y").unwrap() < ran.stderr.find("Waiting for the batches").unwrap());
    let answered = ["x", "y"].map(|label| {
        sandbox.csv(&format!("results/e-{label}/leaderboard.csv"))[0]["retained"].parse::<usize>().unwrap()
    });
    assert!((12..=21).contains(&answered[0]) && (7..=11).contains(&answered[1]), "{answered:?}");
    assert!(provider.state().submitted().len() <= 30);
    sandbox.bench(&format!("{BATCH} --budget 1")).exits(0).says("of which $0.06 is used");
    assert_eq!(provider.state().submitted().len(), 60);
}

#[test]
fn a_run_that_goes_well_says_once_that_it_waits_and_warns_of_nothing() {
    let (provider, sandbox) = setting(Maker::Anthropic, 2);
    provider.state().polls_to_end = 2;
    let told = sandbox.bench(&format!("{BATCH} --budget 1")).exits(0).stderr;
    let notes = ["Waiting for the batches", "Still in batches", "Another round", "tasks cannot wait"];
    assert_eq!(notes.map(|note| told.matches(note).count()), [1, 0, 0, 0], "{told}");
}

#[test]
fn a_merge_keeps_each_withdrawal_of_a_batch_that_was_refused_twice() {
    let (provider, sandbox) = setting(Maker::Anthropic, 4);
    for shard in [1, 2] {
        let command = format!("{BATCH} --budget 10 --shard {shard}/2");
        for _ in 0..2 {
            provider.state().spoilt = vec![(Response::error(400, "Billing is not set up"), false)];
            sandbox.bench(&command).exits(3);
        }
        sandbox.bench(&command).exits(0);
    }
    let merge = || {
        sandbox.bench("merge results/e-1-of-2 results/e-2-of-2 --out results/e --no-report").exits(0);
        sandbox.read(JOURNAL)
    };
    assert_eq!(merge(), merge());
    check_all_answered(&sandbox, "0.004");
}
