//! Whoever gives a trial its reply. Nothing outside this module asks which kind a route has.

mod baseline;
mod question;
mod steps;
pub(super) mod task;

use std::collections::BTreeMap;

use anyhow::Result;
use futures_util::future::LocalBoxFuture;

pub(super) use steps::SharedSteps;

use super::screens::Screens;
use super::site::SharedSite;
use super::trial::{OpenTrial, TrialEnd};
use crate::agent::Pool;
use crate::baseline::Baseline;
use crate::corpus::Corpus;
use crate::digest::Digest;
use crate::journal::Unhashed;
use crate::prompt::Prompt;
use crate::protocol::Request;
use crate::route::Route;
use crate::strategy::Asking;
use crate::track::{self, Case, TrackName};

/// Answers one route's cases of one track.
pub trait Answerer {
    /// The hash of all that shapes its answer to a case; `None` if it cannot answer that case.
    fn request_hash(&self, case: &Case, corpus: &Corpus) -> Result<Option<Digest>>;

    /// Of a strategy: the hash of each of its models' requests about the whole screen.
    fn step_hashes(&self, _case: &Case, _corpus: &Corpus) -> Result<Vec<Digest>> {
        Ok(Vec::new())
    }

    /// Of a strategy: who answers for each of its models.
    fn leaves(&self) -> &[Box<dyn Answerer>] {
        &[]
    }

    /// Puts its records into the trial.
    fn answer<'a>(
        &'a self,
        trial: &'a OpenTrial<'_>,
        case: &'a Case,
        materials: &'a Materials<'a>,
        asking: Asking,
    ) -> LocalBoxFuture<'a, Result<TrialEnd>>;

    /// The request of a trial that has only one, which a batch can therefore hold.
    fn only_request<'a>(
        &'a self,
        _case: &'a Case,
        _corpus: &'a Corpus,
        _screens: &'a Screens,
    ) -> Option<LocalBoxFuture<'a, Result<Request>>> {
        None
    }

    fn prompt(&self) -> Option<&Prompt> {
        None
    }

    /// What a trial may send, for an estimate; `None` if it sends nothing.
    fn extremes(&self, _case: &Case, _corpus: &Corpus) -> Result<Option<Extremes>> {
        Ok(None)
    }

    /// A screen that it is shown besides the case's own.
    fn other_screen(&self, _case: &Case) -> Option<&str> {
        None
    }

    /// Refuses, before anything is sent, if this machine lacks what it needs.
    fn check(&self) -> Result<()> {
        Ok(())
    }
}

/// What all answerers of a run draw on.
pub struct Materials<'a> {
    pub corpus: &'a Corpus,
    pub(super) screens: Screens,
    pub(super) browsers: Pool,
    pub(super) site: Option<&'a SharedSite>,
    pub(super) steps: SharedSteps<'a>,
}

/// A trial's smallest and largest request, with stand-ins for pictures, and the most that it sends.
pub struct Extremes {
    /// `None` if it is the same as the largest.
    pub smallest: Option<Request>,
    pub largest: Request,
    pub most_requests: u64,
}

/// `corpus` is not narrowed yet, since a baseline's recordings are other cases' screens.
pub(super) fn of(
    (name, route): (&str, &Route),
    track: TrackName,
    corpus: &Corpus,
    unhashed: &BTreeMap<String, Unhashed>,
) -> Result<Box<dyn Answerer>> {
    if !route.members.is_empty() {
        let leaves = route.leaves(name).into_iter().map(|leaf| of(leaf, track, corpus, unhashed));
        return Ok(Box::new(steps::StepsAnswerer::new(route, leaves.collect::<Result<_>>()?)));
    }
    let unhashed = &unhashed.get(name).cloned().unwrap_or_default();
    if let Some(baseline) = route.baseline.as_deref().and_then(Baseline::named) {
        return Ok(Box::new(baseline::BaselineAnswerer::new(baseline, route, corpus)));
    }
    let model = question::ModelAnswerer::new(route, track, corpus, unhashed)?;
    Ok(if track::of(track).uses_browser {
        Box::new(task::TaskAnswerer::new(model, unhashed))
    } else {
        Box::new(model)
    })
}
