//! Text files as people save them, and text from strangers as terminals must show it.

mod list;
mod misfit;
mod parse;
mod start;
mod syntax;

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Context, Result};
use encoding_rs::UTF_8;

pub use list::list;
pub use parse::{
    distinct_keys, from_value, json, json_lines, strings_in, toml, toml_place, versioned_json, versioned_toml,
};
pub use start::json_start;
pub use syntax::QUOTED_NAME;

use crate::error::hinted;
use crate::files;

/// The largest text file that is read whole.
pub const MAX_FILE_BYTES: u64 = 1 << 30;

/// A cause and its remedy.
type Explanation = (String, String);

/// Reads UTF-8, or UTF-16 that begins with a byte order mark, and ends every line with `\n`.
pub fn read(path: &Path) -> Result<String> {
    decode(&files::read(path, MAX_FILE_BYTES)?).with_context(|| path.display().to_string())
}

pub fn decode(bytes: &[u8]) -> Result<String> {
    let (text, encoding, malformed) = UTF_8.decode(bytes);
    let text = plain_lines(&text);
    let (offset, cause) = match (text.find('\0'), malformed) {
        (Some(nul), _) => (nul, "holds a NUL, so it is UTF-16 with no byte order mark, or not text".into()),
        (None, true) => (text.find('\u{fffd}').unwrap_or(0), format!("is not valid {}", encoding.name())),
        (None, false) => return Ok(text),
    };
    Err(hinted(format!("line {} {cause}", line_at(&text, offset)), "save the file as UTF-8"))
}

/// Ends every line with `\n`, and drops the byte order marks that joined files have at their seams.
pub fn plain_lines(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}');
    let text: Cow<str> =
        if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() };
    if text.is_ascii() { text.into_owned() } else { text.replace("\n\u{feff}", "\n") }
}

/// The number of the line that holds this byte.
pub fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}

/// The lines that are not blank, trimmed, each with its number.
pub fn filled_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty())
}

/// Replaces the control characters by which text could steer a terminal. Line feeds stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers = |c: char| {
        (c.is_control() && c != '\n') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let is_plain_ascii = text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
    if !is_plain_ascii && text.contains(steers) {
        text.replace('\t', " ").replace(steers, "\u{fffd}").into()
    } else {
        text.into()
    }
}

/// XML 1.0 has no way to write control characters, U+FFFE or U+FFFF, not even escaped.
pub fn for_xml(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// One printable line of at most `most` characters and an ellipsis.
pub fn excerpt(text: &str, most: usize) -> String {
    let mut characters = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let mut line: String = characters.by_ref().take(most).collect();
    if characters.next().is_some() {
        line.push('…');
    }
    printable(&line).into_owned()
}

/// The text with one space between its words, and none at its ends.
pub fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Each run of letters and digits.
pub fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

/// Reads `0.9` or `90%` as 0.9.
pub fn share(text: &str) -> Option<f64> {
    let (digits, whole) = text.trim().strip_suffix('%').map_or((text, 1.0), |digits| (digits, 100.0));
    Some(digits.trim().parse::<f64>().ok()? / whole)
}

/// "1 trial", "2 trials".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The name that files give to an enum's variant.
pub fn spelling(variant: &impl serde::Serialize) -> String {
    match serde_json::to_value(variant) {
        Ok(serde_json::Value::String(name)) => name,
        _ => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_saved_form_reads_alike() {
        let utf16 = |mark: &str, bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
            format!("{mark}a = \"é\"\r\n").encode_utf16().flat_map(bytes).collect()
        };
        for saved in [
            "\u{feff}a = \"é\"\r\n".as_bytes().to_vec(),
            "a = \"é\"\r".as_bytes().to_vec(),
            utf16("\u{feff}", u16::to_le_bytes),
            utf16("\u{feff}", u16::to_be_bytes),
        ] {
            assert_eq!(decode(&saved).unwrap(), "a = \"é\"\n");
        }
    }

    #[test]
    fn another_encoding_is_named_by_line() {
        assert_eq!(decode(b"a\ncaf\xe9\n").unwrap_err().to_string(), "line 2 is not valid UTF-8");
        let appended = decode(b"A=1\r\nB\0=\x002\0").unwrap_err().to_string();
        assert!(appended.starts_with("line 2 holds a NUL"), "{appended}");
    }

    #[test]
    fn joined_files_lose_their_byte_order_marks() {
        assert_eq!(decode("\u{feff}\u{feff}a\r\n\u{feff}b".as_bytes()).unwrap(), "a\nb");
    }

    #[test]
    fn escapes_cannot_steer_a_terminal() {
        assert_eq!(excerpt("a\x1b[2J\n b cdef", 9), "a\u{fffd}[2J b c…");
    }
}
