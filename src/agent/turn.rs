//! Carries out one reply: its actions in order, each under the guard, until one fails.

use std::collections::HashSet;

use anyhow::Result;
use serde_json::Value;

use super::action::{Action, Claim};
use super::briefing::{Briefing, Proposal};
use super::conversation::{DONE, Feedback};
use super::guard::WriteCause;
use super::page::{Observation, Page};
use super::perform::{Performed, perform};
use super::{Host, Operator};
use crate::browsing::trace::{Decision, Ending, Outgoing, Ruling, Status, Step};
use crate::digest::Digest;
use crate::protocol::{Maker, Reply, SafetyCheck, Stop};
use crate::text::excerpt;

/// After so many turns in a row that had all happened before, the model is told, and then stopped.
const REPEATS_TO_WARN: u32 = 2;
const REPEATS_TO_STOP: u32 = 6;
/// Bounds the time that one step of the budget can take.
const MOST_ACTIONS: usize = 50;

/// The words that Anthropic's toolset expects, and those for every other tool.
const TOOLSET_HALTED: &str = "Not executed: an earlier computer action in this turn failed.";
const HALTED: &str = "Not executed: an earlier action in this turn failed.";
const REMINDER: &str = "If the task is finished, or cannot be done, call `done`, with the answer alone if \
                        one is asked for. Otherwise go on.";

/// What lasts from one turn to the next.
pub(super) struct Turns<'a, H, O> {
    page: &'a Page<'a>,
    briefing: &'a Briefing,
    host: &'a H,
    operator: &'a O,
    /// The page after the latest action.
    pub observation: Observation,
    /// How the task ended, and its answer.
    pub ending: Option<(Ending, String)>,
    repeats: Repeats,
    /// The number of the latest turn in which the model only spoke.
    reminded_in: Option<u32>,
}

/// One action's place in its reply.
#[derive(Clone, Copy)]
struct Place<'a> {
    number: u32,
    /// From 0.
    index: usize,
    proposals: &'a [Proposal],
}

impl<'a, H: Host, O: Operator> Turns<'a, H, O> {
    /// Takes the first look, and gives what the model is shown of it.
    pub async fn begin(
        page: &'a Page<'a>,
        briefing: &'a Briefing,
        host: &'a H,
        operator: &'a O,
    ) -> Result<(Self, Feedback)> {
        let observation = page.look(!briefing.shows_screen(None)).await?;
        host.keep(observation.hash, &observation.png);
        let (ending, repeats, reminded_in) = Default::default();
        let turns = Self { page, briefing, host, operator, observation, ending, repeats, reminded_in };
        let first = turns.feedback(None, Performed::default(), &[], true);
        Ok((turns, first))
    }

    /// Gives the feedback on each call, or on a reply that has none.
    pub async fn take(&mut self, number: u32, reply: &Reply) -> Result<Vec<Feedback>> {
        let proposals = self.briefing.read(reply);
        let (mut feedback, mut has_failed) = (Vec::<Feedback>::new(), false);
        for (index, proposal) in proposals.iter().enumerate() {
            let (place, call) =
                (Place { number, index, proposals: &proposals }, reply.tool_calls.get(proposal.call));
            let begins_call = feedback.len() == proposal.call;
            let checks = call.filter(|_| begins_call).map_or(&[][..], |call| &call.safety_checks);
            if reply.stop == Stop::Refused && index == 0 {
                self.end(place, Vec::new(), Ending::Refused, String::new());
            } else if has_failed || self.ending.is_some() {
                let is_toolset = call.is_some_and(|call| call.is_built_in)
                    && self.briefing.maker == Some(Maker::Anthropic);
                let told =
                    self.skip(place, if is_toolset { TOOLSET_HALTED } else { HALTED }, !checks.is_empty());
                feedback.extend(begins_call.then_some(told));
            } else if let Some(mut told) = self.take_action(place, checks).await? {
                has_failed = told.is_error;
                let of_call = proposals.iter().filter(|other| other.call == proposal.call);
                if of_call.count() > 1 && told.result != DONE {
                    let rest = if has_failed { " No later action was carried out." } else { "" };
                    told.result = format!("{}: {}{rest}", excerpt(&proposal.words, 120), told.result);
                }
                let earlier = if begins_call { None } else { feedback.pop() };
                feedback.push(joined(earlier, told));
            }
        }
        Ok(feedback)
    }

