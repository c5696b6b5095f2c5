//! Which steps a zoom, a vote and a cascade take, and which answer stands.

use crate::digest::Digest;
use crate::geometry::{Point, Rect, Size};
use crate::journal::RouteInfo;
use crate::strategy::{DEEPEST, Method, Standing, agreement, limit_on};
use crate::track::TrackName::{self, Grounding, Presence, Reading};
use crate::track::{self, Verdict};

/// Its diagonal is 1,000 pixels.
const SCREEN: Size = Size::new(800, 600);

fn says(yes: bool) -> Verdict {
    Verdict { valid: true, said_positive: Some(yes), ..Verdict::default() }
}

fn points(x: f64) -> Verdict {
    Verdict { point: Some(Point { x, y: 500.0 }), ..says(true) }
}

fn boxed() -> Verdict {
    let rect: Rect = serde_json::from_str("[400, 400, 600, 600]").unwrap();
    Verdict { rect: Some(rect), ..says(true) }
}

fn named(category: &str) -> Verdict {
    Verdict { category: Some(category.into()), ..boxed() }
}

fn routes(settings: &[impl AsRef<str>]) -> Vec<RouteInfo> {
    let route = |(number, settings): (usize, &str)| {
        RouteInfo::new(&number.to_string(), &toml::from_str(settings).unwrap())
    };
    settings.iter().map(AsRef::as_ref).enumerate().map(route).collect()
}

type Steps = Vec<(usize, Digest, Option<[u32; 4]>)>;

/// The first route's steps, each with its route, request and crop. Routes are named by their place.
fn walk(settings: &[&str], track: TrackName, answers: &[Verdict]) -> (Steps, Standing) {
    let (method, mut steps) = (Method::of(&routes(settings), 0).unwrap().unwrap(), Vec::new());
    let standing =
        method.walk(track::of(track), Some(SCREEN), &["a", "b", "c"].map(Digest::of), &mut |step| {
            steps.push((step.model.route, step.request, step.crop));
            answers.get(steps.len() - 1).cloned()
        });
    (steps, standing.unwrap())
}

#[test]
fn answers_agree_if_they_say_the_same_and_point_near_each_other() {
    let agree = |a: Verdict, b: Verdict| agreement::agreed(&[&a, &b], SCREEN, 0.1).is_some();
    assert!(agree(points(0.0), points(125.0)) && !agree(points(0.0), points(126.0)));
    assert!(
        agree(points(500.0), boxed()) && !agree(points(500.0), says(true)) && !agree(says(true), boxed())
    );
    assert!(agree(says(false), says(false)) && !agree(says(false), says(true)));
    assert!(agree(named("a"), Verdict { rect: None, ..named("a") }) && !agree(named("a"), named("b")));
    assert!(!agree(Verdict::default(), Verdict::default()) && agreement::agreed(&[], SCREEN, 0.1).is_none());
}

#[test]
fn a_vote_settles_yes_or_no_first_unless_the_question_is_where_to_point() {
    let winner = |answers: &[Verdict], is_pointing| {
        agreement::most_agreed(&Vec::from_iter(answers), is_pointing, SCREEN, 0.1)
    };
    let scattered = [says(false), says(false), points(0.0), points(500.0), points(900.0)];
    assert_eq!([winner(&scattered, true), winner(&scattered, false)], [0, 2]);
    let tied = [named("a"), says(false), says(false), named("b")];
    assert_eq!([winner(&tied, true), winner(&tied, false)], [1, 0]);
    assert_eq!(winner(&[says(false), says(false), named("a"), named("a")], false), 0);
    let invalid = || Verdict { valid: false, ..says(true) };
    assert_eq!(winner(&[invalid(), invalid(), says(false)], false), 2);
    assert_eq!(winner(&[invalid(), says(true), says(false), says(false)], false), 2);
    assert_eq!(winner(&[points(900.0), points(0.0), points(100.0), points(40.0)], true), 3);
}

#[test]
fn each_zoom_keeps_a_share_of_the_last_around_the_latest_point() {
    let zoom = ["zoom = { crop = 0.5, steps = 2 }"];
    let (steps, standing) = walk(&zoom, Grounding, &[points(400.0), points(990.0), points(0.0)]);
    let crops = Vec::from_iter(steps.iter().map(|step| step.2));
    assert_eq!(crops, [None, Some([120, 150, 520, 450]), Some([600, 225, 800, 375])]);
    assert_eq!((standing.answer, standing.unzoomed), (2, Some(0)));
    // 600 × 0.41 is a hair under 246 in floating point.
    assert_eq!(
        walk(&["zoom.crop = 0.41"], Grounding, &[points(0.0), points(0.0)]).0[1].2,
        Some([0, 177, 328, 423])
    );

    for (answers, stands) in [
        (vec![says(false)], 0),
        (vec![boxed(), says(false)], 0),
        (vec![points(1.0), boxed()], 0),
        (vec![boxed(), boxed(), points(1.0)], 2),
    ] {
        let (steps, standing) = walk(&zoom, Grounding, &answers);
        assert_eq!((steps.len(), standing.answer), (answers.len(), stands));
    }
}

#[test]
fn a_vote_begins_with_the_routes_own_request_and_a_cascade_falls_back_on_disagreement() {
    let (steps, standing) = walk(&["vote.samples = 3"], Presence, &[says(false), says(true), says(true)]);
    assert!(steps[0].1 == Digest::of("a") && steps[1].1 != steps[0].1 && steps[2].1 != steps[1].1);
    assert_eq!((standing.answer, standing.samples), (1, vec![0, 1, 2]));

    let cascade = ["cascade = { ask = ['1', '2'], otherwise = '3' }", "", "", ""];
    let all = [(1, "a"), (2, "b"), (3, "c")].map(|(route, request)| (route, Digest::of(request), None));
    for (track, second, asked, answer, fell_back) in [
        (Presence, true, &all[..2], 0, Some(false)),
        (Presence, false, &all[..], 2, Some(true)),
        (Reading, true, &all[2..], 0, None),
    ] {
        let (steps, standing) = walk(&cascade, track, &[says(true), says(second), says(true)]);
        assert_eq!((&steps[..], standing.answer, standing.fell_back), (asked, answer, fell_back));
    }
}

#[test]
fn cascades_nest_only_so_deep() {
    let is_built = |depth: usize| {
        let cascade = |next| format!("cascade = {{ ask = [], otherwise = '{next}' }}");
        Method::of(&routes(&Vec::from_iter((1..=depth).map(cascade).chain([String::new()]))), 0).is_ok()
    };
    assert_eq!([is_built(DEEPEST), is_built(DEEPEST + 1)], [true, false]);
}

#[test]
fn a_strategy_names_the_tracks_on_which_it_does_less() {
    for (settings, expected) in [
        ("", [false, false, false]),
        ("zoom = {}", [false, true, true]),
        ("vote = {}", [false, false, true]),
        ("cascade = { ask = [], otherwise = 'a' }", [false, false, true]),
    ] {
        let route = toml::from_str(settings).unwrap();
        assert_eq!([Grounding, Presence, Reading].map(|track| limit_on(&route, track).is_some()), expected);
    }
}
