//! A model's pointer and keyboard: its points are on the grid, and its keys are words.

use anyhow::Result;
use serde_json::Value;

use super::{Mistake, Page};
use crate::agent::SCREEN;
use crate::browser::{Button, Keystroke};
use crate::geometry::{GRID, Point};

/// A longer text goes in at once, and not key by key.
const MOST_KEYSTROKES: usize = 200;

/// The far edges are on the grid, and just off the screen.
fn pixel(at: Point) -> [f64; 2] {
    [(at.x, SCREEN.width), (at.y, SCREEN.height)]
        .map(|(along, side)| (along * f64::from(side) / GRID).clamp(0.0, f64::from(side - 1)))
}

impl Page<'_> {
    pub async fn hover(&self, at: Point) -> Result<()> {
        self.tab.hover(pixel(at)).await
    }

    pub async fn click(&self, at: Point, button: Button, times: u8) -> Result<()> {
        self.tab.click(pixel(at), button, times).await
    }

    pub async fn drag(&self, from: Point, to: Point) -> Result<()> {
        self.tab.drag(pixel(from), pixel(to)).await
    }

    pub async fn scroll(&self, at: Point, by: [f64; 2]) -> Result<()> {
        self.tab.scroll(pixel(at), by).await
    }

    pub async fn type_text(&self, text: &str) -> Result<()> {
        if text.chars().count() > MOST_KEYSTROKES {
            return self.tab.insert_text(text).await;
        }
        for letter in text.chars().filter(|letter| *letter != '\r') {
            match Keystroke::of_letter(letter) {
                Some(keystroke) => self.tab.press(keystroke).await?,
                None => self.tab.insert_text(&letter.to_string()).await?,
            }
        }
        Ok(())
    }

    pub async fn press(&self, combination: &str, times: u8) -> Result<()> {
        let keystroke = Keystroke::parse(combination).ok_or_else(|| {
            Mistake::new("There is no such key. Write one such as Enter, PageDown, a, or ctrl+a.")
        })?;
        if let Some(script) = keystroke.shortcut() {
            return self
                .call(&format!("() => {{ setTimeout(() => {script}); return null; }}"), Value::Null)
                .await;
        }
        for _ in 0..times {
            self.tab.press(keystroke).await?;
        }
        Ok(())
    }
}
