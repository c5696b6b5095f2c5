//! A TOML file's text, and where it is from.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::{embedded, text};

#[derive(Clone)]
pub(super) struct Source {
    /// Its name in messages.
    pub label: String,
    /// What its paths are relative to.
    pub dir: PathBuf,
    pub text: String,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self {
            label: path.display().to_string(),
            dir: path.parent().unwrap_or(Path::new("")).into(),
            text: text::read(path)?,
        })
    }

    pub fn built_in(path: &str) -> Option<Self> {
        Some(Self {
            label: format!("manifests/{path}"),
            dir: PathBuf::new(),
            text: embedded::text(&embedded::MANIFESTS, path)?,
        })
    }

    pub fn place(&self, path: &[&dyn ToString]) -> String {
        if self.text.is_empty() {
            return self.label.clone();
        }
        text::toml_place(&self.label, &self.text, path)
    }
}
