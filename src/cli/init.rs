//! `bench init`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::json;

use super::{Exit, Output};
use crate::error::hinted;
use crate::{embedded, files};

/// Write an edition file that you can edit and run
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bench init mine.toml")]
pub struct Args {
    /// The file to write
    #[arg(value_name = "FILE", default_value = "edition.toml")]
    file: PathBuf,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let file = if args.file.is_dir() { args.file.join("edition.toml") } else { args.file };
    if file.exists() {
        return Err(hinted(format!("{} is already there", file.display()), "name another file"));
    }
    files::write(
        &file,
        embedded::text(&embedded::MANIFESTS, "starter.toml").context("the starter edition is missing")?,
    )?;
    output.result(&json!({ "edition": file.to_string_lossy() }), || {
        format!(
            "Wrote {0}. Edit it, then:\n  bench plan --edition {0}\n  bench run --edition {0}",
            file.display()
        )
    })?;
    Ok(Exit::Done)
}
