//! OSWorld-G, whose targets are boxes, polygons, or not there, and the same with refined instructions.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use super::benchmark::{Benchmark, read_box};
use super::pro_layout::Targets;
use super::{Format, Reading};
use crate::files::stem;
use crate::import::draft::Sheet;
use crate::import::outline::{BoxForm, Outline};
use crate::import::rows::Table;
use crate::text;
use crate::track::Case;

/// The groups of the paper's table are in this file, beside the annotations.
const CAPABILITIES_FILE: &str = "classification_result.json";

const BENCHMARK: Benchmark = Benchmark {
    title: "OSWorld-G",
    source: "https://github.com/xlang-ai/OSWorld-G",
    licence: "Apache-2.0",
    credit: "Xie et al., OSWorld-G (2025)",
    form: BoxForm::Xywh,
    cases: 564,
    tags: &[&["box_type"], &["gui_types", "ui_type"]],
    mean_over: None,
    negative_point_is_absent: true,
    archive: None,
    // The hub's copy has no refusals, and bounding boxes in place of polygons.
    hub: None,
};

const BENCHMARK_REFINED: Benchmark = Benchmark { title: "OSWorld-G refined", ..BENCHMARK };

pub const FORMAT: Format = Format {
    name: "osworld-g",
    help: None,
    benchmark: Some(BENCHMARK),
    // The refined instructions beside it have the same ids.
    is_annotation: |name| matches!(name, "osworld-g.json" | "osworld-g_sspro_format.json"),
    side_files: &[CAPABILITIES_FILE],
    read,
};

pub const REFINED: Format = Format {
    name: "osworld-g-refined",
    benchmark: Some(BENCHMARK_REFINED),
    is_annotation: |name| matches!(name, "osworld-g_refined.json" | "osworld-g_refined_sspro_format.json"),
    ..FORMAT
};

fn read(table: &Table, reading: &mut Reading) -> Result<Sheet> {
    // Only a file's name tells the two sets of instructions apart.
    let name = stem(&table.file).to_lowercase();
    if name.starts_with("osworld-g") && name.contains("refined") {
        reading.benchmark = Some(&BENCHMARK_REFINED);
    } else if matches!(&*name, "osworld-g" | "osworld-g_sspro_format") {
        reading.benchmark = Some(&BENCHMARK);
    }
    let capabilities = capabilities(Path::new(&table.file))?;
    let tag = |case: &mut Case| {
        case.tags.extend(capabilities.get(&case.id).map(|groups| ("capability".into(), groups.join("|"))));
    };
    let is_converted = table.rows[0].text(table.find(&["application"])).as_deref() == Some("osworld-g");
    if let Some(column) = table.find(&["bbox"]).filter(|_| is_converted) {
        let targets = Targets::new(table, column, reading.warnings);
        let sheet = BENCHMARK.read(table, |row, mark, case| {
            tag(case);
            let outline = targets.read(row, mark)?;
            let kind = match outline {
                None => "refusal",
                Some(Outline::Polygon(_)) => "polygon",
                Some(_) => "bbox",
            };
            case.tags.insert("box_type".into(), kind.into());
            Ok(outline)
        })?;
        return Ok(Sheet { stated_form: Some(BoxForm::Xyxy), ..sheet });
    }
    let (target, kind) =
        (BENCHMARK.require(table, &["box_coordinates"])?, BENCHMARK.require(table, &["box_type"])?);
    BENCHMARK.read(table, |row, mark, case| {
        tag(case);
        let kind = row.text(kind).context("it has no `box_type`")?;
        match kind.to_lowercase().as_str() {
            "bbox" => read_box(row, target, mark),
            "polygon" => match row.list(target, mark).context("the polygon")?[..] {
                [left, top, right, bottom] => {
                    let remark = "this copy has a bounding box in place of the authors' polygon";
                    reading.warnings.add(remark, &case.id);
                    Ok(Some(Outline::Corners([left, top, right, bottom])))
                }
                ref numbers => Outline::polygon(numbers).map(Some),
            },
            "refusal" => Ok(None),
            _ => bail!("its `box_type` is `{}`, not bbox, polygon or refusal", text::excerpt(&kind, 40)),
        }
    })
}

/// The groups of each case, which overlap.
fn capabilities(annotations: &Path) -> Result<BTreeMap<String, Vec<String>>> {
    #[derive(Deserialize)]
    struct Classification {
        classified: BTreeMap<String, Vec<Member>>,
    }
    #[derive(Deserialize)]
    struct Member {
        id: String,
    }
    let file = annotations.with_file_name(CAPABILITIES_FILE);
    let mut groups: BTreeMap<String, Vec<String>> = BTreeMap::new();
    if file.exists() {
        for (group, members) in text::json::<Classification>(file.display(), &text::read(&file)?)?.classified
        {
            members.into_iter().for_each(|member| groups.entry(member.id).or_default().push(group.clone()));
        }
    }
    Ok(groups)
}
