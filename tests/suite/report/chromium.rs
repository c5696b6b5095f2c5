//! A tab on a report's files, which fails its test on any console message or network request.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use chromiumoxide::cdp::IntoEventKind;
use chromiumoxide::cdp::browser_protocol::emulation::{
    MediaFeature, SetDeviceMetricsOverrideParams, SetScriptExecutionDisabledParams,
};
use chromiumoxide::cdp::browser_protocol::input::{
    DispatchMouseEventParams, DispatchMouseEventType, MouseButton,
};
use chromiumoxide::cdp::browser_protocol::log::EventEntryAdded;
use chromiumoxide::cdp::browser_protocol::network::EventRequestWillBeSent;
use chromiumoxide::cdp::js_protocol::runtime::{EventConsoleApiCalled, EventExceptionThrown};
use chromiumoxide::layout::Point;
use chromiumoxide::page::ScreenshotParams;
use chromiumoxide::{BrowserConfig, Page};
use futures_util::StreamExt;
use image::RgbImage;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::runtime::Runtime;
use url::Url;

use super::browser::Browser;
use crate::support::Sandbox;

const PATIENCE: Duration = Duration::from_secs(90);

type Log = Arc<Mutex<Vec<String>>>;

pub struct Tab {
    page: Page,
    browser: chromiumoxide::Browser,
    runtime: Runtime,
    root: Url,
    complaints: Log,
    requests: Log,
    _profile: tempfile::TempDir,
}

fn config(profile: &std::path::Path) -> BrowserConfig {
    let mut config = BrowserConfig::builder()
        .new_headless_mode()
        .user_data_dir(profile)
        .launch_timeout(PATIENCE)
        .request_timeout(PATIENCE)
        .args(["disable-gpu", "disable-component-update", "host-resolver-rules=MAP * ~NOTFOUND"]);
    if let Some(path) = std::env::var_os("BENCH_CHROMIUM") {
        config = config.chrome_executable(path);
    }
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&profile.metadata().unwrap()) == 0 {
        config = config.no_sandbox();
    }
    config.build().expect("these tests need Chromium")
}

async fn listen<T: IntoEventKind + Unpin>(page: &Page, log: &Log, describe: fn(&T) -> String) {
    let (mut events, log) = (page.event_listener::<T>().await.unwrap(), Arc::clone(log));
    tokio::spawn(async move {
        while let Some(event) = events.next().await {
            log.lock().unwrap().push(describe(&event));
        }
    });
}

impl Tab {
    pub fn on(sandbox: &Sandbox, folder: &str) -> Self {
        let (runtime, profile) = (Runtime::new().unwrap(), tempfile::tempdir().unwrap());
        let (complaints, requests) = (Log::default(), Log::default());
        let (browser, page) = runtime.block_on(async {
            let (browser, mut handler) =
                chromiumoxide::Browser::launch(config(profile.path())).await.unwrap();
            tokio::spawn(async move { while handler.next().await.is_some() {} });
            let page = browser.new_page("about:blank").await.unwrap();
            listen::<EventExceptionThrown>(&page, &complaints, |event| format!("{event:?}")).await;
            listen::<EventConsoleApiCalled>(&page, &complaints, |event| format!("{event:?}")).await;
            listen::<EventEntryAdded>(&page, &complaints, |event| format!("{event:?}")).await;
            listen::<EventRequestWillBeSent>(&page, &requests, |event| event.request.url.clone()).await;
            (browser, page)
        });
        let root = Url::from_directory_path(sandbox.path(folder)).unwrap();
        let tab = Self { page, browser, runtime, root, complaints, requests, _profile: profile };
        tab.resize(1280, 900);
        tab
    }

    pub fn set_scheme(&self, scheme: &str) {
        let features = vec![MediaFeature::new("prefers-color-scheme", scheme)];
        self.runtime.block_on(self.page.emulate_media_features(features)).unwrap();
    }

    pub fn disable_scripts(&self) {
        self.runtime.block_on(self.page.execute(SetScriptExecutionDisabledParams::new(true))).unwrap();
    }

