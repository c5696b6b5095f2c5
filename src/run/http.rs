//! One HTTP exchange: timed, bounded, and never repeated or redirected.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use bytes::Bytes;
use http_body::{Frame, SizeHint};
use reqwest::header::{HeaderMap, SERVER};
use reqwest::{Client, RequestBuilder};

use crate::journal::{Attempt, Body};
use crate::protocol::{self, Cause, Encoded, Fault, Limits, Protocol};
use crate::route::{Credentials, Route};
use crate::text::excerpt;

/// Sixteen times what 128,000 output tokens take.
pub const MAX_REPLY_BYTES: usize = 8 << 20;

/// Proxies and certificates come from the usual variables and the system's store.
pub fn client<'a>(routes: impl IntoIterator<Item = &'a Route>) -> Result<Client> {
    let routes: Vec<&Route> = routes.into_iter().collect();
    let mut builder = crate::http_client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        // Under the five seconds after which uvicorn and Node hang up, which would cost a retry.
        .pool_idle_timeout(Duration::from_secs(4))
        .connect_timeout(Duration::from_secs(20));
    if routes.iter().map(|route| route.paced.concurrency).sum::<usize>() > super::sockets::most() {
        // An idle connection would hold a file that a request needs.
        builder = builder.pool_max_idle_per_host(0);
    }
    let has_tls_proxy = ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"]
        .iter()
        .any(|name| std::env::var(name).is_ok_and(|url| url.starts_with("https:")));
    if !has_tls_proxy && !routes.iter().any(|route| route.sent.base_url.starts_with("https:")) {
        // Loading the system's certificates would be most of a short run's time.
        builder = builder.tls_certs_only([]);
    }
    builder.build().context("cannot set up HTTP; check SSL_CERT_FILE and the proxy variables")
}

/// A response, as far as it came.
#[derive(Default)]
pub struct Response {
    pub status: Option<u16>,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    pub fault: Option<Fault>,
    was_suspended: bool,
}

impl Response {
    pub fn server(&self, secrets: &[String]) -> Option<String> {
        Some(excerpt(&protocol::redact(self.headers.get(SERVER)?.to_str().ok()?, secrets), 80))
    }
}

pub async fn exchange(request: RequestBuilder, limit: Duration, secrets: &[String]) -> Response {
    exchange_up_to(MAX_REPLY_BYTES, request, limit, secrets).await
}

pub async fn exchange_up_to(
    most_bytes: usize,
    request: RequestBuilder,
    limit: Duration,
    secrets: &[String],
) -> Response {
    let mut response = Response::default();
    let describe = |error: reqwest::Error| {
        protocol::redact(&format!("{:#}", anyhow::Error::new(error.without_url())), secrets)
    };
    let receive = async {
        let mut arriving = request.send().await.map_err(|error| {
            (if error.is_connect() { Cause::Unreachable } else { Cause::Network }, describe(error))
        })?;
        response.status = Some(arriving.status().as_u16());
        response.headers = std::mem::take(arriving.headers_mut());
        while let Some(chunk) =
            arriving.chunk().await.map_err(|error| (Cause::CutOffBody, describe(error)))?
        {
            if response.body.len() + chunk.len() > most_bytes {
                return Err((
                    Cause::EndlessBody,
                    format!("the body is over the limit of {} MiB", most_bytes >> 20),
                ));
            }
            response.body.extend_from_slice(&chunk);
        }
        Ok(())
    };
    let (received, was_suspended) = within_waking_time(limit, receive).await;
    let timed_out = || Err((Cause::Timeout, format!("no whole reply within {} s", limit.as_secs_f64())));
    let fault = received.unwrap_or_else(timed_out).err().map(|(cause, message)| Fault { cause, message });
    Response { fault, was_suspended, ..response }
}

