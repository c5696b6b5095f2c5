//! `review.json`, which the contact sheet saves. It holds only what a person changed, so that one
//! review cannot undo another by leaving something out.

use std::path::Path;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::digest::Digest;
use crate::error::hinted;
use crate::geometry::Rect;
use crate::text;

const FORMAT: u32 = 1;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Review {
    #[serde(rename = "format")]
    _format: u32,
    #[serde(default)]
    pub cases: Vec<CaseReview>,
    #[serde(default)]
    pub screenshots: Vec<Screenshot>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CaseReview {
    pub id: String,
    /// Of the screen that the person saw.
    pub sha256: Option<Digest>,
    pub exclude: Option<bool>,
    pub instruction: Option<Edit<String>>,
    #[serde(rename = "box")]
    pub rect: Option<Edit<Rect>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "{T}Edit")]
pub struct Edit<T> {
    /// The values that the person knew of, and meant to replace.
    pub from: Vec<Option<T>>,
    pub to: T,
}

/// A person's own picture, with the bug that they marked on it or with none.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Screenshot {
    pub id: String,
    pub defect: Option<String>,
    #[serde(rename = "box")]
    pub rect: Option<Rect>,
    /// A PNG, JPEG or WebP file in Base64.
    pub picture: String,
}

pub fn read(path: &Path) -> Result<Review> {
    let source = text::read(path)?;
    if !source.trim_start().starts_with('{') {
        return Err(hinted(
            format!("{} is not a review", path.display()),
            "give the file that you saved with “Save review” on the contact sheet; a list of ids belongs in the corpus's exclude.txt",
        ));
    }
    text::versioned_json(path.display(), &source, FORMAT)
}
