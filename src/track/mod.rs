//! The kinds of question. Each track owns its truth, its checks, its judge and its metrics, and
//! no other module asks which track a case has. Knows nothing of routes, runs or reports.

pub mod assertion;
mod case;
mod cells;
pub mod change;
mod contract;
pub mod defect;
pub mod grounding;
mod metric;
pub mod popup;
pub mod presence;
mod query;
pub mod reader;
pub mod reading;
pub mod ready;
mod region;
mod tags;
pub mod task;
mod truth;
mod verdict;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::geometry::GRID;

pub use case::{Case, CaseLine};
pub use cells::{quote_long_integers, same as same_value};
pub use contract::{Invalid, without_reasoning};
pub use metric::{Cells, Column, Metric, Role, Unit};
pub use query::Query;
pub use reader::Reading;
pub use region::{Region, is_near_screen};
pub use tags::{Tags, lookalike_tags};
pub use truth::{AnswerJudge, BrowserJudge, Categories, Judge, Question, Truth};
pub use verdict::{Conduct, Miss, Verdict};

/// Makes the two enums that have a variant for each track, from its module and its type of truth.
macro_rules! tracks {
    ($($variant:ident($module:ident::$truth:ident),)*) => {
        /// A kind of question.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "lowercase")]
        pub enum TrackName { $($variant,)* }

        /// A case's truth, in the keys of its track.
        #[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
        #[serde(untagged)]
        pub enum AnyTruth { $($variant($module::$truth),)* }

        impl TrackName {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => stringify!($module),)* }
            }

            fn read_truth(self, line: &mut CaseLine) -> anyhow::Result<AnyTruth> {
                match self { $(Self::$variant => $module::$truth::read(line).map(AnyTruth::$variant),)* }
            }
        }

        impl AnyTruth {
            fn as_mut(&mut self) -> &mut dyn Truth {
                match self { $(Self::$variant(truth) => truth,)* }
            }

            fn parts(&self) -> (TrackName, &dyn Truth) {
                match self { $(Self::$variant(truth) => (TrackName::$variant, truth),)* }
            }
        }

        $(impl From<$module::$truth> for AnyTruth {
            fn from(truth: $module::$truth) -> Self { Self::$variant(truth) }
        })*

        pub fn of(name: TrackName) -> &'static Track {
            match name { $(TrackName::$variant => &$module::TRACK,)* }
        }
    };
}

// Shards deal trials out by this order, so a new track goes last.
tracks! {
    Grounding(grounding::Target),
    Presence(presence::Presence),
    Defect(defect::Defect),
    Ready(ready::Readiness),
    Popup(popup::Dismissal),
    Reading(reading::Rows),
    Task(task::Goal),
    Assertion(assertion::Claim),
    Change(change::Change),
}

/// What holds for all cases of a track. Its template and its schema are in `prompts/`, by its name.
pub struct Track {
    /// The question that it asks.
    pub title: &'static str,
    /// The primary metric, which ranks and gates use, comes first.
    pub metrics: &'static [Metric],
    /// What it adds to `cases.csv`.
    pub columns: &'static [Column],
    /// The keys of a case's line that hold its truth.
    keys: &'static [&'static str],
    pub needs_instruction: bool,
    /// A user's template that leaves the instruction out is refused.
    pub prompt_needs_instruction: bool,
    /// Completes the answer's schema with the corpus's categories.
    pub fill_schema: fn(&mut Value, &Categories),
    /// A tag that follows from the truth, where a case does not give it.
    pub implied_tag: Option<&'static str>,
    /// The tags whose breakdowns a page shows first, and so is the last to leave out.
    pub first_tags: &'static [&'static str],
    /// The groups that come before and after all others, in a breakdown or a confusion matrix.
    pub first_groups: &'static [&'static str],
    pub last_groups: &'static [&'static str],
    /// `--limit` draws as many positive cases as negative ones.
    pub is_sampled_by_class: bool,
    /// So reading them in another convention can change its figures.
    pub answers_may_have_positions: bool,
    /// Its answers point at a control, in the form of the route's reader.
    pub is_pointing: bool,
    /// Its answers say whether something is there, so two of them can be seen to agree.
    pub is_yes_or_no: bool,
    /// Its cases are carried out in a browser, and not answered from a picture.
    pub uses_browser: bool,
    /// A model is also shown an earlier screen.
    pub shows_before: bool,
    /// An edition that lists no `tracks` asks it. A track that is added later must not be, or an
    /// edition would come to cost more than its author planned.
    pub is_asked_by_default: bool,
    /// What a suite holds whose tests each ask this question. Its figures then open with the bugs
    /// caught and the sound tests failed.
    pub tests_are: Option<&'static str>,
}

impl Track {
    /// A yes or no about one picture. Each track states how it differs.
    const PLAIN: Self = Self {
        title: "",
        metrics: metric::OF_YES_OR_NO,
        columns: &[],
        keys: &[],
        needs_instruction: false,
        prompt_needs_instruction: false,
        fill_schema: |_, _| {},
        implied_tag: None,
        first_tags: &["category", "kind", "platform", "size"],
        first_groups: &["small", "medium", "large"],
        last_groups: &[],
        is_sampled_by_class: true,
        answers_may_have_positions: true,
        is_pointing: false,
        is_yes_or_no: true,
        uses_browser: false,
        shows_before: false,
        is_asked_by_default: true,
        tests_are: None,
    };

    pub fn primary(&self) -> &'static Metric {
        &self.metrics[0]
    }

    /// A coin gets half of a balanced metric. Otherwise it is the better of always saying "not there"
    /// and pointing at random.
    pub fn blind_score<'a>(&self, cases: impl ExactSizeIterator<Item = &'a Case> + Clone) -> f64 {
        let mean = |score: fn(&Case) -> f64| cases.clone().map(score).sum::<f64>() / cases.len() as f64;
        let area = |case: &Case| case.shape().map_or(0.0, |shape| shape.bounds().area() / (GRID * GRID));
        match (self.primary().balanced, self.is_pointing) {
            (true, _) => 0.5,
            (false, true) => mean(|case| f64::from(!case.is_positive())).max(mean(area)),
            (false, false) => 0.0,
        }
    }

    /// The bugs caught and the sound tests failed, if tests ask this question.
    pub fn test_metrics(&self) -> Option<[&'static Metric; 2]> {
        self.tests_are?;
        let caught = self.metric(|metric| metric.role == Role::OneClass)?;
        Some([caught, self.metric(|metric| matches!(metric.role, Role::Opposite(_)))?])
    }

    /// The metrics that a table shows before the primary one, and those that it may show after it.
    /// Of a metric and its opposite, only one is among them.
    pub fn columns_around_primary(&self) -> [Vec<&'static Metric>; 2] {
        let before = Vec::from_iter(self.test_metrics().into_iter().flatten());
        let is_shown = |metric: &Metric| {
            before.iter().any(|first| first.name == metric.name || first.role == Role::Opposite(metric.name))
        };
        let others = self.metrics[1..].iter().filter(|metric| !matches!(metric.role, Role::Opposite(_)));
        let after = others.filter(|metric| !is_shown(metric)).collect();
        [before, after]
    }

    pub fn metric(&self, holds: impl Fn(&Metric) -> bool) -> Option<&'static Metric> {
        self.metrics.iter().find(|metric| holds(metric))
    }
}

impl TrackName {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|track| track.as_str() == name)
    }
}

impl fmt::Display for TrackName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
