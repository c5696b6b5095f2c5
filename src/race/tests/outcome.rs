use serde_json::{Value, json};

use crate::geometry::Size;
use crate::journal::RaceInfo;
use crate::race::{self, Race};
use crate::route::image_rule;
use crate::schedule::Course;
use crate::score::Scored;
use crate::score::script::{Script, priced, target, targets, with};
use crate::stats::{self, Observation};
use crate::track::TrackName::{self, Grounding, Presence};

/// Each route has a name, its dollars for 1,000 cases or 0 for no price, and its marks along the course.
fn raced(cases: usize, need: Value, routes: &[(&str, u32, &str)]) -> Scored {
    let mut script = targets(cases);
    let course = Course::of(&script.run.corpus.cases, Grounding);
    for &(name, dollars, signs) in routes {
        let mut marks = vec![".".to_owned(); cases];
        course.stops.iter().zip(signs.chars()).for_each(|(stop, sign)| marks[stop.case] = sign.into());
        script = script
            .route(name, &if dollars > 0 { priced(dollars) } else { String::new() })
            .marks(&marks.join(" "));
    }
    let names = Vec::from_iter(routes.iter().map(|route| route.0));
    script.change(|run| drop(run.info.races.insert(Grounding, info(&names, need)))).scored()
}

fn info(routes: &[&str], need: Value) -> RaceInfo {
    let usual = json!({"format": RaceInfo::FORMAT, "routes": routes, "floors": {}, "margin": 0.05, "is_completing": false});
    serde_json::from_value(with(usual, need)).unwrap()
}

fn floor(share: f64) -> Value {
    json!({"floors": {"point_hit": share}})
}

fn race(scored: &Scored) -> Race {
    Race::new(&scored.run, &scored.run.info.races[&Grounding], Grounding).unwrap()
}

/// Whether it is settled, and its sentences.
fn told(scored: &Scored) -> (bool, String) {
    let outcome = race(scored).outcome(scored);
    (outcome.settled, [vec![outcome.certainty], outcome.findings].concat().join("\n"))
}

#[test]
fn it_says_why_each_route_was_dropped_and_what_the_rest_would_cost() {
    let (right, on_the_line) = ("1".repeat(40), "1101101110".repeat(20));
    let routes = [
        ("bad", 1, "00000000"),
        ("meh", 1, &*on_the_line),
        ("open", 2, "111!1110"),
        ("also", 1, "11111110"),
        ("good", 3, &right),
        ("dear", 4, "11111111"),
        ("dearest", 9999, ""),
        ("unpriced", 0, "11111111"),
    ];
    let scored = raced(200, with(floor(0.7), json!({"margin": 0.15})), &routes);
    let expected = "\
        On 40 of 200 cases, a race showed that good meets the need: point_hit ≥ 70%. Still open, and perhaps cheaper: open, also.\n\
        Dropped dear after 8 cases: no cheaper than the pick.\n\
        Dropped dearest: no cheaper than the pick, by its price.\n\
        Dropped bad after 8 cases: under the floor.\n\
        Dropped meh after 200 cases: under the floor or within 15.0 points of it.\n\
        Dropped unpriced after 8 cases: cost unknown; give it a price.\n\
        The race counts 1 failed trial against whatever it has to show; --retry-failed asks again.\n\
        There are cases left to ask, and all of those would cost about $0.576. The same command goes on, as far as its budget allows.";
    assert_eq!(told(&scored), (false, expected.into()));

    let race = race(&scored);
    let case = |place: usize| race.rule.course.stops[place].case;
    assert_eq!(race.failed(&scored), [(2, case(3))]);
    assert_eq!(race.next(&scored, |route| route == 3), Vec::from_iter((8..16).map(|place| (2, case(place)))));
}

#[test]
fn a_corpus_that_is_used_up_says_how_many_more_scenes_it_would_take() {
    let marks = ["1110".repeat(25), "1101101110".repeat(10), "11!1!".repeat(20)];
    let scored =
        raced(100, floor(0.7), &[("line", 3, &marks[1]), ("near", 2, &marks[0]), ("broken", 1, &marks[2])]);
    let seen =
        (0..100).map(|case| Observation { scene: case, case, class: 0, value: f64::from(case % 4 < 3) });
    let low = stats::estimate_at(&Vec::from_iter(seen), 1, 0.05 / 3.0).unwrap().low;
    let more = (100.0 * ((0.75 - low) / 0.05).powi(2) - 100.0).ceil();
    let expected = format!(
        "The race has not yet shown any route to meet the need: point_hit ≥ 70%. Still open: line, near, broken. \
        The best guess is near, at $2.00 for 1,000 cases: it is the cheapest whose figures so far are good enough.\n\
        The race counts 40 failed trials against whatever it has to show; --retry-failed asks again.\n\
        The corpus's 100 scenes are used up: about {more} more scenes would settle near; \
        line is so close a call that more scenes may never settle it; broken needs the answers that failed."
    );
    assert_eq!(told(&scored), (false, expected));
}

