//! Turns every figure into text, so that the terminal, the tables and the report show the same digits.
//!
//! Only all is 100% and only none is 0%. The bounds of an interval are the exception: they round
//! outwards, so that they never claim more than is known.

use crate::money::Usd;
use crate::stats::{Difference, Estimate};
use crate::text::count;
use crate::track::Unit;

pub const UNKNOWN: &str = "n/a";
/// A share this close to all or none differs from it only by the error of floating-point sums.
const FLOAT_ERROR: f64 = 1e-12;

pub fn or_unknown(text: Option<String>) -> String {
    text.unwrap_or_else(|| UNKNOWN.into())
}

/// A share in percent, kept far enough from 0 and 100 that these decimals cannot round to either.
pub fn in_percent(share: f64, decimals: usize) -> f64 {
    let step = 0.1_f64.powi(decimals as i32);
    let is_partial = share > FLOAT_ERROR && share < 1.0 - FLOAT_ERROR;
    if is_partial { (100.0 * share).clamp(step, 100.0 - step) } else { 100.0 * share }
}

/// The number that a share is shown as: 87.5.
pub fn rounded_percent(share: f64, decimals: usize) -> f64 {
    format!("{:.decimals$}", in_percent(share, decimals)).parse().unwrap_or(f64::NAN)
}

/// "50.0", under a heading that gives the unit.
pub fn bare_percent(share: f64) -> String {
    percent_to(share, 1)
}

/// "50.00", to two decimals.
pub fn percent_to(share: f64, decimals: usize) -> String {
    format!("{:.decimals$}", in_percent(share, decimals))
}

/// "60.12–97.65", to two decimals.
pub fn range_to(estimate: &Estimate, decimals: usize) -> String {
    let [low, high] = outwards(estimate.low, estimate.high, decimals);
    format!("{low:.decimals$}–{high:.decimals$}")
}

/// Two bounds in percent.
fn outwards(low: f64, high: f64, decimals: usize) -> [f64; 2] {
    let scale = 10_f64.powi(decimals as i32);
    let bounds =
        [((low + FLOAT_ERROR) * 100.0 * scale).floor(), ((high - FLOAT_ERROR) * 100.0 * scale).ceil()];
    // Adding 0 turns -0 into 0.
    bounds.map(|bound| bound / scale + 0.0)
}

/// "50.0%", for a table's cell.
pub fn percent(share: f64) -> String {
    bare_percent(share) + "%"
}

/// "50%" or "87.5%", for a sentence.
pub fn short_percent(share: f64) -> String {
    format!("{}%", rounded_percent(share, 1))
}

/// "88%", but "99.6%" where a whole number would claim all or none.
pub fn whole_percent(share: f64) -> String {
    let whole = (100.0 * share).round_ties_even();
    if whole == 0.0 || whole == 100.0 { short_percent(share) } else { format!("{whole}%") }
}

/// A metric's figure: "87.5%" or "0.875".
pub fn score(unit: Unit, value: f64) -> String {
    match unit {
        Unit::Share => percent(value),
        Unit::Iou => format!("{:.3}", rounded_percent(value, 1) / 100.0),
    }
}

/// "0.88": the IoU of one answer or one scene.
pub fn short_iou(iou: f64) -> String {
    format!("{:.2}", rounded_percent(iou, 0) / 100.0)
}

/// "60–98" or "0.60–0.98", for a table's cell.
pub fn range(unit: Unit, estimate: &Estimate) -> String {
    let [low, high] = outwards(estimate.low, estimate.high, 0);
    match unit {
        Unit::Share => format!("{low:.0}–{high:.0}"),
        Unit::Iou => format!("{:.2}–{:.2}", low / 100.0, high / 100.0),
    }
}

/// "60.1%".
pub fn lower_bound(estimate: &Estimate) -> String {
    format!("{}%", outwards(estimate.low, estimate.high, 1)[0])
}

/// "95% interval 60.1% to 97.6%".
pub fn interval(estimate: &Estimate) -> String {
    let [low, high] = outwards(estimate.low, estimate.high, 1);
    format!("95% interval {low}% to {high}%")
}

/// "87.5% (95% interval 60.1% to 97.6%)".
pub fn with_interval(estimate: &Estimate) -> String {
    format!("{} ({})", short_percent(estimate.value), interval(estimate))
}

