//! Where a trial's replay is, for the pages that link to it.

use serde::Serialize;

use crate::browsing::{Way, trace};
use crate::files;
use crate::report::site_run::SiteRun;
use crate::score::Trial;

#[derive(Serialize)]
pub struct Link {
    /// From the run's folder.
    page: String,
    /// The page as the trial found it, if its screenshot was kept.
    start: Option<Start>,
}

#[derive(Serialize)]
struct Start {
    /// From the site's root.
    picture: String,
    width: u32,
    height: u32,
    /// The model was given the page's accessibility tree, and not this picture.
    as_tree: bool,
}

impl Link {
    pub fn of(run: &SiteRun<'_>, route: &str, trial: &Trial) -> Option<Self> {
        let (trace, case) = (trial.trace.as_ref()?, run.scored.case(trial));
        let start = trace.steps.first().and_then(|step| {
            let path = trace::screen_path(step.screen);
            let (width, height) = image::image_dimensions(run.scored.run.dir.join(&path)).ok()?;
            let as_tree = Way::of(&case.tags) != Some(Way::Screen);
            Some(Start { picture: format!("{}replays/{path}", run.base), width, height, as_tree })
        });
        Some(Self { page: format!("replays/{}", page_path(route, &case.id, trial.repeat)), start })
    }
}

/// From the folder of the replays.
pub fn page_path(route: &str, case: &str, repeat: u32) -> String {
    // The slash gives a hash to a route that is named like one of the two files beside its folder.
    let slash = if ["index.html", "replay.css"].contains(&route) { "/" } else { "" };
    format!("{}/{}-{repeat}.html", files::slug(&format!("{route}{slash}")), files::slug(case))
}
