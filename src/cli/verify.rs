//! `bench verify`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use super::folders::report_dir;
use super::output::note;
use super::{Exit, Output};
use crate::export::verify;
use crate::journal::{Run, RunInfo};
use crate::report;
use crate::score::Scored;
use crate::summary::Summary;
use crate::text::count;

/// Recompute every published figure from the journal, and name what was altered. Offline
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bench verify results/pilot")]
pub struct Args {
    #[arg(value_name = "RUN_DIR")]
    run: PathBuf,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let info = Run::read_info(&args.run)?;
    let mut faults = verify::altered_inputs(&args.run, &info);
    let mut checked = vec!["journal", "plan", "cases", "screens", "prompts", "tables"];
    match Scored::open(&args.run) {
        Ok(scored) => {
            let summary = Summary::of(&scored);
            faults.extend(verify::altered_screens(&scored));
            faults.extend(verify::altered_tables(&scored, &summary)?);
            let pages = report_dir(&args.run);
            // Pages show all of the above, so after a fault there they would only repeat it.
            if faults.is_empty() && can_check(&pages, &info) {
                let fresh = tempfile::tempdir()?;
                report::write(&[(&scored, &summary)], fresh.path())?;
                faults.extend(verify::altered_pages(&pages, fresh.path())?);
                checked.push("pages");
            }
        }
        Err(error) => faults.push(format!("{error:#}")),
    }
    output.result(&json!({ "verified": faults.is_empty(), "checked": checked, "faults": faults }), || {
        match faults.len() {
            0 => format!("{} verifies: {}.", args.run.display(), checked.join(", ")),
            number => format!(
                "{} does not verify, for {}:\n  {}",
                args.run.display(),
                count(number, "reason"),
                faults.join("\n  ")
            ),
        }
    })?;
    Ok(if faults.is_empty() { Exit::Done } else { Exit::Failed })
}

fn can_check(pages: &Path, info: &RunInfo) -> bool {
    let (exists, is_ours) = (pages.join("index.html").exists(), info.is_of_this_version());
    if exists && !is_ours {
        note(&format!(
            "The pages are not checked: bench {} may have laid them out otherwise.",
            info.bench_version
        ));
    }
    exists && is_ours
}
