//! What an import is asked to do.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::columns::Mapping;
use super::earlier;
use super::format::{Benchmark, Format};
use super::outline::{BoxForm, BoxUnits};
use super::starter::Starter;
use crate::corpus::Manifest;
use crate::error::{hinted, some_of};
use crate::files::stem;

/// Each field is the flag of that name of `bench import`.
#[derive(Clone)]
pub struct Job {
    pub format: &'static Format,
    pub paths: Vec<PathBuf>,
    pub out: PathBuf,
    pub images: Option<PathBuf>,
    pub sizes: Option<PathBuf>,
    pub box_form: Option<BoxForm>,
    pub box_units: Option<BoxUnits>,
    pub skip_faulty: bool,
    pub keep_degenerate: bool,
    /// What to download, and afterwards what was downloaded.
    pub revision: Option<String>,
    /// Names, each with its definition.
    pub category: Vec<(String, String)>,
    pub name: Option<String>,
    pub source: Option<String>,
    pub licence: Option<String>,
    pub credit: Option<String>,
    pub mapping: Mapping,
    pub starter: Starter,
}

impl Job {
    pub fn check(&self) -> Result<()> {
        if self.format.benchmark.is_some()
            && (self.mapping != Mapping::default() || !self.category.is_empty())
        {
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

    pub(super) fn manifest(&self, files: &[PathBuf], benchmark: Option<&Benchmark>) -> Manifest {
        let last_part = |path: &Path| {
            let path = std::path::absolute(path).unwrap_or_default();
            path.file_name().unwrap_or_default().to_string_lossy().into_owned()
        };
        // Another set in a benchmark's layout goes by the name of its file or folder.
        let own_name = || match &self.paths[..] {
            [path] if self.format.benchmark.is_some() && path.is_file() => stem(path),
            [path] if self.format.benchmark.is_some() && last_part(path) != "annotations" => last_part(path),
            _ => last_part(&self.out),
        };
        let told = |flag: &Option<String>, field: fn(&Benchmark) -> &'static str| {
            flag.clone().or(benchmark.map(|benchmark| field(benchmark).into()))
        };
        let names: Vec<String> = files.iter().map(|file| last_part(file)).collect();
        Manifest {
            description: Some(format!("{}{}.", earlier::MARK, some_of(&names, 3))),
            source: told(&self.source, |benchmark| benchmark.source),
            licence: told(&self.licence, |benchmark| benchmark.licence),
            credit: told(&self.credit, |benchmark| benchmark.credit),
            revision: self.revision.clone(),
            mean_over: benchmark.and_then(|benchmark| benchmark.mean_over).map(Into::into),
            negative_point_is_absent: benchmark.is_some_and(|benchmark| benchmark.negative_point_is_absent),
            ..Manifest::new(told(&self.name, |benchmark| benchmark.title).unwrap_or_else(own_name))
        }
    }
}
