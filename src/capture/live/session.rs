//! One logged-in browser, whose tabs work side by side.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use futures_util::future::join_all;

use super::guard::{Guard, Requests};
use super::job::Job;
use super::loader::{Loader, Login};
use crate::browser::Browser;

/// A tab's memory grows with every page that it has shown.
const PAGES_A_TAB: usize = 20;

pub struct Session<'a> {
    job: &'a Job,
    guard: Option<&'a Guard>,
    requests: Option<Requests>,
    browser: Browser,
    login: Login,
    idle: RefCell<Vec<Loader<'a>>>,
    /// The selectors of `--hide` and `--mask` that have matched something.
    pub matched: RefCell<BTreeSet<String>>,
}

impl<'a> Session<'a> {
    pub async fn start(job: &'a Job, guard: Option<&'a Guard>) -> Result<Self> {
        let (browser, mut requests) = match guard {
            Some(guard) => guard.launch().await.map(|(browser, requests)| (browser, Some(requests)))?,
            None => (Browser::launch(&[]).await?, None),
        };
        let logging_in = async {
            let (mut loader, login) = Loader::log_in(&browser, job).await?;
            if let Some(guard) = guard {
                guard.arm();
                guard.note_tab(&loader.tab);
                loader.leave().await?;
            }
            anyhow::Ok((loader, login))
        };
        let (loader, login) = watched(guard.zip(requests.as_mut()), &browser, logging_in).await?;
        let idle = RefCell::new(vec![loader]);
        Ok(Self { job, guard, requests, browser, login, idle, matched: RefCell::default() })
    }

    pub async fn product(&self) -> Result<String> {
        self.browser.product().await
    }

    /// Does `work` on every item, and gives the results in the items' order.
    pub async fn each<T, R>(
        &mut self,
        items: &[T],
        work: impl AsyncFn(&mut Loader<'a>, &T) -> Result<R>,
    ) -> Vec<Result<R>> {
        let (next, results) = (Cell::new(0), RefCell::new(Vec::new()));
        let mut is_restarted = false;
        while next.get() < items.len() {
            let (first, mut requests) = (next.get(), self.requests.take());
            let tabs = self.job.tabs.min(items.len() - first);
            let workers = join_all((0..tabs).map(|_| async {
                while next.get() < items.len() {
                    let mut loader = self.loader().await?;
                    let index = next.replace(next.get() + 1);
                    let Some(item) = items.get(index) else {
                        self.idle.borrow_mut().push(loader);
                        break;
                    };
                    let result = work(&mut loader, item).await;
                    self.put_back(loader, result.is_ok()).await;
                    results.borrow_mut().push((index, result));
                }
                anyhow::Ok(())
            }));
            let ends = watched(self.guard.zip(requests.as_mut()), &self.browser, workers).await;
            self.requests = requests;
            if next.get() >= items.len() {
                break;
            }
            // No tab opens, so a page has crashed the browser. Restart it, unless the last restart did not help.
            let restarted = match ends.into_iter().find_map(Result::err) {
                Some(error) if is_restarted && next.get() == first => Err(error),
                _ => Self::start(self.job, self.guard).await,
            };
            is_restarted = true;
            match restarted {
                Ok(session) => *self = Self { matched: self.matched.take().into(), ..session },
                Err(error) => {
                    let failed = |index| (index, Err(anyhow!("the browser did not start again: {error:#}")));
                    results.borrow_mut().extend((next.replace(items.len())..items.len()).map(failed));
                }
            }
        }
        let mut results = results.into_inner();
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    async fn loader(&self) -> Result<Loader<'a>> {
        let idle = self.idle.borrow_mut().pop();
        let loader = match idle {
            Some(loader) => loader,
            None => Loader::beside(&self.browser, self.job, &self.login).await?,
        };
        self.guard.inspect(|guard| guard.note_tab(&loader.tab));
        Ok(loader)
    }

    /// A page that failed may have hung its tab.
    async fn put_back(&self, mut loader: Loader<'a>, is_sound: bool) {
        self.matched.borrow_mut().append(&mut loader.matched);
        if is_sound && loader.pages < PAGES_A_TAB {
            self.idle.borrow_mut().push(loader);
        } else {
            let _ = self.browser.close_alone(loader.tab).await;
        }
    }
}

/// Does `work` while the guard, if there is one, answers the browser's requests.
async fn watched<T>(
    guard: Option<(&Guard, &mut Requests)>,
    browser: &Browser,
    work: impl Future<Output = T>,
) -> T {
    let watching = async {
        if let Some((guard, requests)) = guard {
            guard.watch(browser, requests).await;
        }
        std::future::pending().await
    };
    tokio::select! {
        result = work => result,
        never = watching => never,
    }
}
