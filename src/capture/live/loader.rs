//! One logged-in tab, which brings each page to rest.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use chromiumoxide::cdp::browser_protocol::browser::BrowserContextId;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::job::Job;
use super::outline::Outline;
use super::source::{Source, bare_path, check_media_type};
use super::steps::{State, Step};
use super::storybook;
use crate::browser::{Activity, Browser, Tab, View, WaitRules, could_be_token};
use crate::capture::probe::Probe;
use crate::corpus::picture;
use crate::error::hinted;

/// A page is still when it looks as it did this long ago, and no request is open.
const STILL_FOR: Duration = Duration::from_millis(600);
const ASK_EVERY: Duration = Duration::from_millis(50);

/// A request that is open for longer is taken to be a long poll, and is not waited for.
const LONG_POLL: Duration = Duration::from_secs(8);
const WAIT_RULES: WaitRules = WaitRules {
    navigation: Duration::ZERO,
    document_or_write: LONG_POLL,
    stream: Duration::ZERO,
    other: LONG_POLL,
    accepts_dialogs: false,
};

/// Shorter cookies are settings, such as `dark`, and blotting them out would spoil the page.
const SHORTEST_COOKIE: usize = 8;

/// Session storage belongs to one tab, so a login that is kept there is copied to the others.
const FILL_SESSION: &str =
    "([origin, items]) => { if (origin === location.origin) for (const [key, value] of items)
    if (sessionStorage.getItem(key) === null) sessionStorage.setItem(key, value); }";

/// An error's page may be of any type, and its status says more.
const MEDIA_TYPE: &str =
    "performance.getEntriesByType('navigation')[0]?.responseStatus >= 400 ? '' : document.contentType";

pub struct Loader<'a> {
    job: &'a Job,
    pub tab: Tab,
    activity: Activity,
    secrets: BTreeSet<String>,
    /// The selectors of `--hide` and `--mask` that have matched something.
    pub matched: BTreeSet<String>,
    /// How many pages this tab has loaded.
    pub pages: usize,
}

/// What further tabs need to share the first one's login.
pub struct Login {
    context: BrowserContextId,
    secrets: BTreeSet<String>,
    session_storage: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Arrival {
    status: u16,
    address: Url,
    asks_for_password: bool,
}

impl<'a> Loader<'a> {
    async fn new(tab: Tab, job: &'a Job, secrets: BTreeSet<String>) -> Result<Self> {
        job.storage.fill_origins(&tab, None).await?;
        let activity = Activity::follow(&tab, WAIT_RULES).await?;
        Ok(Self { job, tab, activity, secrets, matched: BTreeSet::new(), pages: 0 })
    }

    pub async fn log_in(browser: &Browser, job: &'a Job) -> Result<(Self, Login)> {
        let tab = browser.tab(job.views[0]).await?;
        let downloads = json!({ "behavior": "deny", "browserContextId": tab.context });
        browser.send("Browser.setDownloadBehavior", downloads).await?;
        let probe = Probe::attach(&tab).await?;
        for selector in job.hide.iter().chain(&job.mask).chain(job.steps.selectors()) {
            if !probe.call::<bool>("isSelector", json!([selector])).await? {
                return Err(hinted(
                    format!("`{selector}` is not a CSS selector"),
                    r#"correct it; a step can also name an element as { text = "Save" } or { role = "button", text = "Save" }"#,
                ));
            }
        }
        job.storage.set_cookies(&tab).await?;
        let mut loader = Self::new(tab, job, job.storage.tokens().map(String::from).collect()).await?;
        let mut session_storage = None;
        if !job.steps.login.is_empty() {
            loader.follow("[[login]]", &job.steps.login).await?;
            // Leaving at once would cancel the request that logs in.
            tokio::time::sleep(STILL_FOR).await;
            loader.await_quiet(Instant::now() + job.timeout).await;
            let stored = "[location.origin, Object.entries(sessionStorage)]";
            session_storage = loader.tab.evaluate(None, stored).await.ok();
        }
        let login =
            Login { context: loader.tab.context.clone(), secrets: loader.secrets.clone(), session_storage };
        Ok((loader, login))
    }

