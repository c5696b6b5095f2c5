//! What an experiment asks: corpora × tracks × routes × repeats. Knows nothing of metrics.

mod corpora;
mod define;
mod named;
mod prompts;
mod routes;
mod select;
mod single;
mod source;
mod sweep;

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::Deserialize;

pub use corpora::{CorpusEntry, CorpusSource};
pub use named::Named;
#[cfg(test)]
pub use routes::RoutesFile;
#[cfg(feature = "python")]
pub use routes::lone_route;
pub use select::Selection;
use source::Source;

use crate::corpus::{Corpus, EDITION_FILE, tasks_file};
use crate::error::{hinted, suggestion};
use crate::files;
use crate::money::Usd;
use crate::protocol::Prompts;
use crate::route::{Keys, Route};
use crate::track::TrackName;
use crate::{embedded, text};

/// The version of edition and route files.
pub const FORMAT: u32 = 1;

/// An edition's TOML file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditionFile {
    /// 1 if not given.
    #[serde(rename = "format")]
    _format: Option<u32>,
    /// The file's name without its ending, if not given.
    name: Option<String>,
    description: Option<String>,
    /// An edition has this or `corpora`.
    corpus: Option<CorpusSource>,
    /// A suite: several corpora by their labels, with a run for each under one budget.
    #[schemars(with = "Option<BTreeMap<String, CorpusSource>>")]
    corpora: Option<toml::Table>,
    /// If not given, every track that has cases, except `assertion` and `change`.
    tracks: Option<Vec<TrackName>>,
    /// The routes defined in this file, if not given.
    routes: Option<Vec<String>>,
    repeats: Option<NonZeroU32>,
    budget_usd: Option<Usd>,
    /// The share of a row's trials that may lack an answer while it is still ranked and gated.
    #[serde(default)]
    allow_failed: f64,
    /// For the routes that have none of their own.
    prompt: Option<Prompts>,
    system: Option<Prompts>,
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Route>")]
    route: toml::Table,
}

#[derive(Clone)]
pub struct Edition {
    pub name: String,
    pub description: Option<String>,
    /// One, unless it is a suite.
    pub corpora: Vec<CorpusEntry>,
    pub tracks: Option<Vec<TrackName>>,
    /// Checked, with their prompts read in, in the edition's order.
    pub routes: Vec<(String, Route)>,
    /// Routes that the file defines, and does not list, extend or name in a cascade.
    unlisted: Vec<String>,
    pub repeats: u32,
    pub budget: Option<Usd>,
    pub allow_failed: f64,
    source: Source,
}

impl Edition {
    pub fn unlisted_warning(&self) -> Option<String> {
        let names = crate::error::some_of(&self.unlisted, 5);
        (!self.unlisted.is_empty()).then(|| {
            format!("these routes are defined, but will not run until you add them to the edition's `routes` list: {names}")
        })
    }

    /// Opens a file, or an edition by name: from `manifests/editions` here, or else built in.
    /// A tasks file stands for an edition that has it as its corpus, and no routes.
    pub fn load(name_or_file: &str, named: &Named, keys: &Keys) -> Result<Self> {
        let mut source = locate(name_or_file)?;
        if tasks_file::is_one(&source.text) {
            let file = Path::new(&source.label).file_name().unwrap_or_default().to_string_lossy();
            source.text = format!("corpus = {}", toml::Value::from(&*file));
        }
        Self::of_file(text::versioned_toml(&source.label, &source.text, FORMAT)?, source, named, keys)
    }

    fn of_file(file: EditionFile, source: Source, named: &Named, keys: &Keys) -> Result<Self> {
        if !(0.0..1.0).contains(&file.allow_failed) {
            return Err(hinted(
                format!("{}: `allow_failed` is out of range", source.place(&[&"allow_failed"])),
                "give a share below 1, such as 0.02",
            ));
        }
        let corpora = corpora::read(file.corpus.as_ref(), file.corpora.as_ref(), &source)?;
        let stem = files::stem(&source.label);
        let mut routes = routes::resolve(&file, &source, named, keys)?;
        named.set_price(&mut routes)?;
        let mut unlisted = routes::unlisted(&file);
        unlisted.retain(|name| !named.routes.iter().any(|own| sweep::is_of(own, name)));
        Ok(Self {
            name: file.name.clone().unwrap_or(stem),
            routes,
            unlisted,
            description: file.description,
            corpora,
            tracks: file.tracks,
            repeats: file.repeats.map_or(1, u32::from),
            budget: file.budget_usd,
            allow_failed: file.allow_failed,
            source,
        })
    }

    /// Opens a corpus that this edition names. `label` is its key in `corpora`.
    pub fn open_corpus(&self, name: &str, label: Option<&str>) -> Result<Corpus> {
        let opened = Corpus::find(name, &self.source.dir);
        if self.source.dir.join(name).exists() {
            opened
        } else {
            opened.with_context(|| match label {
                Some(label) => self.source.place(&[&"corpora", &label]),
                None => self.source.place(&[&"corpus"]),
            })
        }
    }
}

fn locate(name: &str) -> Result<Source> {
    let in_manifests = format!("editions/{name}.toml");
    let candidates =
        [name.into(), Path::new(name).join(EDITION_FILE), Path::new("manifests").join(&in_manifests)];
    if let Some(path) = candidates.iter().find(|path| path.is_file()) {
        return Source::read(path);
    }
    if let Some(source) = Source::built_in(&in_manifests) {
        return Ok(source);
    }
    let beside = PathBuf::from(format!("{name}.toml"));
    if beside.is_file() {
        return Source::read(&beside);
    }
    let files = embedded::MANIFESTS.get_dir("editions").into_iter().flat_map(|dir| dir.files());
    let names = files.filter_map(|file| file.path().file_name()?.to_str()?.strip_suffix(".toml"));
    Err(hinted(
        format!("`{name}` is neither a file nor a built-in edition"),
        format!("{} (`bench init` writes one of your own)", suggestion(name, names)),
    ))
}
