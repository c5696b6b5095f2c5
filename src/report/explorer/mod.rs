//! The case explorer's page and data. A page opened from a file cannot fetch, so the data are
//! scripts: one with all that filters need, and the answers in chunks that load on demand.

mod truth;

use std::collections::BTreeSet;

use anyhow::Result;
use indexmap::IndexSet;
use rayon::prelude::*;
use serde::Serialize;

use super::pages::{Pages, route_page};
use super::parts::Name;
use super::replay;
use super::site_run::SiteRun;
use crate::figure;
use crate::journal::RouteInfo;
use crate::score::{Outcome, Trial};
use crate::summary::{Row, breakdown};
use crate::text::excerpt;
use crate::track::{self, TrackName};

const TRIALS_A_CHUNK: usize = 1000;
/// Longer answers are cut here; the journal has them whole.
const LONGEST_ANSWER: usize = 4000;
const MOST_SUSPECTS_LISTED: usize = 50;

/// A case's trials, each with the number of its route.
type Trials<'a> = Vec<(usize, &'a Trial)>;

#[derive(Serialize)]
struct ExplorerPage<'a> {
    /// Each one's id and question.
    suspects: Vec<(&'a str, String)>,
    suspect_count: usize,
    routes: Vec<Name<'a>>,
}

/// All that the filters need. Cases name their tags and kinds of result by number, to keep it small.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Index<'a> {
    routes: Vec<RouteLink<'a>>,
    repeats: u32,
    chunk_length: usize,
    tags: Vec<(&'a str, &'a str)>,
    kinds: Vec<(Outcome, Option<String>, Option<bool>)>,
    cases: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct RouteLink<'a> {
    name: &'a str,
    page: String,
    baseline: bool,
}

#[derive(Serialize)]
struct Entry<'a> {
    id: &'a str,
    track: TrackName,
    scene: &'a str,
    instruction: Option<&'a str>,
    tags: Vec<usize>,
    /// For each trial, its route and its kind of result.
    results: Vec<[usize; 2]>,
    suspect: bool,
}

#[derive(Serialize)]
struct Answer<'a> {
    repeat: u32,
    point: Option<[f64; 2]>,
    rect: Option<[f64; 4]>,
    iou: Option<String>,
    text: String,
    cut: bool,
    detail: &'a str,
    lenient: bool,
    cost: String,
    time: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    steps: Vec<Step<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    replay: Option<replay::Link>,
}

/// One request of a zoom, a vote or a cascade.
#[derive(Serialize)]
struct Step<'a> {
    route: &'a str,
    /// What it showed, unless that is the whole screen.
    part: Option<[f64; 4]>,
    stands: bool,
    outcome: Outcome,
    cause: Option<String>,
    correct: Option<bool>,
    #[serde(flatten)]
    answer: Answer<'a>,
}

