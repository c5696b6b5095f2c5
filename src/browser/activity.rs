//! Follows a tab's requests, dialogs and new windows, so that callers wait for events and not for
//! a fixed time.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result};
use chromiumoxide::cdp::browser_protocol::inspector::EventTargetCrashed;
use chromiumoxide::cdp::browser_protocol::network::{
    EventLoadingFailed, EventLoadingFinished, EventRequestWillBeSent, EventResponseReceived, ResourceType,
};
use chromiumoxide::cdp::browser_protocol::page::{
    ClientNavigationDisposition, DialogType, EventFrameRequestedNavigation, EventJavascriptDialogOpening,
    EventWindowOpen, HandleJavaScriptDialogParams,
};
use futures_util::StreamExt;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout_at};

use super::{CLOSED, Tab};

/// Stands for the request of a navigation that has not yet made one.
const NAVIGATION: &str = "navigation";
const MOST_DIALOGS_KEPT: usize = 5;
const MOST_ERRORS_KEPT: usize = 20;
/// Parts of Chromium's errors that mean no server answered. The others are the page's or the guard's doing.
const NO_ANSWER: [&str; 6] = ["_SOCKS_", "_CONNECTION_", "_EMPTY_RESPONSE", "_TIMED_OUT", "_CERT_", "_SSL_"];

/// How long each kind of request is waited for, and how dialogs are answered.
#[derive(Clone, Copy, Default)]
pub struct WaitRules {
    /// For a navigation to make its request.
    pub navigation: Duration,
    pub document_or_write: Duration,
    /// For media and event streams, which may never end.
    pub stream: Duration,
    pub other: Duration,
    /// If not, only a dialog that asks whether to leave the page is accepted.
    pub accepts_dialogs: bool,
}

/// A script's request that got HTTP 401 or a server's error.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{address} got HTTP {status}")]
pub struct ScriptError {
    address: String,
    status: i64,
}

impl ScriptError {
    /// Whether the server works, and wants a login.
    pub fn is_refusal(&self) -> bool {
        self.status == 401
    }
}

#[derive(Default)]
struct State {
    rules: WaitRules,
    /// Each request in flight, and until when it is worth waiting for.
    pending: HashMap<String, Instant>,
    /// The documents and the scripts' requests in flight, each with its address and its start.
    addresses: HashMap<String, (String, Instant)>,
    script_errors: Vec<ScriptError>,
    /// The first request that showed its server to be down, in words.
    outage: Option<String>,
    dialogs: Vec<String>,
    opened_window: bool,
    crash: Option<&'static str>,
}

pub struct Activity {
    state: watch::Sender<State>,
    _follower: JoinSet<()>,
}

impl Activity {
    /// Follows the tab until this is dropped.
    pub async fn follow(tab: &Tab, rules: WaitRules) -> Result<Self> {
        let page = tab.cdp.clone();
        let mut crashes = page.event_listener::<EventTargetCrashed>().await.context(CLOSED)?;
        let mut navigations = page.event_listener::<EventFrameRequestedNavigation>().await.context(CLOSED)?;
        let mut requests = page.event_listener::<EventRequestWillBeSent>().await.context(CLOSED)?;
        let mut responses = page.event_listener::<EventResponseReceived>().await.context(CLOSED)?;
        let mut finished = page.event_listener::<EventLoadingFinished>().await.context(CLOSED)?;
        let mut failed = page.event_listener::<EventLoadingFailed>().await.context(CLOSED)?;
        let mut windows = page.event_listener::<EventWindowOpen>().await.context(CLOSED)?;
        let mut dialogs = page.event_listener::<EventJavascriptDialogOpening>().await.context(CLOSED)?;
        let mut activity = Self {
            state: watch::Sender::new(State { rules, ..State::default() }),
            _follower: JoinSet::new(),
        };
        let state = activity.state.clone();
        activity._follower.spawn(async move {
            let crash = loop {
                // Each kind has its own stream. Taking causes before effects restores their order.
                tokio::select! {
                    biased;
                    Some(_) = crashes.next() => break "the browser's page has crashed",
                    Some(event) = navigations.next() => state.send_modify(|state| match event.disposition {
                        // A middle click, or one with a key held, opens a link with no other event.
                        ClientNavigationDisposition::NewTab | ClientNavigationDisposition::NewWindow => state.opened_window = true,
                        _ => state.begin(NAVIGATION, rules.navigation),
                    }),
                    Some(event) = requests.next() => state.send_modify(|state| state.begin_request(&event)),
                    Some(event) = responses.next() => state.send_modify(|state| state.note_response(&event)),
                    Some(event) = finished.next() => state.send_modify(|state| state.end(event.request_id.as_ref())),
                    Some(event) = failed.next() => state.send_modify(|state| state.fail(&event)),
                    Some(_) = windows.next() => state.send_modify(|state| state.opened_window = true),
                    Some(event) = dialogs.next() => {
                        state.send_modify(|state| state.note_dialog(&event.message));
                        // A dialog blocks its tab until it is answered.
                        let accept = rules.accepts_dialogs || event.r#type == DialogType::Beforeunload;
                        let _ = page.execute(HandleJavaScriptDialogParams::new(accept)).await;
                    }
                    else => break CLOSED,
                }
            };
            state.send_modify(|state| state.crash = Some(crash));
        });
        Ok(activity)
    }

