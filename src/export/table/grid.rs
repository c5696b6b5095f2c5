//! A table as rows and columns of text, which Markdown, LaTeX and the report all lay out.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};

use crate::figure::{UNKNOWN, dollars, or_unknown, percent_to, range_to};
use crate::summary::table::{CORPUS, Cell, Line, Mark, Table};
use crate::text::{count, list};

/// What a table shows besides its figures.
#[derive(Clone, Copy)]
pub struct Style {
    pub intervals: bool,
    pub cost: bool,
    /// After the decimal point, of a figure in percent.
    pub digits: usize,
}

pub struct Grid<'a> {
    pub caption: String,
    pub columns: Vec<Column<'a>>,
    pub figures: Vec<GridRow<'a>>,
    /// The retained trials behind the figures.
    pub counts: Vec<GridRow<'a>>,
    /// Some figure is the best of several.
    pub has_marks: bool,
    pub footnotes: Vec<String>,
}

pub struct Column<'a> {
    /// From the outermost in. All but the last may span other columns.
    pub headings: Vec<String>,
    place: &'a [String],
    holds: Holds<'a>,
}

#[derive(Clone, Copy)]
enum Holds<'a> {
    Group(&'a [String]),
    OverCases,
    OverGroups,
    /// The benchmark's own figure, under this heading.
    Overall(&'static str),
    Cost,
}

pub struct GridRow<'a> {
    pub name: String,
    pub cells: Vec<GridCell<'a>>,
}

#[derive(Default)]
pub struct GridCell<'a> {
    pub text: String,
    pub mark: Option<Mark>,
    pub interval: Option<String>,
    /// A footnote is about it.
    pub is_noted: bool,
    pub line: Option<&'a Line>,
}

impl GridCell<'_> {
    /// What follows the figure.
    pub fn suffix(&self) -> String {
        let interval = self.interval.iter().map(|interval| format!(" ({interval})"));
        interval.chain(self.is_noted.then(|| " †".into())).collect()
    }
}

impl Column<'_> {
    fn cell<'l>(&self, line: &'l Line) -> Option<&'l Cell> {
        match self.holds {
            Holds::Group(group) => line.groups.iter().find(|cell| cell.group == group),
            Holds::OverCases => Some(&line.mean_over_cases),
            Holds::Overall(_) => Some(line.overall()),
            Holds::OverGroups | Holds::Cost => None,
        }
    }
}

/// A row's lines, by the values that head their columns.
type Lines<'a> = IndexMap<&'a [String], &'a Line>;

impl<'a> Grid<'a> {
    pub fn of(table: &'a Table, style: Style) -> Self {
        let mut rows: IndexMap<&str, Lines<'a>> = IndexMap::new();
        for line in &table.lines {
            rows.entry(&line.label).or_default().insert(&line.place, line);
        }
        let columns = columns(table, style);
        let is_spread = table.axes.spreads_routes();
        let row = |(&label, lines): (&&str, &Lines<'a>)| {
            let is_noted = !is_spread && lines.values().any(|line| !line.notes.is_empty());
            let has_skipped = !table.axes.by_corpus && lines.values().any(|line| line.skipped_rows > 0);
            let name =
                [label, if is_noted { " †" } else { "" }, if has_skipped { " ‡" } else { "" }].concat();
            let cell = |column: &Column<'_>| match lines.get(column.place) {
                Some(line) => figure(column, line, style),
                None => GridCell { text: "–".into(), ..GridCell::default() },
            };
            GridRow { name, cells: columns.iter().map(cell).collect() }
        };
        let figures: Vec<GridRow<'a>> = rows.iter().map(row).collect();
        Self {
            caption: caption(table, style),
            counts: counts(table, &columns, &rows),
            has_marks: figures.iter().flat_map(|row| &row.cells).any(|cell| cell.mark.is_some()),
            footnotes: footnotes(table),
            columns,
            figures,
        }
    }

    /// Says what the marks mean, given the format's way to show a tie.
    pub fn legend(&self, tied: &str) -> Option<String> {
        self.has_marks.then(|| {
            format!(
                "Bold is the best full score on the same cases. {tied} figures are not significantly different from it \
                 (paired test, clustered by scene, Holm-corrected, 5% level)."
            )
        })
    }
}

/// Values keep the order in which they are first seen, and the columns of one value stay together.
fn places(table: &Table) -> Vec<&[String]> {
    let seen: IndexSet<&[String]> = table.lines.iter().map(|line| &line.place[..]).collect();
    let mut places: Vec<&[String]> = seen.iter().copied().collect();
    places.sort_by_cached_key(|place| {
        let first_seen = |(axis, value)| seen.iter().position(|other| other.get(axis) == Some(value));
        place.iter().enumerate().map(first_seen).collect::<Vec<_>>()
    });
    places
}

