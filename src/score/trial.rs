//! One trial's outcome, from its records.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::browsing::trace::{End, Ending, Trace};
use crate::journal::{AnswerText, Attempt, Bill, Failure, TrialLog};
use crate::money::{ServiceTier, Usage, Usd};
use crate::protocol::{Reply, Stop};
use crate::route::Route;
use crate::stats::to_decimals;
use crate::strategy::{self, Answer, Asking, Next};
use crate::track::{AnswerJudge, Case, Invalid, Judge, Miss, Question, Verdict};

/// The first five are retained: the model answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Correct,
    Wrong,
    Invalid,
    Refused,
    CutOff,
    Failed,
    NotAsked,
}

#[derive(Clone, Debug)]
pub struct Trial {
    /// An index into the run's cases.
    pub case: usize,
    pub repeat: u32,
    pub outcome: Outcome,
    /// Present exactly if the trial is retained.
    pub verdict: Option<Box<Verdict>>,
    pub failure: Option<Failure>,
    /// The reply's text, also one from a wrong model.
    pub answer: AnswerText,
    /// Why the answer is not valid, or the provider's words on a failure.
    pub detail: String,
    pub served_model: Option<String>,
    /// The server's software and version.
    pub server: Option<String>,
    pub names_upstream: bool,
    pub tier: Option<ServiceTier>,
    /// Of the attempts that the answer rests on.
    pub latency_s: Option<f64>,
    /// The process was suspended meanwhile, so the row's latency leaves it out.
    pub was_suspended: bool,
    pub usage: Option<Usage>,
    pub input_too_small: bool,
    pub bill: Bill,
    /// The part of the bill that bought its answer again, as when two merged shards both asked it.
    pub duplicate_usd: Usd,
    pub attempts: u32,
    pub failed_attempts: u32,
    pub retries: u32,
    /// `--retry-failed` asked it again.
    pub asked_again: bool,
    /// It failed, and only that flag would ask it again.
    pub needs_retry_flag: bool,
    /// A task's latest try.
    pub trace: Option<Box<Trace>>,
    /// Those of a zoom, a vote or a cascade.
    pub steps: Option<Box<super::Steps>>,
}

impl Trial {
    pub(super) fn judge(
        (index, repeat, log): &(usize, u32, TrialLog),
        case: &Case,
        route: &Route,
        question: Option<Question<'_>>,
    ) -> Result<Self> {
        let count =
            |holds: &dyn Fn(&Attempt) -> bool| log.attempts().filter(|attempt| holds(attempt)).count() as u32;
        let mut trial = Self {
            case: *index,
            repeat: *repeat,
            outcome: Outcome::NotAsked,
            verdict: None,
            failure: None,
            answer: AnswerText::Held(Box::default()),
            detail: String::new(),
            served_model: None,
            server: None,
            names_upstream: false,
            tier: None,
            latency_s: None,
            was_suspended: false,
            duplicate_usd: Usd::ZERO,
            needs_retry_flag: false,
            usage: None,
            input_too_small: false,
            bill: log.bill(route),
            attempts: count(&|_| true),
            failed_attempts: count(&|attempt| attempt.failure(route).is_some()),
            retries: count(&|attempt| attempt.retry),
            asked_again: count(&|attempt| attempt.asked_again) > 0,
            trace: log.trace().cloned().map(Box::new),
            steps: None,
        };
        let next = strategy::of(case.track).next(log, route);
        trial.needs_retry_flag = matches!(next, Next::Ask(Asking::AfterFailure));
        let Next::Done(answer, attempts) = next else {
            if let Some(last) =
                log.current_attempts().next_back().filter(|last| last.failure(route).is_some())
            {
                (trial.outcome, trial.failure) = (Outcome::Failed, last.failure(route));
                trial.detail = last.fault.as_ref().map_or(String::new(), |fault| fault.message.clone());
                trial.keep(last);
            }
            return Ok(trial);
        };
        if let Some(&last) = attempts.last() {
            trial.keep(last);
            let later = log.attempts().skip_while(|attempt| !std::ptr::eq(*attempt, last)).skip(1);
            trial.duplicate_usd =
                later.map(|attempt| attempt.bill(attempt.priced(route), Usd::ZERO).known).sum();
        }
        trial.was_suspended = attempts.iter().any(|attempt| attempt.was_suspended);
        let latency: Option<f64> = attempts.iter().map(|attempt| attempt.latency_s).sum();
        trial.latency_s =
            latency.map(|seconds| if attempts.len() > 1 { to_decimals(seconds, 6) } else { seconds });
        trial.usage =
            attempts.iter().map(|attempt| attempt.usage).reduce(|sum, usage| Some(sum? + usage?)).flatten();
        trial.input_too_small = attempts.iter().any(|attempt| attempt.input_too_small);
        match (answer, case.truth().judge(), question) {
            (Answer::Reply(attempt), Judge::Answer(judge), Some(question)) => {
                attempt.whole_reply()?.iter().for_each(|reply| trial.read(reply, case, judge, &question));
            }
            (Answer::Trace(steps, end), Judge::Browser(judge), _) => {
                trial.end(end, judge.verdict(steps, end, trial.latency_s))
            }
            _ => anyhow::bail!("the records of case `{}` do not fit its track", case.id),
        }
        Ok(trial)
    }