    /// A script's request that is in flight gains any time that the new rules give it.
    pub fn wait_by(&self, rules: WaitRules) {
        self.state.send_modify(|state| {
            state.rules = rules;
            for (request, (_, began)) in &state.addresses {
                let until = state.pending.entry(request.clone()).or_insert(*began);
                *until = (*until).max(*began + rules.other);
            }
        });
    }

    pub fn take_script_errors(&self) -> Vec<ScriptError> {
        let mut errors = Vec::new();
        self.state.send_modify(|state| errors.append(&mut state.script_errors));
        errors
    }

    /// A request since the last call that got no answer, or a gateway's error.
    pub fn take_outage(&self) -> Option<String> {
        let mut outage = None;
        self.state.send_modify(|state| outage = state.outage.take());
        outage
    }

    /// Whether no request is worth waiting for.
    pub fn is_quiet(&self) -> bool {
        self.state.borrow().pending.values().all(|until| *until <= Instant::now())
    }

    /// Waits for the requests that are in flight now, and says whether there were any.
    pub async fn await_requests(&self) -> bool {
        self.state.send_modify(|state| state.pending.retain(|_, until| *until > Instant::now()));
        let (awaited, mut changes) = (self.state.borrow().pending.clone(), self.state.subscribe());
        for (request, until) in &awaited {
            let _ = timeout_at(*until, changes.wait_for(|state| !state.pending.contains_key(request))).await;
        }
        !awaited.is_empty()
    }

    /// For a page that was left, whose requests may never report their end.
    pub fn forget_requests(&self) {
        self.state.send_modify(|state| {
            state.pending.clear();
            state.addresses.clear();
        });
    }

    /// Why the tab is gone, if it is.
    pub fn crash(&self) -> Option<&'static str> {
        self.state.borrow().crash
    }

    /// Whether the page has opened a window since the last call.
    pub fn take_opened_window(&self) -> bool {
        self.state.send_if_modified(|state| std::mem::take(&mut state.opened_window))
    }

    /// What the first few dialogs since the last call said.
    pub fn take_dialogs(&self) -> Vec<String> {
        let mut dialogs = Vec::new();
        self.state.send_modify(|state| dialogs.append(&mut state.dialogs));
        dialogs
    }
}

impl State {
    fn begin_request(&mut self, event: &EventRequestWillBeSent) {
        let rules = self.rules;
        if matches!(event.r#type, Some(ResourceType::Document | ResourceType::Xhr | ResourceType::Fetch)) {
            let address = event.request.url.split('?').next().unwrap_or_default();
            self.addresses.insert(event.request_id.as_ref().into(), (address.into(), Instant::now()));
        }
        let wait = match event.r#type {
            Some(ResourceType::Document) => {
                self.end(NAVIGATION);
                rules.document_or_write
            }
            _ if event.request.method != "GET" => rules.document_or_write,
            Some(ResourceType::EventSource | ResourceType::Media) => rules.stream,
            _ => rules.other,
        };
        self.begin(event.request_id.as_ref(), wait);
    }

    fn begin(&mut self, request: &str, wait: Duration) {
        self.pending.insert(request.into(), Instant::now() + wait);
    }

    fn end(&mut self, request: &str) {
        self.pending.remove(request);
        self.addresses.remove(request);
    }

    fn note_response(&mut self, event: &EventResponseReceived) {
        let (request, status) = (event.request_id.as_ref(), event.response.status);
        if matches!(status, 502..=504) {
            self.note_outage(request, &format!("got HTTP {status}"));
        } else if matches!(status, 401 | 500..)
            && event.r#type != ResourceType::Document
            && self.script_errors.len() < MOST_ERRORS_KEPT
        {
            let address = self.addresses.get(request).map(|(address, _)| address.clone());
            self.script_errors.extend(address.map(|address| ScriptError { address, status }));
        }
    }

    fn fail(&mut self, event: &EventLoadingFailed) {
        if NO_ANSWER.iter().any(|part| event.error_text.contains(part)) {
            let is_proxy = event.error_text.contains(NO_ANSWER[0]);
            let why =
                if is_proxy { "got no answer".into() } else { format!("failed with {}", event.error_text) };
            self.note_outage(event.request_id.as_ref(), &why);
        }
        self.end(event.request_id.as_ref());
    }

    fn note_outage(&mut self, request: &str, why: &str) {
        self.outage =
            self.outage.take().or(self.addresses.get(request).map(|(address, _)| format!("{address} {why}")));
    }

    fn note_dialog(&mut self, message: &str) {
        if self.dialogs.len() < MOST_DIALOGS_KEPT {
            self.dialogs.push(message.into());
        }
    }
}
