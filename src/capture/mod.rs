//! From pages to corpora: the browser knows where everything is, so it writes the truth.
//! Knows nothing of runs or reports.

mod authored;
mod case_maker;
mod changes;
mod claims;
mod css_box;
mod defects;
mod draft;
mod earlier;
mod flaws;
mod generated;
mod left_out;
pub mod live;
mod presence;
mod probe;
mod publish;
mod random;
mod rebuild;
pub mod recorded;
pub mod review;
mod sheet;
mod survey;

#[cfg(test)]
pub use authored::Recipe as Scenes;
pub use case_maker::MOST_DEFECTS;
pub use generated::{Recipe, generate};
pub use publish::{Made, SHEET_FILE};
pub use rebuild::{Rebuilt, rebuild};
pub use review::{Reviewed, review};
