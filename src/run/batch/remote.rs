//! One route's batches at its provider. No request here is repeated by itself.

use std::time::Duration;

use jiff::SignedDuration;
use reqwest::{Client, RequestBuilder};
use serde_json::Value;

use crate::journal::OpenBatch;
use crate::protocol::batch::{self, Batch, BatchApi, End, Item, Post};
use crate::protocol::{self, Cause, Fault, Protocol};
use crate::route::{Credentials, Route};
use crate::run::http;

/// For an upload of 64 MB on a slow line.
const UPLOAD_TIME: Duration = Duration::from_secs(1800);
const MOST_BYTES: usize = 1 << 30;
/// A list is not read further, and the batch then counts as neither found nor absent.
const MOST_PAGES: usize = 200;

pub struct Remote<'a> {
    pub client: &'a Client,
    pub route: &'a Route,
    pub credentials: &'a Credentials,
    pub wire: Protocol,
}

pub enum Search {
    Found(String),
    Absent,
    /// It may be one of the batches that are still running. Only their results will tell.
    Undecided,
}

impl Remote<'_> {
    pub fn api(&self) -> &'static BatchApi {
        BatchApi::of(self.wire)
    }

    /// The request that will create the batch. Any upload that it needs is done, which costs nothing.
    pub async fn prepare(&self, label: &str, items: &[Item]) -> Result<Post, Fault> {
        let send = (self.api().send)(&self.route.sent, label, items);
        let Some(start) = self.api().start else { return Ok(send) };
        start(&self.route.sent, label, &self.post(send).await?).ok_or_else(|| unreadable("an upload"))
    }

    /// Gives the batch's id.
    pub async fn create(&self, post: Post) -> Result<String, Fault> {
        Ok(self.read(&self.post(post).await?)?.id)
    }

    pub async fn poll(&self, id: &str) -> Result<Batch, Fault> {
        self.read(&json(&self.get(&format!("{}/{id}", self.api().path)).await?)?)
    }

    pub async fn results(&self, end: &End) -> Result<Vec<Value>, Fault> {
        let mut results = end.results.clone();
        for path in &end.files {
            let file = self.get(path).await?;
            for line in file.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty()) {
                results.push(json(line)?);
            }
        }
        // A line that is not understood may be a paid reply, so the batch stays open.
        let is_read = results.iter().all(|line| (self.api().read_item)(line).is_some());
        if is_read { Ok(results) } else { Err(unreadable("a batch's result")) }
    }

    pub async fn page(&self, after: Option<&str>) -> Result<(Vec<Batch>, Option<String>), Fault> {
        let page = json(&self.get(&self.api().page(after)).await?)?;
        let (batches, next) = (self.api().read_page)(&page).ok_or_else(|| unreadable("a list of batches"))?;
        Ok((batches.iter().map(|batch| self.read(batch)).collect::<Result<_, _>>()?, next.map(str::to_owned)))
    }

    /// Looks for a batch whose creation got no reply. `known` are the ids of the run's other batches.
    pub async fn search(&self, lost: &OpenBatch, known: &[&str]) -> Result<Search, Fault> {
        let (mut after, mut verdict) = (None, Search::Absent);
        for _ in 0..MOST_PAGES {
            let (batches, next) = self.page(after.as_deref()).await?;
            let mut is_past = false;
            for batch in batches.into_iter().filter(|batch| !known.contains(&&*batch.id)) {
                let is_ours = match (batch.size_and_start, &batch.end) {
                    (None, _) => batch.label.as_ref() == Some(&lost.label),
                    (Some((size, _)), _) if size != lost.size as u64 => false,
                    (Some(_), Some(end)) => self.results(end).await?.iter().any(|line| {
                        (self.api().read_item)(line).is_some_and(|(id, _)| id.starts_with(&lost.label))
                    }),
                    (Some(_), None) => {
                        verdict = Search::Undecided;
                        false
                    }
                };
                if is_ours {
                    return Ok(Search::Found(batch.id));
                }
                // The newest come first, and this machine's clock may be wrong.
                let age = batch.size_and_start.map(|(_, start)| lost.at.duration_since(start));
                is_past = age > Some(SignedDuration::from_hours(48));
            }
            after = next;
            if after.is_none() || is_past {
                return Ok(verdict);
            }
        }
        Err(unreadable("a list of batches that ends"))
    }

    fn read(&self, batch: &Value) -> Result<Batch, Fault> {
        let mut batch = (self.api().read)(batch).ok_or_else(|| unreadable("a batch"))?;
        if let Some(End { otherwise, .. }) = &mut batch.end {
            otherwise.message = protocol::tidy(&otherwise.message, &self.credentials.secrets);
        }
        Ok(batch)
    }

    async fn get(&self, path: &str) -> Result<Vec<u8>, Fault> {
        let key = self.credentials.key.as_deref();
        let (url, headers) = batch::get(self.wire, &self.route.sent, key, path).map_err(local)?;
        let limit = Duration::from_secs_f64(self.route.paced.timeout_seconds.max(600.0));
        self.exchange(self.client.get(url).headers(headers), limit).await
    }

    async fn post(&self, post: Post) -> Result<Value, Fault> {
        let encoded =
            post.encode(self.wire, &self.route.sent, self.credentials.key.as_deref()).map_err(local)?;
        let request = self.client.post(encoded.url).headers(encoded.headers).body(encoded.body.concat());
        json(&self.exchange(request, UPLOAD_TIME).await?)
    }

    async fn exchange(&self, request: RequestBuilder, limit: Duration) -> Result<Vec<u8>, Fault> {
        let Credentials { headers, secrets, .. } = self.credentials;
        let response =
            http::exchange_up_to(MOST_BYTES, request.headers(headers.clone()), limit, secrets).await;
        match (response.status, response.fault) {
            (Some(status @ 300..), _) => {
                let decoded = protocol::decode(self.wire, status, &response.headers, &response.body, secrets);
                Err(decoded.result.err().unwrap_or_else(|| unreadable("an error")))
            }
            (_, Some(fault)) => Err(fault),
            _ => Ok(response.body),
        }
    }
}

fn json(bytes: &[u8]) -> Result<Value, Fault> {
    batch::parse(bytes).ok_or_else(|| unreadable("JSON"))
}

fn unreadable(what: &str) -> Fault {
    Fault { cause: Cause::UnreadableBody, message: format!("the provider's reply is not {what}") }
}

fn local(error: anyhow::Error) -> Fault {
    Fault { cause: Cause::Local, message: format!("{error:#}") }
}
