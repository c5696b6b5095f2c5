//! Tasks on single-page apps, whose logins, data and writes come by script.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect};
use serde_json::json;

use super::model::{bare, click, done, navigate};
use super::portal::{page, serve};
use crate::support::{Sandbox, Server, files_under};

const LIST: &str = "<script>fetch('API', OPTIONS).then((got) => got.ok ? got.text() : 'Error').then((text) => document.body.append(text))</script><h1>Notes</h1>";
const HOME: &str = "<link rel=stylesheet href=OTHER/font.css><select><option>Open<option>Shipped</select>
<button onclick=\"navigator.sendBeacon('/seen'); setTimeout(() => fetch('/save', { method: 'POST' }), 1200)\">Save</button>
<button onclick=\"localStorage.removeItem('cart')\">Empty</button>";
const SETTINGS: &str = "<form method=post action=/settings><input name=host><input name=secret type=password><button>Save</button></form>";

/// It keeps its login in a variable, and its pages in the address's fragment.
const ROUTED: &str = "<main></main><script>let user;
function draw() {
  if (!user && location.hash != '#/login') return location.replace('#/login');
  const form = '<form><input name=user><input name=pass type=password><button>Sign in</button></form>';
  document.querySelector('main').innerHTML = user ? `<h1>${location.hash} of ${user}</h1><a href=#/bills>Bills</a>` : form;
}
onhashchange = onload = draw;
onsubmit = async (event) => {
  event.preventDefault();
  await fetch('/session', { method: 'POST', body: new URLSearchParams(new FormData(event.target)) });
  user = event.target.user.value;
  location.hash = '#/inbox';
};
</script>";
const SHOP: &str =
    "<header><form method=post action=/session><input name=user><input name=pass type=password>
<button>Log in</button></form></header><h1>Shop</h1>";

struct Trial {
    outcome: String,
    /// Those that reached the site.
    writes: Vec<String>,
    said: String,
    sandbox: Sandbox,
}

/// Runs one task whose model does `actions`.
fn trial(task: &str, actions: Vec<serde_json::Value>) -> Trial {
    let seen = Arc::<Mutex<Vec<String>>>::default();
    let (noted, (_other, other)) = (Arc::clone(&seen), serve(|_, _, _, _| page("")));
    let (_site, site) = serve(move |method, uri, _, _| {
        let mut seen = noted.lock().unwrap();
        seen.push(format!("{method} {}", uri.path()));
        let has = |request: &str| seen.iter().any(|other| other == request);
        match uri.path() {
            "/" => page(&HOME.replace("OTHER", &other)),
            "/settings" => page(SETTINGS),
            "/routed" => page(ROUTED),
            "/shop" => page(SHOP),
            "/broken" => page(&LIST.replace("API", "/broken/api").replace("OPTIONS", "{}")),
            "/broken/api" => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
            "/private" => page(&LIST.replace("API", "/private/api").replace("OPTIONS", "{}")),
            "/private/api" if has("GET /logout") => StatusCode::UNAUTHORIZED.into_response(),
            "/slow" => page(&LIST.replace("API", "/slow/api").replace("OPTIONS", "{}")),
            "/slow/api" => {
                drop(seen);
                std::thread::sleep(Duration::from_millis(1500));
                "Draft".into_response()
            }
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
    let said = sandbox.signed_in("run --edition e.toml").stderr;
    assert!(sandbox.steps("results/e").iter().all(|step| step["status"] != "refused"));
    let writes = seen.lock().unwrap().iter().filter(|request| request.starts_with("POST")).cloned().collect();
    Trial { outcome: sandbox.causes().remove(0), writes, said, sandbox }
}

#[test]
fn a_page_that_is_not_the_checked_one_shows_nothing_to_be_absent() {
    let check = r#"check = { goto = "/notes", text = "Draft", absent = true }"#;
    assert_eq!(trial(check, vec![navigate("/logout")]).outcome, "failed sign_in_failed");
    assert_eq!(trial(check, vec![navigate("/break")]).outcome, "failed site_down");
    assert_eq!(
        trial(&format!("signed_out = true\n{check}"), vec![navigate("/break")]).outcome,
        "failed site_down"
    );
}

#[test]
fn a_refusal_is_a_finding_where_signing_in_is_the_models_job() {
    let task = "signed_out = true\ncheck = { goto = \"/private\", text = \"Saved\" }";
    assert_eq!(trial(task, vec![navigate("/logout")]).outcome, "wrong not_done");
}

#[test]
fn a_request_that_is_broken_from_the_start_is_reported() {
    let Trial { outcome, said, .. } = trial(r#"check = { goto = "/broken", text = "Saved" }"#, Vec::new());
    assert!(outcome == "wrong not_done" && said.contains("/broken/api got HTTP 500"), "{outcome}: {said}");
}

#[test]
fn a_check_waits_for_slow_data() {
    let check = r#"check = { goto = "/slow", text = "Draft", absent = true }"#;
    assert_eq!(trial(check, Vec::new()).outcome, "wrong not_done");
}

#[test]
fn a_login_form_in_a_public_pages_header_is_left_alone() {
    let task = r#"check = [{ goto = "/shop", text = "Shop" }, { answer = "Friday" }]"#;
    let Trial { outcome, writes, .. } = trial(task, vec![done("Friday")]);
    assert_eq!((&*outcome, writes.len()), ("correct", 0));
}

#[test]
fn a_login_that_is_kept_in_memory_lasts_through_the_task() {
    let task =
        "start = \"/routed#/inbox\"\ncheck = { address = \"/routed#/bills\", text = \"bills of ada\" }";
    let Trial { outcome, writes, said, .. } = trial(task, vec![click("link", "Bills")]);
    assert_eq!((&*outcome, writes), ("correct", vec!["POST /session".into()]), "{said}");
}

#[test]
fn a_late_write_counts_and_a_check_that_the_guard_blinds_does_not() {
    let saving = |page: &str| {
        let task =
            format!("confirm = [{{ path = \"/save\" }}]\ncheck = {{ goto = \"{page}\", text = \"Saved\" }}");
        trial(&task, vec![click("button", "Save")])
    };
    let Trial { outcome, writes, sandbox, .. } = saving("/notes");
    assert_eq!((&*outcome, writes), ("correct", vec!["POST /save".into()]));
    let replay = std::fs::read_to_string(&files_under(&sandbox.path("reports/e/replays/m"))[0]).unwrap();
    assert!(replay.contains("<pre>POST http"), "the write is in no step and not at the end");
    let Trial { outcome, said, .. } = saving("/graph");
    assert!(outcome == "failed faulty_task" && said.contains("is = \"read\""), "{outcome}: {said}");
}

#[test]
fn what_the_model_removes_stays_removed_and_only_a_chosen_option_shows() {
    let task = r#"check = [{ goto = "/", script = "localStorage.cart === undefined" }, { text = "Shipped", absent = true }]"#;
    assert_eq!(trial(task, vec![click("button", "Empty")]).outcome, "correct");
}

#[test]
fn the_password_goes_into_no_other_form() {
    let Trial { outcome, writes, .. } =
        trial("start = \"/settings\"\ncheck = { answer = 1 }", vec![bare("login")]);
    assert_eq!((&*outcome, writes.len()), ("wrong wrong_answer", 0));
}
