use serde_json::{Value, json};

use crate::protocol::body::{Images, Object, object};
use crate::protocol::turns::{self, OpenaiForm};
use crate::protocol::{Part, Reply, Request, Sent, Tool, ToolResult, openai_service, schema};

/// One grey pixel. A computer call's result must hold a picture, even when its own is forgotten.
const BLANK: &str = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGNoaGgAAAMEAYFL09IQAAAAAElFTkSuQmCC";

pub fn body(sent: &Sent, request: &Request, images: &mut Images) -> Object {
    let computer = request.display.map(|_| json!({ "type": "computer" }));
    let detail = sent.image_detail.as_deref();
    let mark = openai_service::cache_mark(sent, request);
    // With nothing stored, reasoning reaches the next turn only in encrypted form.
    let carries_reasoning = !request.tools.is_empty() && !sent.model.starts_with("gpt-4");
    let body = object("model", &*sent.model)
        .with("input", turns::in_openai_form(request, &mut Form { images, detail }, mark.as_ref()))
        .with("max_output_tokens", sent.max_output_tokens)
        // Off, so that the provider keeps no copy of a user's screens to be fetched later.
        .with("store", false)
        .with("temperature", sent.temperature)
        .with("reasoning", sent.reasoning_effort.as_deref().map(|effort| object("effort", effort)))
        .with("text", request.schema.as_deref().map(|schema| object("format", format(schema))))
        .with_list("tools", request.tools.iter().map(function).chain(computer))
        .with_list("include", carries_reasoning.then_some("reasoning.encrypted_content"));
    openai_service::with_tier_and_caching(body, sent)
}

fn format(schema: &Value) -> Object {
    let (schema, strict) = schema::openai(schema);
    object("type", "json_schema").with("name", "answer").with("strict", strict).with("schema", schema)
}

fn function(Tool { name, description, parameters }: &Tool) -> Value {
    // Strict by default here, which would make every optional argument required.
    json!({
        "type": "function", "name": name, "description": description, "parameters": parameters, "strict": false,
    })
}

struct Form<'a> {
    images: &'a mut Images,
    detail: Option<&'a str>,
}

impl OpenaiForm for Form<'_> {
    fn part(&mut self, part: &Part) -> Value {
        match part {
            Part::Text(text) => json!({ "type": "input_text", "text": text }),
            Part::Image(image) => object("type", "input_image")
                .with("image_url", self.images.data_url(image))
                .with("detail", self.detail)
                .into(),
        }
    }

    /// An earlier reply's items. They go back as they came only if the provider can use its reasoning:
    /// it refuses reasoning that is not encrypted, or that no other item follows.
    fn earlier(reply: &Reply) -> Vec<Value> {
        let is_reasoning = |item: &Value| item["type"] == "reasoning";
        let is_call = |item: &Value| item["type"] == "function_call" || item["type"] == "computer_call";
        let items = reply.turn_up_to_last_call(is_call).unwrap_or_default();
        if items.last().is_some_and(|last| !is_reasoning(last))
            && items.iter().all(|item| !is_reasoning(item) || item["encrypted_content"].is_string())
        {
            return items.into();
        }
        let text = (!reply.text.is_empty()).then(|| json!({ "role": "assistant", "content": reply.text }));
        let mut originals = items.iter().filter(|item| is_call(item));
        let calls = reply.tool_calls.iter().map(|call| match originals.next().cloned() {
            Some(Value::Object(mut item)) if call.is_built_in => {
                // With its id, the provider would ask for the reasoning that is left out.
                item.shift_remove("id");
                item.into()
            }
            _ => json!({
                "type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments,
            }),
        });
        text.into_iter().chain(calls).collect()
    }

    fn result(id: &str, words: Value) -> Value {
        json!({ "type": "function_call_output", "call_id": id, "output": words })
    }

    /// It has room for a screenshot and no words.
    fn built_in_result(&mut self, result: &ToolResult) -> Option<(Value, Vec<Value>)> {
        if !result.call.is_built_in {
            return None;
        }
        let (mut picture, mut words) = (BLANK.to_owned(), Vec::new());
        for part in &result.parts {
            match part {
                Part::Image(image) => picture = self.images.data_url(image),
                Part::Text(_) => words.push(self.part(part)),
            }
        }
        // The API refuses an empty list.
        let output = object("type", "computer_call_output")
            .with("call_id", &*result.call.id)
            .with("output", json!({ "type": "computer_screenshot", "image_url": picture }))
            .with_list("acknowledged_safety_checks", result.confirmed.iter().map(|check| json!(check)));
        Some((output.into(), words))
    }
}
