//! Any model by its name: `PROVIDER/MODEL`, its price, its address, and `bench models`.

use serde_json::{Value, json};

use crate::support::{Ran, Request, Response, Sandbox, Server};

pub const KEY: &str = "test-0123456789abcdefghij";
const FOUND: &str = r#"{"found": true}"#;
/// One request, on the pilot's corpus.
pub const ONE: &str = "--track presence --limit 1 --no-report";

impl Sandbox {
    pub fn bench_with(&self, variables: &[(&str, &str)], arguments: &str) -> Ran {
        let mut command = self.command(&arguments.split_whitespace().collect::<Vec<_>>());
        command.envs(variables.iter().copied()).output().unwrap().into()
    }

    /// The settings that the run `pilot` stored for a route.
    pub fn settings(&self, route: &str) -> Value {
        let info = self.json("results/pilot/run.json");
        info["routes"].as_array().unwrap().iter().find(|own| own["name"] == route).unwrap()["settings"]
            .clone()
    }

    /// The `cost_usd` of each route of the run `pilot`, in the order of their names.
    pub fn costs(&self) -> Vec<(String, String)> {
        let rows = self.csv("results/pilot/leaderboard.csv");
        let mut costs: Vec<_> =
            rows.iter().map(|row| (row["route"].clone(), row["cost_usd"].clone())).collect();
        costs.sort();
        costs
    }
}

fn finder() -> Server {
    Server::start(|request| request.answer(FOUND))
}

fn last(server: &Server) -> Request {
    server.requests().pop().unwrap()
}

#[test]
fn each_provider_is_asked_in_its_own_way_and_all_rows_stay_in_one_run() {
    let (server, sandbox) = (finder(), Sandbox::new());
    // 1,000 input and 100 output tokens at the prices of December 2026.
    let mut providers = [
        ("openai/gpt-6-luna", "OPENAI_API_KEY", "/v1/responses", "authorization", "0.00015"),
        ("anthropic/claude-opus-5-5", "ANTHROPIC_API_KEY", "/v1/messages", "x-api-key", "0.006"),
        (
            "google/gemini-4-neon",
            "GEMINI_API_KEY",
            "/v1beta/models/gemini-4-neon:generateContent",
            "x-goog-api-key",
            "0.0045",
        ),
        ("xai/grok-4.7", "XAI_API_KEY", "/v1/responses", "authorization", "0.0026"),
        ("hcompany/holo4-27b", "HAI_API_KEY", "/v1/chat/completions", "authorization", "0.0007"),
        (
            "openrouter/openai/gpt-6-luna",
            "OPENROUTER_API_KEY",
            "/api/v1/chat/completions",
            "authorization",
            "0.00015",
        ),
        ("ollama/qwen3-vl:8b", "", "/v1/chat/completions", "", "0"),
        ("vllm/Qwen/Qwen2.5-VL-7B-Instruct", "VLLM_API_KEY", "/v1/chat/completions", "authorization", "0"),
        ("llamacpp//srv/a b.gguf", "", "/v1/chat/completions", "", "0"),
        ("lmstudio/google/gemma-3@q4", "", "/v1/chat/completions", "", "0"),
    ];
    for (index, (route, key, path, header, _)) in providers.into_iter().enumerate() {
        let (provider, model) = route.split_once('/').unwrap();
        let mut command = sandbox.command(&["run", "--route", route, "--track", "presence", "--limit", "1"]);
        command.env(provider.to_uppercase() + "_BASE_URL", &server.origin);
        command.envs((!key.is_empty()).then_some((key, KEY)));
        command.args((index + 1 < providers.len()).then_some("--no-report"));
        Ran::from(command.output().unwrap()).exits(0);
        let request = last(&server);
        assert_eq!((server.count(), request.model(), &*request.path), (index + 1, model, path));
        let with_key: Vec<&String> =
            request.headers.iter().filter(|(_, value)| value.contains(KEY)).map(|(name, _)| name).collect();
        assert_eq!(with_key, Vec::from_iter((!header.is_empty()).then_some(header)), "{route}");
        assert_eq!(sandbox.settings(route)["provider"], provider);
    }
    providers.sort();
    assert_eq!(sandbox.costs(), providers.map(|(route, .., cost)| (route.to_owned(), cost.to_owned())));
    assert_eq!(crate::support::files_under(&sandbox.path("reports/pilot/models")).len(), providers.len());
    assert_eq!(sandbox.settings("vllm/Qwen/Qwen2.5-VL-7B-Instruct")["coordinates"], "qwen-pixels");
    assert_eq!(sandbox.settings("hcompany/holo4-27b")["tools"], true);
    sandbox.bench("verify results/pilot").exits(0);

    // A command that does not name them asks them nothing, though their cases are now more.
    sandbox.bench("run --track presence --limit 2 --no-report").exits(0);
    assert_eq!(server.count(), providers.len());
    assert!(sandbox.costs().len() > providers.len());
}

