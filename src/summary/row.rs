//! One route's figures on one track.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::breakdown::{self, Breakdown, SceneResult};
use super::common::OnCommonCases;
use super::strategy::{self, StrategyFigures};
use super::{Operations, Sample, Stability, TaskFigures, tasks};
use crate::baseline::Baseline;
use crate::digest::Digest;
use crate::geometry::Convention;
use crate::journal::{ReadAs, RouteInfo};
use crate::score::diagnosis::Diagnosis;
use crate::score::{Outcome, Scored, ScoredRow, Trial};
use crate::stats::Estimate;
use crate::text::{count, spelling};
use crate::track::reader::ReaderName;
use crate::track::{self, TrackName};

/// What answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Model,
    /// A model's answers that another program obtained.
    Predictions,
    Baseline,
    /// A baseline that is also shown an earlier picture, and so stands apart.
    BaselineWithRecording,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Row {
    /// An index into the scored run's rows.
    #[serde(skip)]
    pub index: usize,
    /// Its trials, if they are only the common sample of that row's.
    #[serde(skip)]
    pub subset: Option<Vec<Trial>>,
    /// It is such a sample, of a row that lacks answers elsewhere.
    #[serde(skip)]
    pub is_unfinished: bool,
    pub route: String,
    /// The route's `label`, or else its name.
    #[serde(skip)]
    pub shown_name: String,
    pub track: TrackName,
    pub kind: Kind,
    pub coordinates: Convention,
    pub reader: ReaderName,
    /// The hash of the cases, their screens and their truth. Only rows that share it rank together.
    pub cases: Digest,
    pub planned: usize,
    pub retained: usize,
    pub correct: usize,
    pub failed: usize,
    pub not_asked: usize,
    /// Every planned trial was retained.
    pub comparable: bool,
    /// A race left some of its trials unasked. It stopped on what it saw, so its figures are no score.
    pub raced: bool,
    /// It is comparable, or lacks no more answers than `allow_failed` permits.
    pub admitted: bool,
    /// The best and the worst rank that the data allow.
    pub rank: Option<[usize; 2]>,
    /// The routes that the paired tests put below this one.
    pub ahead_of: Vec<String>,
    /// The further routes that it is ahead of until the tests are corrected for their number.
    #[serde(skip)]
    pub ahead_of_alone: Vec<String>,
    /// The primary metric that can be had on its cases without looking.
    #[serde(skip)]
    pub(super) blind_score: f64,
    #[serde(skip)]
    pub(super) is_chance: bool,
    /// Present if the run ended early, and this row is compared on the cases that all have answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub common: Option<OnCommonCases>,
    /// Its cost is known, and no ranked row beats it on cost or figure while matching the other.
    pub on_frontier: bool,
    /// Over retained trials, by column name. A metric that is unknown is absent.
    pub metrics: BTreeMap<&'static str, Estimate>,
    /// The primary metric as the corpus averages it, if that is over the values of a tag.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub headline: Option<Estimate>,
    #[serde(skip)]
    pub(super) is_averaged_by_tag: bool,
    /// The primary metric if every trial without an answer were wrong, and if every one were right.
    pub worst_case: Option<Estimate>,
    pub best_case: Option<Estimate>,
    /// The worst case of the trials that were asked, if some of them failed.
    #[serde(skip)]
    pub(super) worst_of_asked: Option<Estimate>,
    /// "batch price", if its cost is not the standard tier's.
    #[serde(skip)]
    pub price_note: Option<String>,
    /// Present with repeats.
    pub stability: Option<Stability>,
    #[serde(flatten)]
    pub operations: Operations,
    pub outcomes: BTreeMap<Outcome, usize>,
    /// Why trials were missed or failed.
    pub causes: BTreeMap<String, usize>,
    /// Defect track: counts by true category, then by the one answered. `clean`, `unnamed` and
    /// `not_valid` stand beside the categories.
    pub confusion: BTreeMap<String, BTreeMap<String, usize>>,
    /// Task track: all ways of seeing together, then each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ways: Vec<TaskFigures>,
    /// Present for a zoom, a vote or a cascade.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strategy: Option<StrategyFigures>,
    pub diagnosis: Option<Diagnosis>,
    /// What a reader should know about this row.
    pub notes: Vec<String>,
    /// By each tag that has few enough values to read.
    pub breakdowns: Vec<Breakdown>,
    pub scenes: Vec<SceneResult>,
}

