//! One trace, step by step: screenshot, proposal, the guard's decision, result.

use std::path::Path;

use anyhow::Result;
use minijinja::value::Serde;
use serde::Serialize;

use crate::browsing::trace::{End, Ruling, Step, Trace};
use crate::report::pages::style_sheet;
use crate::report::templates::Templates;
use crate::{files, text};

pub(super) const STYLES: &[&str] = &["colours", "replay", "fit"];

/// What stands above a trace.
#[derive(Serialize)]
pub struct Heading<'a> {
    pub task: &'a str,
    /// Labels and their values.
    pub facts: Vec<(&'static str, String)>,
    /// Why the trace has no end, if it has none.
    pub problem: Option<String>,
}

/// What a replay has when it is a page of a run's site.
#[derive(Serialize)]
pub(super) struct InSite<'a> {
    /// The way to the site's root.
    pub root: String,
    pub route: &'a str,
    pub case: &'a str,
    pub repeat: u32,
    pub verdict: Option<bool>,
}

#[derive(Serialize)]
struct TracePage<'a> {
    /// The way to the folder of the style sheet and the screenshots.
    up: &'a str,
    site: Option<InSite<'a>>,
    #[serde(flatten)]
    heading: &'a Heading<'a>,
    steps: Vec<(&'a Step, Vec<RulingView>)>,
    end: Option<&'a End>,
    ending: Option<&'static str>,
    changes: Vec<String>,
    late_writes: Vec<RulingView>,
}

#[derive(Serialize)]
struct RulingView {
    request: String,
    decision: String,
    is_allowed: bool,
}

/// Writes `index.html` into a folder that holds a trace's screenshots.
pub fn write_alone(dir: &Path, heading: &Heading<'_>, trace: &Trace) -> Result<()> {
    files::write(&dir.join("replay.css"), style_sheet(STYLES))?;
    files::write(&dir.join("index.html"), render(&Templates::new()?, heading, trace, None)?)
}

pub(super) fn render(
    templates: &Templates,
    heading: &Heading<'_>,
    trace: &Trace,
    site: Option<InSite<'_>>,
) -> Result<String> {
    let ruling = |ruling: &Ruling| RulingView {
        request: text::excerpt(&ruling.request.to_string(), 600),
        decision: ruling.to_string(),
        is_allowed: !ruling.was_stopped() && !ruling.let_through,
    };
    let steps = trace.steps.iter().map(|step| (step, step.rulings.iter().map(ruling).collect())).collect();
    let end = trace.end.as_ref();
    let ending = end.map(|end| end.ending.explanation());
    let changes = end.iter().flat_map(|end| &end.changes).map(|(key, value)| format!("{key} = {value}"));
    let up = if site.is_some() { "../" } else { "" };
    let late_writes = end.iter().flat_map(|end| &end.late_writes).map(ruling).collect();
    let view = TracePage { up, site, heading, steps, end, ending, changes: changes.collect(), late_writes };
    templates.render("replay/trace.html", Serde(&view).into())
}
