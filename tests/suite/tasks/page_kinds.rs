//! Pages that are hard on a harness: frames, shadow roots, service workers, and echoes of the password.

use std::sync::{Arc, Mutex};

use axum::http::Method;
use axum::response::IntoResponse;
use serde_json::Value;

use super::assert_in_no_file;
use super::model::{bare, click, fill, scripted};
use super::portal::{page, serve};
use crate::support::{Ran, Sandbox, Server};

fn agent(url: &str, actions: Vec<Value>, policy: &str, password: &str) -> (Sandbox, Server, Ran) {
    let (sandbox, server) = (Sandbox::new(), scripted(actions));
    sandbox.edition("agent", &server.route("m", "openai-chat"));
    sandbox.write("policy.toml", policy);
    let arguments =
        format!("agent --edition e.toml --route m --policy policy.toml --out trace --url {url} Go");
    let mut command = sandbox.command(&Vec::from_iter(arguments.split(' ')));
    let ran = Ran::from(command.env("BENCH_SITE_PASSWORD", password).output().unwrap()).exits(0);
    (sandbox, server, ran)
}

/// Every place has a fixed size, so that two passwords leave the same picture if both are hidden.
const ECHOES: &str = r#"<style>div, iframe, input, select, textarea { display: block; width: 600px; height: 40px; overflow: hidden }
#styled::after { content: "SECRET" } .loud { text-transform: uppercase; opacity: 1 !important }</style>
<p>Welcome back</p><div>It is SECRET.</div><div><b>HEAD</b><i>TAIL</i></div><div class="loud">SECRET</div><div id="styled"></div>
<div><template shadowrootmode="closed"><span>SECRET</span><input value="SECRET"></template></div>
<div><template shadowrootmode="closed">SECRET</template></div>
<div><template shadowrootmode="closed"><slot></slot></template>SECRET</div>
<iframe srcdoc="<p>SECRET</p>"></iframe><iframe sandbox srcdoc="<p>SECRET</p>"></iframe><iframe src="OTHER/?SECRET"></iframe>
<select><option>SECRET</select><textarea>SECRET</textarea><div id="redrawn"></div>
<form><input name="animate" hidden><input name="childNodes" hidden>SECRET</form>
<script>alert("SECRET"); document.title = "SECRET"; redrawn.textContent = "SECRET".trim()</script>"#;

#[test]
fn no_echo_of_the_password_reaches_a_request_a_picture_or_a_file() {
    let pictures = |password: &'static str, telling: [&str; 2]| {
        let (_other, other) = serve(move |_, _, _, _| page(password));
        let other = other.replace("127.0.0.1", "localhost");
        let policy = format!("origins = [\"{other}\"]");
        let (_site, site) = serve(move |_, _, _, _| {
            let (head, tail) = password.split_at(4);
            page(
                &ECHOES
                    .replace("SECRET", password)
                    .replace("HEAD", head)
                    .replace("TAIL", tail)
                    .replace("OTHER", &other),
            )
        });
        let (sandbox, server, ran) = agent(&site, vec![bare("screenshot")], &policy, password);
        assert!(server.requests()[0].prompt().contains("It is [hidden]"));
        for part in telling.into_iter().flat_map(|part| [part.to_owned(), part.to_uppercase()]) {
            assert!(
                server.requests().iter().all(|request| !request.prompt().contains(&part)),
                "{}",
                server.requests()[0].prompt()
            );
            assert!(!ran.stdout.contains(&part) && !ran.stderr.contains(&part));
            assert_in_no_file(&sandbox.path("trace"), &part);
        }
        server.requests()[1].pngs().remove(0)
    };
    assert!(
        pictures("quinces  marmot ", ["quin", "marmot"]) == pictures("walnuts zebras", ["waln", "zebras"])
    );
}

#[test]
fn the_tree_has_frames_and_their_controls_work() {
    let (_site, site) = serve(|_, uri, _, _| match uri.path() {
        "/" => page(
            "<h1>Outer</h1><div style='height: 900px'></div><iframe src=/middle title=Editor style='margin: 50px; padding: 20px; width: 500px; height: 300px'></iframe>",
        ),
        "/middle" => page("<p>Middle</p><iframe src=/inner style='margin-left: 90px'></iframe>"),
        _ => page(
            "<input aria-label=Note><button onclick='top.document.title = `Saved ${previousSibling.value}`'>Save</button>",
        ),
    });
    let (_, server, _) = agent(&site, vec![fill("textbox", "Note", "milk"), click("button", "Save")], "", "");
    let told = server.requests()[2].prompt();
    assert!(
        told.contains("iframe \"Editor\"\n  text \"Middle\"") && told.contains("page \"Saved milk\""),
        "{told}"
    );
}

#[test]
fn a_service_worker_starts_and_meets_the_guard() {
    let writes = Arc::<Mutex<usize>>::default();
    let noted = Arc::clone(&writes);
    let (_site, site) = serve(move |method, uri, _, _| {
        *noted.lock().unwrap() += usize::from(method != Method::GET);
        let worker =
            "oninstall = (event) => event.waitUntil(fetch('/wipe', { method: 'POST' }).catch(() => {}));
            onactivate = (event) => event.waitUntil(clients.claim());
            onfetch = (event) => event.respondWith(fetch(event.request));";
        match uri.path() {
            "/worker.js" => ([("content-type", "text/javascript")], worker).into_response(),
            _ => page("<h1>Loading</h1><form method=post action=/wipe><button>Wipe</button></form><script>navigator.serviceWorker.register('/worker.js');
                navigator.serviceWorker.ready.then(() => document.querySelector('h1').innerText = 'Ready');
                new WebSocket(`ws://${location.host}/live`)</script>"),
        }
    });
    let actions = || vec![bare("wait"), bare("read_page"), click("button", "Wipe")];
    let (sandbox, server, ran) = agent(&site, actions(), "", "");
    assert!(server.requests()[2].prompt().contains("heading \"Ready\""));
    assert_eq!((*writes.lock().unwrap(), &sandbox.steps("trace")[2]["status"]), (0, &"refused".into()));
    assert!(!ran.says("a WebSocket needs `sockets = true`").stderr.contains("forbids"));
    agent(&site, Vec::new(), "sockets = true", "").2.says("writes through a WebSocket are neither confirmed");
}
