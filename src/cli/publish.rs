//! Prints a run's leaderboard.

use std::borrow::Cow;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::output::{fits, paragraph, table};
use super::{Output, shell};
use crate::money::Usd;
use crate::operations::publish::Published;
use crate::summary::{Pick, Row, Standings, Summary, TaskFigures};
use crate::track::{Metric, Role, Unit};
use crate::{figure, track};

#[derive(Serialize)]
struct Printed<'a> {
    results: Cow<'a, str>,
    report: Option<Cow<'a, str>>,
    #[serde(flatten)]
    summary: &'a Summary,
}

/// Runs on several corpora, with their one site, their budget and what they have used of it.
pub fn print_suite(
    suite: &str,
    runs: &[&Published],
    page: Option<&Path>,
    (budget_usd, spent_usd): (Option<Usd>, Usd),
    output: Output,
) -> Result<()> {
    #[derive(Serialize)]
    struct Suite<'a> {
        suite: &'a str,
        report: Option<Cow<'a, str>>,
        budget_usd: Option<Usd>,
        spent_usd: Usd,
        runs: Vec<Printed<'a>>,
    }
    let (report, each) = (page.map(Path::to_string_lossy), runs.iter().map(|run| printed(run)).collect());
    output.result(&Suite { suite, report, budget_usd, spent_usd, runs: each }, || {
        let mut text = String::new();
        for run in runs {
            let label = run.scored.run.info.suite.as_ref().map_or(&run.summary.corpus, |suite| &suite.label);
            text += &format!("== {label} ==\n\n{}\n\n", describe(run));
        }
        text += &format!("== The suite {suite} ==\n");
        text.extend(
            budget_usd
                .map(|cap| format!("\nBudget:  {}, of which {} is used", cap.rounded(), spent_usd.rounded())),
        );
        text.extend(page.map(|page| format!("\nReport:  {}", page.display())));
        let dirs = shell::join(runs.iter().map(|run| run.scored.run.dir.to_string_lossy()));
        text + &format!("\nTable:   bench table {dirs} --by corpus")
    })
}

pub fn print(published: &Published, output: Output) -> Result<()> {
    output.result(&printed(published), || describe(published))
}

fn printed(Published { scored, summary, page }: &Published) -> Printed<'_> {
    Printed {
        results: scored.run.dir.to_string_lossy(),
        report: page.as_deref().map(Path::to_string_lossy),
        summary,
    }
}

