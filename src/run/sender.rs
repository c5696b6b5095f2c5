//! Lets one route's requests out: within its limits and the budget, and only while that makes sense.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::num::NonZero;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

use super::advice::Explanation;
use super::budget::{Budget, Hold};
use super::failure_streak::{FIRST_REQUESTS, FailureStreak};
use super::outage::{Guard, Health, Need};
use super::pace::Ticket;
use super::pacer::Pacer;
use super::tokens::Tokens;
use super::{Event, RoutePlan, sockets};
use crate::journal::{Attempt, Failure, RouteInfo, Writer};
use crate::money::Usd;
use crate::protocol::{Cause, Limits};
use crate::text::excerpt;

/// A provider that asks for more has closed for the day.
pub(super) const LONGEST_DELAY: Duration = Duration::from_secs(15 * 60);

/// What the senders of all routes share.
pub(super) struct Shared<'a> {
    pub dir: &'a Path,
    pub journal: Arc<Writer>,
    pub budget: Budget,
    /// How many processes share the rate limits.
    pub processes: u32,
    /// Once cancelled, no request starts. Those in flight are awaited.
    pub stop: CancellationToken,
    pub observe: &'a dyn Fn(Event),
}

impl Shared<'_> {
    /// Does the work, syncs the journal each second meanwhile, and closes it.
    pub async fn with_journal<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let keep_syncing = async {
            loop {
                tokio::time::sleep(Duration::from_secs(1)).await;
                let journal = Arc::clone(&self.journal);
                let _ = tokio::task::spawn_blocking(move || journal.sync()).await;
            }
        };
        let done = tokio::select! { done = work => done, never = keep_syncing => never };
        self.journal.close().map(|()| done)
    }
}

pub(super) struct Sender<'a> {
    pub shared: &'a Shared<'a>,
    /// This route's place in the plan.
    pub number: usize,
    pub plan: &'a RoutePlan,
    pub stopped: CancellationToken,
    /// Holds the names that replies came under.
    pub served: RefCell<RouteInfo>,
    pub has_answered: CancellationToken,
    pub health: Health,
    pub pauses: Pauses,
    streak: FailureStreak,
    pub client: reqwest::Client,
    slots: Semaphore,
    pacer: Rc<Pacer>,
    declared_rate: Option<DefaultDirectRateLimiter>,
    started: Cell<usize>,
    /// How many trials have sent their very first request.
    new_trials: Cell<usize>,
    first_requests_end: Instant,
    /// The dearest bill so far. No reservation is lower, in case the worst case is wrong.
    dearest: Cell<Usd>,
    warned: RefCell<HashSet<&'static str>>,
}

#[derive(Default)]
pub(super) struct Pauses {
    /// How many the user has been told of, and whether the present one is among them.
    pub told: Cell<(u32, bool)>,
    pub pings_in_a_row: Cell<u32>,
    /// Since when every request has got a 429.
    pub limited_since: Cell<Option<std::time::Instant>>,
}

/// Leave to send one request.
pub(super) struct Admission<'a> {
    pub slot: Option<SemaphorePermit<'a>>,
    pub hold: Hold<'a>,
    pub ticket: Ticket,
    pub socket: Option<SemaphorePermit<'a>>,
    /// Present if it is the one request that goes during an outage.
    pub probe: Option<Guard<'a>>,
}

/// What a step's failure says about its route.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Weight {
    /// One of the route's first requests.
    AmongFirst,
    Ordinary,
    /// An outage has its own rule, and a trial that is turned away once more tells nothing new.
    None,
}

