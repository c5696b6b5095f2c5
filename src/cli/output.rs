//! Results go to standard output, and everything else to standard error.

use std::io::{ErrorKind, Write};

use anyhow::{Context, Result};
use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;

use crate::summary::Summary;
use crate::text::printable;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints a command's result: `value` under `--json`, and else `text`.
    pub fn result(self, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        let shown = if self.json { escaped(serde_json::to_string_pretty(value)?) } else { text() };
        print(&printable(shown.trim_end()))
    }
}

/// JSON in which what could steer a terminal is written as an escape, so that a script gets it whole.
fn escaped(json: String) -> String {
    if printable(&json) == json {
        return json;
    }
    let escape = |c: char| match c.to_string() {
        text if printable(&text) == text => text,
        _ => format!("\\u{:04x}", u32::from(c)),
    };
    json.chars().map(escape).collect()
}

/// A reader that has closed its pipe has seen enough, which is no error.
pub fn print(text: &str) -> Result<()> {
    match writeln!(std::io::stdout().lock(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to standard output")
        }
        _ => Ok(()),
    }
}

pub fn note(message: &str) {
    let _ = writeln!(std::io::stderr().lock(), "{}", printable(message));
}

pub fn warn(message: &str) {
    note(&format!("warning: {message}"));
}

pub fn error(error: &anyhow::Error) {
    note(&format!("error: {error:#}"));
    if let Some(remedy) = crate::error::remedy(error) {
        note(&format!("hint: {remedy}"));
    }
}

/// Aligned columns under a header: the first `labels` to the left, and the figures to the right.
pub fn table(header: &[&str], labels: usize, lines: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header).add_rows(lines);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((2, 0));
        if index >= labels {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

/// Warns of each row whose answers seem to be misread, or that has a note such as being read anew.
pub fn caveats(summary: &Summary) {
    for row in &summary.rows {
        for caveat in row.diagnosis.iter().map(|diagnosis| &diagnosis.message).chain(&row.notes) {
            warn(&format!("{}, {} track of {}: {caveat}", row.route, row.track, summary.run));
        }
    }
}

/// A file or a pipe takes any width.
fn width() -> usize {
    terminal_size::terminal_size_of(std::io::stdout()).map_or(usize::MAX, |(width, _)| width.0.into())
}

/// Whether no line would wrap.
pub fn fits(text: &str) -> bool {
    let width = width();
    text.lines().all(|line| line.chars().count() <= width)
}

/// A sentence on indented lines of its own, broken between words.
pub fn paragraph(sentence: &str) -> String {
    let (width, mut text, mut used) = (width(), String::from("\n "), 1);
    for word in sentence.split(' ') {
        let length = 1 + word.chars().count();
        if used > 1 && used + length > width {
            text += "\n ";
            used = 1;
        }
        text.extend([" ", word]);
        used += length;
    }
    text
}
