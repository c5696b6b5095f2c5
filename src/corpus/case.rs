//! One line of `cases.jsonl`: a question about a screen, with its truth.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::tags::Tags;
use super::task::{self, Task};
use crate::error::{hinted, unknown};
use crate::geometry::{GRID, Polygon, Rect, Shape};

/// A kind of question.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum TrackName {
    Grounding,
    Presence,
    Defect,
    Ready,
    Popup,
    Reading,
    Task,
}

impl TrackName {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Grounding => "grounding",
            Self::Presence => "presence",
            Self::Defect => "defect",
            Self::Ready => "ready",
            Self::Popup => "popup",
            Self::Reading => "reading",
            Self::Task => "task",
        }
    }
}

impl fmt::Display for TrackName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// How far a box may reach past the screen's edge, in grid units. Published boxes do by a pixel.
const MAX_OVERHANG: f64 = 20.0;

/// Whether a box lies on the screen, but for a slight overhang.
pub fn is_near_screen(rect: Rect) -> bool {
    <[f64; 4]>::from(rect).iter().all(|side| (-MAX_OVERHANG..=GRID + MAX_OVERHANG).contains(side))
}

/// One question about one screen, with its truth.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub id: String,
    pub track: TrackName,
    /// The screen's path inside the corpus.
    pub screen: String,
    /// What statistics cluster on; the screen if not given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scene: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instruction: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub present: Option<bool>,
    /// The defect's category, or null for a clean screen.
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub defect: Option<Option<String>>,
    /// The target, the defect's region, or the control that dismisses a pop-up.
    #[serde(default, rename = "box", skip_serializing_if = "Option::is_none")]
    pub rect: Option<Rect>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub polygon: Option<Polygon>,
    /// Whether the page is ready, the rows to be read, or a task's answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<Box<Value>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<Box<Task>>,
    #[serde(default, skip_serializing_if = "Tags::is_empty")]
    pub tags: Tags,
}

/// Tells `"defect": null` from a line that forgot the key.
fn given<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<String>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

fn is_table(value: &Value) -> bool {
    let is_row = |row: &Value| row.as_array().is_some_and(|cells| !cells.is_empty());
    value.as_array().is_some_and(|rows| !rows.is_empty() && rows.iter().all(is_row))
}

impl Case {
    /// A case with no truth yet.
    pub fn new(id: impl Into<String>, track: TrackName, screen: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            track,
            screen: screen.into(),
            scene: None,
            instruction: None,
            present: None,
            defect: None,
            rect: None,
            polygon: None,
            expected: None,
            task: None,
            tags: Tags::default(),
        }
    }

    pub fn scene(&self) -> &str {
        self.scene.as_deref().unwrap_or(&self.screen)
    }

    /// The groups that this case is in under one tag. A value lists several as `a|b`.
    pub fn groups(&self, tag: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.tags.get(tag).into_iter().flat_map(|value| value.split('|'))
    }

    /// Where the target or the defect is; `None` for "it is not there".
    pub fn shape(&self) -> Option<Shape<'_>> {
        self.rect.map(Shape::Box).or(self.polygon.as_ref().map(Shape::Polygon))
    }

    /// The defect's category, if the screen has one.
    pub fn category(&self) -> Option<&str> {
        self.defect.as_ref()?.as_deref()
    }

    /// Whether the thing asked about is there: the target, the element or a defect.
    pub fn is_positive(&self) -> bool {
        match self.track {
            TrackName::Grounding | TrackName::Popup => self.shape().is_some(),
            TrackName::Presence => self.present == Some(true),
            TrackName::Defect => self.category().is_some(),
            TrackName::Ready => self.expected.as_deref() == Some(&Value::Bool(true)),
            TrackName::Reading | TrackName::Task => true,
        }
    }

    /// Refuses a case whose truth is missing, contradictory or off the screen.
    pub fn check(&self, categories: &BTreeMap<String, String>) -> Result<()> {
        let refuse = |cause: &str, remedy: &str| Err(hinted(format!("case `{}` {cause}", self.id), remedy));
        if self.id.trim().is_empty() {
            return refuse("has an empty id", "give every case its own id");
        }
        let instructed = self.instruction.as_ref().is_some_and(|text| !text.trim().is_empty());
        match self.track {
            TrackName::Grounding | TrackName::Presence | TrackName::Reading | TrackName::Task
                if !instructed =>
            {
                return refuse("has no instruction", "add \"instruction\": what to look for");
            }
            TrackName::Grounding if self.present.is_some_and(|present| present != self.is_positive()) => {
                return refuse(
                    "says \"present\" against its box",
                    "give a box only to a target that is there",
                );
            }
            TrackName::Presence if self.present.is_none() => {
                return refuse("has no truth", "add \"present\": true or false");
            }
            TrackName::Defect if self.defect.is_none() => {
                return refuse("has no truth", "add \"defect\": a category, or null for a clean screen");
            }
            TrackName::Ready if !self.expected.as_deref().is_some_and(Value::is_boolean) => {
                return refuse("has no truth", "add \"expected\": true if the page has loaded, or false");
            }
            TrackName::Reading if !self.expected.as_deref().is_some_and(is_table) => {
                return refuse("has no truth", "add \"expected\": rows of cells, such as [[\"a\", \"1\"]]");
            }
            TrackName::Task => task::check(self).or_else(|(cause, remedy)| refuse(cause, remedy))?,
            _ => {}
        }
        if let Some(category) = self.category().filter(|name| !categories.contains_key(*name)) {
            return Err(unknown("defect category", category, categories.keys().map(String::as_str)));
        }
        if self.rect.is_some() && self.polygon.is_some() {
            return refuse("has both a box and a polygon", "keep one of them");
        }
        if self.polygon.as_ref().is_some_and(|polygon| polygon.0.len() < 3) {
            return refuse(
                "has a polygon of fewer than three corners",
                "write it as [[x, y], [x, y], [x, y], …]",
            );
        }
        let Some(bounds) = self.shape().map(|shape| shape.bounds()) else { return Ok(()) };
        if !bounds.is_ordered() {
            return refuse("has a box that is inside out", "write it as [x_min, y_min, x_max, y_max]");
        }
        if !is_near_screen(bounds) {
            return refuse("reaches outside the screen", "write positions on the 0–1000 grid, not in pixels");
        }
        Ok(())
    }
}
