//! `bench verify`.

use std::path::PathBuf;

use anyhow::Result;

use super::output::note;
use super::{Exit, Output};
use crate::operations::verify::{Verification, verify};
use crate::text::count;

/// Check that a run's figures follow from its stored replies
#[derive(clap::Args)]
#[command(
    after_help = "Names any file that was altered, and exits with 1.\n\nExample:\n  bench verify results/pilot"
)]
pub struct Args {
    /// The run to check
    #[arg(value_name = "RUN_DIR")]
    run: PathBuf,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let verification = verify(&args.run)?;
    let Verification { faults, checked, .. } = &verification;
    verification.remark.iter().for_each(|remark| note(remark));
    let run = args.run.display();
    output.result(&verification, || match faults.len() {
        0 => format!("{run} verifies: {}.", checked.join(", ")),
        number => {
            format!("{run} does not verify, for {}:\n  {}", count(number, "reason"), faults.join("\n  "))
        }
    })?;
    Ok(if faults.is_empty() { Exit::Done } else { Exit::Failed })
}
