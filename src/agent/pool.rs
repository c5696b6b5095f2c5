//! Browsers that are kept from one trial to the next. Each serves one trial at a time, so that a
//! crash fails only that one, and every request that it makes is known to be that trial's.

use std::cell::RefCell;
use std::num::NonZero;

use anyhow::Result;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::browser::Browser;
use crate::browser::proxy::{Proxy, Rules};

const VARIABLE: &str = "BENCH_BROWSERS";

/// A browser behind its proxy, whose every request waits for a guard.
pub struct ProxiedBrowser {
    pub browser: Browser,
    pub proxy: Proxy,
}

impl ProxiedBrowser {
    async fn start() -> Result<Self> {
        let proxy = Proxy::start().await?;
        // With its frames in one process, all of a page can be read and searched for the password.
        // Only allowed origins load there.
        Ok(Self { browser: proxy.launch(&["--disable-site-isolation-trials"]).await?, proxy })
    }
}

pub struct Pool {
    idle: RefCell<Vec<ProxiedBrowser>>,
    slots: Semaphore,
}

/// The right to use one of the pool's browsers.
pub struct BrowserSlot<'a> {
    pool: &'a Pool,
    _permit: Option<SemaphorePermit<'a>>,
}

impl Default for Pool {
    /// Starts no browser until one is needed.
    fn default() -> Self {
        let chosen = std::env::var(VARIABLE).ok().and_then(|count| count.parse::<NonZero<u8>>().ok());
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let slots = chosen.map_or(cores.clamp(2, 8), |count| count.get().into());
        Self { idle: RefCell::default(), slots: Semaphore::new(slots) }
    }
}

impl Pool {
    pub async fn slot(&self) -> BrowserSlot<'_> {
        BrowserSlot { pool: self, _permit: self.slots.acquire().await.ok() }
    }
}

impl BrowserSlot<'_> {
    /// Does `work` in a browser, which is kept only if all went well.
    pub(super) async fn with<T>(&self, work: impl AsyncFnOnce(&ProxiedBrowser) -> Result<T>) -> Result<T> {
        let kept = self.pool.idle.borrow_mut().pop();
        let proxied = match kept {
            Some(proxied) if proxied.browser.product().await.is_ok() => proxied,
            _ => ProxiedBrowser::start().await?,
        };
        let result = work(&proxied).await;
        *proxied.proxy.rules() = Rules::default();
        if result.is_ok() {
            self.pool.idle.borrow_mut().push(proxied);
        } else {
            // Ending a hung browser takes seconds, which the other trials should not wait for.
            let _ = tokio::task::spawn_blocking(move || drop(proxied)).await;
        }
        result
    }
}