impl<'a> Sender<'a> {
    pub fn new(
        shared: &'a Shared<'a>,
        number: usize,
        plan: &'a RoutePlan,
        client: reqwest::Client,
        pacer: Rc<Pacer>,
        round_trip: Duration,
    ) -> Self {
        let processes = f64::from(shared.processes);
        let period = |per_minute: f64| Duration::from_secs_f64(60.0 * processes / per_minute);
        let quota = plan.route.paced.requests_per_minute.map(period).and_then(|period| {
            // A timer is late by a millisecond or two, which a small burst makes up for.
            let burst = NonZero::new((0.004 / period.as_secs_f64()).ceil() as u32)?;
            Some(Quota::with_period(period)?.allow_burst(burst))
        });
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        Self {
            shared,
            number,
            plan,
            stopped: shared.stop.child_token(),
            served: RouteInfo::new(&plan.name, &plan.route).into(),
            has_answered: CancellationToken::new(),
            health: Health::default(),
            pauses: Pauses::default(),
            streak: FailureStreak::default(),
            client,
            slots: Semaphore::new(if plan.route.sent.protocol.is_none() && plan.route.cascade.is_none() {
                cores
            } else {
                plan.route.paced.concurrency
            }),
            pacer,
            declared_rate: quota.map(RateLimiter::direct),
            started: Cell::new(0),
            new_trials: Cell::new(0),
            first_requests_end: Instant::now()
                + (3 * round_trip).clamp(Duration::from_millis(50), Duration::from_secs(2)),
            dearest: Cell::new(plan.dearest),
            warned: RefCell::default(),
        }
    }

