//! Seeded simulations of the intervals and of the gate's test. `docs/performance.md` quotes the tables.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::cases::Z;
use super::{LEVEL, Observation, corrected, difference, estimate};

const SKILLS: [f64; 7] = [0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98];

/// A route on a corpus.
#[derive(Clone, Copy, Debug)]
struct World {
    scenes: u32,
    cases: u32,
    skill: f64,
    /// Between two cases of one scene.
    correlation: f64,
}

#[derive(Clone, Copy, Debug)]
enum Figure {
    Share,
    /// A hit has an IoU between 0.5 and 1.
    MeanIou,
    /// One case in four is of the second class.
    Balanced,
    /// Three repeats, each of which keeps the case's verdict four times out of five.
    Repeated,
}

impl World {
    fn new(scenes: u32, cases: u32, skill: f64) -> World {
        World { scenes, cases, skill, correlation: 0.1 }
    }

    /// Pólya's urn: the same as giving each scene a skill from a beta distribution.
    fn draw(&self, random: &mut ChaCha8Rng) -> Vec<Observation> {
        let prior = 1.0 / self.correlation - 1.0;
        let mut row = Vec::new();
        for scene in 0..self.scenes {
            let mut right = 0.0;
            for index in 0..self.cases {
                let chance = (self.skill * prior + right) / (prior + f64::from(index));
                let value = f64::from(random.random::<f64>() < chance);
                right += value;
                row.push(Observation { scene, case: scene * self.cases + index, class: 0, value });
            }
        }
        row
    }

    /// The share of intervals that hold the truth, and their mean width.
    fn coverage(&self, figure: Figure, runs: u32) -> (f64, f64) {
        let mut random = ChaCha8Rng::seed_from_u64(2026);
        let (mut covered, mut width) = (0.0, 0.0);
        for _ in 0..runs {
            let mut row = self.draw(&mut random);
            let (mut truth, mut classes) = (self.skill, 1);
            match figure {
                Figure::Share => {}
                Figure::MeanIou => {
                    row.iter_mut().for_each(|seen| seen.value *= random.random_range(0.5..1.0));
                    truth *= 0.75;
                }
                Figure::Balanced => {
                    row.iter_mut().for_each(|seen| seen.class = u8::from(seen.case % 4 == 0));
                    classes = 2;
                }
                Figure::Repeated => {
                    row = row.repeat(3);
                    for seen in &mut row {
                        if random.random_bool(0.2) {
                            seen.value = f64::from(random.random_bool(self.skill));
                        }
                    }
                }
            }
            let found = estimate(&row, classes).unwrap();
            covered += f64::from((found.low..=found.high).contains(&truth));
            width += found.high - found.low;
        }
        (covered / f64::from(runs), width / f64::from(runs))
    }

    /// The width of a share's interval for one who knew the true variance.
    fn ideal_width(&self) -> f64 {
        let design_effect = 1.0 + self.correlation * f64::from(self.cases - 1);
        2.0 * Z
            * (self.skill * (1.0 - self.skill) * design_effect / f64::from(self.scenes * self.cases)).sqrt()
    }

    /// How often a second run, worse by `fall`, fails the gate, and how often the interval of the
    /// difference holds that fall. Every answer is drawn afresh, which is the noisiest a route can be.
    fn gate(&self, fall: f64, same_hard_scenes: bool, runs: u32) -> (f64, f64) {
        let mut random = ChaCha8Rng::seed_from_u64(2026);
        let (mut failed, mut covered) = (0.0, 0.0);
        for _ in 0..runs {
            let (before, mut after): (Vec<_>, Vec<_>) = if same_hard_scenes {
                let both = World { cases: 2 * self.cases, ..*self }.draw(&mut random);
                let halved = |seen: Observation| Observation { case: seen.case / 2, ..seen };
                both.chunks(2).map(|pair| (halved(pair[0]), halved(pair[1]))).unzip()
            } else {
                (self.draw(&mut random), self.draw(&mut random))
            };
            after.iter_mut().for_each(|seen| seen.value *= f64::from(!random.random_bool(fall / self.skill)));
            let found = difference(&after, &before, 1).unwrap();
            failed += f64::from(found.p_worse() < LEVEL);
            covered += f64::from((found.low..=found.high).contains(&-fall));
        }
        (failed / f64::from(runs), covered / f64::from(runs))
    }

