//! A host may skip a hook without a word unless the user's settings hold the hash of its entry.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;
use toml_edit::{DocumentMut, Item, TableLike};

use super::entries::Entries;
use super::toml_tables::{self, table};
use crate::hosts::hook_file::{handlers, parse_json};
use crate::hosts::setup::TrustFormat;

/// An identity is what a host knows an entry of a hook file by.
pub struct Identity {
    /// The name of its record, which changes when the entry moves.
    name: String,
    hash: String,
    pub is_ours: bool,
}

impl Identity {
    /// Whether the host's settings let this entry run.
    pub fn is_trusted(&self, format: &TrustFormat, config: &DocumentMut) -> bool {
        let records = toml_tables::find(config, format.table);
        let Some(record) = records.and_then(|records| records.get(&self.name)) else {
            return false;
        };
        record.get(format.hash_key).and_then(Item::as_str) == Some(&self.hash)
            && record.get(format.enabled_key).and_then(Item::as_bool) != Some(false)
    }
}

/// All entries of a hook file, with those of `ours` marked.
pub fn identities(
    format: &TrustFormat,
    ours: &Entries,
    file: &Path,
    settings: &Value,
) -> Vec<Identity> {
    let mut all = Vec::new();
    for handler in handlers(settings) {
        all.push(Identity {
            name: (format.record_name)(file, &handler),
            hash: (format.hash)(&handler),
            is_ours: ours.include(handler.value),
        });
    }
    all
}

/// A trust edit knows the entries of hook files before and after we edit them.
pub struct Trust {
    format: &'static TrustFormat,
    before: Vec<Identity>,
    after: Vec<Identity>,
}

impl Trust {
    /// Starts with no entries before or after.
    pub fn new(format: &'static TrustFormat) -> Self {
        Self { format, before: Vec::new(), after: Vec::new() }
    }

    /// Follows the edit of a hook file from one text to another.
    pub fn follow(&mut self, ours: &Entries, file: &Path, before: &str, after: &str) {
        let identities_in =
            |text| identities(self.format, ours, file, &parse_json(text).unwrap_or_default());
        self.after.extend(identities_in(after));
        self.before.extend(identities_in(before));
    }

    /// The host's settings with trust for our entries.
    pub fn apply(&self, text: &str) -> Result<String> {
        let trusted: Vec<&Identity> = self.after.iter().filter(|entry| entry.is_ours).collect();
        self.edit(text, &trusted)
    }

    /// The host's settings without that trust.
    pub fn strip(&self, text: &str) -> Result<String> {
        if self.ours().next().is_some() { self.edit(text, &[]) } else { Ok(text.to_owned()) }
    }

    fn ours(&self) -> impl Iterator<Item = &Identity> {
        self.before.iter().chain(&self.after).filter(|entry| entry.is_ours)
    }

    /// Leaves `trusted` as the only records of ours.
    fn edit(&self, text: &str, trusted: &[&Identity]) -> Result<String> {
        toml_tables::edit(text, self.format.table, |records| {
            for old in self.ours() {
                if trusted.iter().all(|entry| entry.name != old.name) {
                    records.remove(&old.name);
                }
            }
            self.move_foreign_records(records);
            for entry in trusted {
                self.trust(entry, table(records, &entry.name)?);
            }
            Ok(())
        })
    }

    /// The user's own entries move up when ours go, and their trust must move with them.
    fn move_foreign_records(&self, records: &mut dyn TableLike) {
        let before = self.before.iter().filter(|entry| !entry.is_ours);
        let after = self.after.iter().filter(|entry| !entry.is_ours);
        let mut moved = Vec::new();
        for (old, new) in before.zip(after) {
            if old.name != new.name
                && let Some(record) = records.remove(&old.name)
            {
                moved.push((&new.name, record));
            }
        }
        for (name, record) in moved {
            records.insert(name, record);
        }
    }

    fn trust(&self, entry: &Identity, record: &mut dyn TableLike) {
        let TrustFormat { hash_key, enabled_key, .. } = self.format;
        if record.get(hash_key).and_then(Item::as_str) != Some(&entry.hash) {
            record.insert(hash_key, toml_edit::value(&entry.hash));
        }
        if record.get(enabled_key).and_then(Item::as_bool) == Some(false) {
            record.remove(enabled_key);
        }
    }
}
