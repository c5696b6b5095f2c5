//! What particular providers do beyond their protocol. Each case names where its body is from:
//! `SDK` is built from the maker's types, and `report` is a body that its users quote.

use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::decoded;
use crate::money::ServiceTier;
use crate::protocol::{Cause, Message, Part, Protocol, Request, Sent, Stop, decode, encode, read_stored};

#[test]
fn errors_are_told_apart() {
    let in_flight = json!({"error": {
        "code": 402,
        "message": "This request would exceed your available credits given your current in-flight requests.",
        "metadata": {"reason": "in_flight_budget_exhausted", "headers": {"Retry-After": "120"}},
    }});
    let anthropic = |kind, message| json!({"type": "error", "error": {"type": kind, "message": message}});
    let router = |code: u16, message| json!({"error": {"code": code, "message": message}});
    let workspace = "anthropic-workspace-id is required when authenticating with an identity-linked API key";
    let overloaded =
        json!({"error": {"code": 503, "status": "UNAVAILABLE", "message": "The model is overloaded."}});
    let no_path = json!({"error": "Unexpected endpoint or method. (POST /chat/completions)"});
    for (source, status, body, cause, words) in [
        (
            "report",
            400,
            anthropic("invalid_request_error", workspace),
            Cause::BadKey,
            "ANTHROPIC_WORKSPACE_ID",
        ),
        ("report", 402, in_flight.clone(), Cause::RateLimited, "in-flight"),
        ("report", 200, in_flight.clone(), Cause::RateLimited, "in-flight"),
        ("report", 402, router(402, "This request requires more credits"), Cause::QuotaSpent, "credits"),
        ("report", 403, router(403, "Budget limit exceeded (monthly limit)"), Cause::QuotaSpent, "monthly"),
        ("report", 403, router(403, "Key limit exceeded (monthly limit)"), Cause::QuotaSpent, "monthly"),
        (
            "SDK anthropic 2.25.0",
            529,
            anthropic("overloaded_error", "Overloaded"),
            Cause::ServerError,
            "Overloaded",
        ),
        ("SDK google-genai 3.12.0", 503, overloaded, Cause::ServerError, "overloaded"),
        ("report", 200, no_path, Cause::UnknownModel, "ends in /v1"),
    ] {
        let fault = decoded(Protocol::OpenaiChat, status, &body).result.unwrap_err();
        assert!(fault.cause == cause && fault.message.contains(words), "{source}: {fault:?}");
    }
    assert_eq!(decoded(Protocol::OpenaiChat, 402, &in_flight).limits.retry_after.unwrap().as_secs(), 120);
}

fn ending(protocol: Protocol, reason: &str) -> Value {
    let usage = json!({"input_tokens": 7, "output_tokens": 2});
    match protocol {
        Protocol::OpenaiChat | Protocol::JsonLines => {
            json!({"choices": [{"message": {"content": "{}"}, "finish_reason": reason}], "usage": usage})
        }
        Protocol::OpenaiResponses => {
            json!({"status": "incomplete", "incomplete_details": {"reason": reason}, "output": [], "usage": usage})
        }
        Protocol::Anthropic => {
            json!({"content": [{"type": "text", "text": "{}"}], "stop_reason": reason, "usage": usage})
        }
        Protocol::Gemini => {
            json!({"candidates": [{"finishReason": reason}], "usageMetadata": {"promptTokenCount": 7}})
        }
    }
}

#[test]
fn a_reply_that_the_provider_ended_is_billed_and_is_no_answer() {
    for (source, protocol, reason, cause) in [
        ("SDK google-genai 3.12.0", Protocol::Gemini, "PUP_LIMITED_DISABLED", Cause::Aborted),
        ("SDK google-genai 3.12.0", Protocol::Gemini, "OTHER", Cause::Aborted),
        ("SDK anthropic 2.25.0", Protocol::Anthropic, "schema_enforcement_failed", Cause::Aborted),
        ("SDK anthropic 2.25.0", Protocol::Anthropic, "server_timeout", Cause::ErrorInBody),
        ("SDK openai 3.76.1", Protocol::OpenaiResponses, "reasoning_deadline_exceeded", Cause::Aborted),
        ("vLLM's FinishReason", Protocol::OpenaiChat, "abort", Cause::ErrorInBody),
    ] {
        let body = ending(protocol, reason);
        let read = decoded(protocol, 200, &body);
        let fault = read.result.unwrap_err();
        assert!(fault.cause == cause && fault.message.contains(reason), "{source}: {fault:?}");
        assert_eq!(read.usage.unwrap().input, 7);
        // One that was stored as an answer earns no retry, and one stored as a fault stays as it is.
        let stored = |was_fault| read_stored(protocol, &body.to_string(), was_fault);
        assert_eq!(stored(false).unwrap().result.unwrap_err().cause, Cause::Aborted);
        assert!(stored(true).is_none());
    }
    for (reason, stop) in [("CONTINUATION", Stop::TokenLimit), ("LANGUAGE", Stop::Refused)] {
        assert_eq!(
            decoded(Protocol::Gemini, 200, &ending(Protocol::Gemini, reason)).result.unwrap().stop,
            stop
        );
    }
}

