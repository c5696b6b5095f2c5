//! The common sample of a run that ended early, and the models that are offered.

use super::*;
use crate::schedule::Order;

const CASES: usize = 60;

/// Each route's marks are given in the order of asking, and the rest of its cases are not asked.
fn cut(routes: &[(&str, u32, &str)]) -> Script {
    cut_from(targets(CASES), routes)
}

fn cut_from(script: Script, routes: &[(&str, u32, &str)]) -> Script {
    let script = script.change(|run| run.info.fair_order = true);
    routes.iter().fold(script, |script, &(name, price, asked)| {
        let script = script.route(name, &priced(price));
        let (order, route) =
            (Order::of(&script.run.corpus.cases), &script.run.info.routes.last().unwrap().settings);
        let asked: Vec<&str> = asked.split_whitespace().collect();
        let mark = |case| asked.get(order.place(case, route) as usize).copied().unwrap_or(".");
        let marks = (0..CASES).map(mark).collect::<Vec<_>>().join(" ");
        script.marks(&marks)
    })
}

fn right(cases: usize) -> String {
    "1 ".repeat(cases)
}

#[test]
fn routes_are_compared_on_what_all_have_answered_and_a_finished_one_keeps_its_score() {
    let cheap = right(16) + &"0 ".repeat(4) + &right(40);
    let found =
        summary(cut(&[("cheap", 1, &cheap), ("dear", 9, &right(20)), ("blind", 5, &"0 ".repeat(21))]));
    assert_eq!(at(&found, "common/0/cases common/0/planned_cases common/0/left_out"), "20 60 []");
    assert_eq!(
        each(
            &found["rows"],
            "route comparable rank metrics/point_hit/value common/metrics/point_hit/value common/rank common/cost_per_1000_usd"
        ),
        [
            "cheap true [1,1] 0.933333 0.8 [1,2] 1",
            "dear false null 1 1 [1,2] 9",
            "blind false null 0 0 [3,3] 5"
        ]
    );
    assert_eq!(
        at(
            &found,
            "picks/0/pick/route picks/0/pick/figure/value picks/0/pick/full_figure/value picks/0/most_accurate/route"
        ),
        "cheap 0.8 0.933333 dear"
    );
    assert!(
        at(&found, "picks/0/certainty").starts_with(
            "On the 20 of 60 cases that all have answered, the gap is not significant: cheap may"
        )
    );
    assert_eq!(each(&found["findings"], "topic"), ["sample", "too_close", "cost"]);
}

#[test]
fn a_route_that_failed_came_late_or_has_a_gap_does_not_shrink_the_sample() {
    for odd in [String::new(), right(3), right(2) + ". " + &right(50), right(10) + "! " + &right(30)] {
        let found = summary(cut(&[("a", 1, &right(30)), ("b", 2, &right(31)), ("odd", 1, &odd)]));
        assert_eq!(
            at(&found, "common/0/cases common/0/left_out picks/0/pick/route"),
            r#"30 ["odd"] a"#,
            "{odd}"
        );
        let found = summary(cut(&[("a", 2, &right(CASES)), ("odd", 1, &odd)]));
        assert_eq!(at(&found, "common picks/0/pick/route"), "[] a", "{odd}");
    }
    let few = summary(cut(&[("a", 1, &right(CASES)), ("b", 2, &right(4)), ("c", 3, &right(5))]));
    assert_eq!(at(&few, "common/0/cases common/0/left_out"), "4 []");
}

#[test]
fn another_order_a_shard_and_other_cases_are_no_sample() {
    let script = || cut(&[("a", 1, &right(30)), ("b", 2, &right(30)), ("c", 3, &right(30))]);
    let unfair = summary(script().change(|run| run.info.fair_order = false));
    assert_eq!(at(&unfair, "common picks/0/pick"), "[] null");
    assert_eq!(at(&summary(script().change(|run| run.info.shard = "1/2".parse().ok())), "common"), "[]");
    let scattered = "1 1 . ".repeat(20);
    assert_eq!(at(&summary(cut(&[("a", 1, &scattered), ("b", 2, &scattered)])), "common"), "[]");
    let fewer = summary(script().change(|run| run.rows[0].requests.truncate(50)));
    assert_eq!(at(&fewer, "common/0/cases common/0/left_out"), r#"30 ["a"]"#);
}

#[test]
fn only_the_repeats_that_all_have_answered_count() {
    let found =
        summary(cut(&[("a", 1, &("10 ".repeat(9) + &"1. ".repeat(51))), ("b", 2, &"10 ".repeat(CASES))]));
    assert_eq!(at(&found, "common/0/cases common/0/repeats"), "60 1");
    assert_eq!(each(&found["rows"], "common/metrics/point_hit/value"), ["1", "1"]);
}

#[test]
fn two_routes_that_finished_are_compared_on_all_their_cases() {
    let fades = right(12) + &"0 1 ".repeat(24);
    let found = summary(cut(&[("fades", 1, &fades), ("holds", 2, &right(CASES)), ("dear", 9, &right(12))]));
    assert_eq!(at(&found, "common/0/cases picks/0/pick/route picks/0/most_accurate/route"), "12 holds holds");
}

#[test]
fn neither_a_baseline_nor_a_guesser_is_offered() {
    let presence = |right: usize| {
        let cases =
            (0..20).map(|case| json!({"track": "presence", "instruction": "it", "present": case % 2 == 0}));
        let answer =
            |case: usize| says(&json!({"found": case.is_multiple_of(2) == (case < right)}).to_string());
        at(&summary(Script::new(cases).route("m", "").attempts((0..20).map(answer))), "picks/0/pick/route")
    };
    assert_eq!([4, 10, 13, 15].map(presence), ["-", "-", "-", "m"]);
    let beside = |baseline: &str| {
        let script = targets(20).route("base", &format!("baseline = '{baseline}'")).marks(&hits(20));
        at(&summary(script.route("m", &priced(1)).marks(&hits(9))), "picks/0/pick/route")
    };
    assert_eq!(["classical", "chance"].map(beside), ["m", "-"]);
}

#[test]
fn a_free_route_that_shares_too_few_cases_is_told_why() {
    let on_screens = targets(CASES).change(|run| {
        // The paid routes visit the four screens in turn.
        let (order, paid) = (Order::of(&run.corpus.cases), toml::from_str(&priced(1)).unwrap());
        for (index, case) in run.corpus.cases.iter_mut().enumerate() {
            let place = order.place(index, &paid);
            let (name, screens) = (format!("{}.png", place % 4), &mut run.corpus.manifest.screens);
            screens.insert(name.clone(), screens["s.png"].clone());
            case.screen = Some(name);
        }
    });
    let found =
        summary(cut_from(on_screens, &[("free", 0, &right(15)), ("a", 1, &right(16)), ("b", 2, &right(16))]));
    assert_eq!(at(&found, "common/0/left_out picks/0/unranked/routes"), r#"["free"] ["free"]"#);
    for text in ["findings/0/text", "picks/0/unranked/sentences/0"] {
        assert!(at(&found, text).contains("asked in different orders"), "{}", at(&found, text));
    }
}
