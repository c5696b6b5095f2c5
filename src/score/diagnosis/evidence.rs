//! Whether one reading of a route's answers explains them better than another, and than chance.

use statrs::distribution::{Binomial, DiscreteCDF};

use crate::geometry::{Convention, GRID, Point, Shape, Size};
use crate::track::Reading;
use crate::track::reader::Located;

/// How unlikely a reading's hits must be by chance, and its lead over another by a coin's toss.
/// Each of eight readings gets its try, and together they must stay far below one alarm in 100.
const BY_CHANCE: f64 = 1e-4;
const BY_A_COIN: f64 = 1e-3;
/// Two readings count as one unless the lead of one is less likely than this.
const ALIKE: f64 = 0.05;
/// A miss by more than this share of the diagonal is not a shaky hand's.
const FAR: f64 = 0.05;
/// Each answer is tried on the targets of up to this many other cases.
const SHUFFLES: usize = 32;

/// One case's answer, in the model's own numbers.
#[derive(Clone, Copy)]
pub struct Answer<'a> {
    pub located: Located,
    pub screen: Size,
    pub target: Shape<'a>,
}

/// Each answer's point on the grid if it is read in this convention, in range or not.
pub fn points(answers: &[Answer<'_>], reading: &Reading, convention: Convention) -> Vec<Point> {
    let reading = Reading { convention, ..reading.clone() };
    let point = |answer: &Answer<'_>| {
        let (point, rect) = reading.to_grid(&answer.located, answer.screen);
        point.or(rect.map(|rect| rect.centre())).unwrap_or(Point { x: -1.0, y: -1.0 })
    };
    answers.iter().map(point).collect()
}

/// Where every answer lands under one reading.
pub struct Landing<'a> {
    answers: &'a [Answer<'a>],
    points: Vec<Point>,
    pub hit: Vec<bool>,
}

impl<'a> Landing<'a> {
    pub fn new(answers: &'a [Answer<'a>], points: Vec<Point>) -> Self {
        let hit = answers.iter().zip(&points).map(|(answer, &point)| answer.target.contains(point)).collect();
        Self { answers, points, hit }
    }

    pub fn hits(&self) -> usize {
        self.hit.iter().filter(|&&hit| hit).count()
    }

    /// Whether this reading is far better than `other`, by at least `margin` of all answers.
    pub fn beats(&self, other: &Self, margin: f64) -> bool {
        let (ours, theirs) = (self.hits(), other.hits());
        if ours as f64 <= theirs as f64 + margin * self.answers.len() as f64 {
            return false;
        }
        // A few cases cannot pass the sign test. They still tell, if they turn far misses into hits.
        let telling = if self.lead_by_a_coin(other) < BY_A_COIN && self.aims_better(other) {
            ours
        } else if ours >= 4 * theirs + 3 {
            (0..self.answers.len()).filter(|&index| self.hit[index] && other.is_far(index)).count()
        } else {
            return false;
        };
        at_least(telling, self.answers.len(), self.chance()) < BY_CHANCE
    }

    /// Whether the answers cannot tell this reading from the best one.
    pub fn is_like(&self, best: &Self) -> bool {
        best.lead_by_a_coin(self) >= ALIKE && !(best.hits() > self.hits() && best.aims_better(self))
    }

    /// Whether the answers that come near their targets lie nearer to the centres under this
    /// reading. That sees a shift of a few pixels, and near misses that slip in do not sway it.
    fn aims_better(&self, other: &Self) -> bool {
        let (mut nearer, mut farther) = (0, 0);
        for (index, Answer { screen, target, .. }) in self.answers.iter().enumerate() {
            if !self.is_far(index) || !other.is_far(index) {
                let centre = target.bounds().centre();
                let [ours, theirs] =
                    [self, other].map(|landing| centre.distance(landing.points[index], *screen));
                nearer += usize::from(ours < theirs);
                farther += usize::from(ours > theirs);
            }
        }
        at_least(nearer, nearer + farther, 0.5) < BY_A_COIN
    }

    /// The sign test, on the answers that only one of the two readings gets right.
    fn lead_by_a_coin(&self, other: &Self) -> f64 {
        let only = |a: &Self, b: &Self| a.hit.iter().zip(&b.hit).filter(|&(&a, &b)| a && !b).count();
        let (gained, lost) = (only(self, other), only(other, self));
        at_least(gained, gained + lost, 0.5)
    }

    fn is_far(&self, index: usize) -> bool {
        let (Answer { screen, target, .. }, point) = (self.answers[index], self.points[index]);
        let diagonal = screen.diagonal();
        target.bounds().nearest(point).distance(point, screen) > FAR * diagonal
    }

    /// How often an answer hits without sight: on other cases' targets, which allows for corners
    /// where both crowd, and at least as often as a point thrown at random.
    fn chance(&self) -> f64 {
        let count = self.answers.len();
        let shuffles = SHUFFLES.min(count - 1);
        let shuffled = |shuffle: usize| {
            let others = self.answers.iter().cycle().skip(shuffle * count / (shuffles + 1));
            others.zip(&self.points).filter(|(other, point)| other.target.contains(**point)).count()
        };
        let lucky = (1 + (1..=shuffles).map(shuffled).sum::<usize>()) as f64 / (1 + shuffles * count) as f64;
        let area: f64 = self.answers.iter().map(|answer| answer.target.bounds().area()).sum();
        lucky.max(area / (GRID * GRID * count as f64)).min(1.0)
    }
}

/// The probability of `hits` or more in `tries`.
fn at_least(hits: usize, tries: usize, chance: f64) -> f64 {
    match (hits.checked_sub(1), Binomial::new(chance, tries as u64)) {
        (Some(fewer), Ok(binomial)) => binomial.sf(fewer as u64),
        _ => 1.0,
    }
}
