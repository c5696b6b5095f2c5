//! Tasks on a user's own site, and `bench agent` with a check.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::model::{click, done, fill, key, navigate, scripted};
use super::portal::{PASSWORD, Portal, SESSION};
use super::{PRICE, assert_in_no_file};
use crate::support::{Ran, Sandbox, Server, files_under};

const RESET: &str = "reset = { post = \"/test/reset\" }\n";
const ADD_GROUP: &str = r#"
[[task]]
id = "add-group"
goal = "Add the group Editors"
start = "/groups"
confirm = [{ method = "POST", path = "/groups/add" }]
check = { goto = "/audit", text = "Editors" }
"#;
const DUE: &str =
    "[[task]]\nid = \"due\"\ngoal = \"When is order 7 due?\"\ncheck = { answer = \"Friday\" }\n";

fn add_group() -> Vec<Value> {
    vec![fill("textbox", "Name", "Editors"), click("button", "Add")]
}

impl Sandbox {
    pub(super) fn with_tasks_file(url: &str, rest: &str, routes: &str) -> Self {
        let sandbox = Self::new();
        sandbox.write("tasks.toml", format!("url = \"{url}\"\nways = [\"hybrid\"]\n{rest}"));
        sandbox.edition("tasks.toml", routes);
        sandbox
    }

    pub(super) fn signed_in(&self, arguments: &str) -> Ran {
        let mut command =
            self.command(&Vec::from_iter(shlex::split(arguments).unwrap().iter().map(String::as_str)));
        command
            .env("BENCH_SITE_USERNAME", "ada")
            .env("BENCH_SITE_PASSWORD", PASSWORD)
            .output()
            .unwrap()
            .into()
    }

    pub(super) fn causes(&self) -> Vec<String> {
        self.trials()
            .iter()
            .map(|trial| format!("{} {}", trial["outcome"], trial["cause"]).trim().into())
            .collect()
    }

    fn storage_state(&self, session: &str) {
        let cookie =
            json!({"name": "session", "value": session, "domain": "127.0.0.1", "path": "/", "expires": -1});
        self.write("state.json", json!({ "cookies": [cookie], "origins": [] }).to_string());
    }
}

#[test]
fn the_site_decides_who_succeeded_and_trials_take_turns() {
    let (portal, tries) = (Portal::start(), AtomicUsize::new(0));
    let server = Server::start(move |request| match request.model() {
        "solver" => request.follow(&[add_group(), add_group()].concat()),
        // It succeeds in every other repeat, after it has tried to go back to the check's page.
        "fickle" if request.turn() > 0 || tries.fetch_add(1, Ordering::SeqCst) == 0 => {
            request.follow(&[vec![key("alt+Left")], add_group()].concat())
        }
        _ => request.act(&done("Editors")),
    });
    let routes =
        ["solver", "fickle", "claimer"].map(|name| server.route(name, "openai-chat") + PRICE).concat();
    let sandbox = Sandbox::with_tasks_file(&portal.origin, &format!("{RESET}{ADD_GROUP}"), &routes);
    sandbox
        .signed_in("run --edition e.toml --repeats 2 --budget 20")
        .exits(0)
        .says("Every repeat")
        .says("task's `confirm`");

    for (route, success, always) in [("solver", "1", "1"), ("fickle", "0.5", "0"), ("claimer", "0", "0")] {
        let row = sandbox.row(route, "task");
        let figures = ["success", "always_right"].map(|column| row[column].parse::<f64>().unwrap());
        assert_eq!(figures, [success, always].map(|figure| figure.parse::<f64>().unwrap()), "{route}");
        assert_eq!(row["unwanted_change_rate"], "", "the site's state is unknown");
    }
    // Each trial is whole between two resets, and the solver's second write was refused.
    let writes = portal.writes().join(" ");
    let mut trials = Vec::from_iter(writes.split("/test/reset").skip(1).map(str::trim));
    trials.sort_unstable();
    assert_eq!(trials, [["/login"; 3], ["/login /groups/add"; 3]].concat());
    assert!(server.requests().iter().all(|request| !request.whole().contains("audit")));
    assert_in_no_file(&sandbox.path(""), "tree-77");
    assert!(sandbox.read("reports/e/index.html").contains(">Every repeat</th>"));
    let replay = &files_under(&sandbox.path("reports/e/replays/claimer"))[0];
    assert!(std::fs::read_to_string(replay).unwrap().contains("it is not there"));

    let asked = server.count();
    sandbox.signed_in("run --edition e.toml --repeats 2").exits(0);
    assert_eq!((server.count(), portal.writes().len()), (asked, 0));
    sandbox.bench("verify results/e").exits(0);
    sandbox.bench("pick results/e --track task").says("solver");
    sandbox.bench("gate results/e --route claimer --min success=0.9").exits(1);
}