#[test]
fn limits_and_margins_are_part_of_the_need() {
    let need = json!({"floors": {"valid_rate": 0.5}, "max_cost_usd": "2.5", "max_latency_s": 4});
    let scored = raced(50, need, &[("dear", 3, "11111111"), ("untimed", 2, "11111111")]);
    let expected = "\
        The race finds no route that meets the need: valid_rate ≥ 50%; at most $2.5 per 1,000 cases; a mean latency of at most 4 s.\n\
        Dropped dear after 8 cases: cost over the limit.\n\
        Dropped untimed after 8 cases: latency over the limit, or unknown.";
    assert_eq!(told(&scored), (true, expected.into()));

    let (wrong, fair) = ("0".repeat(200), "1000100100".repeat(20));
    let compared = |margin: f64| {
        told(&raced(200, json!({"margin": margin}), &[("bad", 1, &wrong), ("fair", 2, &fair)])).1
    };
    assert!(compared(0.05).ends_with("within 5.0 points of the best.\nDropped bad after 200 cases: too far behind the best, or near chance."));
    assert!(compared(0.5).ends_with("Dropped bad after 200 cases: near chance."));

    // What a comparison will cost depends on the rivals too.
    let begun = told(&raced(200, json!({}), &[("a", 1, "11111111"), ("b", 2, "11111111")])).1;
    assert!(begun.ends_with(
        "good enough.\nThere are cases left to ask. The same command goes on, as far as its budget allows."
    ));
}

#[test]
fn chance_is_a_floor_wherever_it_can_be_beaten_and_is_not_implied() {
    let metrics = |cases: [Value; 2], track: TrackName, need: Value| {
        let run = Script::new(cases).route("a", "").run;
        Race::new(&run, &info(&["a"], need), track).unwrap().metrics.len()
    };
    let valid = || json!({"floors": {"valid_rate": 0.9}});
    let on_targets =
        [floor(0.02), floor(0.019), valid()].map(|need| metrics([target(), target()], Grounding, need));
    assert_eq!(on_targets, [1, 2, 2]);
    let absent = || json!({"track": "grounding", "instruction": "it"});
    assert_eq!(metrics([absent(), absent()], Grounding, valid()), 1);
    let presence = |present: bool| json!({"track": "presence", "instruction": "it", "present": present});
    assert_eq!([[true, true], [true, false]].map(|it| metrics(it.map(presence), Presence, valid())), [1, 2]);
}

#[test]
fn it_warns_of_a_corpus_that_is_too_small() {
    let warning = |cases, need, routes: usize| {
        race(&raced(cases, need, &[("a", 1, ""), ("b", 1, "")][..routes])).warning().unwrap_or_default()
    };
    assert!(
        warning(10, floor(0.9), 2).starts_with("grounding: on 10 scenes, even a route that is always right")
    );
    assert!(warning(99, json!({}), 2).starts_with("grounding: on 99 scenes, routes with similar scores"));
    assert_eq!(
        [warning(100, json!({}), 2), warning(99, json!({}), 1), warning(99, floor(0.6), 2)],
        ["", "", ""]
    );
}

#[test]
fn a_route_that_has_not_answered_costs_at_least_half_its_picture_at_the_lowest_rate() {
    for (price, dollars) in [("input = 4e6, cached_input = 1e6", 1), ("input = 2e6, cached_input = 3e6", 2)] {
        let run = targets(1).route("a", &format!("price = {{ {price}, output = 9e6 }}")).run;
        let route = &run.info.routes[0].settings;
        let tokens = image_rule::cost(route, Size::new(2000, 500), 0).least_tokens;
        let race = Race::new(&run, &info(&["a"], floor(0.5)), Grounding).unwrap();
        assert!(tokens > 2);
        assert_eq!(race.least_usd(&run, route), (tokens / 2 * dollars) as f64);
    }
}

#[test]
fn a_race_is_over_once_a_plain_run_has_completed_its_own_rows() {
    let stands = |marks: &str, is_completing: bool| {
        let presence = json!({"track": "presence", "instruction": "it", "present": true});
        let script =
            Script::new([target(), target(), presence]).route("a", "").marks(marks).route("other", "");
        let info = info(&["a"], json!({"is_completing": is_completing}));
        race::outcomes(&script.change(|run| drop(run.info.races.insert(Grounding, info))).scored()).len()
    };
    assert_eq!([stands("1 1", true), stands("1 .", true), stands("1 1", false)], [0, 1, 1]);
}
