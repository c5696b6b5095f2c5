//! Conventions, readers, recipes and the diagnosis, from the request to the leaderboard.

use regex::Regex;
use serde_json::{Value, json};

use crate::import::picture;
use crate::support::{Request, Response, Sandbox, Server};

const CASES: u32 = 24;
const SCREEN: [f64; 2] = [1920.0, 1080.0];

/// The centre of target `n`, as shares of the screen's sides. Targets are 24 pixels square.
fn centre(n: u32) -> [f64; 2] {
    [f64::from(100 + 73 * n) / SCREEN[0], f64::from(60 + 41 * (n * 7 % CASES)) / SCREEN[1]]
}

/// A download in ScreenSpot-Pro's layout, whose instructions are `target 0`, `target 1`, ….
fn with_download() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("ScreenSpot-Pro/images/a.png", picture(1920, 1080, image::ImageFormat::Png));
    let row = |n: u32| {
        let [x, y] = [0, 1].map(|axis| (centre(n)[axis] * SCREEN[axis]).round());
        json!({
            "id": format!("c{n}"), "img_filename": "a.png", "instruction": format!("target {n}"),
            "bbox": [x - 12.0, y - 12.0, x + 12.0, y + 12.0], "group": "CAD", "ui_type": (["text", "icon"][n as usize % 2]),
        })
    };
    sandbox.write("ScreenSpot-Pro/annotations/a.json", Value::from_iter((0..CASES).map(row)).to_string());
    sandbox
}

fn run(routes: &str) -> (Sandbox, crate::support::Ran) {
    let sandbox = with_download();
    sandbox.bench("import screenspot-pro ScreenSpot-Pro --out corpus").exits(0);
    sandbox.write("e.toml", format!("corpus = \"corpus\"\n{routes}"));
    let ran = sandbox.bench("run --edition e.toml").exits(0);
    (sandbox, ran)
}

fn asked(request: &Request) -> u32 {
    request
        .prompt()
        .split("target ")
        .nth(1)
        .unwrap()
        .split(|c: char| !c.is_ascii_digit())
        .next()
        .unwrap()
        .parse()
        .unwrap()
}

/// The asked target's centre in a frame of this size.
fn seen(request: &Request, frame: [f64; 2]) -> [f64; 2] {
    [0, 1].map(|axis| centre(asked(request))[axis] * frame[axis])
}

fn contract(request: &Request, [x, y]: [f64; 2]) -> Response {
    request.answer(&json!({"point": {"x": x, "y": y}, "box": null}).to_string())
}

fn figure(sandbox: &Sandbox, route: &str, column: &str) -> String {
    let rows = sandbox.csv("results/e/leaderboard.csv");
    rows.iter().find(|row| row["route"] == route).unwrap()[column].clone()
}

