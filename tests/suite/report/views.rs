//! How the pages behave, in Chromium and in Firefox: any view is a link, and no number is cut.

use std::fs;

use serde_json::{Value, json};

use super::browser::Browser;
use super::chromium::Tab;
use super::firefox::Firefox;
use super::{LONG_NAME, Model, run_pilot};
use crate::support::cases::{corners, pilot_cases};
use crate::support::{Sandbox, checkout};

/// A site of nine models on the pilot in `runs/e`, a baseline on claims in `runs/claims`, and a
/// stored run with tasks in `runs/agent-local`.
fn site() -> Sandbox {
    let sandbox = Sandbox::new();
    let prices = [23.18, 0.02, 1200.0, 0.9, 3.0, 0.0, 9.0, 0.4];
    let priced = (2..).zip(prices).map(|(skill, price)| (format!("m{skill}"), skill, Some(price)));
    let models: Vec<Model> = priced.chain([(LONG_NAME.into(), 8, None)]).collect();
    run_pilot(&sandbox, models, &[]).exits(0);
    crate::assertions::write_corpus(&sandbox, &[("It is red.", true), ("It is blue.", false)]);
    sandbox.edition("corpus", "tracks = [\"assertion\", \"change\"]\nroutes = [\"chance\"]");
    sandbox.bench("run --edition e.toml --name claims --no-report").exits(0);
    let stored = checkout("results/agent-local");
    let report = ["report", "results/e", "results/claims", stored.to_str().unwrap(), "--out", "site"];
    assert!(sandbox.command(&report).output().unwrap().status.success());
    sandbox
}

#[test]
fn the_pages_behave_in_chromium() {
    let sandbox = site();
    check(&Tab::on(&sandbox, "site"), &sandbox);
}

#[test]
#[ignore = "needs BENCH_FIREFOX and BENCH_PUPPETEER, which scripts/test.sh sets"]
fn the_pages_behave_in_firefox() {
    let sandbox = site();
    check(&Firefox::on(&sandbox, "site"), &sandbox);
}

fn check(tab: &impl Browser, sandbox: &Sandbox) {
    tab.resize(1280, 900);
    sorting_and_folds_are_in_the_link(tab);
    the_explorers_view_is_in_the_link(tab);
    a_flip_shows_the_other_screen_with_its_own_truth(tab, sandbox);
    search_ignores_accents_and_case(tab);
    no_number_is_cut(tab);
}

fn skip_to_the_content(tab: &impl Browser) {
    tab.eval::<Value>("document.querySelector('.skip').click()");
    tab.wait("document.activeElement.id === 'content'");
}

fn sorting_and_folds_are_in_the_link(tab: &impl Browser) {
    let view = || {
        let parts =
            [".board .route", "[aria-sort]", ".board .scenes li", ".folds [open] > summary", ".heat th"];
        parts.map(|selector| tab.texts(selector))
    };
    tab.open("runs/e/index.html");
    let at_first = view();
    let presses = [
        "#grounding .board th.who",
        "#grounding .board th.cost",
        "#grounding .board th.cost",
        "#defect .heat th",
        "#grounding .board summary",
        "#presence .folds summary",
    ];
    presses.into_iter().for_each(|selector| tab.click(selector));
    tab.wait("location.search.includes('closed=presence') && location.search.includes('open=grounding-m4')");
    let wanted = view();
    assert_eq!(wanted[0][..2], ["m4", "m2"]);
    assert!(wanted.iter().zip(&at_first).all(|(now, before)| now != before));

    tab.leave_and_return("#grounding .board .route");
    assert_eq!(view(), wanted, "after Back");
    skip_to_the_content(tab);
    tab.click("nav a[href$=method]");
    tab.wait("location.hash === '#method'");
    tab.reload();
    assert_eq!(view(), wanted, "after links within the page, and a reload");
    tab.open(&tab.eval::<String>("location.href"));
    assert_eq!(view(), wanted, "from the link");
    tab.open("runs/e/index.html?sort=grounding.gone.up&sort=&open=%&closed=x");
    assert_eq!(view(), at_first);
}

fn the_explorers_view_is_in_the_link(tab: &impl Browser) {
    // The place of the picture, to the nearest pixel.
    let place = || -> [f64; 3] {
        tab.eval("[byId('screen').offsetWidth, byId('stage').scrollLeft, byId('stage').scrollTop]")
    };
    let view =
        || ["#list b", "#about", "#shown", "[aria-pressed=true]", ".picked .who"].map(|part| tab.texts(part));
    let is_labelled = || tab.eval::<bool>("byId('callout').checkVisibility({ visibilityProperty: true })");
    tab.open("runs/e/cases.html#track=defect");
    tab.wait("document.querySelector('#answers li')");
    tab.click("#list a[href*='home/defective']");
    tab.wait_for_case("home/defective");
    let fitted = place();
    tab.click("#chips button:has(.right)");
    tab.wait("location.hash.includes('pick=')");
    assert!(is_labelled());
    tab.click("#marks");
    tab.wait("location.hash.includes('marks=off')");
    assert!(!is_labelled());
    ["#zoom-truth", "#zoom-in", "#flip"].into_iter().for_each(|button| tab.click(button));
    tab.eval::<Value>("window.unscrolled = location.hash; byId('stage').scrollBy(0, -70); null");
    tab.wait("location.hash !== window.unscrolled");
    let (wanted, wanted_place) = (view(), place());
    assert_eq!((wanted[0].len(), wanted[3].len(), wanted[4].len()), (12, 1, 1));
    assert!(wanted_place[0] > 1.5 * fitted[0] && wanted_place[2] > 0.0, "{wanted_place:?}");
    let assert_kept = |after: &str| {
        tab.wait_for_case("home/defective");
        assert_eq!(view(), wanted, "after {after}");
        let now = place();
        assert!((0..3).all(|part| (now[part] - wanted_place[part]).abs() <= 2.0), "after {after}: {now:?}");
    };

    skip_to_the_content(tab);
    tab.reload();
    assert_kept("the skip link and a reload");
    tab.leave_and_return(".brand");
    assert_kept("Back from another page");
    tab.open(&tab.eval::<String>("byId('permalink').href"));
    assert_kept("the link to the case");
    // The route and the marks carry over to another case, and the zoom does not.
    tab.click("#list a[href*='mail/defective']");
    tab.wait_for_case("mail/defective");
    assert_eq!(view()[3], wanted[3]);
    assert!(tab.eval::<bool>("byId('zoom-out').disabled"));
    tab.eval::<Value>("history.back()");
    assert_kept("Back from another case");

    tab.open("runs/e/cases.html#case=home/defective&zoom=-1e999&at=x,&repeat=no&pick=gone&flip=2");
    tab.wait_for_case("home/defective");
    assert_eq!(place(), fitted);
}

