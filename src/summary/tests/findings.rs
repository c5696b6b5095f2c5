//! When each sentence is said, and the figures in it.

use super::*;
use crate::score::script::{HIT, with};

fn findings(script: Script) -> Vec<String> {
    each(&summary(script)["findings"], "topic text")
}

fn topics(script: Script) -> String {
    each(&summary(script)["findings"], "topic").join(" ")
}

#[test]
fn the_top_is_alone_leads_or_is_too_close_to_call() {
    let one = || targets(20).route("a", &priced(2)).marks(&hits(18));
    assert_eq!(topics(one()), "alone");
    assert!(findings(one())[0].ends_with("No other route is ranked."));
    assert!(findings(one().route("b", "").marks(&hits(4)))[0].ends_with("The next best has 20%."));
    let close = one().route("b", &priced(1)).marks(&hits(16)).route("c", &priced(2)).marks(&hits(15));
    assert_eq!(
        findings(close.route("d", "").marks(&hits(0)).route("e", "").marks(&hits(0))),
        [
            "too_close The grounding track is too close to call between a, b and c: their point hit runs from 75% to 90%. \
             About 210 more cases on new scenes would separate a from b, if their gap of 10.0 points is real.",
            "cost Among the models that may be the best on the grounding track, 1,000 cases cost from $1.00 (b) to $2.00 (a and c).",
        ]
    );
    let tie = |price: &str| one().route("b", price).marks(&hits(18));
    assert_eq!(topics(tie(&priced(2))), "too_close");
    assert!(findings(tie(&priced(1)).route("c", "").marks(&hits(18)))[1].contains("and have a known cost"));
}

#[test]
fn saturation_takes_two_rows_and_six_scenes() {
    let both = |cases: usize, a: &str, b: &str| {
        topics(targets(cases).route("a", "").marks(a).route("b", "").marks(b))
    };
    assert_eq!(both(20, &hits(20), &hits(19)), "saturated");
    assert_eq!(both(20, &hits(20), &hits(18)), "too_close");
    assert_eq!(both(6, "1 1 1 1 1 1", "1 1 1 1 1 1"), "saturated");
    assert_eq!(both(5, "1 1 1 1 1", "1 1 1 1 1"), "too_close");
}

#[test]
fn a_wide_gap_is_never_called_close() {
    let found =
        findings(targets(3).route("a", &priced(9)).marks("1 1 1").route("b", &priced(1)).marks("0 0 0"));
    assert!(found[0].starts_with(
        "too_few The grounding track has too few cases to rank a and b: their point hit runs from 0% to 100%."
    ));
    assert_eq!(found.len(), 1);
}

#[test]
fn twice_the_latency_is_worth_a_sentence() {
    let timed = |seconds: f64| {
        let after = |seconds: f64| [with(says(HIT), json!({"latency_s": seconds}))];
        findings(targets(1).route("a", "").attempts(after(0.8)).route("b", "").attempts(after(seconds)))
    };
    assert!(timed(1.6)[1].ends_with("from 0.8 s (a) to 1.6 s (b)."));
    assert_eq!(timed(1.5).len(), 1);
}

#[test]
fn a_model_at_or_under_a_baseline_is_named() {
    let chance = || targets(2).route("chance", "baseline = 'chance'").marks("1 ?");
    assert_eq!(topics(chance()), "baseline alone");
    assert_eq!(topics(chance().route("a", "").marks("1 1")), "too_few");
    let found = findings(chance().route("a", "").marks("1 1").route("b", "").marks("1 0"));
    assert!(found[1].ends_with("track, b scored no higher than the baseline chance, which has 50%."));
}

#[test]
fn shaky_and_incomplete_rows_are_named() {
    let row = |marks: &str| targets(10).route("a", "").marks(marks);
    assert_eq!(topics(row("1 1 1 1 1 1 1 1 1 ?")), "alone");
    assert!(
        findings(row("1 1 1 1 1 1 1 1 ? ?"))[1]
            .ends_with("count as wrong. The share of valid answers is 80% for a.")
    );
    assert!(findings(row("10 11 11 11 1. 1. 1. 1. 1. 1."))[0].ends_with("two repeats is 75% for a."));
    let gappy = || row("1 1 1 1 1 1 1 1 ! .");
    assert!(findings(gappy())[0].ends_with("for a (2 of 10). An incomplete route is not ranked."));
    let admitted = findings(gappy().change(|run| run.info.allow_failed = 0.2));
    assert!(admitted.len() == 2 && admitted[1].ends_with("Those trials count as wrong in the ranking."));
}
