//! The folder that `capture` and `generate` leave: the corpus, its contact sheet and an edition.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::draft::Draft;
use super::left_out::LeftOut;
use super::presence;
use super::random::Random;
use super::sheet;
use crate::corpus::builder::{self, Builder};
use crate::corpus::{CASES_FILE, Corpus, EDITION_FILE, EXCLUDE_FILE, MANIFEST_FILE, Manifest};
use crate::error::hinted;
use crate::track::TrackName;
use crate::{embedded, files, text};

pub const SHEET_FILE: &str = "sheet.html";

/// What was made.
#[derive(Debug, Default, Serialize)]
pub struct Made {
    pub screens: usize,
    pub cases: BTreeMap<TrackName, usize>,
    /// How many of the cases are new, if the corpus was there already.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub added: Option<usize>,
    /// The controls that gave no grounding case.
    pub left_out: LeftOut,
    /// The pages that gave nothing, each with its cause.
    pub failures: Vec<String>,
    pub warnings: Vec<String>,
}

pub fn begin(out: &Path) -> Result<Builder> {
    if !builder::is_vacant(out) {
        return Err(hinted(
            format!("{} is there already", out.display()),
            "name a new or empty folder with --out; an existing corpus is never overwritten, but `bench capture --add` adds to one",
        ));
    }
    if let Some(parent) = std::path::absolute(out)?.parent().filter(|parent| !parent.exists()) {
        files::writable_dir(parent)?;
    }
    Builder::new(out)
}

pub fn finish(builder: &Builder, manifest: Manifest, mut views: Vec<Draft<'_>>, seed: &str) -> Result<Made> {
    let left_out = complete(&mut views, seed);
    let corpus = builder.assemble(manifest, views.into_iter().map(|draft| draft.contents))?;
    let (cases, dir) = (corpus.cases_by_track(), builder.dir());
    files::write(&dir.join(EXCLUDE_FILE), "# Case ids to leave out, one a line.\n")?;
    files::write(&dir.join(EDITION_FILE), edition(&builder.folder_name(), cases.keys())?)?;
    sheet::write(&dir.join(SHEET_FILE), &corpus)?;
    builder.publish(None)?;
    Ok(Made { screens: corpus.manifest.screens.len(), cases, left_out, ..Made::default() })
}

/// Adds views to the corpus in `out`. Its cases keep their lines, and its exclusions and its edition
/// are not touched. Entries of its `skipped` that start with one of `tried` are removed.
pub fn add(
    builder: &Builder,
    out: &Path,
    new: Manifest,
    mut views: Vec<Draft<'_>>,
    tried: &[String],
    seed: &str,
) -> Result<Made> {
    let left_out = complete(&mut views, seed);
    let added = builder.assemble(new, views.into_iter().map(|draft| draft.contents))?;
    // Read only now, so that a review made during the capture is not lost.
    let (earlier, _) = Corpus::open_whole(out)?;
    let (had, mut manifest, new) = (earlier.cases_by_track(), earlier.manifest, added.manifest);
    if !added.cases.is_empty() {
        let mut used = earlier.cases.iter().flat_map(|case| case.screens());
        ensure!(
            !used.any(|path| new.screens.contains_key(path)),
            "another capture has added the same pages meanwhile"
        );
        for path in new.screens.keys() {
            files::link(&builder.dir().join(path), &out.join(path))?;
        }
        manifest.source = merged(manifest.source, new.source);
        for (part, name) in new.renderer {
            let both = merged(manifest.renderer.remove(&part), Some(name));
            manifest.renderer.extend(both.map(|both| (part, both)));
        }
        manifest.skipped.retain(|cause| !tried.iter().any(|place| cause.starts_with(place)));
        manifest.skipped.extend(new.skipped);
        manifest.pages.extend(new.pages);
        manifest.pairs.retain(|pair| !new.screens.contains_key(&pair.defective));
        manifest.pairs.extend(new.pairs);
        manifest.screens.extend(new.screens);
        // Each file is replaced whole, and the cases last, so that the corpus is sound at every moment.
        files::write_json(&out.join(MANIFEST_FILE), &manifest)?;
        let lines = text::read(&out.join(CASES_FILE))?.trim_end().to_owned() + "\n";
        files::write(
            &out.join(CASES_FILE),
            [lines.into_bytes(), files::to_json_lines(&added.cases)?].concat(),
        )?;
        sheet::write(&out.join(SHEET_FILE), &Corpus::open(out)?)?;
    }
    let (corpus, _) = Corpus::open_whole(out)?;
    let cases = corpus.cases_by_track();
    let new_tracks = cases.keys().filter(|track| !had.contains_key(track));
    let warn = |track: &TrackName| {
        format!("the corpus now has {} cases; add that track to `tracks` in {EDITION_FILE}", track.as_str())
    };
    let warnings = new_tracks.map(warn).collect();
    Ok(Made {
        screens: corpus.manifest.screens.len(),
        cases,
        added: Some(added.cases.len()),
        left_out,
        warnings,
        ..Made::default()
    })
}

/// Adds the cases that need several views, and counts the controls that gave none.
fn complete(views: &mut [Draft<'_>], seed: &str) -> LeftOut {
    presence::borrow(views, &mut Random::new(seed, "absentees"));
    let mut left_out = LeftOut::default();
    views.iter().for_each(|view| left_out.add(&view.name, &view.left_out));
    left_out
}

/// Joins two descriptions, unless the first already contains the second.
fn merged(first: Option<String>, second: Option<String>) -> Option<String> {
    match (first, second) {
        (Some(first), Some(second)) if !first.contains(&second) => Some(format!("{first}, {second}")),
        (first, second) => first.or(second),
    }
}

/// The routes and budget of the edition `current`, on this corpus.
fn edition<'a>(name: &str, tracks: impl Iterator<Item = &'a TrackName>) -> Result<String> {
    let current = embedded::text(&embedded::MANIFESTS, "editions/current.toml").unwrap_or_default();
    let current: toml::Table = toml::from_str(&current)?;
    let mut edition = toml::Table::new();
    edition.insert("name".into(), name.into());
    edition.insert("corpus".into(), ".".into());
    edition.insert("tracks".into(), tracks.map(|track| track.as_str()).collect::<Vec<_>>().into());
    edition.extend(current.into_iter().filter(|(key, _)| key == "routes" || key == "budget_usd"));
    // It is what the models have to beat on the change track.
    if let Some(toml::Value::Array(routes)) = edition.get_mut("routes") {
        routes.push("pixel-diff".into());
    }
    Ok(format!(
        "# `bench plan --edition` with this file says what a run would cost.\n{}",
        toml::to_string_pretty(&edition)?
    ))
}
