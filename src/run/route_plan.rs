//! One route's part of a plan: its requests, and the trials that it has left.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};

use super::answerer::Answerer;
use super::tokens::{Measured, today};
use super::transport;
use crate::error::{hinted, remedy, room_for};
use crate::journal::{Bill, History, Run, TrialLog};
use crate::money::Usd;
use crate::protocol::{self, Request};
use crate::route::{Credentials, Keys, Route};
use crate::strategy::{self, Asking, Method, Next};
use crate::track::TrackName;

#[derive(Default)]
pub struct RoutePlan {
    pub name: String,
    /// An index into the run's routes.
    pub index: usize,
    pub route: Route,
    /// Outside batches, where a strategy's steps are always asked.
    pub(super) usual_tier: Option<crate::money::ServiceTier>,
    pub planned: usize,
    pub left: usize,
    /// Trials that only `--retry-failed` would ask again.
    pub failed: usize,
    /// Trials that wait in a batch, and are not among those left.
    pub in_batches: usize,
    pub bill: Bill,
    /// It has stopped for a fault in this command.
    pub(super) has_given_up: bool,
    pub(super) asked: Vec<TrackName>,
    /// The most that one of its attempts has cost.
    pub(super) dearest: Usd,
    pub(super) measured: BTreeMap<TrackName, Measured>,
    /// Present if it has a strategy.
    pub(super) method: Option<Method>,
    /// What that strategy's answered steps took, by the index of their route.
    pub(super) of_steps: BTreeMap<(usize, TrackName), Measured>,
    pub(super) credentials: Credentials,
    /// Why its command or function cannot be asked, which matters only if it has trials left.
    unconnected: Option<anyhow::Error>,
    pub(super) answerers: BTreeMap<TrackName, Box<dyn Answerer>>,
    /// By case and not by trial, so that a plan's memory does not grow with the repeats.
    pub(super) due: Vec<DueCase>,
    /// The trials that have records, by case and repeat: `None` for one that is not asked now.
    pub(super) begun: RefCell<HashMap<(usize, u32), Option<TrialLog>>>,
}

/// A case that has trials left: its row of the run, and its position there.
#[derive(Clone, Copy)]
pub(super) struct DueCase {
    pub row: u32,
    pub position: u32,
    pub trials: u32,
}

impl DueCase {
    /// An index into the run's cases.
    pub fn index(self, run: &Run) -> usize {
        run.rows[self.row as usize].requests[self.position as usize].0
    }
}

impl RoutePlan {
    pub fn new(name: &str, route: &Route) -> Self {
        Self {
            name: name.into(),
            route: route.clone(),
            usual_tier: route.sent.service_tier,
            ..Self::default()
        }
    }

    /// Sorts the route's trials into the answered, the failed and those to ask.
    pub(super) fn take_stock(
        &mut self,
        run: &mut Run,
        asked: &[TrackName],
        retry_failed: bool,
        history: &mut History,
    ) -> Result<()> {
        (self.planned, self.left, self.failed, self.in_batches) = (0, 0, 0, 0);
        (self.asked, self.bill, self.begun) = (asked.into(), Bill::default(), RefCell::default());
        if self.route.has_strategy() {
            // Its steps are other routes' trials, of which the plan takes stock when it has them all.
            return Ok(());
        }
        // Who served it is read from the journal, since a process that was killed recorded nothing.
        let (index, mut served) = (self.index, run.info.routes[self.index].clone());
        let rows = || (0..).zip(&run.rows).filter(|(_, row)| row.route == index);
        self.due = room_for(rows().map(|(_, row)| row.requests.len()).sum(), "cases")?;
        let has_records = history.has_route(&self.name);
        for (number, row) in rows() {
            let is_asked = asked.contains(&row.track);
            for (position, &(case, request)) in row.requests.iter().enumerate() {
                let planned = run.repeats(row, position).len();
                let mut trials = planned;
                for repeat in run.repeats(row, position).take_while(|_| has_records) {
                    let log = history.take(&run.trial(index, case, repeat, request));
                    log.attempts().for_each(|attempt| served.note_server(attempt));
                    let asking = self.note(&log, row.track).filter(|_| !log.is_in_batch);
                    self.in_batches += usize::from(is_asked && log.is_in_batch);
                    let has_failed = asking == Some(Asking::AfterFailure) && !retry_failed;
                    self.failed += usize::from(is_asked && has_failed);
                    let is_due = asking.is_some() && !has_failed;
                    trials -= usize::from(!is_due);
                    if !is_due || log.attempts().next().is_some() {
                        self.begun.get_mut().insert((case, repeat), is_due.then_some(log));
                    }
                }
                if is_asked {
                    (self.planned, self.left) = (self.planned + planned, self.left + trials);
                    self.due.extend((trials > 0).then_some(DueCase {
                        row: number,
                        position: position as u32,
                        trials: trials as u32,
                    }));
                }
            }
        }
        run.info.routes[index] = served;
        Ok(())
    }

    /// Takes in what a trial has cost and used, and says why it is due, if it is.
    fn note(&mut self, log: &TrialLog, track: TrackName) -> Option<Asking> {
        let route = &self.route;
        let bills = log.attempts().map(|attempt| attempt.bill(attempt.priced(route), Usd::ZERO).known);
        (self.dearest, self.bill) = (bills.fold(self.dearest, Usd::max), self.bill + log.bill(route));
        match strategy::of(track).next(log, route) {
            Next::Ask(asking) => return Some(asking),
            Next::Done(answer, _) => self.measured.entry(track).or_default().add(&answer),
        }
        None
    }

    /// Refuses a route whose key is missing, or may not go to its host.
    pub(super) fn take_credentials(&mut self, keys: &Keys) -> Result<()> {
        if let Some(variable) = keys.missing(&self.route) {
            return Err(hinted(
                format!("the route `{}` needs {variable}, which is not set", self.name),
                "set it in the environment, or in a file .env here",
            ));
        }
        self.credentials = keys.credentials(&self.route).with_context(|| format!("route `{}`", self.name))?;
        self.unconnected = transport::connect(&self.route, keys, &mut self.credentials).err();
        Ok(())
    }

    /// Refuses a route that would escape its budget, or whose settings make no request.
    pub(super) fn check(&self, is_capped: bool, is_asked: bool) -> Result<()> {
        let Self { name, route, credentials, .. } = self;
        if let Some(error) = self.unconnected.as_ref().filter(|_| is_asked) {
            return Err(hinted(format!("route `{name}`: {error}"), remedy(error).unwrap_or_default()));
        }
        if is_capped && is_asked && route.is_paid() && route.billed.price.on(today()).is_none() {
            return Err(hinted(
                format!("the route `{name}` has no price for today, so it cannot run under a budget"),
                "add --price IN/OUT, or give it price = { input = …, output = … }, \
                 in USD per million tokens (both 0 if it is free). \
                 A run remembers its budget, so to run without one, choose a new --name",
            ));
        }
        if let Some(wire) = route.sent.protocol {
            protocol::encode(wire, &route.sent, credentials.key.as_deref(), &Request::default())
                .with_context(|| format!("route `{name}`"))?;
        }
        Ok(())
    }

    pub(super) fn limit_group(&self) -> String {
        let origin = url::Url::parse(&self.route.sent.base_url)
            .map(|url| url.origin().ascii_serialization())
            .unwrap_or_default();
        self.route
            .paced
            .limit_group
            .clone()
            .unwrap_or_else(|| format!("{origin} {}", self.route.variables().join(" ")))
    }
}
