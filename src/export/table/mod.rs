//! A paper's table: routes down, groups across, and both means.

mod latex;
mod long;
mod markdown;

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use crate::corpus::TrackName;
use crate::digest::Digest;
use crate::stats::Estimate;
use crate::summary::Row;
use crate::summary::breakdown::{Breakdown, Group};
use crate::track::Metric;

const OVER_CASES: &str = "Mean over cases";
const OVER_GROUPS: &str = "Mean over groups";
const UNKNOWN: &str = "n/a";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Markdown,
    /// Needs the booktabs package
    Latex,
    /// One line for each route and group, with counts and intervals
    Csv,
}

/// One track's figures for one metric.
#[derive(Serialize)]
pub struct Table {
    track: TrackName,
    metric: &'static str,
    #[serde(skip)]
    label: &'static str,
    tags: Vec<String>,
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    route: String,
    comparable: bool,
    #[serde(skip)]
    cases: Digest,
    groups: Vec<Cell>,
    mean_over_cases: Cell,
    mean_over_groups: Option<f64>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Cell {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    group: Vec<String>,
    planned: usize,
    retained: usize,
    correct: usize,
    estimate: Option<Estimate>,
}

impl Table {
    pub fn new(track: TrackName, metric: &Metric, tags: &[String]) -> Self {
        Self { track, metric: metric.name, label: metric.label, tags: tags.into(), lines: Vec::new() }
    }

    pub fn add(&mut self, route: String, row: &Row, breakdown: Breakdown) {
        let cell = |Group { values, planned, retained, correct, metrics }: Group| Cell {
            group: values,
            planned,
            retained,
            correct,
            estimate: metrics.get(self.metric).copied(),
        };
        let Row { planned, retained, correct, comparable, cases, .. } = *row;
        let partial =
            (!comparable).then(|| format!("Not comparable: {retained} of {planned} trials were answered."));
        let other_cases = self.lines.first().filter(|first| first.cases != cases);
        let other_cases =
            other_cases.map(|first| format!("Not on the same cases and screens as {}.", first.route));
        let diagnosis = row.diagnosis.iter().map(|diagnosis| format!("It {}.", diagnosis.message));
        let estimate = row.metrics.get(self.metric).copied();
        self.lines.push(Line {
            route,
            comparable,
            cases,
            mean_over_groups: breakdown.mean_over_groups.get(self.metric).copied(),
            groups: breakdown.groups.into_iter().filter(|_| !self.tags.is_empty()).map(cell).collect(),
            mean_over_cases: Cell { group: Vec::new(), planned, retained, correct, estimate },
            notes: partial.into_iter().chain(other_cases).chain(row.notes.clone()).chain(diagnosis).collect(),
        });
    }

    fn groups(&self) -> Vec<&[String]> {
        let all: BTreeSet<_> =
            self.lines.iter().flat_map(|line| &line.groups).map(|cell| &cell.group[..]).collect();
        all.into_iter().collect()
    }

    fn means(&self) -> &'static [&'static str] {
        if self.tags.is_empty() { &[OVER_CASES] } else { &[OVER_CASES, OVER_GROUPS] }
    }

    /// Each route's name and figures.
    fn figures(&self) -> Vec<Vec<String>> {
        let percent =
            |value: Option<f64>| value.map_or(UNKNOWN.into(), |value| format!("{:.1}", 100.0 * value));
        let figures = |line: &Line| {
            let name = format!("{}{}", line.route, if line.notes.is_empty() { "" } else { " †" });
            let figure = |cell: &Cell| percent(cell.estimate.map(|estimate| estimate.value));
            self.across(line, name, figure, percent(line.mean_over_groups))
        };
        self.lines.iter().map(figures).collect()
    }

    /// The retained trials behind the figures: those of the first complete route, and then those
    /// of each route that has other counts.
    fn counts(&self) -> Vec<Vec<String>> {
        let counts = |line, name| self.across(line, name, |cell| cell.retained.to_string(), String::new());
        let Some(usual) = self.lines.iter().find(|line| line.comparable).or(self.lines.first()) else {
            return Vec::new();
        };
        let usual = counts(usual, "Trials".into());
        let others = self.lines.iter().map(|line| counts(line, format!("Trials of {}", line.route)));
        std::iter::once(usual.clone()).chain(others.filter(|other| other[1..] != usual[1..])).collect()
    }

    fn across(
        &self,
        line: &Line,
        name: String,
        show: impl Fn(&Cell) -> String,
        over_groups: String,
    ) -> Vec<String> {
        let in_group =
            |group| line.groups.iter().find(|cell| cell.group == group).map_or(UNKNOWN.into(), &show);
        let means = [show(&line.mean_over_cases), over_groups].into_iter().take(self.means().len());
        std::iter::once(name).chain(self.groups().into_iter().map(in_group)).chain(means).collect()
    }

    fn caption(&self) -> String {
        let by =
            if self.tags.is_empty() { String::new() } else { format!(", by {}", self.tags.join(" and ")) };
        format!("{} (%) on the {} track{by}.", self.label, self.track)
    }

    fn footnotes(&self) -> impl Iterator<Item = String> {
        let noted = self.lines.iter().filter(|line| !line.notes.is_empty());
        noted.map(|line| format!("† {}: {}", line.route, line.notes.join(" ").replace('`', "")))
    }
}

pub fn render(tables: &[Table], format: Format) -> Result<String> {
    let each = |lay_out: fn(&Table) -> String| tables.iter().map(lay_out).collect::<Vec<_>>().join("\n\n");
    match format {
        Format::Markdown => Ok(each(markdown::lay_out)),
        Format::Latex => Ok(each(latex::lay_out)),
        Format::Csv => long::lay_out(tables),
    }
}
