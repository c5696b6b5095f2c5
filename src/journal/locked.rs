//! A run's folder, opened for writing. There is no other way to write a run, so whoever does
//! holds its lock and sees a journal that is whole.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::folder::PlannedCase;
use super::{CORPUS_DIR, JOURNAL_FILE, PLAN_FILE, RUN_FILE, Run, RunInfo, Writer};
use crate::corpus::{self, CASES_FILE, MANIFEST_FILE};
use crate::digest::Digest;
use crate::error::hinted;
use crate::files;

pub struct LockedFolder {
    dir: PathBuf,
    /// A file of its own, since on Windows a locked journal could not be read. The system lets go
    /// of it when the process dies.
    _lock: File,
}

impl LockedFolder {
    pub fn open(dir: &Path) -> Result<Self> {
        Self::lock(dir, File::try_lock)
    }

    /// Waits for whoever holds it.
    pub fn wait_for(dir: &Path) -> Result<Self> {
        Self::lock(dir, |file| file.lock().map_err(TryLockError::Error))
    }

    fn lock(dir: &Path, take: fn(&File) -> Result<(), TryLockError>) -> Result<Self> {
        files::writable_dir(dir)?;
        let opened = File::options().write(true).create(true).truncate(false).open(dir.join(".lock"));
        let lock = opened.map_err(|error| files::unwritable(dir, &error))?;
        take(&lock).map_err(|error| match error {
            TryLockError::WouldBlock => hinted(
                format!("another process is writing the run {}", dir.display()),
                "wait for it to end, or give this run another --name",
            ),
            TryLockError::Error(error) => hinted(
                format!("cannot lock {}: {error}", dir.display()),
                "choose a folder on a file system that has locks, with --out",
            ),
        })?;
        Writer::mend(dir)?;
        Ok(Self { dir: dir.into(), _lock: lock })
    }

    /// For a run that was planned as new, and that another process may have begun since.
    pub fn open_new(dir: &Path) -> Result<Self> {
        let folder = Self::open(dir)?;
        if dir.join(JOURNAL_FILE).exists() {
            return Err(hinted(
                format!("another process has just written the run {}", dir.display()),
                "repeat the command",
            ));
        }
        Ok(folder)
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Claims room for `in_flight` replies.
    pub fn journal(&self, in_flight: usize) -> Result<Writer> {
        Writer::open(&self.dir, in_flight)
    }

    /// Writes the plan, the cases and the screens, with these other files.
    pub fn store(&self, run: &mut Run, others: &BTreeMap<String, String>) -> Result<()> {
        let corpus_dir = self.dir.join(CORPUS_DIR);
        for (path, screen) in &run.corpus.manifest.screens {
            if screen.sha256.is_some() {
                run.corpus.store.export(path, &corpus_dir.join(path))?;
            }
        }
        corpus::write(&corpus_dir, &run.corpus.manifest, &run.corpus.cases)?;
        files::write_with(&self.dir.join(PLAN_FILE), |out| {
            for row in &run.rows {
                for &(case, request) in &row.requests {
                    let (route, case) =
                        (run.info.routes[row.route].name.clone(), run.corpus.cases[case].id.clone());
                    serde_json::to_writer(
                        &mut *out,
                        &PlannedCase { route, case, request, steps: row.steps_of(request).into() },
                    )?;
                    out.write_all(b"\n")?;
                }
            }
            Ok(())
        })?;
        others.iter().try_for_each(|(path, contents)| files::write(&self.dir.join(path), contents))?;
        let own =
            [format!("{CORPUS_DIR}/{MANIFEST_FILE}"), format!("{CORPUS_DIR}/{CASES_FILE}"), PLAN_FILE.into()];
        for path in others.keys().cloned().chain(own) {
            let (hash, _) = self.hash(&path)?;
            run.info.hashes.insert(path, hash);
        }
        self.store_info(&run.info)
    }

    pub fn store_info(&self, info: &RunInfo) -> Result<()> {
        files::write_json(&self.dir.join(RUN_FILE), info)
    }

    /// Before the journal grows: from now on `info` vouches only for what it holds already. An
    /// altered journal keeps the hash that it fails, so that continuing a run hides nothing.
    pub fn unseal(&self, info: &mut RunInfo) -> Result<()> {
        if self.dir.join(JOURNAL_FILE).exists() && !info.is_altered(&self.dir, JOURNAL_FILE) {
            info.hashes.remove(JOURNAL_FILE);
            info.journal_start = Some(self.hash(JOURNAL_FILE)?);
        }
        Ok(())
    }

    /// Records the journal's hash, once nothing more is written to it.
    pub fn seal(&self, info: &mut RunInfo) -> Result<()> {
        if !info.is_altered(&self.dir, JOURNAL_FILE) {
            info.hashes.insert(JOURNAL_FILE.into(), self.hash(JOURNAL_FILE)?.0);
            info.journal_start = None;
        }
        self.store_info(info)
    }

    fn hash(&self, path: &str) -> Result<(Digest, u64)> {
        let file = self.dir.join(path);
        files::hash_text(&file, u64::MAX).with_context(|| format!("cannot read {}", file.display()))
    }
}
