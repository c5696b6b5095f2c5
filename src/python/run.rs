//! A run.

use std::cell::RefCell;
use std::collections::HashSet;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use pyo3::prelude::*;
use serde::Deserialize;

use super::results::Results;
use super::worker::{INFO, WARNING, Worker, arguments_of, serve};
use crate::edition::{Edition, Named, Selection};
use crate::error::hinted;
use crate::money::Usd;
use crate::operations::run::{FinishedRun, PreparedRuns};
use crate::operations::{Choices, Experiment, block_on};
use crate::run::Event;
use crate::run::advice::Explanation;
use crate::text::{self, excerpt};
use crate::track::TrackName;

/// The arguments of Python's `run`.
#[derive(Deserialize)]
struct Arguments {
    edition: Option<String>,
    routes: Vec<String>,
    functions: toml::Table,
    name: Option<String>,
    tracks: Vec<TrackName>,
    tags: Vec<(String, String)>,
    limit: Option<NonZeroUsize>,
    repeats: Option<NonZeroU32>,
    budget: Option<Usd>,
    retry_failed: bool,
    report: bool,
    allow_hosts: Vec<String>,
    allow_command: bool,
}

/// `call` and `log` are as `serve` takes them.
#[pyfunction]
pub fn run(
    py: Python<'_>,
    arguments: &str,
    out: PathBuf,
    call: &Bound<'_, PyAny>,
    log: &Bound<'_, PyAny>,
) -> PyResult<Results> {
    let arguments = arguments_of(arguments)?;
    serve(py, call, log, move |worker| worker.run(arguments, out))
}

impl Worker {
    fn run(&self, arguments: Arguments, out: PathBuf) -> Result<Results> {
        let with_pages = arguments.report;
        let mut run = PreparedRuns::new(self.load(arguments, out)?, None, with_pages)?;
        run.warnings().iter().for_each(|warning| self.log(WARNING, warning));
        let tallies: Vec<_> =
            run.progress().into_iter().map(|(name, own)| (name, own.done, own.planned)).collect();
        let (tallies, explained) = (RefCell::new(tallies), RefCell::new(HashSet::new()));
        let explain = |Explanation { route, failure, problem, remedy }: &Explanation| {
            if explained.borrow_mut().insert((route.clone(), text::spelling(failure))) {
                self.log(WARNING, &format!("{route}: {}\n  hint: {remedy}", excerpt(problem, 600)));
            }
        };
        let observe = |event| match event {
            Event::TrialEnded { route, .. } => {
                let (name, done, planned) = &mut tallies.borrow_mut()[route];
                *done += 1;
                if done.is_multiple_of(planned.div_ceil(100)) || done == planned {
                    self.log(INFO, &format!("{name}: {done}/{planned}"));
                }
            }
            Event::Spent { .. } => {}
            Event::Failed(explanation) => explain(&explanation),
            Event::Note(text) => self.log(INFO, &text),
            Event::Warning(text) => self.log(WARNING, &text),
        };
        self.finish(run.ask(&self.stop, &observe))?;
        let mut all = run.finish(self.stop.is_cancelled())?;
        let budget_reached = all.cap.filter(|_| all.is_budget_reached);
        let finished = all.runs.pop().context("there is no run")?;
        finished.failures().iter().for_each(|failed| explain(&failed.explanation));
        if !self.stop.is_cancelled() {
            gaps(&finished, budget_reached).iter().for_each(|gap| self.log(WARNING, gap));
        }
        Ok(Results(finished.published))
    }

    fn load(&self, arguments: Arguments, out: PathBuf) -> Result<Vec<Experiment>> {
        let Arguments {
            edition, routes, functions, name, tracks, tags, repeats, budget, retry_failed, ..
        } = arguments;
        let keys = self.keys(&arguments.allow_hosts, arguments.allow_command, &functions);
        let (limit, names_edition) = (arguments.limit.map(usize::from), edition.is_some());
        let selection = Selection { routes: routes.clone(), tracks, tags, limit, ..Selection::default() };
        let choices =
            Choices { name, out, selection, repeats, budget, retry_failed, batch: false, names_edition };
        let edition = Edition::load(
            edition.as_deref().unwrap_or("pilot"),
            &Named { routes, functions, price: None },
            &keys,
        )?;
        if edition.corpora.len() > 1 {
            return Err(hinted(
                "`run` gives one run, and this edition has several corpora",
                "run the suite with `bench run`, and open each run with `load_run`; or give an edition of one corpus",
            ));
        }
        edition.unlisted_warning().inspect(|warning| self.log(WARNING, warning));
        let experiment =
            Experiment::load(edition, keys, choices, &|text| self.log(WARNING, text), |recipe, dir| {
                self.log(INFO, &format!("Generating the corpus into {}, once.", dir.display()));
                let generate = crate::capture::generate(recipe, dir, &|_, _| ());
                block_on(async { Ok(self.stop.run_until_cancelled(generate).await.transpose()?.is_some()) })
            })?;
        experiment.ok_or_else(|| anyhow!("interrupted"))
    }
}

/// Why the run is not complete.
fn gaps(run: &FinishedRun, budget_reached: Option<Usd>) -> Vec<String> {
    let lacking = run.published.summary.not_run.iter().map(|left| (&left.route, &left.variable));
    let lacking = lacking.filter(|(name, _)| run.selection.has_route(name));
    let lacking = lacking.chain(run.without_key.iter().map(|(name, variable)| (name, variable)));
    let mut gaps: Vec<_> =
        lacking.map(|(name, variable)| format!("{name} is not asked, since {variable} is not set")).collect();
    gaps.extend(run.failures().iter().map(|failed| {
        let flag = if failed.needs_retry_flag { "; retry_failed=True asks again" } else { "" };
        format!("{}: {} failed{flag}", failed.explanation.route, text::count(failed.count, "trial"))
    }));
    gaps.extend(budget_reached.map(|cap| {
        format!("the budget of {} is reached; a larger one goes on, and counts what is spent", cap.rounded())
    }));
    gaps
}
