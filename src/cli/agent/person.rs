//! Asks the person at the terminal to confirm a write, or a provider's safety check.

use std::io::{Write, stderr, stdin};

use tokio_util::sync::CancellationToken;

use crate::agent::Operator;
use crate::browsing::trace::Outgoing;
use crate::cli::output::note;
use crate::protocol::SafetyCheck;

pub struct Person {
    pub stop: CancellationToken,
}

impl Operator for Person {
    async fn confirms(&self, request: &Outgoing) -> bool {
        let heading = format!("The browser is about to send:\n  {} {}", request.method, request.url);
        self.agrees(&heading, &fields(&request.body), "Send it?").await
    }

    async fn accepts_risk(&self, check: &SafetyCheck, actions: &[String]) -> bool {
        let warning = crate::text::single_spaced(&check.to_string());
        let heading = format!("The provider asks for your consent:\n  {warning}\n  The model proposes:");
        self.agrees(&heading, actions, "Carry it out?").await
    }
}

impl Person {
    /// Anything but a yes refuses, and so does an input that has ended.
    async fn agrees(&self, heading: &str, details: &[String], question: &str) -> bool {
        if self.stop.is_cancelled() {
            return false;
        }
        note(&format!("\n{heading}"));
        details.iter().for_each(|line| note(&format!("    {line}")));
        let _ = write!(stderr(), "{question} [y/N] ");
        let read = tokio::task::spawn_blocking(|| stdin().lines().next()?.ok());
        let answer = self.stop.run_until_cancelled(read).await.and_then(|read| read.ok()?);
        note(if answer.is_some() { "" } else { "no: there is no one to ask" });
        answer.is_some_and(|answer| matches!(&*answer.trim().to_lowercase(), "y" | "yes"))
    }
}

/// A form's fields, decoded, or else the body's lines. None is left out or cut.
fn fields(body: &str) -> Vec<String> {
    let is_form = body.contains('=') && !body.contains(['{', '"', '<', ' ', '\n']);
    if !is_form {
        return body.lines().map(Into::into).collect();
    }
    let field = |(name, value): (_, _)| format!("{name} = {value}").replace('\r', "").replace('\n', "\\n");
    url::form_urlencoded::parse(body.as_bytes()).map(field).collect()
}
