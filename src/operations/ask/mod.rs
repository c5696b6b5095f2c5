//! One question about one screenshot. It is asked and judged as a run of one case, so the prompt,
//! the reader and the strategy are those that a run measures.

mod draw;
mod route;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use bytes::Bytes;
use serde::Serialize;
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use crate::baseline::Baseline;
use crate::corpus::{Corpus, Manifest, Screen, Store, picture};
use crate::digest::Digest;
use crate::edition::{Named, Selection};
use crate::error::hinted;
use crate::files;
use crate::geometry::{PixelRect, Rect, Size};
use crate::journal::LockedFolder;
use crate::money::Usd;
use crate::route::{Keys, Route};
use crate::run::advice::Explanation;
use crate::run::{Event, Options, Plan};
use crate::score::{Outcome, Scored, Trial};
use crate::stats::to_decimals;
use crate::text::excerpt;
use crate::track::{Query, TrackName};

/// A test cannot wait minutes for its provider to come back.
const MOST_OUTAGE_SECONDS: u32 = 10;

/// A picture in any format that `bench import` takes, as the PNG that a corpus would hold.
pub struct Screenshot(Bytes);

impl Screenshot {
    pub fn new(bytes: Vec<u8>) -> Result<Self> {
        if bytes.is_empty() {
            return Err(hinted("it is empty", "give a PNG, JPEG or WebP"));
        }
        Ok(Self(picture::upright_png(&bytes)?.0.unwrap_or(bytes).into()))
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::new(files::read(path, picture::MAX_FILE_BYTES)?).with_context(|| path.display().to_string())
    }
}

pub struct Question {
    pub query: Query,
    pub screen: Screenshot,
    pub before: Option<Screenshot>,
    /// Its one route is a name, a run's folder for that run's pick, or `RUN_DIR:ROUTE`.
    pub named: Named,
    pub edition: Option<String>,
    pub budget: Option<Usd>,
    /// The folder in which answers are kept.
    pub keep: Option<PathBuf>,
    /// Where a copy of the screenshot goes, with the answer drawn on it.
    pub draw: Option<PathBuf>,
}

/// Positions are in the screenshot's pixels.
#[derive(Serialize)]
pub struct Answer {
    /// It holds, is found, is clean or is harmless. Unknown without a valid answer.
    pub passed: Option<bool>,
    /// `holds`, `found` or `defect`.
    #[serde(flatten)]
    said: BTreeMap<&'static str, Option<bool>>,
    pub category: Option<String>,
    pub point: Option<[f64; 2]>,
    #[serde(rename = "box")]
    pub rect: Option<[f64; 4]>,
    pub width: u32,
    pub height: u32,
    pub track: TrackName,
    pub route: String,
    /// The reply, as it came.
    pub answer: String,
    /// It was answered from what was kept, and nothing was sent.
    pub kept: bool,
    /// What this call has cost, if that is known.
    pub cost_usd: Option<Usd>,
    /// The model's time when it answered.
    pub latency_s: Option<f64>,
    /// Why there is no valid answer, and what to do.
    pub problem: Option<String>,
    pub remedy: Option<String>,
}

/// A question that is checked, and may spend money.
pub struct PreparedQuestion {
    query: Query,
    screen: Screenshot,
    draw: Option<PathBuf>,
    plan: Plan,
    folder: LockedFolder,
    /// Holds the journal, unless answers are kept. It is after `folder`, to be removed once that is closed.
    scratch: Option<TempDir>,
    pub warnings: Vec<String>,
}

