//! `bench run --decide`.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::{Value, json};

use crate::support::{Request, Response, Sandbox, Server};

const RUN: &str = "run --edition e.toml --no-report";

/// A model is named for how many of 100 cases it gets right, as `m90`.
fn by_name(request: &Request) -> Response {
    let skill: usize = request.model()[1..3].parse().unwrap();
    if request.number() * 37 % 100 < skill { request.hit() } else { request.miss() }
}

/// Each route has its cost for 1,000 cases, all of it in output, which no price shows beforehand.
fn field(server: &Server, cases: usize, routes: &[(&str, u32)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(cases);
    let route = |&(name, usd): &(&str, u32)| {
        server.route(name, "openai-chat")
            + &format!("max_output_tokens = 100\nprice = {{ input = 0, output = {usd}0 }}\n")
    };
    let names = Vec::from_iter(routes.iter().map(|route| route.0).chain(["chance"]));
    sandbox
        .edition("corpus", &format!("routes = {names:?}\n{}", routes.iter().map(route).collect::<String>()));
    sandbox
}

fn asked(server: &Server) -> BTreeSet<(String, usize)> {
    let asked = BTreeSet::from_iter(
        server.requests().iter().map(|request| (request.model().into(), request.number())),
    );
    assert_eq!(asked.len(), server.count(), "something was asked twice");
    asked
}

fn outcome(sandbox: &Sandbox) -> Value {
    sandbox.json("results/e/summary.json")["race"][0].clone()
}

fn standings(sandbox: &Sandbox) -> String {
    let routes = outcome(sandbox)["routes"].as_array().unwrap().clone();
    Vec::from_iter(routes.iter().map(|entry| entry["standing"].as_str().unwrap())).join(" ")
}

const FIELD: [(&str, u32); 3] = [("m99", 20), ("m30", 1), ("m95", 2)];

#[test]
fn a_race_picks_for_little_marks_its_rows_and_a_plain_run_completes_them() {
    let server = Server::start(by_name);
    let sandbox = field(&server, 300, &FIELD);
    sandbox
        .bench("run --edition e.toml --decide --min point_hit=0.7")
        .exits(0)
        .says("use m95")
        .says("m95 (raced)");
    assert_eq!(standings(&sandbox), "dearer marginal picked");
    assert!(server.count() < 120, "{}", server.count());
    for row in sandbox.csv("results/e/leaderboard.csv") {
        assert_eq!(["raced", "comparable", "rank_low"].map(|column| &*row[column]), ["true", "false", ""]);
    }
    sandbox.write("t.csv", sandbox.bench("table results/e --format csv").exits(0).stdout);
    assert_eq!(
        Vec::from_iter(sandbox.csv("t.csv").iter().map(|row| row["raced"].clone() + &row["mark"])),
        ["true"; 3]
    );
    let page = sandbox.read("reports/e/index.html");
    assert!(page.contains(">raced<") && page.contains("m95</b> meets the need"));
    assert!(page.contains("of 300 trials answered") && page.contains("up to 150 trials"));
    assert_eq!(sandbox.csv("results/e/leaderboard.csv")[0]["route"], "m95");
    sandbox.bench("verify results/e").exits(0);
    let pick = |need: &str| {
        sandbox.bench(&format!("pick results/e --track grounding {need} --json")).exits(0).json()
    };
    assert_eq!(pick("--min point_hit=0.7")["pick"], "m95");
    assert_eq!(pick("--min point_hit=0.94")["pick"], Value::Null);

    let before = server.count();
    sandbox.bench(&format!("{RUN} --decide --min point_hit=0.7")).exits(0);
    assert_eq!(server.count(), before);
    sandbox.bench(&format!("{RUN} --route m30")).exits(0);
    assert_eq!(
        ["m30", "m95"].map(|route| sandbox.row(route, "grounding")["raced"].clone()),
        ["false", "true"]
    );
    let plain = sandbox.bench(RUN).exits(0);
    assert_eq!((asked(&server).len(), outcome(&sandbox)), (900, Value::Null));
    assert!(!plain.stdout.contains("raced") && sandbox.row("m95", "grounding")["comparable"] == "true");
}

#[test]
fn compare_and_gate_say_that_a_run_was_raced() {
    let server = Server::start(by_name);
    let sandbox = field(&server, 100, &FIELD);
    sandbox.bench(&format!("{RUN} --decide --min point_hit=0.7")).exits(0);
    sandbox.bench(&format!("{RUN} --route m95 --name full")).exits(0);

    let compare = "compare results/full:m95 results/e:m95";
    let ran =
        sandbox.bench(compare).exits(0).says("m95 (raced) in e").says("B was raced, so its figure is not");
    assert!(!ran.stdout.contains("A was raced"), "{}", ran.stdout);
    let comparison = &sandbox.bench(&format!("{compare} --json")).json()["comparisons"][0];
    assert_eq!([&comparison["a"]["raced"], &comparison["b"]["raced"]], [false, true]);

    sandbox.bench("gate results/e --markdown gate.md").exits(1).says("raced, so not a full score");
    assert!(sandbox.read("gate.md").contains("run it without --decide"));
    sandbox
        .bench("gate results/full --against results/e --route m95")
        .exits(1)
        .says("the reference was raced");
}

#[test]
fn a_race_that_is_cut_short_goes_on_to_ask_the_very_same_cases() {
    let race = format!("{RUN} --decide --min point_hit=0.8");
    let [whole, parts] = [(); 2].map(|()| Server::start(by_name));
    field(&whole, 300, &FIELD).bench(&race).exits(0);
    let sandbox = field(&parts, 300, &FIELD);
    for budget in ["0.05", "0.19"] {
        sandbox
            .bench(&format!("{race} --budget {budget}"))
            .exits(3)
            .says("Still open")
            .says("larger --budget");
    }
    sandbox.bench(&format!("{race} --budget 9")).exits(0).says("use m95");
    assert_eq!(asked(&parts), asked(&whole));
}

#[test]
fn with_no_floor_it_finds_the_cheapest_within_the_margin() {
    let server = Server::start(by_name);
    let sandbox = field(&server, 400, &[("m50", 1), ("m80", 2), ("m95", 9)]);
    sandbox.bench(&format!("{RUN} --decide --margin 30%")).exits(0).says("within 30.0 points of the best");
    assert_eq!(standings(&sandbox), "short picked dearer");
    assert_eq!(sandbox.bench("pick results/e --track grounding --json").json()["pick"], "m80");
    sandbox.bench(&format!("{RUN} --decide")).exits(0);
    assert_eq!(standings(&sandbox), "short short picked");
}

#[test]
fn a_corpus_that_runs_out_names_the_open_routes_and_none_good_enough_fails() {
    let server = Server::start(by_name);
    let sandbox = field(&server, 100, &[("m75", 1), ("m20", 2)]);
    sandbox
        .bench(&format!("{RUN} --decide --min point_hit=0.7"))
        .exits(3)
        .says("Still open: m75. The best guess is m75")
        .says("more scenes would settle m75");
    sandbox
        .bench(&format!("{RUN} --decide --min point_hit=0.95"))
        .exits(1)
        .says("finds no route")
        .says("can only rule routes out");
    asked(&server);
}

#[test]
fn limits_drop_routes_and_a_price_can_do_so_unasked() {
    let server =
        Server::start(|request| by_name(request).after(if request.model() == "m97" { 600 } else { 0 }));
    let sandbox = field(&server, 200, &[("m97", 1), ("m96", 3), ("m98", 9), ("m99", 1)]);
    let dear = sandbox
        .read("e.toml")
        .rsplit_once("input = 0")
        .map(|(before, after)| format!("{before}input = 90000{after}"));
    sandbox.write("e.toml", dear.unwrap() + "image_rule = \"anthropic\"\n");
    sandbox.bench(&format!("{RUN} --decide --min point_hit=0.6 --max-cost 5 --max-latency 0.5")).exits(0);
    assert_eq!(standings(&sandbox), "over_latency picked over_cost over_cost");
    assert!(asked(&server).iter().all(|(model, _)| model != "m99"));
}

#[test]
fn a_route_that_fails_stays_open_until_it_is_mended() {
    let is_locked = Arc::new(AtomicBool::new(true));
    let locked = Arc::clone(&is_locked);
    let server = Server::start(move |request| match request.model() {
        "m95" if locked.load(SeqCst) => Response::error(401, "Incorrect API key provided"),
        _ => by_name(request),
    });
    let (sandbox, race) = (field(&server, 300, &FIELD), format!("{RUN} --decide --min point_hit=0.7"));
    sandbox.bench(&race).exits(3).says("use m99").says("perhaps cheaper: m95");
    is_locked.store(false, SeqCst);
    sandbox.bench(&race).exits(0).says("use m95");
}

#[test]
fn each_track_has_its_own_race_and_a_model_that_guesses_wins_none() {
    let server = Server::start(|request| {
        let is_pointer = request.model() == "pointer";
        match request.number() {
            ..200 if is_pointer => request.hit(),
            ..200 => request.miss(),
            number => request.answer(&json!({"found": is_pointer || number % 2 == 0}).to_string()),
        }
    });
    let sandbox = field(&server, 200, &[("pointer", 1), ("judge", 2)]);
    let presence = (200..400).map(|number| {
        let (screen, instruction) = (format!("{:04}.png", number / 4 - 50), format!("#{number}#"));
        let case = json!({"id": instruction, "track": "presence", "screen": screen, "instruction": instruction, "present": number % 2 == 0});
        format!("{case}\n")
    });
    sandbox.write("corpus/cases.jsonl", sandbox.read("corpus/cases.jsonl") + &presence.collect::<String>());
    sandbox.bench(&format!("{RUN} --decide --min point_hit=0.6")).exits(0);
    assert!(asked(&server).iter().all(|&(_, number)| number < 200));

    let second = sandbox.bench(&format!("{RUN} --decide --min recall=0.6")).exits(0);
    second.says("use pointer").says("use judge");

    let need = "--min point_hit=0.6 --min recall=0.6 --json";
    let picks = |all: &Value| Value::from_iter(all.as_array().unwrap().iter().map(|own| own["pick"].clone()));
    let summary = sandbox.bench(&format!("{RUN} --decide {need}")).exits(0).json();
    assert_eq!(picks(&summary["race"]), json!(["pointer", "judge"]));
    assert_eq!(
        picks(&sandbox.bench(&format!("pick results/e {need}")).json()["tracks"]),
        picks(&summary["race"])
    );
}

#[test]
fn a_need_that_cannot_be_raced_is_refused_before_anything_is_sent() {
    let (server, sandbox) = (Server::start(by_name), Sandbox::new());
    sandbox
        .edition("pilot", &format!("routes = [\"m90\", \"chance\"]\n{}", server.route("m90", "openai-chat")));
    for (flags, words) in [
        ("--decide --min region_iou=0.5", "cannot be raced"),
        ("--decide --min valid_rate=1", "no number of cases can prove"),
        ("--decide --min success=0.5", "applies to no row"),
        ("--decide --route chance", "no model to race"),
        ("--decide --shard 1/2", "cannot be used with"),
        ("--decide --batch", "cannot be used with"),
        ("--decide --margin 5", "such as 0.05 or 5%"),
        ("--min point_hit=0.5", "--decide"),
    ] {
        sandbox.bench(&format!("{RUN} {flags}")).exits(2).says(words);
    }
    assert!(server.is_untouched() && !sandbox.path("results/e").exists());
}

#[test]
fn a_few_large_scenes_settle_clear_cases_without_asking_all_of_them() {
    let server = Server::start(by_name);
    let sandbox = field(&server, 400, &[("m40", 1), ("m99", 2)]);
    let cases = sandbox.json_lines("corpus/cases.jsonl").into_iter().enumerate().map(|(number, mut case)| {
        case["scene"] = json!(format!("page-{}", number / 50));
        format!("{case}\n")
    });
    sandbox.write("corpus/cases.jsonl", cases.collect::<String>());
    sandbox.bench(&format!("{RUN} --decide --min point_hit=0.6")).exits(0).says("use m99");
    assert!(server.count() < 250, "{}", server.count());
    // Eight scenes may all be good by chance where one in seven is bad.
    sandbox
        .bench(&format!("{RUN} --decide --min point_hit=0.85"))
        .exits(3)
        .says("15 more scenes would settle m99");
}

#[test]
fn a_race_stands_until_its_rows_are_complete_and_takes_in_later_routes() {
    let server = Server::start(by_name);
    let sandbox = field(&server, 300, &[("m30", 2), ("m95", 3), ("m99", 1)]);
    sandbox
        .bench(&format!("{RUN} --decide --min point_hit=0.7 --route m30 --route m95"))
        .exits(0)
        .says("use m95");
    sandbox.bench(&format!("{RUN} --route m30 --route m95 --budget 0")).exits(3).says("use m95");
    assert_eq!(sandbox.row("m30", "grounding")["raced"], "true");
    sandbox.bench(&format!("{RUN} --route m99 --budget 9")).exits(0).says("use m99");
    assert_eq!(sandbox.bench("pick results/e --json").exits(0).json()["pick"], "m99");
}

#[test]
fn a_reply_without_usage_drops_no_route_and_a_missing_price_leaves_the_race_open() {
    let count = std::sync::atomic::AtomicUsize::new(0);
    let server = Server::start(move |request| {
        let is_first = request.model() == "m99" && count.fetch_add(1, SeqCst) == 0;
        by_name(request)
            .edit(|body| body["usage"] = if is_first { Value::Null } else { body["usage"].take() })
    });
    let (sandbox, race) =
        (field(&server, 300, &[("m95", 50), ("m99", 1)]), format!("{RUN} --decide --min point_hit=0.7"));
    sandbox.bench(&race).exits(0).says("use m99");
    sandbox.write(
        "e.toml",
        sandbox.read("e.toml").replace("\"chance\"", "\"m98\"") + &server.route("m98", "openai-chat"),
    );
    sandbox.bench(&race).exits(3).says("m98 has no price").says("give it a price");
}
