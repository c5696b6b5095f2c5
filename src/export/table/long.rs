//! Tables as CSV in long form: one line for each route and group, and for each mean.

use anyhow::Result;

use crate::export::as_text;
use crate::summary::table::{Cell, Line, Table};
use crate::text::spelling;

const FIGURES: [&str; 8] =
    ["value", "low", "high", "correct", "retained", "planned", "comparable", "cost_per_1000_usd"];
const ABOUT: [&str; 7] = ["run", "corpus", "label", "raced", "skipped_rows", "is_headline", "mark"];

pub fn lay_out(tables: &[Table]) -> Result<String> {
    let mut out = csv::Writer::from_writer(Vec::new());
    let Some(axes) = tables.first().map(|table| &table.axes) else { return Ok(String::new()) };
    let by: Vec<&str> = axes.settings.iter().chain(&axes.tags).map(String::as_str).collect();
    // A tag keeps its name, and the column that would share it gives way.
    let own = |name: &str| if by.contains(&name) { format!("bench_{name}") } else { name.into() };
    let tags = by.iter().map(|name| as_text(name).into_owned());
    let first = ["route", "track", "metric", "scope"].map(own);
    out.write_record(first.into_iter().chain(tags).chain(FIGURES.map(own)).chain(ABOUT.map(own)))?;
    for (table, line) in tables.iter().flat_map(|table| table.lines.iter().map(move |line| (table, line))) {
        let mut write = |scope, cell| out.write_record(record(table, line, scope, cell));
        line.groups.iter().try_for_each(|cell| write("group", Some(cell)))?;
        write("mean_over_cases", Some(&line.mean_over_cases))?;
        if !line.groups.is_empty() {
            write("mean_over_groups", None)?;
        }
        line.headline.iter().try_for_each(|cell| write("headline", Some(cell)))?;
    }
    Ok(String::from_utf8(out.into_inner()?)?)
}

/// The mean over groups has no cell.
fn record(table: &Table, line: &Line, scope: &str, cell: Option<&Cell>) -> Vec<String> {
    let text = |text: &str| as_text(text).into_owned();
    let number = |number: Option<f64>| number.map_or(String::new(), |number| number.to_string());
    let names = [&line.route, table.track.as_str(), table.metric.name, scope];
    let group = (0..table.axes.tags.len())
        .map(|tag| cell.and_then(|cell| cell.group.get(tag)).map_or("", String::as_str));
    let texts = names.into_iter().chain(line.settings.iter().map(String::as_str)).chain(group).map(text);
    let estimate = cell.and_then(|cell| cell.estimate);
    let value = if cell.is_some() { estimate.map(|it| it.value) } else { line.mean_over_groups };
    let shares = [value, estimate.map(|it| it.low), estimate.map(|it| it.high)];
    let counts = cell.map_or([None; 3], |cell| [cell.correct, cell.retained, cell.planned].map(Some));
    let numbers = shares.into_iter().chain(counts.map(|count| count.map(|count| count as f64))).map(number);
    let is_headline = cell.is_some_and(|cell| std::ptr::eq(cell, line.overall()));
    let cost = line.cost_per_1000_usd.filter(|_| is_headline || scope == "mean_over_cases");
    let mark = cell.map_or(line.mean_over_groups_mark, |cell| cell.mark);
    let last = [
        line.comparable.to_string(),
        cost.map_or(String::new(), |cost| cost.to_string()),
        text(&line.run),
        text(&line.corpus),
        text(&line.label),
        line.raced.to_string(),
        line.skipped_rows.to_string(),
        is_headline.to_string(),
        mark.map_or(String::new(), |mark| spelling(&mark)),
    ];
    texts.chain(numbers).chain(last).collect()
}
