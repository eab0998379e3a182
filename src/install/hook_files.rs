//! Our entries in a host's JSON hook file. Everything else in the file keeps its order and its layout.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use serde_json::Value;

use super::{Site, read};
use crate::base::text::without_bom;
use crate::hosts::{self, CLAUDE, CODEX, Host};

const CALL: &str = "exec harness hook ";
const STAND_IN_ENTRIES: &str = include_str!("../../hooks/codex-stand-in.json");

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

/// A set of entries that is installed and removed as one.
#[derive(Clone, Copy, PartialEq)]
pub enum Entries {
    /// The guard of a repository or of a user.
    Guard(&'static Host),
    /// In the user's file, for worktrees in which Codex loads no hooks of the project.
    StandIn,
}

impl Entries {
    /// The host that loads them.
    pub fn host(self) -> &'static Host {
        match self {
            Self::Guard(host) => host,
            Self::StandIn => &CODEX,
        }
    }

    /// A hook file that holds these entries alone.
    pub fn settings(self) -> Value {
        let text = match self {
            Self::Guard(host) => host.hook_entries,
            Self::StandIn => STAND_IN_ENTRIES,
        };
        parse(text).unwrap_or_default()
    }

    /// Whether we wrote this handler's command. One that a person wrote or changed is theirs.
    pub fn include(self, handler: &Value) -> bool {
        let Some(command) = handler["command"].as_str().filter(|command| command.contains(CALL))
        else {
            return false;
        };
        let spellings =
            [command.to_owned(), grouped(command)].map(|text| Value::from(text).to_string());
        let is_in = |file: &str| spellings.iter().any(|spelling| file.contains(spelling));
        match self {
            Self::Guard(_) => hosts::ALL.iter().any(|host| is_in(host.hook_entries)),
            Self::StandIn => is_in(STAND_IN_ENTRIES),
        }
    }

    /// Whether a hook file has any of them. One that cannot be parsed may, if it calls us.
    pub fn are_in(self, text: &str) -> bool {
        let has_one =
            |settings: Value| handlers(&settings).iter().any(|found| self.include(found.handler));
        text.contains(CALL) && parse(text).map_or(true, has_one)
    }
}

/// A command in the braces that let it take a here-document. Release 0.2.0 wrote none.
pub fn grouped(command: &str) -> String {
    format!("{{ {command}; }}")
}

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

    /// Whether it belongs to any of our sets of entries.
    pub fn is_ours(&self) -> bool {
        [Entries::Guard(&CODEX), Entries::StandIn]
            .iter()
            .any(|entries| entries.include(self.handler))
    }
}

pub fn parse(text: &str) -> Result<Value> {
    let text = without_bom(text);
    let settings: Value = if text.trim().is_empty() {
        serde_json::json!({})
    } else {
        serde_json::from_str(text)
            .context("it is not plain JSON (hosts accept no comments or trailing commas)")?
    };
    ensure!(settings.is_object(), "it is not a JSON object");
    Ok(settings)
}

/// Cursor's entries are flat: each is its own group.
pub fn handlers(settings: &Value) -> Vec<Handler<'_>> {
    let mut all = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for (group_index, group) in groups.as_array().into_iter().flatten().enumerate() {
            let inner =
                group["hooks"].as_array().map_or(std::slice::from_ref(group), Vec::as_slice);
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
    let events = settings
        .get("hooks")
        .map(|hooks| hooks.as_object().context("`hooks` is not an object"))
        .transpose()?;
    if let Some((event, _)) = events.into_iter().flatten().find(|(_, groups)| !groups.is_array()) {
        bail!("`hooks.{event}` is not a list");
    }
    let is_mistyped = |found: &Handler| {
        !found.handler.is_object()
            || found.handler.get("timeout").is_some_and(|timeout| !timeout.is_number())
    };
    if let Some(found) = handlers(settings).into_iter().find(is_mistyped) {
        bail!("an entry of `hooks.{}` has a value of the wrong type", found.event);
    }
    let mistyped = CLAUDE_TYPES
        .iter()
        .find(|(pointer, fits)| settings.pointer(pointer).is_some_and(|value| !fits(value)));
    if let Some((pointer, _)) = mistyped.filter(|_| *host == CLAUDE) {
        bail!(
            "`{}` has the wrong type, and Claude Code then ignores the whole file",
            pointer[1..].replace('/', ".")
        );
    }
    let unknown = settings
        .as_object()
        .into_iter()
        .flatten()
        .find(|(key, _)| !matches!(key.as_str(), "hooks" | "description"));
    if let Some((key, _)) = unknown.filter(|_| *host == CODEX) {
        bail!("it has the top-level key `{key}`, and Codex then ignores the whole file");
    }
    Ok(())
}

/// New entries go last, because Codex ties its trust to each entry's position.
pub fn with_entries(entries: Entries, text: &str) -> Result<String> {
    check_accepted(entries.host(), &parse(text)?)?;
    let root = CstRootNode::parse(
        if without_bom(text).trim().is_empty() { "{}\n" } else { without_bom(text) },
        &ParseOptions::default(),
    )?;
    let settings = root.object_value_or_set();
    let ours = entries.settings();
    if let Some(version) = ours.get("version").filter(|_| settings.get("version").is_none()) {
        settings.append("version", input(version));
    }
    for wanted in handlers(&ours) {
        let groups = settings.object_value_or_set("hooks").array_value_or_set(wanted.event);
        let is_current = |group: &CstNode| group.to_serde_value().as_ref() == Some(wanted.group);
        let current = groups.elements().iter().position(is_current);
        for (index, group) in groups.elements().into_iter().enumerate() {
            if Some(index) != current {
                remove(entries, group);
            }
        }
        if current.is_none() {
            groups.append(input(wanted.group));
        }
    }
    Ok(root.to_string())
}

/// The file with `entries` taken out, and all else as it was.
pub fn without_entries(entries: Entries, text: &str) -> Result<String> {
    if !entries.are_in(text) {
        return Ok(text.to_owned());
    }
    parse(text)?;
    let root = CstRootNode::parse(without_bom(text), &ParseOptions::default())?;
    let Some((property, events)) = root
        .object_value_or_set()
        .get("hooks")
        .and_then(|hooks| Some((hooks.clone(), hooks.object_value()?)))
    else {
        return Ok(text.to_owned());
    };
    for event in events.properties() {
        let Some(groups) = event.array_value().filter(|groups| !groups.elements().is_empty())
        else {
            continue;
        };
        for group in groups.elements() {
            remove(entries, group);
        }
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
fn remove(entries: Entries, group: CstNode) {
    let is_ours =
        |node: &CstNode| node.to_serde_value().is_some_and(|handler| entries.include(&handler));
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
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}

/// The files that Claude Code takes its settings from, the weakest first.
pub fn claude_settings(site: Site) -> Vec<std::path::PathBuf> {
    let project = site
        .repo
        .iter()
        .flat_map(|repo| [repo.root.join(".claude/settings.json"), site.hooks_file(&CLAUDE)]);
    [Site { repo: None, ..site }.hooks_file(&CLAUDE)].into_iter().chain(project).collect()
}

/// Every `permissions.deny` entry in force.
pub fn denied(site: Site) -> BTreeSet<String> {
    let settings =
        claude_settings(site).into_iter().filter_map(|path| parse(&read(&path).ok()??).ok());
    settings
        .filter_map(|settings| {
            serde_json::from_value::<Vec<String>>(settings["permissions"]["deny"].clone()).ok()
        })
        .flatten()
        .collect()
}
