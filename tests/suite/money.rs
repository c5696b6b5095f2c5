//! Costs equal the provider's own bill, and the bill never passes the cap.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use rust_decimal::Decimal;
use serde_json::json;

use crate::support::{Delivery, PROTOCOLS, Request, Response, Sandbox, Server};

const PRICE: &str = "price = { input = 1.25, cached_input = 0.125, cache_write = 1.5, output = 10.3 }\n";

fn usd(text: &str) -> Decimal {
    text.parse().unwrap()
}

fn total(sandbox: &Sandbox, column: &str) -> Decimal {
    sandbox.csv("results/e/leaderboard.csv").iter().map(|row| usd(&row[column])).sum()
}

/// Answers with usage in the provider's own form, and gives the bill in billionths of a dollar.
fn billed(request: &Request) -> (Response, u64) {
    let n = request.number() as u64;
    let (fresh, cached, written, visible, thought) =
        (200 + n % 97, n % 3 * 64, n % 5 * 11, 10 + n % 7, n * 37 % 180);
    let mut nanos = fresh * 1250 + cached * 125 + (visible + thought) * 10_300;
    let response = request.hit().edit(|body| match request.model() {
        "openai-chat" => {
            body["usage"] = json!({
                "prompt_tokens": fresh + cached, "completion_tokens": visible + thought, "total_tokens": fresh + cached + visible + thought,
                "prompt_tokens_details": {"cached_tokens": cached}, "completion_tokens_details": {"reasoning_tokens": thought},
            });
        }
        "openai-responses" => {
            // This provider reports its own cost, which a discount makes differ from the list price.
            nanos = nanos * 9 / 10;
            body["usage"] = json!({"input_tokens": fresh + cached, "output_tokens": visible + thought, "cost_in_usd_ticks": nanos * 10});
        }
        "anthropic" => {
            nanos += written * 1500;
            body["usage"] = json!({"input_tokens": fresh, "cache_read_input_tokens": cached, "cache_creation_input_tokens": written, "output_tokens": visible + thought});
        }
        _ => body["usageMetadata"] = json!({"promptTokenCount": fresh + cached, "cachedContentTokenCount": cached, "candidatesTokenCount": visible, "thoughtsTokenCount": thought}),
    });
    (response, nanos)
}

#[test]
fn the_recorded_cost_is_the_bill_and_the_cap_holds_at_concurrency_200() {
    let bill = Arc::new(AtomicU64::new(0));
    let servers_bill = Arc::clone(&bill);
    let server = Server::start(move |request| {
        let (response, nanos) = billed(request);
        servers_bill.fetch_add(nanos, SeqCst);
        response.after(150)
    });
    let bill = || Decimal::new(bill.load(SeqCst) as i64, 9);
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(600);
    sandbox.edition(
        "corpus",
        &PROTOCOLS
            .map(|protocol| {
                server.route(protocol, protocol) + PRICE + "concurrency = 200\nmax_output_tokens = 200\n"
            })
            .concat(),
    );

    for cap in ["0.2", "0.2", "2"] {
        sandbox
            .bench(&format!("run --edition e.toml --no-report --budget {cap}"))
            .exits(3)
            .says("larger --budget");
        // One worst case is under two cents, and the cap is used up to that.
        assert!((usd(cap) - usd("0.02")..=usd(cap)).contains(&bill()), "{} of {cap}", bill());
        assert_eq!(total(&sandbox, "cost_usd"), bill());
    }
    let before = server.count();
    sandbox.bench("run --edition e.toml --no-report").exits(3).says("budget of $2.00");
    assert_eq!(server.count(), before);

    sandbox.bench("run --edition e.toml --no-report --budget 100").exits(0);
    assert_eq!(
        (server.count(), total(&sandbox, "cost_usd"), total(&sandbox, "cost_unconfirmed_usd")),
        (2400, bill(), Decimal::ZERO)
    );
    assert_eq!(usd(sandbox.json("results/e/summary.json")["spent_usd"].as_str().unwrap()), bill());
}

