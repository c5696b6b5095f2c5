//! Whether a file's raw answers or its positions are scored, and in which units.

use anyhow::Result;
use serde_json::json;

use super::columns::Positions;
use super::file::{File, Position, Prediction};
use super::join::is_box_of;
use crate::corpus::Corpus;
use crate::error::hinted;
use crate::geometry::{Convention, PixelRect, Point, Size};
use crate::route::{Read, Route};
use crate::track::reader::{Axes, Located, ReaderName};
use crate::track::{Case, Question, Reading};

/// The share of rows in which raw answers may differ from a script's points, and still be scored in their place.
const MOST_DIFFERING: f64 = 0.01;
/// How far apart two readings of one answer may be, on the grid. Scripts round, or divide by 999.
const SAME_POINT: f64 = 3.0;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scored {
    /// Whichever a row has.
    Either,
    Text,
    Position,
}

pub struct Source {
    /// How the stored answers are read.
    pub read: Read,
    /// How the flags say that the file is read.
    reading: Reading,
    positions: Positions,
    scored: Scored,
    pub note: Option<String>,
}

impl Source {
    /// `rows` are those of the file that found a case, each with it.
    pub fn choose(
        file: &File,
        rows: &[(&Prediction, &Case)],
        corpus: &Corpus,
        flags: &Read,
        is_reader_given: bool,
    ) -> Result<Self> {
        let mut route = Route { read: flags.clone(), ..Route::default() };
        if !is_reader_given && file.text_column.as_ref().is_some_and(|name| name != "text") {
            // No prompt of ours asked for these answers, so they cannot be held to our contract.
            route.read.reader = ReaderName::Auto;
        }
        let reading = Reading { asked: Convention::Grid, ..route.reading()? };
        let mut source =
            Self { read: route.read, reading, positions: file.positions, scored: Scored::Either, note: None };
        let points =
            || rows.iter().filter_map(|&(row, case)| Some((row, point(row.position)?, corpus.size(case)?)));
        let read_in = |coordinates| Read { coordinates: Some(coordinates), ..Read::default() };
        source.note = note_unused(file, rows, corpus)?;
        if file.positions == Positions::Zoomed {
            source.read = read_in(Convention::Grid);
        }
        let (Positions::Parsed, Some(column), Some(_)) =
            (file.positions, &file.position_column, points().next())
        else {
            return Ok(source);
        };
        let are_fractions = points().all(|(_, point, _)| point.iter().all(|number| number.abs() <= 1.0));
        let units = if are_fractions { Convention::Fraction } else { Convention::Pixels };
        let Some(text) = &file.text_column else {
            source.read = Read { resize: flags.resize, ..read_in(flags.coordinates.unwrap_or(units)) };
            return Ok(source);
        };
        let is_readable = |row: &Prediction| {
            let located = row.text.as_ref().and_then(|text| source.reading.reader.read(text).ok());
            located.is_some_and(|located| located.point.is_some())
        };
        let unparsed =
            rows.iter().filter(|(row, _)| row.position == Position::Null && is_readable(row)).count();
        let differing = unparsed
            + points().filter(|&(row, point, size)| !source.leads_to(row, point, units, size)).count();
        let differs = format!("another point in {differing} of {} rows", rows.len());
        if differing as f64 > MOST_DIFFERING * rows.len() as f64 {
            source.note = Some(format!(
                "are scored by `{column}`, read as {}, because `{text}` leads to {differs}. Give --text {text} to score that instead.",
                units.name()
            ));
            (source.read, source.scored) = (read_in(units), Scored::Position);
        } else {
            source.note = (differing > 0).then(|| {
                format!("are scored by `{text}`, though `{column}` has {differs}. Give --point {column} to score that instead.")
            });
            source.scored = Scored::Text;
        }
        Ok(source)
    }

    /// Whether reading the row's text gives the point that the script took from it.
    fn leads_to(&self, row: &Prediction, [x, y]: [f64; 2], units: Convention, size: Size) -> bool {
        let Some(Ok(located)) = row.text.as_ref().map(|text| self.reading.reader.read(text)) else {
            return false;
        };
        let theirs = units.frame(size, &self.reading.resize).to_grid(x, y);
        let is_near = |ours: Point| (ours.x - theirs.x).abs().max((ours.y - theirs.y).abs()) <= SAME_POINT;
        // A script may keep the model's own numbers, of which only a flag can tell the units.
        self.reading.to_grid(&located, size).0.is_some_and(is_near)
            || (self.read.coordinates.is_some() && located.point == Some([x, y]))
    }

    /// The answer as it is stored: the raw text, or a position as the contract has it.
    pub fn answer(&self, row: &Prediction, case: &Case, corpus: &Corpus) -> Option<String> {
        match (self.scored, &row.text, point(row.position)) {
            (Scored::Text, Some(text), _) | (Scored::Either, Some(text), None) => return Some(text.clone()),
            // Its position is in other units than the answers of this route.
            (Scored::Text, None, Some(_)) => return None,
            _ => {}
        }
        let (point, rect) = match row.position {
            Position::At { point, crop, .. } if self.positions == Positions::Zoomed => {
                (self.on_screen(point, crop, case, corpus), None)
            }
            Position::At { point, rect, .. } => (Some(point), rect),
            Position::Null if self.positions == Positions::Own => (None, None),
            Position::Missing if row.text.is_none() => return None,
            // The model answered, and the other program could not read it.
            Position::Null | Position::Missing => return Some(String::new()),
        };
        let point = point.map(|[x, y]| json!({ "x": x, "y": y }));
        let rect = rect.map(|[a, b, c, d]| json!({ "x_min": a, "y_min": b, "x_max": c, "y_max": d }));
        Some(json!({ "point": point, "box": rect }).to_string())
    }

    /// A point of a crop, or of the whole screen, on the grid of the screen.
    fn on_screen(
        &self,
        point: [f64; 2],
        crop: Option<[f64; 4]>,
        case: &Case,
        corpus: &Corpus,
    ) -> Option<[f64; 2]> {
        let question = corpus.question(case, &self.reading, &[])?;
        let part = crop.map(|[left, top, right, bottom]| {
            PixelRect { left, top, right, bottom }.to_grid(question.screen)
        });
        let (shown, _) = self
            .reading
            .to_grid(&Located { point: Some(point), rect: None, axes: Axes::Listed }, question.screen);
        Question { part, ..question }.on_screen(shown, None).0.map(|Point { x, y }| [x, y])
    }
}

/// Other programs may keep the truth under `box` or `point`, which are our names for an answer.
fn note_unused(file: &File, rows: &[(&Prediction, &Case)], corpus: &Corpus) -> Result<Option<String>> {
    let is_truth = |(row, case): &&(&Prediction, &Case)| matches!(row.position, Position::At { rect: Some(rect), .. } if is_box_of(&rect, case, corpus));
    let remedy = "name the answer's column with --text, --point or --box";
    if let Some(answer) = file.unused_column.as_ref().or(file.stray_point_column.as_ref())
        && 2 * rows.iter().filter(is_truth).count() > rows.len()
    {
        let cause = format!("{}: its box seems to be the true box, and `{answer}` the answer", file.name);
        return Err(hinted(cause, remedy));
    }
    let (Some(unused), Some(column)) = (&file.unused_column, &file.position_column) else { return Ok(None) };
    Ok(Some(format!(
        "are scored by `{column}`, and not by `{unused}`. If `{column}` is the truth, {remedy}."
    )))
}

fn point(position: Position) -> Option<[f64; 2]> {
    if let Position::At { point, .. } = position { Some(point) } else { None }
}
