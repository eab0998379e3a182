//! The variables in a host's settings that lead its shells to the fence's start-up files.

use anyhow::Result;
use toml_edit::{Item, TableLike};

use super::toml_tables;
use crate::guard::fence::start_up::{INHERITED_PREFIX, OWN_PREFIX, StartUpFile};
use crate::hosts::shell_route::ShellVariables;
use crate::world::Environment;

/// At a lower level, a bash whose input is a socket takes itself for a remote shell, and skips
/// `BASH_ENV`.
const LEVEL: (&str, &str) = ("SHLVL", "1");

/// These are our variables for one host. Each keeps the user's own value under another name.
pub struct Variables {
    format: &'static ShellVariables,
    list: Vec<Variable>,
}

struct Variable {
    name: &'static str,
    value: String,
    /// What the user's environment has, which the host would otherwise pass on.
    inherited: Option<String>,
}

impl Variables {
    /// The variables that lead to `files`.
    pub fn new(format: &'static ShellVariables, files: &[StartUpFile], env: &Environment) -> Self {
        let mut list = Vec::new();
        for file in files {
            let value = file.value.to_string_lossy().into_owned();
            let inherited = env.get(file.variable).filter(|own| *own != value).map(str::to_owned);
            list.push(Variable { name: file.variable, value, inherited });
        }
        Self { format, list }
    }

    /// The host's settings with these variables.
    pub fn apply(&self, text: &str) -> Result<String> {
        toml_tables::edit(text, self.format.table, |table| {
            let was_installed = self.are_in(table);
            for Variable { name, value, inherited } in &self.list {
                set_aside(table, name, value, was_installed);
                let key = format!("{INHERITED_PREFIX}{name}");
                if text_of(table, &key) != inherited.as_deref() {
                    match inherited {
                        Some(inherited) => table.insert(&key, toml_edit::value(inherited)),
                        None => table.remove(&key),
                    };
                }
            }
            set_aside(table, LEVEL.0, LEVEL.1, was_installed);
            Ok(())
        })
    }

    /// The host's settings with the user's own values back in place.
    pub fn strip(&self, text: &str) -> Result<String> {
        if !self.list.iter().any(|variable| text.contains(variable.name)) {
            return Ok(text.to_owned());
        }
        toml_tables::edit(text, self.format.table, |table| {
            if !self.are_in(table) {
                return Ok(());
            }
            for Variable { name, value, .. } in &self.list {
                give_back(table, name, value);
                table.remove(&format!("{INHERITED_PREFIX}{name}"));
            }
            give_back(table, LEVEL.0, LEVEL.1);
            Ok(())
        })
    }

    fn are_in(&self, table: &dyn TableLike) -> bool {
        self.list.iter().any(|variable| text_of(table, variable.name) == Some(&variable.value))
    }
}

fn set_aside(table: &mut dyn TableLike, name: &str, value: &str, was_installed: bool) {
    if was_installed && text_of(table, name) == Some(value) {
        return;
    }
    if let Some(own) = replace(table, name, toml_edit::value(value)) {
        table.insert(&format!("{OWN_PREFIX}{name}"), own);
    }
}

/// A value that the user has set since the install stays.
fn give_back(table: &mut dyn TableLike, name: &str, value: &str) {
    let own = table.remove(&format!("{OWN_PREFIX}{name}"));
    if text_of(table, name) == Some(value) {
        match own {
            Some(own) => replace(table, name, own),
            None => table.remove(name),
        };
    }
}

/// Unlike inserting, this keeps the comments above the key.
fn replace(table: &mut dyn TableLike, name: &str, item: Item) -> Option<Item> {
    match table.get_mut(name) {
        Some(present) => Some(std::mem::replace(present, item)),
        None => table.insert(name, item),
    }
}

fn text_of<'a>(table: &'a dyn TableLike, key: &str) -> Option<&'a str> {
    table.get(key).and_then(Item::as_str)
}
