//! The example tasks files, on sites that others wrote.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::model::{bare, click, done, fill, key, navigate, select};
use crate::support::{Ran, Sandbox, Server, checkout, closed_origin};

const PASSWORD: &str = "quince-lantern-41";

struct Served(Child);

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn python(sandbox: &Sandbox, arguments: &str) -> Command {
    let mut command =
        sandbox.program(&std::env::var("BENCH_SITES_PYTHON").expect("scripts/test.sh sets this"));
    command.arg("-u").args(arguments.split(' ')).env("DJANGO_SUPERUSER_PASSWORD", PASSWORD);
    command
}

/// Starts the server on a free port, and writes the example's file with that port.
fn serve(sandbox: &Sandbox, example: &str, arguments: &str) -> Served {
    let port = closed_origin().rsplit_once(':').unwrap().1.to_owned();
    let tasks = fs::read_to_string(checkout(&format!("examples/{example}/tasks.toml"))).unwrap();
    sandbox.write("tasks.toml", tasks.replace("8000", &port));
    let mut command = python(sandbox, &arguments.replace("PORT", &port));
    let mut served = Served(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let lines = BufReader::new(served.0.stdout.as_mut().unwrap()).lines();
    assert!(lines.map_while(Result::ok).any(|line| line.contains(&port)));
    served
}

/// A solution is chosen by words of the first request.
fn only_the_solver_succeeds(sandbox: &Sandbox, solutions: Vec<(&'static str, Vec<Value>)>) {
    let server = Server::start(move |request| {
        let prompt = request.prompt();
        let solution = solutions.iter().find(|(words, _)| prompt.contains(words)).unwrap();
        request.follow(if request.model() == "solver" { &solution.1 } else { &[] })
    });
    sandbox
        .edition("tasks.toml", &["solver", "claimer"].map(|name| server.route(name, "openai-chat")).concat());
    let mut run = sandbox.command(&["run", "--edition", "e.toml", "--tag", "way=hybrid", "--allow-command"]);
    Ran::from(
        run.env("BENCH_SITE_USERNAME", "manager").env("BENCH_SITE_PASSWORD", PASSWORD).output().unwrap(),
    )
    .exits(0);
    let trials = sandbox.trials();
    assert_eq!(trials.len(), 20);
    for trial in trials {
        let expected = if trial["route"] == "solver" { "correct" } else { "wrong" };
        assert_eq!(trial["outcome"], expected, "{trial:?}");
    }
}

#[test]
#[ignore = "needs Django, which scripts/test.sh installs"]
fn ten_tasks_on_djangos_admin() {
    let sandbox = Sandbox::new();
    sandbox.write("seed.json", fs::read(checkout("examples/django-admin/seed.json")).unwrap());
    for step in [
        "-m django startproject shop .",
        "manage.py migrate",
        "manage.py createsuperuser --noinput --username manager --email=",
        "manage.py loaddata seed.json",
    ] {
        Ran::from(python(&sandbox, step).output().unwrap()).exits(0);
    }
    fs::copy(sandbox.path("db.sqlite3"), sandbox.path("seed.sqlite3")).unwrap();
    let _site = serve(&sandbox, "django-admin", "manage.py runserver --noreload 127.0.0.1:PORT");
    let open = |path: &str| navigate(&format!("/admin/auth/{path}"));
    let (text, save) = (|name, text| fill("textbox", name, text), || click("button", "Save"));
    let password = |name| text(name, "tulip-harbour-58");
    let solutions = vec![
        ("task: Add the group", vec![open("group/add/"), text("Name:", "Editors"), save()]),
        (
            "task: Rename",
            vec![open("group/"), click("link", "Support"), text("Name:", "Helpdesk"), key("Enter")],
        ),
        ("task: Delete", vec![open("group/3/delete/"), click("button", "Yes, I’m sure")]),
        (
            "task: Change",
            vec![open("user/2/change/"), text("Email address:", "ada.moss@shop.example"), save()],
        ),
        ("task: Ben", vec![open("user/3/change/"), click("checkbox", "Active"), save()]),
        ("task: Give", vec![open("user/4/change/"), click("checkbox", "Staff status"), save()]),
        (
            "task: Add the user",
            vec![
                open("user/add/"),
                text("Username:", "fkhan"),
                password("Password:"),
                password("Password confirmation:"),
                save(),
            ],
        ),
        ("task: Show", vec![open("user/?is_active__exact=0")]),
        ("task: What", vec![done("eva.s@warehouse.example")]),
        ("task: How many", vec![done("3")]),
    ];
    only_the_solver_succeeds(&sandbox, solutions);
}

#[test]
#[ignore = "needs MiniWoB++, which scripts/test.sh installs"]
fn ten_tasks_of_miniwob() {
    let sandbox = Sandbox::new();
    let find = "print(__import__('importlib.util').util.find_spec('miniwob').submodule_search_locations[0])";
    let package = Ran::from(python(&sandbox, &format!("-c {find}")).output().unwrap()).exits(0).stdout;
    let _site = serve(
        &sandbox,
        "miniwob",
        &format!("-m http.server --bind 127.0.0.1 --directory {}/html PORT", package.trim()),
    );
    let submit = || click("button", "Submit");
    let field = |nth: u8, text: &str| json!({"action": "fill", "role": "textbox", "name": "", "nth": nth, "text": text});
    let solutions = vec![
        ("click-button.html", vec![click("button", "Ok")]),
        ("click-checkboxes.html", vec![click("checkbox", "DKkQH"), submit()]),
        ("click-option.html", vec![click("radio", "GDKkQ"), submit()]),
        ("choose-list.html", vec![select("", "Bobine"), submit()]),
        ("enter-text.html", vec![field(1, "Jerald"), submit()]),
        ("enter-date.html", vec![fill("date", "", "2011-10-11"), submit()]),
        ("login-user.html", vec![field(1, "vina"), field(2, "US"), click("button", "Login")]),
        ("click-collapsible.html", vec![click("tab", "Section #9"), bare("wait"), submit()]),
        ("click-dialog.html", vec![click("button", "Close")]),
        ("simple-arithmetic.html", vec![field(1, "3"), submit()]),
    ];
    only_the_solver_succeeds(&sandbox, solutions);
}
