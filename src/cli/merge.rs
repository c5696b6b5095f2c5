//! `bench merge`.

use std::path::PathBuf;

use anyhow::Result;

use super::folders::report_dir;
use super::output::note;
use super::{Exit, Output, publish};
use crate::error::some_of;
use crate::journal::merge;
use crate::score::{Outcome, Scored};
use crate::text::count;

/// Join the shards of a run, then score and report it. Offline
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bench merge results/mine-*-of-3 --out results/mine")]
pub struct Args {
    #[arg(value_name = "RUN_DIR", required = true)]
    shards: Vec<PathBuf>,
    /// The folder of the joined run
    #[arg(long, value_name = "RUN_DIR")]
    out: PathBuf,
    /// Write the tables and no pages
    #[arg(long)]
    no_report: bool,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let (_lock, missing_shards) = merge::merge(&args.shards, &args.out)?;
    let scored = Scored::open(&args.out)?;
    let report = (!args.no_report).then(|| report_dir(&args.out));
    let summary = publish::publish(&scored, report.as_deref(), output)?;
    let is_complete = summary.rows.iter().all(|row| row.comparable);
    // An earlier merge may have brought the shards that were not named now.
    if !missing_shards.is_empty() && summary.rows.iter().any(|row| row.not_asked > 0) {
        note(&format!("Missing: shard {}.", some_of(&missing_shards, 20)));
    }
    for row in &scored.rows {
        let missing: Vec<&str> = row
            .trials
            .iter()
            .filter(|trial| trial.outcome == Outcome::NotAsked)
            .map(|trial| &*scored.case(trial).id)
            .collect();
        if !missing.is_empty() {
            note(&format!(
                "{} lacks {} of the {} track: {}.",
                scored.route(row).name,
                count(missing.len(), "trial"),
                row.track,
                some_of(&missing, 3)
            ));
        }
    }
    Ok(if is_complete { Exit::Done } else { Exit::Incomplete })
}
