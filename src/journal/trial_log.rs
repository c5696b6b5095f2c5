//! One trial's records. Its strategy says what they lead to.

use serde::Serialize;

use super::{Attempt, BatchStage, Bill, Record};
use crate::browsing::trace::Trace;
use crate::digest::Digest;
use crate::money::Usd;
use crate::protocol::Cause;
use crate::route::{Mismatch, Route};

/// One trial's records.
#[derive(Clone, Debug, Default)]
pub struct TrialLog {
    /// Each with the money that was reserved for it.
    attempts: Vec<(Box<Attempt>, Usd)>,
    /// Reserved for a request whose attempt has not followed.
    open: Usd,
    /// Reserved for requests that were in flight when a process died.
    lost: Usd,
    /// Its request is with a provider, whose result has not been collected.
    pub is_in_batch: bool,
    /// While a strategy's trial is asked: the records of its steps, by their keys.
    pub steps: Vec<(Digest, TrialLog)>,
    latest_try: Option<Box<Try>>,
}

/// One go at a task.
#[derive(Clone, Debug, Default)]
struct Try {
    trace: Trace,
    attempts_before: usize,
    /// The attempts that follow belong to another shard's try.
    attempts_at_end: Option<usize>,
}

/// Why a trial has no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Failure {
    Fault(Cause),
    Mismatch(Mismatch),
}

impl Failure {
    /// No model saw the request. Unlike a bad key, that can be the fault of one case.
    pub fn is_turned_away(self) -> bool {
        matches!(self, Self::Fault(Cause::Rejected | Cause::Redirect | Cause::HtmlBody))
            || self.is_of_own_code()
    }

    /// A command or a function failed. If it fails from the start, the fault is the route's too.
    pub fn is_of_own_code(self) -> bool {
        matches!(self, Self::Fault(Cause::Crash | Cause::Hang | Cause::StrayOutput))
    }
}

impl TrialLog {
    pub fn add(&mut self, record: Record) {
        match record {
            Record::Reserved(reservation) => self.lost += std::mem::replace(&mut self.open, reservation.usd),
            Record::Batch(BatchStage::Intended(intent)) => {
                self.lost += std::mem::replace(&mut self.open, intent.usd);
                self.is_in_batch = true;
            }
            Record::Batch(BatchStage::Withdrawn) => (self.open, self.is_in_batch) = (Usd::ZERO, false),
            Record::Batch(BatchStage::Created { .. }) => {}
            Record::Attempt(attempt) => {
                self.is_in_batch = false;
                self.attempts.reserve_exact(1);
                self.attempts.push((attempt, std::mem::take(&mut self.open)));
            }
            // A task that has ended stays as it ended, also if a merged journal has another try.
            Record::Began(_) | Record::Step(_) | Record::Ended(_) if self.has_ended() => {}
            Record::Began(_) => {
                self.lost += std::mem::take(&mut self.open);
                self.latest_try =
                    Some(Box::new(Try { attempts_before: self.attempts.len(), ..Try::default() }));
            }
            Record::Step(step) => self.latest_try.get_or_insert_default().trace.steps.push(*step),
            Record::Ended(end) => {
                let latest = self.latest_try.get_or_insert_default();
                (latest.trace.end, latest.attempts_at_end) = (Some(*end), Some(self.attempts.len()));
            }
        }
    }

    /// A task's latest try.
    pub fn trace(&self) -> Option<&Trace> {
        self.latest_try.as_ref().map(|latest| &latest.trace)
    }

    fn has_ended(&self) -> bool {
        self.trace().is_some_and(|trace| trace.end.is_some())
    }

    /// Those of a task's latest try; all, for any other trial.
    pub fn current_attempts(&self) -> impl DoubleEndedIterator<Item = &Attempt> {
        let (start, end) = self
            .latest_try
            .as_ref()
            .map_or((0, None), |latest| (latest.attempts_before, latest.attempts_at_end));
        self.attempts[start..end.unwrap_or(self.attempts.len())].iter().map(|(attempt, _)| &**attempt)
    }

    pub fn attempts(&self) -> impl DoubleEndedIterator<Item = &Attempt> {
        self.attempts.iter().map(|(attempt, _)| &**attempt)
    }

    pub(super) fn attempts_mut(&mut self) -> impl Iterator<Item = &mut Attempt> {
        self.attempts.iter_mut().map(|(attempt, _)| &mut **attempt)
    }

    /// At the route's prices as they now stand, so that correcting one asks nothing again.
    pub fn bill(&self, route: &Route) -> Bill {
        self.bill_by(|attempt| attempt.priced(route))
    }

    pub(super) fn bill_by(&self, priced: impl Fn(&Attempt) -> Option<Usd>) -> Bill {
        let unanswered = Bill { unconfirmed: self.open + self.lost, ..Bill::default() };
        self.attempts.iter().map(|(attempt, reserved)| attempt.bill(priced(attempt), *reserved)).sum::<Bill>()
            + unanswered
    }
}

impl Attempt {
    pub fn failure(&self, route: &Route) -> Option<Failure> {
        match (&self.reply, &self.fault) {
            (Some(reply), _) => {
                route.mismatch(reply.model.as_deref(), reply.upstream.as_deref()).map(Failure::Mismatch)
            }
            (None, fault) => {
                Some(Failure::Fault(fault.as_ref().map_or(Cause::UnreadableBody, |fault| fault.cause)))
            }
        }
    }

    /// The retry rule: once, and only after a 429, a 5xx or a network error.
    pub fn earns_retry(&self) -> bool {
        !self.retry && self.fault.as_ref().is_some_and(|fault| fault.cause.may_pass())
    }
}

impl Cause {
    /// It would be the same for any route, and for every task of the site.
    pub fn is_of_site(self) -> bool {
        matches!(self, Self::SiteDown | Self::ResetFailed | Self::SignInFailed)
    }

    /// It would be the same for any route, on this task.
    pub fn is_of_task(self) -> bool {
        matches!(self, Self::CheckAlreadyHolds | Self::FaultyTask)
    }

    pub fn may_pass(self) -> bool {
        use Cause::{CutOffBody, ErrorInBody, Network, RateLimited, ServerError, Timeout, Unreachable};
        matches!(self, RateLimited | ServerError | ErrorInBody | Unreachable | Network | Timeout | CutOffBody)
    }
}
