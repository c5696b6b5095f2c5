//! A run, or those of a suite, in three steps: all is checked, the models are asked, and the results
//! are published.

use std::path::PathBuf;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use tokio_util::sync::CancellationToken;

use super::experiment::{Experiment, about_corpus, warnings};
use super::folders::report_dir;
use super::publish::{Published, write_pages};
use super::race::{self, Goal};
use crate::edition::Selection;
use crate::error::hinted;
use crate::journal::{Attempt, Failure, LockedFolder};
use crate::money::Usd;
use crate::protocol::{Cause, Fault, Reply};
use crate::race::Outcome;
use crate::report;
use crate::run::advice::Explanation;
use crate::run::{Event, Plan, Suite};
use crate::score::Scored;
use crate::summary::Row;

/// Runs that are checked and locked, so that they may spend money.
pub struct PreparedRuns {
    suite: Suite,
    folders: Vec<LockedFolder>,
    requests: Vec<Requested>,
    /// Where the pages go, if they are wanted.
    site: Option<PathBuf>,
    is_budget_reached: bool,
}

/// What the command wants of one run.
struct Requested {
    selection: Selection,
    /// Routes whose key is not set, each with its variable.
    without_key: Vec<(String, String)>,
}

/// How far one route is, in all the runs together.
#[derive(Clone, Copy)]
pub struct RouteProgress {
    pub planned: usize,
    pub done: usize,
    pub failed: usize,
    /// Unknown if a reply's cost is.
    pub spent: Option<Usd>,
}

pub struct FinishedRuns {
    /// In the edition's order.
    pub runs: Vec<FinishedRun>,
    /// The first page, if pages were written.
    pub page: Option<PathBuf>,
    pub cap: Option<Usd>,
    /// The cap held back a request.
    pub is_budget_reached: bool,
    /// What counts against the cap.
    pub spent: Usd,
}

pub struct FinishedRun {
    pub published: Published,
    pub selection: Selection,
    /// Routes that have trials left and whose key is not set, each with its variable.
    pub without_key: Vec<(String, String)>,
}

impl PreparedRuns {
    /// With a goal, it is a race.
    pub fn new(experiments: Vec<Experiment>, goal: Option<&Goal>, with_pages: bool) -> Result<Self> {
        if goal.is_some() && experiments.len() > 1 {
            return Err(hinted(
                "a race picks a route for one corpus, and this edition has several",
                "leave one of them in `corpora`; or run without --decide, and give each run to `bench pick`",
            ));
        }
        let site =
            Some(experiments.first().context("there is no corpus")?.site.clone()).filter(|_| with_pages);
        let (mut plans, mut held, mut requests) = (Vec::new(), Vec::new(), Vec::new());
        for experiment in experiments {
            // A run that is there is locked before it is read. A new one gets no folder until all is
            // checked, and then must still be new.
            let (dir, about) = (&experiment.options.dir, about_corpus(experiment.options.suite.as_ref()));
            held.push(dir.exists().then(|| LockedFolder::open(dir)).transpose()?);
            let (plan, requested) = plan_run(experiment, goal, site.as_ref()).map_err(about)?;
            plans.push(plan);
            requests.push(requested);
        }
        let suite = Suite::new(plans)?;
        for plan in &suite.plans {
            let checked = plan.check().and_then(|()| Scored::check_memory(&plan.run));
            checked.map_err(about_corpus(plan.run.info.suite.as_ref()))?;
        }
        site.as_deref().map(report::check_folder).transpose()?;
        let open =
            |(held, plan): (Option<_>, &Plan)| held.map_or_else(|| LockedFolder::open_new(&plan.run.dir), Ok);
        let folders = held.into_iter().zip(&suite.plans).map(open).collect::<Result<_>>()?;
        Ok(Self { suite, folders, requests, site, is_budget_reached: false })
    }

    pub fn warnings(&self) -> Vec<String> {
        warnings(&self.suite.plans)
    }

    /// Whether requests may have been sent.
    pub fn has_begun(&self) -> bool {
        self.suite.plans.iter().any(|plan| plan.has_begun)
    }

    /// By the routes' names. Events count the routes in this order.
    pub fn progress(&self) -> IndexMap<String, RouteProgress> {
        let (mut all, none) =
            (IndexMap::new(), RouteProgress { planned: 0, done: 0, failed: 0, spent: Some(Usd::ZERO) });
        for own in self.suite.plans.iter().flat_map(|plan| &plan.routes) {
            let sum = all.entry(own.name.clone()).or_insert(none);
            sum.planned += own.planned;
            sum.done += own.planned - own.left - own.in_batches;
            sum.failed += own.failed;
            sum.spent = sum.spent.zip(own.bill.cost()).map(|(before, more)| before + more);
        }
        all
    }

    /// Once `stop` is cancelled, no request starts, and those in flight are awaited.
    pub async fn ask(&mut self, stop: &CancellationToken, observe: &dyn Fn(Event)) -> Result<()> {
        let by_route = self.progress();
        let places = |plan: &Plan| {
            Vec::from_iter(plan.routes.iter().filter_map(|own| by_route.get_index_of(&own.name)))
        };
        let places = Vec::from_iter(self.suite.plans.iter().map(places));
        let renumbered = |run: usize, mut event: Event| {
            if let Event::TrialEnded { route, .. } | Event::Spent { route, .. } = &mut event {
                *route = places[run][*route];
            }
            observe(event)
        };
        self.is_budget_reached = self.suite.execute(&self.folders, stop, &renumbered).await?;
        Ok(())
    }

