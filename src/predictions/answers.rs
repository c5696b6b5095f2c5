//! One file's answers, each with its case and repeat, and what a reader should know of the rest.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::Result;

use super::file::{File, Prediction};
use super::join::Joined;
use super::source::Source;
use crate::corpus::Corpus;
use crate::error::{hinted, some_of};
use crate::money::Usd;
use crate::route::{Read, Route};
use crate::text::{count, excerpt};
use crate::track::{self, Case, TrackName};

/// How many ids a note lists.
const SHOWN_IDS: usize = 10;

#[derive(Debug, PartialEq)]
pub struct Answer {
    pub text: String,
    pub cost: Option<Usd>,
    pub latency_s: Option<f64>,
}

/// The answers of one route.
pub struct Answers {
    pub(super) name: String,
    pub(super) file: String,
    pub(super) route: Route,
    /// Those of which it answers a case.
    pub(super) tracks: BTreeSet<TrackName>,
    pub repeats: usize,
    /// By the case's id, in the order of the repeats.
    pub by_case: HashMap<String, Vec<Option<Answer>>>,
    /// What follows "The predictions" in each sentence.
    pub(super) notes: Vec<String>,
}

impl Answers {
    /// `flags` say how the answers are to be read.
    pub fn of(name: &str, file: &File, corpus: &Corpus, flags: &Read, is_reader_given: bool) -> Result<Self> {
        let joined = Joined::of(file, corpus);
        let (mut rows, mut unknown) = (Vec::new(), Vec::new());
        for (row, case) in file.rows.iter().zip(&joined.cases) {
            match case {
                Some(case) => rows.push((row, &corpus.cases[*case])),
                None => unknown.push(label(row)),
            }
        }
        check(file, corpus, &rows, &unknown)?;
        let source = Source::choose(file, &rows, corpus, flags, is_reader_given)?;
        // Samples that are numbered come in the order of their numbers, and others in that of the file.
        rows.sort_by_key(|(row, _)| row.sample.as_ref().and_then(|sample| sample.parse::<u64>().ok()));
        let (mut by_case, mut repeated) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        let mut seen = BTreeSet::new();
        for &(row, case) in &rows {
            if seen.insert((&case.id, &row.sample)) {
                let answer = |text| Answer { text, cost: row.cost, latency_s: row.latency_s };
                by_case
                    .entry(case.id.clone())
                    .or_default()
                    .push(source.answer(row, case, corpus).map(answer));
            } else {
                repeated.push(case.id.clone());
            }
        }
        let mut route = Route { read: source.read, ..Route::default() };
        route.sent.model = name.into();
        let mut answers = Self {
            name: name.into(),
            file: Path::new(&file.name).file_name().unwrap_or_default().to_string_lossy().into(),
            route,
            tracks: rows.iter().map(|(_, case)| case.track).collect(),
            repeats: by_case.values().map(Vec::len).max().unwrap_or(1),
            by_case,
            notes: Vec::from_iter(source.note),
        };
        answers.note_gaps(corpus, &unknown, &repeated, joined.reworded);
        Ok(answers)
    }

    fn note_gaps(&mut self, corpus: &Corpus, unknown: &[String], repeated: &[String], reworded: usize) {
        let (asked, others): (Vec<&Case>, _) =
            corpus.cases.iter().partition(|case| self.tracks.contains(&case.track));
        let answered =
            |case: &Case| self.by_case.get(&case.id).map_or(0, |answers| answers.iter().flatten().count());
        let missing =
            asked.into_iter().filter(|case| answered(case) < self.repeats).map(|case| case.id.clone());
        for (ids, kind, effect) in [
            (&*missing.collect::<Vec<_>>(), "missing", "so the row is not comparable"),
            (unknown, "unknown", "not scored"),
            (repeated, "repeated", "scored by the first answer"),
        ] {
            let counted = count(ids.len(), &format!("{kind} id"));
            self.notes
                .extend((!ids.is_empty()).then(|| format!("have {counted}, {effect}: {}.", listed(ids))));
        }
        if reworded > 0 {
            let rows = count(reworded, "row");
            self.notes.push(format!("have {rows} with another instruction than the corpus gives the case."));
        }
        let untouched =
            Vec::from_iter(others.iter().map(|case| case.track.as_str()).collect::<BTreeSet<_>>());
        if !untouched.is_empty() {
            self.notes.push(format!("answer no case of these tracks: {}.", untouched.join(", ")));
        }
    }
}

fn check(file: &File, corpus: &Corpus, rows: &[(&Prediction, &Case)], unknown: &[String]) -> Result<()> {
    if let Some((_, task)) = rows.iter().find(|(_, case)| track::of(case.track).uses_browser) {
        return Err(hinted(
            format!("{}: `{}` is a task, which is judged by what it does", file.name, task.id),
            "leave tasks out of the predictions, and ask them with `bench run`",
        ));
    }
    if rows.is_empty() {
        let ours: Vec<&str> = corpus.cases.iter().take(3).map(|case| &*case.id).collect();
        return Err(hinted(
            format!("no row of {} is a case of {}: {}", file.name, corpus.manifest.name, listed(unknown)),
            format!(
                "check --corpus; its ids look like {}. A row with no id needs its image and its instruction",
                ours.join(", ")
            ),
        ));
    }
    Ok(())
}

/// What a note calls a row that found no case.
fn label(row: &Prediction) -> String {
    let quoted = row.instruction.as_ref().map(|instruction| format!("“{instruction}”"));
    row.id.clone().or(quoted).or(row.image.clone()).unwrap_or_default()
}

fn listed(ids: &[String]) -> String {
    some_of(&ids.iter().map(|id| excerpt(id, 80)).collect::<Vec<_>>(), SHOWN_IDS)
}
