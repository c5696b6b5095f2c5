//! `bench import`.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use super::output::{note, warn};
use super::{Exit, Output};
use crate::error::some_of;
use crate::import::starter::{Starter, Written};
use crate::import::{self, Imported, Job};
use crate::text::count;

const MOST_SKIPS_SHOWN: usize = 10;
/// How often a log gets a line of progress.
const PLAIN_INTERVAL: Duration = Duration::from_secs(2);

/// Make a corpus of a public benchmark, or of your own table
#[derive(clap::Args)]
#[command(after_help = "Examples:
  bench import screenspot-pro ScreenSpot-Pro --out corpus/pro
  bench import table labels.csv --box bbox --box-form xywh --box-units pixels --out corpus/mine")]
pub struct Args {
    #[command(flatten)]
    job: Job,
    #[command(flatten)]
    starter: Starter,
}

pub fn run(Args { job, starter }: Args, output: Output) -> Result<Exit> {
    let progress = Mutex::new(Progress::new()?);
    let step = move |total| progress.lock().into_iter().for_each(|mut progress| progress.step(total as u64));
    let imported = import::import(&job, &step)?;
    drop(step);
    imported.skipped.iter().take(MOST_SKIPS_SHOWN).for_each(|fault| warn(&format!("skipped {fault}")));
    if imported.skipped.len() > MOST_SKIPS_SHOWN {
        warn(&format!("skipped {} more; corpus.json lists all", imported.skipped.len() - MOST_SKIPS_SHOWN));
    }
    imported.warnings.iter().for_each(|warning| warn(warning));
    let dir = job.out.display();
    let next = match starter.write(&job.out, &imported)? {
        _ if imported.without_image > 0 => {
            let screens = count(imported.without_image, "screen");
            warn(&format!("no image was found for {screens}; a run needs them, so name them with --images"));
            format!("bench score --corpus {dir} --predictions FILE --name RUN")
        }
        Some(Written::Ready(file)) => format!("bench run --edition {}", file.display()),
        Some(Written::Kept(file)) => {
            warn(&format!("{} is left as it is; remove it to have it written anew", file.display()));
            format!("bench run --edition {}", file.display())
        }
        None => {
            format!("name {dir} as an edition's corpus, or import with --model and --base-url to get one")
        }
    };
    output.result(&imported, || format!("{}\nNext: {next}", describe(&imported, &job)))?;
    Ok(Exit::Done)
}

fn describe(imported: &Imported, job: &Job) -> String {
    let (cases, screens) = (count(imported.cases, "case"), count(imported.screens, "screen"));
    let mut text = format!("Imported {}: {cases} on {screens}, in {}.", imported.name, job.out.display());
    if !imported.skipped.is_empty() {
        text += &format!(" Skipped {}.", count(imported.skipped.len(), "faulty row"));
    }
    if !imported.tags.is_empty() {
        text += &format!("\nTags: {}", some_of(&Vec::from_iter(&imported.tags), 20));
    }
    text
}

/// A bar on a terminal, and plain lines elsewhere. It starts again for each Parquet file.
struct Progress {
    bar: ProgressBar,
    last_line: Instant,
}

impl Progress {
    fn new() -> Result<Self> {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} images, {eta} left")?;
        Ok(Self { bar: ProgressBar::new(0).with_style(style), last_line: Instant::now() })
    }

    fn step(&mut self, total: u64) {
        if self.bar.length().is_some_and(|length| length != total || length == self.bar.position()) {
            self.bar.set_length(total);
            self.bar.reset();
        }
        self.bar.inc(1);
        let done = self.bar.position();
        if self.bar.is_hidden() && (done == total || self.last_line.elapsed() > PLAIN_INTERVAL) {
            note(&format!("{done}/{total} images"));
            self.last_line = Instant::now();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
