//! Figures of small runs, worked out by hand.

mod groups;
mod ranks;
mod rows;

use serde_json::{Value, json};

use super::Summary;
use crate::score::script::{Script, target};

fn targets(count: usize) -> Script {
    Script::new(vec![target(); count])
}

/// 1,000 marked answers cost this many dollars.
fn priced(dollars: u32) -> String {
    format!("price = {{ input = {dollars}, output = 0 }}")
}

fn summary(script: Script) -> Value {
    json!(Summary::of(&script.scored()))
}

/// The values at these paths, parted by spaces as the paths are.
fn at(value: &Value, paths: &str) -> String {
    let shown = |path: &str| match value.pointer(&format!("/{path}")) {
        Some(Value::String(text)) => text.clone(),
        Some(Value::Number(number)) => crate::stats::to_decimals(number.as_f64().unwrap(), 6).to_string(),
        found => found.map_or("-".into(), Value::to_string),
    };
    paths.split(' ').map(shown).collect::<Vec<_>>().join(" ")
}

fn each(list: &Value, paths: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| at(item, paths)).collect()
}
