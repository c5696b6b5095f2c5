//! Which rows rank together, in what order, and which are on the frontier.

use super::*;
use crate::score::script::with;

#[test]
fn a_rank_is_the_range_that_the_paired_tests_leave() {
    let routes =
        [("none", 0, 1), ("most", 18, 2), ("all", 20, 5), ("dear", 18, 3), ("twin", 18, 2), ("half", 8, 2)];
    let script = routes.iter().fold(targets(20), |script, &(name, right, price)| {
        script.route(name, &priced(price)).marks(&hits(right))
    });
    assert_eq!(
        each(&summary(script)["rows"], "route rank ahead_of on_frontier"),
        [
            r#"all [1,4] ["half","none"] true"#,
            r#"most [1,4] ["half","none"] true"#,
            r#"dear [1,4] ["half","none"] false"#,
            r#"twin [1,4] ["half","none"] true"#,
            r#"half [5,5] ["none"] false"#,
            r#"none [6,6] [] true"#,
        ]
    );
}

#[test]
fn only_complete_rows_on_the_same_cases_rank() {
    let script = targets(3)
        .route("fewer", "")
        .marks("1 1 1")
        .route("gappy", "")
        .marks("1 1 !")
        .route("shown", "baseline = 'template'")
        .marks("1 1 0")
        .route("chance", "baseline = 'chance'")
        .marks("0 0 0")
        .route("file", "")
        .marks("1 0 0")
        .route("admitted", "")
        .marks("1 1 1")
        .change(|run| {
            run.rows[0].requests.pop();
            run.info.routes[4].predictions = true;
        });
    let summary = Summary::of(&script.scored());
    let rows = json!(summary.rows);
    assert_eq!(
        each(&rows, "route kind rank"),
        [
            "admitted model [1,3]",
            "file predictions [1,3]",
            "chance baseline [1,3]",
            "fewer model null",
            "shown baseline_with_recording null",
            "gappy model null",
        ]
    );
    let noted: Vec<String> =
        summary.rows.iter().filter(|row| !row.notes.is_empty()).map(|row| row.label()).collect();
    assert_eq!((noted, summary.rows[2].label()), (vec!["fewer".to_owned()], "chance (baseline)".to_owned()));
}

#[test]
fn an_admitted_row_ranks_on_its_worst_case() {
    let script = targets(4).route("gappy", "").marks("1 1 ! !").route("whole", "").marks("1 1 1 0");
    let script = script.route("poor", "").marks("1 0 0 0").change(|run| run.info.allow_failed = 0.5);
    assert_eq!(each(&summary(script)["rows"], "route rank"), ["whole [1,3]", "gappy [1,3]", "poor [1,3]"]);
}

#[test]
fn each_track_ranks_apart() {
    let script =
        Script::new([target(), json!({"track": "presence", "present": true})]).route("a", "").route("b", "");
    let summary = Summary::of(&script.scored());
    let tracks: Vec<_> = summary.tracks().map(|(track, rows)| (track.as_str(), rows.len())).collect();
    assert_eq!(tracks, [("grounding", 2), ("presence", 2)]);
}

#[test]
fn the_hash_of_the_cases_follows_their_truth_and_not_their_tags_or_repeats() {
    let hash = |changes: Value, marks: &str| {
        at(
            &summary(Script::new([target(), with(target(), changes)]).route("m", "").marks(marks)),
            "rows/0/cases",
        )
    };
    let plain = hash(json!({}), "1");
    assert_eq!(hash(json!({"tags": {"a": "b"}}), "11"), plain);
    for changes in [json!({"box": [1, 2, 3, 4]}), json!({"expected": 1}), json!({"task": {}})] {
        assert_ne!(hash(changes, "1"), plain);
    }
}
