//! `bench doctor`.

use anyhow::Result;

use super::experiment::RouteArgs;
use super::output::warn;
use super::{Exit, Output};
use crate::edition::Selection;
use crate::operations::doctor::{Check, Status, doctor};

/// Check API keys, endpoints, model names and Chromium
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  bench doctor\n  bench doctor --edition mine.toml --vision")]
pub struct Args {
    #[command(flatten)]
    route_args: RouteArgs,
    /// Also check that each model can see images, by sending it four small ones. You pay for these requests
    #[arg(long)]
    vision: bool,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let edition = args.route_args.edition()?;
    let selection = Selection { routes: edition.expand(&args.route_args.routes), ..Selection::default() };
    edition.assumptions(&selection).iter().for_each(|warning| warn(warning));
    let keys = args.route_args.keys();
    let checks = doctor(&edition, &selection.routes, &keys, args.vision)?;
    output.result(&checks, || describe(&checks))?;
    Ok(if checks.iter().any(|check| check.status == Status::Failed) { Exit::Failed } else { Exit::Done })
}

fn describe(checks: &[Check]) -> String {
    let width = checks.iter().map(|check| check.name.chars().count()).max().unwrap_or(0);
    let mut text = String::new();
    for Check { status, name, detail, remedy, .. } in checks {
        text += &format!("{:8}{name:width$}  {detail}\n", crate::text::spelling(status));
        text.extend(remedy.iter().map(|remedy| format!("{:8}{:width$}  hint: {remedy}\n", "", "")));
    }
    text
}
