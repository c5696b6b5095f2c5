//! Each threshold of `docs/race.md`, from just below it and just above.

mod gauge;
mod outcome;
mod rule;

use crate::schedule::Course;

/// Scenes that have so many cases of each class. Cases are numbered scene after scene.
fn course(scenes: &[[usize; 2]]) -> Course {
    let mut cases = 0..;
    Course::through(scenes.iter().map(|scene| scene.map(|count| cases.by_ref().take(count).collect())))
}
