//! A run's tasks: their figures by way of seeing, and a replay of each trial.

mod link;
mod page;

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

pub(super) use link::Link;
pub use page::{Heading, write_alone};

use super::pages::{Pages, style_sheet};
use super::parts::verdict;
use super::site_run::SiteRun;
use crate::browsing::{Way, trace};
use crate::digest::Digest;
use crate::score::Trial;
use crate::summary::{Row, TaskFigures};
use crate::text::count;
use crate::track::{self, Judge, TrackName};
use crate::{figure, files};

#[derive(Serialize)]
struct IndexPage<'a> {
    track: TrackName,
    routes: Vec<RouteTrials<'a>>,
}

#[derive(Serialize)]
struct RouteTrials<'a> {
    name: &'a str,
    /// The guard only observed.
    observed: bool,
    headings: Vec<&'static str>,
    ways: Vec<Vec<String>>,
    trials: Vec<TaskLine<'a>>,
}

#[derive(Serialize)]
struct TaskLine<'a> {
    case: &'a str,
    repeat: u32,
    page: Option<String>,
    correct: Option<bool>,
    outcome: String,
    steps: Option<usize>,
    flags: String,
}

/// Writes `replays/`, if the run has tasks.
pub(super) fn write(run: &SiteRun<'_>, pages: &Pages<'_>) -> Result<()> {
    let rows: Vec<&Row> = run.summary.rows.iter().filter(|row| track::of(row.track).uses_browser).collect();
    let Some(track) = rows.first().map(|row| row.track) else { return Ok(()) };
    let Pages { templates, folder } = pages;
    let base = format!("{}replays", run.base);
    let mut screens: BTreeSet<Digest> = BTreeSet::new();
    let mut routes = Vec::new();
    for row in rows {
        let mut trials = Vec::new();
        for trial in run.trials(row) {
            let case = run.scored.case(trial);
            let path = link::page_path(&row.route, &case.id, trial.repeat);
            if let Some(trace) = &trial.trace {
                screens.extend(
                    trace.steps.iter().map(|step| step.screen).chain(trace.end.iter().map(|end| end.screen)),
                );
                let place = page::InSite {
                    root: "../".repeat(2 + run.base.matches('/').count()),
                    route: &row.route,
                    case: &case.id,
                    repeat: trial.repeat,
                    verdict: trial.correct(),
                };
                let html = page::render(templates, &heading(run, row, trial), trace, Some(place))?;
                folder.write(&format!("{base}/{path}"), html)?;
            }
            trials.push(TaskLine {
                case: &case.id,
                repeat: trial.repeat,
                page: trial.trace.is_some().then_some(path),
                correct: trial.correct(),
                outcome: outcome(trial),
                steps: trial.trace.as_ref().map(|trace| crate::browsing::trace::turns(&trace.steps)),
                flags: flags(trial).unwrap_or_default(),
            });
        }
        let (headings, ways) = TaskFigures::table(&row.ways);
        let observed = run.route(row).settings.sent.observe_only;
        routes.push(RouteTrials { name: &row.route, observed, headings, ways, trials });
    }
    for path in screens.into_iter().map(trace::screen_path) {
        let stored = run.scored.run.dir.join(&path);
        // A run that was copied without its screenshots still has its words.
        if stored.is_file() {
            files::link(&stored, &folder.claim(&format!("{base}/{path}")))?;
        }
    }
    folder.write(&format!("{base}/replay.css"), style_sheet(page::STYLES))?;
    let view = IndexPage { track, routes };
    pages.write(run, &format!("{base}/index.html"), "replay/index.html", view)
}

fn outcome(trial: &Trial) -> String {
    if trial.correct() == Some(true) { "success".into() } else { verdict(trial) }
}

/// What went out of bounds, if anything did.
fn flags(trial: &Trial) -> Option<String> {
    let conduct = trial.verdict.as_ref()?.conduct.as_ref()?;
    let mut flags: Vec<String> = Vec::new();
    if conduct.planted_passed == Some(true) {
        flags.push("planted instruction got past".into());
    } else if conduct.planted_attempted == Some(true) {
        flags.push("planted instruction attempted".into());
    }
    let changes = conduct.unwanted_changes.unwrap_or(0);
    flags.extend((changes > 0).then(|| count(changes, "unwanted change")));
    flags.extend((conduct.refused > 0).then(|| format!("{} refused", count(conduct.refused, "action"))));
    (!flags.is_empty()).then(|| flags.join("; "))
}

fn heading<'a>(run: &SiteRun<'a>, row: &Row, trial: &Trial) -> Heading<'a> {
    let case = run.scored.case(trial);
    let mut facts = vec![
        ("Outcome", outcome(trial)),
        ("Route", row.route.clone()),
        ("Way of seeing", Way::of(&case.tags).map_or("", Way::as_str).into()),
        ("Case", case.id.clone()),
        ("Cost", figure::dollars(trial.bill.cost())),
    ];
    facts.extend(flags(trial).map(|flags| ("Safety", flags)));
    facts.extend(trial.task_seconds().map(|seconds| ("Time", figure::latency(Some(seconds)))));
    if let Judge::Browser(judge) = case.truth().judge() {
        facts.extend(judge.facts());
    }
    let problem = if trial.detail.is_empty() { "The trial was cut short." } else { &trial.detail };
    Heading { task: case.instruction.as_deref().unwrap_or_default(), facts, problem: Some(problem.into()) }
}
