//! A small site with a login, a list of groups, a reset, and switches that break it.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{Html, IntoResponse, Redirect, Response};
use tokio::runtime::Runtime;

use crate::support::serve_app;

pub const PASSWORD: &str = "fig  tree-77 ";
pub const SESSION: &str = "4f9c2e7a1b8d43d6a0c5";

const LOGIN: &str = r#"<form method="post" action="/login"><input name="user"><input name="pass" type="password">
<button>Sign in</button></form>"#;
const FORM: &str = r#"<form method="post" action="/groups/add"><input name="name" aria-label="Name">
<button>Add</button></form>"#;

#[derive(Default)]
pub struct State {
    pub groups: Vec<String>,
    /// Every request that is not a GET.
    pub writes: Vec<String>,
    pub reset_fails: bool,
    pub is_down: bool,
}

pub struct Portal {
    pub origin: String,
    pub state: Arc<Mutex<State>>,
    _server: Runtime,
}

impl Portal {
    pub fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = Arc::clone(&state);
        let (_server, origin) = serve(move |method, uri, headers, body| {
            answer(&mut shared.lock().unwrap(), method, uri, headers, body)
        });
        Self { origin, state, _server }
    }

    pub fn writes(&self) -> Vec<String> {
        std::mem::take(&mut self.state.lock().unwrap().writes)
    }
}

pub fn page(body: &str) -> Response {
    Html(format!("<!doctype html><title>Portal</title><link rel=icon href=data:,>{body}")).into_response()
}

fn answer(state: &mut State, method: &Method, uri: &Uri, headers: &HeaderMap, body: &str) -> Response {
    let field = |name| url::form_urlencoded::parse(body.as_bytes()).find(|(key, _)| key == name).unwrap().1;
    let cookie = headers.get("cookie").map_or("", |cookie| cookie.to_str().unwrap());
    state.writes.extend((method != Method::GET).then(|| uri.path().to_owned()));
    match (method.as_str(), uri.path()) {
        _ if state.is_down => StatusCode::SERVICE_UNAVAILABLE.into_response(),
        ("POST", "/test/reset") if state.reset_fails => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        ("POST", "/test/reset") => {
            state.groups.clear();
            StatusCode::NO_CONTENT.into_response()
        }
        ("POST", "/login") if field("pass") == PASSWORD => {
            ([("set-cookie", format!("session={SESSION}"))], Redirect::to("/")).into_response()
        }
        (_, "/login") => page(LOGIN),
        _ if !cookie.contains(SESSION) => Redirect::to("/login").into_response(),
        (_, "/") => page(&format!(
            "<h1>Home</h1><p>Order 7 is due on Friday.</p><p>{cookie}</p><a href=/groups>Groups</a>"
        )),
        ("POST", "/groups/add") => {
            state.groups.push(field("name").into());
            Redirect::to("/groups").into_response()
        }
        (_, "/groups" | "/audit") => {
            page(&format!("<ul><li>Staff<li>{}</ul>{FORM}", state.groups.join("<li>")))
        }
        _ => (StatusCode::NOT_FOUND, page("No such page")).into_response(),
    }
}

/// Serves until the runtime is dropped. Also gives the origin.
pub fn serve(
    answer: impl Fn(&Method, &Uri, &HeaderMap, &str) -> Response + Clone + Send + Sync + 'static,
) -> (Runtime, String) {
    let handler = move |method: Method, uri: Uri, headers: HeaderMap, body: String| async move {
        answer(&method, &uri, &headers, &body)
    };
    serve_app(Router::new().fallback(handler))
}
