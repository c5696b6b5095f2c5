//! Asks through the providers' batch APIs, at half price.
//!
//! The journal holds all the state. Each step appends to it, waits for the disk, and takes stock
//! from it again, so a process that starts after a crash is in the same place as one that went on.

mod collect;
mod lane;
mod remote;
mod rounds;
mod submit;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::{Event, Plan, http};
use crate::digest::Digest;
use crate::journal::{LockedFolder, OpenBatch, Record, RunInfo, TrialId};
use crate::money::Usd;
use crate::text::count;
use lane::{Lane, uses_batches_for};
use remote::Remote;

/// Between two looks at the open batches, at first and at most.
const PAUSES: (Duration, Duration) = (Duration::from_millis(200), Duration::from_secs(60));

type Entry = (TrialId<'static>, Record);

struct Batches<'a> {
    folder: &'a LockedFolder,
    client: &'a reqwest::Client,
    stop: &'a CancellationToken,
    observe: &'a dyn Fn(Event),
    began: jiff::Timestamp,
    /// The routes that this command asks in batches, by their place in the plan.
    lanes: BTreeMap<usize, Lane>,
    /// Something has changed since trials were last submitted.
    wants_round: bool,
    budget_reached: bool,
    /// The trials of the latest round, if it was too small to be sent.
    held_back: usize,
    /// The trials that got a result in this command. Only their retry may follow in it.
    collected: HashSet<Digest>,
    /// By label: since when a batch has been looked for, and since when it could not be read.
    sought_since: RefCell<HashMap<String, Instant>>,
    failing: HashMap<String, Instant>,
    out_of_reach: HashSet<String>,
}

/// As [`super::execute`], and first collects the batches that have ended. With `--batch` it also
/// submits what it can in batches, and waits for them once the other trials are asked.
pub async fn execute(
    plan: &mut Plan,
    folder: &LockedFolder,
    stop: &CancellationToken,
    observe: &dyn Fn(Event),
) -> Result<Option<Usd>> {
    if !plan.wants_batches && plan.batches.is_empty() {
        return super::execute(plan, folder, stop, observe).await;
    }
    let client = http::client(plan.routes.iter().map(|own| &own.route))?;
    let mut batches = Batches {
        folder,
        client: &client,
        stop,
        observe,
        began: jiff::Timestamp::now(),
        lanes: BTreeMap::new(),
        wants_round: false,
        budget_reached: false,
        held_back: 0,
        collected: HashSet::new(),
        sought_since: RefCell::default(),
        failing: HashMap::new(),
        out_of_reach: HashSet::new(),
    };
    folder.unseal(&mut plan.run.info)?;
    folder.store(&mut plan.run, &plan.prompt_files)?;
    plan.has_begun = true;
    batches.collect(plan).await?;
    batches.open_lanes(plan).await;
    let share = batches.share_of_budget(plan);
    batches.submit(plan, share).await?;

    for number in batches.lanes.keys() {
        let own = &mut plan.routes[*number];
        own.due.retain(|due| !uses_batches_for(plan.run.rows[due.row as usize].track));
        own.left = own.due.iter().map(|due| due.trials as usize).sum();
    }
    let mut budget_reached = super::execute(plan, folder, stop, observe).await?;

    if plan.leaves_batches_open {
        return Ok(budget_reached);
    } else if plan.wants_batches {
        folder.unseal(&mut plan.run.info)?;
        folder.store_info(&plan.run.info)?;
        plan.take_stock_again()?;
        let has_waiting_steps = plan.routes.iter().any(|own| own.route.has_strategy() && own.in_batches > 0);
        batches.wait(plan).await?;
        plan.run.info.updated =
            if batches.collected.is_empty() { plan.run.info.updated } else { RunInfo::now() };
        folder.seal(&mut plan.run.info)?;
        if has_waiting_steps && !stop.is_cancelled() {
            // Another route had those steps in its batch. What has failed just now is not asked again.
            plan.retry_failed = false;
            plan.take_stock_again()?;
            for own in plan.routes.iter_mut().filter(|own| !own.route.has_strategy()) {
                (own.due, own.left) = (Vec::new(), 0);
            }
            budget_reached = super::execute(plan, folder, stop, observe).await?.or(budget_reached);
        }
    }
    if let Some(cap) = plan.cap().filter(|_| batches.held_back > 0 && !stop.is_cancelled()) {
        let (trials, rest) = (count(batches.held_back, "trial"), (cap - plan.spent).rounded());
        observe(Event::Note(format!(
            "Another round of batches would add only {trials} and could take a day, so none is started. The same command sends one more. Without --batch, it spends the remaining {rest} at once, at the usual price."
        )));
    }
    let waiting: usize = plan.batches.iter().map(|batch| batch.waiting.len()).sum();
    if waiting > 0 {
        let trials = count(waiting, "trial");
        observe(Event::Note(format!(
            "Still in batches, and not asked again: {trials}. A run of their routes collects what has ended, and with --batch it waits."
        )));
    }
    Ok(budget_reached.or(plan.cap().filter(|_| batches.budget_reached)))
}

impl<'a> Batches<'a> {
    /// Collects and submits until nothing is open and nothing more can be sent.
    async fn wait(&mut self, plan: &mut Plan) -> Result<()> {
        let (mut pause, mut has_told) = (PAUSES.0, false);
        // The other routes may have left money over.
        self.wants_round |= plan.cap().is_some();
        while !self.stop.is_cancelled() {
            if self.wants_round && self.submit(plan, None).await? {
                pause = PAUSES.0;
            }
            let is_open = plan.batches.iter().any(|batch| self.remote_for(plan, batch).is_some());
            if !is_open && !self.wants_round {
                break;
            }
            if is_open && !std::mem::replace(&mut has_told, true) {
                let text = "Waiting for the batches, which can take a day. You can stop with Ctrl-C: the same command collects them later.";
                (self.observe)(Event::Note(text.into()));
            }
            self.stop.run_until_cancelled(tokio::time::sleep(pause)).await;
            pause = pause.mul_f64(1.5).min(PAUSES.1);
            self.collect(plan).await?;
        }
        Ok(())
    }

    /// A batch's route, by its place in the plan, if this command asks that route and has not given up.
    fn remote_for<'p>(&self, plan: &'p Plan, batch: &OpenBatch) -> Option<(usize, Remote<'p>)>
    where
        'a: 'p,
    {
        let number = plan.routes.iter().position(|own| own.name == batch.route)?;
        Some((number, self.remote(plan, number)?)).filter(|_| !self.out_of_reach.contains(&batch.label))
    }

    fn remote<'p>(&self, plan: &'p Plan, number: usize) -> Option<Remote<'p>>
    where
        'a: 'p,
    {
        let super::RoutePlan { route, credentials, .. } = &plan.routes[number];
        Some(Remote { client: self.client, route, credentials, wire: route.sent.protocol? })
    }

    /// On return the entries would outlive a power cut.
    fn record(&self, entries: &[Entry]) -> Result<()> {
        let journal = self.folder.journal(0)?;
        entries.iter().try_for_each(|(trial, record)| journal.append(trial, record))?;
        journal.close()
    }

    fn warn(&self, route: &str, message: &str) {
        (self.observe)(Event::Warning(format!("{route}: {message}")));
    }
}

#[cfg(test)]
mod tests;
