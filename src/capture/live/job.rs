//! What the user asks `bench capture` for.

use std::time::Duration;

use super::steps::Steps;
use crate::browser::StorageState;
use crate::browser::View;

/// Every scene is captured in every view. The views share one scale, and neither list is empty.
pub struct Job {
    /// Web addresses and paths, as the user wrote them.
    pub given: Vec<String>,
    /// The kind of list that they name, if they do not name pages.
    pub list: Option<List>,
    /// How many pages to choose by their layouts.
    pub crawl: Option<usize>,
    /// Whether the corpus is there already, and is to grow.
    pub add: bool,
    pub views: Vec<View>,
    pub storage: StorageState,
    pub steps: Steps,
    pub hide: Vec<String>,
    pub mask: Vec<String>,
    pub targets: usize,
    pub defects: usize,
    pub timeout: Duration,
    pub seed: String,
    /// How many pages are open at once.
    pub tabs: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum List {
    Sitemap,
    Storybook,
}

impl Job {
    /// Whether it opens pages that no person has chosen, which must then be unable to write.
    pub fn is_read_only(&self) -> bool {
        self.crawl.is_some() || self.list == Some(List::Sitemap)
    }
}

/// Twice the cores, since a tab spends half of its time waiting for its page to stay still.
pub fn usual_tabs() -> usize {
    (2 * std::thread::available_parallelism().map_or(1, usize::from)).min(8)
}
