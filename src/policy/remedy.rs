//! The settings that would quiet a finding.

use serde::Serialize;
use toml_edit::{Array, Key};

use crate::base::id::RuleId;

/// A remedy is a change to `harness.toml` that would let a call through.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Remedy {
    AllowHost(String),
    AllowSecret(String),
    AllowReleases,
    NotProduction(String),
    TurnOff(RuleId),
}

impl Remedy {
    /// The lines of `harness.toml` that grant them all, one for each key.
    pub fn lines<'a>(remedies: impl IntoIterator<Item = &'a Self>) -> Vec<String> {
        let mut lines = Vec::new();
        let mut hosts = Array::new();
        let mut secrets = Array::new();
        let mut targets = Array::new();
        for remedy in remedies {
            match remedy {
                Self::AllowHost(host) => hosts.push(host),
                Self::AllowSecret(path) => secrets.push(path),
                Self::NotProduction(target) => targets.push(target),
                Self::AllowReleases => lines.push("runtimefloor.releaseAuto = true".to_owned()),
                Self::TurnOff(rule) => {
                    lines.push(format!("rules.{} = \"off\"", Key::new(rule.as_str())));
                }
            }
        }
        if !hosts.is_empty() {
            lines.push(format!("egress.allow = {hosts}"));
        }
        if !secrets.is_empty() {
            lines.push(format!("runtimefloor.secretAllow = {secrets}"));
        }
        if !targets.is_empty() {
            lines.push(format!("deploy.notProduction = {targets}"));
        }
        lines
    }
}
