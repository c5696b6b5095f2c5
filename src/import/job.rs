//! What an import is asked to do, as its flags say.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::benchmark::Benchmark;
use super::columns::Mapping;
use super::outline::{BoxForm, BoxUnits};
use super::staging;
use crate::corpus::Manifest;
use crate::error::{hinted, some_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Screenspot,
    ScreenspotV2,
    ScreenspotPro,
    OsworldG,
    /// Your own CSV, JSON Lines or Parquet
    Table,
}

#[derive(Debug, clap::Args)]
pub struct Job {
    pub format: Format,
    /// Annotation files, or the folder of a download
    #[arg(required = true, value_name = "PATH")]
    pub(super) paths: Vec<PathBuf>,
    /// The corpus's folder
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// The folder of the images [default: near the annotations]
    #[arg(long, value_name = "DIR")]
    pub(super) images: Option<PathBuf>,
    /// Image sizes, as {"a.png": [width, height]}, to import without the images
    #[arg(long, value_name = "FILE")]
    pub(super) sizes: Option<PathBuf>,
    /// What a box's four numbers are
    #[arg(long, value_name = "FORM")]
    pub(super) box_form: Option<BoxForm>,
    /// What boxes and polygons are measured in
    #[arg(long, value_name = "UNITS")]
    pub(super) box_units: Option<BoxUnits>,
    /// Go on without the faulty rows; the corpus and the report count them
    #[arg(long)]
    pub(super) skip_faulty: bool,
    /// A defect category of your own; repeat for each
    #[arg(long, value_name = "NAME=DEFINITION", value_parser = category)]
    pub(super) category: Vec<(String, String)>,
    /// The corpus's name [default: the benchmark's, or the folder's]
    #[arg(long)]
    name: Option<String>,
    /// Where the screens and labels come from
    #[arg(long)]
    source: Option<String>,
    /// Their licence
    #[arg(long, alias = "license")]
    licence: Option<String>,
    /// Who made the labels
    #[arg(long)]
    credit: Option<String>,
    #[command(flatten)]
    pub(super) mapping: Mapping,
}

fn category(written: &str) -> Result<(String, String), &'static str> {
    let parts = written.split_once('=').map(|(name, definition)| (name.trim(), definition.trim()));
    match parts {
        Some((name, definition)) if !name.is_empty() && !definition.is_empty() => {
            Ok((name.into(), definition.into()))
        }
        _ => Err("write it as NAME=DEFINITION"),
    }
}

impl Job {
    pub(super) fn check(&self) -> Result<()> {
        if self.format != Format::Table && (self.mapping != Mapping::default() || !self.category.is_empty()) {
            return Err(hinted(
                "a benchmark's columns and track are fixed",
                "leave out the flags that name them, or use `bench import table`",
            ));
        }
        match self.images.as_ref().filter(|folder| !folder.is_dir()) {
            Some(folder) => Err(hinted(
                format!("{} is not a folder", folder.display()),
                "name the folder of the images with --images, unpacked",
            )),
            None => Ok(()),
        }
    }

    pub(super) fn manifest(&self, files: &[PathBuf]) -> Manifest {
        let last_part = |path: &Path| {
            let path = std::path::absolute(path).unwrap_or_default();
            path.file_name().unwrap_or_default().to_string_lossy().into_owned()
        };
        let benchmark = self.format.benchmark();
        let told = |flag: &Option<String>, field: fn(&Benchmark) -> &'static str| {
            flag.clone().or(benchmark.as_ref().map(|benchmark| field(benchmark).into()))
        };
        let names: Vec<String> = files.iter().map(|file| last_part(file)).collect();
        Manifest {
            description: Some(format!("{}{}.", staging::MARK, some_of(&names, 3))),
            source: told(&self.source, |benchmark| benchmark.source),
            licence: told(&self.licence, |benchmark| benchmark.licence),
            credit: told(&self.credit, |benchmark| benchmark.credit),
            negative_point_is_absent: self.format == Format::OsworldG,
            ..Manifest::new(
                told(&self.name, |benchmark| benchmark.title).unwrap_or_else(|| last_part(&self.out)),
            )
        }
    }
}
