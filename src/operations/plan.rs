//! What a run would send and cost. Sends and writes nothing.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use serde::Serialize;

use super::experiment::{Experiment, about_corpus, warnings};
use crate::journal::Run;
use crate::money::Usd;
use crate::route::Route;
use crate::run::estimate::Estimate;
use crate::run::{Options, Plan, Range, Suite};

#[derive(Serialize)]
pub struct Forecast {
    pub routes: Vec<Estimate>,
    /// Unknown if a route has no price.
    pub cost_usd: Option<Range<Usd>>,
    /// Of the routes that have one.
    #[serde(skip)]
    pub known_cost: Range<Usd>,
    pub likely_cost_usd: Option<Usd>,
    pub spent_usd: Usd,
    pub budget_usd: Option<Usd>,
    pub warnings: Vec<String>,
}

/// `like` is a run whose measured usage counts, in place of those beside this one.
pub fn plan(experiments: Vec<Experiment>, like: Option<&Path>) -> Result<Forecast> {
    let keys = Rc::clone(&experiments.first().context("there is no corpus")?.keys);
    let plans = experiments.into_iter().map(|experiment| {
        let about = about_corpus(experiment.options.suite.as_ref());
        measured_plan(experiment, like).map_err(about)
    });
    let mut suite = Suite::new(plans.collect::<Result<_>>()?)?;
    suite.allot_for_estimate();
    let mut routes = Vec::new();
    for plan in &suite.plans {
        let mut estimates = plan.estimates()?;
        for (estimate, own) in estimates.iter_mut().zip(&plan.routes) {
            estimate.notes.extend(
                keys.missing(&own.route).map(|variable| format!("it will not run until {variable} is set")),
            );
        }
        // Before any key is set, the question is what the budget would buy with all of them.
        let has_key = |route: &Route| keys.missing(route).is_none();
        let has_no_keys = !plan.routes.iter().any(|own| own.route.is_paid() && has_key(&own.route));
        plan.share_budget(&mut estimates, |route| has_no_keys || has_key(route));
        routes.extend(estimates);
    }
    let known = routes.iter().filter_map(|estimate| estimate.cost_usd);
    let known_cost =
        Range { low: known.clone().map(|cost| cost.low).sum(), high: known.map(|cost| cost.high).sum() };
    let cost_usd = routes.iter().all(|estimate| estimate.cost_usd.is_some()).then_some(known_cost);
    Ok(Forecast {
        likely_cost_usd: routes.iter().map(|estimate| estimate.likely_cost_usd).sum(),
        routes,
        cost_usd,
        known_cost,
        spent_usd: suite.spent(),
        budget_usd: suite.cap,
        warnings: warnings(&suite.plans),
    })
}

fn measured_plan(
    Experiment { edition, corpus, keys, options, .. }: Experiment,
    like: Option<&Path>,
) -> Result<Plan> {
    let options = Options { assume_keys: true, ..options };
    let mut plan = Plan::new(&edition, corpus, &keys, &options)?;
    plan.check_screens()?;
    if let Some(dir) = like {
        plan.learn_from(&Run::open(dir)?)?;
    } else {
        // Any run beside this one may have measured the same routes; one that does not open is no help.
        for run in siblings(&options).iter().filter_map(|dir| Run::open(dir).ok()) {
            let _ = plan.learn_from(&run);
        }
    }
    plan.price_as_batches();
    Ok(plan)
}

/// The few runs beside this one that were written last.
fn siblings(options: &Options) -> Vec<PathBuf> {
    let mut runs = Run::beside(&options.dir, |dir| dir != options.dir);
    runs.sort_by_key(|(dir, info)| (info.updated, dir.clone()));
    runs.into_iter().rev().take(5).map(|(dir, _)| dir).collect()
}