    pub async fn beside(browser: &Browser, job: &'a Job, login: &Login) -> Result<Self> {
        let tab = browser.tab_in(login.context.clone(), job.views[0]).await?;
        if let Some(stored) = &login.session_storage {
            let source = format!("({FILL_SESSION})({stored})");
            tab.send("Page.addScriptToEvaluateOnNewDocument", json!({ "source": source })).await?;
        }
        Self::new(tab, job, login.secrets.clone()).await
    }

    /// Leaves the page still, with its scripts stopped.
    pub async fn open(&mut self, source: &Source, state: Option<&State>, view: View) -> Result<()> {
        self.load(source, view).await?;
        let own = state.map_or(&[][..], |state| &state.steps);
        self.follow("its step", own).await?;
        // The pointer is put away, so that nothing is drawn as hovered, unless a step asks for that.
        if !self.job.steps.step.iter().chain(own).any(Step::hovers) {
            self.tab.hover([-1.0, -1.0]).await?;
        }
        let look = async |loader: &mut Self| {
            loader.prepare().await?;
            loader.tab.screenshot().await
        };
        self.settle(look, |before, now| before == now, describe_changes).await?;
        self.stop_scripts(true).await?;
        self.prepare().await?;
        self.arrival(source, state.is_some()).await.map(drop)
    }

    /// A page's links and layout, and the address at which it arrived. It takes no screenshot.
    pub async fn outline(&mut self, source: &Source) -> Result<(Url, Outline)> {
        self.load(source, self.job.views[0]).await?;
        let look = async |loader: &mut Self| {
            let covered = Vec::from_iter(loader.job.hide.iter().chain(&loader.job.mask));
            Probe::attach(&loader.tab).await?.call("outline", json!([covered])).await
        };
        let mut outline =
            self.settle(look, Outline::is_like, |_, _| "its layout keeps changing".into()).await?;
        self.stop_scripts(true).await?;
        self.note_secrets().await?;
        // An address becomes a scene's name.
        let secrets = || self.secrets.iter().filter(|secret| secret.len() >= SHORTEST_COOKIE);
        outline.links.retain(|link| !secrets().any(|secret| link.url.path().contains(secret.as_str())));
        Ok((self.arrival(source, false).await?, outline))
    }

    pub async fn leave(&mut self) -> Result<()> {
        self.tab.goto("about:blank").await?;
        self.activity.forget_requests();
        self.stop_scripts(false).await
    }

    async fn load(&mut self, source: &Source, view: View) -> Result<()> {
        self.pages += 1;
        self.leave().await?;
        if view != self.tab.view() {
            self.tab.set_view(view).await?;
        }
        self.secrets.extend(source.url.password().map(String::from));
        let loading = async {
            if let Err(error) = self.tab.goto(source.url.as_str()).await {
                let says = |code: &str| error.to_string().contains(code);
                ensure!(!says("ERR_ABORTED"), "it is a download or an empty answer, not a page");
                ensure!(
                    !says("ERR_BLOCKED_BY_CLIENT"),
                    "it leads to another origin, or to a URL that may log out or delete something"
                );
                return Err(error.context("it did not load"));
            }
            // This fails while a page redirects itself, and only a real page can do that.
            let media_type: String = self.tab.evaluate(None, MEDIA_TYPE).await.unwrap_or_default();
            check_media_type(&media_type)?;
            if source.story.is_some() {
                storybook::await_story(&self.tab).await?;
            }
            Ok(())
        };
        tokio::time::timeout(self.job.timeout, loading).await.map_err(|_| self.hangs("load"))??;
        self.follow("[[step]]", &self.job.steps.step).await
    }

    fn hangs(&self, doing: &str) -> anyhow::Error {
        anyhow!("it hangs: it did not {doing} in {} s", self.job.timeout.as_secs())
    }

    async fn arrival(&self, source: &Source, is_state: bool) -> Result<Url> {
        let arrival: Arrival = Probe::attach(&self.tab).await?.call("arrival", json!([])).await?;
        ensure!(arrival.status < 400, "it answered with HTTP {}", arrival.status);
        ensure!(arrival.address.scheme() != "chrome-error", "it led to a page that did not load");
        let [asked, reached] =
            [&source.url, &arrival.address].map(|url| bare_path(url).trim_end_matches('/'));
        ensure!(
            is_state || asked == reached || !arrival.asks_for_password,
            "it led to a login form at {reached}; log in with --storage-state or --steps, or name that page"
        );
        Ok(arrival.address)
    }

