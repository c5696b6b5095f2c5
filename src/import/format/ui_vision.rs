//! UI-Vision's element grounding, whose three splits weigh alike.

use anyhow::{Context, Result};

use super::benchmark::{Benchmark, OnHub, read_box};
use super::{Format, Reading};
use crate::error::hinted;
use crate::files::stem;
use crate::import::draft::Sheet;
use crate::import::outline::BoxForm;
use crate::import::rows::Table;

const SPLIT: &str = "split";
const SPLITS: [&str; 3] = ["basic", "functional", "spatial"];

const BENCHMARK: Benchmark = Benchmark {
    title: "UI-Vision",
    source: "https://huggingface.co/datasets/ServiceNow/ui-vision",
    licence: "MIT",
    credit: "Nayak et al., UI-Vision (2025)",
    form: BoxForm::Xyxy,
    cases: 5479,
    tags: &[&["platform"], &["category"], &["element_type", "ui_type"]],
    mean_over: Some(SPLIT),
    negative_point_is_absent: false,
    archive: None,
    hub: Some(OnHub {
        repository: "ServiceNow/ui-vision",
        prefixes: &["annotations/element_grounding/", "images/element_grounding/"],
    }),
};

pub const FORMAT: Format = Format {
    name: "ui-vision",
    help: None,
    benchmark: Some(BENCHMARK),
    is_annotation: |name| name.starts_with("element_grounding_") && name.ends_with(".json"),
    side_files: &[],
    read,
};

fn read(table: &Table, _: &mut Reading) -> Result<Sheet> {
    let target = BENCHMARK.require(table, &["bbox"])?;
    let split_in = |name: &str| SPLITS.into_iter().find(|split| name.to_lowercase().contains(split));
    let (of_file, column) = (split_in(&stem(&table.file)), table.find(&[SPLIT]));
    if of_file.is_none() && column.is_none() {
        return Err(hinted(
            format!("the name of {} does not say which split of UI-Vision it holds", table.file),
            "keep the authors' names, such as element_grounding_basic.json",
        ));
    }
    BENCHMARK.read(table, |row, mark, case| {
        let split = row.text(column).and_then(|written| split_in(&written)).or(of_file);
        let split = split.context("its split is not basic, functional or spatial")?;
        case.tags.insert(SPLIT.into(), split.into());
        read_box(row, target, mark)
    })
}
