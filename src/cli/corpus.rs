//! `bench corpus`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Exit, Output, rebuild, review};
use crate::corpus::Corpus;
use crate::corpus::verify::verify;
use crate::text::count;

/// Check, review, export or rebuild a corpus
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  bench corpus verify pilot")]
pub enum Command {
    /// Check that a corpus's files are unaltered and its labels are consistent
    #[command(after_help = "Example:\n  bench corpus verify corpus/my-app")]
    Verify {
        /// A corpus's folder, or `pilot`
        #[arg(value_name = "DIR")]
        corpus: String,
    },
    /// Export a corpus as a Hugging Face data set
    #[command(after_help = "Example:\n  bench corpus export corpus/my-app --out my-app-dataset")]
    Export {
        /// A corpus's folder, or `pilot`
        #[arg(value_name = "DIR")]
        corpus: String,
        /// A new or empty folder for the data set
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    Rebuild(rebuild::Args),
    Review(review::Args),
}

pub fn run(command: Command, output: Output) -> Result<Exit> {
    match command {
        Command::Verify { corpus } => check(&corpus, output),
        Command::Export { corpus, out } => export(&corpus, &out, output),
        Command::Rebuild(args) => rebuild::run(args, output),
        Command::Review(args) => review::run(args, output),
    }
}

fn export(name: &str, out: &Path, output: Output) -> Result<Exit> {
    let corpus = Corpus::find(name, Path::new(""))?;
    crate::export::dataset::write(&corpus, out)?;
    let (cases, dir) = (corpus.cases.len(), out.display().to_string());
    output.result(&serde_json::json!({"cases": cases, "dir": dir}), || {
        let cases = count(cases, "case");
        format!("Exported {cases} to {dir}.\nNext, in Python: datasets.load_dataset({dir:?}, split=\"test\")")
    })?;
    Ok(Exit::Done)
}

fn check(name: &str, output: Output) -> Result<Exit> {
    let corpus = match Corpus::find(name, Path::new("")) {
        Ok(corpus) => corpus,
        // A faulty line in a corpus is what this command is there to find.
        Err(error) if Path::new(name).join(crate::corpus::CASES_FILE).exists() => {
            super::output::error(&error);
            return Ok(Exit::Failed);
        }
        Err(error) => return Err(error),
    };
    let verified = verify(&corpus);
    output.result(&verified, || match verified.faults.len() {
        0 => format!(
            "{name} is sound: {}, {}, {}.",
            count(verified.screens, "screen"),
            count(verified.pairs, "pair"),
            count(verified.cases, "case")
        ),
        number => format!("{name} has {}:\n  {}", count(number, "fault"), verified.faults.join("\n  ")),
    })?;
    Ok(if verified.sound { Exit::Done } else { Exit::Failed })
}
