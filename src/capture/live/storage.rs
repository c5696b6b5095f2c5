//! A login as Playwright saves it: cookies, and each origin's local storage.

use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::browser::Tab;
use crate::error::hinted;
use crate::text;

#[derive(Default, Deserialize)]
pub struct StorageState {
    cookies: Vec<Cookie>,
    #[serde(default)]
    origins: Vec<Origin>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Cookie {
    name: String,
    value: String,
    domain: String,
    path: String,
    /// Seconds since 1970, or -1 for a cookie that lasts as long as the browser.
    #[serde(skip_serializing_if = "lasts_the_session")]
    expires: Option<f64>,
    #[serde(default)]
    http_only: bool,
    #[serde(default)]
    secure: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    same_site: Option<String>,
}

fn lasts_the_session(expires: &Option<f64>) -> bool {
    expires.is_none_or(|seconds| seconds < 0.0)
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Origin {
    origin: String,
    #[serde(default)]
    local_storage: Vec<Item>,
}

#[derive(Serialize, Deserialize)]
struct Item {
    name: String,
    value: String,
}

const FILL_STORAGE: &str = "(origins) => {
  const items = origins.find(({ origin }) => origin === location.origin)?.localStorage ?? [];
  for (const { name, value } of items) {
    if (localStorage.getItem(name) === null) localStorage.setItem(name, value);
  }
}";

impl StorageState {
    pub fn read(path: &Path) -> Result<Self> {
        let json = text::read(path)?;
        // A fault of syntax has a better hint than the one below.
        text::json::<Value>(path.display(), &json)?;
        text::json(path.display(), &json).map_err(|error| {
            hinted(
                format!("{error}, so this is not a Playwright storage state"),
                "it needs \"cookies\", each with name, value, domain and path; `playwright open --save-storage=FILE URL` saves one",
            )
        })
    }

    pub async fn apply(&self, tab: &Tab) -> Result<()> {
        if !self.cookies.is_empty() {
            let cookies = json!({ "cookies": self.cookies });
            tab.send("Network.setCookies", cookies)
                .await
                .context("the browser refused the stored cookies")?;
        }
        if !self.origins.is_empty() {
            let source = format!("({FILL_STORAGE})({})", json!(self.origins));
            tab.send("Page.addScriptToEvaluateOnNewDocument", json!({ "source": source })).await?;
        }
        Ok(())
    }

    /// Stored values that could be tokens.
    pub fn tokens(&self) -> impl Iterator<Item = &str> {
        let values =
            self.origins.iter().flat_map(|origin| &origin.local_storage).map(|item| item.value.as_str());
        values.filter(|value| (16..4096).contains(&value.len()) && !value.contains(' '))
    }
}

#[cfg(test)]
mod tests {
    use super::StorageState;
    use crate::testing::saved_on_windows;

    #[test]
    fn a_state_reads_as_windows_saves_it_and_no_error_quotes_it() {
        let read = |json: &str| StorageState::read(&saved_on_windows(json));
        let cookie = r#"{"name": "id", "value": "sécret", "domain": "a.test", "path": "/"}"#;
        assert_eq!(read(&format!("{{\n\"cookies\": [{cookie}]\n}}")).unwrap().cookies[0].value, "sécret");
        for (json, cause) in
            [("{“cookies”: “sécret”}", "curly quotes"), (r#"{"cookies": "sécret"}"#, "Playwright")]
        {
            let said = read(json).err().unwrap().to_string();
            assert!(said.contains(cause) && !said.contains("sécret"), "{said}");
        }
    }
}
