//! What a task asks providers to cache, as its conversation forgets old screenshots.

use serde_json::{Value, json};

use super::model::{bare, done};
use crate::support::{Request, Response, Sandbox, Server};

const MARKS: [&str; 2] =
    [r#","cache_control":{"type":"ephemeral"}"#, r#","prompt_cache_breakpoint":{"mode":"explicit"}"#];
const STEPS: usize = 7;

/// A request's prompt without its marks, and how much of it stands before each mark.
fn marked(request: &Request) -> (String, Vec<usize>) {
    let parts = ["tools", "system", "systemInstruction", "messages", "input", "contents"];
    let text = parts.map(|key| request.body[key].to_string()).concat().replace(MARKS[1], MARKS[0]);
    let (mut prompt, mut ends) = (String::new(), Vec::new());
    for piece in text.split(MARKS[0]) {
        ends.push(prompt.len());
        prompt += piece;
    }
    (prompt, ends.split_off(1))
}

/// Says that 800 of the 1,000 input tokens were read from the cache, and 100 written to it where that is told.
fn from_cache(response: Response) -> Response {
    response.edit(|body| {
        let details = json!({"cached_tokens": 800, "cache_write_tokens": 100});
        if body["type"] == "message" {
            body["usage"] = json!({
                "input_tokens": 100, "cache_read_input_tokens": 800, "cache_creation_input_tokens": 100, "output_tokens": 100,
            });
        } else if body.get("choices").is_some() {
            body["usage"]["prompt_tokens_details"] = details;
        } else if body.get("output").is_some() {
            body["usage"]["input_tokens_details"] = details;
        } else {
            body["usageMetadata"]["cachedContentTokenCount"] = json!(800);
        }
    })
}

#[test]
fn each_step_reads_what_the_last_one_cached_and_is_billed_for_that() {
    let server = Server::start(|request| {
        from_cache(match (request.model(), request.turn() + 1) {
            (_, STEPS) => request.act(&done("none")),
            ("gpt-6-computer", turn) => request.act(&bare("none")).edit(|body| {
                let actions = [json!({"type": "move", "x": turn, "y": 1})];
                body["output"][1] =
                    json!({"type": "computer_call", "call_id": turn.to_string(), "actions": actions});
            }),
            (_, turn) => request.act(&json!({"action": "move", "x": turn, "y": 1})),
        })
    });
    let routes = [
        ("claude", "anthropic", "provider = 'anthropic'"),
        ("anthropic/claude", "openai-chat", "provider = 'openrouter'"),
        ("gpt-6-chat", "openai-chat", "provider = 'openai'"),
        ("gpt-6-responses", "openai-responses", "provider = 'openai'"),
        ("gpt-6-computer", "openai-responses", "provider = 'openai'\ncomputer_use = true"),
        ("gemini", "gemini", "provider = 'google'"),
    ];
    let price = "price = { input = 10, cached_input = 1, cache_write = 12.5, output = 0 }";
    let tables =
        routes.map(|(name, protocol, keys)| format!("{}{keys}\n{price}\n", server.route(name, protocol)));
    let sandbox = Sandbox::with_tasks(&["tracking-number/screen"], &tables.concat());
    sandbox.bench("run --edition e.toml --no-report").exits(0);

    for (name, ..) in routes {
        let requests = server.requests().into_iter().filter(|request| request.model() == name);
        let prompts: Vec<(String, Vec<usize>)> = requests.map(|request| marked(&request)).collect();
        let hit = |pair: &[(String, Vec<usize>)]| {
            let ((before, written), (now, marks)) = (&pair[0], &pair[1]);
            let same = before.bytes().zip(now.bytes()).take_while(|(a, b)| a == b).count();
            // Gemini finds the repeated start by itself.
            if name == "gemini" {
                return same;
            }
            assert!(marks.len() <= 4 && !marks.is_empty(), "{name}");
            let read = marks.iter().filter(|end| **end <= same && written.contains(end));
            *read.max().unwrap()
        };
        let hits: Vec<usize> = prompts.windows(2).map(hit).collect();
        // The fourth request has forgotten the first screenshot. From then on each keeps one more turn.
        assert!(hits[0] < hits[1] && hits[2..].is_sorted_by(|a, b| a < b), "{name}: {hits:?}");
        // Nothing is written that the next request does not read.
        for (index, pair) in prompts[..STEPS - 1].windows(2).enumerate().filter(|_| name != "gemini") {
            let written = pair[1].1.iter().filter(|end| !pair[0].1.contains(end));
            assert!(written.max().is_none_or(|end| *end <= hits[index + 1]), "{name}: request {}", index + 2);
        }
        let each = if name == "gemini" { 200 * 100 + 800 * 10 } else { 100 * 100 + 800 * 10 + 100 * 125 };
        let cost: Value = sandbox.row(name, "task")["cost_usd"].parse().unwrap();
        assert_eq!(cost, json!((STEPS * each) as f64 / 1e7), "{name}");
    }
}
