//! `bench generate`.

use std::path::PathBuf;

use anyhow::Result;

use super::capture::{progress, report};
use super::interrupt::until_interrupted;
use super::{Exit, Output};
use crate::capture::{self, Recipe};

/// Make a labelled corpus of synthetic pages from a seed
#[derive(clap::Args)]
#[command(
    after_help = "Needs Chromium or Chrome.\n\nExample:\n  bench generate --seed my-private-seed --scenes 50 --out fresh"
)]
pub struct Args {
    /// Any text. Keep it private to get a test set that no model has seen
    #[arg(long)]
    seed: String,
    /// The number of pages. Each gives about 32 cases
    #[arg(long, value_name = "N", default_value_t = 200)]
    scenes: usize,
    /// A new or empty folder for the corpus
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let recipe = Recipe { seed: args.seed, scenes: args.scenes, with_claims: true };
    let made = until_interrupted(capture::generate(&recipe, &args.out, &progress("scenes")?))?;
    report(made, &args.out, output)
}
