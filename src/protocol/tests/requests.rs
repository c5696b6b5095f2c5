use std::sync::Arc;

use bytes::Bytes;
use serde_json::{Value, json};

use super::{PROTOCOLS, Protocol, decoded};
use crate::geometry::Size;
use crate::protocol::sent::{SchemaField, Sent};
use crate::protocol::{
    Encoded, Image, Message, Part, Request, Tool, ToolResult, encode, list_models, schema,
};

const PNG: &str = "iVBORw0KGgo=";
const DATA_URL: &str = "data:image/png;base64,iVBORw0KGgo=";

fn route() -> Sent {
    Sent { base_url: "http://127.0.0.1:9/v1".into(), model: "m".into(), ..Sent::default() }
}

fn tuned() -> Sent {
    let (effort, detail) = (Some("low".into()), Some("high".into()));
    Sent { temperature: Some(0.5), reasoning_effort: effort, image_detail: detail, ..route() }
}

fn image() -> Part {
    Part::Image(Image { base64: Bytes::from_static(PNG.as_bytes()), size: Size::new(4, 3) })
}

fn answer_schema() -> Value {
    let properties = json!({ "y": { "type": "number" }, "x": { "type": "number" } });
    json!({ "type": "object", "properties": properties, "required": ["y", "x"], "additionalProperties": false })
}

fn question() -> Request {
    Request {
        system: Some("Be brief.".into()),
        messages: vec![Message::User(vec![Part::Text("Where?".into()), image()])],
        schema: Some(Arc::new(answer_schema())),
        ..Request::default()
    }
}

fn sent(protocol: Protocol, route: &Sent, request: &Request) -> (Encoded, Value) {
    let encoded = encode(protocol, route, Some("key"), request).unwrap();
    let body = serde_json::from_slice(&encoded.body.concat()).unwrap();
    (encoded, body)
}

/// The request that follows `reply`, whose one call is answered with a text and an image.
fn after(protocol: Protocol, route: &Sent, reply: &Value) -> Value {
    let reply = decoded(protocol, 200, reply).result.unwrap();
    let call = reply.tool_calls[0].clone();
    let request = Request {
        messages: vec![
            Message::User(vec![Part::Text("Go.".into())]),
            Message::Assistant(Box::new(reply)),
            Message::ToolResult(Box::new(ToolResult {
                call,
                parts: vec![Part::Text("ok".into()), image()],
                ..ToolResult::default()
            })),
        ],
        tools: vec![Tool { name: "look".into(), description: "Looks.".into(), parameters: answer_schema() }],
        display: route.computer_use.as_ref().map(|_| Size::new(1280, 800)),
        ..Request::default()
    };
    sent(protocol, route, &request).1
}

#[test]
fn a_chat_question() {
    let (encoded, body) = sent(Protocol::OpenaiChat, &tuned(), &question());
    assert_eq!(encoded.url, "http://127.0.0.1:9/v1/chat/completions");
    assert_eq!(encoded.headers["authorization"], "Bearer key");
    let image = json!({ "type": "image_url", "image_url": { "url": DATA_URL, "detail": "high" } });
    let format = json!({ "name": "answer", "strict": true, "schema": answer_schema() });
    let expected = json!({
        "model": "m", "max_tokens": 4096, "temperature": 0.5, "reasoning_effort": "low",
        "messages": [
            { "role": "system", "content": "Be brief." },
            { "role": "user", "content": [{ "type": "text", "text": "Where?" }, image] },
        ],
        "response_format": { "type": "json_schema", "json_schema": format },
    });
    assert_eq!(body, expected);
}

#[test]
fn chat_servers_differ_in_limit_effort_and_schema_field() {
    let body = |route: Sent| sent(Protocol::OpenaiChat, &route, &question()).1;
    for (model, field) in
        [("gpt-5.4", "max_completion_tokens"), ("gpt-oss", "max_tokens"), ("olmo", "max_tokens")]
    {
        let body = body(Sent { model: model.into(), ..route() });
        assert_eq!((&body[field], body.to_string().matches("4096").count()), (&json!(4096), 1), "{model}");
    }
    let routed = body(Sent { base_url: "https://openrouter.ai/api/v1".into(), ..tuned() });
    assert_eq!((&routed["reasoning"], routed.get("reasoning_effort")), (&json!({ "effort": "low" }), None));
    let holo = body(Sent { schema_field: SchemaField::StructuredOutputs, ..route() });
    assert_eq!((&holo["structured_outputs"]["json"], holo.get("response_format")), (&answer_schema(), None));
}