fn a_flip_shows_the_other_screen_with_its_own_truth(tab: &impl Browser, sandbox: &Sandbox) {
    let assert_shows = |screen: &str, caption: &str, truth: &str, left: Option<f64>, answers: usize| {
        tab.wait(&format!("document.querySelector('#shown b').textContent === {}", json!(caption)));
        assert_eq!(tab.texts("#about b"), [truth]);
        let path: String = tab.eval("byId('picture').getAttribute('src')");
        let shown = fs::read(sandbox.path(&format!("site/runs/e/{path}"))).unwrap();
        assert!(shown == fs::read(checkout("corpus/pilot/screens").join(screen)).unwrap());
        let drawn: Option<f64> =
            tab.eval("document.querySelector('#overlay .truth')?.x.baseVal.value ?? null");
        assert_eq!(drawn.map(f64::round), left.map(f64::round));
        assert_eq!(tab.eval::<usize>("document.querySelectorAll('#overlay g').length"), answers);
    };
    let case = pilot_cases().find(|case| case["id"] == "home/defective").unwrap();
    let (defect, left) = (case["defect"].as_str().unwrap().replace('_', " "), Some(corners(case)[0]));
    let [clean, defective] = ["Showing the clean screen.", "Showing the defective screen."];
    tab.open("runs/e/cases.html#case=home/defective");
    tab.wait_for_case("home/defective");
    assert_shows("home-defective.png", defective, &format!("Truth: {defect}"), left, 9);
    tab.click("#flip");
    assert_shows("home.png", clean, "Truth of the clean screen: clean", None, 0);
    assert_eq!(tab.texts("#flip"), ["Flip to defective"]);

    // The same question on the other screen, and a question that only the clean one is asked.
    for track in ["defect", "grounding"] {
        let is_wanted = |case: &&Value| case["track"] == track && case["screen"] == "screens/home.png";
        let id = pilot_cases().find(is_wanted).unwrap()["id"].as_str().unwrap();
        tab.open(&format!("runs/e/cases.html#case={id}&flip=on"));
        tab.wait_for_case(id);
        assert_shows(
            "home-defective.png",
            defective,
            &format!("Truth of the defective screen: {defect}"),
            left,
            0,
        );
    }

    tab.open("runs/claims/cases.html#case=red&flip=on");
    tab.wait_for_case("red");
    assert_eq!(
        tab.texts("#shown b, #stage-label, #about b, #overlay *"),
        ["Showing the screen before the change.", "Before"]
    );
}

fn search_ignores_accents_and_case(tab: &impl Browser) {
    tab.open("runs/e/cases.html");
    tab.wait_for_case("orders/channel");
    for text in ["tomas", "TOMÁS", "toma\u{301}s ferreira’s", "tømàß"] {
        tab.choose("text", text);
        let found = tab.texts("#list b");
        assert_eq!(found.contains(&"orders/duplicate".into()), text != "tømàß", "{text}: {found:?}");
    }
    assert_eq!(tab.eval::<String>("folded('Søren Łódź Straße İı')"), "SOREN LODZ STRASSE II");
}

fn no_number_is_cut(tab: &impl Browser) {
    let cuts = || tab.eval::<Vec<String>>(include_str!("cuts.js"));
    let pages: [(&str, &[i64]); 7] = [
        ("runs/e/index.html", &[320, 360, 375, 641, 768, 1024]),
        ("runs/claims/index.html", &[320, 360, 375, 641, 768, 1024]),
        ("runs/e/models/m4.html", &[320, 768]),
        ("runs/e/cases.html", &[320]),
        ("runs/agent-local/replays/index.html", &[320, 768]),
        ("models/m4.html", &[320, 1024]),
        ("index.html", &[320, 768]),
    ];
    for (page, widths) in pages {
        tab.open(page);
        tab.wait("!document.getElementById('explorer') || document.querySelector('#answers li')");
        for &width in widths {
            tab.resize(width, 800);
            tab.wait(&format!("innerWidth === {width}"));
            assert_eq!(cuts(), [""; 0], "{page} at {width}");
        }
    }
    assert!(tab.texts(".board td.cost").iter().any(|cost| cost.starts_with("$25.50")));
    assert!(tab.texts("footer")[0].contains(". To check a run's figures"));
    // The check does find a table that is left too wide.
    tab.eval::<Value>(
        "document.querySelectorAll('.dropped').forEach((cell) => cell.classList.remove('dropped'))",
    );
    assert_ne!(cuts(), [""; 0]);
}
