//! What `scripts/fuzz.sh` feeds to each parser, and what must hold for any input.
//! No target opens a socket or starts a program.

mod answers;
mod batches;
mod benchmarks;
mod captures;
mod computer;
mod editions;
mod journal;
mod pages;
mod recordings;
mod replies;
mod routes;
mod seeds;
mod tables;
mod tasks;
mod text;

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

/// Parsers that are fuzzed together. An input's first byte chooses among them.
pub struct Target {
    name: &'static str,
    parsers: &'static [Parser],
}

struct Parser {
    /// Panics on a fault. `None` if the input is refused, which is no fault.
    check: fn(&[u8]) -> Option<()>,
    seeds: fn() -> Vec<String>,
}

static TARGETS: [Target; 14] = [
    Target { name: "text", parsers: text::PARSERS },
    Target { name: "answers", parsers: answers::PARSERS },
    Target { name: "replies", parsers: replies::PARSERS },
    Target { name: "journal", parsers: journal::PARSERS },
    Target { name: "tables", parsers: tables::PARSERS },
    Target { name: "editions", parsers: editions::PARSERS },
    Target { name: "pages", parsers: pages::PARSERS },
    Target { name: "batches", parsers: batches::PARSERS },
    Target { name: "benchmarks", parsers: benchmarks::PARSERS },
    Target { name: "routes", parsers: routes::PARSERS },
    Target { name: "captures", parsers: captures::PARSERS },
    Target { name: "recordings", parsers: recordings::PARSERS },
    Target { name: "tasks", parsers: tasks::PARSERS },
    Target { name: "computer", parsers: computer::PARSERS },
];

impl Target {
    /// The target of this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        TARGETS.iter().find(|target| target.name == name)
    }

    /// Whether the input was accepted. Panics on a fault.
    pub fn check(&self, input: &[u8]) -> bool {
        let Some((&choice, rest)) = input.split_first() else { return false };
        (self.parsers[usize::from(choice) % self.parsers.len()].check)(rest).is_some()
    }

    /// Inputs to start from.
    pub fn seeds(&self) -> Vec<Vec<u8>> {
        let marked = |(choice, parser): (u8, &Parser)| {
            (parser.seeds)().into_iter().map(move |seed| [&[choice], seed.as_bytes()].concat())
        };
        (0..).zip(self.parsers).flat_map(marked).collect()
    }
}

/// A folder for the parsers that read files.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Self(TempDir::new().expect("there is a temporary folder"))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        let written = fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(&path, contents));
        written.expect("the temporary folder takes files");
        path
    }
}

fn utf8(input: &[u8]) -> Option<&str> {
    str::from_utf8(input).ok()
}

/// The first line and the rest, for a parser of two things.
fn two(input: &[u8]) -> Option<(&str, &str)> {
    utf8(input)?.split_once('\n')
}

#[test]
fn every_parser_accepts_one_of_its_seeds() {
    for name in TARGETS.iter().map(|target| target.name) {
        assert!(seeds::file("scripts/fuzz.sh").contains(&format!(" {name}) echo ")), "{name} is not run");
        let target = Target::named(name).unwrap();
        let seeds = target.seeds();
        for choice in 0..target.parsers.len() {
            let mut own = seeds.iter().filter(|seed| usize::from(seed[0]) == choice);
            assert!(own.any(|seed| target.check(seed)), "parser {choice} of {name} accepts no seed");
        }
    }
}
