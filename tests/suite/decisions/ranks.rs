//! Ranks, the frontier, stability and findings in `summary.json`.

use serde_json::json;

use super::*;
use crate::support::cases::{located, pilot_case, right_answer};

fn summary(sandbox: &Sandbox) -> Value {
    sandbox.json("results/e/summary.json")
}

/// Without latency's: a loaded machine can make any scripted model slow.
fn findings(sandbox: &Sandbox) -> Vec<String> {
    let mut findings = lines(&summary(sandbox)["findings"], &["/topic", "/text"]);
    findings.retain(|finding| !finding.starts_with("latency"));
    findings
}

fn ranks(sandbox: &Sandbox) -> Vec<String> {
    lines(&summary(sandbox)["rows"], &["/route", "/rank"])
}

#[test]
fn on_six_scenes_all_beats_none_among_twenty_routes() {
    let sandbox = sandbox(24);
    let names: Vec<String> =
        (1..20).map(|number| format!("blind{number}-1")).chain(["sharp".into()]).collect();
    let routes: Vec<Priced> = names.iter().map(|name| (name.as_str(), None)).collect();
    run(&sandbox, "e", "", &routes, by_name).exits(0);
    assert_eq!(ranks(&sandbox)[..3], ["sharp [1,1]", "blind1-1 [2,20]", "blind2-1 [2,20]"]);
    assert_eq!(
        findings(&sandbox),
        [
            "leader On the grounding track, sharp leads with a point hit of 100% (95% interval 73.1% to 100%). The next best has 0%."
        ]
    );
}

#[test]
fn a_tie_has_no_winner_and_a_saturated_track_says_so() {
    let sandbox = sandbox(24);
    run(
        &sandbox,
        "e",
        "",
        &[("a", Some(2.0)), ("b", Some(0.5)), ("c", Some(0.5)), ("d", None), ("e-1", Some(0.1))],
        by_name,
    )
    .exits(0);
    assert_eq!(ranks(&sandbox), ["a [1,4]", "b [1,4]", "c [1,4]", "d [1,4]", "e-1 [5,5]"]);
    assert_eq!(
        lines(&summary(&sandbox)["rows"], &["/on_frontier"]),
        ["false", "true", "true", "false", "true"]
    );
    assert_eq!(
        findings(&sandbox),
        [
            "saturated The grounding track is saturated: a, b, c and d reach 95% or more. To separate them, add harder cases rather than more of the same.",
            "cost Among the models that may be the best on the grounding track and have a known cost, 1,000 cases cost from $0.50 (b and c) to $2.00 (a).",
        ]
    );
}

#[test]
fn the_cases_that_a_close_call_asks_for_settle_it() {
    let routes = [("a-8", None), ("b", None), ("c-1", None)];
    let few = sandbox(24);
    run(&few, "e", "", &routes, by_name).exits(0);
    assert_eq!(ranks(&few), ["b [1,2]", "a-8 [1,2]", "c-1 [3,3]"]);
    assert_eq!(
        findings(&few),
        [
            "too_close The grounding track is too close to call between b and a-8: their point hit runs from 87.5% to 100%. \
          About 110 more cases on new scenes would separate b from a-8, if their gap of 12.5 points is real."
        ]
    );
    let many = sandbox(24 + 110);
    run(&many, "e", "", &routes, by_name).exits(0);
    assert_eq!(ranks(&many), ["b [1,1]", "a-8 [2,2]", "c-1 [3,3]"]);
}

#[test]
fn a_gap_that_shows_between_two_routes_may_not_among_many() {
    let sandbox = sandbox(24);
    run(&sandbox, "two", "", &[("a", None), ("b-2", None)], by_name).exits(0);
    assert_eq!(
        lines(&sandbox.json("results/two/summary.json")["rows"], &["/rank", "/ahead_of"]),
        ["[1,1] [\"b-2\"]", "[2,2] []"]
    );
    let why = "a is better than b-2. Ranks and picks correct for all 10 comparisons among 5 routes";
    run(&sandbox, "e", "", &["a", "b-2", "c-2", "d-2", "e-2"].map(|name| (name, None)), by_name)
        .exits(0)
        .says(why);
    sandbox.bench("compare b-2 a --run results/e").exits(0).says("B is better than A").says(why);
    assert_eq!(lines(&summary(&sandbox)["rows"], &["/rank"]), ["[1,5]"; 5]);
}

#[test]
fn an_incomplete_row_is_ranked_only_under_allow_failed_and_on_its_worst_case() {
    let script = |request: &Request| match (request.model(), request.number()) {
        ("gappy", 5 | 10 | 15) | ("broken", 4..8) => refused(),
        _ => by_name(request),
    };
    let routes = [("broken", Some(0.1)), ("gappy", Some(1.0)), ("whole-12", Some(1.0))];
    let strict = sandbox(24);
    run(&strict, "e", "", &routes, script).exits(3);
    assert_eq!(ranks(&strict), ["whole-12 [1,1]", "broken null", "gappy null"]);
    assert!(
        findings(&strict)[0].starts_with("alone On the grounding track, whole-12 has a point hit of 91.7% (")
    );
    assert_eq!(
        findings(&strict)[1..],
        [
            "incomplete On the grounding track, some trials have no answer for broken (4 of 24) and gappy (3 of 24). An incomplete route is not ranked."
        ]
    );

    let lenient = sandbox(24);
    run(&lenient, "e", "allow_failed = 0.125", &routes, script).exits(3);
    assert_eq!(ranks(&lenient), ["whole-12 [1,2]", "gappy [1,2]", "broken null"]);
    assert_eq!(lines(&summary(&lenient)["rows"], &["/on_frontier"]), ["true", "false", "false"]);
    assert!(findings(&lenient)[0].contains("runs from 87.5% to 91.7%"));
    assert!(findings(&lenient)[1].ends_with("gappy (3 of 24). Those trials count as wrong in the ranking."));
}

