//! Reading the files in which hosts keep their hooks and settings.

use anyhow::{Context, Result, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;
use toml_edit::DocumentMut;

use crate::base::text::without_bom;

/// One command of a hook file.
pub struct Handler<'a> {
    pub event: &'a str,
    /// The position of its group among those of the event.
    pub group_index: usize,
    /// Its position within the group.
    pub index: usize,
    pub group: &'a Value,
    pub value: &'a Value,
}

impl Handler<'_> {
    /// Empty for a hook of another kind, such as a prompt.
    pub fn command(&self) -> &str {
        self.value["command"].as_str().unwrap_or_default()
    }
}

/// Reads a JSON settings file as strictly as hosts do. A blank one is an empty object.
pub fn parse_json(text: &str) -> Result<Value> {
    let text = without_bom(text);
    if text.trim().is_empty() {
        return Ok(serde_json::json!({}));
    }
    let settings: Value = serde_json::from_str(text)
        .context("it is not plain JSON (this host accepts no comments or trailing commas)")?;
    ensure!(settings.is_object(), "it is not a JSON object");
    Ok(settings)
}

/// The same for a file that may also have comments and trailing commas.
pub fn parse_commented_json(text: &str) -> Result<Value> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        ..ParseOptions::default()
    };
    let root = CstRootNode::parse(without_bom(text), &options).context("it is not valid JSON")?;
    let settings = root.to_serde_value().unwrap_or_else(|| serde_json::json!({}));
    ensure!(settings.is_object(), "it is not a JSON object");
    Ok(settings)
}

/// Reads a TOML settings file, and keeps its layout.
pub fn parse_toml(text: &str) -> Result<DocumentMut> {
    without_bom(text).parse().context("it is not valid TOML")
}

/// Every command of a hook file. Where entries are flat, each is its own group.
pub fn handlers(settings: &Value) -> Vec<Handler<'_>> {
    let mut all = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for (group_index, group) in groups.as_array().into_iter().flatten().enumerate() {
            let members = match group["hooks"].as_array() {
                Some(members) => members.as_slice(),
                None => std::slice::from_ref(group),
            };
            for (index, value) in members.iter().enumerate() {
                all.push(Handler { event, group_index, index, group, value });
            }
        }
    }
    all
}

/// Fails if the hooks have a shape that no host accepts.
pub(super) fn check_shape(settings: &Value) -> Result<()> {
    let Some(hooks) = settings.get("hooks") else { return Ok(()) };
    for (event, groups) in hooks.as_object().context("`hooks` is not an object")? {
        ensure!(groups.is_array(), "`hooks.{event}` is not a list");
    }
    for Handler { event, value, .. } in handlers(settings) {
        ensure!(
            value.is_object() && value.get("timeout").is_none_or(Value::is_number),
            "an entry of `hooks.{event}` has a value of the wrong type"
        );
    }
    Ok(())
}
