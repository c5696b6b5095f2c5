//! A model that is a program: it reads a request from each line, and writes a reply to each.

mod process;

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::future::BoxFuture;
use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio_util::sync::CancellationToken;

use super::http::within_waking_time;
use crate::files;
use crate::protocol::{self, Cause};
use crate::route::{Credentials, LocalModel, LocalReply, Route};
use crate::text::excerpt;
use process::{Process, read_line};

const START_TIMEOUT_SECONDS: f64 = 600.0;

pub struct Command {
    program: PathBuf,
    arguments: Vec<String>,
    folder: PathBuf,
    /// The route's `api_key_env`, which may come from `.env`.
    key: Option<(String, String)>,
    secrets: Vec<String>,
    timeout: Duration,
    start_timeout: Duration,
    /// How long its first process took to be ready, or to answer.
    first_start: OnceLock<Duration>,
    idle: Mutex<Vec<Process>>,
}

impl Command {
    pub fn new(words: &[String], route: &Route, credentials: &Credentials) -> Result<Self> {
        let (program, folder) = files::find_program(&words[0], &route.folder)?;
        let start_timeout = route.paced.start_timeout_seconds.unwrap_or(START_TIMEOUT_SECONDS);
        Ok(Self {
            program,
            arguments: words[1..].into(),
            folder,
            key: route.billed.api_key_env.clone().zip(credentials.key.clone()),
            secrets: credentials.secrets.clone(),
            timeout: Duration::from_secs_f64(route.paced.timeout_seconds),
            start_timeout: Duration::from_secs_f64(start_timeout),
            first_start: OnceLock::new(),
            idle: Mutex::default(),
        })
    }

    fn start(&self) -> std::io::Result<Process> {
        let mut command = tokio::process::Command::new(&self.program);
        // Python would otherwise hold its replies back in a buffer.
        command.args(&self.arguments).current_dir(&self.folder).env("PYTHONUNBUFFERED", "1");
        // On Windows it would also read the requests in a code page such as 1252, and garble prompts.
        command.env("PYTHONIOENCODING", "utf-8");
        command.envs(self.key.clone());
        Process::start(command)
    }

    async fn exchange(&self, process: &mut Process, request: &[u8], stop: &CancellationToken) -> LocalReply {
        process.requests += 1;
        let Process { input: Some(input), output, requests: id, .. } = process else {
            return LocalReply::Stopped;
        };
        let line = [format!("{{\"id\":{id},").as_bytes(), &request[1..], b"\n"].concat();
        let mut write = std::pin::pin!(async {
            // A process that does not read it will be found to have ended, or to hang.
            let _ = input.write_all(&line).await.and(input.flush().await);
            std::future::pending().await
        });
        let mut is_loading = *id == 1;
        loop {
            // A later process that takes far longer than the first is not loading.
            let load = self.first_start.get().map_or(self.start_timeout, |first| {
                self.start_timeout.min(*first * 5 + Duration::from_secs(2))
            });
            let (limit, began) =
                (self.timeout + if is_loading { load } else { Duration::ZERO }, Instant::now());
            let (line, was_suspended) = tokio::select! {
                biased;
                read = within_waking_time(limit, read_line(output)) => read,
                () = stop.cancelled(), if is_loading => return LocalReply::Stopped,
                never = &mut write => never,
            };
            let line = match line {
                Some(line) if !line.is_empty() => line,
                Some(_) => return LocalReply::Failed(Cause::Crash, "the program ended".into()),
                None => {
                    let since = if is_loading { " of its start" } else { "" };
                    let message =
                        format!("the program gave no reply within {:.1} s{since}", limit.as_secs_f64());
                    return LocalReply::Failed(Cause::Hang, message);
                }
            };
            let said = protocol::parse(&String::from_utf8_lossy(&line)).unwrap_or(Value::Null);
            let is_reply = said["id"] == *id && (said["text"].is_string() || !said["error"].is_null());
            let is_ready = is_loading && said["ready"] == true;
            if !is_reply && !is_ready {
                // Redacted before it is cut, since a cut could leave the start of a key.
                let text = excerpt(&protocol::redact(&String::from_utf8_lossy(&line), &self.secrets), 200);
                let message = format!("the program wrote `{text}` in place of {{\"id\": {id}, \"text\": …}}");
                return LocalReply::Failed(Cause::StrayOutput, message);
            }
            self.first_start.get_or_init(|| began.elapsed());
            if is_reply {
                return LocalReply::Json(line, (!is_loading && !was_suspended).then(|| began.elapsed()));
            }
            is_loading = false;
        }
    }
}

impl LocalModel for Command {
    fn ask<'a>(&'a self, request: Vec<u8>, stop: &'a CancellationToken) -> BoxFuture<'a, LocalReply> {
        Box::pin(async move {
            let idle = self.idle.lock().ok().and_then(|mut idle| idle.pop());
            // One that ended after its last reply has failed no trial.
            let idle = idle.and_then(|mut process| (!process.has_ended()).then_some(process));
            let mut process = match idle.map_or_else(|| self.start(), Ok) {
                Ok(process) => process,
                Err(error) => {
                    return LocalReply::Failed(Cause::Crash, format!("the program cannot start: {error}"));
                }
            };
            match self.exchange(&mut process, &request, stop).await {
                LocalReply::Failed(cause, message) => {
                    let ending = process.ending(cause == Cause::Crash, &self.secrets).await;
                    LocalReply::Failed(cause, message + &ending)
                }
                reply => {
                    if let (LocalReply::Json(..), Ok(mut idle)) = (&reply, self.idle.lock()) {
                        idle.push(process);
                    }
                    reply
                }
            }
        })
    }
}

impl Drop for Command {
    /// Gives idle processes a moment to end by themselves, once their input has.
    fn drop(&mut self) {
        let (Ok(idle), began) = (self.idle.get_mut(), Instant::now()) else { return };
        idle.iter_mut().for_each(|process| process.input = None);
        while began.elapsed() < Duration::from_secs(2) && !idle.iter_mut().all(Process::has_ended) {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}