impl Question {
    /// Waits while another process asks the same question with the same `keep`.
    pub fn prepare(self, keys: &Keys) -> Result<PreparedQuestion> {
        let Self { query, screen, before, named, edition, budget, keep, draw } = self;
        let case = query.case();
        if case.instruction.as_ref().is_some_and(|text| text.trim().is_empty()) {
            return Err(hinted(
                "the question is empty",
                "write the claim to check, or describe the element to find",
            ));
        }
        draw.as_deref().map(check_copy).transpose()?;
        let route::Chosen { mut edition, rules, measured, mut warnings } =
            route::choose(&named, edition.as_deref(), case.track, keys)?;
        edition.routes.iter_mut().for_each(|(_, route)| shorten_patience(route));
        let (name, route) = edition.routes.first().cloned().context("no route is named")?;
        let baseline = route.baseline.as_deref().and_then(Baseline::named);
        if baseline.is_some_and(|own| own.answers(case.track) && own.sees_more_than_a_model(case.track)) {
            let cause = format!("the baseline `{name}` needs a recording of the screen to compare it with");
            return Err(hinted(cause, "name a model, or ask `pixel-diff` with --against"));
        }
        if baseline.is_some_and(|own| !own.answers(case.track)) {
            let cause = format!("the baseline `{name}` does not answer the {} track", case.track);
            return Err(hinted(cause, "name a model, such as openai/gpt-6-luna"));
        }

        let pictures = [(Query::SCREEN, Some(&screen)), (Query::BEFORE, before.as_ref())];
        let pictures: BTreeMap<String, Bytes> =
            pictures.into_iter().filter_map(|(path, png)| Some((path.into(), png?.0.clone()))).collect();
        let mut manifest = Manifest::new("question");
        (manifest.categories, manifest.negative_point_is_absent) =
            (rules.categories, rules.negative_point_is_absent);
        for (path, png) in &pictures {
            let frozen = Screen::new(picture::header(png)?.size, Some(Digest::of(png)));
            manifest.screens.insert(path.clone(), frozen);
        }
        // A folder for each question keeps its journal short, and lets tests ask side by side.
        let hashes = Vec::from_iter(manifest.screens.values().map(|screen| screen.sha256));
        let key = Digest::of(serde_json::to_vec(&(
            case.track,
            &case.instruction,
            hashes,
            filled_headers(&route, keys),
        ))?);
        let scratch =
            keep.is_none().then(tempfile::tempdir).transpose().context("cannot make a temporary folder")?;
        let home = keep.as_deref().or(scratch.as_ref().map(TempDir::path)).unwrap_or(Path::new("."));
        let dir = home.join(&key.to_string()[..32]);
        let folder = LockedFolder::wait_for(&dir).map_err(|error| {
            hinted(format!("{error:#}"), "keep answers in a folder that can be written to")
        })?;

        let corpus =
            Corpus { manifest, cases: vec![case], excluded: 0, store: Store::Held(Arc::new(pictures)) };
        let options = Options {
            suite: None,
            name: name.clone(),
            dir,
            selection: Selection { routes: vec![name], ..Selection::default() },
            retry_failed: true,
            batch: false,
            budget,
            assume_keys: false,
        };
        let mut plan = Plan::new(&edition, corpus, keys, &options)?;
        plan.read_like(&measured)?;
        plan.check()?;
        warnings.append(&mut plan.warnings);
        Ok(PreparedQuestion { query, screen, draw, plan, folder, scratch, warnings })
    }
}

/// A request's hash has a header as it is written. What `${NAME}` stands for may choose another model.
fn filled_headers(route: &Route, keys: &Keys) -> Vec<Vec<u8>> {
    let filled = keys.credentials(route).map(|credentials| credentials.headers).unwrap_or_default();
    let [_, names] = route.hashed_headers();
    let own = names.keys().filter_map(|name| Some(filled.get(name)?.as_bytes().to_vec()));
    own.chain(route.members.iter().flat_map(|(_, member)| filled_headers(member, keys))).collect()
}

fn shorten_patience(route: &mut Route) {
    route.paced.max_outage_seconds = route.paced.max_outage_seconds.min(MOST_OUTAGE_SECONDS);
    route.members.iter_mut().for_each(|(_, member)| shorten_patience(member));
}

fn check_copy(path: &Path) -> Result<()> {
    if path.is_dir() || !files::has_ending(path, &["png"]) {
        let cause = format!("the copy {} would be a PNG", path.display());
        return Err(hinted(cause, "name a file that ends in .png"));
    }
    files::writable_dir(Path::new(".").join(path).parent().unwrap_or(path))
        .map_err(|error| hinted(format!("{error:#}"), "draw the copy in a folder that can be written to"))
}

/// Refuses to draw on one of the screenshots themselves.
pub fn check_is_copy<'a>(draw: Option<&Path>, screenshots: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    let Some(copy) = draw.and_then(|path| path.canonicalize().ok()) else { return Ok(()) };
    match screenshots.into_iter().find(|path| path.canonicalize().is_ok_and(|path| path == copy)) {
        Some(path) => {
            Err(hinted(format!("the copy would overwrite {}", path.display()), "draw it under another name"))
        }
        None => Ok(()),
    }
}

