//! How `bench capture` gets more scenes: crawls, lists, states and `--add`.

use std::io::Write;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{Html, IntoResponse, Redirect, Response};
use serde_json::json;

use crate::support::cases::located;
use crate::support::{Sandbox, Server};

const SMALL: &str = "--viewport 400x300 --defects 0 --out made";

/// A site on loopback that notes every request, as `GET /path`.
struct Site {
    origin: String,
    requests: Arc<Mutex<Vec<String>>>,
    _runtime: tokio::runtime::Runtime,
}

impl Site {
    fn serve(answer: impl Fn(&str) -> Response + Clone + Send + Sync + 'static) -> Self {
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let noted = Arc::clone(&requests);
        let app = Router::new().fallback(async move |method: Method, uri: Uri, headers: HeaderMap| {
            let method = if headers.contains_key("upgrade") { "SOCKET" } else { method.as_str() };
            noted.lock().unwrap().push(format!("{method} {uri}"));
            answer(uri.path())
        });
        let (runtime, origin) = crate::support::serve_app(app);
        Self { origin, requests, _runtime: runtime }
    }

    fn requests_with(&self, part: &str) -> Vec<String> {
        self.requests.lock().unwrap().iter().filter(|request| request.contains(part)).cloned().collect()
    }
}

fn html(page: impl Into<String>) -> Response {
    Html(format!("<!doctype html><meta charset=utf-8>{}", page.into())).into_response()
}

fn scenes(sandbox: &Sandbox) -> Vec<String> {
    let cases = sandbox.json_lines("made/cases.jsonl");
    let mut scenes: Vec<String> = cases.iter().map(|case| case["scene"].as_str().unwrap().into()).collect();
    scenes.sort();
    scenes.dedup();
    scenes
}

fn instructions(sandbox: &Sandbox, scene: &str) -> String {
    let cases = sandbox.json_lines("made/cases.jsonl");
    let own = cases.iter().filter(|case| case["scene"] == scene && case["track"] == "grounding");
    own.map(|case| case["instruction"].to_string()).collect()
}

/// Every way to write that needs no click.
const WRITER: &str = r#"<iframe name=out hidden></iframe><form method=post action=/form target=out></form>
    <img hidden src="/pixel/delete?id=1"><img hidden src="/icon-delete.svg"><script>
    document.forms[0].submit();
    fetch("/put", { method: "PUT" });
    navigator.sendBeacon("/beacon");
    addEventListener("pagehide", () => navigator.sendBeacon("/leaving"));
    const inWorker = `fetch("${origin}/worker", { method: "POST" }); new WebSocket("ws://${location.host}/live")`;
    new Worker(URL.createObjectURL(new Blob([inWorker])));
    </script>"#;

