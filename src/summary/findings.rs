//! Says in sentences what the figures show. A route leads only if every paired test says so.

use schemars::JsonSchema;
use serde::Serialize;

use super::rank::{level, ranked_scores};
use super::{FAR_BEHIND, Finding, Row, Sample, Standings, Summary};
use crate::figure::{more_cases, one_decimal, points, short_percent, with_interval};
use crate::stats::{self, Estimate, FEW_SCENES, LEVEL};
use crate::text::list;
use crate::track::{self, TrackName};

/// From here up, a track has too little room left to tell routes apart.
const SATURATED: f64 = 0.95;
/// A common sample of fewer trials than this cannot show that.
const FEW_TRIALS: usize = 50;
/// A share of valid answers, or of repeated verdicts, below this is worth a sentence.
const LOW_SHARE: f64 = 0.9;

/// What a finding is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    /// One route is ahead of every other.
    Leader,
    TooClose,
    /// The figures are far apart, and the cases too few to prove it.
    TooFew,
    /// The routes are compared on the cases that all have answered.
    Sample,
    /// A gap shows between two rows alone, and not among many.
    Correction,
    /// Only one row is ranked.
    Alone,
    Saturated,
    Cost,
    Latency,
    Baseline,
    Validity,
    Stability,
    Incomplete,
    Race,
}

pub(super) fn findings(sample: &Sample<'_>, summary: &Summary) -> Vec<Finding> {
    let (mut findings, rows) = (Vec::new(), &summary.rows);
    if !rows.is_empty() && rows.iter().all(Row::is_baseline) {
        let text = "Only baselines ran, so these figures say nothing about any model.".into();
        findings.push(Finding { track: None, topic: Topic::Baseline, text });
    }
    for standings in summary.standings() {
        let of_race = |text: &String| Finding {
            track: Some(standings.track()),
            topic: Topic::Race,
            text: text.clone(),
        };
        findings.extend(standings.race.iter().flat_map(|race| &race.findings).map(of_race));
        if standings.all.iter().any(|row| row.raced) {
            findings.push(of_race(&"The race asked only the cases that it needed, so a raced route has no full score, and no route is ranked. To complete the table, repeat the command without --decide and its floors and limits. Nothing is asked twice.".into()));
            continue;
        }
        let table = TrackRows::of(standings);
        let sentences = [
            (Topic::Sample, standings.common.map(|common| common.sentence())),
            (table.headline_topic(), table.headline(sample)),
            (Topic::Correction, table.correction()),
            (Topic::Cost, table.cost()),
            (Topic::Latency, table.latency()),
            (Topic::Baseline, table.baseline()),
            (Topic::Validity, table.validity()),
            (Topic::Stability, table.stability()),
            (Topic::Incomplete, table.incomplete(true)),
            (Topic::Incomplete, table.incomplete(false)),
        ];
        let finding = |(topic, text): (Topic, Option<String>)| {
            Some(Finding { track: Some(table.track), topic, text: text? })
        };
        findings.extend(sentences.into_iter().filter_map(finding));
    }
    findings
}

/// A ranked row, and the figure that it is ranked on.
type Ranked<'a> = (&'a Row, &'a Estimate);

/// One track's rows.
struct TrackRows<'a> {
    track: TrackName,
    metric: String,
    standings: Standings<'a>,
    /// From the highest figure down.
    ranked: Vec<Ranked<'a>>,
    /// The first of them, and those that it cannot be told from.
    leaders: Vec<Ranked<'a>>,
}

impl<'a> TrackRows<'a> {
    fn of(standings: Standings<'a>) -> Self {
        let track = standings.track();
        let ranked: Vec<Ranked> = standings.ranked().filter_map(|row| Some((row, row.standing()?))).collect();
        let leaders =
            ranked.iter().filter(|(row, _)| !ranked[0].0.ahead_of.contains(&row.route)).copied().collect();
        Self { track, metric: track::of(track).primary().in_sentence(), standings, ranked, leaders }
    }

    fn headline_topic(&self) -> Topic {
        match self.leaders[..] {
            _ if self.ranked.len() == 1 => Topic::Alone,
            [_] => Topic::Leader,
            _ if self.saturated().len() > 1 => Topic::Saturated,
            [(_, top), .., (_, last)] if level(top.value - last.value) > level(FAR_BEHIND) => Topic::TooFew,
            _ => Topic::TooClose,
        }
    }

