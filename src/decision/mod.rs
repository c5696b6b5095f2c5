//! Answers what people ask of runs: is it better, which should I use, and did it get worse?
//! Pure, like the summaries that it starts from.

mod cascade;
pub mod compare;
mod floor;
pub mod gate;
mod pairing;
pub mod pick;
pub mod pick_all;
mod setup;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::Result;

pub use floor::Floor;
pub use pairing::Flip;

use crate::error::{hinted, unknown};
use crate::journal::RouteInfo;
use crate::score::{Scored, Trial};
use crate::summary::{Row, Sample, Standings, Summary};
use crate::track::TrackName;

const COMPLETE_THE_RACE: &str = "run it without --decide to complete it";

/// A run, scored afresh from its journal: a decision trusts no stored table.
pub struct Evidence {
    scored: Scored,
    pub summary: Summary,
}

impl Evidence {
    pub fn open(dir: &Path) -> Result<Self> {
        let scored = Scored::open(dir)?;
        if let Some(path) = scored.altered.first().map(|path| dir.join(path)) {
            let remedy = format!("restore it; `bench verify {}` shows what that changes", dir.display());
            return Err(hinted(format!("{} was altered", path.display()), remedy));
        }
        Ok(Self { summary: Summary::of(&scored), scored })
    }

    fn name(&self) -> &str {
        &self.summary.run
    }

    fn sample(&self) -> Sample<'_> {
        Sample::new(&self.scored)
    }

    fn trials<'a>(&'a self, row: &'a Row) -> &'a [Trial] {
        row.trials(&self.scored)
    }

    fn route(&self, row: &Row) -> &RouteInfo {
        self.scored.route(&self.scored.rows[row.index])
    }

    fn row(&self, route: &str, track: TrackName) -> Option<&Row> {
        self.summary.rows.iter().find(|row| row.route == route && row.track == track)
    }

    fn routes(&self) -> impl Iterator<Item = &str> {
        self.scored.run.info.routes.iter().filter(|route| !route.only_steps).map(|route| route.name.as_str())
    }

    /// The models' rows, or the baselines' in a run without a model.
    fn main_rows(&self) -> impl Iterator<Item = &Row> {
        let has_model = self.summary.rows.iter().any(|row| !row.is_baseline());
        self.summary.rows.iter().filter(move |row| row.is_baseline() != has_model)
    }

    /// The route that the run is about, if it has one model, or one route in all.
    fn only_route(&self) -> Option<&str> {
        let mut routes = self.main_rows().map(|row| row.route.as_str());
        let first = routes.next()?;
        routes.all(|other| other == first).then_some(first)
    }

    fn lacked_key(&self, route: &str) -> bool {
        self.summary.not_run.iter().any(|not_run| not_run.route == route)
    }

    fn check_route(&self, route: &str) -> Result<()> {
        if let Some(not_run) = self.summary.not_run.iter().find(|not_run| not_run.route == route) {
            let remedy = format!("set {} and run it again", not_run.variable);
            return Err(hinted(format!("the route `{route}` did not run in {}", self.name()), remedy));
        }
        if self.routes().all(|known| known != route) {
            return Err(unknown("route", route, self.routes()).context(format!("run {}", self.name())));
        }
        Ok(())
    }

    fn standings(&self, track: TrackName) -> Result<Standings<'_>> {
        self.summary.standings().find(|standings| standings.track() == track).ok_or_else(|| {
            let tracks: Vec<&str> = self.summary.tracks().map(|(track, _)| track.as_str()).collect();
            hinted(
                format!("the run {} has no {track} track", self.name()),
                format!("it has {}", tracks.join(", ")),
            )
        })
    }

    fn check_track(&self, track: TrackName) -> Result<()> {
        self.standings(track).map(drop)
    }
}

/// "3 of 24 trials have no answer".
fn unanswered(row: &Row) -> String {
    let missing = row.planned - row.retained;
    format!("{missing} of {} trials {} no answer", row.planned, if missing == 1 { "has" } else { "have" })
}
