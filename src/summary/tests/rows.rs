//! One row's counts, costs and stability.

use super::*;
use crate::journal::{Record, Reservation};
use crate::score::script::{HIT, MISS, fails, says, with};
use crate::stats::Estimate;
use crate::summary::Sample;

#[test]
fn a_trial_without_an_answer_is_in_no_figure_but_the_worst_and_the_best_case() {
    let row = |allow_failed: f64, marks: &str| {
        let script =
            targets(8).route("m", "").marks(marks).change(|run| run.info.allow_failed = allow_failed);
        summary(script)["rows"][0].clone()
    };
    let gappy = row(0.375, "1 1 1 0 ? ! ! .");
    assert_eq!(
        at(&gappy, "planned retained correct failed not_asked comparable admitted"),
        "8 5 3 2 1 false true"
    );
    assert_eq!(at(&gappy, "metrics/point_hit/value worst_case/value best_case/value"), "0.6 0.375 0.75");
    assert_eq!(gappy["causes"], json!({"far_off": 1, "not_valid": 1, "rejected": 2}));
    assert_eq!(at(&row(0.374, "1 1 1 0 ? ! ! ."), "admitted rank"), "false null");
    assert_eq!(
        at(&row(0.0, "1 1 1 1 1 1 1 0"), "comparable admitted worst_case best_case"),
        "true true null null"
    );
    assert_eq!(at(&row(1.0, "!"), "comparable admitted metrics"), "false false {}");
    let empty_shard = targets(1).route("m", "").change(|run| run.info.shard = "1/2".parse().ok());
    assert_eq!(at(&summary(empty_shard), "rows/0/planned rows/0/comparable"), "0 false");

    let scored = targets(4).route("m", "").marks("1 0 ! .").scored();
    let valid_rate = &crate::track::of(scored.rows[0].track).metrics[3];
    assert_eq!(Sample::new(&scored).worst_case(valid_rate, &scored.rows[0].trials).unwrap().value, 0.5);
}

