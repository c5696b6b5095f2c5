//! Brings a user's site back into its first state, with a request or a command.

use std::io::{Read, Seek};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};
use url::Url;

use super::SiteFault;
use crate::agent::secret::Secrets;
use crate::browsing::{Reset, SiteControls};
use crate::error::hinted;
use crate::files;
use crate::protocol::{self, Cause};
use crate::text::excerpt;

const DEFAULT_SECONDS: u32 = 120;

pub struct Resetter {
    how: How,
    timeout: Duration,
    /// The routes' keys, which a command inherits and could print.
    keys: Vec<String>,
}

enum How {
    Post(reqwest::Client, Url),
    Command { program: PathBuf, arguments: Vec<String>, folder: PathBuf },
}

impl Resetter {
    /// Starts nothing.
    pub fn new(reset: &Reset, site: &SiteControls, allows_commands: bool, keys: Vec<String>) -> Result<Self> {
        let how = match reset.command.as_deref() {
            Some([program, ..]) if !allows_commands => {
                return Err(hinted(
                    format!("its reset would start the program `{program}`"),
                    "if you trust this file and that program, add --allow-command",
                ));
            }
            Some([program, arguments @ ..]) => {
                let (program, folder) =
                    files::find_program(program, &site.file.with_file_name("")).context("its reset")?;
                How::Command { program, arguments: arguments.into(), folder }
            }
            _ => {
                // Like the browser, it connects directly. A redirect may lead to a login page that says 200.
                let client =
                    crate::http_client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
                let url = site.url.join(reset.post.as_deref().unwrap_or_default())?;
                How::Post(client.pool_max_idle_per_host(0).build()?, url)
            }
        };
        let timeout = Duration::from_secs(reset.timeout_seconds.map_or(DEFAULT_SECONDS, u32::from).into());
        Ok(Self { how, timeout, keys })
    }

    pub(super) async fn run(&self, secrets: &Secrets) -> Result<(), SiteFault> {
        let reset = async {
            match &self.how {
                How::Post(client, url) => post(client, url).await,
                How::Command { program, arguments, folder } => {
                    let mut command = tokio::process::Command::new(program);
                    let ran = self.start(command.args(arguments).current_dir(folder), secrets).await;
                    ran.map_err(|error| failed(format!("{error:#}")))
                }
            }
        };
        let late = |_| failed(format!("it did not end in {} s", self.timeout.as_secs()));
        tokio::time::timeout(self.timeout, reset).await.map_err(late)?
    }

    async fn start(&self, command: &mut tokio::process::Command, secrets: &Secrets) -> Result<()> {
        // A pipe would stay open if the command left a server running.
        let mut log = tempfile::tempfile()?;
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log.try_clone()?).kill_on_drop(true);
        let status = command.status().await.context("its command did not start")?;
        if status.success() {
            return Ok(());
        }
        let mut said = Vec::new();
        log.rewind().and_then(|()| log.take(1 << 20).read_to_end(&mut said))?;
        let said = secrets.scrub(&protocol::redact(&String::from_utf8_lossy(&said), &self.keys));
        let last = said.trim().lines().next_back().map(|line| format!(", and said: {}", excerpt(line, 300)));
        anyhow::bail!("its command ended with {status}{}", last.unwrap_or_default())
    }
}

/// The query may hold a token, so no message has it.
async fn post(client: &reqwest::Client, url: &Url) -> Result<(), SiteFault> {
    let request = format!("POST {}{}", url.origin().ascii_serialization(), url.path());
    let sent = async {
        let response = client.post(url.clone()).header("content-length", "0").send().await?;
        let status = response.status().as_u16();
        response.bytes().await.map(|_| status)
    };
    match sent.await {
        Ok(200..=299) => Ok(()),
        Ok(status @ 502..=504) => Err(SiteFault::down(format!("{request} got HTTP {status}"))),
        Ok(status) => Err(failed(format!("{request} got HTTP {status}"))),
        Err(_) => Err(SiteFault::down(format!("{request} got no answer"))),
    }
}

fn failed(why: String) -> SiteFault {
    SiteFault::new(Cause::ResetFailed, format!("the reset failed: {why}"))
}
