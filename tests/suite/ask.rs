//! `bench ask`, and the matcher that is built on it.

use std::fs::{self, File};
use std::process::Stdio;

use image::RgbImage;
use serde_json::{Value, json};

use crate::support::cases::{TARGET, located, region};
use crate::support::{Ran, Request, Response, Sandbox, Server, checkout};

/// `corpus/`: a case of each of the four tracks on `red.png`, and a category of its own.
fn write_corpus(sandbox: &Sandbox) {
    sandbox.write("corpus/cases.jsonl", "");
    let mut screens = json!({});
    for (name, colour) in [("red.png", [200, 0, 0]), ("white.png", [255; 3])] {
        let path = sandbox.path(&format!("corpus/{name}"));
        RgbImage::from_fn(200, 100, |x, y| if x < y { [0; 3] } else { colour }.into()).save(&path).unwrap();
        let hash = <sha2::Sha256 as sha2::Digest>::digest(fs::read(path).unwrap());
        let hash: String = hash.iter().map(|byte| format!("{byte:02x}")).collect();
        screens[name] = json!({"width": 200, "height": 100, "sha256": hash});
    }
    let manifest = json!({"format": 1, "name": "c", "categories": {"stain": "A spot."}, "screens": screens});
    sandbox.write("corpus/corpus.json", manifest.to_string());
    let cases = [
        json!({"id": "a", "track": "assertion", "screen": "red.png", "instruction": "red", "holds": true}),
        json!({"id": "b", "track": "assertion", "screen": "red.png", "instruction": "blue", "holds": false}),
        json!({"id": "g", "track": "grounding", "screen": "red.png", "instruction": "logo", "box": TARGET}),
        json!({"id": "d", "track": "defect", "screen": "red.png", "defect": "stain", "box": TARGET}),
        json!({"id": "c", "track": "change", "before": "white.png", "screen": "red.png", "defect": null}),
    ];
    sandbox.write("corpus/cases.jsonl", cases.map(|case| format!("{case}\n")).concat());
}

const TRACKS: &str = "tracks = [\"grounding\", \"defect\", \"assertion\", \"change\"]";

/// Right about that corpus, except that the model `contrary` turns each claim round.
fn model(request: &Request) -> Response {
    let prompt = request.prompt();
    let asks = |word: &str| prompt.contains(&format!("\n{word}\n"));
    request.answer(&match request.pngs().len() {
        2 => json!({"defect": false, "category": null, "region": null}).to_string(),
        _ if prompt.contains("stain") => {
            json!({"defect": true, "category": "stain", "region": region(TARGET)}).to_string()
        }
        _ if asks("odd") => "Who can say?".into(),
        _ if asks("down") => return Response::error(400, "no such luck"),
        _ if prompt.contains("holds") => {
            json!({"holds": asks("red") != (request.model() == "contrary")}).to_string()
        }
        _ if prompt.contains("logo") => located(TARGET),
        _ => json!({"point": null, "box": null}).to_string(),
    })
}

