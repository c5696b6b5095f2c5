//! How a trial reaches its answer: which request comes next, given its records so far. A strategy
//! is pure, so a plan, a run and a later scoring all draw the same conclusion from the journal.

pub mod agreement;
mod method;
mod read;

pub use method::{DEEPEST, Method, Standing, Step};
pub use read::{judge, reading};

use crate::browsing::trace::{self, End};
use crate::journal::{Attempt, Failure, TrialLog};
use crate::protocol::Cause;
use crate::route::Route;
use crate::track::{self, TrackName};

pub trait Strategy: Sync {
    fn next<'a>(&self, log: &'a TrialLog, route: &Route) -> Next<'a>;
}

pub enum Next<'a> {
    Ask(Asking),
    /// The trial has its answer, which rests on these attempts.
    Done(Answer<'a>, Vec<&'a Attempt>),
}

pub enum Answer<'a> {
    /// The reply of this attempt.
    Reply(&'a Attempt),
    Trace(&'a [trace::Step], &'a End),
}

/// Why a request is due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Asking {
    First,
    /// Its one retry is still due.
    Retry,
    /// It failed, and only `--retry-failed` asks again.
    AfterFailure,
}

pub fn of(track: TrackName) -> &'static dyn Strategy {
    if track::of(track).uses_browser { &TaskLoop } else { &AskOnce }
}

/// What a route does on a track where its strategy does not apply.
pub fn limit_on(route: &Route, name: TrackName) -> Option<String> {
    let track = track::of(name);
    match &route.cascade {
        _ if track.is_pointing => None,
        Some(cascade) if !track.is_yes_or_no => Some(format!(
            "cascade cannot compare answers on the {name} track, so it asks only {}",
            cascade.otherwise
        )),
        _ if route.vote.is_some() && !track.is_yes_or_no => {
            Some(format!("vote cannot compare answers on the {name} track, so it asks once"))
        }
        _ => route
            .zoom
            .map(|_| format!("zoom does not apply to the {name} track, so it shows only the whole screen")),
    }
}

/// The answer is the first reply of the pinned model. The pin is applied here and not when the
/// reply arrives, so that correcting it asks nothing again.
pub struct AskOnce;

impl Strategy for AskOnce {
    fn next<'a>(&self, log: &'a TrialLog, route: &Route) -> Next<'a> {
        match log.attempts().find(|attempt| attempt.failure(route).is_none()) {
            Some(attempt) => Next::Done(Answer::Reply(attempt), vec![attempt]),
            None => {
                // A request that found no connection was not sent, so it uses up nothing.
                let unsent = Some(Failure::Fault(Cause::Unreachable));
                let last = log.attempts().rfind(|attempt| attempt.failure(route) != unsent);
                Next::Ask(last.map_or(Asking::First, |last| after(last, route)))
            }
        }
    }
}

/// The model acts in a browser until the task ends. One that was cut short starts again, since its
/// browser is gone.
pub struct TaskLoop;

impl Strategy for TaskLoop {
    fn next<'a>(&self, log: &'a TrialLog, route: &Route) -> Next<'a> {
        if let Some((steps, end)) = log.trace().and_then(|trace| Some((&trace.steps, trace.end.as_ref()?))) {
            let answered = log.current_attempts().filter(|attempt| attempt.reply.is_some());
            return Next::Done(Answer::Trace(steps, end), answered.collect());
        }
        let last = log.current_attempts().next_back();
        // A try that the site ended before the first request has cost nothing.
        let is_free = |last: &Attempt| {
            log.current_attempts().count() == 1
                && last
                    .fault
                    .as_ref()
                    .is_some_and(|fault| fault.cause.is_of_site() || fault.cause.is_of_task())
        };
        let failed =
            last.filter(|last| last.failure(route).is_some() && !last.earns_retry() && !is_free(last));
        Next::Ask(failed.map_or(Asking::First, |last| after(last, route)))
    }
}

fn after(failed: &Attempt, route: &Route) -> Asking {
    match failed.failure(route) {
        // These say nothing of the trial and cost nothing, so mending the route is enough.
        Some(Failure::Fault(
            Cause::BadKey | Cause::UnknownModel | Cause::QuotaSpent | Cause::Unreachable,
        )) => Asking::First,
        _ if failed.is_excused => Asking::First,
        _ if failed.earns_retry() => Asking::Retry,
        _ => Asking::AfterFailure,
    }
}

#[cfg(test)]
mod tests;
