//! Makes a task's checks in the browser.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::opening::HARNESS_WAITS;
use super::{Page, SETTLE_TIME};
use crate::agent::access::SignIn;
use crate::agent::site::SiteFault;
use crate::browsing::{Check, Finding};
use crate::protocol::Cause;
use crate::text::excerpt;
use crate::track::same_value;

/// What `check.js` answers.
#[derive(Deserialize)]
struct Sight {
    /// Absent if the selector is not valid.
    is_there: Option<bool>,
}

impl Page<'_> {
    /// After the model's last step. The page that it left open is checked before any other is opened.
    pub async fn make_checks(&self) -> Result<Vec<Finding>> {
        let Some(judged) = &self.guard.access.judged else { return Ok(Vec::new()) };
        self.activity.wait_by(HARNESS_WAITS);
        self.rest().await;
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
            self.open_for_check(&self.guard.access.home.join(path)?).await?;
        }
        let found = self.miss(check, is_early).await?;
        self.check_site()?;
        let scrub = |text: &str| self.guard.access.scrub(text);
        let holds = found.is_none();
        Ok(Finding {
            check: scrub(&check.to_string()),
            holds,
            found: excerpt(&scrub(&found.unwrap_or_default()), 300),
        })
    }

    /// A login page would show that anything is absent.
    async fn open_for_check(&self, url: &Url) -> Result<()> {
        let mut status = self.load(url).await?;
        if self.guard.access.sign_in == SignIn::Never {
            return Ok(());
        }
        if (matches!(status, 401 | 403) || self.was_redirected_from(url).await?)
            && self.sign_in_if_asked().await?
        {
            status = self.load(url).await?;
        }
        match status {
            401 | 403 => {
                Err(SiteFault::new(Cause::SignInFailed, format!("{url} gives HTTP {status}")).into())
            }
            _ => Ok(()),
        }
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
        let address = Url::parse(&self.address().await?)?;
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
        let thrown = |reply: &Value| {
            let details = reply.get("exceptionDetails")?;
            let said = details["exception"]["description"].as_str().or(details["text"].as_str());
            Some(said.and_then(|said| said.lines().next()).unwrap_or("an error").to_owned())
        };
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
