//! UI-Vision, MMBench-GUI, other sets in ScreenSpot-Pro's layout, and several benchmarks at once.

use serde_json::{Value, json};

use super::{cases, with_screens};
use crate::support::{Sandbox, closed_origin, reference};

fn converted(id: &str, bbox: Value, instruction: &str) -> Value {
    json!({
        "id": id, "img_filename": "a.png", "img_size": [200, 100], "bbox": bbox, "instruction": instruction,
        "application": "app", "platform": "linux", "ui_type": "icon", "group": "Dev",
    })
}

/// The first row of the summary, after these points on the grid are scored.
fn score(sandbox: &Sandbox, corpus: &str, points: &[(&str, [i32; 2])]) -> Value {
    let lines = points.iter().map(|(id, point)| format!("{}\n", json!({"id": id, "point": point})));
    sandbox.write("answers.jsonl", lines.collect::<String>());
    sandbox.bench(&format!("score --corpus {corpus} --predictions answers.jsonl --name run")).exits(0);
    sandbox.json("results/run/summary.json")["rows"][0].clone()
}

#[test]
fn another_set_in_screenspot_pros_layout_keeps_its_name_and_every_row() {
    let sandbox = Sandbox::new();
    let rows = json!([
        converted("box", json!([20, 10, 40, 30]), "Save"),
        converted("polygon", json!([20, 10, 40, 10, 30, 50]), "Save"),
        converted("absent", json!([0, 0, 0, 0]), "Save"),
        converted("dot", json!([50, 50, 50, 50]), "Save"),
        converted("blank", json!([20, 10, 40, 30]), ""),
    ]);
    sandbox.write("Venus.json", rows.to_string());
    sandbox
        .bench("import screenspot-pro Venus.json --out out")
        .exits(0)
        .says("Imported Venus: 5 cases")
        .says("smaller than a pixel, and is kept: dot")
        .says("is empty, and is kept: blank");
    let (manifest, kept) = (sandbox.json("out/corpus.json"), cases(&sandbox));
    assert!(["credit", "licence", "source"].iter().all(|key| manifest.get(key).is_none()));
    assert_eq!(kept[1]["polygon"], json!([[100.0, 100.0], [200.0, 100.0], [150.0, 500.0]]));
    assert_eq!(kept[0]["tags"]["file"], "Venus");
    let inside = [150, 200];
    let points =
        [("box", inside), ("polygon", inside), ("absent", [-1, -1]), ("dot", inside), ("blank", inside)];
    let row = score(&sandbox, "out", &points);
    assert_eq!((&row["correct"], &row["planned"], row.get("headline")), (&json!(4), &json!(5), None));

    let table = "import table Venus.json --polygon bbox --box-form xyxy --box-units pixels --out out";
    sandbox.bench(table).exits(2).says("3 faulty rows").says("--keep-degenerate");
    sandbox.bench(&format!("{table} --keep-degenerate")).exits(0).says("5 cases");
    assert_eq!(cases(&sandbox)[1]["polygon"], kept[1]["polygon"]);
    assert_eq!(cases(&sandbox)[0]["box"], kept[0]["box"]);
}

#[test]
fn several_benchmarks_come_from_one_folder_each_with_its_own_headline() {
    let sandbox = with_screens(&[
        "data/UI_Vision/images/element_grounding/a.png",
        "data/OSWorld-G/benchmark/images/a.png",
    ]);
    let row = json!({
        "image_path": "element_grounding/a.png", "image_size": [200, 100], "prompt_to_evaluate": "Save",
        "bbox": [20, 10, 40, 30], "platform": "Krita", "category": "Button", "element_type": "icon",
    });
    for (split, count) in [("basic", 1), ("functional", 1), ("spatial", 4)] {
        let file = format!("data/UI_Vision/annotations/element_grounding/element_grounding_{split}.json");
        sandbox.write(&file, json!(vec![&row; count]).to_string());
    }
    for (file, instruction) in [("OSWorld-G", "Save"), ("OSWorld-G_refined", "Click the disk")] {
        let row = json!({"id": "a-0", "image_path": "a.png", "instruction": instruction, "box_type": "bbox", "box_coordinates": [1, 1, 9, 9]});
        sandbox.write(&format!("data/OSWorld-G/benchmark/{file}.json"), json!([row]).to_string());
    }
    sandbox.bench("import ui-vision,mmbench-gui data --out all").exits(2).says("folder named mmbench-gui");
    assert!(!sandbox.path("all").exists());
    sandbox
        .bench(&format!(
            "import ui-vision,osworld-g,osworld-g-refined data --out all --model m --base-url {}/v1",
            closed_origin()
        ))
        .exits(0)
        .says("Imported UI-Vision (6 of 5479 cases): 6 cases on 1 screen")
        .says("Imported OSWorld-G refined (1 of 564 cases)");
    assert_eq!(sandbox.json_lines("all/osworld-g-refined/cases.jsonl")[0]["instruction"], "Click the disk");
    let edition = sandbox.read("all/edition.toml");
    assert!(
        edition.contains("[corpora]\nui-vision = \"ui-vision\"\nosworld-g = \"osworld-g\"\n"),
        "{edition}"
    );

    let ids = ["basic_0", "functional_0", "spatial_0", "spatial_1", "spatial_2", "spatial_3"];
    let ids = ids.map(|id| format!("element_grounding_{id}"));
    let points: Vec<_> =
        (0..).zip(&ids).map(|(at, id)| (&**id, if at < 3 { [150, 200] } else { [9, 9] })).collect();
    let row = score(&sandbox, "all/ui-vision", &points);
    let figure = |key: &str| row["headline"][key].as_f64().unwrap();
    assert_eq!((figure("value"), &row["metrics"]["point_hit"]["value"]), (0.75, &json!(0.5)));
    assert!(figure("low") < 0.75 && 0.75 < figure("high"));
}

