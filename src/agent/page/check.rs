//! Makes a task's checks in the browser.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::opening::HARNESS_WAITS;
use super::{Page, SETTLE_TIME};
use crate::agent::access::SignIn;
use crate::agent::guard::WriteCause;
use crate::agent::site::SiteFault;
use crate::agent::{Aside, Operator};
use crate::browser::{ScriptError, thrown};
use crate::browsing::trace::{Decision, Ruling};
use crate::browsing::{Check, Finding};
use crate::protocol::Cause;
use crate::text::excerpt;
use crate::track::same_value;

/// For a write that the page puts off, as an autosave does.
const LATE_WRITE_TIME: Duration = Duration::from_secs(2);

/// What the checks have met so far.
#[derive(Default)]
pub(super) struct Checked {
    /// Each checked page as it was before the model acted.
    before: HashMap<Url, Earlier>,
    aside: Aside,
}

#[derive(Clone)]
struct Earlier {
    has_password_form: bool,
    script_errors: Vec<ScriptError>,
}

/// What `check.js` answers.
#[derive(Deserialize)]
struct Sight {
    /// Absent if the selector is not valid.
    is_there: Option<bool>,
}

impl Page<'_> {
    /// After the model's last step. The page that it left open is checked before any other is opened.
    pub async fn make_checks(&self, operator: &impl Operator) -> Result<Vec<Finding>> {
        let Some(judged) = &self.guard.access.judged else { return Ok(Vec::new()) };
        self.activity.wait_by(HARNESS_WAITS);
        self.rest().await;
        let deadline = Instant::now() + LATE_WRITE_TIME;
        while self.guard.write_cause.get() == WriteCause::EarlierAction
            && operator.awaits_write()
            && Instant::now() < deadline
        {
            tokio::time::sleep(Duration::from_millis(100)).await;
            self.rest().await;
        }
        self.guard.write_cause.set(WriteCause::NoAction);
        self.note_rulings();
        self.check_site()?;
        let mut checks = Vec::from_iter(&judged.checks);
        checks.sort_by_key(|check| check.goto.is_some());
        let mut findings = Vec::new();
        for check in checks {
            findings.push(self.check(check, false).await?);
        }
        Ok(findings)
    }

    /// `is_early` says that the model has not acted yet.
    pub(super) async fn check(&self, check: &Check, is_early: bool) -> Result<Finding> {
        if let Some(path) = &check.goto {
            self.open_for_check(&self.guard.access.home.join(path)?, is_early).await?;
        }
        let found = self.miss(check, is_early).await?;
        self.check_site()?;
        // A page that loads its data by POST is empty without it, which is no finding about the model.
        let is_doubtful = !is_early && (found.is_some() || check.absent);
        let stopped = check.goto.as_ref().and_then(|_| self.note_rulings());
        if let Some(Ruling { request, .. }) = stopped.filter(|_| is_doubtful) {
            let (method, url) = (request.method, excerpt(&request.url, 120));
            let message = format!(
                "the page of a check sends {method} {url}, which no rule marks as `read` or `forbidden`"
            );
            return Err(SiteFault::new(Cause::FaultyTask, message).into());
        }
        let scrub = |text: &str| self.guard.access.scrub(text);
        let holds = found.is_none();
        Ok(Finding {
            check: scrub(&check.to_string()),
            holds,
            found: excerpt(&scrub(&found.unwrap_or_default()), 300),
        })
    }

    /// A login page, or one that could not load its data, would show that anything is absent.
    async fn open_for_check(&self, url: &Url, is_early: bool) -> Result<()> {
        self.note_rulings();
        let before = self.checked.borrow().before.get(url).cloned();
        let stays_signed_out = self.guard.access.sign_in == SignIn::Never;
        if stays_signed_out {
            self.load(url).await?;
        } else {
            self.load_signed_in(url, before.as_ref().is_some_and(|before| !before.has_password_form)).await?;
        }
        let mut script_errors = self.activity.take_script_errors();
        // Where signing in is the model's job, being refused is a finding.
        script_errors.retain(|error| !(stays_signed_out && error.is_refusal()));
        if is_early {
            let has_password_form = self.password_form().await?.is_some();
            let mut checked = self.checked.borrow_mut();
            let broken = script_errors.iter().filter(|error| !error.is_refusal());
            checked
                .aside
                .broken_requests
                .extend(broken.map(|error| self.guard.access.scrub(&error.to_string())));
            checked.before.insert(url.clone(), Earlier { has_password_form, script_errors });
        } else if let Some(error) = script_errors
            .iter()
            .find(|error| before.as_ref().is_none_or(|before| !before.script_errors.contains(error)))
        {
            return Err(SiteFault::new(
                Cause::SiteDown,
                format!("the page of a check could not load: {error}"),
            )
            .into());
        }
        Ok(())
    }

    /// Keeps the guard's latest rulings, and gives a script's write that it stopped.
    fn note_rulings(&self) -> Option<Ruling> {
        let rulings = self.guard.take_rulings();
        let write = rulings.iter().find(|it| it.decision == Decision::Unarmed && !it.in_background).cloned();
        self.checked.borrow_mut().aside.rulings.extend(rulings);
        write
    }

    /// What the checks have met since the last call.
    pub fn take_aside(&self) -> Aside {
        std::mem::take(&mut self.checked.borrow_mut().aside)
    }

    /// What is found instead, if the check does not hold.
    async fn miss(&self, check: &Check, is_early: bool) -> Result<Option<String>> {
        if let Some(selector) = &check.wait_for {
            // The first page is not the one that the model will leave, so there is nothing to wait for.
            let deadline =
                Instant::now() + if is_early && check.goto.is_none() { Duration::ZERO } else { SETTLE_TIME };
            while !self.shows(Some(selector), None).await? {
                match &check.goto {
                    _ if Instant::now() < deadline => tokio::time::sleep(Duration::from_millis(100)).await,
                    Some(path) => {
                        let message = format!("{path} never showed `{selector}`, which `wait_for` names");
                        return Err(SiteFault::new(Cause::FaultyTask, message).into());
                    }
                    None => return Ok(Some(format!("it never showed `{selector}`"))),
                }
            }
        }
        // Every condition is tried, so that a faulty one shows before the model is asked.
        let mut misses = Vec::new();
        if (check.selector.is_some() || check.text.is_some())
            && self.shows(check.selector.as_deref(), check.text.as_deref()).await? == check.absent
        {
            misses.push(if check.absent { "it is there" } else { "it is not there" }.to_owned());
        }
        let address = self.url().await?;
        misses.extend((!check.fits_address(&address)).then(|| format!("the address is {address}")));
        if let Some(script) = &check.script {
            misses.extend(match (self.run_script(script).await?, &check.value) {
                (Err(thrown), _) => Some(format!("the script threw {thrown}")),
                (Ok(given), Some(wanted)) => {
                    (!same_value(wanted, &given)).then(|| format!("it gives {given}"))
                }
                (Ok(given), None) => (!is_truthy(&given)).then(|| format!("it gives {given}")),
            });
        }
        Ok((!misses.is_empty()).then(|| misses.join(", and ")))
    }

    async fn shows(&self, selector: Option<&str>, text: Option<&str>) -> Result<bool> {
        let mut is_there = false;
        for frame in self.frames().await? {
            let sight: Sight =
                self.call_in(&frame, include_str!("check.js"), json!([selector, text])).await?;
            is_there |= sight.is_there.ok_or_else(|| {
                SiteFault::new(
                    Cause::FaultyTask,
                    format!("`{}` is not a CSS selector", selector.unwrap_or_default()),
                )
            })?;
        }
        Ok(is_there)
    }

    /// Runs the user's script as the page. The inner error is what it threw.
    pub(super) async fn run_script(&self, script: &str) -> Result<Result<Value, String>> {
        // A block keeps its names from the page's, and from its own second run.
        let script = format!("{{\n{script}\n}}");
        let source = json!({ "expression": script, "sourceURL": "", "persistScript": false });
        if let Some(error) = thrown(&self.tab.send("Runtime.compileScript", source).await?) {
            return Err(SiteFault::new(
                Cause::FaultyTask,
                format!("a script is not valid JavaScript: {error}"),
            )
            .into());
        }
        let params = json!({ "expression": script, "awaitPromise": true });
        let reply = self.tab.send("Runtime.evaluate", params).await?;
        if let Some(error) = thrown(&reply) {
            return Ok(Err(error));
        }
        let result = &reply["result"];
        if result["type"] == "function" {
            let message = "a script gives a function; write an expression, without `() =>`".into();
            return Err(SiteFault::new(Cause::FaultyTask, message).into());
        }
        let Some(object) = result.get("objectId") else { return Ok(Ok(result["value"].clone())) };
        // An element has no value that could be sent, and is still truthy.
        let as_json = "function () { return JSON.parse(JSON.stringify(this instanceof Node ? {} : this)) }";
        let params = json!({ "objectId": object, "functionDeclaration": as_json, "returnByValue": true });
        let mut reply = self.tab.send("Runtime.callFunctionOn", params).await?;
        Ok(thrown(&reply).map_or_else(|| Ok(reply["result"]["value"].take()), Err))
    }
}

fn is_truthy(value: &Value) -> bool {
    !(value.is_null() || *value == false || *value == "" || value.as_f64() == Some(0.0))
}
