//! How many tokens a request may take: the worst case for the budget, and a range for `bench plan`.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use bytes::Bytes;
use jiff::tz::Offset;
use serde::Serialize;

use super::plan::price_today;
use super::{Plan, Work, identity};
use crate::agent::Briefing;
use crate::corpus::TrackName;
use crate::geometry::Size;
use crate::journal::{History, Run};
use crate::money::{Usage, Usd};
use crate::protocol::{self, Encoded, Image, Message, Part, Request};
use crate::route::{Protocol, Route, image_rule};

/// What a provider may add around a request: its chat template, and its own words on the schema.
const OVERHEAD_TOKENS: u64 = 700;
/// The shortest valid answer.
const LEAST_OUTPUT_TOKENS: u64 = 5;
/// A price that was looked up longer ago than this is out of date.
const PRICE_KEEPS_DAYS: i64 = 180;

/// Bounds on one request's input.
pub struct Tokens {
    least: u64,
    /// Below this the images cannot have been counted.
    too_few: u64,
    most: u64,
}

impl Tokens {
    /// No tokenizer makes more tokens than there are bytes, and English takes under six to a token.
    pub fn of(route: &Route, request: &Request, encoded: &Encoded) -> Self {
        let (mut image_bytes, mut text_bytes, mut least_images, mut most_images) = (0, 0, 0, 0);
        let parts = request.messages.iter().flat_map(|message| match message {
            Message::User(parts) | Message::ToolResult { parts, .. } => &parts[..],
            Message::Assistant(_) => &[],
        });
        for part in parts {
            match part {
                Part::Text(text) => text_bytes += text.len() as u64,
                Part::Image(image) => {
                    let cost = image_rule::cost(route, image.size, image.base64.len() as u64 / 4 * 3);
                    image_bytes += image.base64.len() as u64;
                    least_images += cost.least_tokens;
                    most_images += cost.most_tokens;
                }
            }
        }
        let body_bytes: u64 = encoded.body.iter().map(|piece| piece.len() as u64).sum();
        // The tool's description is Anthropic's to write, and is not in the body.
        let hidden = if request.display.is_some() { 3 * OVERHEAD_TOKENS } else { 0 };
        Self {
            least: text_bytes / 6 + least_images,
            too_few: if least_images == 0 { 0 } else { text_bytes / 4 + least_images / 2 },
            most: body_bytes.saturating_sub(image_bytes) + OVERHEAD_TOKENS + hidden + most_images,
        }
    }

    pub fn is_too_few(&self, input: u64) -> bool {
        input < self.too_few
    }

    /// At today's price or tomorrow's, whichever is dearer, since midnight may come first.
    pub fn worst_cost(&self, route: &Route) -> Option<Usd> {
        let today = Offset::UTC.to_datetime(jiff::Timestamp::now()).date();
        let prices =
            [today, today.tomorrow().unwrap_or(today)].into_iter().filter_map(|day| route.price.on(day));
        prices.map(|price| price.worst_cost(self.most, route.most_output_tokens())).max()
    }
}

/// The least and the most tokens that a row's answered trials took.
#[derive(Default)]
pub struct Measured {
    input: Option<Range<u64>>,
    output: Option<Range<u64>>,
}

