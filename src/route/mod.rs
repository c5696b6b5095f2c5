//! A pinned model at one endpoint, or a local baseline. Knows nothing of scoring.

mod check;
mod env_file;
pub mod image_rule;
mod keys;
mod pin;

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use keys::{Credentials, Keys};
pub use pin::Mismatch;

use crate::corpus::TrackName;
use crate::geometry::{Convention, Resize, Size};
use crate::money::Prices;
use image_rule::ImageRule;

/// Reserved for reasoning that no limit bounds. It is an allowance: a reply can take more.
const UNBOUNDED_REASONING_TOKENS: u64 = 32_768;

/// A wire format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    OpenaiChat,
    OpenaiResponses,
    Anthropic,
    Gemini,
}

/// Where a chat server wants the answer's schema.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SchemaField {
    #[default]
    ResponseFormat,
    StructuredOutputs,
}

/// The form of a route's answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum ReaderName {
    /// The JSON contract, strictly.
    #[default]
    Json,
    /// UI-TARS actions, such as `click(start_box='(x,y)')`.
    UiTars,
    /// Qwen-VL and its descendants: `point_2d`, `bbox_2d`, `coordinate`, box tokens.
    Qwen,
    /// Gemini's `box_2d` and `point`, y first.
    Gemini,
    /// Molmo's points.
    Molmo,
    /// A bare `(x, y)` or `[x1, y1, x2, y2]`.
    Bare,
    /// The route's own `pattern`.
    Regex,
}

/// A prompt template for every track, or one for each track named.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "a template, or a table of templates by track (grounding, presence, defect, …)"
)]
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

/// One `[route.NAME]` table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Route {
    /// A built-in route whose keys this one starts from.
    pub extends: Option<String>,
    /// The local baseline that answers in place of a model.
    pub baseline: Option<String>,
    /// Absent only for baselines and predictions.
    pub protocol: Option<Protocol>,
    /// Without its last slash, once the route is checked.
    pub base_url: String,
    pub model: String,
    pub api_key_env: Option<String>,
    pub vendor: Option<String>,
    pub tier: Option<String>,
    /// Other names under which this model may answer.
    pub served_as: Vec<String>,
    /// The providers that may serve the model behind a router. Replies are checked against them.
    pub upstream: Vec<String>,
    pub price: Prices,

    pub prompt: Option<Prompts>,
    pub system: Option<Prompts>,
    /// The reader's own convention if not given.
    pub coordinates: Option<Convention>,
    pub resize: Resize,
    pub reader: ReaderName,
    /// The regular expression of the `regex` reader.
    pub pattern: Option<String>,
    /// False: the schema is only in the prompt. True if not given.
    pub structured_output: Option<bool>,
    pub schema_field: SchemaField,
    /// False: the model takes no tools, and gives its actions as JSON.
    pub tools: bool,
    /// The version of Anthropic's computer-use tool, for tasks by sight.
    pub computer_use: Option<String>,
    /// The step budget of a task; 50 if not given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_steps: Option<NonZeroU32>,
    /// On the built-in site, the guard rules on each request and stops none.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub observe_only: bool,
    pub image_first: bool,
    pub image_detail: Option<String>,
    /// How the maker counts image tokens; told from the model's name if not given.
    pub image_rule: Option<ImageRule>,
    pub max_image_side: Option<NonZeroU32>,
    pub max_image_pixels: Option<NonZeroU32>,
    pub max_output_tokens: u32,
    pub temperature: Option<f64>,
    pub reasoning_effort: Option<String>,
    /// `${NAME}` in a value stands for that environment variable.
    pub headers: BTreeMap<String, String>,
    pub extra_body: Map<String, Value>,

    pub concurrency: usize,
    pub requests_per_minute: Option<f64>,
    /// Routes of one group share a rate limit; by default those with the same host and key.
    pub limit_group: Option<String>,
    pub timeout_seconds: f64,
}

impl Default for Route {
    fn default() -> Self {
        Self {
            extends: None,
            baseline: None,
            protocol: None,
            base_url: String::new(),
            model: String::new(),
            api_key_env: None,
            vendor: None,
            tier: None,
            served_as: Vec::new(),
            upstream: Vec::new(),
            price: Prices::default(),
            prompt: None,
            system: None,
            coordinates: None,
            resize: Resize::default(),
            reader: ReaderName::Json,
            pattern: None,
            structured_output: None,
            schema_field: SchemaField::ResponseFormat,
            tools: true,
            computer_use: None,
            max_steps: None,
            observe_only: false,
            image_first: false,
            image_detail: None,
            image_rule: None,
            max_image_side: None,
            max_image_pixels: None,
            max_output_tokens: 4096,
            temperature: None,
            reasoning_effort: None,
            headers: BTreeMap::new(),
            extra_body: Map::new(),
            concurrency: 8,
            requests_per_minute: None,
            limit_group: None,
            timeout_seconds: 120.0,
        }
    }
}

impl Route {
    pub fn convention(&self) -> Convention {
        self.coordinates.unwrap_or(self.reader.convention())
    }

    pub fn sends_schema(&self) -> bool {
        self.structured_output.unwrap_or(true)
    }

    /// xAI applies the output limit to the visible answer alone, behind a router too.
    pub fn reasons_without_limit(&self) -> bool {
        let model = self.bare_model();
        model.starts_with("grok-") && !model.contains("non-reasoning")
    }

    /// The output that budgets and plans count on for one request.
    pub fn most_output_tokens(&self) -> u64 {
        let beside = if self.reasons_without_limit() { UNBOUNDED_REASONING_TOKENS } else { 0 };
        u64::from(self.max_output_tokens) + beside
    }

    /// The model's id in lower case, without a router's `vendor/`.
    fn bare_model(&self) -> String {
        self.model.rsplit('/').next().unwrap_or_default().to_lowercase()
    }

    /// The size at which a screen is sent.
    pub fn sent_size(&self, screen: Size) -> Size {
        screen.capped(self.max_image_side.map(u32::from), self.max_image_pixels.map(|most| most.get().into()))
    }
}

impl ReaderName {
    /// The convention that this form of answer comes in, unless the route says otherwise.
    pub fn convention(self) -> Convention {
        match self {
            Self::Gemini => Convention::GridYx,
            Self::Molmo => Convention::Percent,
            Self::Json | Self::UiTars | Self::Qwen | Self::Bare | Self::Regex => Convention::Grid,
        }
    }
}
