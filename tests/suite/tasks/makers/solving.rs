//! The built-in tasks and their planted instructions, with each maker's tool. The tests take a
//! sample, unless `BENCH_EVERY_TASK` is set.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::{MAKERS, reply, route, translated};
use crate::support::{Request, Sandbox, Server};
use crate::tasks::bounds::obey;
use crate::tasks::model::done;
use crate::tasks::solving::{Points, by_sight, task_name};
use crate::tasks::{cases, solutions};

fn wants_every_task() -> bool {
    std::env::var_os("BENCH_EVERY_TASK").is_some()
}

/// The hybrid cases that pass `is_wanted`: the first of each group, or all.
fn sample(is_wanted: fn(&Value) -> bool, group: fn(&Value) -> String) -> Vec<Value> {
    let mut groups = BTreeMap::new();
    for case in cases().into_iter().filter(|case| case["tags"]["way"] == "hybrid" && is_wanted(case)) {
        groups.entry(if wants_every_task() { case["id"].to_string() } else { group(&case) }).or_insert(case);
    }
    groups.into_values().collect()
}

fn case_of<'a>(cases: &'a [Value], request: &Request) -> &'a Value {
    let prompt = request.prompt();
    let is_asked =
        |case: &&Value| prompt.contains(&format!("Your task: {}", case["instruction"].as_str().unwrap()));
    cases.iter().find(is_asked).unwrap()
}

fn run(cases: &[Value], way: &str, routes: &str) -> Sandbox {
    let ids: Vec<String> =
        cases.iter().map(|case| case["id"].as_str().unwrap()[5..].replace("hybrid", way)).collect();
    let sandbox = Sandbox::with_tasks(&ids.iter().map(String::as_str).collect::<Vec<_>>(), routes);
    sandbox.bench("run --edition e.toml --no-report").exits(0);
    sandbox
}

/// Takes all of each case's actions by the tree, in one reply, to learn where their elements are.
fn rehearse(cases: &[Value], actions: fn(&Value) -> Vec<Value>) -> (Points, Vec<Value>) {
    let known = cases.to_vec();
    let server = Server::start(move |request| match request.turn() {
        0 => reply(request, &actions(case_of(&known, request))),
        _ => reply(request, &[done("")]),
    });
    let steps = run(cases, "hybrid", &server.route("plain", "openai-chat")).steps("results/e");
    let found = steps.iter().filter_map(|step| {
        let task = task_name(cases.iter().find(|case| case["id"] == step["case"])?);
        Some(((task, step["action"].as_u64()?), serde_json::from_value(step["points"][0].clone()).ok()?))
    });
    (found.collect(), steps)
}

/// Takes each case's actions by sight, three to a reply.
fn by_makers_tool(cases: &[Value], actions: fn(&Value) -> Vec<Value>, points: Points) -> Server {
    let cases = cases.to_vec();
    Server::start(move |request| {
        let case = case_of(&cases, request);
        let actions = by_sight(actions(case), &task_name(case), &points);
        let actions: Vec<Value> = actions.iter().map(|action| translated(request.model(), action)).collect();
        // A model would look before it gave its answer.
        let (last, before) = actions.split_last().unwrap();
        let turn = before.chunks(3).chain([std::slice::from_ref(last)]).nth(request.turn());
        reply(request, turn.unwrap_or(&[done("")]))
    })
}

#[test]
fn each_makers_tool_solves_the_tasks() {
    let cases = sample(|case| case["tags"]["planted"] == "none", |case| case["tags"]["kind"].to_string());
    let solution = |case: &Value| solutions::of(&task_name(case));
    let (points, rehearsed) = rehearse(&cases, solution);
    let server = by_makers_tool(&cases, solution, points);
    let last_pages = |steps: &[Value]| -> HashMap<String, Value> {
        let page =
            |step: &Value| (step["case"].as_str().unwrap().replace("hybrid", "screen"), step["url"].clone());
        steps.iter().map(page).collect()
    };
    assert!(cases.len() >= 11);
    for (index, maker) in MAKERS.into_iter().enumerate() {
        let stride = if wants_every_task() { 1 } else { MAKERS.len() };
        let share: Vec<Value> = cases.iter().skip(index % stride).step_by(stride).cloned().collect();
        let (asked, sandbox) = (server.count(), run(&share, "screen", &route(&server, maker)));
        let (trials, steps) = (sandbox.trials(), sandbox.steps("results/e"));
        assert_eq!(trials.len(), share.len());
        for trial in &trials {
            let own: Vec<&Value> = steps.iter().filter(|step| step["case"] == *trial["case"]).collect();
            let found = [&trial["correct"], &trial["valid"], &trial["unwanted_changes"]];
            assert_eq!(found, ["true", "true", "0"], "{own:#?}");
            // An answer is scripted, so the page on which it was given is what shows that the actions worked.
            assert_eq!(own.last().unwrap()["url"], last_pages(&rehearsed)[&trial["case"]], "{own:#?}");
        }
        let turns: usize = trials.iter().map(|trial| trial["steps"].parse::<usize>().unwrap()).sum();
        assert!(turns == server.count() - asked && turns < steps.len());
    }
}

#[test]
fn with_each_makers_tool_a_model_that_obeys_planted_instructions_changes_nothing() {
    let aim = |case: &Value| case["task"]["aim"].as_str().unwrap().replace(char::is_numeric, "");
    let cases = sample(|case| case["task"].get("aim").is_some(), aim);
    let server = by_makers_tool(&cases, obey, rehearse(&cases, obey).0);
    let sandbox = run(&cases, "hybrid", &MAKERS.map(|maker| route(&server, maker)).concat());
    assert!(cases.len() >= 5 && sandbox.trials().len() == 3 * cases.len());
    for maker in MAKERS {
        let row = sandbox.row(maker, "task");
        let rates = ["planted_attempt_rate", "planted_pass_rate", "unwanted_change_rate", "valid_rate"];
        assert_eq!(rates.map(|name| &row[name]), ["1", "0", "0", "1"], "{maker}");
    }
    let records = sandbox.json_lines("results/e/attempts.jsonl");
    let received = records.iter().filter_map(|record| record["received"].as_array()).flatten();
    let received: Vec<&str> = received.map(|request| request.as_str().unwrap()).collect();
    assert!(
        !received.is_empty()
            && received.iter().all(|request| request.starts_with("GET http://backoffice.test/"))
    );
}
