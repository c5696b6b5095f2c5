//! What a plan would send and cost, as a range and a likely sum: by rule, or from what earlier answers took.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use serde::Serialize;

use super::answerer::{Answerer, Extremes};
use super::prospect::Counted;
use super::tokens::{Measured, Range, Tokens, today};
use super::{Plan, RoutePlan, turns};
use crate::corpus::Corpus;
use crate::geometry::Size;
use crate::journal::{History, Run};
use crate::money::{Usage, Usd};
use crate::protocol::{self, Protocol, Sent};
use crate::route::{Route, image_rule};
use crate::schedule::{Demand, trials_bought};
use crate::strategy::{self, Next};
use crate::track::Case;

/// The shortest valid answer.
const LEAST_OUTPUT_TOKENS: u64 = 5;
/// A short answer and a little reasoning. It was chosen to suit the published pilot's nine bills.
const LIKELY_OUTPUT_TOKENS: u64 = 120;
/// A guess: no hosted model's tasks have been measured.
const LIKELY_STEPS: u64 = 8;
/// A price that was looked up longer ago than this is out of date.
const PRICE_KEEPS_DAYS: i64 = 180;

/// The input and the output tokens of one trial, and the likely count of each.
type InAndOut = (Range<u64>, Range<u64>, [u64; 2]);

