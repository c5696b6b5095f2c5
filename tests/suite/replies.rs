//! What each kind of reply leads to: a retry or none, an outcome, a stopped route.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::support::cases::{TARGET, located};
use crate::support::{Delivery, PROTOCOLS, Request, Response, Sandbox, Server, closed_origin};

type Script = fn(&Request) -> Response;

/// Case `n` always gets reply `n`. Checks how often each was asked, and its outcome and cause.
fn check(protocol: &str, settings: &str, script: &'static [(Script, usize, &str, &str)]) -> Sandbox {
    // Every other case is answered, so that no run of failures stops the route.
    let server = Server::start(|request| {
        if request.number() % 2 == 0 { request.hit() } else { script[request.number() / 2].0(request) }
    });
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(2 * script.len());
    sandbox.edition("corpus", &(server.route("m", protocol) + settings));
    sandbox.bench("run --edition e.toml --no-report").exits(3);
    let (requests, cases) = (server.requests(), sandbox.csv("results/e/cases.csv"));
    for (index, (_, asked, outcome, cause)) in script.iter().enumerate() {
        let (number, case) = (2 * index + 1, &cases[2 * index + 1]);
        let found = (
            requests.iter().filter(|request| request.number() == number).count(),
            &*case["outcome"],
            &*case["cause"],
        );
        assert_eq!(found, (*asked, *outcome, *cause), "{protocol}, reply {index}: {case:?}");
        assert_eq!(case["correct"].is_empty(), *outcome == "failed");
    }
    sandbox
}

#[test]
fn only_a_429_a_5xx_or_a_network_error_is_retried_and_only_once() {
    const SCRIPT: &[(Script, usize, &str, &str)] = &[
        (|_| Response::error(429, "slow down").header("retry-after", 0), 2, "failed", "rate_limited"),
        (|_| Response::error(500, "oops"), 2, "failed", "server_error"),
        (|_| Response::text(503, "<html>busy</html>"), 2, "failed", "server_error"),
        (|request| request.hit().delivered(Delivery::Reset), 2, "failed", "network"),
        (|_| Response::error(400, "bad request"), 1, "failed", "rejected"),
        (|_| Response::error(401, "who are you"), 1, "failed", "bad_key"),
        (|_| Response::error(404, "no such model"), 1, "failed", "unknown_model"),
        (|request| request.miss(), 1, "wrong", "far_off"),
        (|request| request.answer("It is on the left."), 1, "invalid", "not_valid"),
    ];
    for protocol in PROTOCOLS {
        let row = check(protocol, "", SCRIPT).row("m", "grounding");
        let columns = [
            "planned",
            "retained",
            "failed",
            "failed_attempts",
            "retries",
            "comparable",
            "rank_low",
            "worst_case",
        ];
        assert_eq!(columns.map(|column| &*row[column]), ["18", "11", "7", "11", "4", "false", "", "0.5"]);
        assert_eq!(row["point_hit"].parse::<f64>().unwrap(), 9.0 / 11.0);
        assert_eq!(row["best_case"].parse::<f64>().unwrap(), 16.0 / 18.0);
    }
}

#[test]
fn a_retry_that_is_answered_counts_as_any_answer() {
    let seen = Mutex::new(Vec::new());
    let server = Server::start(move |request| {
        let mut seen = seen.lock().unwrap();
        let is_retry = seen.contains(&request.number());
        seen.push(request.number());
        match request.number() {
            _ if is_retry => request.hit(),
            0 => Response::error(429, "slow down"),
            1 => Response::error(500, "oops"),
            2 => Response::error(503, "busy"),
            _ => request.hit().delivered(Delivery::Reset),
        }
    });
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(4);
    sandbox.edition("corpus", &server.route("m", "openai-responses"));
    sandbox.bench("run --edition e.toml --no-report").exits(0);
    let row = sandbox.row("m", "grounding");
    assert_eq!(
        (server.count(), &*row["point_hit"], &*row["retries"], &*row["failed_attempts"], &*row["comparable"]),
        (8, "1", "4", "4", "true")
    );
}

