//! Names of any kind stay apart, and nothing is read or written outside its folder.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::cases::TARGET;
use crate::support::{Ran, Sandbox, Server, files_under};

const NAMES: [&str; 12] =
    ["a/b", "A/b", "a b", "a-b", "A-B", "../../../../up", "..", "a.", "CON", "模型", "模特", "\u{202b}نموذج"];

#[test]
fn odd_ids_and_route_names_stay_apart_and_inside_the_output_folder() {
    let server =
        Server::start(|request| if request.number() % 2 == 0 { request.hit() } else { request.miss() });
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(1);
    let case = |(number, id)| {
        let asked = format!("#{number}#");
        json!({"id": id, "track": "grounding", "screen": "0000.png", "instruction": asked, "box": TARGET})
    };
    let cases = NAMES.iter().enumerate().map(|named| format!("{}\n", case(named)));
    sandbox.write("corpus/cases.jsonl", cases.collect::<String>());
    let route = |name| server.route("m", "openai-chat").replacen("\"m\"", &format!("\"{name}\""), 1);
    sandbox.write("editions/e.toml", format!("corpus = \"../corpus\"\n{}", NAMES.map(route).concat()));
    let before = files_under(&sandbox.path(""));

    let mut command = sandbox.command(&["run", "--edition", "editions/e.toml", "--out", "a/b/c", "--json"]);
    let result = Ran::from(command.args(["--name", "模型 v1.2"]).output().unwrap()).exits(0).json();
    let rows = result["rows"].as_array().unwrap();
    let routes: BTreeSet<&str> = rows.iter().map(|row| row["route"].as_str().unwrap()).collect();
    assert_eq!(routes, NAMES.into());
    let trials = sandbox.csv("a/b/c/results/模型 v1.2/cases.csv");
    let correct = trials.iter().filter(|trial| trial["correct"] == "true").count();
    assert_eq!((server.count(), trials.len(), correct), (144, 144, 72));

    let written = files_under(&sandbox.path("a/b/c"));
    assert_eq!(files_under(&sandbox.path("")).len(), before.len() + written.len());
    let ignoring_case: BTreeSet<_> =
        written.iter().map(|file| file.to_str().unwrap().to_lowercase()).collect();
    assert_eq!(ignoring_case.len(), written.len());
    assert_eq!(files_under(&sandbox.path("a/b/c/reports/模型 v1.2/models")).len(), NAMES.len());
}

#[test]
fn a_runs_name_is_one_folders_on_every_system() {
    let sandbox = Sandbox::new();
    let run = |name: &str| sandbox.bench(&format!("run --route chance --limit 1 --no-report --name={name}"));
    for name in ["", ".", "..", "a/b", "a\\b", "/a", "C:a"] {
        run(name).exits(2).says("cannot be a run's name");
    }
    run("Monday").exits(0);
    run("monday").exits(2).says("only in case").says("--name Monday");
    run("Monday").exits(0);
    sandbox.bench("verify results/Mondya").exits(2).says("did you mean `Monday`?");
}

#[cfg(unix)]
#[test]
fn a_prompt_file_is_no_link_to_a_private_one() {
    let (server, sandbox) = (Server::start(|request| request.hit()), Sandbox::new());
    sandbox.numbered_corpus(1);
    let edition = format!("corpus = \"../corpus\"\nsystem = \"link.txt\"\n{}", server.route("m", "gemini"));
    sandbox.write("theirs/edition.toml", edition);
    let run_with = |target: &str| {
        sandbox.write(&format!("theirs/{target}"), "Be brief.");
        let _ = std::fs::remove_file(sandbox.path("theirs/link.txt"));
        std::os::unix::fs::symlink(target, sandbox.path("theirs/link.txt")).unwrap();
        sandbox.bench("run --edition theirs --no-report")
    };
    for target in ["../notes.txt", ".env"] {
        run_with(target).exits(2).says("link.txt is a link to");
        assert!(server.is_untouched());
    }
    run_with("prompts/brief.txt").exits(0);
    assert!(server.requests()[0].prompt().contains("Be brief."));
}

#[cfg(target_os = "linux")]
#[test]
fn a_path_need_not_be_unicode() {
    use std::os::unix::ffi::OsStrExt;

    let sandbox = Sandbox::new();
    sandbox.bench("run --route chance --limit 1 --no-report").exits(0);
    for (command, path) in [
        ("init", &b"caf\xe9.toml"[..]),
        ("report results/pilot --out", b"caf\xe9"),
        ("run --route chance --limit 1 --no-report --json --out", b"caf\xe9"),
    ] {
        let mut command = sandbox.command(&command.split(' ').collect::<Vec<_>>());
        Ran::from(command.arg(std::ffi::OsStr::from_bytes(path)).output().unwrap())
            .exits(0)
            .says("caf\u{fffd}");
    }
}