    async fn follow(&mut self, list: &str, steps: &[Step]) -> Result<()> {
        for (number, step) in (1..).zip(steps) {
            let secret = step.run(&self.tab).await.with_context(|| format!("{list} number {number}"))?;
            self.secrets.extend(secret.filter(|secret| !secret.is_empty()).map(String::from));
        }
        Ok(())
    }

    /// A page whose scripts are stopped cannot tick on, or undo an injected defect.
    async fn stop_scripts(&self, stop: bool) -> Result<()> {
        self.tab.send("Emulation.setScriptExecutionDisabled", json!({ "value": stop })).await.map(drop)
    }

    async fn await_quiet(&self, deadline: Instant) {
        while !self.activity.is_quiet() && Instant::now() < deadline {
            tokio::time::sleep(ASK_EVERY).await;
        }
    }

    /// Looks at the page, whenever no request is open, until two looks in a row agree.
    async fn settle<T>(
        &mut self,
        look: impl AsyncFn(&mut Self) -> Result<T>,
        agree: impl Fn(&T, &T) -> bool,
        describe: impl Fn(&T, &T) -> String,
    ) -> Result<T> {
        let (timeout, hangs) = (self.job.timeout, self.hangs("answer"));
        let deadline = Instant::now() + timeout;
        let looking = async {
            let mut last: Option<T> = None;
            loop {
                self.await_quiet(deadline).await;
                let is_quiet = self.activity.is_quiet();
                let cause = match (look(self).await, &last) {
                    (Ok(now), Some(before)) if is_quiet && agree(before, &now) => return Ok(now),
                    (Ok(now), Some(before)) if Instant::now() > deadline && is_quiet => {
                        describe(before, &now)
                    }
                    (Ok(_), _) if !is_quiet => "its requests do not end".into(),
                    (Err(error), _) if Instant::now() > deadline => format!("{error:#}"),
                    // Looking fails for a moment while a page redirects itself.
                    (now, _) => {
                        last = now.ok();
                        tokio::time::sleep(if last.is_some() { STILL_FOR } else { ASK_EVERY }).await;
                        continue;
                    }
                };
                bail!("it did not settle in {} s: {cause}", timeout.as_secs());
            }
        };
        // Settling gives up by itself, and with a better message, unless the page does not answer.
        tokio::time::timeout(timeout * 2, looking).await.map_err(|_| hangs)?
    }

    async fn note_secrets(&mut self) -> Result<()> {
        let jar = self.tab.send("Network.getAllCookies", json!({})).await?;
        let cookies =
            jar["cookies"].as_array().into_iter().flatten().filter_map(|cookie| cookie["value"].as_str());
        self.secrets.extend(cookies.filter(|value| value.len() >= SHORTEST_COOKIE).map(String::from));
        // A page without an origin has no storage.
        let stored = "[localStorage, sessionStorage].flatMap(Object.values)";
        let stored: Vec<String> = self.tab.evaluate(None, stored).await.unwrap_or_default();
        self.secrets.extend(stored.into_iter().filter(|value| could_be_token(value)));
        Ok(())
    }

    /// Makes the page look as it would be captured now.
    async fn prepare(&mut self) -> Result<()> {
        self.note_secrets().await?;
        let probe = Probe::attach(&self.tab).await?;
        probe.hold_still().await?;
        let private = json!({ "hide": self.job.hide, "mask": self.job.mask, "secrets": self.secrets });
        self.matched.extend(probe.call::<Vec<String>>("conceal", json!([private])).await?);
        Ok(())
    }
}

fn describe_changes(before: &impl AsRef<[u8]>, now: &impl AsRef<[u8]>) -> String {
    let pixels = picture::pixels(before.as_ref()).ok().zip(picture::pixels(now.as_ref()).ok());
    let change = pixels.and_then(|(before, now)| picture::describe_changes(&before, &now));
    format!("{}; cover that part with --hide or --mask", change.as_deref().unwrap_or("it keeps changing"))
}
