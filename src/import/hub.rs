//! Downloads a data set from the Hugging Face hub into the cache that the hub's own tools use.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures_util::{TryStreamExt, stream};
use reqwest::header::RANGE;
use reqwest::{Client, RequestBuilder, Response, StatusCode};
use serde::Deserialize;
use url::Url;

use super::OnProgress;
use super::format::OnHub;
use crate::digest::Digest;
use crate::error::{hinted, remedy};
use crate::files;
use crate::http_client::web_url;

const FILES_AT_ONCE: usize = 8;
const TRIES: u32 = 3;
const MEGABYTE: u64 = 1_000_000;
const HOW_TO_RESUME: &str = "check the network and HF_ENDPOINT; repeat the command to resume";

/// The files of one commit, on disk.
pub struct Snapshot {
    pub dir: PathBuf,
    /// `owner/name@commit`.
    pub revision: String,
}

#[derive(Deserialize)]
struct Listing {
    sha: String,
    siblings: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    rfilename: String,
    size: Option<u64>,
    #[serde(rename = "blobId")]
    blob_id: Option<String>,
    lfs: Option<LfsFile>,
}

#[derive(Deserialize)]
struct LfsFile {
    sha256: Option<Digest>,
}

impl Listed {
    fn sha256(&self) -> Option<Digest> {
        self.lfs.as_ref()?.sha256
    }

    /// Its name in the cache, which every commit that has the same content shares.
    fn blob(&self, commit: &str) -> String {
        let by_git = || self.blob_id.clone().filter(|id| is_hash(id));
        let by_place = || Digest::of(format!("{commit}/{}", self.rfilename)).to_string();
        self.sha256().map(String::from).or_else(by_git).unwrap_or_else(by_place)
    }
}

fn is_hash(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_hexdigit())
}

