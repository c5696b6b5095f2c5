//! Cases that every model misses in the same place, whose labels may be wrong.

use std::collections::BTreeSet;

use super::site_run::SiteRun;
use crate::geometry::{Point, Size};
use crate::track::Verdict;

/// Answers agree if each is this close to their centre, as a share of the screen's diagonal.
const CLOSE: f64 = 0.02;

/// Indices into the run's cases. Baselines have no say, nor have routes that seem to be read in
/// the wrong convention, nor wrong answers that are not valid.
pub fn find(run: &SiteRun<'_>) -> BTreeSet<usize> {
    let corpus = run.corpus();
    let mut answers: Vec<Vec<(usize, &Verdict)>> = vec![Vec::new(); corpus.cases.len()];
    for row in run.summary.rows.iter().filter(|row| !row.is_baseline() && row.diagnosis.is_none()) {
        for trial in run.trials(row) {
            let valid = trial.verdict.as_deref().filter(|verdict| verdict.valid || verdict.lenient_correct);
            answers[trial.case].extend(valid.map(|verdict| (row.index, verdict)));
        }
    }
    let is_suspect = |&case: &usize| {
        let answers = &answers[case];
        answers.iter().any(|(row, _)| *row != answers[0].0)
            && corpus.size(&corpus.cases[case]).is_some_and(|screen| miss_alike(answers, screen))
    };
    (0..answers.len()).filter(is_suspect).collect()
}

fn miss_alike(answers: &[(usize, &Verdict)], screen: Size) -> bool {
    let place = |(_, verdict): &(usize, &Verdict)| {
        verdict.point.or(verdict.rect.map(|rect| rect.centre())).filter(|_| !verdict.correct)
    };
    let Some(places) = answers.iter().map(place).collect::<Option<Vec<Point>>>() else { return false };
    let mean = |axis: fn(&Point) -> f64| places.iter().map(axis).sum::<f64>() / places.len() as f64;
    let centre = Point { x: mean(|place| place.x), y: mean(|place| place.y) };
    let reach = CLOSE * screen.diagonal();
    places.iter().all(|place| place.distance(centre, screen) <= reach)
}