impl Measured {
    pub fn add(&mut self, usage: &Usage) {
        for (range, count) in [(&mut self.input, usage.all_input()), (&mut self.output, usage.output)] {
            *range = Some(range.map_or(Range { low: count, high: count }, |range| Range {
                low: range.low.min(count),
                high: range.high.max(count),
            }));
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Range<T> {
    pub low: T,
    pub high: T,
}

/// What one route has left to send.
#[derive(Serialize)]
pub struct Estimate {
    pub route: String,
    pub planned: usize,
    pub trials_left: usize,
    pub failed: usize,
    pub input_tokens: Range<u64>,
    pub output_tokens: Range<u64>,
    /// Unknown without a price.
    pub cost_usd: Option<Range<Usd>>,
    /// The tokens come from earlier answers, and not from the maker's rule.
    pub measured: bool,
    pub notes: Vec<String>,
}

impl Plan {
    /// Takes measured usage from another run, for the rows that have none yet, where the model,
    /// its settings and the sizes of the screens are the same.
    pub fn learn_from(&mut self, other: &Run) -> Result<()> {
        let sizes = |run: &Run| {
            run.corpus.manifest.screens.values().map(|screen| screen.size()).collect::<BTreeSet<Size>>()
        };
        if sizes(&self.run).last() != sizes(other).last() {
            return Ok(());
        }
        let mut history = History::read(&other.dir)?;
        for row in &other.rows {
            let theirs = &other.info.routes[row.route].settings;
            let shape = |route: &Route| {
                (
                    identity::of_settings(route, &serde_json::Value::Null),
                    route.max_image_side,
                    route.max_image_pixels,
                )
            };
            let usages: Vec<Usage> = other
                .trials(row)
                .filter_map(|(_, trial)| history.take(&trial).answer(theirs)?.0.usage)
                .collect();
            for work in self
                .work
                .iter_mut()
                .filter(|work| shape(&work.route) == shape(theirs) && !work.measured.contains_key(&row.track))
            {
                usages.iter().for_each(|usage| work.measured.entry(row.track).or_default().add(usage));
            }
        }
        Ok(())
    }

    pub fn estimates(&self) -> Result<Vec<Estimate>> {
        let mut file_sizes = HashMap::new();
        self.work.iter().map(|work| self.estimate(work, &mut file_sizes)).collect()
    }

    fn estimate<'a>(&'a self, work: &Work, file_sizes: &mut HashMap<&'a str, u64>) -> Result<Estimate> {
        let (route, corpus) = (&work.route, &self.run.corpus);
        let mut estimate = Estimate {
            route: work.name.clone(),
            planned: work.planned,
            trials_left: work.todo.len(),
            failed: work.failed,
            input_tokens: Range::default(),
            output_tokens: Range::default(),
            cost_usd: Some(Range::default()),
            measured: false,
            notes: Vec::new(),
        };
        let Some(wire) = route.protocol else { return Ok(estimate) };
        let mut largest_files: BTreeMap<Size, u64> = BTreeMap::new();
        for todo in &work.todo {
            let case = &corpus.cases[todo.case];
            let screen = corpus.screen(case).size();
            let size = route.sent_size(screen);
            if !file_sizes.contains_key(&*case.screen) {
                file_sizes.insert(&case.screen, corpus.read_screen(&case.screen)?.len() as u64);
            }
            let largest = largest_files.entry(size).or_default();
            *largest = (file_sizes[&*case.screen] * size.pixels() / screen.pixels()).max(*largest);

            let (input, output) =
                match work.measured.get(&case.track).and_then(|measured| measured.input.zip(measured.output))
                {
                    Some(measured) => {
                        estimate.measured = true;
                        measured
                    }
                    None if case.track == TrackName::Task => of_task(route, wire, &work.briefing(case)?)?,
                    None => {
                        let prompt = &work.prompts[&case.track];
                        let request = prompt.request(
                            prompt.render(case.instruction.as_deref(), screen)?,
                            Image { base64: Bytes::new(), size },
                        );
                        let tokens =
                            Tokens::of(route, &request, &protocol::encode(wire, route, None, &request)?);
                        (
                            Range { low: tokens.least, high: tokens.most },
                            Range { low: LEAST_OUTPUT_TOKENS, high: route.most_output_tokens() },
                        )
                    }
                };
            for (total, range) in [(&mut estimate.input_tokens, input), (&mut estimate.output_tokens, output)]
            {
                *total = Range {
                    low: total.low.saturating_add(range.low),
                    high: total.high.saturating_add(range.high),
                };
            }
        }
        let (input, output) = (estimate.input_tokens, estimate.output_tokens);
        estimate.cost_usd = price_today(route).map(|price| Range {
            low: price.cost(&Usage { input: input.low, output: output.low, ..Usage::default() }),
            high: price.worst_cost(input.high, output.high),
        });
        estimate.notes = image_notes(route, &largest_files).into_iter().chain(price_notes(route)).collect();
        Ok(estimate)
    }
}

/// From one step, to the whole step budget with a full context in every step.
fn of_task(route: &Route, wire: Protocol, briefing: &Briefing) -> Result<(Range<u64>, Range<u64>)> {
    let tokens =
        |request| anyhow::Ok(Tokens::of(route, request, &protocol::encode(wire, route, None, request)?));
    let ([first, fullest], steps) = (&briefing.extremes(), u64::from(briefing.max_steps));
    Ok((
        Range { low: tokens(first)?.least, high: tokens(fullest)?.most * steps },
        Range { low: LEAST_OUTPUT_TOKENS, high: route.most_output_tokens() * steps },
    ))
}

fn image_notes(route: &Route, largest_files: &BTreeMap<Size, u64>) -> Vec<String> {
    let (mut shrunk, mut notes) = (Vec::new(), BTreeSet::new());
    for (&size, &bytes) in largest_files {
        let cost = image_rule::cost(route, size, bytes);
        shrunk.extend(cost.shrunk_to.map(|smaller| format!("{size} to {smaller}")));
        notes.extend(cost.over_limit.map(|limit| {
            format!("a screen of {size} is over the provider's limit ({limit}); set `max_image_side`")
        }));
        if !cost.known {
            notes.insert(
                "its image rule is unknown, so the range spans all known rules; `image_rule` names one"
                    .into(),
            );
        }
    }
    notes.extend(
        (!shrunk.is_empty())
            .then(|| format!("the provider will shrink {}", crate::error::some_of(&shrunk, 3))),
    );
    notes.into_iter().collect()
}

fn price_notes(route: &Route) -> Vec<String> {
    let today = Offset::UTC.to_datetime(jiff::Timestamp::now()).date();
    let Some(price) = route.price.on(today) else {
        return vec!["its price is unknown; give it `price`".into()];
    };
    let days_until = |day: jiff::civil::Date| day.duration_since(today).as_hours() / 24;
    let stale = price.as_of.filter(|day| -days_until(day.0) > PRICE_KEEPS_DAYS);
    let change = route
        .price
        .0
        .iter()
        .filter_map(|price| price.from)
        .filter(|day| (1..=30).contains(&days_until(day.0)))
        .min();
    let stale = stale.map(|day| format!("its price is from {} and may be out of date", day.0));
    stale.into_iter().chain(change.map(|day| format!("its price changes on {}", day.0))).collect()
}
