//! Finds out what became of each open batch, and journals its results.

use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;

use super::lane::open_items;
use super::remote::{Remote, Search};
use super::{Batches, Entry};
use crate::journal::{Attempt, BatchStage, Body, Intent, OpenBatch, Record};
use crate::money::ServiceTier;
use crate::protocol::batch::{self, Outcome};
use crate::protocol::{self, Cause, Fault};
use crate::run::{Event, Plan, advice};
use crate::text::count;

/// No request to create a batch is still under way after this long.
const SETTLED: jiff::SignedDuration = jiff::SignedDuration::from_hours(1);

impl Batches<'_> {
    /// Looks once at every open batch that this command can reach.
    pub(super) async fn collect(&mut self, plan: &mut Plan) -> Result<()> {
        let mut has_news = false;
        for batch in plan.batches.clone() {
            let Some((number, remote)) = self.remote_for(plan, &batch) else { continue };
            let Some(looked) = self.stop.run_until_cancelled(self.look(plan, &remote, &batch)).await else {
                break;
            };
            let entries = match looked {
                Ok(entries) => {
                    self.failing.remove(&batch.label);
                    entries
                }
                // `--retry-failed` abandons a batch that its provider has forgotten, or that another account holds.
                Err(fault)
                    if fault.cause == Cause::UnknownModel && plan.retry_failed && batch.at < self.began =>
                {
                    let message = format!("the batch is gone: {}", fault.message);
                    unanswered(&batch, &Fault { cause: Cause::ErrorInBody, message })
                }
                Err(fault) => {
                    self.note_failure(&batch, &remote, &fault);
                    continue;
                }
            };
            if entries.is_empty() {
                continue;
            }
            self.record(&entries)?;
            self.account_for(plan, number, &batch, &entries);
            has_news = true;
        }
        self.wants_round |= has_news;
        if has_news { plan.take_stock_again() } else { Ok(()) }
    }

    /// What the journal should learn about a batch; nothing while it is under way.
    async fn look(&self, plan: &Plan, remote: &Remote<'_>, batch: &OpenBatch) -> Result<Vec<Entry>, Fault> {
        if let Some(id) = &batch.id {
            let Some(end) = remote.poll(id).await?.end else { return Ok(Vec::new()) };
            let (mut rest, mut entries) = (batch.clone(), Vec::new());
            let results = remote.results(&end).await?;
            for (id, outcome) in results.iter().filter_map(remote.api().read_item) {
                let item =
                    id.strip_prefix(&batch.label).and_then(|item| item.strip_prefix('-')?.parse().ok());
                if let Some((trial, intent)) = item.and_then(|item| rest.waiting.remove(&item)) {
                    entries.push((trial, Record::Attempt(Box::new(attempt(remote, &intent, outcome)))));
                }
            }
            if rest.waiting.len() == batch.size && end.otherwise.cause == Cause::ErrorInBody {
                // It was served, so its results are somewhere, and a retry would buy them twice.
                return Err(Fault {
                    cause: Cause::UnknownModel,
                    message: "it has ended, and none of its results came".into(),
                });
            }
            return Ok([entries, unanswered(&rest, &end.otherwise)].concat());
        }
        // A batch is created only once all its intents are written.
        if batch.waiting.len() < batch.size {
            return Ok(withdrawal(batch));
        }
        let known: Vec<&str> = plan.batches.iter().filter_map(|other| other.id.as_deref()).collect();
        // A provider may still be taking in the request of a process that has just died.
        let grace = Duration::from_secs((3 + batch.size as u64 / 10).min(120));
        let first_looked =
            *self.sought_since.borrow_mut().entry(batch.label.clone()).or_insert_with(Instant::now);
        let is_settled =
            first_looked.elapsed() >= grace || Timestamp::now().duration_since(batch.at) >= SETTLED;
        Ok(match remote.search(batch, &known).await? {
            Search::Found(id) => creation(batch, id),
            Search::Absent if is_settled => withdrawal(batch),
            Search::Absent | Search::Undecided => Vec::new(),
        })
    }

    /// Tells the budget and the terminal what was journalled.
    pub fn account_for(&mut self, plan: &mut Plan, number: usize, batch: &OpenBatch, entries: &[Entry]) {
        let (own, mut last_fault) = (&plan.routes[number], None);
        let reserved: foldhash::HashMap<_, _> =
            batch.waiting.values().map(|(trial, intent)| (trial.key(), intent.usd)).collect();
        for (trial, record) in entries {
            let usd = reserved[&trial.key()];
            let Record::Attempt(attempt) = record else {
                if *record == Record::Batch(BatchStage::Withdrawn) {
                    plan.spent = plan.spent - usd;
                }
                continue;
            };
            let (bill, failure) = (attempt.bill(attempt.priced_usd, usd), attempt.failure(&own.route));
            plan.spent = plan.spent - usd + bill.against_budget();
            (self.observe)(Event::Spent { route: number, usd: bill.cost() });
            if !attempt.earns_retry() {
                (self.observe)(Event::TrialEnded { route: number, failed: failure.is_some() });
                let explain = |failure| advice::Explanation::of(&own.name, &own.route, failure, attempt);
                failure.map(explain).into_iter().for_each(|why| (self.observe)(Event::Failed(why)));
            }
            self.collected.insert(trial.key());
            last_fault = attempt.fault.as_ref().map(|fault| fault.cause);
        }
        let has_reply =
            |(_, record): &Entry| matches!(record, Record::Attempt(attempt) if attempt.reply.is_some());
        plan.batches.retain(|other| other.label != batch.label);
        match (self.lanes.get_mut(&number), last_fault) {
            (Some(lane), _) if entries.iter().any(has_reply) => lane.served(),
            (Some(lane), Some(cause)) => {
                lane.refused(cause, batch.size, open_items(&plan.batches, &batch.route))
            }
            _ => {}
        }
    }

    /// A batch that cannot be read now stays open for a later command.
    pub fn note_failure(&mut self, batch: &OpenBatch, remote: &Remote<'_>, fault: &Fault) {
        let since = self.failing.entry(batch.label.clone()).or_insert_with(Instant::now);
        let patience = Duration::from_secs(remote.route.paced.max_outage_seconds.into());
        if fault.cause.may_pass() && since.elapsed() < patience && !self.lanes.is_empty() {
            return;
        }
        self.out_of_reach.insert(batch.label.clone());
        let remedy = match fault.cause {
            Cause::UnknownModel => {
                "use the key and `base_url` that created it; if the batch is gone, --retry-failed abandons it"
                    .into()
            }
            cause => advice::remedy(cause, remote.route),
        };
        let (name, trials) = (batch.id.as_ref().unwrap_or(&batch.label), count(batch.waiting.len(), "trial"));
        self.warn(
            &batch.route,
            &format!("cannot read the batch {name} of {trials}: {}\n  hint: {remedy}", fault.message),
        );
    }
}

