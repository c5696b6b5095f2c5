//! Works out the keys of each `[route.NAME]` table: those that it inherits, its recipe's, its own,
//! and its sweep's.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use super::source::Source;
use super::sweep::{self, Setting};
use crate::baseline::Baseline;
use crate::error::{hinted, suggestion, unknown};
use crate::protocol::{Provider, Sent};
use crate::route::{Billed, Paced, Read, Recipe, Route, Swept, address, catalogue};
use crate::text::{self, spelling};

/// The keys that a route's table can have.
static KEYS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let schema = schemars::schema_for!(Route);
    let keys = schema.as_value()["properties"].as_object().into_iter().flat_map(|keys| keys.keys());
    keys.filter(|key| *key != "swept").cloned().collect()
});

/// Every route that a file defines or a sweep makes.
pub type Defined<'a> = BTreeMap<String, Definition<'a>>;

pub struct Definition<'a> {
    /// Only the keys that it sets or inherits.
    pub table: Table,
    pub source: &'a Source,
    pub label: Option<String>,
    pub swept: Option<Swept>,
    /// If it has a sweep, or extends a route that has one: the routes that its name stands for.
    pub variants: Vec<String>,
}

/// Adds a file's routes.
pub fn define<'a>(defined: &mut Defined<'a>, source: &'a Source, routes: &Table) -> Result<()> {
    let mut waiting: Vec<(&String, &Value)> = routes.iter().collect();
    while !waiting.is_empty() {
        // A route may extend one that stands further down, unless that name has a meaning already.
        let waits = |own| {
            bases_of(own).any(|base| {
                waiting.iter().any(|(name, _)| sweep::is_of(base, name))
                    && !defined.contains_key(base)
                    && catalogue::keys(base).is_none()
            })
        };
        let Some(next) = waiting.iter().position(|(_, own)| !waits(own)) else {
            let place = source.place(&[&"route", waiting[0].0, &"extends"]);
            return Err(hinted(
                format!("{place}: `extends` forms a cycle"),
                "let one of these routes name a model",
            ));
        };
        let (name, own) = waiting.remove(next);
        let mut own = own.clone();
        let axes = own.as_table().map(sweep::axes).transpose();
        let axes = axes.with_context(|| source.place(&[&"route", name, &"sweep"]))?.unwrap_or_default();
        own.as_table_mut().and_then(|own| own.remove("sweep"));
        check_keys(source, name, &own)?;
        let own = own.as_table().cloned().unwrap_or_default();
        let made = Written { name, source, defined }.expand(own, &axes)?;
        if let Some((taken, _)) = made.iter().find(|(made, _)| made != name && routes.contains_key(made)) {
            let place = source.place(&[&"route", taken]);
            return Err(hinted(format!("{place}: a sweep makes a route of this name too"), "rename it"));
        }
        defined.extend(made);
    }
    Ok(())
}

/// What a route's table extends: one route, or those that it sweeps over.
pub fn bases_of(route: &Value) -> impl Iterator<Item = &str> {
    let swept = route.get("sweep").and_then(|sweep| sweep.get("extends")?.as_array());
    route.get("extends").into_iter().chain(swept.into_iter().flatten()).filter_map(Value::as_str)
}

/// One `[route.NAME]` table, while it is worked out.
struct Written<'a, 'b> {
    name: &'b str,
    source: &'a Source,
    defined: &'b Defined<'a>,
}

