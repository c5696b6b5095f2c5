//! A task in the explorer, and its replay.

use std::fs;

use serde_json::json;

use super::model::click;
use crate::report::browser::Browser;
use crate::report::chromium::Tab;
use crate::support::{Sandbox, Server};

#[test]
fn the_explorer_shows_the_trials_own_page_and_its_replay_says_what_each_step_did() {
    let server = Server::start(|request| match request.turn() {
        0 => request.act(&json!({"action": "read_page"})),
        1 => request.answer("Let me think."),
        2 => request.act(&click("button", "No such button")),
        _ => request.act(&json!({"action": "done", "outcome": "impossible"})),
    });
    let sandbox = Sandbox::with_tasks(&["ship-order/tree"], &server.route("m", "openai-chat"));
    sandbox.bench("run --edition e.toml").exits(0);

    let tab = Tab::on(&sandbox, "reports/e");
    tab.open("cases.html");
    tab.wait_for_case("task/ship-order/tree");
    let shown: String = tab.eval("byId('picture').getAttribute('src')");
    let first = sandbox.steps("results/e")[0]["screen"].as_str().unwrap()[..24].to_owned();
    let read = |path: String| fs::read(sandbox.path(&path)).unwrap();
    assert!(read(format!("reports/e/{shown}")) == read(format!("results/e/steps/{first}.png")));
    assert!(tab.texts("#shown")[0].contains("was sent its accessibility tree, not this picture"));

    tab.click("#answers .replay");
    tab.wait("document.getElementById('end')");
    assert_eq!(
        tab.texts(".step p.quiet"),
        [
            "No request needed confirmation.",
            "The reply was not a valid action, so nothing was done.",
            "The action failed, and no request needed confirmation.",
            "This reply ended the task. Nothing was done on the page.",
        ]
    );
    tab.click(".eyebrow a[href*=cases]");
    tab.wait("document.querySelector('#answers .picked')");

    // Without the trial's screenshots, no other picture takes their place.
    fs::remove_dir_all(sandbox.path("results/e/steps")).unwrap();
    sandbox.bench("report results/e").exits(0);
    tab.open("cases.html");
    tab.wait("document.querySelector('#answers .replay')");
    assert_eq!(
        tab.texts("#shown, #stage"),
        ["A task runs on a live page. This run has no screenshot of it."]
    );
}
