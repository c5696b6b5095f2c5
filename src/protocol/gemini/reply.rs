use serde::Deserialize;
use serde_json::Value;

use crate::money::Usage;
use crate::protocol::parsed::{
    Parsed, append_paragraph, arguments_text, ended, no_answer, part, tier, typed,
};
use crate::protocol::{Cause, Fault, Reply, SafetyCheck, Stop, ToolCall};

/// Google leaves out every field that is empty or zero.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response {
    #[serde(default)]
    usage_metadata: Value,
    candidates: Option<Vec<Candidate>>,
    prompt_feedback: Option<Feedback>,
    model_version: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Feedback {
    block_reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Candidate {
    content: Option<Content>,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Content {
    parts: Option<Vec<Part>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Part {
    text: Option<String>,
    thought: Option<bool>,
    function_call: Option<Call>,
}

#[derive(Deserialize)]
struct Call {
    id: Option<String>,
    name: String,
    #[serde(default)]
    args: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tokens {
    /// Includes what was read from the cache.
    prompt_token_count: u64,
    cached_content_token_count: Option<u64>,
    /// What Google's own tools fed to the model: billed as input, and not in the prompt's count.
    tool_use_prompt_token_count: Option<u64>,
    candidates_token_count: Option<u64>,
    /// Billed as output, and not in the candidates' count.
    thoughts_token_count: Option<u64>,
}

pub fn read(body: &str) -> Parsed {
    let mut response = typed::<Response>(body, "gemini");
    let usage = response
        .as_mut()
        .map_or_else(|_| part(body, "usageMetadata"), |response| response.usage_metadata.take());
    Parsed {
        result: response.and_then(|response| reply(response, !usage.is_null())),
        usage: tokens(&usage),
        cost: None,
        tier: tier(&usage["serviceTier"]),
    }
}

fn reply(response: Response, has_usage: bool) -> Result<Reply, Fault> {
    let mut reply = Reply { model: response.model_version, ..Reply::default() };
    let is_reply = has_usage || response.candidates.is_some();
    let Some(candidate) = response.candidates.into_iter().flatten().next() else {
        if response.prompt_feedback.is_some_and(|feedback| feedback.block_reason.is_some()) {
            return Ok(Reply { stop: Stop::Refused, ..reply });
        }
        if is_reply {
            return Err(no_answer("candidate"));
        }
        let message = "the body is not a reply in the `gemini` protocol: it has no `candidates`".into();
        return Err(Fault { cause: Cause::UnreadableBody, message });
    };
    reply.stop = match candidate.finish_reason.as_deref() {
        None | Some("STOP") => Stop::Finished,
        Some("MAX_TOKENS" | "CONTINUATION") => Stop::TokenLimit,
        Some(
            "SAFETY"
            | "IMAGE_SAFETY"
            | "RECITATION"
            | "BLOCKLIST"
            | "PROHIBITED_CONTENT"
            | "IMAGE_PROHIBITED_CONTENT"
            | "IMAGE_RECITATION"
            | "LANGUAGE"
            | "SPII"
            | "ESCALATION"
            | "MODEL_ARMOR",
        ) => Stop::Refused,
        Some(reason @ "PUP_LIMITED_DISABLED") => {
            let mut fault = ended(Cause::Aborted, reason);
            fault.message += ": Google has limited or disabled this account under its Prohibited Use Policy";
            return Err(fault);
        }
        Some(reason @ ("OTHER" | "IMAGE_OTHER" | "MISSING_THOUGHT_SIGNATURE")) => {
            return Err(ended(Cause::Aborted, reason));
        }
        Some(other) => Stop::Other(other.into()),
    };
    for part in candidate.content.and_then(|content| content.parts).into_iter().flatten() {
        let text = part.text.unwrap_or_default();
        match part.thought {
            Some(true) => append_paragraph(&mut reply.reasoning, &text),
            _ => reply.text.push_str(&text),
        }
        reply.tool_calls.extend(part.function_call.map(|call| ToolCall {
            id: call.id.unwrap_or_default(),
            name: call.name,
            arguments: arguments_text(&call.args),
            is_built_in: false,
            safety_checks: safety_check(&call.args["safety_decision"]).into_iter().collect(),
        }));
    }
    Ok(reply)
}

/// A decision that is not known to allow the call is put to the operator.
fn safety_check(decision: &Value) -> Option<SafetyCheck> {
    let code = decision["decision"].as_str().or(decision.as_str()).map(str::to_lowercase);
    let is_allowed = decision.is_null() || matches!(code.as_deref(), Some("regular" | "allow" | "allowed"));
    let message = decision["explanation"].as_str().map(str::to_owned);
    (!is_allowed).then(|| SafetyCheck { id: String::new(), code, message })
}

fn tokens(usage: &Value) -> Option<Usage> {
    let told = Tokens::deserialize(usage).ok()?;
    let cached_input = told.cached_content_token_count.unwrap_or(0).min(told.prompt_token_count);
    let uncached = told.prompt_token_count - cached_input;
    let written = told.candidates_token_count.unwrap_or(0);
    Some(Usage {
        input: uncached.saturating_add(told.tool_use_prompt_token_count.unwrap_or(0)),
        cached_input,
        output: written.saturating_add(told.thoughts_token_count.unwrap_or(0)),
        reasoning: told.thoughts_token_count,
        ..Usage::default()
    })
}
