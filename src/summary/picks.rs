//! The answer that the terminal and the report open with: what `bench pick` says when given no need.

use schemars::JsonSchema;
use serde::Serialize;

use super::in_a_suite::InASuite;
use super::rank::ranked_scores;
use super::{Row, Sample, Standings, Unranked};
use crate::figure::{points, thousands};
use crate::money::Usd;
use crate::stats::{self, Estimate};
use crate::text::list;
use crate::track::{self, TrackName};

/// The model to use on a track.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Pick {
    pub track: TrackName,
    /// The cheapest model that no other is shown to beat; the most accurate, if no price is known.
    pub pick: Option<Offer>,
    /// Absent after a race, which does not look for it.
    pub most_accurate: Option<Offer>,
    /// One sentence on how sure that is, or on why no model is offered.
    pub certainty: String,
    /// Present if a model that is not ranked could change the answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unranked: Option<Unranked>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Offer {
    pub route: String,
    /// The primary metric, on the cases that the routes are compared on.
    pub figure: Estimate,
    /// The figure is from the cases that a race asked, and is no full score.
    pub raced: bool,
    /// On all cases, if those are a sample and this route has finished.
    pub full_figure: Option<Estimate>,
    pub cost_per_1000_usd: Option<Usd>,
    /// Present if that is not the standard tier's price, as in "batch price".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price_note: Option<String>,
    /// Present on a track whose question tests ask.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_a_suite: Option<InASuite>,
}

impl Offer {
    pub fn price(&self) -> String {
        price(self.cost_per_1000_usd, self.price_note.as_deref())
    }
}

pub(super) fn price(cost: Option<Usd>, note: Option<&str>) -> String {
    let note = note.map_or(String::new(), |note| format!(" ({note})"));
    cost.map_or("an unknown price".into(), |cost| cost.rounded() + &note)
}

impl Pick {
    /// `None` if the track has no model.
    pub(super) fn of(sample: &Sample<'_>, standings: Standings<'_>) -> Option<Self> {
        standings.all.iter().find(|row| !row.is_baseline())?;
        if let Some(race) = standings.race {
            let row = standings.all.iter().find(|row| Some(&row.route) == race.pick.as_ref());
            let pick = row.and_then(|row| {
                let (figure, cost_per_1000_usd) = (*row.primary()?, row.operations.cost_per_1000_usd);
                Some(Offer {
                    route: row.route.clone(),
                    figure,
                    full_figure: None,
                    cost_per_1000_usd,
                    raced: row.raced,
                    in_a_suite: InASuite::of(row),
                    price_note: row.price_note.clone(),
                })
            });
            return Some(Self {
                track: race.track,
                pick,
                most_accurate: None,
                certainty: race.certainty.clone(),
                unranked: None,
            });
        }
        let contenders: Vec<&Row> = standings.contenders().collect();
        let cost =
            |row: &&Row| (row.operations.cost_per_1000_usd.is_none(), row.operations.cost_per_1000_usd);
        let pick = contenders.iter().copied().min_by_key(cost);
        let figure = |row: &Row| row.standing().map(|figure| super::level(figure.value));
        let best =
            contenders.iter().copied().filter(|row| figure(row) == figure(contenders[0])).min_by_key(cost);
        let offer = |row: &Row| {
            let whole = standings.fullest(row);
            Some(Offer {
                route: row.route.clone(),
                figure: *row.standing()?,
                raced: false,
                in_a_suite: InASuite::of(row),
                price_note: row.price_note.clone(),
                full_figure: whole
                    .standing()
                    .copied()
                    .filter(|_| row.subset.is_some() && whole.has_finished()),
                cost_per_1000_usd: row.operations.cost_per_1000_usd,
            })
        };
        let unranked = Unranked::beside(standings, pick);
        let certainty = match pick.zip(best) {
            Some((pick, best)) => certainty(sample, standings, pick, best),
            None => why_none(standings).into(),
        };
        Some(Self {
            track: standings.track(),
            pick: pick.and_then(offer),
            most_accurate: best.and_then(offer),
            certainty,
            unranked,
        })
    }
}

fn why_none(standings: Standings<'_>) -> &'static str {
    let mut models = standings.compared().iter().filter(|row| !row.is_baseline());
    if standings.models().next().is_some() {
        "Each model is behind another on some of the cases. Finish the run to get a recommendation."
    } else if models.clone().any(|row| row.rank.is_some()) {
        "No ranked model is significantly better than chance."
    } else if models.clone().any(|row| row.admitted) {
        "No model has a score, because the score needs both positive and negative cases."
    } else if models.any(|row| row.retained > 0 && row.failed > 0) {
        "No model is ranked, since each has trials without an answer."
    } else {
        "No model has answered enough cases to be judged."
    }
}

fn certainty(sample: &Sample<'_>, standings: Standings<'_>, pick: &Row, best: &Row) -> String {
    let cases = |row: &Row| match standings.common.filter(|_| row.subset.is_some()) {
        Some(common) => common.in_words(),
        None => match row.trials(sample.scored).chunk_by(|a, b| a.case == b.case).count() {
            1 => "one case".into(),
            cases => format!("all {} cases", thousands(cases)),
        },
    };
    if pick.route != best.route {
        let fullest = [pick, best].map(|row| standings.fullest(row));
        let [pick, best] = if fullest.iter().all(|row| row.has_finished()) { fullest } else { [pick, best] };
        let classes = track::of(pick.track).primary().classes();
        let gap = stats::difference(&ranked_scores(sample, best), &ranked_scores(sample, pick), classes);
        let (cases, most) = (cases(pick), points(gap.map_or(1.0, |gap| gap.high.max(0.0))));
        let (pick, best) = (&pick.route, &best.route);
        return format!(
            "On {cases}, the gap is not significant: {pick} may be as good as {best}, or up to {most} worse."
        );
    }
    let cases = cases(pick);
    let others = || standings.ranked().filter(|row| !row.is_baseline() && row.route != pick.route);
    let is_beaten =
        |row: &&Row| [pick, standings.fullest(pick)].iter().any(|own| own.ahead_of.contains(&row.route));
    let (name, open) = (&pick.route, list(others().filter(|row| !is_beaten(row)).map(|row| &row.route)));
    match (others().count(), open.is_empty()) {
        (0, _) => {
            format!("No other model is ranked. The score of {name} is based on {cases}.")
        }
        (_, true) => {
            format!("On {cases}, {name} is significantly better than every other ranked model.")
        }
        (_, false) => format!(
            "On {cases}, {name} is not significantly better than {open}. More cases could change the order."
        ),
    }
}
