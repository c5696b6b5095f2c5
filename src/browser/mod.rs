//! A headless Chromium that this process owns and never leaves behind. Knows nothing of cases.

mod activity;
mod input;
mod install;
mod keys;
mod process;
pub mod proxy;
mod storage;
mod tab;
mod view;

use std::borrow::Cow;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use chromiumoxide::cdp::browser_protocol::browser::BrowserContextId;
use chromiumoxide::cdp::browser_protocol::target::{CreateBrowserContextParams, CreateTargetParams};
use chromiumoxide::handler::HandlerConfig;
use futures_util::StreamExt;
use serde_json::Value;
use tokio::task::JoinSet;
use url::Url;

pub use activity::{Activity, ScriptError, WaitRules};
pub use input::Button;
pub use install::{find, version};
pub use keys::Keystroke;
pub use storage::{StorageState, could_be_token};
pub use tab::{Tab, World, thrown};
pub use view::{Theme, View, Viewport};

use process::Process;

/// How long Chromium may take over one command before it counts as hung.
const PATIENCE: Duration = Duration::from_secs(30);

pub const CLOSED: &str = "the browser has closed or crashed";

/// With these flags no host can be reached, not even this one: only files load.
pub const OFFLINE: &[&str] = &["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"];

/// Dropping it ends Chromium and removes its profile.
pub struct Browser {
    /// The DevTools connection, for whatever this module does not wrap.
    pub cdp: chromiumoxide::Browser,
    _events: JoinSet<()>,
    _process: Process,
}

impl Browser {
    /// `flags` are added to Chromium's command line.
    pub async fn launch(flags: &[&str]) -> Result<Self> {
        let (process, address) = Process::start(&find()?, flags).await?;
        let config = HandlerConfig {
            ignore_https_errors: false,
            viewport: None,
            request_timeout: PATIENCE,
            ..HandlerConfig::default()
        };
        let (cdp, mut handler) = chromiumoxide::Browser::connect_with_config(address, config)
            .await
            .context("cannot connect to Chromium")?;
        // Ending the handler when the connection breaks makes every waiting command fail at once.
        let mut events = JoinSet::new();
        events.spawn(async move {
            while let Some(event) = handler.next().await {
                if matches!(event, Err(chromiumoxide::error::CdpError::Ws(_))) {
                    break;
                }
            }
        });
        Ok(Self { cdp, _events: events, _process: process })
    }

    /// The running browser's name and version, such as `Chrome/156.0.8078.159`.
    pub async fn product(&self) -> Result<String> {
        Ok(patiently(self.cdp.version()).await?.product)
    }

    /// A blank tab with its own cookies, storage and cache.
    pub async fn tab(&self, view: View) -> Result<Tab> {
        let context =
            patiently(self.cdp.create_browser_context(CreateBrowserContextParams::default())).await?;
        self.tab_in(context, view).await
    }

    /// A blank tab that shares cookies, storage and cache with the others of its context.
    pub async fn tab_in(&self, context: BrowserContextId, view: View) -> Result<Tab> {
        let mut target = CreateTargetParams::new("about:blank");
        // A tab behind another is not drawn, and gives no screenshot.
        target.new_window = Some(true);
        target.browser_context_id = Some(context.clone());
        Tab::new(patiently(self.cdp.new_page(target)).await?, context, view).await
    }

    /// Closes a tab with every window that it opened, even if its page hangs.
    pub async fn close(&self, tab: Tab) -> Result<()> {
        patiently(self.cdp.dispose_browser_context(tab.context)).await
    }

    /// Closes a tab, even if its page hangs, and leaves the others of its context.
    pub async fn close_alone(&self, tab: Tab) -> Result<()> {
        self.send("Target.closeTarget", serde_json::json!({ "targetId": tab.cdp.target_id() }))
            .await
            .map(drop)
    }

    /// Sends any DevTools command to the browser itself.
    pub async fn send(&self, method: &'static str, params: Value) -> Result<Value> {
        Ok(patiently(self.cdp.execute(Call { method, params })).await?.result)
    }
}

/// The address at which a tab finds a file.
pub fn address_of(file: &Path) -> Result<Url> {
    let real = file.canonicalize().with_context(|| format!("cannot read {}", file.display()))?;
    Url::from_file_path(real).ok().with_context(|| format!("{} has no address", file.display()))
}

async fn patiently<T>(command: impl Future<Output = chromiumoxide::Result<T>>) -> Result<T> {
    use chromiumoxide::error::CdpError::{ChannelSendError, Timeout};
    match tokio::time::timeout(PATIENCE, command).await {
        Ok(Ok(value)) => Ok(value),
        Err(_) | Ok(Err(Timeout)) => anyhow::bail!("the browser gave no answer in {} s", PATIENCE.as_secs()),
        Ok(Err(ChannelSendError(_))) => anyhow::bail!(CLOSED),
        Ok(Err(error)) => anyhow::bail!("{error}"),
    }
}

/// A DevTools command by name, so that a Chromium newer than the generated types still answers.
#[derive(Debug, serde::Serialize)]
#[serde(transparent)]
struct Call {
    #[serde(skip)]
    method: &'static str,
    params: Value,
}

impl chromiumoxide::Method for Call {
    fn identifier(&self) -> Cow<'static, str> {
        self.method.into()
    }
}

impl chromiumoxide::Command for Call {
    type Response = Value;
}
