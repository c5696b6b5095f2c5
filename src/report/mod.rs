//! The static site. Lays out figures that are computed elsewhere.
//!
//! Its bytes follow from the runs alone: no clock, no absolute path, no order of a hash map.

mod bars;
mod board;
mod breakdowns;
mod drawing;
mod explorer;
mod findings;
mod folder;
mod format;
mod gallery;
mod history;
mod labels;
mod line;
mod model;
mod overview;
mod pages;
mod pictures;
pub mod replay;
mod scatter;
mod setup;
mod suspects;
mod templates;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use crate::corpus::Corpus;
use crate::journal::{RUN_FILE, RouteInfo};
use crate::score::{Scored, Trial};
use crate::summary::{Row, Summary};
use crate::{export, files};
use folder::Folder;
use pages::Pages;
use pictures::Pictures;

/// A run, and where its pages go.
struct Published<'a> {
    scored: &'a Scored,
    summary: &'a Summary,
    /// From the site's root to the run's folder: empty, or ending in a slash.
    base: String,
}

impl<'a> Published<'a> {
    fn corpus(&self) -> &'a Corpus {
        &self.scored.run.corpus
    }

    fn route(&self, row: &Row) -> &'a RouteInfo {
        self.scored.route(&self.scored.rows[row.index])
    }

    fn trials(&self, row: &Row) -> &'a [Trial] {
        &self.scored.rows[row.index].trials
    }

    /// A row's trials, with the repeats of each case together.
    fn by_case(&self, row: &Row) -> impl Iterator<Item = &'a [Trial]> + Clone + use<'a> {
        self.trials(row).chunk_by(|a, b| a.case == b.case)
    }

    /// The routes that have a row, in the edition's order.
    fn routes(&self) -> Vec<&'a RouteInfo> {
        let has_row = |route: &&RouteInfo| self.summary.rows.iter().any(|row| row.route == route.name);
        self.scored.run.info.routes.iter().filter(has_row).collect()
    }
}

/// Writes `index.html` and all that it loads into `out`. Several runs get a folder each, under a
/// first page with their history.
pub fn write(runs: &[(&Scored, &Summary)], out: &Path) -> Result<()> {
    let runs = arrange(runs);
    let folder = Folder::new(out);
    let pages = Pages::new(&folder)?;
    for run in &runs {
        write_run(run, &pages, &folder)?;
    }
    if runs.len() > 1 {
        history::write(&runs, &pages)?;
    }
    folder.finish()
}

/// Oldest first.
fn arrange<'a>(runs: &[(&'a Scored, &'a Summary)]) -> Vec<Published<'a>> {
    let mut runs = runs.to_vec();
    runs.sort_by_key(|(scored, _)| {
        let info = &scored.run.info;
        (info.started, &info.name, &info.hashes)
    });
    runs.dedup_by(|a, b| a.0.run.info == b.0.run.info);
    if let [(scored, summary)] = runs[..] {
        return vec![Published { scored, summary, base: String::new() }];
    }
    let mut taken = BTreeSet::new();
    let place = |(scored, summary): (&'a Scored, &'a Summary)| {
        let slug = files::slug(&summary.run);
        let (mut base, mut number) = (format!("runs/{slug}/"), 1);
        while !taken.insert(base.clone()) {
            number += 1;
            base = format!("runs/{slug}~{number}/");
        }
        Published { scored, summary, base }
    };
    runs.into_iter().map(place).collect()
}

fn write_run(run: &Published<'_>, pages: &Pages<'_>, folder: &Folder<'_>) -> Result<()> {
    let pictures = Pictures::new(run.corpus());
    let suspects = suspects::find(run);
    overview::write(run, suspects.len(), &pictures, pages)?;
    replay::write(run, &pages.templates, folder)?;
    explorer::write(run, &suspects, pages, folder)?;
    run.routes().into_par_iter().try_for_each(|route| model::write(run, route, &pictures, pages))?;
    let (pictures, downloads) = rayon::join(|| pictures.write(folder), || write_downloads(run, folder));
    pictures.and(downloads)
}

/// The tables are laid out anew, since those in the run's folder may be older than its journal.
fn write_downloads(run: &Published<'_>, folder: &Folder<'_>) -> Result<()> {
    let claim = |name: &str| folder.claim(&format!("{}downloads/{name}", run.base));
    for name in export::TABLES {
        claim(name);
    }
    let info = claim(RUN_FILE);
    files::write_json(&info, &run.scored.run.info)?;
    export::write(run.scored, run.summary, &info.with_file_name(""))
}
