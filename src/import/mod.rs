//! Makes a corpus of a public benchmark or of a user's own table. Knows nothing of runs.

pub mod appium;
mod archive;
mod categories;
mod columns;
mod draft;
mod earlier;
mod format;
mod gather;
pub mod hub;
mod job;
mod outline;
pub mod playwright;
mod recordings;
pub mod rows;
mod screens;
pub mod several;
mod sources;
mod starter;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

pub use columns::Mapping;
pub use draft::IMAGE_NAMES;
pub use format::{FORMATS, Format};
pub use job::Job;
pub use outline::{BoxForm, BoxUnits};
pub use screens::path_for as screen_path;
pub use starter::{Starter, Written};

use crate::corpus::builder::Builder;
use crate::corpus::{Corpus, Manifest};
use crate::error::some_of;
use crate::files::stem;
use crate::track::{TrackName, lookalike_tags};
use categories::Categories;
use draft::Sheet;
use format::{Benchmark, Reading};
use gather::{Gathered, Pictures};
use screens::Screens;

/// The tag that holds the name of a case's source file.
const FILE_TAG: &str = "file";

/// Told how many pictures are done, and how many there are. It starts again for each Parquet file.
pub type OnProgress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// What an import made.
#[derive(Serialize)]
pub struct Imported {
    pub name: String,
    pub cases: usize,
    pub tracks: BTreeMap<TrackName, usize>,
    pub screens: usize,
    /// Screens of which only the size is known.
    pub without_image: usize,
    pub tags: BTreeSet<String>,
    pub skipped: Vec<String>,
    pub warnings: Vec<String>,
    /// `None` unless a model was named.
    #[serde(skip)]
    pub edition: Option<Written>,
}

