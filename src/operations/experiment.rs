//! Joins an edition with its corpora, with the caller's choices, and with the runs that it continues.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;

use super::folders::{report_dir, run_dir};
use crate::capture::Recipe;
use crate::corpus::Corpus;
use crate::edition::{CorpusSource, Edition, Selection};
use crate::error::hinted;
use crate::journal::{RUN_FILE, Run, RunInfo, SuiteInfo};
use crate::money::Usd;
use crate::route::Keys;
use crate::run::{Options, Plan};

/// All that decides what a run asks.
pub struct Experiment {
    pub edition: Edition,
    pub corpus: Corpus,
    pub keys: Rc<Keys>,
    pub options: Options,
    /// Where its pages go. The runs of a suite share one site.
    pub site: PathBuf,
}

/// What a caller chooses besides the edition.
pub struct Choices {
    pub name: Option<String>,
    pub out: PathBuf,
    pub selection: Selection,
    pub repeats: Option<NonZeroU32>,
    pub budget: Option<Usd>,
    pub retry_failed: bool,
    pub batch: bool,
    /// False if the edition is the default one.
    pub names_edition: bool,
}

impl Experiment {
    /// One for each of the edition's corpora. `generate` makes a recipe's corpus on first use. If it
    /// does not finish, the result is `None`.
    pub fn load(
        mut edition: Edition,
        keys: Keys,
        Choices { name, out, mut selection, repeats, budget, retry_failed, batch, names_edition }: Choices,
        warn: &dyn Fn(&str),
        generate: impl Fn(&Recipe, &Path) -> Result<bool>,
    ) -> Result<Option<Vec<Self>>> {
        edition.repeats = repeats.map_or(edition.repeats, u32::from);
        selection.routes = edition.expand(&selection.routes);
        let shard = selection.shard.filter(|_| name.is_none());
        let shard = shard.map_or(String::new(), |shard| format!("-{}-of-{}", shard.index, shard.count));
        let whole_name = name.unwrap_or(edition.name.clone());
        let lone_dir = run_dir(&out, &format!("{whole_name}{shard}"))?;
        let is_suite = edition.corpora.iter().any(|entry| entry.label.is_some());
        let prefix = format!("{whole_name}-");
        let earlier = Run::beside(&lone_dir, |dir| {
            dir.file_name().unwrap_or_default().to_string_lossy().starts_with(&prefix)
        });
        if !is_suite && !lone_dir.join(RUN_FILE).exists() {
            check_was_no_suite(&earlier, &whole_name)?;
        }
        let (keys, mut experiments) = (Rc::new(keys), Vec::new());
        for (position, entry) in edition.corpora.iter().enumerate() {
            let (mut edition, mut selection) = (edition.clone(), selection.clone());
            let suite =
                entry.label.clone().map(|label| SuiteInfo { name: whole_name.clone(), label, position });
            let label = suite.as_ref().map_or(String::new(), |suite| format!("-{}", suite.label));
            let name = format!("{whole_name}{label}{shard}");
            let dir = run_dir(&out, &name)?;
            if suite.is_some() && lone_dir.join(RUN_FILE).exists() {
                return Err(hinted(
                    format!(
                        "{} is a run on one corpus, and the suite would pay for its answers again",
                        lone_dir.display()
                    ),
                    format!(
                        "to keep them, rename that folder after its corpus, as in {}; or give another --name",
                        dir.display()
                    ),
                ));
            }
            let is_its_shard = |info: &RunInfo| {
                info.shard
                    .is_some_and(|shard| info.name == format!("{name}-{}-of-{}", shard.index, shard.count))
            };
            if let Some((shard, _)) =
                earlier.iter().find(|(_, info)| is_its_shard(info)).filter(|_| !dir.exists())
            {
                warn(&format!(
                    "{} is a shard of this run, and its answers and cost do not count here until `bench merge` joins them",
                    shard.display()
                ));
            }
            // A run that does not open is reported when it is planned.
            let stored = Run::read_info(&dir).map(|info| info.routes).unwrap_or_default();
            selection.kept = edition.keep(stored.iter().map(|route| (&route.name, &route.settings)), &keys);
            if position == 0 {
                edition.assumptions(&selection).iter().for_each(|warning| warn(warning));
            }
            // The user did not choose the default edition's budget, so it must not block a model without a price.
            let mut asked = edition
                .routes
                .iter()
                .filter(|(name, route)| selection.has_route(name) && route.is_paid())
                .peekable();
            if !names_edition
                && asked.peek().is_some()
                && asked.all(|(_, route)| route.billed.price.is_empty())
            {
                edition.budget = None;
            }
            let tracks_of = |run: Run| run.rows.iter().map(|row| row.track).collect::<Vec<_>>();
            let stored = || Run::open(&dir).map(tracks_of).unwrap_or_default();
            let corpus = match &entry.source {
                CorpusSource::Named(name) => edition.open_corpus(name, entry.label.as_deref())?,
                CorpusSource::Recipe { seed, scenes } => {
                    let named = edition.tracks.iter().flatten().chain(&selection.tracks).copied();
                    let recipe = Recipe::for_tracks(seed, scenes.get() as usize, named.chain(stored()));
                    let dir = out.join("corpus").join(recipe.folder_name());
                    if !dir.exists() && !generate(&recipe, &dir)? {
                        return Ok(None);
                    }
                    Corpus::open(&dir)?
                }
            };
            for track in edition.settle_tracks(&corpus, &mut selection, stored) {
                warn(&format!(
                    "the {track} track is asked only if the edition's `tracks` or --track names it"
                ));
            }
            let options =
                Options { dir, name, suite, selection, retry_failed, batch, budget, assume_keys: false };
            experiments.push(Self {
                edition,
                corpus,
                keys: Rc::clone(&keys),
                options,
                site: report_dir(&lone_dir),
            });
        }
        Ok(Some(experiments))
    }
}

fn check_was_no_suite(earlier: &[(PathBuf, RunInfo)], name: &str) -> Result<()> {
    match earlier.iter().find(|(_, info)| info.suite.as_ref().is_some_and(|suite| suite.name == name)) {
        Some((dir, _)) => Err(hinted(
            format!(
                "{} is of the suite `{name}`, and a run on one corpus would pay for its answers again",
                dir.display()
            ),
            "keep `corpora` in the edition, even for one corpus; or give another --name",
        )),
        None => Ok(()),
    }
}

/// Names the corpus in an error of a suite's run.
pub(super) fn about_corpus(suite: Option<&SuiteInfo>) -> impl Fn(anyhow::Error) -> anyhow::Error + use<> {
    let corpus = suite.map(|suite| format!("corpus `{}`", suite.label));
    move |error| corpus.iter().fold(error, |error, corpus| error.context(corpus.clone()))
}

/// Each warning once, though several runs have it.
pub(super) fn warnings(plans: &[Plan]) -> Vec<String> {
    let mut distinct = indexmap::IndexSet::new();
    for (plan, warning) in plans.iter().flat_map(|plan| plan.warnings.iter().map(move |text| (plan, text))) {
        let is_of_all = plans.iter().all(|other| other.warnings.contains(warning));
        let suite = plan.run.info.suite.as_ref().filter(|_| !is_of_all);
        distinct.insert(suite.map_or(warning.clone(), |suite| format!("on {}: {warning}", suite.label)));
    }
    distinct.into_iter().collect()
}
