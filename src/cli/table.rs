//! `bench table`.

use std::path::PathBuf;

use anyhow::Result;

use super::output::note;
use super::{Exit, Output};
use crate::export::table::grid::Style;
use crate::export::table::{self, Format};
use crate::operations::table::TableRequest;
use crate::track::TrackName;

/// Print scores as a Markdown, LaTeX or CSV table
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  bench table results/* --by corpus\n  bench table results/ablation --by max_image_side\n  bench table results/pro --by group,ui_type --intervals --cost --format latex"
)]
pub struct Args {
    /// The folders of one or more runs
    #[arg(required = true, value_name = "RUN_DIR")]
    runs: Vec<PathBuf>,
    /// What to use as columns: `corpus`, a swept setting, or a tag of the cases
    #[arg(long, value_name = "KEY", value_delimiter = ',')]
    by: Vec<String>,
    #[arg(long, default_value = "markdown")]
    format: Format,
    /// Print only this track [default: every track that has the tags and the metric]
    #[arg(long)]
    track: Option<TrackName>,
    /// Print a table for each of these accuracy or IoU columns of leaderboard.csv [default: the track's
    /// primary metric]
    #[arg(long = "metric", value_name = "NAME", value_delimiter = ',')]
    metrics: Vec<String>,
    /// Add 95% confidence intervals. CSV always has them
    #[arg(long)]
    intervals: bool,
    /// Add each route's cost per 1,000 cases
    #[arg(long)]
    cost: bool,
    /// The number of decimals, from 0 to 4. CSV is never rounded
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(..=4))]
    digits: u8,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let style = Style { intervals: args.intervals, cost: args.cost, digits: args.digits.into() };
    let (tables, summaries) =
        TableRequest { by: args.by, track: args.track, metrics: args.metrics }.tables(&args.runs)?;
    for summary in &summaries {
        let run = if summaries.len() > 1 { format!("{}: ", summary.run) } else { String::new() };
        summary.notes.iter().for_each(|remark| note(&format!("note: {run}{remark}")));
        super::output::caveats(summary);
    }
    let is_mixed = summaries.iter().any(|summary| summary.corpus != summaries[0].corpus);
    if is_mixed && tables.iter().all(|table| !table.axes.by_corpus) {
        note("note: These runs are on several corpora. `--by corpus` gives each a column.");
    }
    let text = table::render(&tables, args.format, style)?;
    output.result(&tables, || text)?;
    Ok(Exit::Done)
}
