//! Routes that ask more than once.

mod cascade;
mod recorded;
mod vote;
mod zoom;

use serde_json::json;

use crate::support::{Sandbox, Server};

/// A route whose every request costs so many tenths of a cent.
fn priced(server: &Server, name: &str, tenths: u32) -> String {
    format!("{}price = {{ input = {tenths}, output = 0 }}\n", server.route(name, "openai-chat"))
}

fn pointing(x: f64, y: f64) -> String {
    json!({"point": {"x": x, "y": y}, "box": null}).to_string()
}

fn asked(server: &Server, model: &str) -> usize {
    server.requests().iter().filter(|request| request.model() == model).count()
}

/// These columns of a route's grounding row.
fn figures<const N: usize>(sandbox: &Sandbox, route: &str, columns: [&str; N]) -> [f64; N] {
    let row = sandbox.row(route, "grounding");
    columns.map(|column| row[column].parse().unwrap_or_else(|_| panic!("{column} of {row:?}")))
}

fn spent(sandbox: &Sandbox) -> f64 {
    let spent = sandbox.json("results/e/summary.json")["spent_usd"].to_string();
    spent.trim_matches('"').parse().unwrap()
}

#[test]
fn a_faulty_strategy_is_refused_with_its_line_before_anything_is_sent() {
    let (sandbox, server) = (Sandbox::new(), Server::start(|request| request.hit()));
    sandbox.numbered_corpus(1);
    for (keys, problem) in [
        ("extends = 'a'\nzoom = { crop = 1.5 }", "`zoom.crop` is out of range"),
        ("extends = 'a'\nzoom = { crop = nan }", "`zoom.crop` is out of range"),
        ("extends = 'a'\nzoom = { steps = 0 }", "`zoom.steps` is out of range"),
        ("extends = 'a'\nzoom = { stpes = 1 }", "stpes"),
        ("extends = 'a'\nzoom = true", "crop = 0.5"),
        ("extends = 'a'\nvote = { samples = 1 }", "`vote.samples` is out of range"),
        ("baseline = 'chance'\nvote = { samples = 3 }", "a baseline has no strategy"),
        ("cascade = { ask = ['a', 'b'] }", "otherwise"),
        ("cascade = { ask = ['a'], otherwise = 'b' }", "from 2 to 16"),
        ("cascade = { ask = ['a', 'b'], otherwise = 'a' }", "names `a` twice"),
        ("cascade = { ask = ['a', 'b'], otherwise = 'lage' }", "unknown route `lage`"),
        ("cascade = { ask = ['a', 'b'], otherwise = 's' }", "leads back to itself"),
        ("extends = 'a'\ncascade = { ask = ['a', 'b'], otherwise = 'chance' }", "no model, price"),
        ("extends = 't'\n[route.t]\nextends = 's'", "forms a cycle"),
    ] {
        let models = priced(&server, "a", 1) + &priced(&server, "b", 1);
        sandbox.edition("corpus", &format!("routes = ['s']\n[route.s]\n{keys}\n{models}"));
        sandbox.bench("run --edition e.toml").exits(2).says("e.toml:").says(problem);
    }
    assert!(server.is_untouched());
}
