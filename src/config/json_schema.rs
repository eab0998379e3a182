//! The JSON Schema of `harness.toml`, for editors: `docs/schemas/harness.toml.json`.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::file::{FILE_NAME, File};

/// Generates the schema. `rules` has the id of each adjustable rule, and what it covers.
pub fn schema<'a>(rules: impl Iterator<Item = (&'a str, &'a str)>) -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<File>().to_value();
    schema["title"] = json!(FILE_NAME);
    let levels = &mut schema["properties"]["rules"];
    for (id, covers) in rules {
        let words = levels["additionalProperties"]["enum"].clone();
        levels["properties"][id] = json!({"description": covers, "enum": words});
    }
    fit_to_toml(&mut schema);
    schema
}

/// Closes each table, since an unknown key is reported, and takes out null, which TOML lacks.
fn fit_to_toml(schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else { return };
    if keywords.contains_key("properties") {
        keywords.entry("additionalProperties").or_insert(json!(false));
    }
    if let Some(first_type) = keywords.get("type").and_then(|types| types.get(0)).cloned() {
        keywords.insert("type".to_owned(), first_type);
    }
    if keywords.get("default").is_some_and(Value::is_null) {
        keywords.remove("default");
    }
    for inner in keywords.values_mut() {
        fit_to_toml(inner);
    }
}