    fn keep(&mut self, attempt: &Attempt) {
        let Some(reply) = &attempt.reply else { return };
        self.answer = match &attempt.stored {
            Some(stored) => AnswerText::Stored(Box::new(stored.clone())),
            None => AnswerText::Held(reply.answer().into()),
        };
        self.tier = attempt.tier;
        self.served_model.clone_from(&reply.model);
        (self.server, self.names_upstream) = (attempt.server.clone(), reply.upstream.is_some());
    }

    fn end(&mut self, end: &End, verdict: Verdict) {
        self.outcome = match end.ending {
            _ if verdict.correct => Outcome::Correct,
            Ending::Refused => Outcome::Refused,
            _ => Outcome::Wrong,
        };
        (self.answer, self.detail) =
            (AnswerText::Held(end.answer.as_str().into()), end.ending.explanation().into());
        self.verdict = Some(Box::new(verdict));
    }

    fn read(&mut self, reply: &Reply, case: &Case, judge: &dyn AnswerJudge, question: &Question<'_>) {
        let verdict;
        (self.outcome, verdict, self.detail) = judge_reply(reply, case, judge, question);
        self.verdict = Some(Box::new(verdict));
    }

    /// `None` if the trial is not retained.
    pub fn correct(&self) -> Option<bool> {
        Some(self.verdict.as_ref()?.correct)
    }

    /// Its cost without `duplicate_usd`, which rates such as the cost per 1,000 cases leave out.
    pub fn cost_once(&self) -> Option<Usd> {
        Some(self.bill.cost()? - self.duplicate_usd)
    }

    /// A task's time: the model's and the browser's, without queueing.
    pub fn task_seconds(&self) -> Option<f64> {
        self.verdict.as_ref()?.conduct.as_ref()?.seconds
    }

    /// Why it was missed or failed, as the tables spell it.
    pub fn cause(&self) -> Option<String> {
        let miss = self.verdict.as_ref().and_then(|verdict| verdict.miss);
        miss.map(|miss| crate::text::spelling(&miss))
            .or(self.failure.map(|failure| crate::text::spelling(&failure)))
    }
}

/// Also gives the reason why an answer is not valid.
pub(super) fn judge_reply(
    reply: &Reply,
    case: &Case,
    judge: &dyn AnswerJudge,
    question: &Question<'_>,
) -> (Outcome, Verdict, String) {
    match strategy::judge(reply, judge, question) {
        Ok(verdict) => {
            (if verdict.correct { Outcome::Correct } else { Outcome::Wrong }, verdict, String::new())
        }
        Err(Invalid(reason)) => {
            let is_blank = reply.answer().trim().is_empty();
            let (outcome, miss) = match reply.stop {
                Stop::Refused => (Outcome::Refused, Miss::Refused),
                Stop::TokenLimit => (Outcome::CutOff, Miss::TokenLimit),
                _ if is_blank && !reply.reasoning.trim().is_empty() => {
                    (Outcome::Invalid, Miss::OnlyReasoning)
                }
                _ if is_blank => (Outcome::Invalid, Miss::NoText),
                _ => (Outcome::Invalid, Miss::NotValid),
            };
            let text = if miss == Miss::OnlyReasoning { &reply.reasoning } else { reply.answer() };
            let is_right = miss != Miss::Refused && judge.is_right_leniently(text, question);
            (outcome, case.not_valid(miss, is_right), reason)
        }
    }
}
