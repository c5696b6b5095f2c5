//! The links that a crawl has yet to follow, in the order most likely to show new layouts.

use std::collections::{HashMap, HashSet};

use url::Url;

use super::source::file_of;

/// Files that are not pages.
const ENDINGS: &str = "7z atom avif css csv dmg doc docx exe gif gz ico ics jpeg jpg js json md mov mp3 mp4 pdf png \
    ppt pptx rss svg tar tgz txt wav webm webp xls xlsx xml zip";

pub struct Lead {
    pub url: Url,
    /// Its address with numbers and values left out: `/orders/7?tab=open` has that of `/orders/8?tab=paid`.
    shape: String,
    /// Links from one place in a layout into one folder, such as those of a list of articles.
    family: String,
}

#[derive(Default)]
pub struct Frontier {
    leads: Vec<Lead>,
    known: HashSet<Url>,
    /// How many leads of each shape, and of each family, were taken.
    taken: HashMap<String, usize>,
    /// How many of each family showed nothing new.
    repeats: HashMap<String, usize>,
}

impl Frontier {
    pub fn add(&mut self, url: &Url, place: &str) {
        let url = page_address(url);
        let ending = url.path().rsplit_once('.').map_or("", |(_, ending)| ending);
        let is_file = ENDINGS.split(' ').any(|other| other.eq_ignore_ascii_case(ending));
        if is_file || !self.known.insert(url.clone()) {
            return;
        }
        let path = format!("{}{}", url.path(), url.fragment().unwrap_or_default());
        let parts = path.split('/').filter(|part| !part.is_empty() && *part != "index.html");
        let parts: Vec<&str> =
            parts.map(|part| if part.contains(|c: char| c.is_ascii_digit()) { "*" } else { part }).collect();
        let shape = format!("/{}{}", parts.join("/"), if url.query().is_some() { "?" } else { "" });
        let family = format!("{place} {}", parts[..parts.len().saturating_sub(1)].join("/"));
        self.leads.push(Lead { url, shape, family });
    }

    /// This page is never taken, even if a link to it is added later.
    pub fn exclude(&mut self, url: &Url) {
        let url = page_address(url);
        if !self.known.insert(url.clone()) {
            self.leads.retain(|lead| lead.url != url);
        }
    }

    pub fn take(&mut self) -> Option<Lead> {
        let count = |counts: &HashMap<String, usize>, key| counts.get(key).copied().unwrap_or(0);
        let repetition = |at: &usize| {
            let Lead { shape, family, url } = &self.leads[*at];
            let sameness = count(&self.taken, shape) + count(&self.repeats, family);
            (sameness + usize::from(url.query().is_some()), count(&self.taken, family))
        };
        let next = (0..self.leads.len()).min_by_key(repetition)?;
        let lead = self.leads.remove(next);
        for key in [&lead.shape, &lead.family] {
            *self.taken.entry(key.clone()).or_default() += 1;
        }
        Some(lead)
    }

    pub fn note_repeat(&mut self, lead: &Lead) {
        *self.repeats.entry(lead.family.clone()).or_default() += 1;
    }
}

/// One address for each page: a fragment stays only if it is a route, and a folder is its `index.html`.
pub fn page_address(url: &Url) -> Url {
    let mut url = url.clone();
    if !url.fragment().is_some_and(|fragment| fragment.starts_with(['/', '!']) && fragment.len() > 1) {
        url.set_fragment(None);
    }
    if url.query() == Some("") {
        url.set_query(None);
    }
    if file_of(&url).is_some_and(|file| file.is_dir()) {
        url.set_path(&format!("{}/index.html", url.path().trim_end_matches('/')));
    }
    url
}
