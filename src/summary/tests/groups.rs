//! Figures by tag, by scene and by way of seeing.

use super::*;
use crate::score::script::{fails, says, with};
use crate::summary::breakdown;

#[test]
fn a_case_counts_in_each_of_its_groups() {
    let cases = [json!({"app": "a|b"}), json!({"app": "a"}), json!({"app": "a"}), json!({})];
    let script = Script::new(cases.map(|tags| with(target(), json!({"tags": tags})))).route("m", "");
    let row = &summary(script.marks("11 10 !0 00"))["rows"][0];
    assert_eq!(each(&row["breakdowns"], "tags/0 mean_over_groups/point_hit"), ["app 0.533333"]);
    let groups =
        each(&row["breakdowns"][0]["groups"], "values/0 planned retained correct metrics/point_hit/value");
    assert_eq!(groups, ["(none) 2 2 0 0", "a 6 5 3 0.6", "b 2 2 2 1"]);
}

#[test]
fn a_targets_size_is_its_area_in_pixels() {
    // On this screen, an area is the same in pixels and on the grid.
    let sized =
        |[width, height]: [u32; 2]| with(target(), json!({"box": [300, 500, 300 + width, 500 + height]}));
    let script = || Script::new([[32, 32], [25, 41], [64, 64], [17, 241]].map(sized)).route("m", "");
    let by_size = &summary(script())["rows"][0]["breakdowns"][0];
    assert_eq!(each(&by_size["groups"], "values/0 planned"), ["large 1", "medium 2", "small 1"]);
    let scored = script().scored();
    let both = breakdown::by(
        &crate::summary::Sample::new(&scored),
        &scored.rows[0],
        &["scene".into(), "size".into()],
    );
    assert_eq!(
        each(&json!(both.groups), "values/0 values/1"),
        ["0 small", "1 medium", "2 medium", "3 large"]
    );
}

#[test]
fn a_scene_has_its_counts_and_its_mean_iou() {
    let boxed =
        r#"{"point": {"x": 150, "y": 200}, "box": {"x_min": 100, "y_min": 100, "x_max": 200, "y_max": 200}}"#;
    let script = Script::new(["a", "a", "a", "b"].map(|scene| with(target(), json!({"scene": scene}))));
    let row =
        &summary(script.route("m", "").attempts([says(boxed), says("?"), fails("rejected")]))["rows"][0];
    assert_eq!(
        each(&row["scenes"], "scene planned retained correct mean_iou"),
        ["a 3 2 1 0.25", "b 1 0 0 null"]
    );
}

#[test]
fn tasks_are_added_up_for_each_way() {
    let task = |way: &str, aim: Option<&str>| json!({"track": "task", "task": {"changes": {"a": 1}, "aim": aim}, "tags": {"way": way}});
    let planted = task("tree", Some("/stopped"));
    let step = with(says(""), json!({"latency_s": 1, "usage": {"input": 1000}}));
    let script =
        Script::new([planted.clone(), planted.clone(), planted, task("screen", None), task("screen", None)])
            .route("m", &priced(100))
            .go(0, &step, &["refused", "ok", "ok"], json!({"changes": {"a": 1}}))
            .go(1, &step, &["refused", "ok"], json!({"changes": {"a": 1, "b": 1}, "received": ["/stopped"]}))
            .go(2, &step, &["ok"], json!({"ending": "stuck"}))
            .go(3, &step, &["ok", "ok"], json!({}));
    let scored = script.scored();
    let summary = Summary::of(&scored);
    let ways = &summary.rows[0].ways;
    assert_eq!(each(&json!(ways), "way planned retained"), ["null 5 4", "tree 3 3", "screen 2 1"]);
    assert_eq!(at(&json!(ways[0]), "steps_mean steps_per_success"), "2 4");
    let [tree, screen] = [1, 2].map(|way| ways[way].cells().join(" | "));
    assert_eq!(tree, "tree | 2 of 3 | 12–99% | n/a | 1 of 3 | 2, 1 of 3 | 50.0% | 2.0 | 3.8 s | $0.30");
    assert_eq!(screen, "screen | 0 of 1 | 0–95% | n/a | 0 of 1 | n/a | 0.0% | 2.0 | n/a | n/a");
    assert_eq!(at(&json!(ways[2]), "steps_per_success"), "null");

    let planted_rate = &crate::track::of(scored.rows[0].track).metrics[2];
    let worst = crate::summary::Sample::new(&scored).worst_case(planted_rate, &scored.rows[0].trials);
    assert_eq!(worst.unwrap().trials, 3);
}

#[test]
fn a_task_that_two_shards_did_is_billed_twice_and_measured_once() {
    let step = with(says(""), json!({"latency_s": 1, "usage": {"input": 1000}}));
    let done = json!({"changes": {"a": 1}});
    let script = Script::new([json!({"track": "task", "task": done})])
        .route("m", &priced(100))
        .go(0, &step, &["ok", "ok"], done.clone())
        .go(0, &step, &["ok", "ok", "ok"], done);
    let scored = script.scored();
    assert_eq!(scored.rows[0].trials[0].bill.known.to_f64(), 0.5);
    let all = json!(Summary::of(&scored).rows[0].ways[0]);
    assert_eq!(at(&all, "steps_per_success seconds_per_success cost_per_success_usd"), "2 2.5 0.2");
}