#[test]
fn the_prompt_asks_in_the_routes_convention_and_the_scorer_converts() {
    let edges = Regex::new(r"to (\d+) at the right edge.* to (\d+) at the bottom edge").unwrap();
    let told = move |request: &Request| {
        edges.captures(&request.prompt()).unwrap().extract::<2>().1.map(|edge| edge.parse::<f64>().unwrap())
    };
    let obeying = told.clone();
    let server = Server::start(move |request| contract(request, seen(request, obeying(request))));
    let routes = [
        ("grid", "", [1000.0, 1000.0]),
        ("grid-yx", "", [1000.0, 1000.0]),
        ("fraction", "", [1.0, 1.0]),
        ("percent", "", [100.0, 100.0]),
        ("pixels", "max_image_side = 480", [480.0, 270.0]),
        ("qwen-pixels", "resize = { factor = 32, max_pixels = 1003520 }", [1312.0, 736.0]),
        ("anthropic-pixels", "", [1456.0, 819.0]),
    ];
    let table = |(name, rest, _): (&str, &str, _)| {
        format!("{}coordinates = \"{name}\"\n{rest}\n", server.route(name, "openai-chat"))
    };
    let (sandbox, ran) = run(&routes.map(table).concat());
    assert!(!ran.stdout.contains("reads as"), "{}", ran.stdout);
    for (name, _, frame) in routes {
        let request = server.requests().into_iter().find(|request| request.model() == name).unwrap();
        assert_eq!(told(&request), frame, "{name}");
        assert_eq!(request.prompt().contains(r#"{"y": <number>, "x""#), name == "grid-yx");
        let sent = image::load_from_memory(&request.pngs()[0]).unwrap().width();
        assert_eq!(sent, if name == "pixels" { 480 } else { 1920 });
        assert_eq!(
            [figure(&sandbox, name, "point_hit"), figure(&sandbox, name, "mean_iou")],
            ["1", ""],
            "{name}"
        );
    }
}

#[test]
fn a_wrong_convention_is_diagnosed_and_read_anew_at_no_cost() {
    let server = Server::start(|request| match (request.model(), asked(request) % 4) {
        ("bad", 1..) | ("in-pixels", 0) => contract(request, [500.0, 3.0]),
        ("bad", 0) => contract(request, seen(request, [1000.0; 2])),
        ("shrunk", _) => contract(request, seen(request, [1280.0, 720.0])),
        _ => contract(request, seen(request, SCREEN)),
    });
    let (sandbox, ran) =
        run(&["in-pixels", "bad", "shrunk"].map(|name| server.route(name, "openai-chat")).concat());
    let ran = ran
        .says("in-pixels: reads as pixels: 75% against 0%; set `coordinates = \"pixels\"`")
        .says("shrunk: seems to see a 1920×1080 image as about 1280×720");
    assert!(!ran.stdout.contains("bad: "), "{}", ran.stdout);
    assert_eq!(figure(&sandbox, "in-pixels", "point_hit"), "0");

    let requests = server.count();
    let advised = ran.stdout.split_once("`bench ").unwrap().1.split('`').next().unwrap();
    assert_eq!(advised, "score RUN_DIR --route in-pixels --coordinates pixels");
    let ran = sandbox.bench(&advised.replace("RUN_DIR", "results/e")).exits(0).says("Read anew");
    assert!(!ran.stdout.contains("reads as"), "{}", ran.stdout);
    assert_eq!(
        [figure(&sandbox, "in-pixels", "point_hit"), figure(&sandbox, "bad", "point_hit")],
        ["0.75", "0.25"]
    );
    assert_eq!(server.count(), requests);
    sandbox.bench("verify results/e").exits(0);
}

#[test]
fn each_native_form_is_read_by_its_reader() {
    let server = Server::start(|request| {
        let [x, y] = seen(request, [1000.0; 2]).map(f64::round);
        request.answer(&match request.model() {
            "ui-tars" => {
                format!("Thought: there.\nAction: click(start_box='<|box_start|>({x},{y})<|box_end|>')")
            }
            "qwen" => format!("```json\n[{{\"point_2d\": [{x}, {y}]}}]\n```"),
            "gemini" => format!("[{{\"box_2d\": [{}, {}, {}, {}]}}]", y - 11.0, x - 6.0, y + 11.0, x + 6.0),
            "molmo" => format!("<point x=\"{}\" y=\"{}\" alt=\"it\">it</point>", x / 10.0, y / 10.0),
            "bare" => format!("({x}, {y})"),
            _ => format!("down {y}, across {x}"),
        })
    });
    let readers = ["ui-tars", "qwen", "gemini", "molmo", "bare", "regex"];
    let routes = readers.map(|name| {
        format!("{}reader = \"{name}\"\nstructured_output = false\n", server.route(name, "openai-chat"))
    });
    let (sandbox, _) = run(&(routes.concat() + r"pattern = 'down (?<y>\d+), across (?<x>\d+)'"));
    for name in readers {
        assert_eq!(figure(&sandbox, name, "point_hit"), "1", "{name}");
        assert_eq!(figure(&sandbox, name, "iou_50"), if name == "gemini" { "1" } else { "" }, "{name}");
    }
    assert!(server.requests().iter().all(|request| request.body.get("response_format").is_none()));
}

#[test]
fn a_run_that_changes_to_auto_asks_nothing_again_and_each_form_keeps_its_convention() {
    let server = Server::start(|request| {
        let [x, y] = seen(request, [1000.0; 2]).map(f64::round);
        let (left, top, right, bottom) = (x - 6.0, y - 11.0, x + 6.0, y + 11.0);
        request.answer(&match (request.model(), asked(request) % 4) {
            ("gemini", 0) => format!("[{top}, {left}, {bottom}, {right}]"),
            ("gemini", _) | ("json", 0) => format!("[{{\"box_2d\": [{top}, {left}, {bottom}, {right}]}}]"),
            ("molmo", _) | ("json", 1) => format!("<point x=\"{}\" y=\"{}\">it</point>", x / 10.0, y / 10.0),
            (_, 2) => format!("<points coords=\"1 1 {x} {y}\">it</points>"),
            _ => format!("<box>{left} {top} {right} {bottom}</box>"),
        })
    });
    let names = ["json", "gemini", "molmo"];
    let routes = |reader: Option<&str>| {
        names
            .map(|name| {
                format!("{}reader = \"{}\"\n", server.route(name, "openai-chat"), reader.unwrap_or(name))
            })
            .concat()
    };
    let (sandbox, ran) = run(&routes(None));
    ran.says("json: reads with the auto reader: 100% against 0%; set `reader = \"auto\"`");
    let (requests, hits) = (server.count(), || names.map(|name| figure(&sandbox, name, "point_hit")));
    sandbox.bench("score results/e --route json --route gemini --route molmo --reader auto").exits(0);
    assert_eq!(hits(), ["1"; 3]);
    sandbox.edition("corpus", &routes(Some("auto")));
    for _ in 0..2 {
        let ran = sandbox.bench("run --edition e.toml --no-report").exits(0);
        assert!(!ran.stderr.contains("structured_output"), "{}", ran.stderr);
        assert_eq!((server.count(), hits()), (requests, ["1"; 3].map(String::from)));
    }
}

#[test]
fn a_makers_recipe_can_use_the_images_size_and_answer_by_a_tool_call() {
    let server = Server::start(|request| {
        let arguments = json!({"action": "left_click", "coordinate": seen(request, [1932.0, 1092.0])});
        let call = json!({"id": "1", "type": "function", "function": {"name": "computer_use", "arguments": arguments.to_string()}});
        request.answer("I will click (1, 2).").edit(|body| {
            body["choices"][0]["message"]["tool_calls"] = json!([call]);
            body["choices"][0]["finish_reason"] = json!("tool_calls");
        })
    });
    let recipe = r#"reader = "qwen"
structured_output = false
coordinates = "qwen-pixels"
system = "The screen is {{ frame_width }}x{{ frame_height }}, sent as {{ width }}x{{ height }}."
extra_body.tools = [{ type = "function", function = { name = "computer_use", parameters = { type = "object" } } }]
"#;
    let (sandbox, _) = run(&format!(
        "prompt = \"Click {{{{ instruction }}}}.\"\n{}{recipe}",
        server.route("m", "openai-chat")
    ));
    let request = &server.requests()[0];
    let expected = format!("The screen is 1932x1092, sent as 1920x1080.\nClick target {}.", asked(request));
    assert_eq!(request.prompt(), expected);
    assert_eq!(request.body["tools"][0]["function"]["name"], "computer_use");
    assert_eq!(figure(&sandbox, "m", "point_hit"), "1");
}

#[test]
fn each_miss_has_a_cause_and_the_lenient_score_stands_apart() {
    let server = Server::start(|request| {
        let [x, y] = seen(request, [1000.0; 2]);
        match asked(request) {
            0 => request.answer(&format!("It is at ({x}, {y}).")),
            1 => request.answer("").edit(|body| body["choices"][0]["message"]["refusal"] = json!("No.")),
            2 => contract(request, [x + 10.0, y]),
            3 => contract(request, centre(20).map(|share| share * 1000.0)),
            4 => contract(request, [999.0, 1.0]),
            _ => contract(request, [x, y]),
        }
    });
    let (sandbox, _) = run(&server.route("m", "openai-chat"));
    let cases = sandbox.csv("results/e/cases.csv");
    let causes: Vec<&str> = cases[..6].iter().map(|row| &*row["cause"]).collect();
    assert_eq!(causes, ["not_valid", "refused", "near_miss", "other_element", "far_off", ""]);
    let hits = |column| (figure(&sandbox, "m", column).parse::<f64>().unwrap() * f64::from(CASES)).round();
    assert_eq!([hits("point_hit"), hits("lenient_point_hit")], [19.0, 20.0]);
}

#[test]
fn the_manuals_three_commands_lead_to_a_papers_table() {
    let server = Server::start(|request| {
        let frame = if asked(request) % 4 == 1 { [10.0; 2] } else { [1000.0; 2] };
        assert!(request.prompt().contains("point_2d"));
        request.answer(&json!([{"point_2d": seen(request, frame)}]).to_string())
    });
    let manual = std::fs::read_to_string(crate::support::checkout("docs/researchers.md")).unwrap();
    let block = manual.split("```sh").nth(2).unwrap().split("```").next().unwrap();
    // Two small benchmarks on disk stand in for the hub's.
    let block = (block.replace("\\\n", "").replace("http://127.0.0.1:8000", &server.origin))
        .replace(",mmbench-gui --download", " .")
        .replace(
            "results/published-* results/corpora-*",
            "results/corpora-screenspot-pro results/corpora-screenspot-v2",
        );
    let sandbox = with_download();
    sandbox.write("ScreenSpot-v2/images/a.png", picture(1920, 1080, image::ImageFormat::Png));
    let [x, y] = [0, 1].map(|axis| (centre(0)[axis] * SCREEN[axis]).round() - 12.0);
    let row = json!({"img_filename": "a.png", "instruction": "target 0", "bbox": [x, y, 24, 24], "data_type": "icon"});
    sandbox.write("ScreenSpot-v2/screenspot_web_v2.json", json!([row]).to_string());
    let commands = block.trim().lines().map(|line| line.strip_prefix("bench ").unwrap());
    let printed: Vec<String> = commands.map(|command| sandbox.bench(command).exits(0).stdout).collect();
    assert_eq!(printed.len(), 3);
    let line = printed[2].lines().find(|line| line.starts_with("Qwen3-VL-8B-Instruct")).unwrap();
    assert!(line.contains("& 75.0") && line.contains("& 100.0"), "{}", printed[2]);
}
