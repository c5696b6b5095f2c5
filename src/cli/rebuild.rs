//! `bench corpus rebuild`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::interrupt::until_interrupted;
use super::{Exit, Output};
use crate::capture::{Rebuilt, rebuild};
use crate::text::count;

/// Render a corpus's pages again with Chromium, and list any differences
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bench corpus rebuild corpus/pilot")]
pub struct Args {
    /// A corpus's folder that has scenes/scenes.toml, or `pilot`
    #[arg(value_name = "DIR")]
    corpus: PathBuf,
    /// Replace the stored screens and cases with the new ones
    #[arg(long)]
    write: bool,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let Some(rebuilt) = until_interrupted(rebuild(&args.corpus, args.write))? else {
        return Ok(Exit::Interrupted);
    };
    output.result(&rebuilt, || describe(&args.corpus, &rebuilt))?;
    Ok(if rebuilt.same || rebuilt.written { Exit::Done } else { Exit::Failed })
}

fn describe(corpus: &Path, rebuilt: &Rebuilt) -> String {
    let (name, Rebuilt { differences, rendered_with: now, .. }) = (corpus.display(), rebuilt);
    if rebuilt.same {
        let (screens, cases) = (count(rebuilt.screens, "screen"), count(rebuilt.cases, "case"));
        return format!("{name} renders the same: {screens}, {cases}.");
    }
    let mut text =
        format!("{name} has {}:\n  {}", count(differences.len(), "difference"), differences.join("\n  "));
    if let Some(then) = rebuilt.frozen_with.as_ref().filter(|then| *then != now) {
        text += &format!("\nIt was frozen with {then}, and this is {now}.");
    }
    text + if rebuilt.written {
        "\nThe new rendering is now the corpus."
    } else {
        "\nNothing was changed; --write adopts them."
    }
}
