//! `bench score`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::publish;
use super::{Exit, Output};
use crate::corpus::Corpus;
use crate::geometry::Convention;
use crate::money::Usd;
use crate::operations::predictions::{self, Runs};
use crate::operations::publish::Published;
use crate::operations::score;
use crate::predictions::ColumnNames;
use crate::score::revise::Rereading;
use crate::track::reader::ReaderName;

/// Score a run again, or score answers from another program
#[derive(clap::Args)]
#[command(after_help = "Examples:
  bench score results/pilot
  bench score results/pilot --route mine --coordinates pixels
  bench score --corpus pro --predictions answers.jsonl --name mine --reader qwen
  bench score --corpus corpora --predictions Ours=ours.json published/*.jsonl --name paper --reader auto")]
pub struct Args {
    /// The run to score again
    #[arg(value_name = "RUN_DIR", required_unless_present = "predictions", conflicts_with_all = ["predictions", "name", "out", "columns"])]
    run: Option<PathBuf>,
    /// With --predictions, their corpus or a folder of corpora. With a run, a corpus that has corrected
    /// labels
    #[arg(long = "corpus", value_name = "DIR")]
    corpora: Vec<String>,
    /// Files of answers to score, each as one route. `-` reads standard input
    #[arg(long, value_name = "[ROUTE=]FILE", num_args = 1.., requires_all = ["corpora", "name"])]
    predictions: Vec<PathBuf>,
    /// The name of the run to make from the predictions
    #[arg(long, value_name = "RUN")]
    name: Option<String>,
    /// The folder in which to write that run's results/RUN and reports/RUN [default: .]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Read coordinates in this convention
    #[arg(long, value_name = "C")]
    coordinates: Option<Convention>,
    /// Parse answers in this format
    #[arg(long, value_name = "R")]
    reader: Option<ReaderName>,
    /// The regular expression for --reader regex
    #[arg(long, value_name = "REGEX")]
    pattern: Option<String>,
    /// How the model resized its images, as in factor=32,max_pixels=1003520
    #[arg(long, value_name = "KEY=N,…", value_parser = resize)]
    resize: Option<toml::Table>,
    /// Apply --coordinates, --reader, --pattern and --resize to this route; may be repeated
    #[arg(long = "route", value_name = "R", conflicts_with = "predictions")]
    routes: Vec<String>,
    /// Skip the HTML report
    #[arg(long)]
    no_report: bool,
    #[command(flatten)]
    columns: ColumnArgs,
}

#[derive(clap::Args)]
#[group(id = "columns")]
#[command(next_help_heading = "Columns of the predictions, if their names are not recognised")]
struct ColumnArgs {
    /// The model's raw answer
    #[arg(long, value_name = "COLUMN")]
    text: Option<String>,
    /// The predicted point
    #[arg(long, value_name = "COLUMN")]
    point: Option<String>,
    /// The predicted box
    #[arg(long = "box", value_name = "COLUMN")]
    rect: Option<String>,
    /// The case's id
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,
    /// The screenshot's name, used to find the case of a row that has no id
    #[arg(long, value_name = "COLUMN")]
    image: Option<String>,
    /// The instruction, also used to find the case
    #[arg(long, value_name = "COLUMN")]
    instruction: Option<String>,
    /// The true box, also used to find the case
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// The sample's number, if a case has several answers
    #[arg(long, value_name = "COLUMN")]
    sample: Option<String>,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let Args { coordinates, reader, .. } = args;
    let (pattern, resize) = (args.pattern.as_deref(), args.resize.as_ref());
    let reading = Rereading { routes: &args.routes, coordinates, reader, pattern, resize };
    if let Some(dir) = &args.run {
        ensure!(
            args.corpora.len() <= 1,
            "a run can take corrected labels from only one corpus, so give --corpus once"
        );
        let truth = args.corpora.first().map(|name| Corpus::find(name, Path::new(""))).transpose()?;
        publish::print(&score::rescore(dir, &reading, truth.as_ref(), !args.no_report)?, output)?;
        return Ok(Exit::Done);
    }
    let ColumnArgs { text, point, rect, id, image, instruction, target, sample } = args.columns;
    let name = args.name.as_deref().context("--predictions needs --corpus and --name")?;
    let runs = predictions::score(&predictions::Job {
        files: &args.predictions,
        corpora: &args.corpora,
        columns: ColumnNames { text, point, rect, id, image, instruction, target, sample },
        reading: &reading,
        out: &args.out.unwrap_or_default(),
        name,
        with_pages: !args.no_report,
    })?;
    let is_complete = match runs {
        Runs::One(run) => publish::print(&run, output).map(|()| run.is_complete())?,
        Runs::Several(runs, page) => {
            publish::print_suite(name, &Vec::from_iter(&runs), page.as_deref(), (None, Usd::ZERO), output)?;
            runs.iter().all(Published::is_complete)
        }
    };
    Ok(if is_complete { Exit::Done } else { Exit::Incomplete })
}

/// Reads `--resize`, which has the keys of a route's `resize`.
fn resize(written: &str) -> Result<toml::Table, String> {
    toml::from_str(&written.replace(',', "\n")).map_err(|error| error.message().to_owned())
}