#[test]
#[ignore = "needs BENCH_REFERENCE_DATA"]
fn the_published_annotations_import_whole_without_their_screenshots() {
    let (sandbox, data) = (Sandbox::new(), reference("datasets"));
    let formats = "screenspot-pro,screenspot-v2,osworld-g,mmbench-gui,ui-vision";
    let made =
        sandbox.bench(&format!("import {formats} {} --out all --json", data.display())).exits(0).json();
    let facts = made["corpora"].as_array().unwrap().iter().map(|made| json!([made["name"], made["cases"]]));
    let expected = json!([
        ["ScreenSpot-Pro", 1581],
        ["ScreenSpot-v2", 1272],
        ["OSWorld-G", 564],
        ["MMBench-GUI L2", 3594],
        ["UI-Vision", 5479]
    ]);
    assert_eq!(facts.collect::<Value>(), expected);

    std::fs::copy(data.join("mmbench-gui/mai-ui-8b.jsonl"), sandbox.path("answers.jsonl")).unwrap();
    sandbox
        .bench("score --corpus all/mmbench-gui --predictions answers.jsonl --reader qwen --name run")
        .exits(0);
    let row = &sandbox.json("results/run/summary.json")["rows"][0];
    assert_eq!(row["correct"], 3190);
    let headline = f64::midpoint(1667.0 / 1787.0, 1523.0 / 1807.0);
    assert!((row["headline"]["value"].as_f64().unwrap() - headline).abs() < 1e-12);
}

#[test]
fn polygons_that_a_converter_shifted_are_put_back() {
    let sandbox = Sandbox::new();
    let row = |id: i32| {
        let mut row = converted(&id.to_string(), json!([20, 10, 60, 20, 30, 50]), "Save");
        row["application"] = json!("osworld-g");
        row
    };
    sandbox.write("OSWorld-G_refined_sspro_format.json", (0..10).map(row).collect::<Value>().to_string());
    sandbox.bench("import osworld-g-refined . --out out").exits(0).says("OSWorld-G refined").says("undone");
    assert_eq!(cases(&sandbox)[0]["polygon"], json!([[100.0, 100.0], [200.0, 100.0], [150.0, 500.0]]));
    assert_eq!(cases(&sandbox)[0]["tags"]["box_type"], "polygon");
}

#[test]
fn an_exported_corpus_imports_as_the_same_cases() {
    let sandbox = with_screens(&["a.png"]);
    let rows = [
        json!({"id": "box", "track": "grounding", "image": "a.png", "instruction": "Save", "bbox": [21, 10, 40, 30], "kind": "icon"}),
        json!({"id": "polygon", "track": "grounding", "image": "a.png", "instruction": "Pay", "polygon": [20, 10, 40, 10, 30, 50]}),
        json!({"id": "absent", "track": "presence", "image": "a.png", "instruction": "Help", "present": false}),
        json!({"id": "flaw", "track": "defect", "image": "a.png", "defect": "overlap", "bbox": [1, 1, 9, 9]}),
    ];
    sandbox.write("a.json", json!(rows).to_string());
    sandbox.bench("import table a.json --box-form xyxy --box-units pixels --credit Ada --out first").exits(0);
    sandbox.bench("corpus export first --out set").exits(0).says("4 cases");
    sandbox.bench("corpus export first --out set").exits(2).says("not empty");
    assert!(sandbox.read("set/README.md").contains("Credit: Ada"));
    sandbox.bench("import table set --box-units pixels --out out").exits(0);
    let plain = |corpus: &str| {
        let mut cases = sandbox.json_lines(&format!("{corpus}/cases.jsonl"));
        for case in &mut cases {
            case["screen"] =
                json!(std::fs::read(sandbox.path(corpus).join(case["screen"].as_str().unwrap())).unwrap());
            case["scene"] = Value::Null;
        }
        cases
    };
    assert_eq!(plain("out"), plain("first"));
}

#[test]
fn an_export_keeps_every_answer_where_tracks_share_a_key() {
    let sandbox = crate::support::Sandbox::new();
    sandbox.numbered_corpus(1);
    let cases = [
        json!({"id": "a", "track": "ready", "screen": "0000.png", "expected": true}),
        json!({"id": "b", "track": "reading", "screen": "0000.png", "instruction": "it", "expected": [["Oak"]]}),
    ];
    sandbox.write("corpus/cases.jsonl", format!("{}\n{}\n", cases[0], cases[1]));
    sandbox.bench("corpus export corpus --out set").exits(0);
    let files = crate::support::files_under(&sandbox.path("set"));
    let table = files.iter().find(|file| file.extension().is_some_and(|it| it == "parquet")).unwrap();
    let table = std::fs::File::open(sandbox.path("set").join(table)).unwrap();
    let rows = parquet::file::reader::SerializedFileReader::new(table).unwrap().into_iter();
    let rows = Vec::from_iter(rows.map(|row| row.unwrap().to_string()));
    assert!(rows[0].contains("expected: \"true\"") && rows[1].contains("Oak"), "{rows:?}");
}
