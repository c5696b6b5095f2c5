//! Puts a failure into words, with its remedy.

use crate::journal::{Attempt, Failure};
use crate::protocol::Cause;
use crate::route::{Mismatch, Route};

/// Why trials of a route failed, and what to do about it.
pub struct Explanation {
    pub route: String,
    pub failure: Failure,
    pub problem: String,
    pub remedy: String,
}

impl Explanation {
    pub fn of(name: &str, route: &Route, failure: Failure, attempt: &Attempt) -> Self {
        let (problem, remedy) = explain(failure, attempt, route);
        Self { route: name.into(), failure, problem, remedy }
    }
}

/// What went wrong with an attempt, and what to do about it.
pub fn explain(failure: Failure, attempt: &Attempt, route: &Route) -> (String, String) {
    let served = |name: Option<&String>| name.map_or("", String::as_str).to_owned();
    let reply = attempt.reply.as_ref();
    match failure {
        Failure::Fault(cause) => {
            let status = attempt.status.map_or(String::new(), |status| format!("HTTP {status}: "));
            let message = attempt.fault.as_ref().map_or("", |fault| &fault.message);
            (format!("{status}{message}"), remedy(cause, route))
        }
        Failure::Mismatch(Mismatch::WrongModel) => (
            format!(
                "`{}` answered in place of `{}`",
                served(reply.and_then(|reply| reply.model.as_ref())),
                route.sent.model
            ),
            match (route.local_home(), reply.and_then(|reply| reply.model.as_ref())) {
                (Some(home), Some(name)) => format!(
                    "name the model as its server does, `{}/{name}`, or add that name to `served_as`",
                    home.name
                ),
                _ => "if that is the same model, add the name to `served_as`; stored answers are then reused"
                    .into(),
            },
        ),
        Failure::Mismatch(Mismatch::WrongUpstream) => (
            reply.and_then(|reply| reply.upstream.as_ref()).map_or_else(
                || "it was served by a provider other than the pinned one".into(),
                |name| format!("the provider `{name}` served it, which is not the pinned one"),
            ),
            "if you accept that provider, add it to `upstream`; stored answers are then reused".into(),
        ),
    }
}

pub fn remedy(cause: Cause, route: &Route) -> String {
    match (cause, &route.billed.api_key_env) {
        (Cause::BadKey, Some(variable)) => format!("check the key in {variable}"),
        (Cause::BadKey, None) => match route.local_home() {
            Some(home) => {
                format!("the server wants a key: set {}, or name a variable in `api_key_env`", home.key)
            }
            None => "the server wants a key: name its variable in `api_key_env`".into(),
        },
        (Cause::UnknownModel, _) => {
            "check the model's name, and the address in `base_url` or PROVIDER_BASE_URL; `bench doctor` tries both".into()
        }
        (Cause::QuotaSpent, _) => "add credit, or wait until the quota is renewed".into(),
        (Cause::Unreachable | Cause::Network, _) => {
            let trust = if route.sent.base_url.starts_with("https:") {
                " (for a private CA, set SSL_CERT_FILE)"
            } else {
                ""
            };
            format!("check that {} is up and can be reached from here{trust}", route.sent.base_url)
        }
        (Cause::Redirect, _) => {
            "set `base_url` to where the server redirects: a key never follows a redirect".into()
        }
        (Cause::Timeout, _) => "raise `timeout_seconds`, or lower `concurrency`".into(),
        (Cause::RateLimited, _) => "set `requests_per_minute`, or lower `concurrency`".into(),
        (Cause::Aborted, _) => "look that reason up in the provider's guide".into(),
        (Cause::Rejected, _) => "correct the setting that the provider names".into(),
        (Cause::EmptyBody | Cause::HtmlBody | Cause::UnreadableBody | Cause::EndlessBody, _) => {
            "check `base_url` and `protocol`".into()
        }
        (Cause::Crash, _) => "mend the route's program or function".into(),
        (Cause::Hang, _) => {
            "flush the output after each reply, or raise `timeout_seconds` or `start_timeout_seconds`".into()
        }
        (Cause::StrayOutput, _) => {
            "write only replies to standard output, and all else to standard error".into()
        }
        (Cause::SiteDown, _) => "start the site, or correct its address; this does not count against the model".into(),
        (Cause::ResetFailed, _) => {
            "mend `reset` in the tasks file: a POST must get a 2xx status, and a command must exit with 0".into()
        }
        (Cause::SignInFailed, _) => {
            "set BENCH_SITE_USERNAME and BENCH_SITE_PASSWORD, or give a storage state that has not expired; a task that needs no login takes `signed_out = true`".into()
        }
        (Cause::CheckAlreadyHolds, _) => {
            "check for something that only the task brings about, or undo earlier trials with `reset`".into()
        }
        (Cause::FaultyTask, _) => "correct that in the check, or in a policy file".into(),
        (Cause::Local, _) => "mend that on this machine".into(),
        _ => "check the server's status".into(),
    }
}
