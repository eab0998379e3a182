//! The JSON Schema of `harness.toml`, for editors. `docs/schemas/harness.toml.json` is generated from it.

use serde_json::{Value, json};

use super::Pipeline;
use super::file::File;

/// `rules` has the id of each rule whose level can be changed, and what it covers.
pub fn schema<'a>(rules: impl Iterator<Item = (&'a str, &'a str)>) -> Value {
    let settings = schemars::generate::SchemaSettings::draft2020_12()
        .with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<File>().to_value();
    schema["title"] = json!(super::FILE_NAME);
    let level = json!({"enum": ["off", "note", "ask", "deny", "allow", "warn"]});
    schema["properties"]["rules"]["additionalProperties"] = level.clone();
    for (id, covers) in rules {
        schema["properties"]["rules"]["properties"][id] =
            json!({"description": covers, "enum": level["enum"]});
    }
    for (key, field) in Pipeline::default().schemas() {
        let slot = key.split('.').fold(&mut schema, |table, name| {
            table["type"] = json!("object");
            &mut table["properties"][name]
        });
        *slot = field;
    }
    close_tables(&mut schema);
    schema
}

/// An unknown key is reported, and TOML has no null.
fn close_tables(schema: &mut Value) {
    let Some(fields) = schema.as_object_mut() else { return };
    if fields.contains_key("properties") {
        fields.entry("additionalProperties").or_insert(json!(false));
    }
    if let Some(kind) = fields.get("type").and_then(|kinds| kinds.get(0)).cloned() {
        fields.insert("type".to_owned(), kind);
    }
    fields.retain(|key, value| key != "default" || !(value.is_null() || value.is_object()));
    fields.values_mut().for_each(close_tables);
}
