//! Which is the cheapest route that is good enough?

mod raced;

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::cascade::{self, Aim, Cascade};
use super::{Evidence, Floor, unanswered};
use crate::figure::{lower_bound, short_percent, with_interval};
use crate::money::Usd;
use crate::stats::Estimate;
use crate::summary::{Common, Kind, Row, Standings, Unranked, level};
use crate::text::list;
use crate::track::{self, Metric, TrackName};

/// A route only just misses a floor if its lower bound is this near, or its figure half as near.
const NEAR: f64 = 0.05;
const MOST_NEAR_MISSES: usize = 3;

pub struct Need {
    pub track: TrackName,
    /// Each holds for the lower bound. With none, the need is that no model be shown to be better.
    pub floors: Vec<Floor>,
    /// Per 1,000 cases.
    pub max_cost: Option<Usd>,
    pub max_latency_s: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct Choice {
    pub run: String,
    pub track: TrackName,
    pub metric: &'static str,
    pub need: Vec<String>,
    /// The cases that the routes are compared on, if the run ended early.
    pub common: Option<Common>,
    /// The cheapest route that qualifies; of several that cost the same, the one with the highest figure.
    pub pick: Option<String>,
    /// Present if a model that is not ranked could change the pick.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unranked: Option<Unranked>,
    pub findings: Vec<String>,
    /// The routes that no other beats on both cost and the primary metric, cheapest first.
    pub frontier: Vec<String>,
    /// Cheapest first, then those whose cost is unknown.
    pub candidates: Vec<Candidate>,
    /// A cascade of the run's models that might do for less than the pick.
    pub cascade: Option<Cascade>,
}

#[derive(Debug, Serialize)]
pub struct Candidate {
    pub route: String,
    pub kind: Kind,
    #[serde(skip)]
    pub label: String,
    /// The cost of 1,000 cases in words, which name a tier other than the standard one.
    #[serde(skip)]
    pub price: String,
    /// The primary metric; its worst case if the row is ranked on that. On a common sample, unless
    /// the need has a floor and the route has finished.
    pub figure: Option<Estimate>,
    /// The figures that the floors judge.
    pub floors: BTreeMap<&'static str, Option<Estimate>>,
    pub cost_per_1000_usd: Option<Usd>,
    pub cost_per_correct_usd: Option<Usd>,
    pub latency_mean_s: Option<f64>,
    pub on_frontier: bool,
    pub qualifies: bool,
    /// Why it does not.
    pub shortfalls: Vec<String>,
    /// Its figures meet the floors, and only their lower bounds do not.
    #[serde(skip)]
    lacks_only_cases: bool,
    /// How it misses the floors, if it only just does and nothing else is amiss.
    #[serde(skip)]
    near_miss: Option<String>,
}

pub fn pick(evidence: &Evidence, need: &Need) -> Result<Choice> {
    let standings = evidence.standings(need.track)?;
    need.floors.iter().try_for_each(|floor| floor.check_applies(&[need.track]))?;
    let rows = standings.compared().iter().chain(standings.left_out());
    let mut candidates: Vec<Candidate> =
        rows.map(|row| Candidate::of(evidence, standings, row, need)).collect();
    // The sort is stable, and rows come from the highest figure down.
    candidates.sort_by_key(|candidate| (candidate.cost_per_1000_usd.is_none(), candidate.cost_per_1000_usd));
    let raced = standings.race.map(|own| raced::judge(evidence, own, need, &mut candidates)).transpose()?;
    let pick =
        candidates.iter().find(|candidate| candidate.qualifies && candidate.cost_per_1000_usd.is_some());
    let frontier = candidates.iter().filter(|candidate| candidate.on_frontier);
    let row = pick.and_then(|pick| standings.compared().iter().find(|row| row.route == pick.route));
    let unranked = if need.floors.is_empty() {
        Unranked::beside(standings, row)
    } else {
        let primary = track::of(need.track).primary().name;
        Unranked::under_floors(standings, row, |best| {
            need.floors.iter().all(|floor| floor.metric != primary || floor.is_met_by(best.low))
        })
    };
    let mut findings = findings(pick, &candidates, standings, need);
    if let Some(Unranked { routes, finish_first, sentences }) = &unranked {
        // The first finding is also printed alone.
        findings[0] = match finish_first {
            Some(first) => {
                format!("Finish {first} before you choose. Among the ranked routes: {}", findings[0])
            }
            None => format!("{} That leaves out {}.", findings[0], list(routes)),
        };
        findings.splice(1..1, sentences.iter().cloned());
    }
    let choice = Choice {
        run: evidence.name().into(),
        track: need.track,
        metric: track::of(need.track).primary().name,
        need: need.in_words(),
        common: standings.common.cloned(),
        pick: pick.map(|candidate| candidate.route.clone()),
        unranked,
        findings,
        frontier: frontier.map(|candidate| candidate.route.clone()).collect(),
        cascade: cascade::best(evidence, standings, &need.aim(pick)),
        candidates,
    };
    Ok(match raced {
        Some(race) => Choice { need: race.need, pick: race.pick, findings: race.findings, ..choice },
        None => choice,
    })
}

impl Need {
    /// The track's primary metric, then the others that have a floor.
    pub fn metrics(&self) -> Vec<&'static Metric> {
        let track = track::of(self.track);
        let has_floor = |metric: &&Metric| self.floors.iter().any(|floor| floor.metric == metric.name);
        std::iter::once(track.primary()).chain(track.metrics[1..].iter().filter(has_floor)).collect()
    }

