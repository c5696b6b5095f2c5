//! `bench capture`: a corpus from pages that someone else wrote.

mod crawl;
mod download;
mod folder_server;
mod frontier;
mod guard;
mod hazard;
mod job;
mod loader;
mod locator;
mod outline;
mod pages;
mod scene;
mod session;
mod sitemap;
mod source;
mod steps;
mod storybook;
mod view;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

pub use job::{Job, List, usual_tabs};
pub use steps::Steps;
#[cfg(any(test, fuzzing))]
pub use {
    sitemap::{on_site, parse as read_sitemap},
    storybook::pages as story_pages,
};

use super::defects;
use super::draft::Draft;
use super::earlier::{CREDIT, Earlier};
use super::publish::{self, Made};
use crate::corpus::builder::Builder;
use crate::corpus::{Manifest, Page};
use crate::error::{hinted, some_of};
use crate::text::count;
use crawl::Crawl;
use guard::Guard;
use pages::Pages;
use scene::Scene;
use session::Session;
use view::{Camera, Taken, Visit};

const ENOUGH_SCENES: usize = 6;
/// A sitemap with more pages than this is worth choosing from.
const MANY_PAGES: usize = 200;

pub enum Event<'a> {
    Note(&'a str),
    /// What the user should know before the views are captured.
    Warning(&'a str),
    Progress {
        done: usize,
        total: usize,
    },
}

/// What the visits have given.
#[derive(Default)]
struct Captured<'a> {
    views: Vec<Draft<'a>>,
    /// In the order of their scenes.
    pages: Vec<(String, Page)>,
    failures: Vec<String>,
    warnings: Vec<String>,
}

