//! Writes the site's pages, and the style sheets and scripts that they load.

use anyhow::Result;
use minijinja::context;
use minijinja::value::Serde;
use serde_json::Value;

use super::folder::Folder;
use super::templates::{Templates, embed};

const STYLES: &[(&str, &str)] = embed!("assets": "base.css", "text.css", "tables.css", "breakdowns.css", "charts.css", "screens.css", "explorer.css");
const SCRIPTS: &[(&str, &str)] = embed!("assets": "sort.js", "data.js", "stage.js", "case.js", "explorer.js");

/// How much a first page lists, over all its rows. Each route's own page has the rest.
#[derive(Clone, Copy)]
pub struct Detail {
    pub scenes: usize,
    pub breakdown_cells: usize,
}

const DETAILS: [Detail; 3] = [
    Detail { scenes: 600, breakdown_cells: 2400 },
    Detail { scenes: 360, breakdown_cells: 900 },
    Detail { scenes: 0, breakdown_cells: 0 },
];
/// With its style sheet and script, a first page then stays under 500 KB.
const HEAVIEST: usize = 460_000;

pub struct Pages<'a> {
    pub templates: Templates,
    folder: &'a Folder<'a>,
}

impl<'a> Pages<'a> {
    /// Also writes what every page loads.
    pub fn new(folder: &'a Folder<'a>) -> Result<Self> {
        let styles: Vec<&str> = STYLES.iter().map(|(_, source)| *source).collect();
        folder.write("assets/style.css", styles.join("\n"))?;
        for (name, source) in SCRIPTS {
            folder.write(&format!("assets/{name}"), source)?;
        }
        Ok(Self { templates: Templates::new()?, folder })
    }

    pub fn write(&self, path: &str, base: &str, template: &str, view: &Value) -> Result<()> {
        self.folder.write(path, self.render(path, base, template, view)?)
    }

    /// Writes a first page in as much detail as its weight allows.
    pub fn write_first(
        &self,
        path: &str,
        base: &str,
        template: &str,
        view: impl Fn(Detail) -> Value,
    ) -> Result<()> {
        let mut page = String::new();
        for detail in DETAILS {
            page = self.render(path, base, template, &view(detail))?;
            if page.len() <= HEAVIEST {
                break;
            }
        }
        self.folder.write(path, page)
    }

    /// Besides `view`, a template has the way to the site's `root` and to its run's folder, `home`.
    fn render(&self, path: &str, base: &str, template: &str, view: &Value) -> Result<String> {
        let up = |path: &str| "../".repeat(path.matches('/').count());
        let variables = context! {
            root => up(path),
            home => path.strip_prefix(base).map_or_else(|| up(path) + base, up),
            has_history => !base.is_empty(),
            ..minijinja::Value::from(Serde(view))
        };
        self.templates.render(template, variables)
    }
}
