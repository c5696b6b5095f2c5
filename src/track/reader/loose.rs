//! What the `auto` reader forgives on every track: wrappers, prose and loosely written JSON.

use regex::Captures;
use serde_json::Value;

use super::scan::{self, pattern};
use crate::track::quote_long_integers;

/// The answer without its reasoning and its wrappers. `None` if the reasoning never ends.
pub fn answer(text: &str) -> Option<String> {
    let thought =
        pattern!(r"(?i)<(/?)(?:[\w:]*think\w*|thought|reasoning)>|<\|(?:begin|(end))_of_thought\|>");
    let text = match thought.captures_iter(text).last() {
        Some(tag) if tag.iter().skip(1).flatten().any(|closes| !closes.is_empty()) => {
            &text[tag.get(0)?.end()..]
        }
        // GLM may go on to its answer without closing its reasoning.
        Some(tag) => text[tag.get(0)?.end()..].split_once("<answer>")?.1,
        None => text,
    };
    // GLM marks its answer, or a part of it such as the numbers in a JSON object.
    let marked = pattern!(r"(?s)<\|begin_of_box\|>(.*?)<\|end_of_box\|>").captures_iter(text).last();
    let whole = scan::answer(text)?;
    match marked.filter(|marked| marked[1].contains('{') || !whole.contains('{')) {
        Some(marked) if text.matches("<|begin_of_box|>").count() == 1 || marked[1].contains('{') => {
            scan::answer(&marked[1])
        }
        _ => Some(whole),
    }
}

/// The JSON objects and lists that stand in the text, the last one first. Python's spelling and
/// trailing commas are read too.
pub fn values(text: &str) -> impl Iterator<Item = Value> {
    // Each try can read to the end of the text, so their number is bounded.
    const MOST_TRIES: usize = 64;
    let first = |json: &str| {
        let mut stream = serde_json::Deserializer::from_str(json).into_iter::<Value>();
        Some((stream.next()?.ok()?, stream.byte_offset()))
    };
    let (mut values, mut rest) = (Vec::new(), quote_long_integers(text).into_owned());
    for _ in 0..MOST_TRIES {
        let Some(start) = rest.find(['{', '[']) else { break };
        let from = &rest[start..];
        let read = |json: &str| first(json).map(|(value, end)| (value, json[end..].to_owned()));
        rest = match read(from).or_else(|| read(&as_json(from))) {
            Some((value, after)) => {
                values.push(value);
                after
            }
            None => from[1..].into(),
        };
    }
    values.into_iter().rev()
}

/// The last object that has this key, so that a draft before it is not read; or else the whole answer.
pub fn last_object(answer: String, key: &str) -> String {
    let object = values(&answer).find(|value| value.get(key).is_some());
    object.map_or(answer, |object| object.to_string())
}

fn as_json(text: &str) -> String {
    let tokens = pattern!(r#""(?:\\.|[^"\\])*"|'((?:\\.|[^'\\])*)'|\b(?:True|False|None)\b|,\s*[}\]]"#);
    let respell = |found: &Captures<'_>| match (found.get(1), &found[0]) {
        (Some(quoted), _) => format!("\"{}\"", quoted.as_str().replace("\\'", "'").replace('"', "\\\"")),
        (_, "None") => "null".into(),
        (_, word @ ("True" | "False")) => word.to_lowercase(),
        (_, other) => other.trim_start_matches(',').into(),
    };
    tokens.replace_all(text, respell).into()
}

/// The words after the last `key:`, `"key":` or `<key>`, in lower case.
pub fn under(answer: &str, key: &str) -> Option<String> {
    let keys = pattern!(r#"(?:^|[^/\w])(\w+)[\\"'*]*\s*[:=>]"#).captures_iter(answer);
    let after = keys.filter(|found| found[1].eq_ignore_ascii_case(key)).last()?.get(0)?.end();
    let words = pattern!(r#"^[\s\\"'*`]*((?:[\w -]|\.\d)+)"#).captures(&answer[after..])?;
    Some(words[1].trim().to_lowercase())
}

/// A yes or no under its key, or as a word that opens or closes the answer. "No spinner is left"
/// says neither.
pub fn yes_or_no(answer: &str, key: &str) -> Option<bool> {
    let of = |word: &str| match word.split(' ').next()? {
        "true" | "yes" | "1" | "1.0" => Some(true),
        "false" | "no" | "0" | "0.0" => Some(false),
        _ => None,
    };
    let text = answer.to_lowercase();
    let opens = pattern!(r"^\W*(yes|no|true|false)[*`]*(?:[.,;:!\n]| [-–—(]|\W*$)");
    let closes = pattern!(r"(?:\n|\banswer(?: is)?)\W*(yes|no|true|false)\W*$");
    let denied =
        pattern!(r"^\W*(?:no|not) (?:visual |visible )?(\w+?)s?(?: found| detected)?\W*$").captures(&text);
    under(answer, key)
        .and_then(|word| of(&word))
        .or_else(|| of(&closes.captures(&text).or_else(|| opens.captures(&text))?[1]))
        .or_else(|| denied.filter(|denied| &denied[1] == key).map(|_| false))
}
