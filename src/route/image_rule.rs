//! How makers count, shrink and limit images. `docs/protocols.md` names the sources.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Route;
use crate::geometry::{Convention, Resize, Size};

/// A maker's published rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ImageRule {
    /// Claude before 4.7: patches of 28 pixels, at most 1,568.
    Anthropic,
    /// Claude 4.7 and later: patches of 28 pixels, at most 4,784.
    AnthropicHigh,
    /// GPT-5.4 and later: patches of 32 pixels.
    OpenaiPatches,
    /// GPT-4o, GPT-4.1, GPT-5, GPT-5.1, o1 and o3: tiles of 512 pixels.
    OpenaiTiles,
    /// Gemini 3 and 4: a fixed allowance for each image.
    Gemini,
    /// Gemini 2: tiles of 258 tokens.
    GeminiTiles,
    /// Qwen-VL: a token for each patch of the route's `resize`.
    Qwen,
}

/// What a route's provider does with one image.
#[derive(Clone, Debug, PartialEq)]
pub struct ImageCost {
    /// Whether the model's own rule is known. If not, the range spans the known rules.
    pub known: bool,
    pub least_tokens: u64,
    /// Budgets reserve this.
    pub most_tokens: u64,
    /// The smaller size that the provider shrinks the image to.
    pub shrunk_to: Option<Size>,
    /// The limit that the image is over, in words.
    pub over_limit: Option<String>,
}

impl ImageCost {
    /// The middle of its range; without a rule, a token for each patch of 32 pixels, as is usual.
    pub fn likely_tokens(&self, size: Size) -> u64 {
        if self.known {
            self.least_tokens.midpoint(self.most_tokens)
        } else {
            patches(size, 32).min(self.most_tokens)
        }
    }
}

/// `size` and `png_bytes` are those of the image as it is sent.
pub fn cost(route: &Route, size: Size, png_bytes: u64) -> ImageCost {
    let size = Size::new(size.width.max(1), size.height.max(1));
    let model = route.bare_model();
    let by_qwen = (route.convention() == Convention::QwenPixels).then_some(ImageRule::Qwen);
    let Some(rule) = route.billed.image_rule.or_else(|| ImageRule::of_model(&model)).or(by_qwen) else {
        return unknown(size);
    };
    let detail = route.sent.image_detail.as_deref().unwrap_or("auto");
    let mut cost = rule.apply(&model, detail, &route.read.resize, size);
    cost.over_limit =
        rule.limit(cost.shrunk_to.unwrap_or(size), size, png_bytes.div_ceil(3).saturating_mul(4));
    cost
}

/// The span of all rules at their usual settings, and of the dearest multiplier that OpenAI lists.
fn unknown(size: Size) -> ImageCost {
    let costs = ImageRule::ALL.map(|rule| rule.apply("", "auto", &Resize::default(), size));
    let small_openai = (patches(size, 32).min(1536) * 246).div_ceil(100);
    ImageCost {
        known: false,
        least_tokens: costs.iter().map(|cost| cost.least_tokens).fold(u64::MAX, u64::min),
        most_tokens: costs.iter().map(|cost| cost.most_tokens).fold(small_openai, u64::max),
        shrunk_to: None,
        over_limit: None,
    }
}

impl ImageRule {
    const ALL: [Self; 7] = [
        Self::Anthropic,
        Self::AnthropicHigh,
        Self::OpenaiPatches,
        Self::OpenaiTiles,
        Self::Gemini,
        Self::GeminiTiles,
        Self::Qwen,
    ];

    fn of_model(model: &str) -> Option<Self> {
        let small = model.contains("-mini") || model.contains("-nano");
        match (model.split('-').next()?, version(model)) {
            ("claude", Some(version)) if version >= (4, 7) => Some(Self::AnthropicHigh),
            ("claude", Some(_)) => Some(Self::Anthropic),
            ("gemini", Some((3 | 4, _))) => Some(Self::Gemini),
            ("gemini", Some((2, _))) => Some(Self::GeminiTiles),
            ("gpt", _) if model.starts_with("gpt-4o") => Some(Self::OpenaiTiles),
            // OpenAI's figures for its small models have changed between editions of its guide.
            _ if small => None,
            ("gpt", Some((4, 1) | (5, 0 | 1))) | ("o1" | "o3", _) => Some(Self::OpenaiTiles),
            ("gpt", Some((5, 4..=6) | (6, _))) => Some(Self::OpenaiPatches),
            ("qwen2" | "qwen2.5", _) => Some(Self::Qwen),
            _ => None,
        }
    }

