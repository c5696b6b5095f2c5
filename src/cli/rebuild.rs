//! `bench corpus rebuild`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::json;

use super::interrupt::until_interrupted;
use super::{Exit, Output};
use crate::capture::{self, RECIPE_FILE, compare};
use crate::corpus::{CASES_FILE, Corpus};
use crate::error::hinted;
use crate::text::count;
use crate::{embedded, files};

/// Render a corpus's scenes again with Chromium, and say what differs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bench corpus rebuild corpus/pilot")]
pub struct Args {
    /// A corpus's folder that has scenes/scenes.toml, or `pilot`
    #[arg(value_name = "DIR")]
    corpus: PathBuf,
    /// Replace the frozen screens and cases with the new ones
    #[arg(long)]
    write: bool,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let (dir, name) = (source(&args, scratch.path())?, args.corpus.display());
    let frozen = match Corpus::open(&dir) {
        Ok(corpus) => Some(corpus),
        Err(_) if args.write => None,
        Err(error) if dir.join(CASES_FILE).exists() => return Err(error),
        Err(_) => return Err(hinted(format!("{name} is not frozen yet"), "add --write to freeze it")),
    };
    let out = scratch.path().join("rendered");
    if until_interrupted(capture::render(&dir, &out))?.is_none() {
        return Ok(Exit::Interrupted);
    }
    let rendered = Corpus::open(&out)?;
    let differences = match &frozen {
        Some(frozen) => compare::differences(frozen, &rendered)?,
        None => vec!["everything is new".into()],
    };
    let written = args.write && !differences.is_empty();
    if written {
        compare::adopt(&rendered, frozen.as_ref(), &dir)?;
    }
    let browser = |corpus: &Corpus| corpus.manifest.renderer.get("browser").cloned().unwrap_or_default();
    let (then, now) = (frozen.as_ref().map(browser), browser(&rendered));
    let result = json!({
        "same": differences.is_empty(),
        "written": written,
        "differences": differences,
        "frozen_with": then,
        "rendered_with": now,
    });
    output.result(&result, || {
        let (screens, cases) = (rendered.manifest.screens.len(), rendered.cases.len());
        if differences.is_empty() {
            return format!(
                "{name} renders the same: {}, {}.",
                count(screens, "screen"),
                count(cases, "case")
            );
        }
        let mut text =
            format!("{name} has {}:\n  {}", count(differences.len(), "difference"), differences.join("\n  "));
        if let Some(then) = then.as_ref().filter(|then| **then != now) {
            text += &format!("\nIt was frozen with {then}, and this is {now}.");
        }
        text + if written {
            "\nThe new rendering is now the corpus."
        } else {
            "\nNothing was changed; --write adopts them."
        }
    })?;
    Ok(if differences.is_empty() || written { Exit::Done } else { Exit::Failed })
}

/// The folder to render. The built-in pilot is unpacked into `scratch`.
fn source(args: &Args, scratch: &Path) -> Result<PathBuf> {
    if args.corpus.join(RECIPE_FILE).exists() {
        if args.write {
            files::writable_dir(&args.corpus)?;
        }
        return Ok(args.corpus.clone());
    }
    if args.corpus != Path::new("pilot") {
        return Err(hinted(
            format!("{} has no {RECIPE_FILE}", args.corpus.display()),
            "to renew a captured, generated or imported corpus, run the command that made it again",
        ));
    }
    if args.write {
        return Err(hinted(
            "the built-in pilot cannot be changed",
            "name its folder in a checkout: corpus/pilot",
        ));
    }
    embedded::PILOT.extract(scratch).context("cannot unpack the pilot")?;
    Ok(scratch.into())
}
