//! The case explorer and the overlays, in Chromium.

use image::RgbImage;
use serde_json::{Value, json};

use super::browser::Browser;
use super::chromium::Tab;
use super::{MISLABELLED, crowded, edition};
use crate::support::cases::{located, pilot_cases};
use crate::support::{Sandbox, Server};

const LISTED: &str = "#list b";

#[test]
fn filters_narrow_the_list_and_a_link_opens_its_case() {
    let sandbox = crowded();
    let tab = Tab::on(&sandbox, "reports/e");
    tab.open("cases.html");
    tab.wait_for_case("orders/channel");
    assert_eq!(tab.texts("#count"), ["48 of 48 cases"]);

    tab.choose("tag", "kind=icon");
    let icons = pilot_cases().filter(|case| case["tags"]["kind"] == "icon" && case["track"] == "grounding");
    tab.choose("track", "grounding");
    assert_eq!(tab.texts(LISTED), icons.map(|case| case["id"].as_str().unwrap()).collect::<Vec<_>>());

    tab.open("cases.html#route=weak&cause=not_valid");
    tab.wait("document.querySelector('#answers li')");
    let trials = sandbox.csv("reports/e/downloads/cases.csv");
    let invalid = trials.iter().filter(|trial| trial["route"] == "weak" && trial["outcome"] == "invalid");
    assert_eq!(tab.texts(LISTED), invalid.map(|trial| &*trial["case"]).collect::<Vec<_>>());
    assert_eq!(tab.texts("#answers .picked pre"), ["I cannot tell."]);
    assert!(tab.texts("#answers .picked small")[0].contains("cost $0.000022 · time "));
    tab.choose("route", "strong");
    assert_eq!(tab.texts("#count"), ["No case matches."]);
    tab.choose("cause", "");
    tab.choose("outcome", "wrong");
    assert_eq!(tab.texts(LISTED), [MISLABELLED]);

    tab.choose("route", "");
    tab.choose("outcome", "suspect");
    assert_eq!(tab.texts(LISTED), [MISLABELLED]);
    assert_eq!(tab.texts("#suspects dt"), [MISLABELLED]);

    tab.choose("outcome", "");
    tab.choose("text", "HOME/DE");
    tab.click("#list a[href*=defective]");
    tab.wait_for_case("home/defective");
    let link: String = tab.eval("location.hash");
    tab.open(&format!("cases.html{link}"));
    tab.wait_for_case("home/defective");
    assert_eq!(tab.texts("#answers li").len(), 20);

    tab.open("cases.html#case=gone");
    tab.wait("document.getElementById('problem').textContent.includes('no case “gone”')");
}

/// The left, top, right and bottom of the pixels of about this colour, in an element.
fn extent(tab: &Tab, selector: &str, colour: [u8; 3]) -> [f64; 4] {
    let [left, top, right, bottom]: [f64; 4] = tab.eval(&format!(
        "{{
            const frame = document.querySelector('{selector}');
            frame.scrollIntoView({{ block: 'center' }});
            const {{ left, top, right, bottom }} = frame.getBoundingClientRect();
            [left, top, right, bottom]
        }}"
    ));
    let shot = tab.screenshot();
    let alike =
        shot.enumerate_pixels().filter(|(.., pixel)| (0..3).all(|at| pixel[at].abs_diff(colour[at]) < 50));
    let places = alike.map(|(x, y, _)| (f64::from(x), f64::from(y)));
    places
        .filter(|(x, y)| (left..right).contains(x) && (top..bottom).contains(y))
        .map(|(x, y)| [x, y, x + 1.0, y + 1.0])
        .reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])
        .unwrap_or_else(|| panic!("no pixel of {colour:?} in {selector}"))
}

