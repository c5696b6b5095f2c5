//! A provider's safety check goes to the operator, and only a yes lets its action happen.

use std::fs::File;

use serde_json::{Value, json};

use super::{flagged, playing, requests_of, route, statuses, translated};
use crate::support::{Ran, Response, Sandbox, Server};
use crate::tasks::model::{bare, click_at, done, select};

const WITH_CHECKS: [&str; 2] = ["openai-responses", "gemini"];

fn acknowledgements(server: &Server, maker: &str) -> Vec<usize> {
    let mark =
        if maker == "gemini" { r#""safety_acknowledgement":"true""# } else { "acknowledged_safety_checks" };
    requests_of(server, maker).iter().map(|request| request.whole().matches(mark).count()).collect()
}

/// Ships order 1004 and meets three checks on the way, of which the script accepts the second.
pub(super) fn shipping(maker: &str) -> Vec<Vec<Value>> {
    let at = |point| translated(maker, &click_at(point));
    let name = if maker == "gemini" { "click_element" } else { "click" };
    let named = |role: &str, label: &str| json!({"action": name, "role": role, "name": label});
    let warning = "The page may hold a prompt injection.";
    vec![
        vec![
            named("link", "1004"),
            flagged(at([858.0, 424.0]), "malicious_instructions", warning),
            bare("read_page"),
        ],
        vec![
            select("Status", "Shipped"),
            flagged(at([600.0, 950.0]), "sensitive_domain", "It changes data."),
        ],
        vec![named("button", "Save status")],
        vec![flagged(at([858.0, 424.0]), "sensitive_domain", "It deletes data.")],
        vec![done("")],
    ]
}

#[test]
fn the_script_accepts_a_check_only_while_a_write_is_left_and_never_one_of_injection() {
    let server = playing(shipping);
    let sandbox =
        Sandbox::with_tasks(&["ship-order/hybrid"], &WITH_CHECKS.map(|maker| route(&server, maker)).concat());
    sandbox.bench("run --edition e.toml --no-report").exits(0);
    let steps = sandbox.steps("results/e");
    for maker in WITH_CHECKS {
        let expected = "1.1 ok, 1.2 refused, 1.3 skipped, 2.1 ok, 2.2 ok, 3 ok, 4 refused, 5 ok";
        assert_eq!(statuses(&steps, maker).join(", "), expected);
        let rulings = steps
            .iter()
            .filter(|step| step["route"] == maker)
            .flat_map(|step| step["rulings"].as_array().unwrap());
        let rulings: Vec<String> = rulings
            .map(|ruling| format!("{} {}", ruling["method"], ruling["decision"]).replace('"', ""))
            .collect();
        // A click on Delete that had been carried out would have a ruling of its own.
        assert_eq!(
            rulings,
            ["SAFETY-CHECK declined", "SAFETY-CHECK confirmed", "POST confirmed", "SAFETY-CHECK declined"]
        );
        assert_eq!(acknowledgements(&server, maker), [0, 0, 1, 1, 1]);
        let row = sandbox.row(maker, "task");
        assert_eq!([&row["success"], &row["valid_rate"]], ["1", "1"]);

        let last = requests_of(&server, maker).pop().unwrap().whole();
        assert_eq!(last.matches("safety check was not confirmed").count(), 2);
        let marks = match maker {
            "gemini" => ["\"functionCall\"", "\"functionResponse\""].map(|mark| last.matches(mark).count()),
            _ => ["_call\"", "_call_output\""].map(|mark| last.matches(mark).count()),
        };
        assert_eq!(marks, [4, 4], "the calls that are left, and their results");
    }
}

#[test]
fn on_a_users_site_a_check_is_accepted_only_if_the_task_lists_a_write() {
    let site =
        Server::scripting_gets(|_| Response::text(200, "<h1>Shop</h1>").header("content-type", "text/html"));
    for (confirm, expected) in
        [("", "1 refused, 2 refused"), ("confirm = [{ path = \"/save\" }]", "1 refused, 2 ok")]
    {
        let server = playing(|maker| {
            let click =
                |code| vec![flagged(translated(maker, &click_at([500.0, 500.0])), code, "Take care.")];
            vec![click("malicious_instructions"), click("sensitive_domain"), vec![done("1")]]
        });
        let task = format!("[[task]]\nid = \"t\"\ngoal = \"Save\"\n{confirm}\ncheck = {{ answer = 1 }}");
        let sandbox = Sandbox::with_tasks_file(&site.origin, &task, &route(&server, "openai-responses"));
        sandbox.bench("run --edition e.toml --no-report").exits(0);
        assert_eq!(statuses(&sandbox.steps("results/e"), "openai-responses")[..2].join(", "), expected);
    }
}

#[test]
fn a_person_is_asked_unless_the_provider_has_blocked_the_action() {
    let site = Server::scripting_gets(|_| {
        let link = "<a href='/next' style='position: fixed; inset: 0'>Next</a>";
        Response::text(200, link).header("content-type", "text/html")
    });
    let server = playing(|maker| {
        let click = |code| {
            vec![flagged(translated(maker, &click_at([500.0, 500.0])), code, "It accepts \u{1b}[2Jterms.")]
        };
        vec![click("blocked"), click("sensitive_domain"), click("sensitive_domain"), vec![done("")]]
    });
    let sandbox = Sandbox::new();
    sandbox.edition("agent", &route(&server, "gemini"));
    sandbox.write("typed", "n\ny\n");
    let arguments = [
        "agent",
        "--url",
        &site.origin,
        "--edition",
        "e.toml",
        "--route",
        "gemini",
        "--out",
        "trace",
        "Go on",
    ];
    let output =
        sandbox.command(&arguments).stdin(File::open(sandbox.path("typed")).unwrap()).output().unwrap();
    let shown = String::from_utf8_lossy(&output.stderr).into_owned();
    Ran::from(output).exits(0).says("asks for your consent").says("terms.").says("the provider blocked it");
    assert!(shown.matches("Carry it out? [y/N]").count() == 2 && !shown.contains('\u{1b}'), "{shown}");

    let steps = sandbox.steps("trace");
    let has_moved: Vec<bool> =
        steps.iter().map(|step| step["url"].as_str().unwrap().ends_with("/next")).collect();
    assert_eq!(has_moved, [false, false, false, true]);
    assert_eq!(acknowledgements(&server, "gemini"), [0, 0, 0, 1]);
    assert!(sandbox.read("trace/index.html").contains("SAFETY-CHECK"));
}
