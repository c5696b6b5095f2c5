//! What a cell says: text, a number, a list of numbers, yes or no.

use anyhow::{Result, anyhow, bail};
use serde_json::Value;

use super::{Column, Row, Table};
use crate::text::{count, excerpt};

/// How programs write a missing number or list.
const BLANKS: [&str; 9] = ["", "null", "none", "nan", "na", "n/a", "#n/a", "-", "[]"];

/// What the numbers of a file show its decimal mark to be, by which `1,234` and `1.234` are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
    Unknown,
}

impl Table {
    /// Give only the columns that hold one number each: as an answer or a point, `150,15` shows nothing.
    pub fn decimal_mark(&self, columns: &[Column]) -> DecimalMark {
        let Some(separator) = self.separator else { return DecimalMark::Point };
        let cells =
            self.rows.iter().flat_map(|row| columns.iter().filter_map(|&column| row.value(column).as_str()));
        let is_shown = |mark| cells.clone().any(|cell| shows_decimals(cell, mark));
        if is_shown(',') {
            DecimalMark::Comma
        } else if separator == b',' || is_shown('.') {
            // Where commas separate the cells, a point needs no proof.
            DecimalMark::Point
        } else {
            DecimalMark::Unknown
        }
    }
}

/// The columns of a box or a size, unless one column lists all its numbers.
pub fn unless_listed(columns: &[Column]) -> &[Column] {
    if columns.len() > 1 { columns } else { &[] }
}

impl Row {
    /// Refuses a row whose cells may have slipped into other columns.
    pub fn check(&self) -> Result<()> {
        self.flaw.as_ref().map_or(Ok(()), |flaw| Err(anyhow!("{flaw}")))
    }

    pub fn value(&self, column: impl Into<Option<Column>>) -> &Value {
        column.into().and_then(|column| self.cells.get(column.0)).unwrap_or(&Value::Null)
    }

    /// Whether the row has this key at all, be its value null or empty.
    pub fn has(&self, column: impl Into<Option<Column>>) -> bool {
        !self.value(column).is_null()
    }

    /// The cell's text without the space around it; `None` if there is none. A list is joined by `|`.
    pub fn text(&self, column: impl Into<Option<Column>>) -> Option<String> {
        text(self.value(column))
    }

    pub fn flag(&self, column: impl Into<Option<Column>>) -> Result<Option<bool>> {
        let Some(written) = self.text(column) else { return Ok(None) };
        as_flag(&written)
            .map(Some)
            .ok_or_else(|| anyhow!("`{}` is neither true nor false", excerpt(&written, 40)))
    }

    pub fn number(&self, column: impl Into<Option<Column>>, mark: DecimalMark) -> Result<Option<f64>> {
        let value = self.value(column);
        if is_blank(value) { Ok(None) } else { scalar(value, mark).map(Some) }
    }

    /// Exactly `N` numbers, from one column that lists them or from one column each.
    pub fn numbers<const N: usize>(&self, columns: &[Column], mark: DecimalMark) -> Result<Option<[f64; N]>> {
        let numbers = match columns {
            [column] => match self.value(*column) {
                Value::String(written) if pieces(written, false).count() > N => {
                    // Too many pieces: its commas may be decimal marks, as in `1,5; 2,5`.
                    let wide: Vec<&str> = pieces(written, true).collect();
                    let pieces = if wide.len() == N { wide } else { pieces(written, false).collect() };
                    pieces.iter().map(|piece| number(piece, mark)).collect::<Result<_>>()?
                }
                other => flat(other, mark)?,
            },
            _ => {
                let cells =
                    columns.iter().map(|&column| self.number(column, mark)).collect::<Result<Vec<_>>>()?;
                match cells.iter().position(Option::is_none) {
                    Some(gap) if cells.iter().any(Option::is_some) => {
                        bail!("number {} of {N} is missing", gap + 1)
                    }
                    _ => cells.into_iter().flatten().collect(),
                }
            }
        };
        match numbers.len() {
            0 => Ok(None),
            found => numbers
                .try_into()
                .map(Some)
                .map_err(|_| anyhow!("it has {}, not {N}", count(found, "number"))),
        }
    }

    /// Every number of a list, however it is nested.
    pub fn list(&self, column: impl Into<Option<Column>>, mark: DecimalMark) -> Result<Vec<f64>> {
        let value = self.value(column);
        if let Some(written) = value.as_str().filter(|written| !written.contains(['[', '(']))
            && mark == DecimalMark::Comma
            && pieces(written, true).any(|piece| shows_decimals(piece, ','))
        {
            bail!("the commas in `{}` may be decimal marks; write [[x, y], …]", excerpt(written, 40));
        }
        flat(value, mark)
    }
}

fn flat(value: &Value, mark: DecimalMark) -> Result<Vec<f64>> {
    match value {
        _ if is_blank(value) => Ok(Vec::new()),
        Value::String(written) => {
            pieces(written, false).map(|piece| number(piece, DecimalMark::Point)).collect()
        }
        Value::Array(items) => {
            let inner = |item: &Value| match item {
                Value::Array(_) => flat(item, mark),
                _ => Ok(vec![scalar(item, mark)?]),
            };
            Ok(items.iter().map(inner).collect::<Result<Vec<_>>>()?.concat())
        }
        _ => Ok(vec![scalar(value, mark)?]),
    }
}

fn scalar(value: &Value, mark: DecimalMark) -> Result<f64> {
    match value {
        Value::String(written) => number(written.trim(), mark),
        _ => value.as_f64().ok_or_else(|| anyhow!("`{}` is not a number", excerpt(&value.to_string(), 40))),
    }
}