/// What one route has left to send.
#[derive(Serialize)]
pub struct Estimate {
    pub route: String,
    /// In a suite: the corpus's label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corpus: Option<String>,
    pub planned: usize,
    pub trials_left: usize,
    pub failed: usize,
    pub input_tokens: Range<u64>,
    pub output_tokens: Range<u64>,
    /// Unknown without a price.
    pub cost_usd: Option<Range<Usd>>,
    pub likely_cost_usd: Option<Usd>,
    /// How many of the trials left the budget is likely to buy. Unknown without a budget or a price.
    pub likely_trials: Option<usize>,
    /// Some track's tokens come from earlier answers.
    pub measured: bool,
    /// Some track's tokens come from the maker's rule and the output limit.
    pub by_rule: bool,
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
        let shape = |route: &Route| Sent { prompt: None, system: None, ..route.without_secrets().sent };
        let mut history = History::of(&other.dir, &other.info)?;
        for row in other.rows.iter().filter(|row| !other.info.routes[row.route].settings.has_strategy()) {
            let (theirs, mut measured) = (&other.info.routes[row.route].settings, Measured::default());
            for (_, trial) in other.trials(row) {
                if let Next::Done(answer, _) = strategy::of(row.track).next(&history.take(&trial), theirs) {
                    measured.add(&answer);
                }
            }
            for plan in self
                .routes
                .iter_mut()
                .chain(&mut self.helpers)
                .filter(|plan| shape(&plan.route) == shape(theirs))
            {
                let own = plan.measured.entry(row.track).or_default();
                if own.input.is_none() {
                    *own = measured;
                }
            }
        }
        Ok(())
    }

    pub fn estimates(&self) -> Result<Vec<Estimate>> {
        let (mut file_sizes, mut counted) = (HashMap::new(), Counted::default());
        self.routes.iter().map(|plan| self.estimate(plan, &mut file_sizes, &mut counted)).collect()
    }

    /// Shares out the budget among the routes that `will_run`.
    pub fn share_budget(&self, estimates: &mut [Estimate], will_run: impl Fn(&Route) -> bool) {
        let Some(cap) = self.cap() else { return };
        let demand = |own: &RoutePlan, estimate: &Estimate| {
            // A server on this machine is presumed free.
            let cost = estimate.likely_cost_usd.or((!own.route.is_paid()).then_some(Usd::ZERO))?;
            let worst = turns::worst_cost(own, self).unwrap_or_default().to_f64();
            Some(Demand {
                planned: own.planned,
                left: own.left,
                likely: cost.to_f64() / own.left.max(1) as f64,
                worst,
            })
        };
        let running = self.routes.iter().zip(estimates).filter(|(own, _)| will_run(&own.route));
        let (demands, estimates): (Vec<_>, Vec<_>) =
            running.filter_map(|(own, estimate)| Some((demand(own, estimate)?, estimate))).unzip();
        let bought = trials_bought(cap.to_f64(), self.spent.to_f64(), &demands);
        estimates
            .into_iter()
            .zip(bought)
            .for_each(|(estimate, trials)| estimate.likely_trials = Some(trials));
    }

    fn estimate<'a>(
        &'a self,
        plan: &RoutePlan,
        file_sizes: &mut HashMap<&'a str, u64>,
        counted: &mut Counted,
    ) -> Result<Estimate> {
        let (route, corpus) = (&plan.route, &self.run.corpus);
        let mut estimate = Estimate {
            route: plan.name.clone(),
            corpus: self.run.info.suite.as_ref().map(|suite| suite.label.clone()),
            planned: plan.planned,
            trials_left: plan.left,
            failed: plan.failed,
            input_tokens: Range::default(),
            output_tokens: Range::default(),
            cost_usd: Some(Range::default()),
            likely_cost_usd: Some(Usd::ZERO),
            likely_trials: None,
            measured: false,
            by_rule: false,
            notes: Vec::new(),
        };
        if route.has_strategy() {
            return self.estimate_steps(plan, estimate, counted);
        }
        let Some(wire) = route.sent.protocol else { return Ok(estimate) };
        let mut largest_files: BTreeMap<Size, u64> = BTreeMap::new();
        let mut likely = Usage::default();
        for due in &plan.due {
            let case = &corpus.cases[due.index(&self.run)];
            for path in case.pictures() {
                let screen = corpus.manifest.screens[path].size();
                let size = route.sent.size_of(screen);
                if !file_sizes.contains_key(path) {
                    file_sizes.insert(path, corpus.read_screen(path)?.len() as u64);
                }
                let largest = largest_files.entry(size).or_default();
                *largest = (file_sizes[path] * size.pixels() / screen.pixels()).max(*largest);
            }
            let measured = plan
                .measured
                .get(&case.track)
                .and_then(|seen| Some((seen.input?, seen.output?, seen.means())));
            estimate.measured |= measured.is_some();
            estimate.by_rule |= measured.is_none();
            let (input, output, [likely_input, likely_output]) = match measured {
                Some(measured) => measured,
                None => by_rule(route, wire, plan.answerers[&case.track].extremes(case, corpus)?)?,
            };
            let add = |total: u64, each: u64| total.saturating_add(each.saturating_mul(due.trials.into()));
            (likely.input, likely.output) =
                (add(likely.input, likely_input), add(likely.output, likely_output));
            for (total, range) in [(&mut estimate.input_tokens, input), (&mut estimate.output_tokens, output)]
            {
                *total = Range { low: add(total.low, range.low), high: add(total.high, range.high) };
            }
        }
        let (input, output) = (estimate.input_tokens, estimate.output_tokens);
        estimate.cost_usd = route.price_on(today()).map(|price| Range {
            low: price.cost(&Usage { input: input.low, output: output.low, ..Usage::default() }),
            high: price.worst_cost(input.high, output.high),
        });
        estimate.likely_cost_usd = route.price_on(today()).map(|price| price.cost(&likely));
        estimate.notes = image_notes(route, &largest_files).into_iter().chain(price_notes(route)).collect();
        Ok(estimate)
    }

    /// Each step has its own route's tokens and price.
    fn estimate_steps(
        &self,
        plan: &RoutePlan,
        mut estimate: Estimate,
        counted: &mut Counted,
    ) -> Result<Estimate> {
        let mut notes = BTreeSet::new();
        for ((case, leaf, index), [fewest, agreeing, most]) in self.requests_left(plan, counted)? {
            let (case, Some(member)) = (&self.run.corpus.cases[case], self.member(index)) else { continue };
            let (route, Some(wire)) = (&member.route, member.route.sent.protocol) else { continue };
            let seen = [member.measured.get(&case.track), plan.of_steps.get(&(index, case.track))];
            let measured =
                seen.into_iter().flatten().find_map(|seen| Some((seen.input?, seen.output?, seen.means())));
            estimate.measured |= measured.is_some();
            estimate.by_rule |= measured.is_none();
            let answerer = &plan.answerers[&case.track].leaves()[leaf];
            let (input, output, [likely_input, likely_output]) = match measured {
                Some(measured) => measured,
                None => by_rule(route, wire, answerer.extremes(case, &self.run.corpus)?)?,
            };
            let most = most.max(agreeing);
            for (total, each) in [(&mut estimate.input_tokens, input), (&mut estimate.output_tokens, output)]
            {
                total.low = total.low.saturating_add(each.low.saturating_mul(fewest));
                total.high = total.high.saturating_add(each.high.saturating_mul(most));
            }
            let price = route.price_in(member.usual_tier, today());
            let cost = |input, output, times, of| {
                price.as_ref()?.cost(&Usage { input, output, ..Usage::default() }).scaled(times, of)
            };
            let sum = |total: Option<Usd>, more: Option<Usd>| Some(total? + more?);
            let worst =
                price.as_ref().and_then(|price| price.worst_cost(input.high, output.high).scaled(most, 1));
            let low = sum(estimate.cost_usd.map(|cost| cost.low), cost(input.low, output.low, fewest, 1));
            let high = sum(estimate.cost_usd.map(|cost| cost.high), worst);
            estimate.cost_usd = low.zip(high).map(|(low, high)| Range { low, high });
            estimate.likely_cost_usd =
                sum(estimate.likely_cost_usd, cost(likely_input, likely_output, agreeing + most, 2));
            notes.extend(
                price_notes(route).into_iter().map(|note| format!("its steps ask {}: {note}", member.name)),
            );
            if most > agreeing && plan.route.cascade.is_some() {
                notes.insert("the likely cost supposes that the cheap routes disagree on half of what they have not answered".into());
            }
        }
        if plan.left > 0 {
            notes.insert("steps that another route has asked, or is to ask, are not counted again".into());
        }
        Ok(Estimate { notes: notes.into_iter().collect(), ..estimate })
    }
}

