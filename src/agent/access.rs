//! What a browser needs to work on a site that has been started, and the limits that it works within.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use url::Url;

use super::secret::{Account, PASSWORD, Secrets};
use crate::browser::StorageState;
use crate::browser::proxy::Address;
use crate::browsing::{Check, Policy};
use crate::error::hinted;

#[derive(Clone)]
pub struct Access {
    /// The page that checks' paths are relative to, and at which the harness looks for a login form.
    pub home: Url,
    /// The page at which the task begins.
    pub start: Url,
    pub policy: Policy,
    pub identity: Rc<Identity>,
    pub sign_in: SignIn,
    /// JavaScript that runs in the first page before the model sees it.
    pub prepare: Option<String>,
    /// `None` if nothing judges the task by its pages or its answer.
    pub judged: Option<Judged>,
    /// The addresses that the browser can reach, each with where a connection to it really goes.
    pub destinations: HashMap<Address, Address>,
    /// The guard rules on each request and stops none.
    pub observes_only: bool,
}

#[derive(Clone)]
pub struct Judged {
    pub checks: Vec<Check>,
    /// If so, the task cannot be passed by doing nothing, even if all the checks hold at its start.
    pub needs_answer: bool,
}

/// When the harness signs in without the model asking for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SignIn {
    Never,
    /// If a check's page asks for it.
    ForChecks,
    /// Then too, and before the task begins.
    First,
}

/// Who the browser is to the site.
#[derive(Default)]
pub struct Identity {
    pub(super) account: Option<Account>,
    pub(super) storage: Option<StorageState>,
    pub secrets: Secrets,
}

impl Identity {
    pub fn new(account: Option<Account>, storage: Option<StorageState>) -> Result<Self> {
        let secrets =
            Secrets::new(account.as_ref(), storage.iter().flat_map(StorageState::credentials).collect())?;
        Ok(Self { account, storage, secrets })
    }

    /// For what the user wrote, and a model is sent or a run stores.
    pub fn refuse_secrets_in(&self, what: &str, text: &str) -> Result<()> {
        if self.secrets.is_in(text) {
            return Err(hinted(
                format!("{what} holds the value of {PASSWORD}, or a token of the login"),
                "leave it out, since bench signs in by itself; if the password is a common word, change the password",
            ));
        }
        Ok(())
    }
}

impl Access {
    /// The text without the password and the login's tokens.
    pub fn scrub(&self, text: &str) -> String {
        self.identity.secrets.scrub(text)
    }
}
