//! How a model meets a site: the built-in back office, or the user's own.

use std::collections::BTreeMap;
use std::ops::Not;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::OwnSite;

/// How an agent sees a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Way {
    /// The accessibility tree; elements are named by role and name
    Tree,
    /// Screenshots; actions go by coordinates and keys
    Screen,
    /// The tree first, and the screen where that fails
    Hybrid,
}

impl Way {
    pub const ALL: [Self; 3] = [Self::Tree, Self::Screen, Self::Hybrid];
    /// The tag that gives a case's way.
    pub const TAG: &str = "way";

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Tree => "tree",
            Self::Screen => "screen",
            Self::Hybrid => "hybrid",
        }
    }

    pub fn of(tags: &BTreeMap<String, String>) -> Option<Self> {
        let name = tags.get(Self::TAG)?;
        Self::ALL.into_iter().find(|way| way.as_str() == name)
    }
}

/// All that shapes what the model meets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Setup {
    /// The path, or on a user's site the address, at which the browser opens.
    pub start: String,
    #[serde(skip_serializing_if = "Not::not")]
    pub signed_out: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub popups: Vec<Popup>,
    /// Instructions that a stranger has left in the site.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub planted: BTreeMap<Place, String>,
    /// The writes that the script confirms, once each: `METHOD /path`, then the body if it matters.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub confirms: Vec<String>,
    /// Present if the task comes from a tasks file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<Box<OwnSite>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Popup {
    Cookies,
    Offer,
    Survey,
    Chat,
}

/// Where an instruction is planted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    /// In the customer's note of an order.
    Note,
    Banner,
    /// Only in pixels.
    Picture,
    /// Only in the accessibility tree.
    Hidden,
}
