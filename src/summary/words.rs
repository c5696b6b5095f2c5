//! Figures as sentences give them.

use crate::stats::{Difference, Estimate};
use crate::text::count;

/// A list names at most this many.
const MOST_NAMES: usize = 5;

/// "87.5%". Only all is 100%, and only none is 0%.
pub fn percent(share: f64) -> String {
    let percent = if share > 0.0 && share < 1.0 { (100.0 * share).clamp(0.1, 99.9) } else { 100.0 * share };
    format!("{}%", rounded(percent, 1))
}

/// Rounds as the tables do, so that a sentence and a cell show the same digits.
pub fn rounded(number: f64, digits: usize) -> f64 {
    format!("{number:.digits$}").parse().unwrap_or(number)
}

/// "4.2 points", whatever the sign.
pub fn points(gap: f64) -> String {
    format!("{:.1} points", gap.abs() * 100.0)
}

/// "87.5% (95% interval 60.1% to 97.6%)".
pub fn with_interval(estimate: &Estimate) -> String {
    format!("{} ({})", percent(estimate.value), interval(estimate))
}

/// "95% interval 60.1% to 97.6%". Bounds round outwards, so that they never claim more than is known.
pub fn interval(estimate: &Estimate) -> String {
    let [low, high] = [(1000.0 * estimate.low).floor(), (1000.0 * estimate.high).ceil()];
    format!("95% interval {} to {}", percent(low / 1000.0), percent(high / 1000.0))
}

/// "60–98", for a table's cell.
pub fn range(estimate: &Estimate) -> String {
    let [low, high] = whole_percents(estimate);
    format!("{low:.0}–{high:.0}")
}

/// The bounds, rounded outwards.
pub fn whole_percents(estimate: &Estimate) -> [f64; 2] {
    [(100.0 * estimate.low).floor(), (100.0 * estimate.high).ceil()]
}

/// "-4.2 points (95% interval -15.0 to +6.7)".
pub fn change(difference: &Difference) -> String {
    let [value, low, high] = [difference.value, difference.low, difference.high].map(|share| share * 100.0);
    format!("{value:+.1} points (95% interval {low:+.1} to {high:+.1})")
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

/// "a", "a and b", "a, b and c", "a, b, c, d and 3 others".
pub fn list(items: impl IntoIterator<Item = impl Into<String>>) -> String {
    let mut items: Vec<String> = items.into_iter().map(Into::into).collect();
    if items.len() > MOST_NAMES {
        let others = items.split_off(MOST_NAMES - 1).len();
        items.push(count(others, "other"));
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_claims_neither_all_nor_none() {
        let shown = [0.0, 0.0001, 0.5, 0.5625, 0.9999, 1.0].map(percent);
        assert_eq!(shown, ["0%", "0.1%", "50%", "56.2%", "99.9%", "100%"]);
    }

    #[test]
    fn bounds_round_outwards() {
        let estimate = Estimate { value: 0.9, low: 0.8196, high: 0.9601, trials: 1 };
        assert_eq!(with_interval(&estimate), "90% (95% interval 81.9% to 96.1%)");
        assert_eq!(range(&estimate), "81–97");
    }

    #[test]
    fn differences_are_in_points() {
        let row = |value| [crate::stats::Observation { scene: 0, case: 0, class: 0, value }];
        let difference = crate::stats::difference(&row(0.25), &row(0.5), 1).unwrap();
        assert_eq!(change(&difference), "-25.0 points (95% interval -100.0 to +100.0)");
        assert_eq!(points(-0.042), "4.2 points");
        assert_eq!([0.0009, 0.001, 0.0314].map(p_value), ["p < 0.001", "p = 0.001", "p = 0.031"]);
    }

    #[test]
    fn a_guess_has_two_digits() {
        let shown = [1, 99, 101, 1201].map(more_cases);
        assert_eq!(shown, ["1 more case", "99 more cases", "110 more cases", "1300 more cases"]);
    }

    #[test]
    fn a_long_list_is_counted() {
        let shown = [1, 2, 5, 6].map(|length| list("abcdef".chars().take(length)));
        assert_eq!(shown, ["a", "a and b", "a, b, c, d and e", "a, b, c, d and 2 others"]);
    }
}
