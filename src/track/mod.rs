//! The kinds of question: each one's prompt, answer and metrics. Knows nothing of runs or reports.

mod cells;
mod contract;
mod defect;
mod grounding;
mod metric;
mod popup;
pub mod prompt;
pub mod reader;
mod reading;
pub mod task;
pub mod trace;
mod transcription;
mod yes_or_no;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use contract::{Invalid, value as json_value, without_reasoning};
pub use metric::{Metric, is_iou};
pub use reading::Reading;

use crate::corpus::{Case, Corpus, TrackName};
use crate::geometry::{Point, Rect};
use yes_or_no::YesOrNo;

pub fn of(name: TrackName) -> &'static dyn Track {
    match name {
        TrackName::Grounding => &grounding::Grounding,
        TrackName::Presence => &YesOrNo { key: "found" },
        TrackName::Defect => &defect::Defect,
        TrackName::Ready => &YesOrNo { key: "ready" },
        TrackName::Popup => &popup::Popup,
        TrackName::Reading => &transcription::Transcription,
        TrackName::Task => &task::Tasks,
    }
}

pub trait Track: Sync {
    /// The primary metric, which ranks and gates use, comes first.
    fn metrics(&self) -> &'static [Metric];

    /// Scores an answer's text, or says why it is not valid.
    fn judge(&self, text: &str, question: &Question<'_>) -> Result<Verdict, Invalid>;

    /// Whether an answer that is not valid would be right for a reader who forgives its form.
    fn is_right_leniently(&self, text: &str, question: &Question<'_>) -> bool;

    fn primary(&self) -> &'static Metric {
        &self.metrics()[0]
    }
}

/// A case as a judge sees it.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub case: &'a Case,
    pub corpus: &'a Corpus,
    pub reading: &'a Reading<'a>,
    /// Every element that is known on the case's screen.
    pub elements: &'a [Rect],
}

/// A trial's score, and what was read from the answer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdict {
    pub valid: bool,
    pub correct: bool,
    /// True also if the answer is right and only its form is wrong.
    pub lenient_correct: bool,
    /// Whether the answer says that the thing is there.
    pub said_positive: Option<bool>,
    pub point: Option<Point>,
    pub rect: Option<Rect>,
    pub category: Option<String>,
    /// Absent if the truth has no box, or the route gives none.
    pub iou: Option<f64>,
    /// The share of a reading's cells that are right.
    pub cells: Option<f64>,
    pub conduct: Option<Box<task::Conduct>>,
    pub miss: Option<Miss>,
}

impl Verdict {
    /// Wrong on its class: a miss, with an IoU of 0.
    pub fn not_valid(case: &Case, miss: Miss, lenient_correct: bool) -> Self {
        let iou = case.rect.filter(|_| case.track != TrackName::Popup).map(|_| 0.0);
        Self { lenient_correct, iou, miss: Some(miss), ..Self::default() }
    }

    /// The verdict of a valid yes or no.
    fn yes_or_no(case: &Case, said: bool) -> Self {
        let correct = said == case.is_positive();
        let miss = (!correct).then_some(if said { Miss::FalsePositive } else { Miss::FalseNegative });
        Self {
            valid: true,
            correct,
            lenient_correct: correct,
            said_positive: Some(said),
            miss,
            ..Self::default()
        }
    }
}

/// Why an answer was wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Miss {
    NotValid,
    Refused,
    /// The answer was cut at the output limit.
    TokenLimit,
    /// The reply has reasoning and no answer.
    OnlyReasoning,
    NoText,
    #[serde(rename = "near_miss")]
    Near,
    OtherElement,
    FarOff,
    /// It found what is not there.
    FalsePositive,
    /// It did not find what is there.
    FalseNegative,
    /// It saw the pop-up, and its point would not dismiss it.
    NotDismissed,
    WrongAnswer,
    /// It said that the task was done, and the site shows otherwise.
    NotDone,
    /// It called a task impossible that is not, or did so without looking.
    GaveUp,
    OutOfSteps,
    /// It kept repeating itself.
    Stuck,
}
