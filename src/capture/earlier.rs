//! The corpus that a capture adds to. All that it holds stays as it is.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use super::defects;
use crate::corpus::{Corpus, Manifest};
use crate::digest::Digest;
use crate::error::hinted;

/// The credit in the manifest, which marks a corpus as made by `bench capture`.
pub const CREDIT: &str = "Labelled by `bench capture`, from the browser's layout.";

/// Empty for a new corpus.
#[derive(Default)]
pub struct Earlier {
    pub manifest: Manifest,
    pub scenes: HashSet<String>,
    /// What the ids of its cases start with.
    pub views: HashSet<String>,
}

impl Earlier {
    pub fn open(dir: &Path, scale: u32) -> Result<Self> {
        if !dir.join(crate::corpus::CASES_FILE).exists() {
            return Err(hinted(
                format!("{} holds no corpus to add to", dir.display()),
                "name the corpus's folder with --out, or leave out --add to make a new one",
            ));
        }
        let (Corpus { manifest, cases, .. }, _) = Corpus::open_whole(dir)?;
        if !manifest.credit.as_ref().is_some_and(|credit| credit.contains("`bench capture`")) {
            return Err(hinted(
                format!("{} was not made by `bench capture`", dir.display()),
                "capture into a folder of its own, and name both corpora in an edition's `corpora`",
            ));
        }
        if manifest.thresholds.is_some_and(|had| had.margin_px != defects::thresholds(scale).margin_px) {
            return Err(hinted(
                format!("{} was not captured at --scale {scale}", dir.display()),
                "use the same --scale as when the corpus was made",
            ));
        }
        let scenes = cases.iter().filter_map(|case| case.scene.clone()).collect();
        let views = cases.iter().filter_map(|case| Some(case.id.split_once('/')?.0.into())).collect();
        Ok(Self { manifest, scenes, views })
    }

    pub fn scene_of(&self, key: &str) -> Option<String> {
        self.manifest.pages.iter().find(|(_, page)| page.key == key).map(|(scene, _)| scene.clone())
    }

    /// Whether it has this scene from before pages had keys, and names this address as a source.
    pub fn lists_without_key(&self, scene: &str, address: &str) -> bool {
        let mut sources = self.manifest.source.iter().flat_map(|source| source.split([',', ' ']));
        self.scenes.contains(scene)
            && !self.manifest.pages.contains_key(scene)
            && sources.any(|source| source == address)
    }

    /// The path of the screen whose file has this hash.
    pub fn screen_with(&self, digest: Digest) -> Option<&String> {
        self.manifest.screens.iter().find(|(_, screen)| screen.sha256 == Some(digest)).map(|(path, _)| path)
    }
}
