//! The makers' own computer tools: which protocol has which, and the warnings that come with a call.

use serde::{Deserialize, Deserializer, Serialize};

use super::Protocol;

/// The name of every call of Anthropic's tool, whatever its version, and of OpenAI's.
pub const COMPUTER: &str = "computer";
/// What `computer_use = true` is read as, until the route's check puts the tool's type in its place.
pub const CURRENT_TOOL: &str = "true";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Maker {
    Anthropic,
    Openai,
    Google,
}

impl Protocol {
    /// Whose computer tool the protocol carries, if it carries one.
    pub fn computer_maker(self) -> Option<Maker> {
        match self {
            Self::Anthropic => Some(Maker::Anthropic),
            Self::OpenaiResponses => Some(Maker::Openai),
            Self::Gemini => Some(Maker::Google),
            Self::OpenaiChat | Self::JsonLines => None,
        }
    }
}

/// A provider's demand that a person agree before a call is carried out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SafetyCheck {
    pub id: String,
    /// OpenAI's kind of check, or Gemini's decision.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

impl SafetyCheck {
    /// The provider has ruled the action out, so there is nothing to ask.
    pub fn is_block(&self) -> bool {
        self.code.as_deref().is_some_and(|code| code.starts_with("block"))
    }

    /// The provider thinks that the page is giving the model orders. Gemini says so only in words.
    pub fn warns_of_injection(&self) -> bool {
        regex::regex!("(?i)malicious|injection").is_match(&self.to_string())
    }
}

impl std::fmt::Display for SafetyCheck {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let told: Vec<&str> = self.code.iter().chain(&self.message).map(String::as_str).collect();
        f.write_str(&told.join(": "))
    }
}

/// A route's `computer_use`, as it is written.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(untagged, expecting = "true, false, or the type of a computer tool")]
pub(super) enum ComputerUse {
    Switch(bool),
    Type(String),
}

pub(super) fn read_setting<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    Ok(Option::deserialize(from)?.and_then(|setting| match setting {
        ComputerUse::Switch(is_on) => is_on.then(|| CURRENT_TOOL.into()),
        ComputerUse::Type(name) => Some(name),
    }))
}
