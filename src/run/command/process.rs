//! One process of a command. It ends when it is dropped, with whatever it has started.

use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::protocol;
use crate::run::http::MAX_REPLY_BYTES;

/// Of standard error, the bytes that are held and the characters that a message quotes.
const LOG_BYTES: usize = 16 << 10;
const LAST_WORDS: usize = 400;

pub struct Process {
    child: Child,
    pub input: Option<ChildStdin>,
    pub output: BufReader<ChildStdout>,
    pub requests: u64,
    log: JoinHandle<Vec<u8>>,
    group: Group,
}

/// A shell that kills its process group when its input closes, which happens however `bench` ends.
/// A group of its own also keeps the terminal's Ctrl-C from a program that owes a reply.
struct Group(Option<std::process::Child>);

impl Group {
    #[cfg(unix)]
    fn around(command: &mut Command) -> Self {
        use std::os::unix::process::CommandExt;

        let mut shell = std::process::Command::new("/bin/sh");
        shell.args(["-c", "read line; kill -s KILL 0"]).process_group(0);
        let shell = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
        command.process_group(shell.as_ref().map_or(0, |shell| shell.id().cast_signed()));
        Self(shell)
    }

    /// Windows has no such shell, so there the group only keeps Ctrl-C away.
    #[cfg(windows)]
    fn around(command: &mut Command) -> Self {
        command.creation_flags(0x200); // CREATE_NEW_PROCESS_GROUP
        Self(None)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.0.as_mut().map(std::process::Child::wait);
    }
}

impl Process {
    pub fn start(mut command: Command) -> std::io::Result<Self> {
        let group = Group::around(&mut command);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let mut child = command.spawn()?;
        let pipes = child.stdout.take().zip(child.stderr.take());
        let (output, errors) = pipes.ok_or(std::io::ErrorKind::BrokenPipe)?;
        let (input, output, log) = (child.stdin.take(), BufReader::new(output), tokio::spawn(tail(errors)));
        Ok(Self { child, input, output, requests: 0, log, group })
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    /// Ends it, and says how it ended and what it last wrote to standard error.
    pub async fn ending(self, has_crashed: bool, secrets: &[String]) -> String {
        let (Self { mut child, log, group, .. }, patience) = (self, Duration::from_secs(2));
        let mut ending = String::new();
        if has_crashed && let Ok(Ok(status)) = timeout(patience, child.wait()).await {
            ending = format!(" with {status}");
        }
        drop(group);
        // The next process may need this one's memory.
        let _ = timeout(patience, child.kill()).await;
        let log = timeout(patience, log).await.ok().and_then(Result::ok).unwrap_or_default();
        let log = protocol::redact(String::from_utf8_lossy(&log).trim(), secrets);
        let from = log.char_indices().nth_back(LAST_WORDS).map_or(0, |(from, _)| from);
        if log.is_empty() { ending } else { format!("{ending}; its standard error ends: {}", &log[from..]) }
    }
}

/// The next line that is not blank; empty at the end of the output.
pub async fn read_line(output: &mut BufReader<ChildStdout>) -> Vec<u8> {
    let (mut output, mut line) = (output.take(MAX_REPLY_BYTES as u64), Vec::new());
    while line.is_empty() && output.read_until(b'\n', &mut line).await.is_ok_and(|count| count > 0) {
        line.truncate(line.trim_ascii_end().len());
    }
    line
}

async fn tail(mut errors: ChildStderr) -> Vec<u8> {
    let mut log = Vec::with_capacity(2 * LOG_BYTES);
    while errors.read_buf(&mut log).await.is_ok_and(|count| count > 0) {
        log.drain(..log.len().saturating_sub(LOG_BYTES));
    }
    log
}
