//! Adds verdicts up: `summary.json`, which the terminal, the tables and the report all lay out.

pub mod breakdown;
mod common;
mod findings;
mod in_a_suite;
mod operations;
mod picks;
mod rank;
mod row;
mod sample;
mod serving;
mod stability;
mod standings;
mod strategy;
pub mod table;
mod tasks;
#[cfg(test)]
mod tests;
mod unranked;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

pub use common::Common;
pub use findings::Topic;
pub use operations::Operations;
pub use picks::Pick;
pub use rank::{frontier, level};
pub use row::{Kind, Row, tally};
pub use sample::Sample;
pub use stability::Stability;
pub use standings::{FAR_BEHIND, Standings};
pub use tasks::TaskFigures;
pub use unranked::Unranked;

use crate::error::some_of;
use crate::figure;
use crate::journal::NotRun;
use crate::money::Usd;
use crate::race;
use crate::score::Scored;
use crate::text::count;
use crate::track::{TrackName, lookalike_tags};

/// The version of `summary.json` and of the tables beside it.
pub const FORMAT: u32 = 1;

/// A run's figures.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Summary {
    pub format: u32,
    pub run: String,
    pub date: String,
    pub corpus: String,
    /// The tag over whose values the corpus averages its headline figure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_over: Option<String>,
    /// How many rows or parts of its source the corpus leaves out.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub skipped: usize,
    /// The model to use on each track that has one.
    pub picks: Vec<Pick>,
    /// The tracks on which the run ended early, and the routes are compared on a sample.
    pub common: Vec<Common>,
    /// How the race stands on each of its tracks, if the run is one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub race: Vec<race::Outcome>,
    /// By track, and within it by rank, then the rows that are not ranked.
    pub rows: Vec<Row>,
    pub findings: Vec<Finding>,
    /// What a reader should know about the run as a whole.
    pub notes: Vec<String>,
    pub not_run: Vec<NotRun>,
    /// Every known cost in the journal, superseded trials included.
    pub spent_usd: Usd,
    /// False if some reply's cost is unknown, so that more was spent.
    pub spent_is_complete: bool,
    pub cost_unconfirmed_usd: Usd,
}

/// A sentence that follows from the figures.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Finding {
    pub track: Option<TrackName>,
    pub topic: Topic,
    pub text: String,
}

impl Summary {
    pub fn of(scored: &Scored) -> Self {
        let info = &scored.run.info;
        let sample = Sample::new(scored);
        let mut rows: Vec<Row> =
            scored.rows.iter().enumerate().map(|(index, row)| Row::of(&sample, index, row)).collect();
        rank::rank(&sample, &mut rows);
        let bill = scored.bill();
        let by_track = rows.chunk_by_mut(|a, b| a.track == b.track);
        let common = by_track.filter_map(|rows| Common::of(&sample, rows)).collect();
        let mut summary = Self {
            format: FORMAT,
            run: info.name.clone(),
            date: info.date(),
            corpus: scored.run.corpus.manifest.name.clone(),
            mean_over: scored.run.corpus.manifest.mean_over.clone(),
            skipped: scored.run.corpus.manifest.skipped.len(),
            picks: Vec::new(),
            common,
            race: race::outcomes(scored),
            findings: Vec::new(),
            rows,
            notes: notes(scored),
            not_run: info.not_run.clone(),
            spent_usd: bill.known,
            spent_is_complete: !bill.partial,
            cost_unconfirmed_usd: bill.unconfirmed,
        };
        summary.race.iter().for_each(|race| rank::order_raced(&mut summary.rows, race));
        summary.notes.extend(headline_note(&summary));
        summary.picks = summary.standings().filter_map(|standings| Pick::of(&sample, standings)).collect();
        summary.findings = findings::findings(&sample, &summary);
        summary
    }

    pub fn standings(&self) -> impl Iterator<Item = Standings<'_>> {
        let common = |track| self.common.iter().find(|common| common.track == track);
        let race = |track| self.race.iter().find(|race| race.track == track);
        self.tracks().map(move |(track, all)| Standings { all, common: common(track), race: race(track) })
    }

    /// The routes that did not run, by the variable of the key that they lack.
    pub fn not_run_by_variable(&self) -> BTreeMap<&str, Vec<&str>> {
        let mut routes: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        self.not_run
            .iter()
            .for_each(|absent| routes.entry(&absent.variable).or_default().push(&absent.route));
        routes
    }

    /// The rows of each track.
    pub fn tracks(&self) -> impl Iterator<Item = (TrackName, &[Row])> {
        self.rows.chunk_by(|a, b| a.track == b.track).map(|rows| (rows[0].track, rows))
    }
}

/// The leaderboard shows the mean over cases, which is not the figure that papers cite for this corpus.
fn headline_note(summary: &Summary) -> Option<String> {
    let tag = summary.mean_over.as_ref()?;
    let cited = |row: &Row| Some(format!("{} {}", row.route, figure::with_interval(row.headline()?)));
    let whole = summary.rows.iter().filter(|row| row.comparable && row.headline.is_some());
    let figures: Vec<String> = whole.filter_map(cited).collect();
    let listed = if figures.is_empty() { String::new() } else { format!(": {}", some_of(&figures, 8)) };
    Some(format!(
        "This benchmark's headline figure is the mean over the groups of `{tag}`, not over cases{listed}."
    ))
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

fn notes(scored: &Scored) -> Vec<String> {
    let info = &scored.run.info;
    let mut notes: Vec<String> = scored.alterations().chain(info.notes.iter().cloned()).collect();
    if let Some(shard) = info.shard {
        notes.push(format!("This is shard {shard} of a run; `bench merge` joins the shards."));
    }
    if let Some(limit) = info.limit {
        notes.push(format!("Each track is limited to a seeded sample of {}.", count(limit, "case")));
    }
    if !info.tags.is_empty() {
        notes.push(format!("Only cases tagged {} are included.", info.tags.join(", ")));
    }
    if info.excluded > 0 {
        notes.push(format!("The corpus's exclude.txt leaves out {}.", count(info.excluded, "case")));
    }
    let skipped = scored.run.corpus.manifest.skipped.len();
    if skipped > 0 {
        let parts = count(skipped, "part");
        notes.push(format!("The corpus leaves out {parts} of its source, such as a row, a page or a defect that could not be used; corpus.json says why."));
    }
    notes.extend(lookalike_tags(&scored.run.corpus.cases));
    for correction in &info.corrections {
        let day = correction.at.strftime("%F");
        let (changed, removed) = (count(correction.changed.len(), "case"), correction.removed.len());
        notes.push(format!("Corrected truth was adopted on {day}: {changed} changed, {removed} removed."));
    }
    if !scored.shared_steps.is_empty() {
        let steps = count(scored.shared_steps.len(), "request");
        notes.push(format!(
            "Routes share {steps}. Each counts in the cost of every row that needs it, and was paid once."
        ));
    }
    let (superseded, bill) = scored.superseded;
    if superseded > 0 {
        let cost = bill.cost().map_or("an unknown sum".into(), Usd::rounded);
        notes.push(format!(
            "The journal also keeps {} of other settings or cases, which cost {cost} and are in no row.",
            count(superseded, "trial")
        ));
    }
    notes
}
