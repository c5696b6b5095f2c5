//! Looks at the page: its screenshot and its tree, neither with the password.

use std::time::Instant;

use anyhow::Result;
use bytes::Bytes;
use serde_json::Value;

use super::{PART_BYTES, Page, SETTLE_TIME};
use crate::digest::Digest;

/// A page at one moment.
pub struct Observation {
    pub url: String,
    pub png: Bytes,
    pub hash: Digest,
    tree: Option<Vec<String>>,
}

impl Observation {
    pub fn tree_part(&self, part: usize) -> Option<String> {
        let mut bytes = 0;
        let numbered = self.tree.as_ref()?.iter().map(|line| {
            bytes += line.len() + 1;
            (1 + bytes / PART_BYTES, line.as_str())
        });
        let numbered: Vec<(usize, &str)> = numbered.collect();
        let parts = numbered.last().map_or(1, |(last, _)| *last);
        let part = part.clamp(1, parts);
        let lines: Vec<&str> =
            numbered.into_iter().filter(|(of, _)| *of == part).map(|(_, line)| line).collect();
        let more = if parts > 1 { format!(" (part {part} of {parts})") } else { String::new() };
        Some(format!("Address: {}{more}\n{}", self.url, lines.join("\n")))
    }
}

impl Page<'_> {
    pub async fn look(&self, with_tree: bool) -> Result<Observation> {
        let began = Instant::now();
        match self.look_once(with_tree).await {
            // The page may have moved on by itself just then.
            Err(_) if began.elapsed() < SETTLE_TIME => {
                self.rest().await;
                self.look_once(with_tree).await
            }
            observation => observation,
        }
    }

    async fn look_once(&self, with_tree: bool) -> Result<Observation> {
        let url: String = self.call(include_str!("prepare.js"), Value::Null).await?;
        let frames = self.frames().await?;
        for frame in frames.iter().skip(1) {
            // A frame may go away at any time.
            let _ = self.call_in::<Value>(frame, include_str!("prepare.js"), Value::Null).await;
        }
        let tree = if with_tree { Some(self.tree_of(frames).await?.lines(&url)) } else { None };
        let png = Bytes::from(self.screenshot().await?);
        Ok(Observation { url: self.guard.access.scrub(&url), hash: Digest::of(&png), png, tree })
    }
}
