//! Looks a route's model up in its endpoint's list, which is free.

use std::time::{Duration, Instant};

use reqwest::{Client, RequestBuilder};

use super::advice::remedy;
pub use super::http::client;
use super::http::{self, Response};
use super::tokens::today;
use crate::error::suggestion;
use crate::journal::{EndpointCheck, RunInfo};
use crate::protocol::{self, Cause, Fault, ListedModel, Protocol, Provider};
use crate::route::{Credentials, Route};

const PATIENCE: Duration = Duration::from_secs(10);

pub struct LookUp {
    pub check: EndpointCheck,
    pub round_trip: Duration,
    pub entry: Option<ListedModel>,
    /// Why no list came.
    pub fault: Option<Fault>,
}

/// The check and its round trip; `None` for a route without an endpoint.
pub async fn check(
    client: &Client,
    route: &Route,
    credentials: &Credentials,
) -> Option<(EndpointCheck, Duration)> {
    look_up(client, route, credentials).await.map(|found| (found.check, found.round_trip))
}

pub async fn look_up(client: &Client, route: &Route, credentials: &Credentials) -> Option<LookUp> {
    let wire = route.sent.protocol.filter(|_| !route.is_own_code())?;
    let (url, headers) = protocol::list_models(wire, &route.sent, credentials.key.as_deref()).ok()?;
    let _socket = super::sockets::take().await;
    let began = Instant::now();
    let response = exchange(client.get(url).headers(headers.clone()), route, credentials).await;
    let round_trip = began.elapsed();
    let mut check = EndpointCheck {
        at: RunInfo::now(),
        status: response.status,
        model_listed: None,
        problem: None,
        remedy: None,
        notice: None,
        server: response.server(&credentials.secrets),
    };
    let Some(list) = protocol::read_models(wire, &response.body).filter(|_| response.status == Some(200))
    else {
        let fault = fault(wire, response, credentials);
        if let Some(fault) = fault.clone().filter(|fault| blames_the_route(fault, check.status)) {
            (check.problem, check.remedy) = (Some(fault.message), Some(remedy(fault.cause, route)));
        }
        return Some(LookUp { check, round_trip, entry: None, fault });
    };
    let model = &route.sent.model;
    // An alias is judged by whichever of its snapshots is retired last.
    let entries = list.models.iter().filter(|entry| route.is_served_as(&entry.id));
    let mut entry =
        entries.max_by_key(|entry| (entry.id == *model, entry.ends.is_none(), entry.ends)).cloned();
    if route.sent.provider() == Provider::Azure {
        // Its list holds the models that could be deployed, and no deployment.
        return Some(LookUp { check, round_trip, entry: None, fault: None });
    }
    if entry.is_none() {
        let request = client.get(protocol::model_url(wire, &route.sent)).headers(headers);
        let own = exchange(request, route, credentials).await;
        entry = protocol::read_model(&own.body).filter(|_| own.status == Some(200));
    }
    check.model_listed = (entry.is_some() || list.complete).then_some(entry.is_some());
    match &entry {
        Some(entry) if entry.is_retired.unwrap_or(entry.ends.is_some_and(|day| day < today())) => {
            check.model_listed = Some(false);
            let day = entry.ends.map_or(String::new(), |day| format!(" on {day}"));
            check.problem = Some(format!("the model `{model}` was retired{day}"));
            check.remedy = Some("choose its successor".into());
        }
        Some(entry) => {
            check.notice = entry.ends.map(|day| format!("the model `{model}` is due to be retired on {day}"));
        }
        None if list.complete => {
            check.problem = Some(format!("the endpoint does not list the model `{model}`"));
            let nearest = suggestion(model, list.models.iter().map(|entry| entry.id.as_str()));
            let nearest = protocol::redact(&nearest, &credentials.secrets);
            check.remedy = Some(format!("correct `model` or `served_as`: {nearest}"));
        }
        None => {}
    }
    Some(LookUp { check, round_trip, entry, fault: None })
}

pub(super) async fn exchange(request: RequestBuilder, route: &Route, credentials: &Credentials) -> Response {
    let limit = PATIENCE.min(Duration::from_secs_f64(route.paced.timeout_seconds));
    http::exchange(request.headers(credentials.headers.clone()), limit, &credentials.secrets).await
}

pub(super) fn fault(wire: Protocol, response: Response, credentials: &Credentials) -> Option<Fault> {
    let Some(status) = response.status else { return response.fault };
    protocol::decode(wire, status, &response.headers, &response.body, &credentials.secrets).result.err()
}

/// A server that has no model list is not at fault, and neither is a key that may not read it.
fn blames_the_route(fault: &Fault, status: Option<u16>) -> bool {
    match fault.cause {
        Cause::BadKey => status != Some(403) && !protocol::lacks_permission(fault),
        Cause::QuotaSpent | Cause::Redirect => true,
        _ => status.is_none(),
    }
}