    /// Runs that were interrupted get their tables, and no pages.
    pub fn finish(self, was_interrupted: bool) -> Result<FinishedRuns> {
        let Self { suite, folders, requests, site, is_budget_reached } = self;
        let (cap, spent, mut runs) = (suite.cap, suite.spent(), Vec::new());
        // Dropping the plans ends the routes' programs.
        let stored = Vec::from_iter(suite.plans.into_iter().map(|plan| plan.run));
        for ((run, folder), Requested { selection, mut without_key }) in
            stored.into_iter().zip(&folders).zip(requests)
        {
            let published = Published::write(folder, Scored::of(run)?, false)?;
            let is_left = |name: &str, row: &Row| {
                row.route == name && !row.comparable && selection.has_row(name, row.track)
            };
            without_key.retain(|(name, _)| published.summary.rows.iter().any(|row| is_left(name, row)));
            runs.push(FinishedRun { published, selection, without_key });
        }
        let scored = Vec::from_iter(runs.iter().map(|run| (&run.published.scored, &run.published.summary)));
        let page = site.filter(|_| !was_interrupted).map(|site| write_pages(&scored, &site)).transpose()?;
        for FinishedRun { published, .. } in &mut runs {
            published.page = page.clone().filter(|_| published.scored.run.info.suite.is_none());
        }
        Ok(FinishedRuns { runs, page, cap, is_budget_reached, spent })
    }
}

fn plan_run(
    mut experiment: Experiment,
    goal: Option<&Goal>,
    site: Option<&PathBuf>,
) -> Result<(Plan, Requested)> {
    let race = goal.map(|goal| goal.enter(&mut experiment)).transpose()?;
    let Experiment { edition, corpus, keys, options, site: place } = experiment;
    let mut plan = Plan::new(&edition, corpus, &keys, &options)?;
    match race {
        Some(info) => race::start(&mut plan, info)?,
        None => race::complete(&mut plan, &options.selection),
    }
    let is_stale = |pages: &PathBuf| Some(pages) != site && pages.join("index.html").exists();
    if [report_dir(&options.dir), place].iter().any(is_stale) {
        plan.warnings
            .push("this run's pages are left as they were; `bench report` brings them up to date".into());
    }
    let without_key =
        edition.routes.into_iter().filter_map(|(name, route)| Some((name, keys.missing(&route)?))).collect();
    Ok((plan, Requested { selection: options.selection, without_key }))
}

/// The trials of one route that failed for one cause.
pub struct FailedTrials {
    /// From the first of them.
    pub explanation: Explanation,
    pub count: usize,
    pub needs_retry_flag: bool,
}

impl FailedTrials {
    /// Whether the remedy is a key of the route's table.
    pub fn is_for_a_setting(&self) -> bool {
        use Cause::{RateLimited, Rejected, Timeout};
        matches!(
            self.explanation.failure,
            Failure::Mismatch(_) | Failure::Fault(RateLimited | Rejected | Timeout)
        )
    }
}

impl FinishedRun {
    /// Its corpus's, if it is part of a suite.
    pub fn label(&self) -> Option<&str> {
        Some(&self.published.scored.run.info.suite.as_ref()?.label)
    }

    /// In the rows that this command asked, those of earlier commands included.
    pub fn failures(&self) -> Vec<FailedTrials> {
        let (scored, mut groups) = (&self.published.scored, Vec::<FailedTrials>::new());
        for row in scored.rows.iter().filter(|row| self.selection.has_row(&scored.route(row).name, row.track))
        {
            let route = scored.route(row);
            for (trial, failure) in row.trials.iter().filter_map(|trial| Some((trial, trial.failure?))) {
                let sender =
                    trial.each_step().last().map_or(route, |step| &scored.run.info.routes[step.route]);
                let known = groups.iter().position(|group| {
                    group.explanation.route == route.name && group.explanation.failure == failure
                });
                let index = known.unwrap_or_else(|| {
                    let mut attempt = Attempt::default();
                    match failure {
                        Failure::Fault(cause) => {
                            attempt.fault = Some(Fault { cause, message: trial.detail.clone() })
                        }
                        Failure::Mismatch(_) => {
                            attempt.reply =
                                Some(Reply { model: trial.served_model.clone(), ..Reply::default() })
                        }
                    }
                    let explanation = Explanation::of(&route.name, &sender.settings, failure, &attempt);
                    groups.push(FailedTrials { explanation, count: 0, needs_retry_flag: false });
                    groups.len() - 1
                });
                groups[index].count += 1;
                // Correcting the pin accepts a reply that is paid for, where the flag would buy another.
                groups[index].needs_retry_flag |=
                    trial.needs_retry_flag && matches!(failure, Failure::Fault(_));
            }
        }
        groups
    }

    /// Those on the tracks that this command asked.
    pub fn races(&self) -> Vec<Outcome> {
        self.published
            .summary
            .race
            .iter()
            .filter(|race| self.selection.has_track(race.track))
            .cloned()
            .collect()
    }

    /// The rows that this command asked.
    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.published.summary.rows.iter().filter(|row| self.selection.has_row(&row.route, row.track))
    }
}