impl Row {
    pub(super) fn of(sample: &Sample<'_>, index: usize, row: &ScoredRow) -> Self {
        let route = sample.scored.route(row);
        let read_as = route.read_as.as_ref();
        let track = track::of(row.track);
        let trials = &row.trials;
        let outcomes = tally(trials.iter().map(|trial| trial.outcome));
        let number = |outcome| outcomes.get(&outcome).copied().unwrap_or(0);
        let retained = trials.len() - number(Outcome::Failed) - number(Outcome::NotAsked);
        let comparable = retained == trials.len() && retained > 0;
        let race = sample.scored.run.info.races.get(&row.track).filter(|_| number(Outcome::NotAsked) > 0);
        let raced = race.is_some_and(|race| race.routes.contains(&route.name));
        let missing = (trials.len() - retained) as f64 / trials.len() as f64;
        let bound = |unanswered| {
            if comparable { None } else { sample.estimate(track.primary(), trials, Some(unanswered)) }
        };
        let asked = trials.iter().filter(|trial| trial.outcome != Outcome::NotAsked);
        let estimate =
            |metric: &'static track::Metric| Some((metric.name, sample.estimate(metric, trials, None)?));
        let (metrics, breakdowns) = rayon::join(
            || track.metrics.iter().filter_map(estimate).collect(),
            || breakdown::by_each_tag(sample, row),
        );
        let is_averaged_by_tag = sample.mean_over(row.track).is_some();
        Self {
            index,
            route: route.name.clone(),
            shown_name: route.label().into(),
            track: row.track,
            kind: kind(route, row.track),
            coordinates: read_as.map_or(route.settings.convention(), |read_as| read_as.coordinates),
            reader: read_as.map_or(route.settings.read.reader, |read_as| read_as.reader),
            cases: hash_of_cases(sample, row),
            planned: trials.len(),
            retained,
            correct: number(Outcome::Correct),
            failed: number(Outcome::Failed),
            not_asked: number(Outcome::NotAsked),
            comparable,
            raced,
            admitted: retained > 0 && !raced && missing <= sample.scored.run.info.allow_failed,
            rank: None,
            ahead_of: Vec::new(),
            ahead_of_alone: Vec::new(),
            blind_score: track.blind_score(trials.iter().map(|trial| sample.scored.case(trial))),
            is_chance: route.settings.baseline.as_deref() == Some(Baseline::Chance.name()),
            subset: None,
            is_unfinished: false,
            common: None,
            on_frontier: false,
            metrics,
            headline: is_averaged_by_tag.then(|| sample.headline(row.track, trials, None)).flatten(),
            is_averaged_by_tag,
            worst_case: bound(0.0),
            best_case: bound(1.0),
            worst_of_asked: (number(Outcome::Failed) > 0)
                .then(|| sample.estimate(track.primary(), asked, Some(0.0)))
                .flatten(),
            price_note: super::serving::price_note(trials),
            stability: Stability::of(sample, trials),
            operations: Operations::of(trials, &route.settings),
            causes: tally(trials.iter().filter_map(|trial| trial.cause())),
            outcomes,
            confusion: confusion(sample, row),
            ways: tasks::by_way(sample, row),
            diagnosis: row.diagnosis.clone(),
            notes: [notes(route, row), super::serving::notes(sample, row)].concat(),
            strategy: StrategyFigures::of(sample, row),
            breakdowns,
            scenes: breakdown::by_scene(sample, row),
        }
    }

    pub fn trials<'a>(&'a self, scored: &'a Scored) -> &'a [Trial] {
        self.subset.as_deref().unwrap_or(&scored.rows[self.index].trials)
    }

    /// It has a score on all its cases.
    pub fn has_finished(&self) -> bool {
        self.subset.is_none() && self.admitted && self.not_asked == 0
    }

    /// What its strategy has brought, and then its notes.
    pub fn remarks(&self) -> impl Iterator<Item = &String> {
        self.strategy.iter().flat_map(|strategy| &strategy.sentences).chain(&self.notes)
    }

    pub fn primary(&self) -> Option<&Estimate> {
        self.metrics.get(track::of(self.track).primary().name)
    }

    /// The figure that papers cite for this corpus.
    pub fn headline(&self) -> Option<&Estimate> {
        if self.is_averaged_by_tag { self.headline.as_ref() } else { self.primary() }
    }

