//! The stories of a Storybook, each as a page of its own.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::download;
use super::folder_server::FolderServer;
use super::source::{Source, Story, file_of, without_secrets};
use crate::browser::Tab;
use crate::error::hinted;
use crate::text::{self, excerpt};

/// Null until the story's loaders and its play function are done; then its error, or "".
const OUTCOME: &str = r#"(() => {
  const shows = (what) => document.body?.classList.contains(`sb-show-${what}`);
  if (shows("errordisplay")) return document.getElementById("error-message")?.textContent || "an error";
  const phase = window.__STORYBOOK_PREVIEW__?.currentRender?.phase;
  const isBusy = ["preparing", "loading", "beforeEach", "rendering", "playing"].includes(phase);
  return shows("main") && !isBusy ? "" : null;
})()?.toWellFormed() ?? null"#;

#[derive(Deserialize)]
struct Entry {
    id: String,
    #[serde(default)]
    title: String,
    #[serde(default)]
    name: String,
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(default)]
    parameters: Value,
}

#[derive(Deserialize)]
pub struct Index {
    /// Storybook 6 calls them stories.
    #[serde(alias = "stories")]
    entries: BTreeMap<String, Entry>,
}

/// A built Storybook's folder is served for as long as the server that is added to `servers` lives.
pub async fn stories(given: &Url, timeout: Duration, servers: &mut Vec<FolderServer>) -> Result<Vec<Source>> {
    let is_file = [".html", ".json"].iter().any(|ending| given.path().ends_with(ending));
    let mut home = if is_file { given.join(".")? } else { download::inside(given, "") };
    home.set_query(None);
    let read = async |name: &str| {
        let url = download::inside(&home, name);
        text::json::<Index>(without_secrets(&url), &download::text(&url, timeout).await?)
    };
    let index = match read("index.json").await {
        Ok(index) => index,
        Err(error) => read("stories.json").await.map_err(|_| {
            hinted(
                format!("cannot read the list of stories: {error:#}"),
                "name a running Storybook's address, or the folder that `storybook build` made",
            )
        })?,
    };
    let served = match file_of(&home) {
        Some(folder) => servers.push_mut(FolderServer::start(folder).await?).address.clone(),
        None => home.clone(),
    };
    pages(index, &home, &served)
}

/// `served` is where the browser finds the Storybook that is at `home`.
pub fn pages(index: Index, home: &Url, served: &Url) -> Result<Vec<Source>> {
    let is_story =
        |entry: &Entry| entry.kind.as_deref() != Some("docs") && entry.parameters["docsOnly"] != true;
    let source = |Entry { id, title, name, .. }| {
        let mut url = download::inside(served, "iframe.html");
        url.query_pairs_mut().append_pair("id", &id).append_pair("viewMode", "story");
        Source { url, story: Some(Story { id, title: format!("{title}: {name}"), home: home.clone() }) }
    };
    let stories: Vec<Source> = index.entries.into_values().filter(is_story).map(source).collect();
    if stories.is_empty() {
        return Err(hinted(
            format!("the Storybook at {} has no story", without_secrets(home)),
            "check `stories` in .storybook/main.js",
        ));
    }
    Ok(stories)
}

/// Waits, without a limit, until the tab's story is shown. A page that Storybook did not make is shown at once.
pub async fn await_story(tab: &Tab) -> Result<()> {
    if !tab.evaluate(None, "Boolean(document.querySelector('.sb-errordisplay'))").await? {
        return Ok(());
    }
    loop {
        match tab.evaluate::<Option<String>>(None, OUTCOME).await {
            Ok(Some(error)) if error.is_empty() => return Ok(()),
            Ok(Some(error)) => bail!("it did not render: {}", excerpt(&error, 200)),
            // A development server reloads the page when it has built something new.
            Ok(None) | Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
        }
    }
}
