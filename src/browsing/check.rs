//! What the harness looks for once the model has finished. The model is never shown a check.

use std::fmt;
use std::ops::Not;

use anyhow::Result;
use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};
use url::Url;

use crate::error::hinted;

/// It holds if all its conditions do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Check {
    /// The page to look at; the one that the model left open, if not given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub goto: Option<String>,
    /// A CSS selector of an element that shows once the page is ready to be checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wait_for: Option<String>,
    /// A CSS selector of an element that must be visible.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<String>,
    /// Text that must be visible: in that element, or else anywhere on the page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The element or the text must not be there.
    #[serde(skip_serializing_if = "Not::not")]
    pub absent: bool,
    /// The page's address, in which `*` stands for anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// A JavaScript expression, which runs in the page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub script: Option<String>,
    /// What the script must give; any truthy value, if not given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    /// The answer that the model must give.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<Value>,
}

/// What came of one check of a page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// The check, in words.
    pub check: String,
    pub holds: bool,
    /// What was found instead.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub found: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.holds {
            true => write!(f, "Passed: {}", self.check),
            false => write!(f, "Failed: {}; {}", self.check, self.found),
        }
    }
}

impl Check {
    fn looks_at_page(&self) -> bool {
        [&self.selector, &self.text, &self.address, &self.script].iter().any(|key| key.is_some())
    }

    /// Refuses a check that could never fail, or never hold.
    fn validate(&self, site: &Url) -> Result<()> {
        let texts = [&self.goto, &self.wait_for, &self.selector, &self.text, &self.address, &self.script];
        let answer = self.answer.as_ref().and_then(Value::as_str);
        let mut texts = texts.into_iter().filter_map(|text| text.as_deref()).chain(answer);
        let needs_page = self.goto.is_some() || self.wait_for.is_some() || self.answer.is_none();
        let (cause, remedy) = if texts.any(|text| text.trim().is_empty()) {
            ("has an empty value", "fill it in, or remove its key")
        } else if [&self.value, &self.answer].contains(&&Some(Value::Null)) {
            // TOML's nan and inf become null, which a stored case reads as no value at all.
            ("expects a number that is not finite", "expect a text or an ordinary number")
        } else if self.value.is_some() && self.script.is_none() {
            (
                "has a `value` and no `script`",
                "add the script; for a field's value, use `selector` and `text`",
            )
        } else if self.absent && self.selector.is_none() && self.text.is_none() {
            ("has `absent`, and names nothing that must be absent", "add `text` or `selector`")
        } else if needs_page && !self.looks_at_page() {
            ("looks for nothing on the page", "add `text`, `selector`, `address` or `script`")
        } else if self
            .address
            .as_ref()
            .is_some_and(|address| !address.starts_with(['/', '*']) && !address.contains("://"))
        {
            ("has an `address` that no page can have", "begin it with a slash, as in /orders/*")
        } else {
            return self.goto.iter().try_for_each(|path| super::own_site::page_of(site, path).map(drop));
        };
        Err(hinted(format!("the check {cause}"), remedy))
    }

    /// The query and the fragment count only if the pattern has them, and a closing slash never.
    pub fn fits_address(&self, url: &Url) -> bool {
        let Some(pattern) = &self.address else { return true };
        let decoded =
            |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        let mut address =
            if pattern.starts_with('/') { String::new() } else { url.origin().ascii_serialization() };
        address += url.path();
        for (mark, part) in [('?', url.query()), ('#', url.fragment())] {
            address.extend(part.filter(|_| pattern.contains(mark)).map(|part| format!("{mark}{part}")));
        }
        let (pattern, address) = (decoded(pattern), decoded(&address));
        super::policy::fits_whole(pattern.trim_end_matches('/'), address.trim_end_matches('/'))
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let page = self.goto.as_deref().unwrap_or("the last page");
        let shows = if self.absent { "does not show" } else { "shows" };
        let seen = match (&self.selector, &self.text) {
            (Some(selector), Some(text)) => Some(format!("{shows} {} in `{selector}`", json!(text))),
            (Some(selector), None) => Some(format!("{shows} `{selector}`")),
            (None, text) => text.as_ref().map(|text| format!("{shows} {}", json!(text))),
        };
        let address = self.address.as_ref().map(|address| format!("has the address {address}"));
        let value = self.value.as_ref().map_or("a truthy value".into(), Value::to_string);
        let script = self.script.as_ref().map(|script| format!("gives {value} for `{}`", script.trim()));
        write!(f, "{page} {}", Vec::from_iter([seen, address, script].into_iter().flatten()).join(", and "))
    }
}

