//! A scripted provider on loopback. It speaks raw HTTP, so that it can also speak it badly.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use base64::Engine;
use serde_json::{Value, json};

/// A POST that the server got.
#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub body: Arc<Value>,
    pub at: Instant,
}

impl Request {
    pub fn model(&self) -> &str {
        let in_path = || self.path.rsplit('/').next().unwrap().split(':').next().unwrap();
        self.body["model"].as_str().unwrap_or_else(in_path)
    }

    /// Every text that the model is shown, in order.
    pub fn prompt(&self) -> String {
        strings(&self.body, &["text", "content", "system", "instructions"]).join("\n")
    }

    pub fn pngs(&self) -> Vec<Vec<u8>> {
        let decode = |text: &str| {
            base64::engine::general_purpose::STANDARD
                .decode(text.trim_start_matches("data:image/png;base64,"))
                .unwrap()
        };
        strings(&self.body, &["url", "image_url", "data"]).into_iter().map(decode).collect()
    }

    /// A 200 in this request's protocol, for 1,000 input and 100 output tokens.
    pub fn answer(&self, text: &str) -> Response {
        let model = self.model();
        let body = if self.path.ends_with("/chat/completions") {
            json!({
                "id": "chatcmpl-generation123456", "model": model,
                "choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100},
            })
        } else if self.path.ends_with("/responses") {
            json!({
                "id": "resp_generation123456", "model": model, "status": "completed",
                "output": [{"id": "msg_generation123456", "type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}],
                "usage": {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100},
            })
        } else if self.path.ends_with("/messages") {
            json!({
                "id": "msg_generation123456", "type": "message", "role": "assistant", "model": model,
                "content": [{"type": "text", "text": text}], "stop_reason": "end_turn",
                "usage": {"input_tokens": 1000, "output_tokens": 100},
            })
        } else {
            json!({
                "responseId": "generation123456", "modelVersion": model,
                "candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}],
                "usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 100, "totalTokenCount": 1100},
            })
        };
        Response::json(200, &body)
    }
}

fn strings<'a>(value: &'a Value, keys: &[&str]) -> Vec<&'a str> {
    match value {
        Value::Array(items) => items.iter().flat_map(|item| strings(item, keys)).collect(),
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(key, field)| match field.as_str() {
                Some(text) if keys.contains(&key.as_str()) => vec![text],
                _ => strings(field, keys),
            })
            .collect(),
        _ => Vec::new(),
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Delivery {
    Whole,
    /// The connection closes before any reply.
    Reset,
    /// It closes halfway through the body.
    CutOff,
    Endless,
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
    pub delay: Duration,
    pub delivery: Delivery,
}

impl Response {
    pub fn text(status: u16, body: &str) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: body.into(),
            delay: Duration::ZERO,
            delivery: Delivery::Whole,
        }
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::text(status, &body.to_string())
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, &json!({"error": {"message": message}}))
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.into(), value.to_string()));
        self
    }

    pub fn after(self, milliseconds: u64) -> Self {
        Self { delay: Duration::from_millis(milliseconds), ..self }
    }

    pub fn delivered(self, delivery: Delivery) -> Self {
        Self { delivery, ..self }
    }

    pub fn edit(self, change: impl FnOnce(&mut Value)) -> Self {
        let mut body = serde_json::from_str(&self.body).unwrap();
        change(&mut body);
        Self { body: body.to_string(), ..self }
    }
}

type Script = dyn Fn(&Request) -> Response + Send + Sync;

struct State {
    script: Box<Script>,
    scripts_gets: bool,
    requests: Mutex<Vec<Request>>,
    models: Mutex<Response>,
    gets: Mutex<usize>,
    closed_until: Mutex<Instant>,
}

impl State {
    fn closed_for(&self) -> Option<Duration> {
        self.closed_until.lock().unwrap().checked_duration_since(Instant::now())
    }
}

pub struct Server {
    pub origin: String,
    state: Arc<State>,
}

impl Server {
    /// Has no model list until `lists` gives it one.
    pub fn start(script: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        Self::with(Box::new(script), false)
    }

    /// The script also answers each GET, whose body is null. A body that is not JSON is a string.
    pub fn scripting_gets(script: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        Self::with(Box::new(script), true)
    }

