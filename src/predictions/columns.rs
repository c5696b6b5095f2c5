//! Which columns of a predictions file hold the answer, and which say what was asked.

use anyhow::Result;
use serde_json::Value;

use crate::error::hinted;
use crate::import::IMAGE_NAMES;
use crate::import::rows::{Column, DecimalMark, Row, Table, is_blank};

const ID: &[&str] = &["id", "case_id", "case", "question_id", "sample_id"];
/// `answer` is not among them, since data sets give that name to the truth.
const RAW_TEXT: &[&str] = &[
    "raw_response",
    "raw_responses",
    "raw_output",
    "response",
    "responses",
    "model_response",
    "model_output",
    "completion",
    "completions",
    "output",
    "outputs",
    "output_text",
    "texts",
];
/// What an evaluation script parsed from the raw answer.
const PARSED: &[&str] =
    &["pred", "preds", "prediction", "predictions", "pred_point", "predicted_point", "pred_norm"];
const PARSED_BOX: &[&str] = &["pred_bbox", "pred_box", "predicted_bbox", "predicted_box"];
const INSTRUCTION: &[&str] =
    &["prompt_to_evaluate", "instruction", "question", "query", "assertion", "prompt"];
const TARGET: &[&str] = &["bbox", "gt_bbox", "gt_box", "target_bbox", "box_coordinates"];
const SAMPLE: &[&str] = &["repeat", "sample", "sample_index", "sample_idx", "rollout", "epoch", "trial"];

/// The names that flags give to columns.
#[derive(Default)]
pub struct ColumnNames {
    pub text: Option<String>,
    pub point: Option<String>,
    pub rect: Option<String>,
    pub id: Option<String>,
    pub image: Option<String>,
    pub instruction: Option<String>,
    pub target: Option<String>,
    pub sample: Option<String>,
}

impl ColumnNames {
    /// The names by which the header of a CSV file is known.
    pub(super) fn expected(&self) -> Vec<&str> {
        let given = [&self.text, &self.point, &self.rect, &self.id, &self.image, &self.instruction];
        let usual = [&["text", "point", "img_path"], ID, RAW_TEXT, PARSED, INSTRUCTION].concat();
        given.into_iter().flatten().map(String::as_str).chain(usual).collect()
    }
}

/// What a file's positions are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Positions {
    /// `point` and `box`, of which null says "it is not there". A row has these or a text.
    Own,
    /// In a column that a flag named. Null is an answer that could not be read.
    Named,
    /// As `Named`, parsed by an evaluation script, in pixels. The raw answer may stand beside them.
    Parsed,
    /// As `Named`: a first point, and a second one on a crop of the screen.
    Zoomed,
}

/// Numbers come as one list, or each under its own name.
#[derive(Default)]
pub struct Coordinates {
    pub listed: Option<Column>,
    pub named: Vec<Column>,
}

pub struct Columns {
    pub id: Option<Column>,
    pub image: Option<Column>,
    pub instruction: Option<Column>,
    pub target: Option<Column>,
    pub sample: Option<Column>,
    pub text: Option<Column>,
    pub positions: Positions,
    pub point: Coordinates,
    pub rect: Coordinates,
    /// The crop, and the point on it.
    pub zoom: Option<(Column, Column)>,
    /// Another program's name for an answer, beside a `point` or a `box` that may then be the truth.
    pub unused_answer: Option<Column>,
    pub cost: Option<Column>,
    pub latency: Option<Column>,
    pub mark: DecimalMark,
}

