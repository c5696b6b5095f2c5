//! A user's own regular expression.

use anyhow::Result;
use regex::{Captures, Regex};

use super::{Axes, Located, scan};
use crate::error::{hinted, unknown};
use crate::track::contract::{BOX_KEYS, POINT_KEYS};

const REMEDY: &str = "give it two groups for a point or four for a box, or name them: (?<x>…) and (?<y>…)";
const SHORT_BOX_KEYS: [&str; 4] = ["x1", "y1", "x2", "y2"];
/// The group that matches when the model says that the element is not there.
const ABSENT: &str = "absent";

#[derive(Clone, Debug)]
pub struct Pattern(Regex);

impl Pattern {
    pub fn new(source: &str) -> Result<Self> {
        let regex = Regex::new(source).map_err(|error| {
            hinted(
                format!("the pattern is not a valid regular expression: {error}"),
                "in TOML, put it in single quotes",
            )
        })?;
        let names: Vec<&str> = regex.capture_names().flatten().collect();
        let sets = [&POINT_KEYS[..], &BOX_KEYS, &SHORT_BOX_KEYS];
        let known = || sets.concat().into_iter().chain([ABSENT]);
        if let Some(name) = names.iter().find(|name| !known().any(|known| known == **name)) {
            return Err(unknown("group of the pattern", name, known()));
        }
        let found = sets.map(|set| (set.iter().filter(|key| names.contains(key)).count(), set.len()));
        let usable = match found {
            [(0, _), (0, _), (0, _)] => [2, 4].contains(&(regex.captures_len() - 1 - names.len())),
            _ => found.iter().all(|&(present, whole)| present == 0 || present == whole),
        };
        if usable { Ok(Self(regex)) } else { Err(hinted("the pattern captures no point and no box", REMEDY)) }
    }

    /// Reads the first match after the reasoning.
    pub fn read(&self, text: &str) -> Option<Located> {
        // A pattern that finds its own way past the reasoning needs the tags that end it.
        let text = if self.0.as_str().contains("think") { text } else { scan::after_reasoning(text)? };
        let found = self.0.captures(text)?;
        if found.name(ABSENT).is_some() {
            return Some(Located::NOT_THERE);
        }
        let point = named(&found, POINT_KEYS);
        let rect = named(&found, BOX_KEYS).or_else(|| named(&found, SHORT_BOX_KEYS));
        if point.is_some() || rect.is_some() {
            return Some(Located { point, rect, axes: Axes::Named });
        }
        let numbers: Option<Vec<f64>> =
            found.iter().skip(1).flatten().map(|group| number(group.as_str())).collect();
        Located::of(&numbers?, Axes::Listed)
    }
}

fn named<const N: usize>(found: &Captures, names: [&str; N]) -> Option<[f64; N]> {
    let numbers: Option<Vec<f64>> = names.iter().map(|name| number(found.name(name)?.as_str())).collect();
    numbers?.try_into().ok()
}

fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}