#[test]
fn a_crawl_takes_different_layouts_and_writes_nothing_after_the_login() {
    let other = Site::serve(|_| html("<button>Elsewhere</button> <a href=/help>Help</a>"));
    let elsewhere = other.origin.clone();
    let site = Site::serve(move |path| {
        let page = |body: &str| {
            html(format!("{body}<script>if (!sessionStorage.user) document.body.innerHTML = ''</script>"))
        };
        match path {
            "/login" => html(
                r#"<button onclick="fetch('/session', { method: 'POST' }); sessionStorage.user = 1">Log in</button>"#,
            ),
            "/" => {
                let articles = ('a'..='z').map(|name| format!("<li><a href=/{name}>Read {name}</a>"));
                page(&format!(
                    r#"<nav><a href=/danger/1>Sign out</a> <a href=/danger/2 title=Löschen>×</a>
                    <a href=/danger/3 data-turbo-method=patch>Paid</a> <a href="/danger?do=deleteUser">Ada</a>
                    <a href={elsewhere}>Partner</a> <a href=/away>Away</a> <a href=/bounce>Bounce</a>
                    <a href=/dangerous_del.php>Bo</a> <a href=/danger/4><i class=fa-trash></i></a>
                    <a href=/danger.pdf>Terms</a></nav><ul>{}</ul><footer><a href=/settings#top>Settings</a></footer>"#,
                    String::from_iter(articles)
                ))
            }
            "/away" => Redirect::to(&elsewhere).into_response(),
            "/bounce" => Redirect::to("/danger/logout").into_response(),
            "/settings" => page(&format!(
                "<fieldset><label>Name <input></label><a href=/team>Team</a></fieldset>{WRITER}"
            )),
            "/team" => page("<table><tr><th>Ada<td><button>Invite</button></table>"),
            article => page(&format!("<article><h1>{article}</h1><button>Like</button></article>")),
        }
    });
    let (sandbox, origin) = (Sandbox::new(), &site.origin);
    sandbox.write(
        "steps.toml",
        format!(r#"login = [{{ goto = "{origin}/login" }}, {{ click = {{ text = "log in" }} }}]"#),
    );
    sandbox
        .bench(&format!("capture {origin} --crawl 4 --tabs 3 --steps steps.toml {SMALL}"))
        .exits(0)
        .says("were not followed: /danger/1, /danger/2, /danger/3, /danger/4, /danger?…")
        .says(&format!("POST {origin}/beacon"));
    assert_eq!(scenes(&sandbox), ["a", "home", "settings", "team"]);
    let writes =
        Vec::from_iter(site.requests_with("").into_iter().filter(|request| !request.starts_with("GET ")));
    assert_eq!(writes, ["POST /session"]);
    assert_eq!(
        [site.requests_with("danger"), site.requests_with("pixel"), other.requests_with("")],
        [[""; 0]; 3]
    );
    assert!(!site.requests_with("icon-delete").is_empty() && site.requests_with("GET /z").is_empty());

    let sandbox = Sandbox::new();
    sandbox.bench(&format!("capture {origin}/away --crawl 2 {SMALL}")).says("whose links are not followed");
    assert!(other.requests_with("/help").is_empty());
}

const ORDERS: &str = r#"<!doctype html><style>.menu a { display: none } .menu:hover a { display: inline }</style>
    <p class=menu><span>More</span> <a href=#>Duplicate</a>
    <p>Export <button onclick="document.querySelector('dialog').showModal()">Export all</button>
    <dialog><label>File name <input oninput="save.textContent = `Save ${value}`"></label> <button id=save></button></dialog>
    <h2 style="margin-top: 900px">Totals</h2><button>Recount</button><p style="height: 900px">"#;

const STATES: &str = r#"
    [[state]]
    name = "Export dialog"
    page = "site/orders/index.html"
    steps = [{ click = { role = "button", name = "export" } }, { fill = { text = "File name" }, text = "May" }]
    [[state]]
    name = "menu"
    page = "index.html"
    steps = [{ hover = { text = "More" } }]
    [[state]]
    name = "totals"
    page = "index.html"
    [[state.steps]]
    scroll_to = { role = "heading" }"#;

#[test]
fn states_and_pages_are_added_and_a_run_asks_only_what_is_new() {
    let sandbox = Sandbox::new();
    let server = Server::start(|request| request.answer(&located([1.0, 1.0, 9.0, 9.0])));
    let team = "<button>Invite</button> <button>Rename</button>";
    for (folder, page) in
        [("orders", ORDERS), ("team", team), ("copy", team), ("help", "<a href=#>Ask us</a>")]
    {
        sandbox.write(&format!("site/{folder}/index.html"), page);
    }
    sandbox.bench(&format!("capture site/orders site/team/index.html {SMALL}")).exits(0);
    assert_eq!(scenes(&sandbox), ["orders", "team"]);
    let before = sandbox.read("made/cases.jsonl").replace("the button labelled “Invite”", "the first button");
    let edition = format!(
        "name = \"e\"\ncorpus = \".\"\ntracks = [\"grounding\"]\n{}",
        server.route("m", "openai-chat")
    );
    let kept = [
        ("cases.jsonl", &*before),
        ("exclude.txt", "team-400x300-light/button-1\n"),
        ("edition.toml", &*edition),
    ];
    kept.iter().for_each(|(file, text)| sandbox.write(&format!("made/{file}"), text));
    let run = || sandbox.bench("run --edition made/edition.toml --no-report").exits(0);
    run();
    let paid = server.count();

    sandbox.write("site/team/index.html", "<button>Changed since</button>");
    sandbox.write("steps.toml", STATES);
    let add = format!("capture site/orders site/team site/copy site/help --add --steps steps.toml {SMALL}");
    sandbox
        .bench(&add)
        .exits(0)
        .says("copy/index.html at 400x300, light: it looks exactly like screens/team-");
    assert_eq!(
        scenes(&sandbox),
        ["help", "orders", "orders-export-dialog", "orders-menu", "orders-totals", "team"]
    );
    for (scene, label) in [("export-dialog", "Save May"), ("menu", "Duplicate"), ("totals", "Recount")] {
        assert!(instructions(&sandbox, &format!("orders-{scene}")).contains(label), "{scene}");
        assert!(!instructions(&sandbox, "orders").contains(label));
    }
    for (file, text) in kept {
        assert!(sandbox.read(&format!("made/{file}")).starts_with(text), "{file}");
    }
    assert!(sandbox.read("made/sheet.html").contains("orders-menu"));
    sandbox.bench("corpus verify made").exits(0);
    run();
    let new = sandbox.read("made/cases.jsonl")[before.len()..].matches("\"grounding\"").count();
    assert_eq!((paid, server.count()), (2, 2 + new));
    sandbox.bench(&format!("{add} --scale 2")).exits(2).says("was not captured at --scale 2");
}

#[test]
fn a_sitemap_gives_its_pages_on_the_site_that_serves_it() {
    let site = Site::serve(|path| match path {
        "/sitemap.xml" => {
            let index =
                "<sitemapindex><sitemap><loc>https://shop.test/pages.xml.gz</loc></sitemap></sitemapindex>";
            ([("content-type", "application/xml")], index).into_response()
        }
        "/pages.xml.gz" => {
            let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
            let pages = r#"<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
                <url><loc> https://shop.test/list?tab=open&amp;key=secret </loc>
                    <image:image><image:loc>https://shop.test/photo</image:loc></image:image></url>
                <url><loc><![CDATA[https://shop.test/gone]]></loc></url><url><loc>https://shop.test/feed</loc></url>
                <url><loc>https://shop.test/log-out</loc></url></urlset>"#;
            packed.write_all(pages.as_bytes()).unwrap();
            packed.finish().unwrap().into_response()
        }
        "/list" => html("<button>Filter</button>"),
        "/feed" => ([("content-type", "text/xml")], "<urlset/>").into_response(),
        _ => (StatusCode::NOT_FOUND, "{}").into_response(),
    });
    let sandbox = Sandbox::new();
    let ran = sandbox
        .bench(&format!("capture {} --sitemap --tabs 1 {SMALL}", site.origin))
        .exits(3)
        .says("it lists pages of https://shop.test, which are taken from")
        .says("/gone at 400x300, light: it answered with HTTP 404")
        .says("/feed at 400x300, light: it is XML or a list, not a page; add --sitemap");
    assert_eq!(scenes(&sandbox), ["list"]);
    assert_eq!(site.requests_with("/list"), ["GET /list?tab=open&key=secret"]);
    assert_eq!([site.requests_with("log-out"), site.requests_with("photo")], [[""; 0]; 2]);
    assert!(!(ran.stderr + &sandbox.read("made/corpus.json")).contains("secret"));
}

/// The index, the classes and the phases are those of a build of Storybook 9.
#[test]
fn a_built_storybook_gives_a_scene_for_each_story() {
    let sandbox = Sandbox::new();
    let entry = |id: &str, kind: &str| {
        (id.to_owned(), json!({ "id": id, "type": kind, "title": "Parts", "name": id }))
    };
    let kinds = [("p--docs", "docs"), ("p--delete", "story"), ("p--badge", "story"), ("p--faulty", "story")];
    let entries = serde_json::Map::from_iter(kinds.map(|(id, kind)| entry(id, kind)));
    sandbox.write("built/index.json", json!({ "v": 5, "entries": entries }).to_string());
    sandbox.write(
        "built/iframe.html",
        "<body><p class=sb-errordisplay id=error-message hidden>No data<main></main><script type=module src=a.js></script>",
    );
    sandbox.write(
        "built/a.js",
        r#"const id = new URLSearchParams(location.search).get("id");
        const { currentRender } = (window.__STORYBOOK_PREVIEW__ = { currentRender: { phase: "playing" } });
        document.body.className = id === "p--faulty" ? "sb-show-errordisplay" : "sb-show-main";
        setTimeout(() => {
          document.querySelector("main").innerHTML = id === "p--badge" ? "Paid in full" : "<button>Delete</button>";
          currentRender.phase = "finished";
        }, 1500);"#,
    );
    sandbox.bench("capture built --out made").exits(2).says("add --storybook");
    sandbox
        .bench("capture built --storybook --viewport 400x300 --defects 1 --out made")
        .exits(3)
        .says("the story Parts: p--faulty at 400x300, light: it did not render: No data");
    assert_eq!(scenes(&sandbox), ["p-badge", "p-delete"]);
    assert!(instructions(&sandbox, "p-delete").contains("Delete"));
}

#[test]
fn what_is_no_page_list_or_state_is_refused_with_what_to_do() {
    let sandbox = Sandbox::new();
    let state = |rest: &str| format!("[[state]]\nname = \"a\"\n{rest}");
    for (file, contents) in [
        ("a.html", "<button>Go</button>".into()),
        ("trace.zip", "PK\x03\x04".into()),
        ("shot", "GIF89a".into()),
        ("sitemap.xml", "<urlset>\n<url><loc>/orders</loc></url></urlset>".into()),
        ("cut.xml", "<urlset><url>".into()),
        ("none.toml", state("steps = []")),
        ("key.toml", state("steps = [{ click = { txet = \"Go\" } }]")),
        ("two.toml", state("[[state.steps]]\nclick = \"a\"\nhover = \"a\"")),
    ] {
        sandbox.write(file, contents);
    }
    for (arguments, cause) in [
        ("trace.zip", "trace.zip: it is a zip file, not a page; use `bench import playwright`"),
        ("shot", "shot: it is a picture, not a page"),
        ("sitemap.xml", "add --sitemap"),
        ("sitemap.xml --sitemap", "line 2 has no address"),
        ("cut.xml --sitemap", "it is cut short"),
        ("a.html --storybook", "cannot read the list of stories"),
        ("a.html --add", "made holds no corpus to add to"),
        ("a.html --steps none.toml", "none.toml:1: the state `a`: it has no steps"),
        ("a.html --steps key.toml", "key.toml:3: unknown key `txet`"),
        ("a.html --steps two.toml", "two.toml:3: the state `a`, step 1: a step does exactly one thing"),
    ] {
        sandbox.bench(&format!("capture {arguments} --out made")).exits(2).says(cause);
        assert!(!sandbox.path("made").exists());
    }
}