    /// A real drag between two corners, which are on the element's 0–1000 grid.
    pub fn drag(&self, selector: &str, [left, top, right, bottom]: [f64; 4]) {
        let [x, y, width, height]: [f64; 4] = self.eval(&format!(
            "{{
                const target = document.querySelector({});
                target.scrollIntoView({{ block: 'end' }});
                const box = target.getBoundingClientRect();
                [box.x, box.y, box.width, box.height]
            }}",
            json!(selector)
        ));
        use DispatchMouseEventType::{MouseMoved, MousePressed, MouseReleased};
        for (kind, across, down) in
            [(MousePressed, left, top), (MouseMoved, right, bottom), (MouseReleased, right, bottom)]
        {
            let mut event =
                DispatchMouseEventParams::new(kind, x + width * across / 1000.0, y + height * down / 1000.0);
            (event.button, event.click_count) = (Some(MouseButton::Left), Some(1));
            self.runtime.block_on(self.page.execute(event)).unwrap();
        }
    }

    pub fn screenshot(&self) -> RgbImage {
        let png = self.runtime.block_on(self.page.screenshot(ScreenshotParams::default())).unwrap();
        image::load_from_memory(&png).unwrap().into_rgb8()
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

impl Browser for Tab {
    fn open(&self, path: &str) {
        for address in ["about:blank", self.root.join(path).unwrap().as_str()] {
            self.runtime.block_on(self.page.goto(address)).unwrap();
        }
        self.wait("location.protocol === 'file:' && document.readyState === 'complete'");
    }

    fn resize(&self, width: i64, height: i64) {
        let metrics = SetDeviceMetricsOverrideParams::new(width, height, 1.0, false);
        self.runtime.block_on(self.page.execute(metrics)).unwrap();
    }

    /// A real click, on whatever is at the element's middle. The library's own waits for a
    /// callback, which never comes in a page without scripts.
    fn click(&self, selector: &str) {
        let [x, y]: [f64; 2] = self.eval(&format!(
            "{{
                const target = document.querySelector({});
                target.scrollIntoView({{ block: 'center', inline: 'nearest' }});
                const box = target.getBoundingClientRect();
                [box.left + box.width / 2, box.top + box.height / 2]
            }}",
            json!(selector)
        ));
        self.runtime.block_on(self.page.click(Point::new(x, y))).unwrap();
    }

    #[track_caller]
    fn eval<T: DeserializeOwned>(&self, script: &str) -> T {
        let patiently = async { tokio::time::timeout(PATIENCE, self.page.evaluate_expression(script)).await };
        let result = self.runtime.block_on(patiently).unwrap().unwrap();
        serde_json::from_value(result.value().cloned().unwrap_or_default()).unwrap()
    }

    #[track_caller]
    fn wait(&self, condition: &str) {
        let deadline = Instant::now() + PATIENCE;
        // A page that is being left gives an error, or no answer at all.
        let holds = || {
            let asked = self.page.evaluate_expression(format!("Boolean({condition})"));
            let answer =
                self.runtime.block_on(async { tokio::time::timeout(Duration::from_secs(3), asked).await });
            matches!(answer, Ok(Ok(result)) if result.value() == Some(&json!(true)))
        };
        while !holds() {
            assert!(
                Instant::now() < deadline,
                "never true: {condition}\n{:?}",
                self.complaints.lock().unwrap()
            );
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        self.runtime.block_on(async {
            let _ = self.browser.close().await;
            let _ = self.browser.wait().await;
        });
        if !std::thread::panicking() {
            let requests = self.requests();
            assert!(
                requests.iter().any(|url| url.ends_with(".css") || url.ends_with(".png")),
                "no request was seen"
            );
            let is_own = |url: &&String| url.starts_with(self.root.as_str()) || url.starts_with("data:");
            assert_eq!(requests.iter().find(|url| !is_own(url)), None);
            assert_eq!(*self.complaints.lock().unwrap(), [""; 0]);
        }
    }
}