#[test]
fn each_odd_reply_has_its_own_outcome_or_cause() {
    fn message(request: &Request, message: serde_json::Value, finish: &str) -> Response {
        request.hit().edit(|body| body["choices"][0] = json!({"message": message, "finish_reason": finish}))
    }
    const SCRIPT: &[(Script, usize, &str, &str)] = &[
        (|request| Response::text(200, &format!("\n   \n{}", request.hit().body)), 1, "correct", ""),
        (
            |_| Response::json(200, &json!({"error": {"code": 502, "message": "upstream died"}})),
            2,
            "failed",
            "error_in_body",
        ),
        (
            |_| Response::json(200, &json!({"error": {"code": 400, "message": "bad image"}})),
            1,
            "failed",
            "rejected",
        ),
        (|_| Response::text(200, "  \n"), 1, "failed", "empty_body"),
        (|_| Response::text(200, "<!doctype html><p>Sign in"), 1, "failed", "html_body"),
        (|_| Response::text(200, "[1, 2]"), 1, "failed", "unreadable_body"),
        (|request| request.hit().delivered(Delivery::CutOff), 2, "failed", "cut_off_body"),
        (|request| request.hit().delivered(Delivery::Endless), 1, "failed", "endless_body"),
        (|request| request.hit().after(60_000), 2, "failed", "timeout"),
        (
            |request| {
                Response::text(307, "")
                    .header("location", format!("http://{}/v1/chat/completions", request.headers["host"]))
            },
            1,
            "failed",
            "redirect",
        ),
        (
            |request| message(request, json!({"content": null, "refusal": "I cannot."}), "stop"),
            1,
            "refused",
            "refused",
        ),
        (
            |request| message(request, json!({"content": "{\"point\": {\"x\""}), "length"),
            1,
            "cut_off",
            "token_limit",
        ),
        (
            |request| message(request, json!({"content": "", "reasoning_content": located(TARGET)}), "stop"),
            1,
            "invalid",
            "only_reasoning",
        ),
        (|request| request.answer(""), 1, "invalid", "no_text"),
        (|request| request.answer("{\"point\": null, \"box\": null}"), 1, "wrong", "false_negative"),
        (|request| request.hit().edit(|body| body["model"] = "m-2026-01-31".into()), 1, "correct", ""),
        (|request| request.hit().edit(|body| body["model"] = "/models/m.gguf".into()), 1, "correct", ""),
        (|request| request.hit().edit(|body| body["model"] = "m-mini".into()), 1, "failed", "wrong_model"),
        (
            |request| request.hit().edit(|body| body["provider"] = "Azure".into()),
            1,
            "failed",
            "wrong_upstream",
        ),
    ];
    let sandbox = check("openai-chat", "timeout_seconds = 4\nupstream = [\"openai\"]", SCRIPT);
    assert_eq!(sandbox.csv("results/e/cases.csv")[25]["lenient_correct"], "true");
}

#[test]
fn a_wrong_model_is_paid_for_and_correcting_the_pin_asks_nothing() {
    let server = Server::start(|request| {
        request.hit().header("server", "llama.cpp").edit(|body| body["model"] = "other".into())
    });
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(4);
    let route = server.route("m", "anthropic") + "price = { input = 1, output = 10 }\n";
    sandbox.edition("corpus", &route);
    sandbox.bench("run --edition e.toml --no-report").exits(3).says("`other` answered in place of `m`");
    let row = sandbox.row("m", "grounding");
    assert_eq!(
        ["failed", "point_hit", "cost_usd", "cost_per_1000_usd"].map(|column| &*row[column]),
        ["4", "", "0.008", ""]
    );

    sandbox.edition("corpus", &(route + "served_as = [\"other\"]"));
    sandbox.bench("run --edition e.toml --no-report").exits(0);
    assert_eq!((server.count(), &*sandbox.row("m", "grounding")["point_hit"]), (4, "1"));
    let info = &sandbox.json("results/e/run.json")["routes"][0];
    assert_eq!((&info["served_models"], &info["servers"]), (&json!(["other"]), &json!(["llama.cpp"])));
}

