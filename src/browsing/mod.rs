//! How work in a browser is set up, and what is kept of it. Starts no browser.

mod check;
mod own_site;
pub mod policy;
mod setup;
pub mod trace;

pub use check::{Check, Checks, Finding};
pub use own_site::{OwnSite, Reset, SiteControls, Write};
pub use policy::Policy;
pub use setup::{Place, Setup, Way};
