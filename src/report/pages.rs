//! Writes the site's pages, and the style sheets and scripts that they load.

use anyhow::Result;
use include_dir::{Dir, include_dir};
use minijinja::context;
use minijinja::value::Serde;
use serde::Serialize;

use super::folder::{Folder, STYLE_SHEET};
use super::site_run::SiteRun;
use super::templates::Templates;
use crate::files;

static ASSETS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/report/assets");
const STYLES: [&str; 9] =
    ["colours", "base", "text", "tables", "breakdowns", "fit", "charts", "screens", "explorer"];
/// Each script of the site, and the sources that it joins.
const SCRIPTS: [(&str, &[&str]); 2] = [
    ("page", &["query", "folds", "sort", "fit"]),
    ("explorer", &["data", "link", "stage", "case", "explorer"]),
];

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

/// What every page loads: each file's path and contents.
pub fn assets() -> impl Iterator<Item = (String, String)> {
    let scripts = SCRIPTS.map(|(name, sources)| (format!("assets/{name}.js"), joined(sources, "js")));
    scripts.into_iter().chain([(STYLE_SHEET.into(), style_sheet(&STYLES))])
}

pub fn style_sheet(names: &[&str]) -> String {
    joined(names, "css")
}

fn joined(names: &[&str], ending: &str) -> String {
    names.iter().map(|name| asset(&format!("{name}.{ending}"))).collect::<Vec<_>>().join("\n")
}

fn asset(name: &str) -> &'static str {
    ASSETS.get_file(name).and_then(|file| file.contents_utf8()).unwrap_or_default()
}

/// Where a route's page is, from its run's folder or, for its history, from the site's root.
pub fn route_page(route: &str) -> String {
    format!("models/{}.html", files::slug(route))
}

pub struct Pages<'a> {
    pub templates: Templates,
    pub folder: &'a Folder<'a>,
}

impl<'a> Pages<'a> {
    /// Also writes the assets.
    pub fn new(folder: &'a Folder<'a>) -> Result<Self> {
        assets().try_for_each(|(path, source)| folder.write(&path, source))?;
        Ok(Self { templates: Templates::new()?, folder })
    }

    pub fn write(&self, run: &SiteRun<'_>, path: &str, template: &str, view: impl Serialize) -> Result<()> {
        self.folder.write(path, self.render(run, path, template, view)?)
    }

    /// Writes a first page in as much detail as its weight allows.
    pub fn write_first<V: Serialize>(
        &self,
        run: &SiteRun<'_>,
        path: &str,
        template: &str,
        view: impl Fn(Detail) -> V,
    ) -> Result<()> {
        let mut page = String::new();
        for detail in DETAILS {
            page = self.render(run, path, template, view(detail))?;
            if page.len() <= HEAVIEST {
                break;
            }
        }
        self.folder.write(path, page)
    }

    /// Besides `view`, a template has its `run`, and the way to the site's `root` and to the run's folder, `home`.
    fn render(&self, run: &SiteRun<'_>, path: &str, template: &str, view: impl Serialize) -> Result<String> {
        let up = |path: &str| "../".repeat(path.matches('/').count());
        let variables = context! {
            run => Serde(run.view()),
            root => up(path),
            home => path.strip_prefix(&run.base).map_or_else(|| up(path) + &run.base, up),
            ..minijinja::Value::from(Serde(view))
        };
        self.templates.render(template, variables)
    }
}
