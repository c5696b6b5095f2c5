//! Cases from a picture and a tree of its elements, which another tool has recorded. Knows no
//! tool's format, and starts no browser.

mod bounds;
mod naming;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use image::RgbImage;

pub use super::survey::Source;
pub use bounds::Bounds;
pub use naming::{Element, is_glyph, key};

use super::css_box::CssBox;
use super::draft::Draft;
use super::publish::{self, Made};
use super::random::Random;
use super::survey::{SpareControls, Target};
use crate::browser::View;
use crate::corpus::builder::{Builder, SCREENS_DIR};
use crate::corpus::{Manifest, Screen, picture};
use crate::digest::Digest;
use crate::error::{hinted, remedy};
use crate::files;

const SEED: &str = "0";

/// One recorded screen.
pub struct Recorded {
    pub name: String,
    pub scene: String,
    pub picture: RgbImage,
    /// The screen's size in the units of its elements.
    pub view: View,
    pub elements: Vec<Element>,
    /// All that the screen may say, each text with its place. Without it there are no presence cases.
    pub words: Option<Vec<(String, Bounds)>>,
    pub tags: Vec<(&'static str, &'static str)>,
}

/// A corpus of recorded screens, while it is made.
pub struct Recording<'a> {
    builder: &'a Builder,
    drafts: Vec<Draft<'a>>,
    /// Which draft has the picture with this hash. Many tests pass through the same screens.
    pictures: HashMap<Digest, usize>,
    names: HashSet<String>,
    /// How many wanted elements could not be named without doubt.
    pub ambiguous: usize,
    pub warnings: Vec<String>,
    failures: Vec<anyhow::Error>,
}

/// Writes the corpus that `fill` adds its screens to, with an edition and a contact sheet.
pub fn make(out: &Path, description: &str, fill: impl FnOnce(&mut Recording) -> Result<()>) -> Result<Made> {
    let builder = publish::begin(out)?;
    let mut recording = Recording {
        builder: &builder,
        drafts: Vec::new(),
        pictures: HashMap::new(),
        names: HashSet::new(),
        ambiguous: 0,
        warnings: Vec::new(),
        failures: Vec::new(),
    };
    fill(&mut recording)?;
    let Recording { drafts, warnings, mut failures, .. } = recording;
    if drafts.is_empty() {
        let none =
            || hinted(format!("no cases could be made: {}", warnings.join("; ")), "record other screens");
        return Err(if failures.is_empty() { none() } else { failures.remove(0) });
    }
    let failures = failures.iter().map(|error| match remedy(error) {
        Some(remedy) => format!("{error:#}; {remedy}"),
        None => format!("{error:#}"),
    });
    let manifest = Manifest { description: Some(description.into()), ..Manifest::new(builder.folder_name()) };
    Ok(Made { warnings, failures: failures.collect(), ..publish::finish(&builder, manifest, drafts, SEED)? })
}

impl<'a> Recording<'a> {
    /// Notes a file that gave nothing. The others go on.
    pub fn fail(&mut self, error: anyhow::Error) {
        self.failures.push(error);
    }

    /// Adds a case for each wanted element that can be named, and tells whether there was one.
    pub fn add(&mut self, screen: &Recorded) -> Result<bool> {
        let named = naming::targets(&screen.elements);
        self.ambiguous += named.iter().filter(|target| target.is_none()).count();
        let targets: Vec<Target> = named.into_iter().flatten().collect();
        if targets.is_empty() {
            return Ok(false);
        }
        let digest = Digest::of(screen.picture.as_raw());
        if !self.pictures.contains_key(&digest) {
            let draft = self.begin_draft(screen, &targets)?;
            self.pictures.insert(digest, self.drafts.len());
            self.drafts.push(draft);
        }
        let draft = &mut self.drafts[self.pictures[&digest]];
        for target in &targets {
            let (instruction, grade) = target.instruction(&mut Random::new(SEED, "instruction"));
            let cases = &draft.contents.cases;
            if cases.iter().all(|case| case.instruction.as_ref() != Some(&instruction)) {
                let id = format!("{}-{}", target.kind.replace('_', "-"), cases.len());
                draft.add_target(
                    &id,
                    &instruction,
                    target.place,
                    &[("kind", &target.kind), ("grade", grade)],
                );
            }
        }
        Ok(true)
    }

