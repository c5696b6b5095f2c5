//! The routes that a command names, which its edition need not list.

use anyhow::{Context, Result};

use super::{Edition, FORMAT, Selection, routes};
use crate::error::hinted;
use crate::money::{Price, Prices, Usd};
use crate::route::{Keys, Route, catalogue};
use crate::text;

/// The `source` of a price that the command line gave.
const FLAG: &str = "--price";

fn is_from_flag(price: &Price) -> bool {
    price.source.as_deref() == Some(FLAG)
}

#[derive(Clone, Default)]
pub struct Named {
    pub routes: Vec<String>,
    /// Of the one route that is named.
    pub price: Option<Price>,
    /// The keys of the routes that are the caller's functions, by name.
    pub functions: toml::Table,
}

impl Named {
    pub(super) fn set_price(&self, routes: &mut [(String, Route)]) -> Result<()> {
        let Some(price) = &self.price else { return Ok(()) };
        let [name] = &self.routes[..] else {
            return Err(hinted("--price applies to a single route", "give it with exactly one --route"));
        };
        for (_, route) in routes.iter_mut().filter(|(own, route)| own == name || route.is_swept_from(name)) {
            if route.cascade.is_some() {
                return Err(hinted(
                    format!("`{name}` is a cascade, and has no price of its own"),
                    "give `price` to the routes that it names",
                ));
            }
            route.billed.price = Prices(vec![Price { source: Some(FLAG.into()), ..price.clone() }]);
        }
        Ok(())
    }
}

impl Edition {
    /// These names of routes, with those that a sweep makes in place of the route that has it.
    pub fn expand(&self, names: &[String]) -> Vec<String> {
        let is_named = |name: &String, route: &Route| {
            names.iter().any(|named| named == name || route.is_swept_from(named))
        };
        let named = self.routes.iter().filter(|(name, route)| is_named(name, route));
        let mut expanded = Vec::from_iter(named.map(|(name, _)| name.clone()));
        expanded.sort_by_key(|name| names.iter().position(|named| named == name));
        expanded
    }

    /// For a command that asks one route.
    pub fn one_route(&self, name: &str) -> Result<&Route> {
        if let Some((first, _)) = self.routes.iter().find(|(_, route)| route.is_swept_from(name)) {
            let cause = format!("`{name}` has a sweep, and stands for several routes");
            return Err(hinted(cause, format!("name one of them, such as `{first}`")));
        }
        Ok(&self.routes.iter().find(|(known, _)| known == name).context("the route is missing")?.1)
    }

    /// Takes over from the run that is continued the routes that earlier commands added to it, so
    /// that their rows stay, and the prices that `--price` gave. Returns the routes not named now.
    pub fn keep<'a>(
        &mut self,
        stored: impl Iterator<Item = (&'a String, &'a Route)>,
        keys: &Keys,
    ) -> Vec<String> {
        let mut kept = Vec::new();
        for (name, before) in stored {
            let was_flag = before.billed.price.0.iter().any(is_from_flag);
            match self.routes.iter_mut().find(|(own, _)| own == name) {
                Some((_, now)) => {
                    // A price that this command or a file gives comes first.
                    let is_given = !now.billed.price.is_empty()
                        && now.listed_price().as_ref() != Some(&now.billed.price)
                        && now
                            .billed
                            .price
                            .0
                            .iter()
                            .any(|price| is_from_flag(price) || price.worst_cost(1, 1) > Usd::ZERO);
                    if was_flag && !is_given && now.sent.model == before.sent.model {
                        now.billed.price = before.billed.price.clone();
                    }
                }
                None if before.extends.as_ref() == Some(name) => {
                    self.routes.push((name.clone(), self.with_hidden_headers(name, before, keys)));
                    kept.push(name.clone());
                }
                None => {}
            }
        }
        kept
    }

    /// No run stores a header that may hold a key, so those come from the route's definition.
    fn with_hidden_headers(&self, name: &str, stored: &Route, keys: &Keys) -> Route {
        let define = |_| {
            let file = text::versioned_toml(&self.source.label, &self.source.text, FORMAT).ok()?;
            routes::resolve(
                &file,
                &self.source,
                &Named { routes: vec![name.into()], ..Named::default() },
                keys,
            )
            .ok()
        };
        let (mut route, defined) = (stored.clone(), stored.hidden_header().and_then(define));
        defined.iter().flatten().filter(|(own, _)| own == name).for_each(|(_, now)| route.reveal(now));
        route
    }

    /// A warning for each selected route that names a model which the catalogue lacks.
    pub fn assumptions(&self, selection: &Selection) -> Vec<String> {
        let warning = |(name, route): &(String, Route)| {
            let (home, _) = catalogue::split(name).filter(|_| route.sent.provider.is_some())?;
            let unknown = Some(route.assumptions().join("\n  ")).filter(|lines| !lines.is_empty())?;
            let list = format!(" (`bench models {}` lists those that are)", home.name);
            let list = if home.is_local() { "" } else { &list };
            Some(format!("{name} is not in the catalogue{list}. Unknown:\n  {unknown}"))
        };
        self.routes.iter().filter(|(name, _)| selection.has_route(name)).filter_map(warning).collect()
    }
}
