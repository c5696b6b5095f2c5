use serde_json::{Value, json};

use crate::protocol::body::{Images, Object, arguments_object, object};
use crate::protocol::sent::SchemaField;
use crate::protocol::turns::{self, OpenaiForm};
use crate::protocol::{Part, Provider, Reply, Request, Sent, openai_service, schema};

pub fn body(sent: &Sent, request: &Request, images: &mut Images) -> Object {
    let mut form = Form { images, detail: sent.image_detail.as_deref() };
    let mark = openai_service::cache_mark(sent, request);
    let host = sent.host();
    let limit = if wants_max_completion_tokens(sent, &host) { "max_completion_tokens" } else { "max_tokens" };
    let mut body = object("model", &*sent.model)
        .with("messages", turns::in_openai_form(request, &mut form, mark.as_ref()))
        .with(limit, sent.max_output_tokens)
        .with("store", (sent.provider() == Provider::Openai).then_some(false))
        .with("temperature", sent.temperature);
    body = openai_service::with_tier_and_caching(body, sent);
    body = match sent.reasoning_effort.as_deref() {
        // OpenRouter's form of the effort, which it translates for each provider.
        Some(effort) if sent.provider() == Provider::Openrouter => {
            body.with("reasoning", object("effort", effort))
        }
        effort => body.with("reasoning_effort", effort),
    };
    body = match (request.schema.as_deref(), sent.schema_field) {
        (Some(schema), SchemaField::ResponseFormat) => body.with("response_format", response_format(schema)),
        (Some(schema), SchemaField::StructuredOutputs) => {
            body.with("structured_outputs", json!({ "json": schema }))
        }
        (None, _) => body,
    };
    body.with_list("tools", request.tools.iter().map(|tool| json!({ "type": "function", "function": tool })))
}

fn response_format(schema: &Value) -> Object {
    let (schema, strict) = schema::openai(schema);
    let named = object("name", "answer").with("strict", strict).with("schema", schema);
    object("type", "json_schema").with("json_schema", named)
}

/// OpenAI's reasoning models refuse `max_tokens`, and some other servers silently ignore its
/// successor, which would leave the output without a limit.
fn wants_max_completion_tokens(sent: &Sent, host: &str) -> bool {
    let numbered = |family: &str, first: char| {
        sent.model
            .strip_prefix(family)
            .is_some_and(|rest| rest.starts_with(|digit| (first..='9').contains(&digit)))
    };
    sent.provider() == Provider::Openai
        || host.ends_with(".openai.azure.com")
        || numbered("gpt-", '5')
        || numbered("o", '1')
        || sent.extra_body.contains_key("max_completion_tokens")
}

struct Form<'a> {
    images: &'a mut Images,
    detail: Option<&'a str>,
}

impl OpenaiForm for Form<'_> {
    fn part(&mut self, part: &Part) -> Value {
        match part {
            Part::Text(text) => json!({ "type": "text", "text": text }),
            Part::Image(image) => {
                let image = object("url", self.images.data_url(image)).with("detail", self.detail);
                object("type", "image_url").with("image_url", image).into()
            }
        }
    }

    fn result(id: &str, words: Value) -> Value {
        json!({ "role": "tool", "tool_call_id": id, "content": words })
    }

    /// An earlier reply, with the fields in which servers want its reasoning and signatures back.
    fn earlier(reply: &Reply) -> Vec<Value> {
        let original = reply.turn.as_deref().unwrap_or(&Value::Null);
        let only_calls = reply.text.is_empty() && !reply.tool_calls.is_empty();
        let mut message = json!({ "role": "assistant", "content": (!only_calls).then_some(&reply.text) });
        for field in ["reasoning", "reasoning_content", "reasoning_details", "extra_content"] {
            if !original[field].is_null() {
                message[field] = original[field].clone();
            }
        }
        let calls = reply.tool_calls.iter().enumerate().map(|(index, call)| {
            // Servers parse the arguments again, and refuse the whole request if they are cut off.
            let function =
                json!({ "name": call.name, "arguments": arguments_object(&call.arguments).to_string() });
            let mut wire = json!({ "id": call.id, "type": "function", "function": function });
            if let Some(signature) = original["tool_calls"][index].get("extra_content") {
                wire["extra_content"] = signature.clone();
            }
            wire
        });
        if !reply.tool_calls.is_empty() {
            message["tool_calls"] = calls.collect();
        }
        vec![message]
    }
}
