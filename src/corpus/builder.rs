//! Writes every new corpus, whatever its source. It is made in a hidden folder and moved to its own
//! when whole, so that none is ever half written. Whether a folder that is already there may be
//! written to is for each source to decide.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::{CASES_FILE, Corpus, Manifest, Pair, Screen, Store, picture};
use crate::digest::Digest;
use crate::files;
use crate::track::Case;

pub const SCREENS_DIR: &str = "screens";
/// The start of the path of each screenshot that a review has added.
pub const ADDED_SCREENS: &str = "screens/own-";
const HIDDEN_PREFIX: &str = ".bench-partial-";
/// Locked for as long as its hidden folder is in use.
const LOCK_FILE: &str = "lock";

/// What one source, or one piece of it, adds to a corpus. Its screens are on disk already, so that
/// memory does not grow with their number.
#[derive(Default)]
pub struct Contents {
    pub screens: BTreeMap<String, Screen>,
    pub pairs: Vec<Pair>,
    pub cases: Vec<Case>,
}

/// Dropping it removes all that was not published.
pub struct Builder {
    /// First, since Windows cannot remove the folder while this is open.
    _lock: File,
    hidden: TempDir,
    /// Inside `hidden`, so that it has a folder's usual permissions.
    dir: PathBuf,
    out: PathBuf,
}

impl Builder {
    pub fn new(out: &Path) -> Result<Self> {
        Self::stage(out).map_err(|error| files::unwritable(out, &error))
    }

    fn stage(out: &Path) -> Result<Self> {
        let out = out.canonicalize().or_else(|_| std::path::absolute(out))?;
        // Files can be renamed only within one file system, and `out` may be a mount.
        let home = out.ancestors().find(|folder| folder.exists()).context("there is no such drive")?;
        remove_abandoned(home);
        let hidden = tempfile::Builder::new().prefix(HIDDEN_PREFIX).tempdir_in(home)?;
        let lock = File::create(hidden.path().join(LOCK_FILE))?;
        // Where files cannot be locked, no folder is ever taken for abandoned either.
        let _ = lock.try_lock();
        Ok(Self { _lock: lock, dir: hidden.path().join("corpus"), hidden, out })
    }

    /// Where the corpus is until it is published. Any file that is put here goes with it.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// A folder for files that are not part of the corpus.
    pub fn scratch(&self) -> &Path {
        self.hidden.path()
    }

    pub fn folder_name(&self) -> String {
        self.out.file_name().unwrap_or_default().to_string_lossy().into()
    }

    pub fn write_screen(&self, path: &str, png: &[u8]) -> Result<Screen> {
        files::write(&self.dir.join(path), png)?;
        Ok(Screen::new(picture::header(png)?.size, Some(Digest::of(png))))
    }

    /// Checks the cases, and completes the corpus in the hidden folder.
    pub fn assemble(
        &self,
        mut manifest: Manifest,
        parts: impl IntoIterator<Item = Contents>,
    ) -> Result<Corpus> {
        let mut cases = Vec::new();
        for part in parts {
            manifest.screens.extend(part.screens);
            manifest.pairs.extend(part.pairs);
            cases.extend(part.cases);
        }
        manifest.check()?;
        manifest.check_groups(&cases)?;
        let mut ids = HashSet::new();
        for case in &cases {
            manifest.check_case(case)?;
            ensure!(ids.insert(&case.id), "two cases have the id `{}`", case.id);
            for path in case.screens() {
                ensure!(manifest.screens.contains_key(path), "case `{}` has no screen {path}", case.id);
            }
        }
        // A source may have written a screen whose cases it then left out.
        for unused in screens_in(&self.dir).filter(|path| !manifest.screens.contains_key(path)) {
            fs::remove_file(self.dir.join(unused))?;
        }
        super::write(&self.dir, &manifest, &cases)?;
        Ok(Corpus { manifest, cases, excluded: 0, store: Store::folder(&self.dir)? })
    }

    /// Moves the corpus to its folder. Files there stay, except those that it has too, and the
    /// screens of the corpus that it is `replacing`.
    pub fn publish(&self, replacing: Option<&Manifest>) -> Result<()> {
        // A folder that was there is filled and not replaced: it may be a shell's current one.
        let published = if self.hidden.path().parent() == Some(&self.out) {
            self.exchange_files(replacing)
        } else {
            fs::create_dir_all(self.out.parent().unwrap_or(&self.out))
                .and_then(|()| fs::rename(&self.dir, &self.out))
        };
        published.map_err(|error| files::unwritable(&self.out, &error))
    }

    fn exchange_files(&self, replacing: Option<&Manifest>) -> io::Result<()> {
        let mut arriving = names_in(&self.dir).unwrap_or_default();
        arriving.retain(|name| name != SCREENS_DIR && name != CASES_FILE);
        arriving.extend(screens_in(&self.dir));
        let is_replaced = |path: &String| replacing.is_some_and(|earlier| earlier.screens.contains_key(path));
        // A folder is a corpus once it has its cases, so they leave first and arrive last.
        arriving.push(CASES_FILE.into());
        let mut leaving: Vec<String> = screens_in(&self.out).filter(is_replaced).collect();
        leaving.retain(|path| !self.dir.join(path).exists());
        leaving.extend(arriving.iter().filter(|path| self.out.join(path).is_file()).cloned());

        let aside = |(number, path)| (self.out.join(path), self.scratch().join(format!("earlier-{number}")));
        let mut moves: Vec<_> = leaving.iter().enumerate().rev().map(aside).collect();
        moves.extend(arriving.iter().map(|path| (self.dir.join(path), self.out.join(path))));
        rename_all(&moves)
    }
}

/// Takes back the renames that were made if a later one fails.
fn rename_all(moves: &[(PathBuf, PathBuf)]) -> io::Result<()> {
    for (done, (from, to)) in moves.iter().enumerate() {
        let renamed = fs::create_dir_all(to.parent().unwrap_or(to)).and_then(|()| fs::rename(from, to));
        if renamed.is_err() {
            moves[..done].iter().rev().for_each(|(from, to)| drop(fs::rename(to, from)));
            return renamed;
        }
    }
    Ok(())
}

/// Removes the hidden folders of builders that were killed.
fn remove_abandoned(home: &Path) {
    let entries = fs::read_dir(home).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(HIDDEN_PREFIX)) {
        if File::open(entry.path().join(LOCK_FILE)).is_ok_and(|lock| lock.try_lock().is_ok()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// Whether the folder is new or empty.
pub fn is_vacant(folder: &Path) -> bool {
    !folder.exists() || names_in(folder).is_some_and(|names| names.is_empty())
}

/// The files among a corpus's screens, by their paths inside it.
pub fn screens_in(corpus: &Path) -> impl Iterator<Item = String> {
    names_in(&corpus.join(SCREENS_DIR)).into_iter().flatten().map(|name| format!("{SCREENS_DIR}/{name}"))
}

/// A folder's entries, without those that builders and file managers leave.
fn names_in(folder: &Path) -> Option<Vec<String>> {
    let names =
        folder.read_dir().ok()?.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    Some(
        names
            .filter(|name| !name.starts_with(HIDDEN_PREFIX) && name != ".DS_Store" && name != "Thumbs.db")
            .collect(),
    )
}
