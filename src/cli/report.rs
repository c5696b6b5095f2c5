//! `bench report`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::folders::report_dir;
use super::{Exit, Output};
use crate::report;
use crate::score::Scored;
use crate::summary::Summary;

/// Rebuild the pages of a run, or one site of several with each route's history. Offline
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  bench report results/pilot\n  bench report results/weekly-* --out site")]
pub struct Args {
    #[arg(value_name = "RUN_DIR", required = true)]
    runs: Vec<PathBuf>,
    /// The site's folder [default: reports/RUN beside results/RUN; reports/history for several]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let scored: Vec<Scored> = args.runs.iter().map(|dir| Scored::open(dir)).collect::<Result<_>>()?;
    let summaries: Vec<Summary> = scored.iter().map(Summary::of).collect();
    let out = args.out.unwrap_or_else(|| match &args.runs[..] {
        [run] => report_dir(run),
        _ => PathBuf::from("reports").join("history"),
    });
    report::write(&scored.iter().zip(&summaries).collect::<Vec<_>>(), &out)?;
    let page = out.join("index.html");
    output.result(&json!({ "report": page.to_string_lossy() }), || format!("Report: {}", page.display()))?;
    Ok(Exit::Done)
}
