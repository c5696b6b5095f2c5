//! JSON, JSON Lines and TOML, with errors that name the file and the line.

use std::fmt::Display;

use anyhow::Result;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::explain::Explanation;
use crate::error::check_format;

/// Is read first, so that a later format is refused as such before its other keys can confuse.
/// Any other fault is left to the full reading, which explains it better.
#[derive(Deserialize)]
struct Version {
    format: u32,
}

pub fn json<T: DeserializeOwned>(file: impl Display, text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| {
        let line = error.line().max(1);
        Explanation::of_json(&error, line_of(text, line)).at(file, line)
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
        Err(error) => Err(Explanation::of_json_line(&error, line).at(&file, number)),
    })
}

pub fn toml<T: DeserializeOwned>(file: impl Display, text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error: toml::de::Error| {
        let start = error.span().map_or(0, |span| span.start);
        let line = text.bytes().take(start).filter(|&byte| byte == b'\n').count() + 1;
        Explanation::of_toml(error.message(), line_of(text, line)).at(file, line)
    })
}

/// Reads a TOML document whose `format`, if it has one, is at most `known`.
pub fn versioned_toml<T: DeserializeOwned>(file: impl Display, text: &str, known: u32) -> Result<T> {
    if let Ok(Version { format }) = toml::from_str(text) {
        check_format(&file, format, known)?;
    }
    toml(&file, text)
}

fn line_of(text: &str, number: usize) -> &str {
    text.lines().nth(number - 1).unwrap_or_default()
}
