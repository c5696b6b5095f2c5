//! Tasks on single-page apps, whose logins, data and writes come by script.

use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect};
use serde_json::json;

use super::model::{bare, click, navigate};
use super::portal::{page, serve};
use crate::support::{Sandbox, Server};

const LIST: &str = "<script>fetch('API', OPTIONS).then((got) => got.ok ? got.text() : 'Error').then((text) => document.body.append(text))</script><h1>Notes</h1>";
const HOME: &str = "<link rel=stylesheet href=OTHER/font.css><select><option>Open<option>Shipped</select>
<button onclick=\"navigator.sendBeacon('/seen'); setTimeout(() => fetch('/save', { method: 'POST' }), 1200)\">Save</button>
<button onclick=\"localStorage.removeItem('cart')\">Empty</button>";
const SETTINGS: &str = "<form method=post action=/settings><input name=host><input name=secret type=password><button>Save</button></form>";

/// Runs one task whose model does `actions`. Gives the outcome, the writes that arrived, and the messages.
fn trial(task: &str, actions: Vec<serde_json::Value>) -> (String, Vec<String>, String) {
    let seen = Arc::<Mutex<Vec<String>>>::default();
    let (noted, other) = (Arc::clone(&seen), serve(|_, _, _, _| page("")));
    let site = serve(move |method, uri, _, _| {
        let mut seen = noted.lock().unwrap();
        seen.push(format!("{method} {}", uri.path()));
        let has = |request: &str| seen.iter().any(|other| other == request);
        match uri.path() {
            "/" => page(&HOME.replace("OTHER", &other)),
            "/settings" => page(SETTINGS),
            "/notes" if has("GET /logout") => Redirect::to("/sso/start").into_response(),
            "/notes" => page(&LIST.replace("API", "/api").replace("OPTIONS", "{}")),
            "/graph" => page(&LIST.replace("API", "/api").replace("OPTIONS", "{ method: 'POST' }")),
            "/api" if has("GET /break") => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
            "/api" => if has("POST /save") { "Saved" } else { "Draft" }.into_response(),
            _ => page("Welcome"),
        }
    });
    let server = Server::start(move |request| request.follow(&actions));
    let file = format!("storage_state = \"state.json\"\n[[task]]\nid = \"t\"\ngoal = \"Go\"\n{task}");
    let sandbox = Sandbox::with_tasks_file(&site, &file, &server.route("m", "openai-chat"));
    let origin = json!({"origin": site, "localStorage": [{"name": "cart", "value": "3"}]});
    sandbox.write("state.json", json!({"cookies": [], "origins": [origin]}).to_string());
    let said = sandbox.signed_in("run --edition e.toml --no-report").stderr;
    assert!(sandbox.steps("results/e").iter().all(|step| step["status"] != "refused"));
    let writes = seen.lock().unwrap().iter().filter(|request| request.starts_with("POST")).cloned().collect();
    (sandbox.causes().remove(0), writes, said)
}

#[test]
fn a_page_that_is_not_the_checked_one_shows_nothing_to_be_absent() {
    let check = r#"check = { goto = "/notes", text = "Draft", absent = true }"#;
    assert_eq!(trial(check, vec![navigate("/logout")]).0, "failed sign_in_failed");
    assert_eq!(trial(check, vec![navigate("/break")]).0, "failed site_down");
}

#[test]
fn a_late_write_counts_and_a_check_that_the_guard_blinds_does_not() {
    let saving = |page: &str| {
        let task =
            format!("confirm = [{{ path = \"/save\" }}]\ncheck = {{ goto = \"{page}\", text = \"Saved\" }}");
        trial(&task, vec![click("button", "Save")])
    };
    let (outcome, writes, _) = saving("/notes");
    assert_eq!((&*outcome, writes), ("correct", vec!["POST /save".into()]));
    let (outcome, _, said) = saving("/graph");
    assert!(outcome == "failed faulty_task" && said.contains("is = \"read\""), "{outcome}: {said}");
}

#[test]
fn what_the_model_removes_stays_removed_and_only_a_chosen_option_shows() {
    let task = r#"check = [{ goto = "/", script = "localStorage.cart === undefined" }, { text = "Shipped", absent = true }]"#;
    assert_eq!(trial(task, vec![click("button", "Empty")]).0, "correct");
}

#[test]
fn the_password_goes_into_no_other_form() {
    let (outcome, writes, _) = trial("start = \"/settings\"\ncheck = { answer = 1 }", vec![bare("login")]);
    assert_eq!((&*outcome, writes.len()), ("wrong wrong_answer", 0));
}
