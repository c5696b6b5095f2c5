//! Looks at more pages than are wanted, and chooses those whose layouts differ most.

use std::collections::{BTreeSet, HashSet};

use url::Url;

use super::frontier::{Frontier, page_address};
use super::guard::Guard;
use super::hazard;
use super::outline::{Layout, Link, Outline};
use super::scene::is_in_corpus;
use super::session::Session;
use super::source::{Source, without_secrets};
use crate::capture::earlier::Earlier;
use crate::digest::Digest;
use crate::error::some_of;
use crate::text::count;

/// How many pages are looked at before the next are chosen. It does not depend on the number of
/// tabs, so neither does the choice.
const ROUND: usize = 6;

/// The most pages that are looked at, besides those that the corpus has.
const fn most_looks(wanted: usize) -> usize {
    3 * wanted + 10
}

pub struct Crawl<'a> {
    wanted: usize,
    earlier: &'a Earlier,
    frontier: Frontier,
    /// The addresses that pages must start with. While there is none, no link is followed.
    roots: Vec<Url>,
    seen: Vec<Seen>,
    arrivals: HashSet<Url>,
    contents: HashSet<Digest>,
    looks: usize,
    /// How many of the pages to choose from were the first of their kind.
    kinds: usize,
    avoided: BTreeSet<String>,
    unusable: Vec<String>,
}

struct Seen {
    source: Source,
    layout: Layout,
    /// False for a page that the user named, or that the corpus has already.
    is_candidate: bool,
}

pub struct Crawled {
    pub pages: Vec<Source>,
    pub summary: String,
    pub warnings: Vec<String>,
}

impl<'a> Crawl<'a> {
    pub fn new(wanted: usize, earlier: &'a Earlier) -> Self {
        let (frontier, roots, seen, arrivals, contents, avoided, unusable) = Default::default();
        Self {
            wanted,
            earlier,
            frontier,
            roots,
            seen,
            arrivals,
            contents,
            looks: 0,
            kinds: 0,
            avoided,
            unusable,
        }
    }

    /// The `named` pages, and others up to the number wanted: from `listed` if there are any, and
    /// else from the links.
    pub async fn run(
        mut self,
        session: &mut Session<'_>,
        guard: &Guard,
        named: &[Source],
        listed: &[Source],
    ) -> Crawled {
        named.iter().for_each(|source| self.frontier.exclude(&source.url));
        listed.iter().for_each(|source| self.frontier.add(&source.url, ""));
        let outlines = session.each(named, async |loader, source| loader.outline(source).await).await;
        // A page that fails here is tried again, and reported, when it is captured.
        let outlines: Vec<_> =
            named.iter().zip(outlines).filter_map(|(source, found)| Some((source, found.ok()?))).collect();
        if listed.is_empty() {
            for (source, (arrival, _)) in &outlines {
                if is_same_site(&source.url, arrival) {
                    self.roots.extend(root_of(arrival));
                } else {
                    let (page, origin) =
                        (without_secrets(&source.url), arrival.origin().ascii_serialization());
                    self.unusable.push(format!(
                        "{page} (it leads to {origin}, whose links are not followed; sign in with --storage-state, or name that address)"
                    ));
                }
            }
            guard.origins.replace(self.roots.iter().map(Url::origin).collect());
        }
        for (source, (arrival, outline)) in outlines {
            self.note(source.clone(), &arrival, outline, false);
        }

        let room =
            self.wanted.saturating_sub(named.iter().filter(|page| !is_in_corpus(page, self.earlier)).count());
        let most = most_looks(self.wanted) + self.earlier.scenes.len();
        while self.kinds < room && self.looks < most {
            let leads: Vec<_> = std::iter::from_fn(|| self.frontier.take()).take(ROUND).collect();
            if leads.is_empty() {
                break;
            }
            let found =
                session.each(&leads, async |loader, lead| loader.outline(&lead.url.clone().into()).await);
            for (lead, found) in leads.iter().zip(found.await) {
                let is_new = match found {
                    Ok((arrival, outline)) => self.note(lead.url.clone().into(), &arrival, outline, true),
                    Err(error) => {
                        self.looks += 1;
                        self.unusable.push(format!("{} ({error:#})", without_secrets(&lead.url)));
                        false
                    }
                };
                if !is_new {
                    self.frontier.note_repeat(lead);
                }
            }
        }
        guard.origins.take();
        let pages = [named.to_vec(), self.choose(room)].concat();
        self.report(pages)
    }

