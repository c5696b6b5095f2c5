//! The requests of a task fit the types of their maker's Python SDK.

use std::process::Command;

use serde_json::{Value, json};

use super::{MAKERS, actions, own, playing, safety, translated};
use crate::support::{Sandbox, checkout};
use crate::tasks::model::{bare, done};

/// A route, which is also its model, and its protocol and provider.
const ROUTES: [(&str, &str, &str); 5] = [
    ("claude-opus-5-5", "anthropic", "anthropic"),
    ("claude-sonnet-4-6", "anthropic", "anthropic"),
    ("gpt-6-luna", "openai-responses", "openai"),
    ("gemini-3-flash-preview", "gemini", "google"),
    ("gpt-6-sol", "openai-chat", "openai"),
];

/// Has each kind of result: done, failed, skipped, confirmed, withdrawn, forgotten, and a reminder.
fn turns(route: &str) -> Vec<Vec<Value>> {
    let maker = ROUTES.iter().find(|(name, ..)| *name == route).unwrap().1;
    let look = match route {
        "claude-opus-5-5" | "gpt-6-luna" | "gemini-3-flash-preview" => translated(maker, &bare("screenshot")),
        _ => return [vec![vec![bare("screenshot"), bare("read_page")]; 5], vec![vec![done("")]]].concat(),
    };
    let mut turns = if maker == "anthropic" { Vec::new() } else { safety::shipping(maker)[..2].to_vec() };
    // The second action fails, so the rest are only sent back, for the SDK to check the tests' own spelling.
    let failing = [look.clone(), translated(maker, &json!({"action": "key", "key": "nothing"}))];
    turns.push(
        failing.into_iter().chain(actions::tour(maker).into_iter().map(|(action, _)| action)).collect(),
    );
    turns.extend([vec![json!("That is all.")], vec![bare("screenshot")], vec![look.clone()], vec![look]]);
    turns.extend((maker == "anthropic").then(|| vec![own("zoom", json!({"region": [0, 0, 99, 99]}))]));
    [turns, vec![vec![done("")]]].concat()
}

#[test]
#[ignore = "needs BENCH_SDK_PYTHON"]
fn sdk_types_accept_the_requests() {
    let python = std::env::var("BENCH_SDK_PYTHON").expect("BENCH_SDK_PYTHON is not set");
    let server = playing(turns);
    let routes = ROUTES.map(|(name, protocol, provider)| {
        format!(
            "{}provider = '{provider}'\ncomputer_use = {}\n",
            server.route(name, protocol),
            MAKERS.contains(&protocol)
        )
    });
    let sandbox = Sandbox::with_tasks(&["ship-order/hybrid"], &routes.concat());
    sandbox.bench("run --edition e.toml --no-report").exits(0);
    let mut lines: Vec<Value> = server.requests().iter().map(|request| {
        json!({"path": request.path, "is_beta": request.headers.contains_key("anthropic-beta"), "body": *request.body})
    }).collect();
    assert_eq!(lines.len(), ROUTES.iter().map(|(name, ..)| turns(name).len()).sum::<usize>());

    // Each of these slips is made in the last request that has the words, and must be caught.
    let slips = [
        ("computer_toolset_20260801", "computer_toolset_20260802"),
        ("toolset_name", "toolset"),
        ("\"region\"", "\"area\""),
        ("display_width_px", "display_width"),
        ("computer_screenshot", "input_image"),
        ("acknowledged_safety_checks", "acknowledged_checks"),
        ("\"type\":\"computer_screenshot\",", ""),
        ("prompt_cache_breakpoint", "cache_breakpoint"),
        ("ENVIRONMENT_BROWSER", "BROWSER"),
        ("excludedPredefinedFunctions", "excludedFunctions"),
        ("inlineData", "inlineImage"),
    ];
    let sound = lines.len();
    for (right, wrong) in slips {
        let line =
            lines[..sound].iter().map(Value::to_string).rfind(|line| line.contains(right)).expect(right);
        lines.push(serde_json::from_str(&line.replace(right, wrong)).unwrap());
    }
    sandbox.write("requests.jsonl", lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    let mut check = Command::new(python);
    let output =
        check.arg(checkout("tests/sdk_types.py")).arg(sandbox.path("requests.jsonl")).output().unwrap();
    let verdicts = String::from_utf8_lossy(&output.stdout);
    let accepted: Vec<bool> = verdicts.lines().map(|verdict| verdict == "ok").collect();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!(accepted, [vec![true; sound], vec![false; slips.len()]].concat(), "{verdicts}{errors}");
}