impl PreparedQuestion {
    pub async fn ask(mut self, stop: &CancellationToken, warn: &dyn Fn(&str)) -> Result<Answer> {
        let kept = self.plan.routes.iter().all(|own| own.left == 0);
        let (cost, failure) = (Cell::new(Some(Usd::ZERO)), RefCell::new(None));
        let warnings = RefCell::new(Vec::new());
        let observe = |event| match event {
            Event::Spent { usd, .. } => cost.set(cost.get().zip(usd).map(|(sum, usd)| sum + usd)),
            Event::Failed(Explanation { problem, remedy, .. }) => {
                drop(failure.replace(Some((problem, remedy))))
            }
            Event::Warning(warning) => warnings.borrow_mut().push(warning),
            Event::TrialEnded { .. } | Event::Note(_) => {}
        };
        let cap = if kept { None } else { self.plan.ask_alone(&self.folder, stop, &observe).await? };
        // The budget also counts a request that got no reply, and may have been billed all the same.
        cost.set(cost.get().filter(|&known| kept || known >= self.plan.spent));
        let scored = Scored::of(self.plan.run)?;
        let row = scored.rows.first().context("nothing was asked")?;
        let trial = row.trials.first().context("nothing was asked")?;
        let size = scored.run.corpus.size(scored.case(trial)).context("there is no screenshot")?;

        if trial.attempts == 0 && trial.verdict.is_none() && cap.is_none() {
            // A picture is decoded only where a route needs that, so its damage shows this late.
            picture::decode(&self.screen.0).context("the screenshot")?;
        }
        let verdict = trial.verdict.as_deref().filter(|verdict| verdict.valid);
        let passed = verdict.and_then(|verdict| self.query.passes(verdict));
        let (problem, remedy) = match (passed, cap, failure.take()) {
            (Some(_), ..) => None,
            _ if trial.verdict.is_some() => {
                Some(not_valid(trial, self.scratch.is_none().then(|| self.folder.dir())))
            }
            (_, Some(cap), _) => Some((
                format!("the request could cost more than the budget of {}", cap.rounded()),
                "give a larger budget, or the route a lower `max_output_tokens`".into(),
            )),
            (_, _, Some(explained)) => Some(explained),
            _ => {
                let cause = Some(trial.detail.clone()).filter(|cause| !cause.is_empty());
                let cause = cause.or_else(|| warnings.borrow_mut().pop()).unwrap_or("no reply came".into());
                Some((cause, "check that the route's server is up, and ask again".into()))
            }
        }
        .unzip();
        // Without a verdict, the warnings are about continuing a run, which does not apply here.
        warnings.take().iter().filter(|_| trial.verdict.is_some()).for_each(|warning| warn(warning));
        let rect = verdict.and_then(|verdict| verdict.rect);
        let point = verdict.and_then(|verdict| verdict.point);
        let point =
            point.or(rect.filter(|_| crate::track::of(row.track).is_pointing).map(|rect| rect.centre()));
        let answer = Answer {
            passed,
            said: [self.query.said(passed)].into(),
            category: verdict.and_then(|verdict| verdict.category.clone()),
            point: point.map(|at| in_pixels(Rect { min: at, max: at }, size)).map(|[x, y, ..]| [x, y]),
            rect: rect.map(|rect| in_pixels(rect, size)),
            width: size.width,
            height: size.height,
            track: row.track,
            route: scored.route(row).name.clone(),
            answer: trial.answer.get().into(),
            kept,
            cost_usd: cost.get(),
            latency_s: trial.latency_s,
            problem,
            remedy,
        };
        if let Some((path, passed)) = self.draw.as_deref().zip(passed) {
            // The answer is paid for, so it is given even if its picture cannot be.
            let drawn = draw::marked(&self.screen.0, &answer, passed).and_then(|png| files::write(path, png));
            drawn.unwrap_or_else(|error| warn(&format!("no copy was drawn: {error:#}")));
        }
        Ok(answer)
    }
}

fn not_valid(trial: &Trial, kept_in: Option<&Path>) -> (String, String) {
    let (cause, remedy) = match trial.outcome {
        Outcome::Refused => ("the model refused".into(), "reword the question, or ask another route"),
        Outcome::CutOff => ("the answer was cut off".into(), "raise the route's `max_output_tokens`"),
        _ => (
            format!("the answer is not valid ({}): {:?}", trial.detail, excerpt(&trial.answer.get(), 200)),
            "set `reader = \"auto\"` on the route to accept more answer formats",
        ),
    };
    let kept = kept_in.map(|dir| format!(". This reply is cached; to ask again, remove {}", dir.display()));
    (cause, format!("{remedy}{}", kept.unwrap_or_default()))
}

fn in_pixels(rect: Rect, screen: Size) -> [f64; 4] {
    let PixelRect { left, top, right, bottom } = rect.to_pixels(screen);
    [left, top, right, bottom].map(|side| to_decimals(side, 1))
}