#[test]
fn it_sends_the_requests_that_a_run_sent_and_gives_positions_in_pixels() {
    let (sandbox, server) = (Sandbox::new(), Server::start(model));
    write_corpus(&sandbox);
    let routes = [
        server.route("plain", "anthropic") + "max_image_side = 100\nsystem = \"Be brief.\"\n",
        server.route("zoomed", "gemini") + "zoom = {}\nvote = { samples = 2 }\n",
        server.route("contrary", "openai-chat") + "headers = { x-token = \"abcdefgh\" }\n",
        "[route.thrifty]\ncascade = { ask = [\"plain\", \"contrary\"], otherwise = \"zoomed\" }\n".into(),
    ];
    // Keys keep their order, so equal text is equal bytes.
    let sent_since = |count: usize| {
        let requests = server.requests().split_off(count);
        let mut sent =
            Vec::from_iter(requests.iter().map(|request| format!("{} {}", request.path, request.body)));
        sent.sort();
        sent
    };
    for route in ["plain", "zoomed", "thrifty"] {
        sandbox.edition("corpus", &format!("{TRACKS}\nroutes = [\"{route}\"]\n{}", routes.concat()));
        let count = server.count();
        sandbox.bench(&format!("run --edition e.toml --name {route} --no-report")).exits(0);
        let of_run = sent_since(count);
        assert!(of_run.len() >= 5);
        for named in [route.into(), format!("results/{route}:{route}")] {
            let count = server.count();
            let ask = |question: &str, code| {
                let flags = format!("--edition e.toml --route {named} --json");
                sandbox.bench(&format!("ask corpus/red.png {question} {flags}")).exits(code).json()
            };
            assert_eq!([&ask("--assert red", 0)["holds"], &ask("--assert blue", 1)["holds"]], [true, false]);
            // The zoom's second answer is about the crop from (0, 5) to (100, 55).
            let point = if route == "zoomed" { [20.0, 20.0] } else { [40.0, 30.0] };
            assert_eq!(ask("--find logo", 0)["point"], json!(point));
            let defect = ask("--defects", 1);
            assert_eq!(
                (&defect["category"], &defect["box"]),
                (&json!("stain"), &json!([20.0, 20.0, 60.0, 40.0]))
            );
            assert_eq!(ask("--against corpus/white.png", 0)["defect"], false);
            assert!(sent_since(count) == of_run, "{named}");
        }
    }
    let ask = |flags: &str| sandbox.bench(&format!("ask corpus/red.png {flags}"));
    ask("--assert red --route results/thrifty:thrifty").exits(2).says("`x-token`").says("--edition");

    // The run's pick is read as it was last scored.
    sandbox.bench("score results/plain --coordinates grid-yx --no-report").exits(0);
    let found = ask("--find logo --route results/plain --json").exits(0).json();
    assert_eq!((&found["route"], &found["point"]), (&json!("plain"), &json!([60.0, 20.0])));
}

