//! Is one route really better than another, or one run than an earlier one?

use anyhow::Result;
use serde::Serialize;

use super::pairing::{Flip, Pairing, Side};
pub use super::setup::SetupChange;
use super::{COMPLETE_THE_RACE, Evidence, setup, unanswered};
use crate::error::hinted;
use crate::figure::{more_cases, p_value, points};
use crate::stats::{self, Difference, Estimate, LEVEL};
use crate::summary::{Common, FAR_BEHIND, Kind, Row, Standings, level};
use crate::text::count;
use crate::track::{self, TrackName};

/// A run, or one of its routes.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub evidence: &'a Evidence,
    pub route: Option<&'a str>,
}

/// Two rows of one track.
#[derive(Debug, Serialize)]
pub struct Comparison {
    pub track: TrackName,
    pub metric: &'static str,
    pub a: Compared,
    pub b: Compared,
    /// `b` less `a`. Unknown if they have no answered case of some class in common.
    pub difference: Option<Difference>,
    /// Corrected for the other comparisons on this track.
    pub p_corrected: Option<f64>,
    pub outcome: Conclusion,
    pub more_cases_to_settle: Option<usize>,
    /// How far asking again moves the difference, 19 times out of 20. Known for one route with repeats.
    pub repeat_noise: Option<f64>,
    pub beyond_repeat_noise: Option<bool>,
    /// The outcome in sentences, then what else a reader should know.
    pub findings: Vec<String>,
    pub flips: Vec<Flip>,
    pub setup: Vec<SetupChange>,
}

#[derive(Debug, Serialize)]
pub struct Compared {
    pub run: String,
    pub date: String,
    pub route: String,
    pub kind: Kind,
    #[serde(skip)]
    pub label: String,
    /// On the cases that both answered.
    pub figure: Option<Estimate>,
    /// A race left the row unfinished, so the figure is not a full score.
    pub raced: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    AIsBetter,
    BIsBetter,
    TooCloseToCall,
    NotComparable,
}

/// Every track that the two have in common, or those in `tracks`.
pub fn compare(a: Subject<'_>, b: Subject<'_>, tracks: &[TrackName]) -> Result<Vec<Comparison>> {
    let routes = route_pairs(a, b)?;
    for &track in tracks {
        a.evidence.check_track(track)?;
        b.evidence.check_track(track)?;
    }
    let mut comparisons = Vec::new();
    let is_wanted = |track: &TrackName| tracks.is_empty() || tracks.contains(track);
    for track in a.evidence.summary.tracks().map(|(track, _)| track).filter(is_wanted) {
        let sides = routes.iter().filter_map(|&(route_a, route_b)| {
            let (row_a, row_b) = (a.evidence.row(route_a, track)?, b.evidence.row(route_b, track)?);
            let [row_a, row_b] =
                on_common_cases(a.evidence, b.evidence, [row_a, row_b]).unwrap_or([row_a, row_b]);
            Some([Side { evidence: a.evidence, row: row_a }, Side { evidence: b.evidence, row: row_b }])
        });
        let pairings: Vec<_> = sides.map(|[a, b]| ([a, b], Pairing::of(a, b, None))).collect();
        let test = |pairing: &Pairing| pairing.difference().map_or(1.0, |found| found.p_value);
        let p_values: Vec<f64> = pairings.iter().map(|(_, pairing)| test(pairing)).collect();
        for ((sides, pairing), p_corrected) in pairings.into_iter().zip(stats::corrected(&p_values)) {
            comparisons.push(Comparison::of(sides, pairing, p_corrected, p_values.len()));
        }
    }
    if comparisons.iter().all(|comparison| comparison.difference.is_none()) {
        if comparisons.iter().any(|comparison| comparison.a.raced || comparison.b.raced) {
            let problem = "a race left the two with too few answered cases in common to be compared";
            return Err(hinted(problem, COMPLETE_THE_RACE));
        }
        return Err(hinted(
            "the two have too few answered cases in common to be compared",
            "run both on the same corpus and track: a case must have the same id, screen, question and truth, and presence and defects need cases of both classes",
        ));
    }
    Ok(comparisons)
}

/// Two rows of one run that ended early are compared on its sample, unless both have finished.
fn on_common_cases<'a>(a: &'a Evidence, b: &Evidence, rows: [&Row; 2]) -> Option<[&'a Row; 2]> {
    let is_needed = std::ptr::eq(a, b) && !rows.iter().all(|row| row.has_finished());
    let common = a.standings(rows[0].track).ok()?.common.filter(|_| is_needed)?;
    let [first, second] = rows.map(|row| common.rows.iter().find(|own| own.index == row.index));
    Some([first?, second?])
}

/// For two rows of one run: findings on the correction for its other rows, and on its common sample.
fn among_others([a, b]: [Side<'_>; 2]) -> Vec<String> {
    let standings = a.evidence.standings(a.row.track).ok().filter(|_| std::ptr::eq(a.evidence, b.evidence));
    let Some(standings) = standings else { return Vec::new() };
    let standings = Standings { common: standings.common.filter(|_| a.row.subset.is_some()), ..standings };
    let correction = standings.correction(a.row, b.row).or_else(|| standings.correction(b.row, a.row));
    correction.into_iter().chain(standings.common.map(Common::sentence)).collect()
}

/// A route that is not named is the other's namesake, or else its run's only model.
fn route_pairs<'a>(a: Subject<'a>, b: Subject<'a>) -> Result<Vec<(&'a str, &'a str)>> {
    for subject in [a, b] {
        subject.route.map_or(Ok(()), |route| subject.evidence.check_route(route))?;
    }
    let namesake = |subject: Subject<'a>, route: &str| subject.evidence.routes().find(|&own| own == route);
    let partner =
        |subject: Subject<'a>, route: &str| namesake(subject, route).or(subject.evidence.only_route());
    let pairs: Vec<(&str, &str)> = match (a.route, b.route) {
        (Some(route_a), Some(route_b)) => vec![(route_a, route_b)],
        (Some(route), None) => Vec::from_iter(partner(b, route).map(|other| (route, other))),
        (None, Some(route)) => Vec::from_iter(partner(a, route).map(|other| (other, route))),
        (None, None) => {
            let only =
                a.evidence.only_route().zip(b.evidence.only_route()).filter(|(one, other)| one != other);
            only.into_iter()
                .chain(a.evidence.routes().filter_map(|route| Some((route, namesake(b, route)?))))
                .collect()
        }
    };
    if pairs.is_empty() {
        let (a, b) = (a.evidence.name(), b.evidence.name());
        let message = format!("{a} and {b} have no route of the same name to compare");
        return Err(hinted(message, "name one on each side, as RUN_DIR:ROUTE"));
    }
    Ok(pairs)
}

