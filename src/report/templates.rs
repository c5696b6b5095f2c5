//! The templates of every page. All text that they are given stays text.

use anyhow::{Context, Result};
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, UndefinedBehavior};

use super::format;
use crate::{files, text};

/// The names and the contents of files in a folder beside the calling file.
macro_rules! embed {
    ($folder:literal: $($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!($folder, "/", $name)))),+]
    };
}
pub(super) use embed;

const TEMPLATES: &[(&str, &str)] = embed!("templates":
    "head.html", "layout.html", "parts.html", "overview.html", "findings.html", "board.html", "charts.html",
    "breakdowns.html", "gallery.html", "setup.html", "method.html", "model.html", "drawing.html",
    "explorer.html", "history.html", "route-history.html",
    "replay/layout.html", "replay/index.html", "replay/trace.html",
);

pub struct Templates(Environment<'static>);

impl Templates {
    pub fn new() -> Result<Self> {
        let mut templates = Environment::new();
        templates.set_undefined_behavior(UndefinedBehavior::Strict);
        templates.set_syntax(SyntaxConfig::builder().trim_blocks(true).build()?);
        // Unlike the default, this leaves slashes readable and disarms characters that reorder text.
        templates.set_formatter(|out, state, value| match value.as_str() {
            Some(text) if !value.is_safe() => {
                Ok(out.write_str(&quick_xml::escape::escape(text::printable(text)))?)
            }
            _ => minijinja::escape_formatter(out, state, value),
        });
        templates.add_filter("slug", |name: &str| files::slug(name));
        templates.add_filter("words", |name: &str| format::words(name));
        templates.add_filter("count", |number: usize, noun: &str| format::count(number, noun));
        templates.add_filter("query", |text: &str| {
            url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>()
        });
        for (name, source) in TEMPLATES {
            // Indentation would be a third of a large page.
            let lines: Vec<&str> = source.lines().map(str::trim_start).collect();
            templates.add_template_owned(*name, lines.join("\n"))?;
        }
        Ok(Self(templates))
    }

    pub fn render(&self, name: &str, variables: minijinja::Value) -> Result<String> {
        let page = self.0.get_template(name)?.render(variables);
        Ok(page.with_context(|| format!("cannot lay out {name}"))? + "\n")
    }
}
