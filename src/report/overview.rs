//! A run's first page.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::gallery::{self, Card};
use super::leaderboard::{self, Leaderboard};
use super::pages::Pages;
use super::pictures::Pictures;
use super::setup::{self, Setup};
use super::site_run::SiteRun;
use crate::corpus::Manifest;
use crate::money::Usd;

#[derive(Serialize)]
struct Overview<'a> {
    boards: Vec<Leaderboard<'a>>,
    /// The file of each chart, and what it shows.
    drawings: &'a [(String, String)],
    suspects: usize,
    not_run: BTreeMap<&'a str, Vec<&'a str>>,
    unconfirmed: Usd,
    /// The cards, and the number of all pairs.
    gallery: (Vec<Card<'a>>, usize),
    setup: Setup<'a>,
    corpus: CorpusCredits<'a>,
}

#[derive(Serialize)]
struct CorpusCredits<'a> {
    description: &'a Option<String>,
    source: &'a Option<String>,
    licence: &'a Option<String>,
    credit: &'a Option<String>,
    renderer: &'a BTreeMap<String, String>,
    skipped: &'a [String],
}

pub fn write(run: &SiteRun<'_>, suspects: usize, pictures: &Pictures<'_>, pages: &Pages<'_>) -> Result<()> {
    let Manifest { description, source, licence, credit, renderer, skipped, .. } = &run.corpus().manifest;
    let charts = leaderboard::charts(run);
    let drawings: Vec<_> =
        charts.iter().flatten().map(|charts| charts.write(run, pages)).collect::<Result<_>>()?;
    let drawings = drawings.concat();
    let tracks = Vec::from_iter(run.summary.rows.iter().map(|row| row.track));
    pages.write_first(run, &format!("{}index.html", run.base), "overview.html", |detail| Overview {
        boards: leaderboard::of_run(run, detail, &charts),
        drawings: &drawings,
        suspects,
        not_run: run.summary.not_run_by_variable(),
        unconfirmed: run.summary.cost_unconfirmed_usd,
        gallery: gallery::cards(run.corpus(), &tracks, pictures),
        setup: setup::view(run),
        corpus: CorpusCredits { description, source, licence, credit, renderer, skipped },
    })
}
