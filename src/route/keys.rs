//! Keys: where they come from, which hosts may get them, and how they stay out of files.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use super::env_file::EnvFile;
use super::headers::{self, placeholders};
use super::{LocalModel, Route, address};
use crate::error::hinted;

/// Well-known variables by prefix, and the domain that their keys belong to.
const KEY_DOMAINS: [(&str, &str); 21] = [
    ("OPENAI_", "openai.com"),
    ("ANTHROPIC_", "anthropic.com"),
    ("GEMINI_", "generativelanguage.googleapis.com"),
    ("GOOGLE_", "generativelanguage.googleapis.com"),
    ("XAI_", "x.ai"),
    ("HAI_", "hcompany.ai"),
    ("OPENROUTER_", "openrouter.ai"),
    ("MISTRAL_", "mistral.ai"),
    ("GROQ_", "groq.com"),
    ("TOGETHER_", "together.xyz"),
    ("FIREWORKS_", "fireworks.ai"),
    ("DEEPSEEK_", "deepseek.com"),
    ("COHERE_", "cohere.com"),
    ("DASHSCOPE_", "dashscope-intl.aliyuncs.com"),
    ("HF_", "huggingface.co"),
    ("GITHUB_", "github.ai"),
    ("GH_", "github.ai"),
    // Anyone can own a host under these clouds' domains, so the user must name theirs.
    ("VERTEX_ACCESS_TOKEN", ""),
    ("AZURE_", ""),
    ("AWS_", ""),
    ("CLAUDE_", "anthropic.com"),
];

/// The environment, and behind it a `.env` file. Not `Debug`, so that it cannot be printed.
#[derive(Default)]
pub struct Keys {
    file: EnvFile,
    allowed_hosts: Vec<String>,
    /// Routes may start the programs that they name.
    pub allows_commands: bool,
    /// What answers for each route's `function`.
    pub functions: BTreeMap<String, Arc<dyn LocalModel>>,
}

/// What a route's requests carry besides their body.
#[derive(Clone, Default)]
pub struct Credentials {
    pub key: Option<String>,
    pub headers: HeaderMap,
    /// Every value that must reach no file and no message.
    pub secrets: Vec<String>,
    /// The command or function that takes the requests, once the run may use it.
    pub local: Option<Arc<dyn LocalModel>>,
}

impl Keys {
    /// `.env` never enters the process's environment, so it cannot set a proxy or a CA.
    pub fn load(allowed_hosts: &[String]) -> Self {
        let allowed_hosts = allowed_hosts.iter().map(|host| host.trim().to_lowercase()).collect();
        Self { allowed_hosts, ..Self::with_file(".env".into()) }
    }

    pub fn with_file(path: PathBuf) -> Self {
        Self { file: EnvFile::new(path), ..Self::default() }
    }

    fn get(&self, name: &str) -> Result<Option<String>> {
        match std::env::var(name) {
            Ok(value) if !value.trim().is_empty() => Ok(Some(value.trim().into())),
            _ => Ok(self.file.get(name)?.map(str::to_owned)),
        }
    }

    /// For a password, which unlike a key may begin or end with a space.
    pub fn verbatim(&self, name: &str) -> Result<Option<String>> {
        match std::env::var(name) {
            Ok(value) if !value.is_empty() => Ok(Some(value)),
            _ => self.get(name),
        }
    }

    /// For a password that the command can do without, so that an unreadable file is no fault.
    pub fn optional(&self, name: &str) -> Result<Option<String>> {
        self.verbatim(name).or_else(|error| if self.file.is_readable() { Err(error) } else { Ok(None) })
    }

    /// The first variable that the route needs and that is not set. One that cannot be read is
    /// left to [`Self::credentials`], which says why.
    pub fn missing(&self, route: &Route) -> Option<String> {
        let key = route.variables().into_iter().find(|name| matches!(self.get(name), Ok(None)));
        let of_members = || route.members.iter().find_map(|(_, member)| self.missing(member));
        key.or(route.unset).map(str::to_owned).or_else(of_members)
    }

