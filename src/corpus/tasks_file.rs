//! A tasks file: jobs on the user's own site, read as a corpus with a case for each job and way of seeing.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::{Corpus, Manifest, Store};
use crate::browsing::policy::check_scheme;
use crate::browsing::{Checks, OwnSite, Policy, Reset, Setup, SiteControls, Way, Write};
use crate::error::{about_key, hinted, key_at_fault};
use crate::files;
use crate::text;
use crate::track::Case;
use crate::track::task::{Goal, Task};

/// The version of tasks files.
const FORMAT: u32 = 1;

/// Tasks on your own site.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TasksFile {
    /// 1 if not given.
    #[serde(rename = "format")]
    _format: Option<u32>,
    /// The file's name without its ending, if not given.
    name: Option<String>,
    description: Option<String>,
    /// The site. Every path in this file is read as a link on that page.
    url: String,
    /// Runs before each trial.
    reset: Option<Reset>,
    /// No trial can affect another, so several may run at once.
    #[serde(default)]
    isolated: bool,
    /// A policy file, relative to this one.
    policy: Option<PathBuf>,
    /// A login that Playwright saved, relative to this file.
    storage_state: Option<PathBuf>,
    /// For the tasks that have none of their own.
    prepare: Option<String>,
    /// For the tasks that have none of their own; all three if not given.
    ways: Option<Vec<Way>>,
    task: Vec<Entry>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Entry {
    id: String,
    /// All that the model is told.
    goal: String,
    /// The first page; `url` if not given.
    start: Option<String>,
    /// The harness does not sign in, since that is the model's job.
    #[serde(default)]
    signed_out: bool,
    /// JavaScript that runs in the first page before the model sees it.
    prepare: Option<String>,
    /// The writes that the task calls for. Every other write is refused.
    #[serde(default)]
    confirm: Vec<Write>,
    check: Checks,
    ways: Option<Vec<Way>>,
    #[serde(default)]
    tags: BTreeMap<String, String>,
}

pub fn read(path: &Path) -> Result<Corpus> {
    let (name, source) = (path.display(), text::read(path)?);
    let mut file: TasksFile = text::versioned_toml(&name, &source, FORMAT)?;
    let place = |keys: &[&dyn ToString]| text::toml_place(&name, &source, keys);
    let folder = path.parent().unwrap_or(Path::new(""));
    let url = address(&file.url).with_context(|| place(&[&"url"]))?;
    file.reset.iter().try_for_each(|reset| reset.validate(&url)).with_context(|| place(&[&"reset"]))?;
    let policy = file.policy.as_ref().map(|policy| Policy::read(&folder.join(policy)));
    let policy = policy.transpose().with_context(|| place(&[&"policy"]))?.unwrap_or_default();
    let site = OwnSite {
        url: url.clone(),
        policy,
        prepare: file.prepare.take(),
        confirm: Vec::new(),
        checks: Vec::new(),
    };
    let ways = file.ways.as_deref().unwrap_or(&Way::ALL);

    let (mut cases, mut indices) = (Vec::new(), HashMap::new());
    for (index, entry) in file.task.into_iter().enumerate() {
        let (id, at) = (entry.id.trim().to_owned(), |key: &str| place(&[&"task", &index, &key]));
        if let Some(first) = indices.insert(id.clone(), index) {
            let cause =
                format!("{}: the id `{id}` is also at {}", at("id"), place(&[&"task", &first, &"id"]));
            return Err(hinted(cause, "give every task its own id"));
        }
        cases.extend(entry.cases(&id, &site, ways).map_err(|error| {
            let key = key_at_fault(&error).unwrap_or_default();
            error.context(format!("{}: task `{id}`", at(key)))
        })?);
    }
    if cases.is_empty() {
        return Err(hinted(format!("{name} has no task"), "add a [[task]] with an id, a goal and a check"));
    }
    let stem = || files::stem(path);
    let manifest =
        Manifest { description: file.description, ..Manifest::new(file.name.unwrap_or_else(stem)) };
    let storage_state = file.storage_state.map(|state| folder.join(state));
    let controls =
        SiteControls { file: path.into(), url, reset: file.reset, isolated: file.isolated, storage_state };
    Ok(Corpus { manifest, cases, excluded: 0, store: Store::Tasks(Arc::new(controls)) })
}

/// Whether this TOML is a tasks file, and not an edition.
pub fn is_one(source: &str) -> bool {
    source.parse::<toml::Table>().is_ok_and(|keys| keys.contains_key("task") && !keys.contains_key("corpus"))
}

/// A task that is judged by the checks of its setup, and by this answer.
pub fn case(id: String, setup: Setup, answer: Option<serde_json::Value>) -> Case {
    Case::new(
        id,
        None,
        Goal { expected: answer.map(Box::new), task: Box::new(Task { setup, ..Task::default() }) },
    )
}

fn address(given: &str) -> Result<Url> {
    let url = Url::parse(given).map_err(|_| {
        hinted("`url` is not a web address", "write it in full, as in http://localhost:8000/")
    })?;
    check_scheme(&url).map(|()| url)
}

impl Entry {
    /// Its ways of seeing share a scene, as the built-in tasks' do.
    fn cases(self, id: &str, shared: &OwnSite, default_ways: &[Way]) -> Result<Vec<Case>> {
        let about = |key| {
            move |error: anyhow::Error| {
                about_key(key, error.to_string(), crate::error::remedy(&error).unwrap_or_default())
            }
        };
        let ways = self.ways.as_deref().unwrap_or(default_ways);
        for (key, is_empty, remedy) in [
            ("id", id.is_empty(), "give the task a short name"),
            ("goal", self.goal.trim().is_empty(), "say in plain words what the model is to do"),
            ("ways", ways.is_empty(), "list tree, screen or hybrid"),
        ] {
            if is_empty {
                return Err(about_key(key, format!("`{key}` is empty"), remedy));
            }
        }
        if self.tags.contains_key(Way::TAG) {
            return Err(about_key("tags", "the tag `way` is set by bench", "choose the ways with `ways`"));
        }
        self.confirm.iter().try_for_each(Write::validate).map_err(about("confirm"))?;
        let (checks, answer) = self.check.split(&shared.url).map_err(about("check"))?;
        let start = shared.page(self.start.as_deref().unwrap_or_default()).map_err(about("start"))?;
        let start = if self.start.is_some() { start } else { shared.url.clone() };
        let prepare = self.prepare.or(shared.prepare.clone());
        let site = OwnSite { prepare, confirm: self.confirm, checks, ..shared.clone() };
        let setup = Setup {
            start: start.into(),
            signed_out: self.signed_out,
            site: Some(site.into()),
            ..Setup::default()
        };
        let in_way = |way: Way| {
            let mut case = case(format!("task/{id}/{}", way.as_str()), setup.clone(), answer.clone());
            (case.scene, case.instruction) = (Some(format!("task/{id}")), Some(self.goal.trim().into()));
            case.tags.extend(self.tags.clone().into_iter().chain([(Way::TAG.into(), way.as_str().into())]));
            case
        };
        Ok(Way::ALL.into_iter().filter(|way| ways.contains(way)).map(in_way).collect())
    }
}
