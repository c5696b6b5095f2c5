//! What servers send: replies, faults, limits and lists of models; and the hiding of secrets.

use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName};
use serde_json::Value;

use super::{Parser, journal, seeds, two, utf8};
use crate::agent::{Account, Identity};
use crate::digest::Digest;
use crate::journal::{Attempt, Record, TrialId};
use crate::protocol::{self, Decoded, Protocol, Reply};

pub(super) const PARSERS: &[Parser] = &[
    Parser { check: response, seeds: response_seeds },
    Parser { check: redaction, seeds: || seeds::literals("src/protocol") },
    Parser { check: models, seeds: || seeds::written(MODELS) },
    Parser { check: password, seeds: || seeds::written(&["p ä\"ß\nq=p+%C3%A4%22%C3%9F&"]) },
];

pub const PROTOCOLS: [Protocol; 4] =
    [Protocol::OpenaiChat, Protocol::OpenaiResponses, Protocol::Anthropic, Protocol::Gemini];

pub const KEY: &str = "zq7Kx9Wm2Vt4";

const MODELS: &[&str] = &[
    r#"{"data": [{"id": "a:latest", "aliases": ["b"]}], "has_more": true}"#,
    r#"{"models": [{"name": "models/a"}], "nextPageToken": "b"}"#,
];

/// A status, headers, a blank line and a body.
const RESPONSES: &[&str] = &[
    "429\nretry-after: Wed, 21 Oct 2026 07:28:00 GMT\ndate: Wed, 21 Oct 2026 07:27:00 GMT\n\n<title>zq7Kx9Wm2Vt4</title>",
    "429\nx-ratelimit-remaining-tokens: 5\nx-ratelimit-reset-tokens: 6m0s\nretry-after-ms: 20\n\n: wait\n{}",
    "429\nratelimit-remaining: 0\nratelimit-reset: 1800000000\n\n{\"error\": \"zq7Kx9Wm2Vt4: retry in 1.5s\"}",
    "307\nlocation: /v2?key=zq7Kx9Wm2Vt4\n\n",
    "200\n\n{\"choices\": [{\"message\": {\"content\": [{\"text\": \"zq7Kx9Wm2Vt4\"}, {\"text\": \"\\ud83d\"}]}}]}",
    "200\n\n{\"output\": [{\"type\": \"message\", \"content\": [{\"text\": \"zq7Kx9Wm2Vt4\"}]}]}",
    "200\n\n{\"content\": [{\"type\": \"tool_use\", \"id\": \"a\", \"name\": \"b\", \"input\": {\"c\": \"zq7Kx9Wm2Vt4\"}}]}",
    "200\n\n{\"candidates\": [{\"content\": {\"parts\": [{\"text\": \"zq7Kx9Wm2Vt4\"}]}}]}",
];

fn response_seeds() -> Vec<String> {
    let recorded =
        [seeds::files("results", "attempts.jsonl"), seeds::reference("providers", ".jsonl")].concat();
    let exchanges = seeds::values(&recorded, 120, "").into_iter().filter(|line| !line["body"].is_null());
    let responses = exchanges.map(|exchange| format!("{}\n\n{}", exchange["status"], exchange["body"]));
    responses.chain(seeds::written(RESPONSES)).collect()
}

fn holds_key(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains(KEY),
        Value::Array(items) => items.iter().any(holds_key),
        Value::Object(fields) => fields.iter().any(|(name, field)| name.contains(KEY) || holds_key(field)),
        _ => false,
    }
}

fn response(input: &[u8]) -> Option<()> {
    let blank = input.windows(2).position(|pair| pair == b"\n\n")?;
    let mut head = utf8(&input[..blank])?.lines();
    let status = head.next()?.parse().ok().filter(|status| (100..1000).contains(status))?;
    let header = |line: &str| {
        let (name, value) = line.split_once(": ")?;
        Some((name.parse::<HeaderName>().ok()?, value.parse().ok()?))
    };
    let headers: HeaderMap = head.filter_map(header).collect();
    let decode = |protocol| protocol::decode(protocol, status, &headers, &input[blank + 2..], &[KEY.into()]);
    PROTOCOLS.map(|protocol| reply_in(decode(protocol), status)).into_iter().flatten().next().map(drop)
}

/// Checks what must hold for any response, however it came.
pub fn reply_in(read: Decoded, status: u16) -> Option<Reply> {
    assert!(read.limits.retry_after.is_none_or(|wait| wait <= Duration::from_hours(7 * 24)));
    assert!(!holds_key(&read.body), "{}", read.body);
    match &read.result {
        Ok(reply) => {
            assert!((200..300).contains(&status));
            assert!(!holds_key(&serde_json::json!(reply)), "{reply:?}");
        }
        Err(fault) => {
            assert!(!fault.message.contains(KEY), "{fault:?}");
            assert!(!fault.message.contains(char::is_control), "{fault:?}");
        }
    }
    // A reply that the journal could not read again would be paid for and lost.
    let attempt = Attempt {
        reply: read.result.clone().ok(),
        fault: read.result.clone().err(),
        usage: read.usage,
        reported_usd: read.cost,
        body: crate::journal::Body::of(&read.body),
        ..Attempt::default()
    };
    let trial = TrialId { route: "a".into(), case: "b".into(), repeat: 1, request: Digest::of("") };
    journal::stored(&trial, &Record::Attempt(Box::new(attempt)));
    read.result.ok()
}

fn redaction(input: &[u8]) -> Option<()> {
    let text = utf8(input)?;
    for message in [format!("{text}{KEY}{text}"), format!("{text}{}…{text}", &KEY[..8])] {
        let redacted = protocol::redact(&message, &[KEY.into()]);
        assert!(!redacted.contains(&KEY[..8]), "{redacted}");
    }
    Some(())
}

fn models(input: &[u8]) -> Option<()> {
    let lists = PROTOCOLS.map(|protocol| protocol::read_models(protocol, input));
    lists.into_iter().flatten().next().map(drop)
}

fn password(input: &[u8]) -> Option<()> {
    let (password, page) = two(input).filter(|(password, _)| !password.is_empty())?;
    let secrets = Identity::new(Some(Account::new("user", password)), None).ok()?.secrets;
    let scrubbed = secrets.scrub(&format!("{page}{password}{page}"));
    assert!(!scrubbed.split("[hidden]").any(|shown| shown.contains(password)), "{scrubbed}");
    Some(())
}
