//! Reads a view hierarchy of Android or iOS into one kind of node.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::capture::recorded::Bounds;
use crate::text::line_at;

const IOS_PREFIX: &str = "XCUIElementType";

#[derive(Default)]
pub struct Hierarchy {
    /// In the order in which they are drawn, each before its descendants.
    pub nodes: Vec<Node>,
    pub is_ios: bool,
    /// The width of the screen, where Appium gives it for Android.
    pub width: Option<f64>,
}

#[derive(Default)]
pub struct Node {
    pub parent: Option<usize>,
    /// The index after its last descendant.
    pub end: usize,
    pub bounds: Bounds,
    /// A control's kind, as capture names it.
    pub kind: Option<&'static str>,
    /// What it shows. A password is never read.
    pub text: String,
    /// What a screen reader calls it.
    pub name: String,
    pub is_shown: bool,
    pub is_enabled: bool,
    pub takes_taps: bool,
    pub scrolls: bool,
    /// Whether its children take taps without saying so.
    is_list: bool,
    /// Whether it is drawn over nodes that come later.
    pub is_bar: bool,
    pub is_dialog: bool,
    /// Whether it can show words that the hierarchy does not list.
    pub is_unreadable: bool,
}

struct Attributes(HashMap<String, String>);

impl Attributes {
    fn of(element: &BytesStart) -> Result<Self> {
        let mut attributes = HashMap::new();
        for attribute in element.attributes() {
            let attribute = attribute?;
            attributes.insert(
                attribute.key.0.into(),
                attribute.normalized_value(XmlVersion::Implicit1_0)?.trim().into(),
            );
        }
        Ok(Self(attributes))
    }

    fn text(&self, key: &str) -> &str {
        self.0.get(key).map_or("", String::as_str)
    }

    fn is(&self, key: &str) -> bool {
        self.text(key) == "true"
    }

    fn is_not(&self, key: &str) -> bool {
        self.text(key) == "false"
    }

    fn number(&self, key: &str) -> Option<f64> {
        self.text(key).parse().ok().filter(|number: &f64| number.is_finite())
    }
}

/// `file` is its name in messages.
pub fn read(file: &str, xml: &str) -> Result<Hierarchy> {
    let (mut reader, mut hierarchy) = (Reader::from_str(xml), Hierarchy::default());
    hierarchy
        .read_nodes(&mut reader)
        .with_context(|| format!("{file}:{}", line_at(xml, reader.buffer_position() as usize)))?;
    Ok(hierarchy)
}

impl Hierarchy {
    fn read_nodes(&mut self, reader: &mut Reader<&[u8]>) -> Result<()> {
        // The elements that are not closed yet; a wrapper such as `hierarchy` is no node.
        let mut open: Vec<Option<usize>> = Vec::new();
        loop {
            let event = reader.read_event()?;
            if let Event::Start(element) | Event::Empty(element) = &event {
                let node = self.add(element, open.last().copied().flatten())?;
                open.push(node);
            }
            match event {
                Event::End(_) | Event::Empty(_) => {
                    if let Some(node) = open.pop().flatten() {
                        self.nodes[node].end = self.nodes.len();
                    }
                }
                Event::Eof if !open.is_empty() => bail!("the file is cut off"),
                Event::Eof => break,
                _ => {}
            }
        }
        ensure!(!self.nodes.is_empty(), "it has no views of Android or iOS");
        Ok(())
    }

    fn add(&mut self, element: &BytesStart, parent: Option<usize>) -> Result<Option<usize>> {
        let (tag, attributes) = (element.name().0, Attributes::of(element)?);
        let node = if let Some(class) = tag.strip_prefix(IOS_PREFIX) {
            self.is_ios = true;
            ios(class, &attributes)?
        } else if attributes.0.contains_key("bounds") {
            android(&attributes, parent.is_some_and(|parent| self.nodes[parent].is_list))?
        } else {
            self.width = self.width.or(attributes.number("width"));
            return Ok(None);
        };
        self.nodes.push(Node { parent, is_enabled: !attributes.is_not("enabled"), ..node });
        Ok(Some(self.nodes.len() - 1))
    }
}