    fn headline(&self, sample: &Sample<'_>) -> Option<String> {
        let Self { track, metric, .. } = self;
        let &(top, figure) = self.ranked.first()?;
        let (name, figure) = (top.label(), with_interval(figure));
        Some(match self.headline_topic() {
            Topic::Alone => {
                format!("On the {track} track, {name} has a {metric} of {figure}. No other route is ranked.")
            }
            Topic::Leader => {
                let next = short_percent(self.ranked[1].1.value);
                format!(
                    "On the {track} track, {name} leads with a {metric} of {figure}. The next best has {next}."
                )
            }
            Topic::Saturated => self.saturation(),
            _ => self.close_call(sample),
        })
    }

    fn close_call(&self, sample: &Sample<'_>) -> String {
        let Self { track, metric, leaders, .. } = self;
        let (top, highest) = leaders[0];
        let opening = match self.headline_topic() {
            Topic::TooFew => format!("The {track} track has too few cases to rank {}", names(leaders)),
            _ => format!("The {track} track is too close to call between {}", names(leaders)),
        };
        let lower = leaders.iter().filter(|(_, figure)| level(figure.value) < level(highest.value));
        let Some((next, lower)) = lower.min_by_key(|(row, _)| row.is_baseline()) else {
            return format!("{opening}: they tie with a {metric} of {}.", short_percent(highest.value));
        };
        let (from, to) = (short_percent(leaders[leaders.len() - 1].1.value), short_percent(highest.value));
        let mut text = format!("{opening}: their {metric} runs from {from} to {to}.");
        let comparisons = self.ranked.len() * (self.ranked.len() - 1) / 2;
        let classes = track::of(*track).primary().classes();
        let difference =
            stats::difference(&ranked_scores(sample, top), &ranked_scores(sample, next), classes);
        if let Some(more) =
            difference.and_then(|difference| difference.more_cases_to_settle(LEVEL / comparisons as f64))
        {
            let (more, gap) = (more_cases(more), points(highest.value - lower.value));
            let (top, next) = (top.label(), next.label());
            let scenes = if self.standings.common.is_some() { "" } else { " on new scenes" };
            text += &format!(
                " About {more}{scenes} would separate {top} from {next}, if their gap of {gap} is real."
            );
        }
        text
    }

