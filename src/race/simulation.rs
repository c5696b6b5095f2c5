//! Seeded races under the rule that `bench` uses. `docs/performance.md` quotes the tables.

use std::collections::HashMap;
use std::path::PathBuf;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use super::gauge::Gauge;
use super::rule::{Answer, Entrant, Rule, Standing};
use crate::figure::bare_percent;
use crate::schedule::Course;

/// What each model of the published pilot cost on 24 cases.
const PRICES: [f64; 9] = [0.0057, 0.0126, 0.0637, 0.0669, 0.0726, 0.099, 0.1196, 0.2453, 0.2474];

/// Races routes that are each a price and a score for every case, scene after scene. Gives the
/// standings, and the cost as a share of the full run's.
fn race(routes: &[(f64, Vec<f64>)], scene_size: usize, floor: Option<f64>) -> (Vec<Standing>, f64) {
    let cases = routes[0].1.len();
    let scene = |scene: usize| [Vec::new(), (scene * scene_size..(scene + 1) * scene_size).collect()];
    let course = Course::through((0..cases / scene_size).map(scene));
    let gauges = vec![(Gauge::new(&course, vec![true; cases], false).unwrap(), floor.unwrap_or(0.1))];
    let (stated, tested) = (usize::from(floor.is_some()), Default::default());
    let rule = Rule { course, gauges, stated, margin: 0.05, max_usd: None, max_latency_s: None, tested };
    // No price is known before its route has answered.
    let mut entrants = vec![Entrant::default(); routes.len()];
    loop {
        let judged = rule.judge(&entrants, &vec![false; routes.len()]);
        if judged.next.is_empty() {
            let spent: f64 =
                routes.iter().zip(&entrants).map(|(route, it)| route.0 * it.answers.len() as f64).sum();
            return (
                judged.standings,
                spent / routes.iter().map(|route| route.0 * cases as f64).sum::<f64>(),
            );
        }
        for (route, look) in judged.next {
            let ((usd, scores), answers) = (&routes[route], &mut entrants[route].answers);
            let stops = &rule.course.stops[answers.len()..look];
            answers.extend(stops.iter().map(|stop| {
                Some(Answer { scores: vec![scores[stop.case]], usd: Some(*usd), latency_s: None })
            }));
        }
    }
}

/// Scenes, the cases of each, and the correlation between two cases of one scene.
type World = (usize, usize, f64);

/// Races among routes of these true skills, from the cheapest up.
fn races(world: World, skills: &[f64], floor: Option<f64>, count: usize) -> Vec<(Vec<Standing>, f64)> {
    let (scenes, size, correlation) = world;
    let (mut random, prior) = (ChaCha8Rng::seed_from_u64(2026), 1.0 / correlation - 1.0);
    // Pólya's urn: the same as giving each scene a skill from a beta distribution.
    let mut draw = |&skill: &f64| {
        let mut scores = Vec::new();
        for _ in 0..scenes {
            let mut right = 0.0;
            for index in 0..size {
                let score =
                    f64::from(random.random::<f64>() < (skill * prior + right) / (prior + index as f64));
                right += score;
                scores.push(score);
            }
        }
        scores
    };
    let one = |_| race(&Vec::from_iter(PRICES.into_iter().zip(skills.iter().map(&mut draw))), size, floor);
    (0..count).map(one).collect()
}

fn share(races: &[(Vec<Standing>, f64)], holds: impl Fn(&[Standing]) -> bool) -> f64 {
    races.iter().filter(|(standings, _)| holds(standings)).count() as f64 / races.len() as f64
}

fn mean_cost(races: &[(Vec<Standing>, f64)]) -> f64 {
    races.iter().map(|(_, cost)| cost).sum::<f64>() / races.len() as f64
}

/// Every route is a hair under the floor, so any pick is wrong.
fn wrong_picks(world: World, floor: f64, count: usize) -> f64 {
    share(&races(world, &[floor - 0.001; 5], Some(floor), count), |all| all.contains(&Standing::Picked))
}

