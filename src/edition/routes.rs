//! Gathers an edition's routes: its own, those of `routes.toml` and the catalogue, and the baselines.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::define::{Defined, Definition, bases_of, define, unknown_route};
use super::source::Source;
use super::{EditionFile, FORMAT, Named, prompts, sweep};
use crate::baseline::Baseline;
use crate::error::{about_key, hinted, key_at_fault, unknown};
use crate::protocol::Sent;
use crate::route::{Cascade, Keys, Recipe, Route, catalogue};
use crate::text;

/// A `routes.toml`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RoutesFile {
    /// 1 if not given.
    #[serde(rename = "format")]
    _format: Option<u32>,
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Route>")]
    route: toml::Table,
}

/// The edition's routes, and after them those that only the command names.
pub(super) fn resolve(
    file: &EditionFile,
    edition: &Source,
    Named { routes: named, functions, .. }: &Named,
    keys: &Keys,
) -> Result<Vec<(String, Route)>> {
    let shared = route_files(&edition.dir)?;
    let caller = Source { label: "the settings".into(), dir: Default::default(), text: String::new() };
    let mut defined = Defined::new();
    for source in &shared {
        let checked: RoutesFile = text::versioned_toml(&source.label, &source.text, FORMAT)?;
        define(&mut defined, source, &checked.route)?;
    }
    define(&mut defined, &caller, functions)?;
    define(&mut defined, edition, &file.route)?;
    insist_on(functions, &mut defined);
    let mut names = file.routes.clone().unwrap_or_else(|| file.route.keys().cloned().collect());
    let listed_count = names.len();
    for name in named {
        if !names.contains(name) {
            names.push(name.clone());
        }
    }
    if names.is_empty() {
        return Err(hinted(
            format!("{} names no route", edition.label),
            "name a model with --route PROVIDER/MODEL, or give an edition routes = [\"chance\"] or a [route.NAME] table",
        ));
    }
    let mut routes: Vec<(String, Route)> = Vec::new();
    for (index, name) in names.into_iter().enumerate() {
        let is_added = index >= listed_count;
        let listed = || if is_added { "--route".into() } else { edition.place(&[&"routes", &index]) };
        if name.trim().is_empty() || name.contains(char::is_control) {
            return Err(hinted(
                format!(
                    "{}: a route's name is empty or holds a control character",
                    if is_added { "--route" } else { &edition.label }
                ),
                "rename it",
            ));
        }
        let variants = defined.get(&name).map(|own| own.variants.clone()).filter(|all| !all.is_empty());
        for name in variants.unwrap_or(vec![name]) {
            match routes.iter().any(|(earlier, _)| *earlier == name) {
                true if is_added => continue,
                true => {
                    let cause = format!("{}: the route `{name}` is listed twice", listed());
                    return Err(hinted(cause, "list it once; to ask each case several times, use `repeats`"));
                }
                false => {}
            }
            let mut route = Finder { defined: &defined, file, edition, keys }.find(&name, &listed(), &[])?;
            let has_its_label =
                |(_, other): &&(String, Route)| other.label.is_some() && other.label == route.label;
            if let Some((twin, _)) = routes.iter().find(has_its_label) {
                let cause = format!("{}: the routes `{twin}` and `{name}` have one label", edition.label);
                return Err(hinted(
                    cause,
                    "give each route a different label, so that tables can tell them apart",
                ));
            }
            if is_added {
                // The mark by which a later command knows to keep its rows.
                route.extends = Some(name.clone());
            }
            routes.push((name, route));
        }
    }
    Ok(routes)
}

/// An edition may extend a function's route, or define one of that name. The caller's keys still
/// hold, and its `model`, which has the function's version, is that of every route that calls it.
fn insist_on(functions: &toml::Table, defined: &mut Defined<'_>) {
    for (name, Definition { table, swept, .. }) in defined {
        let name = swept.as_ref().map_or(name, |swept| &swept.route);
        table.extend(functions.get(name).and_then(toml::Value::as_table).cloned().unwrap_or_default());
        let model = table.get("function").and_then(|called| functions.get(called.as_str()?)?.get("model"));
        table.extend(model.map(|model| ("model".to_owned(), model.clone())));
    }
}

/// A function's route outside any edition.
#[cfg(feature = "python")]
pub fn lone_route(named: &Named) -> Result<Route> {
    let source = Source { label: String::new(), dir: Default::default(), text: "corpus = ''".into() };
    let routes = resolve(&text::toml("", &source.text)?, &source, named, &Keys::load(&[]))?;
    Ok(routes.into_iter().next().context("no route is named")?.1)
}

struct Finder<'a> {
    defined: &'a Defined<'a>,
    file: &'a EditionFile,
    edition: &'a Source,
    keys: &'a Keys,
}