#[test]
fn a_request_with_no_reply_counts_at_its_worst_case() {
    let server = Server::start(|request| request.hit().delivered(Delivery::Reset));
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(20);
    // Each request may cost exactly one cent.
    sandbox.edition(
        "corpus",
        &(server.route("m", "openai-chat") + "price = { input = 0, output = 10 }\nmax_output_tokens = 1000"),
    );
    for _ in 0..2 {
        sandbox.bench("run --edition e.toml --no-report --budget 0.05").exits(3);
        let row = sandbox.row("m", "grounding");
        assert_eq!((server.count(), &*row["cost_usd"], &*row["cost_unconfirmed_usd"]), (5, "0", "0.05"));
    }
}

#[test]
fn answers_to_an_earlier_prompt_still_count_against_the_cap() {
    let server = Server::start(|request| request.hit());
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(4);
    let route =
        server.route("m", "openai-chat") + "price = { input = 0, output = 100 }\nmax_output_tokens = 100\n";
    sandbox.edition("corpus", &route);
    sandbox.bench("run --edition e.toml --no-report --budget 0.06").exits(0);
    sandbox.edition("corpus", &(route + "temperature = 0.5"));
    sandbox
        .bench("run --edition e.toml --no-report --budget 0.06")
        .exits(3)
        .says("4 trials of other settings or cases, which cost $0.04");
    assert_eq!((server.count(), &*sandbox.row("m", "grounding")["cost_usd"]), (6, "0.02"));
}

#[test]
fn an_unknown_cost_is_never_zero() {
    let server = Server::start(|request| {
        request.hit().edit(|body| {
            if request.number() == 0 {
                body["usage"] = json!(null)
            }
        })
    });
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(4);
    sandbox.write(".env", "MY_KEY=abcdefgh");
    let route = server.route("m", "openai-chat") + "api_key_env = \"MY_KEY\"\n";
    sandbox.edition("corpus", &route);
    sandbox.bench("run --edition e.toml --no-report --budget 1").exits(2).says("has no price");
    assert!(server.is_untouched());

    sandbox.edition("corpus", &(route + PRICE));
    sandbox.bench("run --edition e.toml --no-report").exits(0).says("replies whose cost is unknown");
    let row = sandbox.row("m", "grounding");
    assert_eq!(["cost_usd", "cost_per_1000_usd", "input_tokens"].map(|column| &*row[column]), [""; 3]);
    assert!(usd(&row["cost_unconfirmed_usd"]) > usd("0.04"));
}

#[test]
fn a_cap_from_the_flag_outlasts_the_editions_and_a_missing_key_is_named() {
    let server = Server::start(|request| request.hit());
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(8);
    sandbox.write(".env", "MY_KEY=abcdefgh");
    let settings = "api_key_env = \"MY_KEY\"\nprice = { input = 0, output = 100 }\nmax_output_tokens = 100";
    sandbox.edition(
        "corpus",
        &format!("budget_usd = 10\nroutes = [\"m\", \"chance\"]\n{}{settings}", server.route("m", "gemini")),
    );
    for flags in ["--budget 0.03", ""] {
        sandbox.bench(&format!("run --edition e.toml --no-report {flags}")).exits(3);
        assert_eq!(server.count(), 3);
    }
    sandbox.write(".env", "");
    sandbox
        .bench("run --edition e.toml --no-report --budget 1")
        .exits(3)
        .says("m has trials left, and MY_KEY is not set");
}

#[test]
fn a_bill_above_the_worst_case_raises_every_later_reservation() {
    let server = Server::start(|request| {
        request
            .hit()
            .edit(|body| body["usage"]["cost"] = json!(if request.number() == 0 { 0.05 } else { 0.08 }))
    });
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(8);
    sandbox.edition(
        "corpus",
        &(server.route("m", "openai-chat") + "concurrency = 1\nprice = { input = 0.1, output = 0.1 }"),
    );
    for (cap, spent) in [("0.2", "0.13"), ("0.2", "0.13"), ("0.28", "0.21")] {
        sandbox.bench(&format!("run --edition e.toml --no-report --budget {cap}")).exits(3);
        assert_eq!(total(&sandbox, "cost_usd"), usd(spent));
    }
}

