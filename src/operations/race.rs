//! Sets a race up, and stands between the run, which asks, and the rule, which judges.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use super::Experiment;
use crate::decision::Floor;
use crate::edition::Selection;
use crate::error::hinted;
use crate::journal::RaceInfo;
use crate::money::Usd;
use crate::race::Race;
use crate::run::{Ended, Plan, Referee};
use crate::score::Scored;
use crate::track::TrackName;

/// What `--decide` is to decide.
pub struct Goal {
    pub floors: Vec<Floor>,
    pub max_cost: Option<Usd>,
    pub max_latency_s: Option<f64>,
    pub margin: f64,
}

impl Goal {
    /// Narrows what the experiment asks to the models that have their key, and to the tracks
    /// that a floor is for, unless there is no floor or the tracks are named.
    pub(super) fn enter(
        &self,
        Experiment { edition, corpus, keys, options, .. }: &mut Experiment,
    ) -> Result<BTreeMap<TrackName, RaceInfo>> {
        let selection = &mut options.selection;
        let (_, mut tracks) = selection.narrow(edition, corpus)?;
        tracks.retain(|&track| selection.has_track(track));
        self.floors.iter().try_for_each(|floor| floor.check_applies(&tracks))?;
        let floors = |track| Floor::by_metric(&self.floors, track);
        if !self.floors.is_empty() && selection.tracks.is_empty() {
            tracks.retain(|&track| !floors(track).is_empty());
        }
        let models = edition
            .routes
            .iter()
            .filter(|(name, route)| route.baseline.is_none() && selection.has_route(name));
        let (ready, lacking): (Vec<_>, Vec<_>) = models
            .partition(|(name, route)| keys.missing(route).is_none() || selection.routes.contains(name));
        if ready.is_empty() {
            let variables = Vec::from_iter(
                lacking
                    .iter()
                    .filter_map(|(name, route)| Some(format!("{} for {name}", keys.missing(route)?))),
            );
            let remedy = match variables.len() {
                0 => "name a model with --route; a baseline is never picked".into(),
                _ => format!(
                    "set a key in the environment, or in a file .env here: {}",
                    crate::error::some_of(&variables, 20)
                ),
            };
            return Err(hinted("there is no model to race", remedy));
        }
        (selection.routes, selection.tracks) =
            (ready.into_iter().map(|(name, _)| name.clone()).collect(), tracks);
        let race = |track| RaceInfo {
            format: RaceInfo::FORMAT,
            routes: selection.routes.clone(),
            floors: floors(track),
            max_cost_usd: self.max_cost,
            max_latency_s: self.max_latency_s,
            margin: self.margin,
            is_completing: false,
        };
        Ok(selection.tracks.iter().map(|&track| (track, race(track))).collect())
    }
}

/// Makes the plan a race, unless it cannot be one. The races of other tracks stay as they are.
pub(super) fn start(plan: &mut Plan, infos: BTreeMap<TrackName, RaceInfo>) -> Result<()> {
    if let Some(shard) = plan.run.info.shard {
        let problem = format!("a race cannot be split, and this is shard {shard}");
        return Err(hinted(problem, "race without --shard, under another --name or on the merged run"));
    }
    let races: Vec<Race> =
        infos.iter().map(|(&track, info)| Race::new(&plan.run, info, track)).collect::<Result<_>>()?;
    plan.warnings.extend(races.iter().filter_map(Race::warning));
    let unpriced = plan.routes.iter().filter(|own| own.route.billed.price.is_empty());
    plan.warnings.extend(unpriced.map(|own| {
        format!("{} has no price, so it can win only if its replies report their cost; if it is free, give it a price of 0", own.name)
    }));
    plan.referee = Some(Box::new(Races { races, dir: plan.run.dir.clone(), scored: None }));
    plan.run.info.races.extend(infos);
    Ok(())
}

/// The models of a plain run join the races of its tracks, which end once all their rows are complete.
pub(super) fn complete(plan: &mut Plan, selection: &Selection) {
    for (_, race) in plan.run.info.races.iter_mut().filter(|(track, _)| selection.has_track(**track)) {
        for own in plan.routes.iter().filter(|own| own.route.baseline.is_none()) {
            race.routes.extend((!race.routes.contains(&own.name)).then(|| own.name.clone()));
        }
        race.is_completing = true;
    }
}

/// The races of a run's tracks, which go side by side.
struct Races {
    races: Vec<Race>,
    dir: PathBuf,
    scored: Option<Scored>,
}

impl Referee for Races {
    fn next_round(&mut self, ended: Vec<Ended>, stopped: &[usize]) -> Result<Vec<(usize, usize)>> {
        let Some(scored) = &mut self.scored else {
            // What failed in an earlier command may be due again, and comes first.
            let scored = self.scored.insert(Scored::open(&self.dir)?);
            return Ok(self.races.iter().flat_map(|race| race.failed(scored)).collect());
        };
        ended.into_iter().try_for_each(|(route, case, log)| scored.update(route, case, log))?;
        Ok(self.races.iter().flat_map(|race| race.next(scored, |route| stopped.contains(&route))).collect())
    }
}
