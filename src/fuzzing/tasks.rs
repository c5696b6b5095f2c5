//! Tasks on a user's site: their file, and the checks of `bench agent --check`. No address is opened.

use url::Url;

use super::{Parser, Scratch, seeds, utf8};
use crate::browsing::Check;
use crate::corpus::{self, Corpus};
use crate::operations::agent::read_checks;

pub(super) const PARSERS: &[Parser] = &[
    Parser { check: tasks, seeds: || seeds::files("examples", "tasks.toml") },
    Parser { check: checks, seeds: || seeds::written(CHECKS) },
];

/// A line for each flag.
const CHECKS: &[&str] = &[
    "goto = \"/groups\", text = \"Editors\"\nanswer = [1, \"a\"]",
    "{ selector = '#a', absent = true, wait_for = 'main' }",
    "[{ address = \"/orders/*?a=%C3%A9#b\" }, { script = \"a.b\", value = { c = 1.5 } }]",
    "script = \"a\", value = 2\nanswer = 3",
];

/// A run's copy of the cases must open as the same.
fn tasks(input: &[u8]) -> Option<()> {
    let (scratch, names_a_file) = (Scratch::new(), utf8(input)?.contains("policy"));
    scratch.write("tasks.toml", input);
    let read = (!names_a_file).then(|| Corpus::find("tasks.toml", &scratch.path("")))?.ok()?;
    corpus::write(&scratch.path("copy"), &read.manifest, &read.cases).unwrap();
    assert_eq!(Corpus::open(&scratch.path("copy")).unwrap().cases, read.cases);
    Some(())
}

fn checks(input: &[u8]) -> Option<()> {
    let site = Url::parse("http://127.0.0.1/shop/").unwrap();
    let given = Vec::from_iter(utf8(input)?.split('\n').map(str::to_owned));
    let (checks, answer) = read_checks(&given).ok()?.split(&site).ok()?;
    // With neither, a task would pass whatever the model did.
    assert!(!checks.is_empty() || answer.is_some());
    for check in &checks {
        assert!(check.goto.iter().all(|page| site.join(page.trim()).unwrap().origin() == site.origin()));
        assert!(check.fits_address(&site) || check.address.is_some());
        assert!(!check.to_string().ends_with(' ') || check.address.is_some(), "{check:?}");
        assert_eq!(&serde_json::from_value::<Check>(serde_json::json!(check)).unwrap(), check);
    }
    Some(())
}
