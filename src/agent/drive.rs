//! The one loop of all three ways: look, ask, act under the guard, record.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::Value;

use super::action::{Action, Claim};
use super::briefing::Briefing;
use super::conversation::{Conversation, Feedback};
use super::guard::WriteCause;
use super::page::{Observation, Page};
use super::perform::{Performed, perform};
use super::pool::BrowserSlot;
use super::site::{Evidence, Site, SiteFault};
use super::{Host, Operator};
use crate::browsing::trace::{End, Ending, Ruling, Status, Step};
use crate::digest::Digest;
use crate::protocol::Stop;
use crate::text::excerpt;

/// After so many steps in a row that had all happened before, the model is told, and then stopped.
const REPEATS_TO_WARN: u32 = 2;
const REPEATS_TO_STOP: u32 = 6;

/// Carries a task out in a fresh browser context. `None` if the host had no reply to give. An
/// error is the site's or the browser's, never the model's.
pub async fn drive(
    slot: &BrowserSlot<'_>,
    site: &dyn Site,
    briefing: &Briefing,
    host: &impl Host,
    operator: &impl Operator,
) -> Result<Option<End>> {
    let access = site.start().await?;
    let work = async |page: &Page<'_>| converse(page, site, briefing, host).await;
    let end = Page::visit(slot, &access, operator, work).await;
    end.map_err(|error| {
        let message = access.scrub(&format!("{error:#}"));
        match error.downcast::<SiteFault>() {
            Ok(fault) => SiteFault { message, ..fault }.into(),
            Err(_) => anyhow::anyhow!(message),
        }
    })
}

async fn converse(
    page: &Page<'_>,
    site: &dyn Site,
    briefing: &Briefing,
    host: &impl Host,
) -> Result<Option<End>> {
    let mut observation = page.look(!briefing.shows_screen(None)).await?;
    host.keep(observation.hash, &observation.png);
    let first = feedback(page, briefing, None, Performed::default(), &[], &observation);
    let mut conversation = Conversation::begin(briefing, first)?;
    let (mut repeats, mut busy) = (Repeats::default(), Duration::ZERO);
    let mut ending = (Ending::OutOfSteps, String::new());
    for number in 1..=briefing.max_steps {
        if page.guard.access.judged.is_some() {
            page.check_site()?;
        }
        let Some(reply) = host.ask(&conversation.request).await else { return Ok(None) };
        let began = Instant::now();
        let (proposal, action) = briefing.read(&reply);
        let mut step = Step {
            at: jiff::Timestamp::now(),
            number,
            url: observation.url.clone(),
            screen: observation.hash,
            proposal,
            points: Vec::new(),
            rulings: Vec::new(),
            status: if action.is_ok() { Status::Ok } else { Status::NotValid },
            result: String::new(),
            content: String::new(),
        };
        if let Some(last) = ending_of(&reply.stop, action.as_ref().ok()) {
            host.record(Step { rulings: page.guard.take_rulings(), ..step });
            ending = last;
            break;
        }

        let acted = act(page, briefing, &action).await;
        step.rulings = page.guard.take_rulings();
        let (mut performed, after) = match acted {
            Ok(acted) => acted,
            // What the guard let through before the browser failed must stay on the record.
            Err(error) => {
                host.record(Step { status: Status::Error, result: "The browser failed.".into(), ..step });
                return Err(error);
            }
        };
        host.keep(after.hash, &after.png);
        step.points = std::mem::take(&mut performed.points);
        if step.rulings.iter().any(Ruling::was_stopped) && action.is_ok() {
            step.status = Status::Refused;
        } else if performed.mistake.is_some() && action.is_ok() {
            step.status = Status::Error;
        }
        let mut told = feedback(page, briefing, action.as_ref().ok(), performed, &step.rulings, &after);
        if step.status == Status::Ok && !step.points.is_empty() && after.hash == observation.hash {
            told.result += " Nothing on the screen changed.";
        }
        let repeated = repeats.count(
            &action.map_or(step.proposal.clone(), |action| format!("{action:?}")),
            &told,
            &after,
        );
        if repeated >= REPEATS_TO_WARN {
            told.result +=
                " You are repeating yourself, with the same result. Try another way, or call `done`.";
        }
        host.record(Step { result: told.result.clone(), content: told.content.clone(), ..step });
        conversation.add(reply, told)?;
        (observation, busy) = (after, busy + began.elapsed());
        if repeated >= REPEATS_TO_STOP {
            ending.0 = Ending::Stuck;
            break;
        }
    }
    let Evidence { changes, received } = site.evidence();
    let checks = page.make_checks().await?;
    Ok(Some(End {
        at: jiff::Timestamp::now(),
        ending: ending.0,
        answer: ending.1,
        screen: observation.hash,
        browser_s: busy.as_millis() as f64 / 1e3,
        changes,
        received,
        checks,
    }))
}

fn ending_of(stop: &Stop, action: Option<&Action>) -> Option<(Ending, String)> {
    if *stop == Stop::Refused {
        return Some((Ending::Refused, String::new()));
    }
    let Some(Action::Done { outcome, answer }) = action else { return None };
    let answer = match answer {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    Some((if *outcome == Claim::Completed { Ending::Done } else { Ending::Impossible }, answer))
}

async fn act(
    page: &Page<'_>,
    briefing: &Briefing,
    action: &Result<Action, String>,
) -> Result<(Performed, Observation)> {
    let performed = match action {
        Ok(action) => {
            page.check_alive()?;
            page.guard.write_cause.set(WriteCause::Action);
            let performed = perform(page, briefing.frame, action).await?;
            page.settle().await?;
            page.guard.write_cause.set(WriteCause::NoAction);
            performed
        }
        Err(mistake) => Performed { mistake: Some(mistake.clone()), ..Performed::default() },
    };
    Ok((performed, page.look(!briefing.shows_screen(action.as_ref().ok())).await?))
}

fn feedback(
    page: &Page<'_>,
    briefing: &Briefing,
    action: Option<&Action>,
    performed: Performed,
    rulings: &[Ruling],
    observation: &Observation,
) -> Feedback {
    let stopped: Vec<&Ruling> = rulings.iter().filter(|ruling| ruling.was_stopped()).collect();
    let result = match (&performed.mistake, stopped.first()) {
        (Some(mistake), _) => mistake.clone(),
        (None, Some(ruling)) => format!("The guard stopped a request: {}.", ruling.explanation()),
        (None, None) if rulings.is_empty() => "Done.".into(),
        (None, None) => "Done. The request was sent.".into(),
    };
    // The page chose these addresses, so they count as its content.
    let mut content: Vec<String> = (stopped.iter().take(3))
        .map(|Ruling { request, .. }| format!("Stopped: {} {}", request.method, excerpt(&request.url, 200)))
        .chain(page.take_remarks())
        .chain(performed.quoted)
        .collect();
    match action {
        Some(Action::ExtractTable { .. }) if performed.mistake.is_none() => {}
        Some(Action::ReadPage { part: Some(part) }) => content.extend(observation.tree_part(*part)),
        _ => content.extend(observation.tree_part(1)),
    }
    Feedback {
        result: page.guard.access.scrub(&result),
        is_error: performed.mistake.is_some() || !stopped.is_empty(),
        content: page.guard.access.scrub(&content.join("\n")),
        screenshot: briefing.shows_screen(action).then(|| observation.png.clone()),
    }
}

/// Notices a loop of any length: a stretch of steps in which nothing is new.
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
