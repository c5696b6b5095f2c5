//! Chromium's accessibility tree, cut down to what a model needs.

use std::collections::HashMap;
use std::rc::Rc;

use serde_json::{Value, json};

use super::frame::Frame;
use crate::agent::secret::Secrets;
use crate::text::{excerpt, single_spaced};

/// Deeper pages are cut off there, so that none can exhaust the stack.
const MOST_DEPTH: usize = 200;
const MOST_LETTERS: usize = 2000;

/// Roles that only wrap others, unless they have a name.
const WRAPPERS: [&str; 14] = [
    "generic",
    "none",
    "paragraph",
    "LabelText",
    "rowgroup",
    "group",
    "strong",
    "emphasis",
    "MenuListPopup",
    "DescriptionList",
    "term",
    "definition",
    "sectionheader",
    "form",
];
const NOISE: [&str; 3] = ["InlineTextBox", "LineBreak", "ListMarker"];
/// Roles whose insides only repeat their name or value.
const LEAVES: [&str; 9] =
    ["button", "textbox", "searchbox", "spinbutton", "checkbox", "radio", "option", "date", "text"];
const CELLS: [&str; 4] = ["cell", "gridcell", "columnheader", "rowheader"];
const STATES: [&str; 6] = ["checked", "selected", "expanded", "pressed", "disabled", "required"];

pub struct Node {
    pub role: String,
    pub name: String,
    /// DevTools' id of its element.
    pub element: Option<i64>,
    pub frame: Rc<Frame>,
    value: String,
    link: Option<String>,
    states: Vec<&'static str>,
    children: Vec<Node>,
}

pub struct Tree(Vec<Node>);

impl Tree {
    /// Takes each frame with its raw nodes, in the order of `Page::frames`.
    pub fn new(documents: &[(Rc<Frame>, Value)], secrets: &Secrets) -> Self {
        let (mut inner, mut top) = (HashMap::new(), Vec::new());
        for (frame, nodes) in documents.iter().rev() {
            let nodes = nodes.as_array().map_or(&[][..], Vec::as_slice);
            let by_id = nodes.iter().filter_map(|node| Some((node["nodeId"].as_str()?, node))).collect();
            let mut document = Document { frame, by_id, inner: &mut inner, secrets };
            let simplified = nodes.first().map_or_else(Vec::new, |root| simplify(root, &mut document, 0));
            match &frame.owner {
                Some((_, owner)) => drop(
                    inner.insert(*owner, simplified.into_iter().flat_map(|root| root.children).collect()),
                ),
                None => top = simplified,
            }
        }
        let mut names = Vec::new();
        top.iter_mut().for_each(|node| node.gather_innermost_names(&mut names));
        for (index, name) in secrets.scrub_pieces(&Vec::from_iter(names.iter().map(|name| name.as_str()))) {
            *names[index] = name;
        }
        Self(top)
    }

    /// In the order of the page.
    pub fn nodes(&self) -> Vec<&Node> {
        self.0.iter().flat_map(Node::with_descendants).collect()
    }

    /// Links within the site of `address` are given as paths.
    pub fn lines(&self, address: &str) -> Vec<String> {
        let origin =
            url::Url::parse(address).map(|url| url.origin().ascii_serialization()).unwrap_or_default();
        let mut lines = Vec::new();
        self.0.iter().for_each(|node| node.write(&origin, 0, &mut lines));
        lines
    }
}

struct Document<'a> {
    frame: &'a Rc<Frame>,
    by_id: HashMap<&'a str, &'a Value>,
    /// What is inside each frame, by DevTools' id of its element.
    inner: &'a mut HashMap<i64, Vec<Node>>,
    secrets: &'a Secrets,
}

