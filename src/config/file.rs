//! One configuration file, as it is written.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Context;
use schemars::JsonSchema;
use serde::Deserialize;
use toml_edit::{Array, DocumentMut};

use super::{Config, CustomRule, Level, Pipeline, is_on};
use crate::base::text::{one_line, without_bom};
use crate::base::{files, time};

const VERSION: u32 = 1;
const MAX_BYTES: u64 = 256 << 10;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct File {
    version: Option<u32>,
    runtimefloor: Floor,
    egress: Egress,
    rules: BTreeMap<String, String>,
    rule: Vec<CustomRule>,
    git: Git,
    undo: Undo,
    livemsg: Messages,
    /// Every other key, by its dotted name.
    #[serde(skip)]
    others: Vec<(String, Option<toml::Value>)>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Floor {
    secret_allow: Option<Vec<String>>,
    release_auto: Option<bool>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Egress {
    allow: Option<Vec<String>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Git {
    protected_branches: Option<Vec<String>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Undo {
    max_age_days: Option<u32>,
    max_total_mb: Option<u32>,
    max_snapshot_mb: Option<u32>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Messages {
    #[schemars(schema_with = "switch")]
    verification: Option<toml::Value>,
}

fn switch(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"enum": ["on", "off", true, false]})
}

pub fn read(path: &Path) -> Result<Option<File>, String> {
    let Some(text) =
        files::if_present(files::read_text(path, MAX_BYTES)).map_err(|error| error.to_string())?
    else {
        return Ok(None);
    };
    let text = without_bom(&text);
    let located = |error: toml::de::Error| {
        let line = error
            .span()
            .and_then(|span| text.get(..span.start))
            .map_or(0, |before| before.matches('\n').count());
        format!("line {}: {}", line + 1, one_line(error.message(), 200))
    };
    let mut unknown_keys = Vec::new();
    let parsed = toml::Deserializer::parse(text).map_err(located)?;
    let file: File = serde_ignored::deserialize(parsed, |key| unknown_keys.push(key.to_string()))
        .map_err(located)?;
    match file.version {
        Some(version) if version != VERSION => {
            Err(format!("it is version {version}, and this harness reads version {VERSION}"))
        }
        _ if unknown_keys.is_empty() => Ok(Some(file)),
        _ => {
            let table: toml::Table = text.parse().map_err(located)?;
            let others = unknown_keys
                .into_iter()
                .flat_map(|key| leaves(key.clone(), table.get(&key)))
                .collect();
            Ok(Some(File { others, ..file }))
        }
    }
}

fn leaves(key: String, value: Option<&toml::Value>) -> Vec<(String, Option<toml::Value>)> {
    match value.and_then(toml::Value::as_table).filter(|_| Pipeline::has_section(&key)) {
        Some(table) => table
            .iter()
            .flat_map(|(name, value)| leaves(format!("{key}.{name}"), Some(value)))
            .collect(),
        None => vec![(key, value.cloned())],
    }
}

impl File {
    /// Lists of exceptions and rules add up; every other key replaces. Gives what had to be left out.
    pub fn apply_to(self, config: &mut Config, is_rule: fn(&str) -> bool) -> Vec<String> {
        let mut problems: Vec<String> = self
            .others
            .iter()
            .filter_map(|(key, value)| config.pipeline.set(key, value.as_ref()).err())
            .collect();
        for entry in self.runtimefloor.secret_allow.into_iter().flatten() {
            match entry.contains(char::is_alphanumeric)
                && !entry.starts_with('~')
                && !entry.contains("..")
            {
                true => config.secret_allow.push(entry),
                false => problems.push(format!(
                    "runtimefloor.secretAllow: `{entry}` is ignored; name files inside the project"
                )),
            }
        }
        for entry in self.egress.allow.into_iter().flatten() {
            match is_host_pattern(entry.trim()) {
                true => config.egress_allow.push(entry.trim().to_ascii_lowercase()),
                false => problems.push(format!(
                    "egress.allow: `{entry}` is ignored; write a host such as api.example.com or *.example.com"
                )),
            }
        }
        for rule in self.rule {
            problems.extend(
                rule.level()
                    .err()
                    .map(|problem| format!("rule `{}` asks, because {problem}", rule.id)),
            );
            match rule.problem(is_rule) {
                None => config.custom_rules.push(rule),
                Some(problem) => problems.push(format!("rule `{}` is ignored: {problem}", rule.id)),
            }
        }
        for (id, level) in self.rules {
            match Level::parse(&level) {
                _ if !is_rule(&id) && config.custom_rules.iter().all(|rule| rule.id != id) => {
                    problems.push(format!(
                        "rules.{id}: there is no rule of that name whose level can be changed"
                    ))
                }
                Ok(level) => _ = config.levels.insert(id, level),
                Err(problem) => problems.push(format!("rules.{id}: {problem}")),
            }
        }
        if let Some(switch) = self.livemsg.verification {
            match switch.as_bool().or_else(|| is_on(switch.as_str()?)) {
                Some(is_on) => config.verifies_messages = is_on,
                None => problems.push("livemsg.verification: write \"on\" or \"off\"".to_owned()),
            }
        }
        let set = |limit: &mut u64, value: Option<u32>, unit: u64| {
            *limit = value.map_or(*limit, |value| u64::from(value) * unit)
        };
        set(&mut config.undo.max_age, self.undo.max_age_days, time::DAY);
        set(&mut config.undo.max_total_bytes, self.undo.max_total_mb, 1 << 20);
        set(&mut config.undo.max_snapshot_bytes, self.undo.max_snapshot_mb, 1 << 20);
        config.release_auto = self.runtimefloor.release_auto.unwrap_or(config.release_auto);
        self.git
            .protected_branches
            .into_iter()
            .for_each(|branches| config.protected_branches = branches);
        problems.iter().map(|problem| one_line(problem, 300)).collect()
    }
}

fn is_host_pattern(entry: &str) -> bool {
    let host = entry.strip_prefix("*.").filter(|domain| domain.contains('.')).unwrap_or(entry);
    let is_name =
        !host.is_empty() && host.chars().all(|c| c.is_alphanumeric() || "-._".contains(c));
    is_name || host.parse::<std::net::IpAddr>().is_ok()
}

/// The text of a configuration file with one more host in `egress.allow`, and all else as it was.
pub fn with_allowed_host(text: &str, host: &str) -> anyhow::Result<String> {
    let mut document: DocumentMut = without_bom(text).parse()?;
    let egress = document
        .entry("egress")
        .or_insert(toml_edit::table())
        .as_table_like_mut()
        .context("`egress` is not a table")?;
    let allowed = egress.entry("allow").or_insert(toml_edit::value(Array::new())).as_array_mut();
    allowed.context("`egress.allow` is not a list")?.push(host);
    Ok(crate::base::text::in_style_of(text, &document.to_string()))
}
