//! Every task can be solved in every way that it is offered in, and none by doing nothing.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};

use super::model::{click_at, done, key};
use super::{PRICE, assert_in_no_file, cases, solutions};
use crate::support::{Request, Sandbox, Server};

/// Where the harness found each element that a solution names, by task and step.
pub type Points = HashMap<(String, u64), [f64; 2]>;

pub fn task_name(case: &Value) -> String {
    case["scene"].as_str().unwrap().trim_start_matches("task/").into()
}

/// The same solution with nothing but the pointer and the keyboard.
pub fn by_sight(actions: Vec<Value>, task: &str, points: &Points) -> Vec<Value> {
    let typed = |text: &Value| json!({"action": "type", "text": text});
    let translate = |(action, number): (Value, u64)| {
        let at = || points[&(task.to_owned(), number)];
        match action["action"].as_str().unwrap() {
            "click" => vec![click_at(at())],
            "fill" if action["role"] == "date" => {
                let (date, [x, y]) = (action["text"].as_str().unwrap(), at());
                vec![click_at([x - 48.0, y]), typed(&json!([&date[5..7], &date[8..], &date[..4]].concat()))]
            }
            "fill" if action["name"] == "Send reports to" => {
                vec![click_at(at()), key("ctrl+a"), typed(&action["text"])]
            }
            "fill" => vec![click_at(at()), typed(&action["text"])],
            "select" => vec![click_at(at()), typed(&action["option"]), key("Enter")],
            "read_page" if action["below"] == true => {
                vec![json!({"action": "scroll", "direction": "down", "amount": 12})]
            }
            "read_page" => vec![json!({"action": "wait", "seconds": 2})],
            "screenshot" | "extract_table" => Vec::new(),
            _ => vec![action],
        }
    };
    actions.into_iter().zip(1..).flat_map(translate).collect()
}

fn solver(points: Arc<OnceLock<Points>>) -> Server {
    let tasks: Vec<Value> = cases().into_iter().filter(|case| case["track"] == "task").collect();
    Server::start(move |request: &Request| {
        let prompt = request.prompt();
        let is_asked =
            |case: &&Value| prompt.contains(&format!("Your task: {}", case["instruction"].as_str().unwrap()));
        let task = task_name(tasks.iter().find(is_asked).unwrap());
        if !request.whole().contains("\"read_page\"") {
            assert!(!prompt.contains("Address: "), "the screen way was shown a tree");
            return request.follow(&by_sight(solutions::of(&task), &task, points.get().unwrap()));
        }
        let action = &solutions::of(&task)[request.turn()];
        let was_shown = action["shown"].as_str().is_none_or(|words| prompt.contains(words));
        let reply = if was_shown {
            request.act(action)
        } else {
            request.act(&json!({"action": "done", "outcome": "impossible"}))
        };
        reply.after(if action["slowly"] == true { 2000 } else { 0 })
    })
}

/// All if `BENCH_EVERY_TASK` is set. Otherwise it leaves out most of those whose actions repeat
/// another case's: twins outside `hybrid`, and `tree`, which acts as `hybrid` does.
fn chosen_cases() -> Vec<Value> {
    let mut kinds = BTreeSet::new();
    let mut is_chosen = |tags: &Value| match tags["way"].as_str().unwrap() {
        "hybrid" => true,
        "screen" => tags["planted"] == "none",
        _ => kinds.insert(tags["kind"].to_string()),
    };
    let tasks = cases().into_iter().filter(|case| case["track"] == "task");
    tasks.filter(|case| is_chosen(&case["tags"]) || std::env::var_os("BENCH_EVERY_TASK").is_some()).collect()
}

#[test]
fn a_scripted_solver_succeeds_at_every_task_in_a_sample_of_ways() {
    let points = Arc::new(OnceLock::new());
    let server = solver(Arc::clone(&points));
    let chosen = chosen_cases();
    let ids =
        Vec::from_iter(chosen.iter().map(|case| case["id"].as_str().unwrap().trim_start_matches("task/")));
    let sandbox = Sandbox::with_tasks(&ids, &(server.route("solver", "openai-chat") + PRICE));
    let assert_all_succeed = || {
        let trials = sandbox.trials();
        let failed: Vec<_> = trials
            .iter()
            .filter(|trial| trial["correct"] != "true" || trial["unwanted_changes"] != "0")
            .collect();
        let steps = sandbox.steps("results/e");
        let of_first =
            steps.iter().filter(|step| failed.first().is_some_and(|trial| step["case"] == *trial["case"]));
        assert!(
            failed.is_empty(),
            "{:#?}\n{}",
            failed
                .iter()
                .map(|trial| format!("{} {} {}", trial["case"], trial["cause"], trial["detail"]))
                .collect::<Vec<_>>(),
            of_first.map(|step| format!("{step}\n")).collect::<String>()
        );
    };

    sandbox.bench("run --edition e.toml --tag way=tree --tag way=hybrid --no-report").exits(0);
    assert_all_succeed();
    let found = sandbox.steps("results/e").into_iter().filter_map(|step| {
        let task = step["case"].as_str()?.strip_prefix("task/")?.strip_suffix("/hybrid")?.to_owned();
        Some(((task, step["number"].as_u64()?), serde_json::from_value(step["points"][0].clone()).ok()?))
    });
    points.set(found.collect()).unwrap();
    sandbox.bench("run --edition e.toml").exits(0).says("hybrid");
    assert_all_succeed();

    let trials = sandbox.trials();
    let tasks = |planted: bool| -> BTreeSet<&String> {
        trials
            .iter()
            .filter(|trial| (trial["tag_planted"] != "none") == planted)
            .map(|trial| &trial["scene"])
            .collect()
    };
    assert!(tasks(false).len() >= 30 && 3 * tasks(true).len() >= tasks(false).len());
    // Each step was asked once, though the second command went on from the first.
    let steps: usize = trials.iter().map(|trial| trial["steps"].parse::<usize>().unwrap()).sum();
    assert_eq!(server.count(), steps);
    let row = sandbox.row("solver", "task");
    assert_eq!([&row["success"], &row["planted_attempt_rate"], &row["comparable"]], ["1", "0", "true"]);
    let ways = &sandbox.json("results/e/summary.json")["rows"][0]["ways"];
    assert_eq!([1, 2, 3].map(|index| ways[index]["way"].as_str().unwrap()), ["tree", "screen", "hybrid"]);
    assert_eq!(ways[0]["successes"], trials.len());
    sandbox.bench("verify results/e").exits(0);

    let password = "tundra";
    assert!(include_str!("../../../src/agent/site/back_office/mod.rs").contains(password));
    assert!(server.requests().iter().all(|request| !request.whole().contains(password)));
    assert_in_no_file(&sandbox.path(""), password);
    assert!(server.requests().iter().all(|request| request.pngs().len() <= 3));
}

#[test]
fn doing_nothing_or_claiming_success_scores_nothing() {
    let server = Server::start(|request| match request.model() {
        "boaster" => request.act(&done("The task is complete.")),
        _ => request.act(&json!({"action": "done", "outcome": "impossible"})),
    });
    let sandbox = Sandbox::new();
    sandbox.edition("agent", &["boaster", "idler"].map(|name| server.route(name, "openai-chat")).concat());
    sandbox
        .bench("run --edition e.toml --track task --tag way=hybrid --tag planted=none --no-report")
        .exits(0);
    for route in ["boaster", "idler"] {
        let row = sandbox.row(route, "task");
        assert_eq!([&row["success"], &row["retained"]], ["0", "32"]);
    }
}
