//! The lists of pages to capture, and the review of what was captured. No address is opened.

use std::collections::HashSet;
use std::fs;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use url::Url;

use super::{Parser, Scratch, seeds, utf8};
use crate::capture::{self, live};
use crate::corpus::{CASES_FILE, Corpus, EXCLUDE_FILE, MANIFEST_FILE};
use crate::text;

pub(super) const PARSERS: &[Parser] = &[
    Parser { check: sitemap, seeds: || seeds::written(SITEMAPS) },
    Parser { check: storybook, seeds: || seeds::written(STORYBOOKS) },
    Parser { check: review, seeds: review_seeds },
];

const SITEMAPS: &[&str] = &[
    "<?xml version=\"1.0\"?>\n<urlset><url><loc>http://127.0.0.1/a?b=1&amp;c</loc><i:image><i:loc>d</i:loc></i:image></url></urlset>",
    "<s:sitemapindex><s:sitemap><s:loc> <![CDATA[https://a:b@shop.test//c.xml]]> </s:loc></s:sitemap></s:sitemapindex>",
    "# pages\nhttp://127.0.0.1/a\n\nhttps://shop.test:81/b#c\n",
];

const STORYBOOKS: &[&str] = &[
    r#"{"v": 5, "entries": {"a--b": {"id": "a--b", "title": "A/B", "name": "C", "type": "story"}, "d": {"id": "d", "type": "docs"}}}"#,
    r#"{"stories": {"a": {"id": "a&b#c", "parameters": {"docsOnly": false}}}}"#,
];

const REVIEWS: &[&str] = &[
    r#"{"format": 1, "cases": [{"id": "box", "exclude": true}, {"id": "present", "exclude": false}]}"#,
    r#"{"format": 1, "cases": [{"id": "box", "instruction": {"from": ["the blue button"], "to": "it"}}]}"#,
    r#"{"format": 1, "cases": [{"id": "polygon", "box": {"from": [[90, 200, 320, 430]], "to": [1, 2, 30, 40]}}]}"#,
    r#"{"format": 1, "cases": [{"id": "defective", "box": {"from": [null, [93.75, 200, 484.375, 425]], "to": [1, 2, 30, 40]}}]}"#,
];

fn sitemap(input: &[u8]) -> Option<()> {
    let (_, listed) = live::read_sitemap(utf8(input)?).ok()?;
    assert!(listed.iter().all(|page| ["http", "https"].contains(&page.scheme())));
    let (own, has_pages) = (Url::parse("http://127.0.0.1/sitemap.xml").unwrap(), !listed.is_empty());
    let pages = live::on_site(listed, &own, &mut Vec::new());
    assert!(pages.iter().all(|page| page.origin() == own.origin() && page.password().is_none()), "{pages:?}");
    assert_eq!(!pages.is_empty(), has_pages);
    Some(())
}

fn storybook(input: &[u8]) -> Option<()> {
    let home = Url::parse("http://127.0.0.1/book/").unwrap();
    for page in live::story_pages(text::json("index.json", utf8(input)?).ok()?, &home, &home).ok()? {
        let query = Vec::from_iter(page.url.query_pairs().into_owned());
        assert_eq!(query, [("id".into(), page.story?.id), ("viewMode".into(), "story".into())]);
        assert!(page.url.as_str().starts_with("http://127.0.0.1/book/iframe.html?"));
    }
    Some(())
}

fn fixture(name: &str) -> Vec<u8> {
    fs::read(seeds::checkout("tests/fixtures/format-1/corpus").join(name)).unwrap()
}

fn review_seeds() -> Vec<String> {
    let picture = BASE64_STANDARD.encode(fixture("clean.png"));
    let own = json!({"id": "own", "defect": "overlap", "box": [1, 2, 30, 40], "picture": picture});
    [seeds::written(REVIEWS), vec![json!({"format": 1, "screenshots": [own]}).to_string()]].concat()
}

fn review(input: &[u8]) -> Option<()> {
    let scratch = Scratch::new();
    for name in [CASES_FILE, MANIFEST_FILE, "clean.png", "defective.png"] {
        scratch.write(name, fixture(name));
    }
    scratch.write(EXCLUDE_FILE, "present\n");
    let (dir, file) = (scratch.path(""), scratch.write("review.json", input));
    let stored =
        || [CASES_FILE, MANIFEST_FILE, EXCLUDE_FILE].map(|name| text::read(&dir.join(name)).unwrap());
    let before = stored();
    let Ok(done) = capture::review(&dir, Some(&file)) else {
        assert_eq!(stored(), before, "a faulty review has changed the corpus");
        return None;
    };
    let (after, (corpus, excluded)) = (stored(), Corpus::open_whole(&dir).unwrap());
    assert_eq!(
        (corpus.cases.len() - excluded.len(), excluded.len()),
        (done.cases_in_use, done.cases_excluded)
    );
    // A case whose line changes loses its paid answers.
    for (case, (old, new)) in corpus.cases.iter().zip(before[0].lines().zip(after[0].lines())) {
        assert!(old == new || done.corrected.contains(&case.id), "{new}");
    }
    // The sheet names each case once, and giving its review again changes nothing.
    let given: Value = serde_json::from_slice(input).ok()?;
    let entries = ["cases", "screenshots"].into_iter().filter_map(|key| given[key].as_array()).flatten();
    if entries.clone().map(|entry| &entry["id"]).collect::<HashSet<_>>().len() == entries.count() {
        capture::review(&dir, Some(&file)).unwrap();
        assert_eq!(stored(), after);
    }
    Some(())
}