    fn apply(self, model: &str, detail: &str, resize: &Resize, size: Size) -> ImageCost {
        let (seen, least_tokens, most_tokens) = match self {
            Self::Anthropic | Self::AnthropicHigh => {
                let (max_edge, max_tokens) =
                    if self == Self::Anthropic { (1568, 1568) } else { (2576, 4784) };
                let seen = Resize { max_edge, max_tokens, ..Resize::default() }.anthropic(size);
                (seen, patches(seen, 28), patches(seen, 28))
            }
            Self::OpenaiPatches => {
                let seen = match (version(model), detail) {
                    (Some((5, 4)), "low") => within_patches(size, 2048, 6144),
                    (_, "low") => size.capped(Some(512), None),
                    (Some((5, 4)), "auto") | (_, "high") => within_patches(size, 2048, 2500),
                    (Some((5, 4 | 5)), _) => within_patches(size, 6000, 10_000),
                    _ => size,
                };
                // The guide gave these models no multiplier at first, and later 1.2.
                (seen, patches(seen, 32), (patches(seen, 32) * 12).div_ceil(10))
            }
            Self::OpenaiTiles => {
                let (seen, tokens) = openai_tiles(model, detail, size);
                (seen, tokens, tokens)
            }
            Self::Gemini => {
                let allowance = match detail {
                    "low" => 280,
                    "medium" => 560,
                    _ => 1120,
                };
                // The count comes out a little under the allowance, by the image's shape.
                (size, allowance * 9 / 10, allowance)
            }
            Self::GeminiTiles if size.width.max(size.height) <= 384 => (size, 258, 258),
            Self::GeminiTiles => {
                // Replies show a single tile for some large images, and one for the whole on top.
                let unit = ((f64::from(size.width.min(size.height)) / 1.5) as u32).max(1);
                (size, 258, 258 * (patches(size, unit) + 1))
            }
            Self::Qwen => {
                let fitted = resize.qwen(size);
                let tokens = patches(fitted, resize.factor.max(1));
                // Rounding to whole patches is not worth a warning.
                (if size.pixels() > resize.max_pixels { fitted } else { size }, tokens, tokens)
            }
        };
        let shrunk_to = (seen != size).then_some(seen);
        ImageCost { known: true, least_tokens, most_tokens, shrunk_to, over_limit: None }
    }

    fn limit(self, seen: Size, sent: Size, base64_bytes: u64) -> Option<String> {
        let limit = match self {
            Self::Anthropic | Self::AnthropicHigh if sent.width.max(sent.height) > 8000 => {
                "Anthropic's limit of 8,000 pixels a side"
            }
            Self::Anthropic | Self::AnthropicHigh if base64_bytes > 10 << 20 => {
                "Anthropic's limit of 10 MB an image, in base64"
            }
            Self::OpenaiPatches if patches(seen, 32) > 30_000 => "OpenAI's limit of 30,000 patches an image",
            Self::Gemini | Self::GeminiTiles if base64_bytes > 20 << 20 => {
                "Google's limit of 20 MB a request"
            }
            _ => return None,
        };
        Some(limit.to_owned())
    }
}

/// The first version in a model's name: (4, 7) of `claude-opus-4-7`, (5, 0) of `gpt-5-2025-08-07`.
pub(super) fn version(model: &str) -> Option<(u8, u8)> {
    let number = |word: &str| word.parse::<u8>().ok();
    let mut words = model.split(['-', '.', '@']).skip_while(|word| number(word).is_none());
    Some((number(words.next()?)?, words.next().and_then(number).unwrap_or(0)))
}

fn patches(size: Size, side: u32) -> u64 {
    u64::from(size.width.div_ceil(side)) * u64::from(size.height.div_ceil(side))
}

/// OpenAI shrinks to the budget's area, and then until one side is a whole number of patches.
fn within_patches(size: Size, max_side: u32, budget: u64) -> Size {
    let size = size.capped(Some(max_side), None);
    if patches(size, 32) <= budget {
        return size;
    }
    let shrink = (32.0 * 32.0 * budget as f64 / size.pixels() as f64).sqrt();
    let whole = |side: u32| (f64::from(side) * shrink / 32.0).floor().max(1.0) * 32.0 / f64::from(side);
    scaled(size, whole(size.width).min(whole(size.height)))
}

fn openai_tiles(model: &str, detail: &str, size: Size) -> (Size, u64) {
    let (base, per_tile) = match model {
        _ if model.starts_with("gpt-4o-mini") => (2833, 5667),
        _ if model.starts_with("gpt-5") => (70, 140),
        _ if model.starts_with("o1") || model.starts_with("o3") => (75, 150),
        _ => (85, 170),
    };
    if detail == "low" {
        return (size.capped(Some(512), None), base);
    }
    let size = size.capped(Some(2048), None);
    let seen = scaled(size, (768.0 / f64::from(size.width.min(size.height))).min(1.0));
    (seen, base + per_tile * patches(seen, 512))
}

