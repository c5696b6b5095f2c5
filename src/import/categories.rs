//! The defect categories of a user's table.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::Warnings;
use super::rows::{as_flag, key};
use crate::corpus::built_in_categories;
use crate::corpus::category::CATEGORIES;
use crate::error::suggestion;
use crate::text::excerpt;
use crate::track::Case;

/// How tables say that a screen has no defect, as [`key`] spells it.
const CLEAN: [&str; 11] =
    ["", "none", "null", "nan", "na", "n_a", "clean", "ok", "pass", "passed", "no_defect"];

/// The defect categories that `--category` defines, or else those that the rows use.
pub struct Categories {
    defined: BTreeMap<String, String>,
    /// Each category's spelling by its [`key`], so that `Low contrast` is `low_contrast`.
    spellings: BTreeMap<String, String>,
}

impl Categories {
    pub fn new(defined: &[(String, String)]) -> Self {
        let names = CATEGORIES.iter().map(|(name, _)| *name).chain(defined.iter().map(|(name, _)| &**name));
        Self {
            spellings: names.map(|name| (key(name), name.into())).collect(),
            defined: defined.iter().cloned().collect(),
        }
    }

    /// `None` for a clean screen.
    pub fn name(&mut self, written: &str) -> Result<Option<String>> {
        let (key, shown) = (key(written), excerpt(written, 40));
        // A mark such as `?` or `✗` has no letters, and must not pass for an empty cell.
        ensure!(
            !key.is_empty() || ["", "-", "–", "—"].contains(&written),
            "`{shown}` is not a category of defect"
        );
        if !self.spellings.contains_key(&key) {
            let flag = as_flag(written).or_else(|| as_flag(&key));
            if CLEAN.contains(&key.as_str()) || flag == Some(false) {
                return Ok(None);
            }
            ensure!(flag.is_none(), "`{shown}` is not a category of defect");
            let known = self.spellings.values().map(String::as_str);
            ensure!(
                self.defined.is_empty(),
                "no --category defines `{shown}`; {}",
                suggestion(written, known)
            );
        }
        Ok(Some(self.spellings.entry(key).or_insert_with(|| written.into()).clone()))
    }

    /// What the prompt offers: the built-in six, unless the user has categories of their own.
    pub fn definitions(self, cases: &[Case], warnings: &mut Warnings) -> BTreeMap<String, String> {
        let built_in = built_in_categories();
        let mut used = cases.iter().filter_map(|case| case.truth().category());
        if self.defined.is_empty() && used.all(|name| built_in.contains_key(name)) {
            return built_in;
        }
        let mut definitions = self.defined;
        for name in cases.iter().filter_map(|case| case.truth().category()) {
            definitions.entry(name.into()).or_insert_with(|| {
                built_in.get(name).cloned().unwrap_or_else(|| {
                    warnings.add("models get only the name of a category that no --category defines", name);
                    name.replace('_', " ")
                })
            });
        }
        definitions
    }
}
