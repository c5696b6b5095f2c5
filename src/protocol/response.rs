//! What reading a response takes in every protocol: finding the JSON, errors, and the journal's copy.

use std::borrow::Cow;

use regex::{Captures, regex};
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::parsed::Parsed;
use super::redaction::{self, redact};
use super::{Cause, Decoded, Fault, Protocol, fault, limits};

/// Characters kept of a message, and of a body that is not JSON.
const MESSAGE_LENGTH: usize = 600;
const BODY_LENGTH: usize = 4000;

/// Reads any response. No string in the result holds one of `secrets`, save that a placeholder of
/// a few letters, such as `x`, is left alone in the model's answer.
pub fn decode(
    protocol: Protocol,
    status: u16,
    headers: &HeaderMap,
    bytes: &[u8],
    secrets: &[String],
) -> Decoded {
    let text = String::from_utf8_lossy(bytes);
    let text = without_padding(&text);
    let succeeded = (200..300).contains(&status);
    let (mut body, mut parsed) = match parse(text) {
        Ok(mut body) => {
            redaction::hide_keys(&mut body, secrets);
            let mut parsed = read_body(protocol, &body.to_string());
            if let Ok(reply) = &mut parsed.result {
                reply.turn = body.pointer(protocol.wire().turn).cloned().map(Box::new);
            }
            if !succeeded || fault::is_told_in(&body) {
                parsed.result = Err(fault::classify(status, headers, &body));
            }
            (body, parsed)
        }
        Err(error) => {
            // Redacted before it is cut, since a cut could leave the start of a key.
            let body = Value::String(shortened(&redact(text, secrets), BODY_LENGTH));
            let fault =
                if succeeded { not_json(text, &error) } else { fault::classify(status, headers, &body) };
            (body, Parsed { result: Err(fault), usage: None, cost: None, tier: None })
        }
    };
    let limits = limits::read(headers, parsed.result.as_ref().err().map(|fault| (fault, &body)));
    redaction::drop_ids(&mut body);
    if let Err(fault) = &mut parsed.result {
        fault.message = tidy(&fault.message, secrets);
        redaction::redact_strings(&mut body, secrets);
    }
    let Parsed { result, usage, cost, tier } = parsed;

    Decoded { result, usage, cost, tier, server: server(&body), body, limits }
}

/// A provider's message as it is stored and shown: one short line, without secrets.
pub fn tidy(message: &str, secrets: &[String]) -> String {
    let one_line = message.split_whitespace().collect::<Vec<_>>().join(" ");
    shortened(&redact(&one_line, secrets), MESSAGE_LENGTH)
}

/// What today's parser makes of the body of a 2xx that the journal keeps, if that is a reply, or
/// was taken for one although the provider had ended it.
pub fn read_stored(protocol: Protocol, body: &str, was_fault: bool) -> Option<Parsed> {
    let mut parsed = read_body(protocol, body);
    match &mut parsed.result {
        Ok(_) if was_fault && serde_json::from_str(body).is_ok_and(|body| fault::is_told_in(&body)) => None,
        Ok(_) => Some(parsed),
        Err(Fault { cause: cause @ (Cause::Aborted | Cause::ErrorInBody), .. }) if !was_fault => {
            // It was paid for and counted, so only `--retry-failed` may buy it again.
            *cause = Cause::Aborted;
            Some(parsed)
        }
        Err(_) => None,
    }
}

fn read_body(protocol: Protocol, body: &str) -> Parsed {
    let parsed = (protocol.wire().read)(body);
    // Some servers fill in zeros when they did not count, and no request has no input.
    Parsed { usage: parsed.usage.filter(|usage| usage.all_input() > 0), ..parsed }
}

/// Routers keep a slow connection open with whitespace or with comment lines.
fn without_padding(text: &str) -> &str {
    let mut text = text.trim_start_matches('\u{feff}').trim();
    while text.starts_with(':') {
        text = text.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
    }
    text
}

pub fn parse(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(text).or_else(|error| match without_lone_surrogates(text) {
        Cow::Owned(mended) => serde_json::from_str(&mended),
        Cow::Borrowed(_) => Err(error),
    })
}

/// A token limit can fall between the halves of an emoji. That reply is paid for like any other.
fn without_lone_surrogates(text: &str) -> Cow<'_, str> {
    let escape = regex!(r"(?i)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})");
    escape.replace_all(text, |found: &Captures<'_>| match found.get(1) {
        Some(_) => char::REPLACEMENT_CHARACTER.to_string(),
        None => found[0].to_owned(),
    })
}

fn not_json(text: &str, error: &serde_json::Error) -> Fault {
    let (cause, message) = if text.is_empty() {
        (Cause::EmptyBody, "the reply has no body".to_owned())
    } else if text.starts_with('<') {
        (Cause::HtmlBody, fault::describe_page(text))
    } else if error.is_eof() {
        (Cause::CutOffBody, format!("the reply's JSON breaks off after {} bytes", text.len()))
    } else {
        (Cause::UnreadableBody, format!("the reply is not JSON: {text}"))
    };
    Fault { cause, message }
}

fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Local servers put their name or build where OpenAI puts an opaque fingerprint.
fn server(body: &Value) -> Option<String> {
    let fingerprint = body["system_fingerprint"].as_str()?;
    let build = fingerprint.strip_prefix('b').and_then(|rest| rest.split_once('-'));
    if build.is_some_and(|(number, _)| number.parse::<u32>().is_ok()) {
        Some(format!("llama.cpp {fingerprint}"))
    } else if fingerprint == "fp_ollama" {
        Some("Ollama".into())
    } else {
        fingerprint.strip_prefix("vllm-").map(|version| format!("vLLM {version}"))
    }
}
