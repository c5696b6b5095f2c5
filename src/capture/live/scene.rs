//! Scenes, with names and descriptions that tell them apart and hold no secret.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use url::Url;

use super::source::{Source, file_of, without_secrets};
use super::steps::State;
use crate::capture::earlier::Earlier;
use crate::corpus::Page;
use crate::digest::Digest;
use crate::files;

/// Query keys whose values say which page this is. Any other value could be a token.
const PAGE_KEYS: [&str; 12] =
    ["page", "p", "tab", "view", "id", "route", "section", "screen", "step", "lang", "sort", "category"];
const LONGEST_PART: usize = 48;
/// In bytes. The names of screens are longer still, and a file's name may have 255.
const LONGEST_NAME: usize = 120;
const MOST_FOLDERS: usize = 6;

/// A page, or a state of one.
pub struct Scene<'a> {
    pub source: Source,
    pub state: Option<&'a State>,
    /// No other scene of the corpus has it.
    pub name: String,
    /// What messages and the corpus say of it.
    pub page: Page,
}

/// The pages, then the states. A scene that the corpus has keeps its name.
pub fn scenes<'a>(pages: &[Source], states: &[(Source, &'a State)], earlier: &Earlier) -> Vec<Scene<'a>> {
    let mut keys = HashSet::new();
    let all = pages.iter().chain(states.iter().map(|(source, _)| source));
    let sources: Vec<&Source> = all.filter(|source| keys.insert(key(source, None))).collect();
    let mut taken = earlier.scenes.clone();
    let mut scenes = Vec::new();
    for ((source, name), address) in sources.iter().zip(names(&sources, earlier)).zip(addresses(&sources)) {
        let name = name_in_corpus(source, earlier).unwrap_or_else(|| numbered(&name, &mut taken));
        let page = Page { address, key: key(source, None) };
        scenes.push(Scene { source: (*source).clone(), state: None, name, page });
    }
    let mut addresses = HashSet::new();
    for Scene { name, page, .. } in &mut scenes {
        if !addresses.insert(page.address.clone()) {
            page.address = format!("{} (scene {name})", page.address);
        }
    }
    for &(ref source, state) in states {
        let (own_key, page_key) = (key(source, Some(state)), key(source, None));
        let Some(whole) = scenes.iter().find(|scene| scene.page.key == page_key) else { continue };
        if !keys.insert(own_key.clone()) {
            continue;
        }
        let fresh = || numbered(&format!("{}-{}", whole.name, slug(&state.name)), &mut taken);
        let name = earlier.scene_of(&own_key).unwrap_or_else(fresh);
        let page =
            Page { address: format!("{} in the state `{}`", whole.page.address, state.name), key: own_key };
        scenes.push(Scene { source: source.clone(), state: Some(state), name, page });
    }
    let wanted: HashSet<String> = pages.iter().map(|source| key(source, None)).collect();
    scenes.retain(|scene| scene.state.is_some() || wanted.contains(&scene.page.key));
    scenes
}

/// Whether the corpus has this page.
pub fn is_in_corpus(source: &Source, earlier: &Earlier) -> bool {
    name_in_corpus(source, earlier).is_some()
}

fn name_in_corpus(source: &Source, earlier: &Earlier) -> Option<String> {
    earlier.scene_of(&key(source, None)).or_else(|| {
        // A corpus without `pages` has only addresses without queries, and files without folders.
        let (stem, address) = (stem(source), addresses(&[source]).remove(0));
        (source.url.query().is_none() && earlier.lists_without_key(&stem, &address)).then_some(stem)
    })
}

fn key(source: &Source, state: Option<&State>) -> String {
    let mut url = source.story.as_ref().map_or(&source.url, |story| &story.home).clone();
    let _ = (url.set_username(""), url.set_password(None));
    let story = source.story.as_ref().map_or("", |story| &story.id);
    let state = state.map_or("", |state| &state.name);
    Digest::of_parts(&[url.as_str(), story, state].map(str::as_bytes)).short()
}

/// Pages of one name are given the parts of their addresses in which they differ.
fn names(sources: &[&Source], earlier: &Earlier) -> Vec<String> {
    let mut names: Vec<String> = sources.iter().map(|source| stem(source)).collect();
    let details: Vec<Vec<String>> = sources.iter().map(|source| details(source)).collect();
    for detail in 0..MOST_FOLDERS + 2 {
        let mut variety: HashMap<String, HashSet<&str>> = HashMap::new();
        for (name, details) in names.iter().zip(&details) {
            variety.entry(name.clone()).or_default().insert(&details[detail]);
        }
        for (name, details) in names.iter_mut().zip(&details) {
            let part = &details[detail];
            if !part.is_empty() && (variety[name].len() > 1 || earlier.scenes.contains(name)) {
                *name = match detail {
                    0 => format!("{name}-{part}"),
                    _ if name == "index" => part.clone(),
                    _ => format!("{part}-{name}"),
                };
            }
        }
    }
    names
}

/// The last few words of a path, or a file's name.
fn stem(source: &Source) -> String {
    let stem = match (&source.story, file_of(&source.url)) {
        (Some(story), _) => return lower_case_words(&story.id).join("-"),
        (None, Some(file)) => files::stem(file),
        (None, None) => path(&source.url).replace(".html", ""),
    };
    let words = lower_case_words(&stem);
    let stem = slug(&words[words.len().saturating_sub(4)..].join("-"));
    if stem.is_empty() { "home".into() } else { stem }
}

