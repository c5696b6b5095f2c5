//! `bench run`.

use std::ffi::OsString;

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::experiment::ExperimentArgs;
use super::interrupt::{EndProcess, Interrupts};
use super::output::{error, note, warn};
use super::progress::Progress;
use super::publish;
use super::race::{self, RaceArgs};
use super::{Exit, Output, block_on, shell};
use crate::operations::run::{FailedTrials, FinishedRun, FinishedRuns, PreparedRuns};
use crate::text::{count, spelling};

const RETRY_FLAG: &str = "--retry-failed";

/// Run models on a corpus, score them and write a report
#[derive(clap::Args)]
#[command(
    after_help = "To continue a run, repeat its command. Answers that it already has are not requested again.\n\n\
    Examples:\n  bench run --edition pilot\n  bench run --route openai/gpt-6-luna\n  bench run --edition mine.toml --route my-model --limit 20 --budget 2\n  bench run --edition mine.toml --decide --min point_hit=0.8"
)]
pub struct Args {
    #[command(flatten)]
    experiment: ExperimentArgs,
    /// Skip the HTML report
    #[arg(long)]
    no_report: bool,
    /// How long to wait for a provider that is down or overloaded [default: 600]
    #[arg(long, value_name = "SECONDS")]
    max_outage: Option<u32>,
    #[command(flatten)]
    race: RaceArgs,
}

/// `typed` is the whole command line.
pub fn run(args: Args, typed: &[OsString], output: Output) -> Result<Exit> {
    let Some(mut experiments) = args.experiment.load()? else { return Ok(Exit::Interrupted) };
    for (_, route) in experiments.iter_mut().flat_map(|experiment| &mut experiment.edition.routes) {
        route.paced.max_outage_seconds = args.max_outage.unwrap_or(route.paced.max_outage_seconds);
    }
    let goal = args.race.goal();
    let mut run = PreparedRuns::new(experiments, goal.as_ref(), !args.no_report)?;
    run.warnings().iter().for_each(|warning| warn(warning));
    let (stop, progress) = (CancellationToken::new(), Progress::new(&run.progress()));
    let Some(asked) = block_on(async { Ok(ask(&mut run, &stop, &progress).await) })? else {
        return Ok(Exit::Interrupted);
    };
    let (_ends_on_interrupt, has_begun) = (EndProcess::from_now(), run.has_begun());
    let finished = asked.and_then(|()| run.finish(stop.is_cancelled()));
    let finished = match finished.and_then(|finished| print(&finished, output).map(|()| finished)) {
        // Money may have been spent by now, so this is no longer bad input.
        Err(failure) if has_begun => {
            error(&failure);
            return Ok(Exit::Incomplete);
        }
        finished => finished?,
    };
    if stop.is_cancelled() {
        note("Interrupted. Repeat the command to continue.");
        return Ok(Exit::Interrupted);
    }
    let exit = goal.map(|_| race::exit(&Vec::from_iter(finished.runs.iter().flat_map(FinishedRun::races))));
    if exit.is_none_or(|exit| exit == Exit::Incomplete) {
        explain_gaps(&finished, &progress, typed, exit.is_some());
    }
    if let Some(exit) = exit {
        return Ok(exit);
    }
    let mut rows = finished.runs.iter().flat_map(FinishedRun::rows);
    Ok(if rows.all(|row| row.retained == row.planned) { Exit::Done } else { Exit::Incomplete })
}

fn print(FinishedRuns { runs, page, cap, spent, .. }: &FinishedRuns, output: Output) -> Result<()> {
    let runs = Vec::from_iter(runs.iter().map(|run| &run.published));
    match runs.iter().find_map(|run| run.scored.run.info.suite.as_ref()) {
        Some(suite) => publish::print_suite(&suite.name, &runs, page.as_deref(), (*cap, *spent), output),
        None => runs.iter().try_for_each(|run| publish::print(run, output)),
    }
}

/// `None` after a second interrupt, which does not wait for replies.
async fn ask(run: &mut PreparedRuns, stop: &CancellationToken, progress: &Progress) -> Option<Result<()>> {
    let twice = Interrupts::listen().twice(stop, || {
        progress.say("Waiting for the replies in flight. Press Ctrl-C again to quit now and lose them.")
    });
    let observe = |event| progress.show(event);
    let ending = tokio::select! {
        ending = run.ask(stop, &observe) => Some(ending),
        () = twice => None,
        () = progress.keep_printing() => None,
    };
    progress.finish();
    ending
}

/// Says what one run lacks, and gives its failures.
fn explain_run(run: &FinishedRun, progress: &Progress) -> Vec<FailedTrials> {
    let opening = run.label().map_or("Incomplete".into(), |label| format!("Incomplete on {label}"));
    for (name, variable) in &run.without_key {
        note(&format!("{opening}: {name} has trials left, and {variable} is not set."));
    }
    let failures = run.failures();
    failures
        .iter()
        .filter_map(|failed| progress.explain_once(&failed.explanation))
        .for_each(|text| note(&text));
    if !failures.is_empty() {
        let each = failures.iter().map(|failed| {
            format!(
                "{} on {} ({})",
                failed.count,
                failed.explanation.route,
                spelling(&failed.explanation.failure)
            )
        });
        note(&format!("{opening}: trials failed: {}.", each.collect::<Vec<_>>().join(", ")));
    }
    failures
}

fn explain_gaps(finished: &FinishedRuns, progress: &Progress, typed: &[OsString], is_race: bool) {
    let failures = Vec::from_iter(finished.runs.iter().flat_map(|run| explain_run(run, progress)));
    let left = finished.runs.iter().flat_map(FinishedRun::rows).map(|row| row.not_asked).sum();
    if let Some(cap) = finished.cap.filter(|_| finished.is_budget_reached) {
        let why = if typed.iter().any(|word| word == "--batch") {
            "the rest is too little for another round of batches"
        } else {
            "one more request could exceed it"
        };
        note(&format!(
            "The budget of {} is reached, with {} left: {} is used, and {why}.",
            cap.rounded(),
            count(left, "trial"),
            finished.spent.rounded()
        ));
        note("hint: give the same command with a larger --budget, which counts what is already spent");
    }
    let has_no_file = !typed.iter().any(|word| word.to_string_lossy().contains(".toml"));
    if let Some(FailedTrials { explanation, .. }) =
        failures.iter().find(|failed| has_no_file && failed.is_for_a_setting())
        && let [run] = &finished.runs[..]
        && run.label().is_none()
    {
        note(&format!(
            "To change a route's setting and keep this run's answers, write it in a file as below, and add `--edition FILE --name {}`:\n  corpus = {:?}\n  [route.{route:?}]\n  extends = {route:?}",
            shell::quote(&run.published.scored.run.info.name),
            run.published.scored.run.corpus.manifest.name,
            route = explanation.route
        ));
    }
    if !failures.is_empty() || (left > 0 && !finished.is_budget_reached && !is_race) {
        let mut words: Vec<_> = typed.iter().map(|word| word.to_string_lossy()).collect();
        if failures.iter().any(|failed| failed.needs_retry_flag) && !words.contains(&RETRY_FLAG.into()) {
            words.push(RETRY_FLAG.into());
        }
        let command = shell::join(words);
        let opening = if failures.is_empty() { "This" } else { "Once that is mended, this" };
        note(&format!("{opening} finishes the run, without asking answered trials again:\n  {command}"));
    }
}
