//! `bench import playwright`, on traces that the real test runner records.

use serde_json::{Value, json};

use super::cases;
use crate::support::{Ran, Sandbox, checkout, files_under};

fn record(sandbox: &Sandbox, spec: &str) {
    let modules =
        std::env::var("BENCH_PLAYWRIGHT").expect("BENCH_PLAYWRIGHT names a node_modules with Playwright");
    for file in files_under(&checkout("tests/suite/pages/traced")) {
        sandbox.write(file.file_name().unwrap().to_str().unwrap(), std::fs::read(&file).unwrap());
    }
    let chromium = std::env::var_os("BENCH_CHROMIUM").map(Into::into);
    let chromium = chromium.or(which::which("chromium").ok()).or(which::which("google-chrome").ok()).unwrap();
    let mut node = sandbox.program("node");
    node.args([&format!("{modules}/@playwright/test/cli.js"), "test", spec]);
    Ran::from(node.env("NODE_PATH", modules).env("BENCH_CHROMIUM", chromium).output().unwrap()).exits(0);
}

/// How many screens of a corpus have a pixel in the colour that the page gives to typed text.
fn screens_with_typed_text(sandbox: &Sandbox, corpus: &str) -> usize {
    let is_red = |pixel: &image::Rgb<u8>| pixel[0] > 230 && pixel[1] < 90 && pixel[2] < 30;
    let screens = files_under(&sandbox.path(corpus).join("screens"));
    screens.iter().filter(|file| image::open(file).unwrap().into_rgb8().pixels().any(is_red)).count()
}

#[test]
#[ignore = "needs Playwright, which scripts/test.sh installs"]
fn clicks_and_fills_become_cases_and_nothing_typed_is_kept() {
    let sandbox = Sandbox::new();
    record(&sandbox, "shop.spec");
    let ran = sandbox
        .bench("import playwright test-results --out out")
        .exits(3)
        .says("shop-looks-usual/trace.zip: the trace has no full-size screenshots (`screen`)")
        .says("snapshots: { dom: true, aria: true, screen: true }")
        .says("1 action whose target is in a frame, or missing from the accessibility tree: shop-buys-full-6")
        .says("1 action whose target cannot be described unambiguously: shop-buys-full-8")
        .says("is no secret): shop-buys-full-10");
    let rounded = |side: &Value| side.as_f64().unwrap().round() as i64;
    let found = cases(&sandbox).into_iter().map(|case| {
        json!([case["instruction"], Vec::from_iter(case["box"].as_array().unwrap().iter().map(rounded))])
    });
    let expected = json!([
        ["the text field labelled “Email”", [120, 100, 320, 160]],
        ["the text field labelled “Password”", [120, 200, 320, 260]],
        ["the icon for “Show password”", [340, 200, 370, 260]],
        ["the text field that shows “Card number”", [20, 300, 220, 360]],
        ["the button labelled “Sign in”", [20, 400, 220, 460]],
        ["the button labelled “Delete” in the same row as “Pears”", [140, 660, 220, 720]],
        ["the element labelled “Open the basket”", [500, 300, 700, 360]],
    ]);
    assert_eq!(Value::from_iter(found), expected);

    assert_eq!(screens_with_typed_text(&sandbox, "out"), 0);
    let files =
        files_under(&sandbox.path("out")).into_iter().filter_map(|file| std::fs::read_to_string(file).ok());
    let written = (files.collect::<String>() + &ran.stdout + &ran.stderr).to_lowercase();
    for secret in ["ada@", "hunter2", "4242 4242", "42424242", "in-the-query"] {
        assert!(!written.contains(secret), "{secret}");
    }
    sandbox.bench("run --edition out/edition.toml --route chance --no-report").exits(0);

    // All but the password may show now, and that keeps its grey patch although the page has unveiled it.
    sandbox.bench("import playwright test-results/shop-buys-full/trace.zip --reveal . --out shown").exits(0);
    assert_eq!(screens_with_typed_text(&sandbox, "shown"), 6);
    let screen = image::open(sandbox.path("shown/screens/shop-buys-full-5.png")).unwrap().into_rgb8();
    assert!((120..320).all(|x| screen[(x, 115)].0 == [160; 3]));

    sandbox
        .bench("import playwright test-results/shop-looks-usual --out none")
        .exits(2)
        .says("hint: record with");
    sandbox
        .bench("import playwright shop.html --out none")
        .exits(2)
        .says("shop.html: not a trace of Playwright");
    assert!(!sandbox.path("none").exists());
}

#[test]
#[ignore = "needs Playwright, which scripts/test.sh installs"]
fn keys_pressed_by_their_codes_and_text_echoed_as_a_placeholder_are_not_kept() {
    let sandbox = Sandbox::new();
    record(&sandbox, "echoes.spec");
    let traces = "test-results/echoes-keys-full test-results/echoes-placeholder-full";
    sandbox.bench(&format!("import playwright {traces} --out out")).exits(0);
    assert_eq!((cases(&sandbox).len(), screens_with_typed_text(&sandbox, "out")), (2, 0));
    sandbox.bench(&format!("import playwright {traces} --reveal . --out shown")).exits(0);
    assert_eq!(screens_with_typed_text(&sandbox, "shown"), 2);
}
