//! Editions, their routes, prices and prompts, and the pin on a model.

use std::collections::BTreeMap;

use super::{Parser, Scratch, seeds, two, utf8};
use crate::edition::{Edition, Named};
use crate::geometry::Size;
use crate::money::Usage;
use crate::prompt::Prompt;
use crate::protocol::{self, Prompts, Request};
use crate::route::{Route, image_rule};
use crate::text;
use crate::track::TrackName;

pub(super) const PARSERS: &[Parser] = &[
    Parser { check: edition, seeds: edition_seeds },
    Parser { check: route, seeds: route_seeds },
    Parser { check: template, seeds: || seeds::files("prompts", ".txt") },
    Parser { check: pin, seeds: || seeds::written(PINS) },
];

const PINS: &[&str] = &["gpt-5\ngpt-5-2026-03-17", "a\n/models/A.gguf", "models/a:latest\na@03-2026"];
const SCREEN: Size = Size::new(1440, 900);

fn edition_seeds() -> Vec<String> {
    let examples = seeds::examples("toml");
    let completed = examples.iter().map(|example| format!("corpus = \"pilot\"\n{example}"));
    completed.chain(examples.clone()).chain(seeds::files("manifests/editions", ".toml")).collect()
}

/// An edition, as a command that names these routes finds it.
pub fn load(source: impl AsRef<[u8]>, routes: &[&str]) -> Option<Edition> {
    let (scratch, named) = (Scratch::new(), Named { routes: seeds::written(routes), ..Named::default() });
    Edition::load(scratch.write("edition.toml", source).to_str()?, &named, &Default::default()).ok()
}

fn edition(input: &[u8]) -> Option<()> {
    let edition = load(input, &[])?;
    assert!(!edition.routes.is_empty() && edition.repeats > 0 && edition.allow_failed < 1.0);
    edition.routes.iter().for_each(|(_, route)| use_route(route));
    Some(())
}

fn route_seeds() -> Vec<String> {
    let files = [seeds::files("manifests", ".toml"), seeds::examples("toml")].concat();
    seeds::found(&files, r"\[route\..*\]\n((?:[^\[\n].*\n)+)")
}

fn route(input: &[u8]) -> Option<()> {
    let mut route: Route = text::toml("route", utf8(input)?).ok()?;
    route.check().ok()?;
    use_route(&route);
    Some(())
}

/// What a plan does with a route. Nothing is sent.
pub fn use_route(route: &Route) {
    // `run.json` holds the route, and a run that cannot read it again is lost.
    let stored = serde_json::to_string(&route.without_secrets()).unwrap();
    serde_json::from_str::<Route>(&stored).unwrap();
    let sent = route.sent.size_of(SCREEN);
    let frame = route.convention().frame(sent, &route.read.resize);
    assert!(frame.width >= 1.0 && frame.height >= 1.0 && sent.pixels() <= SCREEN.pixels(), "{frame:?}");
    let cost = image_rule::cost(route, sent, 100_000);
    assert!(cost.least_tokens <= cost.most_tokens, "{cost:?}");
    for price in &route.billed.price.0 {
        let (input, output) = (cost.most_tokens, route.sent.max_output_tokens.into());
        let worst = price.worst_cost(input, output);
        assert!(price.cost(&Usage { input, output, ..Usage::default() }) <= worst, "{}", worst.rounded());
    }
    if let Some(protocol) = route.sent.protocol.filter(|_| !route.is_own_code())
        && let Ok(request) = protocol::encode(protocol, &route.sent, None, &Request::default())
    {
        let url = url::Url::parse(&request.url).unwrap();
        assert_eq!(url.host_str().unwrap_or_default(), route.sent.host());
        serde_json::from_slice::<serde::de::IgnoredAny>(&request.body.concat()).unwrap();
    }
}

fn template(input: &[u8]) -> Option<()> {
    let mut route = Route::default();
    route.sent.prompt = Some(Prompts::All(utf8(input)?.into()));
    let categories = BTreeMap::from([("overlap".into(), "One covers another.".into())]);
    Prompt::new(TrackName::Defect, &route, &categories).ok()?.render(Some("Save"), SCREEN).ok().map(drop)
}

fn pin(input: &[u8]) -> Option<()> {
    let (pinned, served) = two(input)?;
    let mut route = Route::default();
    (route.sent.model, route.read.upstream) = (pinned.into(), vec![pinned.into()]);
    assert!(route.is_served_as(pinned));
    let is_served = route.is_served_as(served);
    assert!(is_served || served.is_empty() || route.mismatch(Some(served), Some(served)).is_some());
    is_served.then_some(())
}