    /// `None` if the action ends the task.
    async fn take_action(&mut self, place: Place<'_>, checks: &[SafetyCheck]) -> Result<Option<Feedback>> {
        let Place { number, index, proposals } = place;
        let (proposal, mut step) = (&proposals[index], self.step(place));
        let is_confirmed = self.confirm(checks, place, &mut step.rulings).await;
        let obstacle = match &proposal.action {
            _ if !is_confirmed => Some((Status::Refused, not_confirmed(&proposal.words))),
            _ if index == MOST_ACTIONS => {
                Some((Status::Error, format!("A reply may take {MOST_ACTIONS} actions.")))
            }
            Err(mistake) => Some((Status::NotValid, mistake.clone())),
            Ok(_) => None,
        };
        let action = proposal.action.as_ref().ok().filter(|_| obstacle.is_none());
        if let Some((ending, answer)) = action.and_then(|action| self.ending_of(action, number)) {
            self.end(place, step.rulings, ending, answer);
            return Ok(None);
        }

        let acted = self.act(action).await;
        step.rulings.extend(self.page.guard.take_rulings());
        let mut performed = match acted {
            Ok(performed) => performed,
            // What the guard let through before the browser failed must stay on the record.
            Err(error) => {
                self.host.record(Step {
                    status: Status::Error,
                    result: "The browser failed.".into(),
                    ..step
                });
                return Err(error);
            }
        };
        step.points = std::mem::take(&mut performed.points);
        if let Some((status, mistake)) = obstacle {
            (step.status, performed.mistake) = (status, Some(mistake));
        } else if let Some(Action::Words(_)) = action {
            (step.status, performed.answer, self.reminded_in) =
                (Status::Skipped, Some(REMINDER.into()), Some(number));
        } else if step.rulings.iter().any(Ruling::stops_action) {
            step.status = Status::Refused;
        } else if performed.mistake.is_some() {
            step.status = Status::Error;
        }
        let is_last = step.status != Status::Ok || index + 1 == proposals.len();
        let mut told = self.feedback(action, performed, &step.rulings, is_last);
        if self.briefing.needs_screenshot(proposal) && (is_last || self.is_last_of_call(place)) {
            told.screenshot = Some(self.observation.png.clone());
        }
        if is_confirmed {
            told.confirmed = checks.into();
        }
        if is_last {
            let is_unchanged =
                step.status == Status::Ok && !step.points.is_empty() && self.observation.hash == step.screen;
            if is_unchanged && proposals.len() == 1 {
                told.result += " Nothing on the screen changed.";
            }
            self.count_repeats(&proposals[..=index], &mut told);
        }
        self.host.record(Step { result: told.result.clone(), content: told.content.clone(), ..step });
        Ok(Some(told))
    }

    fn is_last_of_call(&self, Place { index, proposals, .. }: Place<'_>) -> bool {
        proposals.get(index + 1).is_none_or(|next| next.call != proposals[index].call)
    }

    /// An action's record, before it is carried out.
    fn step(&self, Place { number, index, proposals }: Place<'_>) -> Step {
        Step {
            at: jiff::Timestamp::now(),
            number,
            action: (proposals.len() > 1).then_some(index + 1),
            url: self.observation.url.clone(),
            screen: self.observation.hash,
            proposal: proposals[index].words.clone(),
            points: Vec::new(),
            rulings: Vec::new(),
            status: Status::Ok,
            result: String::new(),
            content: String::new(),
        }
    }

