//! Calls of the makers' computer tools, from a reply's body to the request that answers them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::replies::{KEY, reply_in};
use super::{Parser, seeds, two};
use crate::agent::Briefing;
use crate::browsing::Way;
use crate::prompt::Prompt;
use crate::protocol::{self, Message, Part, Protocol, Reply, ToolCall, ToolResult};
use crate::route::Route;
use crate::track::TrackName;

pub(super) const PARSERS: &[Parser] = &[
    Parser { check: body, seeds: || seeds::written(BODIES) },
    Parser { check: call, seeds: || seeds::written(CALLS) },
];

const BODIES: &[&str] = &[
    r#"{"content": [{"type": "tool_use", "id": "a", "name": "computer", "input": {"action": "screenshot"}}], "stop_reason": "tool_use"}"#,
    r#"{"content": [{"type": "tool_use", "id": "a", "name": "left_click", "toolset_name": "computer", "input": {"coordinate": [1, 2]}}]}"#,
    r#"{"output": [{"type": "computer_call", "call_id": "a", "actions": [{"type": "wait"}], "pending_safety_checks": [{"id": "b", "code": "malicious_instructions", "message": "zq7Kx9Wm2Vt4"}]}]}"#,
    r#"{"candidates": [{"content": {"parts": [{"functionCall": {"id": "a", "name": "click_at", "args": {"x": 1, "y": 2, "safety_decision": {"decision": "require_confirmation", "explanation": "b"}}}, "thoughtSignature": "c"}]}}]}"#,
];

/// The tool's name, and then its arguments.
const CALLS: &[&str] = &[
    "computer\n{\"action\": \"scroll\", \"coordinate\": [1, 2], \"scroll_direction\": \"up\", \"scroll_amount\": 3, \"text\": \"shift\"}",
    "computer\n{\"action\": \"key\", \"text\": \"Tab\", \"repeat\": 2, \"region\": [1, 2, 3, 4], \"duration\": 1}",
    "computer\n{\"actions\": [{\"type\": \"drag\", \"path\": [{\"x\": 1, \"y\": 2}], \"keys\": [\"ALT\"]}, {\"type\": \"click\", \"button\": \"back\", \"x\": 1, \"y\": 2}]}",
    "computer\n{\"actions\": [{\"type\": \"scroll\", \"x\": 1, \"y\": 2, \"scroll_x\": 3, \"scroll_y\": -4}]}",
    "scroll_at\n{\"x\": 1, \"y\": 2, \"direction\": \"left\", \"magnitude\": 3}",
    "type_text_at\n{\"x\": 1, \"y\": 2, \"text\": \"a\", \"press_enter\": false}",
    "hotkey\n{\"keys\": [\"Control\", \"a\"]}",
    "navigate\n{\"url\": \"shop.test:81/a\"}",
];

static MAKERS: LazyLock<[(Protocol, Route, Briefing); 4]> = LazyLock::new(|| {
    let tools = [
        (Protocol::Anthropic, "computer_20250124"),
        (Protocol::Anthropic, "computer_toolset_20260801"),
        (Protocol::OpenaiResponses, "computer"),
        (Protocol::Gemini, "computerUse"),
    ];
    tools.map(|(protocol, tool)| {
        let mut route = Route::default();
        (route.sent.protocol, route.sent.tools, route.sent.computer_use) =
            (Some(protocol), true, Some(tool.into()));
        let prompt = Prompt::new(TrackName::Task, &route, &BTreeMap::new()).unwrap();
        let briefing = Briefing::new(&route, &prompt, Way::Screen, "Ship the order.").unwrap();
        (protocol, route, briefing)
    })
});

/// Whether an action of a call could be read.
fn is_understood(briefing: &Briefing, reply: &Reply) -> bool {
    let proposals = briefing.read(reply);
    // A provider refuses the next request if a call has no result.
    let answered = BTreeSet::from_iter(proposals.iter().map(|proposal| proposal.call));
    assert_eq!(answered, (0..reply.tool_calls.len().max(1)).collect());
    assert!(
        proposals.iter().all(|proposal| proposal.action.as_ref().err().is_none_or(|error| !error.is_empty()))
    );
    !reply.tool_calls.is_empty() && proposals.iter().any(|proposal| proposal.action.is_ok())
}

fn body(input: &[u8]) -> Option<()> {
    let understands = |(protocol, route, briefing): &&(Protocol, Route, Briefing)| {
        let decoded = protocol::decode(*protocol, 200, &HeaderMap::new(), input, &[KEY.into()]);
        let Some(reply) = reply_in(decoded, 200) else { return false };
        let [mut request, _] = briefing.extremes();
        request.messages.push(Message::Assistant(Box::new(reply.clone())));
        for call in &reply.tool_calls {
            assert!(call.safety_checks.iter().all(|check| !json!(check).to_string().contains(KEY)));
            let result = ToolResult {
                call: call.clone(),
                parts: vec![Part::Text("Done.".into())],
                ..Default::default()
            };
            request.messages.push(Message::ToolResult(Box::new(result)));
        }
        let next = protocol::encode(*protocol, &route.sent, None, &request).unwrap().body.concat();
        serde_json::from_slice::<serde::de::IgnoredAny>(&next).unwrap();
        is_understood(briefing, &reply)
    };
    (MAKERS.iter().filter(understands).count() > 0).then_some(())
}

fn call(input: &[u8]) -> Option<()> {
    let (name, arguments) = two(input)?;
    let reply = |arguments: &str| {
        let call = ToolCall { name: name.into(), arguments: arguments.into(), ..ToolCall::default() };
        Reply { tool_calls: vec![call], ..Reply::default() }
    };
    let understood =
        MAKERS.iter().filter(|(.., briefing)| is_understood(briefing, &reply(arguments))).count();
    // A key that is null means the same as one that is left out.
    let mut given: serde_json::Map<String, Value> = serde_json::from_str(arguments).ok()?;
    let full = reply(&json!(given).to_string());
    given.retain(|_, value| !value.is_null());
    for (.., briefing) in MAKERS.iter() {
        let actions =
            |reply: &Reply| Vec::from_iter(briefing.read(reply).into_iter().map(|it| it.action.ok()));
        assert_eq!(actions(&full), actions(&reply(&json!(given).to_string())));
    }
    (understood > 0).then_some(())
}
