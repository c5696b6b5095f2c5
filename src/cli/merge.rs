//! `bench merge`.

use std::path::PathBuf;

use anyhow::Result;

use super::output::note;
use super::publish;
use super::{Exit, Output};
use crate::error::some_of;
use crate::operations;
use crate::score::Outcome;
use crate::text::count;

/// Join the shards of a run, and write its report
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bench merge results/mine-*-of-3 --out results/mine")]
pub struct Args {
    /// The folders of the shards
    #[arg(value_name = "RUN_DIR", required = true)]
    shards: Vec<PathBuf>,
    /// The folder for the merged run
    #[arg(long, value_name = "RUN_DIR")]
    out: PathBuf,
    /// Skip the HTML report
    #[arg(long)]
    no_report: bool,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let (published, missing_shards) = operations::publish::merge(&args.shards, &args.out, !args.no_report)?;
    publish::print(&published, output)?;
    let scored = &published.scored;
    if !missing_shards.is_empty() {
        note(&format!("Missing: shard {}.", some_of(&missing_shards, 20)));
    }
    for row in &scored.rows {
        let not_asked = row.trials.iter().filter(|trial| trial.outcome == Outcome::NotAsked);
        let missing: Vec<&str> = not_asked.map(|trial| &*scored.case(trial).id).collect();
        if !missing.is_empty() {
            let (route, trials) = (&scored.route(row).name, count(missing.len(), "trial"));
            note(&format!("{route} lacks {trials} of the {} track: {}.", row.track, some_of(&missing, 3)));
        }
    }
    Ok(if published.is_complete() { Exit::Done } else { Exit::Incomplete })
}
