use anyhow::Result;
use reqwest::header::{HeaderMap, HeaderValue};
use serde_json::{Value, json};

use crate::error::hinted;
use crate::geometry::Size;
use crate::protocol::body::{Images, Object, arguments_object, object};
use crate::protocol::{
    COMPUTER, Message, Part, Reply, Request, Sent, Tool, ToolResult, openai_service, schema, turns,
};

const TOOLSET: &str = "computer_toolset_";

pub fn body(sent: &Sent, request: &Request, images: &mut Images) -> Object {
    let tools = request.tools.iter().map(|Tool { name, description, parameters }| {
        json!({ "name": name, "description": description, "input_schema": parameters })
    });
    let computer = sent.computer_use.as_deref().zip(request.display).map(computer);
    let thinking_is_off = sent.reasoning_effort.as_deref() == Some("none");
    let effort = sent.reasoning_effort.as_deref().filter(|_| !thinking_is_off);
    let format = (request.schema.as_deref())
        .map(|schema| object("type", "json_schema").with("schema", schema::anthropic(schema)));
    let has_config = effort.is_some() || format.is_some();
    // Writing to the cache costs more than plain input, so only what will be sent again is marked.
    let marks: Vec<usize> = request.cache_marks().filter(|_| sent.marks_claudes_cache()).collect();
    let system = request.system.as_deref().map(|text| match marks.first().and(text_block(text)) {
        Some(block) => Value::from(cached(vec![block])),
        None => text.into(),
    });
    object("model", &*sent.model)
        .with("max_tokens", sent.max_output_tokens)
        .with("system", system)
        .with("messages", messages(request, &marks, images))
        .with("temperature", sent.temperature)
        .with("thinking", thinking_is_off.then(|| object("type", "disabled")))
        .with("output_config", has_config.then(|| object("effort", effort).with("format", format)))
        .with_list("tools", tools.chain(computer))
}

/// A misspelt version of the computer-use tool is refused even where that tool is not offered.
pub fn add_headers(sent: &Sent, request: &Request, headers: &mut HeaderMap) -> Result<()> {
    if let Some(version) = &sent.computer_use
        && let Some(beta) = beta_of(version)?
        && request.display.is_some()
    {
        headers.insert("anthropic-beta", beta);
    }
    if sent.extra_body.get("thinking").is_some_and(|thinking| !thinking["block_binding"].is_null()) {
        headers.append("anthropic-beta", HeaderValue::from_static("thinking-binding-controls-2026-08-01"));
    }
    openai_service::add_headers(sent, request, headers)
}

/// Marks the end of what is to be cached. Thinking cannot carry the mark.
fn cached(mut blocks: Vec<Value>) -> Vec<Value> {
    let can_carry =
        |block: &&mut Value| block["type"].as_str().is_some_and(|kind| !kind.ends_with("thinking"));
    if let Some(block) = blocks.iter_mut().rfind(can_carry) {
        block["cache_control"] = json!({ "type": "ephemeral" });
    }
    blocks
}

/// The beta that a version of the computer-use tool needs. The toolset needs none.
fn beta_of(version: &str) -> Result<Option<HeaderValue>> {
    let is_date = |text: &&str| text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_digit());
    if version.strip_prefix(TOOLSET).filter(is_date).is_some() {
        return Ok(None);
    }
    let date = version.strip_prefix("computer_").filter(is_date).ok_or_else(|| {
        hinted(
            format!("`{version}` is not a version of the computer-use tool"),
            "set `computer_use` to true, or to the tool's type, such as \"computer_20251124\"",
        )
    })?;
    Ok(Some(format!("computer-use-{}-{}-{}", &date[..4], &date[4..6], &date[6..]).try_into()?))
}

fn computer((version, Size { width, height }): (&str, Size)) -> Value {
    if version.starts_with(TOOLSET) {
        return json!({ "type": version });
    }
    json!({ "type": version, "name": COMPUTER, "display_width_px": width, "display_height_px": height })
}

fn messages(request: &Request, marks: &[usize], images: &mut Images) -> Vec<Object> {
    let messages = request.messages.iter().map(|message| match message {
        Message::User(parts) => ("user", blocks(parts, images)),
        Message::Assistant(reply) => ("assistant", earlier(reply)),
        Message::ToolResult(result) => {
            let ToolResult { call, parts, is_error, .. } = &**result;
            // A failed result may hold only text, so its screenshot follows the results.
            let (after, content): (Vec<_>, Vec<_>) =
                blocks(parts, images).into_iter().partition(|block| *is_error && block["type"] == "image");
            let result = object("type", "tool_result")
                .with("tool_use_id", &*call.id)
                .with("content", content)
                .with("is_error", *is_error)
                .with("toolset_name", call.is_built_in.then_some(COMPUTER));
            ("user", [result.into()].into_iter().chain(after).collect())
        }
    });
    let messages = (1..).zip(messages).map(|(number, (role, blocks))| {
        (role, if marks.contains(&number) { cached(blocks) } else { blocks })
    });
    let turns = turns::alternating(messages).into_iter().map(|(role, mut content)| {
        // All results of one reply must come first in the turn that follows it.
        content.sort_by_key(|block| !(role == "user" && block["type"] == "tool_result"));
        object("role", role).with("content", content)
    });
    turns.collect()
}

fn blocks(parts: &[Part], images: &mut Images) -> Vec<Value> {
    let blocks = parts.iter().filter_map(|part| match part {
        Part::Text(text) => text_block(text),
        Part::Image(image) => {
            let source = json!({ "type": "base64", "media_type": "image/png", "data": images.base64(image) });
            Some(object("type", "image").with("source", source).into())
        }
    });
    blocks.collect()
}

/// Blank text is left out, since the API refuses it.
fn text_block(text: &str) -> Option<Value> {
    (!text.trim().is_empty()).then(|| json!({ "type": "text", "text": text }))
}

/// An earlier reply's blocks, unchanged if it has them, since thinking is signed.
fn earlier(reply: &Reply) -> Vec<Value> {
    if let Some(Value::Array(blocks)) = reply.turn.as_deref() {
        let is_blank = |block: &Value| block["text"].as_str().is_some_and(|text| text.trim().is_empty());
        return blocks.iter().filter(|block| !is_blank(block)).cloned().collect();
    }
    let calls = reply.tool_calls.iter().map(|call| {
        let input = arguments_object(&call.arguments);
        json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": input })
    });
    text_block(&reply.text).into_iter().chain(calls).collect()
}
