//! Simulated routes put to the diagnosis. `cargo test --lib simulation -- --include-ignored
//! --nocapture` prints the figures of docs/performance.md.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::evidence::{Answer, Landing, points};
use super::search::{Finding, find};
use crate::geometry::{Convention, Frame, GRID, PixelRect, Point, Rect, Shape, Size};
use crate::route::Route;
use crate::track::reader::{Axes, Located};

/// A corpus is of one of these kinds, in turn.
const CORPORA: [&[Size]; 4] = [
    &[Size::new(1920, 1080), Size::new(1280, 720)],
    &[Size::new(2560, 1440), Size::new(3840, 2160), Size::new(3840, 1080), Size::new(3456, 2234)],
    &[Size::new(960, 540), Size::new(2560, 1440), Size::new(1170, 2532), Size::new(2360, 1640)],
    &[Size::new(1440, 900), Size::new(390, 844)],
];

struct Simulation(ChaCha8Rng);

/// A case, and where a route pointed.
struct Click {
    screen: Size,
    target: Rect,
    point: Point,
}

impl Simulation {
    fn new(seed: usize) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed as u64))
    }

    /// From a small icon to a wide field. Half of them crowd in a bar at the top or the left.
    fn target(&mut self, screen: Size) -> Rect {
        let width = 16.0 * 16f64.powf(self.0.random());
        let height = 16.0 * 4f64.powf(self.0.random());
        let (across, down) = [(1.0, 1.0), (1.0, 1.0), (1.0, 0.1), (0.1, 1.0)][self.0.random_range(0..4)];
        let left = self.0.random::<f64>() * across * (f64::from(screen.width) - width);
        let top = self.0.random::<f64>() * down * (f64::from(screen.height) - height);
        PixelRect { left, top, right: left + width, bottom: top + height }.to_grid(screen)
    }

    /// A point up to `reach` half-sides from the centre, likelier near it.
    fn around(&mut self, rect: Rect, reach: f64) -> Point {
        let mut along = |min: f64, max: f64| {
            let offset = self.0.random::<f64>() - self.0.random::<f64>();
            (min.midpoint(max) + offset * reach * (max - min) / 2.0).clamp(0.0, GRID)
        };
        Point { x: along(rect.min.x, rect.max.x), y: along(rect.min.y, rect.max.y) }
    }

    /// A route hits with the chance `skill`. Its misses are near ones, other elements, or the middle.
    fn clicks(&mut self, screens: &[Size], cases: usize, skill: f64) -> Vec<Click> {
        let click = |screen: &Size| {
            let target = self.target(*screen);
            let hits = self.0.random_bool(skill);
            let point = loop {
                let (aim, reach) = match self.0.random_range(0..5) {
                    _ if hits => (target, 1.0),
                    0 | 1 => (target, 4.0),
                    2 | 3 => (self.target(*screen), 1.0),
                    _ => (Rect::WHOLE, 0.1),
                };
                let point = self.around(aim, reach);
                if target.contains(point) == hits {
                    break point;
                }
            };
            Click { screen: *screen, target, point }
        };
        screens.iter().cycle().take(cases).map(click).collect()
    }
}

/// The clicks as a model writes them: rounded to whole pixels, or to a thousandth of the frame.
fn written(clicks: &[Click], frame: impl Fn(Size) -> Frame, y_first: bool) -> Vec<Answer<'static>> {
    let answer = |&Click { screen, target, point }: &Click| {
        let round = |value: f64, side: f64| {
            if side <= 100.0 { value.round() * side / GRID } else { (value * side / GRID).round() }
        };
        let (x, y) = (round(point.x, frame(screen).width), round(point.y, frame(screen).height));
        let point = Some(if y_first { [y, x] } else { [x, y] });
        Answer {
            located: Located { point, rect: None, axes: Axes::Listed },
            screen,
            target: Shape::Box(target),
        }
    };
    clicks.iter().map(answer).collect()
}

#[derive(Debug, Default)]
struct Tally {
    routes: usize,
    /// It named the true convention.
    exact: usize,
    /// It left the route in a convention that the answers cannot tell from the true one.
    alike: usize,
    /// It said nothing, though the declared convention does worse than the true one.
    missed: usize,
    wrong: usize,
    /// It said anything at all.
    alarms: usize,
}

