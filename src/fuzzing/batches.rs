//! Replies that come as lines of JSON: from the batch APIs, and from a command.

use reqwest::header::HeaderMap;
use serde_json::Value;
use url::Url;

use super::replies::{KEY, PROTOCOLS, reply_in};
use super::{Parser, seeds};
use crate::protocol::batch::{self, BatchApi, Outcome};
use crate::protocol::{self, Fault, Protocol, Sent};

pub(super) const PARSERS: &[Parser] = &[
    Parser { check: described, seeds: || with_recorded(BATCHES) },
    Parser { check: result, seeds: || with_recorded(RESULTS) },
    Parser { check: command, seeds: || seeds::written(LINES) },
];

/// Batches, lists of them, and the reply to an upload.
const BATCHES: &[&str] = &[
    r#"{"id": "b", "status": "completed", "output_file_id": "o", "error_file_id": "e", "metadata": {"label": "l"}}"#,
    r#"{"id": "b", "status": "failed", "errors": {"data": [{"code": "token_limit_exceeded", "message": "a"}]}}"#,
    r#"{"data": [{"id": "b", "processing_status": "ended", "request_counts": {"a": 2}, "created_at": "2026-08-19T14:44:51Z"}], "has_more": true}"#,
    r#"{"operations": [{"name": "batches/b", "metadata": {"state": "BATCH_STATE_FAILED"}, "error": {"code": 8}}], "nextPageToken": "a&b#c"}"#,
    r#"{"name": "batches/b", "metadata": {"state": "JOB_STATE_SUCCEEDED"}, "response": {"inlinedResponses": {"inlinedResponses": [{"metadata": {"custom_id": "l-0"}, "error": {"code": 1}}]}}}"#,
    r#"{"id": "file-a"}"#,
];

const RESULTS: &[&str] = &[
    r#"{"custom_id": "l-0", "response": {"status_code": 200, "body": {"choices": [{"message": {"content": "zq7Kx9Wm2Vt4"}}], "usage": {"prompt_tokens": 9, "completion_tokens": 2}}}}"#,
    r#"{"custom_id": "l-0", "response": null, "error": {"code": "batch_expired", "message": "a"}}"#,
    r#"{"custom_id": "l-0", "result": {"type": "succeeded", "message": {"content": [{"type": "text", "text": "\ud83d"}]}}}"#,
    r#"{"custom_id": "l-0", "result": {"type": "errored", "error": {"error": {"type": "billing_error", "message": "zq7Kx9Wm2Vt4"}}}}"#,
    r#"{"metadata": {"custom_id": "l-0"}, "response": {"candidates": [{"content": {"parts": [{"text": "a"}]}}]}}"#,
];

const LINES: &[&str] = &[
    r#"{"id": 1, "text": "(1, 2) \ud83d", "usage": {"input_tokens": 10, "output_tokens": 2}}"#,
    r#"{"id": 1, "text": "zq7Kx9Wm2Vt4", "error": null, "score": 0.5}"#,
    r#"{"id": 1, "error": "no memory for zq7Kx9Wm2Vt4"}"#,
];

fn with_recorded(written: &[&str]) -> Vec<String> {
    let bodies = seeds::values(&seeds::reference("providers/batch", ".jsonl"), 200, "/body");
    let bodies = bodies.iter().filter_map(Value::as_str);
    let parts =
        bodies.flat_map(|body| serde_json::Deserializer::from_str(body).into_iter::<Value>().flatten());
    seeds::written(written).into_iter().chain(parts.map(|part| part.to_string())).collect()
}

/// The key goes with the request, so nothing in a reply may lead it out of the API.
fn assert_within_api(protocol: Protocol, path: &str) {
    let sent = Sent { base_url: "http://127.0.0.1/v1".into(), ..Sent::default() };
    let url = Url::parse(&batch::get(protocol, &sent, None, path).unwrap().0).unwrap();
    assert_eq!(url.as_str(), format!("{}/{path}", sent.base_url));
    assert!(url.fragment().is_none() && url.query_pairs().count() <= 2, "{url}");
}

fn assert_printable(fault: &Fault) {
    let message = protocol::tidy(&fault.message, &[KEY.into()]);
    assert!(!message.contains(KEY) && !message.contains(char::is_control), "{fault:?}");
}

fn described(input: &[u8]) -> Option<()> {
    let (body, mut understood) = (batch::parse(input)?, None);
    for protocol in PROTOCOLS {
        let api = BatchApi::of(protocol);
        let (listed, next) = (api.read_page)(&body).unwrap_or_default();
        assert_within_api(protocol, &api.page(next));
        for batch in listed.iter().chain([&body]).filter_map(api.read) {
            assert_within_api(protocol, &format!("{}/{}", api.path, batch.id));
            understood = Some(());
            let Some(end) = batch.end else { continue };
            end.files.iter().for_each(|file| assert_within_api(protocol, file));
            assert_printable(&end.otherwise);
            for line in &end.results {
                item(protocol, line);
            }
        }
        let started = api.start.and_then(|start| start(&Sent::default(), "label", &body));
        understood = understood.or(started.map(drop));
    }
    understood
}

fn item(protocol: Protocol, line: &Value) -> Option<()> {
    match (BatchApi::of(protocol).read_item)(line)?.1 {
        Outcome::NotRun(fault) => assert_printable(&fault),
        Outcome::Response(status, body) => {
            reply_in(batch::decode(protocol, status, body, &[KEY.into()]), status);
        }
    }
    Some(())
}

fn result(input: &[u8]) -> Option<()> {
    let line = batch::parse(input)?;
    PROTOCOLS.map(|protocol| item(protocol, &line)).into_iter().flatten().next()
}

fn command(input: &[u8]) -> Option<()> {
    let said = batch::parse(input)?;
    let reply =
        reply_in(protocol::decode(Protocol::JsonLines, 200, &HeaderMap::new(), input, &[KEY.into()]), 200);
    // Unless it reports a failure in some provider's way, a program's text is its answer.
    let reports_nothing =
        ["error", "status", "type", "object", "choices"].iter().all(|key| said[key].is_null());
    let text = said["text"].as_str().filter(|text| reports_nothing && !text.contains(&KEY[..4]))?;
    assert_eq!(reply.map(|reply| reply.text).as_deref(), Some(text));
    Some(())
}
