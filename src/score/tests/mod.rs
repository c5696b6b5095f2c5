//! Answers, and the scores that the method gives them.

mod answers;
mod diagnosis;
mod revising;
mod steps;
mod tasks;
mod trials;

use super::script::Script;
use crate::text::spelling;

/// Each trial of the first row: its outcome and cause, then its score on each of the track's metrics.
fn judged(script: Script) -> Vec<String> {
    let scored = script.scored();
    let row = &scored.rows[0];
    let line = |trial: &super::Trial| {
        let score = |metric: &crate::track::Metric| {
            let score =
                trial.verdict.as_ref().and_then(|verdict| (metric.score)(scored.case(trial), verdict));
            score.map_or("-".into(), |score| crate::stats::to_decimals(score, 3).to_string())
        };
        let scores: Vec<String> = crate::track::of(row.track).metrics.iter().map(score).collect();
        let cause = trial.cause().map_or(String::new(), |cause| format!(" {cause}"));
        format!("{}{cause}: {}", spelling(&trial.outcome), scores.join(" "))
    };
    row.trials.iter().map(line).collect()
}
