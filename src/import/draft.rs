//! A row that has been read, and has not yet met its picture.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::outline::{BoxForm, Outline};
use super::rows::{Column, DecimalMark, Row, Table};
use crate::corpus::picture;
use crate::files;
use crate::geometry::Size;
use crate::track::Case;

/// What the column of pictures is usually called.
pub const IMAGE_NAMES: &[&str] = &[
    "img_filename",
    "image",
    "image_path",
    "file_name",
    "filename",
    "image_file",
    "screenshot",
    "screen",
    "img",
    "file",
    "path",
    "images",
    "screenshots",
];

pub struct Draft {
    /// Without its screen and geometry.
    pub case: Case,
    pub image: Image,
    /// The size that the row claims for its picture.
    pub size: Option<Size>,
    pub outline: Option<Outline>,
}

pub enum Image {
    /// A path, with forward slashes.
    Named(String),
    /// The key of a picture that came inside the table.
    Embedded(String),
}

/// One row of a file, readable or not.
pub struct Entry {
    pub place: String,
    pub id: String,
    pub draft: Result<Draft>,
}

/// The rows of one file.
pub struct Sheet {
    pub entries: Vec<Entry>,
    /// The form that the names of the box's columns state.
    pub stated_form: Option<BoxForm>,
}

impl Sheet {
    /// Drafts each row. Without a column of ids, a case is named by the file and its row from 0.
    pub fn of(table: &Table, id: Option<Column>, mut draft: impl FnMut(&Row, &str) -> Result<Draft>) -> Self {
        let stem = files::stem(&table.file);
        let entry = |(index, row): (usize, &Row)| {
            let id = id.map_or_else(|| format!("{stem}_{index}"), |id| row.text(id).unwrap_or_default());
            Entry { place: row.place.clone(), draft: row.check().and_then(|()| draft(row, &id)), id }
        };
        Self { entries: table.rows.iter().enumerate().map(entry).collect(), stated_form: None }
    }

    /// Gives this tag to every case that lacks it.
    pub fn tag(&mut self, tag: &str, value: &str) {
        for draft in self.entries.iter_mut().filter_map(|entry| entry.draft.as_mut().ok()) {
            draft.case.tags.entry(tag.into()).or_insert_with(|| value.into());
        }
    }

    pub fn drafts(&self) -> impl Iterator<Item = &Draft> {
        self.entries.iter().filter_map(|entry| entry.draft.as_ref().ok())
    }

    pub fn image_names(&self) -> impl Iterator<Item = &str> {
        self.drafts().filter_map(|draft| match &draft.image {
            Image::Named(name) => Some(name.as_str()),
            Image::Embedded(_) => None,
        })
    }
}

/// The columns that name a row's picture, or hold it.
#[derive(Clone, Copy)]
pub struct ImageColumns {
    pub name: Option<Column>,
    pub bytes: Option<Column>,
}

impl ImageColumns {
    /// Finds one of `names`, or the `{bytes, path}` of that name that the Hugging Face hub serves.
    pub fn find(table: &Table, names: &[&str]) -> Option<Self> {
        let field = |field: &str| names.iter().find_map(|name| table.find(&[&format!("{name}_{field}")]));
        let is_filled = |column: &Column| table.rows.iter().any(|row| row.text(*column).is_some());
        let named = names.iter().filter_map(|name| table.find(&[name])).find(is_filled);
        let found = Self { name: named.or_else(|| field("path")), bytes: field("bytes") };
        (found.name.is_some() || found.bytes.is_some()).then_some(found)
    }

    pub fn read(self, row: &Row) -> Result<Image> {
        let cell = match row.value(self.name) {
            Value::Array(images) if images.len() > 1 => {
                bail!("it has a list of {} images, and a case has one screen; give each a row", images.len())
            }
            // Bytes that streamed by left their key in a list, which no path is.
            Value::Array(images) if images.len() == 1 && !is_key(&images[0]) => &images[0],
            other => other,
        };
        let mut keys = [row.value(self.bytes), cell, &cell["bytes"]].into_iter().map(|bytes| &bytes[0]);
        if let Some(key) = keys.find(|key| is_key(key)).and_then(Value::as_str) {
            return Ok(Image::Embedded(key.into()));
        }
        let name = if cell.is_object() { cell["path"].as_str().map(Into::into) } else { row.text(self.name) };
        let name: String = name.context("it names no image")?.replace('\\', "/");
        Ok(Image::Named(name.trim_start_matches("./").into()))
    }
}

fn is_key(value: &Value) -> bool {
    value.as_str().is_some_and(|key| key.parse::<crate::digest::Digest>().is_ok())
}

/// The columns that give a picture's size, if they go by a usual name.
pub fn size_columns(table: &Table) -> Vec<Column> {
    let pair = |prefix: &str| ["width", "height"].map(|side| table.find(&[&format!("{prefix}_{side}")]));
    let single = table.find(&["img_size", "image_size", "screen_size"]).map(|column| vec![column]);
    let paired = || {
        ["image", "img", "screen", "image_size"].iter().find_map(|prefix| pair(prefix).into_iter().collect())
    };
    single.or_else(paired).unwrap_or_default()
}

pub fn read_size(row: &Row, columns: &[Column], mark: DecimalMark) -> Result<Option<Size>> {
    row.numbers(columns, mark).context("the image's size")?.map(size).transpose()
}

pub fn size([width, height]: [f64; 2]) -> Result<Size> {
    let whole = |side: f64| side >= 1.0 && side.fract() == 0.0;
    ensure!(whole(width) && whole(height), "{width}×{height} cannot be an image's size");
    let size = Size::new(width as u32, height as u32);
    picture::check_size(size).map(|()| size)
}
