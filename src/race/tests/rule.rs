use super::course;
use crate::race::gauge::Gauge;
use crate::race::rule::Standing::{self, *};
use crate::race::rule::{Answer, Entrant, Rule};
use crate::stats;

const LOOK: usize = 56;
const HAIR: f64 = 1e-4;

/// On scenes of one case. A floor that is not stated is chance.
fn rule_on(scenes: usize, floors: &[f64], stated: usize) -> Rule {
    let course = course(&vec![[0, 1]; scenes]);
    let gauge = |&floor: &f64| (Gauge::new(&course, vec![true; scenes], false).unwrap(), floor);
    let (gauges, tested) = (floors.iter().map(gauge).collect(), Default::default());
    Rule { course, gauges, stated, margin: 0.05, max_usd: None, max_latency_s: None, tested }
}

fn rule(floors: &[f64], stated: usize) -> Rule {
    rule_on(400, floors, stated)
}

/// It has the same scores on every case, and takes as many seconds as it costs dollars.
fn steady(scores: &[f64], usd: f64, answers: usize) -> Entrant {
    let answer = Answer { scores: scores.into(), usd: Some(usd), latency_s: Some(usd) };
    Entrant { least_usd: 0.0, answers: vec![Some(answer); answers] }
}

fn standings(rule: Rule, entrants: &[Entrant]) -> Vec<Standing> {
    rule.judge(entrants, &vec![false; entrants.len()]).standings
}

/// The lowest steady score that `LOOK` scenes show to be above the bar. The bet has half of the level.
fn enough_for(bar: f64, level: f64) -> f64 {
    let (mut low, mut high) = (bar, 1.0);
    while high - low > 1e-9 {
        let score = low.midpoint(high);
        let is_shown = stats::capital(&[(1.0, score); LOOK], bar) >= 2.0 / level;
        *(if is_shown { &mut high } else { &mut low }) = score;
    }
    high
}

#[test]
fn the_error_rate_of_a_pick_is_divided_among_the_routes() {
    let standing = |score: f64| {
        standings(rule(&[0.6], 1), &[steady(&[score], 1.0, LOOK), Entrant::default(), Entrant::default()])[0]
    };
    let least = enough_for(0.6, 0.05 / 3.0);
    assert_eq!([standing(least + HAIR), standing(least - HAIR)], [Picked, Open]);
}

#[test]
fn the_error_rate_of_a_drop_is_divided_among_the_floors() {
    for (gauge, floor, bar, margin, dropped, kept) in [
        (0, 0.6, 0.6, 0.05, Short, Marginal),
        (0, 0.6, 0.65, 0.05, Marginal, Open),
        // The margin reaches no further than halfway to 100%.
        (0, 0.8, 0.9, 0.3, Marginal, Open),
        // Chance is 20%, and has a margin of its own.
        (1, 0.6, 0.3, 0.05, Marginal, Open),
    ] {
        let standing = |score: f64| {
            let mut scores = [0.7, 0.7];
            scores[gauge] = score;
            let rivals =
                [steady(&scores, 1.0, LOOK), steady(&[1.0; 2], 2.0, LOOK), steady(&[1.0; 2], 3.0, LOOK)];
            standings(Rule { margin, ..rule(&[floor, 0.2], 1) }, &rivals)[0]
        };
        let most = 1.0 - enough_for(1.0 - bar, 0.05 / 2.0);
        assert_eq!([standing(most - HAIR), standing(most + HAIR)], [dropped, kept], "{bar}");
    }
}

