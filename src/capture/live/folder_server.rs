//! Serves a folder on loopback, since a browser loads no JavaScript module from a file.

use std::path::PathBuf;

use anyhow::{Context, Result};
use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use percent_encoding::percent_decode_str;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use url::Url;

use crate::files;

/// Dropping it stops the server.
pub struct FolderServer {
    pub address: Url,
    _server: JoinSet<std::io::Result<()>>,
}

impl FolderServer {
    pub async fn start(folder: PathBuf) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await.context("cannot listen on loopback")?;
        let address = format!("http://{}/", listener.local_addr()?).parse()?;
        let serve = async move |uri: Uri| {
            let path = percent_decode_str(uri.path().trim_start_matches('/')).decode_utf8_lossy();
            let bytes = files::is_inside(&path).then(|| std::fs::read(folder.join(&*path)).ok()).flatten();
            bytes.map(|bytes| ([(CONTENT_TYPE, media_type(&path))], bytes)).ok_or(StatusCode::NOT_FOUND)
        };
        let mut server = JoinSet::new();
        server.spawn(axum::serve(listener, Router::new().fallback(serve)).into_future());
        Ok(Self { address, _server: server })
    }
}

/// Only the types that a browser does not guess by itself are listed.
fn media_type(path: &str) -> &'static str {
    match path.rsplit('.').next().unwrap_or_default() {
        "html" => "text/html; charset=utf-8",
        "js" | "mjs" => "text/javascript",
        "css" => "text/css",
        "svg" => "image/svg+xml",
        "json" => "application/json",
        "wasm" => "application/wasm",
        _ => "application/octet-stream",
    }
}
