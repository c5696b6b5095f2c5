//! Reads a list of pages from a file or from the web.

use std::io::Read;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;
use url::Url;

use super::source::{file_of, without_secrets};
use crate::{files, text};

/// The most that a sitemap may have.
const MAX_BYTES: u64 = 50 << 20;

/// The list's text, unpacked if it is gzipped.
pub async fn text(url: &Url, timeout: Duration) -> Result<String> {
    let read = async {
        let mut bytes = match file_of(url) {
            Some(file) => files::read(&file, MAX_BYTES)?,
            None => fetch(url, timeout).await?,
        };
        if bytes.starts_with(&[0x1f, 0x8b]) {
            let packed = std::mem::take(&mut bytes);
            GzDecoder::new(&*packed).take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        }
        ensure!(bytes.len() as u64 <= MAX_BYTES, "it is over the limit of {} MiB", MAX_BYTES >> 20);
        text::decode(&bytes)
    };
    read.await.with_context(|| without_secrets(url))
}

async fn fetch(url: &Url, timeout: Duration) -> Result<Vec<u8>> {
    let client = crate::http_client::builder().build()?;
    let mut response =
        client.get(url.clone()).timeout(timeout).send().await.map_err(reqwest::Error::without_url)?;
    ensure!(response.status().is_success(), "it answered with HTTP {}", response.status().as_u16());
    let mut bytes = Vec::new();
    while bytes.len() as u64 <= MAX_BYTES
        && let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)?
    {
        bytes.extend(chunk);
    }
    Ok(bytes)
}

/// The address of a file in the folder that `url` names, with or without a slash at its end.
pub fn inside(url: &Url, name: &str) -> Url {
    let mut inner = url.clone();
    inner.set_path(&format!("{}/{name}", url.path().trim_end_matches('/')));
    inner.set_fragment(None);
    inner
}