#[test]
fn rows_on_different_cases_are_not_ranked_together() {
    let sandbox = sandbox(24);
    run(&sandbox, "e", "", &[("a", None), ("b-1", None), ("c-1", None)], by_name).exits(0);
    let plan = sandbox.json_lines("results/e/plan.jsonl");
    sandbox
        .write("results/e/plan.jsonl", plan[1..].iter().map(|line| format!("{line}\n")).collect::<String>());
    let mut info = sandbox.json("results/e/run.json");
    info["hashes"].as_object_mut().unwrap().remove("plan.jsonl");
    sandbox.write("results/e/run.json", info.to_string());
    sandbox
        .bench("score results/e")
        .exits(0)
        .says("a: Not ranked: its cases are not those of the ranked rows.");
    assert_eq!(ranks(&sandbox), ["b-1 [1,2]", "c-1 [1,2]", "a null"]);
    sandbox
        .bench("pick results/e --track grounding --min point_hit=0.5")
        .exits(0)
        .says("no: not ranked with the others");
}

#[test]
fn repeats_show_how_far_a_route_repeats_itself() {
    let sandbox = sandbox(8);
    // Screens are 64 pixels wide. Cases 0 and 1 stray once by 600 of the grid: 38.4 pixels.
    let script = counting(|request, before| match (request.number(), before) {
        (0 | 1, 0) => request.answer(&located([700.0, 200.0, 900.0, 400.0])),
        (2, _) => request.answer("no idea"),
        (7, 1..) => refused(),
        _ => request.hit(),
    });
    run(&sandbox, "e --repeats 3", "", &[("m", None)], script).exits(3);
    let stability = &summary(&sandbox)["rows"][0]["stability"];
    assert_eq!(stability["cases"], 7);
    assert_near(&stability["same_verdict"], (5.0 + 2.0 / 3.0) / 7.0);
    assert_near(&stability["always_right"], 4.0 / 7.0);
    assert!(
        stability["always_right_low"].as_f64() < Some(0.2)
            && stability["always_right_high"].as_f64() > Some(0.9)
    );
    // Two of six cases have their points 25.6, 12.8 and 12.8 pixels from their centre.
    assert_eq!(stability["scatter_px"], json!(5.689));
    assert_eq!(
        findings(&sandbox)[..2],
        [
            "validity On the grounding track, many answers were not valid, and count as wrong. The share of valid answers is 86.4% for m.",
            "stability On the grounding track, asking again often changes the verdict. The agreement between two repeats is 81% for m.",
        ]
    );
}

#[test]
fn latency_is_a_finding_when_one_model_takes_twice_as_long() {
    let sandbox = sandbox(4);
    run(&sandbox, "e", "", &[("a", None), ("b", None), ("slow", None)], by_name).exits(0);
    let with_latency = |seconds: f64| {
        let timed = |mut record: Value| {
            if record["latency_s"].is_number() {
                record["latency_s"] = json!(if record["route"] == "slow" { seconds } else { 0.8 });
            }
            format!("{record}\n")
        };
        let journal = "results/e/attempts.jsonl";
        sandbox.write(journal, sandbox.json_lines(journal).into_iter().map(timed).collect::<String>());
        sandbox.bench("score results/e").exits(0)
    };
    with_latency(1.6).says("the median answer takes from 0.8 s (a and b) to 1.6 s (slow).");
    assert!(!with_latency(1.5).stdout.contains("the median answer"));
}

#[test]
fn baselines_are_ranked_and_labelled_on_every_track() {
    let sandbox = Sandbox::new();
    let server = Server::start(|request| match request.model() {
        "sharp" => request.answer(&right_answer(pilot_case(request))),
        _ => request.answer("?"),
    });
    edition(&sandbox, &server, "pilot", "", &[("mute", None), ("sharp", None)]);
    sandbox.bench("run --edition e.toml --no-report").exits(0);
    for track in ["grounding", "presence", "defect"] {
        let [sharp, mute, chance] = ["sharp", "mute", "chance"].map(|route| sandbox.row(route, track));
        assert_eq!((&*sharp["rank_low"], &*mute["rank_high"], &*chance["kind"]), ("1", "3", "baseline"));
        assert!(
            mute["rank_low"].as_str() > "1"
                && !chance["rank_low"].is_empty()
                && sharp["same_verdict"].is_empty()
        );
    }
    let all = lines(&summary(&sandbox)["findings"], &["/text"]).join("\n");
    assert!(
        all.contains("On the defect track, mute scored no higher than the baseline chance, which has"),
        "{all}"
    );

    sandbox
        .bench("run --edition e.toml --no-report --name alone --route chance")
        .exits(0)
        .says("Only baselines ran")
        .says("chance (baseline) has a");
}
