//! Several benchmarks side by side: `bench table --by corpus`, and their site.

use serde_json::{Map, json};

use super::browser::Browser;
use super::chromium::Tab;
use super::files::{assert_links_hold, site};
use super::pages::assert_tidy;
use crate::support::Sandbox;

/// 40 cases, each on a screen of its own. The first ten are `hard`, and the others `easy`.
fn corpus(sandbox: &Sandbox, name: &str, mut manifest: serde_json::Value) {
    let screen = |number| (format!("{number}.png"), json!({"width": 100, "height": 100}));
    manifest["screens"] = (0..40).map(screen).collect::<Map<_, _>>().into();
    (manifest["format"], manifest["name"]) = (json!(1), json!(name));
    sandbox.write(&format!("{name}/corpus.json"), manifest.to_string());
    let case = |number: usize| {
        let tags = json!({"split": if number < 10 { "hard" } else { "easy" }});
        let case = json!({"id": format!("c{number}"), "track": "grounding", "screen": format!("{number}.png"),
            "instruction": name, "box": [100, 100, 200, 200], "tags": tags});
        format!("{case}\n")
    };
    sandbox.write(&format!("{name}/cases.jsonl"), (0..40).map(case).collect::<String>());
}

/// Scores a route that misses the first `misses` cases, into `CORPUS-FOLDER/results/ROUTE`.
fn answer(sandbox: &Sandbox, corpus: &str, folder: &str, route: &str, misses: usize) -> String {
    let line =
        |number| json!({"id": format!("c{number}"), "point": [150, if number < misses { 900 } else { 150 }]});
    sandbox.write("p.jsonl", (0..40).map(|number| format!("{}\n", line(number))).collect::<String>());
    let out = format!("{corpus}-{folder}");
    let flags = format!("--corpus {corpus} --name {route} --out {out} --no-report");
    sandbox.bench(&format!("score --predictions p.jsonl {flags}")).exits(0);
    format!("{out}/results/{route}")
}

#[test]
fn a_table_and_a_site_have_each_benchmarks_headline_with_the_best_and_its_ties_marked() {
    let sandbox = Sandbox::new();
    corpus(&sandbox, "plain", json!({"credit": "Its authors"}));
    corpus(&sandbox, "split", json!({"mean_over": "split"}));
    corpus(&sandbox, "cut", json!({"skipped": ["row 7: no such image"]}));
    let runs = [
        ("plain", "close", 5),
        ("plain", "top", 4),
        ("plain", "far", 25),
        ("split", "close", 0),
        ("split", "top", 10),
        ("cut", "far", 1),
    ];
    let runs = runs.map(|(corpus, route, misses)| answer(&sandbox, corpus, "old", route, misses)).join(" ");
    let table = |flags: &str| sandbox.bench(&format!("table {runs} --by corpus{flags}")).exits(0);
    table("")
        .says(
            "| Route  |    plain |     split | cut ‡ |
| ------ | -------: | --------: | ----: |
| close  |   *87.5* | **100.0** |     – |
| top    | **90.0** |      50.0 |     – |
| far    |     37.5 |         – |  97.5 |
| Trials |       40 |        40 |    40 |",
        )
        .says("The headline figure of split is the plain mean over its groups by split.")
        .says("‡ cut: Its corpus leaves out 1 row of the source.");
    table(",split --format latex --digits 0")
        .says(r" & \multicolumn{3}{c}{plain} & \multicolumn{3}{c}{split} & \multicolumn{3}{c}{cut \ddag{}} \\")
        .says(r"close & \textbf{100} & \underline{50} & \underline{88} & \textbf{100} & \textbf{100} & \textbf{100} & --");
    // Wilson's interval with continuity correction, for 36 of 40.
    table(" --intervals --digits 2").says("**90.00** (75.40–96.75)");
    sandbox.write("t.csv", table(" --format csv").stdout);
    let cited = sandbox.csv("t.csv").into_iter().filter(|row| row["is_headline"] == "true");
    let cited =
        cited.map(|row| ["run", "corpus", "value", "mark", "skipped_rows"].map(|key| &*row[key]).join(" "));
    assert_eq!(Vec::from_iter(cited)[3..], ["close split 1 best 0", "top split 0.5  0", "far cut 0.975  1"]);
    let mixed = sandbox.bench(&format!("table {runs}")).exits(0).says("`--by corpus` gives each a column");
    assert!(!mixed.stdout.contains("**"));
    // Two runs of one route keep a row each.
    let again = answer(&sandbox, "plain", "new", "far", 0);
    sandbox.bench(&format!("table {runs} {again} --by corpus")).exits(0).says("| far (run 7) | **100.0** |");

    let mut all: Vec<&str> = runs.split(' ').chain([&*again]).collect();
    sandbox.bench(&format!("report {} --out site", all.join(" "))).exits(0);
    all.reverse();
    sandbox.bench(&format!("report {} --out reversed", all.join(" "))).exits(0);
    assert!(site(&sandbox, "site") == site(&sandbox, "reversed"));
    assert_links_hold(&sandbox, "site");
    assert!(sandbox.read("site/downloads/table.tex").contains(r"\textbf{100.0}"));
    let trend = site(&sandbox, "site").into_keys().find(|file| file.starts_with("downloads/history-far-"));
    assert!(sandbox.read(&format!("site/{}", trend.unwrap())).contains("run by run"));

    let tab = Tab::on(&sandbox, "site");
    assert_tidy(&tab, "index.html");
    tab.resize(1280, 900);
    let mut figures = tab.texts(".across td a");
    figures.sort();
    assert_eq!(figures, ["100.0%", "100.0%", "50.0%", "87.5%", "90.0%", "97.5%"]);
    assert_eq!(tab.texts(".across .best"), ["100.0%"; 2]);
    assert_eq!((tab.texts(".board").len(), tab.texts("#history figure").len()), (3, 3));
    assert_eq!(tab.texts(".credit"), ["Credit: plain, Its authors."]);
}
