//! The controls and texts of a hierarchy, each with what it is called.

use super::hierarchy::{Hierarchy, Node};
use super::visibility::Visibility;
use crate::capture::recorded::{Bounds, Element, Source, key};

/// The longest side of an icon, as a share of the screen's shorter side.
const ICON_SIDE: f64 = 0.2;
/// Whatever takes taps on more of the screen than this is a backdrop.
const LARGEST_CONTROL: f64 = 0.34;
/// As a share of the screen's shorter side. A thinner control is what is left of one that has scrolled away.
const THINNEST: f64 = 0.02;

pub fn elements(hierarchy: &Hierarchy, screen: Bounds) -> Vec<Element> {
    let (nodes, visibility) = (&hierarchy.nodes, Visibility::new(hierarchy, screen));
    let is_control = |index: usize| {
        let Node { kind, bounds, end, .. } = nodes[index];
        let is_same = |inner: &Node| {
            let is_its_switch = inner.kind == Some("switch")
                && (kind == inner.kind || (!inner.name.is_empty() && inner.name == nodes[index].name));
            inner.is_shown && inner.kind.is_some() && (inner.bounds.holds(bounds) || is_its_switch)
        };
        // Where a control wraps another that is just the same, the inner one counts.
        kind.is_some()
            && bounds.area() < LARGEST_CONTROL * screen.area()
            && !nodes[index + 1..end].iter().any(is_same)
    };
    let shown: Vec<usize> = (0..nodes.len()).filter(|&index| visibility.is_on_screen(index)).collect();
    let controls: Vec<usize> = shown.iter().copied().filter(|&index| is_control(index)).collect();
    let owner = |index: usize| {
        [index].into_iter().chain(visibility.ancestors(index)).find(|each| controls.contains(each))
    };
    let mut texts: Vec<usize> = shown.into_iter().filter(|&index| !nodes[index].text.is_empty()).collect();

    let mut elements = Vec::new();
    for &index in &controls {
        let node = &nodes[index];
        // A control without a text of its own is called after the first one inside it.
        let is_label = |&text: &usize| {
            text == index || (owner(text) == Some(index) && nodes[text].text.contains(char::is_alphabetic))
        };
        // Initials in an avatar do not name a row.
        let is_wording = |text: &usize| is_label(text) && !is_initials(&nodes[*text].text);
        let label =
            texts.iter().position(is_wording).or(texts.iter().position(is_label)).map(|at| texts.remove(at));
        let is_beside = |&text: &usize| {
            key(&nodes[text].text) == key(&node.name) && nodes[text].bounds.is_level_with(node.bounds)
        };
        let (kind, source, text) = match (node.kind, label.map(|label| &nodes[label].text)) {
            (Some("text_field" | "select"), Some(text)) => (node.kind, Source::Content, text.as_str()),
            (_, Some(text)) if !key(text).trim().is_empty() => (node.kind, Source::Label, text.as_str()),
            (Some("button" | "link" | "tab" | "menu_item"), _) => unlabelled(node, hierarchy.is_ios, screen),
            _ if texts.iter().any(is_beside) => (node.kind, Source::Label, node.name.as_str()),
            _ => (node.kind, Source::Nothing, ""),
        };
        let is_sliver =
            node.bounds.width().min(node.bounds.height()) < THINNEST * screen.width().min(screen.height());
        let is_clear =
            !is_sliver && visibility.is_clear(index) && label.is_none_or(|label| visibility.is_clear(label));
        let place = Some(node.bounds.intersection(screen));
        let list = visibility.ancestors(index).find(|&above| nodes[above].scrolls);
        let row = Some(list.map_or(screen, |list| nodes[list].bounds));
        elements.push(Element {
            kind,
            source,
            text: text.into(),
            place,
            row,
            is_clear,
            is_wanted: is_clear && node.is_enabled,
        });
    }
    let plain = |&index: &usize| {
        Element::plain(&nodes[index].text, Some(nodes[index].bounds), visibility.is_clear(index))
    };
    elements.extend(texts.iter().map(plain));
    elements
}

fn is_initials(text: &str) -> bool {
    text.chars().count() <= 2 && text.chars().all(char::is_uppercase)
}

/// The kind and the name of a button or an item that has no text inside.
fn unlabelled(node: &Node, is_ios: bool, screen: Bounds) -> (Option<&'static str>, Source, &str) {
    let (width, height) = (node.bounds.width(), node.bounds.height());
    let is_small = width.max(height) <= ICON_SIDE * screen.width().min(screen.height());
    // iOS does not say whether a button shows its name. A wide one with room for it does.
    let has_room = width >= (1.5 * height).max(6.0 * node.name.chars().count() as f64);
    match node.kind {
        _ if node.name.is_empty() => (node.kind, Source::Nothing, ""),
        Some("button" | "link" | "tab") if is_ios && has_room => (node.kind, Source::Label, &node.name),
        _ if is_small && !is_ios => (Some("icon"), Source::Function, &node.name),
        Some("button") => (node.kind, Source::Function, &node.name),
        _ => (node.kind, Source::Nothing, &node.name),
    }
}
