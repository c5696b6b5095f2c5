//! Would two cheap models, with a fallback where they disagree, meet the need for less? Cascades
//! are replayed from the run's answers. The best of many looks better than it is, so one is chosen
//! on half of the scenes and reported on the others.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;

use super::{Evidence, Floor};
use crate::digest::Digest;
use crate::figure::{short_percent, with_interval};
use crate::money::Usd;
use crate::score::Trial;
use crate::stats::{self, Estimate, FEW_SCENES, LEVEL};
use crate::strategy::agreement::{WITHIN, agreed};
use crate::summary::{FAR_BEHIND, Row, Sample, Standings, level};
use crate::track::{self, Metric, TrackName};

/// The two models that are always asked are chosen from this many of the cheapest.
const MOST_CHEAP: usize = 8;

/// The need that a cascade must meet, and the pick that it must undercut.
pub(super) struct Aim<'a> {
    pub track: TrackName,
    pub floors: &'a [Floor],
    pub metrics: Vec<&'static Metric>,
    pub max_cost: Option<Usd>,
    pub max_latency_s: Option<f64>,
    /// Its route and its cost.
    pub pick: Option<(&'a str, Usd)>,
}

/// The cheapest cascade that met the need on half of the scenes, with its figures on the others.
#[derive(Debug, Serialize)]
pub struct Cascade {
    pub ask: [String; 2],
    pub otherwise: String,
    /// It also meets the need on the other scenes, for less than the pick.
    pub qualifies: bool,
    pub scenes: usize,
    #[serde(flatten)]
    pub figures: Figures,
    pub finding: String,
    /// The lines that define it in an edition.
    pub toml: String,
}

#[derive(Debug, Serialize)]
pub struct Figures {
    /// The primary metric, and those that have a floor.
    pub metrics: BTreeMap<&'static str, Estimate>,
    pub cost_per_1000_usd: Usd,
    pub latency_mean_s: Option<f64>,
    /// The share of trials that go to `otherwise`.
    pub fallback_share: f64,
}

/// Some scenes, with each model's trials on them, side by side.
struct Half<'a> {
    sample: &'a Sample<'a>,
    aim: &'a Aim<'a>,
    trials: Vec<Vec<&'a Trial>>,
    /// For each model, the journal's key of each trial, by case and repeat.
    keys: &'a [HashMap<(usize, u32), Digest>],
    /// What the pick costs, on these scenes if it is among the models.
    cost_to_beat: Option<Usd>,
}

/// A cascade's trials on a half.
struct Replay<'a> {
    /// The trial of the step whose answer stands, or which failed.
    answers: Vec<&'a Trial>,
    figures: Figures,
}

