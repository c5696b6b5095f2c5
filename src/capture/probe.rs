//! The scripts in `page/` and `defects/`, loaded into a page and called by name.

use std::sync::LazyLock;

use anyhow::Result;
use image::RgbImage;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::defects::{self, Finding};
use crate::browser::{Tab, View, World};
use crate::corpus::picture;
use crate::error::hinted;
use crate::geometry::{PixelRect, Rect};

static LIBRARY: LazyLock<String> = LazyLock::new(|| {
    let shared = [
        include_str!("page/box.js"),
        include_str!("page/dom.js"),
        include_str!("page/paint.js"),
        include_str!("page/text.js"),
        include_str!("page/controls.js"),
        include_str!("page/edit.js"),
        include_str!("page/still.js"),
        include_str!("page/defects.js"),
        include_str!("page/answers.js"),
        include_str!("page/privacy.js"),
        include_str!("page/anchors.js"),
        include_str!("page/survey.js"),
        include_str!("page/harmless.js"),
        include_str!("page/steps.js"),
    ];
    format!("'use strict';\n{}\n{}\nnull", shared.join("\n"), defects::SCRIPTS.join("\n"))
});

/// A box in CSS pixels of the viewport, which are screen pixels only at device scale 1.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(from = "[f64; 4]")]
pub struct CssBox {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl From<[f64; 4]> for CssBox {
    fn from([left, top, right, bottom]: [f64; 4]) -> Self {
        Self { left, top, right, bottom }
    }
}

impl CssBox {
    pub fn to_grid(self, view: View) -> Rect {
        let Self { left, top, right, bottom } = self;
        PixelRect { left, top, right, bottom }.to_grid(view.viewport.0)
    }

    /// The `size` tag: small is up to a 32-pixel square in area, and large is over a 64-pixel one.
    pub fn size(self) -> &'static str {
        match ((self.right - self.left) * (self.bottom - self.top)).sqrt() {
            ..=32.0 => "small",
            ..=64.0 => "medium",
            _ => "large",
        }
    }
}

/// A screenshot, with the boxes of the controls on it.
pub struct Shot {
    pub pixels: RgbImage,
    pub elements: Vec<Rect>,
}

pub struct Probe<'a> {
    tab: &'a Tab,
    world: World,
}

impl<'a> Probe<'a> {
    /// Loads the scripts into the document that the tab shows now.
    pub async fn attach(tab: &'a Tab) -> Result<Self> {
        let world = tab.world().await?;
        if !tab.evaluate::<bool>(Some(world), "typeof holdStill === 'function'").await? {
            tab.evaluate::<()>(Some(world), &LIBRARY).await?;
        }
        Ok(Self { tab, world })
    }

    pub fn view(&self) -> View {
        self.tab.view()
    }

    /// Calls a function of the scripts with a JSON array of arguments.
    pub async fn call<T: DeserializeOwned>(&self, function: &str, arguments: Value) -> Result<T> {
        self.tab.evaluate(Some(self.world), &format!("{function}(...{arguments})")).await
    }

    /// Ends animations, hides the caret, and waits for fonts and pictures.
    pub async fn hold_still(&self) -> Result<()> {
        self.call("holdStill", json!([])).await
    }

    /// Every defect that the six checks find on the screen.
    pub async fn findings(&self) -> Result<Vec<Finding>> {
        self.call("findings", json!([])).await
    }

    /// Takes back every injected change.
    pub async fn undo(&self) -> Result<()> {
        self.call("undo", json!([])).await
    }

    pub async fn pixels(&self) -> Result<RgbImage> {
        let png = self.tab.screenshot().await?;
        tokio::task::spawn_blocking(move || picture::pixels(&png)).await?
    }

    pub async fn shot(&self) -> Result<Shot> {
        let boxes: Vec<CssBox> = self.call("controlBoxes", json!([])).await?;
        let elements = boxes.into_iter().map(|place| place.to_grid(self.view())).collect();
        Ok(Shot { pixels: self.pixels().await?, elements })
    }

    /// A missing font would be replaced in silence, and every box would move.
    pub async fn require(&self, font: &Font) -> Result<()> {
        let Font { family, package } = font;
        if self.call("hasFont", json!([family])).await? {
            return Ok(());
        }
        Err(hinted(
            format!("the font {family} is not installed"),
            format!("install it (on Debian and Ubuntu: apt install {package})"),
        ))
    }
}

/// A font that scenes are drawn in, and the Debian package that has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Font {
    pub family: String,
    pub package: String,
}
