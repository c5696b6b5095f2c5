//! Names the usual slips of someone who typed or pasted a file, from the line where its parser
//! stopped. The parser's message decides nothing.

use regex::regex;

use super::{Explanation, excerpt};

/// The limits of `serde_json` and of `toml`.
const MAX_JSON_DEPTH: usize = 127;
const MAX_TOML_DEPTH: usize = 80;

pub const QUOTED_NAME: &str =
    "a name with a dot, a slash or a space goes in quotes, as in [route.\"gpt-5.4\"]";

pub(super) fn explain_json(error: &serde_json::Error, line: &str) -> Explanation {
    let strings = regex!(r#""(\\.|[^"\\])*"?"#);
    let bare = strings.replace_all(line, "");
    let has = |signs: &[&str]| signs.iter().any(|sign| bare.contains(sign));
    let (cause, remedy) = if let Some(slip) = pasting(&bare).or_else(|| nesting(&bare, MAX_JSON_DEPTH)) {
        return slip;
    } else if error.is_eof() && (error.line(), error.column()) == (1, 0) {
        ("the file is empty", "save or download it again")
    } else if has(&["//", "/*", "#"]) {
        ("JSON has no comments", "delete the comment")
    } else if has(&["NaN", "Infinity"]) {
        ("JSON has no NaN or Infinity", "write a number, or leave the key out")
    } else if has(&["'", "True", "False", "None"]) {
        ("this is written as Python prints it", "use double quotes, true, false and null, as json.dumps does")
    } else {
        // In JSON Lines, the parser counts every line as the first.
        let position = format!(" at line {} column {}", error.line(), error.column());
        let remedy = format!("correct the JSON near column {}", error.column());
        return (error.to_string().replace(&position, ""), remedy);
    };
    (cause.into(), remedy.into())
}

/// JSON that was not saved as JSON Lines.
pub(super) fn explain_json_line(line: &str) -> Option<Explanation> {
    let cause = match line {
        "{" => "an object is spread over several lines",
        _ if line.starts_with('[') => "a JSON array begins here",
        _ if line.ends_with("},") => "a comma ends the line",
        _ => return None,
    };
    Some((
        cause.into(),
        "write one whole JSON object on each line, with nothing between or around them".into(),
    ))
}

/// `before` is the text up to where the parser stopped.
pub(super) fn explain_toml(message: &str, line: &str, before: &str) -> Explanation {
    let strings_and_comments = regex!(r#""(\\.|[^"\\])*"?|'[^']*'?|#.*"#);
    let bare = strings_and_comments.replace_all(line, "");
    let remedy = if let Some(slip) = pasting(&bare).or_else(|| nesting(&bare, MAX_TOML_DEPTH)) {
        return slip;
    } else if line.contains('"') && regex!(r"\\([xuU][[:xdigit:]]*)?$").is_match(before) {
        let remedy = "write a path with forward slashes, or put the text in single quotes";
        return ("inside double quotes, a backslash starts an escape sequence".into(), remedy.into());
    } else if let Some((key, _)) = bare.split_once('=').filter(|(key, _)| !key.trim().is_empty()) {
        let key = excerpt(key, 40);
        format!("correct `{key}`: text goes in straight double quotes, and numbers take a decimal point")
    } else if regex!(r"^\s*\[[^,]*[^-.,\[\]0-9A-Za-z_][^,]*\]").is_match(&bare) {
        QUOTED_NAME.into()
    } else {
        "correct the TOML there".into()
    };
    (message.into(), remedy)
}

/// What a web page, a chat or a word processor leaves in copied text.
fn pasting(bare: &str) -> Option<Explanation> {
    if bare.trim_start().starts_with("```") {
        return Some(("this line is a Markdown code fence".into(), "delete it, and its twin".into()));
    }
    let is_unseen = |c: &char| {
        (c.is_whitespace() && !c.is_ascii()) || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
    };
    if let Some(unseen) = bare.chars().find(is_unseen) {
        let name = if unseen == '\u{a0}' { "a no-break space" } else { "an invisible character" };
        let cause = format!("this line holds {name} (U+{:04X})", u32::from(unseen));
        return Some((cause, "type the line again with plain spaces".into()));
    }
    bare.contains(['“', '”', '„', '‘', '’'])
        .then(|| ("this line has curly quotes".into(), "replace them with straight ones: \"".into()))
}

fn nesting(bare: &str, limit: usize) -> Option<Explanation> {
    let mut depth = 0;
    let is_too_deep = bare.chars().any(|c| {
        depth = (depth + usize::from("[{".contains(c))).saturating_sub("]}".contains(c).into());
        depth > limit
    });
    is_too_deep.then(|| {
        (
            format!("the nesting is over the limit of {limit} levels"),
            "check that this is the right file".into(),
        )
    })
}
