//! What benchmarks publish: their annotations, and the predictions of other programs.

use std::sync::LazyLock;

use serde_json::Value;

use super::tables::imported;
use super::text::copies;
use super::{Parser, Scratch, seeds};
use crate::corpus::Corpus;
use crate::predictions::{Answers, ColumnNames, File};
use crate::route::Read;
use crate::text;

pub(super) const PARSERS: &[Parser] = &[
    Parser { check: imported, seeds: annotation_seeds },
    Parser { check: predictions, seeds: prediction_seeds },
];

/// The format, and then the file.
const ANNOTATIONS: &[&str] = &[
    "ui-vision\n[{\"image_path\": \"a.png\", \"prompt_to_evaluate\": \"a\", \"bbox\": [1, 2, 30, 40], \"image_size\": [1920, 1080], \"split\": \"basic\", \"platform\": \"b\"}]",
    "mmbench-gui\n[{\"index\": 0, \"image_path\": \"a.png\", \"instruction\": \"a\", \"bbox\": [0.1, 0.2, 0.3, 0.4], \"grounding_type\": \"basic\"}]",
    "osworld-g-refined\n[{\"id\": \"a\", \"img_filename\": \"a.png\", \"instruction\": \"a\", \"application\": \"osworld-g\", \"bbox\": [1, 1, 90, 1, 50, 90]}, {\"id\": \"b\", \"img_filename\": \"a.png\", \"instruction\": \"b\", \"bbox\": [0, 0, 0, 0]}]",
    "screenspot-pro\n[{\"id\": \"a\", \"img_filename\": \"a.png\", \"instruction\": \"a\", \"bbox\": [1, 2, 30, 40], \"img_size\": [1920, 1080], \"ui_type\": \"icon\", \"group\": \"b\", \"application\": \"c\"}]",
];

/// On the cases of the fixture, whose screens are 64×40.
const PREDICTIONS: &[&str] = &[
    r#"{"id": "box", "text": "(1, 2)", "cost_usd": 0.001, "latency_s": 2}"#,
    r#"{"id": "polygon", "point": {"x": 1, "y": 2}, "box": [1, 2, 3, 4]}"#,
    r#"{"id": "box", "first": [1, 2], "crop": [0, 0, 9, 9], "second": [3, 4], "repeat": 2}"#,
    "id;x;y;cost_usd\nbox;1,5;2;0,01\nnot-there;;;\n",
    r#"{"details": [{"img_path": "/a/clean.png", "prompt_to_evaluate": "the blue button", "bbox": [6, 8, 20, 17], "pred": [10, 12], "raw_response": "(156, 300)"}]}"#,
    r#"[{"id": 0, "instruction": "the corner", "pred": [0.9, 0.95]}, {"id": 1, "instruction": "the blue shape", "pred": null}]"#,
    r#"{"question_id": "box", "responses": ["(1, 2)", null, "no"], "preds": [[1, 2], null, [3, 4]]}"#,
    r#"{"image": "C:\\a\\clean.png", "gt_bbox": [6, 8, 14, 9], "pred_bbox": [1, 2, 3, 4], "sample": "b"}"#,
    "case,model_output,epoch\npresent,\"{\"\"found\"\": true}\",2\npresent,no,1\n",
];

fn annotation_seeds() -> Vec<String> {
    let mut all = seeds::written(ANNOTATIONS);
    for format in ["screenspot-v2", "screenspot-pro", "osworld-g", "ui-vision", "mmbench-gui"] {
        let files = seeds::reference(&format!("datasets/{format}"), ".json");
        let tables = files.iter().filter_map(|file| serde_json::from_str::<Vec<Value>>(file).ok());
        let beginning = |rows: Vec<Value>| Value::from_iter(rows.into_iter().take(2)).to_string();
        all.extend(tables.map(|rows| format!("{format}\n{}", beginning(rows).replace('/', "-"))));
    }
    all
}

fn prediction_seeds() -> Vec<String> {
    [seeds::written(PREDICTIONS), seeds::lines(&seeds::reference("datasets", ".jsonl"), 1)].concat()
}

fn predictions(input: &[u8]) -> Option<()> {
    static CORPUS: LazyLock<Corpus> =
        LazyLock::new(|| Corpus::open(&seeds::checkout("tests/fixtures/format-1/corpus")).unwrap());
    let scratch = Scratch::new();
    let read = |contents: &[u8]| {
        let file = File::read(&scratch.write("answers", contents), &ColumnNames::default()).ok()?;
        Answers::of("answers", &file, &CORPUS, &Read::default(), false).ok()
    };
    let answers = read(input)?;
    for (id, samples) in &answers.by_case {
        assert!(
            CORPUS.cases.iter().any(|case| case.id == *id) && (1..=answers.repeats).contains(&samples.len())
        );
        for answer in samples.iter().flatten() {
            assert!(answer.latency_s.is_none_or(|seconds| seconds.is_finite() && seconds >= 0.0));
            assert!(answer.cost.is_none_or(|cost| cost.to_f64() >= 0.0));
        }
    }
    let copy = &copies(&text::decode(input).ok()?)[input.len() % 3];
    assert_eq!(read(copy).map(|copy| copy.by_case), Some(answers.by_case));
    Some(())
}
