//! The policy file: which origins a browser may reach, and what each request counts as.

use std::path::Path;

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::error::hinted;
use crate::text;

/// The version of the policy file.
const FORMAT: u32 = 1;

/// From the most to the least permissive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    Read,
    #[default]
    Confirm,
    Forbidden,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// 1 if not given.
    #[serde(rename = "format", skip_serializing)]
    _format: Option<u32>,
    /// Besides the site's own.
    #[schemars(with = "Vec<String>")]
    pub origins: Vec<Url>,
    /// WebSockets to allowed origins may open. What passes through them is not judged.
    pub sockets: bool,
    /// What a request counts as if it is no GET, HEAD or OPTIONS, and no rule matches it.
    writes: Class,
    rule: Vec<Rule>,
    pub login: Login,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Rule {
    pub method: Option<String>,
    /// `*` stands for anything.
    pub path: String,
    /// Text in the query or the body.
    pub contains: Option<String>,
    pub is: Class,
}

/// How the harness signs in. Without selectors it finds the fields by their types.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Login {
    /// The page of the login form.
    pub path: Option<String>,
    pub username_field: Option<String>,
    pub password_field: Option<String>,
}

impl Rule {
    /// A rule that can never match would leave open what its author meant to close.
    pub fn check(&self) -> Result<()> {
        const METHODS: [&str; 7] = ["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"];
        if !self.path.starts_with(['/', '*']) || self.path.contains('?') {
            return Err(hinted(
                format!("the rule for `{}` can match no request", self.path),
                "give a path such as /orders/*/delete; `contains` matches the query",
            ));
        }
        match self.method.as_ref().filter(|name| !METHODS.contains(&&*name.to_uppercase())) {
            Some(method) => Err(crate::error::unknown("method", method, METHODS)),
            None => Ok(()),
        }
    }

    /// With `resolves`, an escaped `..` in the path leads up.
    pub fn matches(&self, method: &str, url: &Url, body: Option<&str>, resolves: bool) -> bool {
        // Servers answer HEAD with the code that answers GET.
        let is_method = |named: &String| {
            named.eq_ignore_ascii_case(method) || (method == "HEAD" && named.eq_ignore_ascii_case("GET"))
        };
        let holds = |text: &String| {
            // A multipart field is read as `name=value`, like any other.
            let fields = body.unwrap_or_default().replace("\"\r\n\r\n", "=");
            let said = decoded(&format!("{} {fields}", url.query().unwrap_or_default()));
            // What cannot be read may hold anything, which must never earn it more freedom.
            said.contains(&decoded(text)) || (body.is_none() && self.is != Class::Read)
        };
        self.method.as_ref().is_none_or(is_method)
            && fits(&canonical(&self.path, true), &canonical(url.path(), resolves))
            && self.contains.as_ref().is_none_or(holds)
    }
}

impl Policy {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&path.display().to_string(), &text::read(path)?)
    }

    pub fn parse(file: &str, source: &str) -> Result<Self> {
        let policy = Self { _format: None, ..text::versioned_toml(file, source, FORMAT)? };
        for (index, origin) in policy.origins.iter().enumerate() {
            check_origin(origin).with_context(|| text::toml_place(file, source, &[&"origins", &index]))?;
        }
        for (index, rule) in policy.rule.iter().enumerate() {
            rule.check().with_context(|| text::toml_place(file, source, &[&"rule", &index]))?;
        }
        Ok(policy)
    }

    pub fn allow(&mut self, url: &Url) -> Result<()> {
        check_scheme(url)?;
        self.origins.push(url.clone());
        Ok(())
    }

    pub fn allows(&self, url: &Url) -> bool {
        self.origins.iter().any(|origin| origin.origin() == url.origin())
    }

    /// Servers differ on whether an escaped `..` leads up, so the stricter reading decides.
    /// `body` is `None` if the browser cannot show it.
    pub fn classify(&self, method: &str, url: &Url, body: Option<&str>) -> Class {
        let by_method = if matches!(method, "GET" | "HEAD" | "OPTIONS") { Class::Read } else { self.writes };
        let [as_written, resolved] =
            self.by_readings(method, url, body).map(|class| class.unwrap_or(by_method));
        // What cannot be read may also lack the text by which a rule would make an exception.
        let if_empty = if body.is_none() { self.classify(method, url, Some("")) } else { Class::Read };
        as_written.max(resolved).max(if_empty)
    }

    /// What the rules alone say.
    pub fn by_rule(&self, method: &str, url: &Url, body: Option<&str>) -> Option<Class> {
        self.by_readings(method, url, body).into_iter().max()?
    }

    /// The strictest rule that matches the path as written, and the one that matches it resolved.
    fn by_readings(&self, method: &str, url: &Url, body: Option<&str>) -> [Option<Class>; 2] {
        [false, true].map(|resolves| {
            self.rule
                .iter()
                .filter(|rule| rule.matches(method, url, body, resolves))
                .map(|rule| rule.is)
                .max()
        })
    }

    pub fn warning(&self) -> Option<&'static str> {
        self.sockets.then_some(
            "the policy has `sockets = true`, so writes through a WebSocket are neither confirmed nor recorded",
        )
    }
}

fn check_origin(origin: &Url) -> Result<()> {
    check_scheme(origin)?;
    if origin.path() != "/" || origin.query().is_some() || origin.as_str().contains('*') {
        return Err(hinted(
            format!("`{origin}` is not an origin"),
            "give a scheme, a host and perhaps a port, such as https://cdn.example.com",
        ));
    }
    Ok(())
}

