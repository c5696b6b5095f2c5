//! What is known of a model by its name, `PROVIDER/MODEL`. The facts are in `manifests/`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::{Regex, regex};
use serde::Deserialize;

use super::address::{self, Home};
use super::{Billed, Route, image_rule};
use crate::embedded;
use crate::geometry::Size;
use crate::money::{Day, Price, Prices};
use crate::protocol::Provider;

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    rule: Vec<Rule>,
    list: Vec<PriceList>,
}

#[derive(Deserialize)]
struct Rule {
    names: String,
    keys: toml::Table,
}

#[derive(Deserialize)]
struct PriceList {
    provider: Provider,
    as_of: Day,
    source: String,
    models: BTreeMap<String, Prices>,
}

static FILES: LazyLock<[File; 2]> = LazyLock::new(|| {
    ["prices.toml", "catalogue.toml"].map(|name| {
        let text = embedded::text(&embedded::MANIFESTS, name).unwrap_or_default();
        toml::from_str(&text).expect("the built-in catalogue is valid")
    })
});

static RULES: LazyLock<Vec<(Regex, &toml::Table)>> = LazyLock::new(|| {
    let names =
        |rule: &Rule| Regex::new(&format!("(?i){}", rule.names)).expect("the built-in catalogue is valid");
    FILES.iter().flat_map(|file| &file.rule).map(|rule| (names(rule), &rule.keys)).collect()
});

fn price_lists(provider: Provider) -> impl Iterator<Item = &'static PriceList> {
    FILES.iter().flat_map(|file| &file.list).filter(move |list| list.provider == provider)
}

/// The provider and the model's id, which may hold further slashes.
pub fn split(name: &str) -> Option<(&'static Home, &str)> {
    let (provider, model) = name.split_once('/').filter(|(_, model)| !model.trim().is_empty())?;
    Some((address::HOMES.iter().find(|home| home.name == provider)?, model))
}

/// Every model that has a price, as `PROVIDER/MODEL`.
pub fn names() -> impl Iterator<Item = String> {
    address::HOMES.iter().flat_map(|home| {
        let models = price_lists(home.provider).flat_map(|list| list.models.keys());
        models.map(|model| format!("{}/{model}", home.name))
    })
}

/// A dated snapshot costs what its model does, unless it is listed itself.
pub fn price(provider: Provider, model: &str) -> Option<Prices> {
    let undated = regex!(r"[-@](20[0-9]{6}|20[0-9]{2}-[0-9]{2}-[0-9]{2})$").replace(model, "");
    price_lists(provider).find_map(|list| {
        let periods = list.models.get(model).or(list.models.get(&*undated))?;
        let credited = |price: &Price| Price {
            as_of: Some(list.as_of),
            source: Some(list.source.clone()),
            ..price.clone()
        };
        Some(Prices(periods.0.iter().map(credited).collect()))
    })
}

/// The route of this name, as its table would be written. [`Route::locate`] adds the address.
pub fn keys(name: &str) -> Option<toml::Table> {
    let (home, model) = split(name)?;
    let mut keys = toml::Table::new();
    for (names, keys_of_rule) in RULES.iter() {
        let Some(found) = names.captures(name) else { continue };
        let mut own = (*keys_of_rule).clone();
        for alias in own.get_mut("served_as").and_then(toml::Value::as_array_mut).into_iter().flatten() {
            let mut expanded = String::new();
            found.expand(alias.as_str()?, &mut expanded);
            *alias = expanded.into();
        }
        keys.extend(own);
    }
    keys.extend([("provider", home.name), ("model", model)].map(|(key, value)| (key.into(), value.into())));
    if !home.is_local() {
        keys.insert("api_key_env".into(), home.key.into());
    }
    if let Some(price) = price(home.provider, model) {
        keys.insert("price".into(), toml::Value::try_from(price).ok()?);
        if home.provider == Provider::Azure {
            // A route that extends this one with its deployment's name stays pinned to the model.
            keys.insert("served_as".into(), vec![model].into());
        }
    }
    Some(keys)
}

impl Route {
    /// What had to be assumed of a model that the catalogue lacks, each with the key that settles it.
    pub fn assumptions(&self) -> Vec<&'static str> {
        let is_listed = self.billed.price.0.iter().any(|price| price.as_of.is_some());
        if is_listed {
            return Vec::new();
        }
        let has_image_rule = image_rule::cost(self, Size::new(1, 1), 0).known;
        let assumptions = [
            (
                self.billed.price.is_empty(),
                "its price, so it cannot run under a budget (set it with --price IN/OUT)",
            ),
            (!has_image_rule, "how it counts image tokens, so cost estimates are wide (set `image_rule`)"),
            (
                self.read.coordinates.is_none(),
                "its coordinate convention, so it is asked for the 0–1000 grid (set `coordinates`)",
            ),
        ];
        assumptions.into_iter().filter(|(holds, _)| *holds).map(|(_, words)| words).collect()
    }

    /// Vertex's listed prices are those of its global endpoint. Elsewhere all but previews cost a tenth more.
    pub fn price_region(&mut self) -> Result<()> {
        let Self { sent, billed: Billed { price: prices, .. }, .. } = self;
        let location = sent.base_url.split("/locations/").nth(1);
        if location.is_some_and(|location| !location.starts_with("global"))
            && !sent.model.contains("-preview")
            && price(Provider::Vertex, &sent.model).as_ref() == Some(prices)
        {
            for Price { input, cached_input, cache_write, output, .. } in &mut prices.0 {
                for rate in [input, output].into_iter().chain(cached_input).chain(cache_write) {
                    *rate = rate.scaled(11, 10).context("the price is too large")?;
                }
            }
        }
        Ok(())
    }
}
