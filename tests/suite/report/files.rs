//! The site as files.

use std::collections::BTreeMap;
use std::fs;

use regex::Regex;
use serde_json::json;
use url::Url;

use super::{crowded, edition};
use crate::support::{Request, Sandbox, Server, files_under};

pub(super) fn site(sandbox: &Sandbox, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let read = |path: &str| (path.to_owned(), fs::read(sandbox.path(&format!("{folder}/{path}"))).unwrap());
    sandbox.read(&format!("{folder}/site-files.txt")).lines().map(read).collect()
}

pub(super) fn assert_links_hold(sandbox: &Sandbox, folder: &str) {
    let (files, root) = (site(sandbox, folder), Url::parse("file:///site/").unwrap());
    let link = Regex::new(r#" (?:href|src)="([^"]*)""#).unwrap();
    let mut checked = 0;
    for (path, page) in files.iter().filter(|(path, _)| path.contains(".html")) {
        for found in
            link.captures_iter(str::from_utf8(page).unwrap()).filter(|found| !found[1].starts_with("data:"))
        {
            let target = root.join(path).unwrap().join(&found[1]).unwrap();
            let file = target.path().strip_prefix("/site/").filter(|_| target.scheme() == "file");
            assert!(file.is_some_and(|file| files.contains_key(file)), "{path} links to {}", &found[1]);
            checked += 1;
        }
    }
    assert!(checked > 20);
}

fn small_run(routes: &[&str]) -> (Sandbox, Server) {
    let (sandbox, server) = (Sandbox::new(), Server::start(Request::hit));
    sandbox.numbered_corpus(8);
    edition(&sandbox, &server, routes);
    sandbox.bench("run --edition e.toml").exits(0);
    (sandbox, server)
}

#[test]
fn the_site_holds_all_that_it_links_to_and_its_first_page_is_light() {
    let sandbox = crowded();
    assert_links_hold(&sandbox, "reports/e");
    let files = site(&sandbox, "reports/e");
    let weight: usize =
        ["index.html", "assets/style.css", "assets/page.js"].iter().map(|path| files[*path].len()).sum();
    assert!(weight < 500_000, "{weight}");
    assert!(files.iter().all(|(path, bytes)| !path.starts_with("thumbnails/") || bytes.len() < 100_000));
}

#[test]
fn a_second_build_gives_the_same_bytes_and_redoes_no_picture() {
    let (sandbox, _) = small_run(&["a", "b"]);
    let first = site(&sandbox, "reports/e");
    sandbox.bench("report results/e --out elsewhere/deeper").exits(0);
    assert!(first == site(&sandbox, "elsewhere/deeper"));
    for table in ["leaderboard.csv", "cases.csv", "cases.parquet", "summary.json", "run.json"] {
        let published = fs::read(sandbox.path(&format!("results/e/{table}"))).unwrap();
        assert!(first[&format!("downloads/{table}")] == published, "{table}");
    }
    sandbox.bench("verify results/e").exits(0).says("pages");

    let thumbnail = first.keys().find(|path| path.starts_with("thumbnails/")).unwrap();
    sandbox.write(&format!("reports/e/{thumbnail}"), "as it was left");
    sandbox.bench("report results/e").exits(0);
    assert_eq!(sandbox.read(&format!("reports/e/{thumbnail}")), "as it was left");
}

#[test]
fn stale_pages_go_and_the_users_files_stay() {
    let (sandbox, server) = small_run(&["a", "b"]);
    sandbox.write("reports/e/models/notes.html", "mine");
    sandbox.write("reports/e/site-files.txt", sandbox.read("reports/e/site-files.txt") + "../../e.toml\n");
    edition(&sandbox, &server, &["a"]);
    sandbox.bench("run --edition e.toml --name other --no-report").exits(0);
    sandbox.bench("report results/other --out reports/e").exits(0);
    assert!(
        sandbox.path("reports/e/models/a.html").exists() && !sandbox.path("reports/e/models/b.html").exists()
    );
    assert_eq!(sandbox.read("reports/e/models/notes.html"), "mine");
    assert!(sandbox.path("e.toml").exists());
}

#[test]
fn no_file_of_the_users_is_replaced() {
    let (sandbox, _server) = small_run(&["a"]);
    let others = ["site-files.txt", "assets"].map(String::from);
    for (number, path) in site(&sandbox, "reports/e").into_keys().chain(others).enumerate() {
        let (out, file) = (format!("out-{number}"), format!("out-{number}/{path}"));
        sandbox.write(&file, "mine");
        sandbox.bench(&format!("report results/e --out {out}")).exits(2).says(&file).says("move or delete");
        assert_eq!(files_under(&sandbox.path(&out)), [sandbox.path(&file)]);
        assert_eq!(sandbox.read(&file), "mine");
    }
}

#[test]
fn a_file_in_the_way_stops_a_command_before_it_asks_or_stores_anything() {
    let (sandbox, server) = small_run(&["a"]);
    sandbox.bench("run --edition e.toml --name part --shard 1/2 --no-report").exits(0);
    sandbox.write("answers.jsonl", json!({ "id": "case-0", "point": [1, 1] }).to_string());
    sandbox.write("reports/new/index.html", "mine");
    let asked = server.requests().len();
    for command in [
        "run --edition e.toml --name new",
        "score --corpus corpus --predictions answers.jsonl --name new",
        "merge results/part-1-of-2 --out results/new",
    ] {
        sandbox.bench(command).exits(2).says("reports/new/index.html");
        assert!(!sandbox.path("results/new").exists() && server.requests().len() == asked, "{command}");
    }
    let info = sandbox.read("results/e/run.json");
    fs::remove_file(sandbox.path("reports/e/site-files.txt")).unwrap();
    sandbox.bench("score results/e --coordinates pixels").exits(2).says("reports/e/index.html");
    assert_eq!(sandbox.read("results/e/run.json"), info);
}

#[test]
fn a_build_that_stopped_half_way_does_not_block_the_next() {
    let (sandbox, _server) = small_run(&["a"]);
    // A folder in place of a listed file stops a build after it has moved the earlier files.
    sandbox.write("site/site-files.txt", "assets/style.css\nindex.html\n");
    sandbox.write("site/index.html/obstacle", "");
    sandbox.bench("report results/e --out site").exits(2);
    assert!(sandbox.path("site/cases.html").exists());
    fs::remove_dir_all(sandbox.path("site/index.html")).unwrap();
    sandbox.write("site/.site.partial/index.html", "left by a build that was killed");
    sandbox.bench("report results/e --out site").exits(0);
    assert!(site(&sandbox, "site") == site(&sandbox, "reports/e"));
    assert!(!sandbox.path("site/.site.partial").exists());
}

#[test]
fn a_history_keeps_runs_on_other_cases_apart() {
    let (sandbox, _server) = small_run(&["a", "b"]);
    sandbox.bench("run --edition e.toml --name again --no-report").exits(0);
    sandbox.bench("run --edition e.toml --name fewer --limit 4 --route a --no-report").exits(0);
    sandbox.bench("report results/e results/again results/fewer --out site").exits(0);
    sandbox.bench("report results/fewer results/e results/again results/e --out shuffled").exits(0);
    assert!(site(&sandbox, "site") == site(&sandbox, "shuffled"));
    assert_links_hold(&sandbox, "site");
    assert!(sandbox.read("site/index.html").contains("History</a>: b. "));

    let run = Regex::new(r#"href="../runs/(\w+)/models"#).unwrap();
    let page = sandbox.read("site/models/a.html");
    let runs_in = |table: &str| run.captures_iter(table).map(|found| found[1].to_owned()).collect::<Vec<_>>();
    let tables: Vec<Vec<String>> = page.split("<table").skip(1).map(runs_in).collect();
    assert_eq!(tables, [vec!["fewer"], vec!["again", "e"]]);
}

#[test]
fn a_site_of_several_runs_has_its_history_as_a_csv_without_formulas() {
    let (sandbox, _server) = small_run(&["=1+1", "b"]);
    sandbox.bench("run --edition e.toml --name fewer --limit 4 --route b --no-report").exits(0);
    let mut info = sandbox.json("results/fewer/run.json");
    info["name"] = "@fewer".into();
    sandbox.write("results/fewer/run.json", info.to_string());
    sandbox.bench("report results/fewer results/e --out site").exits(0);
    assert!(sandbox.read("site/index.html").contains("href=\"downloads/history.csv\""));

    let history = sandbox.csv("site/downloads/history.csv");
    let columns = ["run", "route", "served_models", "metric", "score", "retained"];
    let lines = history.iter().map(|line| columns.map(|column| &*line[column]).join(" "));
    assert_eq!(
        Vec::from_iter(lines),
        ["e '=1+1 '=1+1 point_hit 1 8", "e b b point_hit 1 8", "'@fewer b b point_hit 1 4"]
    );
    let hash = |line: usize| &history[line]["cases_hash"];
    assert!(hash(0) == hash(1) && hash(1) != hash(2));
    assert_eq!(history[2]["started"], info["started"]);
    for (column, cell) in &sandbox.row("b", "grounding") {
        assert_eq!(&history[1][column], cell, "{column}");
    }
}

#[test]
fn a_corpus_without_pictures_is_reported_with_its_credit_and_a_diagnosis() {
    let sandbox = Sandbox::new();
    let manifest = json!({
        "format": 1, "name": "theirs", "source": "A paper", "licence": "Apache-2.0", "credit": "Its authors",
        "skipped": ["row 7: no such image"], "screens": { "a.png": { "width": 400, "height": 300 } },
    });
    sandbox.write("corpus/corpus.json", manifest.to_string());
    let (mut cases, mut predictions) = (String::new(), String::new());
    for number in 0..40 {
        let (id, x, y) = (format!("case-{number}"), 100 + 20 * number, 100 + 70 * (number * 7 % 11));
        let rect = [x - 10, y - 10, x + 10, y + 10];
        let case =
            json!({ "id": id, "track": "grounding", "screen": "a.png", "instruction": "it", "box": rect });
        cases += &format!("{case}\n");
        predictions += &format!("{}\n", json!({ "id": id, "point": [x * 4 / 10, y * 3 / 10] }));
    }
    sandbox.write("corpus/cases.jsonl", cases);
    sandbox.write("answers.jsonl", predictions);
    sandbox.bench("score --corpus corpus --predictions answers.jsonl --name theirs").exits(0);
    assert_links_hold(&sandbox, "reports/theirs");
    let page = sandbox.read("reports/theirs/index.html");
    for text in
        ["A paper", "Apache-2.0", "Its authors", "row 7: no such image", "check reading", "reads as pixels"]
    {
        assert!(page.to_lowercase().contains(&text.to_lowercase()), "{text}");
    }
    sandbox.bench("score results/theirs --coordinates pixels").exits(0);
    let page = sandbox.read("reports/theirs/index.html");
    assert!(page.contains("read anew") && !page.contains("check reading"));
}