/// SDK openai 3.76.1, google-genai 3.12.0 and openrouter 1.3.277.
#[test]
fn a_reply_tells_its_tier_and_its_upstream() {
    let endpoints = [("Azure", false), ("OpenAI", true)]
        .map(|(provider, selected)| json!({"model": "m", "provider": provider, "selected": selected}));
    for protocol in [Protocol::OpenaiChat, Protocol::OpenaiResponses] {
        let mut body = ending(protocol, "max_tokens");
        body["service_tier"] = "priority".into();
        body["openrouter_metadata"] = json!({"endpoints": {"available": endpoints, "total": 2}});
        let read = decode(protocol, 200, &HeaderMap::new(), body.to_string().as_bytes(), &[]);
        assert_eq!(read.tier, Some(ServiceTier::Priority));
        assert_eq!(read.result.unwrap().upstream.as_deref(), Some("OpenAI"));
    }
    let mut body = ending(Protocol::Gemini, "STOP");
    body["usageMetadata"]["serviceTier"] = "flex".into();
    assert_eq!(decoded(Protocol::Gemini, 200, &body).tier, Some(ServiceTier::Flex));
}

/// The fields are those of SDK openai 3.76.1, anthropic 2.25.0, google-genai 3.12.0 and openrouter 1.3.277.
#[test]
fn defaults_go_only_to_servers_that_take_them_and_yield_to_extra_body() {
    use Protocol::{Anthropic, Gemini, OpenaiChat, OpenaiResponses};
    let check = |protocol, host: &str, model: &str, more: &str, recurring, expected: &str| {
        let sent: Sent =
            toml::from_str(&format!("base_url = 'https://{host}/v1'\nmodel = '{model}'\n{more}")).unwrap();
        let messages = vec![Message::User(vec![Part::Text("Where?".into())])];
        let request = Request { messages, recurring, ..Request::default() };
        let encoded = encode(protocol, &sent, None, &request).unwrap();
        let body: Value = serde_json::from_slice(&encoded.body.concat()).unwrap();
        let places = [
            "/store",
            "/service_tier",
            "/serviceTier",
            "/prompt_cache_options/mode",
            "/messages/0/content/0/cache_control/type",
        ];
        let mut found: Vec<String> = places
            .iter()
            .filter_map(|place| Some(body.pointer(place)?.to_string().replace('"', "")))
            .collect();
        found
            .extend(encoded.headers.get("x-openrouter-metadata").map(|value| value.to_str().unwrap().into()));
        assert_eq!(found.join(" "), expected, "{host} {model} {more}");
    };
    let (openai, google) = ("api.openai.com", "generativelanguage.googleapis.com");
    check(OpenaiResponses, openai, "gpt-5.6-luna", "", None, "false default explicit");
    check(OpenaiChat, openai, "gpt-6-luna", "", None, "false default explicit");
    check(OpenaiResponses, openai, "gpt-6.2-sol", "", Some(1), "false default explicit");
    check(OpenaiResponses, openai, "gpt-6.2-sol", "", Some(0), "false default explicit");
    for older in ["gpt-5.4", "gpt-5-2025-08-07", "gpt-4o", "o3", "gpt-oss-120b"] {
        check(OpenaiResponses, openai, older, "", None, "false default");
    }
    let own = "extra_body = { store = true, service_tier = 'auto', prompt_cache_options.ttl = '12h' }";
    check(OpenaiResponses, openai, "gpt-6-luna", own, None, "true auto");
    check(OpenaiResponses, openai, "gpt-5.4", "service_tier = 'flex'", None, "false flex");
    check(OpenaiChat, "proxy.test", "gpt-6-luna", "provider = 'openai'", None, "false default explicit");
    for host in ["proxy.test", "mine.openai.azure.com", "api.x.ai", google] {
        check(OpenaiChat, host, "gpt-6-luna", "", None, "");
    }
    check(OpenaiChat, "openrouter.ai", "openai/gpt-6-luna", "", None, "enabled");
    check(Gemini, google, "m", "", None, "false");
    check(Gemini, google, "m", "service_tier = 'flex'\nextra_body.store = true", None, "true flex");
    check(Gemini, "us-central1-aiplatform.googleapis.com", "m", "", None, "");
    check(Anthropic, "api.anthropic.com", "m", "", Some(1), "ephemeral");
    check(Anthropic, "api.anthropic.com", "m", "", None, "");
    check(Anthropic, "api.anthropic.com", "m", "extra_body.cache_control.type = 'ephemeral'", Some(1), "");
    check(Anthropic, "aiplatform.googleapis.com", "m", "protocol = 'anthropic'", Some(1), "ephemeral");
    check(OpenaiChat, "openrouter.ai", "anthropic/claude-opus-5.5", "", Some(1), "ephemeral enabled");
    check(OpenaiChat, "openrouter.ai", "google/gemini-4-neon", "", Some(1), "enabled");
    check(Anthropic, "proxy.test", "m", "", Some(1), "");
}
