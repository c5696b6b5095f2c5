//! One task in a guarded browser, outside any run.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::agent::site::{BackOffice, UserSite};
use crate::agent::{Account, Identity, Operator, SignIn, Site};
use crate::browser::StorageState;
use crate::browsing::trace::Step;
use crate::browsing::{Checks, OwnSite, Policy, Setup, Way};
use crate::corpus::tasks_file;
use crate::edition::{Edition, Named, Selection};
use crate::error::hinted;
use crate::journal::{JOURNAL_FILE, LockedFolder};
use crate::money::{Price, Usd};
use crate::report::replay::{self, Heading};
use crate::route::{Keys, Route};
use crate::run::{Event, FinishedTask, SingleTask};
use crate::text;
use crate::track::{Case, Judge};

pub struct TaskRequest {
    pub task: String,
    /// The built-in back office, if not given.
    pub url: Option<Url>,
    pub route: String,
    pub price: Option<Price>,
    pub edition: String,
    pub way: Way,
    pub policy: Option<PathBuf>,
    pub storage_state: Option<PathBuf>,
    /// Each as the inside of a TOML table.
    pub checks: Vec<String>,
    pub max_steps: Option<NonZeroU32>,
    pub budget: Option<Usd>,
    pub observe_only: bool,
    pub out: Option<PathBuf>,
}

/// A task that is checked, with the folder for its trace.
pub struct PreparedTask {
    request: TaskRequest,
    single: SingleTask,
    site: Box<dyn Site>,
    /// Present if the task has a check.
    goal: Option<Case>,
    pub folder: LockedFolder,
    pub warnings: Vec<String>,
}

impl PreparedTask {
    /// Whether its checks hold; `None` if it has none, or has not ended.
    pub fn succeeded(&self, finished: &FinishedTask) -> Option<bool> {
        let Judge::Browser(judge) = self.goal.as_ref()?.truth().judge() else { return None };
        Some(judge.verdict(&finished.trace.steps, finished.trace.end.as_ref()?, None).correct)
    }

    pub fn expected_answer(&self) -> Option<String> {
        self.goal.as_ref()?.truth().in_words()
    }

    /// Carries it out, and writes its replay.
    pub async fn run(
        &self,
        operator: &impl Operator,
        stop: &CancellationToken,
        show: &dyn Fn(&Step),
        observe: &dyn Fn(Event),
    ) -> Result<FinishedTask> {
        let finished = self.single.run(&self.folder, &*self.site, operator, stop, show, observe).await?;
        let TaskRequest { task, route, way, .. } = &self.request;
        let outcome = |succeeded| ("Outcome", if succeeded { "success" } else { "the check failed" }.into());
        let mut facts = Vec::from_iter(self.succeeded(&finished).map(outcome));
        facts.extend([("Route", route.clone()), ("Way", way.as_str().into()), ("Cost", cost(&finished))]);
        facts.extend(self.expected_answer().map(|answer| ("Expected answer", answer)));
        let problem = finished.problem.as_ref().map(|problem| format!("{problem:#}"));
        replay::write_alone(self.folder.dir(), &Heading { task, facts, problem }, &finished.trace)?;
        Ok(finished)
    }
}

impl TaskRequest {
    pub fn prepare(self, keys: &Keys) -> Result<PreparedTask> {
        if self.task.is_empty() {
            return Err(hinted("the task is empty", "say in plain words what the model is to do"));
        }
        let (route, mut warnings) = self.route(&self.route, keys)?;
        let single = SingleTask::new(&self.route, &route, keys, self.way, &self.task, self.budget)?;
        let (site, goal): (Box<dyn Site>, _) = match self.url.clone() {
            Some(url) => {
                let (site, goal) = self.user_site(url, keys, &mut warnings)?;
                (Box::new(site), goal)
            }
            None => {
                let setup = Setup { start: "/".into(), signed_out: true, ..Setup::default() };
                (Box::new(BackOffice::new(&setup, self.observe_only || route.sent.observe_only)?), None)
            }
        };
        crate::browser::find()?;
        Ok(PreparedTask { folder: self.folder()?, request: self, single, site, goal, warnings })
    }