    /// After the first few, requests wait for an answer, or as long as a bad key takes to be refused.
    pub async fn slot(&self) -> Option<SemaphorePermit<'_>> {
        if self.started.replace(self.started.get() + 1) == FIRST_REQUESTS {
            let _ = timeout_at(self.first_requests_end, self.has_answered.cancelled()).await;
        }
        self.slots.acquire().await.ok()
    }

    /// Waits until the provider is up, and then for room. `None` if the route stops instead.
    pub async fn admit<'s>(
        &'s self,
        tokens: &Tokens,
        need: Need,
        mut slot: Option<SemaphorePermit<'s>>,
    ) -> Option<Admission<'s>> {
        loop {
            let (probe, paused) = self.wait_for_provider(need).await?;
            let queued = self.queue(tokens, need != Need::FirstAttempt, slot.take(), probe);
            if let Some(admission) = paused.run_until_cancelled(queued).await {
                return admission;
            }
        }
    }

    async fn queue<'s>(
        &'s self,
        tokens: &Tokens,
        is_retry: bool,
        slot: Option<SemaphorePermit<'s>>,
        probe: Option<Guard<'s>>,
    ) -> Option<Admission<'s>> {
        // A probe waits for no other request, since they all wait for it and keep their slots.
        let head = if is_retry && probe.is_none() { Some(self.pacer.queue_retry().await) } else { None };
        let slot = if slot.is_some() || probe.is_some() { slot } else { self.slots.acquire().await.ok() };
        if let Some(rate) = &self.declared_rate {
            rate.until_ready().await;
        }
        let worst = || tokens.worst_cost(&self.plan.route).unwrap_or_default().max(self.dearest.get());
        let hold = if worst() == Usd::ZERO {
            Some(self.shared.budget.free())
        } else {
            self.shared.budget.reserve(worst).await
        };
        let Some(hold) = hold else {
            self.stopped.cancel();
            return None;
        };
        let ticket = match head {
            Some(head) => self.pacer.retry(head).await,
            None => self.pacer.first_attempt().await,
        };
        Some(Admission { slot, hold, ticket, socket: sockets::take().await, probe })
    }

    /// Counts a trial that sends its very first request.
    pub fn weigh_new_trial(&self) -> Weight {
        let before = self.new_trials.replace(self.new_trials.get() + 1);
        if before < FIRST_REQUESTS { Weight::AmongFirst } else { Weight::Ordinary }
    }

    /// Tells the budget what an attempt cost, and gives that sum. `payer` is the route that wanted it.
    pub fn settle(&self, hold: Hold<'_>, attempt: &Attempt, payer: usize) -> Usd {
        let bill = attempt.bill(attempt.priced_usd, hold.usd);
        if bill.known > hold.usd && self.shared.budget.has_cap() {
            self.warn_once("shortfall", || {
                format!(
                    "a reply cost {}, more than its worst case of {}; check the route's price and tier",
                    bill.known.rounded(),
                    hold.usd.rounded()
                )
            });
        }
        self.dearest.set(self.dearest.get().max(bill.known));
        hold.settle(bill.against_budget());
        (self.shared.observe)(Event::Spent { route: payer, usd: bill.cost() });
        if attempt.input_too_small {
            let input = attempt.usage.unwrap_or_default().all_input();
            self.warn_once("input", || format!("the server counted {input} input tokens, too few to hold the image; it may drop or cut images (check with `bench doctor --vision`)"));
        }
        bill.against_budget()
    }

    /// Tells the pacer what an attempt showed of the provider's limit.
    pub fn pace(&self, ticket: Ticket, attempt: &Attempt, limits: &Limits) {
        let is_limited = attempt.fault.as_ref().is_some_and(|fault| fault.cause == Cause::RateLimited);
        match limits.retry_after.filter(|_| attempt.earns_retry() || is_limited) {
            Some(delay) if delay > LONGEST_DELAY => {
                return self.stop(
                    &format!("the provider asks for a wait of {} minutes", delay.as_secs() / 60),
                    "wait that long",
                );
            }
            Some(delay) if delay.as_secs() >= 20 => {
                self.warn_once("wait", || format!("the provider asks for a wait of {} s", delay.as_secs()))
            }
            _ => {}
        }
        if is_limited {
            self.pacer.refused(ticket, limits.retry_after, attempt.retry);
        } else if attempt.status.is_some() {
            self.pacer.accepted(ticket, attempt.retry);
        }
        let used = attempt.usage.map(|usage| usage.all_input().saturating_add(usage.output));
        let by_tokens =
            limits.tokens.and_then(|(tokens, renewal)| Some((tokens.checked_div(used?)?, renewal)));
        if let Some((remaining, renewal)) = limits
            .requests
            .into_iter()
            .chain(by_tokens)
            .min()
            .filter(|(_, renewal)| *renewal <= LONGEST_DELAY)
        {
            if remaining == 0 && renewal.as_secs() >= 20 {
                self.warn_once("wait", || {
                    format!("the rate limit is used up for the next {} s", renewal.as_secs())
                });
            }
            self.pacer.allowed(ticket, remaining / u64::from(self.shared.processes), renewal);
        }
    }

    /// Reports how a step ended, and stops the route if its failure will not clear.
    pub fn conclude(&self, failure: Option<Failure>, attempt: &Attempt, weight: Weight) {
        let is_among_first = weight == Weight::AmongFirst && !self.has_answered.is_cancelled();
        let counts = failure.is_none() || weight != Weight::None;
        let reason = counts.then(|| self.streak.reason_to_stop(failure, is_among_first)).flatten();
        let Some(failure) = failure else { return self.has_answered.cancel() };
        (self.shared.observe)(Event::Failed(Explanation::of(
            &self.plan.name,
            &self.plan.route,
            failure,
            attempt,
        )));
        if let Some(reason) = reason {
            if failure.is_turned_away() {
                self.served.borrow_mut().turned_away_until = Some(jiff::Timestamp::now());
            }
            self.stop_since(&reason);
        }
    }

    /// For a failure that is explained apart.
    pub fn stop_since(&self, reason: &str) {
        self.warn_once("stop", || format!("stopped, since {reason}"));
        self.stopped.cancel();
    }

    pub fn stop(&self, problem: &str, remedy: &str) {
        self.warn_once("stop", || format!("stopped: {}\n  hint: {remedy}", excerpt(problem, 400)));
        self.stopped.cancel();
    }

    /// Whether it has stopped for a fault, and not for the budget or an interrupt.
    pub fn has_given_up(&self) -> bool {
        self.warned.borrow().contains("stop")
    }

    pub fn warn_once(&self, kind: &'static str, message: impl FnOnce() -> String) {
        if self.warned.borrow_mut().insert(kind) {
            self.warn(&message());
        }
    }

    pub fn warn(&self, message: &str) {
        (self.shared.observe)(Event::Warning(format!("{}: {message}", self.plan.name)));
    }
}