#[test]
fn an_unknown_model_runs_and_a_budget_asks_for_its_price() {
    let (server, sandbox) = (finder(), Sandbox::new());
    let variables = [("OPENAI_BASE_URL", &*server.origin), ("OPENAI_API_KEY", KEY)];
    let run = |flags: &str| sandbox.bench_with(&variables, &format!("run --route openai/next {ONE} {flags}"));
    for capped in ["--budget 1", "--edition pilot", "--route openai/gpt-6-luna"] {
        run(capped).exits(2).says("cannot run under a budget").says("--price IN/OUT");
    }
    run("--price 1").exits(2).says("INPUT/OUTPUT");
    run("--price 1/2 --route chance").exits(2).says("exactly one --route");
    assert!(server.is_untouched());
    run("")
        .exits(0)
        .says("not in the catalogue")
        .says("its price")
        .says("how it counts image tokens")
        .says("its coordinate convention");
    assert_eq!(sandbox.costs(), [("openai/next".into(), String::new())]);
    // The price holds until the flag gives another, and asks nothing again.
    for (flags, cost) in [("--budget 1 --price 1/10", "0.002"), ("", "0.002"), ("--price 2/10", "0.003")] {
        run(flags).exits(0);
        assert_eq!((server.count(), &*sandbox.costs()[0].1), (1, cost));
    }
}

#[test]
fn an_edition_lists_extends_and_overrides_names() {
    let (server, sandbox) = (finder(), Sandbox::new());
    let routes = r#"name = "pilot"
        routes = ["openai/gpt-6-luna-2026-09-22", "openai/gpt-6.2-sol", "cheap", "terra", "other", "vllm/m"]
        route.cheap = { extends = "openai/gpt-6-luna", price = { input = 0.01, output = 0 } }
        route.terra = { extends = "openai/gpt-6-luna", model = "gpt-6.1-terra" }
        route.other = { extends = "openai/gpt-6-luna", model = "next" }
        route."openai/gpt-6.2-sol" = { extends = "openai/gpt-6.2-sol", reasoning_effort = "low" }
        route."vllm/m" = { baseline = "chance" }"#;
    sandbox.edition("pilot", routes);
    sandbox.write(".env", format!("OPENAI_BASE_URL={}/v1\nOPENAI_API_KEY={KEY}", server.origin));
    sandbox.bench(&format!("run --edition e.toml {ONE}")).exits(0);
    let costs: Vec<String> =
        sandbox.costs().into_iter().map(|(route, cost)| format!("{route} {cost}")).collect();
    let expected = [
        "cheap 0.00001",
        "openai/gpt-6-luna-2026-09-22 0.00015",
        "openai/gpt-6.2-sol 0.003",
        "other ",
        "terra 0.0015",
        "vllm/m 0",
    ];
    assert_eq!(costs, expected);
    assert_eq!(sandbox.settings("openai/gpt-6.2-sol")["reasoning_effort"], "low");
    assert_eq!(server.count(), 5);
    let price = &sandbox.settings("terra")["price"][0];
    assert!(price["as_of"].is_string() && price["source"].as_str().unwrap().starts_with("genai-prices"));
    server.lists(Response::json(200, &json!({"data": [{"id": "gpt-6-sol"}]})));
    sandbox.bench("doctor --route openai/gpt-6-sol").exits(0).says("lists gpt-6-sol");
}

