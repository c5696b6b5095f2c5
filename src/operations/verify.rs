//! Checks that a run's published files follow from its journal, and names what was altered.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;

use anyhow::Result;
use parquet::file::reader::{FileReader, SerializedFileReader};
use serde::Serialize;
use serde_json::Value;

use super::folders::report_dir;
use crate::corpus::verify::check_screen;
use crate::export::{self, TABLES};
use crate::journal::{JOURNAL_FILE, Run, RunInfo};
use crate::score::Scored;
use crate::summary::Summary;
use crate::text::excerpt;
use crate::{files, report, text};

/// More differences in one file than this are counted and not listed.
const MOST_LISTED: usize = 8;

#[derive(Serialize)]
pub struct Verification {
    verified: bool,
    pub checked: Vec<&'static str>,
    pub faults: Vec<String>,
    /// Why the pages are not among what was checked.
    #[serde(skip)]
    pub remark: Option<String>,
}

pub fn verify(dir: &Path) -> Result<Verification> {
    let (info, pages) = (Run::read_info(dir)?, report_dir(dir));
    let (mut faults, mut remark) = (altered_inputs(dir, &info), None);
    let mut checked = vec!["journal", "plan", "cases", "screens", "prompts", "tables"];
    match Scored::open(dir) {
        Ok(scored) => {
            let summary = Summary::of(&scored);
            faults.extend(altered_screens(&scored));
            faults.extend(altered_tables(&scored, &summary)?);
            // Pages show all of the above, so after a fault there they would only repeat it.
            let has_pages = faults.is_empty() && pages.join("index.html").exists();
            if has_pages && info.is_of_this_version() {
                let fresh = tempfile::tempdir()?;
                report::write(&[(&scored, &summary)], fresh.path())?;
                faults.extend(altered_pages(&pages, fresh.path())?);
                checked.push("pages");
            } else if has_pages {
                let version = &info.bench_version;
                remark = Some(format!(
                    "The pages are not checked: bench {version} may have laid them out differently."
                ));
            }
        }
        Err(error) => faults.push(format!("{error:#}")),
    }
    Ok(Verification { verified: faults.is_empty(), checked, faults, remark })
}

/// The files whose hashes differ from those in `run.json`.
fn altered_inputs(dir: &Path, info: &RunInfo) -> Vec<String> {
    let altered = info.altered_files(dir).into_iter().map(|path| match dir.join(&path).metadata() {
        Ok(_) => format!("{path} was altered: its SHA-256 is not the one in run.json"),
        Err(error) => format!("{path} cannot be read: {error}"),
    });
    let unsealed = format!(
        "{JOURNAL_FILE} has no hash: the run is under way or was killed; its `bench run` command finishes it"
    );
    (!info.hashes.contains_key(JOURNAL_FILE)).then_some(unsealed).into_iter().chain(altered).collect()
}

fn altered_screens(scored: &Scored) -> Vec<String> {
    let corpus = &scored.run.corpus;
    let pictured = corpus.manifest.screens.iter().filter(|(_, screen)| screen.sha256.is_some());
    pictured
        .filter_map(|(path, screen)| check_screen(corpus, path, screen.size()).err())
        .map(|error| format!("{error:#}"))
        .collect()
}

/// Computes the tables anew and compares them cell by cell. If another version of `bench` made the
/// run, columns and keys that the published files lack are passed over: they may be newer.
fn altered_tables(scored: &Scored, summary: &Summary) -> Result<Vec<String>> {
    let fresh = tempfile::tempdir()?;
    export::write(scored, summary, fresh.path())?;
    let mut faults = Vec::new();
    for name in TABLES {
        let (published, computed) = (scored.run.dir.join(name), fresh.path().join(name));
        if files::is_same_text(&published, &computed) {
            continue;
        }
        match read(&published) {
            Ok(published) => {
                let mut differences = Vec::new();
                compare(
                    name,
                    &published,
                    &read(&computed)?,
                    scored.run.info.is_of_this_version(),
                    &mut differences,
                );
                let unlisted = differences.len().saturating_sub(MOST_LISTED);
                faults.extend(differences.into_iter().take(MOST_LISTED));
                faults.extend((unlisted > 0).then(|| format!("{name} differs in {unlisted} more places")));
            }
            Err(error) => faults.push(format!("{name} cannot be read: {error}")),
        }
    }
    Ok(faults)
}

