//! Tells for free whether a route would work. A model list cannot: it may be public, leave out an
//! alias, or stand at an address that takes no requests. So the address for requests is sent one
//! that names the model and holds no question, which no server can answer or bill.

use anyhow::{Context, Result};
use reqwest::Client;

use super::advice::remedy;
use super::endpoint::{self, LookUp};
use crate::protocol::{self, Cause, Fault};
use crate::route::{Credentials, Route};

const NO_MODEL: &str = "bench-no-such-model";

pub enum Readiness {
    /// What is known of the route.
    Ready(String),
    /// Requests are taken, and nothing tells whether the model is there.
    Unchecked,
    /// What is wrong, and the remedy.
    Broken(String, String),
    /// The same, where only a real request can tell for sure.
    Unlisted(String, String),
}

pub async fn readiness(
    client: &Client,
    route: &Route,
    credentials: &Credentials,
    needs_images: bool,
) -> Result<Readiness> {
    let (host, model) = (route.sent.host(), &route.sent.model);
    let LookUp { check, entry, fault: list_fault, .. } =
        endpoint::look_up(client, route, credentials).await.context("the route has no protocol")?;
    let probe = async |route: &Route| probe(client, route, credentials, list_fault.as_ref()).await;
    let refusal = probe(route).await?;
    let is_unlisted = check.model_listed == Some(false) && entry.is_none();
    let listed_problem = check.problem.zip(check.remedy);
    if let Some(Fault { cause, message }) = refusal {
        let mut likely = route.clone();
        likely.sent.base_url += "/v1";
        let may_lack_version = matches!(cause, Cause::UnknownModel | Cause::HtmlBody | Cause::UnreadableBody)
            && !route.sent.base_url.contains("/v1");
        if may_lack_version && probe(&likely).await?.is_none() {
            let remedy = format!("set `base_url` to {}", likely.sent.base_url);
            return Ok(Readiness::Broken(format!("nothing answers at {}", route.sent.base_url), remedy));
        }
        // The list's words are the better ones: they name the nearest model, or the day of retirement.
        let (problem, remedy) = listed_problem
            .filter(|_| cause == Cause::UnknownModel && check.model_listed.is_some())
            .unwrap_or_else(|| (message, remedy(cause, route)));
        return Ok(Readiness::Broken(problem, remedy));
    }
    // Taking this model's name shows something only if the server refuses another.
    let mut other = route.clone();
    other.sent.model = NO_MODEL.into();
    let knows_name =
        entry.is_none() && probe(&other).await?.is_some_and(|fault| fault.cause == Cause::UnknownModel);
    Ok(match (listed_problem, entry) {
        (Some((problem, remedy)), _) if !is_unlisted && !knows_name => Readiness::Broken(problem, remedy),
        _ if knows_name => Readiness::Ready(format!("{host} knows {model}")),
        (Some((problem, remedy)), _) => Readiness::Unlisted(problem, remedy),
        (None, Some(entry)) if needs_images && entry.takes_images == Some(false) => Readiness::Broken(
            format!("the model `{model}` takes no pictures"),
            "choose a vision model".into(),
        ),
        (None, Some(_)) => {
            let notice = check.notice.map_or(String::new(), |notice| format!("; {notice}"));
            Readiness::Ready(format!("{host} lists {model}{notice}"))
        }
        (None, None) => Readiness::Unchecked,
    })
}

/// The fault that a real request would meet too. A complaint about the missing question is none.
async fn probe(
    client: &Client,
    route: &Route,
    credentials: &Credentials,
    list_fault: Option<&Fault>,
) -> Result<Option<Fault>> {
    let wire = route.sent.protocol.context("the route has no protocol")?;
    let encoded = protocol::without_question(wire, &route.sent, credentials.key.as_deref())?;
    let request = client.post(encoded.url).headers(encoded.headers).body(encoded.body.concat());
    let response = endpoint::exchange(request, route, credentials).await;
    let status = response.status;
    Ok(endpoint::fault(wire, response, credentials).and_then(|fault| match (fault.cause, status) {
        (_, Some(405 | 501)) => Some(Fault { cause: Cause::UnknownModel, ..fault }),
        (Cause::RateLimited, _) => None,
        // The list needs no question, so the same words are about something else.
        _ if list_fault == Some(&fault) => Some(fault),
        // A plain server may crash on the missing question.
        (Cause::ServerError, Some(500)) | (Cause::Rejected, Some(200 | 400 | 422 | 500)) => None,
        (Cause::Network | Cause::Timeout | Cause::CutOffBody | Cause::ErrorInBody | Cause::Aborted, _) => {
            None
        }
        _ => Some(fault),
    }))
}
