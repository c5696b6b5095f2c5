//! One task outside any edition, with the sender, budget and journal of a run.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::answerer::task::TaskHost;
use super::budget::Budget;
use super::sender::{Sender, Shared};
use super::{Event, OpenTrial, RoutePlan, TrialEnd, advice, http};
use crate::agent::site::SiteFault;
use crate::agent::{Briefing, Operator, Pool, Site};
use crate::browsing::Way;
use crate::browsing::trace::{Step, Trace};
use crate::error::hinted;
use crate::journal::{Bill, Failure, LockedFolder, TrialId};
use crate::money::Usd;
use crate::prompt::Prompt;
use crate::route::{Keys, Route};
use crate::strategy::Asking;
use crate::track::TrackName;

/// The track whose prompt it is asked with.
const TRACK: TrackName = TrackName::Task;

/// A task that is checked and ready to be asked.
pub struct SingleTask {
    plan: RoutePlan,
    briefing: Briefing,
    budget: Option<Usd>,
}

pub struct FinishedTask {
    pub trace: Trace,
    pub bill: Bill,
    /// Why it has no end.
    pub problem: Option<anyhow::Error>,
    pub failure: Option<Failure>,
}

impl SingleTask {
    pub fn new(
        name: &str,
        route: &Route,
        keys: &Keys,
        way: Way,
        task: &str,
        budget: Option<Usd>,
    ) -> Result<Self> {
        if route.sent.protocol.is_none() {
            let kind = if route.cascade.is_some() { "cascade" } else { "baseline" };
            return Err(hinted(format!("`{name}` is a {kind}"), "name a model's route"));
        }
        if route.is_own_code() {
            return Err(hinted(
                format!("`{name}` is a command or a function, which cannot do browser tasks"),
                "name a server's route",
            ));
        }
        let mut plan = RoutePlan::new(name, route);
        plan.take_credentials(keys)?;
        plan.check(budget.is_some(), true)?;
        let prompt = Prompt::new(TRACK, route, &Default::default())?;
        Ok(Self { briefing: Briefing::new(route, &prompt, way, task)?, plan, budget })
    }

    /// Writes the journal and the screenshots into the folder.
    pub async fn run(
        &self,
        folder: &LockedFolder,
        site: &dyn Site,
        operator: &impl Operator,
        stop: &CancellationToken,
        show: &dyn Fn(&Step),
        observe: &dyn Fn(Event),
    ) -> Result<FinishedTask> {
        let RoutePlan { name, route, .. } = &self.plan;
        let (journal, budget) = (Arc::new(folder.journal(1)?), Budget::new(self.budget, Usd::ZERO));
        let shared =
            Shared { dir: folder.dir(), journal, budget, processes: 1, stop: stop.child_token(), observe };
        let sender =
            Sender::new(&shared, 0, &self.plan, http::client([route])?, Rc::default(), Duration::ZERO);
        let id = TrialId {
            route: name.into(),
            case: TRACK.as_str().into(),
            repeat: 1,
            request: self.briefing.fingerprint(),
        };
        let (trial, browsers) = (OpenTrial::new(&sender, id, Default::default(), None), Pool::default());
        let (host, browser) = (TaskHost::new(&trial, Asking::First, show), browsers.slot().await);
        let ended =
            shared.with_journal(host.drive(&browser, site, &self.briefing, operator)).await?.flatten();
        let log = trial.log.take();
        let failure = log
            .attempts()
            .next_back()
            .and_then(|last| Some(advice::explain(last.failure(route)?, last, route)));
        let problem = match (ended, failure) {
            (Ok(TrialEnd::Answered), _) => None,
            (Err(error), _) if !error.is::<SiteFault>() => Some(error),
            _ if shared.budget.was_reached() => {
                Some(hinted("one more step could exceed the budget", "give a larger --budget"))
            }
            (_, Some((problem, remedy))) => Some(hinted(problem, remedy)),
            (_, None) => Some(anyhow::anyhow!("interrupted")),
        };
        let failure = log.attempts().next_back().and_then(|last| last.failure(route));
        Ok(FinishedTask {
            trace: log.trace().cloned().unwrap_or_default(),
            bill: log.bill(route),
            problem,
            failure,
        })
    }
}
