//! The benchmarks in their authors' forms, and what an import does to its folder.

use serde_json::{Value, json};

use super::{cases, with_screens};
use crate::support::{Sandbox, closed_origin};

fn pro_row(id: &str, image: &str, bbox: [i32; 4]) -> Value {
    json!({
        "id": id, "img_filename": image, "bbox": bbox, "img_size": [200, 100], "instruction": "Save",
        "application": "word", "platform": "macos", "ui_type": "icon", "group": "Office",
    })
}

fn write_rows(sandbox: &Sandbox, path: &str, rows: &[Value]) {
    let lines: Vec<String> = rows.iter().map(Value::to_string).collect();
    sandbox.write(path, format!("[\n{}\n]", lines.join(",\n")));
}

#[test]
fn a_download_of_screenspot_pro_is_found_and_credited() {
    let sandbox = with_screens(&["pro/images/word/a.png", "pro/images/excel/a.png"]);
    write_rows(&sandbox, "pro/annotations/word.json", &[pro_row("word_0", "word/a.png", [20, 10, 40, 30])]);
    write_rows(&sandbox, "pro/annotations/excel.json", &[pro_row("excel_0", "excel/a.png", [0, 0, 201, 9])]);
    sandbox
        .bench("import screenspot-pro pro --out out")
        .exits(0)
        .says("2 cases on 2 screens")
        .says("2/2 images")
        .says("overhangs its image, and is kept: excel_0 (1 px)")
        .says("ScreenSpot-Pro has 1581 cases");
    let cases = cases(&sandbox);
    assert_eq!(cases[0]["box"], json!([0.0, 0.0, 1005.0, 90.0]));
    assert_eq!(cases[1]["box"], json!([100.0, 100.0, 200.0, 300.0]));
    assert_eq!(cases[1]["tags"]["group"], "Office");
    let manifest = sandbox.json("out/corpus.json");
    assert_eq!(manifest["licence"], "MIT");
    assert!(manifest["credit"].as_str().unwrap().contains("Li et al."));
}

