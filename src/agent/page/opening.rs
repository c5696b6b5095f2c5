//! Brings a fresh tab to the page at which the task begins, or says why the task cannot begin.

use anyhow::Result;
use serde_json::{Value, json};
use url::Url;

use super::Page;
use crate::agent::access::{Judged, SignIn};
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
        let mut restoring = None;
        if let Some(storage) = &access.identity.storage {
            storage.set_cookies(self.tab).await?;
            restoring = storage.fill_origins(self.tab, None).await?.map(|script| (storage, script));
        }
        match &access.judged {
            Some(judged) => self.open_for_judging(judged).await?,
            None => self.open_start().await?,
        }
        // Restoring this origin again would bring back what the model removes.
        if let Some((storage, script)) = restoring {
            self.tab.send("Page.removeScriptToEvaluateOnNewDocument", script).await?;
            storage.fill_origins(self.tab, Some(&self.url().await?.origin().ascii_serialization())).await?;
        }
        Ok(())
    }

    async fn open_for_judging(&self, judged: &Judged) -> Result<()> {
        let access = self.guard.access;
        self.activity.wait_by(HARNESS_WAITS);
        if access.sign_in == SignIn::First {
            self.sign_in_first().await?;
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
        let has_only_storage = access.identity.storage.is_some() && access.identity.account.is_none();
        let must_be_signed_in = match access.sign_in {
            SignIn::First => true,
            SignIn::ForChecks => has_only_storage,
            SignIn::Never => false,
        };
        let status = match must_be_signed_in {
            true => self.load_signed_in(&access.start, false).await?,
            false => self.load(&access.start).await?,
        };
        self.guard.forget_login();
        match status {
            ..=399 => Ok(()),
            401 | 403 if self.password_form().await?.is_some() => Ok(()),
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
        self.activity.take_script_errors();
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

    /// Fails if a request has shown that the site is down.
    pub fn check_site(&self) -> Result<(), SiteFault> {
        self.activity.take_outage().map_or(Ok(()), |why| Err(SiteFault::down(why)))
    }
}
