//! What test tools record: Playwright's traces, and the view hierarchies of Android and iOS.

use std::io::{Cursor, Write};
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use image::RgbImage;
use serde_json::json;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{Parser, Scratch, seeds, two, utf8};
use crate::capture::{Made, SHEET_FILE};
use crate::corpus::{CASES_FILE, Corpus, MANIFEST_FILE, picture};
use crate::import::{appium, playwright};
use crate::text;

pub(super) const PARSERS: &[Parser] = &[
    Parser { check: trace, seeds: trace_seeds },
    Parser { check: hierarchy, seeds: || seeds::written(HIERARCHIES) },
];

const SECRET: &str = "zq7kx9wm2vt4";

/// `PASSWORD` stands for the attributes of a filled password field.
const HIERARCHIES: &[&str] = &[
    r#"<hierarchy width="120"><node class="a.FrameLayout" bounds="[0,0][120,160]">
<node class="a.Button" text="Save &amp; go" clickable="true" bounds="[5,5][115,45]"/>
<node class="a.EditText" PASSWORD content-desc="Key" clickable="true" bounds="[5,50][115,85]"/>
<node class="a.ListView" scrollable="true" bounds="[0,90][120,160]"><node class="a.Layout" bounds="[0,95][120,135]">
<node class="a.TextView" text="Sound" bounds="[5,100][60,130]"/><node class="a.Switch" text="ON" bounds="[70,100][110,130]"/>
</node></node></node></hierarchy>"#,
    r#"<AppiumAUT><XCUIElementTypeApplication x="0" y="0" width="240" height="320">
<XCUIElementTypeNavigationBar x="0" y="0" width="240" height="90">
<XCUIElementTypeButton label="Back" visible="true" x="10" y="10" width="200" height="70"/></XCUIElementTypeNavigationBar>
<XCUIElementTypeCell x="0" y="100" width="240" height="50"><XCUIElementTypeStaticText label="Sound" x="9" y="110" width="90" height="30"/>
<XCUIElementTypeSwitch label="Sound" x="150" y="110" width="50" height="30"/></XCUIElementTypeCell>
</XCUIElementTypeApplication></AppiumAUT>"#,
];

/// White, with a stroke where the seeds have their first label.
static SCREENSHOT: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let shade = |x, y| [if (20..40).contains(&x) && y == 20 { 0 } else { 255 }; 3].into();
    picture::encode(&RgbImage::from_fn(120, 160, shade)).unwrap()
});

/// The accessibility tree, and then the events.
fn trace_seeds() -> Vec<String> {
    let place = |y: u32| json!({"x": 5, "y": y, "width": 100, "height": 20});
    let tree = json!([
        {"role": "button", "name": "Save", "box": place(10)},
        {"role": "textbox", "name": "Card", "text": SECRET, "box": place(40)},
        {"role": "row", "box": place(70), "children": ["Card", {"role": "link", "name": SECRET, "box": place(70)}]},
        {"role": "combobox", "box": place(100), "children": [{"role": "option", "name": "Red", "selected": true}]},
    ]);
    let seed = |(method, y, tag): (&str, u32, &str)| {
        let snapshot = |phase: &str, html| {
            let about = json!({
                "callId": "c", "phase": phase, "isMainFrame": true, "frameUrl": "a?b", "viewport": {"width": 120}, "html": html,
            });
            json!({"type": "frame-snapshot", "snapshot": about})
        };
        let lines = [
            tree.clone(),
            json!({"type": "context-options", "version": 10}),
            json!({"type": "before", "callId": "c", "method": method, "params": {"value": "abc", "key": "KeyA"}}),
            snapshot("before", json!(["INPUT", {"type": "password", "__playwright_value_": "def"}])),
            json!({"type": "input", "callId": "c", "box": place(y)}),
            json!({"type": "screenshot", "callId": "c", "phase": "action", "file": "screen"}),
            json!({"type": "aria-snapshot", "callId": "c", "phase": "action", "file": "tree"}),
            snapshot("action", json!(["BODY", {}, [[1, 0]], [tag, {"__playwright_target__": ""}, "Save"]])),
        ];
        lines.map(|line| format!("{line}\n")).concat()
    };
    let actions = [
        ("click", 10, "BUTTON"),
        ("fill", 40, "INPUT"),
        ("tap", 70, "A"),
        ("selectOption", 100, "SELECT"),
        ("click", 130, "DIV"),
    ];
    actions.map(seed).into()
}

/// The corpus must open, hold what was reported, and show no secret.
fn assert_sound(made: Result<Made>, out: &Path) -> Option<()> {
    let made = made.inspect_err(|_| assert!(!out.exists(), "a failed import has left a folder")).ok()?;
    let corpus = Corpus::open(out).unwrap();
    assert!(!corpus.cases.is_empty() && corpus.cases_by_track() == made.cases);
    for name in [CASES_FILE, MANIFEST_FILE, SHEET_FILE] {
        assert!(!text::read(&out.join(name)).unwrap().contains(SECRET), "{name}");
    }
    Some(())
}

fn trace(input: &[u8]) -> Option<()> {
    let (tree, events) = two(input)?;
    let typing = json!({"type": "before", "method": "keyboardType", "params": {"text": SECRET}}).to_string();
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let files = [
        ("0.trace", typing.as_bytes()),
        ("1.trace", events.as_bytes()),
        ("tree", tree.as_bytes()),
        ("screen", &SCREENSHOT),
    ];
    for (name, contents) in files {
        archive
            .start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))
            .unwrap();
        archive.write_all(contents).unwrap();
    }
    let scratch = Scratch::new();
    let (file, out) = (scratch.write("a.zip", archive.finish().unwrap().into_inner()), scratch.path("out"));
    assert_sound(playwright::import(&[file], &[], &out, &|_, _| ()), &out)
}

fn hierarchy(input: &[u8]) -> Option<()> {
    // Between single quotes, the attributes would be part of an ordinary text.
    let xml = utf8(input).filter(|xml| !xml.contains('\''))?;
    let (scratch, password) = (Scratch::new(), format!(r#" password="true" text="{SECRET}" "#));
    scratch.write("in/a.xml", xml.replace("PASSWORD", &password));
    scratch.write("in/a.png", &*SCREENSHOT);
    let out = scratch.path("out");
    assert_sound(appium::import(&scratch.path("in"), &out, &|_, _| ()), &out)
}
