//! The pages that a sitemap lists, as <https://www.sitemaps.org/protocol.html> describes it.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use quick_xml::Reader;
use quick_xml::events::Event;
use url::{Position, Url};

use super::download;
use super::hazard;
use super::source::{file_of, without_secrets};
use crate::error::{hinted, some_of};
use crate::http_client::web_url;
use crate::text;

const MOST_SITEMAPS: usize = 200;

/// Whether an address names a sitemap itself, and not a site or a page.
pub fn is_named(url: &Url) -> bool {
    let name = url.path().rsplit('/').next().unwrap_or_default().to_lowercase();
    [".xml", ".gz", ".txt"].iter().any(|ending| name.ends_with(ending)) || name.contains("sitemap")
}

/// The pages of a sitemap, or of a site's `sitemap.xml`, and of the sitemaps that it lists.
pub async fn pages(given: &Url, timeout: Duration, warnings: &mut Vec<String>) -> Result<Vec<Url>> {
    let first = if is_named(given) { given.clone() } else { download::inside(given, "sitemap.xml") };
    let name = without_secrets(&first);
    let (mut waiting, mut read, mut pages) = (VecDeque::from([first.clone()]), Vec::new(), Vec::new());
    while let Some(url) = waiting.pop_front() {
        if read.contains(&url) {
            continue;
        }
        ensure!(read.len() < MOST_SITEMAPS, "{name} lists over {MOST_SITEMAPS} sitemaps; name one of them");
        let listed = download::text(&url, timeout).await;
        let listed = listed.and_then(|text| parse(&text).with_context(|| without_secrets(&url)));
        let (is_index, listed) = listed.map_err(|error| {
            let remedy =
                "name the sitemap's own address, save it as a file if it needs a login, or use --crawl";
            hinted(format!("cannot read the sitemap {error:#}"), remedy)
        })?;
        let listed = on_site(listed, &first, warnings);
        if is_index {
            waiting.extend(listed)
        } else {
            pages.extend(listed)
        }
        read.push(url);
    }
    let (avoided, pages): (Vec<Url>, Vec<Url>) = pages.into_iter().partition(hazard::destroys);
    if !avoided.is_empty() {
        let avoided = some_of(&Vec::from_iter(avoided.iter().map(without_secrets)), 5);
        warnings.push(format!("{name}: addresses that may log out or delete are left out: {avoided}"));
    }
    if pages.is_empty() {
        return Err(hinted(format!("the sitemap {name} lists no page"), "name the pages, or use --crawl"));
    }
    Ok(pages)
}

/// A sitemap on the web leads only to its own origin. That of a test server often names the public site.
pub fn on_site(listed: Vec<Url>, sitemap: &Url, warnings: &mut Vec<String>) -> Vec<Url> {
    let (Some(first), None) = (listed.first(), file_of(sitemap)) else { return listed };
    let mut warn = |text: String| {
        let warning = format!("{}: {text}", without_secrets(sitemap));
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    };
    let mut origin = sitemap.origin();
    if !listed.iter().any(|url| url.origin() == origin) {
        let (theirs, ours) = (first.origin().ascii_serialization(), origin.ascii_serialization());
        warn(format!("it lists pages of {theirs}, which are taken from {ours}"));
        origin = first.origin();
    }
    let (own, others): (Vec<Url>, Vec<Url>) = listed.into_iter().partition(|url| url.origin() == origin);
    if !others.is_empty() {
        let others = some_of(&Vec::from_iter(others.iter().map(without_secrets)), 3);
        warn(format!("pages of other origins are left out: {others}"));
    }
    let moved = |url: &Url| format!("{}{}", &sitemap[..Position::BeforePath], &url[Position::BeforePath..]);
    own.iter().filter_map(|url| moved(url).parse().ok()).collect()
}

/// Whether it lists sitemaps and not pages, and what it lists. A text file has an address a line.
pub fn parse(source: &str) -> Result<(bool, Vec<Url>)> {
    let address = |line: usize, text: &str| {
        web_url(text.trim())
            .with_context(|| format!("line {line} has no address that starts with http:// or https://"))
    };
    if !source.trim_start().starts_with('<') {
        let lines = text::filled_lines(source).filter(|(_, line)| !line.starts_with('#'));
        return Ok((false, lines.map(|(number, line)| address(number, line)).collect::<Result<_>>()?));
    }
    let (mut reader, mut open, mut listed) = (Reader::from_str(source), Vec::<String>::new(), Vec::new());
    let line = |offset: u64| text::line_at(source, offset as usize);
    let mut is_index = false;
    loop {
        match reader.read_event() {
            // Pictures and videos have a `loc` too, one level further in.
            Ok(Event::Start(tag)) if open.len() == 2 && tag.local_name().as_ref() == "loc" => {
                let raw = reader.read_text(tag.name())?.into_inner();
                let text = match raw.trim().strip_prefix("<![CDATA[") {
                    Some(rest) => rest.trim_end_matches("]]>").into(),
                    None => quick_xml::escape::unescape(&raw).unwrap_or(raw.as_ref().into()),
                };
                listed.push(address(0, &text).or_else(|_| address(line(reader.buffer_position()), &text))?);
            }
            Ok(Event::Start(tag)) => {
                open.push(tag.local_name().as_ref().into());
                is_index = open[0] == "sitemapindex";
                ensure!(is_index || open[0] == "urlset", "it holds <{}>, and not <urlset>", open[0]);
            }
            Ok(Event::End(_)) => drop(open.pop()),
            Ok(Event::Eof) if open.is_empty() => return Ok((is_index, listed)),
            Ok(Event::Eof) => bail!("it is cut short"),
            Ok(_) => {}
            Err(error) => bail!("line {}: {error}", line(reader.error_position())),
        }
    }
}
