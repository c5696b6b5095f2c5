//! The structure of `docs/architecture.md`: who may import whom, and who may name what.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

use crate::support::{checkout, files_under};

const LAYERS: [&[&str]; 10] = [
    &["geometry", "money", "stats", "digest", "testing"],
    &["error", "text", "files", "embedded", "http_client"],
    &["browsing", "track", "figure"],
    &["corpus", "route", "protocol", "browser"],
    &["prompt", "baseline", "capture", "import", "agent"],
    &["schedule", "edition", "journal", "strategy", "run", "predictions"],
    &["score", "race", "summary", "decision"],
    &["report", "export"],
    &["operations"],
    &["cli", "python", "lib", "main", "schemas", "fuzzing"],
];

fn layer(module: &str) -> usize {
    LAYERS
        .iter()
        .position(|layer| layer.contains(&module))
        .unwrap_or_else(|| panic!("{module} is in no layer"))
}

fn imports() -> BTreeMap<String, BTreeSet<String>> {
    let (path, word) =
        (Regex::new(r"crate::(\w+|\{[^}]*\})").unwrap(), Regex::new(r"(?:^\{?|,)\s*(\w+)").unwrap());
    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for file in files_under(&checkout("src"))
        .into_iter()
        .filter(|file| file.extension().is_some_and(|ending| ending == "rs"))
    {
        let module = file
            .strip_prefix(checkout("src"))
            .unwrap()
            .iter()
            .next()
            .unwrap()
            .to_str()
            .unwrap()
            .trim_end_matches(".rs")
            .to_owned();
        let source = fs::read_to_string(&file).unwrap();
        let named = path.captures_iter(&source).flat_map(|found| {
            word.captures_iter(found.get(1).unwrap().as_str()).map(|name| name[1].to_owned())
        });
        imports.entry(module.clone()).or_default().extend(named.filter(|name| *name != module));
    }
    imports
}

#[test]
fn imports_point_up_and_form_no_cycle() {
    let imports = imports();
    for (module, used) in &imports {
        for name in used {
            assert!(layer(name) <= layer(module), "{module} imports {name}");
        }
    }
    for module in ["score", "race", "summary", "decision", "report", "export"] {
        assert!(
            ["run", "browser"].iter().all(|name| !imports[module].contains(*name)),
            "{module} must stay offline"
        );
    }
    assert_no_cycle(imports);
}

#[track_caller]
fn assert_no_cycle(mut imports: BTreeMap<String, BTreeSet<String>>) {
    let is_leaf =
        |used: &BTreeSet<String>, all: &BTreeMap<_, _>| used.iter().all(|name| !all.contains_key(name));
    while let Some(leaf) =
        imports.iter().find(|(_, used)| is_leaf(used, &imports)).map(|(leaf, _)| leaf.clone())
    {
        imports.remove(&leaf);
    }
    assert!(imports.is_empty(), "a cycle among {imports:?}");
}

/// Each file of the product by its path in `src`, without its tests and comments.
fn sources() -> Vec<(String, String)> {
    let source = |file: &Path| {
        let path = file.strip_prefix(checkout("src")).unwrap().to_str().unwrap().replace('\\', "/");
        let text = fs::read_to_string(file).ok()?;
        let is_test = ["tests", "fuzzing/", "simulation.rs", "score/script.rs", "schemas.rs"]
            .iter()
            .any(|part| path.contains(part));
        let code = text
            .split("#[cfg(test)]\nmod tests {")
            .next()?
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        (!is_test).then(|| (path, code.collect::<Vec<_>>().join("\n")))
    };
    files_under(&checkout("src")).iter().filter_map(|file| source(file)).collect()
}

#[test]
fn no_two_files_of_a_folder_import_each_other() {
    let named = Regex::new(r"\bsuper::(?:([a-z_]+)|\{([^}]*)\})").unwrap();
    let mut imports = BTreeMap::new();
    for (path, code) in sources().iter().filter(|(path, _)| !path.ends_with("mod.rs")) {
        let Some((folder, _)) = path.rsplit_once('/') else { continue };
        let names = named.captures_iter(code).flat_map(|found| found.extract::<1>().1[0].split(','));
        imports.insert(path.clone(), names.map(|name| format!("{folder}/{}.rs", name.trim())).collect());
    }
    assert_no_cycle(imports);
}

#[test]
fn only_those_who_make_a_tracks_cases_or_answer_it_as_a_baseline_name_it() {
    let allowed = [
        "track/",
        "capture/",
        "import/",
        "agent/freeze.",
        "corpus/tasks_file.rs",
        "run/single_task.rs",
        "baseline/",
    ];
    let prompts = files_under(&checkout("prompts"));
    let tracks: Vec<&str> =
        prompts.iter().filter_map(|file| file.file_name()?.to_str()?.strip_suffix(".schema.json")).collect();
    assert!(tracks.len() >= 7, "{tracks:?}");
    let names = tracks.join("|");
    // As a variant, as a module, or as a text that something is compared with.
    let naming = format!(
        r#"(TrackName|AnyTruth)::(?i:{names})\b|track::(\{{[^}}]*\b)?({names})::|(=|\(|in) *["']({names})["'] *[)%&|{{]|["']({names})["'] *(==|!=|=>|in )"#
    );
    let naming = Regex::new(&naming).unwrap();
    for sample in [
        "TrackName::Task",
        "use crate::track::defect::Defect;",
        "{% if name == \"task\" %}",
        "\"ready\" => 1",
    ] {
        assert!(naming.is_match(sample), "{sample}");
    }
    for (path, code) in
        sources().iter().filter(|(path, _)| !allowed.iter().any(|start| path.starts_with(start)))
    {
        assert_eq!(naming.find(code).map(|found| found.as_str()), None, "{path}");
    }
}

#[test]
fn only_the_command_line_parses_arguments_and_prints() {
    let edge = Regex::new(r"\b(clap|indicatif)\b|\be?println!|\bprocess::exit\b").unwrap();
    for (path, code) in
        sources().iter().filter(|(path, _)| path.ends_with(".rs") && !path.starts_with("cli/"))
    {
        assert_eq!(edge.find(code).map(|found| found.as_str()), None, "{path}");
    }
}

#[test]
fn only_the_command_line_knows_clap() {
    for file in files_under(&checkout("src")).iter().filter(|file| !file.starts_with(checkout("src/cli"))) {
        assert!(!fs::read_to_string(file).unwrap().contains("clap::"), "{} uses clap", file.display());
    }
}