#[test]
fn it_pays_once_for_a_kept_answer_and_tells_a_no_from_no_answer() {
    let (sandbox, server) = (Sandbox::new(), Server::start(|request| model(request).after(50)));
    write_corpus(&sandbox);
    let route = server.route("m", "openai-chat") + "price = { input = 1.0, output = 10.0 }\n";
    sandbox.write("routes.toml", &route);
    let ask = |flags: &str| sandbox.bench(&format!("ask {flags} --route m --keep kept"));

    let start = |_| {
        let mut command =
            sandbox.command(&["ask", "-", "--assert", "red", "--route", "m", "--keep", "kept", "--json"]);
        command
            .stdin(File::open(sandbox.path("corpus/red.png")).unwrap())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let at_once = [0, 1].map(start).map(|child| Ran::from(child.wait_with_output().unwrap()).exits(0).json());
    let paid = |answer: &Value| answer["cost_usd"].to_string().trim_matches('"').parse::<f64>().unwrap();
    assert_eq!((paid(&at_once[0]) + paid(&at_once[1]), server.count()), (0.002, 1));
    ask("corpus/red.png --assert red --budget 0.000001").exits(0).says("a kept answer");
    ask("corpus/white.png --assert red --budget 0.000001").exits(3).says("budget");
    assert_eq!(server.count(), 1);
    sandbox.write("routes.toml", route + "temperature = 0.5\n");
    ask("corpus/red.png --assert red").exits(0).says("It holds.");
    ask("corpus/red.png --find nothing").exits(1).says("Not found.");
    for _ in 0..2 {
        ask("corpus/red.png --assert odd").exits(3).says("Who can say?");
        ask("corpus/red.png --assert down").exits(3).says("no such luck");
    }
    assert_eq!(server.count(), 6, "a failure is asked again, and an answer is not");

    let png = fs::read(sandbox.path("corpus/red.png")).unwrap();
    sandbox.write("cut.png", &png[..png.len() - 20]);
    for (flags, cause) in [
        ("cut.png --defects", "cut short"),
        ("- --defects", "standard input: it is empty"),
        ("routes.toml --defects", "not a readable picture"),
        ("corpus/red.png --assert --json", "looks like a flag"),
        ("corpus/red.png --assert=", "the question is empty"),
        ("corpus/red.png --defects --find logo", "cannot be used with"),
        ("corpus/red.png --defects --draw ./corpus/red.png", "would overwrite"),
        ("corpus/red.png --defects --draw routes.toml/a.png", "cannot write"),
    ] {
        ask(flags).exits(2).says(cause);
    }
    assert_eq!(server.count(), 6);

    sandbox.bench("ask corpus/red.png --defects --route pixel-diff").exits(2).says("--against");

    image::load_from_memory(&png).unwrap().save(sandbox.path("red.jpg")).unwrap();
    ask("red.jpg --find logo --draw out/found.png").exits(0).says("Found at (40, 30)");
    let drawn = image::open(sandbox.path("out/found.png")).unwrap().into_rgb8();
    let is_green = |place: (u32, u32)| drawn[place].0 == [0, 150, 70];
    assert_eq!(
        [(40, 30), (18, 30), (0, 0), (30, 30), (100, 50)].map(is_green),
        [true, true, true, false, false]
    );
}

/// Counts the cart's items by their teal squares, and calls a square that is cut off a defect.
fn looks_at_the_cart(request: &Request) -> Response {
    let screen = image::load_from_memory(&request.pngs()[0]).unwrap().into_rgb8();
    let column = Vec::from_iter((0..screen.height()).map(|y| screen[(40, y)].0 == [0, 128, 128]));
    let squares = Vec::from_iter(column.split(|is_teal| !is_teal).map(<[_]>::len).filter(|&rows| rows > 0));
    let prompt = request.prompt();
    request.answer(&if prompt.contains("claim") {
        json!({"holds": prompt.contains(&format!("lists {} items", squares.len()))}).to_string()
    } else {
        json!({"defect": squares.iter().any(|&rows| rows < 47), "category": null, "region": null}).to_string()
    })
}

#[test]
#[cfg(unix)]
#[ignore = "needs BENCH_PLAYWRIGHT, which scripts/test.sh sets"]
fn the_playwright_matcher_passes_a_sound_page_and_fails_a_broken_one() {
    let (sandbox, server) = (Sandbox::new(), Server::start(looks_at_the_cart));
    let modules = std::env::var("BENCH_PLAYWRIGHT").expect("BENCH_PLAYWRIGHT is not set");
    std::os::unix::fs::symlink(modules, sandbox.path("node_modules")).unwrap();
    let example = |name: &str| fs::read_to_string(checkout("examples/playwright").join(name)).unwrap();
    sandbox.write("playwright.config.ts", example("playwright.config.ts"));
    for (folder, style) in [("sound", ""), ("broken", "<style>ul { height: 128px }</style>")] {
        ["bench.ts", "cart.spec.ts"]
            .iter()
            .for_each(|name| sandbox.write(&format!("{folder}/{name}"), example(name)));
        sandbox.write(&format!("{folder}/cart.html"), example("cart.html") + style);
    }
    let binaries = std::path::Path::new(env!("CARGO_BIN_EXE_bench")).parent().unwrap().display();
    let script = "export BENCH_CHROMIUM=${BENCH_CHROMIUM:-$(command -v chromium || command -v google-chrome)}; \
                  exec node_modules/.bin/playwright test --workers 1 --reporter json";
    let mut playwright = sandbox.program("sh");
    playwright.args(["-c", script]).env("PATH", format!("{binaries}:{}", std::env::var("PATH").unwrap()));
    playwright.env("BENCH_ROUTE", "vllm/m").env("VLLM_BASE_URL", format!("{}/v1", server.origin));
    let report = Ran::from(playwright.output().unwrap()).exits(1).json();
    let [broken, sound] = [0, 1].map(|file| &report["suites"][file]["specs"][0]["tests"][0]["results"][0]);
    assert_eq!([&sound["status"], &broken["status"]], ["passed", "failed"], "{report:#}");
    let message = broken["error"]["message"].as_str().unwrap();
    assert!(message.contains("The cart lists 3 items.\nvllm/m answered: {\"holds\":false}"), "{message}");
    assert_eq!((&broken["attachments"][0]["name"], server.count()), (&json!("what the model saw"), 4));
}

#[test]
fn the_cost_of_a_request_that_may_have_been_billed_is_unknown() {
    let lost = |request: &Request| request.answer("{}").delivered(crate::support::Delivery::Reset);
    let (sandbox, server) = (Sandbox::new(), Server::start(lost));
    sandbox.numbered_corpus(1);
    sandbox.write(
        "manifests/routes.toml",
        server.route("m", "openai-chat") + "max_outage_seconds = 0\nprice = { input = 1, output = 1 }",
    );
    let answer = sandbox.bench("ask corpus/0000.png --assert red --route m --json").exits(3).json();
    assert_eq!(answer.get("cost_usd"), Some(&Value::Null));
}