fn blank(intent: &Intent) -> Attempt {
    let Intent { at, retry, asked_again, .. } = *intent;
    // The channel decides the price: only Anthropic's replies name the batch tier.
    Attempt { at, retry, asked_again, tier: Some(ServiceTier::Batch), ..Attempt::default() }
}

pub(super) fn attempt(remote: &Remote<'_>, intent: &Intent, outcome: Outcome<'_>) -> Attempt {
    let (mut attempt, secrets) = (blank(intent), &remote.credentials.secrets);
    match outcome {
        Outcome::NotRun(Fault { cause, message }) => {
            attempt.fault = Some(Fault { cause, message: protocol::tidy(&message, secrets) });
        }
        Outcome::Response(status, body) => {
            let decoded = batch::decode(remote.wire, status, body, secrets);
            (attempt.status, attempt.usage, attempt.body) =
                (Some(status), decoded.usage, Body::of(&decoded.body));
            match decoded.result {
                Ok(reply) => attempt.reply = Some(reply),
                Err(fault) => attempt.fault = Some(fault),
            }
        }
    }
    // The route may name another model by now, whose price says nothing of this reply.
    let is_own = attempt.reply.is_none() || attempt.failure(remote.route).is_none();
    Attempt { priced_usd: attempt.priced(remote.route).filter(|_| is_own), ..attempt }
}

fn unanswered(batch: &OpenBatch, fault: &Fault) -> Vec<Entry> {
    let failed = |intent| Record::Attempt(Box::new(Attempt { fault: Some(fault.clone()), ..blank(intent) }));
    batch.waiting.values().map(|(trial, intent)| (trial.clone(), failed(intent))).collect()
}

pub(super) fn creation(batch: &OpenBatch, id: String) -> Vec<Entry> {
    let created = Record::Batch(BatchStage::Created { label: batch.label.clone(), id });
    Vec::from_iter(batch.waiting.values().next().map(|(trial, _)| (trial.clone(), created)))
}

pub(super) fn withdrawal(batch: &OpenBatch) -> Vec<Entry> {
    batch.waiting.values().map(|(trial, _)| (trial.clone(), Record::Batch(BatchStage::Withdrawn))).collect()
}