pub async fn capture(job: &Job, out: &Path, tell: &dyn Fn(Event<'_>)) -> Result<Made> {
    let earlier = if job.add { Earlier::open(out, job.views[0].scale)? } else { Earlier::default() };
    let builder = if job.add { Builder::new(out)? } else { publish::begin(out)? };
    let mut pages = Pages::read(job).await?;
    let named = pages.named.iter().chain(pages.states.iter().map(|(source, _)| source));
    let named = named.map(|source| source.url.clone()).collect();
    let guard = if job.is_read_only() { Some(Guard::new(named).await?) } else { None };
    let mut session = Session::start(job, guard.as_ref()).await?;
    let product = session.product().await?;

    let mut chosen = [&pages.named[..], &pages.listed].concat();
    if let Some((wanted, guard)) = job.crawl.zip(guard.as_ref()) {
        tell(Event::Note("Looking for pages."));
        let crawled =
            Crawl::new(wanted, &earlier).run(&mut session, guard, &pages.named, &pages.listed).await;
        tell(Event::Note(&crawled.summary));
        chosen = crawled.pages;
        pages.warnings.extend(crawled.warnings);
    }
    let scenes = scene::scenes(&chosen, &pages.states, &earlier);
    advice(job, &scenes, &earlier).inspect(|advice| tell(Event::Warning(advice)));

    let visits = visits(job, &scenes, &earlier);
    let camera = Camera { job, builder: &builder, earlier: &earlier, firsts: Default::default() };
    let (done, total) = (Cell::new(0), visits.len());
    tell(Event::Progress { done: 0, total });
    // What the steps of a state leave in the browser's storage must not show on the pages.
    let (plain, states) = visits.split_at(visits.partition_point(|visit| visit.scene.state.is_none()));
    let mut captured = Captured::default();
    for visits in [plain, states] {
        let taken = session.each(visits, async |loader, visit| {
            let taken = camera.take(loader, visit).await;
            done.set(done.get() + 1);
            tell(Event::Progress { done: done.get(), total });
            taken
        });
        visits.iter().zip(taken.await).for_each(|(visit, taken)| captured.add(&camera, visit, taken));
    }
    let matched = session.matched.take();
    drop(session);

    let Captured { views, pages: captured, failures, mut warnings } = captured;
    let stopped = guard.as_ref().and_then(Guard::warning);
    if views.is_empty() && (!job.add || !failures.is_empty()) {
        let causes =
            Vec::from_iter(failures.iter().chain(&warnings).chain(&pages.warnings).chain(&stopped).cloned());
        return Err(hinted(
            format!("no page could be captured:\n  {}", causes.join("\n  ")),
            "open one in a browser; if it needs a login or more time, see --storage-state, --steps and --timeout",
        ));
    }
    let mut manifest = manifest(job, &builder, product, captured);
    manifest.skipped = failures.iter().chain(&warnings).cloned().collect();
    let idle = job.hide.iter().chain(&job.mask).filter(|selector| total > 0 && !matched.contains(*selector));
    warnings.extend(idle.map(|selector| format!("the selector `{selector}` matched nothing on any page")));
    warnings.extend(pages.warnings.into_iter().chain(stopped));
    let made = if job.add {
        let tried: Vec<String> = visits.iter().map(Visit::place).collect();
        publish::add(&builder, out, manifest, views, &tried, &job.seed)?
    } else {
        publish::finish(&builder, manifest, views, &job.seed)?
    };
    warnings.extend(made.warnings);
    Ok(Made { failures, warnings, ..made })
}

fn advice(job: &Job, scenes: &[Scene<'_>], earlier: &Earlier) -> Option<String> {
    let new = scenes.iter().filter(|scene| !earlier.scenes.contains(&scene.name)).count();
    if job.list == Some(List::Sitemap) && job.crawl.is_none() && new > MANY_PAGES {
        return Some(format!("the sitemap lists {}; --crawl N would take N that differ", count(new, "page")));
    }
    (earlier.scenes.len() + new < ENOUGH_SCENES).then(|| format!(
        "each page is one scene, and fewer than {ENOUGH_SCENES} scenes give intervals too wide to tell models apart; name more pages, find them with --crawl, or declare states with --steps"
    ))
}

/// Every view of every scene, but for those that the corpus has.
fn visits<'a>(job: &Job, scenes: &'a [Scene<'a>], earlier: &Earlier) -> Vec<Visit<'a>> {
    let all =
        scenes.iter().flat_map(|scene| job.views.iter().map(move |&view| Visit { scene, view, number: 0 }));
    let new = all.filter(|visit| !earlier.views.contains(&visit.name()));
    new.zip(earlier.views.len()..).map(|(visit, number)| Visit { number, ..visit }).collect()
}

fn manifest(job: &Job, builder: &Builder, product: String, pages: Vec<(String, Page)>) -> Manifest {
    let addresses: Vec<&str> = pages.iter().map(|(_, page)| page.address.as_str()).collect();
    let mut manifest = Manifest {
        source: Some(some_of(&addresses, 20)),
        credit: Some(CREDIT.into()),
        renderer: [("browser".into(), product)].into(),
        thresholds: Some(defects::thresholds(job.views[0].scale)),
        pages: BTreeMap::from_iter(pages),
        ..Manifest::new(builder.folder_name())
    };
    // Unlike a composed scene, a real page seldom ends where its window does.
    if let Some(definition) = manifest.categories.get_mut("clipped_text") {
        definition.push_str(
            " Text that goes on past the edge of the screen, or the end of a scrolling list, does not count.",
        );
    }
    manifest
}

impl<'a> Captured<'a> {
    fn add(&mut self, camera: &Camera<'_>, visit: &Visit<'_>, taken: Result<Taken<'a>>) {
        let place = visit.place();
        let taken = match taken {
            Ok(taken) => taken,
            Err(error) => return self.failures.push(format!("{place}: {error:#}")),
        };
        if let Some(twin) = camera.twin(visit, &taken) {
            return self.warnings.push(format!("{place}: it looks exactly like {twin}, and is left out"));
        }
        let flaws = taken.draft.as_ref().and_then(|draft| draft.flaws.warning());
        self.warnings.extend(flaws.map(|warning| format!("{place}: {warning}")));
        let Some(draft) = taken.draft.filter(|draft| !draft.contents.cases.is_empty()) else {
            return self.warnings.push(format!("{place}: it gives no case"));
        };
        self.views.push(draft);
        if self.pages.last().is_none_or(|(name, _)| *name != visit.scene.name) {
            self.pages.push((visit.scene.name.clone(), visit.scene.page.clone()));
        }
    }
}

/// The scenes' names, for the fuzzer.
#[cfg(any(test, fuzzing))]
pub fn scene_names(given: &[String]) -> Result<Vec<String>> {
    let sources = given.iter().map(|text| source::page(text)).collect::<Result<Vec<_>>>()?;
    Ok(scene::scenes(&sources, &[], &Earlier::default()).into_iter().map(|scene| scene.name).collect())
}
