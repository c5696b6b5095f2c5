//! Addresses, and the headers that carry a key.

use anyhow::Result;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};

use crate::error::hinted;
use crate::route::{Protocol, Route};

/// The route's `base_url` with `path` appended, before any query.
pub fn url(protocol: Protocol, route: &Route, path: &str) -> String {
    let (base, query) = route.base_url.split_at(route.base_url.find('?').unwrap_or(route.base_url.len()));
    let base = base.trim_end_matches('/');
    // The makers' SDKs take a base without the version, so people write it both ways.
    let version = match protocol {
        Protocol::Anthropic if !base.ends_with("/v1") => "/v1",
        Protocol::Gemini if base.matches('/').count() <= 2 => "/v1beta",
        _ => "",
    };
    format!("{base}{version}/{path}{query}")
}

pub fn get_headers(protocol: Protocol, key: Option<&str>) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    headers.insert(ACCEPT, HeaderValue::from_static("application/json"));
    if protocol == Protocol::Anthropic {
        headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
    }
    if let Some(key) = key {
        let (name, scheme) = match protocol {
            Protocol::OpenaiChat | Protocol::OpenaiResponses => ("authorization", "Bearer "),
            Protocol::Anthropic => ("x-api-key", ""),
            Protocol::Gemini => ("x-goog-api-key", ""),
        };
        let mut value = HeaderValue::try_from([scheme, key].concat()).map_err(|_| {
            hinted("the key holds a line break or a control character", "copy the key again, on one line")
        })?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    Ok(headers)
}

pub fn post_headers(protocol: Protocol, key: Option<&str>) -> Result<HeaderMap> {
    let mut headers = get_headers(protocol, key)?;
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    Ok(headers)
}