#[test]
fn screenspot_has_sizes_for_boxes_and_its_platform_in_the_file_name() {
    let sandbox = Sandbox::new();
    let row =
        json!({"img_filename": "a.png", "bbox": [20, 10, 40, 30], "instruction": "x", "data_type": "text"});
    write_rows(&sandbox, "screenspot_web_v2.json", &[row]);
    sandbox.bench("import screenspot-v2 . --out out").exits(2).says("--images").says("--sizes");
    sandbox.write("sizes.json", r#"{"a.png": [200, 100]}"#);
    sandbox.bench("import screenspot-v2 . --sizes sizes.json --out out").exits(0).says("no image was found");
    let case = &cases(&sandbox)[0];
    assert_eq!(case["id"], "screenspot_web_v2_0");
    assert_eq!(case["box"], json!([100.0, 100.0, 300.0, 400.0]));
    assert_eq!(case["tags"], json!({"platform": "web", "data_type": "text"}));
}

#[test]
fn a_copy_in_another_form_is_not_read_as_the_authors_form() {
    let sandbox = with_screens(&["a.png"]);
    let row = json!({"img_filename": "a.png", "bbox": [150, 10, 170, 30], "instruction": "x"});
    write_rows(&sandbox, "copy.json", &vec![row; 6]);
    sandbox.bench("import screenspot copy.json --skip-faulty --out out").exits(2).says("add --box-form");
    sandbox.bench("import screenspot copy.json --box-form xyxy --out out").exits(0);
    assert_eq!(cases(&sandbox)[0]["box"], json!([750.0, 100.0, 850.0, 300.0]));
}

#[test]
fn osworld_g_keeps_polygons_refusals_and_overlapping_groups() {
    let sandbox = with_screens(&["benchmark/images/a.png"]);
    let row = |id: &str, kind: &str, numbers: &[i32]| {
        json!({
            "id": id, "image_path": "a.png", "image_size": [200, 100], "instruction": "x",
            "box_type": kind, "box_coordinates": numbers, "GUI_types": ["Icon", "Button"],
        })
    };
    let rows = [
        row("box", "bbox", &[20, 10, 40, 30]),
        row("polygon", "polygon", &[20, 10, 40, 10, 30, 50]),
        row("refusal", "refusal", &[0, 0, 0, 0]),
        row("bounds", "polygon", &[20, 10, 40, 30]),
    ];
    write_rows(&sandbox, "benchmark/OSWorld-G.json", &rows);
    write_rows(&sandbox, "benchmark/OSWorld-G_refined.json", &rows);
    let groups = json!({"classified": {"layout": [{"id": "box"}], "text": [{"id": "box"}]}});
    sandbox.write("benchmark/classification_result.json", groups.to_string());
    sandbox
        .bench("import osworld-g . --out out")
        .exits(0)
        .says("OSWorld-G_refined.json")
        .says("polygon: bounds");
    let cases = cases(&sandbox);
    assert_eq!(cases[0]["box"], json!([100.0, 100.0, 300.0, 400.0]));
    assert_eq!(
        cases[0]["tags"],
        json!({"box_type": "bbox", "capability": "layout|text", "gui_types": "Icon|Button"})
    );
    assert_eq!(cases[1]["polygon"], json!([[100.0, 100.0], [200.0, 100.0], [150.0, 500.0]]));
    assert!(cases[2].get("box").is_none() && cases[2].get("polygon").is_none());
    assert_eq!(cases[3]["box"], json!([100.0, 100.0, 200.0, 300.0]));
    assert_eq!(sandbox.json("out/corpus.json")["negative_point_is_absent"], true);
}

#[test]
fn faults_are_listed_together_and_skipped_only_by_a_flag() {
    let sandbox = with_screens(&["images/a.png", "images/b.png", "private.png"]);
    let mut resized = pro_row("resized", "b.png", [1, 1, 9, 9]);
    resized["img_size"] = json!([400, 200]);
    let rows = [
        pro_row("sound", "a.png", [1, 1, 9, 9]),
        pro_row("missing", "gone.png", [1, 1, 9, 9]),
        pro_row("inverted", "a.png", [9, 9, 1, 1]),
        pro_row("far", "a.png", [1, 1, 260, 9]),
        resized,
        pro_row("sound", "a.png", [1, 1, 9, 9]),
        pro_row("outside", "../private.png", [1, 1, 9, 9]),
    ];
    write_rows(&sandbox, "a.json", &rows);
    sandbox
        .bench("import screenspot-pro a.json --images images --out new/out")
        .exits(2)
        .says("a.json:3 (row 2): `missing`: the image images/gone.png is missing")
        .says("a.json:4 (row 3): `inverted`: the box [9, 9, 1, 1] is inside out")
        .says("a.json:5 (row 4): `far`: the box [1, 1, 260, 9] reaches far outside")
        .says("a.json:6 (row 5): `resized`: its size is given as 400×200, and the image is 200×100")
        .says("a.json:7 (row 6): `sound`: the id is repeated from a.json:2")
        .says("`outside`: the image `../private.png` lies outside")
        .says("--skip-faulty");
    assert!(!sandbox.path("new").exists());
    sandbox
        .bench("import screenspot-pro a.json --skip-faulty --out out")
        .exits(0)
        .says("Skipped 6 faulty rows");
    assert_eq!(cases(&sandbox).len(), 1);
    assert_eq!(sandbox.json("out/corpus.json")["skipped"].as_array().unwrap().len(), 6);
    assert_eq!(sandbox.path("out/screens").read_dir().unwrap().count(), 1);
}

#[test]
fn a_part_of_a_download_is_a_corpus_that_runs_under_another_name() {
    let sandbox = with_screens(&["images/a.png"]);
    write_rows(&sandbox, "a.json", &[pro_row("here", "a.png", [1, 1, 9, 9])]);
    write_rows(&sandbox, "b.json", &[pro_row("not fetched", "b.png", [1, 1, 9, 9])]);
    sandbox
        .bench("import screenspot-pro b.json a.json --skip-faulty --out out")
        .exits(0)
        .says("Imported ScreenSpot-Pro (1 of 1581 cases): 1 case on 1 screen");
}

#[test]
fn only_an_earlier_import_is_replaced_and_no_edit_is_lost() {
    let sandbox = with_screens(&["a.png"]);
    write_rows(&sandbox, "a.json", &[pro_row("one", "a.png", [1, 1, 9, 9])]);
    sandbox.write("mine/notes.txt", "mine");
    sandbox.bench("import screenspot-pro a.json --out mine").exits(2).says("did not write");
    assert_eq!(sandbox.path("mine").read_dir().unwrap().count(), 1);

    let import =
        &format!("import screenspot-pro a.json --out out --model m --base-url {}/v1", closed_origin());
    sandbox.bench(import).exits(0).says("bench run --edition out");
    let corrected = sandbox.read("out/cases.jsonl").replace("Save", "Save as");
    sandbox.write("out/cases.jsonl", &corrected);
    sandbox.write("out/edition.toml", "# mine");
    sandbox.bench(import).exits(0).says("were different, and are saved").says("left as it is");
    sandbox.write("out/cases.jsonl", corrected.replace("Save as", "Keep"));
    sandbox.bench(import).exits(0).says("cases.earlier-2.jsonl");
    assert_eq!(sandbox.read("out/cases.earlier.jsonl"), corrected);
    assert_eq!(sandbox.read("out/edition.toml"), "# mine");

    write_rows(&sandbox, "a.json", &[pro_row("one", "a.png", [9, 9, 1, 1])]);
    sandbox.bench(import).exits(2);
    assert_eq!(cases(&sandbox)[0]["instruction"], "Save");
}

#[test]
fn an_import_that_cannot_be_moved_into_place_leaves_the_earlier_one() {
    let sandbox = with_screens(&["a.png", "b.png"]);
    write_rows(&sandbox, "a.json", &[pro_row("one", "a.png", [1, 1, 9, 9])]);
    write_rows(&sandbox, "b.json", &[pro_row("two", "b.png", [1, 1, 9, 9])]);
    sandbox.bench("import screenspot-pro a.json --out out").exits(0);
    let state =
        || (sandbox.read("out/corpus.json"), crate::support::files_under(&sandbox.path("out/screens")));
    let before = state();
    std::fs::remove_file(sandbox.path("out/cases.jsonl")).unwrap();
    sandbox.write("out/cases.jsonl/in-the-way", "");
    sandbox.bench("import screenspot-pro b.json --out out").exits(2).says("cannot write");
    assert_eq!(state(), before);

    std::fs::remove_dir_all(sandbox.path("out/cases.jsonl")).unwrap();
    sandbox.bench("import screenspot-pro b.json --out out").exits(0);
    assert_eq!(state().1, [sandbox.path("out/screens/b.png")]);
}

#[test]
fn what_a_killed_command_left_is_removed_and_what_one_is_writing_is_not() {
    let sandbox = with_screens(&["a.png"]);
    write_rows(&sandbox, "a.json", &[pro_row("one", "a.png", [1, 1, 9, 9])]);
    let locks = ["out/.bench-partial-killed/lock", "out/.bench-partial-working/lock"];
    locks.iter().for_each(|lock| sandbox.write(lock, ""));
    let held = std::fs::File::open(sandbox.path(locks[1])).unwrap();
    held.lock().unwrap();
    sandbox.bench("import screenspot-pro a.json --out out").exits(0);
    assert_eq!(locks.map(|lock| sandbox.path(lock).exists()), [false, true]);
}
