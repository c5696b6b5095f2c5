//! Cost, latency and failures, which stand apart from accuracy.

use schemars::JsonSchema;
use serde::Serialize;

use super::mean;
use crate::journal::Bill;
use crate::money::{Usage, Usd};
use crate::route::Route;
use crate::score::Trial;
use crate::stats::{quantile, to_decimals};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Operations {
    pub failed_attempts: u32,
    pub retries: u32,
    /// Trials that `--retry-failed` asked again.
    pub asked_again: usize,
    /// Every billed attempt; unknown if the cost of one is.
    pub cost_usd: Option<Usd>,
    /// Per 1,000 retained trials. An answer that was bought twice counts once.
    pub cost_per_1000_usd: Option<Usd>,
    /// Unknown if no answer was correct.
    pub cost_per_correct_usd: Option<Usd>,
    /// The worst case of requests whose cost no reply confirmed.
    pub cost_unconfirmed_usd: Usd,
    pub latency_mean_s: Option<f64>,
    pub latency_median_s: Option<f64>,
    pub latency_p95_s: Option<f64>,
    /// Of the retained attempts; unknown if one lacks its count.
    pub input_tokens: Option<u64>,
    pub cached_input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub reasoning_tokens: Option<u64>,
}

impl Operations {
    pub(super) fn of(trials: &[Trial], route: &Route) -> Self {
        let retained = || trials.iter().filter(|trial| trial.verdict.is_some());
        let count = retained().count();
        let correct = trials.iter().filter(|trial| trial.correct() == Some(true)).count();
        let bill: Bill = trials.iter().map(|trial| trial.bill).sum();
        // With no price and no answer, nothing shows that the route is free.
        let cost_usd =
            bill.cost().filter(|&cost| count > 0 || cost > Usd::ZERO || !route.billed.price.is_empty());
        let once = cost_usd.and(trials.iter().map(Trial::cost_once).sum::<Option<Usd>>());
        let mut latencies: Vec<f64> = retained()
            .filter(|trial| !trial.was_suspended)
            .map(|trial| trial.latency_s)
            .collect::<Option<_>>()
            .unwrap_or_default();
        latencies.sort_by(f64::total_cmp);
        let microseconds = |seconds: f64| to_decimals(seconds, 6);
        let tokens = |part: fn(Usage) -> Option<u64>| {
            retained()
                .try_fold(0_u64, |sum, trial| sum.checked_add(part(trial.usage?)?))
                .filter(|_| count > 0)
        };
        Self {
            failed_attempts: trials.iter().map(|trial| trial.failed_attempts).sum(),
            retries: trials.iter().map(|trial| trial.retries).sum(),
            asked_again: trials.iter().filter(|trial| trial.asked_again).count(),
            cost_usd,
            cost_per_1000_usd: once.and_then(|cost| cost.scaled(1000, count as u64)),
            cost_per_correct_usd: once.and_then(|cost| cost.scaled(1, correct as u64)),
            cost_unconfirmed_usd: bill.unconfirmed,
            latency_mean_s: mean(&latencies).map(microseconds),
            latency_median_s: quantile(&latencies, 0.5).map(microseconds),
            latency_p95_s: quantile(&latencies, 0.95).map(microseconds),
            input_tokens: tokens(|usage| Some(usage.all_input())),
            cached_input_tokens: tokens(|usage| Some(usage.cached_input)),
            output_tokens: tokens(|usage| Some(usage.output)),
            reasoning_tokens: tokens(|usage| usage.reasoning),
        }
    }
}
