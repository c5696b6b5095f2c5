//! `bench score --predictions`, and the tables of a paper.

mod published;
mod reference;
mod table;

use serde_json::{Value, json};

use crate::support::{Ran, Row, Sandbox};

/// Imports `corpus` without images: `c0` to `c5` on a screen of 1920×1080, each with the box from
/// (100 + 300n, 77) to (131 + 300n, 103). The first four are on the web, and the odd ones icons.
fn with_corpus() -> Sandbox {
    let sandbox = Sandbox::new();
    let row = |n: usize| {
        let (left, platform, kind) = (100 + 300 * n, ["web", "R&D|web"][n / 4], ["text", "icon"][n % 2]);
        format!("c{n},a.png,1920x1080,Pay,{left},77,{},103,{platform},{kind}\n", left + 31)
    };
    let rows: String = (0..6).map(row).collect();
    sandbox.write("t.csv", format!("id,image,image_size,instruction,x1,y1,x2,y2,platform,kind\n{rows}"));
    sandbox.bench("import table t.csv --out corpus").exits(0);
    sandbox
}

fn score(sandbox: &Sandbox, lines: &[Value], flags: &str) -> Ran {
    sandbox.write("p.jsonl", lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    sandbox.bench(&format!("score --corpus corpus --predictions p.jsonl --name mine {flags}"))
}

/// A point in pixels for each case: on a corner of its box if it is among `hits`, else beside it.
fn points(hits: &[usize]) -> Vec<Value> {
    let line = |n: usize| {
        let (x, y) = [(100 + 300 * n, 77), (131 + 300 * n, 103)][n % 2];
        json!({"id": format!("c{n}"), "point": [x, if hits.contains(&n) { y } else { 104 }]})
    };
    (0..6).map(line).collect()
}

fn leaderboard(sandbox: &Sandbox) -> Row {
    sandbox.csv("results/mine/leaderboard.csv").remove(0)
}

#[test]
fn points_on_corners_are_hits_and_the_run_is_an_ordinary_one() {
    let sandbox = with_corpus();
    score(&sandbox, &points(&[0, 1, 2]), "--coordinates pixels").exits(0);
    let row = leaderboard(&sandbox);
    assert_eq!((&*row["point_hit"], &*row["comparable"]), ("0.5", "true"));
    for unknown in ["mean_iou", "cost_usd", "latency_mean_s"] {
        assert_eq!(row[unknown], "", "{unknown}");
    }
    assert!(sandbox.path("reports/mine/index.html").exists());
    sandbox.bench("verify results/mine").exits(0);
}

#[test]
fn boxes_cost_and_latency_count_when_the_file_gives_them() {
    let sandbox = with_corpus();
    let line = |n: usize| {
        let rect = [77, 100 + 300 * n, 103, 131 + 300 * n].map(|side| side as f64);
        let on_grid = [rect[0] / 1.08, rect[1] / 1.92, rect[2] / 1.08, rect[3] / 1.92];
        json!({"id": format!("c{n}"), "box": on_grid, "cost_usd": 0.1 + 0.2, "latency_s": n})
    };
    score(&sandbox, &Vec::from_iter((0..6).map(line)), "--coordinates grid-yx").exits(0);
    let row = leaderboard(&sandbox);
    assert_eq!(
        [&row["point_hit"], &row["iou_50"], &row["cost_usd"], &row["latency_mean_s"]],
        ["1", "1", "1.8", "2.5"]
    );
}

#[test]
fn missing_unknown_and_repeated_ids_are_reported() {
    let sandbox = with_corpus();
    let mut lines = points(&[0, 1, 2, 3]);
    lines[4] = json!({"id": "c4", "text": null});
    lines[5] = json!({"id": "c0", "point": [0, 0]});
    lines.push(json!({"id": "c77", "text": "(1, 2)"}));
    score(&sandbox, &lines, "--coordinates pixels")
        .exits(3)
        .says("2 missing ids, so the row is not comparable: c4, c5")
        .says("1 unknown id, not scored: c77")
        .says("1 repeated id, scored by the first answer: c0");
    let row = leaderboard(&sandbox);
    assert_eq!(
        [&row["planned"], &row["retained"], &row["point_hit"], &row["comparable"]],
        ["6", "4", "1", "false"]
    );
    score(&sandbox, &lines[6..], "").exits(2).says("its ids look like c0, c1, c2");
}

#[test]
fn a_faulty_line_is_named_and_leaves_the_earlier_run_whole() {
    let sandbox = with_corpus();
    score(&sandbox, &points(&[0]), "--coordinates pixels").exits(0);
    for (line, message) in [
        (json!({"id": "c1"}), "p.jsonl:2: it has neither `text` nor `point`"),
        (json!({"id": "c1", "point": [1, 2, 3]}), "p.jsonl:2: `point`: it has 3 numbers, not 2"),
        (json!({"id": "c1", "point": [1, 2], "text": "(3, 4)"}), "both a `text` and a position"),
        (json!({"id": "c1", "text": "", "cost_usd": -1}), "`cost_usd` is negative"),
        (json!({"text": "(3, 4)"}), "it has no `id`"),
    ] {
        score(&sandbox, &[points(&[]).remove(0), line], "").exits(2).says(message);
    }
    sandbox.bench("verify results/mine").exits(0);
}

#[test]
fn a_run_that_asked_is_never_overwritten() {
    let sandbox = with_corpus();
    sandbox.write("e.toml", "corpus = \"pilot\"\ntracks = [\"grounding\"]\nroutes = [\"chance\"]\n");
    sandbox.bench("run --edition e.toml --name mine --limit 2 --no-report").exits(0);
    let journal = sandbox.read("results/mine/attempts.jsonl");
    score(&sandbox, &points(&[]), "").exits(2).says("holds another run");
    assert_eq!(sandbox.read("results/mine/attempts.jsonl"), journal);
}

#[test]
fn predictions_replace_only_earlier_ones_on_the_same_corpus() {
    let sandbox = with_corpus();
    score(&sandbox, &points(&[]), "--coordinates pixels").exits(0);
    score(&sandbox, &points(&[0]), "--coordinates pixels").exits(0);
    let journal = sandbox.read("results/mine/attempts.jsonl");
    // The same name with other ids, and the same ids with other questions.
    for (file, from, to) in [("cases.jsonl", "\"c", "\"d"), ("cases.jsonl", "Pay", "Leave")] {
        let path = format!("corpus/{file}");
        let original = sandbox.read(&path);
        sandbox.write(&path, original.replace(from, to));
        let answers = [json!({"id": "c0", "point": [1, 1]}), json!({"id": "d0", "point": [1, 1]})];
        score(&sandbox, &answers, "").exits(2).says("holds another run").says("--name");
        sandbox.write(&path, original);
    }
    assert_eq!(
        (sandbox.read("results/mine/attempts.jsonl"), &*leaderboard(&sandbox)["correct"]),
        (journal, "1")
    );
    sandbox.write("corpus/corpus.json", sandbox.read("corpus/corpus.json").replace("\"corpus\"", "\"part\""));
    sandbox.write("corpus/exclude.txt", "c5");
    score(&sandbox, &points(&[]), "").exits(2).says("on other cases of a corpus named corpus");
    sandbox.write("corpus/exclude.txt", "");
    score(&sandbox, &points(&[]), "").exits(0).says("replace others on the same cases, of the corpus corpus");
}

#[test]
fn long_numbers_and_codes_are_read_digit_by_digit() {
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(1);
    let pairs = [
        ("\"9400111899223197421111\"", "9400111899223197428490", "false"),
        ("9400111899223197421111", "9400111899223197428490", "false"),
        ("9400111899223197421111", "9400111899223197421111", "true"),
        ("\"00501\"", "501", "false"),
        ("1250.5", "$1,250.50", "true"),
    ];
    let case = |(id, (truth, ..)): (usize, &(&str, &str, &str))| {
        format!(
            r#"{{"id": "{id}", "track": "reading", "screen": "0000.png", "instruction": "it", "expected": [[{truth}]]}}"#
        ) + "\n"
    };
    sandbox.write("corpus/cases.jsonl", pairs.iter().enumerate().map(case).collect::<String>());
    let answer = |(id, (_, given, _)): (usize, &(&str, &str, &str))| json!({"id": id.to_string(), "text": json!({"rows": [[given]]}).to_string()});
    score(&sandbox, &pairs.iter().enumerate().map(answer).collect::<Vec<_>>(), "").exits(0);
    let trials = sandbox.csv("results/mine/cases.csv");
    assert_eq!(
        trials.iter().map(|trial| &*trial["correct"]).collect::<Vec<_>>(),
        pairs.map(|(.., correct)| correct)
    );
}

#[test]
fn predictions_read_alike_as_people_save_them() {
    let sandbox = with_corpus();
    let lines: String = points(&[0, 2, 4]).iter().map(|line| format!("{line} \r\n\r\n")).collect();
    let utf16: Vec<u8> = format!("\u{feff}{lines}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let rows: String = (0..6).map(|n| format!("c{n};{},5;{}\n", 100 + 300 * n, [80, 5][n % 2])).collect();
    let array = serde_json::to_vec_pretty(&points(&[0, 2, 4])).unwrap();
    for saved in [utf16, format!("My model\nID;X;Y\n{rows}").into(), array] {
        sandbox.write("saved", saved);
        sandbox.bench("score --corpus corpus --predictions saved --name mine --coordinates pixels").exits(0);
        assert_eq!(leaderboard(&sandbox)["point_hit"], "0.5");
    }
}

#[test]
fn an_answer_does_not_decide_how_numbers_are_read() {
    let sandbox = with_corpus();
    let score = |saved: &str| {
        sandbox.write("p.csv", saved);
        sandbox.bench("score --corpus corpus --predictions p.csv --name mine --reader bare --no-report")
    };
    let latency = || sandbox.json_lines("results/mine/attempts.jsonl")[0]["latency_s"].clone();
    for column in ["text", "point"] {
        let rows: String = (0..6).map(|n| format!("c{n},\"150,15\",1.234\n")).collect();
        score(&format!("id,{column},latency_s\n{rows}")).exits(0);
        assert_eq!(latency(), 1.234);
        let rows: String = (0..6).map(|n| format!("c{n};150,15;1,234\n")).collect();
        score(&format!("id;{column};latency_s\n{rows}")).exits(2).says("could mark thousands");
        score(&format!("id;{column};latency_s;cost_usd\n{}", rows.replace('\n', ";0,01\n"))).exits(0);
        assert_eq!(latency(), 1.234);
    }
}

#[test]
fn only_osworld_g_takes_negative_coordinates_for_not_there() {
    let sandbox = Sandbox::new();
    let row = |id: &str| json!({"id": id, "image_path": "a.png", "image_size": [200, 100], "instruction": "x", "box_type": "refusal", "box_coordinates": []});
    sandbox.write("g.json", json!([row("null"), row("negative"), row("one"), row("empty")]).to_string());
    let lines = [
        json!({"id": "null", "point": null}),
        json!({"id": "negative", "text": "(-1, -1)"}),
        json!({"id": "one", "text": "(-1, 5)"}),
        json!({"id": "empty", "text": ""}),
    ];
    for (import, expected) in [("osworld-g", "0.5"), ("table --box box_coordinates", "0.25")] {
        sandbox.bench(&format!("import {import} g.json --out corpus")).exits(0);
        score(&sandbox, &lines, "--reader bare").exits(0);
        assert_eq!(leaderboard(&sandbox)["point_hit"], expected, "{import}");
    }
}

#[test]
fn the_limits_of_a_models_resizing_can_be_given() {
    let sandbox = with_corpus();
    // Under these limits, 1920×1080 becomes 1312×736.
    let line = |n: u32| json!({"id": format!("c{n}"), "point": [(115 + 300 * n) * 1312 / 1920, 61]});
    let lines = Vec::from_iter((0..6).map(line));
    score(&sandbox, &lines, "--coordinates qwen-pixels --resize factor=32,max_pixels=1003520").exits(0);
    assert_eq!(leaderboard(&sandbox)["point_hit"], "1");
    assert!(!sandbox.bench("score results/mine --resize factor=32").exits(0).stdout.contains("Read anew"));
    assert_eq!(leaderboard(&sandbox)["point_hit"], "1");
    sandbox.bench("score results/mine --resize max_pixels=500000").exits(0).says("other limits for resizing");
    sandbox.bench("score results/mine --resize factr=3").exits(2).says("`factor`");
    score(&sandbox, &lines, "--resize factor=0").exits(2).says("no image fits");
}

#[test]
fn a_task_cannot_be_predicted() {
    let sandbox = Sandbox::new();
    sandbox.write("p.jsonl", r#"{"id": "task/ship-order/tree", "text": "Done."}"#);
    sandbox.bench("score --corpus agent --predictions p.jsonl --name p").exits(2).says("is a task");
}

#[test]
fn another_reader_is_disclosed_on_a_track_without_positions() {
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(1);
    let case =
        json!({"id": "a", "track": "presence", "screen": "0000.png", "instruction": "it", "present": true});
    sandbox.write("corpus/cases.jsonl", case.to_string());
    score(&sandbox, &[json!({"id": "a", "text": "Yes."})], "").exits(0);
    assert!(!sandbox.bench("score results/mine --coordinates pixels").exits(0).stdout.contains("Read anew"));
    sandbox.bench("score results/mine --reader auto").exits(0).says("by the auto reader instead of json.");
}

#[test]
fn the_true_box_beside_a_point_is_not_scored_as_the_answer() {
    let sandbox = with_corpus();
    let line = |n: usize| {
        let (left, point) = (100 + 300 * n, (n == 0).then_some([110, 80]));
        json!({"id": format!("c{n}"), "point": point, "x_min": left, "y_min": 77, "x_max": left + 31, "y_max": 103})
    };
    let lines = Vec::from_iter((0..6).map(line));
    score(&sandbox, &lines, "--coordinates pixels").exits(2).says("seems to be the true box, and `point`");
    score(&sandbox, &lines, "--coordinates pixels --point point").exits(0);
    assert_eq!(leaderboard(&sandbox)["correct"], "1");
}

#[test]
fn what_python_writes_for_one_answer_or_none_changes_no_verdict() {
    let sandbox = with_corpus();
    let line = |n: usize| {
        let x = 110 + 300 * n;
        json!({"id": format!("c{n}"), "raw_response": [format!("({x}, 80)")], "pred": [x, 80]})
    };
    score(&sandbox, &Vec::from_iter((0..6).map(line)), "").exits(0);
    assert_eq!(leaderboard(&sandbox)["correct"], "6");
    let score_csv = |column: &str, hit: &str, other: &str, flags: &str| {
        let rest: String = (1..6).map(|n| format!("c{n},{other}\n")).collect();
        sandbox.write("p.csv", format!("id,{column}\nc0,\"{hit}\"\n{rest}"));
        sandbox.bench(&format!("score --corpus corpus --predictions p.csv --name mine --no-report {flags}"))
    };
    let counts = || ["correct", "retained"].map(|column| leaderboard(&sandbox)[column].clone());
    score_csv("pred", "[110, 80]", "None", "").exits(0);
    assert_eq!(counts(), ["1", "6"]);
    score_csv("response", "(110, 80)", "NaN", "--coordinates pixels").exits(3);
    assert_eq!(counts(), ["1", "1"]);
}