fn scaled(size: Size, factor: f64) -> Size {
    // The slack keeps a side that should come out whole from being rounded down.
    let side = |pixels: u32| ((f64::from(pixels) * factor + 1e-6) as u32).max(1);
    Size::new(side(size.width), side(size.height))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(model: &str, detail: Option<&str>, width: u32, height: u32) -> ImageCost {
        let mut route = Route::default();
        (route.sent.model, route.sent.image_detail) = (model.into(), detail.map(Into::into));
        cost(&route, Size::new(width, height), 100_000)
    }

    fn seen(model: &str, width: u32, height: u32) -> (u64, Option<(u32, u32)>) {
        let cost = of(model, None, width, height);
        assert!(cost.known, "{model}");
        (cost.most_tokens, cost.shrunk_to.map(|size| (size.width, size.height)))
    }

    #[test]
    fn anthropics_worked_examples() {
        assert_eq!(seen("claude-sonnet-4-6", 200, 200), (64, None));
        assert_eq!(seen("claude-haiku-4-5-20251001", 1092, 1092), (1521, None));
        assert_eq!(seen("claude-3-7-sonnet", 1920, 1080), (1560, Some((1456, 819))));
        assert_eq!(seen("claude-sonnet-4-20250514", 1075, 1520).1, Some((924, 1307)));
        assert_eq!(seen("claude-opus-4-7", 1920, 1080), (2691, None));
        assert_eq!(seen("anthropic/claude-sonnet-5", 2000, 1500), (3888, None));
        assert_eq!(seen("claude-opus-5", 3840, 2160), (4784, Some((2576, 1449))));
    }

    #[test]
    fn openais_worked_examples() {
        assert_eq!(within_patches(Size::new(1024, 1024), 2048, 1536), Size::new(1024, 1024));
        assert_eq!(within_patches(Size::new(1800, 2400), 6000, 1536), Size::new(1056, 1408));
        assert_eq!(seen("gpt-4o", 1024, 1024), (765, Some((768, 768))));
        assert_eq!(seen("gpt-4o", 2048, 4096), (1105, Some((768, 1536))));
        assert_eq!(of("gpt-4o", Some("low"), 4096, 8192).most_tokens, 85);
        assert_eq!(seen("gpt-5-2025-08-07", 512, 512), (70 + 140, None));
    }

    #[test]
    fn openais_patch_budget_follows_model_and_detail() {
        // 45 × 29 patches, and 120 × 68.
        assert_eq!(of("gpt-5.4", None, 1440, 900).least_tokens, 1305);
        assert_eq!(seen("gpt-5.6-luna", 1440, 900), (1566, None));
        assert_eq!(seen("gpt-5.6-sol", 3840, 2160), (9792, None));
        assert_eq!(seen("gpt-6.2-astra", 3840, 2160), (9792, None));
        assert_eq!(seen("us.openai.gpt-6-luna", 1440, 900), (1566, None));
        assert_eq!(seen("gpt-5.4", 3840, 2160).1, Some((2048, 1152)));
        assert_eq!(of("gpt-5.4", Some("original"), 3840, 2160).shrunk_to, None);
        assert_eq!(of("gpt-5.6-sol", Some("low"), 1440, 900).shrunk_to, Some(Size::new(512, 320)));
    }

    #[test]
    fn googles_worked_examples() {
        assert_eq!(seen("gemini-3.6-flash", 1440, 900), (1120, None));
        assert_eq!(of("gemini-3.1-pro-preview", Some("low"), 1440, 900).most_tokens, 280);
        assert_eq!(seen("gemini-4-neon", 1440, 900), (1120, None));
        assert_eq!(seen("gemini-2.5-flash", 384, 384), (258, None));
        assert_eq!(seen("gemini-2.5-flash", 960, 540), ((6 + 1) * 258, None));
    }

    #[test]
    fn qwen_counts_the_patches_of_its_resize() {
        assert_eq!(seen("Qwen/Qwen2.5-VL-7B-Instruct", 1440, 900), (51 * 32, None));
    }

    #[test]
    fn an_unknown_model_is_given_the_costliest_rule() {
        for (width, height) in [(1, 1), (390, 844), (1440, 900), (3840, 2160), (9000, 20)] {
            let unknown = of("grok-4.5", None, width, height);
            assert!(!unknown.known);
            for model in ["claude-opus-5", "gpt-5.6-sol", "gpt-4o", "gemini-3.6-flash", "gemini-2.5-pro"] {
                let known = of(model, None, width, height);
                assert!(
                    unknown.least_tokens <= known.least_tokens && known.most_tokens <= unknown.most_tokens
                );
            }
        }
        let named = toml::from_str::<Route>("image_rule = 'gemini'").unwrap();
        assert_eq!(cost(&named, Size::new(1440, 900), 0).most_tokens, 1120);
    }

    #[test]
    fn limits_are_named() {
        assert!(of("claude-opus-5", None, 8001, 600).over_limit.unwrap().contains("8,000"));
        assert_eq!(of("claude-opus-5", None, 8000, 600).over_limit, None);
        assert!(of("gpt-5.6-sol", None, 7680, 4320).over_limit.unwrap().contains("30,000"));
        assert_eq!(of("gpt-5.6-sol", Some("high"), 7680, 4320).over_limit, None);
        let claude = toml::from_str::<Route>("model = 'claude-opus-5'").unwrap();
        assert!(cost(&claude, Size::new(4000, 3000), 8_000_000).over_limit.unwrap().contains("10 MB"));
    }
}
