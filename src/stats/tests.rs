//! Agreement with SciPy and statsmodels (`scripts/stats_reference.py`), and what must hold always.

use proptest::prelude::*;
use serde_json::Value;

use super::cases::{critical, student};
use super::*;

/// Scenes are parted by `|`, cases by spaces and repeats by `,`. `*` marks the second class.
fn row(text: &str) -> Vec<Observation> {
    let cases =
        text.split('|').zip(0..).flat_map(|(cases, scene)| cases.split(' ').map(move |case| (scene, case)));
    let mut observations = Vec::new();
    for ((scene, text), case) in cases.zip(0..) {
        let class = u8::from(text.starts_with('*'));
        for value in text.trim_start_matches('*').split(',') {
            observations.push(Observation { scene, case, class, value: value.parse().unwrap() });
        }
    }
    observations
}

fn scenes(parts: &[(&str, usize)]) -> Vec<Observation> {
    row(&parts.iter().flat_map(|&(scene, count)| vec![scene; count]).collect::<Vec<_>>().join("|"))
}

fn classes(row: &[Observation]) -> u8 {
    row.iter().map(|seen| seen.class + 1).max().unwrap()
}

fn reference(check: &str) -> Vec<Value> {
    let records = include_str!("reference.jsonl").lines().map(|line| line.parse::<Value>().unwrap());
    let records: Vec<Value> = records.filter(|record| record["check"] == check).collect();
    assert!(!records.is_empty());
    records
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn count(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

fn numbers(value: &Value) -> Vec<f64> {
    value.as_array().unwrap().iter().map(number).collect()
}

#[track_caller]
fn agrees(record: &Value, key: &str, found: f64) {
    assert!((found - number(&record[key])).abs() < 1e-8, "{key} is {found} for {record}");
}

#[test]
fn intervals_agree_with_statsmodels() {
    for record in reference("estimate") {
        let row = row(record["row"].as_str().unwrap());
        let found = estimate(&row, classes(&row)).unwrap();
        agrees(&record, "value", found.value);
        agrees(&record, "low", found.low);
        agrees(&record, "high", found.high);
        assert_eq!(found.trials, row.len());
    }
}

#[test]
fn one_case_a_scene_gives_scipys_wilson_interval() {
    for record in reference("independent") {
        let right = count(&record["right"]);
        let found = estimate(&scenes(&[("1", right), ("0", count(&record["cases"]) - right)]), 1).unwrap();
        agrees(&record, "low", found.low);
        agrees(&record, "high", found.high);
    }
}

#[test]
fn differences_agree_with_statsmodels() {
    for record in reference("difference") {
        let [first, second] = ["first", "second"].map(|key| row(record[key].as_str().unwrap()));
        let found = difference(&first, &second, classes(&first)).unwrap();
        agrees(&record, "value", found.value);
        agrees(&record, "low", found.low);
        agrees(&record, "high", found.high);
        agrees(&record, "p_value", found.p_value);
        agrees(&record, "p_worse", found.p_worse());
        assert!(found.testable());
        match repeat_noise(&first, &second, classes(&first)) {
            Some(noise) => agrees(&record, "repeat_noise", noise),
            None => assert!(record["repeat_noise"].is_null(), "{record}"),
        }
    }
}

#[test]
fn the_cases_to_settle_a_call_are_near_statsmodels_power_analysis() {
    for record in reference("settle") {
        let [won, lost, tied] = ["won", "lost", "tied"].map(|key| count(&record[key]));
        let (right, wrong) = ("1 1 1 1", "0 0 0 0");
        let first = scenes(&[(right, won), (wrong, lost), (right, tied)]);
        let second = scenes(&[(wrong, won), (right, lost), (right, tied)]);
        for (first, second) in [(&first, &second), (&second, &first)] {
            let more = difference(first, second, 1).unwrap().more_cases_to_settle(number(&record["level"]));
            // The continuity correction, which a plain t-test lacks, costs a scene or a few.
            let extra = more.unwrap() as f64 - number(&record["more"]);
            assert!((0.0..=16.0).contains(&extra), "{more:?} for {record}");
        }
    }
}

#[test]
fn corrections_quantiles_and_critical_values_agree() {
    for record in reference("holm") {
        let found = corrected(&numbers(&record["p"]));
        assert_eq!(found, numbers(&record["corrected"]));
    }
    for record in reference("quantile") {
        agrees(&record, "value", quantile(&numbers(&record["sorted"]), number(&record["share"])).unwrap());
    }
    for record in reference("critical") {
        agrees(&record, "value", critical(&student(number(&record["scenes"])).unwrap()));
    }
}

#[test]
fn a_sum_loses_its_rounding_error() {
    assert_eq!([to_decimals(0.1 + 0.2, 6), to_decimals(2.0 / 3.0, 3)], [0.3, 0.667]);
}

#[test]
fn all_against_none_on_six_scenes_survives_the_correction() {
    let corrected_p = |right: &str, wrong: &str, classes: u8, routes: usize| {
        let found = difference(&scenes(&[(right, 6)]), &scenes(&[(wrong, 6)]), classes).unwrap();
        found.p_value * (routes * (routes - 1) / 2) as f64
    };
    assert!(corrected_p("1 1 1 1", "0 0 0 0", 1, 40) < LEVEL);
    assert!(corrected_p("1 *1", "0 *0", 2, 10) < LEVEL);
}

#[test]
fn one_scene_settles_nothing() {
    let found = difference(&row("1 1 1 1 1 1 1 1"), &row("0 0 0 0 0 0 0 0"), 1).unwrap();
    assert_eq!((found.value, found.low, found.high), (1.0, -1.0, 1.0));
    assert_eq!((found.p_value, found.p_worse(), found.testable()), (1.0, 1.0, false));
    assert_eq!(found.more_cases_to_settle(LEVEL), Some(16));
}

#[test]
fn a_class_on_one_scene_does_not_hide_how_the_other_clusters() {
    let more = |first: &str, second: &str| {
        let [first, second] =
            [("*1 ", first), ("*0 ", second)].map(|(one, other)| row(&(one.repeat(8) + other)));
        difference(&first, &second, 2).unwrap().more_cases_to_settle(LEVEL).unwrap()
    };
    let clustered = more("1 1 1 1|1 1 1 1|1 1 1 1|0 0 0 0", "0 0 0 0|0 0 0 0|0 0 0 0|1 1 1 1");
    assert!(clustered > more("1 1 1 0|1 1 1 0|1 1 1 0|1 1 1 0", "0 0 0 1|0 0 0 1|0 0 0 1|0 0 0 1"));
}

#[test]
fn only_shared_cases_are_paired() {
    let (mut first, mut second) = (row("1 1 1|1 1 1|1 1 1"), row("0 0 1|1 0 1|0 1 1"));
    first.retain(|seen| ![0, 1, 8].contains(&seen.case));
    second.retain(|seen| seen.case != 4);
    let found = difference(&first, &second, 1).unwrap();
    assert_eq!((found.value, found.cases, found.scenes), (0.2, 5, 3));
}

#[test]
fn an_empty_class_is_unknown_and_a_further_one_is_left_out() {
    assert_eq!((mean(&[], 1), estimate(&[], 1)), (None, None));
    assert_eq!(estimate(&row("1|0"), 2), None);
    assert_eq!(difference(&row("1|0"), &[], 1), None);
    assert_eq!(difference(&row("1|0"), &row("0|0"), 2), None);
    assert_eq!(quantile(&[], 0.5), None);
    assert_eq!(difference(&row("1|1|*1"), &row("0|1|*0"), 1), difference(&row("1|1"), &row("0|1"), 1));
}

/// Two rows on the same cases, with repeats and scores in halves.
fn rows() -> impl Strategy<Value = [Vec<Observation>; 2]> {
    prop::collection::vec((0..40u32, 0..3u8, 0..3u8), 1..60).prop_map(|trials| {
        let seen = |case: u32, halves: u8| Observation {
            scene: case % 7,
            case,
            class: 0,
            value: f64::from(halves) / 2.0,
        };
        let (first, second) = trials.iter().map(|&(case, a, b)| (seen(case, a), seen(case, b))).unzip();
        [first, second]
    })
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn an_interval_holds_its_figure_and_has_width([row, _] in rows()) {
        let Estimate { value, low, high, .. } = estimate(&row, 1).unwrap();
        prop_assert!(0.0 <= low && low <= value && value <= high && high <= 1.0 && low < high);
    }

    #[test]
    fn repeating_the_same_answers_narrows_nothing([row, _] in rows()) {
        let (once, thrice) = (estimate(&row, 1).unwrap(), estimate(&row.repeat(3), 1).unwrap());
        prop_assert!((once.low - thrice.low).abs() < 1e-9 && (once.high - thrice.high).abs() < 1e-9);
    }

    #[test]
    fn the_test_and_its_interval_agree_whichever_row_is_first([first, second] in rows()) {
        let (forth, back) = (difference(&first, &second, 1).unwrap(), difference(&second, &first, 1).unwrap());
        prop_assert_eq!((forth.low, forth.high, forth.p_value), (-back.high, -back.low, back.p_value));
        prop_assert_eq!(forth.p_value < LEVEL, forth.low > 0.0 || forth.high < 0.0);
    }

    #[test]
    fn identical_rows_never_differ([row, _] in rows()) {
        let found = difference(&row, &row, 1).unwrap();
        prop_assert_eq!((found.value, found.p_value, found.more_cases_to_settle(LEVEL)), (0.0, 1.0, None));
    }
}
