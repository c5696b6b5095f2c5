//! Tells answers in another form or convention from poor sight. It never changes a score.

mod evidence;
mod scale;
mod search;
#[cfg(test)]
mod simulation;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Outcome, Trial};
use crate::corpus::Corpus;

use crate::figure::whole_percent;
use crate::geometry::{Convention, Size};
use crate::text::spelling;
use crate::track::reader::{Reader, ReaderName};
use crate::track::{self, Case, Judge, Reading, Track, Verdict};
use evidence::Answer;
use search::Finding;

/// Another reading that explains a route's answers far better than chance allows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Diagnosis {
    /// Absent if only a scale per axis fits.
    pub convention: Option<Convention>,
    /// Present if the answers are in another reader's form.
    pub reader: Option<ReaderName>,
    /// If only a scale fits: the size of an image that was sent, and the size it seems to be seen at.
    pub sent_and_seen: Option<[Size; 2]>,
    /// The track's primary metric under that reading, which for grounding is point hit.
    pub point_hit: f64,
    /// The finding and its advice, for the terminal and the report.
    pub message: String,
}

/// A reader is worth advising if it gains this much on the route's own, or on `auto`.
const READER_MARGIN: f64 = 0.1;

/// Takes every retained answer of a row, valid or not, with a case's repeats together. `route`
/// is its route's name, if `bench score` would need to be told that.
pub fn diagnose(
    answers: &[(&Case, &Trial)],
    corpus: &Corpus,
    declared: &Reading,
    route: Option<&str>,
) -> Option<Diagnosis> {
    let track = Some(track::of(answers.first()?.0.track)).filter(|track| !track.uses_browser)?;
    let all = Answers { answers, corpus, declared, track, route };
    let is_much = |count: usize| count > 1 && count as f64 >= READER_MARGIN * answers.len() as f64;
    let unread: Vec<_> = answers
        .iter()
        .filter(|(_, trial)| matches!(trial.outcome, Outcome::Invalid | Outcome::CutOff))
        .filter(|answer| !all.can_read(&declared.reader, answer))
        .collect();
    // `auto` comes first. Another is left for a model that puts an unusual meaning into a known form.
    let others = ReaderName::BUILT_IN.into_iter().filter_map(|name| Reader::new(name, None).ok());
    let others = others.filter(|reader| {
        is_much(unread.len()) && is_much(unread.iter().filter(|answer| all.can_read(reader, answer)).count())
    });
    let found = [declared.reader.clone()].into_iter().chain(others).filter_map(|reader| all.under(reader));
    found.reduce(|best, next| {
        let margin = if best.reader.is_some() { READER_MARGIN } else { 0.0 };
        if next.point_hit > best.point_hit + margin { next } else { best }
    })
}

struct Answers<'a> {
    answers: &'a [(&'a Case, &'a Trial)],
    corpus: &'a Corpus,
    declared: &'a Reading,
    track: &'a Track,
    route: Option<&'a str>,
}

/// More cases than this would only make the search slower.
const MOST_EVIDENCE: usize = 5000;

