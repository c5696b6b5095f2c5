//! `bench corpus rebuild`: renders a corpus's scenes again, and finds what differs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::Value;

use super::authored::{RECIPE_FILE, render};
use crate::corpus::builder::Builder;
use crate::corpus::{CASES_FILE, Corpus, MANIFEST_FILE, picture};
use crate::error::hinted;
use crate::{embedded, text};

#[derive(Serialize)]
pub struct Rebuilt {
    pub same: bool,
    pub written: bool,
    pub differences: Vec<String>,
    /// The browser's name and version.
    pub frozen_with: Option<String>,
    pub rendered_with: String,
    #[serde(skip)]
    pub screens: usize,
    #[serde(skip)]
    pub cases: usize,
}

/// `corpus` is a folder, or `pilot`. With `write`, a rendering that differs replaces the frozen
/// screens and cases, and the folder's other files stay.
pub async fn rebuild(corpus: &Path, write: bool) -> Result<Rebuilt> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let dir = source(corpus, write, scratch.path())?;
    let frozen = match Corpus::open(dir) {
        Ok(corpus) => Some(corpus),
        Err(_) if write => None,
        Err(error) if dir.join(CASES_FILE).exists() => return Err(error),
        Err(_) => {
            return Err(hinted(
                format!("{} is not frozen yet", corpus.display()),
                "add --write to freeze it",
            ));
        }
    };
    let builder = Builder::new(if write { dir } else { scratch.path() })?;
    render(dir, &builder).await?;
    let rendered = Corpus::open(builder.dir())?;
    let differences = match &frozen {
        Some(frozen) => differences(frozen, &rendered)?,
        None => vec!["everything is new".into()],
    };
    let written = write && !differences.is_empty();
    if written {
        builder.publish(frozen.as_ref().map(|frozen| &frozen.manifest))?;
    }
    let browser = |corpus: &Corpus| corpus.manifest.renderer.get("browser").cloned().unwrap_or_default();
    Ok(Rebuilt {
        same: differences.is_empty(),
        written,
        differences,
        frozen_with: frozen.as_ref().map(browser),
        rendered_with: browser(&rendered),
        screens: rendered.manifest.screens.len(),
        cases: rendered.cases.len(),
    })
}

/// The folder to render. The built-in pilot is unpacked into `scratch`.
fn source<'a>(corpus: &'a Path, write: bool, scratch: &'a Path) -> Result<&'a Path> {
    if corpus.join(RECIPE_FILE).exists() {
        return Ok(corpus);
    }
    if corpus != Path::new("pilot") {
        return Err(hinted(
            format!("{} has no {RECIPE_FILE}", corpus.display()),
            "to renew a captured, generated or imported corpus, run the command that made it again",
        ));
    }
    if write {
        return Err(hinted(
            "the built-in pilot cannot be changed",
            "name its folder in a checkout: corpus/pilot",
        ));
    }
    embedded::PILOT.extract(scratch).context("cannot unpack the pilot")?;
    Ok(scratch)
}

/// One sentence for each difference. Screens are compared by their pixels, and the browser's
/// version alone is no difference.
fn differences(frozen: &Corpus, rendered: &Corpus) -> Result<Vec<String>> {
    let mut found = Vec::new();
    let (old, new) = (&frozen.manifest.screens, &rendered.manifest.screens);
    for path in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let change = match (old.get(path), new.get(path)) {
            (Some(before), Some(after)) => match frozen.pixels(path) {
                Ok(old) => picture::describe_changes(&old, &rendered.pixels(path)?)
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
