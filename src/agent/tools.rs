//! The tools that each way of seeing offers. None of them runs JavaScript.

use serde_json::{Map, Value, json};

use crate::browsing::Way;
use crate::protocol::{Maker, Tool};

/// A name, a description, and parameters of which those that end in `?` are optional.
type Entry = (&'static str, &'static str, &'static [&'static str]);

const TREE: [Entry; 6] = [
    ("navigate", "Open an address, or a path of this site.", &["url"]),
    ("read_page", "Read the accessibility tree of the page as it is now.", &["part?"]),
    ("fill", "Replace the text of a field. Write a date as YYYY-MM-DD.", &["role", "name", "text", "nth?"]),
    ("select", "Choose an option of a drop-down list.", &["role", "name", "option", "nth?"]),
    ("extract_table", "Get the cells of a table as JSON.", &["name?", "nth?"]),
    ("screenshot", "Look at the page, for what exists only as pixels.", &[]),
];

const SCREEN: [Entry; 8] = [
    ("move", "Move the pointer.", &["x", "y"]),
    ("right_click", "Click with the right button.", &["x", "y"]),
    ("double_click", "Click twice.", &["x", "y"]),
    ("drag", "Press at one position, move to another, and let go.", &["x", "y", "to_x", "to_y"]),
    ("type", "Type into whatever has the focus.", &["text"]),
    ("key", "Press a key, such as Enter, Tab, Escape, ctrl+a, or alt+Left to go back.", &["key"]),
    ("scroll", "Turn the wheel, with the pointer at a position.", &["direction", "amount?", "x?", "y?"]),
    ("wait", "Wait, then look again.", &["seconds?"]),
];

/// The name of our `click` beside a tool that has taken that one.
pub const CLICK_ELEMENT: &str = "click_element";
const CLICK_BY_NAME: Entry = ("click", "Click an element.", &["role", "name", "nth?"]);
const CLICK_BY_POSITION: Entry = ("click", "Click at a position.", &["x", "y"]);
const CLICK_BY_EITHER: Entry = (
    "click",
    "Click an element by role and name, or else at x and y.",
    &["role?", "name?", "nth?", "x?", "y?"],
);
const LOGIN: Entry = ("login", "Sign in. The harness fills in the form; you never need the password.", &[]);

fn parameter(name: &str) -> Value {
    let described = |kind: &str, description: &str| json!({ "type": kind, "description": description });
    match name {
        "role" => described("string", "As the tree gives it, such as button, link or textbox."),
        "name" => described("string", "As the tree gives it."),
        "nth" => described("integer", "Which of several matches, from 1."),
        "part" => described("integer", "Which part of a long page, from 1."),
        "amount" => described("number", "Notches of 100 pixels; 5 if not given."),
        "seconds" => described("number", "At most 10; 1 if not given."),
        "direction" => json!({ "type": "string", "enum": ["up", "down", "left", "right"] }),
        "x" | "y" | "to_x" | "to_y" => json!({ "type": "number" }),
        _ => json!({ "type": "string" }),
    }
}

/// With a `maker`, its own tool stands in for ours that act on the screen. `done` is the
/// schema of the final answer.
pub fn offered(way: Way, maker: Option<Maker>, y_first: bool, done: &Value) -> Vec<Tool> {
    // Gemini's tool has a `click` and a `navigate` of its own.
    let (computer, is_gemini) = (maker.is_some(), maker == Some(Maker::Google));
    let click = match (way, computer) {
        (Way::Screen, true) => None,
        (Way::Screen, false) => Some(CLICK_BY_POSITION),
        (Way::Hybrid, false) => Some(CLICK_BY_EITHER),
        (Way::Hybrid, true) if is_gemini => Some((CLICK_ELEMENT, CLICK_BY_NAME.1, CLICK_BY_NAME.2)),
        (Way::Tree, _) | (Way::Hybrid, true) => Some(CLICK_BY_NAME),
    };
    let by_tree =
        TREE.into_iter().filter(|(name, ..)| way != Way::Screen && !(is_gemini && *name == "navigate"));
    let by_screen = SCREEN.into_iter().filter(|_| way != Way::Tree && !computer);
    let done = Tool {
        name: "done".into(),
        description: "End the task, with the answer if it asks for one.".into(),
        parameters: done.clone(),
    };
    let entries = click.into_iter().chain(by_tree).chain(by_screen).chain([LOGIN]);
    entries.map(|entry| tool(entry, y_first)).chain([done]).collect()
}

fn tool((name, description, parameters): Entry, y_first: bool) -> Tool {
    let mut parameters = parameters.to_vec();
    // A model writes keys in the order of the schema.
    for index in (1..parameters.len()).filter(|_| y_first) {
        if parameters[index].trim_start_matches("to_").starts_with('y') {
            parameters.swap(index - 1, index);
        }
    }
    let names = parameters.iter().map(|name| name.trim_end_matches('?'));
    let properties: Map<String, Value> = names.map(|name| (name.into(), parameter(name))).collect();
    parameters.retain(|name| !name.ends_with('?'));
    Tool {
        name: name.into(),
        description: description.into(),
        parameters: json!({ "type": "object", "properties": properties, "required": parameters }),
    }
}

/// One flat schema for all actions, for a model that takes no tools.
pub fn as_schema(tools: &[Tool]) -> Value {
    let names: Vec<&str> = tools.iter().map(|tool| tool.name.as_str()).collect();
    let mut properties = Map::from_iter([("action".into(), json!({ "type": "string", "enum": names }))]);
    for tool in tools {
        properties.extend(tool.parameters["properties"].as_object().cloned().unwrap_or_default());
    }
    // With no tool to call, this is the only place for what it must remember.
    properties.insert("note".into(), json!({ "type": "string" }));
    json!({ "type": "object", "properties": properties, "required": ["action"], "additionalProperties": false })
}

/// The same tools, as lines of a prompt.
pub fn as_text(tools: &[Tool]) -> String {
    let line = |tool: &Tool| {
        let required = tool.parameters["required"].as_array().map_or(&[][..], Vec::as_slice);
        let describe = |(name, schema): (&String, &Value)| {
            let optional = if required.iter().any(|listed| listed == name) { "" } else { "?" };
            format!("{name}{optional}: {}", schema.get("enum").unwrap_or(&schema["type"])).replace('"', "")
        };
        let parameters: Vec<String> =
            tool.parameters["properties"].as_object().into_iter().flatten().map(describe).collect();
        format!("- {}({}): {}", tool.name, parameters.join(", "), tool.description)
    };
    tools.iter().map(line).collect::<Vec<_>>().join("\n")
}