    fn route(&self, name: &str, keys: &Keys) -> Result<(Route, Vec<String>)> {
        let named = Named { routes: vec![name.into()], price: self.price.clone(), ..Named::default() };
        let edition = Edition::load(&self.edition, &named, keys)?;
        let route = edition.one_route(name)?;
        if route.sent.observe_only && self.url.is_some() {
            return Err(hinted(
                format!(
                    "the route `{name}` sets `observe_only`, and the guard always enforces on your own site"
                ),
                "remove that key, or leave --url out",
            ));
        }
        let mut route = route.clone();
        route.sent.max_steps = self.max_steps.or(route.sent.max_steps);
        Ok((route, edition.assumptions(&Selection { routes: named.routes, ..Selection::default() })))
    }

    fn user_site(
        &self,
        url: Url,
        keys: &Keys,
        warnings: &mut Vec<String>,
    ) -> Result<(UserSite, Option<Case>)> {
        let policy = self.policy.as_deref().map(Policy::read).transpose()?.unwrap_or_default();
        let storage = self.storage_state.as_deref().map(StorageState::read).transpose()?;
        let remarks = [policy.warning(), storage.as_ref().and_then(StorageState::warning)];
        warnings.extend(remarks.into_iter().flatten().map(Into::into));
        let identity = Identity::new(Account::load(keys)?, storage)?;
        identity.refuse_secrets_in("the task", &self.task)?;
        self.checks.iter().try_for_each(|check| identity.refuse_secrets_in("--check", check))?;
        let (checks, answer) = read_checks(&self.checks)?.split(&url).context("--check")?;
        let own = OwnSite { url, policy, prepare: None, confirm: Vec::new(), checks };
        let site =
            UserSite::new(&own, own.url.as_str(), answer.is_some(), Rc::new(identity), SignIn::ForChecks);
        let setup = Setup { site: Some(own.into()), ..Setup::default() };
        let goal = tasks_file::case(self.task.clone(), setup, answer);
        Ok((site.context("--url")?, (!self.checks.is_empty()).then_some(goal)))
    }

    fn folder(&self) -> Result<LockedFolder> {
        let dated = || Path::new("traces").join(jiff::Timestamp::now().strftime("%F-%H%M%S").to_string());
        let dir = self.out.clone().unwrap_or_else(dated);
        if [JOURNAL_FILE, "index.html"].iter().any(|file| dir.join(file).exists()) {
            return Err(hinted(
                format!("a trace would overwrite files in {}", dir.display()),
                "name a new folder with --out",
            ));
        }
        LockedFolder::open_new(&dir)
    }
}

pub fn read_checks(given: &[String]) -> Result<Checks> {
    #[derive(serde::Deserialize)]
    struct Line {
        check: Checks,
    }
    let mut checks = Vec::new();
    for text in given.iter().map(|text| text.trim()) {
        let table = if text.starts_with(['{', '[']) { text.into() } else { format!("{{ {text} }}") };
        let line: Line = text::toml("--check", &format!("check = {table}")).map_err(|error| {
            let remedy = crate::error::remedy(&error).unwrap_or_default();
            hinted(
                error.to_string(),
                format!(r#"{remedy} (a check is written like --check 'goto = "/groups", text = "Editors"')"#),
            )
        })?;
        checks.extend(line.check.0);
    }
    Ok(Checks(checks))
}

pub fn cost(finished: &FinishedTask) -> String {
    let bill = finished.bill;
    match bill.cost() {
        Some(known) if bill.unconfirmed > Usd::ZERO => {
            format!("{}, and up to {} that no reply confirmed", known.rounded(), bill.unconfirmed.rounded())
        }
        known => known.map_or("unknown".into(), Usd::rounded),
    }
}
