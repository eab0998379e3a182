//! The `[models]` table: which model plays which role on which host.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::hosts::{self, Host};

/// The role catalogue, which has a table for each role.
pub const ROLE_CATALOGUE: &str = include_str!("../../templates/roles.toml");

/// These are the models that the user has chosen, by host and then by role.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Models(BTreeMap<HostId, BTreeMap<RoleId, ModelName>>);

impl Models {
    /// The model that is chosen for exactly this role on this host.
    pub fn get(&self, host: &Host, role: &str) -> Option<&str> {
        let of_host = self.0.get(&HostId(host.id.to_owned()))?;
        of_host.get(&RoleId(role.to_owned())).map(|ModelName(name)| name.as_str())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct HostId(String);

impl TryFrom<String> for HostId {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        if hosts::ALL.iter().any(|host| host.id == id) {
            return Ok(Self(id));
        }
        Err(format!("roles go in a table for their host: {}", hosts::choices()))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct RoleId(String);

impl TryFrom<String> for RoleId {
    type Error = &'static str;

    fn try_from(id: String) -> Result<Self, Self::Error> {
        if id == "coordinator" {
            return Err("the coordinator is your own session, so choose its model in the host");
        }
        let heading = format!("[{id}]");
        if id != "shared" && ROLE_CATALOGUE.lines().any(|line| line == heading) {
            return Ok(Self(id));
        }
        Err("there is no such role; write one such as implementer or qa-inspector")
    }
}

/// A model's name goes into agent files and command lines, where it must stay one plain word.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
struct ModelName(String);

impl TryFrom<String> for ModelName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let is_plain = name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && !name.ends_with(':')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-._:/@[]".contains(c));
        if is_plain { Ok(Self(name)) } else { Err("write a model's name as its host spells it") }
    }
}