    fn with(script: Box<Script>, scripts_gets: bool) -> Self {
        let mut listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let origin = format!("http://{address}");
        let state = Arc::new(State {
            script,
            scripts_gets,
            requests: Mutex::default(),
            models: Mutex::new(Response::error(404, "no such page")),
            gets: Mutex::default(),
            closed_until: Mutex::new(Instant::now()),
        });
        let shared = Arc::clone(&state);
        thread::spawn(move || {
            loop {
                let Ok((stream, _)) = listener.accept() else { continue };
                if let Some(left) = shared.closed_for() {
                    drop((stream, listener));
                    thread::sleep(left);
                    listener =
                        std::iter::repeat_with(|| TcpListener::bind(address)).find_map(Result::ok).unwrap();
                    continue;
                }
                let state = Arc::clone(&shared);
                thread::spawn(move || serve(&stream, &state));
            }
        });
        Self { origin, state }
    }

    /// Closes its port, and each open connection at its next request.
    pub fn refuse_connections_for(&self, length: Duration) {
        *self.state.closed_until.lock().unwrap() = Instant::now() + length;
    }

    pub fn lists(&self, models: Response) {
        *self.state.models.lock().unwrap() = models;
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.requests.lock().unwrap().clone()
    }

    pub fn count(&self) -> usize {
        self.state.requests.lock().unwrap().len()
    }

    /// Not even asked for its models.
    pub fn is_untouched(&self) -> bool {
        self.count() + *self.state.gets.lock().unwrap() == 0
    }

    /// Waits until so many requests have come.
    pub fn wait_for(&self, count: usize) {
        let deadline = Instant::now() + Duration::from_secs(120);
        while self.count() < count {
            assert!(Instant::now() < deadline, "only {} of {count} requests came", self.count());
            thread::sleep(Duration::from_millis(2));
        }
    }

    /// A route's table whose model has the route's name. More keys may be appended.
    pub fn route(&self, name: &str, protocol: &str) -> String {
        format!(
            "[route.\"{name}\"]\nprotocol = \"{protocol}\"\nbase_url = \"{}/v1\"\nmodel = \"{name}\"\n",
            self.origin
        )
    }
}

fn serve(mut stream: &TcpStream, state: &State) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream);
    loop {
        let head: Vec<String> =
            reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let Some((first, headers)) = head.split_first().filter(|_| state.closed_for().is_none()) else {
            return Ok(());
        };
        let headers: BTreeMap<String, String> = headers
            .iter()
            .filter_map(|line| line.split_once(": "))
            .map(|(name, value)| (name.to_lowercase(), value.into()))
            .collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body)?;
        let response = if first.starts_with("POST") || state.scripts_gets {
            let as_text = |_| json!((!body.is_empty()).then(|| String::from_utf8_lossy(&body)));
            let request = Request {
                path: first.split(' ').nth(1).unwrap().into(),
                headers,
                body: Arc::new(serde_json::from_slice(&body).unwrap_or_else(as_text)),
                at: Instant::now(),
            };
            state.requests.lock().unwrap().push(request.clone());
            (state.script)(&request)
        } else {
            *state.gets.lock().unwrap() += 1;
            if first.starts_with("GET /models") {
                Response::error(404, "no such page")
            } else {
                state.models.lock().unwrap().clone()
            }
        };
        thread::sleep(response.delay);
        let Response { status, body, .. } = &response;
        let headers: String =
            response.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let head = format!("HTTP/1.1 {status} Scripted\r\nx-request-id: req_request123456\r\n{headers}");
        let whole = format!("{head}content-length: {}\r\n\r\n{body}", body.len());
        match response.delivery {
            Delivery::Whole => stream.write_all(whole.as_bytes())?,
            Delivery::Reset => return Ok(()),
            Delivery::CutOff => return stream.write_all(&whole.as_bytes()[..whole.len() - body.len() / 2]),
            Delivery::Endless => {
                stream.write_all(format!("{head}\r\n").as_bytes())?;
                loop {
                    stream.write_all(&[b' '; 1 << 16])?;
                }
            }
        }
    }
}

/// An origin at which nothing listens: this test has just bound its port, and closed it again.
pub fn closed_origin() -> String {
    format!("http://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap())
}

/// Serves a web app on loopback until the runtime is dropped. Also gives its origin.
pub fn serve_app(app: axum::Router) -> (tokio::runtime::Runtime, String) {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(async { axum::serve(listener, app).await });
    (runtime, origin)
}
