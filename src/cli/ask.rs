//! `bench ask`.

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tokio_util::sync::CancellationToken;

use super::experiment::price;
use super::interrupt::Interrupts;
use super::output::{note, warn};
use super::{Exit, Output, block_on};
use crate::corpus::picture::MAX_FILE_BYTES;
use crate::edition::Named;
use crate::error::hinted;
use crate::figure;
use crate::money::{Price, Usd};
use crate::operations::ask::{Answer, Question, Screenshot, check_is_copy};
use crate::route::Keys;
use crate::track::Query;

/// Ask a model one question about one screenshot
#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("question").required(true)))]
#[command(after_help = "Exit codes:
  0  the claim is true, the element is found, the screen is clean, or the change is harmless
  1  the claim is false, the element is not found, or there is a defect
  2  bad input
  3  no valid answer

Examples:
  bench ask cart.png --route openai/gpt-6-luna --assert \"The cart holds 3 items.\"
  bench ask cart.png --route results/mine --find \"the checkout button\" --draw found.png
  bench ask after.png --route results/mine --against before.png --keep .answers --json")]
pub struct Args {
    /// A PNG, JPEG or WebP file, or `-` for standard input
    screenshot: PathBuf,
    /// Is this claim about the screen true?
    #[arg(long = "assert", value_name = "TEXT", group = "question", allow_hyphen_values = true, value_parser = words)]
    claim: Option<String>,
    /// Where is this element?
    #[arg(long, value_name = "TEXT", group = "question", allow_hyphen_values = true, value_parser = words)]
    find: Option<String>,
    /// Is something visibly broken?
    #[arg(long, group = "question")]
    defects: bool,
    /// Is the change from this earlier screenshot harmless?
    #[arg(long, value_name = "BEFORE", group = "question")]
    against: Option<PathBuf>,
    /// The model to ask: PROVIDER/MODEL, a route's name, RUN_DIR:ROUTE, or RUN_DIR for the model that the
    /// run recommends
    #[arg(long, value_name = "R")]
    route: String,
    /// The edition that defines the route
    #[arg(long, value_name = "NAME_OR_FILE")]
    edition: Option<String>,
    /// The route's price, in USD per million input and output tokens
    #[arg(long, value_name = "IN/OUT", value_parser = price)]
    price: Option<Price>,
    /// A hard cap on what this question may cost
    #[arg(long, value_name = "USD")]
    budget: Option<Usd>,
    /// Cache answers in this folder, so that asking the same question again is free
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Draw the answer on a copy of the screenshot
    #[arg(long, value_name = "FILE.png")]
    draw: Option<PathBuf>,
    /// Allow a provider's API key to be sent to this host, such as a proxy; may be repeated
    #[arg(long = "allow-host", value_name = "HOST", display_order = 800)]
    allowed_hosts: Vec<String>,
    /// Allow the route to start the program in its `command`
    #[arg(long, display_order = 801)]
    allow_command: bool,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let Args { screenshot, claim, find, against, route, edition, price, budget, keep, draw, .. } = args;
    let query = Query::of(claim, find, against.is_some());
    if is_standard_input(&screenshot) && against.as_deref().is_some_and(is_standard_input) {
        return Err(hinted(
            "standard input can hold only one of the two pictures",
            "name a file for the other",
        ));
    }
    check_is_copy(draw.as_deref(), against.as_deref().into_iter().chain([&*screenshot]))?;
    let (screen, before) = (read(&screenshot)?, against.as_deref().map(read).transpose()?);
    let mut keys = Keys::load(&args.allowed_hosts);
    keys.allows_commands = args.allow_command;
    let named = Named { routes: vec![route], price, ..Named::default() };
    let question = Question { query: query.clone(), screen, before, named, edition, budget, keep, draw };
    let question = question.prepare(&keys)?;
    question.warnings.iter().for_each(|warning| warn(warning));

    let stop = CancellationToken::new();
    let answer = block_on(async {
        let twice = Interrupts::listen()
            .twice(&stop, || note("Waiting for the reply. Press Ctrl-C again to quit now and lose it."));
        tokio::select! {
            answer = question.ask(&stop, &warn) => answer.map(Some),
            () = twice => Ok(None),
        }
    })?;
    let Some(answer) = answer.filter(|answer| answer.passed.is_some() || !stop.is_cancelled()) else {
        return Ok(Exit::Interrupted);
    };
    if let Some((problem, remedy)) = answer.problem.as_ref().zip(answer.remedy.as_ref()) {
        super::output::error(&hinted(format!("{}: {problem}", answer.route), remedy));
    }
    output.result(&answer, || describe(&query, &answer))?;
    Ok(match answer.passed {
        Some(true) => Exit::Done,
        Some(false) => Exit::Failed,
        None => Exit::Incomplete,
    })
}

fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

fn read(path: &Path) -> Result<Screenshot> {
    if !is_standard_input(path) {
        return Screenshot::read(path);
    }
    let (input, mut bytes) = (std::io::stdin(), Vec::new());
    if input.is_terminal() {
        return Err(hinted("standard input is a terminal", "pipe a picture in, or name its file"));
    }
    input.lock().take(MAX_FILE_BYTES).read_to_end(&mut bytes).context("cannot read standard input")?;
    Screenshot::new(bytes).context("standard input")
}

fn describe(query: &Query, answer: &Answer) -> String {
    let mut text = String::from(answer.passed.map_or("No valid answer", |passed| query.in_words(passed)));
    text.extend(answer.category.iter().map(|category| format!(": {}", category.replace('_', " "))));
    text.extend(answer.point.map(|[x, y]| format!(" at ({x:.0}, {y:.0})")));
    text.extend(answer.rect.map(|[left, top, right, bottom]| {
        format!(", in the box from ({left:.0}, {top:.0}) to ({right:.0}, {bottom:.0})")
    }));
    let cost = match answer.cost_usd {
        _ if answer.kept => "a kept answer, at no cost".into(),
        Some(cost) => cost.rounded(),
        None => "an unknown cost".into(),
    };
    let time =
        answer.latency_s.filter(|_| !answer.kept).map(|time| format!(", {}", figure::latency(Some(time))));
    format!("{text}.\n{}: {cost}{}", answer.route, time.unwrap_or_default())
}

/// A text may begin with a hyphen, as in "-20% is shown". A flag there means that the text was left out.
fn words(text: &str) -> Result<String, &'static str> {
    let is_flag = text.starts_with("--") && !text.contains(' ');
    if is_flag { Err("this looks like a flag; put the question's text before it") } else { Ok(text.into()) }
}
