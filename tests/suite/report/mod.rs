//! The static report: its files, and its pages in real browsers.

mod benchmarks;
pub mod browser;
mod charts;
pub mod chromium;
mod explorer;
mod files;
mod firefox;
mod pages;
mod views;

use std::sync::LazyLock;

use serde_json::json;

use crate::support::cases::{corners, located, pilot_case, pilot_cases, right_answer};
use crate::support::{Request, Response, Sandbox, Server};

const LONG_NAME: &str = "my-organisation/Very-Long-Model-Name-VL-235B-A22B-Instruct-FP8-2026-08-13";
/// Every model misses this case in one place.
const MISLABELLED: &str = "orders/duplicate";

/// A scripted model: its name, how many cases in ten it gets right, and its price.
type Model = (String, usize, Option<f64>);

/// The pilot in `results/e` and `reports/e`, on twenty routes. Among them are a long name, an
/// unknown cost, an incomplete row, routes that coincide and both kinds of baseline.
static CROWDED: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
    let named = [
        ("strong", 10, Some(9.0)),
        ("middling", 6, Some(0.9)),
        ("weak", 2, Some(0.02)),
        ("free", 4, Some(0.0)),
        ("unpriced", 7, None),
        ("flaky", 9, Some(2.0)),
        (LONG_NAME, 8, Some(20.0)),
        ("模型", 8, Some(20.0)),
    ];
    let twins = (0..10).map(|number| (format!("twin-{number}"), 9, Some(3.0)));
    let models: Vec<Model> =
        named.map(|(name, skill, price)| (name.into(), skill, price)).into_iter().chain(twins).collect();
    let sandbox = Sandbox::new();
    run_pilot(&sandbox, models, &["chance", "pixel-diff", "gpt-5.4"]).exits(3);
    let listed = sandbox.read("reports/e/site-files.txt");
    let read =
        |path: &str| (path.to_owned(), std::fs::read(sandbox.path(&format!("reports/e/{path}"))).unwrap());
    listed.lines().chain(["site-files.txt"]).map(read).collect()
});

/// A copy of the crowded report, in `reports/e`.
fn crowded() -> Sandbox {
    let sandbox = Sandbox::new();
    CROWDED.iter().for_each(|(path, contents)| sandbox.write(&format!("reports/e/{path}"), contents));
    sandbox
}

fn run_pilot(sandbox: &Sandbox, models: Vec<Model>, built_in: &[&str]) -> crate::support::Ran {
    let script = models.clone();
    let server = Server::start(move |request| {
        answer(request, script.iter().find(|(name, ..)| name == request.model()).unwrap().1)
    });
    let names: Vec<&str> = models.iter().map(|(name, ..)| &**name).chain(built_in.iter().copied()).collect();
    let route = |(name, _, price): &Model| {
        let price = price.map(|price| format!("price = {{ input = {price}, output = {price} }}\n"));
        let setting = if name == "strong" { "reasoning_effort = \"high\"\n" } else { "" };
        server.route(name, "openai-chat") + &price.unwrap_or_default() + setting
    };
    sandbox.edition(
        "pilot",
        &format!("routes = {}\n{}", json!(names), models.iter().map(route).collect::<String>()),
    );
    sandbox.bench("run --edition e.toml")
}

fn answer(request: &Request, skill: usize) -> Response {
    let case = pilot_case(request);
    let number = pilot_cases().position(|other| other == case).unwrap();
    let text = match case["track"].as_str().unwrap() {
        _ if request.model() == "flaky" && number == 3 => return Response::error(400, "not this one"),
        _ if case["id"] == MISLABELLED => located(corners(case).map(|side| side - 60.0)),
        _ if number * 7 % 10 < skill => right_answer(case),
        "grounding" => located([0.0, 0.0, 2.0, 2.0]),
        "presence" => json!({ "found": case["present"] == false }).to_string(),
        _ => "I cannot tell.".into(),
    };
    request.answer(&text).after(3 * skill as u64)
}

/// Writes the edition `e.toml`, with these routes on one server.
fn edition(sandbox: &Sandbox, server: &Server, routes: &[&str]) {
    let tables: String = routes.iter().map(|route| server.route(route, "openai-chat")).collect();
    sandbox.edition("corpus", &format!("routes = {}\n{tables}", json!(routes)));
}