#[test]
fn without_a_floor_a_route_is_tested_against_each_rival() {
    let standing = |own: f64, best: f64| {
        let field = [(own, 1.0), (best, 2.0), (0.0, 3.0), (0.0, 4.0), (0.0, 5.0)];
        standings(rule(&[0.01], 0), &field.map(|(score, usd)| steady(&[score], usd, LOOK)))[0]
    };
    let lead = 2.0 * enough_for(0.475, 0.05 / 5.0) - 1.0;
    assert_eq!([HAIR, -HAIR].map(|hair| standing(0.5 + lead + hair, 0.5)), [Picked, Open]);
    let lead = 2.0 * enough_for(0.525, 0.05 / 5.0) - 1.0;
    assert_eq!([HAIR, -HAIR].map(|hair| standing(0.5, 0.5 + lead + hair)), [Short, Open]);

    // A route that is over a limit is no rival.
    let field = [steady(&[0.5], 1.0, LOOK), steady(&[1.0], 9.0, LOOK)];
    assert_eq!(standings(Rule { max_usd: Some(5.0), ..rule(&[0.01], 0) }, &field), [Picked, OverCost]);
}

#[test]
fn a_failed_trial_shows_nothing_and_its_later_answer_counts() {
    for (score, mended) in [(1.0, Picked), (0.0, Short)] {
        let (rule, whole) = (rule(&[0.6], 1), steady(&[score], 1.0, LOOK));
        let mut broken = whole.clone();
        broken.answers[..40].fill(None);
        assert_eq!([broken, whole].map(|it| rule.judge(&[it], &[false]).standings[0]), [Open, mended]);
    }
}

#[test]
fn a_mean_is_over_its_limit_by_three_standard_errors_or_after_128_answers() {
    // The mean is 4, and the standard deviation 2.
    let varying = |answers: usize| {
        let pair = [2.0, 6.0].map(|usd| steady(&[0.6], usd, 1).answers.remove(0));
        Entrant { least_usd: 0.5, answers: pair.into_iter().cycle().take(answers).collect() }
    };
    let mut priced_once = varying(8);
    priced_once.answers[1..].fill(None);
    let mut priced_twice = Entrant { least_usd: 0.0, ..steady(&[0.6], 3.0, 8) };
    priced_twice.answers[2..].fill(None);
    for (scenes, entrant, least) in [
        (400, varying(0), 0.5),
        (400, priced_once, 0.5),
        (400, priced_twice, 3.0),
        (400, varying(8), 4.0 - 6.0 / 7.0_f64.sqrt()),
        (400, varying(56), 4.0 - 6.0 / 55.0_f64.sqrt()),
        (400, varying(136), 4.0),
        (16, varying(16), 4.0),
    ] {
        let standing = |most| {
            standings(
                Rule { max_usd: Some(most), ..rule_on(scenes, &[0.6], 1) },
                std::slice::from_ref(&entrant),
            )[0]
        };
        assert_eq!([standing(least - HAIR), standing(least)], [OverCost, Open], "{least}");
    }
    let slow =
        |most| standings(Rule { max_latency_s: Some(most), ..rule(&[0.6], 1) }, &[steady(&[1.0], 2.0, LOOK)]);
    assert_eq!([slow(1.9), slow(2.0)], [[OverLatency], [Picked]]);
}

#[test]
fn the_cheapest_is_picked_and_of_equals_the_first() {
    let mut field = [3.0, 2.0, 2.0 - 1e-9, 0.0].map(|usd| steady(&[1.0], usd, LOOK)).to_vec();
    field[3].answers.iter_mut().flatten().for_each(|answer| answer.usd = None);
    field.extend([2.0, 1.9].map(|usd| steady(&[0.7], usd, 8)));
    assert_eq!(standings(rule(&[0.6], 1), &field), [Dearer, Picked, Dearer, CostUnknown, Dearer, Open]);
    let free = [0.0, 0.0].map(|usd| steady(&[1.0], usd, LOOK));
    assert_eq!(standings(Rule { max_usd: Some(0.0), ..rule(&[0.6], 1) }, &free), [Picked, Dearer]);

    // A route that meets the need is not asked further only because its cost is in doubt.
    let mut doubtful = steady(&[1.0], 1.0, LOOK);
    doubtful.answers[0].as_mut().unwrap().usd = Some(57.0);
    assert_eq!(standings(rule(&[0.6], 1), &[doubtful, steady(&[1.0], 1.5, LOOK)]), [Dearer, Picked]);
}

