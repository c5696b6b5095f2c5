//! The rules of `page/survey.js`, as far as a recorded tree allows: a target's description must fit
//! nothing else on its screen.

use super::bounds::Bounds;
use crate::capture::presence::fold;
use crate::capture::survey::{Description, Source, Target};
use crate::text::single_spaced;

const LONGEST_NAME: usize = 48;
const TOGGLES: [&str; 3] = ["checkbox", "radio", "switch"];
/// The kinds whose label is a text beside them.
const LABELLED: [&str; 6] = ["checkbox", "radio", "switch", "text_field", "select", "slider"];

/// A control or a text on the screen.
#[derive(Clone, Debug)]
pub struct Element {
    /// A control's kind, as capture names it; `None` for a text.
    pub kind: Option<&'static str>,
    pub source: Source,
    pub text: String,
    /// `None` for a text whose place the tree does not give.
    pub place: Option<Bounds>,
    /// The part of the screen in which a text level with it counts as being in its row.
    pub row: Option<Bounds>,
    /// Whether it is wholly visible, with nothing over it.
    pub is_clear: bool,
    /// Whether a case is wanted for it.
    pub is_wanted: bool,
}

impl Element {
    pub fn plain(text: &str, place: Option<Bounds>, is_clear: bool) -> Self {
        Self {
            kind: None,
            source: Source::Label,
            text: text.into(),
            place,
            row: None,
            is_clear,
            is_wanted: false,
        }
    }
}

/// Text as it is compared: without case or punctuation, and with a space at each end.
pub fn key(text: &str) -> String {
    format!(" {} ", fold(text))
}

/// Whether an icon font draws this character as a picture.
pub fn is_glyph(character: char) -> bool {
    matches!(character, '\u{e000}'..='\u{f8ff}' | '\u{f0000}'..)
}

/// A label as an instruction quotes it.
fn as_quoted(text: &str) -> String {
    let text = single_spaced(&text.replace(is_glyph, " "));
    text.trim_end_matches([':', ' ']).into()
}

/// For each element that is wanted, its target, or `None` if it cannot be named without doubt.
pub fn targets(elements: &[Element]) -> Vec<Option<Target>> {
    let names = Names { elements, keys: elements.iter().map(|element| key(&element.text)).collect() };
    (0..elements.len()).filter(|&index| elements[index].is_wanted).map(|index| names.target(index)).collect()
}

struct Names<'a> {
    elements: &'a [Element],
    keys: Vec<String>,
}

impl Names<'_> {
    fn target(&self, index: usize) -> Option<Target> {
        let element = &self.elements[index];
        let (kind, place) = (element.kind?, element.place.filter(|_| self.can_be_named(index))?);
        let twins = self.twins(index);
        let description = if twins.is_empty() && element.source != Source::Nothing {
            Description::Name
        } else {
            Description::Row { anchor: self.row_anchor(index, place, &twins)? }
        };
        let name = (element.source, as_quoted(&element.text), self.keys[index].clone());
        Some(Target::new(index, kind, name, place.into(), description))
    }

    fn can_be_named(&self, index: usize) -> bool {
        let Element { kind, source, text, .. } = &self.elements[index];
        match source {
            Source::Nothing => kind.is_some_and(|kind| TOGGLES.contains(&kind) || kind == "slider"),
            // Such a name was meant for programs.
            Source::Function if text.contains('_') || !text.contains(char::is_alphabetic) => false,
            _ => !self.keys[index].trim().is_empty() && text.chars().count() <= LONGEST_NAME,
        }
    }

    /// The other elements that its name could also mean.
    fn twins(&self, index: usize) -> Vec<usize> {
        let (own, key) = (&self.elements[index], &self.keys[index]);
        let has_label_beside = |element: &Element| element.kind.is_some_and(|kind| LABELLED.contains(&kind));
        let is_twin = |&other: &usize| {
            let (theirs, their_key) = (&self.elements[other], &self.keys[other]);
            let overlaps =
                !their_key.trim().is_empty() && (their_key.contains(key) || key.contains(their_key));
            match own.source {
                Source::Nothing => theirs.kind == own.kind,
                // The picture does not show a field's hidden name, so any other field could have it.
                Source::Function if has_label_beside(own) => theirs.kind == own.kind,
                Source::Function => overlaps && (their_key == key || theirs.source == Source::Function),
                _ => their_key == key,
            }
        };
        let (mut texts, mut twins): (Vec<usize>, Vec<usize>) = (0..self.elements.len())
            .filter(|&other| other != index)
            .filter(is_twin)
            .partition(|&other| self.elements[other].kind.is_none());
        // A label that stands beside its control is part of that control.
        for control in twins.iter().chain([&index]).map(|&control| &self.elements[control]) {
            let gap =
                |text: usize| self.elements[text].place.zip(control.place).map_or(0.0, |(a, b)| a.gap(b));
            let nearest = (0..texts.len()).min_by(|&a, &b| gap(texts[a]).total_cmp(&gap(texts[b])));
            if let Some(label) =
                nearest.filter(|_| has_label_beside(control) && control.source == Source::Label)
            {
                texts.remove(label);
            }
        }
        twins.extend(texts);
        twins
    }

    /// The nearest text that occurs once, and is level with the control and with none of its twins.
    fn row_anchor(&self, index: usize, place: Bounds, twins: &[usize]) -> Option<String> {
        let row = self.elements[index].row?;
        let twins: Vec<Bounds> =
            twins.iter().map(|&twin| self.elements[twin].place).collect::<Option<_>>()?;
        let anchors =
            self.elements.iter().zip(&self.keys).enumerate().filter_map(|(other, (element, key))| {
                let at = element
                    .place
                    .filter(|at| at.is_level_with(place) && at.height() <= 4.0 * place.height())?;
                let is_anchor = other != index
                    && element.is_clear
                    && element.source == Source::Label
                    && (3..=LONGEST_NAME).contains(&key.trim().chars().count())
                    && row.holds(at)
                    && !place.holds(at)
                    && !twins.iter().any(|twin| twin.is_level_with(at))
                    && self.keys.iter().filter(|each| each.contains(key)).count() == 1;
                is_anchor.then_some((element, at.gap(place)))
            });
        let rank =
            |(element, gap): &(&Element, f64)| (!element.text.contains(char::is_alphabetic), *gap as u64);
        Some(as_quoted(&anchors.min_by_key(rank)?.0.text))
    }
}
