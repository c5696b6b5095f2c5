//! Applies a review to a corpus. A case that it does not name keeps its line, and so its paid answers.

mod file;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;

use super::publish::SHEET_FILE;
use super::sheet;
use crate::corpus::builder::ADDED_SCREENS;
use crate::corpus::verify::check_difference;
use crate::corpus::{CASES_FILE, Corpus, EXCLUDE_FILE, MANIFEST_FILE, Screen, picture};
use crate::digest::Digest;
use crate::error::hinted;
use crate::geometry::{Rect, Size};
use crate::track::defect::Defect;
use crate::track::{Case, Region};
use crate::{files, text};
pub use file::Review;
use file::{CaseReview, Edit, Screenshot};

/// The tag of the cases that a person has `corrected` or `added`.
const TAG: &str = "review";
const OTHER_CORPUS: &str = "give the corpus that this review was made for";

/// What a review changed, by case id.
#[derive(Default, Serialize)]
pub struct Reviewed {
    pub excluded: BTreeSet<String>,
    pub restored: BTreeSet<String>,
    pub corrected: BTreeSet<String>,
    pub added: BTreeSet<String>,
    /// The changes that were not made, since they would undo an earlier review.
    pub conflicts: Vec<String>,
    pub warnings: Vec<String>,
    pub cases_in_use: usize,
    pub cases_excluded: usize,
}

/// Applies the review in `file`, if there is one, and writes the contact sheet anew. A faulty
/// review changes nothing.
pub fn review(dir: &Path, file: Option<&Path>) -> Result<Reviewed> {
    let (corpus, excluded) = Corpus::open_whole(dir)?;
    let places = corpus.cases.iter().enumerate().map(|(at, case)| (case.id.clone(), at)).collect();
    let mut revision = Revision { corpus, excluded, places, pictures: Vec::new(), done: Reviewed::default() };
    if let Some(file) = file {
        revision.apply(file::read(file)?).with_context(|| file.display().to_string())?;
        revision.save(dir)?;
    }
    let Revision { corpus, excluded, done, .. } = revision;
    sheet::write(&dir.join(SHEET_FILE), &corpus)?;
    Ok(Reviewed { cases_in_use: corpus.cases.len() - excluded.len(), cases_excluded: excluded.len(), ..done })
}

/// A corpus while it is changed in memory.
struct Revision {
    corpus: Corpus,
    excluded: HashSet<String>,
    /// Where each id is among the cases.
    places: HashMap<String, usize>,
    /// New screens, each with its path.
    pictures: Vec<(String, Vec<u8>)>,
    done: Reviewed,
}

impl Revision {
    fn apply(&mut self, review: Review) -> Result<()> {
        review.cases.into_iter().try_for_each(|change| self.change(change))?;
        for screenshot in &review.screenshots {
            self.add(screenshot).with_context(|| format!("the screenshot `{}`", screenshot.id))?;
        }
        let Corpus { manifest, cases, .. } = &self.corpus;
        cases.iter().try_for_each(|case| manifest.check_case(case))
    }

    fn change(&mut self, CaseReview { id, sha256, exclude, instruction, rect }: CaseReview) -> Result<()> {
        let Some(&at) = self.places.get(&id) else {
            return Err(hinted(format!("the corpus has no case `{id}`"), OTHER_CORPUS));
        };
        let case = &self.corpus.cases[at];
        if sha256.is_some() && sha256 != self.corpus.screen(case).and_then(|screen| screen.sha256) {
            return Err(hinted(format!("case `{id}` was reviewed on another screen"), OTHER_CORPUS));
        }
        let (said, bounds) = (case.instruction.clone(), case.shape().map(|shape| shape.bounds()));
        if (instruction.is_some() && said.is_none()) || (rect.is_some() && bounds.is_none()) {
            return Err(hinted(
                format!("case `{id}` has no such instruction or box to correct"),
                OTHER_CORPUS,
            ));
        }
        match exclude {
            Some(true) if self.excluded.insert(id.clone()) => self.done.excluded.insert(id.clone()),
            Some(false) if self.excluded.remove(&id) => self.done.restored.insert(id.clone()),
            _ => false,
        };
        if let Some(instruction) = self.accepted(&id, "instruction", instruction, said) {
            self.corrected(at).instruction = Some(instruction);
        }
        match self.accepted(&id, "box", rect, bounds) {
            Some(rect) => self.redraw(at, rect),
            None => Ok(()),
        }
    }

    /// The new value, unless the case has it already or another review came first.
    fn accepted<T: PartialEq>(
        &mut self,
        id: &str,
        key: &str,
        edit: Option<Edit<T>>,
        now: Option<T>,
    ) -> Option<T> {
        let Edit { from, to } = edit.filter(|edit| Some(&edit.to) != now.as_ref())?;
        if !from.contains(&now) {
            self.done.conflicts.push(format!(
                "the {key} of `{id}` has changed since that sheet was written, and stays; reload the sheet to correct it again"
            ));
            return None;
        }
        Some(to)
    }

    fn corrected(&mut self, at: usize) -> &mut Case {
        let case = &mut self.corpus.cases[at];
        case.tags.insert(TAG.into(), "corrected".into());
        self.done.corrected.insert(case.id.clone());
        case
    }

