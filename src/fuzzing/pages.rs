//! Corpora, and what governs a browser: policies, steps, stored logins and the pages to capture.
//! No browser starts, and no address is opened.

use std::sync::LazyLock;

use url::Url;

use super::{Parser, Scratch, seeds, two, utf8};
use crate::browser::StorageState;
use crate::browsing::Policy;
use crate::capture::live::{self, Steps};
use crate::corpus::{self, CASES_FILE, Corpus, EXCLUDE_FILE, MANIFEST_FILE};
use crate::files;
use crate::route::Keys;

pub(super) const PARSERS: &[Parser] = &[
    Parser { check: |input| corpus(CASES_FILE, input), seeds: case_seeds },
    Parser { check: |input| corpus(MANIFEST_FILE, input), seeds: || vec![fixture(MANIFEST_FILE)] },
    Parser { check: |input| corpus(EXCLUDE_FILE, input), seeds: || seeds::written(&["# why\n box \n"]) },
    Parser { check: policy, seeds: policy_seeds },
    Parser { check: steps, seeds: || [seeds::examples("toml"), seeds::written(&[STEPS])].concat() },
    Parser { check: storage, seeds: || seeds::written(&[STORAGE]) },
    Parser { check: sources, seeds: || seeds::written(&["127.0.0.1/a.html;b?c=d#/e 127.0.0.1/a"]) },
];

const STEPS: &str = "[[login]]\nfill = \"#user\"\ntext = \"a\"\n[[step]]\npress = \"Enter\"\noptional = true\n\
    [[state]]\nname = \"a\"\nsteps = [{ hover = { role = \"tab\", text = \"b\" } }]\n";
const STORAGE: &str = r#"{"cookies": [{"name": "a", "value": "SECRET", "domain": "b", "path": "/", "expires": -1}],
    "origins": [{"origin": "http://b", "localStorage": [{"name": "c", "value": "SECRET0123456789"}]}]}"#;
const POLICY: &str =
    "writes = \"forbidden\"\n[[rule]]\npath = \"/orders/*\"\ncontains = \"a=b\"\nis = \"confirm\"\n";

fn fixture(name: &str) -> String {
    seeds::file(&format!("tests/fixtures/format-1/corpus/{name}"))
}

fn case_seeds() -> Vec<String> {
    let cases = seeds::values(&seeds::files("corpus", CASES_FILE), 200, "").into_iter().map(|mut case| {
        case["screen"] = "clean.png".into();
        case.to_string()
    });
    std::iter::once(fixture(CASES_FILE)).chain(cases).collect()
}

/// Opens a corpus in which one file is the input. A run's copy of it must open as the same.
fn corpus(name: &str, input: &[u8]) -> Option<()> {
    static STORED: LazyLock<[(&str, String); 2]> =
        LazyLock::new(|| [CASES_FILE, MANIFEST_FILE].map(|name| (name, fixture(name))));
    let scratch = Scratch::new();
    for (other, contents) in STORED.iter() {
        scratch.write(other, contents);
    }
    scratch.write(name, input);
    let read = Corpus::open(&scratch.path("")).ok()?;
    assert!(read.cases.iter().all(
        |case| case.screens().all(files::is_inside) && read.size(case).is_none_or(|size| size.width > 0)
    ));
    corpus::write(&scratch.path("copy"), &read.manifest, &read.cases).unwrap();
    let copy = Corpus::open(&scratch.path("copy")).unwrap();
    assert_eq!((copy.manifest, copy.cases), (read.manifest, read.cases));
    Some(())
}

fn policy_seeds() -> Vec<String> {
    let policies =
        [seeds::files("src/agent", "policy.toml"), seeds::examples("toml"), seeds::written(&[POLICY])];
    policies.concat().iter().map(|policy| format!("POST orders/%2e./1;x?c=d a=b\n{policy}")).collect()
}

/// A request as `METHOD path body`, and then the policy.
fn policy(input: &[u8]) -> Option<()> {
    let (request, source) = two(input)?;
    let policy = Policy::read(&Scratch::new().write("policy.toml", source)).ok()?;
    let (method, rest) = request.split_once(' ')?;
    let (path, body) = rest.split_once(' ')?;
    let url = Url::parse(&format!("http://127.0.0.1/{path}")).ok()?;
    // A body that cannot be read must never earn a request more freedom.
    assert!(policy.classify(method, &url, None) >= policy.classify(method, &url, Some(body)));
    Some(())
}

fn steps(input: &[u8]) -> Option<()> {
    let scratch = Scratch::new();
    let steps = Steps::read(&scratch.write("steps.toml", input), &Keys::default()).ok()?;
    let in_states: usize = steps.state.iter().map(|state| state.steps.len()).sum();
    assert!(steps.selectors().count() <= steps.login.len() + steps.step.len() + in_states);
    Some(())
}

fn storage(input: &[u8]) -> Option<()> {
    let state = StorageState::read(&Scratch::new().write("state.json", input));
    let state = state.inspect_err(|error| assert!(!format!("{error:#}").contains("SECRET"))).ok()?;
    state.tokens().next().map(drop)
}

fn sources(input: &[u8]) -> Option<()> {
    let given: Vec<String> = utf8(input)?.split(' ').map(|rest| format!("http://{rest}")).collect();
    let names = live::scene_names(&given).ok()?;
    for (index, name) in names.iter().enumerate() {
        assert!(files::is_inside(name) && !name.contains('/') && !names[..index].contains(name));
    }
    Some(())
}
