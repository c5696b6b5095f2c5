//! The one tab in which an agent works, under its guard.

mod check;
mod conceal;
mod element;
mod frame;
mod input;
mod login;
mod observation;
mod opening;
mod tree;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

pub use observation::Observation;

use super::access::Access;
use super::guard::Guard;
use super::pool::BrowserSlot;
use super::{Operator, VIEW};
use crate::browser::{Activity, Browser, Tab, WaitRules};
use crate::text::excerpt;
use frame::Frame;
use tree::Tree;

/// The longest that a step waits for a page to come to rest.
const SETTLE_TIME: Duration = Duration::from_secs(15);
/// A long tree is handed over in parts of about this many bytes.
const PART_BYTES: usize = 20_000;
const MOST_REMARKS: usize = 5;

/// A page that is still fetching after this long is shown as it is: telling is the model's job.
const FETCH_TIME: Duration = Duration::from_secs(1);
const WAIT_RULES: WaitRules = WaitRules {
    navigation: FETCH_TIME,
    document_or_write: Duration::from_secs(10),
    stream: FETCH_TIME,
    other: FETCH_TIME,
    // This is safe, since any request that follows still meets the guard.
    accepts_dialogs: true,
};

/// Something that the model can read and mend.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Mistake {
    pub message: String,
    /// Words of the page, which are kept apart since they are untrusted.
    pub quoted: Option<String>,
}

impl Mistake {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), quoted: None }
    }
}

pub struct Page<'a> {
    browser: &'a Browser,
    pub tab: &'a Tab,
    pub guard: &'a Guard<'a>,
    activity: Activity,
    remarks: RefCell<Vec<String>>,
    /// Those of the form that has signed in.
    login_fields: RefCell<Option<String>>,
    checked: RefCell<check::Checked>,
}