#[test]
fn each_kind_of_check_can_hold_and_fail() {
    let portal = Portal::start();
    let checks = [
        r#"{ selector = "li:nth-child(2)", text = "EDITORS" }"#,
        r#"{ address = "/groups" }"#,
        r#"{ script = "const items = document.querySelectorAll('li'); items[1].innerText", value = "Editors" }"#,
        r#"[{ goto = "/groups", script = "document.querySelectorAll('li')[1].firstChild" }, { text = "Due on", absent = true }]"#,
        r#"{ answer = "Friday" }"#,
    ];
    let task = |(index, check)| {
        format!(
            "[[task]]\nid = \"t{index}\"\ngoal = \"Go\"\nconfirm = [{{ path = \"/groups/*\" }}]\ncheck = {check}\n"
        )
    };
    let tasks: String = checks.iter().enumerate().map(task).collect();
    let server = Server::start(|request| match request.model() {
        "solver" => {
            request.follow(&[vec![click("link", "Groups")], add_group(), vec![done("friday.")]].concat())
        }
        _ => request.act(&done("Monday")),
    });
    let routes = ["solver", "claimer"].map(|name| server.route(name, "anthropic")).concat();
    let sandbox = Sandbox::with_tasks_file(
        &portal.origin,
        &format!("{RESET}storage_state = \"state.json\"\n{tasks}"),
        &routes,
    );
    sandbox.storage_state(SESSION);
    sandbox.bench("run --edition e.toml").exits(0);
    assert_eq!(
        sandbox.causes(),
        [&["correct"; 5][..], &["wrong not_done"; 4], &["wrong wrong_answer"]].concat()
    );
    assert!(server.requests().iter().all(|request| !request.whole().contains(SESSION)));
    assert_in_no_file(&sandbox.path("results"), SESSION);

    // An answer is judged from the journal, so correcting it costs nothing.
    let asked = server.count();
    sandbox.write("tasks.toml", sandbox.read("tasks.toml").replace("Friday", "Monday"));
    sandbox.bench("run --edition e.toml").exits(0);
    assert_eq!(
        (server.count(), &*sandbox.causes()[4], &*sandbox.causes()[9]),
        (asked, "wrong wrong_answer", "correct")
    );
}

