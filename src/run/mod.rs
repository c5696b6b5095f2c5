//! Executes an edition. The one sender here owns pacing, money, retries, time-outs and the
//! journal. Knows nothing of metrics or HTML.

pub mod advice;
pub mod answerer;
pub mod batch;
mod budget;
mod command;
mod continuation;
pub mod endpoint;
pub mod estimate;
mod failure_streak;
mod http;
mod members;
mod outage;
mod pace;
mod pacer;
mod pause;
mod plan;
pub mod probe;
mod prospect;
mod request_hash;
mod rounds;
mod route_plan;
mod screens;
mod sender;
mod single_question;
mod single_task;
mod site;
mod sockets;
mod suite;
mod tokens;
pub mod transport;
mod trial;
mod turns;
pub mod vision_check;

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use tokio_util::sync::CancellationToken;

pub use plan::{Options, Plan};
pub use rounds::{Ended, Referee};
pub use route_plan::RoutePlan;
pub use single_task::{FinishedTask, SingleTask};
pub use suite::Suite;
pub use tokens::{Range, today};
pub use trial::{OpenTrial, TrialEnd};

use crate::agent::Pool;
use crate::journal::{LockedFolder, Run, RunInfo, TrialLog, Writer};
use crate::money::Usd;
use crate::schedule::{self, Order};
use crate::strategy::{self, Asking, Next};
use crate::track::Case;
use answerer::{Materials, SharedSteps};
use budget::Budget;
use pacer::Pacer;
use route_plan::DueCase;
use screens::Screens;
use sender::{Sender, Shared};
use turns::Turns;

/// What a run tells whoever shows its progress. `route` counts the plan's routes.
pub enum Event {
    TrialEnded {
        route: usize,
        failed: bool,
    },
    /// The sum is unknown if the reply's cost is.
    Spent {
        route: usize,
        usd: Option<Usd>,
    },
    /// A step has failed for good.
    Failed(advice::Explanation),
    Warning(String),
    Note(String),
}

/// Asks every trial that the plan has left, or those that its referee wants. Gives the budget's cap,
/// if that held back a request.
pub async fn execute(
    plan: &mut Plan,
    folder: &LockedFolder,
    stop: &CancellationToken,
    observe: &dyn Fn(Event),
) -> Result<Option<Usd>> {
    let client = http::client(plan.routes.iter().chain(&plan.helpers).map(|own| &own.route))?;
    let in_flight = plan.routes.iter().map(|own| own.route.paced.concurrency.min(own.left)).sum();
    if in_flight > sockets::most() {
        let (most, remedy) = (sockets::most(), "raise it with `ulimit -n` to go faster");
        observe(Event::Warning(format!("the limit on open files allows {most} requests at once; {remedy}")));
    }
    folder.unseal(&mut plan.run.info)?;
    folder.store(&mut plan.run, &plan.prompt_files)?;
    let journal = Arc::new(folder.journal(in_flight)?);
    let checked = stop.run_until_cancelled(check_endpoints(&client, plan, observe)).await;
    let round_trips = checked.unwrap_or(vec![Duration::ZERO; plan.routes.len() + plan.helpers.len()]);
    folder.store_info(&plan.run.info)?;
    let budget_reached = ask_due(plan, folder, journal, (client, round_trips), stop, observe).await?;
    if in_flight > 0 {
        plan.run.info.updated = RunInfo::now();
    }
    folder.seal(&mut plan.run.info)?;
    Ok(budget_reached)
}

