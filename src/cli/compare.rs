//! `bench compare`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::output::table;
use super::{Exit, Output};
use crate::decision::compare::{Compared, Comparison, SetupChange, Subject, compare};
use crate::decision::{Evidence, Flip};
use crate::error::hinted;
use crate::figure::{change, or_unknown, with_interval};
use crate::journal::Run;
use crate::text::{count, excerpt};
use crate::track::TrackName;

/// Text lists at most this many flipped cases each way; `--json` has them all.
const MOST_FLIPS: usize = 10;

/// Test whether one route or run is better than another
#[derive(clap::Args)]
#[command(
    after_help = "Prints the difference with its 95% interval, the cases that changed, and any differences in set-up.

Examples:
  bench compare results/last-week results/today
  bench compare results/pilot:chance results/pilot:classical
  bench compare chance classical --run results/pilot --track grounding"
)]
pub struct Args {
    /// The first side: RUN_DIR, RUN_DIR:ROUTE, or a route's name if you use --run
    a: String,
    /// The second side. Differences are B minus A
    b: String,
    /// Compare two routes of this run
    #[arg(long, value_name = "RUN_DIR")]
    run: Option<PathBuf>,
    /// Compare only this track; may be repeated
    #[arg(long = "track", value_name = "T")]
    tracks: Vec<TrackName>,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let (dir_a, route_a) = locate(&args.a, args.run.as_deref())?;
    let (dir_b, route_b) = locate(&args.b, args.run.as_deref())?;
    let first = Evidence::open(dir_a)?;
    let second = (dir_a != dir_b).then(|| Evidence::open(dir_b)).transpose()?;
    std::iter::once(&first).chain(&second).for_each(|evidence| super::output::caveats(&evidence.summary));
    let a = Subject { evidence: &first, route: route_a };
    let b = Subject { evidence: second.as_ref().unwrap_or(&first), route: route_b };
    let comparisons = compare(a, b, &args.tracks)?;
    output.result(&json!({ "comparisons": comparisons }), || {
        comparisons.iter().map(describe).collect::<Vec<_>>().join("\n\n")
    })?;
    Ok(Exit::Done)
}

fn locate<'a>(text: &'a str, run: Option<&'a Path>) -> Result<(&'a Path, Option<&'a str>)> {
    if let Some(run) = run {
        return Ok((run, Some(text)));
    }
    Run::locate(text).ok_or_else(|| {
        let remedy = "name a folder such as results/pilot, or a route as results/pilot:ROUTE, or two routes with --run";
        hinted(format!("`{text}` is neither a run nor a route in one"), remedy)
    })
}

fn describe(comparison: &Comparison) -> String {
    let mut lines = vec![
        format!("{}: {}", comparison.track, comparison.metric),
        format!("  A      {}", side(&comparison.a)),
        format!("  B      {}", side(&comparison.b)),
    ];
    if let Some(difference) = comparison.difference {
        let (cases, scenes) = (count(difference.cases, "case"), count(difference.scenes, "scene"));
        lines.push(format!("  B - A  {} on {cases} of {scenes}", change(&difference)));
    }
    lines.extend(comparison.findings.iter().map(|finding| format!("  {finding}")));
    let lost: Vec<&Flip> = comparison.flips.iter().filter(|flip| flip.change < 0.0).collect();
    let won: Vec<&Flip> = comparison.flips.iter().rev().filter(|flip| flip.change > 0.0).collect();
    let tables = [flips("Worse in B", &lost), flips("Better in B", &won), setup(&comparison.setup)];
    lines.extend(tables.into_iter().flatten().map(|table| format!("\n{table}")));
    lines.join("\n")
}

fn side(side: &Compared) -> String {
    let figure = or_unknown(side.figure.as_ref().map(with_interval));
    format!("{figure}  {} in {}, {}", side.label, side.run, side.date)
}

fn flips(title: &str, flips: &[&Flip]) -> Option<String> {
    let line = |flip: &&Flip| {
        let [a, b] = [&flip.a, &flip.b].map(|tally| format!("{}/{}", tally.correct, tally.trials));
        vec![excerpt(&flip.case, 70), a, b]
    };
    let title = format!("{title}: {}", count(flips.len(), "case"));
    let mut text = table(&[&title, "A", "B"], 1, flips.iter().take(MOST_FLIPS).map(line));
    if flips.len() > MOST_FLIPS {
        text += &format!("\n  and {} more, which --json lists", flips.len() - MOST_FLIPS);
    }
    (!flips.is_empty()).then_some(text)
}

fn setup(changes: &[SetupChange]) -> Option<String> {
    let line = |change: &SetupChange| {
        vec![change.what.clone(), excerpt(&plain(&change.a), 40), excerpt(&plain(&change.b), 40)]
    };
    (!changes.is_empty()).then(|| table(&["Set-up", "A", "B"], 3, changes.iter().map(line)))
}

/// A setting without JSON's quotes and brackets.
fn plain(value: &Value) -> String {
    let text = match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| format!("{key}={}", plain(field))).collect::<Vec<_>>().join(" ")
        }
        Value::Bool(_) | Value::Number(_) => value.to_string(),
    };
    if text.is_empty() { "-".into() } else { text }
}