#[test]
fn a_slip_in_a_name_is_met_with_the_likely_one() {
    let sandbox = Sandbox::new();
    for (name, hint) in [
        ("opnai/gpt-6-luna", "did you mean `openai`?"),
        ("llama.cpp/m", "did you mean `llamacpp`?"),
        ("Qwen/Qwen3-VL", "the choices are openai, anthropic"),
        ("gpt-6-luna", "did you mean `openai/gpt-6-luna`?"),
        ("ollama/", "ollama/MODEL"),
        ("ollama", "ollama/MODEL"),
    ] {
        for command in ["plan", "doctor", "agent Go"] {
            sandbox.bench(&format!("{command} --route {name}")).exits(2).says("unknown route").says(hint);
        }
    }
    sandbox
        .bench_with(&[("VLLM_BASE_URL", "box:8000")], "plan --route vllm/m")
        .exits(2)
        .says("VLLM_BASE_URL is not");
    sandbox.bench("agent Go --route openai/gpt-6-luna").exits(2).says("needs OPENAI_API_KEY");
}

#[test]
fn only_the_owner_of_a_key_moves_it() {
    let (server, elsewhere, sandbox) = (finder(), finder(), Sandbox::new());
    let (key, run) = (("OPENAI_API_KEY", KEY), format!("run --route openai/gpt-6-luna {ONE}"));
    // The folder's `.env` cannot move a key of the environment.
    sandbox.write(".env", format!("OPENAI_BASE_URL={}", server.origin));
    sandbox.bench_with(&[key], &run).exits(2).says("--allow-host 127.0.0.1");
    // The pilot's pins stay at their makers, where `plan` finds that their keys may go.
    sandbox.bench_with(&[key], "plan --route openai/gpt-5.4 --limit 1").exits(2).says("--allow-host");
    sandbox.bench_with(&[key], "plan --route gpt-5.4 --limit 1").exits(0);
    // Moving a provider opens no other port to its key, and its port to no other key.
    let variables = [key, ("OPENAI_BASE_URL", &server.origin), ("XAI_API_KEY", KEY)];
    for setting in [format!("base_url = \"{}\"", elsewhere.origin), "api_key_env = \"XAI_API_KEY\"".into()] {
        sandbox.edition("pilot", &format!("[route.m]\nextends = \"openai/gpt-6-luna\"\n{setting}"));
        sandbox.bench_with(&variables, &format!("run --edition e.toml {ONE}")).exits(2).says("--allow-host");
    }
    assert!(server.is_untouched() && elsewhere.is_untouched());
    sandbox.bench_with(&[key], &format!("{run} --allow-host 127.0.0.1")).exits(0);
}

/// The names are as llama.cpp's and OpenRouter's recorded replies have them.
#[test]
fn a_model_is_known_under_the_name_that_its_server_gives_it() {
    for (route, served, code) in [
        ("llamacpp/SmolVLM-256M", "/srv/models/SmolVLM-256M.gguf", 0),
        ("llamacpp/SmolVLM-256M", "/srv/models/SmolVLM-256M-Q8_0.gguf", 0),
        ("llamacpp/SmolVLM-256M-Q4_K_M", "/srv/models/SmolVLM-256M-Q8_0.gguf", 3),
        ("llamacpp/SmolVLM", "/srv/models/SmolVLM-256M.gguf", 3),
        ("openrouter/anthropic/claude-sonnet-4.6", "anthropic/claude-4.6-sonnet-20260217", 0),
        ("openrouter/anthropic/claude-sonnet-4.6", "anthropic/claude-4.5-sonnet-20250929", 3),
    ] {
        let server =
            Server::start(move |request| request.answer(FOUND).edit(|body| body["model"] = served.into()));
        let variables = [
            ("LLAMACPP_BASE_URL", &*server.origin),
            ("OPENROUTER_BASE_URL", &server.origin),
            ("OPENROUTER_API_KEY", KEY),
        ];
        Sandbox::new().bench_with(&variables, &format!("run --route {route} {ONE}")).exits(code);
    }
}

