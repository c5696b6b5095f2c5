//! `bench plan`, `bench doctor` and `bench init`.

use std::sync::Mutex;

use serde_json::{Value, json};

use crate::support::{Request, Response, Sandbox, Server};

fn dollars(value: &Value) -> f64 {
    value.as_str().unwrap().parse().unwrap()
}

#[test]
fn plan_sends_nothing_and_learns_from_earlier_answers() {
    let server = Server::start(|request| request.hit());
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(20);
    sandbox.edition(
        "corpus",
        &(server.route("m", "openai-chat")
            + "price = { input = 2, output = 10, as_of = 2020-01-01 }\nmax_output_tokens = 500"),
    );
    let plan = sandbox
        .bench("plan --edition e.toml --json")
        .exits(0)
        .says("may be out of date")
        .says("image tokens is unknown")
        .json();
    assert!(server.is_untouched() && !sandbox.path("results").exists());
    let route = &plan["routes"][0];
    assert_eq!(
        (&route["trials_left"], &route["output_tokens"]["high"], &route["measured"]),
        (&json!(20), &json!(10_000), &json!(false))
    );
    // The server will bill 0.003 a trial.
    assert!((dollars(&plan["cost_usd"]["low"])..dollars(&plan["cost_usd"]["high"])).contains(&0.06));

    sandbox.bench("run --edition e.toml --no-report --limit 5").exits(0);
    for (flags, left, cost) in
        [("", 15, "0.045"), ("--name next", 20, "0.06"), ("--out elsewhere --like results/e", 20, "0.06")]
    {
        let plan = sandbox.bench(&format!("plan --edition e.toml --json {flags}")).exits(0).json();
        assert_eq!(
            (&plan["routes"][0]["trials_left"], &plan["cost_usd"]),
            (&json!(left), &json!({"low": cost, "high": cost}))
        );
    }
    assert_eq!(server.count(), 5);
}

#[test]
fn plan_tells_of_shrinking_limits_and_unknown_prices() {
    let server = Server::start(|request| request.hit());
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(8);
    image::RgbImage::new(3000, 2000).save(sandbox.path("corpus/0000.png")).unwrap();
    image::RgbImage::new(8200, 60).save(sandbox.path("corpus/0001.png")).unwrap();
    sandbox.edition("corpus", &server.route("claude-sonnet-5", "anthropic"));
    sandbox
        .bench("plan --edition e.toml")
        .exits(0)
        .says("will shrink 3000×2000 to")
        .says("8200×60 is over the provider's limit")
        .says("price is unknown");
}

#[test]
fn doctor_gives_a_remedy_for_each_failure() {
    let servers = [
        Response::json(200, &json!({"data": [{"id": "/srv/listed.gguf"}]})),
        Response::error(404, "no such page"),
        Response::json(200, &json!({"data": [{"id": "misspelt-7b"}]})),
        Response::error(401, "bad key"),
    ]
    .map(|models| {
        let server = Server::start(|request| request.hit());
        server.lists(models);
        server
    });
    let mut routes: String = servers
        .iter()
        .zip(["listed", "listless", "misspelt-7", "locked"])
        .map(|(server, name)| server.route(name, "openai-chat"))
        .collect();
    routes += &(servers[0].route("keyless", "gemini") + "api_key_env = \"MY_KEY\"");
    let sandbox = Sandbox::new();
    sandbox.edition("pilot", &routes);
    let checks = sandbox
        .bench("doctor --edition e.toml --json")
        .exits(1)
        .says("MY_KEY is not set")
        .says("did you mean `misspelt-7b`?")
        .json();
    let checks = checks.as_array().unwrap();
    assert_eq!(
        checks.iter().map(|check| check["status"].as_str().unwrap()).collect::<Vec<_>>(),
        ["ok", "ok", "failed", "failed", "failed", "ok"]
    );
    assert!(checks.iter().all(|check| check["remedy"].is_string() == (check["status"] == "failed")));
    assert!(servers.iter().flat_map(Server::requests).all(|request| request.prompt().is_empty()));
    sandbox.bench("doctor --edition e.toml --route listed --route listless").exits(0).says("Chromium");
}

fn colour(request: &Request) -> &'static str {
    match image::load_from_memory(&request.pngs()[0]).unwrap().to_rgb8().get_pixel(9, 9).0 {
        [200..=255, 200..=255, _] => "Yellow.",
        [200..=255, _, _] => "It is red",
        [_, _, 200..=255] => "**Blue**",
        _ => "green",
    }
}

#[test]
fn doctor_fails_a_route_that_does_not_look() {
    let previous = Mutex::new(None);
    let server = Server::start(move |request| {
        request.answer(match request.model() {
            _ if request.pngs().is_empty() => "",
            "sighted" => colour(request),
            "blind" => "white",
            _ => previous.lock().unwrap().replace(colour(request)).unwrap_or(colour(request)),
        })
    });
    let sandbox = Sandbox::new();
    sandbox.edition(
        "pilot",
        &["sighted", "blind", "stale"]
            .map(|name| server.route(name, "anthropic") + "price = { input = 1, output = 10 }\n")
            .concat(),
    );
    sandbox
        .bench("doctor --edition e.toml --vision --route sighted")
        .exits(0)
        .says("it sees pictures ($0.008)");
    sandbox.bench("doctor --edition e.toml --vision --route blind").exits(1).says("it ignores pictures");
    sandbox.bench("doctor --edition e.toml --vision --route stale").exits(1).says("about an earlier picture");
}

#[test]
fn init_writes_an_edition_that_runs_and_overwrites_nothing() {
    let sandbox = Sandbox::new();
    sandbox.bench("init").exits(0);
    sandbox
        .bench("run --edition edition.toml --no-report")
        .exits(0)
        .says("chance (baseline)")
        .says("OPENAI_API_KEY");
    sandbox.bench("init").exits(2).says("already there");
    // Every commented setting is a real one.
    let uncommented: Vec<String> = sandbox
        .read("edition.toml")
        .lines()
        .map(|line| match line.trim().strip_prefix("# ") {
            Some(setting) if setting.starts_with(['[', '"']) || setting.split(' ').nth(1) == Some("=") => {
                setting.into()
            }
            _ => line.into(),
        })
        .collect();
    sandbox.write("edition.toml", uncommented.join("\n").replace("\"mine\",", "\"mine\", \"luna-high\","));
    sandbox
        .bench("plan --edition edition.toml")
        .exits(0)
        .says("mine: it will not run until MY_KEY")
        .says("luna-high");
}
