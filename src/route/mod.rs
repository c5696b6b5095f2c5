//! A pinned model at one endpoint, or a local baseline. Knows nothing of scoring.

pub mod address;
pub mod catalogue;
mod check;
mod computer;
mod env_file;
mod headers;
pub mod image_rule;
mod keys;
mod local;
mod pin;
mod recipe;
mod strategy;
mod tier;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use keys::{Credentials, Keys};
pub use local::{LocalModel, LocalReply};
pub use pin::Mismatch;
pub use recipe::Recipe;
pub use strategy::{Cascade, Vote, Zoom};

use crate::geometry::{Convention, Resize};
use crate::money::Prices;
use crate::protocol::{Provider, Sent};
use crate::track::Reading;
use crate::track::reader::{Reader, ReaderName};
use image_rule::ImageRule;

/// Reserved for reasoning that no limit bounds. It is an allowance: a reply can take more.
const UNBOUNDED_REASONING_TOKENS: u64 = 32_768;

/// One `[route.NAME]` table, whose keys fall into four parts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Route {
    /// Another route, or a model as `PROVIDER/MODEL`, whose keys this one starts from.
    pub extends: Option<String>,
    /// The local baseline that answers in place of a model.
    pub baseline: Option<String>,
    pub vendor: Option<String>,
    pub tier: Option<String>,
    /// Its name in tables and pages. A route that extends this one does not inherit it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// A family of models, whose reader, convention, resizing, prompt and temperature it takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recipe: Option<String>,
    /// Lists of values by key. The route stands for one route for each combination.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sweep: Option<serde_json::Map<String, serde_json::Value>>,
    /// Set by `bench` on the routes that a sweep makes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub swept: Option<Swept>,
    #[serde(flatten)]
    pub sent: Sent,
    #[serde(flatten)]
    pub read: Read,
    #[serde(flatten)]
    pub billed: Billed,
    #[serde(flatten)]
    pub paced: Paced,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zoom: Option<Zoom>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vote: Option<Vote>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cascade: Option<Cascade>,
    /// The routes that a cascade names, or the one whose requests a zoom or a vote sends.
    #[serde(skip)]
    pub members: Vec<(String, Route)>,
    /// A variable that its address needs, and that is not set.
    #[serde(skip)]
    pub unset: Option<&'static str>,
    /// Where its command runs: the folder of the file that defines it.
    #[serde(skip)]
    pub folder: std::path::PathBuf,
}

/// One combination of a sweep's values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Swept {
    /// The route that has the sweep, and its label.
    pub route: String,
    pub label: Option<String>,
    /// Each swept key with its value as text, in the sweep's order.
    pub settings: Vec<(String, String)>,
}

/// How replies are accepted and read. The prompt tells the model of the convention.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Read {
    /// Other names under which this model may answer.
    pub served_as: Vec<String>,
    /// The providers that may serve the model behind a router. Replies are checked against them.
    pub upstream: Vec<String>,
    /// The reader's own convention if not given.
    pub coordinates: Option<Convention>,
    pub resize: Resize,
    pub reader: ReaderName,
    /// The regular expression of the `regex` reader.
    pub pattern: Option<String>,
}

/// Whose account pays, and how much.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Billed {
    pub api_key_env: Option<String>,
    pub price: Prices,
    /// How the maker counts image tokens; told from the model's name if not given.
    pub image_rule: Option<ImageRule>,
}

/// How fast requests go out, and how long each may take.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Paced {
    pub concurrency: usize,
    pub requests_per_minute: Option<f64>,
    /// Routes of one group share a rate limit; by default those with the same host and key.
    pub limit_group: Option<String>,
    pub timeout_seconds: f64,
    /// How much longer a command may take at its start, to load its model; 600 if not given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_timeout_seconds: Option<f64>,
    /// How long the route waits for a provider that is down or overloaded.
    pub max_outage_seconds: u32,
}

impl Default for Paced {
    fn default() -> Self {
        Self {
            concurrency: 8,
            requests_per_minute: None,
            limit_group: None,
            timeout_seconds: 120.0,
            start_timeout_seconds: None,
            max_outage_seconds: 600,
        }
    }
}

impl Route {
    pub fn is_swept_from(&self, name: &str) -> bool {
        self.swept.as_ref().is_some_and(|swept| swept.route == name)
    }

    pub fn convention(&self) -> Convention {
        self.read.coordinates.unwrap_or(self.read.reader.convention())
    }

    pub fn reading(&self) -> anyhow::Result<Reading> {
        let Read { reader, pattern, resize, .. } = &self.read;
        let (convention, size_limits) = (self.convention(), self.sent.size_limits());
        Ok(Reading {
            reader: Reader::new(*reader, pattern.as_deref())?,
            convention,
            resize: *resize,
            asked: convention,
            size_limits,
        })
    }

    /// xAI applies the output limit to the visible answer alone, behind a router too.
    pub fn reasons_without_limit(&self) -> bool {
        let model = self.bare_model();
        model.starts_with("grok-") && !model.contains("non-reasoning")
    }

    /// The output that budgets and plans count on for one request.
    pub fn most_output_tokens(&self) -> u64 {
        let beside = if self.reasons_without_limit() { UNBOUNDED_REASONING_TOKENS } else { 0 };
        u64::from(self.sent.max_output_tokens) + beside
    }

    /// The model's id in lower case, without a router's `vendor/` or Bedrock's `vendor.`.
    pub fn bare_model(&self) -> String {
        // On Azure, `model` is a deployment's name.
        let real = self.read.served_as.first().filter(|_| self.sent.provider() == Provider::Azure);
        let name = real.unwrap_or(&self.sent.model).to_lowercase();
        regex::regex!(r"^(.*/)?([a-z]+\.)*").replace(&name, "").into()
    }
}
