//! A trace's accessibility tree, and the controls and texts that it shows.

use anyhow::Result;
use serde::{Deserialize, Deserializer};

use super::dom::Dom;
use super::trace::{self, JsonBox};
use crate::capture::recorded::{Bounds, Element, Source, is_glyph, key};

/// The longest side of an icon, in CSS pixels.
const ICON_SIDE: f64 = 64.0;
const TALLEST_ROW: f64 = 100.0;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub role: String,
    pub name: String,
    /// Its content or its value, if that is all that it holds and differs from its name.
    pub text: String,
    selected: bool,
    #[serde(rename = "box")]
    bounds: Option<JsonBox>,
    #[serde(deserialize_with = "children")]
    pub children: Vec<Node>,
}

fn children<'de, D: Deserializer<'de>>(list: D) -> Result<Vec<Node>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Child {
        Text(String),
        Node(Node),
    }
    let node = |child| match child {
        Child::Text(text) => Node { text, ..Node::default() },
        Child::Node(node) => node,
    };
    Ok(Vec::deserialize(list)?.into_iter().map(node).collect())
}

impl Node {
    /// The page, from the list of its outermost nodes.
    pub fn read(json: &[u8]) -> Result<Self> {
        trace::parse(&format!(r#"{{"children": {}}}"#, String::from_utf8_lossy(json)))
    }

    /// The tree gives no place for a text that is in no element with a role.
    pub fn place(&self) -> Option<Bounds> {
        self.bounds.map(Bounds::from).filter(|bounds| bounds.area() > 0.0)
    }

    fn kind(&self) -> Option<&'static str> {
        Some(match &*self.role {
            "button" => "button",
            "link" => "link",
            "tab" => "tab",
            "checkbox" => "checkbox",
            "radio" => "radio",
            "switch" => "switch",
            "slider" => "slider",
            "combobox" => "select",
            "textbox" | "searchbox" | "spinbutton" => "text_field",
            "menuitem" | "menuitemcheckbox" | "menuitemradio" | "option" | "treeitem" => "menu_item",
            _ => return None,
        })
    }

    pub fn is_field(&self) -> bool {
        self.kind() == Some("text_field")
    }

    /// What it shows besides its children.
    pub fn own_content(&self) -> &str {
        let is_own_name =
            self.text.is_empty() && self.children.is_empty() && !self.is_field() && self.role != "img";
        if is_own_name { &self.name } else { &self.text }
    }

    /// What it shows, as far as the tree tells, in order.
    pub fn content(&self) -> String {
        self.children
            .iter()
            .fold(self.own_content().to_owned(), |all, child| all + " " + &child.content())
            .trim()
            .into()
    }

    /// It and all that is in it.
    fn all(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.children.iter().flat_map(Self::all)).collect()
    }

    /// Whether a dialog is open, and this place is not a control's in it.
    pub fn is_behind_dialog(&self, place: Bounds) -> bool {
        let dialog = self.all().into_iter().rfind(|node| matches!(&*node.role, "dialog" | "alertdialog"));
        dialog.is_some_and(|dialog| {
            let is_there =
                |node: &&Self| node.place().is_some_and(|own| own.holds(place) && place.holds(own));
            dialog.place().is_some_and(|own| own.intersection(place).area() > 0.0)
                && !dialog.all().iter().any(is_there)
        })
    }

    /// The controls and texts on the screen. The one that an action at `place` went to is wanted.
    pub fn elements(&self, screen: Bounds, place: Bounds, target: &Dom) -> Vec<Element> {
        let all = self.all();
        let controls = all.iter().copied().filter(|node| node.kind().is_some());
        let around = controls.filter_map(|node| Some((node, node.place().filter(|own| own.holds(place))?)));
        let wanted = around.min_by(|a, b| a.1.area().total_cmp(&b.1.area())).map(|(node, _)| node);
        // A heading is never drawn as a button is, so it is not taken for one.
        let is_button = wanted.is_some_and(|node| node.role == "button");
        let mut survey =
            Survey { screen, wanted, with_headings: !is_button, elements: Vec::new(), found: None };
        survey.walk(self, None, None);
        let Survey { mut elements, found, .. } = survey;
        match wanted.zip(found) {
            Some((node, at)) => {
                let (kind, source, text) = kind_and_name(node, target, &elements);
                // The action's own box is exact, and the tree's is rounded.
                let place = node.place().map(|own| if place.holds(own) { place } else { own });
                elements[at] =
                    Element { kind, source, text, place, is_clear: true, is_wanted: true, ..elements[at] };
            }
            None if wanted.is_some() || target.is_field() => {}
            // An element with a handler and no role is known by its text.
            None => {
                let text = target.texts().join(" ");
                let is_own = |element: &Element| {
                    element.kind.is_none()
                        && key(&element.text) == key(&text)
                        && element.place.is_none_or(|own| own.gap(place) == 0.0)
                };
                if let Some(own) = elements.iter().position(is_own) {
                    elements.remove(own);
                }
                elements.push(Element {
                    kind: Some("element"),
                    is_wanted: true,
                    ..Element::plain(&text, Some(place), true)
                });
            }
        }
        elements
    }
}

