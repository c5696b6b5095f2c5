//! Where a corpus's files are. A corpus reads nothing outside its own folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use bytes::Bytes;

use crate::browsing::SiteControls;
use crate::error::hinted;
use crate::{embedded, files, text};

#[derive(Clone, Debug)]
pub enum Store {
    /// The pilot, inside the binary.
    Pilot,
    /// The back office's tasks and screens, likewise.
    Agent,
    /// The pictures of one question, in memory.
    Held(Arc<BTreeMap<String, Bytes>>),
    /// A tasks file, which has no other files.
    Tasks(Arc<SiteControls>),
    Folder {
        /// As the user wrote it, for messages.
        given: PathBuf,
        real: PathBuf,
    },
}

impl Store {
    pub fn folder(dir: &Path) -> Result<Self> {
        let real = dir.canonicalize().with_context(|| format!("cannot open {}", dir.display()))?;
        Ok(Self::Folder { given: dir.into(), real })
    }

    /// A file's name in messages.
    pub fn name(&self, path: &str) -> String {
        match self {
            Self::Pilot | Self::Agent => format!("{}/{path}", self.folder_name()),
            Self::Held(_) | Self::Tasks(_) => path.into(),
            Self::Folder { given, .. } => given.join(path).display().to_string(),
        }
    }

    pub fn folder_name(&self) -> String {
        match self {
            Self::Pilot => "pilot".into(),
            Self::Agent => "agent".into(),
            Self::Held(_) | Self::Tasks(_) => String::new(),
            Self::Folder { real, .. } => real.file_name().unwrap_or_default().to_string_lossy().into(),
        }
    }

    pub fn has(&self, path: &str) -> bool {
        match self {
            Self::Pilot => embedded::PILOT.contains(path),
            Self::Agent => embedded::AGENT.contains(path),
            Self::Held(files) => files.contains_key(path),
            Self::Tasks(_) => false,
            Self::Folder { real, .. } => real.join(path).exists(),
        }
    }

    pub fn read(&self, path: &str, limit: u64) -> Result<Bytes> {
        if let Self::Held(files) = self {
            return files.get(path).cloned().with_context(|| format!("there is no {path}"));
        }
        match self.on_disk(path)? {
            Some(file) => Ok(files::read(&file, limit)?.into()),
            None => {
                let dir = if matches!(self, Self::Agent) { &embedded::AGENT } else { &embedded::PILOT };
                let file = dir.get_file(path).with_context(|| format!("there is no {}", self.name(path)))?;
                Ok(Bytes::from_static(file.contents()))
            }
        }
    }

    pub fn text(&self, path: &str) -> Result<String> {
        text::decode(&self.read(path, text::MAX_FILE_BYTES)?).with_context(|| self.name(path))
    }

    /// Puts one of the corpus's files at `to`, linked where possible.
    pub fn export(&self, path: &str, to: &Path) -> Result<()> {
        match self.on_disk(path)? {
            Some(file) => files::link(&file, to),
            None => files::write(to, self.read(path, u64::MAX)?),
        }
    }

    fn on_disk(&self, path: &str) -> Result<Option<PathBuf>> {
        check_path(path)?;
        let Self::Folder { given, real } = self else { return Ok(None) };
        if real.join(path).canonicalize().is_ok_and(|target| !target.starts_with(real)) {
            return Err(hinted(
                format!("{} is a link that leads out of the corpus", self.name(path)),
                "copy the file into the corpus's folder",
            ));
        }
        Ok(Some(given.join(path)))
    }
}

pub(super) fn check_path(path: &str) -> Result<()> {
    if files::is_inside(path) {
        return Ok(());
    }
    Err(hinted(
        format!("the path `{path}` is not inside the corpus's folder"),
        "write it relative to that folder, with forward slashes and no `..`",
    ))
}