    fn aim<'a>(&'a self, pick: Option<&'a Candidate>) -> Aim<'a> {
        let Self { track, ref floors, max_cost, max_latency_s } = *self;
        let pick = pick.and_then(|pick| Some((pick.route.as_str(), pick.cost_per_1000_usd?)));
        Aim { track, floors, metrics: self.metrics(), max_cost, max_latency_s, pick }
    }

    fn in_words(&self) -> Vec<String> {
        let mut words: Vec<String> =
            self.floors.iter().map(|floor| format!("{floor} at its lower bound")).collect();
        words.extend(self.floors.is_empty().then(|| "a model that no other is shown to beat".into()));
        words.extend(self.max_cost.map(|most| format!("at most ${most} per 1,000 cases")));
        words.extend(self.max_latency_s.map(|most| format!("a mean latency of at most {most} s")));
        words
    }

    /// Why a row does not qualify, apart from the floors.
    fn shortfalls(&self, standings: Standings<'_>, row: &Row) -> Vec<String> {
        let standing = match row.rank.filter(|_| is_compared(standings, row)) {
            None if !row.admitted || (row.not_asked > 0 && !is_compared(standings, row)) => {
                Some(unanswered(row))
            }
            None if row.standing().is_some() => Some("not ranked with the others".into()),
            _ if row.is_baseline() => Some("a baseline".into()),
            _ if standings.is_guessing(row) => {
                Some(format!("no better than chance{}", in_full(standings, row)))
            }
            _ if !self.floors.is_empty() => None,
            None => Some("its primary metric is unknown".into()),
            Some(_) => standings.why_behind(row).map(|why| why.to_owned() + &in_full(standings, row)),
        };
        let cost = self.max_cost.and_then(|most| over("cost", row.operations.cost_per_1000_usd, most));
        let latency =
            self.max_latency_s.and_then(|most| over("latency", row.operations.latency_mean_s, most));
        [standing, cost, latency].into_iter().flatten().collect()
    }
}

/// "; 70% on all cases", for a finished route whose figure in the table is the sample's.
fn in_full(standings: Standings<'_>, row: &Row) -> String {
    let figure = standings.fullest(row).standing().filter(|_| row.subset.is_some() && !row.is_unfinished);
    figure.map_or(String::new(), |figure| format!("; {} on all cases", short_percent(figure.value)))
}

fn is_compared(standings: Standings<'_>, row: &Row) -> bool {
    standings.common.is_none() || row.subset.is_some()
}

/// An unknown value counts as over the limit.
fn over<T: PartialOrd>(what: &str, value: Option<T>, most: T) -> Option<String> {
    match value {
        None => Some(format!("{what} unknown")),
        Some(value) => (value > most).then(|| format!("{what} over the limit")),
    }
}

impl Candidate {
    fn of(evidence: &Evidence, standings: Standings<'_>, row: &Row, need: &Need) -> Self {
        let mut shortfalls = need.shortfalls(standings, row);
        let (mut within_reach, mut is_near) = (shortfalls.is_empty(), shortfalls.is_empty());
        // A floor asks nothing of the other routes, so all of a finished route's answers count.
        let judged = if need.floors.is_empty() { row } else { standings.fullest(row) };
        let (mut floors, mut misses) = (BTreeMap::new(), Vec::new());
        for floor in need.floors.iter().filter(|_| row.admitted) {
            let figure = floor.figure(evidence, judged);
            match figure {
                None => shortfalls.push(format!("{} unknown", floor.metric)),
                Some(figure) if floor.is_met_by(figure.low) => {}
                Some(figure) => {
                    let (metric, value, low) =
                        (floor.metric, short_percent(figure.value), lower_bound(&figure));
                    shortfalls.push(format!("{metric} may be as low as {low}"));
                    misses.push(format!("{floor}: it has {value}, with a lower bound of {low}"));
                }
            }
            // No number of cases lifts a lower bound to the figure itself.
            within_reach &= figure.is_some_and(|figure| figure.value > floor.least);
            is_near &= figure.is_some_and(|figure| {
                floor.least - figure.low <= NEAR || (0.0..=NEAR / 2.0).contains(&(floor.least - figure.value))
            });
            floors.insert(floor.metric, figure);
        }
        Self {
            route: row.route.clone(),
            kind: row.kind,
            label: row.label(),
            price: row.price(),
            figure: judged.standing().or(row.primary()).copied(),
            floors,
            cost_per_1000_usd: row.operations.cost_per_1000_usd,
            cost_per_correct_usd: row.operations.cost_per_correct_usd,
            latency_mean_s: row.operations.latency_mean_s,
            on_frontier: row.on_frontier && is_compared(standings, row),
            near_miss: (is_near && !misses.is_empty()).then(|| misses.join("; and ")),
            qualifies: shortfalls.is_empty(),
            lacks_only_cases: within_reach && !shortfalls.is_empty(),
            shortfalls,
        }
    }
}

