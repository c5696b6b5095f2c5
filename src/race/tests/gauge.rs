use super::course;
use crate::race::gauge::{Gauge, Lack};
use crate::schedule::Course;
use crate::stats::{self, Observation};

fn gauge(course: &Course, is_balanced: bool) -> Gauge {
    Gauge::new(course, vec![true; course.stops.len()], is_balanced).unwrap()
}

#[test]
fn scenes_are_weighed_so_that_the_mean_is_the_corpus_figure() {
    let course = course(&[[2, 1], [1, 0], [0, 3], [1, 1]]);
    let scores = [0.1, 0.3, 0.9, 0.5, 0.2, 0.4, 1.0, 0.7, 0.6];
    let mean = |gauge: Gauge, look| {
        let mean = gauge.mean(&course, look, |stop| scores[course.stops[stop].case]);
        mean.map(|mean| stats::to_decimals(mean, 6))
    };
    // The classes have the means 0.4 and 0.62.
    assert_eq!([false, true].map(|it| mean(gauge(&course, it), 9)), [Some(0.522222), Some(0.51)]);
    // A scene counts once each of its classes has an answer, which then stands for that class.
    let early = [0, 1, 2, 3].map(|look| mean(gauge(&course, false), look));
    assert_eq!(early, [None, None, Some(0.366667), Some(0.4)]);

    let of_one_class =
        |it| Gauge::new(&course, course.stops.iter().map(|stop| stop.class == 1).collect(), it);
    assert_eq!(mean(of_one_class(false).unwrap(), 9), Some(0.62));
    assert!(of_one_class(true).is_none());
    assert_eq!(of_one_class(false).unwrap().lack_of_scenes(0.5, 0.02), 2.0);
}

#[test]
fn a_bet_is_won_when_its_capital_reaches_its_share_of_the_level() {
    for (pair, look, weights, kinds_of_check) in
        [([[0, 1], [0, 1]], 16, [1.0, 1.0], 2.0), ([[1, 1], [2, 3]], 32, [0.4, 1.0], 3.0)]
    {
        let course = course(&pair.repeat(50));
        let capital = stats::capital(&weights.map(|weight| (weight, 0.9)).repeat(8), 0.5);
        let lack = |level: f64| gauge(&course, false).above(&course, look, |_| 0.9, 0.5, level);
        let level = kinds_of_check / capital;
        assert_eq!([lack(1.001 * level), lack(0.999 * level)], [0.0, Lack::INFINITY]);
    }
}

#[test]
fn the_ordinary_interval_gets_an_early_look_and_a_last_one() {
    let score = |stop: usize| f64::from(stop % 7 != 3);
    for (scenes, look, level, classes) in [
        (vec![[10, 10]; 6], 32, 0.06 / 3.0 * 0.25, 1),
        (vec![[10, 10]; 6], 120, 0.06 / 3.0 * 0.75, 1),
        (vec![[5, 15]; 6], 120, 0.06 / 3.0 * 0.75, 2),
        (vec![[0, 2]; 4], 8, 0.06 / 3.0, 1),
    ] {
        let course = course(&scenes);
        let observations = Vec::from_iter((0..).zip(&course.stops[..look]).map(|(case, stop)| Observation {
            scene: stop.scene as u32,
            case,
            class: if classes == 2 { stop.class as u8 } else { 0 },
            value: score(case as usize),
        }));
        let figure = stats::estimate_at(&observations, classes, 2.0 * level).unwrap();
        let lack = |look, bar| gauge(&course, classes == 2).above(&course, look, score, bar, 0.06);
        assert_eq!(lack(look, figure.low - 1e-9), 0.0, "{look}");
        assert!(lack(look, figure.low + 1e-9) > 0.0, "{look}");
        assert_eq!([lack(look - 1, figure.low - 1e-9), lack(look, figure.value + 0.01)], [Lack::INFINITY; 2]);
        // An interval that is three times too wide takes nine times the scenes.
        let far =
            stats::to_decimals(lack(look, figure.value - (figure.value - figure.low) / 3.0).min(99.0), 6);
        assert_eq!(far, if look == course.stops.len() { 9.0 } else { 99.0 });
    }
}

#[test]
fn a_floor_needs_as_many_scenes_as_the_manual_says() {
    for (floor, needed) in [(0.6, 10), (0.7, 13), (0.8, 21), (0.9, 44)] {
        let lack = |scenes| gauge(&course(&vec![[0, 3]; scenes]), false).lack_of_scenes(floor, 0.01);
        assert_eq!([lack(needed), lack(needed - 1)], [0.0, needed as f64 / (needed - 1) as f64]);
    }
}
