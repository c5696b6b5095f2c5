//! A JSON array of objects, and JSON Lines.

use anyhow::Result;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::Table;
use crate::corpus::check_case_count;
use crate::error::hinted;
use crate::text;

pub fn read_lines(text: &str, table: &mut Table) -> Result<()> {
    let file = table.file.clone();
    check_case_count(&file, text::filled_lines(text).count())?;
    for line in text::json_lines::<Map<String, Value>>(&file, text) {
        let (number, object) = line?;
        table.push_object(format!("{file}:{number}"), object)?;
    }
    Ok(())
}

pub fn read_array(text: &str, table: &mut Table) -> Result<()> {
    let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(text) else {
        // Reading it again gives the error its line and hint.
        return text::json::<Vec<Value>>(&table.file, text).map(drop);
    };
    check_case_count(&table.file, items.len())?;
    let (mut line, mut counted) = (1, 0);
    for (number, item) in (1..).zip(items) {
        let start = item.get().as_ptr().addr() - text.as_ptr().addr();
        line += text[counted..start].matches('\n').count();
        counted = start;
        let place = format!("{}:{line} (row {number})", table.file);
        let object = serde_json::from_str(item.get()).or_else(|_| {
            text::json::<Vec<Value>>(&table.file, text)?;
            Err(hinted(format!("{place} is not an object"), "write each row as a JSON object"))
        })?;
        table.push_object(place, object)?;
    }
    Ok(())
}
