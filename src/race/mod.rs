//! A race asks only what it takes to name the cheapest route that meets a need. Its rule is a pure
//! function of the scored journal. `docs/race.md` gives the method.

mod gauge;
mod outcome;
mod rule;
#[cfg(test)]
mod simulation;

use anyhow::{Result, bail};

pub use outcome::Outcome;
pub use rule::Standing;

use crate::error::hinted;
use crate::journal::{RaceInfo, Run};
use crate::money::{Usage, Usd};
use crate::route::{Route, image_rule};
use crate::schedule::Course;
use crate::score::{self, Scored, Trial};
use crate::track::{self, Metric, Miss, TrackName};
use gauge::Gauge;
use rule::{Answer, Entrant, Rule};

/// On fewer scenes, no bet shows that two equal routes are within five points of each other.
const FEW_TO_COMPARE: usize = 100;

/// One track's race.
pub struct Race {
    track: TrackName,
    /// Indices into the run's routes.
    routes: Vec<usize>,
    /// By gauge.
    metrics: Vec<&'static Metric>,
    rule: Rule,
}

/// How each raced track stands.
pub fn outcomes(scored: &Scored) -> Vec<Outcome> {
    let is_over = |track: TrackName, info: &RaceInfo| {
        let rows = scored
            .rows
            .iter()
            .filter(|row| row.track == track && info.routes.contains(&scored.route(row).name));
        info.is_completing
            && rows.flat_map(|row| &row.trials).all(|trial| trial.outcome != score::Outcome::NotAsked)
    };
    let races = scored.run.info.races.iter().filter(|(track, info)| !is_over(**track, info));
    // Corrected truth may have taken away the cases that a track's race needs.
    let races = races.filter_map(|(&track, info)| Race::new(&scored.run, info, track).ok());
    races.map(|race| race.outcome(scored)).collect()
}

impl Race {
    /// Refuses a need that no answers could settle.
    pub fn new(run: &Run, info: &RaceInfo, name: TrackName) -> Result<Self> {
        if info.format != RaceInfo::FORMAT {
            return Err(hinted("this race was run by another version of bench", "give its command again"));
        }
        let (track, cases) = (track::of(name), &run.corpus.cases);
        let course = Course::of(cases, name);
        let floor = |metric: &'static Metric| Some((metric, *info.floors.get(metric.name)?));
        let mut floors: Vec<(&Metric, f64)> = track.metrics.iter().filter_map(floor).collect();
        let compared = floors.is_empty();
        // A route that only guesses is never offered, though it may have a perfect recall.
        let chance = track.blind_score(course.stops.iter().map(|stop| &cases[stop.case]));
        let has_score = !track.primary().balanced
            || [0, 1].iter().all(|&class| course.stops.iter().any(|stop| stop.class == class));
        let is_implied = floor(track.primary()).is_some_and(|(_, floor)| floor >= chance);
        let stated = floors.len();
        floors.extend(
            (compared || (has_score && !is_implied && chance < 1.0)).then_some((track.primary(), chance)),
        );
        let gauge = |&(metric, floor): &(&Metric, f64)| {
            if floor >= 1.0 {
                let problem = format!("no number of cases can prove that {} is 100%", metric.name);
                return Err(hinted(problem, "use a lower --min, such as 95%"));
            }
            // An answer that is not valid has a score in every metric whose cases are known beforehand.
            let covers = course.stops.iter().map(|stop| &cases[stop.case]);
            let covers =
                covers.map(|case| (metric.score)(case, &case.not_valid(Miss::NotValid, false)).is_some());
            let gauge = Gauge::new(&course, covers.collect(), metric.balanced).ok_or_else(|| {
                hinted(
                    format!("{} cannot be raced on the {name} track: the corpus lacks a class of cases that it needs, or the answers decide which cases count", metric.name),
                    "set --min on another metric, or leave the track out with --track; `bench pick` judges any metric after a plain run",
                )
            })?;
            Ok((gauge, floor))
        };
        let gauges = floors.iter().map(gauge).collect::<Result<_>>()?;
        let rows = run.rows.iter().filter(|row| row.track == name);
        let routes = Vec::from_iter(
            rows.map(|row| row.route).filter(|&route| info.routes.contains(&run.info.routes[route].name)),
        );
        if routes.is_empty() {
            bail!("no route of the race answers the {name} track");
        }
        let (margin, max_latency_s) = (info.margin, info.max_latency_s);
        let max_usd = info.max_cost_usd.map(|most| most.to_f64() / 1000.0);
        let rule =
            Rule { course, gauges, stated, margin, max_usd, max_latency_s, tested: Default::default() };
        Ok(Self {
            track: name,
            routes,
            metrics: floors.into_iter().map(|(metric, _)| metric).collect(),
            rule,
        })
    }