impl<'a> Written<'a, '_> {
    fn place(&self, key: &str) -> String {
        self.source.place(&[&"route", &self.name, &key])
    }

    /// The route itself, and those that its sweep or its base's makes.
    fn expand(&self, mut own: Table, axes: &[Vec<Setting>]) -> Result<Vec<(String, Definition<'a>)>> {
        let Self { name, source, .. } = *self;
        let label = own.remove("label").and_then(|label| Some(label.as_str()?.trim().to_owned()));
        if label.as_ref().is_some_and(|label| label.is_empty() || label.contains(char::is_control)) {
            let cause = "`label` is empty or holds a control character";
            return Err(hinted(cause, "write a name on one line").context(self.place("label")));
        }
        let mut swept_keys = axes.iter().flatten().map(|setting| sweep::outer_key(&setting.key));
        if let Some(key) = swept_keys.find(|key| !KEYS.iter().any(|known| known == key)) {
            let error = unknown("key", &text::excerpt(key, 100), KEYS.iter().map(String::as_str));
            return Err(error.context(self.place("sweep")));
        }
        let mut made: Vec<(String, Definition<'a>)> = Vec::new();
        for combination in sweep::combinations(axes).with_context(|| self.place("sweep"))? {
            for (table, settings) in self.on_each_base(&own, &combination)? {
                if settings.is_empty() {
                    let plain = Definition { table, source, label, swept: None, variants: Vec::new() };
                    return Ok(vec![(name.into(), plain)]);
                }
                let variant = sweep::name(name, &settings);
                // Bases that differ only in what this route sets itself make one route.
                if made.iter().all(|(earlier, _)| *earlier != variant) {
                    let whole_label = label.as_ref().map(|label| sweep::label(label, &settings));
                    let swept = Some(Swept { route: name.into(), label: label.clone(), settings });
                    let variants = Vec::new();
                    made.push((variant, Definition { table, source, label: whole_label, swept, variants }));
                    sweep::check_count(made.len()).with_context(|| self.place("sweep"))?;
                }
            }
        }
        let variants = made.iter().map(|(variant, _)| variant.clone()).collect();
        made.push((name.into(), Definition { table: Table::new(), source, label, swept: None, variants }));
        Ok(made)
    }

    /// The keys and the swept settings of one combination, on each route that its base stands for.
    fn on_each_base(&self, own: &Table, combination: &[&Setting]) -> Result<Vec<(Table, Settings)>> {
        let mut own = own.clone();
        combination.iter().filter(|setting| !setting.is_nested()).for_each(|setting| setting.apply(&mut own));
        let settings =
            Vec::from_iter(combination.iter().map(|setting| (setting.key.clone(), setting.text())));
        let finish = |own: &Table| {
            let mut table = self.inherit(own)?;
            if combination.iter().any(|setting| setting.key == "recipe" && setting.is_unset()) {
                drop_recipe(&mut table);
                lay_over(&mut table, own.clone());
            }
            // These change what is inherited, and do not replace it.
            let late = combination.iter().filter(|setting| setting.is_nested() || setting.is_unset());
            late.for_each(|setting| setting.apply(&mut table));
            anyhow::Ok(table)
        };
        let base = own.get("extends").and_then(|base| self.defined.get(base.as_str()?));
        let Some(base) = base.filter(|base| !base.variants.is_empty()) else {
            return Ok(vec![(finish(&own)?, settings)]);
        };
        let is_set = |key: &str| {
            (key != "extends" && own.contains_key(sweep::outer_key(key)))
                || settings.iter().any(|(swept, _)| swept == key)
        };
        let on_variant = |variant: &String| {
            let mut own = own.clone();
            own.insert("extends".into(), variant.as_str().into());
            let theirs = self.defined[variant].swept.iter().flat_map(|swept| &swept.settings);
            let all = settings.iter().chain(theirs.filter(|(key, _)| !is_set(key)));
            Ok((finish(&own)?, all.cloned().collect()))
        };
        base.variants.iter().map(on_variant).collect()
    }

    fn inherit(&self, own: &Table) -> Result<Table> {
        let mut table = match own.get("extends").and_then(Value::as_str) {
            Some(base) => (self.defined.get(base).map(|base| base.table.clone()))
                .or_else(|| catalogue::keys(base))
                .ok_or_else(|| unknown_route(base, self.defined).context(self.place("extends")))?,
            None => Table::new(),
        };
        if own.get("service_tier").and_then(Value::as_str) == Some("flex") {
            // A flex request may wait a quarter of an hour for its turn.
            table.insert("timeout_seconds".into(), 900.into());
        }
        if let Some(recipe) = own.get("recipe").and_then(Value::as_str) {
            follow(&mut table, Recipe::named(recipe).with_context(|| self.place("recipe"))?);
        }
        lay_over(&mut table, own.clone());
        Ok(table)
    }
}

/// Swept keys, each with its value as text.
type Settings = Vec<(String, String)>;

/// Lays a recipe over inherited keys. It takes the place of an inherited recipe, and of the prompts that it has itself.
fn follow(table: &mut Table, recipe: &Recipe) {
    drop_recipe(table);
    for track in recipe.prompt.keys() {
        match table.get_mut("prompt") {
            Some(Value::Table(by_track)) => by_track.remove(&spelling(track)),
            _ => table.remove("prompt"),
        };
    }
    table.extend(recipe.keys.clone());
}

