//! A login as Playwright saves it: cookies, and each origin's local storage and IndexedDB.

use std::num::NonZeroU64;
use std::path::Path;

use anyhow::{Context, Result};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Tab;
use crate::error::hinted;
use crate::text;

#[derive(Default, Deserialize)]
pub struct StorageState {
    cookies: Vec<Cookie>,
    #[serde(default)]
    origins: Vec<Origin>,
    #[serde(default)]
    credentials: Vec<IgnoredAny>,
}

#[derive(Default, Serialize, Deserialize)]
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
    /// The top-level site under which a partitioned cookie is sent.
    #[serde(skip_serializing)]
    partition_key: Option<String>,
    #[serde(skip_serializing, rename = "_crHasCrossSiteAncestor")]
    has_cross_site_ancestor: Option<bool>,
}

impl Cookie {
    fn for_devtools(&self) -> Value {
        let mut cookie = json!(self);
        if let Some(site) = self.partition_key.as_ref().filter(|site| !site.is_empty()) {
            let is_cross_site = self.has_cross_site_ancestor.unwrap_or(true);
            cookie["partitionKey"] = json!({ "topLevelSite": site, "hasCrossSiteAncestor": is_cross_site });
        }
        cookie
    }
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
    #[serde(default, rename = "indexedDB")]
    databases: Vec<Database>,
    #[serde(default, skip_serializing)]
    opfs: Vec<IgnoredAny>,
}

#[derive(Serialize, Deserialize)]
struct Database {
    name: String,
    version: NonZeroU64,
    stores: Vec<Value>,
}

#[derive(Serialize, Deserialize)]
struct Item {
    name: String,
    value: String,
}

const FILL_STORAGE: &str = include_str!("storage.js");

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

    pub fn of_cookie(host: &str, name: &str, value: &str) -> Self {
        let [domain, name, value, path] = [host, name, value, "/"].map(Into::into);
        let cookie = Cookie { name, value, domain, path, http_only: true, ..Cookie::default() };
        Self { cookies: vec![cookie], ..Self::default() }
    }

    pub async fn set_cookies(&self, tab: &Tab) -> Result<()> {
        if !self.cookies.is_empty() {
            let cookies =
                json!({ "cookies": Value::from_iter(self.cookies.iter().map(Cookie::for_devtools)) });
            tab.send("Network.setCookies", cookies)
                .await
                .context("the browser refused the stored cookies")?;
        }
        Ok(())
    }

    /// Unlike the cookies, this is needed in every tab, since any may be the first to reach an origin.
    /// Gives what DevTools knows the script by that does it.
    pub async fn fill_origins(&self, tab: &Tab, except: Option<&str>) -> Result<Option<Value>> {
        let origins = Vec::from_iter(self.origins.iter().filter(|saved| Some(&*saved.origin) != except));
        if origins.is_empty() {
            return Ok(None);
        }
        let source = format!("({FILL_STORAGE})({})", json!(origins));
        tab.send("Page.addScriptToEvaluateOnNewDocument", json!({ "source": source })).await.map(Some)
    }

    /// Names what the file holds and a browser is not given.
    pub fn warning(&self) -> Option<&'static str> {
        let has_files = self.origins.iter().any(|origin| !origin.opfs.is_empty());
        (has_files || !self.credentials.is_empty()).then_some(
            "passkeys (`credentials`) and files (`opfs`) in a storage state are not restored, so a login that needs them will not work",
        )
    }

    /// Values whose names say that they sign in. Others, such as an id, may be what a task is about.
    pub fn credentials(&self) -> Vec<String> {
        let mut found = Vec::new();
        for Cookie { name, value, http_only, .. } in &self.cookies {
            gather_credentials(if *http_only { "session" } else { name }, &json!(value), &mut found);
        }
        for Origin { local_storage, databases, .. } in &self.origins {
            local_storage
                .iter()
                .for_each(|item| gather_credentials(&item.name, &json!(item.value), &mut found));
            databases.iter().for_each(|database| gather_credentials("", &json!(database.stores), &mut found));
        }
        found
    }

    /// Stored values that could be tokens.
    pub fn tokens(&self) -> impl Iterator<Item = &str> {
        let items =
            self.origins.iter().flat_map(|origin| &origin.local_storage).map(|item| item.value.as_str());
        let stores =
            self.origins.iter().flat_map(|origin| &origin.databases).flat_map(|database| &database.stores);
        let values = items.chain(stores.flat_map(|store| text::strings_in(&store["records"])));
        values.filter(|value| could_be_token(value))
    }
}

pub fn could_be_token(stored: &str) -> bool {
    (16..4096).contains(&stored.len()) && !stored.contains(' ')
}

/// Libraries store a login as JSON, so text that is JSON is searched in turn.
fn gather_credentials(name: &str, value: &Value, found: &mut Vec<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| gather_credentials("", item, found)),
        Value::Object(fields) => {
            fields.iter().for_each(|(name, field)| gather_credentials(name, field, found))
        }
        Value::String(text) => match serde_json::from_str(text) {
            Ok(inner @ (Value::Array(_) | Value::Object(_) | Value::String(_))) => {
                gather_credentials(name, &inner, found)
            }
            _ => {
                let is_telling = regex::regex!("(?i)sess|token|auth|jwt|sid|api.?key|secret").is_match(name);
                let token = text.trim_start_matches("Bearer ");
                let is_token = token.len() >= 16 && !token.contains(['@', ' ']) && !token.contains("://");
                // Every JSON Web Token begins so.
                found.extend((is_token && (is_telling || token.starts_with("eyJ"))).then(|| token.into()));
            }
        },
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::StorageState;
    use crate::testing::saved_on_windows;

    #[test]
    fn tokens_are_found_inside_stored_json_and_other_values_are_left() {
        let login = json!({ "access_token": "a-0123456789abcdef", "user": { "id": "0123456789abcdef-id" } });
        let items = [("sb", json!(login.to_string())), ("authToken", json!("Bearer b-0123456789abcdef"))];
        let stores = json!([{ "records": [{ "valueEncoded": ["o", "x", "eyJ0123456789abcdef"] }] }]);
        let origin = json!({
            "origin": "http://a.test",
            "localStorage": items.map(|(name, value)| json!({ "name": name, "value": value })),
            "indexedDB": [{ "name": "firebase", "version": 1, "stores": stores }],
        });
        let state: StorageState =
            serde_json::from_value(json!({ "cookies": [], "origins": [origin] })).unwrap();
        assert_eq!(state.credentials(), ["a-0123456789abcdef", "b-0123456789abcdef", "eyJ0123456789abcdef"]);
    }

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
