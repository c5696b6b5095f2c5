//! A predictions file: one answer a row, as raw text or as a position. Knows nothing of the corpus.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::columns::{ColumnNames, Columns, Positions};
use crate::error::hinted;
use crate::import::rows::{self, Column, Row, Table};
use crate::money::Usd;
use crate::text;

const FORM: &str = r#"give each row an id, and a text or a point, as in {"id": "a", "point": [12.5, 40]}"#;

pub struct File {
    /// For messages.
    pub name: String,
    pub(super) rows: Vec<Prediction>,
    pub(super) positions: Positions,
    pub(super) text_column: Option<String>,
    pub(super) position_column: Option<String>,
    pub(super) unused_column: Option<String>,
    /// The column of points, if a row has a box that its point is not in. That box may be the truth.
    pub(super) stray_point_column: Option<String>,
}

#[derive(Clone)]
pub struct Prediction {
    pub id: Option<String>,
    pub image: Option<String>,
    pub instruction: Option<String>,
    /// The numbers of the true box, in whatever form.
    pub target: Vec<f64>,
    pub sample: Option<String>,
    pub text: Option<String>,
    pub position: Position,
    pub cost: Option<Usd>,
    pub latency_s: Option<f64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Position {
    Missing,
    Null,
    At {
        point: [f64; 2],
        rect: Option<[f64; 4]>,
        /// The part of the screen that the numbers are on, in pixels.
        crop: Option<[f64; 4]>,
    },
}

impl File {
    /// `-` is standard input.
    pub fn read(path: &Path, names: &ColumnNames) -> Result<Self> {
        let table = if path == "-" {
            let mut bytes = Vec::new();
            std::io::stdin().take(text::MAX_FILE_BYTES).read_to_end(&mut bytes)?;
            let name = "standard input";
            rows::read_text(name, &text::decode(&bytes).context(name)?, &names.expected())?
        } else {
            let as_text =
                &mut |_: &str, bytes: &[u8], _| Ok(str::from_utf8(bytes).map_or(Value::Null, Value::from));
            rows::read(path, &names.expected(), as_text)?
        };
        let columns = Columns::find(&table, names)?;
        let mut rows = Vec::new();
        for row in &table.rows {
            let read = Cells { table: &table, columns: &columns, row }.predictions();
            rows.extend(read.map_err(|cause| hinted(format!("{}: {cause:#}", row.place), FORM))?);
        }
        let name = |column: Option<Column>| column.map(|column| table.name(column).to_owned());
        let strays = |row: &Row| Cells { table: &table, columns: &columns, row }.is_point_outside_box();
        let has_strays = || columns.positions == Positions::Own && table.rows.iter().any(strays);
        Ok(Self {
            rows,
            stray_point_column: name(columns.point.all().next().filter(|_| has_strays())),
            positions: columns.positions,
            text_column: name(columns.text),
            unused_column: name(columns.unused_answer),
            position_column: name(columns.point.all().chain(columns.rect.all()).next()),
            name: table.file,
        })
    }
}

struct Cells<'a> {
    table: &'a Table,
    columns: &'a Columns,
    row: &'a Row,
}