/// A time-out that counts only the time in which this process ran, so that a reply which came while
/// it was suspended is read. Also says whether it was suspended.
pub async fn within_waking_time<T>(mut left: Duration, work: impl Future<Output = T>) -> (Option<T>, bool) {
    let (mut work, mut was_suspended) = (std::pin::pin!(work), false);
    while !left.is_zero() {
        let (slice, began) = (left.min(Duration::from_secs(1)), Instant::now());
        let done = tokio::time::timeout(slice, &mut work).await.ok();
        let late = began.elapsed().saturating_sub(slice);
        was_suspended |= late > Duration::from_secs(1);
        if done.is_some() {
            return (done, was_suspended);
        } else if late < Duration::from_millis(100) {
            left -= slice;
        }
    }
    (None, was_suspended)
}

/// The status of a request that costs nothing; `None` if no response comes.
pub async fn ping(client: &Client, route: &Route, credentials: &Credentials) -> Option<u16> {
    let (url, headers) =
        protocol::list_models(route.sent.protocol?, &route.sent, credentials.key.as_deref()).ok()?;
    let _socket = super::sockets::take().await;
    let request = client.get(url).headers(headers).headers(credentials.headers.clone());
    exchange(request, Duration::from_secs(10), &[]).await.status
}

/// Posts a request, and reads what came back into an attempt.
pub async fn attempt(
    client: &Client,
    wire: Protocol,
    route: &Route,
    credentials: &Credentials,
    encoded: &Encoded,
) -> (Attempt, Limits) {
    let first_byte = Arc::new(OnceLock::new());
    let body = Pieces { pieces: encoded.body.iter().cloned().collect(), first_byte: Arc::clone(&first_byte) };
    let request = client
        .post(&encoded.url)
        .headers(encoded.headers.clone())
        .headers(credentials.headers.clone())
        .body(reqwest::Body::wrap(body));
    let at = jiff::Timestamp::now();
    let mut response =
        exchange(request, Duration::from_secs_f64(route.paced.timeout_seconds), &credentials.secrets).await;
    let latency_s = first_byte.get().map(|sent: &Instant| sent.elapsed().as_micros() as f64 / 1e6);
    let mut attempt = Attempt {
        at,
        status: response.status,
        latency_s: latency_s.filter(|_| !response.was_suspended),
        was_suspended: response.was_suspended,
        server: response.server(&credentials.secrets),
        ..Attempt::default()
    };
    let Some(status) = response.status else {
        return (Attempt { fault: response.fault, ..attempt }, Limits::default());
    };
    if response.fault.as_ref().is_some_and(|fault| fault.cause == Cause::EndlessBody) {
        response.body.truncate(4096);
    }
    let decoded = protocol::decode(wire, status, &response.headers, &response.body, &credentials.secrets);
    match (decoded.result, response.fault) {
        // A reply that is whole was paid for, even if the connection then broke.
        (Ok(reply), _) => attempt.reply = Some(reply),
        (Err(_), Some(broken)) if status < 300 => attempt.fault = Some(broken),
        (Err(fault), _) => attempt.fault = Some(fault),
    }
    attempt.server = match (attempt.server, decoded.server) {
        (Some(software), Some(version)) if !version.starts_with(&software) => {
            Some(format!("{software} {version}"))
        }
        (software, version) => version.or(software),
    };
    (
        Attempt {
            usage: decoded.usage,
            tier: decoded.tier.or(route.sent.service_tier),
            reported_usd: decoded.cost,
            body: Body::of(&decoded.body),
            ..attempt
        },
        decoded.limits,
    )
}

/// A body that is sent from its shared pieces, and notes when the connection first asks for one:
/// latency starts there, after any connecting and queueing.
struct Pieces {
    pieces: VecDeque<Bytes>,
    first_byte: Arc<OnceLock<Instant>>,
}

impl http_body::Body for Pieces {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        self.first_byte.get_or_init(Instant::now);
        Poll::Ready(self.pieces.pop_front().map(|piece| Ok(Frame::data(piece))))
    }

    fn is_end_stream(&self) -> bool {
        self.pieces.is_empty()
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.pieces.iter().map(|piece| piece.len() as u64).sum())
    }
}