/// What the stem leaves out: the query, the folders from the nearest on, and the host.
fn details(Source { url, .. }: &Source) -> Vec<String> {
    let mut folders: Vec<String> = match file_of(url) {
        Some(file) => file.iter().rev().skip(1).map(|folder| slug(&folder.to_string_lossy())).collect(),
        None => lower_case_words(&path(url).replace(".html", "")).into_iter().rev().skip(4).collect(),
    };
    folders.resize(MOST_FOLDERS, String::new());
    let host = format!(
        "{} {}",
        url.host_str().unwrap_or_default(),
        url.port().map_or("".into(), |port| port.to_string())
    );
    let route = if url.scheme() == "file" { route(url) } else { String::new() };
    [vec![slug(&(query(url) + &route))], folders, vec![slug(&host)]].concat()
}

/// Addresses without their secrets, and files from the folder that they share.
fn addresses(sources: &[&Source]) -> Vec<String> {
    let mut shared: Option<PathBuf> = None;
    for file in sources.iter().filter_map(|source| file_of(&source.url)) {
        let mut folders = file.ancestors().skip(1 + usize::from(file.ends_with("index.html")));
        let holds_all = |folder: &&Path| shared.as_ref().is_none_or(|shared| shared.starts_with(folder));
        shared = Some(folders.find(holds_all).map(Path::to_owned).unwrap_or_default());
    }
    let mut counts: HashMap<&str, usize> = HashMap::new();
    sources.iter().for_each(|source| *counts.entry(source.url.path()).or_default() += 1);
    let address = |Source { url, story }: &Source| {
        let place = match (story, file_of(url)) {
            (Some(story), _) => return format!("the story {}", story.title),
            (None, Some(file)) => {
                let below = shared.as_ref().and_then(|shared| file.strip_prefix(shared).ok());
                below.unwrap_or(&file).to_string_lossy().replace('\\', "/")
            }
            (None, None) => without_secrets(url),
        };
        let query = if counts[url.path()] > 1 { query(url) } else { String::new() };
        format!("{place}{query}{}", route(url))
    };
    sources.iter().map(|source| address(source)).collect()
}

/// A fragment is a route in many apps, and carries a token in some.
fn route(url: &Url) -> String {
    let route = url.fragment().and_then(|route| route.split('?').next()).filter(|route| !route.contains('='));
    route.map(|route| format!("#{route}")).unwrap_or_default()
}

fn path(url: &Url) -> String {
    let path = url.path().split(';').next().unwrap_or_default().to_owned() + &route(url);
    percent_decode_str(&path).decode_utf8_lossy().into_owned()
}

/// Such as `?tab=open&token=…`.
fn query(url: &Url) -> String {
    let pair = |(key, value): (&str, &str)| {
        let names_page = PAGE_KEYS.contains(&key) && value.len() < 16;
        format!("{key}={}", if names_page { value } else { "…" })
    };
    let pairs = url.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='));
    let pairs: Vec<String> =
        pairs.filter(|(_, value)| !value.trim_matches('=').is_empty()).map(pair).collect();
    if pairs.is_empty() { String::new() } else { format!("?{}", pairs.join("&")) }
}

fn lower_case_words(text: &str) -> Vec<String> {
    crate::text::words(text).into_iter().map(str::to_lowercase).collect()
}

fn slug(text: &str) -> String {
    let joined = lower_case_words(text).join("-");
    joined[..joined.floor_char_boundary(LONGEST_PART)].into()
}

fn numbered(name: &str, taken: &mut HashSet<String>) -> String {
    let name = &name[..name.floor_char_boundary(LONGEST_NAME)];
    let mut names = std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{name}-{number}")));
    names.find(|name| taken.insert(name.clone())).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::{Earlier, Source, Url};

    #[test]
    fn names_and_addresses_tell_pages_apart_and_hold_no_secret() {
        let pages = [
            ("http://me:pw@app.test/a/b.html?token=t#key=k", "a-b-token", "http://app.test/a/b.html"),
            ("http://app.test/a/b", "a-b", "http://app.test/a/b"),
            ("http://app.test/#/inbox", "inbox", "http://app.test/#/inbox"),
            ("http://app.test/list?tab=open", "list-tab-open", "http://app.test/list?tab=open"),
            ("http://app.test/list?key=one", "list-key", "http://app.test/list?key=…"),
            ("http://app.test/list?key=two", "list-key-2", "http://app.test/list?key=… (scene list-key-2)"),
            ("http://app.test/%E8%A8%AD%E5%AE%9A", "設定", "http://app.test/%E8%A8%AD%E5%AE%9A"),
            ("http://one.test/help", "one-test-help", "http://one.test/help"),
            ("http://two.test:81/help", "two-test-81-help", "http://two.test:81/help"),
        ];
        let sources = pages.map(|(url, ..)| Source::from(Url::parse(url).unwrap()));
        let scenes = super::scenes(&sources, &[], &Earlier::default());
        let seen: Vec<_> = scenes.iter().map(|scene| (&*scene.name, &*scene.page.address)).collect();
        assert_eq!(seen, pages.map(|(_, name, address)| (name, address)));
    }
}
