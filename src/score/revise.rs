//! Changes how a stored run is judged, at no cost, with a record of that. Writes nothing.

use std::collections::HashMap;

use anyhow::{Result, anyhow};
use jiff::Timestamp;

use crate::corpus::Corpus;
use crate::error::{hinted, unknown};
use crate::geometry::{Convention, Resize};
use crate::journal::{Correction, ReadAs, RouteInfo, Run};
use crate::route::Read;
use crate::track::Case;
use crate::track::reader::{Reader, ReaderName};

/// Takes over truth, scenes and tags from `corpus`, and drops the cases that it no longer has.
pub fn adopt_truth(run: &mut Run, corpus: &Corpus, at: Timestamp) -> Result<()> {
    let corrected: HashMap<&str, &Case> = corpus.cases.iter().map(|case| (&*case.id, case)).collect();
    let mut correction =
        Correction { at, corpus: corpus.manifest.name.clone(), changed: Vec::new(), removed: Vec::new() };
    let mut cases = Vec::new();
    let mut new_indices = Vec::new();
    for old in &run.corpus.cases {
        let Some(&new) = corrected.get(&*old.id) else {
            correction.removed.push(old.id.clone());
            new_indices.push(None);
            continue;
        };
        if !corpus.asks_the_same(new, &run.corpus, old) {
            return Err(hinted(
                format!(
                    "case `{}` has another screen or instruction in that corpus, so its answers do not apply",
                    old.id
                ),
                "`bench run` asks the changed cases, and only those",
            ));
        }
        let mut adopted = new.clone();
        adopted.screen.clone_from(&old.screen);
        run.corpus.manifest.check_case(&adopted)?;
        if adopted != *old {
            correction.changed.push(old.id.clone());
        }
        new_indices.push(Some(cases.len()));
        cases.push(adopted);
    }
    if cases.is_empty() {
        return Err(hinted(
            format!("the corpus {} has none of this run's cases", corpus.manifest.name),
            "name the corrected copy of the corpus that the run used",
        ));
    }
    if run.info.shard.is_some() && !correction.removed.is_empty() {
        return Err(hinted(
            "leaving cases out of one shard would move trials between shards",
            "merge the shards first",
        ));
    }
    if correction.changed.is_empty() && correction.removed.is_empty() {
        return Ok(());
    }
    for row in &mut run.rows {
        row.requests =
            row.requests.iter().filter_map(|&(case, request)| Some((new_indices[case]?, request))).collect();
    }
    run.rows.retain(|row| !row.requests.is_empty());
    run.corpus.cases = cases;
    run.info.corrections.push(correction);
    Ok(())
}

/// How to read answers anew. What is not given stays as it is.
pub struct Rereading<'a> {
    /// May be empty if the run has one model.
    pub routes: &'a [String],
    pub coordinates: Option<Convention>,
    pub reader: Option<ReaderName>,
    pub pattern: Option<&'a str>,
    /// Some keys of a route's `resize`.
    pub resize: Option<&'a toml::Table>,
}

impl Rereading<'_> {
    pub fn is_empty(&self) -> bool {
        self.coordinates.is_none() && self.reader().is_none() && self.resize.is_none()
    }

    /// A pattern implies its reader.
    pub fn reader(&self) -> Option<ReaderName> {
        self.reader.or(self.pattern.map(|_| ReaderName::Regex))
    }

    fn resize_over(&self, now: Resize) -> Result<Resize> {
        let Some(given) = self.resize else { return Ok(now) };
        let mut keys = toml::Table::try_from(now)?;
        keys.extend(given.clone());
        let resize: Resize = keys.try_into().map_err(|error| anyhow!("--resize: {}", error.message()))?;
        match resize.out_of_range() {
            Some((key, range)) => {
                Err(anyhow!("--resize: no image fits these limits: `{key}` must be {range}"))
            }
            None => Ok(resize),
        }
    }

    pub fn as_settings(&self) -> Result<Read> {
        let (reader, resize) = (self.reader().unwrap_or_default(), self.resize_over(Resize::default())?);
        Ok(Read {
            coordinates: self.coordinates,
            reader,
            pattern: self.pattern.map(Into::into),
            resize,
            ..Read::default()
        })
    }
}

/// The routes whose answers can be read anew.
pub(super) fn models(run: &Run) -> impl Iterator<Item = &RouteInfo> {
    run.info.routes.iter().filter(|route| route.settings.is_one_model())
}

pub fn read_anew(run: &mut Run, rereading: &Rereading<'_>) -> Result<()> {
    if rereading.is_empty() {
        let remedy = "add --coordinates, --reader, --pattern or --resize, or leave --route out";
        let pointless =
            hinted("--route chooses whose answers to read again, but no flag says how to read them", remedy);
        return if rereading.routes.is_empty() { Ok(()) } else { Err(pointless) };
    }
    let models: Vec<String> = models(run)
        .filter(|route| !route.only_steps || !rereading.routes.is_empty())
        .map(|route| route.name.clone())
        .collect();
    if let Some(name) = rereading.routes.iter().find(|name| !models.contains(name)) {
        return Err(unknown("route", name, models.iter().map(String::as_str)));
    }
    if rereading.routes.is_empty() && models.len() != 1 {
        return Err(hinted(
            "these flags apply to one model, and this run does not have exactly one",
            format!("name it with --route; the models are: {}", models.join(", ")),
        ));
    }
    let chosen = if rereading.routes.is_empty() { &models } else { rereading.routes };
    for route in run.info.routes.iter_mut().filter(|route| chosen.contains(&route.name)) {
        let asked = ReadAs::of(&route.settings);
        let now = route.read_as.clone().unwrap_or(asked.clone());
        let reader = rereading.reader().unwrap_or(now.reader);
        let implied = rereading
            .reader
            .filter(|&reader| reader != ReaderName::Auto)
            .filter(|_| {
                route.settings.read.coordinates.is_none() && now.coordinates == now.reader.convention()
            })
            .map(ReaderName::convention);
        let pattern =
            rereading.pattern.map(str::to_owned).or(now.pattern).filter(|_| reader == ReaderName::Regex);
        let read_as = ReadAs {
            coordinates: rereading.coordinates.or(implied).unwrap_or(now.coordinates),
            reader,
            pattern,
            resize: rereading.resize_over(now.resize)?,
        };
        Reader::new(read_as.reader, read_as.pattern.as_deref())?;
        route.read_as = (read_as != asked).then_some(read_as);
    }
    Ok(())
}
