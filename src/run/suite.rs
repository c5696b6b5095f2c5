//! Asks the runs of a suite one after another, under one budget. A lone run is a suite of one.
//!
//! Each run stops at its share, and any request's worst case must fit in what the whole suite has
//! left. The runs are gone through again for as long as that spends what others have left over.

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::budget::Allowance;
use super::{Event, Plan, RoutePlan, batch, estimate, turns};
use crate::journal::{History, LockedFolder, Run, RunInfo, SuiteInfo};
use crate::money::Usd;
use crate::schedule::{Claim, shares};

/// The least that a trial counts for, so that a route with no cost estimate gets a share too.
const LEAST_COST: f64 = 1e-12;

pub struct Suite {
    pub plans: Vec<Plan>,
    /// This process's share of the budget.
    pub cap: Option<Usd>,
    /// By the suite's runs on corpora that the edition no longer names.
    spent_elsewhere: Usd,
}

impl Suite {
    /// Settles on one budget, and on one copy of each program that answers.
    pub fn new(mut plans: Vec<Plan>) -> Result<Self> {
        let (former, mut spent_elsewhere) = (former_runs(&plans), Usd::ZERO);
        for (dir, info) in &former {
            spent_elsewhere += History::of(dir, info)?.rest(&info.routes).1.against_budget();
        }
        // As in one run, a cap from `--budget` holds until that flag sets another.
        let present = plans.iter().map(|plan| (false, &plan.run.info));
        let budgets = present
            .chain(former.iter().map(|(_, info)| (true, info)))
            .filter_map(|(is_former, info)| Some((!info.budget_is_from_flag, is_former, info.budget_usd?)));
        if let Some((is_editions, _, budget)) = budgets.min() {
            for Plan { run: Run { info, .. }, .. } in &mut plans {
                (info.budget_usd, info.budget_is_from_flag) = (Some(budget), !is_editions);
            }
        }
        share_programs(&mut plans);
        Ok(Self { cap: plans.iter().filter_map(Plan::cap).min(), plans, spent_elsewhere })
    }

    /// What counts against the cap.
    pub fn spent(&self) -> Usd {
        self.spent_elsewhere + self.plans.iter().map(|plan| plan.spent).sum()
    }

    /// Gives each run what it is likely to get, for an estimate.
    pub fn allot_for_estimate(&mut self) {
        let kept_free = self.allot();
        for allowance in self.plans.iter_mut().filter_map(|plan| plan.allowance.as_mut()) {
            allowance.cap =
                allowance.share.map_or(allowance.cap, |share| allowance.cap.min(share + kept_free));
        }
    }

    /// Shares out what is left. The dearest request needs room for its worst case, which it will not
    /// spend, so that sum is in nobody's share. It is returned.
    fn allot(&mut self) -> Usd {
        let (Some(cap), spent) = (self.cap, self.spent()) else { return Usd::ZERO };
        let (money, own_cap) = (cap - spent, |plan: &Plan| cap - (spent - plan.spent));
        if let [plan] = &mut self.plans[..] {
            plan.allowance = Some(Allowance { cap: own_cap(plan), share: None });
            return Usd::ZERO;
        }
        let (mut claims, mut kept_free) = (Vec::new(), Usd::ZERO);
        for plan in &self.plans {
            let claim: &mut Claim = claims.push_mut(Claim::default());
            for own in plan.routes.iter().filter(|own| own.left > 0) {
                let (worst, likely) = costs(own, plan);
                if worst <= money {
                    claim.in_full += likely.to_f64().max(LEAST_COST) * own.planned as f64;
                    claim.paid += own.bill.against_budget().to_f64();
                    kept_free = kept_free.max(if plan.wants_batches { Usd::ZERO } else { worst - likely });
                }
            }
        }
        let pool = money - kept_free;
        for (plan, part) in self.plans.iter_mut().zip(shares(pool.to_f64(), &claims)) {
            let share = plan.spent + pool.scaled((part * 1e9) as u64, 1_000_000_000).unwrap_or_default();
            // A batch holds its worst case for hours, and must leave the other corpora theirs.
            let cap = if plan.wants_batches { share.min(own_cap(plan)) } else { own_cap(plan) };
            plan.allowance = Some(Allowance { cap, share: Some(share) });
        }
        kept_free
    }

