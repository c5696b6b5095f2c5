//! JSON, JSON Lines and TOML, with errors that name the file and the line.

use std::fmt::{self, Display};

use anyhow::Result;
use serde::Deserialize;
use serde::de::{DeserializeOwned, Deserializer, Error, MapAccess, Visitor};
use serde_json::{Map, Value};
use toml::de::{DeTable, DeValue};

use super::{Explanation, excerpt, line_at, misfit, syntax};
use crate::error::{check_format, hinted};

/// A cause may quote a name of any length.
const MAX_CAUSE: usize = 300;

/// Is read first, so that a later format is refused as such before its other keys can confuse.
/// Any other fault is left to the full reading, which explains it better.
#[derive(Deserialize)]
struct Version {
    format: u32,
}

pub fn json<T: DeserializeOwned>(file: impl Display, text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| {
        let (line, explanation) = explain_json::<T>(text, &error);
        located(file, line, explanation)
    })
}

/// Reads a JSON document whose `format` is at most `known`.
pub fn versioned_json<T: DeserializeOwned>(file: impl Display, text: &str, known: u32) -> Result<T> {
    if let Ok(Version { format }) = serde_json::from_str(text) {
        check_format(&file, format, known)?;
    }
    json(&file, text)
}

/// Each value with its line number. Blank lines are passed over.
pub fn json_lines<'a, T: DeserializeOwned>(
    file: impl Display + 'a,
    text: &'a str,
) -> impl Iterator<Item = Result<(usize, T)>> + 'a {
    super::filled_lines(text).map(move |(number, line)| match serde_json::from_str(line) {
        Ok(value) => Ok((number, value)),
        Err(error) => {
            let explanation =
                syntax::explain_json_line(line).unwrap_or_else(|| explain_json::<T>(line, &error).1);
            Err(located(&file, number, explanation))
        }
    })
}

/// Reads a part of a document that is already parsed. The caller says where that part is.
pub fn from_value<T: DeserializeOwned>(value: &Value) -> Result<T> {
    T::deserialize(value).map_err(|error| match misfit::explain::<T>(value) {
        Some((cause, remedy)) => hinted(excerpt(&cause, MAX_CAUSE), remedy),
        None => error.into(),
    })
}

/// Every string among a document's values, however deep.
pub fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(strings_in).collect(),
        Value::Object(fields) => fields.values().flat_map(strings_in).collect(),
        other => Vec::from_iter(other.as_str()),
    }
}

/// Reads an object, and refuses a repeated key as a struct does. A plain map would keep the last.
pub fn distinct_keys<'de, D: Deserializer<'de>>(object: D) -> Result<Map<String, Value>, D::Error> {
    struct Object;
    impl<'de> Visitor<'de> for Object {
        type Value = Map<String, Value>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a map")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
            let mut map = Map::new();
            while let Some((key, value)) = entries.next_entry()? {
                if map.insert(key, value).is_some() {
                    return Err(A::Error::custom("a key is given twice"));
                }
            }
            Ok(map)
        }
    }
    object.deserialize_map(Object)
}

pub fn toml<T: DeserializeOwned>(file: impl Display, text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error: toml::de::Error| {
        let start = text.floor_char_boundary(error.span().map_or(0, |span| span.start));
        let line = line_at(text, start);
        let explanation = if DeTable::parse(text).is_err() {
            syntax::explain_toml(error.message(), line_of(text, line), &text[..start])
        } else {
            // A `Value` holds no `inf` and no integer beyond 64 bits, which are the faults that it hides.
            let misfit = toml::from_str(text).ok().and_then(|value| misfit::explain::<T>(&value));
            misfit.unwrap_or_else(|| ("this number is out of range".into(), "write a smaller one".into()))
        };
        located(file, line, explanation)
    })
}

/// Reads a TOML document whose `format`, if it has one, is at most `known`.
pub fn versioned_toml<T: DeserializeOwned>(file: impl Display, text: &str, known: u32) -> Result<T> {
    if let Ok(Version { format }) = toml::from_str(text) {
        check_format(&file, format, known)?;
    }
    toml(&file, text)
}

/// `file:line` of the value at this path of keys and indices, or of the last one on the way that is there.
pub fn toml_place(file: impl Display, text: &str, path: &[&dyn ToString]) -> String {
    let root = DeValue::Table(DeTable::parse(text).map(toml::Spanned::into_inner).unwrap_or_default());
    let (mut value, mut start) = (&root, 0);
    for step in path.iter().map(|step| step.to_string()) {
        let Some(inner) = value.get(&step).or_else(|| value.get(step.parse::<usize>().ok()?)) else { break };
        (value, start) = (inner.get_ref(), inner.span().start);
    }
    format!("{file}:{}", line_at(text, start))
}

/// The line at fault, and why.
fn explain_json<T: DeserializeOwned>(text: &str, error: &serde_json::Error) -> (usize, Explanation) {
    match serde_json::from_str(text) {
        // A `Value` keeps the last of two equal keys, which is the one fault that it hides.
        Ok(value) => {
            let repeated = || ("a key is given twice".into(), "delete one of them".into());
            (error.line().max(1), misfit::explain::<T>(&value).unwrap_or_else(repeated))
        }
        Err(error) => (error.line(), syntax::explain_json(&error, line_of(text, error.line()))),
    }
}

fn located(file: impl Display, line: usize, (cause, remedy): Explanation) -> anyhow::Error {
    hinted(format!("{file}:{line}: {}", excerpt(&cause, MAX_CAUSE)), remedy)
}

fn line_of(text: &str, number: usize) -> &str {
    text.lines().nth(number.saturating_sub(1)).unwrap_or_default()
}
