//! Where a task is carried out. Each kind of site is one module here, and no other code asks
//! which kind it has.

pub mod back_office;
mod reset;
mod user_site;

use std::collections::BTreeMap;

use anyhow::Result;
use futures_util::future::LocalBoxFuture;
use serde_json::Value;

pub use back_office::BackOffice;
pub use reset::Resetter;
pub use user_site::{ListedWrites, UserSite};

use super::access::Access;
use crate::protocol::Cause;

/// One value serves one trial.
pub trait Site {
    /// Brings the site into the state in which the task begins.
    fn start(&self) -> LocalBoxFuture<'_, Result<Access>>;

    /// Called after the model's last step.
    fn evidence(&self) -> Evidence;
}

/// What a site can tell of a task's end, whatever the model claims.
#[derive(Default)]
pub struct Evidence {
    /// How the site's state differs from the one it started in.
    pub changes: BTreeMap<String, Value>,
    /// The requests that reached it.
    pub received: Vec<String>,
}

/// Why a trial says nothing about the model: the fault is the site's, or the task's.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct SiteFault {
    pub cause: Cause,
    pub message: String,
}

impl SiteFault {
    pub(super) fn new(cause: Cause, message: String) -> Self {
        Self { cause, message }
    }

    pub(super) fn down(why: String) -> Self {
        Self::new(Cause::SiteDown, format!("the site is down: {why}"))
    }
}
