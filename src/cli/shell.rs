//! Quotes the commands that `bench` suggests, so that they can be pasted into the user's shell.

pub fn join(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    Vec::from_iter(words.into_iter().map(|word| quote(word.as_ref()))).join(" ")
}

pub fn quote(word: &str) -> String {
    if cfg!(windows) { quote_for_windows(word) } else { shlex::try_quote(word).unwrap_or_default().into() }
}

/// In cmd.exe a single quote is an ordinary character, and a backslash escapes only a double quote.
fn quote_for_windows(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || r"-_./\:=+~".contains(c)) {
        return word.into();
    }
    let before_quote = |part: &str| format!("{part}{}", &part[part.trim_end_matches('\\').len()..]);
    format!("\"{}\"", Vec::from_iter(word.split('"').map(before_quote)).join("\"\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_gets_double_quotes_and_plain_backslashes() {
        for (word, quoted) in [
            (r"C:\runs\e.toml", r"C:\runs\e.toml"),
            ("point_hit=0.8", "point_hit=0.8"),
            ("my run", r#""my run""#),
            ("a&b", r#""a&b""#),
            (r"C:\my runs\", r#""C:\my runs\\""#),
            (r#"label="Save""#, r#""label=""Save""""#),
            ("", r#""""#),
        ] {
            assert_eq!(quote_for_windows(word), quoted);
        }
    }
}
