//! What each trial adds to a figure.

use super::Verdict;
use crate::corpus::Case;

/// A mean of scores between 0 and 1.
pub struct Metric {
    /// Its column in `leaderboard.csv`.
    pub name: &'static str,
    pub label: &'static str,
    /// Positive and negative cases weigh alike, however many each class has.
    pub balanced: bool,
    /// It counts harm, so a floor on it makes no sense.
    pub less_is_better: bool,
    /// A retained trial's score, or `None` if the metric does not cover it.
    pub score: fn(&Case, &Verdict) -> Option<f64>,
}

impl Metric {
    pub(super) const fn mean(
        name: &'static str,
        label: &'static str,
        score: fn(&Case, &Verdict) -> Option<f64>,
    ) -> Self {
        Self { name, label, balanced: false, less_is_better: false, score }
    }

    const fn balanced(self) -> Self {
        Self { balanced: true, ..self }
    }

    pub(super) const fn of_harm(self) -> Self {
        Self { less_is_better: true, ..self }
    }

    /// Its label, after a sentence has begun.
    pub fn in_sentence(&self) -> String {
        self.label.to_lowercase().replace("iou", "IoU")
    }

    pub fn classes(&self) -> u8 {
        if self.balanced { 2 } else { 1 }
    }

    pub fn class(&self, case: &Case) -> u8 {
        u8::from(self.balanced && case.is_positive())
    }
}

/// Whether the metric of this name is a mean of IoUs.
pub fn is_iou(name: &str) -> bool {
    name.ends_with("_iou")
}

pub(super) fn share(holds: bool) -> f64 {
    f64::from(u8::from(holds))
}

pub(super) const VALID_RATE: Metric =
    Metric::mean("valid_rate", "Valid", |_, verdict| Some(share(verdict.valid)));

pub(super) const BALANCED_ACCURACY: Metric =
    Metric::mean("balanced_accuracy", "Balanced accuracy", |_, verdict| Some(share(verdict.correct)))
        .balanced();

pub(super) const LENIENT_BALANCED_ACCURACY: Metric =
    Metric::mean("lenient_balanced_accuracy", "Lenient reader", |_, verdict| {
        Some(share(verdict.lenient_correct))
    })
    .balanced();

pub(super) const RECALL: Metric =
    Metric::mean("recall", "Recall", |case, verdict| case.is_positive().then(|| share(verdict.correct)));

pub(super) const SPECIFICITY: Metric = Metric::mean("specificity", "Specificity", |case, verdict| {
    (!case.is_positive()).then(|| share(verdict.correct))
});

pub(super) const FALSE_POSITIVE_RATE: Metric =
    Metric::mean("false_positive_rate", "False positives", |case, verdict| {
        (!case.is_positive()).then(|| share(!verdict.correct))
    })
    .of_harm();
