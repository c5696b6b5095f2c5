//! May this run pass: is it complete, above its floors, and no worse than a reference?

use anyhow::Result;
use serde::Serialize;

use super::pairing::{Flip, Pairing, Side};
use super::{COMPLETE_THE_RACE, Evidence, Floor, unanswered};
use crate::error::hinted;
use crate::figure::{change, interval, p_value};
use crate::stats::{self, Difference, Estimate, FEW_SCENES, LEVEL};
use crate::summary::{Row, tally};
use crate::text::count;
use crate::track::{self, TrackName};

pub struct Rules<'a> {
    pub floors: &'a [Floor],
    pub reference: Option<&'a Evidence>,
    /// Every model, if none is named. Baselines count only when named, or in a run without a model.
    pub routes: &'a [String],
    /// Every track, if none is named.
    pub tracks: &'a [TrackName],
}

#[derive(Debug, Serialize)]
pub struct Gate {
    pub passed: bool,
    pub run: String,
    pub reference: Option<String>,
    pub checks: Vec<Check>,
}

#[derive(Debug, Serialize)]
pub struct Check {
    pub route: String,
    /// Absent for a route that did not run.
    pub track: Option<TrackName>,
    pub name: String,
    pub status: Status,
    /// Figures and our own words: no name and no answer is in it.
    pub detail: String,
    /// The two parts of `detail`, where the test for a regression has judged a fall.
    #[serde(skip)]
    pub fall_and_verdict: Option<[String; 2]>,
    /// What a floor judged.
    pub figure: Option<Estimate>,
    pub regression: Option<Regression>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Failed,
    Skipped,
}

/// The test of a row against the reference's.
#[derive(Debug, Serialize)]
pub struct Regression {
    pub reference_route: String,
    /// This run less the reference.
    pub difference: Difference,
    /// One-sided, and corrected for every other row that was tested.
    pub p_corrected: f64,
    /// The cases that got worse; `a` is the reference.
    pub lost: Vec<Flip>,
}

const COMPLETE: &str = "complete";
const NO_REGRESSION: &str = "no regression";

impl Gate {
    /// "2 of 9 checks failed".
    pub fn tally(&self) -> String {
        let with = |status| self.checks.iter().filter(|check| check.status == status).count();
        let (failed, skipped) = (with(Status::Failed), with(Status::Skipped));
        let made = count(self.checks.len() - skipped, "check");
        let tally = if self.passed { format!("{made} passed") } else { format!("{failed} of {made} failed") };
        if skipped > 0 { format!("{tally}, {skipped} skipped") } else { tally }
    }
}

impl Check {
    fn of_route(route: &str, name: impl ToString, status: Status, detail: impl Into<String>) -> Self {
        Self {
            route: route.into(),
            track: None,
            name: name.to_string(),
            status,
            detail: detail.into(),
            fall_and_verdict: None,
            figure: None,
            regression: None,
        }
    }

    fn new(row: &Row, name: impl ToString, passed: bool, detail: impl Into<String>) -> Self {
        let status = if passed { Status::Passed } else { Status::Failed };
        Self { track: Some(row.track), ..Self::of_route(&row.route, name, status, detail) }
    }

    /// The cases that a failed check lost.
    pub fn lost(&self) -> &[Flip] {
        self.regression
            .as_ref()
            .filter(|_| self.status == Status::Failed)
            .map_or(&[], |regression| &regression.lost)
    }
}

impl Rules<'_> {
    fn rows<'e>(&self, evidence: &'e Evidence) -> Vec<&'e Row> {
        let mut rows: Vec<&Row> = match self.routes {
            [] => evidence.main_rows().collect(),
            named => evidence.summary.rows.iter().filter(|row| named.contains(&row.route)).collect(),
        };
        rows.retain(|row| self.tracks.is_empty() || self.tracks.contains(&row.track));
        // By name, so that a CI system finds each check where it was.
        rows.sort_by_key(|row| (row.track, &row.route));
        rows
    }
}

