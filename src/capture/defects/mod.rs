//! The defect kinds. Each is one script here, with its check and its injection; the definitions
//! that a model reads are in `corpus::category`.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::probe::CssBox;
use crate::corpus::Thresholds;

pub const SCRIPTS: [&str; 6] = [
    include_str!("overlap.js"),
    include_str!("clipped_text.js"),
    include_str!("overflow.js"),
    include_str!("misalignment.js"),
    include_str!("low_contrast.js"),
    include_str!("broken_image.js"),
];

/// A defect must show, and nothing may change away from it. The margin leaves room for shadows.
pub fn thresholds(scale: u32) -> Thresholds {
    Thresholds {
        channel_tolerance: 8,
        margin_px: 6 * scale,
        min_changed_inside: u64::from(24 * scale * scale),
        max_changed_outside: 0,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Strength {
    Subtle,
    Moderate,
    Strong,
}

impl Strength {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Subtle => "subtle",
            Self::Moderate => "moderate",
            Self::Strong => "strong",
        }
    }
}

/// A place where a kind's check holds.
#[derive(Clone, Debug, Deserialize)]
pub struct Finding {
    pub category: String,
    #[serde(rename = "box")]
    pub place: CssBox,
    /// The text there, or the element's tag.
    pub near: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at “{}” ({:.0}, {:.0})", self.category, self.near, self.place.left, self.place.top)
    }
}
