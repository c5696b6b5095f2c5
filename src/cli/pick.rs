//! `bench pick`.

use std::path::PathBuf;

use anyhow::Result;

use super::output::{paragraph, table};
use super::{Exit, Output};
use crate::decision::pick::{Candidate, Choice, Need};
use crate::decision::pick_all::{Choices, pick_all};
use crate::decision::{Evidence, Floor};
use crate::figure::{dollars, latency, or_unknown, range, short_percent};
use crate::money::Usd;
use crate::track::{Metric, TrackName, Unit};

/// Find the cheapest model in a run that is good enough
#[derive(clap::Args)]
#[command(after_help = "Also lists each route's cost per correct answer, and which requirement it misses.

Examples:
  bench pick results/mine
  bench pick results/pilot --track grounding --min point_hit=0.7
  bench pick results/mine --track defect --min recall=80% --max-cost 5 --max-latency 3")]
pub struct Args {
    /// The run to choose from
    #[arg(value_name = "RUN_DIR")]
    run: PathBuf,
    /// Choose a model for this track [default: one for each track, and one for all tracks]
    #[arg(long, value_name = "T")]
    track: Option<TrackName>,
    /// Require the lower bound of this metric's 95% interval to be at least V; may be repeated
    /// [default: no other model may be significantly better]
    #[arg(long = "min", value_name = "METRIC=V")]
    floors: Vec<Floor>,
    /// The maximum cost per 1,000 cases
    #[arg(long, value_name = "USD")]
    max_cost: Option<Usd>,
    /// The maximum mean latency
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    max_latency: Option<f64>,
}

pub(super) fn seconds(text: &str) -> Result<f64, &'static str> {
    let seconds = text.trim_end_matches('s').trim().parse::<f64>().ok();
    seconds
        .filter(|seconds| seconds.is_finite() && *seconds >= 0.0)
        .ok_or("give a number of seconds, such as 2.5")
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let evidence = Evidence::open(&args.run)?;
    let Args { track, floors, max_cost, max_latency: max_latency_s, .. } = args;
    let need = Need { track: track.unwrap_or(TrackName::ALL[0]), floors, max_cost, max_latency_s };
    let needs = if track.is_some() { vec![need] } else { need.on_each_track(&evidence)? };
    let choices = pick_all(&evidence, &needs)?;
    super::output::caveats(&evidence.summary);
    match track {
        Some(_) => output.result(&choices.tracks[0], || describe(&choices.tracks[0], &needs[0]))?,
        None => output.result(&choices, || describe_all(&choices, &needs))?,
    }
    Ok(Exit::Done)
}

fn describe_all(choices: &Choices, needs: &[Need]) -> String {
    let first = choices.tracks.iter().map(|choice| format!("{}: {}", choice.track, choice.findings[0]));
    let opening = first.chain(choices.findings.iter().cloned()).collect::<Vec<_>>().join("\n");
    let details = choices.tracks.iter().zip(needs).map(|(choice, need)| {
        candidates(choice, need)
            + &choice.findings[1..].iter().map(|finding| paragraph(finding)).collect::<String>()
            + &cascade(choice)
    });
    std::iter::once(opening).chain(details).collect::<Vec<_>>().join("\n\n")
}

fn describe(choice: &Choice, need: &Need) -> String {
    format!("{}\n\n{}{}", choice.findings.join("\n"), candidates(choice, need), cascade(choice))
}

fn cascade(choice: &Choice) -> String {
    let Some(cascade) = &choice.cascade else { return String::new() };
    let mut text = format!("\n{}", paragraph(&cascade.finding));
    if cascade.qualifies {
        text += &paragraph("To run it, add these lines to the edition, and the name to its `routes`:");
        text += &format!("\n\n{}", cascade.toml);
    }
    text
}

fn candidates(choice: &Choice, need: &Need) -> String {
    let metrics = need.metrics();
    let mut header = vec!["Route", "Good enough"];
    header.extend(metrics.iter().flat_map(|metric| [metric.name, "95%"]));
    header.extend(choice.common.as_ref().map(|_| "Trials"));
    header.extend(["$/1,000", "$/correct", "Latency", "Frontier"]);
    format!(
        "The need on {}: {}.\n{}",
        choice.track,
        choice.need.join("; "),
        table(
            &header,
            2,
            choice.candidates.iter().map(|candidate| line(candidate, &metrics, choice.common.is_some()))
        )
    )
}

fn line(candidate: &Candidate, metrics: &[&Metric], shows_trials: bool) -> Vec<String> {
    let verdict = if candidate.qualifies {
        "yes".into()
    } else {
        format!("no: {}", candidate.shortfalls.join("\nno: "))
    };
    let mut cells = vec![candidate.label.clone(), verdict];
    for (place, metric) in metrics.iter().enumerate() {
        let figure =
            if place == 0 { candidate.figure } else { candidate.floors.get(metric.name).copied().flatten() };
        cells.push(or_unknown(figure.map(|figure| short_percent(figure.value))));
        cells.push(or_unknown(figure.map(|figure| range(Unit::Share, &figure))));
    }
    cells.extend(shows_trials.then(|| candidate.figure.map_or(0, |figure| figure.trials).to_string()));
    cells.extend([
        dollars(candidate.cost_per_1000_usd),
        dollars(candidate.cost_per_correct_usd),
        latency(candidate.latency_mean_s),
        if candidate.on_frontier { "yes".into() } else { String::new() },
    ]);
    cells
}
