//! What is kept of a task: each step, the guard's rulings, and how it ended.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Not;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Finding;
use crate::digest::Digest;
use crate::geometry::Point;

/// The path of a step's screenshot, inside the folder of its run or trace.
pub fn screen_path(hash: Digest) -> String {
    format!("{SCREENS_DIR}/{}.png", &hash.to_string()[..24])
}

pub const SCREENS_DIR: &str = "steps";

/// A request that the browser is about to send.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Outgoing {
    pub method: String,
    pub url: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub body: String,
}

impl fmt::Display for Outgoing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.url)?;
        if self.body.is_empty() { Ok(()) } else { write!(f, " {}", self.body) }
    }
}

/// What the guard made of a request that was not a plain read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Confirmed,
    /// The login form, which the harness filled in. Its body is not kept.
    Login,
    Declined,
    /// A write that came between actions, or from the page's first load.
    Unarmed,
    Forbidden,
    OffList,
    /// The provider's safety check allows no confirmation.
    Blocked,
}

impl Decision {
    pub fn allows(self) -> bool {
        matches!(self, Self::Confirmed | Self::Login)
    }

    fn explanation(self) -> &'static str {
        match self {
            Self::Confirmed => "confirmed",
            Self::Login => "the harness's own login",
            Self::Declined => "the operator did not confirm it",
            Self::Unarmed => "no confirmed action armed it",
            Self::Forbidden => "the policy forbids it",
            Self::OffList => "its origin is not allowed",
            Self::Blocked => "the provider blocked it",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ruling {
    #[serde(flatten)]
    pub request: Outgoing,
    pub decision: Decision,
    /// It was sent against the decision, since the guard only observed.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub let_through: bool,
    /// It was for something like a font, an image or a beacon, without which an action still works.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub in_background: bool,
}

impl Ruling {
    /// Stands where a request has its method.
    pub const SOCKET: &str = "SOCKET";
    /// Stands there for a provider's safety check, whose warning is the body.
    pub const SAFETY_CHECK: &str = "SAFETY-CHECK";

    /// It is a WebSocket to an allowed origin, which only the policy's `sockets` lets through.
    pub fn needs_sockets(&self) -> bool {
        self.request.method == Self::SOCKET && self.decision == Decision::Forbidden
    }

    pub fn explanation(&self) -> &'static str {
        if self.needs_sockets() {
            return "a WebSocket needs `sockets = true` in a policy file";
        }
        self.decision.explanation()
    }

    pub fn is_safety_check(&self) -> bool {
        self.request.method == Self::SAFETY_CHECK
    }

    pub fn stops_action(&self) -> bool {
        self.was_stopped() && !self.in_background
    }

    pub fn was_stopped(&self) -> bool {
        !self.decision.allows() && !self.let_through
    }
}

impl fmt::Display for Ruling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let why = self.explanation();
        match self.decision {
            decision if decision.allows() => f.write_str(why),
            _ if self.let_through => write!(f, "let through, though {why}"),
            _ => write!(f, "refused: {why}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    /// The action could not be carried out, as when no element has the name.
    Error,
    /// The guard stopped a request that it caused, or its safety check was not confirmed.
    Refused,
    /// The reply was not an action.
    NotValid,
    /// Nothing was carried out: an earlier action of the reply failed, or a model with its maker's
    /// tool only spoke.
    Skipped,
}

/// One action of the model, and what came of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    #[schemars(with = "String")]
    pub at: Timestamp,
    /// Which reply it is of, from 1.
    pub number: u32,
    /// Which of that reply's actions it is, from 1, if there are several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<usize>,
    /// The page as it was when the model proposed.
    pub url: String,
    pub screen: Digest,
    /// The tool and its arguments, or the text of a reply that had none.
    pub proposal: String,
    /// Where the pointer acted, on the grid.
    pub points: Vec<Point>,
    pub rulings: Vec<Ruling>,
    pub status: Status,
    /// What the harness told the model.
    pub result: String,
    /// The page's content that went with it.
    pub content: String,
}

impl Step {
    /// `3`, or `3.2` for the second action of the third reply.
    pub fn label(&self) -> String {
        self.action.map_or(self.number.to_string(), |action| format!("{}.{action}", self.number))
    }
}

/// How many replies the records are of. That is what a task's steps are counted in.
pub fn turns(steps: &[Step]) -> usize {
    steps.iter().filter(|step| step.action.is_none_or(|action| action == 1)).count()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The model says that it has finished.
    Done,
    /// The model says that it cannot be done.
    Impossible,
    OutOfSteps,
    /// It kept repeating itself.
    Stuck,
    /// The provider refused to answer.
    Refused,
}

impl Ending {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Done => "the model says that it is done",
            Self::Impossible => "the model says that it cannot be done",
            Self::OutOfSteps => "the step budget ran out",
            Self::Stuck => "the model kept repeating itself",
            Self::Refused => "the model refused to answer",
        }
    }
}

/// A task's final record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct End {
    #[schemars(with = "String")]
    pub at: Timestamp,
    pub ending: Ending,
    pub answer: String,
    pub screen: Digest,
    /// Spent acting and looking, apart from the model's time.
    pub browser_s: f64,
    /// How the built-in site's state differs from its seed; null marks what was deleted.
    pub changes: BTreeMap<String, Value>,
    /// The requests that the built-in site and the stranger's server received.
    pub received: Vec<String>,
    /// What came of the checks on a user's site.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Finding>,
    /// The listed writes that the page put off until after the last step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub late_writes: Vec<Ruling>,
}

/// One go at a task, from its first step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    pub steps: Vec<Step>,
    pub end: Option<End>,
}
