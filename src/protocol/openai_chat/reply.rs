use serde::Deserialize;
use serde_json::Value;

use crate::protocol::parsed::{
    Parsed, append_paragraph, arguments_text, ended, no_answer, part, tier, typed,
};
use crate::protocol::{Cause, Fault, Reply, Stop, ToolCall, openai_service, openai_usage};

#[derive(Deserialize)]
struct Completion {
    #[serde(default)]
    usage: Value,
    choices: Vec<Choice>,
    model: Option<String>,
    /// OpenRouter's name for whoever served the request.
    #[serde(default)]
    provider: Value,
    #[serde(default)]
    openrouter_metadata: Value,
    #[serde(default)]
    service_tier: Value,
}

#[derive(Deserialize)]
struct Choice {
    message: Option<Message>,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
struct Message {
    content: Option<Content>,
    refusal: Option<String>,
    /// The name that llama.cpp and xAI use.
    reasoning_content: Option<String>,
    /// The name that OpenRouter, Ollama and vLLM use.
    #[serde(default)]
    reasoning: Value,
    tool_calls: Option<Vec<Call>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Parts(Vec<Part>),
}

#[derive(Deserialize)]
struct Part {
    text: Option<String>,
    thinking: Option<Content>,
}

#[derive(Deserialize)]
struct Call {
    id: Option<String>,
    function: Function,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    #[serde(default)]
    arguments: Value,
}

pub fn read(body: &str) -> Parsed {
    let mut completion = typed::<Completion>(body, "openai-chat");
    let usage =
        completion.as_mut().map_or_else(|_| part(body, "usage"), |completion| completion.usage.take());
    Parsed {
        tier: completion.as_ref().ok().and_then(|completion| tier(&completion.service_tier)),
        result: completion.and_then(reply),
        usage: openai_usage::tokens(&usage),
        cost: openai_usage::cost(&usage),
    }
}

fn reply(completion: Completion) -> Result<Reply, Fault> {
    let choice = completion.choices.into_iter().next().ok_or_else(|| no_answer("choice"))?;
    let stop = match choice.finish_reason.as_deref() {
        None | Some("" | "stop" | "tool_calls" | "function_call" | "eos" | "eos_token" | "end_turn") => {
            Stop::Finished
        }
        Some("length" | "max_tokens" | "model_length") => Stop::TokenLimit,
        Some("content_filter" | "refusal") => Stop::Refused,
        Some(reason @ ("abort" | "insufficient_system_resource" | "network_error" | "timeout")) => {
            return Err(ended(Cause::ErrorInBody, reason));
        }
        Some(reason @ "cancelled") => return Err(ended(Cause::Aborted, reason)),
        Some(other) => Stop::Other(other.into()),
    };
    let message = match choice.message {
        None if stop == Stop::Finished => return Err(no_answer("message")),
        message => message.unwrap_or_default(),
    };
    let reasoning = message.reasoning_content.filter(|text| !text.is_empty());
    let calls = message.tool_calls.into_iter().flatten().enumerate().map(|(index, call)| ToolCall {
        // Google's chat endpoint leaves the id empty, and a result must name its call.
        id: call.id.filter(|id| !id.is_empty()).unwrap_or_else(|| format!("call_{index}")),
        name: call.function.name,
        arguments: arguments_text(&call.function.arguments),
        ..ToolCall::default()
    });
    let mut reply = Reply {
        text: String::new(),
        reasoning: reasoning.or(message.reasoning.as_str().map(str::to_owned)).unwrap_or_default(),
        tool_calls: calls.collect(),
        stop,
        model: completion.model,
        upstream: openai_service::upstream(&completion.provider, &completion.openrouter_metadata),
        turn: None,
    };
    if let Some(content) = message.content {
        reply.text = text_of(content, &mut reply.reasoning);
    }
    if let Some(refusal) = message.refusal.filter(|words| !words.is_empty()) {
        append_paragraph(&mut reply.text, &refusal);
        reply.stop = Stop::Refused;
    }
    Ok(reply)
}

/// The answer in `content`; its thinking parts are added to `reasoning`.
fn text_of(content: Content, reasoning: &mut String) -> String {
    let parts = match content {
        Content::Text(text) => return text,
        Content::Parts(parts) => parts,
    };
    let mut text = String::new();
    for part in parts {
        text.extend(part.text);
        if let Some(thinking) = part.thinking {
            let thought = text_of(thinking, reasoning);
            append_paragraph(reasoning, &thought);
        }
    }
    text
}