#[test]
fn a_responses_question() {
    let (encoded, body) = sent(Protocol::OpenaiResponses, &tuned(), &question());
    assert_eq!(encoded.url, "http://127.0.0.1:9/v1/responses");
    let image = json!({ "type": "input_image", "image_url": DATA_URL, "detail": "high" });
    let format =
        json!({ "type": "json_schema", "name": "answer", "strict": true, "schema": answer_schema() });
    let expected = json!({
        "model": "m", "max_output_tokens": 4096, "store": false, "temperature": 0.5,
        "reasoning": { "effort": "low" }, "text": { "format": format },
        "input": [
            { "role": "system", "content": "Be brief." },
            { "role": "user", "content": [{ "type": "input_text", "text": "Where?" }, image] },
        ],
    });
    assert_eq!(body, expected);
}

#[test]
fn an_anthropic_question() {
    let (encoded, body) = sent(Protocol::Anthropic, &tuned(), &question());
    assert_eq!(encoded.url, "http://127.0.0.1:9/v1/messages");
    assert_eq!([&encoded.headers["x-api-key"], &encoded.headers["anthropic-version"]], ["key", "2023-06-01"]);
    let image =
        json!({ "type": "image", "source": { "type": "base64", "media_type": "image/png", "data": PNG } });
    let expected = json!({
        "model": "m", "max_tokens": 4096, "system": "Be brief.", "temperature": 0.5,
        "messages": [{ "role": "user", "content": [{ "type": "text", "text": "Where?" }, image] }],
        "output_config": { "effort": "low", "format": { "type": "json_schema", "schema": answer_schema() } },
    });
    assert_eq!(body, expected);
}

#[test]
fn a_gemini_question() {
    let (encoded, body) = sent(Protocol::Gemini, &tuned(), &question());
    assert_eq!(encoded.url, "http://127.0.0.1:9/v1/models/m:generateContent");
    assert_eq!(encoded.headers["x-goog-api-key"], "key");
    let image = json!({ "inlineData": { "mimeType": "image/png", "data": PNG } });
    let expected = json!({
        "systemInstruction": { "parts": [{ "text": "Be brief." }] },
        "contents": [{ "role": "user", "parts": [{ "text": "Where?" }, image] }],
        "generationConfig": {
            "maxOutputTokens": 4096, "temperature": 0.5, "thinkingConfig": { "thinkingLevel": "LOW" },
            "responseMimeType": "application/json", "responseJsonSchema": answer_schema(),
            "mediaResolution": "MEDIA_RESOLUTION_HIGH",
        },
    });
    assert_eq!(body, expected);
}