impl Comparison {
    fn of([a, b]: [Side<'_>; 2], pairing: Pairing, p_corrected: f64, family: usize) -> Self {
        let difference = pairing.difference();
        let outcome = match difference.filter(|_| a.row.admitted && b.row.admitted) {
            None => Conclusion::NotComparable,
            Some(_) if p_corrected >= LEVEL => Conclusion::TooCloseToCall,
            Some(difference) if difference.value > 0.0 => Conclusion::BIsBetter,
            Some(_) => Conclusion::AIsBetter,
        };
        let is_one_route = a.row.route == b.row.route;
        let repeat_noise = pairing.repeat_noise().filter(|_| is_one_route);
        let close_call = difference.filter(|_| outcome == Conclusion::TooCloseToCall);
        let [figure_a, figure_b] = pairing.figures();
        let mut comparison = Self {
            track: a.row.track,
            metric: track::of(a.row.track).primary().name,
            a: Compared::of(a, figure_a),
            b: Compared::of(b, figure_b),
            difference,
            p_corrected: difference.map(|_| p_corrected),
            outcome,
            more_cases_to_settle: close_call
                .and_then(|found| found.more_cases_to_settle(LEVEL / family as f64)),
            repeat_noise,
            beyond_repeat_noise: difference
                .zip(repeat_noise)
                .map(|(found, noise)| level(found.value.abs()) > level(noise)),
            findings: Vec::new(),
            flips: Vec::new(),
            setup: setup::changes(a, b),
        };
        let mut findings = vec![comparison.conclusion_in_words(family)];
        findings.extend(comparison.noise().filter(|_| is_one_route));
        findings.extend(among_others([a, b]));
        findings.extend(caveats([a, b], &pairing));
        (comparison.findings, comparison.flips) = (findings, pairing.flips);
        comparison
    }

    fn conclusion_in_words(&self, family: usize) -> String {
        let Some((difference, p_corrected)) = self.difference.zip(self.p_corrected) else {
            return "Not comparable: they have too few answered cases in common.".into();
        };
        let mut test = p_value(p_corrected);
        if family > 1 {
            test += &format!(", corrected for {family} comparisons");
        }
        match (self.outcome, self.more_cases_to_settle) {
            (Conclusion::AIsBetter, _) => format!("A is better than B ({test})."),
            (Conclusion::BIsBetter, _) => format!("B is better than A ({test})."),
            (Conclusion::NotComparable, _) => {
                "Not comparable: the trials without an answer could change the outcome.".into()
            }
            (Conclusion::TooCloseToCall, None) => "Too close to call: they tie.".into(),
            (Conclusion::TooCloseToCall, Some(more)) => {
                let why =
                    if difference.testable() { test } else { "one scene cannot speak for others".into() };
                let is_wide = level(difference.value.abs()) > level(FAR_BEHIND);
                let verdict = if is_wide { "Too few cases to tell" } else { "Too close to call" };
                format!(
                    "{verdict} ({why}). About {} on new scenes would settle a gap of this size.",
                    more_cases(more)
                )
            }
        }
    }

    fn noise(&self) -> Option<String> {
        self.difference?;
        let Some(noise) = self.repeat_noise else {
            return Some("The noise between repeats is unknown: neither run has --repeats.".into());
        };
        let side = if self.beyond_repeat_noise? { "beyond" } else { "within" };
        Some(format!(
            "On these very cases, the change is {side} the noise between repeats, which is ±{}.",
            points(noise)
        ))
    }
}

impl Compared {
    fn of(Side { evidence, row }: Side<'_>, figure: Option<Estimate>) -> Self {
        Self {
            run: evidence.name().into(),
            date: evidence.summary.date.clone(),
            route: row.route.clone(),
            kind: row.kind,
            label: row.label() + if row.raced { " (raced)" } else { "" },
            figure,
            raced: row.raced,
        }
    }
}

fn caveats(sides: [Side<'_>; 2], pairing: &Pairing) -> Vec<String> {
    let mut caveats = Vec::new();
    for ((name, side), only) in ["A", "B"].into_iter().zip(sides).zip(pairing.only) {
        if side.row.raced {
            caveats
                .push(format!("{name} was raced, so its figure is not a full score; {COMPLETE_THE_RACE}."));
        }
        if !side.row.comparable {
            caveats.push(format!("In {name}, {}; those are left out.", unanswered(side.row)));
        }
        if only > 0 {
            caveats.push(format!("Left out: {} that only {name} has.", count(only, "case")));
        }
    }
    if pairing.altered > 0 {
        let altered = count(pairing.altered, "case");
        caveats.push(format!("Left out: {altered} whose screen, question or truth differs."));
    }
    caveats
}
