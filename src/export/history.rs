//! `history.csv`: the leaderboards of several runs in one table, each line led by the run that it is from.

use std::path::Path;

use anyhow::Result;

use super::columns::{self, Column};
use super::leaderboard;
use crate::files;
use crate::score::Scored;
use crate::stats::Estimate;
use crate::summary::{Row, Summary};
use crate::track;

/// What a line has besides its row of the leaderboard.
struct Record {
    run: String,
    started: String,
    corpus: String,
    /// Lines can be compared only if they share it.
    cases_hash: String,
    served_models: Vec<String>,
    metric: &'static str,
    score: Option<Estimate>,
}

impl Record {
    fn of(scored: &Scored, summary: &Summary, row: &Row) -> Self {
        Self {
            run: summary.run.clone(),
            started: scored.run.info.started.to_string(),
            corpus: summary.corpus.clone(),
            cases_hash: row.cases.short(),
            served_models: scored.route(&scored.rows[row.index]).served_models.iter().cloned().collect(),
            metric: track::of(row.track).primary().name,
            score: row.primary().copied(),
        }
    }
}

pub fn write(runs: &[(&Scored, &Summary)], path: &Path) -> Result<()> {
    let first = [
        Column::text("run", |record: &Record| Some(record.run.as_str().into())),
        Column::text("started", |record: &Record| Some(record.started.as_str().into())),
        Column::text("corpus", |record: &Record| Some(record.corpus.as_str().into())),
        Column::text("cases_hash", |record: &Record| Some(record.cases_hash.as_str().into())),
        Column::text("served_models", |record: &Record| Some(record.served_models.join("; ").into())),
        Column::text("metric", |record: &Record| Some(record.metric.into())),
        Column::number("score", |record: &Record| Some(record.score?.value)),
        Column::number("score_low", |record: &Record| Some(record.score?.low)),
        Column::number("score_high", |record: &Record| Some(record.score?.high)),
    ];
    let rows = leaderboard::columns();
    files::write_with(path, |out| {
        let mut csv = csv::Writer::from_writer(out);
        csv.write_record(columns::names(&first).chain(columns::names(&rows)))?;
        for (scored, summary) in runs {
            for row in &summary.rows {
                columns::write_cells(&mut csv, &first, &Record::of(scored, summary, row))?;
                columns::write_cells(&mut csv, &rows, row)?;
                csv.write_record(None::<&[u8]>)?;
            }
        }
        Ok(csv.flush()?)
    })
}