#[test]
fn a_fault_that_never_clears_stops_one_route_with_one_message() {
    let faults: [(&str, u16, serde_json::Value, &str); 5] = [
        (
            "openai-chat",
            401,
            json!({"error": {"message": "Incorrect API key provided: secret-key-0123456789"}}),
            "check the key in MY_KEY",
        ),
        (
            "gemini",
            400,
            json!({"error": {"code": 400, "message": "API key not valid. Please pass a valid API key.", "status": "INVALID_ARGUMENT"}}),
            "check the key",
        ),
        (
            "openai-responses",
            400,
            json!({"code": "invalid-argument", "error": "Model not found: bad"}),
            "check the model's name",
        ),
        (
            "openai-responses",
            429,
            json!({"error": {"message": "You exceeded your current quota", "code": "insufficient_quota"}}),
            "add credit",
        ),
        (
            "anthropic",
            400,
            json!({"type": "error", "error": {"type": "invalid_request_error", "message": "Your credit balance is too low to access the Anthropic API."}}),
            "add credit",
        ),
    ];
    for (protocol, status, body, hint) in faults {
        let mended = Arc::new(AtomicBool::new(false));
        let is_mended = Arc::clone(&mended);
        let bad =
            Server::start(
                move |request| {
                    if is_mended.load(SeqCst) { request.hit() } else { Response::json(status, &body) }
                },
            );
        // The route scouts for three times as long as this takes, however busy the machine is.
        bad.lists(Response::error(404, "none").after(400));
        let good = Server::start(|request| request.hit());
        let sandbox = Sandbox::new();
        sandbox.numbered_corpus(60);
        sandbox.write(".env", "MY_KEY=secret-key-0123456789");
        sandbox.edition(
            "corpus",
            &format!(
                "{}api_key_env = \"MY_KEY\"\nconcurrency = 200\n{}",
                bad.route("bad", protocol),
                good.route("good", protocol)
            ),
        );
        let ran = sandbox.bench("run --edition e.toml --no-report").exits(3).says(hint);
        assert_eq!(ran.stderr.matches("stopped").count(), 1);
        assert!(bad.count() <= 4 && good.count() == 60, "{} requests", bad.count());
        assert!(!(ran.stderr + &sandbox.read("results/e/attempts.jsonl")).contains("secret-key"));

        mended.store(true, SeqCst);
        sandbox.bench("run --edition e.toml --no-report").exits(0);
        assert_eq!(good.count(), 60);
    }
}

#[test]
fn a_server_that_is_down_is_named() {
    let closed = closed_origin();
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(8);
    sandbox.edition("corpus", &format!("[route.m]\nprotocol = \"openai-chat\"\nbase_url = \"{closed}\"\nmodel = \"m\"\nprice = {{ input = 1, output = 1 }}"));
    sandbox.bench("run --edition e.toml --no-report").exits(3).says(&format!("check that {closed} is up"));
    assert_eq!(sandbox.row("m", "grounding")["cost_unconfirmed_usd"], "0");
}

#[test]
fn failed_trials_are_asked_again_only_on_request_and_that_shows() {
    let count = AtomicUsize::new(0);
    let server = Server::start(move |request| {
        if request.number() == 0 && count.fetch_add(1, SeqCst) < 2 {
            Response::error(500, "oops")
        } else {
            request.hit()
        }
    });
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(4);
    sandbox.edition("corpus", &server.route("m", "gemini"));
    for _ in 0..2 {
        sandbox.bench("run --edition e.toml --no-report").exits(3).says("--retry-failed");
        assert_eq!(server.count(), 5);
    }
    sandbox
        .bench("run --edition e.toml --retry-failed")
        .exits(0)
        .says("--retry-failed asked 1 failed trial again");
    assert_eq!((server.count(), &*sandbox.row("m", "grounding")["asked_again"]), (6, "1"));
    assert!(sandbox.read("reports/e/index.html").contains("--retry-failed asked 1 failed trial again"));
}

#[test]
fn input_that_cannot_hold_the_image_is_warned_of() {
    for (tokens, is_warned) in [(150, true), (1900, false)] {
        let server = Server::start(move |request| {
            request.hit().edit(|body| body["usage"]["input_tokens"] = tokens.into())
        });
        let sandbox = Sandbox::new();
        sandbox.edition("pilot", &server.route("m", "anthropic"));
        let ran = sandbox.bench("run --edition e.toml --no-report --track grounding --limit 2").exits(0);
        assert_eq!(
            (
                ran.stderr.contains("too few to hold the image"),
                ran.stdout.contains("too small to hold the image")
            ),
            (is_warned, is_warned)
        );
    }
}

#[test]
fn requests_go_through_a_proxy() {
    let (origin, proxy) = (Server::start(|request| request.miss()), Server::start(|request| request.hit()));
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(1);
    sandbox.edition("corpus", &origin.route("m", "openai-chat"));
    assert!(
        sandbox
            .command(&["run", "--edition", "e.toml", "--no-report"])
            .env("HTTP_PROXY", &proxy.origin)
            .output()
            .unwrap()
            .status
            .success()
    );
    assert!(origin.is_untouched());
    assert_eq!(proxy.requests()[0].path, format!("{}/v1/chat/completions", origin.origin));
}
