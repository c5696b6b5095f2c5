//! One row of a summary, as every page shows it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::parts::{Figure, Name};
use super::site_run::SiteRun;
use crate::figure::{self, dollars, thousands};
use crate::stats::Estimate;
use crate::summary::breakdown::SceneResult;
use crate::summary::{Operations, Row};
use crate::text::spelling;
use crate::track::{self, TrackName, Unit};

#[derive(Serialize)]
pub struct RowView<'a> {
    name: Name<'a>,
    track: TrackName,
    /// The vendor, and how the answers are read.
    about: Vec<String>,
    rank: Option<[usize; 2]>,
    on_frontier: bool,
    read_anew: bool,
    /// Its route has finished, so that its remarks stand with its full score.
    is_shown_again: bool,
    /// Its figure on the common cases, and their number.
    on_common: Option<(Figure, usize)>,
    primary: Option<Figure>,
    /// The benchmark's own figure, if that is not the mean over cases.
    headline: Option<Figure>,
    /// The share of tasks that succeeded in every repeat.
    every_repeat: Option<Figure>,
    /// By the metric's name.
    figures: BTreeMap<&'static str, Option<Figure>>,
    answered: String,
    worst_and_best: Option<[String; 2]>,
    operations: &'a Operations,
    diagnosis: Option<&'a String>,
    notes: Vec<&'a String>,
    facts: Vec<(&'static str, String)>,
    /// The commonest first.
    causes: Vec<(&'a String, &'a usize)>,
    scenes: Vec<&'a SceneResult>,
    scene_count: usize,
}

pub fn view<'a>(run: &SiteRun<'_>, row: &'a Row, most_scenes: usize) -> RowView<'a> {
    let (route, track) = (run.route(row), track::of(row.track));
    let score = |estimate: Estimate| figure::score(track.primary().unit, estimate.value);
    let reading = [row.coordinates.name().to_string(), format!("{} reader", spelling(&row.reader))];
    let reading = reading.into_iter().filter(|_| !row.is_baseline() && route.settings.cascade.is_none());
    let name = Some(&row.route).filter(|&name| *name != row.shown_name && route.settings.swept.is_none());
    let mut causes = Vec::from_iter(&row.causes);
    causes.sort_by(|a, b| b.1.cmp(a.1));
    RowView {
        name: Name::of(row),
        track: row.track,
        about: name.into_iter().chain(&route.settings.vendor).cloned().chain(reading).collect(),
        rank: row.shown_rank(),
        on_frontier: row.on_frontier && row.shown_rank().is_some(),
        read_anew: route.read_as.is_some(),
        is_shown_again: row.subset.is_some() && !row.is_unfinished,
        on_common: row.common.as_ref().and_then(|common| {
            Some((Figure::of(track.primary().unit, common.metrics.get(track.primary().name)?), common.cases))
        }),
        primary: Figure::in_row(row, track.primary()),
        headline: row.headline.map(|headline| Figure::of(track.primary().unit, &headline)),
        every_repeat: always_right(row).filter(|_| track.uses_browser),
        figures: track.metrics.iter().map(|metric| (metric.name, Figure::in_row(row, metric))).collect(),
        answered: format!("{} of {}", thousands(row.retained), thousands(row.planned)),
        worst_and_best: row.worst_case.zip(row.best_case).map(|(worst, best)| [worst, best].map(score)),
        operations: &row.operations,
        diagnosis: row.diagnosis.as_ref().map(|diagnosis| &diagnosis.message),
        notes: row.remarks().collect(),
        facts: facts(row),
        causes,
        scenes: scenes(row, most_scenes),
        scene_count: row.scenes.len(),
    }
}

fn facts(row: &Row) -> Vec<(&'static str, String)> {
    let operations = &row.operations;
    let mut facts = vec![
        ("Right", format!("{} of {}", thousands(row.correct), thousands(row.retained))),
        ("Failed trials", thousands(row.failed)),
        ("Failed attempts", thousands(operations.failed_attempts)),
        ("Retries", thousands(operations.retries)),
    ];
    facts.extend((row.not_asked > 0).then(|| ("Not asked", thousands(row.not_asked))));
    facts.extend((operations.asked_again > 0).then(|| ("Asked again", thousands(operations.asked_again))));
    facts.push(("Cost", dollars(operations.cost_usd)));
    facts.push(("Per right answer", dollars(operations.cost_per_correct_usd)));
    facts.push(("Mean latency", figure::latency(operations.latency_mean_s)));
    if let Some(strategy) = &row.strategy {
        facts.push(("Requests a trial", figure::one_decimal(strategy.requests_mean)));
        facts.extend(strategy.mended.map(|trials| ("Zoom mended", thousands(trials))));
        facts.extend(strategy.broke.map(|trials| ("Zoom broke", thousands(trials))));
        facts.extend(strategy.pass_at_k.map(|pass| ("pass@k", figure::with_interval(&pass))));
        facts.extend(strategy.fell_back.map(|trials| ("Fell back", thousands(trials))));
    }
    if let Some(stability) = &row.stability {
        facts.push(("Same verdict", figure::percent(stability.same_verdict)));
        let always = always_right(row).map(|always| format!("{} ({})", always.text, always.interval));
        facts.extend(always.map(|always| ("Right in every repeat", always)));
        facts.extend(
            stability.scatter_px.map(|pixels| ("Points scatter", figure::one_decimal(pixels) + " px")),
        );
    }
    facts
}

fn always_right(row: &Row) -> Option<Figure> {
    let stability = row.stability.as_ref()?;
    let (value, low, high) =
        (stability.always_right, stability.always_right_low, stability.always_right_high);
    Some(Figure::of(Unit::Share, &Estimate { value, low, high, trials: stability.cases }))
}

/// Every scene in order, or the weakest if there are too many.
fn scenes(row: &Row, most: usize) -> Vec<&SceneResult> {
    let share = |scene: &SceneResult| scene.correct as f64 / scene.retained.max(1) as f64;
    let mut scenes: Vec<&SceneResult> = row.scenes.iter().collect();
    if scenes.len() > most {
        scenes.sort_by(|a, b| share(a).total_cmp(&share(b)).then(b.retained.cmp(&a.retained)));
        scenes.truncate(most);
    }
    scenes
}
