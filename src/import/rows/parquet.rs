//! Parquet, a row at a time, so that embedded pictures never pile up in memory.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use anyhow::Result;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::TreeBuilder;
use serde_json::{Map, Value};

use super::{OnBytes, Table, key};
use crate::corpus::check_case_count;
use crate::error::hinted;

pub fn read(path: &Path, table: &mut Table, on_bytes: OnBytes) -> Result<()> {
    let file = table.file.clone();
    let reader = guarded(&file, || SerializedFileReader::new(File::open(path)?))?;
    let metadata = reader.metadata().file_metadata();
    let total = usize::try_from(metadata.num_rows()).unwrap_or_default();
    check_case_count(&file, total)?;
    for index in 0..reader.num_row_groups() {
        let group = guarded(&file, || reader.get_row_group(index))?;
        let one_by_one = TreeBuilder::new().with_batch_size(1);
        let mut rows = guarded(&file, || one_by_one.as_iter(metadata.schema_descr_ptr(), &*group))?;
        while let Some(row) = guarded(&file, || rows.next().transpose())? {
            let object = object(&row, "", &mut |column, bytes, _| on_bytes(column, bytes, total))?;
            table.push_object(format!("{file} (row {})", table.rows.len() + 1), object)?;
        }
    }
    Ok(())
}

/// The record reader panics on some damaged files and on types that it lacks.
fn guarded<T>(file: &str, step: impl FnOnce() -> parquet::errors::Result<T>) -> Result<T> {
    let cause = match catch_unwind(AssertUnwindSafe(step)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "it is damaged, or has a column of an unusual type".into(),
    };
    Err(hinted(
        format!("cannot read {file}: {cause}"),
        "download it again, or save it with snappy, zstd or gzip compression",
    ))
}

fn object(row: &parquet::record::Row, parent: &str, on_bytes: OnBytes) -> Result<Map<String, Value>> {
    let convert = |(name, field): (&String, &Field)| {
        Ok((name.clone(), value(field, &key(&format!("{parent}_{name}")), on_bytes)?))
    };
    row.get_column_iter().map(convert).collect()
}

fn value(field: &Field, column: &str, on_bytes: OnBytes) -> Result<Value> {
    Ok(match field {
        Field::Null => Value::Null,
        Field::Bool(flag) => (*flag).into(),
        Field::Str(text) => text.as_str().into(),
        Field::Double(number) => (*number).into(),
        // By way of its shortest decimal, so that 0.1 stays 0.1.
        Field::Float(number) => number.to_string().parse::<f64>()?.into(),
        Field::Bytes(bytes) => on_bytes(column, bytes.data(), 0)?,
        Field::Group(row) => object(row, column, on_bytes)?.into(),
        Field::ListInternal(list) => {
            list.elements().iter().map(|item| value(item, column, on_bytes)).collect::<Result<_>>()?
        }
        // Whole numbers, decimals and dates read from their text like the cells of a CSV file.
        other => other.to_string().into(),
    })
}
