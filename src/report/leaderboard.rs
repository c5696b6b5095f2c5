//! A run's leaderboards. Only rows on the same cases, and shown the same things, share one.

use serde::Serialize;

use super::breakdowns::{self, BreakdownTables};
use super::charts::Charts;
use super::pages::Detail;
use super::row::{self, RowView};
use super::site_run::SiteRun;
use crate::summary::{Common, Kind, Row};
use crate::track::{self, Metric, Role, TrackName};

const MOST_SCENES_A_ROW: usize = 24;

#[derive(Serialize)]
pub struct Leaderboard<'a> {
    track: TrackName,
    /// What sets it apart, if the track has a common sample: "On all cases".
    heading: Option<String>,
    is_sample: bool,
    cases: usize,
    repeats: usize,
    /// The tag over which the benchmark averages its headline figure.
    mean_over: Option<&'a String>,
    /// The metrics before the primary one, and after it.
    first_columns: Vec<&'static Metric>,
    columns: Vec<&'static Metric>,
    lines: Vec<RowView<'a>>,
    charts: Option<&'a Charts<'a>>,
    breakdowns: Option<BreakdownTables<'a>>,
}

/// The rows of one leaderboard.
struct Board<'a> {
    /// Among those of its track.
    place: usize,
    rows: Vec<&'a Row>,
    common: Option<&'a Common>,
}

impl<'a> Board<'a> {
    fn sample(&self) -> Option<&'a Common> {
        self.common.filter(|_| self.rows[0].subset.is_some())
    }

    fn cases(&self, run: &SiteRun<'_>) -> usize {
        self.sample().map_or_else(|| run.by_case(self.rows[0]).count(), |common| common.cases)
    }
}

fn boards<'a>(run: &SiteRun<'a>) -> impl Iterator<Item = Board<'a>> {
    run.summary.standings().flat_map(|standings| {
        // Those given a recording stand apart, and need no sample.
        let compared =
            standings.compared().iter().filter(|row| row.subset.is_none() || !is_given_recording(row));
        let boards = split(compared).into_iter().chain(split(standings.apart()));
        boards.enumerate().map(move |(place, rows)| Board { place, rows, common: standings.common })
    })
}

/// Those of each leaderboard that has any.
pub fn charts<'a>(run: &SiteRun<'a>) -> Vec<Option<Charts<'a>>> {
    let of_board = |board: Board<'a>| {
        let Board { place, ref rows, common } = board;
        let is_charted = place == 0 || (rows.len() > 1 && common.is_none() && !is_given_recording(rows[0]));
        is_charted.then(|| Charts::of(run, rows, place, board.cases(run)))
    };
    boards(run).map(of_board).collect()
}

/// With no `charts`, the tables alone.
pub fn of_run<'a>(
    run: &SiteRun<'a>,
    detail: Detail,
    charts: &'a [Option<Charts<'a>>],
) -> Vec<Leaderboard<'a>> {
    let most_scenes = (detail.scenes / run.summary.rows.len().max(1)).min(MOST_SCENES_A_ROW);
    let leaderboard = |(index, board): (usize, Board<'a>)| {
        let (rows, sample) = (&board.rows, board.sample());
        // A metric's opposite only repeats it; a route's own page has both.
        let [first_columns, mut columns] = track::of(rows[0].track).columns_around_primary();
        // A user's own site has no planted instruction, and no state to compare.
        columns.retain(|metric| {
            metric.role != Role::Harm || rows.iter().any(|row| row.metrics.contains_key(metric.name))
        });
        columns.sort_by_key(|metric| metric.role == Role::Lenient);
        let charts = charts.get(index).and_then(Option::as_ref);
        let most_cells = detail.breakdown_cells * rows.len() / run.summary.rows.len();
        Leaderboard {
            track: rows[0].track,
            heading: board.common.map(|_| sample.map_or("all cases".into(), Common::in_words)),
            is_sample: sample.is_some(),
            cases: board.cases(run),
            repeats: sample.map_or(run.scored.run.info.repeats as usize, |common| common.repeats),
            mean_over: run
                .summary
                .mean_over
                .as_ref()
                .filter(|_| rows.iter().any(|row| row.headline.is_some())),
            first_columns,
            columns,
            lines: rows.iter().map(|row| row::view(run, row, most_scenes)).collect(),
            charts,
            breakdowns: charts.map(|_| breakdowns::of_rows(rows, most_cells)),
        }
    };
    boards(run).enumerate().map(leaderboard).collect()
}

fn is_given_recording(row: &Row) -> bool {
    row.kind == Kind::BaselineWithRecording
}

/// One track's rows by leaderboard: the fullest first, those given a recording last.
fn split<'a>(rows: impl Iterator<Item = &'a Row>) -> Vec<Vec<&'a Row>> {
    let mut boards = group_by(rows, |row| (is_given_recording(row), row.cases));
    boards.sort_by_key(|rows| {
        let ranked = rows.iter().filter(|row| row.rank.is_some()).count();
        (is_given_recording(rows[0]), std::cmp::Reverse((ranked, rows.len())))
    });
    boards
}

/// The groups come in the order in which their keys are first seen.
pub fn group_by<T, K: PartialEq>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        match groups.iter_mut().find(|group| key(&group[0]) == key(&item)) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}
