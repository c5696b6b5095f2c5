//! The few things that the user declares must be done before a page is captured.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::locator::Locator;
use crate::browser::{Button, Keystroke, Tab};
use crate::capture::probe::Probe;
use crate::error::hinted;
use crate::route::Keys;
use crate::text;

/// The version of the steps file.
const FORMAT: u32 = 1;
/// How long a step waits for its element, if it is not `optional`, and if it is.
const WAIT: Duration = Duration::from_secs(15);
const OPTIONAL_WAIT: Duration = Duration::from_secs(2);

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Steps {
    /// 1 if not given.
    #[serde(rename = "format")]
    _format: Option<u32>,
    /// Done once, before the first page.
    pub login: Vec<Step>,
    /// Done on every page, once it has loaded.
    pub step: Vec<Step>,
    /// Each is a further scene.
    pub state: Vec<State>,
}

/// One page after some steps, such as with a dialog open.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct State {
    /// Ends the scene's name.
    pub name: String,
    /// An address, which may be relative to the first page, a file, or a story's id. Every page if not given.
    pub page: Option<String>,
    #[serde(alias = "step")]
    pub steps: Vec<Step>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Step {
    #[schemars(with = "Option<String>")]
    goto: Option<url::Url>,
    click: Option<Locator>,
    hover: Option<Locator>,
    fill: Option<Locator>,
    #[schemars(with = "Option<String>")]
    press: Option<Keystroke>,
    wait_for: Option<Locator>,
    scroll_to: Option<Locator>,
    /// What `fill` types.
    text: Option<String>,
    /// The variable whose value stands in for `text`.
    env: Option<String>,
    optional: bool,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reached {
    point: [f64; 2],
    is_password: bool,
}

impl Steps {
    pub fn read(path: &Path, keys: &Keys) -> Result<Self> {
        let source = text::read(path)?;
        let mut steps: Self = text::versioned_toml(path.display(), &source, FORMAT)?;
        for (list, steps) in [("login", &mut steps.login), ("step", &mut steps.step)] {
            for (index, step) in steps.iter_mut().enumerate() {
                let place = || text::toml_place(path.display(), &source, &[&list, &index]);
                step.resolve(keys)
                    .with_context(|| format!("{}: [[{list}]] number {}", place(), index + 1))?;
            }
        }
        let mut names = HashSet::new();
        for (index, State { name, page, steps }) in steps.state.iter_mut().enumerate() {
            let place = |inner: &[&dyn ToString]| {
                let place = text::toml_place(
                    path.display(),
                    &source,
                    &[&[&"state" as _, &index as _], inner].concat(),
                );
                format!("{place}: the state `{name}`")
            };
            if steps.is_empty()
                || !name.contains(char::is_alphanumeric)
                || !names.insert((name.clone(), page.clone()))
            {
                let remedy = "give each state of a page a different name, and at least one step";
                return Err(
                    hinted("it has no steps, or its name is missing or repeated", remedy).context(place(&[]))
                );
            }
            for (index, step) in steps.iter_mut().enumerate() {
                step.resolve(keys)
                    .with_context(|| format!("{}, step {}", place(&[&"steps", &index]), index + 1))?;
            }
        }
        Ok(steps)
    }

    pub fn selectors(&self) -> impl Iterator<Item = &String> {
        let steps =
            self.login.iter().chain(&self.step).chain(self.state.iter().flat_map(|state| &state.steps));
        steps.flat_map(Step::locators).filter_map(Locator::selector)
    }
}

impl Step {
    fn locators(&self) -> impl Iterator<Item = &Locator> {
        [&self.click, &self.hover, &self.fill, &self.wait_for, &self.scroll_to].into_iter().flatten()
    }

    pub fn hovers(&self) -> bool {
        self.hover.is_some()
    }

    fn resolve(&mut self, keys: &Keys) -> Result<()> {
        if self.locators().count() + self.goto.iter().len() + self.press.iter().len() != 1 {
            return Err(hinted(
                "a step does exactly one thing",
                "give it one of goto, click, hover, fill, press, wait_for and scroll_to",
            ));
        }
        if self.text.iter().chain(&self.env).count() != usize::from(self.fill.is_some()) {
            return Err(hinted(
                "a `fill` step needs either `text` or `env`, and no other step can have them",
                "use `env` for a password",
            ));
        }
        if let Some(name) = &self.env {
            let remedy = "set it to what should be typed, in the environment or in .env";
            self.text =
                Some(keys.verbatim(name)?.ok_or_else(|| hinted(format!("{name} is not set"), remedy))?);
        }
        Ok(())
    }

    /// Does the step, and gives what it typed if that is a secret.
    pub async fn run(&self, tab: &Tab) -> Result<Option<&str>> {
        if let Some(url) = &self.goto {
            tab.goto(url.as_str()).await?;
        }
        if let Some(key) = self.press {
            tab.press(key).await?;
        }
        let Some(locator) = self.locators().next() else { return Ok(None) };
        let Some(Reached { point, is_password }) = self.reach(tab, locator).await? else {
            return Ok(None);
        };
        if self.hovers() {
            tab.hover(point).await?;
        }
        if self.click.is_some() || self.fill.is_some() {
            tab.click(point, Button::Left, 1).await?;
        }
        let Some(text) = &self.text else { return Ok(None) };
        Probe::attach(tab).await?.call::<()>("selectFocused", json!([])).await?;
        tab.insert_text(text).await?;
        Ok((is_password || self.env.is_some()).then_some(text))
    }

    async fn reach(&self, tab: &Tab, locator: &Locator) -> Result<Option<Reached>> {
        let scroll =
            self.wait_for.is_none().then_some(if self.scroll_to.is_some() { "start" } else { "nearest" });
        let deadline = Instant::now() + if self.optional { OPTIONAL_WAIT } else { WAIT };
        let mut last: Option<Reached> = None;
        while Instant::now() < deadline {
            // An earlier step may have started a navigation, during which the page cannot be asked.
            let asked = async {
                Probe::attach(tab).await?.call("reach", json!([locator, scroll, self.fill.is_some()])).await
            };
            let now: Option<Reached> = asked.await.ok().flatten();
            // A menu that is still sliding in would be gone from under the pointer.
            if now.is_some() && now == last {
                break;
            }
            last = now;
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        if last.is_none() && !self.optional {
            bail!("nothing visible matched {locator} in {} s", WAIT.as_secs());
        }
        Ok(last)
    }
}

#[cfg(test)]
mod tests {
    use super::{Keys, Steps};
    use crate::testing::saved_on_windows;

    #[test]
    fn steps_read_as_windows_saves_them_unless_their_format_is_later() {
        let steps =
            Steps::read(&saved_on_windows("format = 1\n[[step]]\nclick = \"#café\"\n"), &Keys::default())
                .unwrap();
        assert_eq!(steps.selectors().collect::<Vec<_>>(), ["#café"]);
        let later = Steps::read(&saved_on_windows("format = 2\nnew = 1\n"), &Keys::default()).err().unwrap();
        assert!(later.to_string().contains("has format version 2"));
    }
}
