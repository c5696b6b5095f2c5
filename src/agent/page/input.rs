//! A model's keyboard: its keys are words.

use anyhow::Result;
use serde_json::Value;

use super::{Mistake, Page};
use crate::browser::Keystroke;

/// A longer text goes in at once, and not key by key.
const MOST_KEYSTROKES: usize = 200;

impl Page<'_> {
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
        let keystroke = Keystroke::parse(combination);
        if let Some(script) = keystroke.and_then(Keystroke::shortcut) {
            return self
                .call(&format!("() => {{ setTimeout(() => {script}); return null; }}"), Value::Null)
                .await;
        }
        for _ in 0..times {
            match keystroke {
                Some(keystroke) => self.tab.press(keystroke).await?,
                // Several keys that are no modifiers.
                None => {
                    self.hold(combination).await?;
                    self.release(combination).await?;
                }
            }
        }
        Ok(())
    }

    /// The keys stay down, through later actions, until they are released.
    pub async fn hold(&self, combination: &str) -> Result<()> {
        for key in keys(combination)? {
            self.tab.key_down(key).await?;
        }
        Ok(())
    }

    pub async fn release(&self, combination: &str) -> Result<()> {
        for key in keys(combination)?.into_iter().rev() {
            self.tab.key_up(key).await?;
        }
        Ok(())
    }
}

fn keys(combination: &str) -> Result<Vec<Keystroke>, Mistake> {
    Keystroke::each_of(combination)
        .ok_or_else(|| Mistake::new("There is no such key. Write one such as Enter, PageDown, a, or ctrl+a."))
}
