//! Reads `.env` literally. The usual readers expand `$NAME`, which cuts a key that holds a dollar
//! sign, and lets a stranger's file pass one variable off as another.

use std::collections::HashMap;

/// Lines of other forms are passed over, since the file may belong to the user's app.
pub(super) fn parse(text: &str) -> HashMap<String, String> {
    let entry = |line: &str| {
        let line = line.trim();
        let (name, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
        let quoted = ['"', '\'']
            .into_iter()
            .find_map(|quote| Some(value.trim_start().strip_prefix(quote)?.split_once(quote)?.0));
        let bare =
            || [" #", "\t#"].into_iter().fold(value, |text, mark| text.split(mark).next().unwrap_or(text));
        Some((name.trim().to_owned(), quoted.unwrap_or_else(bare).trim().to_owned()))
    };
    text.lines().filter_map(entry).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn values_are_read_as_written() {
        let read = super::parse(
            "# A=0\nexport A = \"a b\" # note\nB=abc$def#1 # note\nno entry\nC='${A}'\nD=My App\n",
        );
        assert_eq!(["A", "B", "C", "D"].map(|name| &*read[name]), ["a b", "abc$def#1", "${A}", "My App"]);
        let read = super::parse("A= # paste it here\nB=b\t# note\n");
        assert_eq!([&read["A"], &read["B"]], ["", "b"]);
    }
}