#[test]
fn reasoning_beyond_groks_output_limit_is_reserved_for() {
    // Each reply costs $0.20, and its output limit alone would reserve $0.001.
    let server = Server::start(|request| {
        request
            .hit()
            .edit(|body| body["usage"] = json!({"input_tokens": 900, "output_tokens": 20_000}))
            .after(100)
    });
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(8);
    let settings = "price = { input = 0, output = 10 }\nmax_output_tokens = 100";
    sandbox.edition("corpus", &(server.route("grok-4", "openai-responses") + settings));
    sandbox.bench("run --edition e.toml --no-report --budget 0.7").exits(3).says("no limit on reasoning");
    assert_eq!(total(&sandbox, "cost_usd"), usd("0.4"));
}

#[test]
fn a_price_given_later_also_counts_for_superseded_answers() {
    let server = Server::start(|request| request.hit());
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(4);
    let route = server.route("m", "openai-chat");
    sandbox.edition("corpus", &route);
    sandbox.bench("run --edition e.toml --no-report").exits(0);
    sandbox.edition("corpus", &(route + "price = { input = 0, output = 100 }\nmax_output_tokens = 100"));
    sandbox.bench("run --edition e.toml --no-report --budget 0.05").exits(3);
    assert_eq!(server.count(), 5);
}

#[test]
fn a_plan_says_when_only_some_tracks_are_measured() {
    let (server, sandbox) = (Server::start(|request| request.answer("{}")), Sandbox::new());
    sandbox.edition("pilot", &(server.route("m", "openai-chat") + PRICE));
    sandbox.bench("run --edition e.toml --no-report --track presence --limit 1").exits(0);
    sandbox.bench("plan --edition e.toml").exits(0).says("  both\n").says("the upper end assumes");
    sandbox.bench("plan --edition e.toml --track presence").exits(0).says("  measured\n");
}

#[test]
fn outside_a_run_a_lost_reply_is_not_free_either() {
    let server = Server::start(|request| request.hit().delivered(Delivery::Reset));
    let sandbox = Sandbox::new();
    let price = "price = { input = 0, output = 10 }\nmax_output_tokens = 1000";
    sandbox.edition("pilot", &(server.route("m", "openai-chat") + price));
    sandbox.bench("doctor --edition e.toml --vision").exits(1).says("(cost unknown)");
    sandbox
        .bench("agent --edition e.toml --route m Look")
        .exits(3)
        .says("up to $0.02 that no reply confirmed");
}

#[test]
fn a_lowered_price_makes_no_room_under_the_cap() {
    let server = Server::start(|request| request.hit());
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(60);
    let run = |price: &str| {
        let route = server.route("m", "openai-chat") + "max_output_tokens = 100\nprice = ";
        sandbox.edition("corpus", &(route + price));
        sandbox.bench("run --edition e.toml --no-report --budget 0.3").exits(3).says("$0.30 is used")
    };
    run("{ input = 0, output = 100 }");
    let hint = run("{ input = 0, output = 50 }").says("cost $0.30 when they were sent now cost $0.15").stderr;
    let day = &hint.split_once("from = ").unwrap().1[..10];
    assert!(!run("{ input = 0, output = 50 }").stderr.contains("price has changed"));
    assert_eq!((server.count(), total(&sandbox, "cost_usd")), (30, usd("0.15")));
    let dated = &format!("[{{ input = 0, output = 100 }}, {{ from = {day}, input = 0, output = 50 }}]");
    assert!(!run(dated).stderr.contains("price has changed"));
    assert_eq!((server.count(), total(&sandbox, "cost_usd")), (30, usd("0.3")));
}
