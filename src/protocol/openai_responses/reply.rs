use serde::Deserialize;
use serde_json::{Value, json};

use crate::protocol::parsed::{
    Parsed, append_paragraph, arguments_text, ended, no_answer, part, tier, typed,
};
use crate::protocol::{
    COMPUTER, Cause, Fault, Reply, SafetyCheck, Stop, ToolCall, openai_service, openai_usage,
};

#[derive(Deserialize)]
struct Response {
    #[serde(default)]
    usage: Value,
    output: Vec<Item>,
    status: Option<String>,
    incomplete_details: Option<Incomplete>,
    model: Option<String>,
    #[serde(default)]
    provider: Value,
    #[serde(default)]
    openrouter_metadata: Value,
    #[serde(default)]
    service_tier: Value,
}

#[derive(Deserialize)]
struct Incomplete {
    reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item {
    Message {
        content: Option<Vec<Part>>,
        /// `commentary` for what the model says on its way to the answer.
        phase: Option<String>,
    },
    Reasoning {
        summary: Option<Vec<Part>>,
        content: Option<Vec<Part>>,
    },
    FunctionCall {
        call_id: Option<String>,
        name: String,
        #[serde(default)]
        arguments: Value,
    },
    ComputerCall {
        call_id: Option<String>,
        actions: Option<Vec<Value>>,
        /// The form of a call that has only one.
        action: Option<Value>,
        pending_safety_checks: Option<Vec<SafetyCheck>>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Part {
    text: Option<String>,
    refusal: Option<String>,
}

pub fn read(body: &str) -> Parsed {
    let mut response = typed::<Response>(body, "openai-responses");
    let usage = response.as_mut().map_or_else(|_| part(body, "usage"), |response| response.usage.take());
    Parsed {
        tier: response.as_ref().ok().and_then(|response| tier(&response.service_tier)),
        result: response.and_then(reply),
        usage: openai_usage::tokens(&usage),
        cost: openai_usage::cost(&usage),
    }
}

fn reply(response: Response) -> Result<Reply, Fault> {
    let reason = response.incomplete_details.and_then(|details| details.reason);
    let stop = match (response.status.as_deref(), reason.as_deref()) {
        (_, Some("max_output_tokens" | "max_tokens")) => Stop::TokenLimit,
        (_, Some("content_filter")) => Stop::Refused,
        (_, Some(reason @ ("reasoning_deadline_exceeded" | "steered" | "max_messages"))) => {
            return Err(ended(Cause::Aborted, reason));
        }
        (Some("incomplete"), reason) => Stop::Other(reason.unwrap_or("incomplete").into()),
        (Some(status @ ("queued" | "in_progress" | "cancelled")), _) => {
            return Err(Fault {
                cause: Cause::ErrorInBody,
                message: format!("the reply's status is `{status}`"),
            });
        }
        _ if response.output.is_empty() => return Err(no_answer("output")),
        _ => Stop::Finished,
    };
    let mut reply = Reply {
        stop,
        model: response.model,
        upstream: openai_service::upstream(&response.provider, &response.openrouter_metadata),
        ..Reply::default()
    };
    let mut commentary = String::new();
    for item in response.output {
        match item {
            Item::Message { content, phase } => {
                for part in content.into_iter().flatten() {
                    if part.refusal.is_some() {
                        reply.stop = Stop::Refused;
                    }
                    let words = part.refusal.or(part.text).unwrap_or_default();
                    match phase.as_deref() {
                        Some("commentary") => append_paragraph(&mut commentary, &words),
                        _ => reply.text.push_str(&words),
                    }
                }
            }
            Item::Reasoning { summary, content } => {
                for text in summary.into_iter().chain(content).flatten().filter_map(|part| part.text) {
                    append_paragraph(&mut reply.reasoning, &text);
                }
            }
            Item::FunctionCall { call_id, name, arguments } => {
                let id = call_id.unwrap_or_default();
                let arguments = arguments_text(&arguments);
                reply.tool_calls.push(ToolCall { id, name, arguments, ..ToolCall::default() });
            }
            Item::ComputerCall { call_id, actions, action, pending_safety_checks } => {
                let actions = actions.filter(|all| !all.is_empty()).unwrap_or_else(|| Vec::from_iter(action));
                reply.tool_calls.push(ToolCall {
                    id: call_id.unwrap_or_default(),
                    name: COMPUTER.into(),
                    arguments: json!({ "actions": actions }).to_string(),
                    is_built_in: true,
                    safety_checks: pending_safety_checks.unwrap_or_default(),
                });
            }
            Item::Other => {}
        }
    }
    // Commentary before an answer is no part of it.
    append_paragraph(if reply.text.is_empty() { &mut reply.text } else { &mut reply.reasoning }, &commentary);
    Ok(reply)
}
