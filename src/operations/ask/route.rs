//! The route that a question is put to: one by its name, or one as a run measured it.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::corpus::{self, MANIFEST_FILE};
use crate::edition::{Edition, Named};
use crate::error::{hinted, unknown};
use crate::export::SUMMARY_FILE;
use crate::journal::{CORPUS_DIR, RouteInfo, Run, RunInfo};
use crate::protocol::Prompts;
use crate::route::{Keys, Route};
use crate::score::Scored;
use crate::strategy::DEEPEST;
use crate::summary::Summary;
use crate::text;
use crate::track::{Categories, TrackName};

pub struct Chosen {
    /// It has the one route.
    pub edition: Edition,
    pub rules: CorpusRules,
    /// The routes of the run that measured it, if there is one.
    pub measured: Vec<RouteInfo>,
    pub warnings: Vec<String>,
}

/// What a corpus adds to prompts, and to the reading of answers.
#[derive(Deserialize)]
#[serde(default)]
pub struct CorpusRules {
    pub categories: Categories,
    pub negative_point_is_absent: bool,
}

impl Default for CorpusRules {
    fn default() -> Self {
        Self { categories: corpus::built_in_categories(), negative_point_is_absent: false }
    }
}

impl CorpusRules {
    fn of(dir: &Path) -> Result<Self> {
        let path = dir.join(MANIFEST_FILE);
        if path.exists() { text::json_start(&path, "categories", "screens") } else { Ok(Self::default()) }
    }
}

pub fn choose(named: &Named, edition: Option<&str>, track: TrackName, keys: &Keys) -> Result<Chosen> {
    let given = named.routes.first().context("no route is named")?;
    let Some((dir, name)) = Run::locate(given) else {
        if given.starts_with(['.', '/']) || given.starts_with("results/") {
            // It is meant as a run, and this says what is wrong with it.
            Run::read_info(Path::new(given.split(':').next().unwrap_or(given)))?;
        }
        let edition = Edition::of_named(edition, named, keys)?;
        let rules =
            edition.corpus_dir().map_or_else(|| Ok(CorpusRules::default()), |dir| CorpusRules::of(&dir))?;
        return Ok(Chosen { edition, rules, measured: Vec::new(), warnings: Vec::new() });
    };
    let (info, mut warnings) = (Run::read_info(dir)?, Vec::new());
    let name = match name {
        Some(name) => name.to_owned(),
        None => pick(dir, track, &mut warnings)?,
    };
    let measured = MeasuredRun { dir, info: &info, track, edition, named, keys };
    let route = measured.route(&name, 0).with_context(|| format!("run {}", dir.display()))?;
    let edition = Edition::of_route(name, route, named, keys)?;
    Ok(Chosen { edition, rules: CorpusRules::of(&dir.join(CORPUS_DIR))?, measured: info.routes, warnings })
}

/// The route that the run's report says to use. Scoring a large run anew would take too long.
fn pick(dir: &Path, track: TrackName, warnings: &mut Vec<String>) -> Result<String> {
    #[derive(Deserialize)]
    struct Picks {
        picks: Vec<Pick>,
    }
    #[derive(Deserialize)]
    struct Pick {
        track: TrackName,
        pick: Option<Offer>,
        certainty: String,
        unranked: Option<Unranked>,
    }
    #[derive(Deserialize)]
    struct Offer {
        route: String,
    }
    #[derive(Deserialize)]
    struct Unranked {
        routes: Vec<String>,
    }
    // The tables of `bench` 0.1.0 have no picks.
    let Picks { picks } = text::json_start(&dir.join(SUMMARY_FILE), "picks", "rows")
        .or_else(|_| text::from_value(&serde_json::to_value(Summary::of(&Scored::open(dir)?))?))?;
    let (run, own) = (dir.display(), picks.into_iter().find(|pick| pick.track == track));
    let remedy = format!("run a model on that track, or name one of the run's routes as {run}:ROUTE");
    let own =
        own.ok_or_else(|| hinted(format!("the run {run} has no model on the {track} track"), &remedy))?;
    let why = own.certainty;
    let offer = own
        .pick
        .ok_or_else(|| hinted(format!("the run {run} has no pick on the {track} track. {why}"), remedy))?;
    warnings.extend(own.unranked.map(|unranked| {
        format!("the pick of {run} leaves out {}, because of missing answers", text::list(unranked.routes))
    }));
    Ok(offer.route)
}

struct MeasuredRun<'a> {
    dir: &'a Path,
    info: &'a RunInfo,
    track: TrackName,
    edition: Option<&'a str>,
    named: &'a Named,
    keys: &'a Keys,
}

impl MeasuredRun<'_> {
    /// The route's stored settings, with the prompt that it was asked with, and its cascade's routes.
    fn route(&self, name: &str, depth: usize) -> Result<Route> {
        let routes = &self.info.routes;
        let stored = routes.iter().find(|route| route.name == name);
        let stored = stored.ok_or_else(|| unknown("route", name, routes.iter().map(|route| &*route.name)))?;
        if stored.predictions {
            let cause = format!("the answers of `{name}` came from a file, so there is no model to ask");
            return Err(hinted(cause, "name the model itself, as PROVIDER/MODEL"));
        }
        let mut route = stored.settings.clone();
        if let Some(cascade) = &stored.settings.cascade {
            anyhow::ensure!(depth < DEEPEST, "its cascades refer to each other in a cycle");
            let member = |name: &String| Ok((name.clone(), self.route(name, depth + 1)?));
            route.members = cascade.names().map(member).collect::<Result<_>>()?;
        } else if route.baseline.is_none() {
            self.add_what_no_run_stores(name, &mut route)?;
            route.check().with_context(|| format!("route `{name}`"))?;
        }
        // A later version of `bench` may word its own prompt otherwise.
        let has_own = route.sent.prompt.as_ref().is_some_and(|own| own.for_track(self.track).is_some());
        if let Some(hashes) = stored.prompts.get(&self.track).filter(|_| !has_own) {
            let template = text::read(&self.dir.join(hashes.paths(self.track).0))?;
            route.sent.prompt = Some(Prompts::ByTrack([(self.track, template)].into()));
        }
        Ok(route)
    }

    fn add_what_no_run_stores(&self, name: &str, route: &mut Route) -> Result<()> {
        let lacks_something = route.hidden_header().is_some() || route.sent.command.is_some();
        if let Some(edition) = self.edition.filter(|_| lacks_something) {
            let named = Named { routes: vec![name.into()], price: None, ..self.named.clone() };
            for (_, now) in Edition::of_named(Some(edition), &named, self.keys)?.routes {
                route.reveal(&now);
                route.folder = now.folder;
            }
        }
        route.hidden_header().map_or(Ok(()), |header| {
            Err(hinted(
                format!("the header `{header}` of `{name}` may hold a key, so the run does not store it"),
                "add --edition with the file that defines the route",
            ))
        })
    }
}