/// The cheapest route is five points above the floor, and a dearer one is always right. One that is
/// reported as still open has not been passed over.
fn passed_over(world: World, floor: f64, count: usize) -> f64 {
    let races = races(world, &[floor + 0.05, 1.0], Some(floor), count);
    share(&races, |all| ![Standing::Picked, Standing::Open].contains(&all[0]))
}

#[test]
fn both_errors_are_rare_among_clustered_scenes() {
    let world = (40, 5, 0.5);
    let errors = [wrong_picks(world, 0.7, 150), passed_over(world, 0.7, 300)];
    assert!(errors.iter().all(|&error| error <= 0.05), "{errors:?}");
}

#[test]
fn a_clear_case_is_settled_for_a_tenth_of_the_cost() {
    for (floor, most) in [(Some(0.7), 0.1), (None, 0.5)] {
        let races = races((200, 4, 0.1), &[0.4, 0.92, 0.6, 0.85, 0.5], floor, 20);
        let right = share(&races, |all| all[1] == Standing::Picked && !all.contains(&Standing::Open));
        assert!(right == 1.0 && mean_cost(&races) < most, "{right} for {}", mean_cost(&races));
    }
}

#[test]
#[ignore = "takes minutes without --release"]
fn tables() {
    const RACES: usize = 1000;
    println!(
        "\nWrong picks / passed over, at floors of 60% and 85%; wrong picks with no floor; a route 15 points above 70% picked"
    );
    for world in [(30, 10, 0.1), (30, 10, 0.5), (100, 5, 0.1), (100, 5, 0.5), (600, 1, 0.1)] {
        let errors =
            [0.6, 0.85].map(|floor| [wrong_picks(world, floor, RACES), passed_over(world, floor, RACES)]);
        let behind = races(world, &[0.749, 0.749, 0.8], None, RACES);
        let behind = share(&behind, |all| all[..2].contains(&Standing::Picked));
        let found = share(&races(world, &[0.85, 0.3, 0.3, 0.3, 0.3], Some(0.7), RACES), |all| {
            all[0] == Standing::Picked
        });
        let [low, high] = errors.map(|errors| errors.map(bare_percent).join(" / "));
        println!(
            "| {} × {} | {} | {low} | {high} | {} | {} |",
            world.0,
            world.1,
            world.2,
            bare_percent(behind),
            bare_percent(found)
        );
        assert!(errors.as_flattened().iter().chain([&behind]).all(|&error| error <= 0.05));
    }
}

/// Few scenes are most likely to mislead at the highest floor that they may show.
#[test]
#[ignore = "takes minutes without --release"]
fn tables_of_few_scenes() {
    for (scenes, floor) in [(10, 0.6), (13, 0.7), (21, 0.8), (44, 0.9)] {
        let wrong = wrong_picks((scenes, 20, 0.5), floor, 1000);
        println!("| {scenes} | {} | {} |", bare_percent(floor), bare_percent(wrong));
        assert!(wrong <= 0.05);
    }
}