/// The asking itself, which writes only the journal. There is a round trip for each route and helper.
async fn ask_due(
    plan: &mut Plan,
    folder: &LockedFolder,
    journal: Arc<Writer>,
    (client, round_trips): (reqwest::Client, Vec<Duration>),
    stop: &CancellationToken,
    observe: &dyn Fn(Event),
) -> Result<Option<Usd>> {
    plan.has_begun = true;
    let (run, order) = (&plan.run, Order::of(&plan.run.corpus.cases));
    for RoutePlan { due, route, .. } in &mut plan.routes {
        due.sort_by_cached_key(|due| order.place(due.index(run), route));
    }
    let mut referee = plan.referee.take();
    let turns = if referee.is_some() { Turns::default() } else { Turns::new(plan) };
    let step_logs = std::mem::take(&mut plan.step_logs);
    let shared = Shared {
        dir: folder.dir(),
        journal,
        budget: Budget::new(plan.cap(), plan.spent).up_to(plan.share()),
        processes: run.info.schedule().processes(),
        stop: stop.child_token(),
        observe,
    };
    let mut pacers: HashMap<String, Rc<Pacer>> = HashMap::new();
    let mut senders = Vec::new();
    for (number, (own, round_trip)) in plan.routes.iter().chain(&plan.helpers).zip(round_trips).enumerate() {
        let pacer = Rc::clone(pacers.entry(own.limit_group()).or_default());
        let sender = senders.push_mut(Sender::new(&shared, number, own, client.clone(), pacer, round_trip));
        sender.served.replace(run.info.routes[own.index].clone());
    }
    let steps = SharedSteps::new(&senders, step_logs, plan.retry_failed);
    let materials = Materials {
        corpus: &run.corpus,
        screens: Screens::new(&run.corpus),
        browsers: Pool::default(),
        site: plan.site.as_ref().and_then(|site| site.as_ref().ok()),
        steps,
    };
    let (asker, own_senders) = (Asker { run, order, materials, turns }, &senders[..plan.routes.len()]);
    match referee.as_deref_mut() {
        Some(referee) => shared.with_journal(rounds::ask(&asker, own_senders, referee)).await??,
        None => shared.with_journal(asker.ask_all(own_senders)).await?,
    }

    let served: Vec<_> =
        senders.iter().map(|sender| (sender.plan.index, sender.served.borrow().clone())).collect();
    let given_up = Vec::from_iter(senders.iter().map(Sender::has_given_up));
    let budget_reached = plan.cap().filter(|_| shared.budget.was_reached());
    plan.spent = shared.budget.spent();
    drop(asker);
    drop(senders);
    served.into_iter().for_each(|(index, route)| plan.run.info.routes[index] = route);
    plan.routes.iter_mut().zip(given_up).for_each(|(own, has)| own.has_given_up |= has);
    Ok(budget_reached)
}

/// Records each endpoint's check, and gives its round trip. A problem only warns: keys that may
/// not list models, and aliases that no list holds, both work.
async fn check_endpoints(
    client: &reqwest::Client,
    plan: &mut Plan,
    observe: &dyn Fn(Event),
) -> Vec<Duration> {
    let routes = || plan.routes.iter().chain(&plan.helpers);
    let checks = routes().map(|own| async {
        if plan.left_for(own) == 0 {
            None
        } else {
            endpoint::check(client, &own.route, &own.credentials).await
        }
    });
    let mut round_trips = Vec::new();
    let checks = join_all(checks).await;
    for (own, checked) in plan.routes.iter().chain(&plan.helpers).zip(checks) {
        round_trips.push(checked.as_ref().map_or(Duration::ZERO, |(_, round_trip)| *round_trip));
        let Some((check, _)) = checked else { continue };
        if let (Some(false), Some(problem)) = (check.model_listed, &check.problem) {
            observe(Event::Warning(format!("{}: {problem}; asking anyway", own.name)));
        }
        check.notice.iter().for_each(|notice| observe(Event::Warning(format!("{}: {notice}", own.name))));
        if plan.run.info.budget_usd.is_some() && own.route.reasons_without_limit() {
            observe(Event::Warning(format!(
                "{}: xAI puts no limit on reasoning, so an unusually long reply can exceed the budget",
                own.name
            )));
        }
        plan.run.info.routes[own.index].endpoint = Some(check);
    }
    round_trips
}