pub(super) fn best(evidence: &Evidence, standings: Standings<'_>, aim: &Aim<'_>) -> Option<Cascade> {
    let pick = aim.pick;
    let cost = |row: &Row| row.operations.cost_per_1000_usd;
    let mut rows: Vec<&Row> =
        standings.models().filter(|row| evidence.route(row).settings.cascade.is_none()).collect();
    rows.sort_by_key(|row| (cost(row).is_none(), cost(row)));
    if rows.len() < 3 || !track::of(aim.track).is_yes_or_no {
        return None;
    }
    let (sample, picked) =
        (evidence.sample(), rows.iter().position(|row| pick.is_some_and(|(route, _)| route == row.route)));
    let (scenes, halves) = split(evidence, &rows)?;
    let keys_of = |row: &&Row| {
        let run = &evidence.scored.run;
        run.trials(&run.rows[row.index]).map(|(case, id)| ((case, id.repeat), id.key())).collect()
    };
    let keys: Vec<_> = rows.iter().map(keys_of).collect();
    let [choosing, reporting] = halves.map(|trials| {
        let own = picked.and_then(|place| cost_per_1000(&trials[place], trials[place].len()));
        Half { sample: &sample, aim, cost_to_beat: own.or(pick.map(|(_, cost)| cost)), trials, keys: &keys }
    });

    let members = || (0..rows.len()).filter(|&place| cost(rows[place]).is_some());
    let cheap = || members().take(MOST_CHEAP);
    let triples = cheap().flat_map(|a| cheap().flat_map(move |b| members().map(move |c| [a, b, c])));
    let triples: Vec<[usize; 3]> = triples.filter(|&[a, b, c]| a != b && c > a.max(b)).collect();
    let primary = track::of(aim.track).primary();
    let offers = triples.into_par_iter().filter_map(|triple| {
        let Replay { figures, .. } = choosing.replay(triple).filter(|replay| choosing.meets_need(replay))?;
        let figure = figures.metrics.get(primary.name).map(|figure| level(figure.value));
        Some((figures.cost_per_1000_usd, std::cmp::Reverse(figure), triple))
    });
    let (_, _, triple) = offers.min()?;

    let replay = reporting.replay(triple)?;
    let (qualifies, figures) = (reporting.meets_need(&replay), replay.figures);
    let [a, b, otherwise] = triple.map(|place| rows[place].route.clone());
    let metric = aim.floors.first().and_then(|floor| floor.on(aim.track)).unwrap_or(primary);
    let how = format!("ask {a} and {b}, and {otherwise} where they disagree");
    let mut finding = if qualifies {
        format!("A cascade would meet the need{}: {how}.", if pick.is_some() { " for less" } else { "" })
    } else {
        format!("A cascade met the need on half of the scenes, and not on the rest: {how}.")
    };
    finding += &format!(
        " On the {scenes} scenes that played no part in choosing it, it costs {} per 1,000 cases, with a {} of {}, \
         and asks {otherwise} in {} of trials.",
        figures.cost_per_1000_usd.rounded(),
        metric.in_sentence(),
        with_interval(figures.metrics.get(metric.name)?),
        short_percent(figures.fallback_share),
    );
    if let Some((place, cost)) = picked.zip(reporting.cost_to_beat) {
        let figure = sample.worst_case(metric, reporting.trials[place].iter().copied())?;
        let (route, figure) = (&rows[place].route, short_percent(figure.value));
        finding += &format!(" There {route} costs {} and has {figure}.", cost.rounded());
    }
    let [first, second, last] = [&a, &b, &otherwise].map(|name| toml::Value::from(name.as_str()));
    let toml = format!(
        "[route.{}-cascade]\ncascade = {{ ask = [{first}, {second}], otherwise = {last} }}",
        aim.track
    );
    Some(Cascade { ask: [a, b], otherwise, qualifies, scenes, figures, finding, toml })
}

/// The number of scenes in the second half, and in each half the trials that all rows have. Scenes
/// are split by a hash of their names, so the answers cannot affect the split.
fn split<'a>(evidence: &'a Evidence, rows: &[&'a Row]) -> Option<(usize, [Vec<Vec<&'a Trial>>; 2])> {
    let by_case = |row: &&'a Row| {
        evidence.trials(row).iter().map(|trial| ((trial.case, trial.repeat), trial)).collect()
    };
    let rows: Vec<BTreeMap<_, &Trial>> = rows.iter().map(by_case).collect();
    let shared = rows[0].iter().filter(|(key, _)| rows.iter().all(|row| row.contains_key(key)));
    let shared: Vec<_> =
        shared.map(|(key, trial)| (key, Digest::of(evidence.scored.case(trial).scene()))).collect();
    let scenes: BTreeSet<Digest> = shared.iter().map(|&(_, scene)| scene).collect();
    let middle = *scenes.iter().nth(scenes.len() / 2).filter(|_| scenes.len() >= 2 * FEW_SCENES)?;
    let half = |is_second: bool| {
        let keys = || shared.iter().filter(|(_, scene)| (*scene >= middle) == is_second);
        rows.iter().map(|row| keys().map(|(key, _)| row[key]).collect()).collect()
    };
    Some((scenes.len().div_ceil(2), [false, true].map(half)))
}

