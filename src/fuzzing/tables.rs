//! Tables: their cells, and the corpora that are imported from them.

use std::path::Path;

use serde_json::Value;

use super::text::copies;
use super::{Parser, Scratch, seeds, two};
use crate::corpus::Corpus;
use crate::import;
use crate::import::rows::{self, Table};
use crate::text;

pub(super) const PARSERS: &[Parser] = &[
    Parser {
        check: cells,
        seeds: || IMPORTS.iter().filter_map(|seed| Some(seed.split_once('\n')?.1.into())).collect(),
    },
    Parser { check: imported, seeds: || seeds::written(IMPORTS) },
    Parser { check: parquet, seeds: || seeds::written(&["", "\x01\x01\x01"]) },
];

/// The arguments, and then the table.
const IMPORTS: &[&str] = &[
    "table --box-units pixels\nTitle\nId;Image;Instruction;x1;y1;x2;y2;Kind\n1;a.png;\"Save\nit\";1,5;20px;1.030,5;400;icon\n",
    "table --box-form cxcywh\nimage,query,bbox,img_size\nb.png,Open,\"[0.5, 0.5, 0.1, 0.1]\",1920x1080\n",
    "table --box-form yxyx --box-units grid\nimage\tdefect\tbox\na.png\tLow contrast\t(1; 2; 30; 40)\na.png\tnone\t-\n",
    "table\n{\"image\": \"a.png\", \"instruction\": \"a\", \"present\": true, \"tags\": {\"b\": [\"c\"]}}\n",
    "table --box-units percent\n[{\"image\": \"a.png\", \"track\": \"grounding\", \"prompt\": \"a\", \"polygon\": [[1, 1], [9, 1], [5, 9]]}]",
    "screenspot\n[{\"img_filename\": \"a.png\", \"bbox\": [1, 2, 30, 40], \"instruction\": \"a\", \"data_source\": \"ios\"}]",
    "osworld-g\n[{\"id\": \"a\", \"image_path\": \"a.png\", \"instruction\": \"a\", \"box_type\": \"polygon\", \"box_coordinates\": [1, 1, 90, 1, 50, 90]}]",
];

fn read(path: &Path) -> Option<Table> {
    let table = rows::read(path, &["id", "image", "instruction"], &mut |_, _, _| Ok(Value::Null)).ok()?;
    let mark = table.decimal_mark(&Vec::from_iter(table.columns().map(|(column, _)| column)));
    for (row, (column, _)) in
        table.rows.iter().flat_map(|row| table.columns().map(move |column| (row, column)))
    {
        let numbers = [
            Vec::from_iter(row.number(column, mark).unwrap_or_default()),
            row.list(column, mark).unwrap_or_default(),
            row.numbers::<4>(&[column], mark).unwrap_or_default().map(Vec::from).unwrap_or_default(),
        ];
        assert!(numbers.iter().flatten().all(|number| number.is_finite()), "{numbers:?}");
        assert!(row.flag(column).unwrap_or_default().is_none() || row.text(column).is_some());
    }
    Some(table)
}

fn cells(input: &[u8]) -> Option<()> {
    let scratch = Scratch::new();
    let table = format!("{:?}", read(&scratch.write("table", input))?);
    let copy = &copies(&text::decode(input).ok()?)[input.len() % 3];
    assert_eq!(read(&scratch.write("table", copy)).map(|copy| format!("{copy:?}")), Some(table));
    Some(())
}

/// The input is the damage to a real file: three bytes for each place and its new value.
fn parquet(input: &[u8]) -> Option<()> {
    let mut file = std::fs::read(seeds::checkout("tests/fixtures/format-1/run/cases.parquet")).unwrap();
    for &[low, high, byte] in input.as_chunks().0 {
        let place = usize::from(u16::from_le_bytes([low, high])) % file.len();
        file[place] = byte;
    }
    read(&Scratch::new().write("table", file)).map(drop)
}

pub fn imported(input: &[u8]) -> Option<()> {
    let (arguments, table) = two(input)?;
    // A table may name any file as its image, and the fuzzer is to stay in its own folder.
    if table.contains(['/', '\\']) || table.contains("..") || arguments.contains("--images") {
        return None;
    }
    let scratch = Scratch::new();
    let (table, sizes) =
        (scratch.write("a/b/table", table), scratch.write("sizes", r#"{"a.png": [1920, 1080]}"#));
    let out = scratch.path("out");
    let mut words = arguments.split(' ');
    let fixed = [
        "bench",
        "import",
        words.next()?,
        table.to_str()?,
        "--out",
        out.to_str()?,
        "--sizes",
        sizes.to_str()?,
    ];
    let job = crate::cli::parse(fixed.into_iter().chain(words))?.filter(|job| job.paths.len() == 1)?;
    let made = import::import(&job, &|_, _| ()).ok()?;
    assert_eq!(Corpus::open(&out).unwrap().cases.len(), made.cases);
    Some(())
}
