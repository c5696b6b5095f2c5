//! The routes and runs that an edition works out: suites, sweeps, recipes, strategies, and models by name.

use std::collections::{BTreeMap, BTreeSet};

use toml::{Table, Value};
use url::Url;

use super::editions::{load, use_route};
use super::{Parser, seeds, utf8};
use crate::edition::Edition;
use crate::protocol::{self, Request};
use crate::route::{Recipe, Route, address, catalogue};

pub(super) const PARSERS: &[Parser] =
    &[Parser { check: worked_out, seeds: edition_seeds }, Parser { check: named, seeds: name_seeds }];

const PILOT: &str = "corpus = \"pilot\"\n";

const ROUTES: &[&str] = &[
    "a = { extends = \"vllm/a\", label = \"A\", sweep = { temperature = [0, 0.5], zoom.crop = [0.25, false] } }",
    "a = { extends = \"vllm/a\", sweep.max_image_side = [1280, false] }\nb = { extends = \"a\", vote.samples = 3 }",
    "a.sweep = { extends = [\"ollama/a\", \"vllm/b\"], recipe = [\"qwen3-vl\", false] }",
    "a.cascade = { ask = [\"b\", \"vllm/c\"], otherwise = \"chance\", within = 0.01 }\nb = { extends = \"vllm/b\", zoom.steps = 2 }",
    "a = { command = [\"a\", \"b\"], start_timeout_seconds = 5, sweep.price.input = [1, 2.5], price = { input = 0, output = 0 } }",
];

const SUITE: &str =
    "corpora = { a = \"pilot\", \"V2.1\" = { seed = \"b\", scenes = 2 } }\nroutes = [\"vllm/a\"]";

fn edition_seeds() -> Vec<String> {
    let recipes = Recipe::names().map(|name| format!("a = {{ extends = \"vllm/a\", recipe = \"{name}\" }}"));
    let routes = seeds::written(ROUTES).into_iter().chain(recipes);
    routes.map(|routes| format!("{PILOT}[route]\n{routes}")).chain([SUITE.into()]).collect()
}

fn reversed(table: Table) -> Table {
    let inner = |value| if let Value::Table(table) = value { reversed(table).into() } else { value };
    table.into_iter().rev().map(|(key, value)| (key, inner(value))).collect()
}

fn worked_out(input: &[u8]) -> Option<()> {
    let (source, edition) = (utf8(input)?, load(input, &[])?);
    // Each label names a folder, also where case makes no difference.
    let labels =
        edition.corpora.iter().map(|corpus| corpus.label.as_deref().unwrap_or_default().to_lowercase());
    let labels = BTreeSet::from_iter(labels.filter(|label| !label.contains(['/', '\\'])));
    assert!(!labels.is_empty() && labels.len() == edition.corpora.len());

    let sent = |edition: &Edition| {
        BTreeMap::from_iter(edition.routes.iter().map(|(name, route)| (name.clone(), route.sent.clone())))
    };
    assert_eq!(sent(&edition).len(), edition.routes.len(), "two routes have one name");
    for (name, route) in &edition.routes {
        assert!(!name.trim().is_empty() && !name.contains(char::is_control), "{name:?}");
        route.leaves(name).into_iter().for_each(|(_, leaf)| use_route(leaf));
    }
    // Answers are kept by name and request, so putting the keys in another order must cost nothing.
    let reordered = reversed(source.parse().ok()?).to_string();
    assert_eq!(load(&reordered, &[]).as_ref().map(sent), Some(sent(&edition)), "{reordered}");
    Some(())
}

fn name_seeds() -> Vec<String> {
    let unlisted = address::HOMES.iter().map(|home| format!("{}/Maker/a-1.5:b@2026-03-17", home.name));
    catalogue::names().step_by(5).chain(unlisted).collect()
}

/// A model's name must not change which host is asked, or add a query to its address.
fn named(input: &[u8]) -> Option<()> {
    let route = |name: &str| load(PILOT, &[name])?.one_route(name).ok().cloned();
    let url = |route: &Route| {
        let request = protocol::encode(route.sent.protocol?, &route.sent, None, &Request::default());
        Some(Url::parse(&request.ok()?.url).unwrap())
    };
    let name = utf8(input)?;
    let (home, model) = catalogue::split(name)?;
    let (own, plain) = (route(name)?, route(&format!("{}/a", home.name)).unwrap());
    use_route(&own);
    assert_eq!(
        (own.sent.provider, &own.billed.api_key_env),
        (Some(home.provider), &plain.billed.api_key_env)
    );
    assert!(own.sent.model.contains(model.trim()) && own.is_served_as(&own.sent.model), "{own:?}");
    let (own, plain) = (url(&own)?, url(&plain).unwrap());
    assert_eq!((own.origin(), own.query(), own.fragment()), (plain.origin(), plain.query(), None));
    Some(())
}
