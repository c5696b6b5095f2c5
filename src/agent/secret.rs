//! The account that `login` uses, and how its password and a login's tokens stay out of everything else.

use std::ops::Range;

use anyhow::Result;
use regex::Regex;

use crate::error::hinted;
use crate::route::Keys;

pub const USERNAME: &str = "BENCH_SITE_USERNAME";
pub const PASSWORD: &str = "BENCH_SITE_PASSWORD";
const HIDDEN: &str = "[hidden]";

/// White space, however a page, a URL or JSON would spell it, and marks that take no room.
const SPACE: &str = r"[\s+\u{AD}\u{200B}-\u{200D}\u{2060}]|%20|%0[9AD]|%C2%A0|\\[tnr]|\\u00(?:20|A0)|&nbsp;";
/// Between two letters, a plus is a letter itself.
const GAP: &str = r"[\s\u{AD}\u{200B}-\u{200D}\u{2060}]*";

/// Not `Debug`, so that it cannot be printed.
#[derive(Clone)]
pub struct Account {
    pub(super) username: String,
    pub(super) password: String,
}

impl Account {
    pub fn new(username: &str, password: &str) -> Self {
        Self { username: username.into(), password: password.into() }
    }

    /// The one in the environment or in `.env`.
    pub fn load(keys: &Keys) -> Result<Option<Self>> {
        match (keys.optional(USERNAME)?, keys.optional(PASSWORD)?) {
            (Some(_), None) => Err(hinted(format!("{USERNAME} is set, and {PASSWORD} is not"), "set both")),
            (username, password) => {
                Ok(password.map(|password| Self::new(&username.unwrap_or_default(), &password)))
            }
        }
    }

    /// Whether a whole value of a form, a multipart form or JSON is the password. A page may trim it.
    pub(super) fn is_value_in(&self, body: &str) -> bool {
        [&*self.password, self.password.trim()].into_iter().filter(|password| !password.is_empty()).any(
            |password| {
                url::form_urlencoded::parse(body.as_bytes()).any(|(_, value)| value == password)
                    || body.contains(&format!("\r\n\r\n{password}\r\n--"))
                    || body.contains(&serde_json::Value::from(password).to_string())
            },
        )
    }
}

/// What must reach no model, picture or file.
#[derive(Clone, Default)]
pub struct Secrets {
    password: Option<Regex>,
    tokens: Vec<String>,
}

impl Secrets {
    pub fn new(account: Option<&Account>, tokens: Vec<String>) -> Result<Self> {
        // A page trims, collapses and wraps white space, so none of it can be relied on.
        let word = |word: &str| Vec::from_iter(word.chars().map(spellings)).join(GAP);
        let words =
            Vec::from_iter(account.iter().flat_map(|account| account.password.split_whitespace()).map(word));
        let pattern = (!words.is_empty()).then(|| format!("(?i){}", words.join(&format!("(?:{SPACE})*"))));
        let password = pattern.map(|pattern| Regex::new(&pattern)).transpose().map_err(|_| {
            hinted(
                format!("{PASSWORD} is too long to be hidden in pages"),
                "give the account a shorter password",
            )
        })?;
        Ok(Self { password, tokens })
    }

    pub fn is_empty(&self) -> bool {
        self.password.is_none() && self.tokens.is_empty()
    }

    pub fn is_in(&self, text: &str) -> bool {
        !self.find(text).is_empty()
    }

    /// In order of their starts. They may overlap.
    fn find(&self, text: &str) -> Vec<Range<usize>> {
        let passwords =
            self.password.iter().flat_map(|pattern| pattern.find_iter(text)).map(|found| found.range());
        let tokens = self.tokens.iter().flat_map(|token| text.match_indices(token));
        let mut found = Vec::from_iter(passwords.chain(tokens.map(|(at, token)| at..at + token.len())));
        found.sort_by_key(|range| range.start);
        found
    }

    pub fn scrub(&self, text: &str) -> String {
        without(text, 0, &self.find(text))
    }

    /// For texts that are read one after another, over which markup may have split a secret.
    /// Gives the index of each text that holds some of one, and what is left of it.
    pub fn scrub_pieces(&self, pieces: &[&str]) -> Vec<(usize, String)> {
        let (found, mut end) = (self.find(&pieces.concat()), 0);
        let scrubbed =
            pieces.iter().enumerate().filter(|_| !found.is_empty()).filter_map(|(index, piece)| {
                end += piece.len();
                Some((index, without(piece, end - piece.len(), &found))).filter(|(_, left)| left != piece)
            });
        scrubbed.collect()
    }
}

/// `text` starts at `offset` of the whole in which `found` were found.
fn without(text: &str, offset: usize, found: &[Range<usize>]) -> String {
    let (mut left, mut from) = (String::new(), 0);
    for range in found {
        let [start, end] =
            [range.start, range.end].map(|at| at.saturating_sub(offset).clamp(from, text.len()));
        if start < end {
            left.extend([&text[from..start], HIDDEN]);
            from = end;
        }
    }
    left + &text[from..]
}

/// A pattern for one letter, as a page, a URL, HTML or JSON would spell it.
fn spellings(letter: char) -> String {
    let plain = letter.to_string();
    let percent: String = plain.bytes().map(|byte| format!("%(?:25)?{byte:02X}")).collect();
    let json: String =
        letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\u{unit:04X}")).collect();
    // A style sheet's capitals can be longer, as for ß.
    let (capital, code) = (regex::escape(&plain.to_uppercase()), u32::from(letter));
    let entity = if "&<>\"'".contains(letter) {
        format!("&(?:amp|lt|gt|quot|apos|#0?{code}|#x{code:X});|")
    } else {
        String::new()
    };
    format!(r"(?:{entity}{percent}|{json}|\\?{}|{capital})", regex::escape(&plain))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets(password: &str) -> Secrets {
        Secrets::new(Some(&Account::new("ada", password)), vec!["token-0123456789".into()]).unwrap()
    }

    #[test]
    fn only_a_whole_value_marks_the_login() {
        let account = Account::new("ada", "admin ");
        assert!(account.is_value_in("u=ada&p=admin+") && account.is_value_in(r#"{"p":"admin"}"#));
        assert!(!account.is_value_in("email=admin%40example.com"));
    }

    #[test]
    fn every_spelling_of_the_password_is_hidden() {
        for password in ["pä ss\"&1", " pä  ss\"&1 ", "pä\tss\"&1\u{a0}"] {
            for text in [
                "pä ss\"&1",
                "p%C3%A4+ss%22%261",
                "p%c3%a4%20%20ss%22&1",
                r#"p\u00e4\tss\"&1"#,
                "PÄ\u{a0} SS\"&1",
                "päss&quot;&amp;1",
                "pä\ns\u{ad}s\"&1",
                "token-0123456789",
            ] {
                assert_eq!(secrets(password).scrub(&format!("a={text}.")), "a=[hidden].", "{password:?}");
            }
        }
        assert_eq!(secrets("straße 𝄞").scrub(r"STRASSE \ud834\udd1e!"), "[hidden]!");
        assert_eq!(secrets("  ").scrub("a  b"), "a  b");
        assert_eq!(secrets(&"long-".repeat(40)).scrub(&"LONG-".repeat(40)), "[hidden]");
    }

    #[test]
    fn a_password_that_markup_splits_is_hidden_in_each_piece() {
        let found = secrets("blue heron").scrub_pieces(&["Hi", "It is bl", "ue", "heron.", "Bye"]);
        assert_eq!(found, [(1, "It is [hidden]".into()), (2, "[hidden]".into()), (3, "[hidden].".into())]);
    }
}
