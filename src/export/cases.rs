//! The columns of `cases.csv` and `cases.parquet`: a line for each trial.

use std::collections::BTreeSet;

use super::columns::Column;

use crate::geometry::{Rect, Size};
use crate::score::{Scored, Trial};
use crate::stats::to_decimals;
use crate::text::spelling;
use crate::track::{self, Case, Cells, Verdict};

pub struct Line<'a> {
    route: &'a str,
    case: &'a Case,
    trial: &'a Trial,
    screen: Option<Size>,
}

impl Line<'_> {
    fn verdict(&self) -> Option<&Verdict> {
        self.trial.verdict.as_deref()
    }

    fn true_box(&self) -> Option<Rect> {
        Some(self.case.shape()?.bounds())
    }
}

pub fn lines(scored: &Scored) -> Vec<Line<'_>> {
    let trials = scored.rows.iter().flat_map(|row| row.trials.iter().map(move |trial| (row, trial)));
    trials
        .map(|(row, trial)| {
            let case = scored.case(trial);
            Line { route: &scored.route(row).name, case, trial, screen: scored.run.corpus.size(case) }
        })
        .collect()
}

pub fn columns<'a>(scored: &Scored) -> Vec<Column<Line<'a>>> {
    let mut columns = vec![
        Column::text("route", |line: &Line| Some(line.route.into())),
        Column::text("track", |line: &Line| Some(line.case.track.as_str().into())),
        Column::text("case", |line: &Line| Some(line.case.id.as_str().into())),
        Column::count("repeat", |line: &Line| Some(line.trial.repeat.into())),
        Column::text("scene", |line: &Line| Some(line.case.scene().into())),
        Column::text("outcome", |line: &Line| Some(spelling(&line.trial.outcome).into())),
        Column::flag("correct", |line: &Line| line.trial.correct()),
        Column::flag("valid", |line: &Line| Some(line.verdict()?.valid)),
        Column::flag("lenient_correct", |line: &Line| Some(line.verdict()?.lenient_correct)),
        Column::text("cause", |line: &Line| Some(line.trial.cause()?.into())),
        Column::flag("positive", |line: &Line| Some(line.case.is_positive())),
        Column::number("point_x", |line: &Line| Some(line.verdict()?.point?.x)),
        Column::number("point_y", |line: &Line| Some(line.verdict()?.point?.y)),
        Column::number("box_x_min", |line: &Line| Some(line.verdict()?.rect?.min.x)),
        Column::number("box_y_min", |line: &Line| Some(line.verdict()?.rect?.min.y)),
        Column::number("box_x_max", |line: &Line| Some(line.verdict()?.rect?.max.x)),
        Column::number("box_y_max", |line: &Line| Some(line.verdict()?.rect?.max.y)),
        Column::number("iou", |line: &Line| line.verdict()?.iou),
        Column::text("category", |line: &Line| Some(line.verdict()?.category.as_deref()?.into())),
        Column::text("true_category", |line: &Line| Some(line.case.truth().category()?.into())),
        Column::count("attempts", |line: &Line| Some(line.trial.attempts.into())),
        Column::number("latency_s", |line: &Line| line.trial.latency_s),
        Column::money("cost_usd", |line: &Line| line.trial.bill.cost().filter(|_| line.trial.attempts > 0)),
        Column::money("cost_unconfirmed_usd", |line: &Line| Some(line.trial.bill.unconfirmed)),
        Column::count("input_tokens", |line: &Line| Some(line.trial.usage?.all_input())),
        Column::count("cached_input_tokens", |line: &Line| Some(line.trial.usage?.cached_input)),
        Column::count("output_tokens", |line: &Line| Some(line.trial.usage?.output)),
        Column::count("reasoning_tokens", |line: &Line| line.trial.usage?.reasoning),
        Column::text("served_model", |line: &Line| Some(line.trial.served_model.as_deref()?.into())),
        Column::text("answer", |line: &Line| {
            Some(line.trial.answer.get()).filter(|answer| !answer.is_empty())
        }),
        Column::text("detail", |line: &Line| {
            (!line.trial.detail.is_empty()).then(|| line.trial.detail.as_str().into())
        }),
    ];
    let tracks: BTreeSet<_> = scored.rows.iter().map(|row| row.track).collect();
    for &track::Column(name, cells) in tracks.into_iter().flat_map(|track| track::of(track).columns) {
        columns.push(match cells {
            Cells::Count(get) => Column::count(name, move |line: &Line| Some(get(line.verdict()?)? as u64)),
            Cells::Number(get) => Column::number(name, move |line: &Line| get(line.verdict()?)),
            Cells::Flag(get) => Column::flag(name, move |line: &Line| get(line.verdict()?)),
        });
    }
    columns.extend(Column::tags("tag_", &scored.run.corpus.cases, |line: &Line| line.case));
    // These come last, so that every earlier column keeps its place.
    columns.extend([
        Column::number("true_x_min", |line: &Line| Some(line.true_box()?.min.x)),
        Column::number("true_y_min", |line: &Line| Some(line.true_box()?.min.y)),
        Column::number("true_x_max", |line: &Line| Some(line.true_box()?.max.x)),
        Column::number("true_y_max", |line: &Line| Some(line.true_box()?.max.y)),
        Column::text("screen", |line: &Line| Some(line.case.screen.as_deref()?.into())),
        Column::count("screen_width", |line: &Line| Some(line.screen?.width.into())),
        Column::count("screen_height", |line: &Line| Some(line.screen?.height.into())),
        Column::number("distance_px", |line: &Line| {
            Some(to_decimals(line.case.shape()?.distance(line.verdict()?.point?, line.screen?), 2))
        }),
    ]);
    columns
}
