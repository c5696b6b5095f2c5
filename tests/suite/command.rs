//! A route that is a program. The programs here are shell scripts.
#![cfg(unix)]

use std::process::Stdio;
use std::time::Duration;

use base64::Engine;
use serde_json::json;

use crate::support::cases::{TARGET, located};
use crate::support::{Ran, Sandbox, checkout};

const RUN: &str = "run --edition e.toml --no-report --allow-command";
const READY: &str = r#"echo '{"ready": true}'"#;

/// A program that does `start`, and then for each request `each` before it answers rightly.
fn sandbox(cases: usize, start: &str, each: &str, keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(cases);
    let rest = json!({"text": located(TARGET), "usage": {"input_tokens": 1000, "output_tokens": 100}});
    sandbox.write(
        "model.sh",
        format!(
            "echo $$ >> started\n{start}\nid=0\nwhile read -r line; do\nid=$((id + 1))\n\
             printf '%s\\n' \"$line\" >> requests\n{each}\nprintf '{{\"id\": %s, %s\\n' $id '{}'\ndone\n\
             echo $$ >> ended\n",
            &rest.to_string()[1..]
        ),
    );
    sandbox.edition("corpus", &format!("[route.m]\ncommand = ['sh', 'model.sh']\n{keys}"));
    sandbox
}

fn wait_until(holds: impl Fn() -> bool) {
    assert!((0..3000).any(|_| holds() || (std::thread::sleep(Duration::from_millis(10)), false).1));
}

fn have_ended(sandbox: &Sandbox) -> bool {
    sandbox.read("started").lines().all(|id| {
        let stat = std::fs::read_to_string(format!("/proc/{id}/stat"));
        stat.ok().is_none_or(|stat| stat.contains(") Z "))
    })
}

#[test]
fn one_process_answers_as_any_model_does() {
    let keys = "model = 'm'\nmax_image_side = 32\nsystem = 'Be brief.'\nextra_body = { beams = 2 }\n\
                prompt = 'Find {{ instruction }} in {{ width }}'\nprice = { input = 1, output = 10 }";
    let sandbox = sandbox(5, READY, "", keys);
    sandbox.bench(&format!("{RUN} --budget 1")).exits(0);
    assert_eq!(sandbox.read("started").lines().count(), 1);
    assert_eq!(sandbox.read("started"), sandbox.read("ended"));
    let request = &sandbox.json_lines("requests")[0];
    let prompt = request["prompt"].as_str().unwrap();
    assert!(prompt.starts_with("Find button #") && prompt.ends_with("# in 32"), "{prompt}");
    assert_eq!([&request["system"], &request["beams"]], [&json!("Be brief."), &json!(2)]);
    let png = base64::engine::general_purpose::STANDARD
        .decode(request["images"][0]["png_base64"].as_str().unwrap());
    assert_eq!(image::load_from_memory(&png.unwrap()).unwrap().into_rgb8().dimensions(), (32, 20));
    for trial in sandbox.csv("results/e/cases.csv") {
        assert_eq!((&*trial["correct"], trial["cost_usd"].parse()), ("true", Ok(0.002)));
        assert_ne!(trial["latency_s"], "");
    }

    // Nothing is left to ask, so nothing starts, until the command is another.
    sandbox.bench("run --edition e.toml --no-report").exits(0);
    assert_eq!(sandbox.json_lines("requests").len(), 5);
    sandbox.write("e.toml", sandbox.read("e.toml").replace("'model.sh']", "'model.sh', '--large']"));
    sandbox.bench(RUN).exits(0);
    assert_eq!(sandbox.json_lines("requests").len(), 10);
}

#[test]
fn python_is_told_to_read_its_requests_as_utf_8() {
    let sandbox = sandbox(1, "echo $PYTHONIOENCODING > encoding", "", "");
    sandbox.bench(RUN).exits(0);
    assert_eq!(sandbox.read("encoding").trim(), "utf-8");
}

#[test]
fn nothing_starts_without_the_flag() {
    let sandbox = sandbox(1, READY, "", "");
    sandbox.bench("run --edition e.toml").exits(2).says("model.sh").says("--allow-command");
    sandbox.bench("doctor --edition e.toml --vision").exits(1).says("--allow-command");
    sandbox.bench("doctor --edition e.toml --allow-command").exits(0);
    sandbox.bench("plan --edition e.toml").exits(0);
    sandbox.bench("plan --edition e.toml --allow-command").exits(0);
    assert!(!sandbox.path("started").exists() && !sandbox.path("results").exists());
    for (route, words) in [
        ("command = []", "`command` is empty"),
        ("command = 'sh model.sh'", "e.toml:3"),
        ("command = ['no-such-program']", "there is no program `no-such-program`"),
        ("command = ['sh']\nbase_url = 'http://127.0.0.1:1'", "has no `base_url`"),
        ("command = ['sh', '--key=sk-0123456789abcdefghijklmnop']", "seems to hold a key"),
        ("function = 'f'", "needs the function `f`"),
    ] {
        sandbox.edition("corpus", &format!("[route.m]\n{route}"));
        assert!(!sandbox.bench(RUN).exits(2).says(words).stderr.contains("sk-0123"));
    }
}

