//! Refuses a route that could not work, or could not be trusted with money, before it is used.

use anyhow::Result;
use reqwest::header::HeaderName;
use serde_json::{Map, Value};
use url::{Host, Position, Url};

use super::headers::looks_like_a_key;
use super::image_rule::version;
use super::{Paced, Route};
use crate::error::about_key;
use crate::http_client::web_url;
use crate::protocol::{Protocol, Provider, Sent};

impl Route {
    /// Checks a model's route, and brings its URL into one form.
    pub fn check(&mut self) -> Result<()> {
        self.sent.model = self.sent.model.trim().into();
        if self.is_own_code() { self.check_own_code() } else { self.check_endpoint() }?;
        // The value is not repeated, since it may be the key itself.
        if self.billed.api_key_env.as_deref().is_some_and(|name| !is_variable_name(name)) {
            return Err(about_key(
                "api_key_env",
                "`api_key_env` is not the name of an environment variable",
                "give a name such as MY_KEY, and put the key in that variable or in .env",
            ));
        }
        if let Some(name) = self.sent.headers.keys().find(|name| HeaderName::try_from(*name).is_err()) {
            let cause = format!("`{name}` is not a valid header name");
            return Err(about_key("headers", cause, "use letters, digits and hyphens"));
        }
        if let Some(name) = key_among(&self.sent.extra_body) {
            return Err(about_key(
                "extra_body",
                format!(
                    "`{name}` in `extra_body` looks like a key, and `extra_body` is published with the run"
                ),
                "pass it through `api_key_env`, or through `headers` as ${NAME}",
            ));
        }
        self.sent.check_tier()?;
        self.check_computer_use()?;
        self.check_claude()?;
        self.check_ranges()
    }

    fn check_endpoint(&mut self) -> Result<()> {
        let Sent { protocol, base_url: url, model, .. } = &self.sent;
        let required =
            [("protocol", protocol.is_none()), ("base_url", url.is_empty()), ("model", model.is_empty())];
        if let Some((key, _)) = required.into_iter().find(|(_, is_missing)| *is_missing) {
            let remedy = "a route needs `protocol`, `base_url` and `model`, or `extends` with a name such as openai/gpt-6-luna";
            return Err(about_key(key, format!("`{key}` is missing"), remedy));
        }
        if *protocol == Some(Protocol::JsonLines) {
            return Err(about_key(
                "protocol",
                "no server speaks this protocol",
                "give the route a `command`",
            ));
        }
        let is_in_address =
            *protocol == Some(Protocol::Gemini) || self.sent.provider == Some(Provider::Vertex);
        if is_in_address && model.contains(['?', '#']) {
            let cause = "`model` becomes part of the address here, so it cannot contain ? or #";
            return Err(about_key("model", cause, "give the model's id alone"));
        }
        self.sent.base_url = base_url(url)?;
        Ok(())
    }

    /// What the newer Claude models would refuse in every request.
    fn check_claude(&mut self) -> Result<()> {
        let (model, sent) = (self.bare_model(), &mut self.sent);
        let is_new_opus = model.starts_with("claude-opus-") && version(&model) >= Some((5, 5));
        if sent.protocol == Some(Protocol::Anthropic) && sent.reasoning_effort.as_deref() == Some("none") {
            if is_new_opus {
                let cause = format!("{model} cannot have its thinking turned off");
                return Err(about_key("reasoning_effort", cause, "use \"low\""));
            }
            // The catalogue's binding of thinking would turn it on again.
            if sent.provider.is_some() {
                sent.extra_body.retain(|key, value| key != "thinking" || value["block_binding"].is_null());
            }
        }
        Ok(())
    }

