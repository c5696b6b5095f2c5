//! `bench gate`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::output::table;
use super::{Exit, Output};
use crate::decision::gate::{Check, Gate, Rules, Status, gate};
use crate::decision::{Evidence, Floor};
use crate::error::{hinted, some_of};
use crate::export::{gate_markdown, junit};
use crate::track::TrackName;

/// Fail a CI job if a run is incomplete or scores too low
#[derive(clap::Args)]
#[command(after_help = "Exits with 0 if every check passes, 1 if any fails, and 2 for bad input.

Examples:
  bench gate results/today --min point_hit=0.85 --min defect.recall=0.7
  bench gate results/today --against results/reference --junit gate.xml --markdown gate.md")]
pub struct Args {
    /// The run to check
    #[arg(value_name = "RUN_DIR")]
    run: PathBuf,
    /// Fail if this metric is below V on any track. Write TRACK.METRIC for one track; may be repeated
    #[arg(long = "min", value_name = "METRIC=V")]
    floors: Vec<Floor>,
    /// Fail if a track's primary metric is significantly lower than in this run
    #[arg(long, value_name = "RUN_DIR")]
    against: Option<PathBuf>,
    /// Check only this route; may be repeated [default: every model, or the baselines if there is no model]
    #[arg(long = "route", value_name = "R")]
    routes: Vec<String>,
    /// Check only this track; may be repeated
    #[arg(long = "track", value_name = "T")]
    tracks: Vec<TrackName>,
    /// Write the checks as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a Markdown summary for a pull request
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let evidence = Evidence::open(&args.run)?;
    super::output::caveats(&evidence.summary);
    let reference = args.against.as_deref().map(Evidence::open).transpose()?;
    if args.against.as_ref().is_some_and(|other| other.canonicalize().ok() == args.run.canonicalize().ok()) {
        super::output::warn("--against names the same run, so the gate cannot find a regression");
    }
    let rules = Rules {
        floors: &args.floors,
        reference: reference.as_ref(),
        routes: &args.routes,
        tracks: &args.tracks,
    };
    let gate = gate(&evidence, &rules)?;
    if let Some(path) = &args.junit {
        let mut xml = Vec::new();
        junit::write(&mut xml, &gate)?;
        save(path, xml)?;
    }
    if let Some(path) = &args.markdown {
        save(path, gate_markdown::render(&gate))?;
    }
    output.result(&gate, || describe(&gate))?;
    Ok(if gate.passed { Exit::Done } else { Exit::Failed })
}

/// Writes in place: the path may be a pipe or a device, which a rename would replace.
fn save(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, contents));
    written.map_err(|error| {
        hinted(
            format!("cannot write to {}: {error}", path.display()),
            "name a file in a folder that can be written",
        )
    })
}

fn describe(gate: &Gate) -> String {
    let checks = table(&["Result", "Route", "Track", "Check", "Detail"], 5, gate.checks.iter().map(line));
    let against = gate.reference.as_ref().map(|name| format!(" against {name}")).unwrap_or_default();
    format!(
        "{checks}\n\nGate {} for {}{against}: {}.",
        if gate.passed { "passed" } else { "failed" },
        gate.run,
        gate.tally()
    )
}

fn line(check: &Check) -> Vec<String> {
    let status = match check.status {
        Status::Passed => "ok",
        Status::Failed => "FAILED",
        Status::Skipped => "skipped",
    };
    let mut detail = check.fall_and_verdict.as_ref().map_or(check.detail.clone(), |parts| parts.join("\n"));
    let lost: Vec<&str> = check.lost().iter().map(|flip| flip.case.as_str()).collect();
    if !lost.is_empty() {
        detail += &format!("\nlost {}", some_of(&lost, 3));
    }
    let track = check.track.map_or("", TrackName::as_str);
    vec![status.into(), check.route.clone(), track.into(), check.name.clone(), detail]
}
