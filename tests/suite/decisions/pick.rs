//! `bench pick`.

use serde_json::json;

use super::*;

#[test]
fn the_cheapest_route_whose_lower_bound_meets_the_need_is_picked() {
    let sandbox = sandbox(120);
    let routes = [
        ("dear", Some(8.0)),
        ("good-20", Some(2.0)),
        ("fair-6", Some(1.0)),
        ("poor-2", Some(1.5)),
        ("local", None),
        ("gappy", Some(0.1)),
    ];
    let script = |request: &Request| {
        if (request.model(), request.number()) == ("gappy", 50) { refused() } else { by_name(request) }
    };
    run(&sandbox, "e", "", &routes, script).exits(3);
    let pick = |need: &str| sandbox.bench(&format!("pick results/e --track grounding {need}")).exits(0);

    // fair-6 has 83.3%, and a lower bound under 80%.
    let choice = pick("--min point_hit=0.8 --json").json();
    assert_eq!(
        (&choice["pick"], &choice["frontier"]),
        (&json!("good-20"), &json!(["fair-6", "good-20", "dear"]))
    );
    assert_eq!(
        lines(
            &choice["candidates"],
            &["/route", "/qualifies", "/cost_per_1000_usd", "/cost_per_correct_usd"]
        ),
        [
            "gappy false 0.1 0.0001",
            "fair-6 false 1 0.0012",
            "poor-2 false 1.5 0.003",
            "good-20 true 2 0.002105263157",
            "dear true 8 0.008",
            "local true null null"
        ]
    );
    pick("--min point_hit=80%")
        .says("Pick good-20: $2.00 per 1,000 cases, with a point hit of 95% (")
        .says("at an unknown cost: local.")
        .says("too few cases to be sure: fair-6.")
        .says("no: 1 of 120 trials has no answer");

    assert_eq!(pick("--min point_hit=0.7 --min mean_iou=0.7 --max-cost 1 --json").json()["pick"], "fair-6");
    assert_eq!(
        pick("--min point_hit=0.7 --min mean_iou=0.92 --max-latency 100 --json").json()["pick"],
        "dear"
    );
    pick("--min mean_iou=0.7")
        .says("Pick fair-6: $1.00 per 1,000 cases, with a mean IoU of 83.3%")
        .says("95%  mean_iou");
    pick("").says("Pick good-20").says("by a gap that these cases cannot confirm: dear and local.");
    assert_eq!(pick("--min point_hit=1 --json").json()["findings"][0], "No route qualifies.");
    pick("--min point_hit=0.9")
        .says("Pick dear")
        .says("good-20 costs $2.00 and only just misses point_hit ≥ 90%: it has 95%");
    assert!(!pick("--min point_hit=0.9").stdout.contains("fair-6 costs"));
    pick("--min point_hit=0.8 --max-cost 1.99")
        .says("No route qualifies.")
        .says("no: cost unknown")
        .says("no: cost over the limit");
    pick("--max-latency 0").says("No route qualifies.").says("no: latency over the limit");
}

#[test]
fn an_unknown_cost_is_never_the_lowest_and_equal_costs_are_named() {
    let sandbox = sandbox(24);
    run(&sandbox, "e", "", &[("local", None), ("a-3", Some(1.0)), ("b-4", Some(1.0))], by_name).exits(0);
    let pick = |least: &str| {
        sandbox.bench(&format!("pick results/e --track grounding --min point_hit={least}")).exits(0)
    };
    pick("0.7").says("No route with a known cost qualifies.");
    pick("0.3").says("Pick b-4").says("As cheap, and also good enough: a-3.");
}

#[test]
fn a_need_that_makes_no_sense_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.bench("run --edition pilot --route chance --track presence --no-report").exits(0);
    let pick = |need: &str| sandbox.bench(&format!("pick results/pilot --track {need}"));
    pick("presence").exits(0).says("No route qualifies.").says("no: a baseline");
    pick("presence --min recall=0").exits(0).says("No route qualifies.").says("no: a baseline");
    pick("defect").exits(2).says("has no defect track").says("it has presence");
    pick("presence --min point_hit=0.5").exits(2).says("applies to no row").says("balanced_accuracy, recall");
    pick("presence --min recal=0.5").exits(2).says("did you mean `recall`?");
    pick("presence --min presense.recall=0.5").exits(2).says("did you mean `presence`?");
    pick("presence --min false_positive_rate=0.1").exits(2).says("set --min on specificity");
    for need in ["recall=80", "recall=NaN", "recall=-0.1", "recall="] {
        pick(&format!("presence --min {need}")).exits(2).says("a share from 0 to 1");
    }
    pick("presence --min recall").exits(2).says("METRIC=VALUE");
    pick("presence --max-latency NaN").exits(2).says("a number of seconds");
}