fn columns(table: &Table, style: Style) -> Vec<Column<'_>> {
    let mut columns = Vec::new();
    for place in places(table) {
        let lines = table.lines.iter().filter(|line| line.place == place);
        let groups: BTreeSet<&[String]> =
            lines.clone().flat_map(|line| &line.groups).map(|cell| &cell.group[..]).collect();
        let mut holds: Vec<Holds<'_>> = groups.into_iter().map(Holds::Group).collect();
        if table.axes.spreads_routes() {
            holds.push(Holds::Overall("Overall"));
        } else {
            holds.push(Holds::OverCases);
            holds.extend((!table.axes.tags.is_empty()).then_some(Holds::OverGroups));
            holds.extend(
                lines.clone().any(|line| line.headline.is_some()).then_some(Holds::Overall("Headline")),
            );
        }
        holds.extend(style.cost.then_some(Holds::Cost));
        let mut outer = place.to_vec();
        if table.axes.by_corpus && lines.clone().any(|line| line.skipped_rows > 0) {
            outer[0] += " ‡";
        }
        let is_alone = holds.len() == 1 && !outer.is_empty();
        columns.extend(holds.into_iter().map(|holds| {
            let own = match holds {
                _ if is_alone => Vec::new(),
                Holds::Group(group) => group.to_vec(),
                Holds::OverCases => vec!["Mean over cases".into()],
                Holds::OverGroups => vec!["Mean over groups".into()],
                Holds::Overall(heading) => vec![heading.into()],
                Holds::Cost => vec!["Cost per 1,000".into()],
            };
            Column { headings: [outer.clone(), own].concat(), place, holds }
        }));
    }
    columns
}

fn figure<'a>(column: &Column<'_>, line: &'a Line, style: Style) -> GridCell<'a> {
    let percent = |share: Option<f64>| or_unknown(share.map(|share| percent_to(share, style.digits)));
    let estimate = column.cell(line).and_then(|cell| cell.estimate);
    let (text, mark) = match column.holds {
        Holds::Cost => (dollars(line.cost_per_1000_usd), None),
        Holds::OverGroups => (percent(line.mean_over_groups), line.mean_over_groups_mark),
        _ => (percent(estimate.map(|it| it.value)), column.cell(line).and_then(|cell| cell.mark)),
    };
    GridCell {
        text,
        mark,
        interval: estimate.filter(|_| style.intervals).map(|it| range_to(&it, style.digits)),
        is_noted: !line.place.is_empty()
            && matches!(column.holds, Holds::Overall(_))
            && !line.notes.is_empty(),
        line: Some(line),
    }
}

/// Those of each column's first complete route, and then those of each route that has other counts.
fn counts<'a>(table: &Table, columns: &[Column<'_>], rows: &IndexMap<&str, Lines<'_>>) -> Vec<GridRow<'a>> {
    let count = |column: &Column<'_>, line: &Line| match column.holds {
        Holds::OverGroups | Holds::Cost => String::new(),
        _ => column.cell(line).map_or(UNKNOWN.into(), |cell| cell.retained.to_string()),
    };
    let usual = |column: &Column<'_>| {
        let lines = table.lines.iter().filter(|line| line.place == column.place);
        lines.min_by_key(|line| !line.comparable).map(|line| count(column, line))
    };
    let usual: Vec<Option<String>> = columns.iter().map(usual).collect();
    let others = rows.iter().filter_map(|(label, lines)| {
        let own = columns.iter().map(|column| lines.get(column.place).map(|line| count(column, line)));
        let own: Vec<Option<String>> = own.collect();
        let differs = own.iter().zip(&usual).any(|(own, usual)| own.is_some() && own != usual);
        differs.then(|| (format!("Trials of {label}"), own))
    });
    let row = |(name, counts): (String, Vec<Option<String>>)| {
        let cell = |text: Option<String>| GridCell { text: text.unwrap_or_default(), ..GridCell::default() };
        GridRow { name, cells: counts.into_iter().map(cell).collect() }
    };
    std::iter::once(("Trials".into(), usual.clone())).chain(others).map(row).collect()
}

fn caption(table: &Table, style: Style) -> String {
    let axes = &table.axes;
    let names = axes.settings.iter().chain(&axes.tags).map(String::as_str);
    let by: Vec<&str> = axes.by_corpus.then_some(CORPUS).into_iter().chain(names).collect();
    let by = if by.is_empty() { String::new() } else { format!(", by {}", by.join(" and ")) };
    let corpora: IndexSet<&str> = table.lines.iter().map(|line| &*line.corpus).collect();
    let intervals = if style.intervals { ", with 95% intervals" } else { "" };
    format!("{} (%) on the {} track of {}{by}{intervals}.", table.metric.label, table.track, list(corpora))
}

fn footnotes(table: &Table) -> Vec<String> {
    let (mut means, mut skipped) = (IndexSet::new(), IndexSet::new());
    let mut notes: IndexMap<String, Vec<String>> = IndexMap::new();
    for line in &table.lines {
        let benchmark = &line.benchmark;
        means.extend(line.mean_over.iter().map(|tag| {
            format!("The headline figure of {benchmark} is the plain mean over its groups by {tag}.")
        }));
        if line.skipped_rows > 0 {
            let rows = count(line.skipped_rows, "row");
            skipped.insert(format!("‡ {benchmark}: Its corpus leaves out {rows} of the source."));
        }
        if !line.notes.is_empty() {
            let place =
                if line.place.is_empty() { String::new() } else { format!(", {}", line.place.join(" / ")) };
            let text = line.notes.join(" ").replace('`', "");
            notes.entry(text).or_default().push(format!("{}{place}", line.label));
        }
    }
    let notes = notes.into_iter().map(|(text, about)| format!("† {}: {text}", about.join("; ")));
    means.into_iter().chain(notes).chain(skipped).collect()
}
