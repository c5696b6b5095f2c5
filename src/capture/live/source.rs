//! A page to capture, and what to say of a thing that is no page.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use url::Url;

use crate::browser::address_of;
use crate::error::hinted;

#[derive(Clone)]
pub struct Source {
    /// May hold a token or a password, so it is never stored or shown.
    pub url: Url,
    pub story: Option<Story>,
}

/// One story of a Storybook.
#[derive(Clone)]
pub struct Story {
    pub id: String,
    /// Such as `Forms/Button: Primary`.
    pub title: String,
    /// The Storybook's address or folder.
    pub home: Url,
}

impl From<Url> for Source {
    fn from(url: Url) -> Self {
        Self { url, story: None }
    }
}

/// The page at a web address, in a file, or in a folder's `index.html`.
pub fn page(text: &str) -> Result<Source> {
    let url = address(text)?;
    let Some(mut file) = file_of(&url) else {
        // Any other kind of file is found out when it has loaded. This one would be downloaded.
        let is_zip = url.path().to_lowercase().ends_with(".zip");
        check_media_type(if is_zip { ZIP } else { "" }).with_context(|| without_secrets(&url))?;
        return Ok(url.into());
    };
    if file.is_dir() {
        if file.join("iframe.html").exists() && file.join("index.json").exists() {
            return Err(hinted(format!("{text} is a Storybook"), "add --storybook to capture its stories"));
        }
        file.push("index.html");
        if !file.exists() {
            let remedy = "name the HTML files in it; for screenshots, see `bench import --help`";
            return Err(hinted(format!("the folder {text} has no index.html"), remedy));
        }
        return Ok(address_of(&file)?.into());
    }
    check_media_type(media_type(&file)).with_context(|| text.to_owned())?;
    Ok(url.into())
}

pub fn address(text: &str) -> Result<Url> {
    if Path::new(text).exists() {
        return address_of(Path::new(text));
    }
    Url::parse(text).ok().filter(|url| ["http", "https", "file"].contains(&url.scheme())).ok_or_else(|| {
        let shown = regex::regex!(r"[^/:]*:[^/]*@|[?;].*").replace_all(text, "");
        hinted(
            format!("`{shown}` is neither a file nor a web address"),
            "check the path, or start the address with http:// or https://",
        )
    })
}

pub fn file_of(url: &Url) -> Option<std::path::PathBuf> {
    url.to_file_path().ok().filter(|_| url.scheme() == "file")
}

/// The address without user, password, query or fragment.
pub fn without_secrets(url: &Url) -> String {
    let origin = if url.scheme() == "file" { String::new() } else { url.origin().ascii_serialization() };
    origin + bare_path(url)
}

/// Some servers put the session's id after a semicolon.
pub fn bare_path(url: &Url) -> &str {
    url.path().split(';').next().unwrap_or_default()
}

const ZIP: &str = "application/zip";

/// What a file's first bytes, or else its name, say that it is.
fn media_type(file: &Path) -> &'static str {
    let mut start = Vec::new();
    let _ = File::open(file).and_then(|file| file.take(1024).read_to_end(&mut start));
    let ending = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let text = String::from_utf8_lossy(&start);
    match &*start {
        [b'P', b'K', 3 | 5, ..] => ZIP,
        [b'%', b'P', b'D', b'F', ..] => "application/pdf",
        _ if ["html", "htm", "xhtml"].contains(&&*ending) => "text/html",
        _ if image::guess_format(&start).is_ok() || ending == "svg" => "image/",
        _ if ending == "xml" || file.to_string_lossy().ends_with(".xml.gz") => "text/xml",
        _ if text.contains("<urlset") || text.trim_start_matches('\u{feff}').starts_with("http") => {
            "text/xml"
        }
        _ if ending == "json" => "application/json",
        _ => "text/html",
    }
}

/// Refuses what is not a page. The remedy is part of the cause, since a list of failures has no hints.
pub fn check_media_type(media_type: &str) -> Result<()> {
    let (what, remedy) = match media_type {
        ZIP => (
            "a zip file",
            "use `bench import playwright` for a trace, or unpack a site and name its HTML files",
        ),
        "text/xml" | "application/xml" => (
            "XML or a list",
            "add --sitemap for a sitemap, or use `bench import appium` for a view hierarchy",
        ),
        "application/json" => ("JSON", "for a Storybook's index.json, add --storybook"),
        "application/pdf" => ("a PDF", "name a web address or an HTML file"),
        _ if media_type.starts_with("image/") => (
            "a picture",
            "name the page that it shows, or use `bench import table` for screenshots that you have labelled",
        ),
        _ => return Ok(()),
    };
    anyhow::bail!("it is {what}, not a page; {remedy}")
}