/// A node, or its children in its place.
fn simplify(raw: &Value, document: &mut Document<'_>, depth: usize) -> Vec<Node> {
    let secrets = document.secrets;
    // The password goes before the text is cut, or half of it might stay.
    let words = |value: &Value| {
        let text = value
            .as_str()
            .map_or_else(|| if value.is_number() { value.to_string() } else { String::new() }, Into::into);
        excerpt(&single_spaced(&secrets.scrub(&text)), MOST_LETTERS)
    };
    let (role, name) = (raw["role"]["value"].as_str().unwrap_or("none"), words(&raw["name"]["value"]));
    if NOISE.contains(&role) || depth > MOST_DEPTH {
        return Vec::new();
    }
    let ids = raw["childIds"].as_array().into_iter().flatten();
    let raw_children = Vec::from_iter(ids.filter_map(|id| document.by_id.get(id.as_str()?).copied()));
    let mut children =
        Vec::from_iter(raw_children.into_iter().flat_map(|child| simplify(child, document, depth + 1)));
    let element = raw["backendDOMNodeId"].as_i64().filter(|_| raw["ignored"] != true);
    children.extend(element.and_then(|element| document.inner.remove(&element)).into_iter().flatten());
    if raw["ignored"] == true || (name.is_empty() && (WRAPPERS.contains(&role) || role == "StaticText")) {
        return children;
    }
    let role = match role {
        "StaticText" => "text".into(),
        "RootWebArea" => "page".into(),
        other => other.to_lowercase(),
    };
    let value = words(&raw["value"]["value"]);
    let is_echo = |child: &Node| child.role == "text" && (name.contains(&child.name) || child.name == value);
    if LEAVES.contains(&&*role) || children.iter().all(is_echo) {
        children.clear();
    }
    let property = |wanted: &str| {
        let found = raw["properties"].as_array()?.iter().find(|property| property["name"] == wanted)?;
        Some(&found["value"]["value"])
    };
    let holds = |state: &&str| property(state).is_some_and(|value| *value == true || value == "true");
    vec![Node {
        link: property("url").filter(|_| role == "link").map(words),
        states: STATES.into_iter().filter(holds).collect(),
        element,
        frame: Rc::clone(document.frame),
        role,
        name,
        value,
        children,
    }]
}

impl Node {
    fn gather_innermost_names<'a>(&'a mut self, names: &mut Vec<&'a mut String>) {
        if self.children.is_empty() {
            names.push(&mut self.name);
        }
        self.children.iter_mut().for_each(|child| child.gather_innermost_names(names));
    }

    fn with_descendants(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.children.iter().flat_map(Self::with_descendants)).collect()
    }

    pub fn label(&self) -> String {
        if self.name.is_empty() { self.role.clone() } else { format!("{} {}", self.role, json!(self.name)) }
    }

    fn describe(&self, origin: &str) -> String {
        let mut words = vec![self.label()];
        words.extend((!self.value.is_empty()).then(|| format!("value={}", json!(self.value))));
        words.extend(self.states.iter().map(|state| format!("[{state}]")));
        words.extend(self.link.as_deref().map(|link| {
            let path = link.strip_prefix(origin).filter(|path| path.starts_with('/'));
            format!("→ {}", excerpt(path.unwrap_or(link), 200))
        }));
        words.join(" ")
    }

    fn write(&self, origin: &str, depth: usize, lines: &mut Vec<String>) {
        let indent = " ".repeat(depth);
        let is_flat = |cell: &Self| cell.children.iter().all(|child| child.children.is_empty());
        if self.role == "row" && self.children.iter().all(is_flat) {
            let cell = |cell: &Self| match &cell.children[..] {
                [] if CELLS.contains(&&*cell.role) => cell.name.clone(),
                [] => cell.describe(origin),
                inside => inside.iter().map(|node| node.describe(origin)).collect::<Vec<_>>().join(", "),
            };
            lines.push(format!(
                "{indent}row: {}",
                self.children.iter().map(cell).collect::<Vec<_>>().join(" | ")
            ));
        } else {
            lines.push(format!("{indent}{}", self.describe(origin)));
            self.children.iter().for_each(|child| child.write(origin, depth + 1, lines));
        }
    }

    /// The text of each cell, if this is a table.
    pub fn rows(&self) -> Vec<Vec<&str>> {
        let rows = self.with_descendants().into_iter().filter(|node| node.role == "row");
        rows.map(|row| row.children.iter().map(|cell| cell.name.as_str()).collect()).collect()
    }
}
