//! The manual's commands and links, and the runs that the repository publishes.

use std::fs;
use std::path::PathBuf;

use regex::Regex;

use crate::support::{Ran, Sandbox, checkout, files_under};

fn pages() -> Vec<(PathBuf, String)> {
    let pages = files_under(&checkout("docs"))
        .into_iter()
        .filter(|file| file.extension().is_some_and(|ending| ending == "md"));
    pages
        .chain([checkout("README.md")])
        .map(|page| (page.clone(), fs::read_to_string(page).unwrap()))
        .collect()
}

/// The `bench` commands in a page's shell blocks, as words, without what the shell would take.
fn commands(page: &str) -> Vec<Vec<String>> {
    let word = Regex::new(r#""[^"]*"|'[^']*'|\S+"#).unwrap();
    let blocks: Vec<String> = page
        .split("```sh\n")
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap().replace("\\\n", " "))
        .collect();
    let words = |line: &str| {
        word.find_iter(line)
            .map(|found| found.as_str())
            .take_while(|word| !word.starts_with(['#', '>', '|']))
            .map(|word| word.trim_matches(['"', '\'']).to_owned())
            .collect()
    };
    blocks
        .iter()
        .flat_map(|block| block.lines())
        .filter_map(|line| line.strip_prefix("bench "))
        .map(words)
        .collect()
}

#[test]
fn the_pages_that_need_no_server_run_as_written() {
    for page in ["docs/runs.md", "docs/method.md"] {
        let sandbox = Sandbox::new();
        let commands = commands(&fs::read_to_string(checkout(page)).unwrap());
        assert!(commands.len() >= 2);
        for words in commands {
            Ran::from(sandbox.command(&[]).args(words).output().unwrap()).exits(0);
        }
    }
}

#[test]
fn every_command_in_the_manual_has_the_flags_that_it_is_given() {
    let sandbox = Sandbox::new();
    for (page, text) in pages() {
        for words in commands(&text) {
            // Flags are read in order, so one that is unknown fails before the help is reached.
            let ran = Ran::from(sandbox.command(&[]).args(&words).arg("--help").output().unwrap());
            assert_eq!(ran.code, Some(0), "{page:?}: {words:?}: {}", ran.stderr);
        }
    }
}

#[test]
fn every_commands_help_has_an_example() {
    let sandbox = Sandbox::new();
    let help = sandbox.bench("--help").exits(0).stdout;
    assert!(help.contains("\nRun models:\n  run  ") && help.contains("\nOptions:\n"), "{help}");
    let names: Vec<&str> = (help.lines().take_while(|line| *line != "Options:"))
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .collect();
    assert!(names.len() > 15);
    for name in names {
        sandbox.bench(&format!("{name} --help")).exits(0).says("Example").says(&format!("  bench {name}"));
    }
    sandbox.bench("completions bash").exits(0).says("--retry-failed");
}

#[test]
fn every_link_leads_somewhere() {
    let link = Regex::new(r"\]\(([^)#:]*)(?:#([^)]*))?\)").unwrap();
    let anchor = |heading: &str| {
        heading
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    for (page, text) in pages() {
        for found in link.captures_iter(&text) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            assert!(target.exists(), "{page:?}: {}", &found[0]);
            if let Some(section) = found.get(2) {
                let mut headings = fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .filter(|line| line.starts_with('#'))
                    .map(anchor)
                    .collect::<Vec<_>>()
                    .into_iter();
                assert!(headings.any(|heading| heading == section.as_str()), "{page:?}: {}", &found[0]);
            }
        }
    }
}

#[test]
fn the_published_runs_follow_from_their_journals() {
    let runs: Vec<PathBuf> = fs::read_dir(checkout("results"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|run| run.to_string_lossy().ends_with("-local"))
        .collect();
    assert!(!runs.is_empty());
    for run in runs {
        Ran::from(Sandbox::new().command(&["verify"]).arg(run).output().unwrap()).exits(0).says("pages");
    }
}
