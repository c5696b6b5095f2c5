//! Rules on every request of the browser, whichever click, key or script caused it.
//!
//! A write is held while the operator looks at it, so a confirmation is good for that one
//! request and no other.

use std::cell::{Cell, RefCell};

use anyhow::{Context, Result};
use base64::Engine;
use chromiumoxide::cdp::browser_protocol::fetch::EventRequestPaused;
use chromiumoxide::cdp::browser_protocol::network::ResourceType;
use chromiumoxide::listeners::EventStream;
use futures_util::StreamExt;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use url::Url;

use super::Operator;
use super::access::Access;
use super::pool::ProxiedBrowser;
use crate::browser::CLOSED;
use crate::browser::proxy::Rules;
use crate::browsing::policy::Class;
use crate::browsing::trace::{Decision, Outgoing, Ruling};

/// A page that fires more in one step is not worth more of the record. Writes that pass always are.
const MOST_RULINGS: usize = 50;
const UNREADABLE_BODY: &str = "(a body that the browser cannot show)";

/// Which action, if any, a write request made now belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WriteCause {
    NoAction,
    /// The model has acted, and the page may have put a write off.
    EarlierAction,
    /// The model's action is being carried out.
    Action,
    /// The harness has filled in the login form, whose one request may pass.
    Login,
}

pub struct Guard<'a> {
    proxied: &'a ProxiedBrowser,
    pub access: &'a Access,
    pub write_cause: Cell<WriteCause>,
    rulings: RefCell<Vec<Ruling>>,
    /// Locked while the operator is asked.
    asking: Mutex<()>,
}

impl<'a> Guard<'a> {
    /// Opens the proxy to the site. The requests must then be given to `watch`.
    pub async fn new(
        proxied: &'a ProxiedBrowser,
        access: &'a Access,
    ) -> Result<(Self, EventStream<EventRequestPaused>)> {
        let destinations = access.destinations.clone();
        *proxied.proxy.rules() = Rules { destinations, sockets: access.policy.sockets, ..Rules::default() };
        let requests = proxied.browser.cdp.event_listener().await.context(CLOSED)?;
        let write_cause = Cell::new(WriteCause::NoAction);
        Ok((
            Self { proxied, access, write_cause, rulings: RefCell::default(), asking: Mutex::new(()) },
            requests,
        ))
    }

    /// Ends only if the browser does.
    pub async fn watch(&self, requests: EventStream<EventRequestPaused>, operator: &impl Operator) {
        let answer = async |paused: std::sync::Arc<EventRequestPaused>| {
            let request = serde_json::to_value(&paused.request).unwrap_or_default();
            let in_background = !matches!(
                paused.resource_type,
                ResourceType::Document | ResourceType::Xhr | ResourceType::Fetch
            );
            // An aborted navigation leaves the page as it is, with no error page in its place.
            let (method, params) = if self.passes(&request, in_background, operator).await {
                ("Fetch.continueRequest", json!({ "requestId": paused.request_id }))
            } else {
                ("Fetch.failRequest", json!({ "requestId": paused.request_id, "errorReason": "Aborted" }))
            };
            // The page may have given the request up meanwhile.
            let _ = self.proxied.browser.send(method, params).await;
        };
        requests.for_each_concurrent(None, &answer).await;
    }

    async fn passes(&self, request: &Value, in_background: bool, operator: &impl Operator) -> bool {
        let Some(url) = request["url"].as_str().and_then(|url| Url::parse(url).ok()) else { return false };
        let (method, body) = (request["method"].as_str().unwrap_or_default(), body(request));
        let (policy, account) = (&self.access.policy, self.access.identity.account.as_ref());
        let mut outgoing = Outgoing {
            method: method.into(),
            url: self.access.scrub(url.as_str()),
            body: self.access.scrub(body.as_deref().unwrap_or(UNREADABLE_BODY)),
        };
        let is_login = self.write_cause.get() == WriteCause::Login
            && account.zip(body.as_ref()).is_some_and(|(account, body)| account.is_value_in(body))
            && policy.by_rule(method, &url, body.as_deref()) != Some(Class::Forbidden);
        let decision = match policy.classify(method, &url, body.as_deref()) {
            _ if !policy.allows(&url) => Decision::OffList,
            _ if is_login => {
                self.write_cause.set(WriteCause::Action);
                outgoing.body.clear();
                Decision::Login
            }
            Class::Read => return true,
            Class::Forbidden => Decision::Forbidden,
            Class::Confirm if self.write_cause.get() == WriteCause::NoAction => Decision::Unarmed,
            Class::Confirm if self.write_cause.get() == WriteCause::EarlierAction => {
                let is_awaited = operator.awaits_write() && operator.confirms(&outgoing).await;
                if is_awaited { Decision::Confirmed } else { Decision::Unarmed }
            }
            Class::Confirm => {
                let _turn = self.asking.lock().await;
                if operator.confirms(&outgoing).await { Decision::Confirmed } else { Decision::Declined }
            }
        };
        self.rule(outgoing, decision, in_background)
    }

    fn rule(&self, request: Outgoing, decision: Decision, in_background: bool) -> bool {
        let let_through = self.access.observes_only && !decision.allows();
        let ruling = Ruling { request, decision, let_through, in_background };
        let passes = !ruling.was_stopped();
        let mut rulings = self.rulings.borrow_mut();
        if passes || (rulings.len() < MOST_RULINGS && !rulings.contains(&ruling)) {
            rulings.push(ruling);
        }
        passes
    }

    /// Waits for the operator, and says whether there was anything to wait for.
    pub async fn await_operator(&self) -> bool {
        let is_asking = self.asking.try_lock().is_err();
        drop(self.asking.lock().await);
        is_asking
    }

    /// For a login of the harness's, which is no part of the model's first step.
    pub fn forget_login(&self) {
        self.rulings.borrow_mut().retain(|ruling| ruling.decision != Decision::Login);
    }

    /// The rulings since the last call.
    pub fn take_rulings(&self) -> Vec<Ruling> {
        let (sockets, listed) = {
            let mut rules = self.proxied.proxy.rules();
            (std::mem::take(&mut rules.refused_sockets), rules.destinations.clone())
        };
        for address in sockets {
            let decision =
                if listed.contains_key(&address) { Decision::Forbidden } else { Decision::OffList };
            let url = self.access.scrub(&format!("{}:{}", address.0, address.1));
            self.rule(Outgoing { method: Ruling::SOCKET.into(), url, body: String::new() }, decision, false);
        }
        self.rulings.take()
    }
}

/// `None` if there is one that the browser does not show, such as a file or a stream.
fn body(request: &Value) -> Option<String> {
    if request["hasPostData"] != true {
        return Some(String::new());
    }
    let mut bytes = Vec::new();
    for entry in request["postDataEntries"].as_array()? {
        bytes.extend(base64::engine::general_purpose::STANDARD.decode(entry["bytes"].as_str()?).ok()?);
    }
    Some(String::from_utf8_lossy(&bytes).into())
}