#[test]
fn classes_weigh_alike() {
    let cases = [true, true, true, false].map(|present| json!({"track": "presence", "present": present}));
    let script = Script::new(cases).route("m", "").attempts(vec![says(r#"{"found": true}"#); 4]);
    let figures = "balanced_accuracy/value lenient_balanced_accuracy/value recall/value valid_rate/value";
    assert_eq!(at(&summary(script)["rows"][0]["metrics"], figures), "0.5 0.5 1 1");
}

#[test]
fn cases_of_one_scene_are_worth_less_and_bounds_round_outwards() {
    let low = |scenes: usize| {
        let cases = (0..12).map(|case| with(target(), json!({"scene": (case % scenes).to_string()})));
        let script = Script::new(cases).route("m", "").marks("1 1 1 1 1 1 1 1 1 1 1 1");
        summary(script)["rows"][0]["metrics"]["point_hit"]["low"].as_f64().unwrap()
    };
    assert!(low(2) < 0.3 && low(12) > 0.69, "{} {}", low(2), low(12));
    let published =
        Sample::published(Estimate { value: 0.5, low: 0.123_456_9, high: 0.765_432_1, trials: 1 });
    assert_eq!((published.low, published.high), (0.123_456, 0.765_433));
}

#[test]
fn every_attempt_is_billed_and_only_retained_ones_are_timed() {
    let answer = |text, latency_s: f64| {
        let usage = json!({"input": 900, "cached_input": 100, "output": 7, "reasoning": 3});
        with(says(text), json!({"latency_s": latency_s, "usage": usage, "input_too_small": text == MISS}))
    };
    let script = targets(5)
        .route("m", &priced(2))
        .attempts([
            answer(HIT, 6.0),
            answer(MISS, 1.0),
            with(fails("timeout"), json!({"reported_usd": "0.003"})),
        ])
        .attempt(2, 1, with(answer(HIT, 2.0), json!({"retry": true})))
        .attempt(3, 1, with(fails("rejected"), json!({"asked_again": true, "latency_s": 50})))
        .record(4, 1, Record::Reserved(Reservation { at: Default::default(), usd: "0.5".parse().unwrap() }))
        .attempt(0, 2, with(answer(HIT, 1.0), json!({"priced_usd": "1"})));
    let summary = summary(script);
    let row = &summary["rows"][0];
    assert_eq!(at(row, "failed_attempts retries asked_again"), "2 1 1");
    assert_eq!(
        at(row, "cost_usd cost_per_1000_usd cost_per_correct_usd cost_unconfirmed_usd"),
        "0.009 3 0.0045 0.5"
    );
    assert_eq!(at(row, "latency_mean_s latency_median_s latency_p95_s"), "3 2 5.6");
    assert_eq!(at(row, "input_tokens cached_input_tokens output_tokens reasoning_tokens"), "3000 300 21 9");
    assert!(
        at(row, "notes/0").contains("asked 1 failed trial again")
            && at(row, "notes/1").starts_with("In 1 trial")
    );
    assert_eq!(at(&summary, "spent_usd spent_is_complete cost_unconfirmed_usd"), "1.009 true 0.5");
    assert!(at(&summary, "notes/0").contains("1 trial of other settings or cases, which cost $1.00"));
}

#[test]
fn what_is_unknown_is_not_zero() {
    let shown = |settings: &str, attempt: Value| {
        let paths = "spent_is_complete rows/0/cost_usd rows/0/cost_per_1000_usd rows/0/input_tokens rows/0/latency_mean_s";
        at(&summary(targets(1).route("m", settings).attempts([attempt])), paths)
    };
    assert_eq!(shown(&priced(2), says(HIT)), "false null null null null");
    assert_eq!(shown("", fails("rejected")), "true null null null null");
    assert_eq!(shown(&priced(2), fails("rejected")), "true 0 null null null");
    assert_eq!(shown("", with(fails("rejected"), json!({"reported_usd": "1"}))), "true 1 null null null");
    assert_eq!(shown("baseline = 'chance'", says(HIT)), "true 0 0 null null");
}

#[test]
fn repeats_give_stability() {
    let row = summary(targets(5).route("m", "").marks("1111 1100 0??? 11!. 1!!!"))["rows"][0].clone();
    // The second case has 2 of 6 pairs alike, and its points lie 1,500 across and 350 down from each other.
    let scatter = crate::stats::to_decimals(1500_f64.hypot(350.0) / 2.0 / 3.0, 3);
    assert_eq!(
        at(&row["stability"], "cases same_verdict always_right scatter_px"),
        format!("4 0.833333 0.5 {scatter}")
    );
    let mostly = summary(targets(3).route("m", "").marks("11 11 01"));
    assert_eq!(at(&mostly["rows"][0]["stability"], "always_right scatter_px"), format!("0.666667 {scatter}"));
    assert_eq!(at(&summary(targets(1).route("m", "").marks("1")), "rows/0/stability"), "null");
}

#[test]
fn defects_are_counted_by_truth_and_answer() {
    let answer = |defect: bool, category: Option<&str>| {
        says(&json!({"defect": defect, "category": category, "region": null}).to_string())
    };
    let cases = [Some("overlap"), Some("overlap"), Some("overlap"), None, None];
    let named = answer(true, Some("overflow"));
    let script = Script::new(cases.map(|defect| json!({"track": "defect", "defect": defect})))
        .route("m", "")
        .attempts([named.clone(), named, answer(true, None), answer(false, None), says("?")]);
    let row = &summary(script)["rows"][0];
    assert_eq!(
        row["confusion"],
        json!({"clean": {"clean": 1, "not_valid": 1}, "overlap": {"overflow": 2, "unnamed": 1}})
    );
    assert_eq!(each(&row["breakdowns"][0]["groups"], "values/0 planned"), ["clean 2", "overlap 3"]);
    assert_eq!(
        at(&summary(targets(1).route("m", "").marks("1")), "rows/0/confusion rows/0/ways notes rows/0/notes"),
        "{} - [] []"
    );
}

#[test]
fn what_shapes_a_figure_is_noted() {
    let script = Script::new([
        target(),
        json!({"track": "presence", "present": true}),
        json!({"track": "task", "task": {}}),
    ]);
    let summary = summary(script.route("m", "observe_only = true").change(|run| {
        let read_as = json!({"coordinates": "pixels", "reader": "bare", "resize": {}});
        run.info.routes[0].read_as = serde_json::from_value(read_as).unwrap();
        (run.info.tags, run.info.excluded) = (vec!["a=b".into()], 2);
        run.corpus.manifest.skipped.push("a row".into());
        run.corpus.cases[0].tags.insert("a".into(), "b|B".into());
    }));
    let notes = |row: &Value| row["notes"].as_array().unwrap().len();
    assert_eq!(summary["rows"].as_array().unwrap().iter().map(notes).collect::<Vec<_>>(), [1, 1, 2]);
    assert_eq!(at(&summary, "rows/0/coordinates rows/0/reader"), "pixels bare");
    assert_eq!(
        summary["notes"],
        json!([
            "Only cases tagged a=b are included.",
            "The corpus's exclude.txt leaves out 2 cases.",
            "The corpus leaves out 1 part of its source, such as a row, a page or a defect that could not be used; corpus.json says why.",
            "The tag `a` has values that differ only in case or form, and each is a group of its own: `B`, `b`.",
        ])
    );
}
