//! `bench capture`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::builder::RangedU64ValueParser;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::interrupt::until_interrupted;
use super::{Exit, Output, output};
use crate::browser::StorageState;
use crate::browser::{Theme, View, Viewport};
use crate::capture::live::{self, Event, Job, List, Steps};
use crate::capture::{MOST_DEFECTS, Made, SHEET_FILE};
use crate::corpus::EDITION_FILE;
use crate::route::Keys;
use crate::text::count;

/// Make a labelled corpus from your own web pages
#[derive(clap::Args)]
#[command(
    after_help = "Needs Chromium or Chrome.\n\nExamples:\n  bench capture http://localhost:3000/ --crawl 20 --out my-app\n  bench capture http://localhost:3000/settings --add --out my-app\n  bench capture storybook-static --storybook --out my-parts"
)]
pub struct Args {
    /// URLs or HTML files
    #[arg(required = true, value_name = "URL_OR_FILE")]
    pages: Vec<String>,
    /// The folder for the corpus. It must be new or empty, unless you use --add
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Follow same-origin links, and capture N pages with different layouts. Requests that write, such as
    /// POST, are blocked
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=10_000))]
    crawl: Option<usize>,
    /// Capture the pages in a sitemap. Give the sitemap, or a site that has a sitemap.xml
    #[arg(long)]
    sitemap: bool,
    /// Capture every story of a Storybook. Give its URL, or the folder of its build
    #[arg(long, conflicts_with_all = ["crawl", "sitemap"])]
    storybook: bool,
    /// Add to the corpus in --out, keeping its cases and your corrections
    #[arg(long)]
    add: bool,
    /// A window size; may be repeated
    #[arg(long, value_name = "WxH", value_delimiter = ',', default_values_t = [Viewport::DESKTOP, Viewport::MOBILE])]
    viewport: Vec<Viewport>,
    /// The browser's preferred colour scheme; may be repeated
    #[arg(long, value_delimiter = ',', default_value = "light")]
    theme: Vec<Theme>,
    /// The device scale factor, 1 or 2
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=2))]
    scale: u32,
    /// The maximum number of grounding cases per screen
    #[arg(long, value_name = "N", default_value_t = 40, value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    targets: usize,
    /// The maximum number of defects to inject per screen; 18 gives every category at every strength
    #[arg(long, value_name = "N", default_value_t = 6, value_parser = RangedU64ValueParser::<usize>::new().range(0..=MOST_DEFECTS as u64))]
    defects: usize,
    /// Log in with a storage state file that Playwright saved
    #[arg(long, value_name = "FILE")]
    storage_state: Option<PathBuf>,
    /// A TOML file of steps that log in ([[login]]), prepare each page ([[step]]) or open a dialog or
    /// menu ([[state]])
    #[arg(long, value_name = "FILE")]
    steps: Option<PathBuf>,
    /// Hide the elements that match this CSS selector; may be repeated
    #[arg(long, value_name = "SELECTOR")]
    hide: Vec<String>,
    /// Paint over the elements that match this CSS selector; may be repeated
    #[arg(long, value_name = "SELECTOR")]
    mask: Vec<String>,
    /// How long a page may take to load (30 at most), and then to settle
    #[arg(long, value_name = "SECONDS", default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..=600))]
    timeout: u64,
    /// The random seed for choosing targets, absent labels and defects
    #[arg(long, default_value = "0")]
    seed: String,
    /// How many pages to open at once [default: twice the cores, and at most 8]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=32))]
    tabs: Option<usize>,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let mut views = Vec::new();
    for &viewport in &args.viewport {
        for &theme in &args.theme {
            let view = View { viewport, theme, scale: args.scale };
            if !views.contains(&view) {
                views.push(view);
            }
        }
    }
    let steps = |file| Steps::read(file, &Keys::load(&[]));
    let job = Job {
        given: args.pages,
        list: args.sitemap.then_some(List::Sitemap).or(args.storybook.then_some(List::Storybook)),
        crawl: args.crawl,
        add: args.add,
        views,
        storage: args.storage_state.as_deref().map(StorageState::read).transpose()?.unwrap_or_default(),
        steps: args.steps.as_deref().map(steps).transpose()?.unwrap_or_default(),
        hide: args.hide,
        mask: args.mask,
        targets: args.targets,
        defects: args.defects,
        timeout: Duration::from_secs(args.timeout),
        seed: args.seed,
        tabs: args.tabs.unwrap_or_else(live::usual_tabs),
    };
    job.storage.warning().into_iter().for_each(output::warn);
    let progress = progress("views")?;
    let tell = move |event: Event<'_>| match event {
        Event::Note(note) => output::note(note),
        Event::Warning(warning) => output::warn(warning),
        Event::Progress { total: 0, .. } => {}
        Event::Progress { done, total } => progress(done, total),
    };
    let made = until_interrupted(live::capture(&job, &args.out, &tell))?;
    drop(tell);
    report(made, &args.out, output)
}

/// A bar on a terminal, and elsewhere a line for each tenth of the work.
pub(super) fn progress(noun: &'static str) -> Result<impl Fn(usize, usize) + Sync> {
    let style = ProgressStyle::with_template("{bar:32} {pos}/{len} {msg}, {eta} left")?;
    let bar =
        ProgressBar::no_length().with_style(style).with_message(noun).with_finish(ProgressFinish::AndClear);
    Ok(move |done: usize, total: usize| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
        if bar.is_hidden() && (done == total || done.is_multiple_of(total.div_ceil(10))) {
            output::note(&format!("{done}/{total} {noun}"));
        }
    })
}

/// Says what was made in `out`; `None` is a capture that was interrupted.
pub(super) fn report(made: Option<Made>, out: &Path, output: Output) -> Result<Exit> {
    let Some(made) = made else { return Ok(Exit::Interrupted) };
    for warning in &made.warnings {
        output::warn(warning);
    }
    for failure in &made.failures {
        output::note(&format!("failed: {failure}"));
    }
    output.result(&made, || {
        let tracks: Vec<String> =
            made.cases.iter().map(|(track, cases)| format!("{cases} {track}")).collect();
        let added = match made.added {
            Some(0) => "Nothing was added: no view is new. ".into(),
            Some(added) => format!("Added {}. ", count(added, "case")),
            None => String::new(),
        };
        format!(
            "{added}{} has {} on {}: {}.\n{}Check them:  {}\nRun them:    bench run --edition {}",
            out.display(),
            count(made.cases.values().sum(), "case"),
            count(made.screens, "screen"),
            tracks.join(", "),
            made.left_out.sentence().map_or(String::new(), |sentence| sentence + "\n"),
            out.join(SHEET_FILE).display(),
            out.join(EDITION_FILE).display(),
        )
    })?;
    Ok(if made.failures.is_empty() { Exit::Done } else { Exit::Incomplete })
}
