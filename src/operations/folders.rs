//! Where a run and its pages go.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::error::hinted;
use crate::files;

/// `out/results/name`, for a name that is one folder's.
pub fn run_dir(out: &Path, name: &str) -> Result<PathBuf> {
    if !files::is_inside(name) || name.contains('/') || name == "." || name.contains(char::is_control) {
        return Err(hinted(
            format!("`{name}` cannot be a run's name"),
            "give --name a plain folder name, and use --out to choose where it goes",
        ));
    }
    let results = out.join("results");
    let entries = results.read_dir().into_iter().flatten().flatten();
    let taken: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    let twin = taken.iter().find(|taken| taken.to_lowercase() == name.to_lowercase());
    match twin.filter(|_| !taken.iter().any(|taken| taken == name)) {
        Some(twin) => Err(hinted(
            format!(
                "the run `{twin}` differs from `{name}` only in case, so macOS and Windows treat them as one folder"
            ),
            format!("give --name {twin} to continue it, or else another name"),
        )),
        None => Ok(results.join(name)),
    }
}

/// `reports/RUN` for `results/RUN`, and `report` inside a run that is anywhere else.
pub fn report_dir(run: &Path) -> PathBuf {
    let beside = |run: &Path| {
        let results = run.parent().filter(|parent| parent.ends_with("results"))?;
        Some(results.with_file_name("reports").join(run.file_name()?))
    };
    beside(run).or_else(|| beside(&run.canonicalize().ok()?)).unwrap_or_else(|| run.join("report"))
}
