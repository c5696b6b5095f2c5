//! From a URL to a pick, within a budget: real pages in Chromium, and scripted models at real prices.

use std::collections::HashMap;
use std::fs;

use axum::extract::Path;
use axum::response::Html;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::models::KEY;
use crate::support::cases::{corners, right_answer};
use crate::support::{Request, Sandbox, Server, checkout};

/// The pilot's nine.
const NINE: [&str; 9] = [
    "openai/gpt-5.4",
    "openai/gpt-5.6-sol",
    "openai/gpt-5.6-luna",
    "anthropic/claude-sonnet-5",
    "anthropic/claude-opus-5",
    "google/gemini-3.6-flash",
    "google/gemini-3.1-pro-preview",
    "xai/grok-4.5",
    "hcompany/holo3-122b-a10b",
];

/// A shop's page, with links of its own.
fn page(name: &str) -> Html<String> {
    let verbs = ["Share", "Archive", "Rename", "Export", "Print", "Filter", "Sort", "Refresh"];
    let row = |noun| verbs.map(|verb| format!("<a href=/>{verb} {name} {noun}</a> ")).concat();
    let links = ["lists", "notes", "files", "dates"].map(row).concat();
    Html(format!("{}<p style='line-height: 2'>{links}", include_str!("pages/shop.html")))
}

/// The commands under "Your own app", with the pages at this origin.
fn readme_commands(origin: &str) -> [String; 3] {
    let readme = fs::read_to_string(checkout("README.md")).unwrap();
    let block = readme.split("## Your own app").nth(1).unwrap().split("```").nth(1).unwrap();
    let word = |word: &str| match word.strip_prefix("http://localhost:3000/{") {
        Some(pages) => {
            Vec::from_iter(pages.trim_end_matches('}').split(',').map(|page| format!("{origin}/{page}")))
                .join(" ")
        }
        None => word.into(),
    };
    let commands = block.lines().filter_map(|line| line.split(" #").next()?.strip_prefix("bench "));
    Vec::from_iter(commands.map(|line| Vec::from_iter(line.split(' ').map(word)).join(" ")))
        .try_into()
        .unwrap()
}

/// Each model is right on 95 cases in 100, but Holo and GPT-5.6 Luna hit only 30 targets in 100.
fn models(sandbox: &Sandbox) -> Server {
    let mut screens: HashMap<Vec<Vec<u8>>, Vec<Value>> = HashMap::new();
    for case in sandbox.json_lines("my-app/cases.jsonl") {
        let paths = ["before", "screen"].into_iter().filter_map(|key| case[key].as_str());
        let pngs = paths.map(|path| fs::read(sandbox.path("my-app").join(path)).unwrap()).collect();
        screens.entry(pngs).or_default().push(case);
    }
    Server::start(move |request: &Request| {
        let (prompt, pngs, model) = (request.prompt(), request.pngs(), request.model());
        let track = [
            ("two screenshots", "change"),
            ("\"holds\"", "assertion"),
            ("\"defect\"", "defect"),
            ("\"found\"", "presence"),
            ("", "grounding"),
        ];
        let (_, track) = track.into_iter().find(|(key, _)| prompt.contains(key)).unwrap();
        let is_asked = |case: &&Value| {
            case["track"] == track
                && case["instruction"].as_str().is_none_or(|words| prompt.contains(&format!("\n{words}\n")))
        };
        let mut case = screens[&pngs].iter().find(is_asked).unwrap().clone();
        let lot = Sha256::digest(format!("{model} {}", case["id"]));
        let is_weak = track == "grounding" && (model == "gpt-5.6-luna" || model.starts_with("holo"));
        if u16::from_le_bytes([lot[0], lot[1]]) % 100 >= if is_weak { 30 } else { 95 } {
            let defect = case["defect"].is_null().then_some("overlap");
            case = json!({"track": track, "box": [998, 998, 999, 999], "present": case["present"] != true,
                "holds": case["holds"] != true, "defect": defect});
        }
        if model.starts_with("claude") && case["box"].is_array() {
            let side =
                |at: usize| f64::from(u32::from_be_bytes(pngs[0][at..at + 4].try_into().unwrap())) / 1000.0;
            let [left, top, right, bottom] = corners(&case);
            case["box"] = json!([left * side(16), top * side(20), right * side(16), bottom * side(20)]);
        }
        // 1,000 tokens in and 100 out would be about three quarters of what the published pilot paid.
        let mut answer = request.answer(&right_answer(&case));
        answer.body = answer
            .body
            .replace("tokens\":1000,", "tokens\":1400,")
            .replace("Count\":1000,", "Count\":1400,")
            .replace(":1100}", ":1500}");
        answer
    })
}

#[test]
fn eight_captured_pages_end_in_a_pick_at_each_budget() {
    let app = axum::Router::new()
        .route("/{name}", axum::routing::get(async |Path(name): Path<String>| page(&name)));
    let (_runtime, origin) = crate::support::serve_app(app);
    let [capture, run, pick] = readme_commands(&origin);
    let sandbox = Sandbox::new();
    // One small window, few defects and no OCR baseline keep this test short.
    sandbox.bench(&format!("{capture} --viewport 800x560 --defects 3")).exits(0);
    sandbox.write("my-app/edition.toml", sandbox.read("my-app/edition.toml").replace("\"classical\",", ""));

    let server = models(&sandbox);
    let moved = ["OPENAI", "ANTHROPIC", "GOOGLE", "XAI", "HCOMPANY"]
        .map(|name| format!("{name}_BASE_URL={}\n", server.origin));
    let keys = ["OPENAI", "ANTHROPIC", "GEMINI", "XAI", "HAI"].map(|name| format!("{name}_API_KEY={KEY}\n"));
    let assert_spent = |run: &str, budget: f64| {
        let summary = sandbox.json(&format!("results/{run}/summary.json"));
        let spent: f64 = summary["spent_usd"].as_str().unwrap().parse().unwrap();
        assert!((0.9 * budget..=budget).contains(&spent), "{spent} of {budget}");
    };

    // The README's reader has one key, and the budget is too small for all of that maker's models.
    sandbox.write(".env", moved.concat() + &keys[0]);
    sandbox.bench(&run).exits(3);
    assert_spent(
        "my-app",
        run.split("--budget ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap(),
    );
    sandbox.bench(&pick).exits(0).says("Pick openai/gpt-6-luna");

    sandbox.write(".env", moved.concat() + &keys.concat());
    // This edition names no tracks, so it asks the first three only.
    sandbox.edition("my-app", &format!("routes = {NINE:?}"));
    for budget in [2.0, 10.0] {
        sandbox.bench(&format!("run --edition e.toml --budget {budget} --no-report")).exits(3);
        assert_spent("e", budget);
        let picked = sandbox.bench("pick results/e --json").exits(0).json();
        let picks = Vec::from_iter(picked["tracks"].as_array().unwrap().iter().map(|track| &track["pick"]));
        // The cheapest model, which alone finishes at $2, cannot ground, so that pick rests on the sample.
        assert_eq!(
            picks,
            ["google/gemini-3.6-flash", "openai/gpt-5.6-luna", "openai/gpt-5.6-luna"],
            "{picked}"
        );
    }
}
