//! Our entries in a host's JSON hook file. Everything else in the file keeps its order and its layout.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use serde_json::Value;

use super::{Site, read};
use crate::hosts::{CLAUDE, CODEX, Host};
use crate::support::text::without_bom;

type HasType = fn(&Value) -> bool;

/// Claude Code silently drops a whole settings file in which one of these has another type.
const CLAUDE_TYPES: [(&str, HasType); 12] = [
    ("/permissions", Value::is_object),
    ("/permissions/allow", Value::is_array),
    ("/permissions/deny", Value::is_array),
    ("/permissions/ask", Value::is_array),
    ("/permissions/defaultMode", Value::is_string),
    ("/env", Value::is_object),
    ("/model", Value::is_string),
    ("/statusLine", Value::is_object),
    ("/enabledPlugins", Value::is_object),
    ("/disableAllHooks", Value::is_boolean),
    ("/includeCoAuthoredBy", Value::is_boolean),
    ("/cleanupPeriodDays", Value::is_number),
];

/// One command of a hook file.
pub struct Handler<'a> {
    pub event: &'a str,
    /// The position of its group among the event's, and its own within the group.
    pub position: (usize, usize),
    pub group: &'a Value,
    pub handler: &'a Value,
}

impl Handler<'_> {
    pub fn command(&self) -> &str {
        self.handler["command"].as_str().unwrap_or_default()
    }

    pub fn is_ours(&self) -> bool {
        is_ours(self.handler)
    }
}

pub fn mentions_us(text: &str) -> bool {
    text.contains("exec harness hook ")
}

/// Ours to replace or remove, also after someone has edited it.
fn is_ours(handler: &Value) -> bool {
    handler["command"].as_str().is_some_and(mentions_us)
}

pub fn parse(text: &str) -> Result<Value> {
    let text = without_bom(text);
    let settings: Value = if text.trim().is_empty() {
        serde_json::json!({})
    } else {
        serde_json::from_str(text).context("it is not plain JSON (hosts accept no comments or trailing commas)")?
    };
    ensure!(settings.is_object(), "it is not a JSON object");
    Ok(settings)
}

pub fn our_entries(host: &Host) -> Value {
    parse(host.hook_entries).unwrap_or_default()
}

/// Cursor's entries are flat: each is its own group.
pub fn handlers(settings: &Value) -> Vec<Handler<'_>> {
    let mut all = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for (group_index, group) in groups.as_array().into_iter().flatten().enumerate() {
            let inner = group["hooks"].as_array().map_or(std::slice::from_ref(group), Vec::as_slice);
            all.extend(inner.iter().enumerate().map(|(index, handler)| Handler {
                event,
                position: (group_index, index),
                group,
                handler,
            }));
        }
    }
    all
}

/// Fails if the host would ignore the whole file.
pub fn check_accepted(host: &Host, settings: &Value) -> Result<()> {
    let events =
        settings.get("hooks").map(|hooks| hooks.as_object().context("`hooks` is not an object")).transpose()?;
    if let Some((event, _)) = events.into_iter().flatten().find(|(_, groups)| !groups.is_array()) {
        bail!("`hooks.{event}` is not a list");
    }
    let is_mistyped = |found: &Handler| {
        !found.handler.is_object() || found.handler.get("timeout").is_some_and(|timeout| !timeout.is_number())
    };
    if let Some(found) = handlers(settings).into_iter().find(is_mistyped) {
        bail!("an entry of `hooks.{}` has a value of the wrong type", found.event);
    }
    let mistyped =
        CLAUDE_TYPES.iter().find(|(pointer, fits)| settings.pointer(pointer).is_some_and(|value| !fits(value)));
    if let Some((pointer, _)) = mistyped.filter(|_| *host == CLAUDE) {
        bail!("`{}` has the wrong type, and Claude Code then ignores the whole file", pointer[1..].replace('/', "."));
    }
    let unknown =
        settings.as_object().into_iter().flatten().find(|(key, _)| !matches!(key.as_str(), "hooks" | "description"));
    if let Some((key, _)) = unknown.filter(|_| *host == CODEX) {
        bail!("it has the top-level key `{key}`, and Codex then ignores the whole file");
    }
    Ok(())
}

/// New entries go last, because Codex ties its trust to each entry's position.
pub fn with_entries(host: &Host, text: &str) -> Result<String> {
    check_accepted(host, &parse(text)?)?;
    let root = CstRootNode::parse(
        if without_bom(text).trim().is_empty() { "{}\n" } else { without_bom(text) },
        &ParseOptions::default(),
    )?;
    let (settings, ours) = (root.object_value_or_set(), our_entries(host));
    if let Some(version) = ours.get("version").filter(|_| settings.get("version").is_none()) {
        settings.append("version", input(version));
    }
    for wanted in handlers(&ours) {
        let groups = settings.object_value_or_set("hooks").array_value_or_set(wanted.event);
        let is_current = |group: &CstNode| group.to_serde_value().as_ref() == Some(wanted.group);
        let current = groups.elements().iter().position(is_current);
        groups
            .elements()
            .into_iter()
            .enumerate()
            .filter(|(index, _)| Some(*index) != current)
            .for_each(|(_, group)| remove_ours(group));
        if current.is_none() {
            groups.append(input(wanted.group));
        }
    }
    Ok(root.to_string())
}

pub fn without_entries(text: &str) -> Result<String> {
    if !mentions_us(text) {
        return Ok(text.to_owned());
    }
    parse(text)?;
    let root = CstRootNode::parse(without_bom(text), &ParseOptions::default())?;
    let Some((property, events)) =
        root.object_value_or_set().get("hooks").and_then(|hooks| Some((hooks.clone(), hooks.object_value()?)))
    else {
        return Ok(text.to_owned());
    };
    for event in events.properties() {
        let Some(groups) = event.array_value().filter(|groups| !groups.elements().is_empty()) else { continue };
        groups.elements().into_iter().for_each(remove_ours);
        if groups.elements().is_empty() {
            event.remove();
        }
    }
    if events.properties().is_empty() {
        property.remove();
    }
    Ok(root.to_string())
}

/// Takes our handlers out of a group, and the group too if it held nothing else.
fn remove_ours(group: CstNode) {
    let is_ours = |node: &CstNode| node.to_serde_value().is_some_and(|handler| is_ours(&handler));
    let inner = group
        .as_object()
        .and_then(|group| group.array_value("hooks"))
        .map_or_else(|| vec![group.clone()], |hooks| hooks.elements());
    if !inner.is_empty() && inner.iter().all(is_ours) {
        group.remove();
    } else {
        inner.into_iter().filter(is_ours).for_each(CstNode::remove);
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

/// The files that Claude Code takes its settings from, the weakest first.
pub fn claude_settings(site: Site) -> Vec<std::path::PathBuf> {
    let project = site.repo.iter().flat_map(|repo| [repo.root.join(".claude/settings.json"), site.hooks_file(&CLAUDE)]);
    [Site { repo: None, ..site }.hooks_file(&CLAUDE)].into_iter().chain(project).collect()
}

/// Every `permissions.deny` entry in force.
pub fn denied(site: Site) -> BTreeSet<String> {
    let settings = claude_settings(site).into_iter().filter_map(|path| parse(&read(&path).ok()??).ok());
    settings
        .filter_map(|settings| serde_json::from_value::<Vec<String>>(settings["permissions"]["deny"].clone()).ok())
        .flatten()
        .collect()
}
