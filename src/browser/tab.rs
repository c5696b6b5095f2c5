//! One page of the browser. Every command fails, and none waits for ever, if the page hangs.

use std::sync::Mutex;

use anyhow::{Context, Result, bail};
use base64::Engine;
use chromiumoxide::Page;
use chromiumoxide::cdp::browser_protocol::browser::BrowserContextId;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::input::InputState;
use super::{Call, View, patiently};

pub struct Tab {
    /// The DevTools page, for listening to events.
    pub cdp: Page,
    pub context: BrowserContextId,
    view: View,
    pub(super) input: Mutex<InputState>,
}

/// A JavaScript scope that shares the page's document and none of its variables, so that the page
/// can neither see nor break what runs there. It ends when the tab leaves the document.
#[derive(Clone, Copy, Debug)]
pub struct World(pub i64);

impl Tab {
    pub(super) async fn new(cdp: Page, context: BrowserContextId, view: View) -> Result<Self> {
        let mut tab = Self { cdp, context, view, input: Mutex::default() };
        tab.set_view(view).await?;
        tab.send("Emulation.setFocusEmulationEnabled", json!({ "enabled": true })).await?;
        tab.send("Emulation.setTimezoneOverride", json!({ "timezoneId": "UTC" })).await?;
        // A service worker that DevTools attaches to is held at its start, and the library never lets it go.
        let others =
            ["service_worker", "browser", "tab"].map(|kind| json!({ "type": kind, "exclude": true }));
        let filter = Value::from_iter(others.into_iter().chain([json!({})]));
        let attach =
            json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter });
        tab.send("Target.setAutoAttach", attach).await?;
        Ok(tab)
    }

    pub fn view(&self) -> View {
        self.view
    }

    pub async fn set_view(&mut self, view: View) -> Result<()> {
        let size = view.viewport.0;
        let metrics = json!({
            "width": size.width,
            "height": size.height,
            "deviceScaleFactor": view.scale,
            "mobile": false,
        });
        let features = json!([
            { "name": "prefers-color-scheme", "value": view.theme },
            { "name": "prefers-reduced-motion", "value": "reduce" },
        ]);
        self.send("Emulation.setDeviceMetricsOverride", metrics).await?;
        self.send("Emulation.setEmulatedMedia", json!({ "features": features })).await?;
        self.view = view;
        Ok(())
    }

    /// Sends any DevTools command to this tab.
    pub async fn send(&self, method: &'static str, params: Value) -> Result<Value> {
        Ok(patiently(self.cdp.execute(Call { method, params })).await?.result)
    }

    /// Goes to an address and waits for its `load` event.
    pub async fn goto(&self, url: &str) -> Result<()> {
        patiently(self.cdp.goto(url)).await.map(drop)
    }

    /// A new scope in the document that the tab shows now.
    pub async fn world(&self) -> Result<World> {
        // A tab's main frame has the tab's own id.
        self.world_in(&json!(self.cdp.target_id())).await
    }

    pub async fn world_in(&self, frame: &Value) -> Result<World> {
        let params = json!({ "frameId": frame, "worldName": "bench" });
        let made = self.send("Page.createIsolatedWorld", params).await?;
        made["executionContextId"].as_i64().map(World).context("the page has no document")
    }

    /// The value of a script, awaited if it is a promise. With no `world` it runs as the page.
    pub async fn evaluate<T: DeserializeOwned>(&self, world: Option<World>, script: &str) -> Result<T> {
        let mut params = json!({ "expression": script, "awaitPromise": true, "returnByValue": true });
        if let Some(World(id)) = world {
            params["contextId"] = id.into();
        }
        let mut reply = self.send("Runtime.evaluate", params).await?;
        if let Some(error) = thrown(&reply) {
            bail!("{}", error.trim_start_matches("Error: "));
        }
        serde_json::from_value(reply["result"]["value"].take()).context("a script gave an unexpected value")
    }

    /// The viewport as a PNG, encoded for speed rather than size.
    pub async fn screenshot(&self) -> Result<Vec<u8>> {
        let params = json!({ "format": "png", "optimizeForSpeed": true });
        let reply = self.send("Page.captureScreenshot", params).await?;
        let data = reply["data"].as_str().context("the browser gave no screenshot")?;
        Ok(base64::engine::general_purpose::STANDARD.decode(data)?)
    }
}

/// The first line of what a script threw, from DevTools' reply.
pub fn thrown(reply: &Value) -> Option<String> {
    let details = reply.get("exceptionDetails")?;
    let said = details["exception"]["description"].as_str().or(details["text"].as_str());
    Some(said.and_then(|said| said.lines().next()).unwrap_or("an error in a script").to_owned())
}