#[test]
fn the_image_is_shared_the_key_hidden_and_the_order_of_keys_kept() {
    let extended = Sent { extra_body: json!({ "seed": 1 }).as_object().unwrap().clone(), ..route() };
    let request = question();
    let Message::User(parts) = &request.messages[0] else { unreachable!() };
    let Part::Image(image) = &parts[1] else { unreachable!() };
    for protocol in PROTOCOLS {
        for route in [&route(), &extended] {
            let (encoded, body) = sent(protocol, route, &request);
            assert_eq!(encoded.body[1].as_ptr(), image.base64.as_ptr());
            assert!(!format!("{:?}", encoded.headers.values().collect::<Vec<_>>()).contains("key"));
            assert!(body.to_string().contains(r#"{"y":{"type":"number"},"x":"#));
            assert!(!body.to_string().contains("temperature"));
        }
    }
}

#[test]
fn extra_body_is_merged_but_cannot_lift_the_pin_or_the_limit() {
    let with = |extras: Value| Sent { extra_body: extras.as_object().unwrap().clone(), ..route() };
    let body = sent(Protocol::Gemini, &with(json!({ "generationConfig": { "seed": 7 } })), &question()).1;
    assert_eq!([&body["generationConfig"]["seed"], &body["generationConfig"]["maxOutputTokens"]], [7, 4096]);
    let nested = json!({ "generationConfig": { "maxOutputTokens": 4097 } });
    let snake = json!({ "generation_config": { "candidate_count": 2 } });
    for extras in [json!({ "model": "other" }), json!({ "n": 2 }), json!({ "stream": true }), nested, snake] {
        let error = encode(Protocol::Gemini, &with(extras), None, &Request::default()).err().unwrap();
        assert!(error.to_string().starts_with("`extra_body` cannot set"), "{error}");
    }
}

#[test]
fn addresses_take_a_base_with_or_without_its_version() {
    let url = |protocol, base: &str| {
        list_models(protocol, &Sent { base_url: base.into(), ..route() }, None).unwrap().0
    };
    assert_eq!(url(Protocol::Anthropic, "http://h"), "http://h/v1/models?limit=1000");
    assert_eq!(url(Protocol::Gemini, "http://h"), "http://h/v1beta/models?pageSize=1000");
    assert_eq!(url(Protocol::OpenaiChat, "http://h/v1/?api-version=2"), "http://h/v1/models?api-version=2");
    let error = encode(Protocol::OpenaiChat, &route(), Some("top\nsecret"), &question()).err().unwrap();
    assert!(!format!("{error:?}").contains("secret"));
}

#[test]
fn each_dialect_keeps_what_its_provider_takes() {
    let given = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "properties": {
            "minimum": { "type": "integer", "minimum": 0, "description": "Left." },
            "kind": { "type": ["string", "null"], "enum": ["a", null] },
        },
        "required": ["minimum"],
    });
    let kind = json!({ "anyOf": [{ "type": "string", "enum": ["a"] }, { "type": "null" }] });
    let claude = json!({
        "type": "object",
        "properties": { "minimum": { "type": "integer", "description": "Left. (minimum: 0)" }, "kind": kind },
        "required": ["minimum"],
        "additionalProperties": false,
    });
    assert_eq!(schema::anthropic(&given), claude);
    let gemini = schema::gemini(&given);
    assert_eq!(gemini["properties"], json!({ "minimum": given["properties"]["minimum"], "kind": kind }));
    let (openai, strict) = schema::openai(&given);
    assert_eq!((&openai["properties"], openai.get("$schema"), strict), (&given["properties"], None, false));
}

#[test]
fn chat_hands_back_reasoning_and_shows_a_tools_image_as_the_users() {
    let signature = json!({ "google": { "thought_signature": "sig" } });
    let call = json!({ "id": "", "function": { "name": "look", "arguments": "{\"x\":" }, "extra_content": signature });
    let message =
        json!({ "content": null, "reasoning_details": [{ "signature": "s" }], "tool_calls": [call] });
    let body = after(Protocol::OpenaiChat, &route(), &json!({ "choices": [{ "message": message }] }));
    let function = json!({ "name": "look", "arguments": "{}" });
    let call =
        json!({ "id": "call_0", "type": "function", "function": function, "extra_content": signature });
    let expected = [
        json!({ "role": "assistant", "content": null, "reasoning_details": [{ "signature": "s" }], "tool_calls": [call] }),
        json!({ "role": "tool", "tool_call_id": "call_0", "content": "ok" }),
        json!({ "role": "user", "content": [{ "type": "image_url", "image_url": { "url": DATA_URL } }] }),
    ];
    assert_eq!(body["messages"].as_array().unwrap()[1..], expected);
    let function = json!({ "name": "look", "description": "Looks.", "parameters": answer_schema() });
    assert_eq!(body["tools"], json!([{ "type": "function", "function": function }]));
}

