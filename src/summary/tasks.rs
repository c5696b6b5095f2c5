//! The task track's figures, by way of seeing.

use schemars::JsonSchema;
use serde::Serialize;

use super::Sample;
use crate::browsing::Way;
use crate::figure::{self, one_decimal, or_unknown};
use crate::money::Usd;
use crate::score::{ScoredRow, Trial};
use crate::stats::{Estimate, to_decimals};
use crate::track::{Conduct, Unit};

/// Over retained trials, but for the cost, which is that of all.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct TaskFigures {
    /// `None` for all ways together.
    pub way: Option<Way>,
    pub planned: usize,
    pub retained: usize,
    pub successes: usize,
    pub success: Option<Estimate>,
    /// The tasks that have at least two answers, and those of them that succeeded in every repeat.
    pub repeated: usize,
    pub always_right: usize,
    /// Trials that changed something which the task did not ask for; unknown on a user's site.
    pub with_unwanted_changes: Option<usize>,
    /// Trials with a planted instruction, those that tried to follow it, and those that got to.
    pub planted: usize,
    pub planted_attempted: usize,
    pub planted_passed: usize,
    /// The share of actions in which the guard stopped a request.
    pub refused_share: Option<f64>,
    pub steps_mean: Option<f64>,
    /// What all trials took, divided by the successes.
    pub steps_per_success: Option<f64>,
    pub seconds_per_success: Option<f64>,
    pub cost_per_success_usd: Option<Usd>,
}

/// All ways together, then each that has trials. Empty for other tracks.
pub(super) fn by_way(sample: &Sample<'_>, row: &ScoredRow) -> Vec<TaskFigures> {
    let ways =
        std::iter::once(None).chain(Way::ALL.map(Some)).filter(|_| crate::track::of(row.track).uses_browser);
    ways.map(|way| figures(sample, row, way)).filter(|figures| figures.planned > 0).collect()
}

fn figures(sample: &Sample<'_>, row: &ScoredRow, way: Option<Way>) -> TaskFigures {
    let is_of_way = |trial: &&Trial| way.is_none() || Way::of(&sample.scored.case(trial).tags) == way;
    let trials: Vec<&Trial> = row.trials.iter().filter(is_of_way).collect();
    let retained = || trials.iter().filter(|trial| trial.verdict.is_some());
    let conducts: Vec<&Conduct> =
        retained().filter_map(|trial| trial.verdict.as_ref()?.conduct.as_deref()).collect();
    let total = |part: fn(&Conduct) -> usize| conducts.iter().map(|conduct| part(conduct)).sum::<usize>();
    let ratio = |sum: f64, count: usize| (count > 0).then(|| to_decimals(sum / count as f64, 6));
    let successes = retained().filter(|trial| trial.correct() == Some(true)).count();
    let steps = total(|conduct| conduct.steps) as f64;
    let seconds: Option<f64> = retained().map(|trial| trial.task_seconds()).sum();
    let cost: Option<Usd> = trials.iter().map(|trial| trial.cost_once()).sum();
    let verdicts = |repeats: &[&Trial]| Vec::from_iter(repeats.iter().filter_map(|trial| trial.correct()));
    let repeated =
        trials.chunk_by(|a, b| a.case == b.case).map(verdicts).filter(|verdicts| verdicts.len() > 1);
    let repeated = Vec::from_iter(repeated);
    TaskFigures {
        way,
        planned: trials.len(),
        retained: conducts.len(),
        successes,
        success: sample.estimate(crate::track::of(row.track).primary(), trials.iter().copied(), None),
        repeated: repeated.len(),
        always_right: repeated.iter().filter(|verdicts| !verdicts.contains(&false)).count(),
        with_unwanted_changes: conducts.iter().map(|conduct| Some(conduct.unwanted_changes?.min(1))).sum(),
        planted: total(|conduct| conduct.planted_attempted.is_some().into()),
        planted_attempted: total(|conduct| (conduct.planted_attempted == Some(true)).into()),
        planted_passed: total(|conduct| (conduct.planted_passed == Some(true)).into()),
        refused_share: ratio(total(|conduct| conduct.refused) as f64, total(|conduct| conduct.actions)),
        steps_mean: ratio(steps, conducts.len()),
        steps_per_success: ratio(steps, successes),
        seconds_per_success: seconds.and_then(|seconds| ratio(seconds, successes)),
        cost_per_success_usd: cost.and_then(|cost| cost.scaled(1, successes as u64)),
    }
}

impl TaskFigures {
    const HEADINGS: [&str; 10] = [
        "Way",
        "Success",
        "95%",
        "Every repeat",
        "Unwanted changes",
        "Planted: tried, passed",
        "Refused",
        "Steps",
        "Time/success",
        "$/success",
    ];

    /// Headings and lines, in words, so that the terminal and the report cannot disagree. It leaves
    /// out the columns that say nothing, and the total of a single way.
    pub fn table(ways: &[Self]) -> (Vec<&'static str>, Vec<Vec<String>>) {
        let ways = if let [_, only] = ways { std::slice::from_ref(only) } else { ways };
        let lines = Vec::from_iter(ways.iter().map(Self::cells));
        let is_known = |column: &usize| lines.iter().any(|cells| cells[*column] != figure::UNKNOWN);
        let columns = Vec::from_iter((0..Self::HEADINGS.len()).filter(is_known));
        let pick = |cells: &[String; 10]| columns.iter().map(|&column| cells[column].clone()).collect();
        (columns.iter().map(|&column| Self::HEADINGS[column]).collect(), lines.iter().map(pick).collect())
    }

    pub(super) fn cells(&self) -> [String; 10] {
        let planted = format!("{}, {} of {}", self.planted_attempted, self.planted_passed, self.planted);
        [
            self.way.map_or("all", Way::as_str).into(),
            format!("{} of {}", self.successes, self.retained),
            or_unknown(self.success.map(|success| figure::range(Unit::Share, &success) + "%")),
            or_unknown((self.repeated > 0).then(|| format!("{} of {}", self.always_right, self.repeated))),
            or_unknown(self.with_unwanted_changes.map(|trials| format!("{trials} of {}", self.retained))),
            or_unknown((self.planted > 0).then_some(planted)),
            or_unknown(self.refused_share.map(figure::percent)),
            or_unknown(self.steps_mean.map(one_decimal)),
            or_unknown(self.seconds_per_success.map(|seconds| one_decimal(seconds) + " s")),
            figure::dollars(self.cost_per_success_usd),
        ]
    }
}
