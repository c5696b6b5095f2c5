//! Keeps what the tests typed out of the corpus. A trace does not say which text is a key or a card
//! number, so all of it counts as secret unless the user reveals it.

use std::collections::BTreeSet;

use regex::Regex;

use super::dom::Dom;
use super::trace::{Action, Trace};
use super::tree::Node;
use crate::capture::recorded::{Bounds, key};

/// A text of fewer bytes occurs everywhere by chance. It is covered only in its field.
const SHORTEST: usize = 3;
/// A text of this many bytes is also found inside a word.
const SHORTEST_INSIDE: usize = 6;
/// So many characters in a row give a longer text away, as where a page cuts it short.
const IDENTIFYING_LENGTH: usize = 12;

pub struct Secrets<'a> {
    reveal: &'a [Regex],
    /// A text is secret if it holds one of these: as it is, by its words, or by its letters and digits.
    exact: BTreeSet<String>,
    words: BTreeSet<String>,
    letters: BTreeSet<String>,
    /// The letters and digits of each secret, however few.
    whole: BTreeSet<String>,
}

fn letters(text: &str) -> String {
    key(text).replace(' ', "")
}

impl<'a> Secrets<'a> {
    pub fn new(reveal: &'a [Regex]) -> Self {
        Self {
            reveal,
            exact: BTreeSet::new(),
            words: BTreeSet::new(),
            letters: BTreeSet::new(),
            whole: BTreeSet::new(),
        }
    }

    pub fn learn(&mut self, trace: &Trace) {
        let typed: Vec<&String> = trace.typed.iter().filter(|text| !self.is_revealed(text)).collect();
        let texts = typed.into_iter().chain(&trace.passwords).flat_map(|text| text.lines());
        self.whole.extend(texts.clone().map(letters));
        // A form's own label does not give that password away.
        for text in texts
            .map(str::trim)
            .filter(|text| text.len() >= SHORTEST && !text.eq_ignore_ascii_case("password"))
        {
            let letters = letters(text);
            if letters.len() < SHORTEST {
                self.exact.insert(text.into());
            } else if letters.len() < SHORTEST_INSIDE {
                self.words.insert(key(text));
            } else {
                let letters: Vec<char> = letters.chars().collect();
                self.letters
                    .extend(letters.windows(IDENTIFYING_LENGTH.min(letters.len())).map(String::from_iter));
            }
        }
    }

    fn is_revealed(&self, text: &str) -> bool {
        self.reveal.iter().any(|pattern| pattern.is_match(text))
    }

    pub fn are_in(&self, text: &str) -> bool {
        let is_in =
            |secrets: &BTreeSet<String>, text: &str| secrets.iter().any(|secret| text.contains(secret));
        is_in(&self.exact, text) || is_in(&self.words, &key(text)) || is_in(&self.letters, &letters(text))
    }

    /// A field may show a text in another form than it was typed in, or only a part of it.
    fn hides_value(&self, value: &str) -> bool {
        !value.is_empty() && (!self.is_revealed(value) || self.are_in(value))
    }

    fn are_in_dom(&self, dom: &Dom) -> bool {
        let texts = dom.texts();
        // A field that is itself unlisted holds the value of a drawn control, and is not seen.
        let fields = dom.outermost(&Dom::is_field).into_iter().filter(|field| !field.is_unlisted());
        let mut values = fields.flat_map(Dom::texts).map(letters).filter(|value| !value.is_empty());
        self.are_in(&texts.concat())
            || texts.iter().any(|text| self.are_in(text))
            || values.any(|value| self.whole.iter().any(|secret| secret.contains(&value)))
    }

    /// The places to paint over, or `None` if a secret may show at a place that the trace does not give.
    pub fn places(&self, action: &Action, page: &Dom, tree: &Node) -> Option<Vec<Bounds>> {
        if page.outermost(&Dom::is_unlisted).iter().any(|unlisted| self.are_in_dom(unlisted)) {
            return None;
        }
        // The tree leaves out the placeholder of a field that has a name.
        if !page.outermost(&|field| self.are_in(field.placeholder())).is_empty() {
            return None;
        }
        let in_frames = action.frames.iter().any(|frame| self.are_in_dom(frame));
        let mut places = Vec::new();
        let (is_unplaced, _) = self.find(tree, in_frames, &mut places);
        (!is_unplaced).then_some(places)
    }

    /// Adds the places of the innermost nodes that show a secret. Tells whether one has no place, so
    /// that its parent must be painted over, and gives the content that is still uncovered.
    fn find(&self, node: &Node, in_frames: bool, places: &mut Vec<Bounds>) -> (bool, String) {
        let (before, mut uncovered) = (places.len(), node.own_content().to_owned());
        let mut has_unplaced = false;
        for child in &node.children {
            let (is_unplaced, content) = self.find(child, in_frames, places);
            has_unplaced |= is_unplaced;
            uncovered = format!("{uncovered} {content}").trim().into();
        }
        let is_typed_into =
            node.is_field() || (node.role == "combobox" && node.children.is_empty() && !node.text.is_empty());
        let shows_one = has_unplaced
            || (is_typed_into && self.hides_value(&node.content()))
            || (node.role == "iframe" && in_frames)
            || self.are_in(&uncovered)
            || (places.len() == before && self.are_in(&node.name));
        // Letters can stick out of a text's box, but not out of a field.
        let place = node.place().map(|place| place.grown(if is_typed_into { 0.0 } else { 2.0 }));
        places.extend(place.filter(|_| shows_one));
        (shows_one && place.is_none(), if shows_one { String::new() } else { uncovered })
    }
}
