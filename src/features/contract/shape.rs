//! Every way in which a JSON value differs from the schema. Serde would stop at the first.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde_json::Value;

use super::{Fault, values};

pub const SCHEMA: &str = include_str!("../../../docs/schemas/contract.v1.json");

static DEFINITIONS: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str::<Value>(SCHEMA).unwrap_or_default()["$defs"].take());

/// Checks `value` as the type of this name, and takes out unknown keys, so that the rest can still be read.
pub fn check(value: &mut Value, type_name: &str) -> Vec<Fault> {
    let mut faults = Vec::new();
    walk(value, &DEFINITIONS[type_name], "$", &mut faults);
    faults
}

fn walk(value: &mut Value, schema: &Value, at: &str, faults: &mut Vec<Fault>) {
    // JSON does not tell 1.0 from 1.
    if let Some(number) = value.as_f64().filter(|number| value.is_f64() && number.fract() == 0.0) {
        *value = (number as i64).into();
    }
    if let Some(only) = schema.get("const") {
        return faults
            .extend((value != only).then(|| Fault::new(at, format_args!("must be {only}"))));
    }
    let schema = schema["$ref"]
        .as_str()
        .map_or(schema, |name| &DEFINITIONS[name.trim_start_matches("#/$defs/")]);
    let text = |key: &str| schema[key].as_str().unwrap_or_default();
    let mut expect = |what: &str| faults.push(Fault::new(at, format_args!("must be {what}")));
    match (text("type"), value) {
        (_, value) if schema["enum"].is_array() => {
            let choices: Vec<&str> = strings(&schema["enum"]).collect();
            if !value.as_str().is_some_and(|value| choices.contains(&value)) {
                expect(&format!("one of {}", choices.join(", ")));
            }
        }
        ("string", Value::String(value)) if values::fits(text("title"), value) => {}
        ("string", _) => expect(text("description")),
        ("integer", value) if value.as_u64() >= schema["minimum"].as_u64() => {}
        ("integer", _) => expect(&format!("a whole number of at least {}", schema["minimum"])),
        ("array", Value::Array(items)) => {
            if schema["minItems"].as_u64() > Some(items.len() as u64) {
                expect("a list that is not empty");
            }
            let mut seen = HashSet::new();
            for (index, item) in items.iter_mut().enumerate() {
                let at = format!("{at}[{index}]");
                if schema["uniqueItems"] == true && !seen.insert(item.to_string()) {
                    faults.push(Fault::new(&at, "repeats an earlier item"));
                }
                walk(item, &schema["items"], &at, faults);
            }
        }
        ("object", Value::Object(fields)) => {
            let missing = strings(&schema["required"]).filter(|key| !fields.contains_key(*key));
            faults.extend(missing.map(|key| Fault::new(format_args!("{at}.{key}"), "is required")));
            fields.retain(|key, field| {
                let (at, known) = (format!("{at}.{key}"), schema["properties"].get(key));
                match known {
                    Some(schema) => walk(field, schema, &at, faults),
                    None => faults.push(Fault::new(at, "is not a known key")),
                }
                known.is_some()
            });
        }
        (kind, _) => expect(&format!("an {kind}")),
    }
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}
