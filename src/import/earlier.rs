//! What an import does about a folder that is already there: it replaces only an earlier import.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::corpus::builder::{self, ADDED_SCREENS, Builder};
use crate::corpus::{CASES_FILE, FORMAT, MANIFEST_FILE, Manifest};
use crate::error::hinted;
use crate::{files, text};

/// How an imported corpus's description begins. Stored corpora are known by it, so it cannot change.
pub const MARK: &str = "Imported from ";

/// The import that `out` holds, or `None` if it is new or empty. Any other folder is refused.
pub fn find(out: &Path) -> Result<Option<Manifest>> {
    // An import by an earlier release that was killed left this behind.
    let _ = fs::remove_dir_all(out.join(".importing"));
    if builder::is_vacant(out) {
        return Ok(None);
    }
    let file = out.join(MANIFEST_FILE);
    let is_imported = |manifest: &Manifest| {
        manifest.description.as_ref().is_some_and(|description| description.starts_with(MARK))
            && builder::screens_in(out)
                .all(|path| manifest.screens.contains_key(&path) || path.starts_with(ADDED_SCREENS))
    };
    match text::read(&file).and_then(|json| text::versioned_json(file.display(), &json, FORMAT)) {
        Ok(mut manifest) if is_imported(&manifest) => {
            // The user's own screenshots are not the import's to replace.
            manifest.screens.retain(|path, _| !path.starts_with(ADDED_SCREENS));
            Ok(Some(manifest))
        }
        _ => Err(hinted(
            format!("{} holds files that `bench import` did not write", out.display()),
            "choose a new or empty folder with --out",
        )),
    }
}

/// Someone may have corrected the cases in `out`. If they differ from the new ones, this adds them
/// to the new corpus under a name that is not yet taken, and gives that name.
pub fn keep_cases(out: &Path, builder: &Builder) -> Result<Option<String>> {
    let Ok(earlier) = fs::read(out.join(CASES_FILE)) else { return Ok(None) };
    if earlier == fs::read(builder.dir().join(CASES_FILE))? {
        return Ok(None);
    }
    let (mut name, mut number) = (String::from("cases.earlier.jsonl"), 1);
    while out.join(&name).exists() {
        number += 1;
        name = format!("cases.earlier-{number}.jsonl");
    }
    files::write(&builder.dir().join(&name), earlier)?;
    Ok(Some(name))
}
