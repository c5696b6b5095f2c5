//! Lays figures out as files. Knows nothing of how they are computed.

mod cases;
mod columns;
pub mod dataset;
#[cfg(feature = "python")]
pub mod frames;
pub mod gate_markdown;
pub mod history;
pub mod junit;
mod leaderboard;
mod parquet;
pub mod table;

use std::io::Write;
use std::path::Path;

use anyhow::Result;

pub use columns::as_text;

use crate::files;
use crate::score::Scored;
use crate::summary::Summary;

/// The files of a run's folder that follow from its journal.
pub const TABLES: [&str; 4] = ["leaderboard.csv", "cases.csv", "cases.parquet", SUMMARY_FILE];
pub const SUMMARY_FILE: &str = "summary.json";

pub fn write(scored: &Scored, summary: &Summary, dir: &Path) -> Result<()> {
    let [leaderboard, cases, parquet, json] = TABLES.map(|name| dir.join(name));
    let (columns, lines) = (cases::columns(scored), cases::lines(scored));
    let (as_csv, others) = rayon::join(
        || files::write_with(&cases, |out| columns::write_csv(out, &columns, &lines)),
        || {
            files::write_with(&leaderboard, |out| {
                columns::write_csv(out, &leaderboard::columns(), &summary.rows)
            })?;
            files::write_with(&parquet, |out| {
                parquet::write(out as &mut (dyn Write + Send), &columns, &lines)
            })?;
            files::write_json(&json, summary)
        },
    );
    as_csv.and(others)
}
