//! From pages to corpora: the browser knows where everything is, so it writes the truth.
//! Knows nothing of runs or reports.

mod authored;
pub mod compare;
mod defects;
mod dice;
mod draft;
mod generated;
mod harvest;
pub mod live;
mod presence;
mod probe;
mod sheet;
mod staging;
mod survey;

#[cfg(test)]
pub use authored::Recipe as Scenes;
pub use authored::{RECIPE_FILE, render};
pub use generated::{Recipe, generate};
pub use harvest::MOST_DEFECTS;
pub use staging::{EDITION_FILE, Outcome, Progress, SHEET_FILE};
