//! `bench corpus review`.

use std::path::PathBuf;

use anyhow::Result;

use super::output::warn;
use super::{Exit, Output};
use crate::capture::{Reviewed, SHEET_FILE, review};
use crate::text::count;

/// Write a page for checking a corpus's labels, or apply the review saved from it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  bench corpus review my-app
  bench corpus review my-app ~/Downloads/review.json")]
pub struct Args {
    /// A corpus's folder
    #[arg(value_name = "DIR")]
    corpus: PathBuf,
    /// The review.json to apply. Without it, the command writes the page, DIR/sheet.html
    #[arg(value_name = "FILE")]
    review: Option<PathBuf>,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let reviewed = review(&args.corpus, args.review.as_deref())?;
    reviewed.conflicts.iter().chain(&reviewed.warnings).for_each(|warning| warn(warning));
    output.result(&reviewed, || describe(&args, &reviewed))?;
    Ok(if reviewed.conflicts.is_empty() { Exit::Done } else { Exit::Incomplete })
}

fn describe(args: &Args, reviewed: &Reviewed) -> String {
    let Reviewed { excluded, restored, corrected, added, .. } = reviewed;
    let done = [(excluded, "excluded"), (restored, "restored"), (corrected, "corrected"), (added, "added")];
    let done = done.iter().filter(|(ids, _)| !ids.is_empty());
    let done: Vec<String> = done.map(|(ids, verb)| format!("{} {verb}", count(ids.len(), "case"))).collect();
    let applied = match (&args.review, done.is_empty()) {
        (None, _) => String::new(),
        (Some(_), true) => "The review changes nothing.\n".into(),
        (Some(_), false) => format!("Applied: {}.\n", done.join(", ")),
    };
    format!(
        "{applied}{} has {} in use and {} excluded.\nCheck them: {}",
        args.corpus.display(),
        count(reviewed.cases_in_use, "case"),
        reviewed.cases_excluded,
        args.corpus.join(SHEET_FILE).display()
    )
}
