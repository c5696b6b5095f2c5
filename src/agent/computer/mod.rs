//! Translates the actions of each maker's computer tool into ours.

mod anthropic;
mod google;
mod openai;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::SCREEN;
use super::action::{Action, Position, wrong_arguments};
use crate::geometry::Frame;
use crate::protocol::{COMPUTER, Maker};

/// Whether a call of this name goes to the maker's tool. Gemini's has a function for each action.
pub fn has_tool(maker: Maker, name: &str) -> bool {
    match maker {
        Maker::Anthropic | Maker::Openai => name == COMPUTER,
        Maker::Google => google::FUNCTIONS.contains(&name),
    }
}

/// The arguments of each action of a call. OpenAI's call holds a list of them.
pub fn split(maker: Maker, arguments: Map<String, Value>) -> Vec<Map<String, Value>> {
    let actions = arguments.get("actions").and_then(Value::as_array).filter(|_| maker == Maker::Openai);
    match actions.filter(|actions| !actions.is_empty()) {
        Some(actions) => {
            actions.iter().map(|action| action.as_object().cloned().unwrap_or_default()).collect()
        }
        None => vec![arguments],
    }
}

/// The error is for the model to read.
pub fn read(
    maker: Maker,
    name: &str,
    mut arguments: Map<String, Value>,
    frame: Frame,
) -> Result<Action, String> {
    arguments.retain(|_, value| !value.is_null());
    match maker {
        Maker::Anthropic => typed(arguments).map(anthropic::Call::action),
        Maker::Openai => typed(arguments).map(|call: openai::Call| call.action(frame)),
        Maker::Google => {
            arguments.insert("function".into(), name.into());
            typed(arguments).map(google::Call::action)
        }
    }
}

fn typed<T: DeserializeOwned>(arguments: Map<String, Value>) -> Result<T, String> {
    serde_json::from_value(arguments.into()).map_err(wrong_arguments)
}

/// A distance in the model's coordinates, in pixels of the screen.
fn in_pixels(Position { x, y }: Position, frame: Frame) -> [f64; 2] {
    [x * f64::from(SCREEN.width) / frame.width, y * f64::from(SCREEN.height) / frame.height]
}

fn key(key: &str) -> Action {
    Action::Key { key: key.into(), repeat: None }
}

fn back() -> Action {
    key("alt+Left")
}

fn forward() -> Action {
    key("alt+Right")
}

/// `keys` are joined by `+`, and may be none.
fn holding(keys: String, action: Action) -> Action {
    if keys.is_empty() { action } else { Action::Holding { keys, action: Box::new(action) } }
}
