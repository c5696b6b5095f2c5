use serde::Deserialize;
use serde_json::Value;

use crate::money::Usage;
use crate::protocol::parsed::{Parsed, append_paragraph, arguments_text, ended, part, typed};
use crate::protocol::{COMPUTER, Cause, Fault, Reply, Stop, ToolCall, openai_service, openai_usage};

#[derive(Deserialize)]
struct Message {
    #[serde(default)]
    usage: Value,
    content: Vec<Block>,
    stop_reason: Option<String>,
    model: Option<String>,
    #[serde(default)]
    provider: Value,
    #[serde(default)]
    openrouter_metadata: Value,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    Text {
        text: String,
    },
    Thinking {
        thinking: Option<String>,
    },
    ToolUse {
        /// The journal keeps no ids.
        #[serde(default)]
        id: String,
        name: String,
        #[serde(default)]
        input: Value,
        toolset_name: Option<String>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Tokens {
    /// Leaves out what was read from the cache and what was written to it.
    input_tokens: u64,
    cache_read_input_tokens: Option<u64>,
    /// Writes of both lifetimes.
    cache_creation_input_tokens: Option<u64>,
    cache_creation: Option<CacheCreation>,
    /// Includes thinking.
    output_tokens: u64,
    output_tokens_details: Option<OutputDetails>,
}

#[derive(Deserialize)]
struct CacheCreation {
    ephemeral_1h_input_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct OutputDetails {
    thinking_tokens: Option<u64>,
}

pub fn read(body: &str) -> Parsed {
    let mut message = typed::<Message>(body, "anthropic");
    let usage = message.as_mut().map_or_else(|_| part(body, "usage"), |message| message.usage.take());
    // Anthropic reports no cost, but OpenRouter does in this protocol too.
    Parsed {
        result: message.and_then(reply),
        usage: tokens(&usage),
        cost: openai_usage::cost(&usage),
        tier: None,
    }
}

fn reply(message: Message) -> Result<Reply, Fault> {
    let stop = match message.stop_reason.as_deref() {
        None | Some("end_turn" | "stop_sequence" | "tool_use") => Stop::Finished,
        Some("max_tokens" | "model_context_window_exceeded") => Stop::TokenLimit,
        Some("refusal") => Stop::Refused,
        Some(reason @ "server_timeout") => return Err(ended(Cause::ErrorInBody, reason)),
        Some(reason @ ("schema_enforcement_failed" | "pause_turn" | "compaction")) => {
            return Err(ended(Cause::Aborted, reason));
        }
        Some(other) => Stop::Other(other.into()),
    };
    let mut reply = Reply {
        stop,
        model: message.model,
        upstream: openai_service::upstream(&message.provider, &message.openrouter_metadata),
        ..Reply::default()
    };
    for block in message.content {
        match block {
            Block::Text { text } => reply.text.push_str(&text),
            Block::Thinking { thinking } => {
                append_paragraph(&mut reply.reasoning, &thinking.unwrap_or_default())
            }
            Block::ToolUse { id, mut name, mut input, toolset_name } => {
                // The toolset has a tool for each action; the older tool takes it as an argument.
                let is_built_in = toolset_name.as_deref() == Some(COMPUTER);
                if is_built_in && let Value::Object(arguments) = &mut input {
                    let action = std::mem::replace(&mut name, COMPUTER.into());
                    arguments.shift_insert(0, "action".into(), action.into());
                }
                let arguments = arguments_text(&input);
                reply.tool_calls.push(ToolCall { id, name, arguments, is_built_in, ..ToolCall::default() });
            }
            Block::Other => {}
        }
    }
    Ok(reply)
}

fn tokens(usage: &Value) -> Option<Usage> {
    let told = Tokens::deserialize(usage).ok()?;
    let cache_write_1h = told.cache_creation.and_then(|cache| cache.ephemeral_1h_input_tokens).unwrap_or(0);
    Some(Usage {
        input: told.input_tokens,
        cached_input: told.cache_read_input_tokens.unwrap_or(0),
        cache_write: told.cache_creation_input_tokens.unwrap_or(0).saturating_sub(cache_write_1h),
        cache_write_1h,
        output: told.output_tokens,
        reasoning: told.output_tokens_details.and_then(|details| details.thinking_tokens),
    })
}