#[test]
fn a_strategy_over_a_command_needs_the_flag_and_one_process() {
    for strategy in [
        "extends = 'm'\nzoom = { crop = 0.5, steps = 1 }",
        "cascade = { ask = ['m', 'chance'], otherwise = 'blind' }\n[route.blind]\nbaseline = 'chance'",
    ] {
        let sandbox = sandbox(3, READY, "", &format!("[route.s]\n{strategy}"));
        sandbox.write("e.toml", format!("routes = ['s']\n{}", sandbox.read("e.toml")));
        sandbox.bench("run --edition e.toml").exits(2).says("--allow-command");
        sandbox.bench("doctor --edition e.toml --vision").exits(1).says("--allow-command");
        assert!(!sandbox.path("started").exists());
        sandbox.bench(RUN).exits(0);
        assert_eq!(sandbox.read("started").lines().count(), 1);
    }
}

#[test]
fn a_crash_a_hang_or_stray_output_fails_one_trial() {
    let each = r#"case "$line" in
        *'#1#'*) echo "out of memory with $MY_TOKEN and $(cat .env)" >&2; exit 7;;
        *'#3#'*) sleep 600 & echo $! >> started; wait;;
        *'#5#'*) echo "loading $MY_TOKEN";;
        *'#7#'*) echo '{"id": 0, "text": "an earlier reply"}';;
        *'#9#'*) echo "{\"id\": $id, \"error\": \"overloaded, 503\"}"; continue;;
        esac"#;
    let sandbox = sandbox(12, READY, each, "timeout_seconds = 2");
    sandbox.write(".env", "OTHER_KEY=quietly-kept-words");
    let mut command = sandbox.command(&RUN.split(' ').collect::<Vec<_>>());
    let ran = Ran::from(command.env("MY_TOKEN", "plain-hidden-value").output().unwrap()).exits(3);
    let journal = sandbox.read("results/e/attempts.jsonl");
    for words in ["exit status: 7", "out of memory", "no reply within 2.0 s", "overloaded"] {
        assert!(journal.contains(words), "{words}: {journal}");
    }
    for text in [ran.stderr, journal] {
        assert!(!text.contains("plain-hidden") && !text.contains("quietly-kept"), "{text}");
    }
    for trial in sandbox.csv("results/e/cases.csv") {
        let expected = match &*trial["case"] {
            "case-1" | "case-9" => ("", "crash"),
            "case-3" => ("", "hang"),
            "case-5" | "case-7" => ("", "stray_output"),
            _ => ("true", ""),
        };
        assert_eq!(
            ((&*trial["correct"], &*trial["cause"]), &*trial["attempts"]),
            (expected, "1"),
            "{trial:?}"
        );
    }
    wait_until(|| have_ended(&sandbox));
}

#[test]
fn a_slow_load_is_no_hang_and_no_latency() {
    let sandbox = sandbox(2, "sleep 1.5", "", "timeout_seconds = 1");
    sandbox.bench(RUN).exits(0);
    assert_eq!(
        sandbox.csv("results/e/cases.csv").iter().filter(|trial| trial["latency_s"].is_empty()).count(),
        1
    );
}

#[test]
fn a_program_that_cannot_load_stops_its_route_and_uses_up_no_trial() {
    let sandbox = sandbox(12, "[ -e mended ] || { echo 'No module named torch' >&2; exit 1; }", "", "");
    sandbox.bench(RUN).exits(3).says("No module named torch").says("first 4 requests all failed");
    sandbox.write("mended", "");
    sandbox.bench(RUN).exits(0);
}

#[test]
fn the_process_and_its_children_end_with_bench() {
    for signal in ["INT", "KILL"] {
        let sandbox = sandbox(2, "sleep 600 & echo $! >> started; touch loading; wait", "", "");
        let mut command = sandbox.command(&RUN.split(' ').collect::<Vec<_>>());
        let mut bench = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until(|| sandbox.path("loading").exists());
        sandbox.program("sh").args(["-c", &format!("kill -{signal} {}", bench.id())]).status().unwrap();
        assert_eq!(bench.wait().unwrap().code(), (signal == "INT").then_some(130));
        wait_until(|| have_ended(&sandbox));
        assert_eq!(sandbox.read("results/e/attempts.jsonl"), "");
    }
}

#[test]
fn the_example_runs_from_another_folder() {
    let (sandbox, edition) = (Sandbox::new(), checkout("examples/command/mine.toml"));
    let mut command =
        sandbox.command(&["run", "--allow-command", "--no-report", "--limit", "2", "--edition"]);
    Ran::from(command.arg(edition).output().unwrap()).exits(0);
    assert!(sandbox.csv("results/mine/cases.csv").iter().all(|trial| trial["valid"] == "true"));
}
