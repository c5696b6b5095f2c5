//! The contact sheet in real Chromium, and `bench corpus review`.

use serde_json::{Value, json};

use crate::report::browser::Browser;
use crate::report::chromium::Tab;
use crate::support::cases::{ELSEWHERE, TARGET};
use crate::support::{Request, Sandbox, Server, checkout};

fn row(number: usize, part: &str) -> String {
    format!("[data-id=case-{number}] {part}")
}

fn retype(tab: &Tab, number: usize, text: &str) {
    tab.click(&row(number, ".instruction"));
    let typing = format!("document.execCommand('insertText', false, {})", json!(text));
    assert!(tab.eval::<bool>(&format!("document.execCommand('selectAll') && {typing}")));
}

/// Presses the button, and puts the file that it would download into the sandbox.
fn save(tab: &Tab, sandbox: &Sandbox, file: &str) {
    tab.eval::<Value>(
        "window.saved = null; HTMLAnchorElement.prototype.click = () => {};
        URL.createObjectURL = (blob) => void blob.text().then((text) => (saved = text)); 0",
    );
    tab.click("#save");
    tab.wait("saved");
    sandbox.write(file, tab.eval::<String>("saved"));
}

#[test]
fn reviews_add_up_and_only_changed_questions_are_asked_again() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Request::hit));
    sandbox.numbered_corpus(8);
    sandbox.write("corpus/exclude.txt", "# By hand\r\ncase-0\r\ncase-1");
    sandbox.edition("corpus", &format!("routes = [\"m\"]\n{}", server.route("m", "openai-chat")));
    sandbox.bench("run --edition e.toml --track grounding --no-report").exits(0);
    sandbox.bench("corpus review corpus").exits(0).says("6 cases in use and 2 excluded");
    let before = sandbox.read("corpus/cases.jsonl");

    let tab = Tab::on(&sandbox, "corpus");
    let ticked = || {
        tab.eval::<Vec<String>>(
            "[...document.querySelectorAll('.case:has(:checked)')].map((row) => row.dataset.id)",
        )
    };
    tab.open("sheet.html");
    assert_eq!(ticked(), ["case-0", "case-1"]);
    tab.click(&row(1, "input"));
    tab.click(&row(2, "input"));
    retype(&tab, 3, "<b>the</b> #3#");
    tab.click(&row(4, ".redraw"));
    tab.drag(".drawing .stage", ELSEWHERE);
    tab.eval::<Value>(
        "Object.assign(document.createElement('canvas'), { width: 80, height: 50 }).toBlob((blob) => {
            const [chosen, field] = [new DataTransfer(), document.querySelector('#file')];
            chosen.items.add(new File([blob], 'my bug.jpg', { type: blob.type }));
            field.files = chosen.files;
            field.dispatchEvent(new Event('change'));
        }, 'image/jpeg'); 0",
    );
    tab.wait("document.querySelector('.own figure')?.style.length");
    tab.choose("defect", "overlap");
    tab.drag(".own .stage", TARGET);

    tab.click("main > section a");
    tab.wait("location.pathname.endsWith('.png')");
    tab.eval::<Value>("setTimeout(() => history.back())");
    tab.wait("document.querySelector('.own')");
    assert_eq!(ticked(), ["case-0", "case-2"]);
    tab.open("sheet.html#state=changed");
    assert_eq!(tab.texts(".instruction"), ["button #1#", "button #2#", "<b>the</b> #3#", "button #4#"]);
    assert!(tab.eval::<bool>("document.documentElement.scrollWidth <= 1280"));
    save(&tab, &sandbox, "first.json");

    // Another person starts from the same sheet.
    tab.eval::<Value>("localStorage.clear(); 0");
    tab.open("sheet.html");
    tab.click(&row(5, "input"));
    retype(&tab, 3, "another #3#");
    save(&tab, &sandbox, "second.json");

    sandbox
        .bench("corpus review corpus first.json")
        .exits(0)
        .says("1 case restored, 2 cases corrected, 1 case added");
    sandbox.bench("corpus review corpus first.json").exits(0).says("changes nothing");
    sandbox
        .bench("corpus review corpus second.json")
        .exits(3)
        .says("the instruction of `case-3` has changed");
    assert_eq!(sandbox.read("corpus/exclude.txt"), "# By hand\ncase-0\ncase-2\ncase-5\n");
    let cases = sandbox.json_lines("corpus/cases.jsonl");
    assert_eq!(
        (&cases[3]["instruction"], &cases[8]["defect"]),
        (&json!("<b>the</b> #3#"), &json!("overlap"))
    );
    for (case, drawn) in [(&cases[4], ELSEWHERE), (&cases[8], TARGET)] {
        assert!((0..4).all(|side| (case["box"][side].as_f64().unwrap() - drawn[side]).abs() < 3.0), "{case}");
    }
    let after = sandbox.read("corpus/cases.jsonl");
    assert_eq!(before.lines().zip(after.lines()).filter(|(old, new)| old != new).count(), 2);
    sandbox.bench("corpus verify corpus").exits(0).says("3 screens");
    tab.open("sheet.html");
    assert_eq!(ticked(), ["case-0", "case-2", "case-5"]);
    assert_eq!(tab.texts("#save"), ["Save review (0 changes)"]);

    sandbox.bench("run --edition e.toml --track grounding --no-report").exits(0);
    let mut asked: Vec<usize> = server.requests()[6..].iter().map(Request::number).collect();
    asked.sort_unstable();
    assert_eq!(asked, [1, 3]);
    assert_eq!(sandbox.row("m", "grounding")["point_hit"], "0.8");
}