/// What all routes need to ask their trials.
struct Asker<'a> {
    run: &'a Run,
    order: Order,
    materials: Materials<'a>,
    turns: Turns,
}

impl Asker<'_> {
    /// Takes these cases once in each pass, as the route's slots come free. `keep` gets the indices
    /// of each trial's route and case, and its records.
    async fn ask(
        &self,
        sender: &Sender<'_>,
        due: &[DueCase],
        passes: impl IntoIterator<Item = RangeInclusive<u32>>,
        keep: &dyn Fn(usize, usize, TrialLog),
    ) {
        let Self { run, order, materials, turns } = self;
        let cases = passes.into_iter().flat_map(|pass| due.iter().map(move |due| (due, pass.clone())));
        let trials = cases.flat_map(|(due, pass)| {
            let (row, position) = (&run.rows[due.row as usize], due.position as usize);
            let (case, request) = row.requests[position];
            let to_go = order.to_go(case, &pass, run.info.repeats);
            run.repeats(row, position).filter(move |repeat| pass.contains(repeat)).filter_map(move |repeat| {
                let begun = sender.plan.begun.borrow_mut().remove(&(case, repeat));
                let log = begun.unwrap_or(Some(TrialLog::default()))?;
                Some((case, run.trial(row.route, case, repeat, request), log, to_go))
            })
        });
        // A trial that waits for its retry gives up its slot, so more are open than in flight.
        let most_open = sender.plan.route.paced.concurrency * 4 + 64;
        let asking = stream::iter(trials)
            .then(|(case, id, log, to_go)| async move {
                turns.wait(sender.number, to_go).await;
                (case, OpenTrial::new(sender, id, log, sender.slot().await))
            })
            .take_until(sender.stopped.cancelled())
            .for_each_concurrent(most_open, |(case, trial)| async move {
                match turns.take(&trial, ask_trial(&trial, &run.corpus.cases[case], materials)).await {
                    Ok(TrialEnd::Stopped) => {}
                    Ok(end) => (sender.shared.observe)(Event::TrialEnded {
                        route: sender.number,
                        failed: end == TrialEnd::Failed,
                    }),
                    Err(error) => sender
                        .stop(&format!("{error:#}"), crate::error::remedy(&error).unwrap_or("mend that")),
                }
                keep(sender.plan.index, case, trial.log.take());
            });
        // A route that has stopped holds nobody up, even while its last replies are awaited.
        let mut asking = std::pin::pin!(asking);
        let has_ended = sender.stopped.run_until_cancelled(&mut asking).await.is_some();
        turns.leave(sender.number);
        if !has_ended {
            asking.await;
        }
    }

    async fn ask_all(&self, senders: &[Sender<'_>]) {
        let passes = |sender: &Sender<'_>| schedule::passes(&sender.plan.route, self.run.info.repeats);
        join_all(
            senders.iter().map(|sender| self.ask(sender, &sender.plan.due, passes(sender), &|_, _, _| ())),
        )
        .await;
    }
}

/// Asks for as long as the strategy wants more, and the answerer gives it.
async fn ask_trial<'a>(
    trial: &'a OpenTrial<'_>,
    case: &'a Case,
    materials: &'a Materials<'a>,
) -> Result<TrialEnd> {
    let RoutePlan { route, answerers, .. } = trial.sender.plan;
    if route.has_strategy() {
        return answerers[&case.track].answer(trial, case, materials, Asking::First).await;
    } else if materials.steps.has_route(&trial.id.route) {
        return materials.steps.ask(trial, &*answerers[&case.track], case, materials).await;
    }
    loop {
        let Next::Ask(asking) = strategy::of(case.track).next(&trial.log.borrow(), route) else {
            return Ok(TrialEnd::Answered);
        };
        match answerers[&case.track].answer(trial, case, materials, asking).await? {
            TrialEnd::Answered => {}
            end => return Ok(end),
        }
    }
}
