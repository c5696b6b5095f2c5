//! `bench report`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::output::warn;
use super::{Exit, Output};
use crate::operations::publish;

/// Build the HTML report of one run, or of several together
#[derive(clap::Args)]
#[command(
    after_help = "Several runs on one corpus give a history. Runs on different corpora give a table of routes by benchmarks.\n\n\
    Examples:\n  bench report results/pilot\n  bench report results/weekly-* --out site"
)]
pub struct Args {
    /// The folders of one or more runs
    #[arg(value_name = "RUN_DIR", required = true)]
    runs: Vec<PathBuf>,
    /// The folder for the report [default: reports/RUN, or reports/history for several runs]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let (page, warnings) = publish::report(&args.runs, args.out)?;
    warnings.iter().for_each(|warning| warn(warning));
    output.result(&json!({ "report": page.to_string_lossy() }), || format!("Report: {}", page.display()))?;
    Ok(Exit::Done)
}