impl Finder<'_> {
    /// `named_at` is where the name stands, and `within` the cascades that lead to it.
    fn find(&self, name: &str, named_at: &str, within: &[&str]) -> Result<Route> {
        let Self { defined, file, edition, keys } = *self;
        let Some(Definition { table, source, label, swept, variants }) = defined.get(name) else {
            return match (catalogue::keys(name), Baseline::named(name)) {
                (Some(table), _) => {
                    build(&table, edition, file, edition, keys).with_context(|| format!("route `{name}`"))
                }
                (None, Some(baseline)) => Ok(baseline_route(baseline)),
                (None, None) => Err(unknown_route(name, defined).context(named_at.to_owned())),
            };
        };
        if let Some(first) = variants.first() {
            let cause = format!("{named_at}: `{name}` has a sweep, and stands for several routes");
            return Err(hinted(cause, format!("name one of them, such as `{first}`")));
        }
        let place = |key: &str| {
            let written = swept.as_ref().map_or(name, |swept| &swept.route);
            let mut swept_keys = swept.iter().flat_map(|swept| &swept.settings);
            let key = if swept_keys.any(|(swept, _)| sweep::outer_key(swept) == key) { "sweep" } else { key };
            format!("{}: route `{written}`", source.place(&[&"route", &written, &key]))
        };
        let mut route = build(table, source, file, edition, keys).map_err(|error| {
            let place = place(key_at_fault(&error).unwrap_or_default());
            error.context(place)
        })?;
        (route.label, route.swept) = (label.clone(), swept.clone());
        let Some(cascade) = route.cascade.clone() else {
            let base = route.has_strategy().then(|| self.base_asked_once(name)).flatten();
            route.members.extend(base.filter(|(_, base)| base.asks_like(&route)));
            return Ok(route);
        };
        if within.contains(&name) || within.len() >= crate::strategy::DEEPEST {
            let cause = if within.contains(&name) {
                "the cascade leads back to itself"
            } else {
                "cascades are nested too deeply"
            };
            return Err(hinted(cause, "name routes of models in it").context(place("cascade")));
        }
        for member in cascade.names() {
            route
                .members
                .push((member.clone(), self.find(member, &place("cascade"), &[within, &[name]].concat())?));
        }
        if !table.contains_key("concurrency") {
            route.paced.concurrency =
                route.members.iter().map(|(_, member)| member.paced.concurrency).max().unwrap_or(1);
        }
        route.sent.model = format!("{}, else {}", cascade.ask.join(" + "), cascade.otherwise);
        Ok(route)
    }

    /// The nearest route that this one extends and that has no strategy.
    fn base_asked_once(&self, name: &str) -> Option<(String, Route)> {
        let table = |name: &str| self.defined.get(name).map(|own| &own.table);
        let bases = std::iter::successors(Some(name), |name| table(name)?.get("extends")?.as_str());
        let has_strategy =
            |table: &toml::Table| ["zoom", "vote", "cascade"].iter().any(|key| table.contains_key(*key));
        let base = bases.take(self.defined.len() + 1).find(|name| !table(name).is_some_and(has_strategy))?;
        Some((base.into(), self.find(base, "", &[]).ok()?))
    }
}

pub(super) fn unlisted(file: &EditionFile) -> Vec<String> {
    let is_used = |name: &String| {
        file.routes.as_ref().is_none_or(|listed| listed.iter().any(|own| sweep::is_of(own, name)))
            || file.route.values().any(|route| {
                bases_of(route).any(|base| sweep::is_of(base, name)) || cascade_names(route, name)
            })
    };
    file.route.keys().filter(|name| !is_used(name)).cloned().collect()
}

fn cascade_names(route: &toml::Value, name: &str) -> bool {
    let cascade = route.get("cascade").and_then(|cascade| Cascade::deserialize(cascade.clone()).ok());
    cascade.is_some_and(|cascade| cascade.names().any(|member| sweep::is_of(member, name)))
}

/// The built-in routes, and over them those in a `routes.toml` near the user or the edition.
fn route_files(edition_dir: &Path) -> Result<Vec<Source>> {
    let mut sources = vec![Source::built_in("routes.toml").context("the built-in routes are missing")?];
    let mut paths = vec![Path::new("manifests").join("routes.toml"), edition_dir.join("routes.toml")];
    if let (true, Some(manifests)) = (edition_dir.ends_with("editions"), edition_dir.parent()) {
        paths.insert(1, manifests.join("routes.toml"));
    }
    paths.dedup();
    for path in paths.iter().filter(|path| path.is_file()) {
        sources.push(Source::read(path)?);
    }
    Ok(sources)
}

fn baseline_route(baseline: Baseline) -> Route {
    let sent = Sent { model: baseline.version(), ..Sent::default() };
    Route { baseline: Some(baseline.name().into()), sent, ..Route::default() }
}

fn build(
    table: &toml::Table,
    source: &Source,
    file: &EditionFile,
    edition: &Source,
    keys: &Keys,
) -> Result<Route> {
    // Only a value that is swept inside a table can be of the wrong form by now.
    let mut route: Route = table.clone().try_into().map_err(|error: toml::de::Error| {
        about_key("sweep", error.message(), "docs/routes.md has each key's form")
    })?;
    route.check_strategy()?;
    if route.cascade.is_some() {
        return route.check_ranges().map(|()| route);
    }
    if let Some(name) = &route.baseline {
        let known = Baseline::ALL.iter().map(|baseline| baseline.name());
        return Ok(baseline_route(Baseline::named(name).ok_or_else(|| unknown("baseline", name, known))?));
    }
    if route.is_own_code() && !table.contains_key("concurrency") {
        // Each request at once would need its own copy of the model.
        route.paced.concurrency = 1;
    }
    if route.sent.command.is_some() {
        route.folder.clone_from(&source.dir);
    }
    let recipe = route.recipe.as_deref().map(Recipe::named).transpose()?;
    if let Some(mut resize) = recipe.map(|recipe| recipe.resize(&route)) {
        resize.extend(table.get("resize").and_then(toml::Value::as_table).cloned().unwrap_or_default());
        route.read.resize = resize.try_into()?;
    }
    route.locate(keys)?;
    route.price_region()?;
    route.check()?;
    route.reading()?;
    route.sent.prompt = prompts::read((&route.sent.prompt, source), recipe, (&file.prompt, edition))?;
    route.sent.system = prompts::read((&route.sent.system, source), None, (&file.system, edition))?;
    Ok(route)
}
