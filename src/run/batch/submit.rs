//! Chooses the trials that the budget has room for, and sends them off in batches.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::collect::{creation, withdrawal};
use super::lane::open_items;
use super::rounds::worst_cost;
use super::{Batches, Entry, uses_batches_for};
use crate::journal::{BatchStage, Intent, OpenBatch, Record, TrialId};
use crate::money::Usd;
use crate::protocol::batch::Item;
use crate::protocol::{self, Cause, Fault};
use crate::run::screens::Screens;
use crate::run::{Event, Plan, RoutePlan, advice};
use crate::schedule::{FINISHERS_SHARE, Order};
use crate::strategy::{self, Asking, Next};
use crate::text::count;

/// So that a batch's results fit in memory.
const MOST_ITEMS: usize = 2000;

pub(super) struct Chosen {
    case: usize,
    pub trial: TrialId<'static>,
    pub asking: Asking,
    usd: Usd,
}

impl Batches<'_> {
    /// What the first batches may reserve, where other paid trials are to be asked beside them.
    pub(super) fn share_of_budget(&self, plan: &Plan) -> Option<Usd> {
        let mut weights = [0.0; 2];
        for (number, own) in plan.routes.iter().enumerate() {
            for due in own.due.chunk_by(|a, b| a.row == b.row) {
                let track = plan.run.rows[due[0].row as usize].track;
                let lane = self.lanes.get(&number).filter(|_| uses_batches_for(track));
                let worst = worst_cost(
                    plan,
                    own,
                    lane.map_or(&own.route, |lane| &lane.route),
                    due[0].index(&plan.run),
                );
                let trials: f64 = due.iter().map(|due| f64::from(due.trials)).sum();
                weights[usize::from(lane.is_some())] += trials * worst.unwrap_or_default().to_f64();
            }
        }
        let (money, mut share) = (plan.cap()? - plan.spent, weights[1] / (weights[0] + weights[1]));
        if weights[0] <= FINISHERS_SHARE * plan.cap()?.to_f64() {
            // They are cheap enough to finish.
            share = share.min(1.0 - weights[0] / money.to_f64());
        }
        money.scaled((1e6 * share) as u64, 1_000_000)
    }

    /// Reserves at most `share`, or else what the budget has left. Says whether a batch was created.
    pub(super) async fn submit(&mut self, plan: &mut Plan, share: Option<Usd>) -> Result<bool> {
        self.wants_round = false;
        let (screens, mut has_sent) = (Screens::new(&plan.run.corpus), false);
        let chosen = self.choose(plan, share)?;
        let is_idle = chosen.is_empty();
        for (number, trials) in chosen {
            let mut trials = &trials[..];
            while !trials.is_empty() && !self.stop.is_cancelled() {
                let label = format!("bench-{:016x}", RandomState::new().hash_one(Timestamp::now()));
                let items = self.items(plan, number, &label, trials, &screens).await?;
                let (sent, rest) = trials.split_at(items.len());
                if let Err(fault) = self.send(plan, number, label, sent, &items).await? {
                    self.refused(plan, number, sent.len(), &fault);
                    break;
                }
                (trials, has_sent) = (rest, true);
            }
        }
        if !is_idle {
            plan.take_stock_again()?;
        }
        Ok(has_sent)
    }

    /// By route. The cheapest go first. The rest go through the schedule's order together, so a
    /// budget leaves them level.
    pub fn choose(&mut self, plan: &Plan, share: Option<Usd>) -> Result<BTreeMap<usize, Vec<Chosen>>> {
        let (run, order) = (&plan.run, Order::of(&plan.run.corpus.cases));
        let mut due = Vec::new();
        for &number in self.lanes.iter().filter(|(_, lane)| !lane.is_stopped()).map(|(number, _)| number) {
            for case in &plan.routes[number].due {
                let (row, position) = (&run.rows[case.row as usize], case.position as usize);
                let (case, request) = row.requests[position];
                let place = order.place(case, &plan.routes[number].route);
                let repeats = run.repeats(row, position).filter(|_| uses_batches_for(row.track));
                due.extend(repeats.map(|repeat| (repeat, place, number, case, request)));
            }
        }
        let finishers = self.finishers(plan)?;
        due.sort_unstable_by_key(|&(repeat, place, number, ..)| {
            (!finishers.contains(&number), repeat, place, number)
        });

        let reachable = plan.batches.iter().filter(|batch| self.remote_for(plan, batch).is_some());
        let held: Usd =
            reachable.flat_map(|batch| batch.waiting.values()).map(|(_, intent)| intent.usd).sum();
        let mut room = share.or(plan.cap().map(|cap| cap - plan.spent));
        let mut places: BTreeMap<usize, usize> = (self.lanes.iter())
            .map(|(&number, lane)| {
                (number, lane.most_open.saturating_sub(open_items(&plan.batches, &plan.routes[number].name)))
            })
            .collect();
        let mut chosen: BTreeMap<usize, Vec<Chosen>> = BTreeMap::new();
        let mut is_cut = false;
        (self.budget_reached, self.held_back) = (false, 0);
        for (repeat, _, number, case, request) in due {
            let (own, places) = (&plan.routes[number], places.entry(number).or_default());
            let trial = run.trial(own.index, case, repeat, request);
            let Some(asking) = self.asking(plan, own, case, &trial).filter(|_| *places > 0) else { continue };
            let usd = worst_cost(plan, own, &self.lanes[&number].route, case)?.max(own.dearest);
            if plan.cap().is_some_and(|cap| usd > Usd::ZERO && plan.spent - held + usd > cap) {
                // It would not fit even if all that is open cost nothing. Cheaper routes go on.
                (self.budget_reached, *places) = (true, 0);
            } else if room.is_some_and(|room| usd > room) {
                is_cut = true;
                break;
            } else {
                (room, *places) = (room.map(|room| room - usd), *places - 1);
                chosen.entry(number).or_default().push(Chosen { case, trial: trial.owned(), asking, usd });
            }
        }
        let size = |chosen: &BTreeMap<usize, Vec<Chosen>>| chosen.values().map(Vec::len).sum::<usize>();
        let (trials, is_first) = (size(&chosen), held == Usd::ZERO && self.collected.is_empty());
        let has_finisher = chosen.keys().any(|number| finishers.contains(number));
        if is_cut && !is_first && !has_finisher && self.adds_little(plan, &finishers, trials) {
            // A trial that waits for its retry would be a gap in the sample.
            chosen.values_mut().for_each(|trials| trials.retain(|trial| trial.asking != Asking::First));
            chosen.retain(|_, trials| !trials.is_empty());
            self.held_back = trials - size(&chosen);
            self.budget_reached |= self.held_back > 0;
        }
        Ok(chosen)
    }

    /// Why a trial is due, if this command may ask it.
    fn asking(&self, plan: &Plan, own: &RoutePlan, case: usize, trial: &TrialId<'_>) -> Option<Asking> {
        let begun = own.begun.borrow();
        let Some(log) = begun.get(&(case, trial.repeat)) else { return Some(Asking::First) };
        let Next::Ask(asking) =
            strategy::of(plan.run.corpus.cases[case].track).next(log.as_ref()?, &own.route)
        else {
            return None;
        };
        (asking == Asking::Retry || !self.collected.contains(&trial.key())).then_some(asking)
    }

    /// The requests of as many of the first trials as one batch holds.
    pub async fn items(
        &self,
        plan: &Plan,
        number: usize,
        label: &str,
        trials: &[Chosen],
        screens: &Screens,
    ) -> Result<Vec<Item>> {
        let (remote, corpus) =
            (self.remote(plan, number).context("the route has no protocol")?, &plan.run.corpus);
        let (mut items, mut bytes) = (Vec::new(), 0);
        for (index, Chosen { case, .. }) in trials.iter().take(MOST_ITEMS).enumerate() {
            let case = &corpus.cases[*case];
            let request = plan.routes[number].answerers[&case.track].only_request(case, corpus, screens);
            let request = request.context("the case is no single request")?.await?;
            let body = protocol::encode(remote.wire, &self.lanes[&number].route.sent, None, &request)?.body;
            bytes += body.iter().map(|piece| piece.len()).sum::<usize>();
            if bytes > remote.api().most_bytes && index > 0 {
                break;
            }
            items.push((format!("{label}-{index}"), body));
        }
        Ok(items)
    }

    /// Journals the intent, and only then creates the batch.
    async fn send(
        &self,
        plan: &mut Plan,
        number: usize,
        label: String,
        trials: &[Chosen],
        items: &[Item],
    ) -> Result<Result<(), Fault>> {
        let remote = self.remote(plan, number).context("the route has no protocol")?;
        let post = match self.stop.run_until_cancelled(remote.prepare(&label, items)).await {
            Some(Ok(post)) => post,
            Some(Err(fault)) => return Ok(Err(fault)),
            None => return Ok(Ok(())),
        };
        let (at, size, route) = (Timestamp::now(), trials.len(), plan.routes[number].name.clone());
        let waiting = trials.iter().enumerate().map(|(item, &Chosen { ref trial, asking, usd, .. })| {
            let (retry, asked_again) = (asking == Asking::Retry, asking == Asking::AfterFailure);
            (
                item,
                (
                    trial.clone(),
                    Intent { label: label.clone(), item, items: size, at, usd, retry, asked_again },
                ),
            )
        });
        let batch = OpenBatch { waiting: waiting.collect(), label, route, at, size, id: None };
        let intended = |(trial, intent): &(TrialId<'static>, Intent)| {
            (trial.clone(), Record::Batch(BatchStage::Intended(intent.clone())))
        };
        self.record(&batch.waiting.values().map(intended).collect::<Vec<Entry>>())?;

        let created = remote.create(post).await;
        match &created {
            Ok(id) => self.record(&creation(&batch, id.clone()))?,
            Err(fault) if is_refusal(fault.cause) => {
                return self.record(&withdrawal(&batch)).map(|()| created.map(drop));
            }
            // It may exist all the same, so its trials wait until it has been looked for.
            Err(_) => {}
        }
        let usd: Usd = trials.iter().map(|trial| trial.usd).sum();
        plan.spent += usd;
        if let Ok(id) = &created {
            let (route, trials, usd) = (&batch.route, count(size, "trial"), usd.rounded());
            (self.observe)(Event::Note(format!(
                "{route}: sent {trials} as the batch {id}, for at most {usd}"
            )));
            plan.batches.push(OpenBatch { id: Some(id.clone()), ..batch });
        }
        Ok(created.map(drop))
    }

    pub fn refused(&mut self, plan: &Plan, number: usize, size: usize, fault: &Fault) {
        let (own, Some(lane)) = (&plan.routes[number], self.lanes.get_mut(&number)) else { return };
        let others = open_items(&plan.batches, &own.name);
        lane.refused(fault.cause, size, others);
        // With other batches open, the next that ends brings another round.
        self.wants_round |= others == 0;
        let outcome = if lane.is_stopped() {
            format!("\n  hint: {}, or leave out --batch", advice::remedy(fault.cause, &own.route))
        } else {
            "; trying again".into()
        };
        self.warn(&own.name, &format!("sending a batch failed: {}{outcome}", fault.message));
    }
}

/// Whether the batch has certainly not been created.
fn is_refusal(cause: Cause) -> bool {
    use Cause::{BadKey, Local, QuotaSpent, RateLimited, Redirect, Rejected, UnknownModel, Unreachable};
    matches!(
        cause,
        BadKey | Local | QuotaSpent | RateLimited | Redirect | Rejected | UnknownModel | Unreachable
    )
}
