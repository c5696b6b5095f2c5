//! Finds the annotation files and the images in a download.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Warnings;
use super::draft::{self, Sheet};
use super::format::{FORMATS, Format};
use crate::error::hinted;
use crate::geometry::Size;
use crate::text;

/// Used when it lies beside the annotations and `--sizes` names no other.
const SIZES_FILE: &str = "image-sizes.json";
/// Where downloads keep their annotations, and their images.
const ANNOTATION_FOLDERS: [&str; 5] =
    ["annotations/element_grounding", "annotations", "benchmark", "data", ""];
const IMAGE_FOLDERS: [&str; 7] =
    ["", "images", "../images", "../../images", "offline_images", "screenspot_imgs", "screenspotv2_image"];

/// Every file named, and the annotation files of every folder named.
pub fn annotations(format: &Format, paths: &[PathBuf], warnings: &mut Warnings) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() {
            files.extend(in_download(format, path, warnings)?);
        } else {
            files.push(path.clone());
        }
    }
    Ok(files)
}

fn in_download(format: &Format, download: &Path, warnings: &mut Warnings) -> Result<Vec<PathBuf>> {
    for folder in
        ANNOTATION_FOLDERS.map(|folder| download.join(folder)).iter().filter(|folder| folder.is_dir())
    {
        let listing = folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))?;
        let mut names: Vec<String> =
            listing.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect::<Result<_>>()?;
        names.retain(|name| is_table(name));
        names.sort();
        let is_annotation = |name: &str| name.ends_with(".parquet") || (format.is_annotation)(name);
        let (read, others): (Vec<_>, Vec<_>) =
            names.into_iter().partition(|name| is_annotation(&name.to_lowercase()));
        if !read.is_empty() {
            others.iter().for_each(|name| {
                warnings.add("a file was not read, since it is not named like annotations", name)
            });
            return Ok(read.iter().map(|name| folder.join(name)).collect());
        }
    }
    Err(hinted(format!("{} holds no annotation files", download.display()), "name the files themselves"))
}

fn is_table(name: &str) -> bool {
    let has_ending = |ending: &&str| name.to_lowercase().ends_with(ending);
    [".json", ".jsonl", ".csv", ".tsv", ".parquet"].iter().any(has_ending)
        && !name.starts_with('.')
        && name != SIZES_FILE
        && !FORMATS.iter().any(|format| format.side_files.contains(&name))
}

/// The folder near an annotation file that holds any of its images.
pub fn image_folder(annotations: &Path, sheet: &Sheet) -> Option<PathBuf> {
    let beside = annotations.parent()?;
    let mut folders = IMAGE_FOLDERS.iter().map(|folder| beside.join(folder));
    folders.find(|folder| sheet.image_names().any(|image| folder.join(image).is_file()))
}

/// The size of each image by its name, from the file given or the one beside the annotations.
pub fn sizes(given: Option<&Path>, annotations: &Path) -> Result<BTreeMap<String, Size>> {
    let beside = annotations.with_file_name(SIZES_FILE);
    let Some(file) = given.or(beside.is_file().then_some(&*beside)) else { return Ok(BTreeMap::new()) };
    let written: BTreeMap<String, [f64; 2]> = text::json(file.display(), &text::read(file)?)?;
    let checked = |(name, sides): (String, [f64; 2])| {
        let size = draft::size(sides).with_context(|| format!("{}: {name}", file.display()))?;
        Ok((name, size))
    };
    written.into_iter().map(checked).collect()
}
