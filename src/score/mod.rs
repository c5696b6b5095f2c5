//! Judges a run's journal. Pure: no network, no clock, no key.

pub mod diagnosis;
pub mod revise;
#[cfg(feature = "python")]
pub mod scorer;
#[cfg(test)]
pub mod script;
mod steps;

#[cfg(test)]
mod tests;
mod trial;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

pub use steps::Steps;
pub use trial::{Outcome, Trial};

use crate::corpus::Corpus;
use crate::digest::Digest;
use crate::error::room_for;
use crate::geometry::Rect;
use crate::journal::{Bill, History, PlannedRow, RouteInfo, Run, TrialLog};
use crate::strategy::{Method, reading};
use crate::track::reader::ReaderName;
use crate::track::{self, Case, TrackName};
use diagnosis::Diagnosis;

const BATCH: usize = 4096;

pub struct Scored {
    pub run: Run,
    /// By route in the edition's order, then by track.
    pub rows: Vec<ScoredRow>,
    /// Trials in the journal that the plan no longer holds, and what they cost.
    pub superseded: (usize, Bill),
    /// What the steps of strategies cost that are no trial of another row, each counted once.
    pub steps_bill: Bill,
    /// The keys of the steps that count in more than one row.
    pub shared_steps: HashSet<Digest>,
    /// The files in the run's folder that were changed since they were hashed.
    pub altered: Vec<String>,
}

/// One route's trials on one track.
pub struct ScoredRow {
    /// An index into the run's routes.
    pub route: usize,
    pub track: TrackName,
    /// Every planned trial, by case and repeat.
    pub trials: Vec<Trial>,
    pub diagnosis: Option<Diagnosis>,
}

impl ScoredRow {
    /// The index of a case's first repeat among the trials.
    pub fn first_trial_of(&self, case: usize) -> Option<usize> {
        self.trials.binary_search_by_key(&(case, 1), |trial| (trial.case, trial.repeat)).ok()
    }
}

impl Scored {
    pub fn open(dir: &Path) -> Result<Self> {
        let info = Run::read_info(dir)?;
        // The journal is read on this thread, which is then the one to reuse its memory.
        let mut opened = None;
        let history = rayon::in_place_scope(|scope| {
            scope.spawn(|_| opened = Some((Run::open(dir), info.altered_files(dir))));
            History::of(dir, &info)
        });
        let (run, altered) = opened.context("the run was not opened")?;
        Ok(Self { altered, ..Self::with(run?, history?)? })
    }

    pub fn of(run: Run) -> Result<Self> {
        let (history, altered) = (History::of(&run.dir, &run.info)?, run.info.altered_files(&run.dir));
        Ok(Self { altered, ..Self::with(run, history)? })
    }

    /// Refuses a run that could be paid for, and then not be scored in this process's memory.
    pub fn check_memory(run: &Run) -> Result<()> {
        // A trial's verdict, its answer and its line of the tables take about as much again.
        room_for::<[Trial; 2]>(run.rows.iter().map(|row| run.trial_count(row)).sum(), "trials").map(drop)
    }

    fn with(run: Run, mut history: History) -> Result<Self> {
        Self::check_memory(&run)?;
        let elements = known_elements(&run.corpus);
        // Strategies come first, since the other rows take their records out of the history.
        let has_strategy = |row: &PlannedRow| run.info.routes[row.route].settings.has_strategy();
        let mut planned: Vec<(usize, &PlannedRow)> = run.rows.iter().enumerate().collect();
        planned.sort_by_key(|(_, row)| !has_strategy(row));
        let score = |(place, row)| Ok((place, score_row(&run, row, &elements, &mut history)?));
        let rows: BTreeMap<usize, ScoredRow> = planned.into_iter().map(score).collect::<Result<_>>()?;
        let rows: Vec<ScoredRow> = rows.into_values().collect();
        let (mut steps_bill, mut shared_steps) = (Bill::default(), HashSet::default());
        for step in rows
            .iter()
            .flat_map(|row| &row.trials)
            .flat_map(|trial| &trial.steps)
            .flat_map(|steps| steps.distinct())
        {
            if history.remove(step.key) {
                steps_bill = steps_bill + step.trial.bill;
            } else if step.trial.attempts > 0 {
                shared_steps.insert(step.key);
            }
        }
        Ok(Self {
            superseded: history.rest(&run.info.routes),
            steps_bill,
            shared_steps,
            rows,
            run,
            altered: Vec::new(),
        })
    }

    /// All that the journal holds, with each request counted once.
    pub fn bill(&self) -> Bill {
        let asked_once = self.rows.iter().flat_map(|row| &row.trials).filter(|trial| trial.steps.is_none());
        asked_once.map(|trial| trial.bill).sum::<Bill>() + self.steps_bill + self.superseded.1
    }

