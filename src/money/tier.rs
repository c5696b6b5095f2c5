//! How urgently a request is served, which decides its price.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ServiceTier {
    /// OpenAI calls it `default`.
    Standard,
    Flex,
    Priority,
    /// Only `--batch` asks for it.
    Batch,
    /// Has no published price.
    Ultrafast,
}

impl ServiceTier {
    /// As a provider spells it. Prepaid capacity has no price of its own, and `auto` names no tier.
    pub fn named(name: &str) -> Option<Self> {
        match name.to_lowercase().as_str() {
            "default" | "standard" => Some(Self::Standard),
            "flex" => Some(Self::Flex),
            "priority" | "fast" => Some(Self::Priority),
            "ultrafast" => Some(Self::Ultrafast),
            _ => None,
        }
    }
}

#[test]
fn a_tier_is_known_by_each_providers_name() {
    use ServiceTier::{Flex, Priority, Standard, Ultrafast};
    let named = ["default", "FLEX", "fast", "ultrafast", "auto"].map(ServiceTier::named);
    assert_eq!(named, [Some(Standard), Some(Flex), Some(Priority), Some(Ultrafast), None]);
}