    pub fn credentials(&self, route: &Route) -> Result<Credentials> {
        let key = route.billed.api_key_env.as_deref().map_or(Ok(None), |name| self.get(name))?;
        let mut credentials = Credentials { key, ..Credentials::default() };
        for name in route.variables() {
            self.check_host(name, route)?;
            let value = self.get(name)?.unwrap_or_default();
            if !value.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ') {
                return Err(hinted(
                    format!("{name} contains a character that cannot be part of an API key"),
                    "copy the key again, on one line",
                ));
            }
            credentials.secrets.push(value);
        }
        if route.is_own_code() {
            // It can read every key, and may print one.
            let in_environment = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
            let names = in_environment.chain(self.file.names());
            let keys = names.filter(|name| regex::regex!("(?i)(KEY|TOKEN|SECRET|PASSWORD)$").is_match(name));
            let values = keys.flat_map(|name| {
                [self.get(&name).ok().flatten(), self.file.get(&name).ok().flatten().map(Into::into)]
            });
            credentials.secrets.extend(values.flatten().filter(|value| value.len() >= 8));
        }
        // Not a header of the route, so that a change of key and workspace asks nothing again.
        if route.billed.api_key_env.as_deref() == Some("ANTHROPIC_API_KEY")
            && let Some(workspace) = self.optional("ANTHROPIC_WORKSPACE_ID")?
        {
            let value = workspace.trim().try_into().map_err(|_| {
                hinted("ANTHROPIC_WORKSPACE_ID holds a control character", "write it on one line")
            })?;
            credentials.headers.insert("anthropic-workspace-id", value);
        }
        for (name, template) in &route.sent.headers {
            let mut filled = template.trim().to_owned();
            for variable in placeholders(template) {
                filled =
                    filled.replace(&format!("${{{variable}}}"), &self.get(variable)?.unwrap_or_default());
            }
            let mut value = HeaderValue::from_str(&filled).map_err(|_| {
                hinted(format!("the header `{name}` holds a control character"), "write it on one line")
            })?;
            value.set_sensitive(true);
            credentials.headers.insert(HeaderName::try_from(name)?, value);
            if headers::is_hidden(name, template) {
                credentials.secrets.extend(filled.split(' ').next_back().map(str::to_owned));
            }
        }
        // What the route publishes is no secret, and blanking it in a reply would break the pin.
        let names =
            || [&route.sent.model].into_iter().chain(&route.read.served_as).chain(&route.read.upstream);
        credentials.secrets.retain(|secret| {
            !secret.is_empty() && !names().any(|name| name.to_lowercase().contains(&secret.to_lowercase()))
        });
        Ok(credentials)
    }

    /// An edition from a stranger must not send a provider's key elsewhere.
    fn check_host(&self, variable: &str, route: &Route) -> Result<()> {
        let Some((_, home)) =
            KEY_DOMAINS.iter().find(|(prefix, _)| variable.to_uppercase().starts_with(prefix))
        else {
            return Ok(());
        };
        let (host, url) = (route.sent.host(), &route.sent.base_url);
        let is_under_home = host == *home || host.ends_with(&format!(".{home}"));
        let at_home = !home.is_empty() && url.starts_with("https:") && is_under_home;
        if at_home
            || route.is_own_code()
            || self.allowed_hosts.contains(&host)
            || self.is_its_provider(variable, route)
        {
            return Ok(());
        }
        Err(hinted(
            format!("it would send {variable} to {url}, which is not that provider's own endpoint"),
            format!("if you trust that host with this key, add --allow-host {host}"),
        ))
    }

    /// Whether the route goes to this key's cloud, or to where the key's owner moved its provider.
    /// A `.env` may be a stranger's, so it moves only the keys that it holds itself.
    fn is_its_provider(&self, key: &str, route: &Route) -> bool {
        let home = address::HOMES.iter().find(|home| home.key == key);
        let (Some(home), Ok(url)) = (home, url::Url::parse(&route.sent.base_url)) else { return false };
        let in_environment = |name: &str| std::env::var(name).is_ok_and(|value| !value.trim().is_empty());
        let is_moved_there = home.moved(self).ok().flatten().is_some_and(|(variable, moved)| {
            moved.origin() == url.origin() && (in_environment(&variable) || !in_environment(key))
        });
        is_moved_there || (url.scheme() == "https" && home.is_of_its_cloud(&route.sent.host()))
    }
}

impl Route {
    /// The environment variables that this route sends.
    pub fn variables(&self) -> Vec<&str> {
        let in_headers = self.sent.headers.values().flat_map(|value| placeholders(value));
        self.billed.api_key_env.as_deref().into_iter().chain(in_headers).collect()
    }
}
