//! Whether answers say the same. Reads only what a verdict took from the answer, never the truth.

use std::cmp::Reverse;

use crate::geometry::{Point, Size};
use crate::track::Verdict;

/// How close a cascade's points must be by default, as a share of the screen's diagonal.
pub const WITHIN: f64 = 0.005;

/// The index of the answer that stands if all agree, which is the first.
pub fn agreed(answers: &[&Verdict], screen: Size, within: f64) -> Option<usize> {
    let all_agree = answers.iter().all(|a| answers.iter().all(|b| agree(a, b, screen, within)));
    (all_agree && !answers.is_empty()).then_some(0)
}

/// The index of the answer on which most agree. A tie goes to the earliest, and of points that agree
/// the most central stands. Unless the question is where to point, yes or no is settled first.
pub fn most_agreed(answers: &[&Verdict], is_pointing: bool, screen: Size, within: f64) -> usize {
    let agreeing = |one: usize| {
        (0..answers.len()).filter(move |&other| agree(answers[one], answers[other], screen, within))
    };
    let on_its_side = |one: usize| {
        let is_with_it = |other: &&&Verdict| other.valid && other.said_positive == answers[one].said_positive;
        if is_pointing || !answers[one].valid { 0 } else { answers.iter().filter(is_with_it).count() }
    };
    let first_on_its_side = |one: usize| {
        answers.iter().position(|other| !is_pointing && other.said_positive == answers[one].said_positive)
    };
    let support =
        |&one: &usize| (Reverse(on_its_side(one)), first_on_its_side(one), Reverse(agreeing(one).count()));
    let leader = (0..answers.len()).min_by_key(support).unwrap_or(0);
    let distance = |a: usize, b: usize| Some(place(answers[a])?.distance(place(answers[b])?, screen));
    let spread = |&one: &usize| agreeing(leader).filter_map(|other| distance(one, other)).sum::<f64>();
    agreeing(leader).min_by(|a, b| spread(a).total_cmp(&spread(b))).unwrap_or(leader)
}

/// Both are valid, say the same yes or no, name the same category and point at the same place.
fn agree(a: &Verdict, b: &Verdict, screen: Size, within: f64) -> bool {
    let reach = within * screen.diagonal();
    let is_near = match (place(a), place(b)) {
        (Some(a), Some(b)) => a.distance(b, screen) <= reach,
        (a, b) => a.is_none() && b.is_none(),
    };
    let says = |verdict: &Verdict| verdict.said_positive.filter(|_| verdict.valid);
    says(a).is_some() && says(a) == says(b) && a.category == b.category && is_near
}

/// Where an answer points. The box around a named defect is no click, so it does not count.
pub(super) fn place(verdict: &Verdict) -> Option<Point> {
    verdict.point.or(verdict.rect.filter(|_| verdict.category.is_none()).map(|rect| rect.centre()))
}
