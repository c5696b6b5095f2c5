//! Keeps `docs/schemas` equal to what the types generate. `BENCH_WRITE_SCHEMAS=1` rewrites it.

use std::path::Path;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde_json::json;

use crate::{browsing, capture, corpus, edition, journal, summary};

/// For files that people may write, in which a key with a default can be left out.
fn as_read<T: JsonSchema>() -> Schema {
    let mut schema = SchemaSettings::default().into_generator().into_root_schema_for::<T>();
    // Money is read in more forms than it is written, which a derived schema cannot know.
    if let Some(usd) = schema.pointer_mut("/$defs/Usd") {
        usd["type"] = json!(["number", "string"]);
        usd["minimum"] = json!(0);
    }
    if let Some(prices) = schema.pointer_mut("/$defs/Prices") {
        let (description, one) = (prices["description"].take(), prices["items"].take());
        *prices = json!({ "description": description, "anyOf": [one, { "type": "array", "items": one }] });
    }
    // Nor does it list an alias.
    if let Some(keys) = schema.pointer_mut("/$defs/Price/properties") {
        keys["date"] = keys["as_of"].clone();
    }
    schema
}

fn as_written<T: JsonSchema>() -> Schema {
    SchemaSettings::default().for_serialize().into_generator().into_root_schema_for::<T>()
}

#[test]
fn the_published_schemas_are_those_of_the_code() {
    for (name, schema) in [
        ("edition", as_read::<edition::EditionFile>()),
        ("routes", as_read::<edition::RoutesFile>()),
        ("policy", as_read::<browsing::Policy>()),
        ("tasks", as_read::<corpus::tasks_file::TasksFile>()),
        ("steps", as_read::<capture::live::Steps>()),
        ("scenes", as_read::<capture::Scenes>()),
        ("review", as_read::<capture::review::Review>()),
        ("corpus", as_read::<corpus::Manifest>()),
        ("cases", as_read::<crate::track::Case>()),
        ("run", as_read::<journal::RunInfo>()),
        ("plan", as_written::<journal::PlannedCase>()),
        ("attempts", as_written::<journal::Entry<'_>>()),
        ("summary", as_written::<summary::Summary>()),
    ] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("docs/schemas/{name}.schema.json"));
        if std::env::var_os("BENCH_WRITE_SCHEMAS").is_some() {
            crate::files::write_json(&path, &schema).unwrap();
        }
        let published: Schema = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        assert!(published == schema, "{name} differs: run this test with BENCH_WRITE_SCHEMAS=1");
    }
}
