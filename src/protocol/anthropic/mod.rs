//! Anthropic's Messages.

mod reply;
mod request;

pub use reply::read;
pub use request::encode;

/// The name of every call of the computer-use tool, whatever its version.
pub const COMPUTER: &str = "computer";
