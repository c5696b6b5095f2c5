//! Reads `.env` literally. The usual readers expand `$NAME`, which cuts a key that holds a dollar
//! sign, and lets a stranger's file pass one variable off as another.

use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::Result;

use crate::error::hinted;
use crate::{files, text};

/// What bytes in another encoding become when they are read as UTF-8.
const MISREAD: [char; 2] = ['\u{fffd}', '\0'];

/// The file may belong to the user's app. So it is read only when a variable is looked up, and a
/// fault in it counts only against the variable that it hides.
#[derive(Default)]
pub(super) struct EnvFile {
    path: PathBuf,
    text: OnceLock<Result<String>>,
}

impl EnvFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, text: OnceLock::new() }
    }

    pub fn is_readable(&self) -> bool {
        self.text().is_ok()
    }

    pub fn get(&self, name: &str) -> Result<Option<&str>> {
        let text = self.text().as_ref().map_err(|error| {
            let remedy = format!("set {name} in the environment, or fix that file");
            hinted(format!("{name} is not in the environment: {error}"), remedy)
        })?;
        let entries =
            text::filled_lines(text).filter_map(|(number, line)| Some((number, entry(line, name)?)));
        match entries.last() {
            Some((number, (written, value))) if written.contains(MISREAD) || value.contains(MISREAD) => {
                let cause = format!("{}:{number}: {name} is not written in UTF-8", self.path.display());
                Err(hinted(cause, "type that line again, and save the file as UTF-8"))
            }
            found => Ok(found.map(|(_, (_, value))| value).filter(|value| !value.is_empty())),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        let lines = self.text().as_deref().unwrap_or_default().lines();
        lines.filter_map(|line| Some(line.split_once('=')?.0.split_whitespace().next_back()?.into()))
    }

    fn text(&self) -> &Result<String> {
        self.text.get_or_init(|| {
            // A Python environment is often a folder of this name.
            let bytes =
                if self.path.is_file() { files::read(&self.path, text::MAX_FILE_BYTES)? } else { Vec::new() };
            Ok(text::plain_lines(&encoding_rs::UTF_8.decode(&bytes).0))
        })
    }
}

/// What stands before the `=`, and the value, if this line sets `name`.
fn entry<'a>(line: &'a str, name: &str) -> Option<(&'a str, &'a str)> {
    let (written, value) = line.split_once('=')?;
    // PowerShell's `>>` appends UTF-16 to a file in any encoding.
    let legible = written.replace(MISREAD, "");
    let quoted = ['"', '\'']
        .into_iter()
        .find_map(|quote| Some(value.trim_start().strip_prefix(quote)?.split_once(quote)?.0));
    let bare = || [" #", "\t#"].into_iter().fold(value, |text, mark| text.split(mark).next().unwrap_or(text));
    (legible.trim_start_matches("export ").trim() == name)
        .then(|| (written, quoted.unwrap_or_else(bare).trim()))
}
