//! An edition that puts an imported corpus to one model, ready to run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use crate::corpus::EDITION_FILE;
use crate::geometry::Convention;
use crate::protocol::{Prompts, Protocol};
use crate::route::Recipe;
use crate::text::spelling;
use crate::track::TrackName;
use crate::track::reader::ReaderName;
use crate::{embedded, files};

/// The keys of the model's route.
#[derive(Clone, Serialize)]
pub struct Starter {
    pub model: Option<String>,
    pub base_url: Option<url::Url>,
    pub api_key_env: Option<String>,
    pub recipe: Option<String>,
    pub reader: Option<ReaderName>,
    pub coordinates: Option<Convention>,
}

/// What became of the edition's file.
pub enum Written {
    Ready(PathBuf),
    /// It is there with other contents, which may be the user's own.
    Kept(PathBuf),
}

impl Starter {
    /// For a reader whose models differ in their convention.
    pub fn warning(&self) -> Option<String> {
        use ReaderName::{Molmo, Qwen, UiTars};
        let reader = self.reader.filter(|reader| [Molmo, Qwen, UiTars].contains(reader))?;
        self.coordinates.is_none().then(|| {
            format!(
                "--reader {} asks for `{}` coordinates, which not all such models use; --recipe {} also sets the convention",
                spelling(&reader),
                spelling(&reader.convention()),
                Recipe::with_reader(reader).join(" or ")
            )
        })
    }

    /// Does nothing unless a model is named.
    pub(super) fn write(&self, dir: &Path, tracks: Vec<TrackName>) -> Result<Option<Written>> {
        self.write_edition(dir, tracks, &[])
    }

    /// The same for a suite of the benchmarks in these folders of `dir`.
    pub fn write_suite(&self, dir: &Path, folders: &[&str]) -> Result<Option<Written>> {
        self.write_edition(dir, vec![TrackName::Grounding], folders)
    }

    fn write_edition(&self, dir: &Path, tracks: Vec<TrackName>, folders: &[&str]) -> Result<Option<Written>> {
        #[derive(Serialize)]
        struct Edition<'a> {
            name: Option<String>,
            corpus: Option<&'a str>,
            #[serde(skip_serializing_if = "toml::Table::is_empty")]
            corpora: toml::Table,
            tracks: Vec<TrackName>,
            routes: [&'a str; 1],
            route: BTreeMap<&'a str, Route<'a>>,
        }
        #[derive(Serialize)]
        struct Route<'a> {
            protocol: Protocol,
            #[serde(flatten)]
            given: &'a Starter,
            temperature: Option<f64>,
            structured_output: Option<bool>,
            prompt: Option<Prompts>,
        }
        let Some(model) = &self.model else { return Ok(None) };
        let name = model.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or("model");
        // A model with a form of its own is asked in that form.
        let native =
            |reader| embedded::text(&embedded::PROMPTS, &format!("native/{}.txt", spelling(&reader)));
        let prompt =
            self.reader.and_then(native).map(|text| Prompts::ByTrack([(TrackName::Grounding, text)].into()));
        let edition = toml::to_string(&Edition {
            name: std::path::absolute(dir)?.file_name().map(|name| name.to_string_lossy().into()),
            corpus: folders.is_empty().then_some("."),
            corpora: folders.iter().map(|&folder| (folder.into(), folder.into())).collect(),
            tracks,
            routes: [name],
            route: [(
                name,
                Route {
                    protocol: Protocol::OpenaiChat,
                    given: self,
                    temperature: self.recipe.is_none().then_some(0.0),
                    structured_output: self.recipe.is_none().then_some(prompt.is_none()),
                    prompt,
                },
            )]
            .into(),
        })?;
        let file = dir.join(EDITION_FILE);
        if std::fs::read(&file).is_ok_and(|present| present != edition.as_bytes()) {
            return Ok(Some(Written::Kept(file)));
        }
        files::write(&file, edition)?;
        Ok(Some(Written::Ready(file)))
    }
}
