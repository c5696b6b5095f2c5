//! Under a budget: which routes go first, and whether another round is worth its wait.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Batches;
use crate::money::Usd;
use crate::protocol;
use crate::route::Route;
use crate::run::tokens::Tokens;
use crate::run::{Plan, RoutePlan};
use crate::schedule::FINISHERS_SHARE;

/// A round must add at least one trial for every ten that its routes have sent.
const LEAST_GAIN: usize = 10;

impl Batches<'_> {
    /// The routes that are cheap enough to finish, as they would outside batches.
    pub(super) fn finishers(&self, plan: &Plan) -> Result<BTreeSet<usize>> {
        let Some(cap) = plan.cap() else { return Ok(BTreeSet::new()) };
        let mut costs = Vec::new();
        for (&number, lane) in self.lanes.iter().filter(|(_, lane)| !lane.is_stopped()) {
            let own = &plan.routes[number];
            let each = match (sent(own).saturating_sub(own.in_batches + own.failed), own.due.first()) {
                (0, Some(due)) => worst_cost(plan, own, &lane.route, due.index(&plan.run))?.to_f64(),
                (answered, _) => own.bill.known.to_f64() / answered.max(1) as f64,
            };
            costs.push((number, each * own.planned as f64));
        }
        let up_to = |most: f64| costs.iter().map(|own| own.1).filter(|&cost| cost <= most).sum::<f64>();
        Ok(costs
            .iter()
            .filter(|own| up_to(own.1) <= FINISHERS_SHARE * cap.to_f64())
            .map(|own| own.0)
            .collect())
    }

    /// Whether so many more trials would add little to the sample of the routes that will not finish.
    pub(super) fn adds_little(&self, plan: &Plan, finishers: &BTreeSet<usize>, trials: usize) -> bool {
        let others = self.lanes.keys().filter(|number| !finishers.contains(number));
        LEAST_GAIN * trials < others.map(|&number| sent(&plan.routes[number])).sum()
    }
}

pub(super) fn worst_cost(plan: &Plan, own: &RoutePlan, route: &Route, case: usize) -> Result<Usd> {
    let case = &plan.run.corpus.cases[case];
    let Some((wire, extremes)) =
        route.sent.protocol.zip(own.answerers[&case.track].extremes(case, &plan.run.corpus)?)
    else {
        return Ok(Usd::ZERO);
    };
    let encoded = protocol::encode(wire, &route.sent, None, &extremes.largest)?;
    Ok(Tokens::of(route, &extremes.largest, &encoded).worst_cost(route).unwrap_or_default())
}

fn sent(own: &RoutePlan) -> usize {
    own.planned - own.left
}
