//! A task on the user's own site: what the model meets there, and how the site is handled.

use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::policy::{self, Rule};
use super::trace::Outgoing;
use super::{Check, Policy};
use crate::error::hinted;

/// All of this decides what a trial records, so all of it is in the trial's hash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OwnSite {
    #[schemars(with = "String")]
    pub url: Url,
    #[serde(default)]
    pub policy: Policy,
    /// JavaScript that runs in the first page before the model sees it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prepare: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub confirm: Vec<Write>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Check>,
}

impl OwnSite {
    pub fn page(&self, path: &str) -> Result<Url> {
        page_of(&self.url, path)
    }
}

/// Reads `path` as a link on the page `site` would.
pub(super) fn page_of(site: &Url, path: &str) -> Result<Url> {
    let url = site.join(path.trim()).ok().filter(|url| url.origin() == site.origin());
    let url = url
        .ok_or_else(|| hinted(format!("`{path}` is not a page of {site}"), "give a path such as /orders"))?;
    policy::check_scheme(&url).map(|()| url)
}

/// A write request that a task calls for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Write {
    /// Any, if not given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    method: Option<String>,
    /// `*` stands for anything.
    path: String,
    /// Text in the query or the body.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    contains: Option<String>,
    /// How many such requests are confirmed; one if not given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    times: Option<NonZeroU32>,
}

impl Write {
    fn rule(&self) -> Rule {
        let Self { method, path, contains, .. } = self.clone();
        Rule { method, path, contains, is: policy::Class::Confirm }
    }

    pub fn validate(&self) -> Result<()> {
        self.rule().check()
    }

    pub fn times(&self) -> u32 {
        self.times.map_or(1, u32::from)
    }

    /// Servers differ on whether an escaped `..` leads up, so both readings must match.
    pub fn matches(&self, Outgoing { method, url, body }: &Outgoing) -> bool {
        let rule = self.rule();
        Url::parse(url).is_ok_and(|url| {
            [false, true].into_iter().all(|resolves| rule.matches(method, &url, Some(body), resolves))
        })
    }
}

/// How a site is handled between trials. It may hold secrets, so no run stores it.
#[derive(Debug)]
pub struct SiteControls {
    /// The tasks file. A reset command runs in its folder.
    pub file: PathBuf,
    pub url: Url,
    pub reset: Option<Reset>,
    pub isolated: bool,
    pub storage_state: Option<PathBuf>,
}

/// Brings the site back into its first state. It has `post` or `command`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reset {
    /// A path or an address that gets an empty POST.
    pub post: Option<String>,
    /// A program and its arguments. It needs `--allow-command`.
    pub command: Option<Vec<String>>,
    /// 120 if not given.
    pub timeout_seconds: Option<NonZeroU32>,
}

impl Reset {
    pub fn validate(&self, site: &Url) -> Result<()> {
        match (&self.post, &self.command) {
            (Some(path), None) => policy::check_scheme(&site.join(path)?),
            (None, Some(words)) if !words.is_empty() => Ok(()),
            _ => Err(hinted(
                "`reset` needs either `post` or `command`",
                r#"write reset = { post = "/test/reset" }, or reset = { command = ["./reset.sh"] }"#,
            )),
        }
    }
}
