//! Tables as typed columns, so that a header and its cells cannot drift apart.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::Write;

use anyhow::Result;

use crate::money::Usd;
use crate::track::Case;

type Get<T, V> = Box<dyn Fn(&T) -> Option<V> + Sync>;
type GetText<T> = Box<dyn Fn(&T) -> Option<Cow<'_, str>> + Sync>;

/// A cell that is unknown or does not apply is `None`.
pub struct Column<T> {
    pub name: String,
    pub cells: Cells<T>,
}

pub enum Cells<T> {
    Text(GetText<T>),
    Count(Get<T, u64>),
    Number(Get<T, f64>),
    Money(Get<T, Usd>),
    Flag(Get<T, bool>),
}

impl<T> Column<T> {
    pub fn text(name: impl Into<String>, get: impl Fn(&T) -> Option<Cow<'_, str>> + Sync + 'static) -> Self {
        Self { name: name.into(), cells: Cells::Text(Box::new(get)) }
    }

    pub fn count(name: impl Into<String>, get: impl Fn(&T) -> Option<u64> + Sync + 'static) -> Self {
        Self { name: name.into(), cells: Cells::Count(Box::new(get)) }
    }

    pub fn number(name: impl Into<String>, get: impl Fn(&T) -> Option<f64> + Sync + 'static) -> Self {
        Self { name: name.into(), cells: Cells::Number(Box::new(get)) }
    }

    pub fn money(name: impl Into<String>, get: impl Fn(&T) -> Option<Usd> + Sync + 'static) -> Self {
        Self { name: name.into(), cells: Cells::Money(Box::new(get)) }
    }

    pub fn flag(name: impl Into<String>, get: impl Fn(&T) -> Option<bool> + Sync + 'static) -> Self {
        Self { name: name.into(), cells: Cells::Flag(Box::new(get)) }
    }

    /// A column for each tag that any of the cases has.
    pub fn tags<'a>(
        prefix: &str,
        cases: impl IntoIterator<Item = &'a Case>,
        case_of: impl Fn(&T) -> &Case + Copy + Sync + 'static,
    ) -> Vec<Self> {
        let tags: BTreeSet<&String> = cases.into_iter().flat_map(|case| case.tags.keys()).collect();
        let column = |tag: String| {
            Self::text(format!("{prefix}{tag}"), move |line| {
                Some(case_of(line).tags.get(&tag)?.as_str().into())
            })
        };
        tags.into_iter().cloned().map(column).collect()
    }
}

pub fn write_csv<T>(out: impl Write, columns: &[Column<T>], lines: &[T]) -> Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(names(columns))?;
    for line in lines {
        write_cells(&mut csv, columns, line)?;
        csv.write_record(None::<&[u8]>)?;
    }
    Ok(csv.flush()?)
}

pub fn names<T>(columns: &[Column<T>]) -> impl Iterator<Item = String> {
    columns.iter().map(|column| as_text(&column.name).into_owned())
}

/// Adds cells to the current line, and leaves it open.
pub fn write_cells<T>(csv: &mut csv::Writer<impl Write>, columns: &[Column<T>], line: &T) -> Result<()> {
    let mut integer = itoa::Buffer::new();
    for column in columns {
        let text = match &column.cells {
            Cells::Text(get) => {
                get(line).map(|text| if let Cow::Owned(safe) = as_text(&text) { safe.into() } else { text })
            }
            Cells::Flag(get) => get(line).map(|flag| if flag { "true" } else { "false" }.into()),
            Cells::Count(get) => get(line).map(|count| integer.format(count).into()),
            Cells::Money(get) => get(line).map(|usd| usd.to_string().into()),
            // Most figures are whole, and those are written many times faster as integers.
            Cells::Number(get) => get(line).map(|number| match number as u32 {
                whole if f64::from(whole).to_bits() == number.to_bits() => integer.format(whole).into(),
                _ => number.to_string().into(),
            }),
        };
        csv.write_field(text.as_deref().unwrap_or_default())?;
    }
    Ok(())
}

/// A CSV cell that no spreadsheet takes for a formula, and that steers no terminal.
pub fn as_text(text: &str) -> Cow<'_, str> {
    let text = crate::text::printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}").into() } else { text }
}
