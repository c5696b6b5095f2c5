//! Pairs of screens, close up around their defect.

use std::collections::BTreeMap;

use serde::Serialize;

use super::parts::tenths;
use super::pictures::{Pictures, Window};
use crate::corpus::{Corpus, Pair};
use crate::geometry::{PixelRect, Size};
use crate::track::{Case, TrackName};

const MOST_PAIRS: usize = 6;
/// A close-up is twice as wide as high, and at least this wide.
const NARROWEST: f64 = 400.0;

#[derive(Serialize)]
pub struct Card<'a> {
    pair: &'a Pair,
    case: &'a str,
    track: TrackName,
    definition: Option<&'a String>,
    /// The clean close-up and the defective one.
    pictures: [String; 2],
    window: Window,
    /// The defect's left, top, width and height, in hundredths of the window.
    region: [f64; 4],
}

/// The first few pairs that these tracks ask about, and the number of all.
pub fn cards<'a>(
    corpus: &'a Corpus,
    tracks: &[TrackName],
    pictures: &Pictures<'_>,
) -> (Vec<Card<'a>>, usize) {
    let defective =
        corpus.cases.iter().filter(|case| case.truth().category().is_some() && tracks.contains(&case.track));
    let cases: BTreeMap<&str, &Case> =
        defective.filter_map(|case| Some((case.screen.as_deref()?, case))).collect();
    let asked: Vec<(&Pair, &Case)> =
        corpus.manifest.pairs.iter().filter_map(|pair| Some((pair, *cases.get(&*pair.defective)?))).collect();
    // Every category is shown once before any is shown twice.
    let mut seen: BTreeMap<&str, usize> = BTreeMap::new();
    let mut turns: Vec<(usize, &Pair, &Case)> = Vec::new();
    for &(pair, case) in &asked {
        turns.push((*seen.entry(&pair.category).and_modify(|turn| *turn += 1).or_default(), pair, case));
    }
    turns.sort_by_key(|(turn, ..)| *turn);
    let card = |(_, pair, case): (usize, &'a Pair, &'a Case)| {
        let size = corpus.size(case)?;
        let region = pair.region.to_pixels(size);
        let window = around(region, size);
        let across = |pixels: f64| tenths(100.0 * pixels / f64::from(window.width));
        let down = |pixels: f64| tenths(100.0 * pixels / f64::from(window.height));
        let (left, top) = (region.left - f64::from(window.left), region.top - f64::from(window.top));
        let (width, height) = (region.right - region.left, region.bottom - region.top);
        Some(Card {
            pair,
            case: &case.id,
            track: case.track,
            definition: corpus.manifest.categories.get(&pair.category),
            pictures: [pictures.close_up(&pair.clean, window)?, pictures.close_up(&pair.defective, window)?],
            window,
            region: [across(left), down(top), across(width), down(height)],
        })
    };
    (turns.into_iter().filter_map(card).take(MOST_PAIRS).collect(), asked.len())
}

fn around(region: PixelRect, screen: Size) -> Window {
    let needed = (region.right - region.left).max(2.0 * (region.bottom - region.top));
    let wanted = (1.4 * needed).max(NARROWEST) as u32;
    let (width, height) = (wanted.min(screen.width), (wanted / 2).min(screen.height));
    let start =
        |middle: f64, length: u32, side: u32| (middle as u32).saturating_sub(length / 2).min(side - length);
    Window {
        left: start(region.left.midpoint(region.right), width, screen.width),
        top: start(region.top.midpoint(region.bottom), height, screen.height),
        width,
        height,
    }
}
