//! What the explorer shows of a case apart from its answers: its screens, each with its own truth.

use std::collections::BTreeMap;

use serde::Serialize;

use super::hundredths;
use crate::corpus::{Corpus, Pair, Screen};
use crate::geometry::{Polygon, Shape, Size};
use crate::report::parts::words;
use crate::report::pictures;
use crate::track::{self, Case, TrackName};

/// The empty stage of a case that has no screen.
const BLANK: Size = Size::new(1280, 200);

#[derive(Serialize)]
pub struct Screens<'a> {
    question: &'static str,
    /// The answer that a task calls for.
    expected: Option<String>,
    /// The screen that the models were asked about. A task has none: each trial saw a live page.
    asked: Option<Side<'a>>,
    /// The screen that a flip shows.
    twin: Option<Side<'a>>,
    /// The picture that a model was shown first, to compare this one with.
    before: Option<Side<'a>>,
}

/// One screen and its truth.
#[derive(Clone, Default, Serialize)]
struct Side<'a> {
    /// Its place in a pair or a change.
    label: Option<&'static str>,
    picture: Option<String>,
    width: u32,
    height: u32,
    text: Option<String>,
    rect: Option<[f64; 4]>,
    polygon: Option<&'a Polygon>,
}

impl<'a> Side<'a> {
    fn of(screen: Option<&Screen>, label: Option<&'static str>) -> Self {
        let Size { width, height } =
            screen.map(Screen::size).filter(|&size| size != Screen::UNKNOWN_SIZE).unwrap_or(BLANK);
        Self { label, picture: screen.and_then(pictures::full), width, height, ..Self::default() }
    }

    fn with_truth_of(self, case: &'a Case) -> Self {
        Self {
            text: case.truth().in_words(),
            rect: case.shape().map(|shape| hundredths(shape.bounds().into())),
            polygon: if let Some(Shape::Polygon(polygon)) = case.shape() { Some(polygon) } else { None },
            ..self
        }
    }
}

/// A screen, a track and an instruction.
type Question<'a> = (&'a str, TrackName, Option<&'a str>);

pub struct Finder<'a> {
    corpus: &'a Corpus,
    /// By either of its screens.
    pairs: BTreeMap<&'a str, &'a Pair>,
    /// The cases on the screens of pairs.
    cases: BTreeMap<Question<'a>, &'a Case>,
}

impl<'a> Finder<'a> {
    pub fn new(corpus: &'a Corpus) -> Self {
        let pairs = corpus.manifest.pairs.iter();
        let pairs: BTreeMap<&str, &Pair> =
            pairs.flat_map(|pair| [(&*pair.clean, pair), (&*pair.defective, pair)]).collect();
        let by_question = |case: &'a Case| {
            let screen = case.screen.as_deref().filter(|screen| pairs.contains_key(screen))?;
            Some(((screen, case.track, case.instruction.as_deref()), case))
        };
        Self { corpus, cases: corpus.cases.iter().filter_map(by_question).collect(), pairs }
    }

    pub fn screens(&self, case: &'a Case) -> Screens<'a> {
        let track = track::of(case.track);
        if track.uses_browser {
            let expected = case.truth().in_words();
            return Screens { question: track.title, expected, asked: None, twin: None, before: None };
        }
        let earlier = case.truth().before().and_then(|path| self.corpus.manifest.screens.get(path));
        let before = Some(Side::of(earlier, Some("before"))).filter(|side| side.picture.is_some());
        let own = |label| Side::of(self.corpus.screen(case), label).with_truth_of(case);
        let (asked, twin) = if let Some(before) = &before {
            let after = own(Some("after"));
            // A flip would stretch a picture of another size.
            let is_alike = (before.width, before.height) == (after.width, after.height);
            (after, is_alike.then(|| before.clone()))
        } else if let Some((label, twin)) = self.twin(case) {
            (own(Some(label)), Some(twin))
        } else {
            (own(None), None)
        };
        Screens { question: track.title, expected: None, asked: Some(asked), twin, before }
    }

    /// The label of the case's own screen, and the other screen of its pair. That one has the truth
    /// of the same question if a case asks it there, and otherwise the pair's.
    fn twin(&self, case: &'a Case) -> Option<(&'static str, Side<'a>)> {
        let screen = case.screen.as_deref()?;
        let pair = self.pairs.get(screen)?;
        let is_clean = pair.clean == screen;
        let (own_label, label, path) = if is_clean {
            ("clean", "defective", &pair.defective)
        } else {
            ("defective", "clean", &pair.clean)
        };
        let side = Side::of(self.corpus.manifest.screens.get(path), Some(label));
        side.picture.as_ref()?;
        let side = match self.cases.get(&(path, case.track, case.instruction.as_deref())) {
            Some(same) => side.with_truth_of(same),
            None if is_clean => {
                Side { text: Some(words(&pair.category)), rect: Some(hundredths(pair.region.into())), ..side }
            }
            None => Side { text: Some(label.into()), ..side },
        };
        Some((own_label, side))
    }
}
