//! How many tokens a request may take, and so the worst case that the budget reserves.

use jiff::civil::Date;
use jiff::tz::Offset;
use serde::Serialize;

use crate::journal::Attempt;
use crate::money::{Usage, Usd};
use crate::protocol::{Encoded, Message, Part, Request};
use crate::route::{Route, image_rule};
use crate::strategy::Answer;

/// What a provider may add around a request: its chat template, and its own words on the schema.
const OVERHEAD_TOKENS: u64 = 700;
/// What xAI puts before each request to Grok 4.5 and later: 1,208 tokens, and 28 more with tools.
const GROK_PREAMBLE_TOKENS: u64 = 1236;

/// In UTC, as prices are dated.
pub fn today() -> Date {
    Offset::UTC.to_datetime(jiff::Timestamp::now()).date()
}

/// The tokens that a row's answered trials took.
#[derive(Clone, Copy, Default)]
pub struct Measured {
    pub input: Option<Range<u64>>,
    pub output: Option<Range<u64>>,
    sum: Usage,
    answers: u64,
}

impl Measured {
    /// A task's tokens vary too much to go by.
    pub fn add(&mut self, answer: &Answer<'_>) {
        let Answer::Reply(Attempt { usage: Some(usage), .. }) = answer else { return };
        (self.sum, self.answers) = (self.sum + *usage, self.answers + 1);
        for (range, count) in [(&mut self.input, usage.all_input()), (&mut self.output, usage.output)] {
            *range = Some(range.map_or(Range { low: count, high: count }, |range| Range {
                low: range.low.min(count),
                high: range.high.max(count),
            }));
        }
    }

    /// Of the input and the output.
    pub fn means(&self) -> [u64; 2] {
        [self.sum.all_input(), self.sum.output].map(|sum| sum.div_ceil(self.answers.max(1)))
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Range<T> {
    pub low: T,
    pub high: T,
}

/// Bounds on one request's input.
pub struct Tokens {
    pub least: u64,
    /// Below this the images cannot have been counted.
    too_few: u64,
    pub likely: u64,
    pub most: u64,
}

impl Tokens {
    /// No tokenizer makes more tokens than there are bytes, and English takes under six to a token.
    pub fn of(route: &Route, request: &Request, encoded: &Encoded) -> Self {
        let (mut image_bytes, mut text_bytes, mut least_images, mut most_images) = (0, 0, 0, 0);
        let mut likely_images = 0;
        for part in request.messages.iter().flat_map(Message::parts) {
            match part {
                Part::Text(text) => text_bytes += text.len() as u64,
                Part::Image(image) => {
                    let cost = image_rule::cost(route, image.size, image.base64.len() as u64 / 4 * 3);
                    image_bytes += image.base64.len() as u64;
                    least_images += cost.least_tokens;
                    likely_images += cost.likely_tokens(image.size);
                    most_images += cost.most_tokens;
                }
            }
        }
        let body_bytes: u64 = encoded.body.iter().map(|piece| piece.len() as u64).sum();
        // The tool's description is its maker's to write, and is not in the body.
        let hidden = if request.display.is_some() { 3 * OVERHEAD_TOKENS } else { 0 };
        let preamble = if route.bare_model().starts_with("grok-") { GROK_PREAMBLE_TOKENS } else { 0 };
        Self {
            least: text_bytes / 6 + least_images,
            too_few: if least_images == 0 { 0 } else { text_bytes / 4 + least_images / 2 },
            likely: body_bytes.saturating_sub(image_bytes) / 4 + likely_images,
            most: body_bytes.saturating_sub(image_bytes) + OVERHEAD_TOKENS + hidden + preamble + most_images,
        }
    }

    pub fn is_too_few(&self, input: u64) -> bool {
        input < self.too_few
    }

    /// At today's price or tomorrow's, whichever is dearer, since midnight may come first.
    pub fn worst_cost(&self, route: &Route) -> Option<Usd> {
        let today = today();
        let days = [today, today.tomorrow().unwrap_or(today)].into_iter();
        days.filter_map(|day| route.worst_cost_on(day, self.most, route.most_output_tokens())).max()
    }
}