impl Page<'_> {
    /// Opens the site in a fresh context, and does `work` there while the guard watches.
    pub async fn visit<T>(
        slot: &BrowserSlot<'_>,
        access: &Access,
        operator: &impl Operator,
        work: impl AsyncFnOnce(&Page<'_>) -> Result<T>,
    ) -> Result<T> {
        slot.with(async |proxied| {
            let browser = &proxied.browser;
            let (guard, requests) = Guard::new(proxied, access).await?;
            let tab = browser.tab(VIEW).await?;
            let activity = Activity::follow(&tab, WAIT_RULES).await?;
            let page = Page {
                browser,
                tab: &tab,
                guard: &guard,
                activity,
                remarks: RefCell::default(),
                login_fields: RefCell::default(),
                checked: RefCell::default(),
            };
            // A crash must not cut `work` short, which may be waiting for a reply that is paid for.
            let watch = async {
                guard.watch(requests, operator).await;
                std::future::pending().await
            };
            let value = tokio::select! {
                biased;
                never = watch => never,
                value = async { page.open().await?; work(&page).await } => value,
            }?;
            // The result stands. A browser that cannot close a tab is replaced at its next use.
            let _ = browser.close(tab).await;
            Ok(value)
        })
        .await
    }

    pub fn check_alive(&self) -> Result<()> {
        self.activity.crash().map_or(Ok(()), |cause| Err(anyhow::anyhow!(cause)))
    }

    /// Calls one of our functions, where the page's own scripts cannot see it.
    pub async fn call<T: DeserializeOwned>(&self, function: &str, argument: Value) -> Result<T> {
        self.check_alive()?;
        self.call_in_world(self.tab.world().await?, function, argument).await
    }

    async fn address(&self) -> Result<String> {
        self.call("() => location.href", Value::Null).await
    }

    async fn url(&self) -> Result<Url> {
        Ok(Url::parse(&self.address().await?)?)
    }

    pub async fn navigate(&self, to: &str) -> Result<()> {
        let here = Url::parse(&self.address().await?).ok().filter(|url| url.scheme().starts_with("http"));
        let url = here.as_ref().unwrap_or(&self.guard.access.start).join(to.trim());
        match url {
            Ok(url) if matches!(url.scheme(), "http" | "https") => self.go(&url).await,
            _ => Err(Mistake::new("Only http and https addresses can be opened.").into()),
        }
    }

    /// DevTools' own command would wait for a load that never comes if the guard refuses it.
    async fn go(&self, url: &Url) -> Result<()> {
        self.call("(url) => { setTimeout(() => location.assign(url)); return null; }", json!(url)).await
    }

    /// Waits until the page has answered the last input, and follows any window that it opened.
    pub async fn settle(&self) -> Result<()> {
        self.rest().await;
        if let Some(url) = self.close_other_windows().await? {
            self.remark_on_dialogs();
            self.remarks.borrow_mut().push("A new window opened; its page is shown here instead.".into());
            self.go(&url).await?;
            self.rest().await;
        }
        Ok(())
    }

    async fn rest(&self) {
        let mut deadline = Instant::now() + SETTLE_TIME;
        while self.activity.crash().is_none() {
            // It fails if the document goes away meanwhile, which calls for another round.
            let frames = self.call::<Value>(include_str!("drawn.js"), Value::Null);
            let drawn = matches!(tokio::time::timeout(SETTLE_TIME / 3, frames).await, Ok(Ok(_)));
            tokio::time::sleep(Duration::from_millis(5)).await;
            let was_busy = self.activity.await_requests().await;
            if self.guard.await_operator().await {
                deadline = Instant::now() + SETTLE_TIME;
            } else if (drawn && !was_busy) || Instant::now() > deadline {
                return;
            }
        }
    }

    /// Gives the address of the last of them that is allowed.
    async fn close_other_windows(&self) -> Result<Option<Url>> {
        if !self.activity.take_opened_window() {
            return Ok(None);
        }
        let (own, context) = (json!(self.tab.cdp.target_id()), json!(self.tab.context));
        // A new window's requests are not this tab's, so there is no event to wait for.
        tokio::time::sleep(Duration::from_millis(500)).await;
        self.guard.await_operator().await;
        let targets = self.browser.send("Target.getTargets", json!({})).await?;
        let mut shown = None;
        for target in targets["targetInfos"].as_array().context("the browser lists no windows")? {
            if target["type"] == "page" && target["browserContextId"] == context && target["targetId"] != own
            {
                let url = target["url"].as_str().and_then(|url| Url::parse(url).ok());
                shown = url
                    .filter(|url| url.scheme() != "blob" && self.guard.access.policy.allows(url))
                    .or(shown);
                let _ =
                    self.browser.send("Target.closeTarget", json!({ "targetId": target["targetId"] })).await;
            }
        }
        Ok(shown)
    }

    async fn tree(&self) -> Result<Tree> {
        self.tree_of(self.frames().await?).await
    }

    async fn tree_of(&self, frames: Vec<Rc<Frame>>) -> Result<Tree> {
        let mut documents = Vec::new();
        for frame in frames {
            match self.tab.send("Accessibility.getFullAXTree", json!({ "frameId": frame.id })).await {
                Ok(mut reply) => documents.push((frame, reply["nodes"].take())),
                // A frame may go away at any time.
                Err(_) if frame.owner.is_some() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Tree::new(&documents, &self.guard.access.identity.secrets))
    }

    /// What happened that neither the tree nor the screen shows, such as a dialog's words.
    pub fn take_remarks(&self) -> Vec<String> {
        self.remark_on_dialogs();
        let remarks = self.remarks.take().into_iter().take(MOST_REMARKS);
        remarks.map(|remark| excerpt(&self.guard.access.scrub(&remark), 400)).collect()
    }

    fn remark_on_dialogs(&self) {
        let remark = |message| format!("A dialog was accepted. It said: {message}");
        self.remarks.borrow_mut().extend(self.activity.take_dialogs().into_iter().map(remark));
    }
}