#[test]
fn the_cheapest_open_route_is_asked_next_and_a_marginal_one_last() {
    let field = [steady(&[0.7], 3.0, 8), steady(&[0.7], 2.0, 19), steady(&[0.6], 1.0, 400)];
    let next = |field: &[Entrant], stopped: &[bool]| {
        Rule { margin: 0.12, ..rule(&[0.6], 1) }.judge(field, stopped).next
    };
    assert_eq!([next(&field, &[false; 3]), next(&field, &[false, true, false])], [[(1, 24)], [(0, 16)]]);
    let field = [steady(&[0.6], 1.0, LOOK), steady(&[0.7], 3.0, 8)];
    assert_eq!([next(&field, &[false; 2]), next(&field, &[false, true])], [[(1, 16)], [(0, 65)]]);

    // It is shown to meet the floor, and its mean cost may yet come under the limit.
    let mut near_limit = steady(&[1.0], 1.0, LOOK);
    near_limit.answers[0].as_mut().unwrap().usd = Some(57.0);
    let judged = Rule { max_usd: Some(1.5), ..rule(&[0.6], 1) }.judge(&[near_limit], &[false]);
    assert_eq!((judged.standings, judged.next), (vec![Open], vec![(0, 65)]));

    // Only the rivals that it is not yet shown to match are asked, and those furthest behind first.
    let field =
        [(1.0, LOOK), (0.0, 16), (1.0, 32), (1.0, 24)].map(|(score, look)| steady(&[score], 1.0, look));
    assert_eq!(rule(&[0.01], 0).judge(&field, &[false; 4]).next, [(3, 32)]);
    let next = |looks: [usize; 2]| {
        rule(&[0.01], 0).judge(&looks.map(|look| steady(&[1.0], 1.0, look)), &[false; 2]).next
    };
    assert_eq!([next([LOOK, LOOK]), next([24, 32])], [vec![(0, 65), (1, 65)], vec![(0, 32)]]);
    // Its own answers would settle nothing while its only rival has stopped.
    assert_eq!(rule(&[0.01], 0).judge(&vec![steady(&[1.0], 1.0, 24); 2], &[false, true]).next, []);
}

#[test]
fn a_route_seems_good_if_its_figures_so_far_would_do() {
    let good = |rule: Rule, scores: [f64; 4]| {
        let field = scores.map(|score| steady(&[score], 1.0, 8));
        [0, 1, 2, 3].map(|route| rule.seems_good(&field, route))
    };
    assert_eq!(good(rule(&[0.5], 1), [1.0, 0.51, 0.5, 0.4]), [true, true, false, false]);
    assert_eq!(good(rule(&[0.1], 0), [0.9, 0.85, 0.84, 0.0]), [true, true, false, false]);
    assert!(!rule(&[0.5], 1).seems_good(&[Entrant::default()], 0));
}

#[test]
fn a_need_is_out_of_reach_if_a_perfect_route_would_stay_open() {
    for (scenes, stated) in [(9, 1), (16, 1), (19, 1), (24, 1), (40, 1), (4, 0), (40, 0)] {
        let rule = || rule_on(scenes, &[0.7], stated);
        let mut field = vec![steady(&[0.0], 1.0, scenes); 5];
        field[0] = steady(&[1.0], 1.0, scenes);
        assert_eq!(rule().is_out_of_reach(5), standings(rule(), &field)[0] == Open, "{scenes}");
    }
}

#[test]
fn many_cases_do_not_make_up_for_the_scenes_that_a_stated_floor_needs() {
    for (scenes, stated, standing) in [(8, 1, Open), (9, 1, Picked), (8, 0, Picked)] {
        let course = course(&vec![[0, 50]; scenes]);
        let gauges = vec![(Gauge::new(&course, vec![true; 50 * scenes], false).unwrap(), 0.7)];
        let rule = Rule { course, gauges, ..rule(&[], stated) };
        assert_eq!(rule.is_out_of_reach(1), standing == Open);
        assert_eq!(standings(rule, &[steady(&[1.0], 1.0, 50 * scenes)]), [standing]);
    }
}
