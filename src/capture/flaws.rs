//! The defects that a page has of its own.

use std::fmt;

use serde::Deserialize;

use super::css_box::CssBox;
use crate::error::some_of;

/// A place where a defect's check holds.
#[derive(Deserialize)]
pub struct Finding {
    category: String,
    /// How the layout has failed, if it is that and not a small flaw.
    failure: Option<String>,
    #[serde(rename = "box")]
    place: CssBox,
    /// The text there, or the element's tag.
    near: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { category, failure, near, place: CssBox([left, top, ..]) } = self;
        write!(f, "{category} at “{near}” ({left:.0}, {top:.0})")?;
        failure.iter().try_for_each(|failure| write!(f, " where {failure}"))
    }
}

/// What `page/repair.js` found and did.
#[derive(Default, Deserialize)]
pub struct Flaws {
    found: Vec<Finding>,
    /// The page has been left changed, and shows none of them any more.
    pub repaired: bool,
}

impl Flaws {
    pub fn is_broken(&self) -> bool {
        !self.found.is_empty() && !self.repaired
    }

    pub fn warning(&self) -> Option<String> {
        let found = some_of(&self.found.iter().map(Finding::to_string).collect::<Vec<_>>(), 3);
        if self.repaired {
            return Some(format!("it already has {found}; its defect cases use a repaired screen"));
        }
        self.is_broken().then(|| {
            format!("it gives no defect cases, since it already has {found}; fix the page, or use --hide")
        })
    }
}
