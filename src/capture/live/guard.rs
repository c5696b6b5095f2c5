//! Keeps a browser from writing. Every request waits for its ruling, and the proxy, which is the
//! browser's only way out, refuses WebSockets and ends with this process.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use anyhow::{Context, Result};
use chromiumoxide::cdp::browser_protocol::fetch::EventRequestPaused;
use chromiumoxide::cdp::browser_protocol::network::ResourceType;
use chromiumoxide::listeners::EventStream;
use futures_util::StreamExt;
use serde_json::json;
use url::{Origin, Url};

use super::hazard;
use super::source::without_secrets;
use crate::browser::proxy::{self, Proxy};
use crate::browser::{Browser, CLOSED, Tab};
use crate::error::some_of;

pub type Requests = EventStream<EventRequestPaused>;

const PICTURES: [&str; 8] = ["svg", "png", "gif", "jpg", "jpeg", "webp", "avif", "ico"];

pub struct Guard {
    proxy: Proxy,
    /// The pages that the user named, which are opened whatever their addresses say.
    named: Vec<Url>,
    /// False until the login is done, since logging in is a write that the user asked for.
    is_armed: Cell<bool>,
    tabs: RefCell<HashSet<String>>,
    /// If there are any, a tab cannot be sent to another origin.
    pub origins: RefCell<Vec<Origin>>,
    stopped: RefCell<BTreeSet<String>>,
}

impl Guard {
    pub async fn new(named: Vec<Url>) -> Result<Self> {
        let (is_armed, tabs, origins, stopped) = Default::default();
        Ok(Self { proxy: Proxy::start().await?, named, is_armed, tabs, origins, stopped })
    }

    /// A browser that may write until `arm` is called. Its requests must be given to `watch`.
    pub async fn launch(&self) -> Result<(Browser, Requests)> {
        self.is_armed.set(false);
        self.proxy.rules().sockets = true;
        let browser = self.proxy.launch(&[]).await?;
        let requests = browser.cdp.event_listener().await.context(CLOSED)?;
        Ok((browser, requests))
    }

    pub fn arm(&self) {
        self.is_armed.set(true);
        self.proxy.rules().sockets = false;
    }

    pub fn note_tab(&self, tab: &Tab) {
        self.tabs.borrow_mut().insert(tab.cdp.target_id().inner().clone());
    }

    /// Ends only if the browser does.
    pub async fn watch(&self, browser: &Browser, requests: &mut Requests) {
        let answer = async |paused: Arc<EventRequestPaused>| {
            let id = &paused.request_id;
            let (method, params) = if self.passes(&paused) {
                ("Fetch.continueRequest", json!({ "requestId": id }))
            } else if paused.resource_type == ResourceType::Document && !self.moves_tab(&paused) {
                // A frame gets an empty page, or the page around it would never count as loaded.
                let headers = [json!({ "name": "content-type", "value": "text/html" })];
                (
                    "Fetch.fulfillRequest",
                    json!({ "requestId": id, "responseCode": 200, "responseHeaders": headers, "body": "" }),
                )
            } else {
                ("Fetch.failRequest", json!({ "requestId": id, "errorReason": "BlockedByClient" }))
            };
            // The page may have given the request up meanwhile.
            let _ = browser.send(method, params).await;
        };
        requests.for_each_concurrent(None, &answer).await;
    }

    fn passes(&self, paused: &EventRequestPaused) -> bool {
        let Ok(url) = Url::parse(&paused.request.url) else { return false };
        if self.is_armed.get() && self.may_write(paused, &url) {
            self.stopped.borrow_mut().insert(format!("{} {}", paused.request.method, without_secrets(&url)));
            return false;
        }
        let origins = self.origins.borrow();
        let is_foreign = url.scheme() != "file" && !origins.is_empty() && !origins.contains(&url.origin());
        if self.is_armed.get() && is_foreign && self.moves_tab(paused) {
            return false;
        }
        if let Some((host, port)) = proxy::address(&url) {
            // Chromium would resolve these names by itself, and not every system does.
            let real = if host.ends_with(".localhost") { "localhost".into() } else { host.clone() };
            self.proxy.rules().destinations.insert((host, port), (real, port));
        }
        true
    }

    fn moves_tab(&self, paused: &EventRequestPaused) -> bool {
        paused.resource_type == ResourceType::Document && self.tabs.borrow().contains(paused.frame_id.inner())
    }

    fn may_write(&self, paused: &EventRequestPaused, url: &Url) -> bool {
        let is_part_of_page = match paused.resource_type {
            ResourceType::Script | ResourceType::Stylesheet | ResourceType::Font => url.path().contains('.'),
            _ => url.path().rsplit_once('.').is_some_and(|(_, ending)| PICTURES.contains(&ending)),
        };
        let is_named = |named: &Url| {
            (named.origin(), named.path(), named.query()) == (url.origin(), url.path(), url.query())
        };
        !["GET", "HEAD", "OPTIONS"].contains(&paused.request.method.as_str())
            || (!is_part_of_page && hazard::destroys(url) && !self.named.iter().any(is_named))
    }

    /// Names what was stopped, if anything was.
    pub fn warning(&self) -> Option<String> {
        let sockets = std::mem::take(&mut self.proxy.rules().refused_sockets);
        let sockets = sockets.iter().map(|(host, port)| format!("a WebSocket to {host}:{port}"));
        let stopped: Vec<String> = self.stopped.take().into_iter().chain(sockets).collect();
        (!stopped.is_empty()).then(|| format!(
            "requests that could change data were stopped: {}; if a page needs them to show its content, capture it by its own address",
            some_of(&stopped, 5)
        ))
    }
}
