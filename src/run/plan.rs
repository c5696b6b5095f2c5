//! What a command would ask: an edition's trials, less those that the journal answers. Sends and
//! writes nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::answerer::{self, Answerer};
use super::budget::Allowance;
use super::members::{self, StepLogs};
use super::site::{self, SharedSite};
use super::{Referee, RoutePlan, continuation};
use crate::corpus::{Corpus, verify};
use crate::digest::Digest;
use crate::edition::{Edition, Selection};
use crate::error::{hinted, remedy, room_for, some_of};
use crate::journal::{
    History, NotRun, OpenBatch, PlannedRow, PromptHashes, RUN_FILE, RouteInfo, Run, RunInfo, SuiteInfo,
};
use crate::money::Usd;
use crate::prompt::Prompt;
use crate::route::Keys;
use crate::track::TrackName;
use crate::track::reader::ReaderName;

type Answerers = BTreeMap<TrackName, Box<dyn Answerer>>;

pub struct Options {
    pub name: String,
    pub dir: PathBuf,
    pub suite: Option<SuiteInfo>,
    pub selection: Selection,
    pub retry_failed: bool,
    pub batch: bool,
    /// `--budget`, which comes before the edition's.
    pub budget: Option<Usd>,
    /// Plan the routes that lack their key too, for an estimate.
    pub assume_keys: bool,
}

pub struct Plan {
    pub run: Run,
    /// The routes that are asked now. The run also keeps rows that earlier commands asked.
    pub routes: Vec<RoutePlan>,
    /// Routes that are asked now only for the steps of strategies.
    pub(super) helpers: Vec<RoutePlan>,
    pub(super) step_logs: StepLogs,
    /// What already counts against the budget.
    pub spent: Usd,
    pub warnings: Vec<String>,
    /// Requests may have been sent.
    pub has_begun: bool,
    pub wants_batches: bool,
    /// Batches are sent, and not waited for.
    pub(super) leaves_batches_open: bool,
    /// Set by its suite, in place of the run's own budget.
    pub(super) allowance: Option<Allowance>,
    pub(super) retry_failed: bool,
    /// Those that earlier commands left open, whether or not their trials are still planned.
    pub(super) batches: Vec<OpenBatch>,
    /// Chooses among the trials that are left, in a race.
    pub referee: Option<Box<dyn Referee>>,
    /// Present if its tasks are on the user's own site. An error matters only if trials are left.
    pub(super) site: Option<Result<SharedSite>>,
    pub(super) prompt_files: BTreeMap<String, String>,
}