/// The verdicts of seven real systems on each case of ScreenSpot-Pro.
fn screenspot_pro() -> Vec<[f64; 7]> {
    let dir =
        PathBuf::from(std::env::var_os("BENCH_REFERENCE_DATA").unwrap()).join("datasets/screenspot-pro");
    let read = |path: PathBuf| std::fs::read_to_string(path).unwrap();
    let by_id = |file: &str| -> HashMap<String, Value> {
        let text = read(dir.join(format!("{file}.jsonl")));
        text.lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
            .map(|line| (line["id"].to_string(), line))
            .collect()
    };
    let [mai, kv, qwen, small, large] =
        ["mai-ui-8b.verdicts", "zoom/kv-ground-8b", "zoom/qwen3.5-27b", "qwen3-vl-8b", "qwen3-vl-32b"]
            .map(by_id);
    let files = dir.join("annotations").read_dir().unwrap();
    let mut cases: Vec<Value> = files
        .flat_map(|file| serde_json::from_str::<Vec<Value>>(&read(file.unwrap().path())).unwrap())
        .collect();
    cases.sort_by_cached_key(|case| case["id"].to_string());
    let verdicts = |case: &Value| {
        let (id, number) =
            (case["id"].to_string(), |key: &str, index: usize| case[key][index].as_f64().unwrap());
        let hits = |point: &Value| {
            let is_inside = |axis: usize| {
                let at = point[axis].as_f64().map(|at| at * number("img_size", axis) / 1000.0);
                at.is_some_and(|at| (number("bbox", axis)..=number("bbox", axis + 2)).contains(&at))
            };
            is_inside(0) && is_inside(1)
        };
        let written = |line: &Value| line["text"].as_str().unwrap().replace('(', "[").replace(')', "]");
        let [small, large] =
            [&small, &large].map(|all| hits(&written(&all[&id]).parse().unwrap_or_default()));
        let [mai, kv_zoomed, qwen_zoomed] = [&mai, &kv, &qwen].map(|all| all[&id]["correct"] == true);
        [small, large, hits(&qwen[&id]["first"]), qwen_zoomed, mai, hits(&kv[&id]["first"]), kv_zoomed]
            .map(f64::from)
    };
    cases.iter().map(verdicts).collect()
}

/// Prints a line for each floor, and gives the mean cost over all.
fn replay(count: usize) -> f64 {
    let (mut cases, mut random) = (screenspot_pro(), ChaCha8Rng::seed_from_u64(2026));
    let right = [0, 1, 2, 3, 4, 5, 6].map(|system| cases.iter().map(|case| case[system]).sum::<f64>());
    assert_eq!(right, [864.0, 872.0, 913.0, 962.0, 1060.0, 1158.0, 1266.0]);
    let (mut prices, truth) = (PRICES, right.map(|right| right / 1581.0));
    let at_floor = |floor: f64| {
        let (mut races, mut passed_over) = (Vec::new(), 0.0);
        for _ in 0..count {
            prices.shuffle(&mut random);
            cases.shuffle(&mut random);
            let routes = Vec::from_iter(
                (0..7).map(|system| (prices[system], cases.iter().map(|case| case[system]).collect())),
            );
            let (standings, cost) = race(&routes, 1, Some(floor));
            let pick = standings.iter().position(|&standing| standing == Standing::Picked);
            let is_better = |system: usize| {
                truth[system] >= floor + 0.05 && pick.is_some_and(|pick| prices[system] < prices[pick])
            };
            passed_over += f64::from((0..7).any(is_better)) / count as f64;
            races.push((standings, cost));
        }
        let wrong = share(&races, |all| {
            (0..7).any(|system| all[system] == Standing::Picked && truth[system] < floor)
        });
        let picked = share(&races, |all| all.contains(&Standing::Picked));
        let open = share(&races, |all| all.contains(&Standing::Open));
        println!(
            "| {} |",
            [floor, mean_cost(&races), picked, open, wrong, passed_over].map(bare_percent).join(" | ")
        );
        assert!(wrong <= 0.05 && passed_over <= 0.05 && picked >= 0.9);
        mean_cost(&races)
    };
    println!("\nFloor, cost, picked, left open, wrong, passed over");
    [0.5, 0.55, 0.6, 0.65, 0.7, 0.75].map(at_floor).iter().sum::<f64>() / 6.0
}

#[test]
#[ignore = "needs BENCH_REFERENCE_DATA"]
fn a_race_on_screenspot_pro_costs_a_tenth_at_most() {
    assert!(replay(20) <= 0.1);
}

#[test]
#[ignore = "needs BENCH_REFERENCE_DATA, and takes minutes without --release"]
fn tables_of_screenspot_pro() {
    let cost = replay(300);
    println!("Mean cost: {}", bare_percent(cost));
    assert!(cost <= 0.1);
}
