//! Which routes are asked in batches, and how much each may still be sent.

use super::Batches;
use crate::journal::OpenBatch;
use crate::money::ServiceTier;
use crate::protocol::{Cause, Protocol, Provider};
use crate::route::Route;
use crate::run::Plan;
use crate::run::route_plan::DueCase;
use crate::track::{self, TrackName};

/// So many batches in a row that brought nothing stop a route.
const MOST_REFUSALS: u32 = 6;

pub struct Lane {
    /// In the batch tier.
    pub route: Route,
    /// The most items that may be at the provider at once.
    pub most_open: usize,
    refusals: u32,
}

/// A task's next request depends on the last reply.
pub fn uses_batches_for(track: TrackName) -> bool {
    !track::of(track).uses_browser
}

/// `None` for a server that may stand in for a provider, of which only asking tells.
pub fn takes_batches(route: &Route) -> Option<bool> {
    match (route.sent.provider(), route.sent.protocol) {
        // Its `price` is then that tier's.
        _ if route.sent.extra_tier().is_some() => Some(false),
        (Provider::Openai, Some(Protocol::OpenaiChat | Protocol::OpenaiResponses))
        | (Provider::Anthropic, Some(Protocol::Anthropic))
        | (Provider::Google, Some(Protocol::Gemini)) => Some(true),
        (_, Some(Protocol::JsonLines)) => Some(false),
        (Provider::Other, Some(_)) => None,
        _ => Some(false),
    }
}

impl Lane {
    pub fn is_stopped(&self) -> bool {
        self.refusals >= MOST_REFUSALS
    }

    pub fn served(&mut self) {
        self.refusals = if self.is_stopped() { self.refusals } else { 0 };
    }

    /// A batch of this size brought nothing. A full queue takes a smaller one, or one that comes later.
    pub fn refused(&mut self, cause: Cause, size: usize, others: usize) {
        if cause == Cause::RateLimited {
            self.most_open = self.most_open.min(others.max(size / 4).max(1));
        }
        self.refusals = if cause.may_pass() { self.refusals + u32::from(others == 0) } else { MOST_REFUSALS };
    }
}

/// How many of a route's trials are in those of these batches that are known to exist.
pub fn open_items(batches: &[OpenBatch], route: &str) -> usize {
    batches
        .iter()
        .filter(|batch| batch.route == route && batch.id.is_some())
        .map(|batch| batch.waiting.len())
        .sum()
}

impl Plan {
    /// For an estimate with `--batch`.
    pub fn price_as_batches(&mut self) {
        if self.wants_batches && self.cap().is_some() {
            let rounds = "if the budget does not cover the worst case of every request, batches go in rounds, and may leave part of it unspent";
            self.warnings.push(rounds.into());
        }
        for own in self.routes.iter_mut().filter(|own| self.wants_batches && own.route.baseline.is_none()) {
            let is_batched = |due: &DueCase| uses_batches_for(self.run.rows[due.row as usize].track);
            if takes_batches(&own.route) == Some(true)
                && !own.route.has_strategy()
                && own.due.iter().all(is_batched)
            {
                own.route.sent.service_tier = Some(ServiceTier::Batch);
            } else {
                self.warnings.push(format!(
                    "{}: planned at its usual price, since batches may not serve all of it",
                    own.name
                ));
            }
        }
    }
}

impl Batches<'_> {
    /// Says which trials are asked as usual.
    pub(super) async fn open_lanes(&mut self, plan: &Plan) {
        for (number, own) in plan.routes.iter().enumerate().filter(|_| plan.wants_batches) {
            if own.route.has_strategy() {
                if own.left > 0 {
                    self.warn(&own.name, "a strategy's steps do not go into batches, so they are asked as usual, at their usual price");
                }
                continue;
            }
            let has_batches = plan.batches.iter().any(|batch| batch.route == own.name);
            let Some(remote) = self.remote(plan, number).filter(|_| own.left > 0 || has_batches) else {
                continue;
            };
            let has_api = match takes_batches(&own.route) {
                Some(known) => known,
                None if has_batches => true,
                None => match self.stop.run_until_cancelled(remote.page(None)).await {
                    Some(Ok(_)) => {
                        let doubt = "its batches are counted at half price, as the maker of its protocol bills them; check that your provider does the same";
                        self.warn(
                            &own.name,
                            &format!(
                                "{} is not a provider that `bench` knows: {doubt}",
                                own.route.sent.host()
                            ),
                        );
                        true
                    }
                    // A passing fault must not double the bill.
                    Some(Err(fault)) => fault.cause.may_pass(),
                    None => return,
                },
            };
            if !has_api {
                self.warn(
                    &own.name,
                    "no batch API that `bench` can use, so it is asked as usual, at its usual price",
                );
                continue;
            }
            if own.due.iter().any(|due| !uses_batches_for(plan.run.rows[due.row as usize].track)) {
                self.warn(&own.name, "tasks cannot wait for a batch, so they are asked as usual");
            }
            let mut route = own.route.clone();
            route.sent.service_tier = Some(ServiceTier::Batch);
            self.lanes.insert(number, Lane { route, most_open: usize::MAX, refusals: 0 });
        }
    }
}
