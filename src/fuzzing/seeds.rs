//! Real inputs, from the checkout and from `BENCH_REFERENCE_DATA`.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::Value;

use crate::text;

pub fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn file(path: &str) -> String {
    text::read(&checkout(path)).expect("a seed's file is in the checkout")
}

/// Every file under a folder that has this ending.
pub fn files(dir: &str, ending: &str) -> Vec<String> {
    under(&checkout(dir), ending)
}

/// Empty without the reference data.
pub fn reference(dir: &str, ending: &str) -> Vec<String> {
    let root = std::env::var_os("BENCH_REFERENCE_DATA");
    root.map(|root| under(&Path::new(&root).join(dir), ending)).unwrap_or_default()
}

fn under(path: &Path, ending: &str) -> Vec<String> {
    let Ok(entries) = fs::read_dir(path) else {
        let wanted = path.to_string_lossy().ends_with(ending);
        return wanted.then(|| text::read(path).ok()).flatten().into_iter().collect();
    };
    let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths.iter().flat_map(|path| under(path, ending)).collect()
}

/// The first `most` lines of each text.
pub fn lines(texts: &[String], most: usize) -> Vec<String> {
    texts.iter().flat_map(|text| text.lines().take(most)).map(str::to_owned).collect()
}

/// What the first `most` JSON lines of each text hold at a pointer.
pub fn values(texts: &[String], most: usize, pointer: &str) -> Vec<Value> {
    let value = |line: &String| serde_json::from_str::<Value>(line).ok()?.pointer(pointer).cloned();
    lines(texts, most).iter().filter_map(value).collect()
}

/// The manual's examples in one language.
pub fn examples(language: &str) -> Vec<String> {
    found(&files("docs", ".md"), &format!(r"(?s)```{language}\n(.*?)```"))
}

/// The string literals of the sources under a folder, whose tests hold many odd inputs.
pub fn literals(dir: &str) -> Vec<String> {
    found(&files(dir, ".rs"), r##"r#"(.*?)"#|"([^"\\\n]{4,})""##)
}

pub fn found(texts: &[String], pattern: &str) -> Vec<String> {
    let pattern = Regex::new(pattern).expect("a pattern in the source is valid");
    let matches = texts.iter().flat_map(|text| pattern.captures_iter(text));
    matches.map(|found| found.extract::<1>().1[0].to_owned()).collect()
}

pub fn written(seeds: &[&str]) -> Vec<String> {
    seeds.iter().map(|&seed| seed.into()).collect()
}