    /// Puts a call's safety checks to the operator, until one is declined. A guard that only observes
    /// makes no difference: only a yes may be passed on to the provider as one.
    async fn confirm(&self, checks: &[SafetyCheck], place: Place<'_>, rulings: &mut Vec<Ruling>) -> bool {
        let scrub = |text: &str| self.page.guard.access.scrub(text);
        let of_call = place.proposals.iter().filter(|other| other.call == place.proposals[place.index].call);
        let actions: Vec<String> = of_call.map(|proposal| scrub(&proposal.words)).collect();
        for check in checks {
            let check = SafetyCheck { message: check.message.as_deref().map(scrub), ..check.clone() };
            let decision = match check.is_block() {
                true => Decision::Blocked,
                false if self.operator.accepts_risk(&check, &actions).await => Decision::Confirmed,
                false => Decision::Declined,
            };
            let request = Outgoing {
                method: Ruling::SAFETY_CHECK.into(),
                url: self.observation.url.clone(),
                body: check.to_string(),
            };
            rulings.push(Ruling { request, decision, let_through: false, in_background: false });
            if !decision.allows() {
                return false;
            }
        }
        true
    }

    /// A model with its maker's tool has learnt to end in words. It is reminded of `done`, which alone
    /// can tell a bare answer or that the task is impossible. If it speaks again, that is its answer.
    fn ending_of(&self, action: &Action, number: u32) -> Option<(Ending, String)> {
        match action {
            Action::Done { outcome, answer } => {
                let answer = match answer {
                    Value::Null => String::new(),
                    Value::String(text) => text.clone(),
                    other => other.to_string(),
                };
                Some((if *outcome == Claim::Completed { Ending::Done } else { Ending::Impossible }, answer))
            }
            Action::Words(words)
                if self.reminded_in == Some(number - 1) || number == self.briefing.max_steps =>
            {
                Some((Ending::Done, words.clone()))
            }
            _ => None,
        }
    }

    fn end(&mut self, place: Place<'_>, mut rulings: Vec<Ruling>, ending: Ending, answer: String) {
        rulings.extend(self.page.guard.take_rulings());
        let status = if place.proposals[place.index].action.is_ok() { Status::Ok } else { Status::NotValid };
        self.host.record(Step { rulings, status, ..self.step(place) });
        self.ending = Some((ending, answer));
    }

    /// `is_withdrawn`: the call has a safety check that nobody was asked about, so its feedback will be words alone.
    fn skip(&self, place: Place<'_>, reason: &str, is_withdrawn: bool) -> Feedback {
        let result = if self.ending.is_some() { "Not executed: the task had ended." } else { reason };
        self.host.record(Step { status: Status::Skipped, result: result.into(), ..self.step(place) });
        let needs_screenshot = !is_withdrawn && self.briefing.needs_screenshot(&place.proposals[place.index]);
        Feedback {
            result: result.into(),
            is_error: true,
            url: self.observation.url.clone(),
            screenshot: needs_screenshot.then(|| self.observation.png.clone()),
            ..Feedback::default()
        }
    }

    /// Acts, if there is an action, and looks again.
    async fn act(&mut self, action: Option<&Action>) -> Result<Performed> {
        let (page, mut performed) = (self.page, Performed::default());
        if let Some(action) = action.filter(|action| !matches!(action, Action::Words(_))) {
            page.check_alive()?;
            page.guard.write_cause.set(WriteCause::Action);
            performed = perform(page, self.briefing.frame, action).await?;
            page.settle().await?;
            page.guard.write_cause.set(WriteCause::EarlierAction);
        }
        self.observation = page.look(!self.briefing.shows_screen(action)).await?;
        self.host.keep(self.observation.hash, &self.observation.png);
        Ok(performed)
    }