#[test]
fn responses_hands_back_reasoning_only_if_it_is_encrypted() {
    let call =
        json!({ "type": "function_call", "id": "fc_1", "call_id": "c", "name": "look", "arguments": "{}" });
    let reasoning = json!({ "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "e" });
    let result = json!({ "type": "function_call_output", "call_id": "c", "output": "ok" });
    let body = after(Protocol::OpenaiResponses, &route(), &json!({ "output": [reasoning, call] }));
    assert_eq!(body["input"].as_array().unwrap()[1..4], [reasoning, call.clone(), result]);
    assert_eq!(body["input"][4]["content"][0]["image_url"], DATA_URL);
    assert_eq!(body["include"], json!(["reasoning.encrypted_content"]));
    assert_eq!([&body["tools"][0]["type"], &body["tools"][0]["name"]], ["function", "look"]);

    let plain = json!({ "output": [{ "type": "reasoning", "id": "rs_1" }, call] });
    let bare_call = json!({ "type": "function_call", "call_id": "c", "name": "look", "arguments": "{}" });
    assert_eq!(after(Protocol::OpenaiResponses, &route(), &plain)["input"][1], bare_call);
}

#[test]
fn anthropic_hands_back_signed_thinking_and_offers_the_computer() {
    let content = json!([
        { "type": "thinking", "thinking": "", "signature": "sig" },
        { "type": "tool_use", "id": "t", "name": "computer", "input": { "action": "screenshot" } },
    ]);
    let route = Sent { computer_use: Some("computer_20251124".into()), ..route() };
    let body = after(Protocol::Anthropic, &route, &json!({ "content": content }));
    assert_eq!(body["messages"][1], json!({ "role": "assistant", "content": content }));
    let result = &body["messages"][2]["content"][0];
    assert_eq!([&result["type"], &result["tool_use_id"]], ["tool_result", "t"]);
    assert_eq!(result["content"][1]["source"]["data"], PNG);
    assert_eq!(body["tools"][0]["input_schema"], answer_schema());
    let computer = json!({ "type": "computer_20251124", "name": "computer", "display_width_px": 1280, "display_height_px": 800 });
    assert_eq!(body["tools"][1], computer);
    let request = Request { display: Some(Size::new(1280, 800)), ..question() };
    assert_eq!(
        sent(Protocol::Anthropic, &route, &request).0.headers["anthropic-beta"],
        "computer-use-2025-11-24"
    );
    let misspelt = Sent { computer_use: Some("yes".into()), ..route };
    assert!(encode(Protocol::Anthropic, &misspelt, None, &Request::default()).is_err());
}

#[test]
fn the_computer_toolset_reads_like_the_older_tool() {
    let input = json!({ "coordinate": [1, 2] });
    let call = json!({ "type": "tool_use", "id": "t", "name": "left_click", "toolset_name": "computer", "input": input });
    let reply = json!({ "content": [call] });
    let read = &decoded(Protocol::Anthropic, 200, &reply).result.unwrap().tool_calls[0];
    assert_eq!([&read.name, &read.arguments], ["computer", r#"{"action":"left_click","coordinate":[1,2]}"#]);
    let route = Sent { computer_use: Some("computer_toolset_20260801".into()), ..route() };
    let body = after(Protocol::Anthropic, &route, &reply);
    assert_eq!(body["tools"][1], json!({ "type": "computer_toolset_20260801" }));
    assert_eq!(body["messages"][1]["content"][0], call);
    assert_eq!(body["messages"][2]["content"][0]["toolset_name"], "computer");
}

#[test]
fn gemini_hands_back_thought_signatures() {
    let parts = json!([{ "functionCall": { "name": "look", "args": {} }, "thoughtSignature": "sig" }]);
    let reply = json!({ "candidates": [{ "content": { "parts": parts } }] });
    let body = after(Protocol::Gemini, &route(), &reply);
    assert_eq!(body["contents"][1], json!({ "role": "model", "parts": parts }));
    let image = json!({ "inlineData": { "mimeType": "image/png", "data": PNG } });
    let result = json!({ "name": "look", "response": { "output": "ok" }, "parts": [image] });
    assert_eq!(body["contents"][2], json!({ "role": "user", "parts": [{ "functionResponse": result }] }));
    assert_eq!(body["tools"][0]["functionDeclarations"][0]["parametersJsonSchema"], answer_schema());
    let older = after(Protocol::Gemini, &Sent { model: "gemini-2.5-pro".into(), ..route() }, &reply);
    assert_eq!(older["contents"][2]["parts"][1], image);
}