#[test]
fn a_fault_of_the_site_or_the_task_is_never_the_models() {
    let (portal, server) = (Portal::start(), scripted(add_group()));
    let route = server.route("m", "openai-chat");
    let fails = |rest: &str, cause: &str, words: &str| {
        let sandbox = Sandbox::with_tasks_file(&portal.origin, rest, &route);
        sandbox.storage_state("expired");
        let arguments = "run --edition e.toml --no-report --allow-command";
        let ran = if rest.contains("storage_state") {
            sandbox.bench(arguments)
        } else {
            sandbox.signed_in(arguments)
        };
        ran.exits(3).says(words);
        assert_eq!((sandbox.causes(), server.count()), (vec![format!("failed {cause}")], 0));
        sandbox
    };
    let with_check = |check: &str| ADD_GROUP.replace(r#"text = "Editors""#, check);
    fails(&with_check(r#"text = "Staff""#), "check_already_holds", "task/add-group: the check already holds");
    fails(&with_check(r#"selector = "li[""#), "faulty_task", "`li[` is not a CSS selector");
    fails(&with_check(r#"script = "1 +""#), "faulty_task", "not valid JavaScript");
    fails(&with_check(r#"script = "() => false""#), "faulty_task", "gives a function");
    fails(
        &format!("storage_state = \"state.json\"\n{DUE}"),
        "sign_in_failed",
        "the storage state does not sign in",
    );
    fails(&DUE.replace("goal", "start = \"/gone\"\ngoal"), "site_down", "HTTP 404");
    let command =
        "reset = { command = [\"sh\", \"-c\", \"echo locked $BENCH_SITE_PASSWORD >&2; exit 4\"] }\n";
    fails(&format!("{command}{DUE}"), "reset_failed", "4, and said: locked [hidden]");
    portal.state.lock().unwrap().is_down = true;
    fails(DUE, "site_down", "got HTTP 503");
    *portal.state.lock().unwrap() = super::portal::State { reset_fails: true, ..Default::default() };
    let sandbox = fails(&format!("{RESET}{ADD_GROUP}"), "reset_failed", "HTTP 500");

    // Nothing was paid for, so the same command tries again.
    portal.state.lock().unwrap().reset_fails = false;
    sandbox.signed_in("run --edition e.toml --no-report").exits(0);
    assert_eq!(sandbox.causes(), ["correct"]);
}

#[test]
fn a_site_that_goes_down_during_a_task_ends_the_trial() {
    let portal = Portal::start();
    let state = Arc::clone(&portal.state);
    let server = Server::start(move |request| {
        state.lock().unwrap().is_down = true;
        request.follow(&[navigate("/groups"), done("Friday")])
    });
    let sandbox = Sandbox::with_tasks_file(&portal.origin, DUE, &server.route("m", "gemini"));
    sandbox.signed_in("run --edition e.toml").exits(3).says("the site is down");
    // Its step is paid for, so only --retry-failed would ask again.
    sandbox.signed_in("run --edition e.toml").exits(3).says("--retry-failed");
    assert_eq!((sandbox.causes(), server.count()), (vec!["failed site_down".into()], 1));
}

#[test]
fn isolated_trials_run_side_by_side() {
    let (portal, arrived) = (Portal::start(), AtomicUsize::new(0));
    // The first request is answered rightly only if the second comes while it waits.
    let server = Server::start(move |request| {
        arrived.fetch_add(1, Ordering::SeqCst);
        let met = (0..600).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(50));
            arrived.load(Ordering::SeqCst) == 2
        });
        request.act(&done(if met { "Friday" } else { "alone" }))
    });
    let sandbox = Sandbox::with_tasks_file(
        &portal.origin,
        &format!("isolated = true\n{DUE}"),
        &server.route("m", "openai-chat"),
    );
    sandbox.signed_in("run --edition e.toml --repeats 2 --no-report").exits(0);
    assert_eq!(sandbox.causes(), ["correct"; 2]);
}

#[test]
fn a_faulty_file_is_refused_before_anything_is_sent() {
    let (portal, server) = (Portal::start(), scripted(Vec::new()));
    let route = server.route("m", "openai-chat");
    let with_check = |check: &str| DUE.replace(r#"{ answer = "Friday" }"#, check);
    for (rest, words) in [
        (with_check(r#"{ txet = "a" }"#), "tasks.toml:6: unknown key `txet`"),
        (with_check(r#"{ goto = "/a" }"#), "tasks.toml:6: task `due`: the check looks for nothing"),
        (with_check(r#"{ text = " " }"#), "has an empty value"),
        (with_check(r#"{ value = 1 }"#), "no `script`"),
        (with_check(r#"{ goto = "//other.test/", text = "a" }"#), "is not a page of"),
        (with_check(r#"[{ answer = 1 }, { answer = 2 }]"#), "two answers"),
        (with_check("[]"), "tasks.toml:6: the list of checks is empty"),
        (with_check(r#""Friday""#), "expected a table"),
        (format!("{DUE}{DUE}"), "tasks.toml:8: the id `due` is also at"),
        (
            format!("{DUE}confirm = [{{ path = \"groups\" }}]"),
            "tasks.toml:7: task `due`: the rule for `groups`",
        ),
        (DUE.replace("order 7", PASSWORD), "holds the value of BENCH_SITE_PASSWORD"),
        (
            format!("storage_state = \"state.json\"\n{}", DUE.replace("order 7", SESSION)),
            "a token of the login",
        ),
        (format!("reset = {{}}\n{DUE}"), "tasks.toml:3: `reset` needs"),
        (format!("reset = {{ command = [\"true\"] }}\n{DUE}"), "--allow-command"),
        (format!("storage_state = \"none.json\"\n{DUE}"), "none.json"),
        (format!("format = 2\n{DUE}"), "format version 2"),
    ] {
        let sandbox = Sandbox::with_tasks_file(&portal.origin, &rest, &route);
        sandbox.storage_state(SESSION);
        sandbox.signed_in("run --edition e.toml").exits(2).says(words);
        assert!(!sandbox.path("results/e/corpus").exists());
    }
    let sandbox = Sandbox::with_tasks_file(&portal.origin, DUE, &(route + "observe_only = true\n"));
    sandbox.bench("run --edition e.toml").exits(2).says("always enforces");
    assert!(server.is_untouched() && portal.writes().is_empty());
}

#[test]
fn the_agent_takes_a_check_and_a_storage_state() {
    let (portal, sandbox) = (Portal::start(), Sandbox::new());
    let server = scripted(vec![click("link", "Groups")]);
    sandbox.edition("agent", &server.route("m", "openai-chat"));
    sandbox.storage_state(SESSION);
    let agent = |out: &str, check: &str| {
        let url = &portal.origin;
        let flags = format!("--edition e.toml --route m --url {url} --storage-state state.json --out {out}");
        sandbox.signed_in(&format!("agent {flags} --check '{check}' --json Go"))
    };
    assert_eq!(agent("a", r#"address = "/groups""#).exits(0).json()["success"], true);
    let failed = agent("b", r#"{ goto = "/groups", text = "Editors" }"#).exits(1).json();
    assert_eq!((&failed["ending"], &failed["checks"][0]["holds"]), (&json!("done"), &json!(false)));
    assert_eq!(agent("c", r#"text = "Home""#).exits(3).json()["failure"], "check_already_holds");
    agent("d", "text: Home").exits(2).says("a check is written like");
    portal.state.lock().unwrap().is_down = true;
    let unchecked = format!("agent --edition e.toml --route m --url {} --out e Go", portal.origin);
    sandbox.bench(&unchecked).exits(3).says("the site is down");
    assert!(server.count() == 4 && portal.writes().is_empty());
}