fn variable(name: &str) -> Option<String> {
    Some(std::env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
}

fn cache() -> Result<PathBuf> {
    let path = |name| {
        let path = PathBuf::from(variable(name)?);
        let in_home = path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        Some(in_home.unwrap_or(path))
    };
    let caches = || path("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let home = || path("HF_HOME").or_else(|| Some(caches()?.join("huggingface")));
    let cache = path("HF_HUB_CACHE").or_else(|| Some(home()?.join("hub")));
    cache.ok_or_else(|| hinted("there is no home folder to download to", "set HF_HOME to a folder"))
}

struct Hub {
    client: Client,
    endpoint: Url,
    token: Option<String>,
    repository: &'static str,
    /// The repository's folder in the cache.
    dir: PathBuf,
}

/// Fetches what the cache lacks of `revision`. `progress` is told of megabytes.
pub async fn download(set: OnHub, revision: &str, progress: OnProgress<'_>) -> Result<Snapshot> {
    let hub = Hub::new(set.repository)?;
    let Listing { sha: commit, siblings: mut wanted } = hub.list(revision).await?;
    wanted.retain(|file| set.prefixes.iter().any(|prefix| file.rfilename.starts_with(prefix)));
    let is_safe = is_hash(&commit) && wanted.iter().all(|file| files::is_inside(&file.rfilename));
    ensure!(is_safe, "the hub's list of {} has a path that leads out of its folder", set.repository);
    if wanted.is_empty() {
        return Err(hinted(
            format!("{} has none of {} at {commit}", set.repository, set.prefixes.join(", ")),
            "name an earlier commit with --revision",
        ));
    }
    let _lock = hub.lock()?;
    let dir = hub.dir.join("snapshots").join(&commit);
    wanted.retain(|file| !dir.join(&file.rfilename).is_file());
    let mut missing: Vec<&Listed> = wanted.iter().collect();
    missing.sort_by_cached_key(|file| file.blob(&commit));
    missing.dedup_by_key(|file| file.blob(&commit));
    missing.retain(|file| !hub.blob(file, &commit).is_file());

    let (total, done) = (missing.iter().filter_map(|file| file.size).sum::<u64>(), Cell::new(0));
    let advance = |bytes: u64| {
        let before = done.replace((done.get() + bytes).min(total));
        for megabytes in before.div_ceil(MEGABYTE) + 1..=done.get().div_ceil(MEGABYTE) {
            progress(megabytes as usize, total.div_ceil(MEGABYTE) as usize);
        }
    };
    stream::iter(missing.into_iter().map(Ok))
        .try_for_each_concurrent(FILES_AT_ONCE, |file| hub.fetch(file, &commit, &advance))
        .await?;
    for file in &wanted {
        link(&hub.blob(file, &commit), &dir, &file.rfilename)?;
    }
    if revision != commit && files::is_inside(revision) {
        files::write(&hub.dir.join("refs").join(revision), &commit)?;
    }
    Ok(Snapshot { dir, revision: format!("{}@{commit}", set.repository) })
}

/// The hub's tools tell which blobs a snapshot uses by its symbolic links.
#[cfg(unix)]
fn link(blob: &Path, snapshot: &Path, name: &str) -> Result<()> {
    let (path, up) = (snapshot.join(name), "../".repeat(name.matches('/').count() + 2));
    let target = Path::new(&up).join("blobs").join(blob.file_name().unwrap_or_default());
    let _ = fs::remove_file(&path);
    fs::create_dir_all(path.parent().unwrap_or(snapshot))
        .and_then(|()| std::os::unix::fs::symlink(target, &path))
        .map_err(|error| unwritable(&path, &error))
}

#[cfg(not(unix))]
fn link(blob: &Path, snapshot: &Path, name: &str) -> Result<()> {
    files::link(blob, &snapshot.join(name))
}

fn unwritable(path: &Path, cause: &std::io::Error) -> anyhow::Error {
    hinted(
        format!("cannot write to {}: {cause}", path.display()),
        "make room there, or set HF_HOME to another folder",
    )
}

impl Hub {
    fn new(repository: &'static str) -> Result<Self> {
        let endpoint = web_url(variable("HF_ENDPOINT").as_deref().unwrap_or("https://huggingface.co"));
        let Some(endpoint) = endpoint else {
            return Err(hinted("HF_ENDPOINT is not a web address", "write it as https://HOST, or unset it"));
        };
        // The client drops the token when it is redirected to another host.
        let client = crate::http_client::builder()
            .connect_timeout(Duration::from_secs(20))
            .read_timeout(Duration::from_secs(60))
            .build()
            .context("cannot set up HTTP; check SSL_CERT_FILE and the proxy variables")?;
        let dir = cache()?.join(format!("datasets--{}", repository.replace('/', "--")));
        Ok(Self { client, endpoint, token: variable("HF_TOKEN"), repository, dir })
    }

    fn get(&self, before: &[&str], after: &[&str], query: Option<&str>) -> RequestBuilder {
        let mut url = self.endpoint.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(before).extend(self.repository.split('/')).extend(after);
        }
        url.set_query(query);
        match &self.token {
            Some(token) => self.client.get(url).bearer_auth(token),
            None => self.client.get(url),
        }
    }

    /// An error that has a remedy is not worth another try.
    async fn send(&self, request: RequestBuilder) -> Result<Response> {
        // A redirect's address may be signed, so none is shown.
        let response = request.send().await.map_err(reqwest::Error::without_url)?;
        let answer = format!("the hub answered {}", response.status());
        let remedy = match response.status().as_u16() {
            200 | 206 => return Ok(response),
            401 | 403 => "set HF_TOKEN to a token that may read it, and accept its terms on its page",
            404 => "check --revision and HF_ENDPOINT",
            429 => "set HF_TOKEN, or wait five minutes; repeat the command to resume",
            _ => anyhow::bail!(answer),
        };
        Err(hinted(answer, remedy))
    }

    async fn list(&self, revision: &str) -> Result<Listing> {
        let listing = with_retries(async || {
            let request = self.get(&["api", "datasets"], &["revision", revision], Some("blobs=true"));
            let body = self.send(request).await?.bytes().await.map_err(reqwest::Error::without_url)?;
            serde_json::from_slice(&body).context("the answer is not a list of files")
        });
        listing.await.with_context(|| format!("cannot list {} at {revision}", self.repository))
    }

    /// Two downloads would append to the same files.
    fn lock(&self) -> Result<File> {
        let path = self.dir.join(".bench-lock");
        let file = fs::create_dir_all(self.dir.join("blobs")).and_then(|()| File::create(&path));
        let file = file.map_err(|error| unwritable(&self.dir, &error))?;
        if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
            return Err(hinted(
                format!("another bench is downloading {}", self.repository),
                "wait for it to end",
            ));
        }
        Ok(file)
    }

    fn blob(&self, file: &Listed, commit: &str) -> PathBuf {
        self.dir.join("blobs").join(file.blob(commit))
    }

    async fn fetch(&self, file: &Listed, commit: &str, advance: &impl Fn(u64)) -> Result<()> {
        let blob = self.blob(file, commit);
        let partial = blob.with_extension("incomplete");
        advance(partial.metadata().map_or(0, |partial| partial.len()));
        let fetched = with_retries(async || {
            self.complete(&partial, file, commit, advance).await?;
            if !is_whole(&partial, file)? {
                fs::remove_file(&partial)?;
                anyhow::bail!("the download does not have the size and hash that the hub lists");
            }
            fs::rename(&partial, &blob).map_err(|error| unwritable(&blob, &error))
        });
        fetched.await.with_context(|| format!("cannot download {} of {}", file.rfilename, self.repository))
    }

    /// Appends what `partial` lacks.
    async fn complete(
        &self,
        partial: &Path,
        file: &Listed,
        commit: &str,
        advance: &impl Fn(u64),
    ) -> Result<()> {
        let unwritable = |error| unwritable(partial, &error);
        let mut out = File::options().create(true).append(true).open(partial).map_err(unwritable)?;
        let start = out.metadata()?.len();
        if file.size.is_some_and(|size| start >= size) {
            return Ok(());
        }
        let path: Vec<&str> = ["resolve", commit].into_iter().chain(file.rfilename.split('/')).collect();
        let mut request = self.get(&["datasets"], &path, None);
        if start > 0 {
            request = request.header(RANGE, format!("bytes={start}-"));
        }
        let mut response = self.send(request).await?;
        if response.status() != StatusCode::PARTIAL_CONTENT {
            out = File::create(partial).map_err(unwritable)?;
        }
        while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
            out.write_all(&chunk).map_err(unwritable)?;
            advance(chunk.len() as u64);
            if file.size.is_some_and(|size| out.metadata().is_ok_and(|out| out.len() > size)) {
                break;
            }
        }
        Ok(())
    }
}

fn is_whole(path: &Path, listed: &Listed) -> Result<bool> {
    let mut file = File::open(path)?;
    let length = file.metadata()?.len();
    let mut buffer = vec![0; 1 << 16];
    let found = Digest::of_written(|write| {
        loop {
            match file.read(&mut buffer)? {
                0 => return Ok(()),
                count => write(&buffer[..count]),
            }
        }
    })?;
    Ok(listed.size.is_none_or(|size| size == length) && listed.sha256().is_none_or(|listed| listed == found))
}

async fn with_retries<T>(attempt: impl AsyncFn() -> Result<T>) -> Result<T> {
    let mut tries = 1;
    loop {
        match attempt().await {
            Err(error) if remedy(&error).is_none() && tries == TRIES => {
                return Err(hinted(format!("{error:#}"), HOW_TO_RESUME));
            }
            Err(error) if remedy(&error).is_none() => {
                tokio::time::sleep(tries * Duration::from_millis(500)).await
            }
            done => return done,
        }
        tries += 1;
    }
}
