//! Tables in memory, as Parquet, for a data frame library to read.

use anyhow::Result;

use super::columns::Column;
use super::{cases, leaderboard, parquet};
use crate::corpus::Corpus;
use crate::geometry::{Rect, Size};
use crate::score::Scored;
use crate::summary::Summary;
use crate::track::Case;

fn table<T>(columns: &[Column<T>], lines: &[T]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    parquet::write(&mut bytes, columns, lines).map(|()| bytes)
}

pub fn trials(scored: &Scored) -> Result<Vec<u8>> {
    table(&cases::columns(scored), &cases::lines(scored))
}

pub fn leaderboard(summary: &Summary) -> Result<Vec<u8>> {
    table(&leaderboard::columns(), &summary.rows)
}

/// A line for each case. A column that `cases.csv` has too means the same here.
pub fn corpus(corpus: &Corpus) -> Result<Vec<u8>> {
    type Line<'a> = (&'a Case, Option<Size>);
    let bounds = |line: &Line| -> Option<Rect> { Some(line.0.shape()?.bounds()) };
    let mut columns = vec![
        Column::text("case", |line: &Line| Some(line.0.id.as_str().into())),
        Column::text("track", |line: &Line| Some(line.0.track.as_str().into())),
        Column::text("scene", |line: &Line| Some(line.0.scene().into())),
        Column::text("instruction", |line: &Line| Some(line.0.instruction.as_deref()?.into())),
        Column::text("screen", |line: &Line| Some(line.0.screen.as_deref()?.into())),
        Column::count("screen_width", |line: &Line| Some(line.1?.width.into())),
        Column::count("screen_height", |line: &Line| Some(line.1?.height.into())),
        Column::flag("positive", |line: &Line| Some(line.0.is_positive())),
        Column::text("true_category", |line: &Line| Some(line.0.truth().category()?.into())),
        Column::number("true_x_min", move |line: &Line| Some(bounds(line)?.min.x)),
        Column::number("true_y_min", move |line: &Line| Some(bounds(line)?.min.y)),
        Column::number("true_x_max", move |line: &Line| Some(bounds(line)?.max.x)),
        Column::number("true_y_max", move |line: &Line| Some(bounds(line)?.max.y)),
        Column::text("json", |line: &Line| Some(serde_json::to_string(line.0).ok()?.into())),
    ];
    columns.extend(Column::tags("tag_", &corpus.cases, |line: &Line| line.0));
    table(&columns, &corpus.cases.iter().map(|case| (case, corpus.size(case))).collect::<Vec<_>>())
}
