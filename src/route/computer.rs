//! Which computer tool `computer_use` means for a route's protocol and model.

use anyhow::Result;

use super::Route;
use super::image_rule::version;
use crate::error::about_key;
use crate::protocol::{CURRENT_TOOL, Maker, Protocol, Provider};
use crate::text::spelling;

const KEY: &str = "computer_use";
const TOOLSET: &str = "computer_toolset_20260801";
const SINGLE_TOOL: &str = "computer_20251124";
const OLDER_SINGLE_TOOL: &str = "computer_20250124";

impl Route {
    /// Editions of version 0.1 may name Anthropic's tool on any protocol. Only tasks by sight are refused for that.
    pub fn names_another_makers_tool(&self) -> bool {
        self.sent.protocol != Some(Protocol::Anthropic)
            && self.sent.computer_use.as_ref().is_some_and(|tool| tool.starts_with("computer_"))
    }

    /// Puts the tool's type in the place of `true`, so that a run records, and hashes, what was sent.
    pub(super) fn check_computer_use(&mut self) -> Result<()> {
        let Some(given) = self.sent.computer_use.clone() else { return Ok(()) };
        if self.names_another_makers_tool() {
            return Ok(());
        }
        let (model, provider) = (self.bare_model(), self.sent.provider());
        let refuse = |cause: String, remedy: &str| Err(about_key(KEY, cause, remedy));
        let Some(maker) = self.sent.protocol.and_then(Protocol::computer_maker) else {
            let protocol = self.sent.protocol.map_or_else(String::new, |protocol| spelling(&protocol));
            return refuse(
                format!("the protocol `{protocol}` has no computer tool"),
                "remove `computer_use`, or set `protocol` to anthropic, openai-responses or gemini",
            );
        };
        if provider == Provider::Xai || lacks_tool(&model) {
            return refuse(
                format!("{model} has no computer tool"),
                "remove `computer_use`: the model then acts by sight through ordinary tools",
            );
        }
        let current = match maker {
            Maker::Anthropic => claude_tool(&model, provider),
            Maker::Openai => "computer",
            Maker::Google => "computerUse",
        };
        if given == CURRENT_TOOL {
            if !self.sent.tools {
                return refuse(
                    "`computer_use` is a tool, and `tools` is false".into(),
                    "remove one of the two keys",
                );
            }
            self.sent.computer_use = Some(current.into());
        } else if maker != Maker::Anthropic && given != current {
            return refuse(format!("`{given}` is not this protocol's computer tool"), "set it to true");
        } else if given == SINGLE_TOOL && takes_only_toolset(&model, provider) {
            return refuse(
                format!("{model} refuses this version of the computer-use tool"),
                &format!("set it to true, which means \"{TOOLSET}\""),
            );
        }
        Ok(())
    }
}

/// The models that came before their maker's tool. A name that tells nothing is left to the server.
fn lacks_tool(model: &str) -> bool {
    let is_before = |family: &str, first| {
        model.starts_with(family) && version(model).is_some_and(|version| version < first)
    };
    is_before("gpt-", (5, 4)) || (is_before("gemini-", (3, 0)) && !model.contains("computer-use"))
}

/// Bedrock and Azure offer the toolset only to the models that take nothing else there.
fn claude_tool(model: &str, provider: Provider) -> &'static str {
    let is_cloud = matches!(provider, Provider::Bedrock | Provider::Azure);
    match version(model).filter(|_| model.starts_with("claude-")) {
        _ if takes_only_toolset(model, provider) => TOOLSET,
        Some((4, 5)) if model.starts_with("claude-opus-") => SINGLE_TOOL,
        Some(version) if version < (4, 6) => OLDER_SINGLE_TOOL,
        Some(version) if version < (4, 8) => SINGLE_TOOL,
        _ if is_cloud => SINGLE_TOOL,
        _ => TOOLSET,
    }
}

fn takes_only_toolset(model: &str, provider: Provider) -> bool {
    let first = match provider {
        Provider::Bedrock => (5, 6),
        _ if model.starts_with("claude-fable-") => (5, 2),
        Provider::Azure => (5, 6),
        _ => (5, 5),
    };
    model.starts_with("claude-") && version(model) >= Some(first)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn true_means_the_tool_that_the_model_takes_at_its_provider() {
        let table = [
            ("anthropic", "anthropic", "claude-opus-5-5", "true", TOOLSET),
            ("anthropic", "anthropic", "claude-sonnet-5", "true", TOOLSET),
            ("anthropic", "anthropic", "claude-sonnet-4-6", "true", SINGLE_TOOL),
            ("anthropic", "anthropic", "claude-opus-4-5-20251101", "true", SINGLE_TOOL),
            ("anthropic", "anthropic", "claude-haiku-4-5", "true", OLDER_SINGLE_TOOL),
            ("anthropic", "bedrock", "us.anthropic.claude-opus-5-5", "true", SINGLE_TOOL),
            ("anthropic", "azure", "claude-fable-5-2", "true", TOOLSET),
            ("anthropic", "anthropic", "claude-sonnet-5", "'computer_20251124'", SINGLE_TOOL),
            ("anthropic", "vertex", "claude-haiku-5-5", "'computer_20251124'", "refuses this version"),
            ("openai-responses", "openai", "gpt-6-luna", "true", "computer"),
            ("openai-responses", "openai", "gpt-6-luna", "'computerUse'", "not this protocol's"),
            ("openai-chat", "openrouter", "claude-sonnet-5", "'computer_20251124'", SINGLE_TOOL),
            ("openai-responses", "openai", "gpt-5.1", "true", "has no computer tool"),
            ("openai-responses", "xai", "grok-4.7", "true", "has no computer tool"),
            ("openai-chat", "openai", "gpt-6-luna", "true", "`openai-chat` has no computer tool"),
            ("openai-chat", "openai", "gpt-6-luna", "false", "off"),
            ("gemini", "google", "gemini-4-neon", "true", "computerUse"),
            ("gemini", "google", "gemini-2.5-computer-use-preview-10-2025", "true", "computerUse"),
            ("gemini", "google", "gemini-2.5-pro", "true", "has no computer tool"),
            ("gemini", "google", "gemini-4-neon", "true\ntools = false", "`tools` is false"),
        ];
        for (protocol, provider, model, value, expected) in table {
            let keys = format!("protocol = '{protocol}'\nprovider = '{provider}'\nmodel = '{model}'");
            let sent = toml::from_str(&format!("{keys}\ncomputer_use = {value}")).unwrap();
            let mut route = Route { sent, ..Route::default() };
            match route.check_computer_use() {
                Ok(()) => {
                    assert_eq!(route.sent.computer_use.as_deref().unwrap_or("off"), expected, "{model}")
                }
                Err(error) => {
                    assert!(expected.contains(' ') && error.to_string().contains(expected), "{error}")
                }
            }
        }
    }
}
