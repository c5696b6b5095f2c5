//! Follows what a tab is busy with, so that a step waits for events and not for a fixed time.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result};
use chromiumoxide::cdp::browser_protocol::inspector::EventTargetCrashed;
use chromiumoxide::cdp::browser_protocol::network::{
    EventLoadingFailed, EventLoadingFinished, EventRequestWillBeSent, ResourceType,
};
use chromiumoxide::cdp::browser_protocol::page::{
    EventFrameRequestedNavigation, EventJavascriptDialogOpening, EventWindowOpen,
};
use chromiumoxide::listeners::EventStream;
use futures_util::StreamExt;
use serde_json::json;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use crate::browser::{CLOSED, Tab};

/// A page that is still fetching after this long is shown as it is: telling is the model's job.
const FETCH_TIME: Duration = Duration::from_secs(1);
/// Documents and writes are waited for.
const DOCUMENT_TIME: Duration = Duration::from_secs(10);
/// Stands for the request of a navigation that has not yet made one.
const NAVIGATION: &str = "navigation";
const MOST_REMARKS: usize = 5;

pub struct Events {
    navigations: EventStream<EventFrameRequestedNavigation>,
    requests: EventStream<EventRequestWillBeSent>,
    finished: EventStream<EventLoadingFinished>,
    failed: EventStream<EventLoadingFailed>,
    dialogs: EventStream<EventJavascriptDialogOpening>,
    windows: EventStream<EventWindowOpen>,
    crashes: EventStream<EventTargetCrashed>,
}

#[derive(Default)]
pub struct Activity {
    /// Each request in flight, and until when it is worth waiting for.
    pending: RefCell<HashMap<String, Instant>>,
    changed: Notify,
    /// Why the tab is gone, if it is.
    pub crash: Cell<Option<&'static str>>,
    opened_window: Cell<bool>,
    remarks: RefCell<Vec<String>>,
}

impl Activity {
    pub async fn listen(tab: &Tab) -> Result<Events> {
        let page = tab.cdp();
        let events = async {
            anyhow::Ok(Events {
                navigations: page.event_listener().await?,
                requests: page.event_listener().await?,
                finished: page.event_listener().await?,
                failed: page.event_listener().await?,
                dialogs: page.event_listener().await?,
                windows: page.event_listener().await?,
                crashes: page.event_listener().await?,
            })
        };
        events.await.context(CLOSED)
    }

    /// Ends only if the tab does, and says how.
    pub async fn follow(&self, tab: &Tab, mut events: Events) -> &'static str {
        loop {
            // Each kind has its own stream. Taking causes before effects restores their order.
            tokio::select! {
                biased;
                Some(_) = events.crashes.next() => return "the browser's page has crashed",
                Some(_) = events.navigations.next() => self.begin(NAVIGATION, FETCH_TIME),
                Some(event) = events.requests.next() => {
                    let is_document = event.r#type == Some(ResourceType::Document);
                    let is_awaited = is_document || event.request.method != "GET";
                    self.begin(event.request_id.as_ref(), if is_awaited { DOCUMENT_TIME } else { FETCH_TIME });
                    if is_document {
                        self.end(NAVIGATION);
                    }
                }
                Some(event) = events.finished.next() => self.end(event.request_id.as_ref()),
                Some(event) = events.failed.next() => self.end(event.request_id.as_ref()),
                Some(_) = events.windows.next() => self.opened_window.set(true),
                Some(event) = events.dialogs.next() => {
                    // Accepting is safe, since any request that follows still meets the guard.
                    self.remark(format!("A dialog was accepted. It said: {}", event.message));
                    let _ = tab.send("Page.handleJavaScriptDialog", json!({ "accept": true })).await;
                }
                else => return CLOSED,
            }
        }
    }

    fn begin(&self, request: &str, patience: Duration) {
        self.pending.borrow_mut().insert(request.into(), Instant::now() + patience);
    }

    fn end(&self, request: &str) {
        self.pending.borrow_mut().remove(request);
        self.changed.notify_one();
    }

    /// Waits for the requests that are in flight now, and says whether there were any.
    pub async fn await_quiet(&self) -> bool {
        self.pending.borrow_mut().retain(|_, until| *until > Instant::now());
        let awaited = self.pending.borrow().clone();
        for (request, until) in &awaited {
            while self.pending.borrow().contains_key(request)
                && timeout_at(*until, self.changed.notified()).await.is_ok()
            {}
        }
        !awaited.is_empty()
    }

    pub fn take_opened_window(&self) -> bool {
        self.opened_window.take()
    }

    pub fn remark(&self, remark: String) {
        let mut remarks = self.remarks.borrow_mut();
        if remarks.len() < MOST_REMARKS {
            remarks.push(remark);
        }
    }

    pub fn take_remarks(&self) -> Vec<String> {
        self.remarks.take()
    }
}
