//! Ctrl-C, the signal by which Slurm and Kubernetes ask a job to end, and a terminal that closes.

use std::time::Duration;

use anyhow::Result;
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream, SelectAll};
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::output::note;
use super::{Exit, block_on};

/// One interrupt often arrives twice: a closing terminal and its shell both hang up, and a wrapper
/// such as `timeout` signals both its child and the child's group.
const ECHO: Duration = Duration::from_millis(500);

type Signal = BoxStream<'static, ()>;

/// A listener as a stream, if it could be set up. Each signal of Windows has a type of its own.
macro_rules! signal {
    ($listener:expr) => {
        $listener.ok().map(|mut heard| stream::poll_fn(move |task| heard.poll_recv(task)).boxed())
    };
}

#[cfg(unix)]
fn signals() -> impl Iterator<Item = Signal> {
    use std::io::{IsTerminal, stderr};

    use tokio::signal::unix::{SignalKind, signal};

    // Under `nohup` a hang-up must stay ignored, and there standard error is no terminal.
    let hang_up = stderr().is_terminal().then(SignalKind::hangup);
    let kinds = [SignalKind::interrupt(), SignalKind::terminate()].into_iter().chain(hang_up);
    kinds.filter_map(|kind| signal!(signal(kind)))
}

#[cfg(windows)]
fn signals() -> impl Iterator<Item = Signal> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};

    let kinds = [signal!(ctrl_c()), signal!(ctrl_break()), signal!(ctrl_close()), signal!(ctrl_shutdown())];
    kinds.into_iter().flatten()
}

pub struct Interrupts(SelectAll<Signal>);

impl Interrupts {
    /// From here on these signals no longer end the process.
    pub fn listen() -> Self {
        Self(signals().collect())
    }

    async fn next(&mut self) {
        if self.0.next().await.is_none() {
            std::future::pending().await
        }
    }

    /// The first interrupt cancels `stop` and calls `tell`. The second ends the wait.
    pub async fn twice(mut self, stop: &CancellationToken, tell: impl FnOnce()) {
        self.next().await;
        stop.cancel();
        let _ = timeout(ECHO, self.0.by_ref().count()).await;
        tell();
        self.next().await;
    }
}

/// Runs work that owns a browser. On Ctrl-C or SIGTERM the work is dropped, which closes the
/// browser and removes what was half written, and the result is `None`.
pub fn until_interrupted<T>(work: impl Future<Output = Result<T>>) -> Result<Option<T>> {
    block_on(async {
        let mut interrupts = Interrupts::listen();
        tokio::select! {
            biased;
            () = interrupts.next() => {}
            result = work => return result.map(Some),
        }
        note("Interrupted; nothing was written.");
        Ok(None)
    })
}

/// While it lives, an interrupt ends the process again. A listener cannot be taken back, so work
/// that follows one would otherwise be deaf to Ctrl-C.
pub struct EndProcess(#[expect(dead_code, reason = "dropping it stops the thread")] DropGuard);

impl EndProcess {
    pub fn from_now() -> Self {
        let over = CancellationToken::new();
        let guard = over.clone().drop_guard();
        let wait = async move { Ok(over.run_until_cancelled(Interrupts::listen().next()).await) };
        std::thread::spawn(|| {
            if let Ok(Some(())) = block_on(wait) {
                std::process::exit(Exit::Interrupted as i32);
            }
        });
        Self(guard)
    }
}