/// "4.2 points", whatever the sign.
pub fn points(gap: f64) -> String {
    format!("{:.1} points", gap.abs() * 100.0)
}

/// "-4.2 points (95% interval -15.0 to +6.7)".
pub fn change(difference: &Difference) -> String {
    let [low, high] = outwards(difference.low, difference.high, 1);
    format!("{:+.1} points (95% interval {low:+.1} to {high:+.1})", 100.0 * difference.value)
}

/// "p = 0.031", "p < 0.001".
pub fn p_value(p: f64) -> String {
    if p < 0.001 { "p < 0.001".into() } else { format!("p = {p:.3}") }
}

/// "1300 more cases": two digits, rounded up, since it is a guess.
pub fn more_cases(cases: usize) -> String {
    let unit = 10_usize.pow(cases.max(10).ilog10() - 1);
    count(cases.next_multiple_of(unit), "more case")
}

/// "2", or "2–4" where the data allow several ranks.
pub fn rank([best, worst]: [usize; 2]) -> String {
    if best == worst { best.to_string() } else { format!("{best}–{worst}") }
}

pub fn dollars(sum: Option<Usd>) -> String {
    or_unknown(sum.map(Usd::rounded))
}

/// The time that an answer takes: "12 ms", "1.25 s".
pub fn latency(seconds: Option<f64>) -> String {
    match seconds {
        None => UNKNOWN.into(),
        Some(seconds) if seconds < 0.001 => "<1 ms".into(),
        Some(seconds) if seconds < 0.1 => format!("{:.0} ms", seconds * 1000.0),
        Some(seconds) => format!("{seconds:.2} s"),
    }
}

/// A mean of steps, pixels or seconds: "4.5".
pub fn one_decimal(number: f64) -> String {
    format!("{number:.1}")
}

/// "12,345".
pub fn thousands(number: impl ToString) -> String {
    let mut digits = number.to_string();
    for place in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(place, ',');
    }
    digits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_claims_neither_all_nor_none() {
        let shares = [0.0, 0.0001, 0.5, 0.5625, 0.9999, 1.0];
        assert_eq!(shares.map(short_percent), ["0%", "0.1%", "50%", "56.2%", "99.9%", "100%"]);
        assert_eq!(shares.map(whole_percent), ["0%", "0.1%", "50%", "56%", "99.9%", "100%"]);
        assert_eq!(shares.map(short_iou), ["0.00", "0.01", "0.50", "0.56", "0.99", "1.00"]);
    }

    #[test]
    fn bounds_round_outwards() {
        let estimate = Estimate { value: 0.9, low: 0.8196, high: 0.9601, trials: 1 };
        assert_eq!(with_interval(&estimate), "90% (95% interval 81.9% to 96.1%)");
        assert_eq!([Unit::Share, Unit::Iou].map(|unit| range(unit, &estimate)), ["81–97", "0.81–0.97"]);
    }

    #[test]
    fn differences_are_in_points() {
        let row = |value| [crate::stats::Observation { scene: 0, case: 0, class: 0, value }];
        let difference = crate::stats::difference(&row(0.25), &row(0.5), 1).unwrap();
        assert_eq!(change(&difference), "-25.0 points (95% interval -100.0 to +100.0)");
        let mut narrow = difference;
        (narrow.value, narrow.low, narrow.high) = (0.02, -0.0004, 0.0402);
        assert_eq!(change(&narrow), "+2.0 points (95% interval -0.1 to +4.1)");
        assert_eq!(points(-0.042), "4.2 points");
        assert_eq!([0.0009, 0.001, 0.0314].map(p_value), ["p < 0.001", "p = 0.001", "p = 0.031"]);
    }

    #[test]
    fn a_guess_has_two_digits() {
        let shown = [1, 99, 101, 1201].map(more_cases);
        assert_eq!(shown, ["1 more case", "99 more cases", "110 more cases", "1300 more cases"]);
    }

    #[test]
    fn digits_are_grouped_in_threes() {
        let shown = [0, 999, 1000, 100_000, 1_234_567].map(thousands);
        assert_eq!(shown, ["0", "999", "1,000", "100,000", "1,234,567"]);
    }
}