impl Plan {
    pub fn new(edition: &Edition, mut corpus: Corpus, keys: &Keys, options: &Options) -> Result<Self> {
        let selection = &options.selection;
        site::refuse_secrets(&corpus, keys)?;
        let earlier =
            options.dir.join(RUN_FILE).exists().then(|| Run::read_info(&options.dir)).transpose()?;
        let edition = continuation::with_earlier_conventions(edition, earlier.as_ref());
        let edition = &members::link(edition, earlier.as_ref());
        let leaves: Vec<_> = edition.routes.iter().flat_map(|(name, route)| route.leaves(name)).collect();
        let protocol = |name: &str| leaves.iter().find(|(own, _)| *own == name)?.1.sent.protocol;
        let earlier_routes = earlier.as_ref().map_or(&[][..], |earlier| &earlier.routes);
        let mut history = History::read(&options.dir, protocol)?.excusing(earlier_routes);
        let unhashed = continuation::unhashed(earlier.as_ref(), edition);
        let (kept, tracks) = selection.narrow(edition, &corpus)?;
        Run::check_size(kept.iter().filter(|&&kept| kept).count() * edition.routes.len(), edition.repeats)?;
        // A faulty prompt is refused only if its route has rows.
        let answerers = edition.routes.iter().map(|(name, route)| -> Result<Answerers> {
            let answerer = |&track: &TrackName| {
                Ok((
                    track,
                    answerer::of((name, route), track, &corpus, &unhashed)
                        .with_context(|| format!("route `{name}`: the {track} prompt"))?,
                ))
            };
            tracks.iter().map(answerer).collect()
        });
        let answerers: Vec<Result<Answerers>> = answerers.collect();
        let mut kept = kept.into_iter();
        corpus.cases.retain(|_| kept.next() == Some(true));
        let recorded = corpus.cases.iter().flat_map(|case| {
            answerers.iter().flatten().filter_map(|own| own[&case.track].other_screen(case))
        });
        corpus.drop_unused_screens(&recorded.map(Into::into).collect());

        let info = RunInfo { unhashed: Some(unhashed), ..describe(edition, options, corpus.excluded) };
        let mut plan = Self::empty(Run { dir: options.dir.clone(), info, corpus, rows: Vec::new() });
        plan.step_logs = StepLogs::of(edition.routes.iter().map(|(name, route)| (name, route)), &history);
        if let Some(earlier) = &earlier {
            plan.warnings = continuation::repricing(earlier, edition, &history);
            // Asking the whole edition here would buy the other shards' trials a second time.
            if let (None, Some(shard)) = (selection.shard, earlier.shard) {
                plan.run.info.shard = Some(shard);
                let (dir, remedy) = (options.dir.display(), "`bench merge` joins the shards");
                plan.warnings
                    .push(format!("{dir} holds shard {shard}, so only that part is asked; {remedy}"));
            }
        }
        // A route that `--route` has always left out does not lack a key, since nobody wants it.
        let was_wanted = |name: &String| {
            let mut lacked_key = earlier.iter().flat_map(|earlier| &earlier.not_run);
            selection.has_route(name) || lacked_key.any(|absent| absent.route == *name)
        };
        for ((name, route), answerers) in edition.routes.iter().zip(answerers) {
            let (mut own, missing) = (RoutePlan::new(name, route), keys.missing(route));
            let is_asked = selection.has_route(name) && (missing.is_none() || options.assume_keys);
            let asked: Vec<TrackName> =
                tracks.iter().copied().filter(|&track| is_asked && selection.has_track(track)).collect();
            // Steps that a strategy has asked make no row for a route that nobody has asked.
            let had_rows =
                earlier_routes.iter().find(|before| before.name == *name).map(|before| !before.only_steps);
            let was_asked = if route.has_strategy() {
                had_rows == Some(true)
            } else {
                history.has_route(name) && had_rows != Some(false)
            };
            let has_rows =
                (is_asked || was_asked) && plan.add_rows(&mut own, answerers?, &asked, &history)?;
            match missing {
                Some(_) if selection.routes.contains(name) && !options.assume_keys => {
                    own.take_credentials(keys)?
                }
                None if is_asked => own.take_credentials(keys)?,
                Some(variable) if !has_rows && was_wanted(name) => plan.run.info.not_run.push(NotRun {
                    route: name.clone(),
                    vendor: route.vendor.clone(),
                    variable,
                }),
                _ => {}
            }
            if !has_rows && !asked.is_empty() && route.is_own_code() {
                plan.warnings
                    .push(format!("`{name}` is a command or a function, which cannot do browser tasks"));
            } else if !has_rows && !asked.is_empty() {
                let lack = "has no case that it can answer; docs/baselines.md says what it needs";
                plan.warnings.push(format!("the baseline `{name}` {lack}"));
            }
            let has_own_form = ![ReaderName::Json, ReaderName::Auto].contains(&route.read.reader);
            if is_asked && has_own_form && route.sent.structured_output.is_none() {
                let remedy = "set `structured_output = false` to let it answer in its own form";
                plan.warnings.push(format!(
                    "{name} has its own reader, but is still required to follow the JSON schema; {remedy}"
                ));
            }
            if let Some(remedy) = route.remedy_for_prompt(&asked) {
                plan.warnings.push(format!(
                    "{name} has its own reader, but is sent the built-in prompt, which asks for JSON; to ask in the model's own form, {remedy}"
                ));
            }
            if has_rows {
                own.take_stock(&mut plan.run, &asked, options.retry_failed, &mut history)?;
                plan.spent += own.bill.against_budget();
                plan.routes.extend(is_asked.then_some(own));
            }
        }
        (plan.wants_batches, plan.retry_failed) = (options.batch, options.retry_failed);
        plan.batches = history.take_open_batches();
        plan.add_members(edition, keys)?;
        plan.spent += history.rest(&plan.run.info.routes).1.against_budget();
        if let Some(earlier) = earlier {
            plan.warnings.extend(continuation::take_over(&mut plan.run, earlier)?);
        }
        plan.take_stock_of_steps()?;
        plan.add_site(keys);
        if plan.routes.is_empty() {
            return Err(nothing_to_ask(edition, selection, keys));
        }
        Ok(plan)
    }

