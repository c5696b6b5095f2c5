//! A site at an address that the user gives. The guard always enforces there.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;
use futures_util::future::LocalBoxFuture;

use super::{Evidence, Resetter, Site};
use crate::agent::Operator;
use crate::agent::access::{Access, Identity, Judged, SignIn};
use crate::browser::proxy;
use crate::browsing::trace::Outgoing;
use crate::browsing::{OwnSite, Write};
use crate::protocol::SafetyCheck;

pub struct UserSite {
    access: Access,
    reset: Option<Rc<Resetter>>,
}

impl UserSite {
    /// `needs_answer` says whether the task is also judged by the model's answer.
    pub fn new(
        site: &OwnSite,
        start: &str,
        needs_answer: bool,
        identity: Rc<Identity>,
        sign_in: SignIn,
    ) -> Result<Self> {
        let mut policy = site.policy.clone();
        policy.allow(&site.url)?;
        let addresses = policy.origins.iter().filter_map(proxy::address);
        let judged = Judged { checks: site.checks.clone(), needs_answer };
        let access = Access {
            home: site.url.clone(),
            start: site.page(start)?,
            destinations: addresses.map(|address| (address.clone(), address)).collect(),
            policy,
            identity,
            sign_in,
            prepare: site.prepare.clone(),
            judged: (needs_answer || !site.checks.is_empty()).then_some(judged),
            observes_only: false,
        };
        Ok(Self { access, reset: None })
    }

    pub fn reset_by(self, reset: Option<Rc<Resetter>>) -> Self {
        Self { reset, ..self }
    }
}

impl Site for UserSite {
    fn start(&self) -> LocalBoxFuture<'_, Result<Access>> {
        Box::pin(async {
            if let Some(reset) = &self.reset {
                reset.run(&self.access.identity.secrets).await?;
            }
            Ok(self.access.clone())
        })
    }

    /// Its state is out of sight, so its checks are all the evidence there is.
    fn evidence(&self) -> Evidence {
        Evidence::default()
    }
}

/// The operator of a benchmark on such a site: confirms the writes that the task lists.
pub struct ListedWrites<'a>(RefCell<Vec<(&'a Write, u32)>>);

impl<'a> ListedWrites<'a> {
    pub fn new(site: &'a OwnSite) -> Self {
        Self(RefCell::new(site.confirm.iter().map(|write| (write, write.times())).collect()))
    }
}

impl Operator for ListedWrites<'_> {
    async fn accepts_risk(&self, check: &SafetyCheck, _: &[String]) -> bool {
        !check.warns_of_injection() && self.awaits_write()
    }

    fn awaits_write(&self) -> bool {
        self.0.borrow().iter().any(|(_, left)| *left > 0)
    }

    async fn confirms(&self, request: &Outgoing) -> bool {
        let mut writes = self.0.borrow_mut();
        let found = writes.iter_mut().find(|(write, left)| *left > 0 && write.matches(request));
        found.map(|(_, left)| *left -= 1).is_some()
    }
}