#[test]
fn a_faulty_review_changes_nothing_and_a_redrawn_defect_leaves_the_corpus_sound() {
    let sandbox = Sandbox::new();
    let pilot = |file: &str| std::fs::read(checkout("corpus/pilot").join(file)).unwrap();
    let mut manifest: Value = serde_json::from_slice(&pilot("corpus.json")).unwrap();
    let pair = manifest["pairs"][0].clone();
    let screens = [&pair["clean"], &pair["defective"]].map(|path| path.as_str().unwrap());
    screens.iter().for_each(|path| sandbox.write(&format!("c/{path}"), pilot(path)));
    manifest["pairs"] = json!([pair]);
    manifest["screens"].as_object_mut().unwrap().retain(|path, _| screens.contains(&&**path));
    sandbox.write("c/corpus.json", manifest.to_string());
    let case = json!({"id": "d", "track": "defect", "screen": screens[1], "defect": pair["category"], "box": pair["region"]});
    sandbox.write("c/cases.jsonl", case.to_string());
    let review = |change: Value| {
        sandbox.write(
            "r.json",
            json!({"format": 1, "cases": [{"id": "d", "exclude": true}, change]}).to_string(),
        );
        sandbox.bench("corpus review c r.json")
    };
    let redraw = |from: &Value, to: Value| review(json!({"id": "d", "box": {"from": [from], "to": to}}));

    review(json!({"id": "other", "exclude": true})).exits(2).says("r.json: the corpus has no case `other`");
    review(json!({"id": "d", "sha256": "0".repeat(64)})).exits(2).says("reviewed on another screen");
    redraw(&pair["region"], json!([90, 90, 10, 10])).exits(2).says("inside out");
    assert!(!sandbox.path("c/exclude.txt").exists());
    assert_eq!(sandbox.read("c/cases.jsonl"), case.to_string());

    redraw(&pair["region"], json!([0, 0, 1000, 1000])).exits(0);
    sandbox.write("c/exclude.txt", "");
    sandbox.bench("corpus verify c").exits(0).says("1 pair");
    redraw(&json!([0, 0, 1000, 1000]), json!([0, 0, 5, 5])).exits(0).says("no longer a pair");
    sandbox.bench("corpus verify c").exits(0).says("0 pairs");
}

#[test]
fn a_redrawn_target_gets_its_new_size_and_an_added_photo_is_upright_and_outlives_an_import() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use image::ImageEncoder;

    let (sandbox, mut photo) = (Sandbox::new(), Vec::new());
    let mut encoder = image::codecs::jpeg::JpegEncoder::new(&mut photo);
    // Orientation 6, a quarter turn clockwise.
    encoder
        .set_exif_metadata(b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0".to_vec())
        .unwrap();
    image::RgbImage::new(100, 40).write_with_encoder(encoder).unwrap();
    image::RgbImage::new(200, 200).save(sandbox.path("a.png")).unwrap();
    sandbox.write("t.csv", "id,image,instruction,x1,y1,x2,y2\na,a.png,Pay,0,0,100,100\n");
    let import = || sandbox.bench("import table t.csv --box-units pixels --out c").exits(0);
    import();
    let mut case = sandbox.json_lines("c/cases.jsonl").remove(0);
    case["tags"] = json!({"size": "large"});
    sandbox.write("c/cases.jsonl", case.to_string());

    let redrawn = json!({"id": "a", "box": {"from": [case["box"]], "to": [0, 0, 50, 50]}});
    let added = json!({"id": "photo", "picture": BASE64_STANDARD.encode(photo)});
    sandbox.write("r.json", json!({"format": 1, "cases": [redrawn], "screenshots": [added]}).to_string());
    sandbox.bench("corpus review c r.json").exits(0);
    let cases = sandbox.json_lines("c/cases.jsonl");
    assert_eq!(cases[0]["tags"]["size"], "small");
    import().says("cases.earlier.jsonl");
    import();
    let added = sandbox.path("c").join(cases[1]["screen"].as_str().unwrap());
    assert_eq!(image::image_dimensions(added).unwrap(), (40, 100));
}