    /// What the user should know before paying.
    pub fn warning(&self) -> Option<String> {
        let scenes = self.rule.course.scenes;
        let problem = if self.rule.is_out_of_reach(self.routes.len()) {
            "even a route that is always right cannot be shown to meet the need, so the race can only rule routes out"
        } else if self.rule.compares() && self.routes.len() > 1 && scenes < FEW_TO_COMPARE {
            "routes with similar scores may stay undecided after every case; a race with --min ends much sooner"
        } else {
            return None;
        };
        Some(format!("{}: on {}, {problem}", self.track, crate::text::count(scenes, "scene")))
    }

    /// The next round, as indices of routes and cases. It is empty when the race is over.
    pub fn next(&self, scored: &Scored, has_stopped: impl Fn(usize) -> bool) -> Vec<(usize, usize)> {
        let stopped = Vec::from_iter(self.routes.iter().map(|&route| has_stopped(route)));
        let entrants = self.entrants(scored);
        let cases = |(entrant, look): (usize, usize)| {
            let stops = &self.rule.course.stops[entrants[entrant].answers.len()..look];
            stops.iter().map(move |stop| (self.routes[entrant], stop.case))
        };
        self.rule.judge(&entrants, &stopped).next.into_iter().flat_map(cases).collect()
    }

    /// The trials that have failed so far.
    pub fn failed(&self, scored: &Scored) -> Vec<(usize, usize)> {
        let of_route = |&route: &usize| {
            self.trials(scored, route)
                .filter(|trial| trial.verdict.is_none())
                .map(move |trial| (route, trial.case))
        };
        self.routes.iter().flat_map(of_route).collect()
    }

    /// A route's first repeats along the course, up to the first that was not asked.
    fn trials<'a>(&'a self, scored: &'a Scored, route: usize) -> impl Iterator<Item = &'a Trial> {
        let row = scored.rows.iter().find(|row| (row.route, row.track) == (route, self.track));
        self.rule.course.stops.iter().map_while(move |stop| {
            let trial = &row?.trials[row?.first_trial_of(stop.case)?];
            (trial.outcome != score::Outcome::NotAsked).then_some(trial)
        })
    }

    fn entrants(&self, scored: &Scored) -> Vec<Entrant> {
        let answer = |trial: &Trial| {
            let (case, verdict) = (scored.case(trial), trial.verdict.as_ref()?);
            let scores =
                self.metrics.iter().map(|metric| (metric.score)(case, verdict).unwrap_or(0.0)).collect();
            Some(Answer { scores, usd: trial.bill.cost().map(Usd::to_f64), latency_s: trial.latency_s })
        };
        let entrant = |&route: &usize| Entrant {
            least_usd: self.least_usd(&scored.run, &scored.run.info.routes[route].settings),
            answers: self.trials(scored, route).map(answer).collect(),
        };
        self.routes.iter().map(entrant).collect()
    }

    /// Half the fewest tokens that the first cases' pictures can take, at the route's lowest rate
    /// for input. Nothing is assumed of its output.
    fn least_usd(&self, run: &Run, route: &Route) -> f64 {
        let tokens = self.rule.course.stops.iter().take(16).map(|stop| {
            let sizes = run.corpus.cases[stop.case]
                .pictures()
                .into_iter()
                .filter_map(|path| run.corpus.manifest.screens.get(path));
            sizes
                .map(|screen| image_rule::cost(route, route.sent.size_of(screen.size()), 0).least_tokens)
                .sum::<u64>()
        });
        let tokens = tokens.min().unwrap_or(0) / 2;
        let usages =
            [Usage { input: tokens, ..Usage::default() }, Usage { cached_input: tokens, ..Usage::default() }];
        let costs = route.billed.price.0.iter().flat_map(|price| usages.map(|usage| price.cost(&usage)));
        costs.min().unwrap_or_default().to_f64()
    }
}

#[cfg(test)]
mod tests;