impl Answers<'_> {
    /// The best that one reader makes of the answers, if that is better than their score.
    fn under(&self, reader: Reader) -> Option<Diagnosis> {
        let other_reader = Some(reader.name).filter(|&name| name != self.declared.reader.name);
        let reading = Reading { reader, ..self.declared.clone() };
        if other_reader.is_none() && !self.track.is_pointing {
            return None;
        }
        // Repeats of a case are no new evidence.
        let cases = self.answers.chunk_by(|a, b| a.0.id == b.0.id);
        let stride = cases.clone().count().div_ceil(MOST_EVIDENCE).max(1);
        let firsts: Vec<_> = cases.step_by(stride).map(|repeats| repeats[0]).collect();
        let evidence = firsts.iter().filter(|_| self.track.is_pointing).filter_map(|&(case, trial)| {
            let (target, screen) = (case.shape()?, self.corpus.size(case)?);
            let located = reading.reader.read_leniently(&trial.answer.get())?;
            (located.point.is_some() || located.rect.is_some()).then_some(Answer { located, screen, target })
        });
        let (convention, sent_and_seen, point_hit) =
            match search::find(&evidence.collect::<Vec<_>>(), &reading) {
                Some(Finding::Scale { sent, seen, hits }) => {
                    let absent = firsts.iter().filter(|(case, _)| !case.is_positive());
                    let verdicts = absent.filter_map(|answer| self.verdict(answer, &reading));
                    let hits = hits + verdicts.filter(|verdict| verdict.correct).count();
                    (None, Some([sent, seen]), hits as f64 / firsts.len() as f64)
                }
                Some(Finding::Convention(convention)) => {
                    (Some(convention), None, self.score(&Reading { convention, ..reading }))
                }
                None => (Some(other_reader.map(|_| reading.convention)?), None, self.score(&reading)),
            };
        let score = self.score(self.declared);
        let mut diagnosis =
            Diagnosis { convention, reader: other_reader, sent_and_seen, point_hit, message: String::new() };
        diagnosis.message = diagnosis.describe(self.declared.convention, score, self.route);
        (point_hit > score).then_some(diagnosis)
    }

    /// What scoring would give, so that following the advice gives the figure that it promises.
    fn score(&self, reading: &Reading) -> f64 {
        let metric = self.track.primary();
        let mut classes = [(0.0, 0.0); 2];
        for answer in self.answers {
            let (sum, count) = &mut classes[usize::from(metric.class(answer.0))];
            *sum += self.verdict(answer, reading).and_then(|it| (metric.score)(answer.0, &it)).unwrap_or(0.0);
            *count += 1.0;
        }
        let means: Vec<f64> =
            classes.iter().filter(|class| class.1 > 0.0).map(|(sum, count)| sum / count).collect();
        means.iter().sum::<f64>() / means.len() as f64
    }

    /// A position counts as read even if it is out of range, since another convention may mend that.
    fn can_read(&self, reader: &Reader, answer: &(&Case, &Trial)) -> bool {
        if self.track.is_pointing {
            return reader.read(&answer.1.answer.get()).is_ok();
        }
        self.verdict(answer, &Reading { reader: reader.clone(), ..self.declared.clone() }).is_some()
    }

    fn verdict(&self, (case, trial): &(&Case, &Trial), reading: &Reading) -> Option<Verdict> {
        let Judge::Answer(judge) = case.truth().judge() else { return None };
        let question =
            self.corpus.question(case, reading, &[]).filter(|_| trial.outcome != Outcome::Refused)?;
        judge.verdict(&trial.answer.get(), &question).ok()
    }
}

impl Diagnosis {
    fn describe(&self, declared: Convention, score: f64, route: Option<&str>) -> String {
        let figures = format!("{} against {}", whole_percent(self.point_hit), whole_percent(score));
        let reader = self.reader.map(|reader| spelling(&reader));
        let set_reader = reader.as_ref().map(|reader| format!("`reader = \"{reader}\"`"));
        if let Some([sent, seen]) = self.sent_and_seen {
            let and_reader = set_reader.map_or(String::new(), |setting| format!(" {setting}, and"));
            return format!(
                "seems to see a {sent} image as about {seen}: {figures}; set{and_reader} `coordinates` and \
                 `resize` to the model's own rule, or cap the image at that size and ask in pixels"
            );
        }
        // A reader brings its own convention unless one is set.
        let implied =
            self.reader.filter(|&name| name != ReaderName::Auto).map_or(declared, ReaderName::convention);
        let convention =
            self.convention.filter(|&found| found != declared || found != implied).map(Convention::name);
        let flags = [
            convention.map(|name| format!("--coordinates {name}")),
            reader.as_ref().map(|name| format!("--reader {name}")),
        ];
        let how = [
            convention.map(|name| format!("as {name}")),
            reader.map(|name| format!("with the {name} reader")),
        ];
        let settings = [convention.map(|name| format!("`coordinates = \"{name}\"`")), set_reader];
        let join = |parts: [Option<String>; 2], by| parts.into_iter().flatten().collect::<Vec<_>>().join(by);
        let (how, settings, flags) = (join(how, " "), join(settings, " and "), join(flags, " "));
        // The message is stored and verified, so it is quoted alike on every system.
        let route = route.and_then(|name| shlex::try_quote(name).ok());
        let route = route.map_or(String::new(), |name| format!("--route {name} "));
        format!(
            "reads {how}: {figures}; set {settings}, or score again at no cost with `bench score RUN_DIR {route}{flags}`"
        )
    }
}