/// One check, or a list of them.
#[derive(Debug, Default)]
pub struct Checks(pub Vec<Check>);

impl Checks {
    /// The checks of pages, and the expected answer. The answer stays apart since it is judged
    /// from the journal, so correcting it asks nothing again.
    pub fn split(self, site: &Url) -> Result<(Vec<Check>, Option<Value>)> {
        let Self(mut checks) = self;
        checks.iter().try_for_each(|check| check.validate(site))?;
        let mut answers = Vec::from_iter(checks.iter_mut().filter_map(|check| check.answer.take()));
        if answers.len() > 1 {
            return Err(hinted("the checks expect two answers", "keep one `answer`; it may be a list"));
        }
        checks.retain(Check::looks_at_page);
        Ok((checks, answers.pop()))
    }
}

impl<'de> Deserialize<'de> for Checks {
    // An untagged enum would hide which key is wrong.
    fn deserialize<D: Deserializer<'de>>(checks: D) -> Result<Self, D::Error> {
        struct OneOrSeveral;
        impl<'de> Visitor<'de> for OneOrSeveral {
            type Value = Vec<Check>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(r#"a table such as { text = "Saved" }, or a list of them"#)
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                Check::deserialize(MapAccessDeserializer::new(map)).map(|check| vec![check])
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list))
            }
        }
        let checks = checks.deserialize_any(OneOrSeveral)?;
        // A task would pass it whatever the model did.
        if checks.is_empty() {
            Err(D::Error::custom("the list of checks is empty"))
        } else {
            Ok(Self(checks))
        }
    }
}

impl JsonSchema for Checks {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Checks".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let (one, several) = (generator.subschema_for::<Check>(), generator.subschema_for::<Vec<Check>>());
        schemars::json_schema!({ "anyOf": [one, several] })
    }
}

#[test]
fn an_address_is_matched_as_far_as_its_pattern_goes() {
    let url = Url::parse("http://site.test/caf%C3%A9/7/?tab=2#/notes").unwrap();
    let fits = |pattern: &str| Check { address: Some(pattern.into()), ..Check::default() }.fits_address(&url);
    for pattern in ["/café/7", "/café/*", "/caf%C3%A9/7/?tab=2", "*#/notes", "http://site.test/café/7/"] {
        assert!(fits(pattern), "{pattern}");
    }
    for pattern in ["/café", "/7", "/", "/café/7/?tab=3", "http://other.test/café/7"] {
        assert!(!fits(pattern), "{pattern}");
    }
}

#[test]
fn a_check_that_expects_nothing_is_refused() {
    let site = Url::parse("http://site.test/").unwrap();
    let read = |check: &str| Checks::deserialize(check.parse::<toml::Value>()?)?.split(&site);
    for (check, cause) in [
        ("[]", "the list of checks is empty"),
        ("{ script = 'a', value = nan }", "not finite"),
        ("[{ answer = inf }]", "not finite"),
    ] {
        assert!(read(check).unwrap_err().to_string().contains(cause), "{check}");
    }
    assert_eq!(read("[{ answer = 0 }]").unwrap(), (Vec::new(), Some(json!(0))));
}
