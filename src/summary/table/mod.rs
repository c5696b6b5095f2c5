//! The figures of a paper's table, from one run or several: routes down; benchmarks, swept
//! settings and groups across.

mod axes;
mod line;
mod marks;

use std::cell::LazyCell;

use serde::Serialize;

pub use axes::{Axes, CORPUS, Source, sources};
pub use line::{Cell, Line, Mark};

use super::{Sample, breakdown};
use crate::track::{Metric, TrackName};
use line::SharedCases;

/// One track's figures for one metric.
#[derive(Serialize)]
pub struct Table {
    pub track: TrackName,
    #[serde(serialize_with = "by_name")]
    pub metric: &'static Metric,
    #[serde(flatten)]
    pub axes: Axes,
    /// One for each row of each run, in the editions' order.
    pub lines: Vec<Line>,
}

fn by_name<S: serde::Serializer>(metric: &&Metric, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(metric.name)
}

/// Which figure a table shows where several runs have the same route on the same benchmark.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repeated {
    /// Each run gets a row.
    Each,
    Latest,
}

/// A table for each of these metrics of one track.
pub fn tables(
    sources: &[Source<'_>],
    track: TrackName,
    metrics: &[&'static Metric],
    axes: &Axes,
    repeated: Repeated,
) -> Vec<Table> {
    let empty = |&metric| Table { track, metric, axes: axes.clone(), lines: Vec::new() };
    let mut tables: Vec<Table> = metrics.iter().map(empty).collect();
    let mut shared = SharedCases::default();
    for source in sources {
        let sample = Sample::new(source.scored);
        let mut rows: Vec<_> = source.summary.rows.iter().filter(|row| row.track == track).collect();
        rows.sort_by_key(|row| row.index);
        for row in rows {
            let scored = &source.scored.rows[row.index];
            // Beside other benchmarks, one that lacks the tags shows its headline alone.
            let own = breakdown::tags(&sample, scored);
            let has_tags = axes.tags.iter().all(|tag| tag == "scene" || own.contains(tag));
            let tags = if has_tags || !axes.by_corpus { &axes.tags[..] } else { &[] };
            // A breakdown has every metric, so the tables share it.
            let groups = LazyCell::new(|| breakdown::by(&sample, scored, tags));
            let places = shared.places(&sample, scored);
            for table in &mut tables {
                let groups = (!tags.is_empty()).then(|| &*groups);
                table.lines.push(Line::of(source, &sample, row, table.metric, axes, groups, &places));
            }
        }
    }
    for table in &mut tables {
        if repeated == Repeated::Latest {
            keep_latest(&mut table.lines);
        }
        tell_apart(&mut table.lines);
        note_differences(&mut table.lines, axes);
        marks::mark(&mut table.lines, table.metric, axes);
    }
    tables
}

fn keep_latest(lines: &mut Vec<Line>) {
    let mut kept: Vec<Line> = Vec::new();
    for line in lines.drain(..) {
        match kept.iter_mut().find(|other| other.shares_place(&line) && other.source != line.source) {
            Some(other) if other.started <= line.started => *other = line,
            Some(_) => {}
            None => kept.push(line),
        }
    }
    *lines = kept;
}

/// Lines that would land in one cell get rows of their own, so that none is dropped.
fn tell_apart(lines: &mut [Line]) {
    let distinctions: [fn(&Line) -> String; 3] =
        [|line| line.run.clone(), |line| line.name.clone(), |line| format!("run {}", line.source + 1)];
    for (step, distinction) in distinctions.into_iter().enumerate() {
        let is_told = |line: &Line| {
            lines.iter().any(|other| other.shares_place(line) && distinction(other) != distinction(line))
        };
        let told: Vec<bool> = lines.iter().map(is_told).collect();
        for (line, _) in lines.iter_mut().zip(told).filter(|(_, is_told)| *is_told) {
            let suffix = format!(" ({})", distinction(line));
            line.label += &suffix;
            if step != 1 {
                line.route += &suffix;
            }
        }
    }
}

fn note_differences(lines: &mut [Line], axes: &Axes) {
    for index in 0..lines.len() {
        let beside =
            || lines.iter().filter(|other| !axes.by_corpus || other.benchmark == lines[index].benchmark);
        // The cases that most lines share, and of equals the first.
        let usual = beside()
            .min_by_key(|one| std::cmp::Reverse(beside().filter(|other| other.cases == one.cases).count()));
        let usual = usual.filter(|usual| usual.cases != lines[index].cases).map(|usual| usual.label.clone());
        let (earlier, [line, ..]) = lines.split_at_mut(index) else { continue };
        line.notes.extend(usual.map(|usual| format!("Not on the same cases and screens as {usual}.")));
        let is_other_model = |other: &&Line| {
            other.name == line.name
                && other.model.as_ref().zip(line.model.as_ref()).is_some_and(|(a, b)| a != b)
        };
        if let Some(other) = earlier.iter().filter(|other| other.label == line.label).find(is_other_model) {
            line.notes.push(format!("Not the same model as in the run {}.", other.run));
        }
    }
}
