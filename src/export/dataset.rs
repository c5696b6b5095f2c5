//! A corpus as a Hugging Face data set: one Parquet file with the pictures inside, and its card.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::columns::{Cells, Column};
use super::parquet::{self, Pictures};
use crate::corpus::{Corpus, Manifest, builder};
use crate::error::hinted;
use crate::files;
use crate::geometry::{GRID, PixelRect, Size};
use crate::track::{Case, Region};

const TABLE_FILE: &str = "test.parquet";
/// The keys of a case that have columns of another form.
const OWN_COLUMNS: [&str; 8] = ["id", "track", "screen", "scene", "instruction", "box", "polygon", "tags"];

struct Line<'a> {
    case: &'a Case,
    size: Option<Size>,
    /// The rest of its truth, as `cases.jsonl` has it.
    truth: Map<String, Value>,
}

pub fn write(corpus: &Corpus, out: &Path) -> Result<()> {
    if !builder::is_vacant(out) {
        return Err(hinted(
            format!("{} is not empty", out.display()),
            "choose a new or empty folder with --out",
        ));
    }
    let mut lines = Vec::new();
    for case in &corpus.cases {
        let mut truth: Map<String, Value> = serde_json::from_value(serde_json::to_value(case)?)?;
        truth.retain(|key, _| !OWN_COLUMNS.contains(&key.as_str()));
        lines.push(Line { case, size: corpus.size(case), truth });
    }
    let keys: BTreeSet<String> = lines.iter().flat_map(|line| line.truth.keys().cloned()).collect();
    let names_screen = |key: &String| {
        let is_screen = |line: &Line, path: &str| line.case.screens().any(|screen| screen == path);
        lines.iter().any(|line| text(line, key).is_some_and(|path| is_screen(line, path)))
    };
    let (picture_keys, truth_keys): (Vec<String>, Vec<String>) = keys.into_iter().partition(names_screen);
    let read = |path: Option<&str>| path.map(|path| corpus.read_screen(path)).transpose();
    let mut pictures = vec![Pictures::new("image".into(), |line: &Line| read(line.case.screen.as_deref()))];
    for key in &picture_keys {
        pictures.push(Pictures::new(key.clone(), move |line: &Line| read(text(line, key))));
    }
    let columns = columns(&lines, truth_keys);
    let described = ("huggingface", json!({"info": {"features": features(&pictures, &columns)}}).to_string());
    files::write_with(&out.join(TABLE_FILE), |file| {
        parquet::write_with_pictures(
            file as &mut (dyn Write + Send),
            &pictures,
            &columns,
            &lines,
            Some(described),
        )
    })?;
    files::write(&out.join("README.md"), card(&corpus.manifest))
}

fn text<'a>(line: &'a Line, key: &str) -> Option<&'a str> {
    line.truth.get(key)?.as_str()
}

fn columns<'a>(lines: &[Line<'a>], truth_keys: Vec<String>) -> Vec<Column<Line<'a>>> {
    let side = |name: &str, get: fn(PixelRect) -> f64| {
        Column::number(name, move |line: &Line| match line.case.truth().region()? {
            Region::Box(rect) => Some(rounded(get(rect.to_pixels(line.size?)))),
            Region::Polygon(_) => None,
        })
    };
    let mut columns = vec![
        Column::text("id", |line: &Line| Some(line.case.id.as_str().into())),
        Column::text("track", |line: &Line| Some(line.case.track.as_str().into())),
        Column::text("scene", |line: &Line| Some(line.case.scene().into())),
        Column::text("instruction", |line: &Line| Some(line.case.instruction.as_deref()?.into())),
        Column::count("image_width", |line: &Line| Some(line.size?.width.into())),
        Column::count("image_height", |line: &Line| Some(line.size?.height.into())),
        side("x_min", |rect| rect.left),
        side("y_min", |rect| rect.top),
        side("x_max", |rect| rect.right),
        side("y_max", |rect| rect.bottom),
        Column::text("polygon", |line: &Line| Some(polygon(line)?.to_string().into())),
    ];
    for key in truth_keys {
        let values = || lines.iter().filter_map(|line| line.truth.get(&key)).filter(|value| !value.is_null());
        let is_flag = values().next().is_some() && values().all(Value::is_boolean);
        columns.push(if is_flag {
            Column::flag(key.clone(), move |line: &Line| line.truth.get(&key)?.as_bool())
        } else {
            Column::text(key.clone(), move |line: &Line| match line.truth.get(&key)? {
                Value::Null => None,
                Value::String(text) => Some(text.as_str().into()),
                nested => Some(nested.to_string().into()),
            })
        });
    }
    columns.extend(Column::tags("tags_", lines.iter().map(|line| line.case), |line: &Line| line.case));
    columns
}

/// Converting to the grid and back leaves a floating-point error on whole pixels.
fn rounded(pixels: f64) -> f64 {
    crate::stats::to_decimals(pixels, 6)
}

fn polygon(line: &Line) -> Option<Value> {
    let (Region::Polygon(polygon), size) = (line.case.truth().region()?, line.size?) else { return None };
    let pixels = |value: f64, side: u32| rounded(value * f64::from(side) / GRID);
    Some(polygon.0.iter().map(|at| json!([pixels(at.x, size.width), pixels(at.y, size.height)])).collect())
}

/// The columns' types as the `datasets` library writes them, by which it decodes the pictures.
fn features<T>(pictures: &[Pictures<'_, T>], columns: &[Column<T>]) -> Map<String, Value> {
    let plain = |column: &Column<T>| {
        let dtype = match column.cells {
            Cells::Text(_) => "string",
            Cells::Count(_) => "int64",
            Cells::Number(_) | Cells::Money(_) => "float64",
            Cells::Flag(_) => "bool",
        };
        (column.name.clone(), json!({"dtype": dtype, "_type": "Value"}))
    };
    let pictures = pictures.iter().map(|column| (column.name.clone(), json!({"_type": "Image"})));
    pictures.chain(columns.iter().map(plain)).collect()
}

fn card(manifest: &Manifest) -> String {
    let facts = [
        ("Name", Some(&manifest.name)),
        ("Description", manifest.description.as_ref()),
        ("Source", manifest.source.as_ref()),
        ("Revision", manifest.revision.as_ref()),
        ("Licence", manifest.licence.as_ref()),
        ("Credit", manifest.credit.as_ref()),
        ("Headline figure averaged over", manifest.mean_over.as_ref()),
    ];
    // In an indented block, none of a user's text is markup.
    let line = |(label, fact): (&str, Option<&String>)| {
        Some(format!("    {label}: {}\n", fact?.replace(['\n', '\r'], " ")))
    };
    format!(
        "---\npretty_name: {}\nconfigs:\n- config_name: default\n  data_files:\n  - split: test\n    path: {TABLE_FILE}\n---\n\n\
         {}\nEach row is one case. Boxes and polygons are in pixels of `image`, from its top left corner. \
         A grounding target that has neither is not on the screen.\n",
        Value::from(manifest.name.as_str()),
        facts.into_iter().filter_map(line).collect::<String>(),
    )
}