fn android(attributes: &Attributes, is_in_list: bool) -> Result<Node> {
    let written = attributes.text("bounds");
    let sides = written.split(['[', ']', ',']).filter(|side| !side.is_empty());
    let sides: Option<Vec<f64>> = sides.map(|side| side.trim().parse::<i32>().ok().map(f64::from)).collect();
    let Some(&[left, top, right, bottom]) = sides.as_deref() else {
        bail!("the bounds `{written}` are not of the form [x1,y1][x2,y2]");
    };
    let class = attributes.text("class").rsplit('.').next().unwrap_or_default();
    let is = |names: &[&str]| names.iter().any(|name| class.contains(name));
    let (is_list, id) = (is(&["ListView", "GridView"]), attributes.text("resource-id"));
    let scrolls = !is(&["Spinner"]) && attributes.is("scrollable");
    let takes_taps = attributes.is("clickable") || is_in_list;
    let kind = match () {
        () if is(&["EditText", "AutoComplete"]) => Some("text_field"),
        () if class.ends_with("Switch") || is(&["SwitchCompat", "ToggleButton"]) => Some("switch"),
        () if is(&["RadioButton"]) => Some("radio"),
        () if is(&["CheckBox"]) => Some("checkbox"),
        () if is(&["SeekBar"]) => Some("slider"),
        () if is(&["Spinner"]) => Some("select"),
        () if !takes_taps || scrolls || is_list => None,
        () if is(&["Button"]) => Some("button"),
        () => Some("menu_item"),
    };
    let text = match attributes.text("text") {
        "" => attributes.text("hint"),
        _ if attributes.is("password") => "",
        // A switch's text is its state, which is seldom drawn.
        state if kind == Some("switch") && ["on", "off"].contains(&&*state.to_lowercase()) => "",
        text => text,
    };
    Ok(Node {
        bounds: Bounds { left, top, right, bottom },
        kind,
        text: text.into(),
        name: attributes.text("content-desc").into(),
        is_shown: !attributes.is_not("displayed") && !attributes.is_not("visible-to-user"),
        takes_taps,
        scrolls,
        is_list,
        is_dialog: is(&["Dialog"])
            || id.ends_with(":id/parentPanel")
            || id.ends_with(":id/design_bottom_sheet"),
        is_unreadable: is(&["WebView", "SurfaceView", "TextureView"]),
        ..Node::default()
    })
}

fn ios(class: &str, attributes: &Attributes) -> Result<Node> {
    let [Some(x), Some(y), Some(width), Some(height)] =
        ["x", "y", "width", "height"].map(|key| attributes.number(key))
    else {
        bail!("{IOS_PREFIX}{class} needs numbers for x, y, width and height");
    };
    let kind = match class {
        "Button" => Some("button"),
        "Link" => Some("link"),
        "Tab" => Some("tab"),
        "Cell" | "MenuItem" => Some("menu_item"),
        "Switch" | "Toggle" => Some("switch"),
        "Slider" => Some("slider"),
        "TextField" | "SecureTextField" | "SearchField" => Some("text_field"),
        _ => None,
    };
    // `name` is an identifier if the app has set one, so only `label` is read.
    let first = |keys: &[&str]| keys.iter().map(|key| attributes.text(key)).find(|text| !text.is_empty());
    let text = match class {
        "StaticText" | "Key" => first(&["label", "value"]),
        "TextField" | "SearchField" | "TextView" => first(&["value", "placeholderValue"]),
        "SecureTextField" => {
            first(&["placeholderValue"]).filter(|hint| first(&["value"]).is_none_or(|value| value == *hint))
        }
        _ => None,
    };
    Ok(Node {
        bounds: Bounds::new(x, y, width, height),
        kind,
        text: text.unwrap_or_default().into(),
        name: attributes.text("label").into(),
        is_shown: !attributes.is_not("visible"),
        takes_taps: kind.is_some(),
        scrolls: matches!(class, "Table" | "ScrollView" | "CollectionView"),
        is_bar: matches!(class, "NavigationBar" | "TabBar" | "Toolbar" | "Keyboard"),
        is_dialog: matches!(class, "Alert" | "Sheet" | "Popover"),
        is_unreadable: matches!(class, "WebView" | "Map"),
        ..Node::default()
    })
}
