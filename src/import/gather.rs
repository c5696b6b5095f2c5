//! Joins the rows of each file with their pictures, and sorts them into cases and faults.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};

use super::draft::{Draft, Image, Sheet};
use super::outline::{Evidence, Style};
use super::screens::{self, Frozen, Screens};
use super::{Job, Warnings, sources};
use crate::corpus::builder::Contents;
use crate::corpus::{self, Screen};
use crate::error::hinted;
use crate::geometry::Size;
use crate::text::{count, excerpt};
use crate::track::{self, TrackName};

/// How many faults an error lists. With `--skip-faulty`, `corpus.json` has them all.
const MAX_FAULTS_SHOWN: usize = 200;
/// An overhang below this many pixels is rounding.
const NOTABLE_OVERHANG: f64 = 1e-6;

#[derive(Default)]
pub struct Gathered {
    pub contents: Contents,
    /// Each faulty row, with its cause.
    pub faults: Vec<String>,
    /// A box of no size and an empty instruction are no faults.
    keeps_degenerate: bool,
    /// Some faults are of those two kinds.
    has_degenerate_faults: bool,
    /// Where each id was first seen.
    places: HashMap<String, String>,
}

/// Where one file's pictures are.
pub struct Pictures {
    /// `None` if only their sizes are known.
    folder: Option<PathBuf>,
    sizes: BTreeMap<String, Size>,
}

impl Pictures {
    /// `elsewhere` is the folder that another file's pictures are in.
    pub fn find(job: &Job, file: &Path, sheet: &Sheet, elsewhere: Option<&Path>) -> Result<Self> {
        let elsewhere = elsewhere.filter(|_| job.sizes.is_none()).map(Path::to_owned);
        let folder = job.images.clone().or_else(|| sources::image_folder(file, sheet)).or(elsewhere);
        let sizes = match (&job.sizes, &folder) {
            (None, Some(_)) => BTreeMap::new(),
            (given, _) => sources::sizes(given.as_deref(), file)?,
        };
        let no_sizes = sizes.is_empty()
            && sheet.drafts().all(|draft| draft.size.is_none())
            && sheet.drafts().any(needs_size);
        if let Some(name) = sheet.image_names().next().filter(|_| folder.is_none() && no_sizes) {
            return Err(hinted(
                format!("{}: its images, such as {name}, are missing, and it gives no sizes", file.display()),
                "name their folder with --images; to score predictions only, --sizes is enough",
            ));
        }
        Ok(Self { folder, sizes })
    }

    /// Each picture's name and file.
    pub fn files<'a>(&self, sheet: &'a Sheet) -> Vec<(&'a str, PathBuf)> {
        let Some(folder) = &self.folder else { return Vec::new() };
        sheet.image_names().map(|name| (name, folder.join(name))).collect()
    }

    fn screen(&self, draft: &Draft, screens: &Screens) -> Result<Frozen> {
        let (frozen, claimed) = match &draft.image {
            Image::Embedded(key) => (screens.embedded(key), draft.size),
            Image::Named(name) => {
                let claimed = draft.size.or(self.sizes.get(name).copied());
                let frozen = match (&self.folder, claimed) {
                    (Some(folder), _) => screens.file(&folder.join(name)),
                    (None, Some(size)) => Ok(screens::unseen(name, size)),
                    (None, None) if !needs_size(draft) => Ok(screens::unseen(name, Screen::UNKNOWN_SIZE)),
                    (None, None) => Err(format!("the image {name} is missing, and its size is not given")),
                };
                (frozen, claimed)
            }
        };
        let frozen = frozen.map_err(|cause| anyhow!(cause))?;
        let size = frozen.screen.size();
        let turned = if frozen.turned { " once it is turned upright" } else { "" };
        match claimed.filter(|claimed| *claimed != size) {
            Some(claimed) => Err(anyhow!("its size is given as {claimed}, and the image is {size}{turned}")),
            None => Ok(frozen),
        }
    }
}

/// Answers to claims have no position, so they can be scored without their screen's size.
fn needs_size(draft: &Draft) -> bool {
    draft.case.track != TrackName::Assertion
}

/// The form and units of one file's boxes.
pub fn style(job: &Job, file: &Path, sheet: &Sheet, pictures: &Pictures, screens: &Screens) -> Result<Style> {
    let outlines = sheet.drafts().filter_map(|draft| {
        Some((draft.outline.as_ref()?, pictures.screen(draft, screens).ok()?.screen.size()))
    });
    let evidence = Evidence { file: &file.display().to_string(), outlines: outlines.collect() };
    match &job.format.benchmark {
        Some(benchmark) => {
            evidence.published(sheet.stated_form.unwrap_or(benchmark.form), job.box_form, job.box_units)
        }
        None => evidence.told(job.box_form.or(sheet.stated_form), job.box_units),
    }
}