pub fn write(run: &SiteRun<'_>, suspects: &BTreeSet<usize>, pages: &Pages<'_>) -> Result<()> {
    let (corpus, routes) = (run.corpus(), run.row_of_each_route());
    let mut trials: Vec<Trials<'_>> = vec![Vec::new(); corpus.cases.len()];
    for row in &run.summary.rows {
        let route = routes.iter().position(|first| first.route == row.route).unwrap_or_default();
        run.trials(row).iter().for_each(|trial| trials[trial.case].push((route, trial)));
    }
    let mut cases: Vec<(usize, Trials<'_>)> =
        trials.into_iter().enumerate().filter(|(_, trials)| !trials.is_empty()).collect();
    cases.sort_by_key(|(case, _)| corpus.cases[*case].track);
    let chunk_length =
        (TRIALS_A_CHUNK / cases.iter().map(|(_, trials)| trials.len()).max().unwrap_or(1)).max(1);
    let script = |name: &str, json: String| {
        pages.folder.write(&format!("{}data/{name}.js", run.base), format!("receive(\"{name}\", {json});\n"))
    };
    script("cases", serde_json::to_string(&index(run, &cases, suspects, chunk_length))?)?;

    let finder = truth::Finder::new(corpus);
    cases.par_chunks(chunk_length).enumerate().try_for_each(|(number, chunk)| {
        let details = chunk.iter().map(|(case, trials)| {
            let answers = trials.iter().map(|&(route, trial)| Answer {
                replay: replay::Link::of(run, &routes[route].route, trial),
                ..answer(trial, &run.scored.run.info.routes)
            });
            (finder.screens(&corpus.cases[*case]), Vec::from_iter(answers))
        });
        script(&format!("answers-{number}"), serde_json::to_string(&Vec::from_iter(details))?)
    })?;

    let listed = suspects.iter().take(MOST_SUSPECTS_LISTED).map(|&case| {
        let case = &corpus.cases[case];
        (&*case.id, excerpt(case.instruction.as_deref().unwrap_or(track::of(case.track).title), 160))
    });
    let routes = routes.into_iter().map(Name::of_route).collect();
    let view = ExplorerPage { suspects: listed.collect(), suspect_count: suspects.len(), routes };
    pages.write(run, &format!("{}cases.html", run.base), "explorer.html", view)
}

fn index<'a>(
    run: &SiteRun<'a>,
    cases: &[(usize, Trials<'_>)],
    suspects: &BTreeSet<usize>,
    chunk_length: usize,
) -> Index<'a> {
    let corpus = run.corpus();
    let (mut tags, mut kinds) = (IndexSet::new(), IndexSet::new());
    let mut entries = Vec::new();
    for (index, trials) in cases {
        let case = &corpus.cases[*index];
        let names: BTreeSet<&str> =
            case.tags.keys().map(String::as_str).chain(track::of(case.track).implied_tag).collect();
        let groups = names.into_iter().flat_map(|tag| {
            let values = breakdown::groups_of(case, tag, corpus).into_iter();
            values.filter(|value| *value != breakdown::UNTAGGED).map(move |value| (tag, value))
        });
        let result = |&(route, trial): &(usize, &Trial)| {
            [route, kinds.insert_full((trial.outcome, trial.cause(), trial.correct())).0]
        };
        entries.push(Entry {
            id: &case.id,
            track: case.track,
            scene: case.scene(),
            instruction: case.instruction.as_deref(),
            tags: groups.map(|group| tags.insert_full(group).0).collect(),
            results: trials.iter().map(result).collect(),
            suspect: suspects.contains(index),
        });
    }
    let link = |row: &'a Row| RouteLink {
        name: &row.route,
        page: route_page(&row.route),
        baseline: row.is_baseline(),
    };
    Index {
        routes: run.row_of_each_route().into_iter().map(link).collect(),
        repeats: run.scored.run.info.repeats,
        chunk_length,
        tags: tags.into_iter().collect(),
        kinds: kinds.into_iter().collect(),
        cases: entries,
    }
}

/// A hundredth of the grid's unit is under a tenth of a pixel on an 8K screen.
fn hundredths<const N: usize>(numbers: [f64; N]) -> [f64; N] {
    numbers.map(|number| (number * 100.0).round() / 100.0)
}

fn answer<'a>(trial: &'a Trial, routes: &'a [RouteInfo]) -> Answer<'a> {
    let standing = trial.steps.as_ref().and_then(|steps| Some(steps.standing.as_ref()?.answer));
    let steps = trial.each_step().iter().enumerate().map(|(number, step)| Step {
        route: &routes[step.route].name,
        part: step.part.map(|part| hundredths(part.into())),
        stands: standing == Some(number),
        outcome: step.trial.outcome,
        cause: step.trial.cause(),
        correct: step.trial.correct(),
        answer: answer(&step.trial, routes),
    });
    let verdict = trial.verdict.as_deref();
    let text = trial.answer.get();
    let end = text.floor_char_boundary(LONGEST_ANSWER);
    Answer {
        repeat: trial.repeat,
        point: verdict.and_then(|verdict| verdict.point).map(|point| hundredths(point.into())),
        rect: verdict.and_then(|verdict| verdict.rect).map(|rect| hundredths(rect.into())),
        iou: verdict.and_then(|verdict| verdict.iou).map(figure::short_iou),
        text: text[..end].into(),
        cut: end < text.len(),
        detail: &trial.detail,
        lenient: verdict.is_some_and(|verdict| verdict.lenient_correct && !verdict.correct),
        cost: figure::dollars(trial.bill.cost().filter(|_| trial.attempts > 0)),
        time: figure::latency(trial.task_seconds().or(trial.latency_s)),
        steps: steps.collect(),
        replay: None,
    }
}
