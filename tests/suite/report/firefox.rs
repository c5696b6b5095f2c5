//! Firefox on a report's files, which fails its test on any console message or script error.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use super::browser::Browser;
use crate::support::{Sandbox, checkout};

pub struct Firefox {
    driver: Child,
    replies: RefCell<BufReader<ChildStdout>>,
    root: Url,
}

impl Firefox {
    pub fn on(sandbox: &Sandbox, folder: &str) -> Self {
        for variable in ["BENCH_FIREFOX", "BENCH_PUPPETEER"] {
            assert!(std::env::var_os(variable).is_some(), "{variable} is not set");
        }
        let mut node = Command::new("node");
        node.arg(checkout("tests/suite/report/firefox.mjs")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut driver = node.spawn().expect("this test needs Node.js");
        let replies = RefCell::new(BufReader::new(driver.stdout.take().unwrap()));
        Self { driver, replies, root: Url::from_directory_path(sandbox.path(folder)).unwrap() }
    }

    fn send(&self, command: &Value) -> Value {
        writeln!(self.driver.stdin.as_ref().unwrap(), "{command}").unwrap();
        let mut line = String::new();
        self.replies.borrow_mut().read_line(&mut line).unwrap();
        let reply: Result<Value, String> = serde_json::from_str(&line).expect("Firefox's driver has ended");
        reply.unwrap_or_else(|error| panic!("{command}: {error}"))
    }
}

impl Browser for Firefox {
    fn open(&self, path: &str) {
        self.send(&json!(["open", self.root.join(path).unwrap().as_str()]));
    }

    fn resize(&self, width: i64, height: i64) {
        self.send(&json!(["resize", width, height]));
    }

    fn click(&self, selector: &str) {
        self.send(&json!(["click", selector]));
    }

    fn eval<T: DeserializeOwned>(&self, script: &str) -> T {
        serde_json::from_value(self.send(&json!(["eval", script]))).unwrap()
    }

    fn wait(&self, condition: &str) {
        self.send(&json!(["wait", condition]));
    }
}

impl Drop for Firefox {
    fn drop(&mut self) {
        let complaints = (!std::thread::panicking()).then(|| self.send(&json!(["complaints"])));
        // This closes the driver's input, upon which it closes Firefox.
        let _ = self.driver.wait();
        assert_eq!(complaints.unwrap_or_else(|| json!([])), json!([]));
    }
}
