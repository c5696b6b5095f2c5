//! Each maker's own computer tool, against servers that are scripted from its SDK's types.

mod actions;
mod safety;
mod sdk;
mod solving;

use std::collections::HashMap;
use std::sync::Mutex;

use serde_json::{Value, json};

use super::model::SIGNATURE;
use crate::support::{Request, Response, Server};

/// The protocols that have such a tool. Each route has its protocol's name.
const MAKERS: [&str; 3] = ["anthropic", "openai-responses", "gemini"];

fn route(server: &Server, maker: &str) -> String {
    server.route(maker, maker) + "computer_use = true\n"
}

/// An action of the maker's tool. For OpenAI, `name` is its `type`.
fn own(name: &str, arguments: Value) -> Value {
    json!({"own": name, "arguments": arguments})
}

/// The same action, with a safety check.
fn flagged(mut action: Value, code: &str, message: &str) -> Value {
    action["check"] = json!({"id": "check1", "code": code, "message": message});
    action
}

/// One of our actions by sight, on the grid, in the maker's terms. Any other is left as it is.
fn translated(maker: &str, action: &Value) -> Value {
    let number = |key: &str| action[key].as_f64().unwrap();
    let at = |x: &str, y: &str| {
        let [across, down] = if maker == "gemini" { [1.0, 1.0] } else { [1.28, 0.8] };
        [number(x) * across, number(y) * down].map(|along| along.round() as i64)
    };
    let named = |[x, y]: [i64; 2]| json!({"x": x, "y": y});
    let keys = || action["key"].as_str().unwrap().split('+').map(str::to_uppercase).collect::<Vec<_>>();
    match (maker, action["action"].as_str().unwrap()) {
        (_, "click") if action.get("x").is_none() => action.clone(),
        ("anthropic", "click") => own("left_click", json!({"coordinate": at("x", "y")})),
        ("gemini", "click") => own("click", named(at("x", "y"))),
        (_, "click") => own("click", json!({"button": "left", "x": at("x", "y")[0], "y": at("x", "y")[1]})),
        (_, "type") => own("type", json!({"text": action["text"]})),
        ("anthropic", "key") => own("key", json!({"text": action["key"]})),
        ("gemini", "key") => own("hotkey", json!({"keys": keys()})),
        (_, "key") => own("keypress", json!({"keys": keys()})),
        ("anthropic", "scroll") => own("scroll", json!({"scroll_direction": "down", "scroll_amount": 12})),
        ("gemini", "scroll") => {
            own("scroll", json!({"x": 500, "y": 500, "direction": "down", "magnitude_in_pixels": 999}))
        }
        (_, "scroll") => own("scroll", json!({"x": 640, "y": 400, "scroll_x": 0, "scroll_y": 1200})),
        ("anthropic", "wait") => own("wait", json!({"duration": 2})),
        ("gemini", "wait") => own("wait", json!({"seconds": 2})),
        (_, "wait") => own("wait", json!({})),
        (_, "drag") => {
            let (from, to) = (at("x", "y"), at("to_x", "to_y"));
            match maker {
                "anthropic" => own("left_click_drag", json!({"start_coordinate": from, "coordinate": to})),
                "gemini" => own(
                    "drag_and_drop",
                    json!({"start_x": from[0], "start_y": from[1], "end_x": to[0], "end_y": to[1]}),
                ),
                _ => own("drag", json!({"path": [named(from), named(to)]})),
            }
        }
        ("gemini", "screenshot") => own("take_screenshot", json!({})),
        (_, "screenshot") => own("screenshot", json!({})),
        _ => action.clone(),
    }
}

/// The reply that takes these actions, of the maker's tool or of ours. A string is a reply in words.
fn reply(request: &Request, actions: &[Value]) -> Response {
    if let [Value::String(words)] = actions {
        return request.answer(words).edit(|body| {
            if let Some(message) = body.pointer_mut("/output/0") {
                (message["status"], message["content"][0]["annotations"]) = (json!("completed"), json!([]));
            }
        });
    }
    let calls = actions.iter().enumerate().map(|(index, action)| {
        let mut arguments = action.get("arguments").unwrap_or(action).clone();
        let ours = arguments.as_object_mut().unwrap().shift_remove("action");
        let name = action.get("own").cloned().or(ours).unwrap();
        (format!("call{}_{index}", request.turn()), name, arguments, action)
    });
    request.answer("").edit(|body| match request.path.rsplit('/').next().unwrap() {
        "completions" => {
            let calls = calls.map(|(id, name, arguments, _)| {
                json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments.to_string()}})
            });
            body["choices"][0]["message"] = json!({"role": "assistant", "tool_calls": Value::from_iter(calls)});
        }
        "messages" => {
            let blocks = calls.map(|(id, name, input, action)| {
                let mut block = json!({"type": "tool_use", "id": id, "name": name, "input": input});
                if action.get("own").is_some() {
                    block["toolset_name"] = json!("computer");
                }
                block
            });
            let thinking = json!({"type": "thinking", "thinking": "Hm.", "signature": SIGNATURE});
            body["content"] = [thinking].into_iter().chain(blocks).collect();
        }
        "responses" => {
            let mut items = vec![json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE})];
            for (id, name, mut arguments, action) in calls {
                if action.get("own").is_none() {
                    let arguments = arguments.to_string();
                    items.push(json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments}));
                    continue;
                }
                if items.last().unwrap()["type"] != "computer_call" {
                    items.push(json!({
                        "type": "computer_call", "id": format!("cu_{id}"), "call_id": id, "status": "completed",
                        "actions": [], "pending_safety_checks": [],
                    }));
                }
                arguments["type"] = name;
                let call = items.last_mut().unwrap();
                call["actions"].as_array_mut().unwrap().push(arguments);
                call["pending_safety_checks"].as_array_mut().unwrap().extend(action.get("check").cloned());
            }
            body["output"] = items.into();
        }
        _ => {
            let parts = calls.map(|(_, name, mut args, action)| {
                if let Some(check) = action.get("check") {
                    let decision = if check["code"] == "blocked" { "blocked" } else { "require_confirmation" };
                    args["safety_decision"] = json!({"decision": decision, "explanation": check["message"]});
                }
                json!({"functionCall": {"name": name, "args": args}})
            });
            body["candidates"][0]["content"]["parts"] = parts.collect();
            body["candidates"][0]["content"]["parts"][0]["thoughtSignature"] = json!("c2lnbmVk");
        }
    })
}

/// Gives each route the turns that `script` has for it, in order. Each may run only one trial.
fn playing(script: impl Fn(&str) -> Vec<Vec<Value>> + Send + Sync + 'static) -> Server {
    let asked = Mutex::new(HashMap::<String, usize>::new());
    Server::start(move |request| {
        let turn =
            *asked.lock().unwrap().entry(request.model().into()).and_modify(|turn| *turn += 1).or_default();
        reply(request, &script(request.model())[turn])
    })
}

fn requests_of(server: &Server, route: &str) -> Vec<Request> {
    server.requests().into_iter().filter(|request| request.model() == route).collect()
}

/// Each record's label and status, such as `2.1 ok`.
fn statuses(steps: &[Value], route: &str) -> Vec<String> {
    let line = |step: &Value| {
        let action = step.get("action").map_or(String::new(), |action| format!(".{action}"));
        format!("{}{action} {}", step["number"], step["status"].as_str().unwrap())
    };
    steps.iter().filter(|step| step["route"] == route).map(line).collect()
}
