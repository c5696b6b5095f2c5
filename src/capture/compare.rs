//! What differs between a frozen corpus and a new rendering of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use image::RgbImage;
use serde_json::Value;

use crate::corpus::{CASES_FILE, Corpus, MANIFEST_FILE, picture};
use crate::text::{self, count};

/// One sentence for each difference. Screens are compared by their pixels, and the browser's
/// version alone is no difference.
pub fn differences(frozen: &Corpus, rendered: &Corpus) -> Result<Vec<String>> {
    let mut found = Vec::new();
    let (old, new) = (&frozen.manifest.screens, &rendered.manifest.screens);
    for path in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let change = match (old.get(path), new.get(path)) {
            (Some(before), Some(after)) => match pixels(frozen, path) {
                Ok(picture) => changed_pixels(&picture, &pixels(rendered, path)?)
                    .or((before.elements != after.elements).then(|| "its controls differ".into())),
                Err(error) => Some(format!("{error:#}")),
            },
            (Some(_), None) => Some("is no longer made".into()),
            (None, _) => Some("is new".into()),
        };
        found.extend(change.map(|change| format!("{path}: {change}")));
    }
    let (old, new) = (cases(frozen)?, cases(rendered)?);
    for id in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        match (old.get(id), new.get(id)) {
            (Some(before), Some(after)) => {
                let change =
                    |key| format!("case {id}: `{key}` was {}, and is now {}", before[&key], after[&key]);
                found.extend(changed_keys(before, after).into_iter().map(change));
            }
            (Some(_), None) => found.push(format!("case {id}: is no longer made")),
            (None, _) => found.push(format!("case {id}: is new")),
        }
    }
    let keys =
        changed_keys(&serde_json::to_value(&frozen.manifest)?, &serde_json::to_value(&rendered.manifest)?);
    let others = keys.into_iter().filter(|key| key != "screens" && key != "renderer");
    found.extend(others.map(|key| format!("{MANIFEST_FILE}: `{key}` differs")));
    Ok(found)
}

/// Makes the corpus in `dir` the rendered one. Its scenes and `exclude.txt` stay.
pub fn adopt(rendered: &Corpus, frozen: Option<&Corpus>, dir: &Path) -> Result<()> {
    let screens = &rendered.manifest.screens;
    for path in screens.keys().map(String::as_str).chain([MANIFEST_FILE, CASES_FILE]) {
        crate::files::write(&dir.join(path), rendered.store.read(path, picture::MAX_FILE_BYTES)?)?;
    }
    let old = frozen.iter().flat_map(|corpus| corpus.manifest.screens.keys());
    for path in old.filter(|path| path.starts_with("screens/") && !screens.contains_key(*path)) {
        let _ = std::fs::remove_file(dir.join(path));
    }
    Ok(())
}

fn pixels(corpus: &Corpus, path: &str) -> Result<RgbImage> {
    picture::pixels(&corpus.read_screen(path)?)
}

/// Every case by its id, excluded or not.
fn cases(corpus: &Corpus) -> Result<BTreeMap<String, Value>> {
    text::json_lines::<Value>(corpus.store.name(CASES_FILE), &corpus.store.text(CASES_FILE)?)
        .map(|line| line.map(|(_, case)| (case["id"].as_str().unwrap_or_default().into(), case)))
        .collect()
}

fn changed_keys(before: &Value, after: &Value) -> BTreeSet<String> {
    let keys = [before, after].into_iter().filter_map(Value::as_object).flat_map(|object| object.keys());
    keys.filter(|key| before[key] != after[key]).cloned().collect()
}

/// How many pixels differ and where, if any do.
pub(super) fn changed_pixels(before: &RgbImage, after: &RgbImage) -> Option<String> {
    if before.dimensions() != after.dimensions() {
        return Some("its size differs".into());
    }
    let stride = before.width() as usize * 3;
    let (mut number, mut from, mut to) = (0, (usize::MAX, usize::MAX), (0, 0));
    let rows = before.as_raw().chunks(stride).zip(after.as_raw().chunks(stride)).enumerate();
    for (y, (old, new)) in rows.filter(|(_, (old, new))| old != new) {
        for (x, _) in old.chunks(3).zip(new.chunks(3)).enumerate().filter(|(_, (old, new))| old != new) {
            number += 1;
            from = (from.0.min(x), from.1.min(y));
            to = (to.0.max(x), to.1.max(y));
        }
    }
    (number > 0).then(|| format!("{} changed between {from:?} and {to:?}", count(number, "pixel")))
}
