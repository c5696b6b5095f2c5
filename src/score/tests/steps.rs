//! The trial of a cascade or a zoom, from the trials of its steps.

use serde_json::{Value, json};

use crate::digest::Digest;
use crate::geometry::Point;
use crate::journal::{Record, TrialLog};
use crate::score::script::{HIT, MISS, fails, priced, says, targets, with};
use crate::score::{Outcome, Trial};
use crate::strategy::Method;
use crate::track::{self, TrackName};

/// Three routes have these attempts, and pay $1, $2 and $4 for a million tokens.
fn cascade(attempts: [&[Value]; 3]) -> Trial {
    let mut script = targets(1);
    for ((name, dollars), attempts) in [("a", 1), ("b", 2), ("c", 4)].into_iter().zip(attempts) {
        script = script.route(name, &priced(dollars));
        script = attempts.iter().fold(script, |script, fields| script.attempt(0, 1, fields.clone()));
    }
    let script = script.route("all", "cascade = { ask = ['a', 'b'], otherwise = 'c' }");
    let script = script.change(|run| run.rows[3].steps = [(Digest::of(""), vec![Digest::of(""); 3])].into());
    script.scored().rows.remove(3).trials.remove(0)
}

fn paid(text: &str) -> Value {
    with(says(text), json!({"usage": {"input": 1_000_000}, "latency_s": 1.5}))
}

#[test]
fn it_has_the_cost_the_time_and_the_mishaps_of_every_step() {
    let mishaps = json!({"retry": true, "asked_again": true, "was_suspended": true, "input_too_small": true});
    let trial =
        cascade([&[fails("server_error"), with(paid(MISS), mishaps)], &[paid(HIT), paid(HIT)], &[paid(HIT)]]);
    assert_eq!(
        (trial.outcome, trial.latency_s, trial.usage.unwrap().input),
        (Outcome::Correct, Some(4.5), 3_000_000)
    );
    assert_eq!([trial.bill.known, trial.duplicate_usd].map(|usd| usd.to_f64()), [9.0, 2.0]);
    assert_eq!([trial.attempts, trial.failed_attempts, trial.retries], [5, 1, 1]);
    assert_eq!([trial.asked_again, trial.was_suspended, trial.input_too_small], [true; 3]);
    assert_eq!(trial.each_step().len(), 3);
    assert_eq!([0, 1].map(|step| trial.steps.as_ref().unwrap().is_right(step)), [false, true]);
}

#[test]
fn what_an_unfinished_trial_has_cost_is_kept_apart() {
    for (last, outcome, apart) in [
        (vec![], Outcome::NotAsked, 3.0),
        (vec![fails("server_error")], Outcome::Failed, 3.0),
        (vec![fails("rejected")], Outcome::Failed, 0.0),
    ] {
        let trial = cascade([&[paid(MISS)], &[paid(HIT)], &last]);
        assert_eq!(
            (trial.outcome, trial.bill.known.to_f64(), trial.duplicate_usd.to_f64()),
            (outcome, 3.0, apart)
        );
    }
}

#[test]
fn a_point_on_a_crop_is_the_same_point_of_the_screen_to_a_run_and_to_its_scoring() {
    let whole = [Digest::of("")];
    let script = targets(1)
        .route("zoomed", "zoom = {}")
        .change(|run| run.rows[0].steps = [(whole[0], whole.into())].into());
    let (run, mut records, mut points) = (&script.run, Vec::new(), Vec::new());
    let (method, case) = (Method::of(&run.info.routes, 0).unwrap().unwrap(), &run.corpus.cases[0]);
    method.walk(track::of(TrackName::Grounding), run.corpus.size(case), &whole, &mut |step| {
        // The crop is the top left quarter.
        let text = if step.crop.is_none() { HIT } else { r#"{"point": {"x": 250, "y": 500}, "box": null}"# };
        let (mut log, record) =
            (TrialLog::default(), Record::Attempt(serde_json::from_value(says(text)).unwrap()));
        log.add(record.clone());
        records.push((step.request, record));
        let verdict = step.read(&log, &run.info.routes[0].settings, case, &run.corpus).unwrap();
        verdict.inspect(|verdict| points.push(verdict.point))
    });
    assert_eq!(points, [[150.0, 200.0], [125.0, 250.0]].map(|point| Some(Point::from(point))));
    let script =
        records.into_iter().fold(script, |script, (request, record)| script.record_of(request, 0, 1, record));
    assert_eq!(script.scored().rows[0].trials[0].verdict.as_ref().unwrap().point, points[1]);
}