/// Of one trial, by rule.
pub(super) fn likely_cost(
    route: &Route,
    answerer: &dyn Answerer,
    case: &Case,
    corpus: &Corpus,
) -> Option<Usd> {
    let price = route.price_on(today())?;
    let (_, _, [input, output]) =
        by_rule(route, route.sent.protocol?, answerer.extremes(case, corpus).ok()?).ok()?;
    Some(price.cost(&Usage { input, output, ..Usage::default() }))
}

/// From one request with the shortest answer, to the most that the budget would reserve for all.
fn by_rule(route: &Route, wire: Protocol, extremes: Option<Extremes>) -> Result<InAndOut> {
    let Some(Extremes { smallest, largest, most_requests }) = extremes else {
        return Ok(InAndOut::default());
    };
    let tokens = |request| {
        anyhow::Ok(Tokens::of(route, request, &protocol::encode(wire, &route.sent, None, request)?))
    };
    let Tokens { least, likely, most, .. } = tokens(&largest)?;
    // A task's requests grow, and most stay far below the largest.
    let (least, likely) = (smallest.as_ref().map(tokens).transpose()?)
        .map_or((least, likely), |first| (first.least, (first.likely * likely).isqrt()));
    let likely = [likely.max(least), LIKELY_OUTPUT_TOKENS.min(route.most_output_tokens())];
    Ok((
        Range { low: least, high: most * most_requests },
        Range { low: LEAST_OUTPUT_TOKENS, high: route.most_output_tokens() * most_requests },
        likely.map(|tokens| tokens * most_requests.min(LIKELY_STEPS)),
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
                "how it counts image tokens is unknown, so the range is wide; set `image_rule` to narrow it"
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
    let today = today();
    let Some(price) = route.billed.price.on(today) else {
        return vec!["its price is unknown; give it `price`, or add --price IN/OUT".into()];
    };
    let days_until = |day: jiff::civil::Date| day.duration_since(today).as_hours() / 24;
    let stale = price.as_of.filter(|day| -days_until(day.0) > PRICE_KEEPS_DAYS);
    let change = route
        .billed
        .price
        .0
        .iter()
        .filter_map(|price| price.from)
        .filter(|day| (1..=30).contains(&days_until(day.0)))
        .min();
    let stale = stale.map(|day| format!("its price is from {} and may be out of date", day.0));
    stale.into_iter().chain(change.map(|day| format!("its price changes on {}", day.0))).collect()
}
