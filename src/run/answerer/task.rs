//! A model carries a task out in a browser, with every step through the one sender.

use std::cell::{Cell, RefCell};

use anyhow::{Context, Result};
use futures_util::future::{LocalBoxFuture, OptionFuture};
use jiff::Timestamp;

use super::question::ModelAnswerer;
use super::{Answerer, Extremes, Materials};
use crate::agent::site::back_office::{self, BackOffice, ScriptedOperator};
use crate::agent::site::{ListedWrites, SiteFault};
use crate::agent::{self, Aside, Briefing, BrowserSlot, Host, Operator, Site};
use crate::browsing::trace::{self, Decision, Ruling, Step};
use crate::browsing::{OwnSite, Setup, Way};
use crate::corpus::Corpus;
use crate::digest::Digest;
use crate::error::hinted;
use crate::files;
use crate::journal::{Attempt, Began, Failure, Record, Unhashed};
use crate::prompt::Prompt;
use crate::protocol::{Cause, Fault, Reply, Request};
use crate::run::Event;
use crate::run::advice::Explanation;
use crate::run::sender::Sender;
use crate::run::site::SharedSite;
use crate::run::trial::{OpenTrial, TrialEnd};
use crate::strategy::Asking;
use crate::track::Case;

const VERSION: &[u8] = b"task-1";

pub struct TaskAnswerer {
    model: ModelAnswerer,
    /// The version of the computer-use tool, unless it is the one that stored hashes imply.
    computer_use: Option<String>,
}

impl TaskAnswerer {
    pub(super) fn new(model: ModelAnswerer, unhashed: &Unhashed) -> Self {
        let computer_use = model
            .prompt
            .route
            .sent
            .computer_use
            .clone()
            .filter(|now| Some(now) != unhashed.computer_use.as_ref());
        Self { model, computer_use }
    }

    fn brief<'a>(&self, case: &'a Case) -> Result<(Briefing, &'a Setup)> {
        let (way, setup) = Way::of(&case.tags).zip(case.setup()).context("the case is not a task")?;
        let prompt = &self.model.prompt;
        Ok((
            Briefing::new(&prompt.route, prompt, way, case.instruction.as_deref().unwrap_or_default())?,
            setup,
        ))
    }
}

impl Answerer for TaskAnswerer {
    fn request_hash(&self, case: &Case, _: &Corpus) -> Result<Option<Digest>> {
        if self.model.prompt.route.is_own_code() {
            return Ok(None);
        }
        let (briefing, setup) = self.brief(case)?;
        if setup.site.is_some() && self.model.prompt.route.sent.observe_only {
            return Err(hinted(
                "it sets `observe_only`, and the guard always enforces on your own site",
                "remove that key from the route",
            ));
        }
        let (told, site) = (briefing.fingerprint(), fingerprint(setup));
        let guard = [self.model.prompt.route.sent.observe_only.into()];
        let mut parts = vec![VERSION, self.model.settings.bytes(), told.bytes(), site.bytes(), &guard];
        parts.extend(self.computer_use.as_ref().filter(|_| briefing.offers_computer()).map(String::as_bytes));
        Ok(Some(Digest::of_parts(&parts)))
    }

    fn answer<'a>(
        &'a self,
        trial: &'a OpenTrial<'_>,
        case: &'a Case,
        materials: &'a Materials<'a>,
        asking: Asking,
    ) -> LocalBoxFuture<'a, Result<TrialEnd>> {
        Box::pin(async move {
            // Each step takes a slot of its own.
            trial.release_slot();
            let (briefing, setup) = self.brief(case)?;
            let own = setup.site.as_deref().zip(materials.site);
            let wait = async {
                let turn = OptionFuture::from(own.map(|(_, shared)| shared.turn())).await;
                (turn, materials.browsers.slot().await)
            };
            let Some((_turn, browser)) = trial.sender.stopped.run_until_cancelled(wait).await else {
                return Ok(TrialEnd::Stopped);
            };
            if let Some((site, shared)) = own {
                return on_own_site(trial, case, asking, (&browser, &briefing), (setup, site, shared)).await;
            }
            let site = BackOffice::new(setup, self.model.prompt.route.sent.observe_only)?;
            let host = TaskHost::new(trial, asking, &|_| {});
            let ended = host.drive(&browser, &site, &briefing, &ScriptedOperator::new(setup)).await?;
            Ok(ended.unwrap_or_else(|broken| {
                trial.sender.warn(&format!("{}: {broken:#}", case.id));
                TrialEnd::Failed
            }))
        })
    }

    fn prompt(&self) -> Option<&Prompt> {
        Some(&self.model.prompt)
    }

    fn extremes(&self, case: &Case, _: &Corpus) -> Result<Option<Extremes>> {
        let (briefing, _) = self.brief(case)?;
        let [smallest, largest] = briefing.extremes();
        Ok(Some(Extremes { smallest: Some(smallest), largest, most_requests: briefing.max_steps.into() }))
    }

    fn check(&self) -> Result<()> {
        crate::browser::find().map(drop).context("the task track needs a browser")
    }
}

fn fingerprint(setup: &Setup) -> Digest {
    match setup.site {
        Some(_) => Digest::of(serde_json::json!(setup).to_string()),
        None => back_office::fingerprint(setup),
    }
}

