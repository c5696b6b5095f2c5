//! The first page and a route's page, in Chromium.

use serde_json::Value;

use super::browser::Browser;
use super::chromium::Tab;
use super::{LONG_NAME, Model, crowded, run_pilot};
use crate::support::Sandbox;

const ROUTES: &str = "#grounding .board .route";

fn long_page(tab: &Tab) -> String {
    tab.open("index.html");
    tab.eval("document.querySelector('a[href*=my-organisation]').getAttribute('href')")
}

#[test]
fn tables_sort_and_rows_open() {
    let sandbox = crowded();
    let tab = Tab::on(&sandbox, "reports/e");
    tab.open("index.html");
    assert_eq!(tab.texts(ROUTES)[0], "strong");

    tab.click("#grounding .board th.cost");
    let cheapest_first = tab.texts(ROUTES);
    assert_eq!(cheapest_first[..5], ["free", "chance", "weak", "middling", "flaky"]);
    assert_eq!(cheapest_first.last().unwrap(), "unpriced");
    tab.click("#grounding .board th.cost");
    let dearest_first = tab.texts(ROUTES);
    assert_eq!(dearest_first[..3], [LONG_NAME, "模型", "strong"]);
    assert_eq!(dearest_first.last().unwrap(), "unpriced");

    tab.click("#grounding .board th.primary");
    assert_eq!(tab.texts("#grounding .scenes li"), [""; 0]);
    tab.click("#grounding .board summary");
    let scenes = tab.texts("#grounding .scenes li");
    assert_eq!((scenes.len(), &*scenes[4], &*scenes[5]), (6, "orders 3/4 IoU 0.75", "trains 4/4 IoU 1.00"));
}

#[test]
fn the_first_page_reads_without_scripts_and_flags_what_is_not_comparable() {
    let sandbox = crowded();
    let tab = Tab::on(&sandbox, "reports/e");
    tab.disable_scripts();
    tab.open("index.html");
    assert_eq!(tab.texts("th button"), [""; 0]);
    let rows = tab.texts("#grounding .board tbody tr");
    let row = |name: &str| rows.iter().find(|row| row.starts_with(&format!("Scenes of {name}."))).unwrap();
    // 23 of 24, for 1,100 tokens a case at $9 a million.
    assert!(
        row("strong").contains("grid · json reader 95.8%") && row("strong").contains("$9.90"),
        "{rows:?}"
    );
    assert!(row("flaky").contains("Rank – flaky incomplete"), "{rows:?}");
    assert!(row("chance").contains("chance baseline") && row("unpriced").contains("n/a"), "{rows:?}");
    assert!(tab.texts("#grounding .remarks li")[0].starts_with("flaky: 23 of 24 trials were answered"));
    assert_eq!(tab.texts("#defect h3 + .card .board .route"), ["pixel-diff"]);
    assert_eq!(tab.texts("#not-run + dl div"), ["OPENAI_API_KEYgpt-5.4"]);
    assert_eq!(tab.texts("#routes thead code"), ["reasoning_effort"]);
    assert_eq!(tab.texts("#pairs figure").len(), 6);

    let findings = sandbox.json("reports/e/downloads/summary.json")["findings"].clone();
    let shown = tab.texts(".findings p, .further li");
    assert!(!shown.is_empty());
    for finding in findings.as_array().unwrap() {
        assert!(shown.iter().any(|text| finding["text"] == **text), "{finding}");
    }
    tab.click("#grounding .board summary");
    assert_eq!(tab.texts("#grounding .scenes li").len(), 6);
}

#[track_caller]
pub(super) fn assert_tidy(tab: &Tab, page: &str) {
    tab.open(page);
    for width in [1280, 360] {
        tab.resize(width, 900);
        assert_eq!(tab.eval::<Vec<String>>(include_str!("overlaps.js")), [""; 0], "{page} at {width}");
    }
}

#[test]
fn no_label_covers_another_with_twenty_routes() {
    let sandbox = crowded();
    let tab = Tab::on(&sandbox, "reports/e");
    let page = long_page(&tab);
    // Every route with a known cost has its point and its label.
    assert_eq!(tab.texts("#grounding .scatter .label").len(), 18);
    assert_tidy(&tab, "index.html");
    assert_eq!(tab.texts("#grounding > .scatter .label").len(), 18);
    assert!(tab.texts("#grounding .instead .key li").contains(&"unpriced".into()));
    assert_tidy(&tab, &page);

    tab.eval::<Value>(
        "document.querySelectorAll('.measures li').forEach((line) => (line.style.marginTop = '-30px'))",
    );
    assert_ne!(tab.eval::<Vec<String>>(include_str!("overlaps.js")), [""; 0]);
}

#[test]
fn no_label_covers_another_with_one_route_or_three_or_in_their_history() {
    let sandbox = Sandbox::new();
    let models: Vec<Model> =
        vec![(LONG_NAME.into(), 8, Some(1.0)), ("unpriced".into(), 5, None), ("flaky".into(), 8, Some(1.0))];
    run_pilot(&sandbox, models[..1].to_vec(), &[]).exits(0);
    std::fs::rename(sandbox.path("results/e"), sandbox.path("results/one")).unwrap();
    run_pilot(&sandbox, models, &[]).exits(3);
    sandbox.bench("report results/one results/e --out site").exits(0);
    let tab = Tab::on(&sandbox, "site");
    for page in ["runs/e/index.html", "runs/e~2/index.html", "index.html", "models/flaky.html"] {
        assert_tidy(&tab, page);
    }
    tab.open("runs/e~2/cases.html");
    tab.wait("document.getElementById('picture').naturalWidth === 1440");
}

#[test]
#[ignore = "needs BENCH_AXE"]
fn axe_finds_nothing_serious() {
    let axe = std::fs::read_to_string(std::env::var("BENCH_AXE").expect("BENCH_AXE is not set")).unwrap();
    let sandbox = Sandbox::new();
    let models = vec![("strong".into(), 10, Some(9.0)), ("flaky".into(), 5, Some(1.0))];
    run_pilot(&sandbox, models, &["chance", "gpt-5.4"]).exits(3);
    sandbox.bench("run --edition e.toml --name later --route chance").exits(0);
    sandbox.bench("report results/e results/later --out site").exits(0);
    let tab = Tab::on(&sandbox, "site");
    // Axe would fetch the style sheet, which a page opened from a file may not.
    let check = "axe.run({ preload: false, resultTypes: ['violations'] }).then(({ violations }) => violations
        .filter(({ impact }) => ['serious', 'critical'].includes(impact))
        .map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`))";
    let pages = [
        "runs/e/index.html",
        "runs/e/models/flaky.html",
        "runs/e/cases.html",
        "index.html",
        "models/chance.html",
    ];
    for page in pages {
        tab.open(page);
        tab.wait("!document.getElementById('explorer') || document.querySelector('#answers li')");
        tab.eval::<Value>(&format!(
            "{axe}; document.querySelectorAll('details').forEach((fold) => (fold.open = true))"
        ));
        for (scheme, width) in [("light", 1280), ("dark", 390)] {
            tab.set_scheme(scheme);
            tab.resize(width, 900);
            assert_eq!(tab.eval::<Vec<String>>(check), [""; 0], "{page}, {scheme}");
        }
    }
}