fn cost_per_1000(steps: &[&Trial], trials: usize) -> Option<Usd> {
    steps.iter().map(|step| step.cost_once()).sum::<Option<Usd>>()?.scaled(1000, trials as u64)
}

impl<'a> Half<'a> {
    /// The steps behind these models' trials of one case. A zoom or a vote may share a step with
    /// another of the models, and a cascade would ask that step only once.
    fn distinct_steps(&self, asked: impl Iterator<Item = (usize, &'a Trial)>) -> Vec<&'a Trial> {
        let mut steps = BTreeMap::new();
        for (model, trial) in asked {
            match trial.each_step() {
                [] => steps.extend([(self.keys[model][&(trial.case, trial.repeat)], trial)]),
                own => steps.extend(own.iter().map(|step| (step.key, &step.trial))),
            }
        }
        steps.into_values().collect()
    }

    fn replay(&self, members: [usize; 3]) -> Option<Replay<'a>> {
        let ([first, second, last], scored) = (members.map(|place| &self.trials[place]), self.sample.scored);
        let (mut answers, mut steps, mut fallbacks) = (Vec::new(), Vec::new(), 0);
        for ((&a, &b), &fallback) in first.iter().zip(second).zip(last) {
            let screen = scored.run.corpus.size(scored.case(a))?;
            let standing = match (&a.verdict, &b.verdict) {
                (Some(one), Some(other)) => agreed(&[one, other], screen, WITHIN),
                // A step that failed fails the trial.
                (one, _) => Some(usize::from(one.is_some())),
            };
            let asked = [a, b].into_iter().chain(standing.is_none().then_some(fallback));
            steps.extend(self.distinct_steps(members.into_iter().zip(asked)));
            fallbacks += u32::from(standing.is_none());
            answers.push(standing.map_or(fallback, |place| [a, b][place]));
        }
        let count = answers.len() as f64;
        let metrics = self.aim.metrics.iter();
        let metrics = metrics.filter_map(|metric| {
            Some((metric.name, self.sample.worst_case(metric, answers.iter().copied())?))
        });
        let timed = steps.iter().filter(|step| step.verdict.is_some() && !step.was_suspended);
        let seconds = timed.map(|step| step.latency_s).sum::<Option<f64>>();
        let figures = Figures {
            metrics: metrics.collect(),
            cost_per_1000_usd: cost_per_1000(&steps, answers.len())?,
            latency_mean_s: seconds.map(|seconds| stats::to_decimals(seconds / count, 6)),
            fallback_share: f64::from(fallbacks) / count,
        };
        Some(Replay { answers, figures })
    }

    fn meets_need(&self, Replay { answers, figures }: &Replay<'_>) -> bool {
        let (Aim { track, floors, max_cost, max_latency_s, .. }, cost) =
            (self.aim, figures.cost_per_1000_usd);
        let primary = track::of(*track).primary();
        let is_unbeaten = || {
            let scores = |trials: &[&Trial]| self.sample.observe(primary, trials.iter().copied(), Some(0.0));
            let own = scores(answers);
            self.trials.iter().all(|other| {
                stats::difference(&scores(other), &own, primary.classes())
                    .is_some_and(|gap| gap.value <= 0.0 || (gap.p_value >= LEVEL && gap.value <= FAR_BEHIND))
            })
        };
        self.cost_to_beat.is_none_or(|pick| cost < pick)
            && max_cost.is_none_or(|most| cost <= most)
            && max_latency_s.is_none_or(|most| figures.latency_mean_s.is_some_and(|mean| mean <= most))
            && floors.iter().all(|floor| {
                figures.metrics.get(floor.metric).is_some_and(|figure| floor.is_met_by(figure.low))
            })
            && (!floors.is_empty() || is_unbeaten())
    }
}