    /// Judges a first repeat that has just been asked, for a race. It lacks the kind of its miss.
    pub fn update(&mut self, route: usize, index: usize, log: TrialLog) -> Result<()> {
        let (info, case) = (&self.run.info.routes[route], &self.run.corpus.cases[index]);
        let trial = if let Some(method) = Method::of(&self.run.info.routes, route)? {
            let row = self.run.rows.iter().find(|row| (row.route, row.track) == (route, case.track));
            let requests = row.and_then(|row| {
                let position = row.requests.binary_search_by_key(&index, |(case, _)| *case).ok()?;
                Some(row.steps_of(row.requests[position].1))
            });
            let of_step = |key| log.steps.iter().find(|(own, _)| *own == key).map(|(_, log)| log);
            Trial::of_steps(&self.run, &method, (index, 1, requests.unwrap_or_default()), &[], of_step)?
        } else {
            let reading = reading(info)?;
            Trial::judge(
                &(index, 1, log),
                case,
                &info.settings,
                self.run.corpus.question(case, &reading, &[]),
            )?
        };
        let row = self.rows.iter_mut().find(|row| (row.route, row.track) == (route, case.track));
        let (place, row) = row
            .and_then(|row| Some((row.first_trial_of(index)?, row)))
            .context("the trial is not planned")?;
        row.trials[place] = trial;
        Ok(())
    }

    /// A sentence on each file that was altered.
    pub fn alterations(&self) -> impl Iterator<Item = String> {
        let name = &self.run.info.name;
        self.altered.iter().map(move |path| format!("The file {path} of {name} was changed outside bench, so these figures cannot be trusted. Restore it, or run the edition under a new name."))
    }

    pub fn route(&self, row: &ScoredRow) -> &RouteInfo {
        &self.run.info.routes[row.route]
    }

    pub fn case(&self, trial: &Trial) -> &Case {
        &self.run.corpus.cases[trial.case]
    }
}

fn score_row(
    run: &Run,
    row: &PlannedRow,
    elements: &HashMap<&str, Vec<Rect>>,
    history: &mut History,
) -> Result<ScoredRow> {
    let (route, corpus) = (&run.info.routes[row.route], &run.corpus);
    let reading = reading(route).with_context(|| format!("route `{}`", route.name))?;
    let elements = |case: &Case| {
        case.screen.as_deref().and_then(|screen| elements.get(screen)).map_or(&[][..], Vec::as_slice)
    };
    let mut trials: Vec<Trial> = Vec::with_capacity(run.trial_count(row));
    if let Some(method) = Method::of(&run.info.routes, row.route)? {
        let planned: Vec<_> =
            run.trials(row).map(|(case, id)| (case, id.repeat, row.steps_of(id.request))).collect();
        let judge = |&id: &(usize, u32, &[Digest])| {
            Trial::of_steps(run, &method, id, elements(&corpus.cases[id.0]), |key| history.get(key))
        };
        trials = planned.par_iter().with_min_len(64).map(judge).collect::<Result<_>>()?;
    } else {
        let judge = |logged: &(usize, u32, TrialLog)| {
            let case = &corpus.cases[logged.0];
            Trial::judge(logged, case, &route.settings, corpus.question(case, &reading, elements(case)))
        };
        // In batches, so that verdicts take the memory that their records give up.
        let mut logs =
            run.trials(row).map(|(case, trial)| (case, trial.repeat, history.take(&trial))).peekable();
        while logs.peek().is_some() {
            let batch: Vec<(usize, u32, TrialLog)> = logs.by_ref().take(BATCH).collect();
            trials.extend(batch.par_iter().with_min_len(256).map(judge).collect::<Result<Vec<_>>>()?);
        }
    }
    if track::of(row.track).is_pointing {
        forget_iou_if_boxless(&mut trials, reading.reader.name);
    }
    // A wrong convention shows in one model's answers about the whole screen.
    let first = trials.iter().map(|trial| trial.each_step().first().map_or(trial, |step| &step.trial));
    let retained = first.filter(|trial| trial.verdict.is_some() && route.settings.is_one_model());
    let answers: Vec<(&Case, &Trial)> = retained.map(|trial| (&corpus.cases[trial.case], trial)).collect();
    let has_others = revise::models(run).any(|other| !other.only_steps && other.name != route.name);
    let diagnosis = diagnosis::diagnose(&answers, corpus, &reading, has_others.then_some(&*route.name));
    Ok(ScoredRow { route: row.route, track: row.track, trials, diagnosis })
}

/// A model that gives only points has no IoU. One that gives a box only when it is sure scores 0
/// on the others, or leaving boxes out would pay.
fn forget_iou_if_boxless(trials: &mut [Trial], reader: ReaderName) {
    let verdicts = || trials.iter().filter_map(|trial| trial.verdict.as_deref());
    let is_pointer = reader != ReaderName::Json || verdicts().any(|verdict| verdict.point.is_some());
    if is_pointer && verdicts().all(|verdict| verdict.rect.is_none()) {
        trials.iter_mut().filter_map(|trial| trial.verdict.as_mut()).for_each(|verdict| verdict.iou = None);
    }
}

/// By screen: the controls that capture saw, or else the targets of its grounding cases.
fn known_elements(corpus: &Corpus) -> HashMap<&str, Vec<Rect>> {
    let mut elements: HashMap<&str, Vec<Rect>> = corpus
        .manifest
        .screens
        .iter()
        .map(|(path, screen)| (path.as_str(), screen.elements.clone()))
        .collect();
    for case in corpus.cases.iter().filter(|case| track::of(case.track).is_pointing) {
        elements
            .entry(case.screen.as_deref().unwrap_or_default())
            .or_default()
            .extend(case.shape().map(|shape| shape.bounds()));
    }
    elements
}
