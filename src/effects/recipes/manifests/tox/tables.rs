//! The settings of tox in `tox.toml`, or under `tool.tox` in `pyproject.toml`.

use serde_json::Value;

use super::settings::{Budget, Settings};
use crate::effects::marks::UNKNOWN;
use crate::effects::recipes::manifests::manifest::Manifest;
use crate::effects::recipes::values::{entries_of, items_of, size_of, text_of};

/// Tables are the native TOML form of the settings.
pub struct Tables {
    manifest: Manifest,
    budget: Budget,
}

impl Settings for Tables {
    fn listed(&self) -> Vec<String> {
        let lists = ["env_list", "envlist"].map(|key| items_of(&self.manifest.settings[key]));
        lists.into_iter().flatten().map(text_of).collect()
    }

    fn defined(&self) -> Vec<String> {
        entries_of(&self.manifest.settings["env"]).map(|(name, _)| name.clone()).collect()
    }

    fn labelled(&self, label: &str) -> Vec<String> {
        let mut found = self.defined();
        found.retain(|name| items_of(self.value(name, "labels")).iter().any(|own| own == label));
        found.extend(items_of(&self.manifest.settings["labels"][label]).iter().map(text_of));
        found
    }

    fn commands(&self, environment: &str, key: &str) -> Vec<(usize, String)> {
        let is_own = self.manifest.settings["env"][environment].get(key).is_some();
        let table = if is_own { format!("env.{environment}") } else { "env_run_base".to_owned() };
        let number = self.manifest.file.line_after(&[&table, key]).number;
        let mut commands = Vec::new();
        for command in self.items(self.value(environment, key), 0) {
            let words = self.items(command, 0).into_iter().map(word);
            let code = words.collect::<Vec<_>>().join(" ");
            commands.push((number, code.trim_start_matches(['-', '!', ' ']).to_owned()));
        }
        commands
    }

    fn folder(&self, environment: &str) -> Option<String> {
        let mut keys = ["change_dir", "changedir"].into_iter();
        keys.find_map(|key| self.value(environment, key).as_str()).map(str::to_owned)
    }

    fn budget(&self) -> &Budget {
        &self.budget
    }
}

impl Tables {
    /// The settings in a manifest.
    pub fn new(manifest: Manifest) -> Self {
        Self { manifest, budget: Budget::default() }
    }

    fn value(&self, environment: &str, key: &str) -> &Value {
        let settings = &self.manifest.settings;
        let own = &settings["env"][environment];
        let bases = items_of(&own["base"]).iter().map(|base| &settings[text_of(base)]);
        let found = std::iter::once(own).chain(bases).find_map(|table| table.get(key));
        found.unwrap_or(&settings["env_run_base"][key])
    }

    /// The items of a list, with what each reference names in its place.
    fn items<'v>(&'v self, list: &'v Value, depth: usize) -> Vec<&'v Value> {
        let mut items = Vec::new();
        for item in items_of(list) {
            if item["replace"] != "ref" {
                items.push(item);
                continue;
            }
            let target = self.target_of(item);
            if self.budget.is_exhausted() || !self.budget.allows(size_of(target), depth) {
                break;
            }
            if item["extend"] == true || !list.is_array() {
                items.extend(self.items(target, depth + 1));
            } else {
                items.push(target);
            }
        }
        items
    }

    fn target_of(&self, reference: &Value) -> &Value {
        if let Some(environment) = reference["env"].as_str() {
            return self.value(environment, &text_of(&reference["key"]));
        }
        let keys = items_of(&reference["of"]).iter().map(text_of);
        let own_keys = keys.skip_while(|key| key == "tool" || key == "tox");
        own_keys.fold(&self.manifest.settings, |table, key| &table[key])
    }
}

/// One word of a command, as the INI form would write it.
fn word(value: &Value) -> String {
    match (value.as_str(), value["replace"].as_str()) {
        (Some(text), _) if text.starts_with("{posargs") => text.to_owned(),
        (Some(text), _) => shell_words::quote(text).into_owned(),
        (_, Some("posargs")) => {
            let default = items_of(&value["default"]).iter().map(text_of);
            format!("{{posargs:{}}}", shell_words::join(default))
        }
        (_, Some("env")) => {
            format!("'{{env:{}:{}}}'", text_of(&value["name"]), text_of(&value["default"]))
        }
        _ => UNKNOWN.to_owned(),
    }
}