    pub fn check_ranges(&self) -> Result<()> {
        if let Some((key, range)) = self.read.resize.out_of_range() {
            let cause = format!("`resize.{key}` is out of range");
            return Err(about_key("resize", cause, format!("it must be {range}")));
        }
        let Paced { concurrency, timeout_seconds, requests_per_minute: rate, .. } = self.paced;
        let Sent { max_output_tokens, temperature, .. } = self.sent;
        let within = |value: Option<f64>, low, high| value.is_none_or(|value| (low..=high).contains(&value));
        for (key, range, holds) in [
            ("concurrency", "from 1 to 10000", (1..=10_000).contains(&concurrency)),
            ("max_output_tokens", "at least 1", max_output_tokens > 0),
            ("timeout_seconds", "from 0.001 to 86400", within(Some(timeout_seconds), 0.001, 86_400.0)),
            (
                "start_timeout_seconds",
                "from 0 to 86400",
                within(self.paced.start_timeout_seconds, 0.0, 86_400.0),
            ),
            ("requests_per_minute", "from 0.01 to 100 million", within(rate, 0.01, 1e8)),
            ("temperature", "from 0 to 10", within(temperature, 0.0, 10.0)),
        ] {
            if !holds {
                return Err(about_key(
                    key,
                    format!("`{key}` is out of range"),
                    format!("it must be {range}"),
                ));
            }
        }
        Ok(())
    }

    fn is_on_this_machine(&self) -> bool {
        self.is_own_code()
            || Url::parse(&self.sent.base_url).is_ok_and(|url| match url.host() {
                Some(Host::Domain(name)) => name == "localhost",
                Some(Host::Ipv4(address)) => address.is_loopback(),
                Some(Host::Ipv6(address)) => address.is_loopback(),
                None => false,
            })
    }

    /// Only a baseline, or a server or a program on this machine that takes no key, is presumed free.
    pub fn is_paid(&self) -> bool {
        if self.cascade.is_some() {
            return self.members.iter().any(|(_, member)| member.is_paid());
        }
        self.baseline.is_none() && (!self.is_on_this_machine() || !self.variables().is_empty())
    }
}

/// The name of the first field, at any depth, that holds a key.
fn key_among(fields: &Map<String, Value>) -> Option<&str> {
    fields.iter().find_map(|(name, value)| key_in(name, value))
}

fn key_in<'a>(name: &'a str, value: &'a Value) -> Option<&'a str> {
    const ENDINGS: [&str; 6] = ["apikey", "accesskey", "secret", "password", "authorization", "accesstoken"];
    match value {
        Value::Object(inner) => key_among(inner),
        Value::Array(items) => items.iter().find_map(|item| key_in(name, item)),
        Value::String(text) => {
            let letters = name.to_lowercase().replace(['_', '-'], "");
            (looks_like_a_key(text) || ENDINGS.iter().any(|ending| letters.ends_with(ending))).then_some(name)
        }
        _ => None,
    }
}

fn is_variable_name(name: &str) -> bool {
    let shaped = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let like_a_key = name.len() >= 30
        && name.contains(|c: char| c.is_ascii_lowercase())
        && name.contains(|c: char| c.is_ascii_digit());
    shaped && !like_a_key
}

fn base_url(text: &str) -> Result<String> {
    const EXAMPLE: &str = "write it like \"http://127.0.0.1:8000/v1\"";
    let url = web_url(text.trim())
        .ok_or_else(|| about_key("base_url", "`base_url` is not an http or https URL", EXAMPLE))?;
    // Azure wants its API's version as a query. Anything else there could be a key.
    let is_version = |name: &str| name.to_lowercase().contains("version");
    if !url.username().is_empty()
        || url.password().is_some()
        || url.query_pairs().any(|(name, _)| !is_version(&name))
    {
        return Err(about_key(
            "base_url",
            "`base_url` has a login or a query other than a version, and it is published with the run",
            "pass a key through `api_key_env` or `headers`",
        ));
    }
    let base = url[..Position::AfterPath].trim_end_matches('/');
    // People paste the whole endpoint from a provider's example.
    let endpoint =
        ["/chat/completions", "/responses", "/messages"].into_iter().find_map(|path| base.strip_suffix(path));
    Ok([endpoint.unwrap_or(base), &url[Position::AfterPath..Position::AfterQuery]].concat())
}

#[test]
fn a_model_cannot_add_a_query_to_its_address() {
    let is_accepted = |protocol: &str| {
        let settings = format!("protocol = '{protocol}'\nbase_url = 'http://127.0.0.1/v1'\nmodel = 'a?b#c'");
        toml::from_str::<Route>(&settings).unwrap().check().is_ok()
    };
    assert_eq!(["gemini", "openai-chat"].map(is_accepted), [false, true]);
}