    /// Puts the cases of a new run to routes whose answerers the caller brings.
    pub fn of_answerers<A: Answerer + Clone + 'static>(
        run: Run,
        routes: Vec<(RoutePlan, A)>,
    ) -> Result<Self> {
        Run::check_size(run.corpus.cases.len() * routes.len(), run.info.repeats)?;
        let (mut plan, mut history) = (Self::empty(run), History::default());
        for (mut own, answerer) in routes {
            let boxed = |track| (track, Box::new(answerer.clone()) as Box<dyn Answerer>);
            let answerers: Answerers =
                plan.run.corpus.cases.iter().map(|case| case.track).map(boxed).collect();
            plan.add_rows(&mut own, answerers, TrackName::ALL, &history)?;
            own.take_stock(&mut plan.run, TrackName::ALL, false, &mut history)?;
            plan.routes.push(own);
        }
        Ok(plan)
    }

    fn empty(run: Run) -> Self {
        Self {
            run,
            routes: Vec::new(),
            helpers: Vec::new(),
            step_logs: StepLogs::default(),
            spent: Usd::ZERO,
            warnings: Vec::new(),
            has_begun: false,
            wants_batches: false,
            leaves_batches_open: false,
            allowance: None,
            retry_failed: false,
            batches: Vec::new(),
            referee: None,
            site: None,
            prompt_files: BTreeMap::new(),
        }
    }

    fn add_site(&mut self, keys: &Keys) {
        if site::of_cases(&self.run.corpus).next().is_none() {
            return;
        }
        let secrets = self.routes.iter().flat_map(|own| own.credentials.secrets.clone()).collect();
        let site = SharedSite::new(&self.run.corpus, keys, secrets, &mut self.warnings);
        if self.run.info.shard.is_some() && site.as_ref().is_ok_and(|site| !site.is_isolated()) {
            let remedy = "give each machine its own copy of the site";
            self.warnings
                .push(format!("shards on different machines do not take turns on one site; {remedy}"));
        }
        self.site = Some(site);
    }

    /// Adds the rows that are asked now or have attempts already, and says whether there is one.
    fn add_rows(
        &mut self,
        own: &mut RoutePlan,
        answerers: Answerers,
        asked: &[TrackName],
        history: &History,
    ) -> Result<bool> {
        own.index = self.run.info.routes.len();
        self.run.info.routes.push(RouteInfo::new(&own.name, &own.route));
        let rows_before = self.run.rows.len();
        for (&track, answerer) in &answerers {
            let corpus = &self.run.corpus;
            let cases = || corpus.cases.iter().enumerate().filter(|(_, case)| case.track == track);
            let mut row = PlannedRow::new(own.index, track, room_for(cases().count(), "cases")?);
            for (index, case) in cases() {
                let hash = answerer
                    .request_hash(case, corpus)
                    .with_context(|| format!("route `{}`: the {track} prompt", own.name))?;
                row.requests.extend(hash.map(|hash| (index, hash)));
                if own.route.has_strategy() {
                    row.steps.extend(hash.zip(Some(answerer.step_hashes(case, corpus)?)));
                }
            }
            let has_records = || match own.route.has_strategy() {
                true => self.step_logs.has_any(&self.run, own, &row),
                false => self.run.trials(&row).any(|(_, trial)| history.has(&trial)),
            };
            if !row.requests.is_empty() && (asked.contains(&track) || has_records()) {
                self.run.rows.push(row);
                answerer.prompt().map(|prompt| self.add_prompt(own.index, track, prompt)).transpose()?;
            }
        }
        own.answerers = answerers;
        if self.run.rows.len() == rows_before {
            self.run.info.routes.pop();
        }
        Ok(self.run.rows.len() > rows_before)
    }

    fn add_prompt(&mut self, route: usize, track: TrackName, prompt: &Prompt) -> Result<()> {
        let schema = serde_json::to_string_pretty(&prompt.schema)? + "\n";
        let hashes = PromptHashes {
            template: Digest::of(&prompt.template),
            system: prompt.system.as_ref().map(Digest::of),
            schema: Digest::of(&schema),
        };
        let (template_path, system_path, schema_path) = hashes.paths(track);
        self.prompt_files.extend([(template_path, prompt.template.clone()), (schema_path, schema)]);
        self.prompt_files.extend(system_path.zip(prompt.system.clone()));
        self.run.info.routes[route].prompts.insert(track, hashes);
        Ok(())
    }

    /// Brings what is due, and the open batches, up to date with the journal.
    pub(super) fn take_stock_again(&mut self) -> Result<()> {
        let mut history = History::of(&self.run.dir, &self.run.info)?;
        self.batches = history.take_open_batches();
        self.step_logs = StepLogs::of(self.routes.iter().map(|own| (&own.name, &own.route)), &history);
        for own in &mut self.routes {
            own.take_stock(&mut self.run, &own.asked.clone(), self.retry_failed, &mut history)?;
        }
        self.take_stock_of_steps()
    }

    /// This process's share of the budget.
    pub fn cap(&self) -> Option<Usd> {
        let own = || self.run.info.budget_usd?.scaled(1, self.run.info.schedule().processes().into());
        self.allowance.map(|allowance| allowance.cap).or_else(own)
    }

    /// Where it stops short of the cap, to leave the suite's other runs their part.
    pub(super) fn share(&self) -> Option<Usd> {
        self.allowance?.share
    }

    /// Refuses what would waste money or escape the budget.
    pub fn check(&self) -> Result<()> {
        for plan in self.routes.iter().chain(&self.helpers) {
            plan.check(self.cap().is_some(), self.left_for(plan) > 0)?;
            let tracks: BTreeSet<TrackName> =
                plan.due.iter().map(|due| self.run.rows[due.row as usize].track).collect();
            tracks.iter().try_for_each(|track| plan.answerers[track].check())?;
        }
        if let Some(Err(error)) = self.site.as_ref().filter(|_| self.routes.iter().any(|own| own.left > 0)) {
            return Err(hinted(format!("{error:#}"), remedy(error).unwrap_or("correct the tasks file")));
        }
        self.check_screens()
    }

    pub fn check_screens(&self) -> Result<()> {
        let corpus = &self.run.corpus;
        let fault = corpus
            .manifest
            .screens
            .par_iter()
            .find_map_first(|(path, screen)| verify::check_screen(corpus, path, screen.size()).err());
        fault.map_or(Ok(()), Err)
    }
}

fn describe(edition: &Edition, options: &Options, excluded: usize) -> RunInfo {
    RunInfo {
        description: edition.description.clone(),
        suite: options.suite.clone(),
        repeats: edition.repeats,
        budget_usd: options.budget.or(edition.budget),
        budget_is_from_flag: options.budget.is_some(),
        allow_failed: edition.allow_failed,
        tags: options.selection.tags.iter().map(|(key, value)| format!("{key}={value}")).collect(),
        limit: options.selection.limit,
        shard: options.selection.shard,
        fair_order: true,
        excluded,
        ..RunInfo::new(&options.name, &edition.name)
    }
}

fn nothing_to_ask(edition: &Edition, selection: &Selection, keys: &Keys) -> anyhow::Error {
    let lacking: Vec<String> = edition
        .routes
        .iter()
        .filter(|(name, _)| selection.has_route(name))
        .filter_map(|(name, route)| Some(format!("{} for {name}", keys.missing(route)?)))
        .collect();
    match lacking.len() {
        0 => hinted("none of the routes answers the selected cases", "add a route that does"),
        _ => hinted(
            "no route is left to run",
            format!("set a key in the environment, or in a file .env here: {}", some_of(&lacking, 20)),
        ),
    }
}
