use serde_json::{Value, json};

use crate::money::ServiceTier;
use crate::protocol::body::{Images, Object, arguments_object, object, result_text};
use crate::protocol::{
    Message, Part, Provider, Reply, Request, Sent, Tool, ToolCall, ToolResult, schema, turns,
};

pub fn model(sent: &Sent) -> &str {
    sent.model.trim_start_matches("models/")
}

pub fn body(sent: &Sent, request: &Request, images: &mut Images) -> Object {
    let detail = sent.image_detail.as_deref().filter(|detail| *detail != "auto");
    let in_batch = sent.service_tier == Some(ServiceTier::Batch);
    // The limit bounds thoughts and answer together.
    let generation = object("maxOutputTokens", sent.max_output_tokens)
        .with("temperature", sent.temperature)
        .with("responseMimeType", request.schema.is_some().then_some("application/json"))
        .with("responseJsonSchema", request.schema.as_deref().filter(|_| !in_batch).map(schema::gemini))
        .with("responseSchema", request.schema.as_deref().filter(|_| in_batch).map(schema::open_api))
        .with("thinkingConfig", sent.reasoning_effort.as_deref().map(thinking))
        .with("mediaResolution", detail.map(|detail| format!("MEDIA_RESOLUTION_{}", detail.to_uppercase())));
    let declarations = Vec::from_iter(request.tools.iter().map(declaration));
    let tools = (!declarations.is_empty()).then(|| object("functionDeclarations", declarations));
    let tier = match sent.service_tier {
        Some(ServiceTier::Flex) => Some("flex"),
        Some(ServiceTier::Priority) => Some("priority"),
        _ => None,
    };
    object("systemInstruction", request.system.as_ref().map(|text| json!({ "parts": [{ "text": text }] })))
        .with("contents", contents(sent, request, images))
        .with("generationConfig", generation)
        .with_list("tools", request.display.map(|_| computer(sent)).into_iter().chain(tools))
        // A new paid project keeps its requests unless told not to. Vertex refuses the field.
        .with("store", (sent.provider() == Provider::Google).then_some(false))
        .with("serviceTier", tier)
        .with("model", in_batch.then(|| format!("models/{}", model(sent))))
}

/// Before Gemini 3.5 the tool has a `search`, which would only lead off the site.
fn computer(sent: &Sent) -> Object {
    let has_search =
        ["gemini-2", "gemini-3-", "gemini-3.1-"].iter().any(|start| model(sent).starts_with(start));
    let settings = object("environment", "ENVIRONMENT_BROWSER")
        .with_list("excludedPredefinedFunctions", has_search.then_some("search"));
    object("computerUse", settings)
}

/// Gemini 3 takes a level, and Gemini 2.5 a number of tokens.
fn thinking(effort: &str) -> Object {
    match effort.parse::<i32>() {
        Ok(tokens) => object("thinkingBudget", tokens),
        Err(_) if effort == "none" => object("thinkingBudget", 0),
        Err(_) => object("thinkingLevel", effort.to_uppercase()),
    }
}

fn declaration(tool: &Tool) -> Object {
    object("name", &*tool.name)
        .with("description", &*tool.description)
        .with("parametersJsonSchema", schema::gemini(&tool.parameters))
}

fn contents(sent: &Sent, request: &Request, images: &mut Images) -> Vec<Object> {
    let mut content = |part: &Part| match part {
        Part::Text(text) => text_part(text),
        Part::Image(image) => {
            Some(json!({ "inlineData": { "mimeType": "image/png", "data": images.base64(image) } }))
        }
    };
    let messages = request.messages.iter().map(|message| match message {
        Message::User(parts) => ("user", parts.iter().filter_map(&mut content).collect()),
        Message::Assistant(reply) => ("model", earlier(reply)),
        Message::ToolResult(result) => {
            let ToolResult { call, parts, is_error, url, confirmed } = &**result;
            let has_computer = request.display.is_some();
            let response = object(if *is_error { "error" } else { "output" }, result_text(parts, false))
                .with("url", has_computer.then_some(&**url))
                .with("safety_acknowledgement", (!confirmed.is_empty()).then_some("true"));
            let pictures =
                parts.iter().filter(|part| matches!(part, Part::Image(_))).filter_map(&mut content);
            // Before Gemini 3 only the computer-use model's results hold an image. It goes beside the others'.
            let (beside, inside): (Vec<_>, Vec<_>) =
                pictures.partition(|_| model(sent).starts_with("gemini-2") && !has_computer);
            let result = naming(call).with("response", response).with_list("parts", inside);
            ("user", [object("functionResponse", result).into()].into_iter().chain(beside).collect())
        }
    });
    let turns = turns::alternating(messages).into_iter();
    turns.map(|(role, parts)| object("role", role).with("parts", parts)).collect()
}

fn text_part(text: &str) -> Option<Value> {
    (!text.is_empty()).then(|| json!({ "text": text }))
}

/// The fields by which a call and its result are matched. Not every call has an id.
fn naming(call: &ToolCall) -> Object {
    object("id", Some(&*call.id).filter(|id| !id.is_empty())).with("name", &*call.name)
}

/// An earlier reply's parts, unchanged if it has them, since they may carry thought signatures.
fn earlier(reply: &Reply) -> Vec<Value> {
    if let Some(parts) = reply.turn_up_to_last_call(|part| part["functionCall"].is_object()) {
        return parts.into();
    }
    let calls = reply.tool_calls.iter().map(|call| {
        object("functionCall", naming(call).with("args", arguments_object(&call.arguments))).into()
    });
    text_part(&reply.text).into_iter().chain(calls).collect()
}
