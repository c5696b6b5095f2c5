//! A user's own table, for the grounding, presence, defect and assertion tracks.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{Format, Reading};
use crate::import::Warnings;
use crate::import::columns::{Columns, Track};
use crate::import::draft::{self, Draft, Sheet};
use crate::import::outline::Outline;
use crate::import::rows::{Column, DecimalMark, Row, Table, key, unless_listed};
use crate::text::excerpt;
use crate::track::assertion::Claim;
use crate::track::defect::Defect;
use crate::track::grounding::Target;
use crate::track::presence::Presence;
use crate::track::{AnyTruth, Case, TrackName};

/// A column with more values than this is a note or a key, and groups nothing.
const MAX_TAG_VALUES: usize = 50;

pub const FORMAT: Format = Format {
    name: "table",
    help: Some("Your own CSV, JSON Lines or Parquet"),
    benchmark: None,
    is_annotation: |_| true,
    side_files: &[],
    read,
};

fn read(table: &Table, Reading { mapping, categories, warnings, .. }: &mut Reading) -> Result<Sheet> {
    let columns = mapping.find(table)?;
    let mark = table.decimal_mark(&[unless_listed(&columns.rect), unless_listed(&columns.size)].concat());
    let tags = tags(table, &columns, warnings);
    tags.iter().for_each(|&(column, tag)| note_near_twins(table, column, tag, warnings));
    let sheet = Sheet::of(table, columns.id, |row, id| {
        let track = track(row, &columns.track)?;
        let outline = outline(row, &columns, mark)?;
        let truth: AnyTruth = match track {
            TrackName::Grounding => {
                match (row.flag(columns.present)?, &outline) {
                    (Some(true), None) => bail!("the element is marked as present, but has no box"),
                    (Some(false), Some(_)) => bail!("the element is marked as absent, but has a box"),
                    (None, None) => {
                        warnings.add("no box is given, so the right answer is \"it is not there\"", id)
                    }
                    _ => {}
                }
                Target { region: None }.into()
            }
            TrackName::Presence => {
                let present =
                    row.flag(columns.present)?.context("it does not say if the element is present")?;
                Presence { present, region: None }.into()
            }
            TrackName::Defect => {
                ensure!(columns.defect.is_some(), "no column gives the defect; name it with --defect");
                let category = categories.name(&row.text(columns.defect).unwrap_or_default())?;
                ensure!(category.is_some() || outline.is_none(), "it has a box, but no defect");
                Defect { category, region: None }.into()
            }
            TrackName::Assertion => Claim { holds: holds(row, columns.holds)? }.into(),
            other => bail!("cases of the {other} track cannot be imported from a table"),
        };
        let mut case = Case::new(id, None, truth);
        let claim = columns.claim.filter(|_| track == TrackName::Assertion);
        case.instruction = row.text(claim.or(columns.instruction)).filter(|_| track != TrackName::Defect);
        case.scene = row.text(columns.scene);
        case.tags.extend(tags.iter().filter_map(|&(column, tag)| Some((tag.into(), row.text(column)?))));
        let outline = outline.filter(|_| ![TrackName::Presence, TrackName::Assertion].contains(&track));
        let (image, size) = (columns.images.read(row)?, draft::read_size(row, &columns.size, mark)?);
        Ok(Draft { case, image, size, outline })
    });
    Ok(Sheet { stated_form: columns.stated_form, ..sheet })
}

fn track(row: &Row, track: &Track) -> Result<TrackName> {
    match track {
        Track::Fixed(track) => Ok(*track),
        Track::ByRow(column) => {
            let written = row.text(*column).unwrap_or_default();
            TrackName::named(&written.to_lowercase()).ok_or_else(|| {
                anyhow!(
                    "the track `{}` is not grounding, presence, defect or assertion",
                    excerpt(&written, 40)
                )
            })
        }
    }
}

fn holds(row: &Row, column: Option<Column>) -> Result<bool> {
    let written = row.text(column).context("it does not say if the claim holds")?;
    crate::import::columns::says_if_it_holds(row, column)
        .with_context(|| format!("`{}` is not true, false, PASS or FAIL", excerpt(&written, 40)))
}

fn outline(row: &Row, columns: &Columns, mark: DecimalMark) -> Result<Option<Outline>> {
    let corners = row.list(columns.polygon, mark).context("the polygon")?;
    // One column may hold both, and four numbers are no polygon.
    let is_shared = columns.rect == columns.polygon.as_slice();
    if !corners.is_empty() && if is_shared { corners.len() != 4 } else { columns.prefers_polygon } {
        return Outline::polygon(&corners).map(Some);
    }
    match (row.numbers(&columns.rect, mark).context("the box")?, corners.is_empty() || is_shared) {
        (Some(_), false) => bail!("it has both a box and a polygon"),
        (None, false) => Outline::polygon(&corners).map(Some),
        (rect, true) => Ok(rect.map(Outline::Box)),
    }
}

fn tags<'a>(table: &'a Table, columns: &Columns, warnings: &mut Warnings) -> Vec<(Column, &'a str)> {
    let mut keep = |column: Column, name: &str| {
        if !columns.tags.is_empty() || columns.uses(column) {
            return columns.tags.contains(&column);
        }
        let values: HashSet<String> = table.rows.iter().filter_map(|row| row.text(column)).collect();
        if values.len() > MAX_TAG_VALUES {
            warnings.add("a column with many values is not kept as a tag, unless --tag names it", name);
        }
        values.len() <= MAX_TAG_VALUES
    };
    let kept = table.columns().filter(|&(column, name)| keep(column, name));
    kept.map(|(column, name)| (column, name.strip_prefix("tags_").unwrap_or(name))).collect()
}

/// `Button` and `button` are two groups, which is seldom meant.
fn note_near_twins(table: &Table, column: Column, tag: &str, warnings: &mut Warnings) {
    let mut first_spellings = BTreeMap::new();
    for value in table.rows.iter().filter_map(|row| row.text(column)).collect::<BTreeSet<_>>() {
        let first = first_spellings.entry(key(&value)).or_insert_with(|| value.clone());
        if *first != value {
            let twins = format!("`{}` and `{}` of {tag}", excerpt(first, 40), excerpt(&value, 40));
            warnings.add("values that differ only in case or punctuation are separate groups", &twins);
        }
    }
}