fn findings(
    pick: Option<&Candidate>,
    candidates: &[Candidate],
    standings: Standings<'_>,
    need: &Need,
) -> Vec<String> {
    let those = |holds: &dyn Fn(&Candidate) -> bool| {
        Some(list(candidates.iter().filter(|candidate| holds(candidate)).map(|candidate| &candidate.label)))
            .filter(|names| !names.is_empty())
    };
    let unpriced = those(&|other| other.qualifies && other.cost_per_1000_usd.is_none());
    let mut findings = Vec::new();
    if let Some((pick, cost)) = pick.and_then(|pick| Some((pick, pick.cost_per_1000_usd?))) {
        // The figure that was asked about, if any was.
        let (metric, figure) = match need.floors.first().and_then(|floor| floor.on(need.track)) {
            Some(metric) => (metric, pick.floors.get(metric.name).copied().flatten()),
            None => (track::of(need.track).primary(), pick.figure),
        };
        let figure = figure
            .map(|figure| format!(", with a {} of {}", metric.in_sentence(), with_interval(&figure)))
            .unwrap_or_default();
        let own = standings.ranked().find(|row| row.route == pick.route).filter(|_| need.floors.is_empty());
        let in_full = own.map_or(String::new(), |own| in_full(standings, own));
        findings.push(format!("Pick {}: {} per 1,000 cases{figure}{in_full}.", pick.label, pick.price));
        let as_cheap = those(&|other| {
            other.qualifies && other.cost_per_1000_usd == Some(cost) && other.route != pick.route
        });
        findings.extend(as_cheap.map(|names| format!("As cheap, and also good enough: {names}.")));
        let figure = |candidate: &Candidate| candidate.figure.map(|figure| level(figure.value));
        let higher =
            those(&|other| need.floors.is_empty() && other.qualifies && figure(other) > figure(pick));
        findings.extend(higher.map(|names| {
            format!(
                "Higher, by a gap that these cases cannot confirm: {names}. State what you need with --min."
            )
        }));
        findings.extend(
            own.and_then(|own| standings.models().find_map(|upper| standings.correction(upper, own))),
        );
    } else if unpriced.is_some() {
        findings.push("No route with a known cost qualifies.".into());
    } else {
        findings.push("No route qualifies.".into());
    }
    if let Some(names) = unpriced {
        findings.push(format!("Good enough, at an unknown cost: {names}. Give the route a `price` and the same `bench run` again, which asks nothing twice."));
    }
    let is_cheaper = |other: &Candidate| {
        pick.is_none_or(|pick| {
            other.cost_per_1000_usd.is_some_and(|cost| Some(cost) < pick.cost_per_1000_usd)
        })
    };
    let near = candidates.iter().filter(|other| is_cheaper(other)).filter_map(|other| {
        let cost =
            other.cost_per_1000_usd.map_or(String::new(), |cost| format!(" costs {} and", cost.rounded()));
        Some(format!("{}{cost} only just misses {}.", other.label, other.near_miss.as_ref()?))
    });
    findings.extend(near.take(MOST_NEAR_MISSES));
    let unproven = those(&|other| other.lacks_only_cases && is_cheaper(other));
    let remedy = match standings.common {
        Some(_) => {
            "The same `bench run` with a larger --budget narrows the intervals of routes that have not finished."
        }
        None if crate::track::of(standings.track()).uses_browser => "More tasks would narrow the intervals.",
        None => "More scenes would narrow the intervals; a captured page is one scene.",
    };
    findings.extend(
        unproven.map(|names| format!("Above the floor, but on too few cases to be sure: {names}. {remedy}")),
    );
    findings.extend(standings.common.map(Common::sentence));
    findings
}
