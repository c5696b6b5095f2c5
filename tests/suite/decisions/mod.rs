//! Ranks, findings, `compare`, `pick`, `gate` and the scheduled workflow, on scripted models.

mod budget;
mod cascade;
mod compare;
mod gate;
mod pick;
mod ranks;
#[cfg(unix)]
mod workflow;

use std::collections::HashMap;
use std::sync::Mutex;

use serde_json::Value;

use crate::support::{Ran, Request, Response, Sandbox, Server};

/// A route's name, and its price for a million input tokens: the cost of 1,000 scripted answers.
type Priced<'a> = (&'a str, Option<f64>);

/// A numbered corpus, with four cases to a scene.
fn sandbox(cases: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(cases);
    sandbox
}

/// The edition `e.toml`, in which `top` stands before the routes.
fn edition(sandbox: &Sandbox, server: &Server, corpus: &str, top: &str, routes: &[Priced<'_>]) {
    let table = |(name, price): &Priced<'_>| {
        let price = price.map(|input| format!("price = {{ input = {input:?}, output = 0 }}\n"));
        server.route(name, "openai-chat") + &price.unwrap_or_default()
    };
    let mut names: Vec<&str> = routes.iter().map(|(name, _)| *name).collect();
    names.extend((corpus == "pilot").then_some("chance"));
    sandbox.edition(
        corpus,
        &format!("routes = {names:?}\n{top}\n{}", routes.iter().map(table).collect::<String>()),
    );
}

/// Makes `results/NAME` on the numbered corpus. Flags may follow the name.
fn run(
    sandbox: &Sandbox,
    name: &str,
    top: &str,
    routes: &[Priced<'_>],
    script: impl Fn(&Request) -> Response + Send + Sync + 'static,
) -> Ran {
    edition(sandbox, &Server::start(script), "corpus", top, routes);
    sandbox.bench(&format!("run --edition e.toml --no-report --name {name}"))
}

fn right_if(request: &Request, right: bool) -> Response {
    if right { request.hit() } else { request.miss() }
}

/// A model named `…-N` misses every Nth case, so `-1` misses all. Any other misses none.
fn by_name(request: &Request) -> Response {
    let period = request.model().rsplit_once('-').and_then(|(_, period)| period.parse().ok());
    right_if(request, period.is_none_or(|period| !request.number().is_multiple_of(period)))
}

/// Also tells a script how often its case was asked before.
fn counting(script: impl Fn(&Request, usize) -> Response) -> impl Fn(&Request) -> Response {
    let asked: Mutex<HashMap<usize, usize>> = Mutex::default();
    move |request| {
        let before =
            *asked.lock().unwrap().entry(request.number()).and_modify(|count| *count += 1).or_default();
        script(request, before)
    }
}

fn refused() -> Response {
    Response::error(400, "not this one")
}

/// The values that a list's objects have at these JSON pointers, each object's as one line.
fn lines(list: &Value, pointers: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
    let line = |item: &Value| {
        pointers.iter().map(|at| item.pointer(at).map_or("-".into(), text)).collect::<Vec<_>>().join(" ")
    };
    list.as_array().unwrap().iter().map(line).collect()
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() < 1e-5, "{value} is not {expected}");
}

#[test]
fn two_scenes_neither_pass_a_collapse_nor_pick_a_blind_model() {
    use crate::support::{Sandbox, Server};
    let server =
        Server::start(|request| if request.model() == "good" { request.hit() } else { request.miss() });
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(8);
    let priced =
        |name, price| server.route(name, "gemini") + &format!("price = {{ input = {price}, output = 0 }}\n");
    sandbox.edition("corpus", &(priced("good", 9) + &priced("blind", 1)));
    for flags in ["", "--route good --name good", "--route blind --name blind"] {
        sandbox.bench(&format!("run --edition e.toml --no-report {flags}")).exits(0);
    }
    sandbox
        .bench("pick results/e --track grounding")
        .exits(0)
        .says("Pick good")
        .says("no better than chance");
    sandbox.bench("gate results/blind --against results/good").exits(1).says("too large to pass");
    sandbox.write(
        "results/blind/attempts.jsonl",
        sandbox.read("results/blind/attempts.jsonl").replace("750.0", "250.0"),
    );
    sandbox.bench("gate results/blind --against results/good").exits(2).says("attempts.jsonl was altered");
}

#[test]
fn a_misread_route_is_flagged_and_can_be_read_anew_with_its_own_limits() {
    use crate::support::cases::{corners, located, pilot_case};
    use crate::support::{Sandbox, Server};
    // Under a limit of 250,000 pixels, Qwen's rule turns 1440×900 into 616×392.
    let server = Server::start(|request| {
        let [x0, y0, x1, y1] = corners(pilot_case(request));
        request.answer(&located([x0 * 0.616, y0 * 0.392, x1 * 0.616, y1 * 0.392]))
    });
    let sandbox = Sandbox::new();
    sandbox.edition("pilot", &server.route("m", "gemini"));
    sandbox.bench("run --edition e.toml --no-report --track grounding --tag platform=desktop").exits(0);
    sandbox.bench("score results/e --coordinates qwen-pixels --resize max_pixels=250000").exits(0);
    assert_eq!(sandbox.row("m", "grounding")["point_hit"], "1");
    sandbox.bench("pick results/e --track grounding").exits(0).says("Read anew");
}
