//! A model drives Chromium: the model proposes, the harness decides.
//!
//! Knows nothing of runs, journals or scores. It asks and records through a [`Host`].

mod access;
mod action;
mod briefing;
mod computer;
mod conversation;
mod drive;
pub mod freeze;
mod guard;
mod page;
mod perform;
mod pool;
mod secret;
pub mod site;
mod tools;
mod turn;

pub use access::{Identity, SignIn};
pub use briefing::Briefing;
pub use drive::drive;
pub use pool::{BrowserSlot, Pool};
pub use secret::Account;
pub use site::Site;

use crate::browser::View;
use crate::browsing::trace::{Outgoing, Ruling, Step};
use crate::digest::Digest;
use crate::geometry::Size;
use crate::protocol::{Reply, Request, SafetyCheck};

pub const SCREEN: Size = Size::new(1280, 800);
const VIEW: View = View::new(SCREEN.width, SCREEN.height);

pub const DEFAULT_STEPS: u32 = 50;

/// Whoever pays for the model and keeps the record.
pub trait Host {
    /// `None` if no reply is to be had, which ends the trial unfinished.
    async fn ask(&self, request: &Request) -> Option<Reply>;

    /// Stores a screenshot under its hash.
    fn keep(&self, hash: Digest, png: &[u8]);

    fn record(&self, step: Step);

    fn note(&self, aside: &Aside);
}

/// What happened outside the model's steps.
#[derive(Default)]
pub struct Aside {
    pub rulings: Vec<Ruling>,
    /// The requests of checked pages that got a server's error before the model acted, in words.
    pub broken_requests: Vec<String>,
}

/// Whoever decides on a write: a person, or a task's script.
pub trait Operator {
    async fn confirms(&self, request: &Outgoing) -> bool;

    /// Whether it would still confirm a write that comes between two actions.
    fn awaits_write(&self) -> bool {
        false
    }

    /// Whether these actions may be carried out although the provider warns of them. Any write that
    /// they cause must still be confirmed.
    async fn accepts_risk(&self, check: &SafetyCheck, actions: &[String]) -> bool;
}