pub fn gate(evidence: &Evidence, rules: &Rules<'_>) -> Result<Gate> {
    if let Some(shard) = evidence.scored.run.info.shard {
        let problem = format!("{} is only shard {shard} of a run", evidence.name());
        return Err(hinted(problem, "join the shards with `bench merge`, and gate that"));
    }
    rules.routes.iter().try_for_each(|route| evidence.check_route(route))?;
    rules.tracks.iter().try_for_each(|&track| evidence.check_track(track))?;
    let rows = rules.rows(evidence);
    if rows.is_empty() {
        let problem = format!("the run {} has no row to gate", evidence.name());
        return Err(hinted(problem, "check --route and --track"));
    }
    let tracks: Vec<TrackName> = rows.iter().map(|row| row.track).collect();
    rules.floors.iter().try_for_each(|floor| floor.check_applies(&tracks))?;
    let mut checks = Vec::new();
    for &row in &rows {
        checks.push(completeness(evidence, row));
        if row.admitted {
            let floors = rules.floors.iter().filter(|floor| floor.on(row.track).is_some());
            checks.extend(floors.map(|floor| above(floor, evidence, row)));
            checks.extend(rules.reference.map(|reference| against(reference, Side { evidence, row })));
        }
    }
    judge_regressions(&mut checks);
    if let Some(reference) = rules.reference {
        checks.extend(dropped(evidence, reference, rules, &rows)?);
    }
    for not_run in evidence.summary.not_run.iter().filter(|_| rules.routes.is_empty()) {
        let detail = "the route had no key, and did not run";
        checks.push(Check::of_route(&not_run.route, COMPLETE, Status::Skipped, detail));
    }
    Ok(Gate {
        passed: checks.iter().all(|check| check.status != Status::Failed),
        run: evidence.name().into(),
        reference: rules.reference.map(|reference| reference.name().into()),
        checks,
    })
}

fn completeness(evidence: &Evidence, row: &Row) -> Check {
    let lacking = evidence.trials(row).iter().filter(|trial| trial.verdict.is_none());
    let causes = tally(lacking.map(|trial| trial.cause().unwrap_or("not asked".into())));
    let causes: Vec<String> = causes.iter().map(|(cause, trials)| format!("{trials} {cause}")).collect();
    let gaps = format!("{} ({})", unanswered(row), causes.join(", "));
    let detail = match (row.comparable, row.admitted) {
        (true, _) => format!("{} answered", count(row.planned, "trial")),
        (false, true) => format!("{gaps}; allow_failed permits that, and they count as wrong"),
        (false, false) if row.raced => format!("raced, so not a full score: {gaps}; {COMPLETE_THE_RACE}"),
        (false, false) => format!("not comparable: {gaps}"),
    };
    Check::new(row, COMPLETE, row.admitted, detail)
}

fn above(floor: &Floor, evidence: &Evidence, row: &Row) -> Check {
    let Some(figure) = floor.figure(evidence, row) else {
        return Check::new(row, floor, false, "the figure is unknown for this row");
    };
    let detail = format!("{} ({})", floor.format(figure.value), interval(&figure));
    Check { figure: Some(figure), ..Check::new(row, floor, floor.is_met_by(figure.value), detail) }
}

/// The reference's row of the same route; or of its only model, if this run has only one too.
fn counterpart<'a>(reference: &'a Evidence, Side { evidence, row }: Side<'_>) -> Option<&'a Row> {
    let is_only = evidence.only_route() == Some(&row.route);
    let stands_in = |other: &&Row| {
        is_only && other.is_baseline() == row.is_baseline() && !evidence.lacked_key(&other.route)
    };
    let alike = || reference.row(reference.only_route()?, row.track).filter(stands_in);
    reference.row(&row.route, row.track).or_else(alike)
}

