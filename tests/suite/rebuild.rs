//! `bench corpus rebuild` in real Chromium, and the shape of the frozen pilot.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::Value;

use crate::support::cases::pilot_cases;
use crate::support::{Ran, Sandbox};

const PAGE: &str = r#"<!doctype html>
<body style="font: 16px Inter; margin: 20px">
<h1 id="title">Account settings</h1>
<p>Billing <button>Edit</button></p>
<p>Shipping <button>Edit</button></p>
<button style="position: absolute; left: 100px; top: 240px; width: 80px; height: 30px">Save</button>
"#;

const RECIPE: &str = r##"
name = "small"
font = { family = "Inter", package = "fonts-inter" }

[[scene]]
name = "account"
viewport = "400x300"
theme = "light"
defect = { category = "low_contrast", selector = "#title", strength = "strong" }
present = { instruction = "a button that saves", kind = "button", name = "Save" }
absent = { instruction = "a button that cancels", kind = "button", words = ["cancel"] }
target.save = { instruction = "the button that saves", kind = "button", name = "Save" }
target.edit = { instruction = "the button that edits billing", kind = "button", name = "Edit", within = "Billing" }
"##;

fn small(page: &str, recipe: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("small/scenes/account.html", page);
    sandbox.write("small/scenes/scenes.toml", recipe);
    sandbox
}

#[test]
fn the_pilot_has_the_published_shape() {
    let tally = |track: &str, key: &dyn Fn(&Value) -> String| {
        let mut counts = BTreeMap::new();
        for case in pilot_cases().filter(|case| case["track"] == track) {
            *counts.entry(key(case)).or_insert(0) += 1;
        }
        counts.into_values().collect::<Vec<u32>>()
    };
    assert_eq!(tally("grounding", &|case| case["scene"].to_string()), [4; 6]);
    assert_eq!(tally("grounding", &|case| case["tags"]["platform"].to_string()), [12, 12]);
    assert_eq!(tally("grounding", &|case| case["tags"]["kind"].to_string()).len(), 9);
    assert_eq!(tally("grounding", &|case| case["tags"]["size"].to_string()).len(), 3);
    assert_eq!(tally("presence", &|case| case["present"].to_string()), [6, 6]);
    assert_eq!(tally("defect", &|case| case["defect"].to_string()), [1, 1, 1, 1, 1, 1, 6]);
    Sandbox::new().bench("corpus verify pilot").exits(0).says("12 screens, 6 pairs, 48 cases");
}

/// Another Chromium may smooth edges in its own way, so pixels must match only on the same one.
#[test]
fn the_pilot_follows_from_its_scenes() {
    let ran = Sandbox::new().bench("corpus rebuild pilot --json");
    assert!(matches!(ran.code, Some(0 | 1)), "{ran:?}");
    let result = ran.json();
    let same_browser = result["frozen_with"] == result["rendered_with"];
    for difference in result["differences"].as_array().unwrap() {
        let of_drawing = ["changed between", "`box`", "`pairs`", "its controls"];
        let excused = of_drawing.iter().any(|words| difference.as_str().unwrap().contains(words));
        assert!(excused && !same_browser, "{difference}");
    }
}

#[test]
fn a_change_is_reported_and_adopted_only_with_write() {
    let sandbox = small(PAGE, RECIPE);
    sandbox.bench("corpus rebuild small").exits(2).says("add --write");
    sandbox.bench("corpus rebuild small --write").exits(0);
    let save =
        || sandbox.json_lines("small/cases.jsonl").into_iter().find(|case| case["id"] == "account/save");
    assert_eq!(save().unwrap()["box"], serde_json::json!([250.0, 800.0, 450.0, 900.0]));
    let screen = image::open(sandbox.path("small/screens/account.png")).unwrap();
    assert_eq!((screen.width(), screen.height(), screen.color()), (400, 300, image::ColorType::Rgb8));
    sandbox.bench("corpus rebuild small").exits(0).says("renders the same");

    sandbox.write("small/scenes/account.html", PAGE.replace("left: 100px", "left: 120px"));
    let ran = sandbox.bench("corpus rebuild small").exits(1);
    let ran = ran.says("screens/account.png: ").says("between (100, 240) and (199, 269)");
    let ran = ran.says("case account/save: `box` was [250.0,800.0,450.0,900.0], and is now [300.0,");
    assert!(!ran.stdout.contains("account/edit"));
    assert_eq!(save().unwrap()["box"][0], 250.0);

    sandbox.bench("corpus rebuild small --write").exits(0);
    assert_eq!(save().unwrap()["box"][0], 300.0);
    sandbox.bench("corpus verify small").exits(0);
}

#[test]
fn a_case_that_does_not_hold_is_refused() {
    let cover = r#"<div style="position: absolute; inset: 230px 0 0; background: white"></div>"#;
    let faint = r#"<p style="color: #eee">Small print</p>"#;
    for (page, recipe, cause) in [
        (PAGE.into(), RECIPE.replace(r#", within = "Billing""#, ""), "\"Edit\" matches 2 elements"),
        (format!("{PAGE}{cover}"), RECIPE.into(), "\"Save\" is covered"),
        (format!("{PAGE}<p>Cancel</p>"), RECIPE.into(), "may not be absent"),
        (format!("{PAGE}{faint}"), RECIPE.into(), "has a defect: low_contrast at “Small print”"),
        (PAGE.into(), RECIPE.replace("low_contrast", "broken_image"), "cannot be given broken_image"),
        (PAGE.into(), RECIPE.replace("low_contrast", "low_contrst"), "did you mean `low_contrast`"),
        (PAGE.into(), RECIPE.replace("\"Inter\"", "\"No Such Sans\""), "No Such Sans is not installed"),
    ] {
        let sandbox = small(&page, &recipe);
        sandbox.bench("corpus rebuild small --write").exits(2).says(cause);
        let left: BTreeSet<_> =
            fs::read_dir(sandbox.path("small")).unwrap().map(|e| e.unwrap().file_name()).collect();
        assert_eq!(left, ["scenes".into()].into(), "{cause}");
    }
}

#[test]
fn a_missing_or_broken_browser_is_named() {
    for (program, cause) in [("no-such-browser", "which is not a program"), ("false", "did not start")] {
        let sandbox = Sandbox::new();
        let output = sandbox.command(&["corpus", "rebuild", "pilot"]).env("BENCH_CHROMIUM", program).output();
        Ran::from(output.unwrap()).exits(2).says(cause).says("hint: ");
    }
}