impl Gathered {
    /// A benchmark's own script counts every row.
    pub fn new(job: &Job) -> Self {
        Self { keeps_degenerate: job.keep_degenerate || job.format.benchmark.is_some(), ..Self::default() }
    }

    pub fn add(
        &mut self,
        sheet: Sheet,
        pictures: &Pictures,
        screens: &Screens,
        style: Style,
        warnings: &mut Warnings,
    ) {
        for entry in sheet.entries {
            let admitted = self.claim(&entry.id, &entry.place).and(entry.draft).and_then(|draft| {
                let frozen = pictures.screen(&draft, screens)?;
                self.admit(draft, frozen, style, warnings)
            });
            if let Err(cause) = admitted {
                let id = if entry.id.is_empty() {
                    String::new()
                } else {
                    format!(" `{}`:", excerpt(&entry.id, 80))
                };
                self.faults.push(format!("{}:{id} {cause:#}", entry.place));
            }
        }
    }

    /// Refuses faulty rows, all in one error, unless they may be skipped.
    pub fn accept(&self, skip_faulty: bool) -> Result<()> {
        let (cases, faults) = (&self.contents.cases, &self.faults);
        corpus::check_case_count("the import", cases.len())?;
        if faults.is_empty() || (skip_faulty && !cases.is_empty()) {
            return Ok(());
        }
        let mut listed = faults[..faults.len().min(MAX_FAULTS_SHOWN)].join("\n  ");
        if faults.len() > MAX_FAULTS_SHOWN {
            listed += &format!("\n  and {} more", faults.len() - MAX_FAULTS_SHOWN);
        }
        let mut remedy = match cases.len() {
            0 => "correct them, or if the rows are right, check --images, --box-form and --box-units".into(),
            sound => {
                format!("correct them, or add --skip-faulty to go on with {}", count(sound, "sound row"))
            }
        };
        if self.has_degenerate_faults {
            remedy += "; --keep-degenerate keeps boxes of no size and empty instructions";
        }
        Err(hinted(
            format!("nothing was imported, because of {}:\n  {listed}", count(faults.len(), "faulty row")),
            remedy,
        ))
    }

    fn claim(&mut self, id: &str, place: &str) -> Result<()> {
        ensure!(!id.is_empty(), "it has no id");
        if let Some(first) = self.places.get(id) {
            return Err(anyhow!("the id is repeated from {first}"));
        }
        self.places.insert(id.into(), place.into());
        Ok(())
    }

    fn allow_degenerate(&mut self, fault: &str) -> Result<()> {
        self.has_degenerate_faults |= !self.keeps_degenerate;
        ensure!(self.keeps_degenerate, "{fault}");
        Ok(())
    }

    fn admit(&mut self, draft: Draft, frozen: Frozen, style: Style, warnings: &mut Warnings) -> Result<()> {
        let Draft { mut case, outline, .. } = draft;
        let size = frozen.screen.size();
        if track::of(case.track).needs_instruction && case.instruction.is_none() {
            self.allow_degenerate("it has no instruction")?;
            warnings.add("an instruction is empty, and is kept", &case.id);
            case.instruction = Some(String::new());
        }
        if let Some(earlier) = self.contents.screens.get(&frozen.path).map(Screen::size) {
            ensure!(earlier == size, "its size is given as {size}, and as {earlier} in an earlier row");
        }
        if let Some(outline) = outline {
            let placed = style.place(&outline, size)?;
            if let Some(fault) = &placed.degenerate {
                self.allow_degenerate(fault)?;
                warnings.add("a box is smaller than a pixel, and is kept", &case.id);
            }
            if placed.overhang > NOTABLE_OVERHANG {
                let pixels = placed.overhang - NOTABLE_OVERHANG;
                warnings.add(
                    "a box overhangs its image, and is kept",
                    &format!("{} ({} px)", case.id, pixels.ceil()),
                );
            }
            case.place(placed.region);
        }
        if frozen.turned {
            warnings.add(
                "an image was turned by its EXIF orientation; its box must be on the upright image",
                &case.id,
            );
        }
        case.screen = Some(frozen.path.clone());
        self.contents.screens.insert(frozen.path, frozen.screen);
        self.contents.cases.push(case);
        Ok(())
    }
}