fn text(value: &Value) -> Option<String> {
    let text = match value {
        Value::Null => return None,
        Value::String(text) => text.trim().to_owned(),
        Value::Array(items) => items.iter().filter_map(text).collect::<Vec<_>>().join("|"),
        other => other.to_string(),
    };
    (!text.is_empty()).then_some(text)
}

pub fn as_flag(written: &str) -> Option<bool> {
    match written.to_lowercase().as_str() {
        "true" | "yes" | "y" | "t" | "1" | "1.0" | "present" | "wahr" | "vrai" => Some(true),
        "false" | "no" | "n" | "f" | "0" | "0.0" | "absent" | "falsch" | "faux" => Some(false),
        _ => None,
    }
}

pub fn is_blank(value: &Value) -> bool {
    match value {
        Value::String(written) => BLANKS.iter().any(|blank| written.trim().eq_ignore_ascii_case(blank)),
        Value::Array(items) => items.is_empty(),
        other => other.is_null(),
    }
}

/// The items of `[1, 2]`, `(1; 2)` or `1920x1080`.
fn pieces(written: &str, keep_inner_commas: bool) -> impl Iterator<Item = &str> {
    let separates =
        move |c: char| c.is_whitespace() || "[]();×".contains(c) || (c == ',' && !keep_inner_commas);
    let is_size = written.split('x').all(|side| side.trim().parse::<u32>().is_ok());
    let pieces = written.split(move |c| separates(c) || (is_size && c == 'x'));
    pieces.map(|piece| piece.trim_matches(',')).filter(|piece| !piece.is_empty())
}

/// Whether the mark could group thousands, as in `1,234`. No screen is 100,000 pixels wide.
fn may_group(written: &str, mark: char) -> bool {
    written.trim_start_matches('-').split_once(mark).is_some_and(|(before, after)| {
        (1..=2).contains(&before.len()) && !before.starts_with('0') && after.len() == 3
    })
}

fn shows_decimals(written: &str, mark: char) -> bool {
    let written = written.trim();
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let parts = written.trim_start_matches('-').split_once(mark);
    parts.is_some_and(|(before, after)| digits(before) && digits(after)) && !may_group(written, mark)
}

fn number(written: &str, mark: DecimalMark) -> Result<f64> {
    let grouping = ['\u{a0}', '\u{202f}', '\'', '’'];
    let plain = written.trim_end_matches("px").trim_end().replace('−', "-").replace(grouping, "");
    let ambiguous = || {
        anyhow!(
            "the separator in `{written}` could mark thousands or decimals; write it without grouping, or with a fourth decimal"
        )
    };
    let plain = match (plain.rfind(','), plain.rfind('.')) {
        (Some(comma), Some(point)) if comma < point && may_group(&plain[..point], ',') => {
            plain.replace(',', "")
        }
        (Some(comma), Some(point)) if point < comma && may_group(&plain[..comma], '.') => {
            plain.replace('.', "").replace(',', ".")
        }
        (Some(_), None) if mark != DecimalMark::Comma && may_group(&plain, ',') => return Err(ambiguous()),
        (None, Some(_)) if mark != DecimalMark::Point && may_group(&plain, '.') => return Err(ambiguous()),
        _ => plain.replace(',', "."),
    };
    let parsed = plain.parse::<f64>().ok().filter(|number| number.is_finite());
    parsed.ok_or_else(|| anyhow!("`{}` is not a number", excerpt(written, 40)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::DecimalMark::{Comma, Point, Unknown};
    use super::*;

    fn row(cell: &str) -> Row {
        Row { cells: vec![cell.into()], ..Row::default() }
    }

    #[test]
    fn numbers_read_as_people_write_them() {
        for (written, decimal_mark, expected) in [
            ("12,5", Point, 12.5),
            ("0,125", Point, 0.125),
            ("1,234", Comma, 1.234),
            ("1,234.5", Point, 1234.5),
            ("1.234,5", Comma, 1234.5),
            ("1.234", Point, 1.234),
            (" 12 px", Point, 12.0),
            ("−1e2", Point, -100.0),
        ] {
            assert_eq!(row(written).number(Column(0), decimal_mark).unwrap(), Some(expected), "{written}");
        }
        for (written, decimal_mark) in
            [("1,234", Point), ("1.234", Comma), ("1.234", Unknown), ("inf", Point), ("1,2.5", Point)]
        {
            assert!(row(written).number(Column(0), decimal_mark).is_err(), "{written}");
        }
    }

    #[test]
    fn a_list_reads_with_any_separator() {
        for written in ["[1.5, 2, 3, 4]", "(1.5,2),(3,4)", "[1.5 2. 3. 4.]", "1,5; 2; 3; 4", "[1,5, 2, 3, 4]"]
        {
            assert_eq!(row(written).numbers(&[Column(0)], Point).unwrap(), Some([1.5, 2.0, 3.0, 4.0]));
        }
        assert_eq!(row("800x600").numbers(&[Column(0)], Point).unwrap(), Some([800.0, 600.0]));
        assert_eq!(row("NaN").numbers::<4>(&[Column(0)], Point).unwrap(), None);
        assert!(row("1,2,3,4,5").numbers::<4>(&[Column(0)], Point).is_err());
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_cell_gives_finite_numbers_or_an_error(written in "[-−0-9,.;xe\\[\\] é]{0,16}", comma: bool) {
            let (row, mark) = (row(&written), if comma { Comma } else { Point });
            let mut numbers = row.list(Column(0), mark).unwrap_or_default();
            numbers.extend(row.number(Column(0), mark).unwrap_or_default());
            numbers.extend(row.numbers::<2>(&[Column(0)], mark).unwrap_or_default().into_iter().flatten());
            prop_assert!(numbers.iter().all(|number| number.is_finite()));
        }
    }
}