    /// Before a turn's last action, the page is shown only where the action was to look at it.
    fn feedback(
        &self,
        action: Option<&Action>,
        performed: Performed,
        rulings: &[Ruling],
        is_last: bool,
    ) -> Feedback {
        let Self { page, observation, .. } = self;
        let requests = || rulings.iter().filter(|ruling| !ruling.is_safety_check() && !ruling.in_background);
        let stopped: Vec<&Ruling> = requests().filter(|ruling| ruling.was_stopped()).collect();
        let result = match (&performed.mistake, stopped.first(), performed.answer) {
            (Some(mistake), ..) => mistake.clone(),
            (None, Some(ruling), _) => {
                format!("The guard stopped a request: {}.", ruling.explanation())
            }
            (None, None, _) if requests().count() > 0 => "Done. The request was sent.".into(),
            (None, None, answer) => answer.unwrap_or(DONE.into()),
        };
        // The page chose these addresses, so they count as its content.
        let mut content: Vec<String> = (stopped.iter().take(3))
            .map(|Ruling { request, .. }| {
                format!("Stopped: {} {}", request.method, excerpt(&request.url, 200))
            })
            .chain(page.take_remarks())
            .chain(performed.quoted)
            .collect();
        match action {
            Some(Action::ExtractTable { .. }) if performed.mistake.is_none() => {}
            Some(Action::ReadPage { part }) => content.extend(observation.tree_part(part.unwrap_or(1))),
            _ => content.extend(observation.tree_part(1).filter(|_| is_last)),
        }
        let is_look = matches!(action, Some(Action::Screenshot {} | Action::Zoom(_)));
        Feedback {
            result: page.guard.access.scrub(&result),
            is_error: performed.mistake.is_some() || !stopped.is_empty(),
            content: page.guard.access.scrub(&content.join("\n")),
            url: observation.url.clone(),
            screenshot: (is_look || (is_last && self.briefing.shows_screen(action)))
                .then(|| observation.png.clone()),
            crop: performed.crop,
            confirmed: Vec::new(),
        }
    }

    fn count_repeats(&mut self, proposals: &[Proposal], told: &mut Feedback) {
        let each = proposals.iter().map(|Proposal { action, words, .. }| {
            action.as_ref().map_or(words.clone(), |action| format!("{action:?}"))
        });
        let repeated = self.repeats.count(&each.collect::<String>(), told, &self.observation);
        if repeated >= REPEATS_TO_WARN {
            told.result +=
                " You are repeating yourself, with the same result. Try another way, or call `done`.";
        }
        if repeated >= REPEATS_TO_STOP {
            self.ending = Some((Ending::Stuck, String::new()));
        }
    }
}

/// It names the action, since the call itself leaves the conversation.
fn not_confirmed(proposal: &str) -> String {
    format!(
        "The provider's safety check was not confirmed, so neither this nor any later action of your reply \
         was carried out: {}",
        excerpt(proposal, 300)
    )
}

/// The feedback on a call that holds several actions, after one more of them.
fn joined(earlier: Option<Feedback>, told: Feedback) -> Feedback {
    let Some(earlier) = earlier else { return told };
    let both = |first: String, second: String, nothing: &str| match (first == nothing, second == nothing) {
        (true, _) => second,
        (false, true) => first,
        (false, false) => format!("{first}\n{second}"),
    };
    Feedback {
        result: both(earlier.result, told.result, DONE),
        content: both(earlier.content, told.content, ""),
        confirmed: earlier.confirmed,
        ..told
    }
}

/// Notices a loop of any length: a stretch of turns in which nothing is new.
#[derive(Default)]
struct Repeats {
    seen: HashSet<Digest>,
    in_a_row: u32,
}

impl Repeats {
    fn count(&mut self, proposal: &str, told: &Feedback, observation: &Observation) -> u32 {
        let picture: &[u8] = if told.screenshot.is_some() { observation.hash.bytes() } else { &[] };
        let step = Digest::of_parts(&[proposal.as_bytes(), told.content.as_bytes(), picture]);
        self.in_a_row = if self.seen.insert(step) { 0 } else { self.in_a_row + 1 };
        self.in_a_row
    }
}
