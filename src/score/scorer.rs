//! Judges single answers in memory, as a run of that route would.

use std::sync::Arc;

use anyhow::Result;
use foldhash::HashMap;

use super::trial::judge_reply;
use super::{Outcome, known_elements};
use crate::corpus::Corpus;
use crate::error::{hinted, unknown};
use crate::geometry::Rect;
use crate::protocol::Reply;
use crate::track::{AnswerJudge, Case, Judge, Question, Reading, Verdict};

pub struct Scorer {
    pub corpus: Arc<Corpus>,
    reading: Reading,
    /// By id.
    places: HashMap<String, usize>,
    /// By screen.
    elements: HashMap<String, Vec<Rect>>,
}

impl Scorer {
    pub fn new(corpus: Arc<Corpus>, reading: Reading) -> Self {
        let places = corpus.cases.iter().map(|case| case.id.clone()).zip(0..).collect();
        let elements = known_elements(&corpus).into_iter().map(|(path, all)| (path.into(), all)).collect();
        Self { corpus, reading, places, elements }
    }

    /// Refuses a case that one answer does not settle.
    pub fn case(&self, id: &str) -> Result<(&Case, &dyn AnswerJudge, Question<'_>)> {
        let cases = &self.corpus.cases;
        let place =
            self.places.get(id).ok_or_else(|| unknown("case", id, cases.iter().map(|case| &*case.id)))?;
        let case = &cases[*place];
        let elements = case.screen.as_ref().and_then(|screen| self.elements.get(screen));
        match (
            case.truth().judge(),
            self.corpus.question(case, &self.reading, elements.map_or(&[], Vec::as_slice)),
        ) {
            (Judge::Answer(judge), Some(question)) => Ok((case, judge, question)),
            _ => Err(hinted(
                format!("case `{id}` is a browser task, so it cannot be scored from a single answer"),
                "run it, or leave its track out",
            )),
        }
    }

    /// Also gives the reason why an answer is not valid.
    pub fn score(&self, id: &str, text: String) -> Result<(Outcome, Verdict, String)> {
        let (case, judge, question) = self.case(id)?;
        Ok(judge_reply(&Reply { text, ..Reply::default() }, case, judge, &question))
    }
}
