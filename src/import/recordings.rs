//! Finds the files that a test tool has left in a folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// The files in and below a folder, sorted, without hidden ones. A link to a folder is not followed.
pub fn files_in(dir: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in dir.read_dir().with_context(|| format!("cannot read {}", dir.display()))? {
        match entry? {
            entry if entry.file_name().to_string_lossy().starts_with('.') => {}
            entry if entry.file_type()?.is_dir() => files.extend(files_in(&entry.path())?),
            entry => files.push(entry.path()),
        }
    }
    files.sort();
    Ok(files)
}
