//! A route's `sweep`: the combinations of its values, and the names of the routes that they make.

use anyhow::Result;
use serde::Deserialize;
use toml::{Table, Value};

use crate::digest::Digest;
use crate::error::hinted;
use crate::route::Route;

pub const MOST_ROUTES: usize = 1000;
/// A longer value is named by its hash.
const LONGEST_VALUE: usize = 120;
const EXAMPLE: &str = "write it like sweep = { temperature = [0, 0.5], zoom.crop = [0.25, 0.5] }";

/// One value of one swept key.
#[derive(Clone)]
pub struct Setting {
    /// Dotted, if it is inside a table.
    pub key: String,
    /// `None` leaves the key unset.
    value: Option<Value>,
}

impl Setting {
    fn new(key: &str, value: &Value) -> Result<Self> {
        let setting = Self { key: key.into(), value: Some(value.clone()) };
        let mut alone = Table::new();
        setting.apply(&mut alone);
        match Route::deserialize(alone) {
            Ok(_) => Ok(setting),
            // TOML has no null.
            Err(_) if value.as_bool() == Some(false) => Ok(Self { value: None, ..setting }),
            // The rest of a table may be the route's own, so it is checked when the route is whole.
            Err(_) if setting.is_nested() => Ok(setting),
            Err(error) => Err(hinted(
                format!("`sweep.{key}`: {}", error.message()),
                "docs/routes.md has each key's form",
            )),
        }
    }

    pub fn is_nested(&self) -> bool {
        self.key.contains('.')
    }

    pub fn is_unset(&self) -> bool {
        self.value.is_none()
    }

    pub fn apply(&self, route: &mut Table) {
        put(route, &self.key, self.value.as_ref());
    }

    /// The value as names and tables show it.
    pub fn text(&self) -> String {
        let text = self.value.as_ref().map_or("unset".into(), written);
        let is_plain = text.chars().count() <= LONGEST_VALUE && !text.contains(char::is_control);
        if is_plain && !text.trim().is_empty() { text } else { Digest::of(&text).short().to_string() }
    }
}

fn put(table: &mut Table, path: &str, value: Option<&Value>) {
    match (path.split_once('.'), value) {
        (None, Some(value)) => drop(table.insert(path.into(), value.clone())),
        (None, None) => drop(table.remove(path)),
        (Some((outer, inner)), _) => {
            let mut within = table.get(outer).and_then(Value::as_table).cloned().unwrap_or_default();
            put(&mut within, inner, value);
            table.insert(outer.into(), within.into());
        }
    }
}

fn written(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        // 1 and 1.0 are one setting, and must not be paid for under two names.
        Value::Float(number) => number.to_string(),
        Value::Array(items) => Vec::from_iter(items.iter().map(written)).join(" "),
        Value::Table(table) => {
            let mut pairs =
                Vec::from_iter(table.iter().map(|(key, value)| format!("{key}:{}", written(value))));
            pairs.sort();
            pairs.join(" ")
        }
        other => other.to_string(),
    }
}

/// Each swept key with its values, in the order in which they are written.
pub fn axes(route: &Table) -> Result<Vec<Vec<Setting>>> {
    let mut axes = Vec::new();
    if let Some(sweep) = route.get("sweep") {
        add_axes("", sweep.as_table().ok_or_else(|| hinted("`sweep` is not a table", EXAMPLE))?, &mut axes)?;
    }
    Ok(axes)
}

fn add_axes(prefix: &str, sweep: &Table, axes: &mut Vec<Vec<Setting>>) -> Result<()> {
    for (key, values) in sweep {
        let key = format!("{prefix}{key}");
        let values = match values {
            Value::Table(inner) => {
                add_axes(&format!("{key}."), inner, axes)?;
                continue;
            }
            Value::Array(values) if (1..=MOST_ROUTES).contains(&values.len()) => values,
            _ => {
                return Err(hinted(
                    format!("`sweep.{key}` is not a list of 1 to {MOST_ROUTES} values"),
                    EXAMPLE,
                ));
            }
        };
        // A header may hold a key, and a swept value is published in the route's name.
        if ["headers", "label", "sweep", "swept"].contains(&outer_key(&key)) {
            return Err(hinted(format!("`{key}` cannot be swept"), "write a route for each, with `extends`"));
        }
        let axis: Vec<Setting> =
            values.iter().map(|value| Setting::new(&key, value)).collect::<Result<_>>()?;
        let texts = Vec::from_iter(axis.iter().map(Setting::text));
        if let Some((_, twice)) =
            texts.iter().enumerate().find(|(index, text)| texts[..*index].contains(text))
        {
            return Err(hinted(
                format!("`sweep.{key}` lists {twice} twice"),
                "list it once; to ask each case several times, use `repeats`",
            ));
        }
        axes.push(axis);
    }
    Ok(())
}

/// `zoom`, of `zoom.crop`.
pub fn outer_key(key: &str) -> &str {
    key.split('.').next().unwrap_or(key)
}

/// The last key varies fastest. Without a sweep there is one combination, which is empty.
pub fn combinations(axes: &[Vec<Setting>]) -> Result<Vec<Vec<&Setting>>> {
    axes.iter().try_fold(vec![Vec::new()], |before: Vec<Vec<&Setting>>, axis| {
        check_count(before.len() * axis.len())?;
        let longer =
            before.iter().flat_map(|some| axis.iter().map(move |next| [&some[..], &[next]].concat()));
        Ok(longer.collect())
    })
}

pub fn check_count(routes: usize) -> Result<()> {
    if routes > MOST_ROUTES {
        return Err(hinted(format!("the sweep makes over {MOST_ROUTES} routes"), "list fewer values"));
    }
    Ok(())
}

/// The journal keeps answers by this name, so it does not depend on the order of the keys.
pub fn name(route: &str, settings: &[(String, String)]) -> String {
    let mut pairs = pairs(settings);
    pairs.sort();
    format!("{route}@{}", pairs.join(","))
}

pub fn label(label: &str, settings: &[(String, String)]) -> String {
    format!("{label} ({})", pairs(settings).join(", "))
}

fn pairs(settings: &[(String, String)]) -> Vec<String> {
    settings.iter().map(|(key, value)| format!("{key}={value}")).collect()
}

/// Whether `name` is this route's, or that of a route which its sweep would make.
pub fn is_of(name: &str, route: &str) -> bool {
    name.strip_prefix(route)
        .is_some_and(|rest| rest.is_empty() || (rest.starts_with('@') && rest.contains('=')))
}
