//! A table in Markdown, aligned so that it also reads in a terminal.

use super::Table;

pub fn lay_out(table: &Table) -> String {
    let groups = table.groups().into_iter().map(|group| group.join(" / "));
    let header =
        ["Route".into()].into_iter().chain(groups).chain(table.totals().into_iter().map(String::from));
    let rows = [header.collect()].into_iter().chain(table.figures()).chain(table.counts());
    let rows: Vec<Vec<String>> =
        rows.map(|row: Vec<String>| row.iter().map(|cell| escaped(cell)).collect()).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).fold(3, usize::max);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let line = |cells: &[String]| {
        let padded = cells.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| match column {
            0 => format!("{cell:<width$}"),
            _ => format!("{cell:>width$}"),
        });
        format!("| {} |", padded.collect::<Vec<_>>().join(" | "))
    };
    let rule = widths
        .iter()
        .enumerate()
        .map(|(column, width)| "-".repeat(width - 1) + if column == 0 { "-" } else { ":" });
    let mut lines =
        vec![escaped(&table.caption()), String::new(), line(&rows[0]), line(&Vec::from_iter(rule))];
    lines.extend(rows[1..].iter().map(|row| line(row)));
    lines.extend(table.footnotes().map(|note| format!("\n{}", escaped(&note))));
    lines.join("\n")
}

fn escaped(text: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    let is_word =
        |index: Option<usize>| index.and_then(|at| characters.get(at)).is_some_and(|c| c.is_alphanumeric());
    let escape = |(index, &c): (usize, &char)| match c {
        // An underscore inside a word is no emphasis.
        '_' if is_word(index.checked_sub(1)) && is_word(Some(index + 1)) => c.into(),
        '\\' | '|' | '*' | '_' | '`' | '[' | ']' | '<' | '>' | '&' | '~' | '$' => format!("\\{c}"),
        '\n' => " ".into(),
        _ => c.into(),
    };
    characters.iter().enumerate().map(escape).collect()
}