    /// A defect has one place, so its box moves in every case that shows it, and in its pair.
    fn redraw(&mut self, at: usize, rect: Rect) -> Result<()> {
        let screen = self.corpus.size(&self.corpus.cases[at]);
        let case = self.corrected(at);
        let implied = |case: &Case| Some(case.truth().implied_group(screen?)?.to_owned());
        let earlier = implied(case);
        case.place(Region::Box(rect));
        // A tag that followed from the old box, as a target's size does, follows from the new one.
        if let (Some(tag), Some(group)) = (crate::track::of(case.track).implied_tag, implied(case))
            && case.tags.get(tag) == earlier.as_ref()
        {
            case.tags.insert(tag.into(), group);
        }
        let Some(screen) = case.screen.clone().filter(|_| case.truth().category().is_some()) else {
            return Ok(());
        };
        let pairs = &self.corpus.manifest.pairs;
        let Some(paired) = pairs.iter().position(|pair| pair.defective == screen) else { return Ok(()) };
        let (clean, defective) = (self.corpus.pixels(&pairs[paired].clean)?, self.corpus.pixels(&screen)?);
        let manifest = &mut self.corpus.manifest;
        if manifest
            .thresholds
            .is_some_and(|limits| check_difference(&clean, &defective, rect, &limits).is_ok())
        {
            manifest.pairs[paired].region = rect;
        } else {
            manifest.pairs.remove(paired);
            self.done.warnings.push(format!(
                "{screen} differs from its clean screen outside the new box, so the two are no longer a pair"
            ));
        }
        for other in 0..self.corpus.cases.len() {
            let case = &self.corpus.cases[other];
            if case.screen.as_ref() == Some(&screen) && case.truth().category().is_some() {
                self.corrected(other).place(Region::Box(rect));
            }
        }
        Ok(())
    }

    fn add(&mut self, Screenshot { id, defect, rect, picture }: &Screenshot) -> Result<()> {
        if id.contains(|c: char| c.is_whitespace() || c.is_control() || c == '#') {
            return Err(hinted("its id could not be listed in exclude.txt", "use no space and no # in it"));
        }
        if defect.is_some() != rect.is_some() {
            return Err(hinted(
                "it needs both a defect and a box, or neither",
                "mark the bug on the contact sheet",
            ));
        }
        let file = BASE64_STANDARD.decode(picture).context("its picture is not Base64")?;
        // The box was drawn in a browser, which shows a photo upright.
        let pixels = picture::pixels(&picture::upright_png(&file)?.0.unwrap_or(file))?;
        let png = picture::encode(&pixels)?;
        let sha256 = Digest::of(&png);
        let path = format!("{ADDED_SCREENS}{}.png", sha256.short());
        let mut case =
            Case::new(id, Some(&path), Defect { category: defect.clone(), region: rect.map(Region::Box) });
        case.tags.insert(TAG.into(), "added".into());

        let Corpus { cases, manifest, .. } = &mut self.corpus;
        match cases.iter_mut().find(|known| known.id == *id || known.screen == case.screen) {
            Some(known) if known.screen == case.screen && known.has_truth_of(&case) => return Ok(()),
            // The same sheet was saved twice, and nobody has corrected the case in between.
            Some(known) if (&known.id, &known.screen, &known.tags) == (id, &case.screen, &case.tags) => {
                *known = case
            }
            Some(known) => {
                let conflict =
                    format!("the screenshot `{id}` is in the corpus as `{}`, which stays as it is", known.id);
                self.done.conflicts.push(conflict);
                return Ok(());
            }
            None => {
                if cases.iter().all(|known| known.track != case.track) {
                    let track = case.track.as_str();
                    self.done.warnings.push(format!(
                        "the track `{track}` is new to this corpus; if your edition lists `tracks`, add it there"
                    ));
                }
                cases.push(case);
                let size = Size::new(pixels.width(), pixels.height());
                manifest.screens.insert(path.clone(), Screen::new(size, Some(sha256)));
                self.pictures.push((path, png));
            }
        }
        self.done.added.insert(id.clone());
        Ok(())
    }

    /// Writes each file before those that refer to it, so that the corpus opens after a crash at any point.
    fn save(&self, dir: &Path) -> Result<()> {
        let (Corpus { manifest, cases, store, .. }, done) = (&self.corpus, &self.done);
        self.pictures.iter().try_for_each(|(path, png)| files::write(&dir.join(path), png))?;
        if !done.corrected.is_empty() || !done.added.is_empty() {
            if store.has(MANIFEST_FILE) {
                files::write_json(&dir.join(MANIFEST_FILE), manifest)?;
            }
            let earlier = store.text(CASES_FILE)?;
            let (mut lines, mut written) = (text::filled_lines(&earlier), String::new());
            for case in cases {
                match lines
                    .next()
                    .filter(|_| !done.corrected.contains(&case.id) && !done.added.contains(&case.id))
                {
                    Some((_, line)) => written += line,
                    None => written += &serde_json::to_string(case)?,
                }
                written.push('\n');
            }
            files::write(&dir.join(CASES_FILE), written)?;
        }
        if !done.excluded.is_empty() || !done.restored.is_empty() {
            let earlier = if store.has(EXCLUDE_FILE) { store.text(EXCLUDE_FILE)? } else { String::new() };
            let kept = earlier.lines().filter(|line| !done.restored.contains(line.trim()));
            let lines: Vec<&str> = kept.chain(done.excluded.iter().map(String::as_str)).collect();
            files::write(&dir.join(EXCLUDE_FILE), lines.join("\n") + "\n")?;
        }
        Ok(())
    }
}
