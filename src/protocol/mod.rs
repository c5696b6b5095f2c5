//! Turns a request into bytes, and bytes into a reply. Sends nothing, and knows nothing of scoring.

mod anthropic;
pub mod batch;
mod body;
mod cloud;
mod computer;
mod endpoint;
mod fault;
mod gemini;
mod json_lines;
mod limits;
mod models;
mod openai_chat;
mod openai_responses;
mod openai_service;
mod openai_usage;
mod parsed;
mod provider;
mod redaction;
mod response;
mod schema;
mod sent;
#[cfg(test)]
mod tests;
mod turns;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use bytes::Bytes;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use computer::{COMPUTER, CURRENT_TOOL, Maker, SafetyCheck};
pub use fault::lacks_permission;
use models::ModelList;
pub use models::{ListedModel, list_models, model_url, read_model, read_models};
pub use parsed::Parsed;
pub use provider::Provider;
pub use redaction::{REDACTED, redact};
pub use response::{decode, parse, read_stored, tidy};
pub use sent::{Prompts, Sent};

use crate::geometry::Size;
use crate::money::{ServiceTier, Usage, Usd};

/// Makes the enum that has a variant for each protocol's module.
macro_rules! protocols {
    ($($variant:ident($module:ident),)*) => {
        /// A wire format.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        pub enum Protocol { $($variant,)* }

        impl Protocol {
            fn wire(self) -> &'static Wire {
                match self { $(Self::$variant => &$module::WIRE,)* }
            }
        }
    };
}

protocols! {
    OpenaiChat(openai_chat),
    OpenaiResponses(openai_responses),
    Anthropic(anthropic),
    Gemini(gemini),
    JsonLines(json_lines),
}

/// All that one protocol does in its own way.
struct Wire {
    /// Where requests go, after `base_url`.
    path: fn(&Sent) -> String,
    body: fn(&Sent, &Request, &mut body::Images) -> body::Object,
    /// Adds the headers that only some requests need.
    add_headers: fn(&Sent, &Request, &mut HeaderMap) -> Result<()>,
    /// Takes JSON text, since building a `Value` of each stored body would be most of a scoring's time.
    read: fn(&str) -> Parsed,
    /// The JSON pointer to the part of a body that the next request hands back.
    turn: &'static str,
    /// The header that carries the key, and what stands before the key in it.
    key_header: (&'static str, &'static str),
    headers: &'static [(&'static str, &'static str)],
    /// The version that this `base_url` lacks. SDKs take one without, so people write it both ways.
    missing_version: fn(&str) -> &'static str,
    /// The query for the longest page of the model list.
    models_query: Option<&'static str>,
    read_models: fn(&[u8]) -> Option<ModelList>,
}

/// A PNG in base64, shared by every request that sends it.
#[derive(Clone, Debug)]
pub struct Image {
    pub base64: Bytes,
    pub size: Size,
}

#[derive(Clone, Debug)]
pub enum Part {
    Text(String),
    Image(Image),
}

