//! `bench capture` in real Chromium, on files and on a small app served on loopback.

use std::collections::BTreeSet;
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Redirect};
use axum::routing::get;
use serde_json::{Value, json};

use crate::support::Sandbox;

const SHOP: &str = include_str!("pages/shop.html");
const PASSWORD: &str = "correct-horse";
const SESSION: &str = "session-0123456789";

/// Serves until the runtime is dropped.
fn serve() -> (tokio::runtime::Runtime, String) {
    let login = r#"<form method="post" onsubmit="localStorage.token = 'kept-by-the-login-form'"><input name="password" type="password"><button>Log in</button></form>"#;
    let check = async |form: String| {
        let cookie = if form == format!("password={PASSWORD}") { SESSION } else { "none" };
        ([("set-cookie", format!("id={cookie}; HttpOnly"))], Redirect::to("/account"))
    };
    let account = async |headers: HeaderMap| {
        if !headers.get("cookie").is_some_and(|cookie| cookie.to_str().unwrap().contains(SESSION)) {
            return Redirect::to("/login").into_response();
        }
        Html(format!(
            r#"<p><button>Sign out</button> <p><a href="/">End {SESSION}</a> <p><input value="{PASSWORD}">
            <p><button class="private" style="position: fixed; inset: 200px auto auto 20px">Pay Ada</button>
            <p><button id="banner" onclick="this.remove()">Accept cookies</button> <button class="ad">Buy now</button>
            <p><button id="token"></button><script>token.textContent = `Copy ${{localStorage.token ?? ""}}`</script>
            <button id="stored"></button><script>stored.textContent = localStorage.view ?? "Default view"</script>"#
        ))
        .into_response()
    };
    let page = |html: &'static str| get(async move || Html(html));
    let slow = async || {
        tokio::time::sleep(Duration::from_millis(1500)).await;
        "Arrived late"
    };
    let late = "<script>alert('Hello'); fetch('/slow').then((reply) => reply.text())
        .then((text) => (document.body.innerHTML = `<button>${text}</button>`))</script><body>";
    let restless =
        "<button>Go</button><p id=n><script>setInterval(() => (n.textContent = Math.random()), 20)</script>";
    let app = Router::new()
        .route("/login", page(login).post(check))
        .route("/login;jsessionid=in-the-path", page(login))
        .route("/java", get(async || Redirect::to("/login;jsessionid=in-the-path")))
        .route("/account", get(account))
        .route("/stored", page(include_str!("pages/stored.html")))
        .route("/slow", get(slow))
        .route("/late", page(late))
        .route("/restless", page(restless))
        .route("/empty", page("<p>Nothing to click"))
        .route("/spins", page("<button>Go</button><script>for (;;);</script>"))
        .route("/broken", get(async || (StatusCode::INTERNAL_SERVER_ERROR, Html("<button>Retry</button>"))));
    crate::support::serve_app(app)
}

pub fn of_track(sandbox: &Sandbox, track: &str) -> Vec<Value> {
    sandbox.json_lines("made/cases.jsonl").into_iter().filter(|case| case["track"] == track).collect()
}

#[test]
fn targets_are_visible_unique_and_measured_through_shadow_roots_and_frames() {
    let sandbox = Sandbox::new();
    sandbox.write("targets.html", include_str!("pages/targets.html"));
    sandbox
        .bench("capture targets.html --viewport 1000x500 --scale 2 --theme dark --defects 0 --out made")
        .exits(0);
    let found: Vec<Value> = of_track(&sandbox, "grounding")
        .iter()
        .map(|case| json!([case["instruction"], case["box"]]))
        .collect();
    let expected = json!([
        ["the button labelled “Export”", [100.0, 100.0, 200.0, 160.0]],
        ["the icon for “Print”", [300.0, 100.0, 330.0, 160.0]],
        ["the button labelled “<b>Bold</b>”", [500.0, 100.0, 600.0, 160.0]],
        ["the button labelled “In shadow”", [100.0, 300.0, 200.0, 360.0]],
        ["the button labelled “In frame”", [550.0, 360.0, 650.0, 420.0]],
        ["the button labelled “Remove” in the same row as “Apples”", [400.0, 600.0, 500.0, 640.0]],
        ["the button labelled “Remove” in the same row as “Pears”", [400.0, 700.0, 500.0, 740.0]],
    ]);
    assert_eq!(json!(found), expected);
    let screen = image::open(sandbox.path("made/screens/targets-1000x500-dark.png")).unwrap().into_rgb8();
    assert_eq!((screen.dimensions(), screen[(0, 0)].0), ((2000, 1000), [18, 18, 18]));
    let sheet = sandbox.read("made/sheet.html");
    assert!(sheet.contains("&lt;b&gt;Bold") && !sheet.contains("<b>Bold"));

    sandbox.write("made/exclude.txt", "targets-1000x500-dark/button-0");
    sandbox.bench("run --edition made/edition.toml --route chance --track grounding --no-report").exits(0);
    assert_eq!(sandbox.csv("results/made/leaderboard.csv")[0]["retained"], "6");
}

