//! Keys by their names, as the DOM, xdotool and the models spell them.

use chromiumoxide::keys::{KeyDefinition, USKEYBOARD_LAYOUT, get_key_definition};
use serde::Deserialize;

/// DevTools' bits for the keys that are held.
const ALT: u8 = 1;
pub(super) const CONTROL: u8 = 2;
pub(super) const SHIFT: u8 = 8;

const MOST_KEYS_AT_ONCE: usize = 10;

/// Other names of keys, in lower case and without underscores. Command is Control, as a model may
/// take the machine for a Mac.
const ALIASES: [(&str, &str); 44] = [
    ("control", "ctrl controll controlr cmd command meta metal super superl win"),
    ("alt", "option altl altr"),
    ("shift", "shiftl shiftr"),
    ("enter", "return kpenter"),
    ("escape", "esc"),
    ("delete", "del"),
    ("arrowup", "up"),
    ("arrowdown", "down"),
    ("arrowleft", "left"),
    ("arrowright", "right"),
    ("pageup", "pgup prior"),
    ("pagedown", "pgdn next"),
    ("contextmenu", "menu"),
    (" ", "space spacebar"),
    ("-", "minus kpsubtract"),
    ("+", "plus kpadd"),
    ("=", "equal equals"),
    (",", "comma"),
    (".", "period"),
    ("/", "slash"),
    ("\\", "backslash"),
    (";", "semicolon"),
    (":", "colon"),
    ("'", "apostrophe quote"),
    ("\"", "quotedbl"),
    ("`", "grave backquote"),
    ("[", "bracketleft"),
    ("]", "bracketright"),
    ("(", "parenleft"),
    (")", "parenright"),
    ("{", "braceleft"),
    ("}", "braceright"),
    ("<", "less"),
    (">", "greater"),
    ("_", "underscore"),
    ("*", "asterisk"),
    ("?", "question"),
    ("!", "exclam"),
    ("@", "at"),
    ("#", "numbersign"),
    ("$", "dollar"),
    ("%", "percent"),
    ("&", "ampersand"),
    ("|", "bar"),
];

/// A key, with those that are held meanwhile.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Keystroke {
    pub(super) key: &'static KeyDefinition,
    pub(super) held: u8,
}

impl Keystroke {
    /// The key that types a letter, if the keyboard has one.
    pub fn of_letter(letter: char) -> Option<Self> {
        let name = match letter {
            '\n' => "Enter".into(),
            '\t' => "Tab".into(),
            other => other.to_string(),
        };
        let key = USKEYBOARD_LAYOUT.iter().rfind(|key| key.key == name && !key.code.starts_with("Numpad"))?;
        Some(Self { key, held: 0 })
    }

    /// A key, or one with modifiers before it, in any case.
    pub fn parse(combination: &str) -> Option<Self> {
        let mut keys = Self::each_of(combination)?;
        let Self { key, .. } = keys.pop()?;
        let held = keys.iter().try_fold(0, |held, key| Some(held | key.modifier()?))?;
        Some(Self { key, held })
    }

    /// The single keys of a combination, such as `ctrl+shift` or `ctrl++`.
    pub fn each_of(combination: &str) -> Option<Vec<Self>> {
        let combination = match combination.trim().to_lowercase() {
            _ if combination == " " => "space".into(),
            plus if plus == "+" || plus.ends_with("++") => format!("{}plus", &plus[..plus.len() - 1]),
            other => other,
        };
        let names = combination.split('+').map(str::trim).filter(|name| !name.is_empty());
        let keys: Vec<Self> = names.map(Self::named).collect::<Option<_>>()?;
        (1..=MOST_KEYS_AT_ONCE).contains(&keys.len()).then_some(keys)
    }

    fn named(name: &str) -> Option<Self> {
        let name = if name.len() > 1 { name.replace(['_', ' '], "") } else { name.into() };
        let alias = ALIASES.iter().find(|(_, others)| others.split(' ').any(|other| other == name));
        let name = alias.map_or(&*name, |(usual, _)| usual);
        let is_named = |key: &&KeyDefinition| {
            if name.len() == 1 { key.key == name } else { key.key.eq_ignore_ascii_case(name) }
        };
        let key =
            USKEYBOARD_LAYOUT.iter().filter(is_named).min_by_key(|key| key.code.starts_with("Numpad"))?;
        Some(Self { key, held: 0 })
    }

    /// Its bit, if it is a modifier.
    pub(super) fn modifier(self) -> Option<u8> {
        match self.key.key {
            "Alt" => Some(ALT),
            "Control" => Some(CONTROL),
            "Shift" => Some(SHIFT),
            _ => None,
        }
    }

    /// The script for a shortcut of the browser's window, which a headless browser lacks.
    pub fn shortcut(self) -> Option<&'static str> {
        match (self.held, self.key.key) {
            (ALT, "ArrowLeft") => Some("history.back()"),
            (ALT, "ArrowRight") => Some("history.forward()"),
            (0, "F5") | (CONTROL, "r") => Some("location.reload()"),
            _ => None,
        }
    }

    /// Whether it is a shortcut for the address bar, the tabs, the search bar or the zoom. No script does those.
    pub fn needs_window(self) -> bool {
        self.held == CONTROL && ["l", "t", "w", "f", "+", "=", "-", "0"].contains(&self.key.key)
    }
}

impl TryFrom<String> for Keystroke {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let exact = get_key_definition(&name).map(|key| Self { key, held: 0 });
        exact.or_else(|| Self::parse(&name)).ok_or_else(|| {
            format!("there is no key named `{name}`; write one such as Enter, PageDown or ctrl+k")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_known_by_each_makers_names() {
        let read = |name: &str| Keystroke::parse(name).map(|stroke| (stroke.held, stroke.key.key));
        for (name, held, key) in [
            ("ctrl+minus", CONTROL, "-"),
            ("ctrl++", CONTROL, "+"),
            ("CTRL+A", CONTROL, "a"),
            ("Control+Shift+Page_Down", CONTROL | SHIFT, "PageDown"),
            ("ARROWLEFT", 0, "ArrowLeft"),
            ("Super_L", 0, "Control"),
            (" ", 0, " "),
        ] {
            assert_eq!(read(name), Some((held, key)), "{name}");
        }
        assert_eq!([read("a+b"), read(""), read("ctrl+nothing")], [None; 3]);
        assert!(ALIASES.iter().flat_map(|(_, others)| others.split(' ')).all(|name| read(name).is_some()));
    }
}
