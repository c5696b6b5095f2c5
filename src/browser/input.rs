//! The pointer and the keyboard, as real input events. Points are in CSS pixels.

use anyhow::Result;
use chromiumoxide::keys::{KeyDefinition, USKEYBOARD_LAYOUT, get_key_definition};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Tab;

const DRAG_STEPS: u32 = 8;

/// DevTools' bits for the keys that are held.
const ALT: u8 = 1;
const CONTROL: u8 = 2;
const SHIFT: u8 = 8;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Button {
    Left,
    Right,
}

/// A key, with those that are held meanwhile.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Keystroke {
    key: &'static KeyDefinition,
    held: u8,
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

    /// A key or a combination, as the DOM or xdotool spells it, in any case.
    pub fn parse(combination: &str) -> Option<Self> {
        let combination = combination.trim().to_lowercase();
        let (modifiers, name) =
            combination.rsplit_once('+').filter(|_| combination != "+").unwrap_or(("", &combination));
        let mut held = 0;
        for modifier in modifiers.split('+').map(str::trim).filter(|modifier| !modifier.is_empty()) {
            held |= match modifier {
                "alt" | "option" => ALT,
                "ctrl" | "control" | "cmd" | "command" | "meta" | "super" => CONTROL,
                "shift" => SHIFT,
                _ => return None,
            };
        }
        let name = match name.trim() {
            "return" | "kp_enter" => "enter".into(),
            "esc" => "escape".into(),
            "del" => "delete".into(),
            "space" => " ".into(),
            arrow @ ("up" | "down" | "left" | "right") => format!("arrow{arrow}"),
            other if other.len() > 1 => other.replace('_', ""),
            other => other.into(),
        };
        let is_named = |key: &&KeyDefinition| {
            if name.len() == 1 { key.key == name } else { key.key.eq_ignore_ascii_case(&name) }
        };
        let key =
            USKEYBOARD_LAYOUT.iter().filter(is_named).min_by_key(|key| key.code.starts_with("Numpad"))?;
        Some(Self { key, held })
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

impl Tab {
    async fn mouse(&self, [x, y]: [f64; 2], mut event: Value) -> Result<()> {
        (event["x"], event["y"]) = (x.into(), y.into());
        self.send("Input.dispatchMouseEvent", event).await.map(drop)
    }

    pub async fn hover(&self, at: [f64; 2]) -> Result<()> {
        self.mouse(at, json!({ "type": "mouseMoved" })).await
    }

    pub async fn click(&self, at: [f64; 2], button: Button, times: u8) -> Result<()> {
        self.hover(at).await?;
        for count in 1..=times {
            for phase in ["mousePressed", "mouseReleased"] {
                self.mouse(at, json!({ "type": phase, "button": button, "clickCount": count })).await?;
            }
        }
        Ok(())
    }

    pub async fn drag(&self, from: [f64; 2], to: [f64; 2]) -> Result<()> {
        let held = |phase: &str| json!({ "type": phase, "button": "left", "buttons": 1, "clickCount": 1 });
        self.hover(from).await?;
        self.mouse(from, held("mousePressed")).await?;
        for step in 1..=DRAG_STEPS {
            let share = f64::from(step) / f64::from(DRAG_STEPS);
            let at = [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * share);
            self.mouse(at, held("mouseMoved")).await?;
        }
        self.mouse(to, json!({ "type": "mouseReleased", "button": "left", "clickCount": 1 })).await
    }

    pub async fn scroll(&self, at: [f64; 2], [across, down]: [f64; 2]) -> Result<()> {
        self.mouse(at, json!({ "type": "mouseWheel", "deltaX": across, "deltaY": down })).await
    }

    /// Puts text into whatever has the focus, without key events.
    pub async fn insert_text(&self, text: &str) -> Result<()> {
        self.send("Input.insertText", json!({ "text": text })).await.map(drop)
    }

    pub async fn press(&self, Keystroke { key, held }: Keystroke) -> Result<()> {
        let text = match key.text.unwrap_or(if key.key.len() == 1 { key.key } else { "" }) {
            _ if held & !SHIFT != 0 => String::new(),
            text if held == SHIFT => text.to_uppercase(),
            text => text.into(),
        };
        // On macOS the system, and not the page, would turn this into a command.
        let commands: &[&str] = if (held, key.key) == (CONTROL, "a") { &["selectAll"] } else { &[] };
        let mut event = json!({
            "type": "keyDown",
            "key": key.key,
            "code": key.code,
            "windowsVirtualKeyCode": key.key_code,
            "modifiers": held,
            "text": text,
            "commands": commands,
        });
        self.send("Input.dispatchKeyEvent", event.clone()).await?;
        (event["type"], event["text"], event["commands"]) = (json!("keyUp"), json!(""), json!([]));
        self.send("Input.dispatchKeyEvent", event).await.map(drop)
    }
}