pub fn check_scheme(url: &Url) -> Result<()> {
    if matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.password().is_none() {
        return Ok(());
    }
    Err(hinted(
        format!("the `{}` address is not a plain web address", url.scheme()),
        "begin it with http:// or https://, and leave any user name and password out of it",
    ))
}

/// Without percent escapes, in lower case.
fn decoded(text: &str) -> String {
    let one_field = text.replace('&', "%26").replace('=', "%3D");
    url::form_urlencoded::parse(one_field.as_bytes()).map(|(field, _)| field.to_lowercase()).collect()
}

/// One spelling for all the paths that a server may take for the same.
fn canonical(path: &str, resolves: bool) -> String {
    let path = decoded(path);
    let mut segments = Vec::new();
    for segment in path.split(['/', '\\']).filter_map(|segment| segment.split(';').next()) {
        match segment {
            "" | "." => {}
            ".." if resolves => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    segments.join("/")
}

/// `/admin/*` also covers `/admin/` itself.
fn fits(pattern: &str, path: &str) -> bool {
    [path.into(), format!("/{path}"), format!("{path}/"), format!("/{path}/")]
        .iter()
        .any(|path| fits_whole(pattern, path))
}

/// `*` stands for anything.
pub(super) fn fits_whole(pattern: &str, text: &str) -> bool {
    let pieces: Vec<String> = pattern.split('*').map(regex::escape).collect();
    regex::Regex::new(&format!("(?s)^{}$", pieces.join(".*"))).is_ok_and(|whole| whole.is_match(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    const POLICY: &str = r#"
        rule = [
            { path = "/orders/*/delete", is = "forbidden" },
            { path = "/admin/*", is = "forbidden" },
            { method = "head", path = "/probe", is = "forbidden" },
            { method = "get", path = "/logout", is = "confirm" },
            { method = "POST", path = "/search*", is = "read" },
            { method = "POST", path = "*", contains = "action=delete_selected", is = "forbidden" },
        ]"#;

    #[track_caller]
    fn check(method: &str, path: &str, body: Option<&str>, expected: Class) {
        let url = Url::parse(&format!("http://site.test{path}")).unwrap();
        assert_eq!(Policy::parse("p", POLICY).unwrap().classify(method, &url, body), expected, "{path}");
    }

    #[test]
    fn the_strictest_matching_rule_decides() {
        check("GET", "/orders/7", Some(""), Class::Read);
        check("PATCH", "/orders/7", Some(""), Class::Confirm);
        check("GET", "/logout", Some(""), Class::Confirm);
        check("HEAD", "/logout", Some(""), Class::Confirm);
        check("GET", "/admin/", Some(""), Class::Forbidden);
        check("GET", "/administer", Some(""), Class::Read);
        check("POST", "/search", Some("q=a"), Class::Read);
        check("POST", "/search", Some("a=1&action=delete%5Fselected"), Class::Forbidden);
        check("HEAD", "/probe", Some(""), Class::Forbidden);
        check("POST", "/admin/a%2F..%2F..%2Fsearch", Some(""), Class::Forbidden);
        let multipart =
            "--b\r\nContent-Disposition: form-data; name=\"action\"\r\n\r\ndelete_selected\r\n--b--";
        check("POST", "/search", Some(multipart), Class::Forbidden);
        check("POST", "/search", None, Class::Forbidden);
    }

    #[test]
    fn a_body_that_cannot_be_read_earns_no_exception() {
        let source = r#"writes = "forbidden"
            rule = [{ path = "*", contains = "action=note", is = "confirm" }]"#;
        let (policy, url) = (Policy::parse("p", source).unwrap(), Url::parse("http://site.test/").unwrap());
        let classes =
            [Some("action=note"), Some("a=1"), None].map(|body| policy.classify("POST", &url, body));
        assert_eq!(classes, [Class::Confirm, Class::Forbidden, Class::Forbidden]);
    }

    #[test]
    fn another_spelling_of_a_path_is_the_same_path() {
        for path in
            ["/orders/7/delete/", "//Orders/7/%64elete?x=1", "/orders/7/delete;a", "/x/..%2Forders/7/delete"]
        {
            check("POST", path, Some(""), Class::Forbidden);
        }
    }

    #[test]
    fn a_policy_reads_as_windows_saves_it_unless_its_format_is_later() {
        let read = |top: &str| Policy::read(&crate::testing::saved_on_windows(&format!("{top}{POLICY}")));
        let url = Url::parse("http://site.test/admin/").unwrap();
        assert_eq!(read("format = 1").unwrap().classify("GET", &url, Some("")), Class::Forbidden);
        assert!(read("format = 2\nnew = 1").unwrap_err().to_string().contains("has format version 2"));
    }

    #[test]
    fn a_rule_that_cannot_match_is_refused() {
        for wrong in [
            "rule = [{ path = \"orders\", is = \"read\" }]",
            "rule = [{ path = \"/a?b=1\", is = \"read\" }]",
            "rule = [{ method = \"PSOT\", path = \"/\", is = \"read\" }]",
            "origins = [\"https://a.test/only-here\"]",
            "origins = [\"file:///\"]",
        ] {
            assert!(Policy::parse("p", wrong).is_err(), "{wrong}");
        }
    }
}