/// A table as a list of objects.
fn read(path: &Path) -> Result<Value> {
    let file = File::open(path)?;
    let lines: Result<Vec<Value>> = match path.extension().and_then(|ending| ending.to_str()) {
        Some("csv") => csv::Reader::from_reader(text::read(path)?.as_bytes())
            .deserialize::<std::collections::BTreeMap<String, String>>()
            .map(|line| Ok(serde_json::to_value(line?)?))
            .collect(),
        Some("parquet") => {
            let cells = |line: parquet::record::Row| {
                line.get_column_iter()
                    .map(|(name, cell)| (name.clone(), cell.to_string().trim_matches('"').to_owned()))
                    .collect()
            };
            SerializedFileReader::new(file)?.get_row_iter(None)?.map(|line| Ok(cells(line?))).collect()
        }
        _ => return Ok(serde_json::from_reader(std::io::BufReader::new(file))?),
    };
    Ok(lines?.into())
}

fn compare(place: &str, published: &Value, computed: &Value, is_strict: bool, differences: &mut Vec<String>) {
    match (published, computed) {
        _ if published == computed => {}
        // Advice and sentences are no results, and another version may put them otherwise.
        _ if !is_strict
            && [", diagnosis", ", findings", ", certainty", ", notes"]
                .iter()
                .any(|key| place.ends_with(key)) => {}
        (Value::Object(published), Value::Object(computed)) => {
            let lacking = computed.keys().filter(|key| is_strict && !published.contains_key(*key));
            differences.extend(lacking.map(|key| format!("{place} lacks {key}")));
            for (key, value) in published {
                compare(
                    &format!("{place}, {key}"),
                    value,
                    computed.get(key).unwrap_or(&Value::Null),
                    is_strict,
                    differences,
                );
            }
        }
        (Value::Array(published), Value::Array(computed)) if published.len() == computed.len() => {
            for (number, (published, computed)) in (1..).zip(published.iter().zip(computed)) {
                let names: Vec<&str> =
                    ["route", "track", "case"].iter().filter_map(|key| computed.get(key)?.as_str()).collect();
                let name = if names.is_empty() { format!("entry {number}") } else { names.join(" ") };
                compare(&format!("{place}, {name}"), published, computed, is_strict, differences);
            }
        }
        (Value::Array(published), Value::Array(computed)) => {
            differences.push(format!(
                "{place} has {} entries, and the journal gives {}",
                published.len(),
                computed.len()
            ));
        }
        _ => differences.push(format!(
            "{place} is {}, and the journal gives {}",
            excerpt(&published.to_string(), 60),
            excerpt(&computed.to_string(), 60)
        )),
    }
}

/// The files under `computed` that `published` lacks or has otherwise. Pictures are passed over:
/// they hold no figure.
fn altered_pages(published: &Path, computed: &Path) -> Result<BTreeSet<String>> {
    let mut faults = BTreeSet::new();
    for entry in fs::read_dir(computed)? {
        let entry = entry?;
        let twin = published.join(entry.file_name());
        let is_picture = files::has_ending(&twin, &["png", "jpg", "webp"]);
        if entry.file_type()?.is_dir() {
            faults.extend(altered_pages(&twin, &entry.path())?);
        } else if !is_picture && !files::is_same_text(&twin, &entry.path()) {
            faults.insert(format!(
                "{} does not follow from the journal; `bench report` rebuilds it",
                twin.display()
            ));
        }
    }
    Ok(faults)
}