/// A check that could be tested passes until [`judge_regressions`] has seen them all.
fn against(reference: &Evidence, now: Side<'_>) -> Check {
    let failed = |detail: String| Check::new(now.row, NO_REGRESSION, false, detail);
    let Some(row) = counterpart(reference, now) else {
        return Check { status: Status::Skipped, ..failed("the reference has no such row".into()) };
    };
    if row.raced {
        return failed(format!(
            "the reference was raced, so its row is not a full score; {COMPLETE_THE_RACE}"
        ));
    }
    if !row.admitted {
        return failed(format!("the reference's row is not comparable: {}", unanswered(row)));
    }
    let pairing = Pairing::of(Side { evidence: reference, row }, now, Some(0.0));
    if pairing.altered > 0 {
        let altered = count(pairing.altered, "case");
        return failed(format!(
            "not comparable: the reference has another screen, question or truth for {altered}"
        ));
    }
    let Some(difference) = pairing.difference() else {
        return failed("not comparable: it has too few cases in common with the reference".into());
    };
    if !difference.testable() {
        return failed("one scene cannot show a regression; add scenes, or use --min".into());
    }
    let metric = track::of(row.track).primary().name;
    let mut detail = format!("{metric} {} on {}", change(&difference), count(difference.cases, "case"));
    if row.route != now.row.route {
        detail += ", against the reference's only route";
    }
    let unshared: usize = pairing.only.iter().sum();
    if unshared > 0 {
        detail += &format!(", without {unshared} that only one run has");
    }
    let lost = pairing.flips.into_iter().filter(|flip| flip.change < 0.0).collect();
    let regression = Regression { reference_route: row.route.clone(), difference, p_corrected: 1.0, lost };
    Check { regression: Some(regression), ..Check::new(now.row, NO_REGRESSION, true, detail) }
}

/// Under [`FEW_SCENES`], a fall of more than this fails without the test.
const COLLAPSE: f64 = 0.25;

/// Corrects over the whole gate, so that a run in which nothing changed fails at most one time in 20.
fn judge_regressions(checks: &mut [Check]) {
    let p_values: Vec<f64> =
        checks.iter().filter_map(|check| Some(check.regression.as_ref()?.difference.p_worse())).collect();
    let mut corrected = stats::corrected(&p_values).into_iter();
    let family =
        if p_values.len() > 1 { format!(", corrected for {} rows", p_values.len()) } else { String::new() };
    for check in checks {
        let Some(regression) = &mut check.regression else { continue };
        regression.p_corrected = corrected.next().unwrap_or(1.0);
        let test = p_value(regression.p_corrected);
        let (status, verdict) = if regression.p_corrected < LEVEL {
            (Status::Failed, format!("a real fall (one-sided {test})"))
        } else if regression.difference.scenes < FEW_SCENES && regression.difference.value < -COLLAPSE {
            (Status::Failed, "there are too few scenes for a test, but the drop is too large to pass".into())
        } else if regression.difference.value < 0.0 {
            (Status::Passed, format!("chance may explain it (one-sided {test}{family})"))
        } else {
            continue;
        };
        let parts = [std::mem::take(&mut check.detail), verdict];
        (check.status, check.detail, check.fall_and_verdict) = (status, parts.join(": "), Some(parts));
    }
}

/// The reference's rows that this run lacks. A route that lost its key must not pass by its absence.
fn dropped(
    evidence: &Evidence,
    reference: &Evidence,
    rules: &Rules<'_>,
    rows: &[&Row],
) -> Result<Vec<Check>> {
    let met: Vec<usize> =
        rows.iter().filter_map(|&row| Some(counterpart(reference, Side { evidence, row })?.index)).collect();
    let mut lacking = rules.rows(reference);
    lacking.retain(|row| !met.contains(&row.index) && evidence.row(&row.route, row.track).is_none());
    let detail = |row: &Row| {
        if evidence.lacked_key(&row.route) {
            "the reference has this row, but in this run the route had no key"
        } else {
            "the reference has this row, but this run does not; use --route and --track to leave it out"
        }
    };
    if met.is_empty() && lacking.is_empty() {
        let message = format!("{} has none of the rows to be gated", reference.name());
        return Err(hinted(message, "name a reference that ran the same routes and tracks"));
    }
    Ok(lacking.into_iter().map(|row| Check::new(row, NO_REGRESSION, false, detail(row))).collect())
}
