//! The task track and `bench agent`, through the real protocols, loop, guard and Chromium.

mod agent;
mod apps;
mod bounds;
mod caching;
mod conversation;
mod example_sites;
mod failures;
mod makers;
mod model;
mod own_site;
mod page_kinds;
mod portal;
mod replays;
mod screens;
mod solutions;
mod solving;
mod tasks_file;

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{Row, Sandbox, checkout, files_under};

const PRICE: &str = "price = { input = 1.0, output = 10.0 }\n";

fn cases() -> Vec<Value> {
    let lines = fs::read_to_string(checkout("corpus/agent/cases.jsonl")).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

impl Sandbox {
    /// Writes `corpus/` with these cases of the built-in one, and an edition on it.
    fn with_tasks(ids: &[&str], routes: &str) -> Self {
        let sandbox = Self::new();
        let chosen: Vec<Value> = cases()
            .into_iter()
            .filter(|case| ids.iter().any(|id| case["id"] == format!("task/{id}")))
            .collect();
        assert_eq!(chosen.len(), ids.len());
        for screen in chosen.iter().map(|case| case["screen"].as_str().unwrap()) {
            sandbox
                .write(&format!("corpus/{screen}"), fs::read(checkout("corpus/agent").join(screen)).unwrap());
        }
        sandbox
            .write("corpus/cases.jsonl", chosen.iter().map(|case| format!("{case}\n")).collect::<String>());
        sandbox.edition("corpus", routes);
        sandbox
    }

    fn trials(&self) -> Vec<Row> {
        self.csv("results/e/cases.csv")
    }

    fn steps(&self, dir: &str) -> Vec<Value> {
        let records = self.json_lines(&format!("{dir}/attempts.jsonl"));
        records.into_iter().filter(|record| record["type"] == "step").collect()
    }
}

#[track_caller]
fn assert_in_no_file(dir: &Path, secret: &str) {
    for path in files_under(dir) {
        assert!(!String::from_utf8_lossy(&fs::read(&path).unwrap()).contains(secret), "{}", path.display());
    }
}