async fn on_own_site(
    trial: &OpenTrial<'_>,
    case: &Case,
    asking: Asking,
    (browser, briefing): (&BrowserSlot<'_>, &Briefing),
    (setup, site, shared): (&Setup, &OwnSite, &SharedSite),
) -> Result<TrialEnd> {
    let (sender, needs_answer) = (trial.sender, case.truth().in_words().is_some());
    let host = TaskHost { task: Some(case.scene()), ..TaskHost::new(trial, asking, &|_| {}) };
    let started = shared.for_trial(setup, site, needs_answer)?;
    let ended = host.drive(browser, &started, briefing, &ListedWrites::new(site)).await?;
    let cause =
        ended.as_ref().err().and_then(anyhow::Error::downcast_ref::<SiteFault>).map(|fault| fault.cause);
    if let Some((cause, attempt)) = cause.zip(trial.log.borrow().attempts().next_back()) {
        let explanation =
            Explanation::of(&sender.plan.name, &sender.plan.route, Failure::Fault(cause), attempt);
        (sender.shared.observe)(Event::Failed(explanation));
    } else if let Err(broken) = &ended {
        sender.warn(&format!("{}: {broken:#}", case.id));
    }
    if shared.is_hopeless(cause.is_some_and(Cause::is_of_site)) {
        sender.stop_since("the site fails one trial after another");
    }
    Ok(ended.unwrap_or(TrialEnd::Failed))
}

/// A policy that is too strict for the site would make every model look bad.
fn advise_on_policy(sender: &Sender<'_>, rulings: &[Ruling]) {
    for ruling in rulings {
        let (kind, remedy) = match ruling.decision {
            _ if ruling.needs_sockets() => {
                ("socket", "set that if the site does not work without its WebSocket")
            }
            Decision::OffList => {
                ("origin", "if the site needs that origin, add it to `origins` in a policy file")
            }
            Decision::Declined => {
                ("write", "if the task calls for that write, add it to the task's `confirm`")
            }
            Decision::Unarmed => {
                ("unasked", "if that request only reads, give it a rule with is = \"read\" in a policy file")
            }
            _ => continue,
        };
        let (method, url) = (&ruling.request.method, crate::text::excerpt(&ruling.request.url, 120));
        sender.warn_once(kind, || format!("{method} {url} was {ruling}\n  hint: {remedy}"));
    }
}

/// Pays for one try at a task, and keeps its record.
pub struct TaskHost<'a, 'run> {
    trial: &'a OpenTrial<'run>,
    /// For the first request, which alone carries the mark of `--retry-failed`.
    asking: Cell<Asking>,
    show: &'a dyn Fn(&Step),
    /// Its name, if it comes from a tasks file.
    task: Option<&'a str>,
    /// How the trial ends if a step gets no reply.
    unanswered: Cell<TrialEnd>,
    /// What went wrong on this machine, and would for every trial.
    local_error: RefCell<Option<anyhow::Error>>,
}

impl<'a, 'run> TaskHost<'a, 'run> {
    pub fn new(trial: &'a OpenTrial<'run>, asking: Asking, show: &'a dyn Fn(&Step)) -> Self {
        Self {
            trial,
            asking: asking.into(),
            show,
            task: None,
            unanswered: TrialEnd::Stopped.into(),
            local_error: RefCell::default(),
        }
    }

    /// The inner error is the browser's or the site's, and fails only this trial.
    pub async fn drive(
        self,
        browser: &BrowserSlot<'_>,
        site: &dyn Site,
        briefing: &Briefing,
        operator: &impl Operator,
    ) -> Result<Result<TrialEnd>> {
        self.trial.record(Record::Began(Began { at: Timestamp::now() }));
        let ended = match agent::drive(browser, site, briefing, &self, operator).await {
            Ok(Some(end)) => {
                self.trial.record(Record::Ended(Box::new(end)));
                Ok(TrialEnd::Answered)
            }
            Ok(None) => Ok(self.unanswered.get()),
            Err(error) => {
                let mut attempt = Attempt::local(Err(anyhow::anyhow!("{error:#}")));
                if let Some(SiteFault { cause, message }) = error.downcast_ref() {
                    let task = self.task.filter(|_| cause.is_of_task());
                    let message = task.map_or(message.clone(), |task| format!("{task}: {message}"));
                    attempt.fault = Some(Fault { cause: *cause, message });
                }
                self.trial.record_attempt(attempt);
                Err(error)
            }
        };
        self.local_error.take().map_or(Ok(ended), Err)
    }

    fn advise(&self, rulings: &[Ruling]) {
        if self.task.is_some() {
            advise_on_policy(self.trial.sender, rulings);
        }
    }
}

impl Host for TaskHost<'_, '_> {
    async fn ask(&self, request: &Request) -> Option<Reply> {
        if self.local_error.borrow().is_some() {
            return None;
        }
        let sent = self.trial.send(request, self.asking.replace(Asking::First)).await;
        sent.map_err(|error| self.local_error.replace(Some(error)))
            .ok()?
            .map_err(|end| self.unanswered.set(end))
            .ok()
    }

    fn keep(&self, hash: Digest, png: &[u8]) {
        let path = self.trial.sender.shared.dir.join(trace::screen_path(hash));
        if !path.exists()
            && let Err(error) = files::write(&path, png)
        {
            self.local_error.replace(Some(error));
        }
    }

    fn note(&self, aside: &Aside) {
        self.advise(&aside.rulings);
        // Nothing shows whether the check needs that request, so the trial goes on.
        if let Some(request) = aside.broken_requests.first() {
            let remedy = "if a check needs that request, every model will fail it; mend the site first";
            let warning = || format!("on the page of a check, {request} before the task\n  hint: {remedy}");
            self.trial.sender.warn_once("broken request", warning);
        }
    }

    fn record(&self, step: Step) {
        (self.show)(&step);
        self.advise(&step.rulings);
        self.trial.record(Record::Step(Box::new(step)));
    }
}
