//! The same command continues a run, and asks only what has no answer.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex, RwLock};

use serde_json::json;

use crate::support::cases::{ELSEWHERE, TARGET, located};
use crate::support::{Delivery, Ran, Request, Response, Sandbox, Server};

const RUN: &str = "run --edition e.toml --no-report";

fn start(sandbox: &Sandbox) -> Child {
    sandbox
        .command(&RUN.split(' ').collect::<Vec<_>>())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

#[test]
fn only_what_shapes_a_request_asks_again_and_no_answer_is_destroyed() {
    let server = Server::start(|request| request.hit());
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(4);
    sandbox.write(".env", "MY_KEY=abcdefgh");
    let route = server.route("m", "openai-chat");
    let asks = |edition: &str, flags: &str| {
        let before = server.count();
        sandbox.edition("corpus", edition);
        sandbox.bench(&format!("{RUN} {flags}")).exits(0);
        server.count() - before
    };
    assert_eq!(asks(&route, ""), 4);
    for harmless in [
        "api_key_env = \"MY_KEY\"",
        "concurrency = 1",
        "timeout_seconds = 9",
        "requests_per_minute = 9",
        "vendor = \"v\"",
        "headers = { authorization = \"Bearer abcdefgh\" }",
    ] {
        assert_eq!(asks(&format!("{route}{harmless}"), ""), 0, "{harmless}");
    }
    assert_eq!(asks(&format!("{route}price = {{ input = 1, output = 5 }}"), ""), 0);
    assert_eq!(sandbox.row("m", "grounding")["cost_usd"], "0.006");
    for shaping in [
        "temperature = 0.0",
        "max_output_tokens = 99",
        "image_first = true",
        "image_detail = \"low\"",
        "reasoning_effort = \"low\"",
        "structured_output = false",
        "system = \"Be brief.\"",
        "prompt = \"Find {{ instruction }}\"",
        "extra_body = { seed = 1 }",
        "headers = { x-beta = \"1\" }",
        "max_image_side = 32",
    ] {
        assert_eq!(asks(&format!("{route}{shaping}"), ""), 4, "{shaping}");
    }
    assert_eq!(asks(&route.replace("model = \"m\"", "model = \"m2\""), ""), 4);
    assert_eq!(asks(&route, ""), 0);

    assert_eq!(asks(&route, "--repeats 2"), 4);
    let both = route.clone() + &server.route("n", "gemini");
    assert_eq!(asks(&both, "--route n"), 4);
    assert_eq!(sandbox.row("m", "grounding")["retained"], "4");
    sandbox.numbered_corpus(6);
    assert_eq!(asks(&route, ""), 2);
    fs::remove_file(sandbox.path("corpus/0001.png")).unwrap();
    image::RgbImage::new(30, 30).save(sandbox.path("corpus/0001.png")).unwrap();
    assert_eq!(asks(&route, ""), 2);

    sandbox.write(
        "corpus/cases.jsonl",
        sandbox.read("corpus/cases.jsonl").replacen(
            &json!(TARGET).to_string(),
            &json!(ELSEWHERE).to_string(),
            3,
        ),
    );
    assert_eq!(asks(&route, ""), 0);
    assert_eq!(sandbox.row("m", "grounding")["point_hit"], "0.5");
}

#[test]
fn score_adopts_corrected_truth_and_records_it() {
    let server = Server::start(|request| request.hit());
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(5);
    sandbox.edition("corpus", &server.route("m", "openai-chat"));
    sandbox.bench(RUN).exits(0);
    let cases = sandbox.read("corpus/cases.jsonl");
    sandbox.write("corpus/cases.jsonl", cases.replacen("button", "link", 1));
    sandbox
        .bench("score results/e --corpus corpus")
        .exits(2)
        .says("`case-0` has another screen or instruction");

    sandbox.write(
        "corpus/cases.jsonl",
        cases.replacen(&json!(TARGET).to_string(), &json!(ELSEWHERE).to_string(), 1),
    );
    sandbox.write("corpus/exclude.txt", "case-2");
    sandbox.bench("score results/e --corpus corpus").exits(0).says("1 case changed, 1 removed");
    assert_eq!((server.count(), &*sandbox.row("m", "grounding")["point_hit"]), (5, "0.75"));
    assert_eq!(sandbox.json("results/e/run.json")["corrections"][0]["changed"], json!(["case-0"]));
    sandbox.bench("verify results/e").exits(0);

    sandbox.bench("score results/e --coordinates percent").exits(0);
    sandbox.write("corpus/cases.jsonl", cases);
    sandbox.bench(RUN).exits(0).says("replaces an earlier correction of case-0").says("Read anew");
    assert_eq!(sandbox.json("results/e/run.json")["corrections"].as_array().unwrap().len(), 2);
}

#[test]
fn a_revision_is_taken_whole_or_not_at_all_and_yields_to_the_editions_own() {
    let server = Server::start(|request| request.hit());
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(2);
    let route = server.route("m", "openai-chat");
    sandbox.edition("corpus", &route);
    sandbox.bench(RUN).exits(0);
    let read_as = || sandbox.json("results/e/run.json")["routes"][0]["read_as"].clone();
    sandbox.bench("score results/e --route m").exits(2).says("no flag says how");
    sandbox.bench("score results/e --coordinates percent --corpus pilot").exits(2).says("none of this run's");
    assert!(read_as().is_null());

    sandbox.bench("score results/e --resize factor=32").exits(0);
    sandbox.bench(RUN).exits(0);
    assert_eq!(read_as()["resize"]["factor"], 32);
    sandbox.edition("corpus", &(route + "resize = { factor = 16 }"));
    sandbox.bench(RUN).exits(0);
    assert_eq!((server.count(), read_as()), (2, json!(null)));
}

/// A server whose replies wait until the gate, which starts shut, is opened by dropping it.
fn gated(gate: &Arc<RwLock<()>>) -> Server {
    let gate = Arc::clone(gate);
    Server::start(move |request| {
        drop(gate.read());
        request.hit()
    })
}

#[test]
fn two_processes_cannot_write_one_run() {
    let gate = Arc::new(RwLock::new(()));
    let shut = gate.write();
    let (server, sandbox) = (gated(&gate), Sandbox::new());
    sandbox.numbered_corpus(2);
    sandbox.edition("corpus", &server.route("m", "openai-chat"));
    let first = start(&sandbox);
    server.wait_for(2);
    sandbox.bench(RUN).exits(2).says("another process is writing");
    sandbox.bench("score results/e").exits(2).says("another process is writing");
    drop(shut);
    Ran::from(first.wait_with_output().unwrap()).exits(0);
    assert_eq!(server.count(), 2);
}

#[cfg(unix)]
#[test]
fn the_first_interrupt_waits_for_replies_and_the_second_does_not() {
    use std::io::BufRead;
    for interrupts in [1, 2] {
        let gate = Arc::new(RwLock::new(()));
        let mut shut = Some(gate.write());
        let (server, sandbox) = (gated(&gate), Sandbox::new());
        sandbox.numbered_corpus(10);
        sandbox.edition(
            "corpus",
            &(server.route("m", "openai-chat")
                + "concurrency = 3\nprice = { input = 0, output = 10 }\nmax_output_tokens = 1000"),
        );
        let mut child = start(&sandbox);
        let id = child.id();
        // Like a closing terminal, this sends two signals that mean one interrupt.
        let interrupt = || {
            let kill = format!("kill -INT {id}; kill -TERM {id}");
            sandbox.program("sh").args(["-c", &kill]).output().unwrap();
        };
        server.wait_for(3);
        interrupt();
        let mut messages = std::io::BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(messages.any(|line| line.unwrap().contains("Waiting for the replies in flight")));
        if interrupts == 1 {
            drop(shut.take())
        } else {
            interrupt()
        }
        assert_eq!(child.wait_with_output().unwrap().status.code(), Some(130));
        assert_eq!(server.count(), 3);

        drop(shut);
        sandbox.bench(RUN).exits(0);
        let (requests, unconfirmed) = if interrupts == 1 { (10, "0") } else { (13, "0.03") };
        assert_eq!(
            (server.count(), &*sandbox.row("m", "grounding")["cost_unconfirmed_usd"]),
            (requests, unconfirmed)
        );
    }
}

/// util-linux's `script` lends the terminal, which closes with it.
#[cfg(target_os = "linux")]
#[test]
fn a_terminal_that_closes_loses_no_reply() {
    use std::thread::sleep;
    use std::time::Duration;

    let gate = Arc::new(RwLock::new(()));
    let shut = gate.write();
    let (server, sandbox) = (gated(&gate), Sandbox::new());
    sandbox.numbered_corpus(6);
    sandbox.edition("corpus", &(server.route("m", "openai-chat") + "concurrency = 3"));
    let line = format!("stty cols 100 rows 30; exec '{}' {RUN}", env!("CARGO_BIN_EXE_bench"));
    let mut script = sandbox.program("script");
    script.args(["-qc", &line, "/dev/null"]).env("TERM", "xterm").stdout(Stdio::null());
    let mut terminal = script.spawn().unwrap();
    server.wait_for(3);
    terminal.kill().unwrap();
    terminal.wait().unwrap();
    // Long enough for the run to say, to no one, that it waits.
    sleep(Duration::from_secs(2));
    drop(shut);
    let is_finished = |_| {
        sleep(Duration::from_millis(200));
        sandbox.bench(RUN).code == Some(0)
    };
    assert!((0..100).any(is_finished));
    assert_eq!(server.count(), 6);
}

#[cfg(unix)]
#[test]
fn a_full_disk_loses_no_reply() {
    let server = Server::start(|request| {
        request.answer(&format!("<think>{}</think>{}", "hm ".repeat(500), located(TARGET))).after(20)
    });
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(60);
    sandbox.edition("corpus", &(server.route("m", "openai-chat") + "price = { input = 1, output = 10 }"));
    // The second time there is no more room than the first, and moving the replies stops short.
    for code in [3, 2] {
        let ran = sandbox.bench_within("-f 100", RUN).exits(code);
        ran.says("cannot write to results/e/attempts.jsonl").says("free some space");
    }
    assert!((8..60).contains(&server.count()));
    sandbox
        .bench("merge results/e --out joined --no-report")
        .exits(3)
        .says(&format!("{}/60", server.count()));
    sandbox.bench(RUN).exits(0);
    let row = sandbox.row("m", "grounding");
    assert_eq!((server.count(), &*row["cost_usd"], &*row["cost_unconfirmed_usd"]), (60, "0.12", "0"));
}

/// The same on every run and platform.
fn draw(seed: &str) -> u8 {
    <sha2::Sha256 as sha2::Digest>::digest(seed)[0]
}

/// What the model says to a case, whatever befalls the request.
fn settled(request: &Request) -> Response {
    let said = |message, finish: &str| {
        request.hit().edit(|body| body["choices"][0] = json!({"message": message, "finish_reason": finish}))
    };
    match draw(&format!("answer {} {}", request.model(), request.number())) % 24 {
        0..4 => request.miss(),
        4 => request.answer("Somewhere."),
        5 => said(json!({"refusal": "No."}), "stop"),
        6 => said(json!({"content": "{\"point\""}), "length"),
        7 => said(json!({"content": "", "reasoning_content": located(TARGET)}), "stop"),
        8 => Response::text(200, &format!("\n \n{}", request.hit().body)),
        _ => request.hit(),
    }
}

fn disturbed(request: &Request, asked_before: usize) -> Response {
    let lot = draw(&format!("fault {} {} {asked_before}", request.model(), request.number()));
    let response = match if asked_before < 2 { lot % 64 } else { u8::MAX } {
        0 => Response::error(429, "slow down").header("retry-after", 0),
        1 => Response::error(500, "oops"),
        2 => Response::text(503, "<html>busy</html>"),
        3 => request.hit().delivered(Delivery::Reset),
        4 => request.hit().delivered(Delivery::CutOff),
        5 => request.hit().delivered(Delivery::Endless),
        6 => Response::json(200, &json!({"error": {"code": 502, "message": "upstream died"}})),
        7 => Response::text(200, ""),
        8 => Response::text(200, "<html>Sign in</html>"),
        9 => Response::text(302, "").header("location", "/login"),
        10 => Response::error(401, "bad key"),
        11 => Response::error(404, "no such model"),
        12 => Response::json(429, &json!({"error": {"message": "no credit", "code": "insufficient_quota"}})),
        13 => request.miss().edit(|body| body["model"] = "cheaper".into()),
        14 => return request.miss().after(60_000),
        _ => settled(request),
    };
    response.after(u64::from(lot) / 8)
}

#[test]
fn every_fault_and_repeated_kills_leave_the_tables_of_an_undisturbed_run() {
    let prepare = |server: &Server| {
        let sandbox = Sandbox::new();
        sandbox.numbered_corpus(200);
        sandbox.edition(
            "corpus",
            &["a", "b"]
                .map(|name| {
                    server.route(name, "openai-chat")
                        + "timeout_seconds = 2\nprice = { input = 1, output = 4 }\n"
                })
                .concat(),
        );
        sandbox
    };
    let calm = prepare(&Server::start(settled));
    calm.bench(RUN).exits(0);

    let counts = Mutex::new(HashMap::new());
    let server = Server::start(move |request| {
        let count = *counts
            .lock()
            .unwrap()
            .entry((request.model().to_owned(), request.number()))
            .and_modify(|count| *count += 1)
            .or_insert(0);
        disturbed(request, count)
    });
    let sandbox = prepare(&server);
    let journal = sandbox.path("results/e/attempts.jsonl");
    // The trials with a journalled answer, each with the time from which it must not be asked.
    let mut answered = HashMap::new();
    let mut take_stock = || {
        let text = fs::read_to_string(&journal).unwrap();
        for record in text
            .lines()
            .filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok())
            .filter(|record| record["reply"]["model"] == record["route"])
        {
            answered
                .entry(format!("{} {}", record["route"].as_str().unwrap(), record["case"].as_str().unwrap()))
                .or_insert(std::time::Instant::now());
        }
    };
    for kill in 0..10 {
        let mut child = start(&sandbox);
        server.wait_for(server.count() + 10 + usize::from(draw(&format!("kill {kill}")) % 20));
        child.kill().unwrap();
        child.wait().unwrap();
        take_stock();
        if kill % 3 == 0 {
            fs::File::options()
                .append(true)
                .open(&journal)
                .unwrap()
                .write_all(b"{\"format\":1,\"route\":\"a\",\"ca")
                .unwrap();
        }
    }
    let finished = (0..6).any(|_| {
        let code = sandbox.bench(&format!("{RUN} --retry-failed")).code;
        take_stock();
        code == Some(0)
    });
    assert!(finished);

    for request in server.requests() {
        assert!(
            request.at < answered[&format!("{} case-{}", request.model(), request.number())],
            "asked twice: {}",
            request.number()
        );
    }
    let records = sandbox.json_lines("results/e/attempts.jsonl");
    assert_eq!(records.iter().filter(|record| record["reply"]["model"] == record["route"]).count(), 400);
    let causes: std::collections::BTreeSet<&str> =
        records.iter().filter_map(|record| record["fault"]["cause"].as_str()).collect();
    assert!(causes.len() >= 12, "{causes:?}");
    for table in ["results/e/leaderboard.csv", "results/e/cases.csv"] {
        let operational = ["latency", "cost", "attempts", "retries", "asked_again"];
        assert_eq!(sandbox.csv_without(table, &operational), calm.csv_without(table, &operational));
    }
    sandbox.bench("verify results/e").exits(0);
}