struct Survey<'a> {
    screen: Bounds,
    wanted: Option<&'a Node>,
    with_headings: bool,
    elements: Vec<Element>,
    /// Where the wanted node is among the elements.
    found: Option<usize>,
}

impl Survey<'_> {
    /// `around` is the place of the nearest ancestor that has one, and `row` of the outermost that is one row.
    fn walk(&mut self, node: &Node, around: Option<Bounds>, row: Option<Bounds>) {
        // A text is somewhere in its parent, which says enough if that is one row.
        let place = node.place().or(around.filter(|parent| parent.height() <= TALLEST_ROW));
        let is_on_screen =
            node.place().or(around).is_none_or(|place| place.intersection(self.screen).area() > 0.0);
        let is_clear = place.is_some_and(|place| self.screen.holds(place));
        let is_text =
            !matches!(&*node.role, "img" | "iframe") && (self.with_headings || node.role != "heading");
        match node.kind() {
            Some(_) if node.place().is_none() || !is_on_screen => {}
            Some(kind) => {
                if self.wanted.is_some_and(|wanted| std::ptr::eq(wanted, node)) {
                    self.found = Some(self.elements.len());
                }
                let is_drawn = node.text.is_empty() && place.is_some_and(|place| place.width() > ICON_SIDE);
                let source = if is_drawn || !matches!(kind, "button" | "link") {
                    Source::Label
                } else {
                    Source::Function
                };
                let shows_other_words =
                    matches!(kind, "button" | "link" | "tab") && !key(&node.text).trim().is_empty();
                let text = if shows_other_words { &node.text } else { &node.name };
                // Only a link is sure to show its name, so only that can tell rows apart.
                let is_clear = is_clear && kind == "link";
                self.elements.push(Element {
                    kind: Some(kind),
                    source,
                    row,
                    ..Element::plain(text, place, is_clear)
                });
            }
            None if is_on_screen && is_text && node.children.is_empty() && !node.content().is_empty() => {
                self.elements.push(Element::plain(&node.content(), place, is_clear));
            }
            None => {}
        }
        let is_own_text =
            |child: &&Node| node.kind().is_some() && !child.all().iter().any(|inner| inner.kind().is_some());
        for child in node.children.iter().filter(|child| !is_own_text(child)) {
            self.walk(
                child,
                node.place().or(around),
                row.or(node.place().filter(|own| own.height() <= TALLEST_ROW)),
            );
        }
    }
}

/// What the target is, and what the screen calls it. The tree does not say whether a name is drawn.
fn kind_and_name(node: &Node, target: &Dom, elements: &[Element]) -> (Option<&'static str>, Source, String) {
    let (kind, place) = (node.kind(), node.place().unwrap_or_default());
    let is_wording = |text: &str| !key(text).trim().is_empty();
    if matches!(kind, Some("button" | "link" | "tab" | "menu_item")) {
        let shown = target.texts().join(" ");
        // A text that cannot fit is meant for screen readers, or is the name of an icon font's glyph.
        let fits = |text: &str| is_wording(text) && 4.5 * text.trim().chars().count() as f64 <= place.width();
        let is_icon = place.width().max(place.height()) <= ICON_SIDE;
        // A number beside a picture counts something; it is no label.
        let has_picture = node.name.contains(is_glyph) || node.all().iter().any(|inner| inner.role == "img");
        let fits = |text: &str| fits(text) && (!has_picture || text.contains(char::is_alphabetic));
        return match () {
            () if fits(&node.text) => (kind, Source::Label, node.text.clone()),
            () if fits(&node.name)
                && key(&shown).replace(' ', "").contains(&key(&node.name).replace(' ', "")) =>
            {
                (kind, Source::Label, node.name.clone())
            }
            () if is_icon && is_wording(&node.name) => (Some("icon"), Source::Function, node.name.clone()),
            () => (kind, Source::Nothing, String::new()),
        };
    }
    let kind = if kind == Some("select") && target.is_field() { Some("text_field") } else { kind };
    let is_label =
        |element: &Element| element.kind.is_none() && key(&element.text).contains(&key(&node.name));
    let chosen = node.all().into_iter().find(|option| option.selected).map(|option| &*option.name);
    let placeholder = Some(target.attribute("placeholder")).filter(|_| node.content().is_empty());
    match chosen.or(placeholder).filter(|text| is_wording(text)) {
        _ if is_wording(&node.name) && elements.iter().any(is_label) => {
            (kind, Source::Label, node.name.clone())
        }
        Some(content) => (kind, Source::Content, content.into()),
        None if kind == Some("text_field") && is_wording(&node.name) => {
            (kind, Source::Function, node.name.clone())
        }
        None => (kind, Source::Nothing, String::new()),
    }
}