    /// Says whether the page is the first of its kind.
    fn note(&mut self, source: Source, arrival: &Url, outline: Outline, is_found: bool) -> bool {
        self.looks += 1;
        self.frontier.exclude(arrival);
        let is_fresh = self.arrivals.insert(page_address(arrival));
        outline.links.iter().for_each(|link| self.follow(link));
        let is_twin = !self.contents.insert(Digest::of(&outline.text))
            && self.seen.iter().any(|seen| seen.layout.distance(&outline.layout) == 0.0);
        if !is_fresh || is_twin || !outline.has_controls {
            return false;
        }
        let is_new = !self.seen.iter().any(|seen| seen.layout.is_like(&outline.layout));
        let is_candidate = is_found && !is_in_corpus(&source, self.earlier);
        self.kinds += usize::from(is_new && is_candidate);
        self.seen.push(Seen { source, layout: outline.layout, is_candidate });
        is_new
    }

    fn follow(&mut self, Link { url, wording, submits, place }: &Link) {
        let is_inside = |root: &Url| match root.scheme() {
            "file" => url.as_str().starts_with(root.as_str()),
            _ => url.origin() == root.origin(),
        };
        if !self.roots.iter().any(is_inside) {
            return;
        }
        if !submits && !hazard::acts(url, wording) {
            self.frontier.add(url, place);
        } else if !self.arrivals.contains(&page_address(url)) {
            // A link "Cancel", or one that is sent as a write, often has the address of an ordinary page.
            if !submits && hazard::says_it_destroys(wording) {
                self.frontier.exclude(url);
            }
            let path = url.path().split(';').next().unwrap_or_default();
            self.avoided.insert(format!("{path}{}", url.query().map_or("", |_| "?…")));
        }
    }

    /// Repeatedly takes the page whose layout differs most from those already taken.
    fn choose(&self, room: usize) -> Vec<Source> {
        let (mut open, taken): (Vec<&Seen>, Vec<&Seen>) =
            self.seen.iter().partition(|seen| seen.is_candidate);
        let nearest =
            |page: &&Seen| taken.iter().map(|seen| seen.layout.distance(&page.layout)).fold(1.0, f64::min);
        let mut distances: Vec<f64> = open.iter().map(nearest).collect();
        let mut chosen = Vec::new();
        while chosen.len() < room
            && let Some(at) = (0..open.len()).rev().max_by(|&a, &b| distances[a].total_cmp(&distances[b]))
        {
            let (page, _) = (open.remove(at), distances.remove(at));
            for (distance, other) in distances.iter_mut().zip(&open) {
                *distance = distance.min(other.layout.distance(&page.layout));
            }
            chosen.push(page.source.clone());
        }
        chosen
    }

    fn report(self, pages: Vec<Source>) -> Crawled {
        let new = pages.iter().filter(|page| !is_in_corpus(page, self.earlier)).count();
        let mut summary = format!("Looked at {}, and took {new}.", count(self.looks, "page"));
        if !self.avoided.is_empty() {
            let avoided = some_of(&Vec::from_iter(self.avoided), 5);
            summary += &format!(" Links that may log out or change data were not followed: {avoided}.");
        }
        let mut warnings = Vec::new();
        if !self.unusable.is_empty() {
            warnings.push(format!("the crawl could not use {}", some_of(&self.unusable, 5)));
        }
        if new < self.wanted {
            warnings.push(format!(
                "the crawl found {new} of the {} wanted; name pages that no link leads to, or declare states with --steps",
                count(self.wanted, "page")
            ));
        }
        Crawled { pages, summary, warnings }
    }
}

/// A site may send its visitors on to https, or to its name with or without `www.`.
fn is_same_site(named: &Url, arrival: &Url) -> bool {
    let site =
        |url: &Url| (url.host_str().map(|host| host.trim_start_matches("www.").to_owned()), url.port());
    site(named) == site(arrival)
}

/// A site's origin, or a file's folder.
fn root_of(page: &Url) -> Option<Url> {
    page.join(if page.scheme() == "file" { "." } else { "/" }).ok()
}
