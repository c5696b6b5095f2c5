//! The one loop of all three ways: look, ask, act under the guard, record.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::briefing::Briefing;
use super::conversation::Conversation;
use super::page::Page;
use super::pool::BrowserSlot;
use super::site::{Evidence, Site, SiteFault};
use super::turn::Turns;
use super::{Host, Operator};
use crate::browsing::trace::{Decision, End, Ending};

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
    let work = async |page: &Page<'_>| converse(page, site, briefing, host, operator).await;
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
    operator: &impl Operator,
) -> Result<Option<End>> {
    host.note(&page.take_aside());
    let (mut turns, first) = Turns::begin(page, briefing, host, operator).await?;
    let mut conversation = Conversation::begin(briefing, first)?;
    let mut busy = Duration::ZERO;
    for number in 1..=briefing.max_steps {
        if page.guard.access.judged.is_some() {
            page.check_site()?;
        }
        let Some(reply) = host.ask(&conversation.request).await else { return Ok(None) };
        let began = Instant::now();
        let feedback = turns.take(number, &reply).await?;
        busy += began.elapsed();
        if turns.ending.is_some() {
            break;
        }
        conversation.add(reply, feedback)?;
    }
    let ending = turns.ending.take().unwrap_or((Ending::OutOfSteps, String::new()));
    let Evidence { changes, received } = site.evidence();
    let checks = page.make_checks(operator).await;
    let aside = page.take_aside();
    host.note(&aside);
    Ok(Some(End {
        at: jiff::Timestamp::now(),
        ending: ending.0,
        answer: ending.1,
        screen: turns.observation.hash,
        browser_s: busy.as_millis() as f64 / 1e3,
        changes,
        received,
        checks: checks?,
        late_writes: aside.rulings.into_iter().filter(|it| it.decision == Decision::Confirmed).collect(),
    }))
}
