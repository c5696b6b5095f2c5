//! Brings a fresh tab to the page at which the task begins, or says why the task cannot begin.

use anyhow::Result;
use serde_json::{Value, json};
use url::Url;

use super::{Mistake, Page};
use crate::agent::access::SignIn;
use crate::agent::guard::WriteCause;
use crate::agent::site::SiteFault;
use crate::browser::WaitRules;
use crate::protocol::Cause;

/// No model can tell the harness that a page is still loading, so it waits for the page's requests.
pub(super) const HARNESS_WAITS: WaitRules =
    WaitRules { other: super::WAIT_RULES.document_or_write, ..super::WAIT_RULES };

impl Page<'_> {
    pub(super) async fn open(&self) -> Result<()> {
        let access = self.guard.access;
        let downloads = json!({ "behavior": "deny", "browserContextId": self.tab.context });
        self.browser.send("Browser.setDownloadBehavior", downloads).await?;
        if let Some(storage) = &access.identity.storage {
            storage.set_cookies(self.tab).await?;
            storage.fill_origins(self.tab).await?;
        }
        let Some(judged) = &access.judged else { return self.open_start().await };
        self.activity.wait_by(HARNESS_WAITS);
        if access.sign_in == SignIn::First && access.identity.account.is_some() {
            self.load(&access.home.join(access.policy.login.path.as_deref().unwrap_or_default())?).await?;
            self.sign_in_if_asked().await?;
        }
        let (elsewhere, here): (Vec<_>, Vec<_>) =
            judged.checks.iter().partition(|check| check.goto.is_some());
        let mut findings = Vec::new();
        for check in elsewhere {
            findings.push(self.check(check, true).await?);
        }
        self.forget_pages().await?;
        self.open_start().await?;
        if let Some(script) = &access.prepare {
            self.run_script(&format!("{script}\n;null")).await?.map_err(|thrown| {
                SiteFault::new(Cause::FaultyTask, format!("the script in `prepare` failed: {thrown}"))
            })?;
            self.settle().await?;
        }
        for check in here {
            findings.push(self.check(check, true).await?);
        }
        if !judged.needs_answer && findings.iter().all(|finding| finding.holds) {
            let checks = Vec::from_iter(findings.into_iter().map(|finding| finding.check)).join("; ");
            let message = format!("the check already holds before the model acts: {checks}");
            return Err(SiteFault::new(Cause::CheckAlreadyHolds, message).into());
        }
        self.tab.send("Page.resetNavigationHistory", json!({})).await?;
        self.activity.wait_by(super::WAIT_RULES);
        Ok(())
    }

    /// Leaves nothing of the checks' pages for the model to find.
    async fn forget_pages(&self) -> Result<()> {
        if self.address().await?.starts_with("http") {
            self.tab.goto("about:blank").await?;
        }
        self.activity.forget_requests();
        drop((self.take_remarks(), self.guard.take_rulings()));
        Ok(())
    }

    async fn open_start(&self) -> Result<()> {
        let access = self.guard.access;
        let mut status = self.load(&access.start).await?;
        // A form at the address itself may be what the task is about.
        let is_turned_away = matches!(status, 401 | 403) || self.was_redirected_from(&access.start).await?;
        let has_only_storage = access.identity.storage.is_some() && access.identity.account.is_none();
        let must_be_signed_in = match access.sign_in {
            SignIn::First => true,
            SignIn::ForChecks => has_only_storage,
            SignIn::Never => false,
        };
        if must_be_signed_in && is_turned_away && self.sign_in_if_asked().await? {
            self.forget_pages().await?;
            status = self.load(&access.start).await?;
        }
        match status {
            ..=399 => Ok(()),
            401 | 403 if self.shows_login_form().await? => Ok(()),
            401 | 403 => {
                Err(SiteFault::new(Cause::SignInFailed, format!("{} gives HTTP {status}", access.start))
                    .into())
            }
            _ => Err(SiteFault::new(
                Cause::SiteDown,
                format!("cannot open {}: it gives HTTP {status}", access.start),
            )
            .into()),
        }
    }

    /// Opens a page for the harness, and gives its status.
    pub(super) async fn load(&self, url: &Url) -> Result<u16> {
        // From a blank page, a load that is refused or comes to nothing cannot pass for the page before it.
        if self.address().await?.starts_with("http") {
            self.tab.goto("about:blank").await?;
            self.activity.forget_requests();
        }
        self.go(url).await?;
        self.settle().await?;
        self.check_site()?;
        let status = "() => performance.getEntriesByType('navigation')[0]?.responseStatus ?? 0";
        let status = self.call(status, Value::Null).await?;
        if status >= 500 {
            return Err(SiteFault::down(format!("{url} gives HTTP {status}")).into());
        } else if status >= 400 || self.address().await?.starts_with("http") {
            return Ok(status);
        }
        let Some(ruling) = self.guard.take_rulings().into_iter().rfind(|ruling| ruling.was_stopped()) else {
            return Err(
                SiteFault::new(Cause::SiteDown, format!("cannot open {url}: it gives no page")).into()
            );
        };
        // Most often that is the site's single sign-on.
        let message = format!("cannot open {url}: {} was {ruling}", ruling.request.url);
        Err(SiteFault::new(Cause::SignInFailed, message).into())
    }

    pub(super) async fn was_redirected_from(&self, url: &Url) -> Result<bool> {
        let here = Url::parse(&self.address().await?)?;
        let page = |url: &Url| {
            (url.origin(), url.path().trim_end_matches('/').to_owned(), url.fragment().map(str::to_owned))
        };
        Ok(page(&here) != page(url))
    }

    /// Fills in the login form, if the page shows one, and says whether it did.
    pub(super) async fn sign_in_if_asked(&self) -> Result<bool> {
        if !self.shows_login_form().await? {
            return Ok(false);
        }
        let here = self.address().await?;
        let fault =
            |why: &str| SiteFault::new(Cause::SignInFailed, format!("{here} asks for a login: {why}"));
        let Some(account) = &self.guard.access.identity.account else {
            let has_storage = self.guard.access.identity.storage.is_some();
            return Err(fault(if has_storage {
                "the storage state does not sign in"
            } else {
                "no account is set"
            })
            .into());
        };
        let signed_in = self.submit_login(account).await;
        self.guard.write_cause.set(WriteCause::NoAction);
        self.check_site()?;
        match signed_in.map_err(anyhow::Error::downcast::<Mistake>) {
            Ok(()) => Ok(true),
            Err(Ok(_)) => Err(fault("the site did not accept the account").into()),
            Err(Err(other)) => Err(other),
        }
    }

    /// Fails if a request has shown that the site is down.
    pub fn check_site(&self) -> Result<(), SiteFault> {
        self.activity.take_outage().map_or(Ok(()), |why| Err(SiteFault::down(why)))
    }
}
