//! The part of a route that shapes its requests. A protocol sees no other part, and a request's
//! hash is made from all of this one, so a setting cannot be sent without being hashed.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::ops::Not;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

use super::{Protocol, Provider, computer};
use crate::error::about_key;
use crate::geometry::Size;
use crate::money::ServiceTier;
use crate::track::TrackName;

/// What is sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Sent {
    /// Absent only for baselines and predictions.
    pub protocol: Option<Protocol>,
    /// Without its last slash, once the route is checked.
    pub base_url: String,
    pub model: String,
    /// A program and its arguments, which answers in place of a server. It needs `--allow-command`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<Vec<String>>,
    /// The name of a function of the caller's, which answers in place of a server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// Whose server this is; told from the host if not given. It decides only what cannot change an
    /// answer, such as storage and caching, and is not hashed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<Provider>,
    pub prompt: Option<Prompts>,
    pub system: Option<Prompts>,
    /// False: the schema is only in the prompt. True if not given.
    pub structured_output: Option<bool>,
    pub schema_field: SchemaField,
    /// False: the model takes no tools, and gives its actions as JSON.
    pub tools: bool,
    /// The maker's own computer tool, for tasks by sight: true for the model's current one, or its type.
    #[serde(deserialize_with = "computer::read_setting")]
    #[schemars(with = "Option<computer::ComputerUse>")]
    pub computer_use: Option<String>,
    /// The step budget of a task; 50 if not given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_steps: Option<NonZeroU32>,
    /// On the built-in site, the guard rules on each request and stops none.
    #[serde(skip_serializing_if = "Not::not")]
    pub observe_only: bool,
    pub image_first: bool,
    pub image_detail: Option<String>,
    pub max_image_side: Option<NonZeroU32>,
    pub max_image_pixels: Option<NonZeroU32>,
    pub max_output_tokens: u32,
    pub temperature: Option<f64>,
    pub reasoning_effort: Option<String>,
    /// `standard`, `flex` or `priority`. It changes the price and the wait, and is not hashed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service_tier: Option<ServiceTier>,
    /// `${NAME}` in a value stands for that environment variable.
    pub headers: BTreeMap<String, String>,
    pub extra_body: Map<String, Value>,
}

impl Default for Sent {
    fn default() -> Self {
        Self {
            protocol: None,
            base_url: String::new(),
            model: String::new(),
            command: None,
            function: None,
            provider: None,
            prompt: None,
            system: None,
            structured_output: None,
            schema_field: SchemaField::default(),
            tools: true,
            computer_use: None,
            max_steps: None,
            observe_only: false,
            image_first: false,
            image_detail: None,
            max_image_side: None,
            max_image_pixels: None,
            max_output_tokens: 4096,
            temperature: None,
            reasoning_effort: None,
            service_tier: None,
            headers: BTreeMap::new(),
            extra_body: Map::new(),
        }
    }
}

impl Sent {
    /// The endpoint's host; empty for a baseline.
    pub fn host(&self) -> String {
        Url::parse(&self.base_url).ok().and_then(|url| url.host_str().map(str::to_owned)).unwrap_or_default()
    }

    pub fn provider(&self) -> Provider {
        self.provider.unwrap_or_else(|| Provider::of_host(&self.host()))
    }

    /// The tier that `extra_body` asks for, as the provider spells it.
    pub fn extra_tier(&self) -> Option<&str> {
        ["service_tier", "serviceTier"].into_iter().find_map(|key| self.extra_body.get(key)?.as_str())
    }

    /// A tier that is not sent must not set the price.
    pub fn check_tier(&self) -> Result<()> {
        let (problem, remedy) = match self.service_tier {
            None => return Ok(()),
            Some(ServiceTier::Batch) => {
                ("a batch is no setting of a route", "give `bench run` the flag --batch")
            }
            Some(ServiceTier::Ultrafast) => {
                ("that tier has no published price", "ask for it in `extra_body`, and give its `price`")
            }
            Some(_) if self.extra_tier().is_some() => {
                ("`extra_body` names a tier too", "keep one of the two")
            }
            Some(ServiceTier::Standard) => return Ok(()),
            Some(_) if self.protocol == Some(Protocol::Anthropic) || self.provider() == Provider::Vertex => (
                "this endpoint takes no such tier",
                "remove the key; Anthropic's half price is `bench run --batch`",
            ),
            Some(_) => return Ok(()),
        };
        Err(about_key("service_tier", format!("`service_tier`: {problem}"), remedy))
    }

    /// Whether a task marks what Claude is to cache. Claude caches nothing otherwise.
    pub fn marks_claudes_cache(&self) -> bool {
        use Provider::{Anthropic, Azure, Bedrock, Openrouter, Vertex};
        let takes_marks = match self.provider() {
            Anthropic => true,
            Azure | Bedrock | Vertex => self.protocol == Some(Protocol::Anthropic),
            Openrouter => {
                self.model.starts_with("anthropic/") && self.protocol != Some(Protocol::OpenaiResponses)
            }
            _ => false,
        };
        takes_marks && !self.extra_body.contains_key("cache_control")
    }

    pub fn sends_schema(&self) -> bool {
        self.structured_output.unwrap_or(true)
    }

    pub fn size_limits(&self) -> (Option<u32>, Option<u64>) {
        (self.max_image_side.map(u32::from), self.max_image_pixels.map(|most| most.get().into()))
    }

    /// The size at which a screen is sent.
    pub fn size_of(&self, screen: Size) -> Size {
        let (side, pixels) = self.size_limits();
        screen.capped(side, pixels)
    }
}

/// Where a chat server wants the answer's schema.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SchemaField {
    #[default]
    ResponseFormat,
    StructuredOutputs,
}

/// A prompt template for every track, or one for each track named.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a template, or a table of templates by the name of their track")]
pub enum Prompts {
    All(String),
    ByTrack(BTreeMap<TrackName, String>),
}

impl Prompts {
    pub fn for_track(&self, track: TrackName) -> Option<&str> {
        match self {
            Self::All(template) => Some(template),
            Self::ByTrack(templates) => templates.get(&track).map(String::as_str),
        }
    }
}