#[test]
fn utility_classes_and_halves_of_emoji_cost_no_target() {
    let sandbox = Sandbox::new();
    let page = format!(
        r#"<!doctype html><meta charset="utf-8"><p><button class="disabled:opacity-50">Export</button>
        <p><button class="is-disabled">Later</button><p style="color: #e4e4e4">{}😀
        <p style="margin-top: 60px"><button id="cut"></button><script>cut.textContent = "Hello 😀".slice(0, 7)</script>"#,
        "a".repeat(39)
    );
    sandbox.write("page.html", page);
    sandbox
        .bench("capture page.html --viewport 500x300 --out made")
        .exits(0)
        .says("already has low_contrast");
    let targets = of_track(&sandbox, "grounding");
    assert_eq!(targets.len(), 2);
    assert_eq!(targets[0]["instruction"], "the button labelled “Export”");
}

#[cfg(unix)]
#[test]
fn an_empty_folder_is_filled_and_not_replaced() {
    use std::fs;
    use std::os::unix::fs::MetadataExt;

    let sandbox = Sandbox::new();
    sandbox.write("shop.html", SHOP);
    fs::create_dir(sandbox.path("made")).unwrap();
    let held_open = fs::File::open(sandbox.path("made")).unwrap();
    sandbox.bench("capture shop.html --viewport 640x400 --defects 0 --out made").exits(0);
    sandbox.bench("corpus verify made").exits(0);
    assert_eq!(held_open.metadata().unwrap().ino(), sandbox.path("made").metadata().unwrap().ino());
    assert_eq!(fs::read_dir(sandbox.path("made")).unwrap().count(), 6);
}

#[test]
fn every_defect_is_injected_at_every_strength() {
    let sandbox = Sandbox::new();
    sandbox.write("shop.html", SHOP);
    sandbox.bench("capture shop.html --viewport 640x400 --defects 18 --targets 2 --out made").exits(0);
    sandbox.bench("corpus verify made").exits(0).says("18 pairs");
    assert_eq!(of_track(&sandbox, "grounding").len(), 2);
    let cases = of_track(&sandbox, "defect");
    let kinds =
        cases.iter().filter_map(|case| Some((case["defect"].as_str()?, case["tags"]["strength"].as_str()?)));
    assert_eq!(kinds.collect::<BTreeSet<_>>().len(), 18);
    let screens = sandbox.json("made/corpus.json")["screens"].take();
    let controls: Vec<_> = cases.iter().filter(|case| case["defect"].is_null()).collect();
    let pictures: BTreeSet<_> =
        controls.iter().map(|case| screens[case["screen"].as_str().unwrap()]["sha256"].to_string()).collect();
    assert!(controls.len() > 3 && pictures.len() == controls.len(), "{controls:?}");
}

#[test]
fn bad_pages_are_named_and_the_rest_go_on() {
    let ((_server, app), sandbox) = (serve(), Sandbox::new());
    let pages =
        ["spins", "broken", "restless", "empty", "late"].map(|page| format!("{app}/{page}")).join(" ");
    sandbox
        .bench(&format!("capture {pages} --viewport 400x300 --timeout 6 --defects 0 --out made"))
        .exits(3)
        .says("/spins at 400x300, light: it hangs")
        .says("/broken at 400x300, light: it answered with HTTP 500")
        .says("/restless at 400x300, light: it did not settle in 6 s")
        .says("/empty at 400x300, light: it has no targets");
    let targets = of_track(&sandbox, "grounding");
    assert_eq!(
        (targets.len(), &targets[0]["instruction"]),
        (1, &json!("the button labelled “Arrived late”"))
    );
    sandbox
        .bench(&format!("capture {app}/empty --viewport 400x300 --out none"))
        .exits(2)
        .says("no page could be captured");
    assert!(!sandbox.path("none").exists());
}

