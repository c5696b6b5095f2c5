//! Which vision model can you trust with your user interface, and at what price?
//!
//! This library is the `bench` command, callable from Rust. Results are files: read them from
//! the run's folder.
//!
//! ```
//! use vision_ui_bench::{Exit, run};
//!
//! assert_eq!(run(["corpus", "verify", "pilot"]), Exit::Done);
//! ```

#![warn(missing_docs)]

mod agent;
mod baseline;
mod browser;
mod browsing;
mod capture;
mod cli;
mod corpus;
mod decision;
mod digest;
mod edition;
mod embedded;
mod error;
mod export;
mod figure;
mod files;
#[cfg(fuzzing)]
pub mod fuzzing;
#[cfg(all(test, not(fuzzing)))]
mod fuzzing;
mod geometry;
mod http_client;
mod import;
mod journal;
mod money;
mod operations;
mod predictions;
mod prompt;
mod protocol;
#[cfg(feature = "python")]
mod python;
mod race;
mod report;
mod route;
mod run;
mod schedule;
#[cfg(test)]
mod schemas;
mod score;
mod stats;
mod strategy;
mod summary;
#[cfg(test)]
mod testing;
mod text;
mod track;

use std::ffi::OsString;

pub use cli::Exit;

/// Runs one `bench` command, given the arguments that follow the program's name.
///
/// It prints as the binary does, and blocks: call it outside any asynchronous runtime.
/// Commands that ask a model or drive a browser take over Ctrl-C and SIGTERM for the whole process.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Exit {
    cli::main(std::iter::once("bench".into()).chain(arguments.into_iter().map(Into::into)))
}