#[test]
fn a_local_servers_refusal_has_a_remedy_that_needs_no_file() {
    let server = Server::start(|request| match request.model() {
        "locked" => Response::error(401, "Invalid API Key"),
        _ => request.answer(FOUND).edit(|body| body["model"] = "Other.gguf".into()),
    });
    for (model, remedy) in [("locked", "set LLAMACPP_API_KEY"), ("mine", "`llamacpp/Other.gguf`")] {
        let run = format!("run --route llamacpp/{model} {ONE}");
        Sandbox::new().bench_with(&[("LLAMACPP_BASE_URL", &server.origin)], &run).exits(3).says(remedy);
    }
}

/// The binding's form and its beta are from the `anthropic` SDK 2.25.0.
#[test]
fn each_claude_gets_the_settings_of_its_version() {
    let (server, sandbox) = (finder(), Sandbox::new());
    let variables = [("ANTHROPIC_BASE_URL", &*server.origin), ("ANTHROPIC_API_KEY", KEY)];
    let models = [
        ("claude-haiku-4-5-20251001", 1568, false),
        ("claude-sonnet-4-20250514", 1568, false),
        ("claude-opus-4-7", 2576, false),
        ("claude-sonnet-5", 2576, false),
        ("claude-fable-5-2", 2576, true),
        ("claude-haiku-5-5", 2576, true),
        ("claude-opus-6", 2576, true),
    ];
    let routes = models.map(|(model, ..)| format!("anthropic/{model}"));
    sandbox.edition("pilot", &format!("name = \"pilot\"\nroutes = {routes:?}"));
    sandbox.bench_with(&variables, &format!("run --edition e.toml {ONE}")).exits(0);
    for (model, edge, is_bound) in models {
        let request = server.requests().into_iter().find(|request| request.model() == model).unwrap();
        let binding =
            json!({"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}});
        assert_eq!(request.body.get("thinking"), is_bound.then_some(&binding), "{model}");
        let beta = request.headers.get("anthropic-beta").map(String::as_str);
        assert_eq!(beta, is_bound.then_some("thinking-binding-controls-2026-08-01"));
        let settings = sandbox.settings(&format!("anthropic/{model}"));
        assert_eq!(
            [&settings["resize"]["max_edge"], &settings["computer_use"]],
            [&json!(edge), &Value::Null]
        );
    }
    let run = |model: &str, setting: &str| {
        sandbox.edition("pilot", &format!("[route.m]\nextends = \"anthropic/{model}\"\n{setting}"));
        sandbox.bench_with(&variables, &format!("run --edition e.toml {ONE}"))
    };
    run("claude-opus-5-5", "computer_use = \"computer_20251124\"").exits(2).says("e.toml:4").says("toolset");
    run("claude-opus-5-5", "reasoning_effort = \"none\"").exits(2).says("thinking turned off");
    run("claude-haiku-5-5", "reasoning_effort = \"none\"").exits(0);
    assert_eq!(last(&server).body["thinking"], json!({"type": "disabled"}));
}

/// The usage is in the form of xAI's recorded replies, with the preamble that litellm 1.114.2 counts.
#[test]
fn groks_hidden_input_is_within_the_reservation() {
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(1);
    let server = Server::start(|request| {
        // The worst case of the text, and the tokens of the smallest picture by the costliest rule.
        let input = 1208 + request.prompt().len() + 1120;
        request.hit().edit(|body| body["usage"] = json!({"input_tokens": input, "output_tokens": 0}))
    });
    let route = |name: &str| {
        format!("{}price = {{ input = 1, output = 0 }}\n", server.route(name, "openai-responses"))
    };
    sandbox.edition("corpus", &(route("grok-4.7") + &route("mock-4.7")));
    let plan = sandbox.bench("plan --edition e.toml --json").exits(0).json();
    let most = |index: usize| plan["routes"][index]["input_tokens"]["high"].as_u64().unwrap();
    assert!(most(0) >= most(1) + 1208);
    sandbox.bench("run --edition e.toml --route grok-4.7 --no-report --budget 1").exits(0);
    let used: u64 = sandbox.csv("results/e/cases.csv")[0]["input_tokens"].parse().unwrap();
    assert!((2328..=most(0)).contains(&used), "{used}");
}

#[test]
fn models_are_listed_with_price_date_and_key() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", format!("ANTHROPIC_API_KEY={KEY}"));
    let shown = sandbox
        .bench("models Haiku 5.5")
        .exits(0)
        .says("ANTHROPIC_API_KEY is set")
        .says("needs OPENROUTER_API_KEY");
    assert!(!shown.stdout.contains(KEY) && !shown.stdout.contains("opus"));
    sandbox.bench("models nothing").exits(0).says("No known model").says("lmstudio");
    let listed = sandbox.bench("models --json").exits(0).json();
    let listed = listed.as_array().unwrap();
    let of = |route: &str| listed.iter().find(|model| model["route"] == route).unwrap();
    let luna = of("openai/gpt-6-luna");
    assert_eq!(
        [&luna["price"]["input"], &luna["price"]["output"], &luna["key_is_set"]],
        [&json!("0.1"), &json!("0.5"), &json!(false)]
    );
    assert!(luna["price"]["as_of"].is_string() && of("ollama/MODEL")["key_is_set"].is_null());
    assert!(listed.iter().all(|model| model["price"].is_object()));
}

#[test]
fn every_built_in_route_has_a_price() {
    let sandbox = Sandbox::new();
    for (edition, routes) in [("current", 17), ("pilot", 11), ("pilot-openrouter", 10)] {
        let ran = sandbox.bench(&format!("plan --edition {edition} --limit 1 --json")).exits(0);
        assert!(ran.json()["cost_usd"].is_object() && ran.stderr.is_empty(), "{}", ran.stderr);
        assert_eq!(ran.json()["routes"].as_array().unwrap().len(), routes);
    }
}

#[test]
fn an_inherited_price_follows_the_model_and_the_tier() {
    let sandbox = Sandbox::new();
    let cost = |keys: &str| {
        sandbox.write("e.toml", format!("corpus = 'pilot'\n[route.a]\nextends = 'gpt-5.4'\n{keys}"));
        let plan = sandbox.bench("plan --edition e.toml --track grounding --json").json();
        plan["routes"][0]["cost_usd"]["low"].as_str().map(|usd| usd.parse::<f64>().unwrap())
    };
    let standard = cost("").unwrap();
    for (keys, times) in [
        ("model = 'gpt-9-pro'", None),
        ("extra_body.service_tier = 'priority'", Some(2.0)),
        ("extra_body.service_tier = 'flex'", Some(0.5)),
        ("extra_body.service_tier = 'default'", Some(1.0)),
        ("extra_body.service_tier = 'ultrafast'", None),
        ("extra_body.speed = 'fast'", None),
    ] {
        assert_eq!(cost(keys), times.map(|times| times * standard), "{keys}");
    }
}

#[test]
fn a_route_that_an_earlier_command_added_keeps_its_row_and_its_hidden_headers() {
    let (sandbox, server) = (Sandbox::new(), Server::start(crate::support::Request::hit));
    sandbox.numbered_corpus(2);
    sandbox.edition("corpus", "routes = ['chance']");
    let headers = "headers = { x-gw-key = 'open-sesame', x-auth-provider = 'ours' }";
    let voted = "[route.voted]\nextends = 'm'\nvote = { samples = 2 }";
    sandbox.write("manifests/routes.toml", format!("{}{headers}\n{voted}", server.route("m", "openai-chat")));
    for route in ["m", "chance", "voted"] {
        sandbox.bench(&format!("run --edition e.toml --no-report --route {route}"));
        assert_eq!(sandbox.row("m", "grounding")["retained"], "2", "{route}");
    }
    let keys = Vec::from_iter(server.requests().iter().map(|request| request.headers["x-gw-key"].clone()));
    assert_eq!(keys, ["open-sesame"; 4]);
}