fn describe(Published { scored, summary, page }: &Published) -> String {
    let mut paths = format!("Results: {}", scored.run.dir.display());
    paths.extend(page.iter().map(|page| format!("\nReport:  {}", page.display())));
    let mut parts =
        Vec::from_iter(summary.picks.first().map(|_| format!("Which model to use on {}", summary.corpus)));
    parts.extend(summary.picks.iter().map(answer));
    parts.extend(summary.standings().map(|standings| section(standings, summary)));
    parts.push(remarks(summary));
    parts.push(not_run(summary));
    parts.push(paths);
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

fn answer(Pick { track, pick, most_accurate, certainty, unranked }: &Pick) -> String {
    let caveats: String = unranked.iter().flat_map(|it| &it.sentences).map(|line| paragraph(line)).collect();
    let Some(pick) = pick else {
        return format!("{track}: no model to offer{}{caveats}", paragraph(certainty));
    };
    let (metric, figure) = (track::of(*track).primary().label, figure::with_interval(&pick.figure));
    let mut figures = format!("{metric} {figure}, at {} for 1,000 cases.", pick.price());
    figures.extend(pick.full_figure.map(|full| {
        format!(" That is on the sample; on all cases it has {}.", figure::short_percent(full.value))
    }));
    figures += if pick.raced { " That is on the raced cases alone, and no full score." } else { "" };
    let for_tests = pick.in_a_suite.iter().flat_map(|suite| {
        let [caught, failed] = [suite.recall, suite.false_positive_rate].map(|it| figure::with_interval(&it));
        [format!("Bugs caught: {caught}. Sound tests failed: {failed}."), suite.sentence.clone()]
    });
    let for_tests: String = for_tests.map(|line| paragraph(&line)).collect();
    let best = most_accurate.as_ref().and_then(|best| match &best.route {
        route if *route == pick.route => {
            unranked.is_none().then(|| "No model is known to be more accurate.".into())
        }
        route => Some(format!(
            "The most accurate{} is {route}: {}{}, at {}.",
            unranked.as_ref().map_or("", |_| " ranked model"),
            figure::short_percent(best.figure.value),
            best.full_figure.map_or("", |_| " on the sample"),
            best.price()
        )),
    });
    let rest: String = best.iter().chain([certainty]).map(|line| paragraph(line)).collect();
    match unranked.as_ref().and_then(|it| it.finish_first.as_ref()) {
        Some(first) => {
            let figures = paragraph(&format!("Of the ranked models, the pick is {}. {figures}", pick.route));
            format!("{track}: finish {first} before you choose{caveats}{figures}{for_tests}{rest}")
        }
        None => format!("{track}: use {}{for_tests}{}{rest}{caveats}", pick.route, paragraph(&figures)),
    }
}

fn section(standings: Standings<'_>, summary: &Summary) -> String {
    let (name, rows) = (standings.track(), standings.all);
    let mut text = match standings.common {
        None => format!("{name}\n{}", leaderboard(rows.iter().collect(), rows)),
        Some(common) => {
            format!("{name}, on {}\n{}", common.in_words(), leaderboard(common.rows.iter().collect(), rows))
        }
    };
    for row in rows.iter().filter(|row| !row.ways.is_empty() && row.retained > 0) {
        let (headings, lines) = TaskFigures::table(&row.ways);
        text += &format!("\n\n  {}, by way of seeing\n{}\n", row.route, table(&headings, 1, lines));
    }
    let findings = summary.findings.iter().filter(|finding| finding.track == Some(name));
    text.extend(findings.map(|finding| paragraph(&finding.text)));
    let apart: Vec<&Row> = standings.apart().collect();
    if !apart.is_empty() {
        text += &format!("\n\n{name}, on all cases\n{}", leaderboard(apart, rows));
    }
    for row in rows {
        let notes = row.diagnosis.iter().map(|diagnosis| &diagnosis.message).chain(row.remarks());
        text.extend(notes.map(|note| paragraph(&format!("{}: {note}", row.route))));
    }
    text
}

/// "Answered" counts all of a route's trials, also where `rows` are a sample of `all`.
fn leaderboard(rows: Vec<&Row>, all: &[Row]) -> String {
    let track = track::of(rows[0].track);
    let shown = [Role::Headline, Role::OneClass, Role::Validity];
    let [first, mut others] = track.columns_around_primary();
    others.retain(|metric| shown.contains(&metric.role));
    let mut header = vec!["Rank", "Route"];
    header.extend(first.iter().map(|metric| metric.label).chain([track.primary().label, "95%"]));
    let shows_repeats = track.uses_browser && rows.iter().any(|row| row.stability.is_some());
    header.extend(shows_repeats.then_some("Every repeat"));
    header.extend(others.iter().map(|metric| metric.label));
    header.extend(["Answered", "$/1,000", "Latency"]);
    let line = |row: &Row| {
        let score = |metric: &Metric| {
            figure::or_unknown(row.metrics.get(metric.name).map(|it| figure::score(metric.unit, it.value)))
        };
        let mark = if row.comparable && !row.is_unfinished { "" } else { " (incomplete)" };
        let mut cells = vec![
            row.shown_rank().map_or("–".into(), figure::rank),
            row.label() + if row.raced { " (raced)" } else { mark },
        ];
        cells.extend(first.iter().copied().chain([track.primary()]).map(score));
        cells.push(
            row.primary().map_or(String::new(), |primary| figure::range(track.primary().unit, primary)),
        );
        let always =
            row.stability.as_ref().map(|stability| figure::score(Unit::Share, stability.always_right));
        cells.extend(shows_repeats.then(|| figure::or_unknown(always)));
        cells.extend(others.iter().copied().map(score));
        let whole = all.iter().find(|whole| whole.index == row.index).unwrap_or(row);
        cells.push(format!("{}/{}", whole.retained, whole.planned));
        cells.push(figure::dollars(row.operations.cost_per_1000_usd));
        cells.push(figure::latency(row.operations.latency_mean_s));
        cells
    };
    let mut lines: Vec<Vec<String>> = rows.into_iter().map(line).collect();
    // A table that wraps cannot be read, so a narrow terminal gets the primary metric alone.
    if !fits(&table(&header, 2, lines.clone())) {
        // The metrics that come first take the room of its interval.
        let interval = 3 + first.len();
        let after = interval + 1 + usize::from(shows_repeats);
        let secondary = if first.is_empty() { after } else { interval }..after + others.len();
        header.drain(secondary.clone());
        for (heading, metric) in header[2..].iter_mut().zip(first.iter().copied().chain([track.primary()])) {
            *heading = metric.short_label;
        }
        lines.iter_mut().for_each(|cells| drop(cells.drain(secondary.clone())));
    }
    table(&header, 2, lines)
}

fn remarks(summary: &Summary) -> String {
    let general =
        summary.findings.iter().filter(|finding| finding.track.is_none()).map(|finding| finding.text.clone());
    let mut lines: Vec<String> = general.chain(summary.notes.iter().cloned()).collect();
    if summary.spent_usd > Usd::ZERO {
        let more = if summary.spent_is_complete { "" } else { ", and more on replies whose cost is unknown" };
        lines.push(format!("Spent: {}{more}.", summary.spent_usd.rounded()));
    }
    if summary.cost_unconfirmed_usd > Usd::ZERO {
        lines.push(format!(
            "Up to {} more may be billed for requests whose cost no reply confirmed.",
            summary.cost_unconfirmed_usd.rounded()
        ));
    }
    lines.join("\n")
}

fn not_run(summary: &Summary) -> String {
    let by_variable = summary.not_run_by_variable();
    let Some(width) = by_variable.keys().map(|variable| variable.len()).max() else { return String::new() };
    let mut text = String::from("Not run, because a key is missing. Set it in the environment or in .env:");
    for (variable, routes) in by_variable {
        text += &format!("\n  {variable:width$}  {}", routes.join(", "));
    }
    text
}
