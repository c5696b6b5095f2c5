//! Reads a trace's archive: its actions, what was recorded at each, and all that was typed.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use regex::regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use zip::ZipArchive;

use super::dom::{Dom, History};
use crate::capture::recorded::Bounds;
use crate::error::hinted;
use crate::text;

/// The phase just before the input, when the target has been scrolled into view.
const PHASE: &str = "action";

pub struct Trace {
    archive: ZipArchive<BufReader<File>>,
    /// The clicks and fills that succeeded, in order.
    pub actions: Vec<Action>,
    pub typed: Vec<String>,
    /// What any password field held.
    pub passwords: Vec<String>,
    pub version: u64,
}

#[derive(Default)]
pub struct Action {
    /// `click` or `fill`.
    pub verb: &'static str,
    /// Whether it skipped the checks that its target is visible and uncovered.
    pub is_forced: bool,
    pub target: Option<Bounds>,
    /// The paths of its screenshot and its accessibility tree in the archive.
    pub screenshot: Option<String>,
    pub tree: Option<String>,
    pub page: Option<Page>,
    pub frames: Vec<Rc<Dom>>,
}

pub struct Page {
    pub dom: Rc<Dom>,
    /// Without its query. It never reaches the corpus.
    pub address: String,
    pub width: f64,
}

#[derive(Clone, Copy, Default, Deserialize)]
pub struct JsonBox {
    x: f64,
    y: f64,
    width: f64,
    height: f64,
}

impl From<JsonBox> for Bounds {
    fn from(JsonBox { x, y, width, height }: JsonBox) -> Self {
        Self::new(x, y, width, height)
    }
}

impl Trace {
    pub fn open(path: &Path) -> Result<Self> {
        let not_a_trace = |cause: &dyn std::fmt::Display| {
            hinted(
                format!("not a trace of Playwright: {cause}"),
                "name a trace.zip, or a folder such as test-results",
            )
        };
        let archive =
            ZipArchive::new(BufReader::new(File::open(path)?)).map_err(|error| not_a_trace(&error))?;
        let mut trace =
            Self { archive, actions: Vec::new(), typed: Vec::new(), passwords: Vec::new(), version: 0 };
        // The test runner writes one for each browser context.
        let names = trace.archive.file_names().filter(|name| name.ends_with(".trace"));
        let mut names: Vec<String> = names.map(Into::into).collect();
        names.sort();
        if names.is_empty() {
            return Err(not_a_trace(&"it has no file that ends in .trace"));
        }
        for name in names {
            let events = trace.file(&name)?;
            trace.read_events(&name, &String::from_utf8_lossy(&events))?;
        }
        Ok(trace)
    }

    pub fn file(&mut self, name: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let file = self.archive.by_name(name).with_context(|| format!("cannot read {name}"))?;
        file.take(text::MAX_FILE_BYTES)
            .read_to_end(&mut bytes)
            .with_context(|| format!("cannot read {name}"))?;
        ensure!((bytes.len() as u64) < text::MAX_FILE_BYTES, "{name} is too large");
        Ok(bytes)
    }

    fn read_events(&mut self, name: &str, events: &str) -> Result<()> {
        let mut actions: IndexMap<String, Action> = IndexMap::new();
        let mut histories: HashMap<String, History> = HashMap::new();
        let mut keys = String::new();
        for (number, line) in text::filled_lines(events) {
            let place = || format!("{name}:{number}");
            let event: Value = parse(line).with_context(place)?;
            let about = event.get("snapshot").unwrap_or(&event);
            let word = |key: &str| about[key].as_str().unwrap_or_default();
            let action = actions.get_mut(word("callId"));
            match (event["type"].as_str().unwrap_or_default(), action) {
                ("context-options", _) => {
                    self.version = self.version.max(event["version"].as_u64().unwrap_or_default());
                    self.passwords
                        .extend(event["options"]["httpCredentials"]["password"].as_str().map(Into::into));
                }
                ("before", _) => {
                    self.note_typing(word("method"), &event["params"], &mut keys);
                    if let Some(verb) = verb(word("method")).filter(|_| word("class") != "Test") {
                        let is_forced = event["params"]["force"] == true;
                        actions
                            .insert(word("callId").into(), Action { verb, is_forced, ..Action::default() });
                    }
                }
                ("input", Some(action)) => {
                    action.target = JsonBox::deserialize(&event["box"]).ok().map(Into::into)
                }
                ("screenshot", Some(action)) if word("phase") == PHASE => {
                    action.screenshot = Some(word("file").into())
                }
                ("aria-snapshot", Some(action)) if word("phase") == PHASE => {
                    action.tree = Some(word("file").into())
                }
                ("after", Some(_)) if !event["error"].is_null() => drop(actions.shift_remove(word("callId"))),
                ("frame-snapshot", action) => {
                    let history = histories.entry(word("frameId").into()).or_default();
                    let dom = history.read(&about["html"], &mut self.passwords).with_context(place)?;
                    match action.filter(|_| word("phase") == PHASE) {
                        Some(action) if about["isMainFrame"] == true => {
                            let address = word("frameUrl").split('?').next().unwrap_or_default().into();
                            let width = about["viewport"]["width"].as_f64().unwrap_or_default();
                            action.page = Some(Page { dom, address, width });
                        }
                        Some(action) => action.frames.push(dom),
                        None => {}
                    }
                }
                _ => {}
            }
        }
        self.typed.push(keys);
        self.actions.extend(actions.into_values());
        Ok(())
    }

    /// `keys` gathers a text that is typed key by key.
    fn note_typing(&mut self, method: &str, params: &Value, keys: &mut String) {
        // A key may go by its code, as `Digit7` and `Shift+KeyA` do.
        let key = params["key"].as_str().map(|key| {
            ["Shift+", "Digit", "Numpad", "Key"].iter().fold(key, |key, start| key.trim_start_matches(start))
        });
        let key = key.or(params["text"].as_str()).filter(|key| key.chars().count() == 1);
        match (key, method) {
            (Some(key), _) => keys.push_str(key),
            (None, "keyboardUp" | "waitForTimeout") => {}
            (None, _) => self.typed.push(std::mem::take(keys)),
        }
        let text = match method {
            "fill" => &params["value"],
            "type" | "keyboardType" | "keyboardInsertText" => &params["text"],
            _ => &params["promptText"],
        };
        self.typed.extend(text.as_str().map(Into::into));
    }
}

fn verb(method: &str) -> Option<&'static str> {
    match method {
        "click" | "dblclick" | "tap" | "check" | "uncheck" | "selectOption" => Some("click"),
        "fill" | "type" => Some("fill"),
        _ => None,
    }
}

/// Reads JSON that JavaScript wrote. An error quotes none of it, since it may hold a secret.
pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    // JavaScript escapes a surrogate only when it is unpaired, and serde_json refuses those.
    let surrogate = regex!(r"\\ud[89a-f][0-9a-f]{2}");
    serde_json::from_str(&surrogate.replace_all(json, r"\ufffd")).map_err(|error| {
        hinted(
            format!("the trace is damaged, or in an unknown form, at column {}", error.column()),
            "record it again",
        )
    })
}
