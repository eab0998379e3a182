//! The kinds of value in `harness.toml` that are more than a number, a text or a list.
//!
//! Words are read in any letter case. Each error says what to write instead.

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::hosts::headless::Permissions;

/// A level says how strongly a rule objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", rename_all = "lowercase")]
#[schemars(extend("enum" = ["off", "note", "ask", "deny", "allow", "warn"]))]
pub enum Level {
    Off,
    Note,
    #[default]
    Ask,
    Deny,
}

impl TryFrom<String> for Level {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        match normalized(&word).as_str() {
            "off" | "allow" => Ok(Self::Off),
            "note" | "warn" => Ok(Self::Note),
            "ask" => Ok(Self::Ask),
            "deny" => Ok(Self::Deny),
            _ => Err(format!(r#"`{word}` is not a level; write "off", "note", "ask" or "deny""#)),
        }
    }
}

/// Whether the gates refuse, or only record what they would have refused.
#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", rename_all = "lowercase")]
#[schemars(extend("enum" = ["blocking", "warning"]))]
pub(super) enum GateMode {
    #[default]
    Blocking,
    Warning,
}

impl TryFrom<String> for GateMode {
    type Error = &'static str;

    fn try_from(word: String) -> Result<Self, Self::Error> {
        match normalized(&word).as_str() {
            "blocking" => Ok(Self::Blocking),
            "warning" => Ok(Self::Warning),
            _ => Err(r#"write "blocking" or "warning""#),
        }
    }
}

/// Whether a wide search is answered with a note about the code graph.
#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", rename_all = "lowercase")]
#[schemars(extend("enum" = ["warn", "off"]))]
pub(super) enum NudgeMode {
    #[default]
    Warn,
    Off,
}

impl TryFrom<String> for NudgeMode {
    type Error = &'static str;

    fn try_from(word: String) -> Result<Self, Self::Error> {
        match normalized(&word).as_str() {
            "warn" => Ok(Self::Warn),
            "off" => Ok(Self::Off),
            _ => Err(r#"write "warn" or "off""#),
        }
    }
}

/// What a team's workers may do.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(extend("enum" = ["edit", "shell", "full"], "default" = "edit"))]
pub(super) struct TeamPermissions(#[schemars(with = "String")] pub Permissions);

impl TryFrom<String> for TeamPermissions {
    type Error = &'static str;

    fn try_from(word: String) -> Result<Self, Self::Error> {
        let permissions = Permissions::from_str(&normalized(&word), false);
        permissions.map(Self).map_err(|_| r#"write "edit", "shell" or "full""#)
    }
}

/// A finish is what becomes of a team's work once it has passed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", rename_all = "lowercase")]
#[schemars(extend("enum" = ["merge", "branch", "pr"]))]
pub enum Finish {
    #[default]
    Merge,
    Branch,
    Pr,
}

impl TryFrom<String> for Finish {
    type Error = &'static str;

    fn try_from(word: String) -> Result<Self, Self::Error> {
        match normalized(&word).as_str() {
            "merge" => Ok(Self::Merge),
            "branch" => Ok(Self::Branch),
            "pr" => Ok(Self::Pr),
            _ => Err(r#"write "merge", "branch" or "pr""#),
        }
    }
}

/// A switch is set by a word or by a boolean.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(try_from = "toml::Value")]
#[schemars(!try_from, with = "serde_json::Value")]
#[schemars(extend("enum" = ["on", "off", true, false], "default" = "off"))]
pub(super) struct Switch(pub bool);

impl Switch {
    /// Reads `on`, `off`, `true` or `false`.
    pub fn from_word(word: &str) -> Option<Self> {
        match normalized(word).as_str() {
            "on" | "true" => Some(Self(true)),
            "off" | "false" => Some(Self(false)),
            _ => None,
        }
    }
}

impl TryFrom<toml::Value> for Switch {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let switch = match value {
            toml::Value::Boolean(is_on) => Some(Self(is_on)),
            toml::Value::String(word) => Self::from_word(&word),
            _ => None,
        };
        switch.ok_or(r#"write "on" or "off""#)
    }
}

/// A host, or `*.` and a domain for all hosts below it.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub(super) struct HostPattern(pub String);

impl TryFrom<String> for HostPattern {
    type Error = String;

    fn try_from(entry: String) -> Result<Self, String> {
        let pattern = normalized(&entry);
        let host = match pattern.strip_prefix("*.") {
            // A whole top-level domain is too much to allow.
            Some(domain) if domain.contains('.') => domain,
            _ => &pattern,
        };
        let is_name =
            !host.is_empty() && host.chars().all(|c| c.is_alphanumeric() || "-._".contains(c));
        if is_name || host.parse::<std::net::IpAddr>().is_ok() {
            return Ok(Self(pattern));
        }
        Err(format!("`{entry}` is ignored; write a host such as api.example.com or *.example.com"))
    }
}

/// A file, folder or glob inside the project.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub(super) struct ProjectPath(pub String);

impl TryFrom<String> for ProjectPath {
    type Error = String;

    fn try_from(entry: String) -> Result<Self, String> {
        let covers_everything = !entry.contains(char::is_alphanumeric);
        if covers_everything || entry.starts_with('~') || entry.contains("..") {
            return Err(format!("`{entry}` is ignored; name files inside the project"));
        }
        Ok(Self(entry))
    }
}

fn normalized(word: &str) -> String {
    word.trim().to_ascii_lowercase()
}