#[test]
fn steps_log_in_and_nothing_private_reaches_the_corpus() {
    let ((_server, app), sandbox) = (serve(), Sandbox::new());
    let steps = format!(
        r##"login = [{{ goto = "{app}/login" }}, {{ fill = "input", env = "APP_PASSWORD" }}, {{ press = "Enter" }}]
        step = [{{ click = "#banner" }}]"##
    );
    sandbox.write("steps.toml", steps);
    let arguments = format!(
        "capture {app}/account?key=in-the-query --steps steps.toml --mask .private --hide .ad --hide .typo --viewport 500x300 --out made"
    );
    sandbox.bench(&arguments).exits(2).says("steps.toml:1: [[login]] number 2: APP_PASSWORD is not set");
    sandbox.write(".env", format!("APP_PASSWORD='{PASSWORD}'"));
    let ran = sandbox.bench(&arguments).exits(0).says("`.typo` matched nothing");
    assert!(sandbox.read("made/cases.jsonl").contains("Sign out"));
    let written = ["corpus.json", "cases.jsonl", "sheet.html", "edition.toml"]
        .map(|file| sandbox.read(&format!("made/{file}")));
    let all = written.concat() + &ran.stdout + &ran.stderr;
    for private in [PASSWORD, SESSION, "in-the-query", "kept-by-the", "Pay Ada", "Buy now", "Accept cookies"]
    {
        assert!(!all.contains(private), "{private}");
    }
    let screen = image::open(sandbox.path("made/screens/account-500x300-light.png")).unwrap().into_rgb8();
    let masked: BTreeSet<_> =
        (24..70).flat_map(|x| (204..216).map(move |y| (x, y))).map(|at| screen[at].0).collect();
    assert!(masked.len() == 1 && !masked.contains(&[255; 3]), "{masked:?}");
}

#[test]
fn a_storage_state_logs_in() {
    let ((_server, app), sandbox) = (serve(), Sandbox::new());
    let capture =
        |flags: &str| sandbox.bench(&format!("capture {app}/account --viewport 500x300 --defects 0 {flags}"));
    sandbox.bench(&format!("capture {app}/java --out java")).exits(2).says("a login form at /login; log in");
    sandbox.bench("capture ada:secret@127.0.0.1:1/a --out bare").exits(2).says("`127.0.0.1:1/a` is neither");
    capture("--out anonymous").exits(2).says("it led to a login form");
    let cookie = json!({
        "name": "id", "value": SESSION, "domain": "127.0.0.1", "path": "/",
        "expires": -1, "httpOnly": true, "secure": false, "sameSite": "Lax",
    });
    let origin = json!({ "origin": app, "localStorage": [{ "name": "view", "value": "Stored view" }] });
    sandbox.write("state.json", json!({ "cookies": [cookie], "origins": [origin] }).to_string());
    capture("--storage-state state.json --out made").exits(0);
    let cases = sandbox.read("made/cases.jsonl");
    assert!(cases.contains("Stored view") && !cases.contains(SESSION), "{cases}");
}