    fn saturated(&self) -> Vec<Ranked<'a>> {
        let has_enough = |row: &Row| {
            row.scenes.len() >= FEW_SCENES && (row.subset.is_none() || row.retained >= FEW_TRIALS)
        };
        let is_high = |&(row, figure): &Ranked| has_enough(row) && level(figure.value) >= level(SATURATED);
        self.leaders.iter().copied().filter(is_high).collect()
    }

    fn saturation(&self) -> String {
        let (high, track, mark) = (self.saturated(), self.track, short_percent(SATURATED));
        let mut text = format!(
            "The {track} track is saturated: {} reach {mark} or more. To separate them, add harder cases rather than more of the same.",
            names(&high)
        );
        let mut others = self.leaders.clone();
        others.retain(|(_, figure)| level(figure.value) < level(SATURATED));
        if !others.is_empty() {
            text +=
                &format!(" There are too few cases to show that they are better than {}.", names(&others));
        }
        text
    }

    /// Of the highest pair of models that has one.
    fn correction(&self) -> Option<String> {
        let mut pairs =
            self.models().flat_map(|(upper, _)| self.models().map(move |(lower, _)| (upper, lower)));
        pairs.find_map(|(upper, lower)| self.standings.correction(upper, lower))
    }

    /// Where accuracy does not decide, price may.
    fn cost(&self) -> Option<String> {
        let models: Vec<&Row> = self.standings.contenders().collect();
        let costs: Vec<_> =
            models.iter().filter_map(|&row| Some((row, row.operations.cost_per_1000_usd?))).collect();
        let [(cheapest, least), (dearest, most)] = least_and_most(&costs)?;
        let known = if costs.len() < models.len() { " and have a known cost" } else { "" };
        Some(format!(
            "Among the models that may be the best on the {} track{known}, 1,000 cases cost from {} ({cheapest}) to {} ({dearest}).",
            self.track,
            least.rounded(),
            most.rounded()
        ))
    }

    fn latency(&self) -> Option<String> {
        let tenths = |row: &'a Row| Some((row, (row.operations.latency_median_s? * 10.0).round() as u64));
        let [(quickest, least), (slowest, most)] =
            least_and_most(&self.models().filter_map(|(row, _)| tenths(row)).collect::<Vec<_>>())?;
        (most >= 2 * least.max(1)).then(|| {
            let [least, most] = [least, most].map(|tenths| one_decimal(tenths as f64 / 10.0));
            format!("On the {} track, the median answer takes from {least} s ({quickest}) to {most} s ({slowest}).", self.track)
        })
    }

    fn baseline(&self) -> Option<String> {
        let (baseline, bar) = self.ranked.iter().find(|(row, _)| row.is_baseline())?;
        let below: Vec<Ranked> =
            self.models().filter(|(_, figure)| level(figure.value) <= level(bar.value)).collect();
        (!below.is_empty()).then(|| {
            let (track, names, bar) = (self.track, names(&below), short_percent(bar.value));
            format!(
                "On the {track} track, {names} scored no higher than the baseline {}, which has {bar}.",
                baseline.route
            )
        })
    }

    fn validity(&self) -> Option<String> {
        let (name, track) = (self.track, track::of(self.track));
        let validity = track.metric(|metric| metric.role == track::Role::Validity)?;
        let low_shares = self.low_shares(|row| Some(row.metrics.get(validity.name)?.value))?;
        if track.uses_browser {
            return Some(format!(
                "On the {name} track, many trials lost steps to replies that were not actions. The share of trials without such a reply is {low_shares}."
            ));
        }
        Some(format!(
            "On the {name} track, many answers were not valid, and count as wrong. The share of valid answers is {low_shares}."
        ))
    }

    fn stability(&self) -> Option<String> {
        let low_shares = self.low_shares(|row| Some(row.stability.as_ref()?.same_verdict))?;
        Some(format!(
            "On the {} track, asking again often changes the verdict. The agreement between two repeats is {low_shares}.",
            self.track
        ))
    }

    fn incomplete(&self, ranked: bool) -> Option<String> {
        let rows = self.standings.compared().iter().filter(|row| row.rank.is_some() == ranked);
        let rows = rows.chain(self.standings.left_out().filter(|_| !ranked)).filter(|row| !row.comparable);
        let gaps = list(
            rows.map(|row| format!("{} ({} of {})", row.label(), row.planned - row.retained, row.planned)),
        );
        let outcome = if ranked {
            "Those trials count as wrong in the ranking"
        } else {
            "An incomplete route is not ranked"
        };
        let track = self.track;
        (!gaps.is_empty())
            .then(|| format!("On the {track} track, some trials have no answer for {gaps}. {outcome}."))
    }

    fn models(&self) -> impl Iterator<Item = Ranked<'a>> {
        self.ranked.iter().copied().filter(|(row, _)| !row.is_baseline())
    }

    /// "50% for a and 75% for b", if any model's share is low.
    fn low_shares(&self, share: impl Fn(&Row) -> Option<f64>) -> Option<String> {
        let shares = self
            .standings
            .all
            .iter()
            .filter(|row| !row.is_baseline())
            .filter_map(|row| Some((row, share(row)?)));
        let low = shares.filter(|&(_, share)| level(share) < level(LOW_SHARE));
        Some(list(low.map(|(row, share)| format!("{} for {}", short_percent(share), row.route))))
            .filter(|text| !text.is_empty())
    }
}

fn names(rows: &[Ranked<'_>]) -> String {
    list(rows.iter().map(|(row, _)| row.label()))
}

/// The least and the greatest value, each with every route that has it; nothing if they are equal.
fn least_and_most<T: Copy + Ord>(values: &[(&Row, T)]) -> Option<[(String, T); 2]> {
    let all = || values.iter().map(|&(_, value)| value);
    let (least, most) = (all().min()?, all().max()?);
    let holders =
        |end: T| list(values.iter().filter(|&&(_, value)| value == end).map(|(row, _)| row.label()));
    (least < most).then(|| [least, most].map(|end| (holders(end), end)))
}
