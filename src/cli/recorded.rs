//! `bench import playwright` and `bench import appium`, which take none of the flags of a table.

use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgMatches, FromArgMatches, Subcommand};
use regex::Regex;

use super::capture::{progress, report};
use super::{Exit, Output, import};
use crate::import::{appium, playwright};

#[derive(Subcommand)]
pub enum Tool {
    /// Make grounding cases from the clicks and fills in Playwright traces
    #[command(after_help = "Example:\n  bench import playwright test-results --out my-app")]
    Playwright {
        /// Trace files (.zip), or folders that contain them
        #[arg(required = true, value_name = "TRACE")]
        traces: Vec<PathBuf>,
        /// A new or empty folder for the corpus
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// Do not paint over typed text that matches this pattern. Passwords are always painted over
        #[arg(long, value_name = "REGEX")]
        reveal: Vec<Regex>,
    },
    /// Make grounding and presence cases from Android and iOS screenshots and view hierarchies
    #[command(after_help = "Example:\n  bench import appium screens --out my-app")]
    Appium {
        /// A folder with NAME.png and NAME.xml for each screen
        #[arg(value_name = "DIR")]
        screens: PathBuf,
        /// A new or empty folder for the corpus
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
}

/// The arguments of `bench import`: a test tool's, or those of a format of annotations.
pub enum Import {
    Recorded(Tool),
    Annotated(Box<import::Args>),
}

impl FromArgMatches for Import {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        match matches.subcommand() {
            Some(_) => Tool::from_arg_matches(matches).map(Self::Recorded),
            None => FromArgMatches::from_arg_matches(matches).map(Self::Annotated),
        }
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}

impl clap::Args for Import {
    fn augment_args(command: clap::Command) -> clap::Command {
        Tool::augment_subcommands(import::Args::augment_args(command))
            .about("Make a corpus from a benchmark, a table or test recordings")
            .args_conflicts_with_subcommands(true)
            .subcommand_negates_reqs(true)
            .disable_help_subcommand(true)
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

pub fn run(args: Import, output: Output) -> Result<Exit> {
    let (made, out) = match args {
        Import::Annotated(args) => return import::run(*args, output),
        Import::Recorded(Tool::Playwright { traces, out, reveal }) => {
            (playwright::import(&traces, &reveal, &out, &progress("traces")?)?, out)
        }
        Import::Recorded(Tool::Appium { screens, out }) => {
            (appium::import(&screens, &out, &progress("screens")?)?, out)
        }
    };
    report(Some(made), &out, output)
}
