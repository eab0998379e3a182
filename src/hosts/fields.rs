//! A JSON object whose values are parsed only when they are asked for.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use serde::Deserialize;
use serde_json::value::RawValue;

/// The fields of a JSON object. A large value that nobody asks for is never copied.
#[derive(Deserialize)]
pub struct Fields<'a>(#[serde(borrow)] BTreeMap<String, &'a RawValue>);

impl<'a> Fields<'a> {
    /// A field's JSON text. `null` counts as absent.
    pub fn json(&self, key: &str) -> Option<&'a str> {
        self.0.get(key).map(|value| value.get()).filter(|json| *json != "null")
    }

    /// The JSON text to which `keys` lead, through objects within each other.
    pub fn json_within(&self, keys: &[&str]) -> Option<&'a str> {
        let (first, inner) = keys.split_first()?;
        let json = self.json(first)?;
        if inner.is_empty() {
            return Some(json);
        }
        serde_json::from_str::<Self>(json).ok()?.json_within(inner)
    }

    /// Whether the payload has this key.
    pub fn has(&self, key: &str) -> bool {
        self.json(key).is_some()
    }

    /// A field's value. The error does not quote it, because it may be a secret.
    pub fn get<T: Deserialize<'a>>(&self, key: &str) -> Result<Option<T>> {
        let value = self.json(key).map(serde_json::from_str).transpose();
        value.map_err(|_| anyhow!("the hook's input is malformed at `{key}`"))
    }
}
