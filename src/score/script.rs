//! A run that a test writes out in memory, record by record.

use serde_json::{Value, json};

use super::Scored;
use crate::corpus::{Corpus, Manifest, Screen, Store};
use crate::digest::Digest;
use crate::geometry::Size;
use crate::journal::{Began, History, PlannedRow, Record, RouteInfo, Run, RunInfo};
use crate::track::{Case, CaseLine};

pub const HIT: &str = r#"{"point": {"x": 150, "y": 200}, "box": null}"#;
pub const MISS: &str = r#"{"point": {"x": 900, "y": 900}, "box": null}"#;

pub struct Script {
    pub run: Run,
    history: History,
}

/// `base`, with the keys of `changes` in place of its own.
pub fn with(mut base: Value, changes: Value) -> Value {
    base.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    base
}

/// A grounding case that [`HIT`] gets right.
pub fn target() -> Value {
    json!({"track": "grounding", "instruction": "it", "box": [100, 100, 200, 300]})
}

pub fn says(text: &str) -> Value {
    json!({"reply": {"text": text}})
}

pub fn fails(cause: &str) -> Value {
    json!({"fault": {"cause": cause, "message": "no luck"}})
}

/// Twenty cases, of which the first so many are hit.
pub fn hits(count: usize) -> String {
    (0..20).map(|case| if case < count { "1" } else { "0" }).collect::<Vec<_>>().join(" ")
}

pub fn targets(count: usize) -> Script {
    Script::new(vec![target(); count])
}

/// 1,000 marked answers cost this many dollars.
pub fn priced(dollars: u32) -> String {
    format!("price = {{ input = {dollars}, output = 0 }}")
}

/// The values at these paths, parted by spaces as the paths are.
pub fn at(value: &Value, paths: &str) -> String {
    let shown = |path: &str| match value.pointer(&format!("/{path}")) {
        Some(Value::String(text)) => text.clone(),
        Some(Value::Number(number)) => crate::stats::to_decimals(number.as_f64().unwrap(), 6).to_string(),
        found => found.map_or("-".into(), Value::to_string),
    };
    paths.split(' ').map(shown).collect::<Vec<_>>().join(" ")
}

pub fn each(list: &Value, paths: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| at(item, paths)).collect()
}

impl Script {
    /// Cases are named by their place, each is a scene, and all are on one screen of 2000×500.
    pub fn new(cases: impl IntoIterator<Item = Value>) -> Self {
        let case = |(place, fields): (usize, Value)| -> Case {
            let usual = json!({"id": place.to_string(), "scene": place.to_string(), "screen": "s.png"});
            serde_json::from_value::<CaseLine>(with(usual, fields)).unwrap().into_case().unwrap()
        };
        let mut manifest = Manifest::new("script");
        manifest.screens.insert("s.png".into(), Screen::new(Size::new(2000, 500), None));
        let cases = cases.into_iter().enumerate().map(case).collect();
        let corpus = Corpus { manifest, cases, excluded: 0, store: Store::Pilot };
        let run = Run { dir: Default::default(), info: RunInfo::new("run", ""), corpus, rows: Vec::new() };
        Self { run, history: History::default() }
    }

    /// Plans every case for a new route, to which the next records belong.
    pub fn route(mut self, name: &str, settings: &str) -> Self {
        let route = self.run.info.routes.len();
        self.run.info.routes.push(RouteInfo::new(name, &toml::from_str(settings).unwrap()));
        let cases: Vec<_> = self.run.corpus.cases.iter().enumerate().collect();
        for cases in cases.chunk_by(|a, b| a.1.track == b.1.track) {
            let requests = cases.iter().map(|&(case, _)| (case, Digest::of(""))).collect();
            self.run.rows.push(PlannedRow::new(route, cases[0].1.track, requests));
        }
        self
    }

    pub fn change(mut self, change: impl FnOnce(&mut Run)) -> Self {
        change(&mut self.run);
        self
    }

    pub fn record(self, case: usize, repeat: u32, record: Record) -> Self {
        self.record_of(Digest::of(""), case, repeat, record)
    }

    /// For a later step of a strategy.
    pub fn record_of(mut self, request: Digest, case: usize, repeat: u32, record: Record) -> Self {
        self.history.add(&self.run.trial(self.run.info.routes.len() - 1, case, repeat, request), record);
        self
    }

    pub fn attempt(self, case: usize, repeat: u32, fields: Value) -> Self {
        self.record(case, repeat, Record::Attempt(serde_json::from_value(fields).unwrap()))
    }

    /// One attempt for each case in turn.
    pub fn attempts(self, attempts: impl IntoIterator<Item = Value>) -> Self {
        attempts.into_iter().enumerate().fold(self, |script, (case, fields)| script.attempt(case, 1, fields))
    }

    /// Cases are parted by spaces, and a sign is a repeat: `1` hits, `0` misses, `?` is not valid,
    /// `!` fails and `.` is not asked. Each answer has 1,000 input tokens.
    pub fn marks(mut self, marks: &str) -> Self {
        for (case, signs) in marks.split(' ').enumerate() {
            for (sign, repeat) in signs.chars().zip(1..) {
                self.run.info.repeats = self.run.info.repeats.max(repeat);
                let paid = |text| with(says(text), json!({"usage": {"input": 1000}}));
                self = match sign {
                    '1' => self.attempt(case, repeat, paid(HIT)),
                    '0' => self.attempt(case, repeat, paid(MISS)),
                    '?' => self.attempt(case, repeat, paid("?")),
                    '!' => self.attempt(case, repeat, fails("rejected")),
                    _ => self,
                };
            }
        }
        self
    }

    /// One go at a task: a step for each status, with its attempt, then the end.
    pub fn go(mut self, case: usize, attempt: &Value, statuses: &[&str], end: Value) -> Self {
        let (at, screen) = (jiff::Timestamp::UNIX_EPOCH, Digest::of(""));
        self = self.record(case, 1, Record::Began(Began { at }));
        for (&status, number) in statuses.iter().zip(1..) {
            let stopped = json!({"method": "POST", "url": "/stopped", "decision": "declined"});
            let step = json!({
                "at": at, "number": number, "url": "", "screen": screen, "proposal": "", "points": [],
                "rulings": Vec::from_iter((status == "refused").then_some(stopped)),
                "status": status, "result": "", "content": "",
            });
            let step = Record::Step(serde_json::from_value(step).unwrap());
            self = self.attempt(case, 1, attempt.clone()).record(case, 1, step);
        }
        let usual = json!({
            "at": at, "ending": "done", "answer": "", "screen": screen, "browser_s": 0.5, "changes": {},
            "received": [],
        });
        self.record(case, 1, Record::Ended(serde_json::from_value(with(usual, end)).unwrap()))
    }

    pub fn scored(self) -> Scored {
        Scored::with(self.run, self.history).unwrap()
    }
}
