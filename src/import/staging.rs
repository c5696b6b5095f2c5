//! Builds a corpus out of sight, and shows it only when it is whole.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::screens;
use crate::corpus::{CASES_FILE, FORMAT, MANIFEST_FILE, Manifest};
use crate::error::hinted;
use crate::{files, text};

/// How an imported corpus's description begins. Only such a corpus is ever replaced.
pub const MARK: &str = "Imported from ";
const FOLDER: &str = ".importing";

pub struct Staging {
    out: PathBuf,
    pub dir: PathBuf,
    /// The folders that were made for it, innermost first.
    made: Vec<PathBuf>,
}

impl Staging {
    pub fn open(out: &Path) -> Result<Self> {
        if out.exists() && !is_free(out) && !is_imported(out) {
            return Err(hinted(
                format!("{} holds files that `bench import` did not write", out.display()),
                "choose a new or empty folder with --out",
            ));
        }
        let made = out.ancestors().take_while(|folder| !folder.exists()).map(PathBuf::from).collect();
        let staging = Self { out: out.into(), dir: out.join(FOLDER), made };
        // An import that was killed leaves this behind.
        let _ = fs::remove_dir_all(&staging.dir);
        files::writable_dir(out)?;
        files::writable_dir(&staging.dir)?;
        Ok(staging)
    }

    /// Moves the corpus into place, and names the file of earlier cases that were set aside. A
    /// folder is a corpus once it has its cases, so they leave first and arrive last.
    pub fn commit(self) -> Result<Option<String>> {
        let earlier = fs::read(self.out.join(CASES_FILE)).ok();
        let differs = earlier.is_some() && earlier != fs::read(self.dir.join(CASES_FILE)).ok();
        // Someone may have corrected them, so no later import overwrites them either.
        let kept = differs.then(|| self.free_name_for_earlier_cases());
        let aside = kept.as_ref().map_or(self.dir.join("old-cases"), |name| self.out.join(name));
        let leaving = [(CASES_FILE, aside), (screens::FOLDER, self.dir.join("old-screens"))];
        let leaving = leaving.map(|(name, to)| (self.out.join(name), to));
        let arriving = [MANIFEST_FILE, screens::FOLDER, CASES_FILE];
        let arriving = arriving.map(|name| (self.dir.join(name), self.out.join(name)));
        for (from, to) in leaving.into_iter().chain(arriving).filter(|(from, _)| from.exists()) {
            fs::rename(&from, &to).map_err(|error| files::unwritable(&to, &error))?;
        }
        Ok(kept)
    }

    fn free_name_for_earlier_cases(&self) -> String {
        let (mut name, mut number) = (String::from("cases.earlier.jsonl"), 1);
        while self.out.join(&name).exists() {
            number += 1;
            name = format!("cases.earlier-{number}.jsonl");
        }
        name
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.dir);
        // This removes only empty folders, which is what a failed import leaves.
        let _ = self.made.iter().try_for_each(fs::remove_dir);
    }
}

fn is_free(out: &Path) -> bool {
    names(out).is_some_and(|names| names.iter().all(|name| name == FOLDER))
}

/// Whether an import wrote the folder's corpus, and every file among its screens.
fn is_imported(out: &Path) -> bool {
    let file = out.join(MANIFEST_FILE);
    let Ok(manifest) =
        text::read(&file).and_then(|json| text::versioned_json::<Manifest>(file.display(), &json, FORMAT))
    else {
        return false;
    };
    let is_listed = |name: &String| manifest.screens.contains_key(&format!("{}/{name}", screens::FOLDER));
    manifest.description.as_ref().is_some_and(|description| description.starts_with(MARK))
        && names(&out.join(screens::FOLDER)).unwrap_or_default().iter().all(is_listed)
}

/// A folder's entries, without those that file managers leave.
fn names(folder: &Path) -> Option<Vec<String>> {
    let names =
        folder.read_dir().ok()?.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    Some(names.filter(|name| name != ".DS_Store" && name != "Thumbs.db").collect())
}
