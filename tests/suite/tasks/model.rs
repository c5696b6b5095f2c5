//! A scripted model that calls tools, in any of the four protocols.

use serde_json::{Value, json};

use crate::support::{Request, Response, Server};

pub const SIGNATURE: &str = "signed-thought";

impl Request {
    /// How many replies the model has given in this trial.
    pub fn turn(&self) -> usize {
        let turns =
            ["messages", "input", "contents"].iter().find_map(|key| self.body[key].as_array()).unwrap();
        let is_own = |turn: &&Value| {
            turn["role"] == "assistant" || turn["role"] == "model" || turn["type"] == "reasoning"
        };
        turns.iter().filter(is_own).count()
    }

    /// Everything in the request, as JSON.
    pub fn whole(&self) -> String {
        self.body.to_string()
    }

    /// The reply that proposes `{"action": …}`: a signed tool call if tools are offered.
    pub fn act(&self, action: &Value) -> Response {
        if self.body.get("tools").is_none() {
            return self.answer(&action.to_string());
        }
        let mut arguments = action.clone();
        let name = arguments.as_object_mut().unwrap().shift_remove("action").unwrap();
        self.call(name.as_str().unwrap(), &arguments)
    }

    pub fn call(&self, name: &str, arguments: &Value) -> Response {
        let (id, text) = (format!("call{}", self.turn()), arguments.to_string());
        self.answer("").edit(|body| match self.path.rsplit('/').next().unwrap() {
            "completions" => {
                let call = json!({
                    "id": id, "type": "function", "function": {"name": name, "arguments": text},
                    "extra_content": {"google": {"thought_signature": SIGNATURE}},
                });
                body["choices"][0] = json!({"message": {"role": "assistant", "tool_calls": [call]}, "finish_reason": "tool_calls"});
            }
            "responses" => {
                body["output"] = json!([
                    {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE},
                    {"type": "function_call", "call_id": id, "name": name, "arguments": text},
                ]);
            }
            "messages" => {
                body["stop_reason"] = json!("tool_use");
                body["content"] = json!([
                    {"type": "thinking", "thinking": "Hm.", "signature": SIGNATURE},
                    {"type": "tool_use", "id": id, "name": name, "input": arguments},
                ]);
            }
            _ => {
                body["candidates"][0]["content"]["parts"] =
                    json!([{"functionCall": {"name": name, "args": arguments}, "thoughtSignature": SIGNATURE}]);
            }
        })
    }

    /// The next of these actions, and `done` after the last.
    pub fn follow(&self, actions: &[Value]) -> Response {
        self.act(actions.get(self.turn()).unwrap_or(&done("")))
    }
}

pub fn scripted(actions: Vec<Value>) -> Server {
    Server::start(move |request| request.follow(&actions))
}

pub fn done(answer: &str) -> Value {
    json!({"action": "done", "outcome": "completed", "answer": answer})
}

pub fn click(role: &str, name: &str) -> Value {
    json!({"action": "click", "role": role, "name": name})
}

pub fn click_at([x, y]: [f64; 2]) -> Value {
    json!({"action": "click", "x": x, "y": y})
}

pub fn fill(role: &str, name: &str, text: &str) -> Value {
    json!({"action": "fill", "role": role, "name": name, "text": text})
}

pub fn select(name: &str, option: &str) -> Value {
    json!({"action": "select", "role": "combobox", "name": name, "option": option})
}

pub fn navigate(url: &str) -> Value {
    json!({"action": "navigate", "url": url})
}

pub fn key(key: &str) -> Value {
    json!({"action": "key", "key": key})
}

pub fn bare(action: &str) -> Value {
    json!({"action": action})
}