/// Routes that write in one convention and declare another, or the same one, `rounds` for each pair.
fn simulate(cases: usize, skill: f64, rounds: usize, declared_rightly: bool) -> Tally {
    let all = Convention::ALL;
    let pairs = all.iter().flat_map(|&truth| all.iter().map(move |&declared| (truth, declared)));
    let pairs = pairs.filter(|(truth, declared)| (truth == declared) == declared_rightly);
    let mut tally = Tally::default();
    let mut simulation = Simulation::new(cases + (skill * 100.0) as usize);
    for ((truth, declared), screens) in pairs.flat_map(|pair| vec![pair; rounds]).zip(CORPORA.iter().cycle())
    {
        let mut route = Route::default();
        route.read.coordinates = Some(declared);
        let reading = route.reading().unwrap();
        let clicks = simulation.clicks(screens, cases, skill);
        let answers = written(&clicks, |screen| truth.frame(screen, &route.read.resize), truth.y_first());
        let under = |convention| Landing::new(&answers, points(&answers, &reading, convention));
        let finding = find(&answers, &reading);
        *match finding {
            Some(Finding::Convention(named)) if named == truth => &mut tally.exact,
            Some(Finding::Convention(named)) if under(named).is_like(&under(truth)) => &mut tally.alike,
            Some(_) => &mut tally.wrong,
            // A route that hits almost nothing is alike under every reading, and that is no success.
            None if under(declared).is_like(&under(truth))
                && 2 * under(declared).hits() > under(truth).hits() =>
            {
                &mut tally.alike
            }
            None => &mut tally.missed,
        } += 1;
        tally.routes += 1;
        tally.alarms += usize::from(finding.is_some());
    }
    tally
}

#[test]
fn a_wrong_convention_is_named_at_60_percent_skill() {
    let tally = simulate(500, 0.6, 4, false);
    assert!((tally.exact + tally.alike) * 100 >= tally.routes * 95, "{tally:?}");
    assert!(tally.exact * 100 >= tally.routes * 85, "{tally:?}");
}

#[test]
fn a_route_that_is_merely_bad_raises_no_alarm() {
    for (cases, rounds) in [(24, 20), (500, 8)] {
        let tallies = [0.0, 0.05, 0.2, 0.4].map(|skill| simulate(cases, skill, rounds, true));
        let alarms: usize = tallies.iter().map(|tally| tally.alarms).sum();
        assert!(alarms * 100 < tallies.iter().map(|tally| tally.routes).sum(), "{tallies:?}");
    }
}

#[test]
fn a_size_that_no_convention_gives_is_estimated() {
    let route = Route::default();
    let one_size = |_: Size| Frame { width: 1024.0, height: 768.0 };
    let halved =
        |screen: Size| Frame { width: f64::from(screen.width) / 2.0, height: f64::from(screen.height) / 2.0 };
    for (seed, screens) in CORPORA.iter().enumerate() {
        for frame in [one_size, halved] {
            let answers = written(&Simulation::new(seed).clicks(screens, 500, 0.6), frame, false);
            let finding = find(&answers, &route.reading().unwrap());
            let Some(Finding::Scale { sent, seen, .. }) = finding else { panic!("{finding:?}") };
            let errors =
                [f64::from(seen.width) - frame(sent).width, f64::from(seen.height) - frame(sent).height];
            assert!(errors.iter().all(|error| error.abs() <= 3.0), "{finding:?}");
        }
    }
}

#[test]
#[ignore = "slow: prints the figures of the manual"]
fn tables() {
    for cases in [24, 500] {
        for skill in [0.0, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95] {
            let Tally { routes, exact, alike, missed, wrong, .. } = simulate(cases, skill, 24, false);
            let [exact, alike, missed, wrong] =
                [exact, alike, missed, wrong].map(|count| 100.0 * count as f64 / routes as f64);
            let right = simulate(cases, skill, 144, true);
            println!(
                "| {cases} | {:.0}% | {exact:.1}% | {alike:.1}% | {missed:.1}% | {wrong:.1}% | {} of {} |",
                skill * 100.0,
                right.alarms,
                right.routes
            );
            assert!(right.alarms * 100 < right.routes);
        }
    }
}
