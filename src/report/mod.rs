//! The static site. Lays out figures that are computed elsewhere.
//!
//! Its bytes follow from the runs alone: no clock, no absolute path, no order of a hash map.

mod bars;
mod benchmarks;
mod breakdowns;
mod charts;
mod drawing;
mod explorer;
mod folder;
mod gallery;
mod history;
mod labels;
mod leaderboard;
mod model;
mod overview;
mod pages;
mod parts;
mod pictures;
pub mod replay;
mod row;
mod scatter;
mod sentences;
mod setup;
mod site_run;
mod suspects;
mod templates;

use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use crate::journal::RUN_FILE;
use crate::score::Scored;
use crate::summary::{Summary, table};
use crate::{export, files};
use folder::Folder;
use pages::Pages;
use pictures::Pictures;
use site_run::SiteRun;

/// Refuses a folder that cannot be written, or has a user's file where every run's site has one.
/// [`write`] also checks the files whose names depend on the run.
pub fn check_folder(dir: &Path) -> Result<()> {
    let pages = ["index.html", "cases.html", "data/cases.js", "data/answers-0.js"].map(String::from);
    let downloads = export::TABLES.iter().chain([&RUN_FILE]).map(|name| format!("downloads/{name}"));
    Folder::open(dir)?.check(pages.into_iter().chain(downloads).chain(pages::assets().map(|(path, _)| path)))
}

/// Writes `index.html` and all that it loads into `out`. Several runs get a folder each, under a
/// first page with their history or, if they are on several corpora, with a table of routes by benchmarks.
pub fn write(runs: &[(&Scored, &Summary)], out: &Path) -> Result<()> {
    let runs = SiteRun::arrange(runs);
    Folder::open(out)?.build(|folder| {
        let pages = Pages::new(folder)?;
        runs.iter().try_for_each(|run| write_run(run, &pages))?;
        if runs.len() < 2 {
            return Ok(());
        }
        history::write_routes(&runs, &pages)?;
        let figures: Vec<_> = runs.iter().map(|run| (run.scored, run.summary)).collect();
        export::history::write(&figures, &folder.claim("downloads/history.csv"))?;
        let sources = table::sources(&figures);
        if sources.iter().all(|source| source.benchmark == sources[0].benchmark) {
            history::write_first(&runs, &pages)
        } else {
            benchmarks::write(&runs, &sources, &pages)
        }
    })
}

fn write_run(run: &SiteRun<'_>, pages: &Pages<'_>) -> Result<()> {
    let pictures = Pictures::new(run.corpus());
    let suspects = suspects::find(run);
    overview::write(run, suspects.len(), &pictures, pages)?;
    replay::write(run, pages)?;
    explorer::write(run, &suspects, pages)?;
    run.row_of_each_route().into_par_iter().try_for_each(|row| model::write(run, row, &pictures, pages))?;
    let (pictures, downloads) =
        rayon::join(|| pictures.write(pages.folder), || write_downloads(run, pages.folder));
    pictures.and(downloads)
}

/// The tables are laid out anew, since those in the run's folder may be older than its journal.
fn write_downloads(run: &SiteRun<'_>, folder: &Folder<'_>) -> Result<()> {
    let claim = |name: &str| folder.claim(&format!("{}downloads/{name}", run.base));
    let [first, ..] = export::TABLES.map(claim);
    files::write_json(&claim(RUN_FILE), &run.scored.run.info)?;
    export::write(run.scored, run.summary, &first.with_file_name(""))
}
