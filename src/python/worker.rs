//! Work that asks models has a thread of its own, and the caller's thread serves it: that one calls the
//! functions, logs, and lets Python handle signals. So no signal is taken over, an event loop does
//! not matter, and a function sees its caller's thread-local state.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use futures_util::future::BoxFuture;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::raise;
use crate::operations::block_on;
use crate::route::{Keys, LocalModel, LocalReply};
use crate::text::{self, printable};

/// One interrupt often arrives twice, from a terminal and from a wrapper.
const ECHO: Duration = Duration::from_millis(500);
const BETWEEN_SIGNAL_CHECKS: Duration = Duration::from_millis(50);
/// Python's levels of logging.
pub const INFO: u8 = 20;
pub const WARNING: u8 = 30;

enum Message {
    Log(u8, String),
    /// A function's name, its request, and the way back for its reply and its time.
    Call(String, Vec<u8>, oneshot::Sender<(Vec<u8>, Duration)>),
}

struct Function {
    name: String,
    caller: Sender<Message>,
}

impl LocalModel for Function {
    fn ask<'a>(&'a self, request: Vec<u8>, _: &'a CancellationToken) -> BoxFuture<'a, LocalReply> {
        let (back, reply) = oneshot::channel();
        let _ = self.caller.send(Message::Call(self.name.clone(), request, back));
        Box::pin(async {
            reply.await.map_or(LocalReply::Stopped, |(json, time)| LocalReply::Json(json, Some(time)))
        })
    }
}

/// The work's side of the two threads.
pub struct Worker {
    caller: Sender<Message>,
    /// No request starts, and those in flight are awaited.
    pub stop: CancellationToken,
    /// They are not awaited.
    abandon: CancellationToken,
}

pub fn arguments_of<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    serde_json::from_str(json)
        .map_err(anyhow::Error::from)
        .and_then(|value| text::from_value(&value))
        .map_err(raise)
}

/// `call(name, request)` gives a function's reply, and `log(level, text)` logs. Whatever either
/// raises, or a signal's handler, stops the work, and is raised once the replies in flight are stored.
pub fn serve<T: Send + 'static>(
    py: Python<'_>,
    call: &Bound<'_, PyAny>,
    log: &Bound<'_, PyAny>,
    work: impl FnOnce(&Worker) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let ((caller, mut messages), stop, abandon) =
        (mpsc::channel(), CancellationToken::new(), CancellationToken::new());
    let worker = Worker { caller, stop: stop.clone(), abandon: abandon.clone() };
    // The stack of a main thread, which is where the binary does this work.
    let thread = std::thread::Builder::new().stack_size(8 << 20).spawn(move || work(&worker))?;
    let mut interruption: Option<(PyErr, Instant)> = None;
    loop {
        let inbox = &mut messages;
        let served = match py.detach(move || inbox.recv_timeout(BETWEEN_SIGNAL_CHECKS)) {
            Ok(Message::Log(level, text)) => log.call1((level, printable(&text))).map(drop),
            Ok(Message::Call(..)) if stop.is_cancelled() => Ok(()),
            Ok(Message::Call(name, request, back)) => {
                let began = Instant::now();
                let reply = call.call1((name, request)).and_then(|reply| reply.extract());
                // Before `back` is dropped, or the run would go on to its next trial.
                reply.inspect_err(|_| stop.cancel()).map(|reply| drop(back.send((reply, began.elapsed()))))
            }
            Err(RecvTimeoutError::Timeout) if !thread.is_finished() => Ok(()),
            Err(_) => break,
        };
        match (served.and_then(|()| py.check_signals()), &interruption) {
            (Err(error), None) => {
                stop.cancel();
                interruption = Some((error, Instant::now()));
            }
            (Err(_), Some((_, first))) if first.elapsed() > ECHO => abandon.cancel(),
            _ => {}
        }
    }
    let finished = py.detach(|| thread.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    interruption.map_or_else(|| finished.map_err(raise), |(error, _)| Err(error))
}

impl Worker {
    pub fn log(&self, level: u8, text: &str) {
        let _ = self.caller.send(Message::Log(level, text.into()));
    }

    /// With these keys, the routes in `functions` are answered by the caller.
    pub fn keys(&self, allowed_hosts: &[String], allows_commands: bool, functions: &toml::Table) -> Keys {
        let mut keys = Keys::load(allowed_hosts);
        keys.allows_commands = allows_commands;
        for name in functions.keys() {
            let function = Function { name: name.clone(), caller: self.caller.clone() };
            keys.functions.insert(name.clone(), Arc::new(function));
        }
        keys
    }

    /// Waits for the asking to end, unless it is abandoned.
    pub fn finish<T>(&self, asking: impl Future<Output = Result<T>>) -> Result<T> {
        block_on(async {
            tokio::select! {
                asked = asking => asked,
                () = self.until_abandoned() => Err(anyhow!("interrupted")),
            }
        })
    }

    async fn until_abandoned(&self) {
        self.stop.cancelled().await;
        tokio::time::sleep(ECHO).await;
        self.log(WARNING, "Waiting for the replies in flight. Press Ctrl-C again to quit now and lose them.");
        self.abandon.cancelled().await
    }
}