    /// How often the ranks tell any two of nine equally good routes apart.
    fn false_ranks(&self, runs: u32) -> f64 {
        let mut random = ChaCha8Rng::seed_from_u64(2026);
        let mut separated = 0.0;
        for _ in 0..runs {
            let rows: Vec<Vec<Observation>> = (0..9).map(|_| self.draw(&mut random)).collect();
            let pairs = rows
                .iter()
                .enumerate()
                .flat_map(|(index, row)| rows[..index].iter().map(move |other| (row, other)));
            let p_values: Vec<f64> =
                pairs.map(|(row, other)| difference(row, other, 1).unwrap().p_value).collect();
            separated += f64::from(corrected(&p_values).iter().any(|&p_value| p_value < LEVEL));
        }
        separated / f64::from(runs)
    }
}

fn check_coverage(world: World, figure: Figure, runs: u32) -> f64 {
    let (covered, width) = world.coverage(figure, runs);
    assert!(covered >= 0.93, "{covered} for {figure:?} in {world:?}");
    if world.scenes == 300 && matches!(figure, Figure::Share) {
        assert!(width < 1.1 * world.ideal_width(), "{width} in {world:?}");
    }
    covered
}

fn check_gate(skill: f64, runs: u32) -> (f64, f64) {
    let [alarms, caught] = [0.0, 0.1].map(|fall| World::new(125, 4, skill).gate(fall, true, runs).0);
    assert!(alarms <= 0.05 && caught >= 0.9, "{alarms} and {caught} at {skill}");
    (alarms, caught)
}

#[test]
fn intervals_cover_the_truth() {
    for skill in [0.5, 0.98] {
        for (scenes, cases) in [(6, 4), (6, 10), (30, 4), (30, 10), (300, 4)] {
            check_coverage(World::new(scenes, cases, skill), Figure::Share, 1000);
        }
    }
}

#[test]
fn the_gate_passes_unchanged_routes_and_catches_ten_points() {
    check_gate(0.8, 1000);
}

fn print_row(label: String, cell: impl Fn(f64) -> String) {
    println!("| {label} | {} |", SKILLS.map(cell).join(" | "));
}

/// A row for each size of corpus.
fn print_sizes(cell: impl Fn(World) -> String) {
    for (scenes, cases) in [(6, 4), (6, 10), (30, 4), (30, 10), (300, 4), (300, 10)] {
        print_row(format!("{scenes} × {cases}"), |skill| cell(World::new(scenes, cases, skill)));
    }
}

fn percent(share: f64) -> String {
    format!("{:.1}", 100.0 * share)
}

#[test]
#[ignore = "takes minutes without --release"]
fn tables() {
    const RUNS: u32 = 10_000;
    for figure in [Figure::Share, Figure::MeanIou, Figure::Balanced, Figure::Repeated] {
        println!("\nCoverage of {figure:?}, at skills {SKILLS:?}");
        print_sizes(|world| percent(check_coverage(world, figure, RUNS)));
    }
    println!("\nWidth of a share's interval, over the ideal");
    print_sizes(|world| format!("{:.2}", world.coverage(Figure::Share, RUNS).1 / world.ideal_width()));
    println!("\nCoverage of a share at a correlation of 0.5");
    print_sizes(|world| percent(World { correlation: 0.5, ..world }.coverage(Figure::Share, RUNS).0));
    println!("\nGate on 125 × 4: false alarms / falls of 10 points caught");
    let both = |(alarms, caught)| format!("{} / {}", percent(alarms), percent(caught));
    print_row("same hard scenes".into(), |skill| both(check_gate(skill, RUNS)));
    print_row("other hard scenes".into(), |skill| {
        both([0.0, 0.1].map(|fall| World::new(125, 4, skill).gate(fall, false, RUNS).0).into())
    });
    println!("\nA fall of 10 points: caught / held by the interval of the difference");
    for scenes in [6, 30, 125] {
        print_row(format!("{scenes} × 4"), |skill| both(World::new(scenes, 4, skill).gate(0.1, true, RUNS)));
    }
}

#[test]
#[ignore = "takes minutes without --release"]
fn tables_of_ranks() {
    println!("\nNine equal routes, of which any two are told apart");
    for (scenes, correlation) in [(6, 0.1), (30, 0.1), (6, 0.5), (30, 0.5)] {
        print_row(format!("{scenes} × 4, {correlation}"), |skill| {
            let share = World { scenes, cases: 4, skill, correlation }.false_ranks(2000);
            assert!(share <= LEVEL, "{share}");
            percent(share)
        });
    }
}
