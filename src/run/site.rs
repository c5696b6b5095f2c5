//! The user's site of a run: who signs in there, how it is reset, and whose turn it is.

use std::cell::Cell;
use std::fs::{File, TryLockError};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::sync::{Mutex, MutexGuard};

use crate::agent::site::{Resetter, UserSite};
use crate::agent::{Account, Identity, SignIn};
use crate::browser::StorageState;
use crate::browsing::{OwnSite, Setup, SiteControls};
use crate::corpus::{Corpus, Store};
use crate::digest::Digest;
use crate::error::hinted;
use crate::route::Keys;

/// After so many trials in a row that the site has failed, the rest are left for a later command.
const MOST_FAULTS: u32 = 10;

pub struct SharedSite {
    controls: Arc<SiteControls>,
    identity: Rc<Identity>,
    reset: Option<Rc<Resetter>>,
    turn: Mutex<()>,
    faults_in_a_row: Cell<u32>,
}

/// While it is held, no other trial of this machine works on the site.
pub(super) struct Turn<'a> {
    _in_process: MutexGuard<'a, ()>,
    _on_machine: Option<File>,
}

/// The sites of a corpus's tasks, unless they are built in.
pub(super) fn of_cases(corpus: &Corpus) -> impl Iterator<Item = &OwnSite> {
    corpus.cases.iter().filter_map(|case| case.setup()?.site.as_deref())
}

/// A run stores its cases, and sends their goals to models.
pub(super) fn refuse_secrets(corpus: &Corpus, keys: &Keys) -> Result<()> {
    let Store::Tasks(controls) = &corpus.store else { return Ok(()) };
    // One that cannot be read is reported later, if trials are left.
    let storage = controls.storage_state.as_deref().and_then(|file| StorageState::read(file).ok());
    let identity = Identity::new(Account::load(keys)?, storage)?;
    corpus.cases.iter().try_for_each(|case| {
        let what = format!("{}: `{}`", controls.file.display(), case.scene());
        let case = serde_json::to_value(case)?;
        crate::text::strings_in(&case).iter().try_for_each(|text| identity.refuse_secrets_in(&what, text))
    })
}

impl SharedSite {
    /// Reaches nothing yet. `secrets` are the keys of the run's routes.
    pub(super) fn new(
        corpus: &Corpus,
        keys: &Keys,
        secrets: Vec<String>,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let Store::Tasks(controls) = &corpus.store else {
            return Err(hinted(
                "these tasks are on your own site, and this copy of them does not say how to reset it",
                "name their tasks file as the corpus",
            ));
        };
        let file = || controls.file.display().to_string();
        let storage =
            controls.storage_state.as_deref().map(StorageState::read).transpose().with_context(file)?;
        let policy = of_cases(corpus).next().and_then(|site| site.policy.warning());
        warnings.extend(
            storage.as_ref().and_then(StorageState::warning).into_iter().chain(policy).map(Into::into),
        );
        let reset = controls
            .reset
            .as_ref()
            .map(|reset| Resetter::new(reset, controls, keys.allows_commands, secrets));
        Ok(Self {
            controls: Arc::clone(controls),
            identity: Rc::new(Identity::new(Account::load(keys)?, storage)?),
            reset: reset.transpose().with_context(file)?.map(Rc::new),
            turn: Mutex::new(()),
            faults_in_a_row: Cell::new(0),
        })
    }

    pub(super) fn is_isolated(&self) -> bool {
        self.controls.isolated
    }

    /// `None` at once if trials are isolated.
    pub(super) async fn turn(&self) -> Option<Turn<'_>> {
        if self.is_isolated() {
            return None;
        }
        let in_process = self.turn.lock().await;
        let origin = Digest::of(self.controls.url.origin().ascii_serialization());
        let path = std::env::temp_dir().join(format!("bench-site-{}.lock", origin.short()));
        // Reading is enough for a lock, and works for a file that another user has made.
        let file = File::create_new(&path).or_else(|_| File::open(&path)).ok();
        while let Some(Err(TryLockError::WouldBlock)) = file.as_ref().map(File::try_lock) {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        Some(Turn { _in_process: in_process, _on_machine: file })
    }

    pub(super) fn for_trial(&self, setup: &Setup, site: &OwnSite, needs_answer: bool) -> Result<UserSite> {
        let sign_in = if setup.signed_out { SignIn::Never } else { SignIn::First };
        let site = UserSite::new(site, &setup.start, needs_answer, Rc::clone(&self.identity), sign_in)?;
        Ok(site.reset_by(self.reset.clone()))
    }

    /// Notes whether the site has failed a trial, and says whether it has failed too many.
    pub(super) fn is_hopeless(&self, has_failed: bool) -> bool {
        self.faults_in_a_row.set(if has_failed { self.faults_in_a_row.get() + 1 } else { 0 });
        self.faults_in_a_row.get() >= MOST_FAULTS
    }
}
