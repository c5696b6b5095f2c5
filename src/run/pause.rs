//! What a sender does about an outage: it waits, probes for free where it can, and tells the user.

use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use super::outage::{Guard, Need, Symptom, Turn};
use super::sender::Sender;
use super::{advice, http};
use crate::journal::{Attempt, Failure};
use crate::protocol::{Cause, Limits};
use crate::text::{count, excerpt};

/// The statuses of a provider, or of its gateway, that is down or overloaded.
const NOT_NOW: [u16; 5] = [408, 502, 503, 504, 529];
/// For an endpoint that has never answered, which is more likely wrong than down.
const PATIENCE_AT_START: Duration = Duration::from_secs(1);
/// Shorter pauses than these pass in silence: the first one, and later ones.
const WORTH_TELLING: [Duration; 2] = [Duration::from_millis(400), Duration::from_secs(4)];
/// The list of models may be broken by itself, so after so many pings a trial is sent all the same.
const MOST_PINGS: u32 = 3;
const WAIT_LONGER: &str = "try again later, or wait longer with --max-outage SECONDS";

impl Sender<'_> {
    fn patience(&self) -> Duration {
        Duration::from_secs(self.plan.route.paced.max_outage_seconds.into())
    }

    /// Returns a guard if this request is the probe, and a token that a new pause cancels.
    pub(super) async fn wait_for_provider(
        &self,
        need: Need,
    ) -> Option<(Option<Guard<'_>>, CancellationToken)> {
        let tell = |Symptom { message, patience, is_certain, .. }: &Symptom, lasted: Duration| {
            let (told, is_told) = self.pauses.told.get();
            if !is_told && lasted >= WORTH_TELLING[usize::from(told > 0)] && *patience == self.patience() {
                self.pauses.told.set((told + 1, true));
                let why = if *is_certain {
                    "the provider is down or overloaded"
                } else {
                    "its requests keep failing"
                };
                let (message, patience) = (excerpt(message, 300), in_words(*patience));
                self.warn(&format!("paused, since {why} ({message}); trying again for up to {patience}"));
            }
        };
        loop {
            match self.health.turn(need, tell).await {
                Turn::Go(paused) => return Some((None, paused)),
                Turn::Probe(probe) => match self.ping(need).await {
                    Some(symptom) => self.health.failed(self.health.send(), symptom, true),
                    None => return Some((Some(probe), CancellationToken::new())),
                },
                Turn::GiveUp(Symptom { patience, .. }) => {
                    if patience == self.patience() {
                        self.stop(
                            &format!("the provider was still down after {}", in_words(patience)),
                            WAIT_LONGER,
                        );
                    } else {
                        self.stop_since("none of its first requests was answered");
                    }
                    return None;
                }
            }
        }
    }

    /// Asks for the list of models, which uses up no trial's attempt. It can show only that the
    /// provider is still down, and only if it worked when the run began.
    async fn ping(&self, need: Need) -> Option<Symptom> {
        let pings = self.pauses.pings_in_a_row.take();
        let is_worth_it =
            self.has_answered.is_cancelled() && (pings < MOST_PINGS || need != Need::FirstAttempt);
        self.served.borrow().endpoint.as_ref()?.status.filter(|&status| status < 500 && is_worth_it)?;
        let message = match http::ping(&self.client, &self.plan.route, &self.plan.credentials).await {
            Some(status) if NOT_NOW.contains(&status) => format!("HTTP {status}"),
            Some(_) => return None,
            None => "no response".into(),
        };
        self.pauses.pings_in_a_row.set(pings + 1);
        Some(Symptom { message, patience: self.patience(), is_certain: true, retry_after: Duration::ZERO })
    }

    /// Takes in what a request showed of the provider, and says whether it failed as in an outage.
    pub(super) fn watch_provider(
        &self,
        number: u64,
        attempt: &Attempt,
        limits: &Limits,
        was_probe: bool,
    ) -> bool {
        let cause = attempt.fault.as_ref().map(|fault| fault.cause).filter(|cause| cause.may_pass());
        let message = |cause| advice::explain(Failure::Fault(cause), attempt, &self.plan.route).0;
        match cause {
            None => self.pauses.limited_since.set(None),
            Some(Cause::RateLimited) => self.watch_limit(&message(Cause::RateLimited)),
            Some(cause) => {
                let is_not_now = attempt.status.is_some_and(|status| NOT_NOW.contains(&status));
                let is_there = is_not_now || self.has_answered.is_cancelled();
                let symptom = Symptom {
                    message: message(cause),
                    patience: if is_there { self.patience() } else { self.patience().min(PATIENCE_AT_START) },
                    is_certain: is_not_now || matches!(cause, Cause::Unreachable | Cause::Network),
                    retry_after: limits.retry_after.unwrap_or_default(),
                };
                self.health.failed(number, symptom, was_probe);
                return true;
            }
        }
        let ended = self.health.served(number, attempt.reply.is_some());
        if let (Some(lasted), (told, true)) = (ended, self.pauses.told.get()) {
            self.pauses.told.set((told, false));
            self.warn(&format!("the provider is back after {}; going on", in_words(lasted)));
        }
        false
    }

    /// The pacer spaces out requests that get a 429, but would do so for ever, and in silence.
    fn watch_limit(&self, message: &str) {
        let since = self.pauses.limited_since.get().unwrap_or_else(Instant::now);
        self.pauses.limited_since.set(Some(since));
        let (lasted, patience) = (since.elapsed(), in_words(self.patience()));
        if lasted > self.patience().max(PATIENCE_AT_START) {
            self.stop(&format!("the provider took no request for {patience}"), WAIT_LONGER);
        } else if lasted >= WORTH_TELLING[1] {
            let message = excerpt(message, 300);
            self.warn_once("limited", || {
                format!(
                    "the provider is not accepting requests ({message}); trying again for up to {patience}"
                )
            });
        }
    }
}

fn in_words(time: Duration) -> String {
    match time.as_secs_f64().round() as usize {
        seconds @ ..120 => count(seconds, "second"),
        seconds => count((seconds + 30) / 60, "minute"),
    }
}
