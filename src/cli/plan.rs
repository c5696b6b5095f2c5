//! `bench plan`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexSet;

use super::experiment::ExperimentArgs;
use super::output::table;
use super::{Exit, Output};

use crate::money::Usd;
use crate::operations::plan::{Forecast, plan};
use crate::run::Range;
use crate::run::estimate::Estimate;

/// Estimate what a run would cost, without sending anything
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bench plan --edition pilot --repeats 3")]
pub struct Args {
    #[command(flatten)]
    experiment: ExperimentArgs,
    /// Improve the estimate with the token counts from another run of the same routes
    #[arg(long, value_name = "RUN_DIR")]
    like: Option<PathBuf>,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let Some(experiments) = args.experiment.load()? else { return Ok(Exit::Interrupted) };
    let plan = plan(experiments, args.like.as_deref())?;
    output.result(&plan, || describe(&plan))?;
    Ok(Exit::Done)
}

fn describe(plan: &Forecast) -> String {
    let (estimates, total) = (&plan.routes, plan.known_cost);
    let corpus = estimates.iter().find_map(|estimate| estimate.corpus.as_ref()).map(|_| "Corpus");
    let figures = ["Trials left", "Input tokens", "Output tokens", "Likely", "Cost", "Basis"];
    let header = Vec::from_iter(corpus.into_iter().chain(["Route"]).chain(figures));
    let mut lines =
        vec![table(&header, header.len() - figures.len(), estimates.iter().map(line)), String::new()];
    let unpriced =
        if plan.cost_usd.is_some() { "" } else { ", and an unknown sum for the routes without a price" };
    let likely: Usd = estimates.iter().filter_map(|estimate| estimate.likely_cost_usd).sum();
    let range = if total.low == total.high {
        String::new()
    } else {
        format!(" is likely, within {}", dollars(total))
    };
    lines.push(format!("Total: {}{range}{unpriced}.", likely.rounded()));
    if estimates.iter().any(|estimate| estimate.by_rule) {
        lines.push("Where the basis is \"rule\", the upper end assumes that every answer uses its whole output limit. \
             For a closer estimate, run with --limit 5 first.".into());
    }
    if let Some(cap) = plan.budget_usd {
        lines.push(format!("Budget: {}, of which {} is used.", cap.rounded(), plan.spent_usd.rounded()));
        lines.extend(purchase(estimates, plan.spent_usd + total.high > cap));
    }
    lines.push(String::new());
    let notes =
        estimates.iter().flat_map(|own| own.notes.iter().map(|note| format!("{}: {note}", own.route)));
    lines.extend(notes.collect::<IndexSet<_>>());
    lines.extend(plan.warnings.iter().cloned());
    lines.join("\n")
}

/// What the budget is likely to buy, with the routes that get the same on one line.
fn purchase(estimates: &[Estimate], may_run_out: bool) -> Vec<String> {
    let mut groups: BTreeMap<(bool, usize, usize), Vec<&Estimate>> = BTreeMap::new();
    for estimate in estimates.iter().filter(|estimate| estimate.trials_left > 0) {
        let Some(trials) = estimate.likely_trials else { continue };
        let group = (
            trials < estimate.trials_left,
            estimate.planned - estimate.trials_left + trials,
            estimate.planned,
        );
        groups.entry(if group.0 { group } else { (false, 0, 0) }).or_default().push(estimate);
    }
    if groups.keys().all(|(falls_short, ..)| !falls_short) {
        let verdict = "That is likely to be enough. If it is not, the run stops there with a fair sample.";
        return Vec::from_iter(may_run_out.then(|| verdict.into()));
    }
    let line = |((falls_short, trials, planned), group): (_, Vec<&Estimate>)| {
        let share = match (falls_short, trials) {
            (false, _) => "all trials".into(),
            (true, 0) => "no trial".into(),
            (true, _) => format!("about {trials} of {planned} trials"),
        };
        // A corpus is named only where the route's other corpora get something else.
        let name = |own: &&Estimate| {
            let is_its = |other: &Estimate| other.route == own.route;
            let here = group.iter().filter(|other| is_its(other)).count();
            let is_everywhere = here == estimates.iter().filter(|other| is_its(other)).count();
            let corpus = own.corpus.as_ref().filter(|_| !is_everywhere);
            corpus.map_or(own.route.clone(), |label| format!("{} on {label}", own.route))
        };
        let names: IndexSet<String> = group.iter().map(name).collect();
        format!("  {share} for {}", Vec::from_iter(names).join(", "))
    };
    let heading = "That will not buy everything. The routes will answer the same fair sample, and are likely to end with at least:";
    [heading.into()].into_iter().chain(groups.into_iter().map(line)).collect()
}

fn line(estimate: &Estimate) -> Vec<String> {
    let tokens = |Range { low, high }: Range<u64>| {
        if low == high { low.to_string() } else { format!("{low}–{high}") }
    };
    let basis = match (estimate.measured, estimate.by_rule) {
        (true, true) => "both",
        (true, false) => "measured",
        (false, true) => "rule",
        (false, false) => "",
    };
    let cells = [
        estimate.route.clone(),
        format!("{} of {}", estimate.trials_left, estimate.planned),
        tokens(estimate.input_tokens),
        tokens(estimate.output_tokens),
        estimate.likely_cost_usd.map_or("unknown".into(), Usd::rounded),
        estimate.cost_usd.map_or("unknown".into(), dollars),
        basis.into(),
    ];
    estimate.corpus.iter().cloned().chain(cells).collect()
}

fn dollars(Range { low, high }: Range<Usd>) -> String {
    if low == high { low.rounded() } else { format!("{}–{}", low.rounded(), high.rounded()) }
}