impl Cells<'_> {
    /// One, unless the row lists several samples.
    fn predictions(&self) -> Result<Vec<Prediction>> {
        let Self { columns, row, .. } = *self;
        row.check()?;
        let asked = Prediction {
            id: row.text(columns.id),
            image: row.text(columns.image),
            instruction: row
                .has(columns.instruction)
                .then(|| row.text(columns.instruction).unwrap_or_default()),
            // It only helps to find the case, so a faulty one is no reason to stop.
            target: row.list(columns.target, columns.mark).unwrap_or_default(),
            sample: row.text(columns.sample),
            text: None,
            position: Position::Missing,
            cost: None,
            latency_s: None,
        };
        ensure!(asked.id.is_some() || asked.image.is_some() || asked.instruction.is_some(), "it has no `id`");
        if let Some(samples) = self.samples() {
            let numbered = |(number, (text, position)): (usize, _)| Prediction {
                sample: Some(number.to_string()),
                text,
                position,
                ..asked.clone()
            };
            return Ok((1..).zip(samples).map(numbered).collect());
        }
        let (text, position) = (self.text()?, self.position()?);
        if columns.positions == Positions::Own {
            let has_text = text.as_ref().is_some_and(|text| !text.trim().is_empty());
            if has_text && matches!(position, Position::At { .. }) {
                bail!("it has both a `text` and a position; say with --text or --point which is scored");
            }
            let mut answer = columns.point.all().chain(columns.rect.all()).chain(columns.text);
            ensure!(
                !self.table.is_json || answer.any(|column| row.has(column)),
                "it has neither `text` nor `point`"
            );
        }
        // Twelve decimals drop the noise of the other program's floating point.
        let exact =
            |usd: f64| format!("{usd:.12}").parse().map_err(|_| anyhow!("`cost_usd` is out of range"));
        let (cost, latency_s) =
            (self.amount(columns.cost)?.map(exact).transpose()?, self.amount(columns.latency)?);
        Ok(vec![Prediction { text, position, cost, latency_s, ..asked }])
    }

    /// The answers of a row that holds a list of texts, or a list of points.
    fn samples(&self) -> Option<Vec<(Option<String>, Position)>> {
        let texts: Vec<Option<String>> =
            Vec::deserialize(self.row.value(self.columns.text)).unwrap_or_default();
        let points: Vec<Option<[f64; 2]>> =
            Vec::deserialize(self.row.value(self.columns.point.listed)).unwrap_or_default();
        let sample = |index: usize| {
            let position = points.get(index).map_or(Position::Missing, |point| {
                point.map_or(Position::Null, |point| Position::At { point, rect: None, crop: None })
            });
            (texts.get(index).cloned().flatten(), position)
        };
        let has_points = points.iter().any(Option::is_some);
        let count = texts.len().max(if has_points { points.len() } else { 0 });
        // Decoding a batch of one gives a list of one text, and the row's point and cost are that text's.
        (count > 1 || has_points).then(|| (0..count).map(sample).collect())
    }

    fn text(&self) -> Result<Option<String>> {
        let Some(column) = self.columns.text else { return Ok(None) };
        let value = self.row.value(column);
        if let Some([only @ (Value::String(_) | Value::Null)]) = value.as_array().map(Vec::as_slice) {
            return Ok(only.as_str().map(Into::into));
        }
        // Not every way to write a missing number is here: a model may well answer "none".
        let is_missing = |text: &str| ["", "nan", "n/a", "#n/a"].contains(&&*text.trim().to_lowercase());
        match value.as_str() {
            Some(text) => Ok((self.table.is_json || !is_missing(text)).then(|| text.into())),
            None if self.row.text(column).is_none() => Ok(None),
            None => bail!("its `{}` is not a string", self.table.name(column)),
        }
    }

    fn position(&self) -> Result<Position> {
        let Self { columns, row, table } = *self;
        let named =
            |column: Option<Column>| format!("`{}`", column.map_or("point", |column| table.name(column)));
        let mut rect =
            columns.rect.read::<4>(row, columns.mark).with_context(|| named(columns.rect.all().next()))?;
        let mut point = columns.point.read::<2>(row, columns.mark);
        // Scripts put either a point or a box under `pred`.
        if let (Err(_), Positions::Parsed, Ok(sides)) =
            (&point, columns.positions, columns.point.read(row, columns.mark))
        {
            (point, rect) = (Ok(None), sides);
        }
        let point = point.with_context(|| named(columns.point.listed))?;
        if let Some((crop, second)) = columns.zoom
            && let Some(point) = row.numbers(&[second], columns.mark).context("`second`")?
        {
            let crop = row.numbers(&[crop], columns.mark).context("`crop`")?.context("it has no `crop`")?;
            return Ok(Position::At { point, rect: None, crop: Some(crop) });
        }
        let centre = rect.map(|[left, top, right, bottom]| [left.midpoint(right), top.midpoint(bottom)]);
        let is_null = |column| match row.value(column) {
            Value::String(written) => ["null", "none", "[]"].contains(&&*written.trim().to_lowercase()),
            other => table.is_json && other.is_array(),
        };
        Ok(match point.or(centre) {
            Some(point) => Position::At { point, rect, crop: None },
            None if columns.point.all().chain(columns.rect.all()).any(is_null) => Position::Null,
            None => Position::Missing,
        })
    }

    fn is_point_outside_box(&self) -> bool {
        let Self { columns, row, .. } = *self;
        let Ok(Some([left, top, right, bottom])) = columns.rect.read(row, columns.mark) else { return false };
        let is_inside = |[x, y]: [f64; 2]| (left..=right).contains(&x) && (top..=bottom).contains(&y);
        !columns.point.read(row, columns.mark).is_ok_and(|point| point.is_some_and(is_inside))
    }

    fn amount(&self, column: Option<Column>) -> Result<Option<f64>> {
        let Some(name) = column.map(|column| self.table.name(column)) else { return Ok(None) };
        let amount = self.row.number(column, self.columns.mark).with_context(|| format!("`{name}`"))?;
        ensure!(amount.is_none_or(|amount| amount >= 0.0), "`{name}` is negative");
        Ok(amount)
    }
}
