//! The pointer and the keyboard, as real input events. Points are in CSS pixels.

use std::sync::{MutexGuard, PoisonError};

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::Tab;
use super::keys::{CONTROL, Keystroke, SHIFT};

/// A page may want to see the pointer on its way before it takes a move for a drag.
const DRAG_STEPS: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Button {
    Left,
    Middle,
    Right,
}

/// What each event must repeat, since DevTools does not remember it.
#[derive(Clone, Copy, Default)]
pub(super) struct InputState {
    pointer: Option<[f64; 2]>,
    is_button_down: bool,
    modifiers: u8,
}

impl Tab {
    fn input(&self) -> MutexGuard<'_, InputState> {
        self.input.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` until it is first moved.
    pub fn pointer(&self) -> Option<[f64; 2]> {
        self.input().pointer
    }

    async fn mouse(&self, at @ [x, y]: [f64; 2], mut event: Value) -> Result<()> {
        self.input().pointer = Some(at);
        (event["x"], event["y"], event["modifiers"]) = (x.into(), y.into(), self.input().modifiers.into());
        self.send("Input.dispatchMouseEvent", event).await.map(drop)
    }

    /// Drags, if the button is down.
    pub async fn hover(&self, to: [f64; 2]) -> Result<()> {
        let InputState { pointer: Some(from), is_button_down: true, .. } = *self.input() else {
            return self.mouse(to, json!({ "type": "mouseMoved" })).await;
        };
        for step in (1..=DRAG_STEPS).filter(|_| from != to) {
            let share = f64::from(step) / f64::from(DRAG_STEPS);
            let at = [0, 1].map(|axis| to[axis] - (to[axis] - from[axis]) * (1.0 - share));
            self.mouse(at, json!({ "type": "mouseMoved", "button": "left", "buttons": 1 })).await?;
        }
        Ok(())
    }

    pub async fn click(&self, at: [f64; 2], button: Button, times: u8) -> Result<()> {
        self.hover(at).await?;
        self.input().is_button_down &= button != Button::Left;
        for count in 1..=times {
            for phase in ["mousePressed", "mouseReleased"] {
                self.mouse(at, json!({ "type": phase, "button": button, "clickCount": count })).await?;
            }
        }
        Ok(())
    }

    /// Moves there, and presses the left button or lets it go.
    pub async fn set_button(&self, at: [f64; 2], is_down: bool) -> Result<()> {
        self.hover(at).await?;
        self.input().is_button_down = is_down;
        let phase = if is_down { "mousePressed" } else { "mouseReleased" };
        let event = json!({ "type": phase, "button": "left", "buttons": u8::from(is_down), "clickCount": 1 });
        self.mouse(at, event).await
    }

    pub async fn drag(&self, from: [f64; 2], path: &[[f64; 2]]) -> Result<()> {
        self.set_button(from, true).await?;
        for at in path {
            self.hover(*at).await?;
        }
        self.set_button(*path.last().unwrap_or(&from), false).await
    }

    pub async fn scroll(&self, at: [f64; 2], [across, down]: [f64; 2]) -> Result<()> {
        self.mouse(at, json!({ "type": "mouseWheel", "deltaX": across, "deltaY": down })).await
    }

    /// Puts text into whatever has the focus, without key events.
    pub async fn insert_text(&self, text: &str) -> Result<()> {
        self.send("Input.insertText", json!({ "text": text })).await.map(drop)
    }

    pub async fn press(&self, keystroke: Keystroke) -> Result<()> {
        self.key_down(keystroke).await?;
        self.key_up(keystroke).await
    }

    pub async fn key_down(&self, keystroke: Keystroke) -> Result<()> {
        self.input().modifiers |= keystroke.modifier().unwrap_or(0);
        let (key, held) = (keystroke.key, keystroke.held | self.input().modifiers);
        let mut event = self.key_event("keyDown", keystroke);
        event["text"] = match key.text.unwrap_or(if key.key.len() == 1 { key.key } else { "" }) {
            _ if held & !SHIFT != 0 => "".into(),
            text if held == SHIFT => text.to_uppercase().into(),
            text => text.into(),
        };
        // On macOS the system, and not the page, would turn this into a command.
        if (held, key.key) == (CONTROL, "a") {
            event["commands"] = json!(["selectAll"]);
        }
        self.send("Input.dispatchKeyEvent", event).await.map(drop)
    }

    pub async fn key_up(&self, keystroke: Keystroke) -> Result<()> {
        self.input().modifiers &= !keystroke.modifier().unwrap_or(0);
        self.send("Input.dispatchKeyEvent", self.key_event("keyUp", keystroke)).await.map(drop)
    }

    fn key_event(&self, phase: &str, Keystroke { key, held }: Keystroke) -> Value {
        json!({
            "type": phase,
            "key": key.key,
            "code": key.code,
            "windowsVirtualKeyCode": key.key_code,
            "modifiers": held | self.input().modifiers,
        })
    }
}