impl Part {
    fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Image(_) => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Message {
    /// Sent in this order.
    User(Vec<Part>),
    /// An earlier reply, handed back with whatever signatures its provider needs.
    Assistant(Box<Reply>),
    ToolResult(Box<ToolResult>),
}

#[derive(Clone, Debug, Default)]
pub struct ToolResult {
    pub call: ToolCall,
    pub parts: Vec<Part>,
    pub is_error: bool,
    /// The page's address after the call, which Gemini's computer tool must be told.
    pub url: String,
    /// The call's safety checks to which the operator said yes.
    pub confirmed: Vec<SafetyCheck>,
}

impl Message {
    /// What it shows the model.
    pub fn parts(&self) -> &[Part] {
        match self {
            Self::User(parts) => parts,
            Self::Assistant(_) => &[],
            Self::ToolResult(result) => &result.parts,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub system: Option<String>,
    pub messages: Vec<Message>,
    /// The answer's JSON Schema, if it is to be sent as the provider's structured output.
    pub schema: Option<Arc<Value>>,
    pub tools: Vec<Tool>,
    /// The display of the maker's computer tool, if that tool is offered.
    pub display: Option<Size>,
    /// In a conversation, how many of the first messages the next request is likely to repeat.
    pub recurring: Option<usize>,
    /// The previous request's `recurring`, if those messages are still as they were.
    pub cached: Option<usize>,
}

impl Request {
    /// After how many messages a cache is to be read or written. A provider looks for an earlier
    /// entry only at or near a mark, so the previous request's is set again.
    fn cache_marks(&self) -> impl Iterator<Item = usize> {
        self.cached.into_iter().chain(self.recurring)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolCall {
    #[serde(skip)]
    pub id: String,
    pub name: String,
    /// As the model wrote them.
    pub arguments: String,
    /// It is OpenAI's `computer_call`, or a member of Anthropic's toolset, whose results have their own form.
    #[serde(skip)]
    pub is_built_in: bool,
    #[serde(skip)]
    pub safety_checks: Vec<SafetyCheck>,
}

/// Why a model stopped.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    #[default]
    Finished,
    TokenLimit,
    Refused,
    /// As the provider spelt it.
    Other(String),
}

/// What a model said, uninterpreted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Reply {
    /// The answer, or the words of a refusal.
    pub text: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reasoning: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    pub stop: Stop,
    /// The model that answered, as the server names it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The provider behind a router.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upstream: Option<String>,
    /// The turn in the provider's own form, for the next request. Never stored.
    #[serde(skip)]
    pub turn: Option<Box<Value>>,
}

impl Reply {
    /// A maker's recipe may have the answer come as a tool call.
    pub fn answer(&self) -> &str {
        self.tool_calls.first().map_or(&self.text, |call| &call.arguments)
    }

    /// The items of `turn`. If calls were taken off the end of `tool_calls`, they end with the last that is left.
    fn turn_up_to_last_call(&self, is_call: impl Fn(&Value) -> bool) -> Option<&[Value]> {
        let items = self.turn.as_deref()?.as_array()?;
        let ends: Vec<usize> =
            (1..).zip(items).filter(|(_, item)| is_call(item)).map(|(end, _)| end).collect();
        match self.tool_calls.len() {
            kept if kept >= ends.len() => Some(items),
            kept => Some(&items[..ends[..kept].last().copied().unwrap_or(0)]),
        }
    }
}

/// Why no answer came.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// A 429 that will clear, also inside a 200.
    RateLimited,
    /// A 5xx, or a 408.
    ServerError,
    /// A server error or time-out told inside a 200.
    ErrorInBody,
    /// No connection was made, so nothing was sent.
    Unreachable,
    /// The connection broke before a reply began.
    Network,
    Timeout,
    /// The body stopped short.
    CutOffBody,
    /// A 200 with nothing, or only padding.
    EmptyBody,
    /// A 200 with a web page.
    HtmlBody,
    /// A body past the size limit.
    EndlessBody,
    /// A 200 that is not this protocol's reply.
    UnreadableBody,
    Redirect,
    BadKey,
    UnknownModel,
    /// A daily quota or the credit is used up.
    QuotaSpent,
    /// Any other refusal of the request itself.
    Rejected,
    /// The provider ended the reply for a reason of its own, so it is not the model's answer.
    Aborted,
    /// A baseline, a screen or the browser failed on this machine.
    Local,
    /// A route's command ended, or it or a function told of an error.
    Crash,
    /// A route's command did not answer in time.
    Hang,
    /// A route's command wrote something other than its reply.
    StrayOutput,
    /// A user's site gave no page, or stopped answering during the task.
    SiteDown,
    /// The reset of a user's site failed.
    ResetFailed,
    /// A user's site asked for a login that the harness could not give.
    SignInFailed,
    /// A task's checks held before the model had acted.
    CheckAlreadyHolds,
    /// A task's selector or script does not work.
    FaultyTask,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fault {
    pub cause: Cause,
    /// The provider's words, without keys or ids.
    pub message: String,
}

/// A request as it goes on the wire, by POST.
pub struct Encoded {
    pub url: String,
    /// The protocol's own headers and the key, marked sensitive. The sender adds the route's.
    pub headers: HeaderMap,
    /// The body, in pieces, so that images are not copied.
    pub body: Vec<Bytes>,
}

pub struct Decoded {
    pub result: Result<Reply, Fault>,
    /// Given even with a fault, if the body has it.
    pub usage: Option<Usage>,
    /// What the provider says that it billed.
    pub cost: Option<Usd>,
    /// The tier that the reply says it was served in.
    pub tier: Option<ServiceTier>,
    /// The server's software and version, where the body tells them.
    pub server: Option<String>,
    /// The whole body for the journal, without keys, request ids and generation ids.
    pub body: Value,
    pub limits: Limits,
}

/// What a response says about rate limits.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Limits {
    /// From `Retry-After` (seconds or a date), `retry-after-ms`, or the body.
    pub retry_after: Option<Duration>,
    /// How many more requests are allowed, and when that allowance is renewed.
    pub requests: Option<(u64, Duration)>,
    /// The same for tokens.
    pub tokens: Option<(u64, Duration)>,
}

/// Fails only on what the route or the key says, so an empty request is enough to check a route.
pub fn encode(protocol: Protocol, sent: &Sent, key: Option<&str>, request: &Request) -> Result<Encoded> {
    let wire = protocol.wire();
    let mut headers = endpoint::headers(wire, sent, key)?;
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    (wire.add_headers)(sent, request, &mut headers)?;
    let mut images = body::Images::default();
    let body = body::write(cloud::body(sent, (wire.body)(sent, request, &mut images)), &images, sent)?;
    let url = cloud::url(sent).unwrap_or_else(|| endpoint::url(wire, sent, &(wire.path)(sent)));
    Ok(Encoded { url, headers, body })
}

/// A request that names only the model. A server can check its address, key and model, and has nothing to bill.
pub fn without_question(protocol: Protocol, sent: &Sent, key: Option<&str>) -> Result<Encoded> {
    let encoded = encode(protocol, sent, key, &Request::default())?;
    let mut body: serde_json::Map<String, Value> = serde_json::from_slice(&encoded.body.concat())?;
    body.retain(|key, _| key == "model");
    Ok(Encoded { body: vec![serde_json::to_vec(&body)?.into()], ..encoded })
}
