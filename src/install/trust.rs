//! Codex skips a hook without a word unless the user's `config.toml` holds the hash of its entry.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::hook_files::{self, Entries, Handler};
use super::read;
use crate::base::text::{in_style_of, sha256_hex, without_bom};
use crate::world::paths;

/// An entry of a hook file, as Codex knows it.
pub struct Entry {
    /// The file, the event and the entry's position.
    pub key: String,
    pub hash: String,
    pub is_ours: bool,
}

/// The entries of hook files before and after we edit them.
#[derive(Default)]
pub struct Trust {
    before: Vec<Entry>,
    after: Vec<Entry>,
}

/// All entries of a hook file, with those of `ours` marked.
pub fn entries(ours: Entries, file: &Path, settings: &Value) -> Vec<Entry> {
    let entry = |found: Handler| {
        let event = snake_case(found.event);
        // Codex hashes compact JSON with sorted keys and the defaults filled in.
        let mut handler = found.handler.clone();
        handler
            .as_object_mut()
            .into_iter()
            .for_each(|fields| _ = fields.entry("async").or_insert(false.into()));
        let mut identity = json!({"event_name": event, "hooks": [handler]});
        found
            .group
            .get("matcher")
            .into_iter()
            .for_each(|matcher| identity["matcher"] = matcher.clone());
        identity.sort_all_objects();
        Entry {
            key: format!("{}:{event}:{}:{}", file.display(), found.position.0, found.position.1),
            hash: format!("sha256:{}", sha256_hex(identity.to_string())),
            is_ours: ours.include(found.handler),
        }
    };
    hook_files::handlers(settings).into_iter().map(entry).collect()
}

fn snake_case(name: &str) -> String {
    let lower = |(at, c): (usize, char)| {
        (at > 0 && c.is_ascii_uppercase())
            .then_some('_')
            .into_iter()
            .chain([c.to_ascii_lowercase()])
    };
    name.char_indices().flat_map(lower).collect()
}

pub fn parse(text: &str) -> Result<DocumentMut> {
    without_bom(text).parse().context("it is not valid TOML")
}

/// Codex loads no hooks of a project that the person has not trusted.
pub fn is_project_trusted(config: &DocumentMut, root: &Path) -> bool {
    let projects =
        config.get("projects").and_then(Item::as_table_like).into_iter().flat_map(TableLike::iter);
    let is_trusted =
        |project: &Item| project.get("trust_level").and_then(Item::as_str) == Some("trusted");
    projects
        .into_iter()
        .any(|(path, project)| is_trusted(project) && paths::real(Path::new(path)) == root)
}

impl Trust {
    /// Follows the edit that adds `ours` to a hook file, or takes them out.
    pub(super) fn follow(&mut self, ours: Entries, file: &Path, is_wanted: bool) {
        let before = read(file).ok().flatten().unwrap_or_default();
        // A file that cannot be edited is reported where it is edited.
        let after = if is_wanted {
            hook_files::with_entries(ours, &before)
        } else {
            hook_files::without_entries(ours, &before)
        };
        let entries =
            |text: &str| entries(ours, file, &hook_files::parse(text).unwrap_or_default());
        self.after.extend(entries(after.as_ref().unwrap_or(&before)));
        self.before.extend(entries(&before));
    }

    pub(super) fn apply(&self, text: &str) -> Result<String> {
        self.edit(text, self.after.iter().filter(|entry| entry.is_ours).collect())
    }

    pub(super) fn strip(&self, text: &str) -> Result<String> {
        if self.ours().next().is_some() { self.edit(text, Vec::new()) } else { Ok(text.to_owned()) }
    }

    fn ours(&self) -> impl Iterator<Item = &Entry> {
        self.before.iter().chain(&self.after).filter(|entry| entry.is_ours)
    }

    fn edit(&self, text: &str, trusted: Vec<&Entry>) -> Result<String> {
        let mut config = parse(text)?;
        let untouched = config.to_string();
        let state = table(table(config.as_table_mut(), "hooks")?, "state")?;
        for stale in self.ours().filter(|old| !trusted.iter().any(|entry| entry.key == old.key)) {
            state.remove(&stale.key);
        }
        // The user's own entries move up when ours go, and their trust must move with them.
        let foreign = |entries| <[Entry]>::iter(entries).filter(|entry| !entry.is_ours);
        let moved =
            foreign(&self.before).zip(foreign(&self.after)).filter(|(old, new)| old.key != new.key);
        let records: Vec<_> =
            moved.filter_map(|(old, new)| Some((&new.key, state.remove(&old.key)?))).collect();
        records.into_iter().for_each(|(key, record)| _ = state.insert(key, record));
        for entry in trusted {
            let record = table(state, &entry.key)?;
            if record.get("trusted_hash").and_then(Item::as_str) != Some(&entry.hash) {
                record.insert("trusted_hash", toml_edit::value(&entry.hash));
            }
            if record.get("enabled").and_then(Item::as_bool) == Some(false) {
                record.remove("enabled");
            }
        }
        let edited = config.to_string();
        Ok(if edited == untouched { text.to_owned() } else { in_style_of(text, &edited) })
    }
}

/// A table that shows no header of its own while it holds only other tables.
fn table<'a>(parent: &'a mut dyn TableLike, key: &str) -> Result<&'a mut dyn TableLike> {
    if !parent.contains_key(key) {
        let mut new = Table::new();
        new.set_implicit(true);
        parent.insert(key, Item::Table(new));
    }
    parent
        .get_mut(key)
        .and_then(Item::as_table_like_mut)
        .with_context(|| format!("`{key}` is not a table"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_the_one_that_codex_computes() {
        let handler = json!({"type": "command", "command": "harness hook", "timeout": 10, "onFailure": "block"});
        let settings = json!({"hooks": {"PreToolUse": [{"matcher": "*", "hooks": [handler]}]}});
        let entry = &entries(Entries::StandIn, Path::new("/repo/.codex/hooks.json"), &settings)[0];
        assert_eq!(entry.key, "/repo/.codex/hooks.json:pre_tool_use:0:0");
        assert_eq!(
            entry.hash,
            "sha256:ba43b32950f15b028daeea7a4eca75703a4b4c6f213221007f0979a2f00931e7"
        );
    }
}