    /// Says whether the budget held back a request. `observe` is also told the run's number.
    pub async fn execute(
        &mut self,
        folders: &[LockedFolder],
        stop: &CancellationToken,
        observe: &dyn Fn(usize, Event),
    ) -> Result<bool> {
        let is_alone = self.plans.len() == 1;
        let in_batches = !is_alone && self.plans.iter().any(|plan| plan.wants_batches);
        let mut open = Vec::from_iter(0..self.plans.len());
        for pass in 0.. {
            let (spent, count) = (self.spent(), open.len());
            for number in std::mem::take(&mut open) {
                self.allot();
                let (plan, observe) = (&mut self.plans[number], |event| observe(number, event));
                // Every corpus's batches are sent before any is waited for.
                plan.leaves_batches_open = in_batches && pass == 0;
                if let Some(suite) =
                    plan.run.info.suite.as_ref().filter(|_| pass == 0 && !stop.is_cancelled())
                {
                    observe(Event::Note(format!("Asking {} ({} of {count}).", suite.label, number + 1)));
                }
                let is_held_back = match stop.is_cancelled() && !is_alone {
                    // It asks nothing now, and stores the run, so that all of them can be scored.
                    true => super::execute(plan, &folders[number], stop, &observe).await?.is_some(),
                    false => batch::execute(plan, &folders[number], stop, &observe).await?.is_some(),
                };
                if is_alone {
                    return Ok(is_held_back);
                }
                take_stock(plan)?;
                if plan.leaves_batches_open || (is_held_back && plan.routes.iter().any(|own| own.left > 0)) {
                    open.push(number);
                }
            }
            // A pass of batches may take a day, so another follows only for what a finished run has left over.
            let is_worth_more =
                if in_batches { pass == 0 || open.len() < count } else { self.spent() != spent };
            if open.is_empty() || stop.is_cancelled() || !is_worth_more {
                break;
            }
        }
        Ok(!open.is_empty() && self.cap.is_some())
    }
}

/// What the budget reserves for one of the route's trials, and what the trial is likely to cost. That
/// goes by rule, since runs that have measured it would otherwise not be comparable with the rest.
fn costs(own: &RoutePlan, plan: &Plan) -> (Usd, Usd) {
    let worst = turns::worst_cost(own, plan).unwrap_or_default().max(own.dearest);
    let sample = own.due.iter().step_by(own.due.len().div_ceil(64).max(1));
    let each = sample.clone().map(|due| {
        let case = &plan.run.corpus.cases[due.index(&plan.run)];
        let answerer = &own.answerers[&case.track];
        let answerers =
            if own.route.has_strategy() { answerer.leaves() } else { std::slice::from_ref(answerer) };
        let leaves = own.route.leaves(&own.name).into_iter().zip(answerers);
        leaves
            .filter_map(|((_, route), answerer)| {
                estimate::likely_cost(route, &**answerer, case, &plan.run.corpus)
            })
            .sum()
    });
    (worst, each.sum::<Usd>().scaled(1, sample.len() as u64).unwrap_or_default())
}

/// Before a further pass, which asks nothing again that has failed, and no route that has given up.
fn take_stock(plan: &mut Plan) -> Result<()> {
    plan.retry_failed = false;
    plan.take_stock_again()?;
    for own in plan.routes.iter_mut().filter(|own| own.has_given_up) {
        (own.due, own.left) = (Vec::new(), 0);
    }
    Ok(())
}

/// A program may hold a model in memory, so all runs ask the same processes.
fn share_programs(plans: &mut [Plan]) {
    let mut programs = std::collections::HashMap::new();
    for own in plans.iter_mut().flat_map(|plan| plan.routes.iter_mut().chain(&mut plan.helpers)) {
        if let Some(program) = &mut own.credentials.local {
            *program = programs.entry(own.name.clone()).or_insert_with(|| program.clone()).clone();
        }
    }
}

/// The runs beside these that are of the same suite and shard, on other corpora.
fn former_runs(plans: &[Plan]) -> Vec<(std::path::PathBuf, RunInfo)> {
    let Some((run, suite)) = plans.first().and_then(|plan| Some((&plan.run, plan.run.info.suite.as_ref()?)))
    else {
        return Vec::new();
    };

    let labels = || plans.iter().filter_map(|plan| Some(&plan.run.info.suite.as_ref()?.label));
    let is_former =
        |theirs: &SuiteInfo| theirs.name == suite.name && labels().all(|label| *label != theirs.label);
    let mut others = Run::beside(&run.dir, |dir| plans.iter().all(|plan| plan.run.dir != dir));
    others.retain(|(_, info)| info.shard == run.info.shard && info.suite.as_ref().is_some_and(is_former));
    others
}
