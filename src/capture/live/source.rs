//! The pages that the user names.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use url::Url;

use crate::browser::address_of;
use crate::error::hinted;

pub struct Source {
    /// May hold a token or a password, so it is never stored or shown.
    pub url: Url,
    /// The address without user, password or query, or the file's name.
    pub shown: String,
    /// The scene's name, which no other source has.
    pub scene: String,
}

pub fn sources(given: &[String]) -> Result<Vec<Source>> {
    let mut taken = HashSet::new();
    let mut sources = Vec::new();
    for text in given {
        let url = address(text)?;
        let (shown, words) = match url.to_file_path() {
            Ok(file) if url.scheme() == "file" => {
                let part =
                    |name: Option<&std::ffi::OsStr>| name.unwrap_or_default().to_string_lossy().into_owned();
                (part(file.file_name()), part(file.file_stem()))
            }
            _ => {
                // A fragment is a route in many apps, and carries a token in some.
                let route =
                    url.fragment().filter(|route| !route.contains('=')).map(|route| format!("#{route}"));
                let path =
                    url.path().split(';').next().unwrap_or_default().to_owned() + &route.unwrap_or_default();
                (url.origin().ascii_serialization() + &path, path.replace(".html", ""))
            }
        };
        let stem = name_from(&words);
        let mut names = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
        let scene = names.find(|name| taken.insert(name.clone())).unwrap_or(stem.clone());
        sources.push(Source { url, shown, scene });
    }
    Ok(sources)
}

fn address(text: &str) -> Result<Url> {
    let path = Path::new(text);
    if path.exists() {
        return address_of(&if path.is_dir() { path.join("index.html") } else { path.into() });
    }
    Url::parse(text).ok().filter(|url| ["http", "https", "file"].contains(&url.scheme())).ok_or_else(|| {
        hinted(
            format!("`{}` is neither a file nor a web address", text.split('?').next().unwrap_or_default()),
            "check the path, or start the address with http:// or https://",
        )
    })
}

/// The last few words of a path, as a file name.
fn name_from(path: &str) -> String {
    let words: Vec<&str> =
        path.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut name = words[words.len().saturating_sub(4)..].join("-").to_lowercase();
    name.truncate(48);
    if name.is_empty() { "home".into() } else { name }
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_distinct_and_hold_no_secret() {
        let given = [
            "http://me:pw@app.test/a/b.html?token=t#key=k",
            "http://app.test/a/b",
            "http://app.test/#/inbox",
        ];
        let sources = super::sources(&given.map(String::from)).unwrap();
        let seen: Vec<_> = sources.iter().map(|source| (&*source.scene, &*source.shown)).collect();
        let expected = [
            ("a-b", "http://app.test/a/b.html"),
            ("a-b-2", "http://app.test/a/b"),
            ("inbox", "http://app.test/#/inbox"),
        ];
        assert_eq!(seen, expected);
    }
}
