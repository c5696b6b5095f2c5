//! A parser's complaint in the words of someone who typed or pasted the file.
//! A value of the wrong type is not repeated, since it may be a key.

use std::fmt::Display;
use std::sync::LazyLock;

use regex::Regex;

use super::excerpt;
use crate::error::{hinted, suggestion};

/// The limits of `serde_json` and of `toml`.
const MAX_JSON_DEPTH: usize = 127;
const MAX_TOML_DEPTH: usize = 80;

static JSON_STRINGS: LazyLock<Regex> = LazyLock::new(|| regex(r#""(\\.|[^"\\])*"?"#));
static TOML_STRINGS_AND_COMMENTS: LazyLock<Regex> =
    LazyLock::new(|| regex(r#""(\\.|[^"\\])*"?|'[^']*'?|#.*"#));

const ONE_A_LINE: &str = "write one whole JSON object on each line, with nothing between or around them";
const QUOTED_NAME: &str = "a name with a dot, a slash or a space goes in quotes, as in [route.\"gpt-5.4\"]";

/// Serde's names of types, in plain words.
const TYPES: [(&str, &str); 11] = [
    ("string", "text"),
    ("integer", "a number"),
    ("floating point", "a number with a decimal point"),
    ("boolean", "true or false"),
    ("a nonzero u32", "a whole number from 1"),
    ("u32", "a whole number from 0"),
    ("u64", "a whole number from 0"),
    ("usize", "a whole number from 0"),
    ("f64", "a number"),
    ("a boolean", "true or false"),
    ("a sequence", "a list in square brackets"),
];

pub(super) struct Explanation {
    cause: String,
    remedy: String,
}

impl Explanation {
    fn new(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { cause: cause.into(), remedy: remedy.into() }
    }

    pub fn at(self, file: impl Display, line: usize) -> anyhow::Error {
        hinted(format!("{file}:{line}: {}", excerpt(&self.cause, 300)), self.remedy)
    }

    pub fn of_json(error: &serde_json::Error, line: &str) -> Self {
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        if error.is_eof() && (error.line(), error.column()) == (1, 0) {
            return Self::new("the file is empty", "save or download it again");
        }
        let place = format!("the JSON near column {}", error.column());
        let slip = || {
            let bare = JSON_STRINGS.replace_all(line, "");
            Self::of_pasting(&bare).or_else(|| Self::of_dialect(&bare))
        };
        Self::of_content(message, &place, MAX_JSON_DEPTH)
            .or_else(|| error.is_syntax().then(slip)?)
            .unwrap_or_else(|| Self::new(message, format!("correct {place}")))
    }

    pub fn of_json_line(error: &serde_json::Error, line: &str) -> Self {
        match line {
            _ if line.starts_with('[') => Self::new("a JSON array begins here", ONE_A_LINE),
            "{" => Self::new("an object is spread over several lines", ONE_A_LINE),
            _ if line.ends_with("},") => Self::new("a comma ends the line", ONE_A_LINE),
            _ => Self::of_json(error, line),
        }
    }

    pub fn of_toml(message: &str, line: &str) -> Self {
        let bare = TOML_STRINGS_AND_COMMENTS.replace_all(line, "");
        let is_header = bare.trim_start().starts_with('[') && !bare.contains([',', '=']);
        // In `[route.gpt-5.4]`, TOML sees a key `4`.
        let is_split = |key: &str| key.starts_with(|c: char| c.is_ascii_digit());
        if is_header && message.strip_prefix("unknown field `").is_some_and(is_split) {
            return Self::new("the dot in this name begins another key", QUOTED_NAME);
        }
        if message.contains("escape") {
            return Self::new(
                "a backslash between double quotes begins an escape",
                "write a path with forward slashes, or put the text in single quotes",
            );
        }
        let key = line.split_once('=').map(|(key, _)| format!("`{}`", excerpt(key, 40)));
        let place = key.as_deref().unwrap_or("the TOML there");
        let remedy = match key {
            Some(_) => {
                format!(
                    "correct {place}: text goes in straight double quotes, and numbers take a decimal point"
                )
            }
            None if is_header && !message.contains("duplicate") => QUOTED_NAME.into(),
            None => format!("correct {place}"),
        };
        Self::of_content(message, place, MAX_TOML_DEPTH)
            .or_else(|| Self::of_pasting(&bare))
            .unwrap_or_else(|| Self::new(message, remedy))
    }

    /// The syntax is sound, and what it says does not fit.
    fn of_content(message: &str, place: &str, depth: usize) -> Option<Self> {
        // Serde lists every expected name; a suggestion says more in less.
        for (start, what) in [("unknown field `", "key"), ("unknown variant `", "value")] {
            if let Some((name, expected)) = message.strip_prefix(start).and_then(|rest| rest.split_once('`'))
            {
                let known = expected.split('`').skip(1).step_by(2);
                return Some(Self::new(format!("unknown {what} `{name}`"), suggestion(name, known)));
            }
        }
        if let Some(name) = message.strip_prefix("missing field ") {
            return Some(Self::new(format!("the key {name} is missing"), "add that key"));
        }
        if message.starts_with("recursion limit") || message.starts_with("cannot recurse") {
            let cause = format!("the nesting is over the limit of {depth} levels");
            return Some(Self::new(cause, "check that this is the right file"));
        }
        let mismatch = message.strip_prefix("invalid type: ").or(message.strip_prefix("invalid value: "))?;
        let (found, expected) = mismatch.rsplit_once(", expected ")?;
        let plain = |name: &str| TYPES.iter().find(|(known, _)| *known == name).map(|(_, words)| *words);
        let found = found.split(['"', '`']).next()?.trim_end();
        let how =
            if found == "string" && plain(expected).is_some() { ", without quotes around it" } else { "" };
        let (found, expected) = (plain(found).unwrap_or(found), plain(expected).unwrap_or(expected));
        Some(Self::new(
            format!("found {found}, expected {expected}"),
            format!("write {place} as {expected}{how}"),
        ))
    }

    /// What a web page, a chat or a word processor leaves in copied text.
    fn of_pasting(bare: &str) -> Option<Self> {
        if bare.trim_start().starts_with("```") {
            return Some(Self::new("this line is a Markdown code fence", "delete it, and its twin"));
        }
        let is_unseen = |c: &char| {
            (c.is_whitespace() && !c.is_ascii())
                || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
        };
        if let Some(unseen) = bare.chars().find(is_unseen) {
            let name = if unseen == '\u{a0}' { "a no-break space" } else { "an invisible character" };
            let cause = format!("this line holds {name} (U+{:04X})", u32::from(unseen));
            return Some(Self::new(cause, "type the line again with plain spaces"));
        }
        bare.contains(['“', '”', '„', '‘', '’'])
            .then(|| Self::new("this line has curly quotes", "replace them with straight ones: \""))
    }

    /// What JavaScript and Python write, and JSON lacks.
    fn of_dialect(bare: &str) -> Option<Self> {
        let has = |signs: &[&str]| signs.iter().any(|sign| bare.contains(sign));
        let (cause, remedy) = if has(&["//", "/*", "#"]) {
            ("JSON has no comments", "delete the comment")
        } else if has(&["NaN", "Infinity"]) {
            ("JSON has no NaN or Infinity", "write a number, or leave the key out")
        } else if has(&["'", "True", "False", "None"]) {
            (
                "this is written as Python prints it",
                "use double quotes, true, false and null, as json.dumps does",
            )
        } else {
            return None;
        };
        Some(Self::new(cause, remedy))
    }
}

/// What is left of a line outside the matches of a pattern.
fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a pattern in the source is valid")
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde::Deserialize;
    use serde_json::Value;

    use super::*;
    use crate::text;

    #[derive(Debug, Default, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct Sample {
        name: String,
        count: u32,
        route: BTreeMap<String, Sample>,
    }

    #[track_caller]
    fn check(read: anyhow::Result<Sample>, expected: &str) {
        let error = read.unwrap_err();
        let said = format!("{error}; {}", crate::error::remedy(&error).unwrap());
        assert!(said.contains(expected) && !said.contains("secret"), "{said}");
    }

    #[test]
    fn a_slip_in_toml_is_named() {
        for (written, expected) in [
            ("count = 1\nname\u{a0}= \"secret\"", "f:2: this line holds a no-break space (U+00A0)"),
            ("\u{200b}name = \"secret\"", "an invisible character (U+200B)"),
            ("name = “secret”", "curly quotes"),
            ("name = \"“a”\u{a0}\" 1 # “b”", "correct `name`: text goes in straight"),
            ("```toml\ncount = 1\n```", "f:1: this line is a Markdown code fence"),
            ("count = \"secret\"", "write `count` as a whole number from 0, without quotes"),
            ("count = 1.0", "found a number with a decimal point, expected a whole number"),
            (r#"name = "C:\data\secret""#, "forward slashes"),
            ("[route.gpt-5.4]", "goes in quotes"),
            ("[route.org/model]", "goes in quotes"),
        ] {
            check(text::toml("f", written), expected);
        }
    }

    #[test]
    fn a_slip_in_json_is_named() {
        for (written, expected) in [
            ("{\n\u{a0}\"name\": \"secret\"}", "f:2: this line holds a no-break space"),
            ("{“name”: “secret”}", "curly quotes"),
            ("```json\n{}\n```", "code fence"),
            ("// secret\n{}", "no comments"),
            (r#"{"name": "http://a", "count": NaN}"#, "no NaN"),
            ("{'name': 'secret'}", "as Python prints it"),
            (r#"{"count": "secret"}"#, "found text, expected a whole number"),
            ("", "f:1: the file is empty"),
        ] {
            check(text::json("f", written), expected);
        }
        check(text::versioned_json("f", r#"{"route": {"a": {},}}"#, 1), "trailing comma");
        for (written, expected) in
            [("\n[{}, {}]", "f:2: a JSON array"), ("{\n}", "several lines"), ("{},\n{}", "a comma ends")]
        {
            check(text::json_lines("f", written).next().unwrap().map(|(_, sample)| sample), expected);
        }
    }

    #[test]
    fn the_limits_on_nesting_are_the_parsers_own() {
        let nested = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
        let json = |depth| text::json::<Value>("f", &nested(depth)).map(|_| Sample::default());
        let toml = |depth| {
            text::toml::<toml::Table>("f", &format!("a = {}", nested(depth))).map(|_| Sample::default())
        };
        assert!(json(MAX_JSON_DEPTH).is_ok() && toml(MAX_TOML_DEPTH).is_ok());
        for beyond in [1, 10_000] {
            check(json(MAX_JSON_DEPTH + beyond), "over the limit of 127 levels");
            check(toml(MAX_TOML_DEPTH + beyond), "over the limit of 80 levels");
        }
    }
}
