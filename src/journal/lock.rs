//! One process at a time writes a run. The lock is on a file of its own, since on Windows a
//! locked journal could not be read.

use std::fs::{File, TryLockError};
use std::path::Path;

use anyhow::Result;

use super::JOURNAL_FILE;
use crate::error::hinted;
use crate::files;

/// Held by whoever writes a run. The system lets go of it when its process dies.
pub struct Lock(#[expect(dead_code, reason = "closing the file is what unlocks")] File);

impl Lock {
    /// For a run that was planned as new, and that another process may have begun since.
    pub fn take_new(dir: &Path) -> Result<Self> {
        let lock = Self::take(dir)?;
        if dir.join(JOURNAL_FILE).exists() {
            return Err(hinted(
                format!("another process has just written the run {}", dir.display()),
                "give the same command again",
            ));
        }
        Ok(lock)
    }

    pub fn take(dir: &Path) -> Result<Self> {
        files::writable_dir(dir)?;
        let opened = File::options().write(true).create(true).truncate(false).open(dir.join(".lock"));
        let file = opened.map_err(|error| files::unwritable(dir, &error))?;
        match file.try_lock() {
            Ok(()) => Ok(Self(file)),
            Err(TryLockError::WouldBlock) => Err(hinted(
                format!("another process is writing the run {}", dir.display()),
                "wait for it to end, or give this run another --name",
            )),
            Err(TryLockError::Error(error)) => Err(hinted(
                format!("cannot lock {}: {error}", dir.display()),
                "choose a folder on a file system that has locks, with --out",
            )),
        }
    }
}