#[test]
fn marks_land_on_the_pixels_that_they_are_about() {
    const TARGET: [u8; 3] = [255, 220, 0];
    const DECOY: [u8; 3] = [0, 255, 255];
    const TRUTH_MARK: [u8; 3] = [0x2f, 0x6b, 0xff];
    const MISS_MARK: [u8; 3] = [0xf5, 0x35, 0x2b];
    let sandbox = Sandbox::new();
    let screen = RgbImage::from_fn(1250, 500, |x, y| match (x, y) {
        (750..875, 100..150) => TARGET.into(),
        (660..700, 160..200) => DECOY.into(),
        _ => [255; 3].into(),
    });
    let case = json!({
        "id": "one", "track": "grounding", "screen": "one.png", "instruction": "the yellow one",
        "box": [600, 200, 700, 300],
    });
    sandbox.write("corpus/cases.jsonl", case.to_string());
    screen.save(sandbox.path("corpus/one.png")).unwrap();
    let server = Server::start(|request| request.answer(r#"{"point": {"x": 544, "y": 360}, "box": null}"#));
    edition(&sandbox, &server, &["model"]);
    sandbox.bench("run --edition e.toml").exits(0);

    let tab = Tab::on(&sandbox, "reports/e");
    let check = |frame: &str| {
        tab.eval::<Value>(&format!("document.querySelector('{frame}').scrollIntoView()"));
        tab.wait(&format!("document.querySelector('{frame} img').naturalWidth > 0"));
        let show = |style: &str| {
            tab.eval::<Value>(&format!("document.querySelector('{frame} svg').style = '{style}'"))
        };
        tab.eval::<Value>("document.querySelectorAll('.astray, .badge').forEach((mark) => mark.remove())");
        let (truth, point) = (extent(&tab, frame, TRUTH_MARK), extent(&tab, frame, MISS_MARK));
        show("visibility: hidden");
        let (target, decoy) = (extent(&tab, frame, TARGET), extent(&tab, frame, DECOY));
        show("");
        // The outline is two pixels wide, and a thumbnail's edges are soft.
        assert!((0..4).all(|side| (truth[side] - target[side]).abs() <= 2.0), "{truth:?} {target:?}");
        let middle = |area: [f64; 4], axis: usize| area[axis].midpoint(area[axis + 2]);
        assert!(
            (0..2).all(|axis| (middle(point, axis) - middle(decoy, axis)).abs() <= 1.5),
            "{point:?} {decoy:?}"
        );
        target[2] - target[0]
    };
    for (width, height) in [(1400, 900), (420, 760)] {
        tab.resize(width, height);
        tab.open("cases.html");
        tab.wait_for_case("one");
        let fitted = check("#stage");
        tab.click("#zoom-in");
        assert!(check("#stage") > 1.4 * fitted);
        tab.open("models/model.html");
        check(".drawing .screen");
    }
}

#[test]
fn markup_and_formulas_stay_text() {
    const MARKUP: &str = "</script><img src=x onerror=console.error(1)><b id=planted>\"'&amp;\u{2028}";
    const FORMULA: &str = "=HYPERLINK(\"x\",1+1)";
    const ROUTE: &str = "<i id=planted>";
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(1);
    let case = |number: usize| {
        let (id, tag) = (format!("{MARKUP}#{number}"), format!("{MARKUP}{number}"));
        let case = json!({
            "id": id, "track": "grounding", "screen": "0000.png", "scene": MARKUP, "box": [1, 1, 9, 9],
            "instruction": format!("#{number}# {MARKUP}"), "tags": { MARKUP: tag, "__proto__": tag },
        });
        format!("{case}\n")
    };
    sandbox.write("corpus/cases.jsonl", case(0) + &case(1));
    let server = Server::start(|request| request.answer([MARKUP, FORMULA][request.number()]));
    edition(&sandbox, &server, &[ROUTE]);
    sandbox.bench("run --edition e.toml").exits(0);

    let tab = Tab::on(&sandbox, "reports/e");
    let assert_inert = || assert!(tab.eval::<bool>("!document.querySelector('#planted, [onerror]')"));
    tab.open("index.html");
    assert_inert();
    assert_eq!(tab.texts(".board .route"), [ROUTE]);
    tab.open(&tab.eval::<String>("document.querySelector('.board .route').href"));
    assert_inert();
    let links: Vec<String> =
        tab.eval("[...document.querySelectorAll('.drawing a')].map((link) => link.href)");
    for (number, answer) in [MARKUP, FORMULA].into_iter().enumerate() {
        tab.open(&links[number]);
        tab.wait_for_case(&format!("{MARKUP}#{number}"));
        assert_eq!(tab.eval::<String>("document.querySelector('#answers pre').textContent"), answer);
        assert_inert();
    }
    let trials = sandbox.csv("reports/e/downloads/cases.csv");
    assert_eq!(trials[1]["answer"], format!("'{FORMULA}"));
}

#[test]
fn a_case_loads_only_its_own_answers_and_screen() {
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(1100);
    let server = Server::start(|request| request.answer(&located([request.number() as f64 / 2.0; 4])));
    edition(&sandbox, &server, &["model"]);
    sandbox.bench("run --edition e.toml").exits(0);
    assert!(sandbox.read("reports/e/index.html").contains("the weakest 24 of 275 scenes."));

    let tab = Tab::on(&sandbox, "reports/e");
    tab.open("cases.html#case=case-1050");
    tab.wait_for_case("case-1050");
    assert_eq!(tab.texts("#answers pre"), [located([525.0; 4])]);
    assert_eq!(tab.texts(LISTED).len(), 100);
    let loaded = |part: &str| tab.requests().iter().filter(|url| url.contains(part)).count();
    assert_eq!((loaded("data/answers-"), loaded("screens/")), (1, 1));
    tab.click("#next");
    tab.wait_for_case("case-1051");
}

#[test]
fn a_change_shows_both_of_its_pictures() {
    let sandbox = Sandbox::new();
    crate::assertions::write_corpus(&sandbox, &[]);
    sandbox.edition("corpus", "tracks = [\"presence\", \"change\"]\nroutes = [\"chance\"]");
    sandbox.bench("run --edition e.toml").exits(0);
    let tab = Tab::on(&sandbox, "reports/e");
    tab.open("cases.html#case=blue");
    tab.wait_for_case("blue");
    for (id, name) in [("earlier", "white"), ("picture", "blue")] {
        let path: String = tab.eval(&format!("document.getElementById('{id}').getAttribute('src')"));
        let read = |path: String| std::fs::read(sandbox.path(&path)).unwrap();
        assert!(read(format!("reports/e/{path}")) == read(format!("corpus/{name}.png")));
    }
    let width = |id: &str| tab.eval::<u32>(&format!("document.getElementById('{id}').offsetWidth"));
    tab.click("#zoom-in");
    assert!(width("earlier") > 64 && width("earlier") == width("picture"));
    tab.click("#list a[href*=there]");
    tab.wait_for_case("there");
    assert_eq!(width("earlier"), 0);
}