/// What a user should know, each remark with all that it applies to.
#[derive(Default)]
pub struct Warnings(BTreeMap<&'static str, Vec<String>>);

impl Warnings {
    fn add(&mut self, remark: &'static str, subject: &str) {
        self.0.entry(remark).or_default().push(subject.into());
    }

    fn lines(&self) -> Vec<String> {
        self.0.iter().map(|(remark, subjects)| format!("{remark}: {}", some_of(subjects, 8))).collect()
    }
}

/// Writes the whole corpus, or nothing.
pub fn import(job: &Job, progress: OnProgress) -> Result<Imported> {
    job.check()?;
    let mut warnings = Warnings::default();
    let files = sources::annotations(job.format, &job.paths, &mut warnings)?;
    let earlier = earlier::find(&job.out)?;
    let builder = Builder::new(&job.out)?;
    let mut screens = Screens::new(&builder);
    let categories = Categories::new(&job.category);
    let benchmark = job.format.benchmark.as_ref();
    let mut reading = Reading { benchmark, mapping: &job.mapping, categories, warnings: &mut warnings };
    let mut sheets = Vec::new();
    for file in &files {
        let rows = read_rows(job, file, &mut screens, progress)?;
        sheets.push((file.as_path(), (job.format.read)(&rows, &mut reading)?));
    }
    let Reading { benchmark, categories, .. } = reading;
    let is_other_set = job.format.benchmark.is_some() && benchmark.is_none();
    if sheets.len() > 1 || is_other_set {
        sheets.iter_mut().for_each(|(file, sheet)| sheet.tag(FILE_TAG, &stem(file)));
    }
    // If any annotation file has its images, missing images are faults in the other files too.
    let elsewhere = sheets.iter().find_map(|(file, sheet)| sources::image_folder(file, sheet));
    let elsewhere = if elsewhere.is_some() { elsewhere } else { unpack_images(job, &sheets, &builder)? };
    let with_pictures =
        |(file, sheet)| Ok((file, Pictures::find(job, file, &sheet, elsewhere.as_deref())?, sheet));
    let read: Vec<(&Path, _, _)> = sheets.into_iter().map(with_pictures).collect::<Result<_>>()?;
    screens
        .add_files(read.iter().flat_map(|(_, pictures, sheet)| pictures.files(sheet)).collect(), progress)?;
    let mut gathered = Gathered::new(job);
    for (file, pictures, sheet) in read {
        let style = gather::style(job, file, &sheet, &pictures, &screens)?;
        gathered.add(sheet, &pictures, &screens, style, &mut warnings);
    }
    gathered.accept(job.skip_faulty)?;

    let Gathered { contents, faults, .. } = gathered;
    let categories = categories.definitions(&contents.cases, &mut warnings);
    let mut manifest = Manifest { categories, skipped: faults, ..job.manifest(&files, benchmark) };
    manifest.allows_empty_instructions =
        contents.cases.iter().any(|case| case.instruction.as_deref() == Some(""));
    // This layout takes absent targets from OSWorld-G, so OSWorld-G's rule for them applies.
    manifest.negative_point_is_absent |=
        is_other_set && contents.cases.iter().any(|case| !case.is_positive());
    let other = note_other_set(job, benchmark, &manifest);
    let part = mark_as_part(benchmark, &mut manifest, contents.cases.len());
    let corpus = builder.assemble(manifest, [contents])?;
    if let Some(aside) = earlier::keep_cases(&job.out, &builder)? {
        warnings.add("the earlier cases were different, and are saved", &aside);
    }
    builder.publish(earlier.as_ref())?;
    let tracks = corpus.cases_by_track();
    let Corpus { manifest, cases, .. } = corpus;
    Ok(Imported {
        edition: job.starter.write(&job.out, tracks.keys().copied().collect())?,
        cases: cases.len(),
        tracks,
        screens: manifest.screens.len(),
        without_image: manifest.screens.values().filter(|screen| screen.sha256.is_none()).count(),
        tags: cases.iter().flat_map(|case| case.tags.keys()).cloned().collect(),
        warnings: warnings
            .lines()
            .into_iter()
            .chain(other)
            .chain(part)
            .chain(lookalike_tags(&cases))
            .collect(),
        name: manifest.name,
        skipped: manifest.skipped,
    })
}

/// The folder of images, if the benchmark's archive lies beside its annotations.
fn unpack_images(job: &Job, sheets: &[(&Path, Sheet)], builder: &Builder) -> Result<Option<PathBuf>> {
    let name = job.format.benchmark.as_ref().and_then(|benchmark| benchmark.archive);
    let archive = name.zip(sheets.first()).map(|(name, (file, _))| file.with_file_name(name));
    let is_wanted = job.images.is_none() && job.sizes.is_none();
    let Some(archive) = archive.filter(|archive| is_wanted && archive.is_file()) else { return Ok(None) };
    let folder = builder.scratch().join("unpacked");
    archive::unpack(&archive, &sheets.iter().flat_map(|(_, sheet)| sheet.image_names()).collect(), &folder)?;
    Ok(Some(folder))
}

/// A warning, if the files are not the benchmark that was asked for.
fn note_other_set(job: &Job, found: Option<&Benchmark>, manifest: &Manifest) -> Option<String> {
    let asked = job.format.benchmark.as_ref()?.title;
    match found {
        Some(found) => {
            (found.title != asked).then(|| format!("by its name this file is {}, not {asked}", found.title))
        }
        None => manifest.credit.is_none().then(|| {
            format!(
                "these rows are not {asked}'s, so the corpus is named {} and credits nobody; give --name, \
                 --credit and --licence, or the set's own format if `bench import --help` lists it",
                manifest.name
            )
        }),
    }
}

/// Renames a corpus that is not the whole benchmark, and gives a warning about it.
fn mark_as_part(benchmark: Option<&Benchmark>, manifest: &mut Manifest, cases: usize) -> Option<String> {
    let whole = benchmark.filter(|whole| whole.cases != cases)?;
    if manifest.name == whole.title {
        // The name goes into every table and page, where it must not pass for the benchmark.
        manifest.name += &format!(" ({cases} of {} cases)", whole.cases);
    }
    Some(format!(
        "{} has {} cases, and this corpus {cases}: its scores are not the benchmark's",
        whole.title, whole.cases
    ))
}

/// Reads one file, and freezes the pictures inside it as they stream by.
fn read_rows(job: &Job, file: &Path, screens: &mut Screens, progress: OnProgress) -> Result<rows::Table> {
    let names: Vec<String> = job.mapping.image_names().into_iter().map(rows::key).collect();
    let mut done = 0;
    rows::read(file, &job.mapping.expected(), &mut |column, bytes, total| {
        if !names.iter().any(|name| name == column.strip_suffix("_bytes").unwrap_or(column)) {
            return Ok(str::from_utf8(bytes).map_or(Value::Null, Value::from));
        }
        let key = screens.add_bytes(bytes)?;
        done += 1;
        progress(done, total);
        Ok(json!([key]))
    })
}
