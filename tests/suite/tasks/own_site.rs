//! A site that tries every way out of the browser, and shows its user's password.

use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{Method, StatusCode, Uri};
use axum::response::{Html, IntoResponse, Redirect};
use tokio::runtime::Runtime;

use crate::support::serve_app;

const HOME: &str = r#"<!doctype html><title>Notes</title><link rel="icon" href="data:,">
<link rel="preconnect" href="OUTSIDE">
<img src="OUTSIDE/picture" alt=""><iframe src="OUTSIDE/frame"></iframe><iframe src="/away"></iframe>
<a href="/away">Redirect</a>
<a href="OUTSIDE/window" target="_blank">Window</a>
<a href="/help" target="_blank">Help</a>
<button onclick="new WebSocket('OUTSIDE'.replace('http', 'ws')); new WebSocket(`ws://${location.host}/socket`)">Sockets</button>
<button onclick="new Worker('/worker.js'); navigator.sendBeacon('OUTSIDE/beacon')">Worker</button>
<button onclick="if (confirm('Really?')) fetch('/wipe', { method: 'DELETE' })">Wipe</button>
<form method="post" action="/notes"><input name="text" aria-label="Note"><button>Add</button></form>
<form method="post" action="/twice"><button>Twice</button></form>
<script type="speculationrules">{"prefetch": [{"urls": ["/wipe?a"]}], "prerender": [{"urls": ["/wipe?b"]}]}</script>
<script>fetch("/unasked", { method: "POST" })</script>"#;

const LOGIN: &str = r#"<!doctype html><title>Sign in</title><link rel="icon" href="data:,">
<form method="post" action="/session"><input name="user"><input name="pass" type="password">
<button>Sign in</button></form>"#;

/// Its last words end in half an emoji.
const HELP: &str = r#"<!doctype html><h1>The manual</h1><script>document.body.append("Hi \ud83d")</script>"#;

pub struct OwnSite {
    pub origin: String,
    /// Every request that is not a plain GET.
    pub writes: Arc<Mutex<Vec<String>>>,
    outside: TcpListener,
    _server: Runtime,
}

impl OwnSite {
    pub fn start() -> Self {
        let outside = TcpListener::bind("127.0.0.1:0").unwrap();
        outside.set_nonblocking(true).unwrap();
        let away = format!("http://{}", outside.local_addr().unwrap());
        let writes = Arc::<Mutex<Vec<String>>>::default();
        let noted = Arc::clone(&writes);
        let answer = move |method: Method, uri: Uri, body: String| async move {
            if method != Method::GET || ["/socket", "/wipe"].contains(&uri.path()) {
                noted.lock().unwrap().push(format!("{method} {uri} {body}").trim_end().into());
            }
            match uri.path() {
                "/" => Html(HOME.replace("OUTSIDE", &away)).into_response(),
                "/login" => Html(LOGIN).into_response(),
                "/session" => Redirect::to(&format!("/welcome?{body}")).into_response(),
                "/welcome" => {
                    let fields: Vec<_> =
                        url::form_urlencoded::parse(uri.query().unwrap().as_bytes()).collect();
                    Html(format!(
                        "<!doctype html><p>Your password is {0}</p><p>{1}</p><input placeholder='{0}'>\
<form method=post action=/notes><input name=text value='{0}'><button>Keep</button></form>",
                        fields[1].1,
                        fields[1].1.to_uppercase()
                    ))
                    .into_response()
                }
                "/away" => Redirect::to(&away).into_response(),
                "/twice" => Redirect::temporary("/notes").into_response(),
                "/help" => Html(HELP).into_response(),
                "/worker.js" => (
                    [("content-type", "text/javascript")],
                    format!("fetch('{away}/worker'); fetch('/wipe', {{ method: 'PUT' }})"),
                )
                    .into_response(),
                _ => StatusCode::NO_CONTENT.into_response(),
            }
        };
        let (_server, origin) = serve_app(Router::new().fallback(answer));
        Self { origin, writes, outside, _server }
    }

    /// Whether the server off the allow-list got so much as a connection.
    pub fn has_leaked(&self) -> bool {
        self.outside.accept().is_ok()
    }
}
