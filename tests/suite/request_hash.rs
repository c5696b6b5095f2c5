//! Which settings are part of a request's hash, and so ask again when they change.

use std::collections::BTreeSet;
use std::fs;

use regex::Regex;
use serde_json::json;

use crate::support::{Ran, Sandbox, Server, checkout, closed_origin};

/// Each setting that is sent: another value for it, and the cases whose request that changes.
const SENT: [(&str, &str, &str); 22] = [
    ("protocol", "'openai-chat'\ncomputer_use = false", "case-0 sight tree"),
    ("base_url", "'ORIGIN/v2'", "case-0 sight tree"),
    ("model", "'other'", "case-0 sight tree"),
    ("provider", "'anthropic'", ""),
    ("prompt", "{ grounding = 'Find {{ instruction }}' }", "case-0"),
    ("system", "'Be brief.'", "case-0 sight tree"),
    ("structured_output", "false", "case-0 sight tree"),
    ("schema_field", "'structured_outputs'", "case-0 sight tree"),
    ("tools", "false", "sight tree"),
    ("computer_use", "'computer_20251124'", "sight"),
    ("max_steps", "3", "sight tree"),
    ("observe_only", "true", "sight tree"),
    ("image_first", "true", "case-0 sight tree"),
    ("image_detail", "'low'", "case-0 sight tree"),
    ("max_image_side", "32", "case-0 sight tree"),
    ("max_image_pixels", "1000", "case-0 sight tree"),
    ("max_output_tokens", "99", "case-0 sight tree"),
    ("temperature", "0.5", "case-0 sight tree"),
    ("reasoning_effort", "'low'", "case-0 sight tree"),
    ("service_tier", "'standard'", ""),
    ("headers", "{ x-portkey-provider = 'bedrock' }", "case-0 sight tree"),
    ("extra_body", "{ seed = 1 }", "case-0 sight tree"),
];

#[test]
fn changing_any_sent_setting_changes_the_hash_of_the_requests_that_it_shapes() {
    let source = fs::read_to_string(checkout("src/protocol/sent.rs")).unwrap();
    let fields = Regex::new(r"(?m)^    pub (\w+):").unwrap();
    let mut fields: BTreeSet<&str> =
        fields.captures_iter(&source).map(|field| field.extract::<1>().1[0]).collect();
    // No server's route has these. The tests of commands change one.
    fields.retain(|field| !["command", "function"].contains(field));
    assert_eq!(fields, SENT.iter().map(|(key, ..)| *key).collect(), "give a new setting a line in SENT");

    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(1);
    let task = |(id, way): (&str, &str)| {
        let task = json!({"setup": {"start": "/"}});
        format!(
            "{}\n",
            json!({"id": id, "track": "task", "instruction": "Count.", "expected": 1, "task": task, "tags": {"way": way}})
        )
    };
    sandbox.write(
        "corpus/cases.jsonl",
        sandbox.read("corpus/cases.jsonl") + &[("sight", "screen"), ("tree", "tree")].map(task).concat(),
    );
    let usual: toml::Table = "protocol = 'anthropic'\nbase_url = 'ORIGIN/v1'\nmodel = 'm'\ncomputer_use = 'computer_20250124'\nheaders = { x-portkey-provider = 'anthropic' }\nprice = { input = 1, output = 1 }".parse().unwrap();
    let origin = closed_origin();
    let plan = |change: &str| {
        let mut route = usual.clone();
        route.extend(change.parse::<toml::Table>().unwrap());
        sandbox.edition(
            "corpus",
            &toml::to_string(&json!({"route": {"m": route}})).unwrap().replace("ORIGIN", &origin),
        );
        // No request fits this budget, and this is no browser: the plan is stored and nothing is sent.
        let mut run = sandbox.command(&["run", "--edition", "e.toml", "--no-report", "--budget", "0"]);
        Ran::from(run.env("BENCH_CHROMIUM", env!("CARGO_BIN_EXE_bench")).output().unwrap()).exits(3);
        sandbox.json_lines("results/e/plan.jsonl")
    };
    let before = plan("");
    for (key, value, cases) in SENT {
        let after = plan(&format!("{key} = {value}"));
        let changed =
            after.iter().filter(|line| !before.contains(line)).map(|line| line["case"].as_str().unwrap());
        assert_eq!(changed.collect::<Vec<_>>().join(" "), cases, "{key}");
    }
}

#[test]
fn a_header_asks_again_unless_it_is_a_key_and_no_key_is_stored() {
    let server = Server::start(|request| request.hit());
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(1);
    sandbox.write(".env", "GATE_KEY=abcdefgh1\nOTHER_KEY=abcdefgh2\nPROVIDER=anthropic\nREGION=anthropic");
    for (name, first, second, asks_again, is_stored) in [
        ("x-portkey-provider", "anthropic", "bedrock-eu", true, true),
        ("x-auth-provider", "anthropic", "bedrock-eu", true, false),
        ("x-max-tokens", "1000", "20001", true, false),
        ("x-provider", "${PROVIDER}", "${REGION}", true, true),
        ("x-portkey-config", r#"{"api_key": "hunter2-1"}"#, r#"{"api_key": "hunter2-2"}"#, true, false),
        ("x-portkey-api-key", "hunter2-1", "hunter2-2", false, false),
        ("Helicone-Auth", "hunter2-1", "hunter2-2", false, false),
        ("x-apikey2", "hunter2-1", "hunter2-2", false, false),
        ("x-gate", "Bearer hunter2-1", "Bearer hunter2-2", false, false),
        ("x-gate", "${GATE_KEY}", "${OTHER_KEY}", false, true),
    ] {
        let asks = |value: &str| {
            let before = server.count();
            let route = server.route("anthropic/claude", "openai-chat");
            sandbox.edition("corpus", &format!("{route}headers = {{ {name} = '{value}' }}"));
            sandbox.bench("run --edition e.toml --no-report").exits(0);
            server.count() - before
        };
        asks(first);
        assert_eq!(asks(second), usize::from(asks_again), "{name}");
        let stored = &sandbox.json("results/e/run.json")["routes"][0]["settings"]["headers"][name];
        assert_eq!(stored, if is_stored { second } else { "[hidden]" }, "{name}");
        assert_eq!(asks(first), 0, "{name}");
    }
}
