//! Our entries in a host's JSON hook file. Everything else in it keeps its order and its layout.

use anyhow::Result;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use serde_json::Value;

use crate::base::diagnostics::Logged;
use crate::base::text::without_bom;
use crate::hosts::hook_file::{Handler, handlers, parse_json};
use crate::hosts::{self, Host};

/// The command of every entry has this in it.
const CALL: &str = "exec harness hook ";

/// A set of entries that is installed and removed as one.
#[derive(Clone, Copy, PartialEq)]
pub enum Entries {
    /// The guard of a repository or of a user.
    Guard(&'static Host),
    /// In the user's file, for worktrees in which the host loads no hooks of the project.
    StandIn(&'static Host),
}

impl Entries {
    /// The host that loads them.
    pub fn host(self) -> &'static Host {
        let (Self::Guard(host) | Self::StandIn(host)) = self;
        host
    }

    /// What the entries are for, as the person is told.
    pub(super) fn purpose(self) -> String {
        match self {
            Self::Guard(host) => format!("hook entries for {}", host.name),
            Self::StandIn(host) => format!("guards the worktrees that {} makes itself", host.name),
        }
    }

    fn text(self) -> &'static str {
        match self {
            Self::Guard(host) => host.setup.entries,
            Self::StandIn(host) => host.setup.stand_in_entries.unwrap_or_default(),
        }
    }

    /// A hook file that holds these entries alone.
    pub fn settings(self) -> Value {
        parse_json(self.text()).logged().unwrap_or_default()
    }

    /// Whether we wrote this handler's command. One that a person wrote or changed is theirs.
    pub fn include(self, handler: &Value) -> bool {
        let command = handler["command"].as_str().unwrap_or_default();
        if !command.contains(CALL) {
            return false;
        }
        let spellings =
            [command.to_owned(), grouped(command)].map(|text| Value::from(text).to_string());
        let is_in = |set: Self| spellings.iter().any(|spelling| set.text().contains(spelling));
        match self {
            // Hosts import each other's hook files.
            Self::Guard(_) => hosts::ALL.into_iter().map(Self::Guard).any(is_in),
            Self::StandIn(_) => is_in(self),
        }
    }

    /// Whether a hook file has any of them. One that cannot be parsed may, if it calls us.
    pub fn are_in(self, text: &str) -> bool {
        if !text.contains(CALL) {
            return false;
        }
        let Ok(settings) = parse_json(text) else { return true };
        handlers(&settings).iter().any(|handler| self.include(handler.value))
    }
}

/// Whether a handler belongs to any of our sets of entries.
pub(super) fn is_ours(handler: &Handler) -> bool {
    let mut sets =
        hosts::ALL.into_iter().flat_map(|host| [Entries::Guard(host), Entries::StandIn(host)]);
    sets.any(|entries| entries.include(handler.value))
}

/// A command in the braces that let it take a here-document. Release 0.2.0 wrote none.
pub(super) fn grouped(command: &str) -> String {
    format!("{{ {command}; }}")
}

/// Whether a command has those braces.
pub(super) fn is_grouped(command: &str) -> bool {
    command.starts_with('{')
}

/// Reads a hook file, and fails if `host` would ignore it as a whole.
pub fn parse_for(host: &Host, text: &str) -> Result<Value> {
    let settings = parse_json(text)?;
    (host.setup.check_hook_file)(&settings)?;
    Ok(settings)
}

/// The file with `entries` in it. New ones go last, because trust is tied to each one's position.
pub fn with_entries(entries: Entries, text: &str) -> Result<String> {
    parse_for(entries.host(), text)?;
    let text = without_bom(text);
    let text = if text.trim().is_empty() { "{}\n" } else { text };
    let root = CstRootNode::parse(text, &ParseOptions::default())?;
    let settings = root.object_value_or_set();
    let ours = entries.settings();
    if let Some(version) = ours.get("version")
        && settings.get("version").is_none()
    {
        settings.append("version", input(version));
    }
    for wanted in handlers(&ours) {
        let groups = settings.object_value_or_set("hooks").array_value_or_set(wanted.event);
        let mut is_present = false;
        for group in groups.elements() {
            if !is_present && group.to_serde_value().as_ref() == Some(wanted.group) {
                is_present = true;
            } else {
                remove(entries, group);
            }
        }
        if !is_present {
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
    // The parser that keeps the layout accepts more than hosts do.
    parse_json(text)?;
    let root = CstRootNode::parse(without_bom(text), &ParseOptions::default())?;
    let Some(hooks) = root.object_value_or_set().get("hooks") else { return Ok(text.to_owned()) };
    let Some(events) = hooks.object_value() else { return Ok(text.to_owned()) };
    for event in events.properties() {
        let Some(groups) = event.array_value() else { continue };
        let was_empty = groups.elements().is_empty();
        for group in groups.elements() {
            remove(entries, group);
        }
        if !was_empty && groups.elements().is_empty() {
            event.remove();
        }
    }
    if events.properties().is_empty() {
        hooks.remove();
    }
    Ok(root.to_string())
}

/// Takes our handlers out of a group, and the group too if it held nothing else.
fn remove(entries: Entries, group: CstNode) {
    let members = match group.as_object().and_then(|group| group.array_value("hooks")) {
        Some(members) => members.elements(),
        None => vec![group.clone()],
    };
    let (ours, foreign): (Vec<CstNode>, Vec<CstNode>) = members
        .into_iter()
        .partition(|node| node.to_serde_value().is_some_and(|value| entries.include(&value)));
    if !ours.is_empty() && foreign.is_empty() {
        return group.remove();
    }
    for handler in ours {
        handler.remove();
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