/// The state has the forms that Playwright 1.54 and 1.66 write, taken from their source.
#[test]
fn a_storage_state_brings_its_databases_and_keeps_cookies_in_their_partitions() {
    let ((_server, app), sandbox) = (serve(), Sandbox::new());
    let cookie = |name: &str, site: &str| {
        json!({
            "name": name, "value": "1", "domain": "127.0.0.1", "path": "/", "secure": true, "sameSite": "None",
            "partitionKey": site, "_crHasCrossSiteAncestor": false,
        })
    };
    let since = json!({"d": "2020-06-01T00:00:00.000Z"});
    let records = json!([
        {"key": 0, "value": {"name": SESSION}},
        {"key": 1, "value": {"name": "Ada"}},
        {"key": 2, "valueEncoded": {"o": [{"k": "name", "v": "Bo"}, {"k": "since", "v": since}], "id": 1}},
        {"keyEncoded": since, "valueEncoded": ["o", "name", "Cy", "since", since]},
    ]);
    let indexes = json!([{"name": "names", "keyPath": "name", "multiEntry": false, "unique": true}]);
    let store = json!({"name": "users", "autoIncrement": false, "records": records, "indexes": indexes});
    let origin = json!({"origin": app, "indexedDB": [{"name": "login", "version": 3, "stores": [store]}], "opfs": [{}]});
    let cookies = [cookie("ours", "http://127.0.0.1"), cookie("theirs", "https://other.test")];
    sandbox.write("state.json", json!({"cookies": cookies, "origins": [origin]}).to_string());
    let flags = "--viewport 500x300 --defects 0 --storage-state state.json --out made";
    sandbox.bench(&format!("capture {app}/stored {flags}")).exits(0).says("(`opfs`)");
    let cases = sandbox.read("made/cases.jsonl");
    assert!(["Ada", "Bo 2020", "Cy 2020", "Cookie ours"].iter().all(|text| cases.contains(text)), "{cases}");
    assert!(!cases.contains("theirs") && !cases.contains(SESSION), "{cases}");
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("shop.html", SHOP);
    sandbox.write("misspelt.toml", "[[step]]\nclik = \"a\"");
    sandbox.write("two.toml", "[[step]]\nclick = \"a\"\npress = \"Enter\"");
    sandbox.write("key.toml", "[[step]]\npress = \"Entre\"");
    sandbox.write("state.json", format!("{{\"cookies\": \"{SESSION}\"}}"));
    for (arguments, cause) in [
        ("localhost:3000", "start the address with http://"),
        ("shop.html --viewport 1440", "written like 1440x900"),
        ("shop.html --steps misspelt.toml", "misspelt.toml:2: unknown key `clik`"),
        ("shop.html --steps two.toml", "exactly one thing"),
        ("shop.html --steps key.toml", "key.toml:2: there is no key named `Entre`"),
        ("shop.html --storage-state state.json", "not a Playwright storage state"),
        ("shop.html --mask p[", "`p[` is not a CSS selector"),
    ] {
        let ran = sandbox.bench(&format!("capture {arguments} --out made")).exits(2).says(cause);
        assert!(!ran.stderr.contains(SESSION) && !sandbox.path("made").exists());
    }
}

#[test]
fn a_target_has_one_size_whether_it_is_captured_or_imported() {
    let sandbox = Sandbox::new();
    let sizes = [(32, 32, "small"), (32, 33, "medium"), (64, 64, "medium"), (64, 65, "large")];
    let (mut page, mut table) =
        (String::new(), String::from("id,image,instruction,left,top,width,height,meant\n"));
    let mut answers = String::from("id,x,y\n");
    for (number, (width, height, size)) in (0..28).zip(sizes.iter().cycle()) {
        // At some of these places, the way through the grid rounds a box up, and at others down.
        let (left, top) = (7 + number % 7 * 191, 11 + number / 7 * 173);
        page += &format!(
            r#"<button style="position: fixed; left: {left}px; top: {top}px; width: {width}px; height: {height}px;
            padding: 0">{}</button>"#,
            number + 10
        );
        table += &format!("case-{number},a.png,it,{left},{top},{width},{height},{size}\n");
        answers += &format!("case-{number},1,1\n");
    }
    sandbox.write("page.html", page);
    for scale in [1, 2] {
        sandbox
            .bench(&format!(
                "capture page.html --viewport 1366x768 --scale {scale} --defects 0 --out at-{scale}"
            ))
            .exits(0);
        let cases = sandbox.json_lines(&format!("at-{scale}/cases.jsonl"));
        let tagged: Vec<&str> = cases.iter().filter_map(|case| case["tags"]["size"].as_str()).collect();
        assert_eq!(tagged, sizes.map(|(.., size)| size).repeat(7));
    }

    sandbox.write("t.csv", table);
    sandbox.write("image-sizes.json", r#"{"a.png": [1366, 768]}"#);
    sandbox.write("answers.csv", answers);
    sandbox.bench("import table t.csv --box-units pixels --out imported").exits(0);
    sandbox.bench("score --corpus imported --predictions answers.csv --name r").exits(0);
    let by = |tag: &str| sandbox.bench(&format!("table results/r --by {tag} --format csv")).exits(0).stdout;
    assert_eq!(by("size").replace("size", "meant"), by("meant"));
}
