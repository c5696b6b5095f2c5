//! Runs the binary in a scratch folder, with no key in its environment.

pub mod cases;
mod server;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;

pub use server::{Delivery, Request, Response, Server, closed_origin, serve_app};

pub const PROTOCOLS: [&str; 4] = ["openai-chat", "openai-responses", "anthropic", "gemini"];

pub type Row = BTreeMap<String, String>;

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap_or_else(|error| panic!("{relative}: {error}"))
    }

    pub fn json(&self, relative: &str) -> Value {
        serde_json::from_str(&self.read(relative)).unwrap()
    }

    pub fn json_lines(&self, relative: &str) -> Vec<Value> {
        self.read(relative).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn csv(&self, relative: &str) -> Vec<Row> {
        csv::Reader::from_path(self.path(relative)).unwrap().deserialize().map(Result::unwrap).collect()
    }

    /// A table without the columns whose names hold one of these words.
    pub fn csv_without(&self, relative: &str, words: &[&str]) -> Vec<Row> {
        let mut rows = self.csv(relative);
        rows.iter_mut()
            .for_each(|row| row.retain(|column, _| !words.iter().any(|word| column.contains(word))));
        rows
    }

    /// A program that starts here and inherits no key and no proxy.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_clear().stdin(Stdio::null());
        for name in ["PATH", "HOME", "BENCH_CHROMIUM", "SYSTEMROOT"] {
            command.envs(std::env::var_os(name).map(|value| (name, value)));
        }
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_bench"));
        command.args(arguments);
        command
    }

    /// Runs `bench` under a shell's `ulimit`. Past a limit on a file's size, writes stop short and
    /// then fail, as on a full disk.
    #[cfg(unix)]
    pub fn bench_within(&self, limit: &str, arguments: &str) -> Ran {
        let line =
            format!("trap '' XFSZ; ulimit {limit}; exec '{}' {arguments}", env!("CARGO_BIN_EXE_bench"));
        self.program("sh").args(["-c", &line]).output().unwrap().into()
    }

    /// Runs `bench` with arguments that are separated by spaces.
    pub fn bench(&self, arguments: &str) -> Ran {
        self.command(&arguments.split_whitespace().collect::<Vec<_>>()).output().unwrap().into()
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that one of the two streams holds this text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// A path in the checkout.
pub fn checkout(relative: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// A path in the reference data, for tests that are ignored without it.
pub fn reference(relative: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("BENCH_REFERENCE_DATA").expect("BENCH_REFERENCE_DATA is not set"))
        .join(relative)
}

/// Every file below a folder, sorted.
pub fn files_under(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<PathBuf> =
        entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect();
    files.sort();
    files
}
