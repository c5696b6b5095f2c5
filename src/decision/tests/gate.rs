use super::*;
use crate::decision::gate::{Gate, Rules, gate};
use crate::journal::NotRun;
use crate::track::TrackName;

fn gated(script: Script, floors: &[&str], reference: Option<Script>) -> anyhow::Result<Gate> {
    let floors: Vec<_> = floors.iter().map(|floor| floor.parse().unwrap()).collect();
    let reference = reference.map(evidence);
    gate(
        &evidence(script),
        &Rules { floors: &floors, reference: reference.as_ref(), routes: &[], tracks: &[] },
    )
}

/// The checks that did not pass.
fn amiss(script: Script, floors: &[&str], reference: Option<Script>) -> Vec<String> {
    let gate = gated(script, floors, reference).unwrap();
    let mut checks = each(&json!(gate.checks), "status route name");
    checks.retain(|check| !check.starts_with("passed"));
    assert_eq!(gate.passed, checks.iter().all(|check| check.starts_with("skipped")));
    checks
}

const NONE: [&str; 0] = [];
const FELL: [&str; 1] = ["failed m no regression"];

#[test]
fn a_floor_judges_the_figure_or_its_worst_case() {
    assert_eq!(amiss(one("1 1 1 0"), &["grounding.point_hit=75%"], None), NONE);
    assert_eq!(amiss(one("1 1 1 0"), &["point_hit=0.76", "mean_iou=0"], None).len(), 2);
    assert_eq!(amiss(one("1 1 1 !"), &["point_hit=1"], None), ["failed m complete"]);
    let admitted = one("1 1 1 !").change(|run| run.info.allow_failed = 0.25);
    assert_eq!(amiss(admitted, &["valid_rate=0.76"], None), ["failed m valid_rate ≥ 76%"]);
    assert_eq!(gated(one("1 0"), &["point_hit=0"], None).unwrap().checks[1].figure.unwrap().value, 0.5);
    assert!(gated(one("1"), &["recall=0"], None).is_err());
}

#[test]
fn a_fall_fails_if_it_is_real_after_correction() {
    let against_all = |right: usize, others: &[&str]| {
        let routes = |right| [vec![("m", right)], others.iter().map(|&name| (name, 20)).collect()].concat();
        gated(run(&routes(right)), &[], Some(run(&routes(20)))).unwrap()
    };
    let fell = against_all(14, &[]);
    assert_eq!((fell.tally(), fell.checks[1].lost().len()), ("1 of 2 checks failed".into(), 6));
    let among_many = against_all(14, &["n", "o", "p"]);
    assert!(among_many.passed && among_many.checks[1].lost().is_empty());
    assert!(!fell.checks[1].detail.contains("without") && !fell.checks[1].detail.contains("only route"));
    assert!(among_many.checks[1].detail.ends_with("corrected for 4 rows)"));
    assert!(
        !among_many.checks[3].detail.contains("chance")
            && !against_all(19, &[]).checks[1].detail.contains("corrected")
    );
    assert_eq!(amiss(run(&[("m", 20)]), &[], Some(run(&[("m", 0)]))), NONE);
}

#[test]
fn on_few_scenes_a_collapse_fails_untested() {
    let check = |now: &str, before: &str| amiss(one(now), &[], Some(one(before)));
    assert_eq!(check("1 1 1 0 0", "1 1 1 1 1"), FELL);
    assert_eq!(check("1 1 1 0", "1 1 1 1"), NONE);
    assert_eq!(check("1 1 1 1 0 0", "1 1 1 1 1 1"), NONE);
    assert_eq!(check("1", "1"), FELL);
    assert_eq!(check("1 1 1", "1 1 !"), FELL);
    let reworded = one("1 1 1").change(|run| run.corpus.cases[0].instruction = None);
    assert_eq!(amiss(reworded, &[], Some(one("1 1 1"))), FELL);
    let mixed = gated(one("0 0 0 0 1"), &[], Some(one("1 1 1 1 0 1 1"))).unwrap();
    assert_eq!(mixed.checks[1].lost().len(), 4);
    assert!(
        mixed.checks[1].detail.contains("on 5 cases, without 2 that only one run has: there are too few")
    );
}

#[test]
fn a_row_is_held_to_its_namesake_or_to_the_only_model() {
    let check = |now: Script, before: &[(&str, usize)]| amiss(now, &[], Some(run(before)));
    assert_eq!(check(run(&[("m", 0), ("chance", 0)]), &[("old", 20), ("chance", 20)]), FELL);
    assert_eq!(check(run(&[("m", 20), ("chance", 0)]), &[("old", 20), ("chance", 20)]), NONE);
    assert_eq!(check(run(&[("a", 9), ("new", 9)]), &[("a", 9)]), ["skipped new no regression"]);
    assert_eq!(check(run(&[("chance", 9)]), &[("m", 9)]), ["skipped chance no regression", FELL[0]]);
    assert!(gated(run(&[("m", 9), ("chance", 9)]), &[], Some(run(&[("chance", 9)]))).is_err());
    let keyless = || {
        let not_run = NotRun { route: "m".into(), vendor: None, variable: "KEY".into() };
        run(&[("other", 20)]).change(|run| run.info.not_run.push(not_run))
    };
    assert_eq!(check(keyless(), &[("m", 9)]), ["skipped other no regression", FELL[0], "skipped m complete"]);
    assert_eq!(gated(keyless(), &[], None).unwrap().tally(), "1 check passed, 1 skipped");
    assert!(
        evidence(keyless()).check_route("other").is_ok() && evidence(keyless()).check_route("m").is_err()
    );
}

#[test]
fn routes_and_tracks_narrow_the_gate() {
    let script = Script::new([target(), json!({"track": "presence", "present": true})]);
    let evidence = evidence(script.route("a", "").route("b", ""));
    let rules = Rules { floors: &[], reference: None, routes: &["b".into()], tracks: &[TrackName::Presence] };
    assert_eq!(each(&json!(gate(&evidence, &rules).unwrap().checks), "route track"), ["b presence"]);
}
