//! The fields of OpenAI's two protocols that decide what a request costs, and not what it answers.

use anyhow::Result;
use reqwest::header::{HeaderMap, HeaderValue};
use serde_json::{Value, json};

use super::body::{Object, object};
use super::turns::CacheMark;
use super::{Provider, Request, Sent};
use crate::money::ServiceTier;

pub fn with_tier_and_caching(body: Object, sent: &Sent) -> Object {
    let is_openai = sent.provider() == Provider::Openai;
    let tier = match sent.service_tier {
        Some(ServiceTier::Flex) => Some("flex"),
        Some(ServiceTier::Priority) => Some("priority"),
        Some(ServiceTier::Standard) => Some("default"),
        Some(_) => None,
        // Unless asked, OpenAI serves the project's own tier, which may cost double.
        None => is_openai.then_some("default"),
    };
    body.with("service_tier", tier)
        .with("prompt_cache_options", caches_explicitly(sent).then(|| object("mode", "explicit")))
}

/// Unless told not to, these models cache each prompt whole, at 1.25 times its price. A question
/// never recurs, and a task's prompt only up to the screenshot that is forgotten next.
fn caches_explicitly(sent: &Sent) -> bool {
    sent.provider() == Provider::Openai
        && charges_for_caching(&sent.model)
        && !sent.extra_body.keys().any(|key| key.starts_with("prompt_cache_"))
}

/// How a task marks what is to be cached, where the provider does not find that out by itself.
pub fn cache_mark(sent: &Sent, request: &Request) -> Option<CacheMark> {
    request.recurring?;
    if caches_explicitly(sent) {
        return Some(("prompt_cache_breakpoint", json!({ "mode": "explicit" })));
    }
    (sent.provider() == Provider::Openrouter && sent.marks_claudes_cache())
        .then(|| ("cache_control", json!({ "type": "ephemeral" })))
}

/// GPT-5.6 and later. Earlier models do not take the option.
fn charges_for_caching(model: &str) -> bool {
    let version =
        model.trim_start_matches("ft:").strip_prefix("gpt-").and_then(|rest| rest.split('-').next());
    let mut numbers = version.unwrap_or_default().split('.').map(|number| number.parse().unwrap_or(0_u8));
    (numbers.next(), numbers.next()) >= (Some(5), Some(6))
}

/// OpenRouter tells who served a request only if it is asked to.
pub fn add_headers(sent: &Sent, _: &Request, headers: &mut HeaderMap) -> Result<()> {
    if sent.provider() == Provider::Openrouter {
        headers.insert("x-openrouter-metadata", HeaderValue::from_static("enabled"));
    }
    Ok(())
}

/// Who served a request behind OpenRouter: the old field `provider`, or `openrouter_metadata`.
pub fn upstream(provider: &Value, metadata: &Value) -> Option<String> {
    let mut endpoints = metadata["endpoints"]["available"].as_array().into_iter().flatten();
    let selected = || endpoints.find(|endpoint| endpoint["selected"] == true)?["provider"].as_str();
    provider.as_str().or_else(selected).map(str::to_owned)
}
