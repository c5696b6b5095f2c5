//! Tables as people save them: CSV with any separator, JSON, JSON Lines and Parquet.
//! Knows nothing of what the columns mean.

mod cell;
mod delimited;
mod json;
mod parquet;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::corpus::check_case_count;
use crate::error::{hinted, some_of, suggestion};
use crate::text;
pub use cell::{DecimalMark, as_flag, is_blank, unless_listed};

const MAX_COLUMNS: usize = 500;

/// Takes the bytes of a Parquet cell as they stream by, given its column and the file's number
/// of rows, and returns what stands for them in the table.
pub type OnBytes<'a> = &'a mut dyn FnMut(&str, &[u8], usize) -> Result<Value>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column(usize);

#[derive(Debug, Default)]
pub struct Table {
    pub file: String,
    /// As [`key`] spells them. The fields of a nested object are columns too, as in `box_x_min`.
    columns: Vec<String>,
    pub rows: Vec<Row>,
    /// Of a CSV file.
    separator: Option<u8>,
    /// Only JSON tells an empty text or a null from a cell that was left empty.
    pub is_json: bool,
}

#[derive(Debug, Default)]
pub struct Row {
    /// The file and the line or row, for messages.
    pub place: String,
    /// Why the row does not line up with the header.
    flaw: Option<String>,
    cells: Vec<Value>,
}

/// Reads a table, telling its format by content. In a CSV file, the header is the line that
/// holds the most of the `expected` names.
pub fn read(path: &Path, expected: &[&str], on_bytes: OnBytes) -> Result<Table> {
    let mut table = Table { file: path.display().to_string(), ..Table::default() };
    let mut start = Vec::new();
    // A file that does not open is reported by `text::read`. A pipe can be read only once.
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(32).read_to_end(&mut start));
    }
    let refuse = |what: &str, remedy: &str| Err(hinted(format!("{} is {what}", path.display()), remedy));
    if start.starts_with(b"PAR1") {
        parquet::read(path, &mut table, on_bytes)?;
    } else if start.starts_with(b"PK\x03\x04") || start.starts_with(b"\xd0\xcf\x11\xe0") {
        return refuse("a workbook or a ZIP archive", "save the sheet as CSV, or unpack the archive");
    } else if start.starts_with(b"version https://git-lfs") {
        return refuse("a Git LFS pointer, not the data", "fetch the data with `git lfs pull`");
    } else {
        return read_text(&table.file, &text::read(path)?, expected);
    }
    table.unless_empty()
}

/// Reads a table that is not Parquet. `file` is its name.
pub fn read_text(file: &str, text: &str, expected: &[&str]) -> Result<Table> {
    let mut table = Table { file: file.into(), is_json: true, ..Table::default() };
    let ending = Path::new(file).extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match text.trim_start().chars().next() {
        Some('[') if !["csv", "tsv"].contains(&&*ending) => json::read_array(text, &mut table)?,
        Some(first) if first == '{' || ending.contains("json") => json::read_objects(text, &mut table)?,
        _ => {
            table.is_json = false;
            delimited::read(text, expected, &mut table)?;
        }
    }
    table.unless_empty()
}

/// A column's name whatever its case and punctuation: `Image Path` is `image_path`.
pub fn key(name: &str) -> String {
    text::words(name).join("_").to_lowercase()
}

impl Table {
    /// The first of these names that is a column.
    pub fn find(&self, names: &[&str]) -> Option<Column> {
        let position = |name: &&str| {
            let name = key(name);
            self.columns.iter().position(|column| *column == name)
        };
        names.iter().find_map(position).map(Column)
    }

    pub fn require(&self, name: &str) -> Result<Column> {
        let known = self.columns().map(|(_, name)| name);
        self.find(&[name])
            .ok_or_else(|| hinted(format!("{} has no column `{name}`", self.file), suggestion(name, known)))
    }

    pub fn columns(&self) -> impl Iterator<Item = (Column, &str)> {
        let all = self.columns.iter().enumerate().map(|(index, name)| (Column(index), name.as_str()));
        all.filter(|(_, name)| !name.is_empty())
    }

    pub fn name(&self, column: Column) -> &str {
        &self.columns[column.0]
    }

    /// The columns' names, for messages.
    pub fn names(&self) -> String {
        some_of(&self.columns().map(|(_, name)| name).collect::<Vec<_>>(), 30)
    }

    fn unless_empty(self) -> Result<Self> {
        if self.rows.is_empty() {
            let cause = format!("{} is a table with no rows", self.file);
            return Err(hinted(cause, "check that this is the right file"));
        }
        Ok(self)
    }

    fn push(&mut self, row: Row) -> Result<()> {
        check_case_count(&self.file, self.rows.len() + 1)?;
        self.rows.push(row);
        Ok(())
    }

    /// Adds a row of named values.
    fn push_object(&mut self, place: String, object: serde_json::Map<String, Value>) -> Result<()> {
        let mut row = Row { place, ..Row::default() };
        for (name, value) in object {
            self.set(&mut row, key(&name), value)?;
        }
        self.push(row)
    }

    fn set(&mut self, row: &mut Row, name: String, value: Value) -> Result<()> {
        if let Value::Object(fields) = value {
            let mut fields = fields.into_iter();
            return fields
                .try_for_each(|(field, value)| self.set(row, key(&format!("{name}_{field}")), value));
        }
        let index = self.columns.iter().position(|column| *column == name).unwrap_or(self.columns.len());
        if index == self.columns.len() {
            ensure!(index < MAX_COLUMNS, "{}: over the limit of {MAX_COLUMNS} columns", row.place);
            self.columns.push(name);
        }
        if row.cells.len() <= index {
            row.cells.resize(index + 1, Value::Null);
        }
        if !row.cells[index].is_null() {
            row.flaw = Some(format!("two of its keys read as `{}`", self.columns[index]));
        }
        // A null that was written is kept as an empty list, which tells it from a key left out.
        row.cells[index] = if value.is_null() { Value::Array(Vec::new()) } else { value };
        Ok(())
    }
}
