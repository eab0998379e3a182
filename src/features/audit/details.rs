//! Those parts of the record that `check` and `trace` read back, so that writer and reader cannot drift apart.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::features::contract::{Role, Staffing, Topology};
use crate::features::{Class, Files, Finding, Task};

/// Of a requirements receipt, once the plan is approved.
#[derive(Serialize, Deserialize)]
pub struct Requirements {
    pub document: String,
    pub criteria: Vec<(String, String)>,
    pub overridden: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Design {
    pub tasks: Vec<DesignedTask>,
    pub roles: Vec<Staffing>,
    pub topology: Topology,
    pub unattended: bool,
    pub reason: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct DesignedTask {
    pub id: String,
    pub role: Role,
    pub footprint: Vec<String>,
    pub satisfies: Vec<String>,
    pub slice: String,
}

impl DesignedTask {
    pub fn of(task: &Task) -> Self {
        let Task { id, role, footprint, satisfies, slice, .. } = task.clone();
        Self { id: id.to_string(), role, footprint, satisfies, slice }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Verification {
    pub independent_agent: bool,
    /// A person's, where they stood in for the reviewer.
    pub reason: Option<String>,
    pub checks: Vec<String>,
    pub findings: Vec<Finding>,
    pub failure_class: Option<Class>,
    /// The reviewed files that need not be committed with the feature.
    pub optional: BTreeSet<String>,
    pub base: Option<String>,
}

/// Joins the details of whatever an agent has made.
#[derive(Serialize, Deserialize)]
pub struct Attempt {
    pub tokens: u64,
    pub task_attempt: Option<u32>,
    pub slice: Option<String>,
}

/// `version.json`.
#[derive(Default, Serialize, Deserialize)]
pub struct Version {
    pub code_version: String,
    pub level: crate::features::versions::Level,
    pub previous: String,
    pub at: String,
    pub files: Files,
}