    /// Writes a new screen, and what it gives for presence.
    fn begin_draft(&mut self, screen: &Recorded, targets: &[Target]) -> Result<Draft<'a>> {
        let mut name = files::slug(&screen.name);
        while self.names.contains(&name) || self.names.contains(&format!("{name}-altered")) {
            name += "-again";
        }
        self.names.extend([format!("{name}-altered"), name.clone()]);
        let mut draft = Draft::new(self.builder, &screen.scene, &name, screen.view);
        draft.tags.remove("theme");
        draft.tags.extend(screen.tags.iter().map(|&(tag, value)| (tag.into(), value.into())));

        let controls = screen.elements.iter().filter(|element| element.kind.is_some() && element.is_clear);
        let elements = controls.filter_map(|control| Some(CssBox::from(control.place?).to_grid(screen.view)));
        let written = self.builder.write_screen(&draft.clean_screen(), &picture::encode(&screen.picture)?)?;
        draft
            .contents
            .screens
            .insert(draft.clean_screen(), Screen { elements: elements.collect(), ..written });

        let Some(words) = &screen.words else { return Ok(draft) };
        let words: Vec<(String, Bounds)> = words.iter().map(|(text, place)| (key(text), *place)).collect();
        let offers = targets.iter().filter(|target| target.suits_presence()).cloned();
        let mut offers = Random::new(SEED, &name).shuffled(offers);
        let removal = offers
            .iter()
            .enumerate()
            .find_map(|(at, offer)| Some((at, with_label_erased(offer, screen, &words)?)));
        if let Some((at, altered)) = removal {
            let (target, path) = (offers.remove(at), format!("{SCREENS_DIR}/{name}-altered.png"));
            draft
                .contents
                .screens
                .insert(path.clone(), self.builder.write_screen(&path, &picture::encode(&altered)?)?);
            let (question, tags) =
                (target.question(&target.text), [("absentee", "removed"), ("kind", &target.kind)]);
            draft.add_presence("removed-present", &draft.clean_screen(), &question, true, &tags);
            draft.add_presence("removed-absent", &path, &question, false, &tags);
        }
        let wording = words.into_iter().map(|(key, _)| key).collect::<Vec<_>>().join("|");
        draft.spare = SpareControls { wording: Some(wording), offers };
        Ok(draft)
    }
}

/// The picture with a control's label painted out. The label must stand on one colour, and occur only there.
fn with_label_erased(target: &Target, screen: &Recorded, words: &[(String, Bounds)]) -> Option<RgbImage> {
    let mentions = words.iter().filter(|(key, _)| key.contains(target.key.trim())).map(|(_, place)| *place);
    let label = mentions.clone().min_by(|a, b| a.area().total_cmp(&b.area()))?;
    if !mentions.into_iter().all(|place| place.holds(label)) {
        return None;
    }
    let picture = &screen.picture;
    let label = label.scaled(f64::from(picture.width()) / f64::from(screen.view.viewport.0.width));
    let Bounds { left, top, right, bottom } = label.grown(1.0);
    let (width, height) = (right - left, bottom - top);
    let sides = [
        (left, top, width, 1.0),
        (left, bottom - 1.0, width, 1.0),
        (left, top, 1.0, height),
        (right - 1.0, top, 1.0, height),
    ];
    let mut around =
        sides.into_iter().flat_map(|(x, y, width, height)| Bounds::new(x, y, width, height).pixels(picture));
    let ground = picture[around.next()?];
    let is_removable =
        around.all(|at| picture[at] == ground) && label.pixels(picture).any(|at| picture[at] != ground);
    is_removable.then(|| {
        let mut altered = picture.clone();
        label.paint(&mut altered, ground);
        altered
    })
}
