//! Checks a corpus's hashes, sizes and pairs without a browser. Opening it checked the boxes.

use anyhow::{Context, Result, ensure};
use image::RgbImage;
use rayon::prelude::*;
use serde::Serialize;

use super::{Corpus, MANIFEST_FILE, Pair, Thresholds, picture};
use crate::geometry::{Rect, Size};

#[derive(Serialize)]
pub struct Verified {
    pub sound: bool,
    pub screens: usize,
    pub pairs: usize,
    pub cases: usize,
    /// Each as a sentence.
    pub faults: Vec<String>,
}

pub fn verify(corpus: &Corpus) -> Verified {
    let (faults, Corpus { manifest, cases, .. }) = (faults(corpus), corpus);
    let (screens, pairs) = (manifest.screens.len(), manifest.pairs.len());
    Verified { sound: faults.is_empty(), screens, pairs, cases: cases.len(), faults }
}

fn faults(corpus: &Corpus) -> Vec<String> {
    let describe = |checked: Result<()>| checked.err().map(|error| format!("{error:#}"));
    let pictured = corpus.manifest.screens.par_iter().filter(|(_, screen)| screen.sha256.is_some());
    let faults: Vec<String> =
        pictured.filter_map(|(path, screen)| describe(check_screen(corpus, path, screen.size()))).collect();
    if !faults.is_empty() {
        return faults;
    }
    let checked =
        |pair: &Pair| check_pair(corpus, pair).with_context(|| format!("the pair of {}", pair.defective));
    corpus.manifest.pairs.par_iter().filter_map(|pair| describe(checked(pair))).collect()
}

/// Checks that a screen is the frozen PNG, of the size that its boxes assume.
pub fn check_screen(corpus: &Corpus, path: &str, size: Size) -> Result<()> {
    let name = corpus.store.name(path);
    let header = picture::header(&corpus.read_screen(path)?).context(name.clone())?;
    ensure!(header.is_png, "{name} is not a PNG");
    ensure!(header.size == size, "{name} is {}, and {MANIFEST_FILE} says {size}", header.size);
    Ok(())
}

fn check_pair(corpus: &Corpus, pair: &Pair) -> Result<()> {
    let thresholds =
        corpus.manifest.thresholds.with_context(|| format!("{MANIFEST_FILE} has pairs and no thresholds"))?;
    for case in &corpus.cases {
        let agrees = match case.screen.as_ref() {
            Some(screen) if *screen == pair.defective => {
                case.truth().agrees_with(Some((&pair.category, pair.region)))
            }
            screen => screen != Some(&pair.clean) || case.truth().agrees_with(None),
        };
        ensure!(agrees, "case `{}` disagrees with it about the defect", case.id);
    }
    check_difference(&corpus.pixels(&pair.clean)?, &corpus.pixels(&pair.defective)?, pair.region, &thresholds)
}

/// Checks that a change shows in and around its region, and nowhere else.
pub fn check_difference(
    clean: &RgbImage,
    changed: &RgbImage,
    region: Rect,
    thresholds: &Thresholds,
) -> Result<()> {
    ensure!(clean.dimensions() == changed.dimensions(), "its screens differ in size");
    let region = region.to_pixels(Size::new(clean.width(), clean.height()));
    let margin = f64::from(thresholds.margin_px);
    let near = |at: usize, from: f64, to: f64| (from - margin..=to + margin).contains(&(at as f64 + 0.5));
    let (mut inside, mut outside) = (0, 0);
    for (x, y) in picture::changes(clean, changed, thresholds.channel_tolerance) {
        if near(x, region.left, region.right) && near(y, region.top, region.bottom) {
            inside += 1;
        } else {
            outside += 1;
        }
    }
    let (least, most) = (thresholds.min_changed_inside, thresholds.max_changed_outside);
    ensure!(inside >= least, "{inside} pixels differ in the defect's region, and at least {least} must");
    ensure!(outside <= most, "{outside} pixels differ outside the defect's region, and at most {most} may");
    Ok(())
}