    /// The figure that ranks and gates use: the primary metric, or under `allow_failed` its worst case.
    pub fn standing(&self) -> Option<&Estimate> {
        self.worst_case.as_ref().or(self.primary()).filter(|_| self.admitted)
    }

    /// What 1,000 cases cost: "$2.10 (batch price)".
    pub fn price(&self) -> String {
        super::picks::price(self.operations.cost_per_1000_usd, self.price_note.as_deref())
    }

    /// Input and output, for one answer.
    pub fn tokens_per_answer(&self) -> Option<f64> {
        let all = self.operations.input_tokens?.checked_add(self.operations.output_tokens?)?;
        Some(all as f64 / self.retained as f64)
    }

    /// Its rank, unless the routes are compared on a sample: the few that finished are no field to lead.
    pub fn shown_rank(&self) -> Option<[usize; 2]> {
        self.rank.filter(|_| self.common.is_none())
    }

    /// The route's name, which says so if it is a baseline.
    pub fn label(&self) -> String {
        if self.is_baseline() { format!("{} (baseline)", self.route) } else { self.route.clone() }
    }

    pub fn is_baseline(&self) -> bool {
        matches!(self.kind, Kind::Baseline | Kind::BaselineWithRecording)
    }
}

fn kind(route: &RouteInfo, track: TrackName) -> Kind {
    match route.settings.baseline.as_deref().map(Baseline::named) {
        Some(Some(baseline)) if baseline.sees_more_than_a_model(track) => Kind::BaselineWithRecording,
        Some(_) => Kind::Baseline,
        None if route.predictions => Kind::Predictions,
        None => Kind::Model,
    }
}

/// How often each item occurs.
pub fn tally<T: Ord>(items: impl Iterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

/// Whatever their order, their tags and the number of repeats.
fn hash_of_cases(sample: &Sample<'_>, row: &ScoredRow) -> Digest {
    let hash = |trials: &[Trial]| *sample.question(&trials[0]).bytes();
    let mut hashes: Vec<[u8; 32]> = row.trials.chunk_by(|a, b| a.case == b.case).map(hash).collect();
    hashes.sort_unstable();
    Digest::of(hashes.as_flattened())
}

fn confusion(sample: &Sample<'_>, row: &ScoredRow) -> BTreeMap<String, BTreeMap<String, usize>> {
    let mut matrix: BTreeMap<String, BTreeMap<String, usize>> = BTreeMap::new();
    for trial in &row.trials {
        let cell =
            trial.verdict.as_ref().and_then(|verdict| sample.scored.case(trial).truth().confusion(verdict));
        let Some([truth, answered]) = cell else { continue };
        *matrix.entry(truth.into()).or_default().entry(answered.into()).or_default() += 1;
    }
    matrix
}

fn notes(route: &RouteInfo, row: &ScoredRow) -> Vec<String> {
    let mut notes = Vec::from_iter(strategy::note(&route.settings, row.track));
    notes.extend(rereading_note(route, row.track));
    if track::of(row.track).uses_browser && route.settings.sent.observe_only {
        notes.push("The guard only observed: it ruled on each request and stopped none.".into());
    }
    let again = row.trials.iter().filter(|trial| trial.asked_again).count();
    notes
        .extend((again > 0).then(|| format!("--retry-failed asked {} again.", count(again, "failed trial"))));
    let small = row.trials.iter().filter(|trial| trial.input_too_small).count();
    notes.extend((small > 0).then(|| format!("In {} the reported input was too small to hold the image: the server may have dropped or cut it.", count(small, "trial"))));
    notes
}

/// Names each setting that was changed after the answers were in, if it bears on this track.
fn rereading_note(route: &RouteInfo, track: TrackName) -> Option<String> {
    let (now, declared) = (route.read_as.as_ref()?, ReadAs::of(&route.settings));
    let has_positions = track::of(track).answers_may_have_positions;
    let mut changes = Vec::new();
    if has_positions && now.coordinates != declared.coordinates {
        changes.push(format!("as {} instead of {}", now.coordinates.name(), declared.coordinates.name()));
    }
    if now.reader != declared.reader {
        changes.push(format!(
            "by the {} reader instead of {}",
            spelling(&now.reader),
            spelling(&declared.reader)
        ));
    } else if has_positions && now.pattern != declared.pattern {
        changes.push("with another pattern".into());
    }
    if has_positions && now.resize != declared.resize {
        changes.push("with other limits for resizing".into());
    }
    (!changes.is_empty()).then(|| format!("Read anew after the answers were in: {}.", changes.join(", ")))
}
