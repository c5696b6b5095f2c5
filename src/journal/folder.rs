//! A run's folder. It holds all that scoring needs, so it can be copied anywhere.

use std::borrow::Cow;
use std::collections::BTreeMap;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use foldhash::HashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CORPUS_DIR, FORMAT, PLAN_FILE, RUN_FILE, RunInfo, TrialId};
use crate::corpus::Corpus;
use crate::digest::Digest;
use crate::error::{hinted, suggestion};
use crate::text;
use crate::track::TrackName;

const MAX_TRIALS: usize = 20_000_000;

/// One line of `plan.jsonl`: a case that a route is to answer, once for each repeat.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PlannedCase {
    pub(super) route: String,
    pub(super) case: String,
    pub(super) request: Digest,
    /// Of a zoom, a vote or a cascade: the hash of each of its models' requests about the whole screen.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) steps: Vec<Digest>,
}

/// One route on one track.
#[derive(Clone, Debug, PartialEq)]
pub struct PlannedRow {
    /// An index into the run's routes.
    pub route: usize,
    pub track: TrackName,
    /// Indices into the run's cases, rising, each with the hash of its request.
    pub requests: Vec<(usize, Digest)>,
    /// By such a hash, if the route has a strategy: the hash of each of its models' first requests.
    pub steps: BTreeMap<Digest, Vec<Digest>>,
}

impl PlannedRow {
    pub fn new(route: usize, track: TrackName, requests: Vec<(usize, Digest)>) -> Self {
        Self { route, track, requests, steps: BTreeMap::new() }
    }

    pub fn steps_of(&self, request: Digest) -> &[Digest] {
        self.steps.get(&request).map_or(&[], Vec::as_slice)
    }
}

pub struct Run {
    pub dir: PathBuf,
    pub info: RunInfo,
    pub corpus: Corpus,
    pub rows: Vec<PlannedRow>,
}

impl Run {
    pub fn read_info(dir: &Path) -> Result<RunInfo> {
        let path = dir.join(RUN_FILE);
        if !path.exists() {
            return Err(hinted(
                format!("{} is not a run: it has no {RUN_FILE}", dir.display()),
                misspelt(dir).unwrap_or_else(|| "name a folder such as results/pilot".into()),
            ));
        }
        text::versioned_json(path.display(), &text::read(&path)?, FORMAT)
    }

    /// Reads `RUN_DIR` or `RUN_DIR:ROUTE`. Paths and routes may both hold colons, so the run's folder
    /// decides where one ends.
    pub fn locate(text: &str) -> Option<(&Path, Option<&str>)> {
        let with_route =
            text.rmatch_indices(':').map(|(at, _)| (Path::new(&text[..at]), Some(&text[at + 1..])));
        std::iter::once((Path::new(text), None))
            .chain(with_route)
            .find(|(dir, _)| dir.join(RUN_FILE).exists())
    }

    /// The runs that share a parent folder with `dir`, among the folders that `is_wanted` accepts.
    pub fn beside(dir: &Path, is_wanted: impl Fn(&Path) -> bool) -> Vec<(PathBuf, RunInfo)> {
        let entries = dir.parent().and_then(|parent| parent.read_dir().ok()).into_iter().flatten().flatten();
        let dirs = entries.map(|entry| entry.path()).filter(|dir| is_wanted(dir));
        dirs.filter_map(|dir| Self::read_info(&dir).ok().map(|info| (dir, info))).collect()
    }

    /// Refuses more trials than a run may have. `planned` counts each route's cases.
    pub fn check_size(planned: usize, repeats: u32) -> Result<()> {
        match planned.saturating_mul(repeats as usize) {
            ..=MAX_TRIALS => Ok(()),
            trials => Err(hinted(
                format!("{trials} trials are over the limit of {MAX_TRIALS}"),
                "lower `repeats`, or split the edition",
            )),
        }
    }

    pub fn open(dir: &Path) -> Result<Self> {
        let info = Self::read_info(dir)?;
        let corpus = Corpus::open(&dir.join(CORPUS_DIR))?;
        let cases: HashMap<&str, usize> =
            corpus.cases.iter().enumerate().map(|(index, case)| (&*case.id, index)).collect();
        let path = dir.join(PLAN_FILE);
        let mut rows: BTreeMap<(usize, TrackName), PlannedRow> = BTreeMap::new();
        for line in text::json_lines::<PlannedCase>(path.display(), &text::read(&path)?) {
            let (number, planned) = line?;
            let route = info.routes.iter().position(|route| route.name == planned.route);
            let (route, &case) = route.zip(cases.get(&*planned.case)).ok_or_else(|| {
                let place = format!("{}:{number}", path.display());
                hinted(
                    format!(
                        "{place}: the run has no route `{}` with a case `{}`",
                        planned.route, planned.case
                    ),
                    "restore the run's files, or give its `bench run` command again",
                )
            })?;
            let track = corpus.cases[case].track;
            let row = rows.entry((route, track)).or_insert_with(|| PlannedRow::new(route, track, Vec::new()));
            row.requests.push((case, planned.request));
            row.steps.extend((!planned.steps.is_empty()).then_some((planned.request, planned.steps)));
        }
        Self::check_size(rows.values().map(|row| row.requests.len()).sum(), info.repeats)
            .with_context(|| dir.join(RUN_FILE).display().to_string())?;
        let rows = rows.into_values().collect();
        Ok(Self { dir: dir.into(), info, corpus, rows })
    }

    /// The repeats that the schedule asks of the case at this position of a row.
    pub fn repeats(&self, row: &PlannedRow, position: usize) -> impl ExactSizeIterator<Item = u32> + use<> {
        self.info.schedule().repeats(row.track, position, self.info.repeats)
    }

    pub fn trial_count(&self, row: &PlannedRow) -> usize {
        (0..row.requests.len()).map(|position| self.repeats(row, position).len()).sum()
    }

    /// A row's scheduled trials, each with the index of its case.
    pub fn trials<'a>(&'a self, row: &'a PlannedRow) -> impl Iterator<Item = (usize, TrialId<'a>)> {
        row.requests.iter().enumerate().flat_map(move |(position, &(case, request))| {
            self.repeats(row, position)
                .map(move |repeat| (case, self.trial(row.route, case, repeat, request)))
        })
    }

    pub fn trial(&self, route: usize, case: usize, repeat: u32, request: Digest) -> TrialId<'_> {
        TrialId {
            route: Cow::Borrowed(&self.info.routes[route].name),
            case: Cow::Borrowed(&self.corpus.cases[case].id),
            repeat,
            request,
        }
    }
}

/// For a folder that is not there, a suggestion among the runs beside it.
fn misspelt(dir: &Path) -> Option<String> {
    let name = dir.file_name().filter(|_| !dir.exists())?.to_str()?;
    let beside = Path::new(".").join(dir.parent()?).read_dir().ok()?.flatten();
    let runs = beside.filter(|entry| entry.path().join(RUN_FILE).exists());
    let mut names: Vec<String> = runs.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort_unstable();
    (!names.is_empty()).then(|| suggestion(name, names.iter().map(String::as_str)))
}