impl Columns {
    pub fn find(table: &Table, names: &ColumnNames) -> Result<Self> {
        let given = |name: &Option<String>| name.as_deref().map(|name| table.require(name)).transpose();
        let find = |name, usual: &[&str]| anyhow::Ok(given(name)?.or_else(|| table.find(usual)));
        let mut columns = Self {
            id: find(&names.id, ID)?,
            image: find(&names.image, &[&["img_path"], IMAGE_NAMES].concat())?,
            instruction: find(&names.instruction, INSTRUCTION)?,
            target: find(&names.target, TARGET)?,
            sample: find(&names.sample, SAMPLE)?,
            text: given(&names.text)?,
            positions: Positions::Named,
            point: Coordinates { listed: given(&names.point)?, named: Vec::new() },
            rect: Coordinates { listed: given(&names.rect)?, named: Vec::new() },
            zoom: None,
            unused_answer: None,
            cost: table.find(&["cost_usd"]),
            latency: table.find(&["latency_s"]),
            mark: DecimalMark::Point,
        };
        if !columns.has_answer() {
            columns.find_answer(table);
        } else if columns
            .point
            .all()
            .chain(columns.rect.all())
            .any(|it| [PARSED, PARSED_BOX].concat().contains(&table.name(it)))
        {
            columns.positions = Positions::Parsed;
        }
        let (cost, latency) = (columns.cost.as_slice(), columns.latency.as_slice());
        columns.mark =
            table.decimal_mark(&[&columns.point.named, &columns.rect.named, cost, latency].concat());
        let lacks = |what: &str, flags: &str| {
            let remedy = format!("name it with {flags}; the columns are {}", table.names());
            Err(hinted(format!("{} has no column {what}", table.file), remedy))
        };
        if columns.id.or(columns.image).or(columns.instruction).is_none() {
            return lacks("that says which case a row answers", "--id, or with --image and --instruction");
        }
        if !columns.has_answer() {
            return lacks(
                "of answers, such as `text`, `point`, `raw_response` or `pred`",
                "--text, --point or --box",
            );
        }
        Ok(columns)
    }

    fn has_answer(&self) -> bool {
        self.text.is_some() || self.point.exists() || self.rect.exists()
    }

    /// Our own names come first, so that further columns never change how such a file reads.
    fn find_answer(&mut self, table: &Table) {
        self.positions = Positions::Own;
        self.text = table.find(&["text"]);
        self.point = Coordinates::find(table, "point", &["x", "y"]);
        self.rect = Coordinates::find(table, "box", &["x_min", "y_min", "x_max", "y_max"]);
        let parsed = table.find(PARSED);
        let is_copy = parsed.is_some()
            && self.text.is_none()
            && table.rows.iter().all(|row| row.value(parsed) == row.value(self.point.listed));
        if self.has_answer() && !is_copy {
            self.unused_answer =
                table.find(&[RAW_TEXT, PARSED, PARSED_BOX].concat()).filter(|_| self.text.is_none());
            return;
        }
        let only = |listed| Coordinates { listed, named: Vec::new() };
        if let [Some(first), Some(crop), Some(second)] =
            ["first", "crop", "second"].map(|name| table.find(&[name]))
        {
            (self.positions, self.point, self.zoom) =
                (Positions::Zoomed, only(Some(first)), Some((crop, second)));
            return;
        }
        let filled = || table.rows.iter().map(|row| row.value(parsed)).filter(|value| !is_blank(value));
        let (words, numbers) =
            match filled().filter(|value| holds_words(value)).count() * 2 > filled().count() {
                true => (parsed, None),
                false => (None, parsed),
            };
        (self.positions, self.text) = (Positions::Parsed, table.find(RAW_TEXT).or(words));
        (self.point, self.rect) = (only(numbers), only(table.find(PARSED_BOX)));
    }
}

fn holds_words(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains(|c: char| c.is_alphabetic() && !matches!(c, 'e' | 'E')),
        Value::Array(items) => items.iter().any(holds_words),
        _ => false,
    }
}

impl Coordinates {
    fn find(table: &Table, name: &str, parts: &[&str]) -> Self {
        let part = |part: &&str| table.find(&[&format!("{name}_{part}"), part]);
        Self {
            listed: table.find(&[name]),
            named: parts.iter().map(part).collect::<Option<_>>().unwrap_or_default(),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = Column> {
        self.listed.iter().chain(&self.named).copied()
    }

    pub fn exists(&self) -> bool {
        self.all().next().is_some()
    }

    pub fn read<const N: usize>(&self, row: &Row, mark: DecimalMark) -> Result<Option<[f64; N]>> {
        Ok(row.numbers(self.listed.as_slice(), mark)?.or(row.numbers(&self.named, mark)?))
    }
}