/// Removes the keys that a table has from its recipe.
fn drop_recipe(table: &mut Table) {
    if let Some(former) = table.get("recipe").and_then(|name| Recipe::named(name.as_str()?).ok()) {
        table.retain(|key, value| former.keys.get(key) != Some(&*value));
    }
}

pub fn unknown_route(name: &str, defined: &Defined<'_>) -> anyhow::Error {
    let baselines = Baseline::ALL.iter().map(|baseline| baseline.name() as &str);
    let known: Vec<&str> = defined.keys().map(String::as_str).chain(baselines).collect();
    let providers = || address::HOMES.iter().map(|home| home.name);
    let prefix = name.split_inclusive('/').next().unwrap_or_default();
    let provider = prefix.trim_end_matches('/');
    let remedy = if providers().any(|known| known == provider) && !name[prefix.len()..].contains(|c| c != ' ')
    {
        format!("name a model as {provider}/MODEL; `bench models {provider}` lists some")
    } else if prefix != provider && !known.iter().any(|known| known.starts_with(prefix)) {
        format!("`{provider}` is not a provider: {}", suggestion(provider, providers()))
    } else if let Some(whole) = catalogue::names().find(|whole| whole.ends_with(&format!("/{name}"))) {
        format!("did you mean `{whole}`?")
    } else {
        format!("{} (any model can be named as PROVIDER/MODEL; see `bench models`)", suggestion(name, known))
    };
    hinted(format!("unknown route `{name}`"), remedy)
}

/// Lays a route's own keys over those that it inherits. Unless a user has given a price, the route
/// has the listed price of the model that it now names.
fn lay_over(table: &mut Table, own: Table) {
    let route_of =
        |table: &Table| Route { sent: table.clone().try_into().unwrap_or_default(), ..Route::default() };
    let listed = |route: &Route| Value::try_from(route.listed_price()?).ok();
    let inherited = route_of(table);
    let is_users = own.contains_key("price")
        || table.get("price").is_some_and(|price| Some(price) != listed(&inherited).as_ref());
    table.extend(own);
    if !is_users {
        let route = route_of(table);
        // On Azure, another `model` is the same model's deployment.
        let is_other_model =
            route.sent.model != inherited.sent.model && inherited.sent.provider() != Provider::Azure;
        match listed(&route) {
            Some(price) => table.insert("price".into(), price),
            None if is_other_model || route.asks_for_unpriced_service() => table.remove("price"),
            None => None,
        };
    }
}

/// Serde passes over an unknown key of a flattened struct, and loses the line of a mistyped one.
fn check_keys(source: &Source, name: &str, route: &Value) -> Result<()> {
    if let Some((key, value)) = route.as_table().into_iter().flatten().find(|(key, _)| !KEYS.contains(key)) {
        // In `[route.gpt-5.4]`, TOML sees a table `4`.
        let error = if value.is_table() && key.starts_with(|c: char| c.is_ascii_digit()) {
            hinted("TOML reads the dot in this name as the start of a nested key", text::QUOTED_NAME)
        } else {
            unknown("key", &text::excerpt(key, 100), KEYS.iter().map(String::as_str))
        };
        return Err(error.context(source.place(&[&"route", &name, key])));
    }
    // A caller's settings have no lines, so each is tried alone.
    for (key, value) in route.as_table().filter(|_| source.text.is_empty()).into_iter().flatten() {
        let alone = Route::deserialize(Table::from_iter([(key.clone(), value.clone())]));
        alone.map_err(|error| {
            hinted(format!("`{key}`: {}", error.message()), "docs/routes.md has each key's form")
        })?;
    }
    if Route::deserialize(route.clone()).is_err() {
        read_as::<Table>(source)?;
        for check in [read_as::<Sent>, read_as::<Read>, read_as::<Billed>, read_as::<Paced>, read_as::<Route>]
        {
            check(source)?;
        }
    }
    Ok(())
}

/// Reads one part of each of a file's routes.
fn read_as<Part: DeserializeOwned>(source: &Source) -> Result<()> {
    #[derive(Deserialize)]
    struct File<Part> {
        #[serde(rename = "route")]
        _routes: BTreeMap<String, Part>,
    }
    text::toml::<File<Part>>(&source.label, &source.text).map(drop)
}
