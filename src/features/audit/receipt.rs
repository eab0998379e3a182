//! A receipt, and those of its details that are read back. Writer and reader share these types, so
//! they cannot drift apart.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::id::{ObjectId, TaskId};
use crate::features::content::hash_of;
use crate::features::contract::{
    ContractTaskId, ReceiptStatus, ReceiptType, Role, Staffing, Timestamp, Topology,
};
use crate::features::{Agent, CheckRun, Class, Feature, Files, Finding, Reviewed, Task};

/// The author's role where a person did what an agent otherwise does.
const PERSON: &str = "person";

/// A receipt says who did one step of the work, on what content, and how it came out.
#[derive(Serialize, Deserialize)]
pub struct Receipt {
    pub schema_version: u32,
    pub r#type: ReceiptType,
    pub status: ReceiptStatus,
    pub task_id: ContractTaskId,
    pub revision: u32,
    pub attempt: u64,
    /// The plan's task, if it is about one.
    pub task: Option<TaskId>,
    pub author: Author,
    pub timestamp: Timestamp,
    /// Of the document, or of `files` as compact JSON.
    pub content_sha256: String,
    #[serde(default, skip_serializing_if = "Files::is_empty")]
    pub files: Files,
    pub details: Value,
}

impl Receipt {
    /// Its details, as the type that its kind of receipt has.
    pub fn details<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.details)
            .with_context(|| format!("a {} receipt has the wrong details", self.r#type))
    }

    /// Whether its status is `PASS`.
    pub fn has_passed(&self) -> bool {
        self.status == ReceiptStatus::Pass
    }

    /// The same receipt, about these files.
    pub fn about(self, files: &Files) -> Self {
        Self { content_sha256: hash_of(files), files: files.clone(), ..self }
    }

    /// The same receipt, with the status `PASS` or `FAIL`.
    pub fn passing_if(self, has_passed: bool) -> Self {
        let status = if has_passed { ReceiptStatus::Pass } else { ReceiptStatus::Fail };
        Self { status, ..self }
    }
}

/// The author is the agent, session or person that a receipt speaks for.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Author {
    pub role: String,
    /// The host's id of the agent or session, or the person's name.
    pub id: String,
}

impl Author {
    /// A subagent or a worker.
    pub fn agent(agent: &Agent) -> Self {
        Self { role: agent.role.id().to_owned(), id: agent.id.clone() }
    }

    /// The person of this name.
    pub fn person(name: &str) -> Self {
        Self { role: PERSON.to_owned(), id: name.to_owned() }
    }

    /// The session that last took the feature on.
    pub fn coordinator(feature: &Feature) -> Self {
        let id = feature.coordinators.last().map_or("harness", |coordinator| &coordinator.session);
        Self { role: Role::Coordinator.id().to_owned(), id: id.to_owned() }
    }

    /// Whether a person did the step, and not an agent.
    pub fn is_person(&self) -> bool {
        self.role == PERSON
    }
}

/// These are the details of a requirements receipt, once the plan is approved.
#[derive(Serialize, Deserialize)]
pub struct Requirements {
    pub document: String,
    /// Each acceptance criterion's id and text.
    pub criteria: Vec<(String, String)>,
    /// The plan's flaws that the person chose to live with.
    pub overridden: Vec<String>,
}

/// These are the details of a design receipt: the plan as it was approved.
#[derive(Serialize, Deserialize)]
pub struct Design {
    pub tasks: Vec<DesignedTask>,
    pub roles: Vec<Staffing>,
    pub topology: Topology,
    pub unattended: bool,
    pub reason: Option<String>,
}

/// This is one task of an approved plan.
#[derive(Serialize, Deserialize)]
pub struct DesignedTask {
    pub id: TaskId,
    pub role: Role,
    pub footprint: Vec<String>,
    pub satisfies: Vec<String>,
    /// The hash of all that the plan says to the task.
    pub slice: String,
}

impl From<&Task> for DesignedTask {
    fn from(task: &Task) -> Self {
        let Task { id, role, footprint, satisfies, slice, .. } = task.clone();
        Self { id, role, footprint, satisfies, slice }
    }
}

/// These are the details of a review's receipt.
#[derive(Default, Serialize, Deserialize)]
pub struct Verification {
    pub independent_agent: bool,
    /// A person's, where they stood in for the reviewer.
    pub reason: Option<String>,
    /// What the reviewer says that it ran.
    pub checks: Vec<String>,
    /// What the engine saw when it ran the project's checks on this work.
    pub observed: Option<CheckRun>,
    /// The same in a line, which also says so if they did not run. Older receipts have none.
    pub tests: Option<String>,
    pub findings: Vec<Finding>,
    pub failure_class: Option<Class>,
    /// The reviewed files that need not be committed with the feature.
    pub optional: BTreeSet<String>,
    /// The commit at which the feature began.
    pub base: Option<ObjectId>,
}

impl Verification {
    /// What the engine itself knows of a task, or of the whole change, whoever reviews it.
    pub fn of(feature: &Feature, task: &str, reviewed: &Reviewed) -> Self {
        Self {
            observed: feature.check_run(task).cloned(),
            tests: Some(feature.tests_of(task)),
            optional: reviewed.optional.clone(),
            base: feature.opening.base.clone(),
            ..Self::default()
        }
    }
}

/// These details join those of every receipt that an agent has earned.
#[derive(Serialize, Deserialize)]
pub struct Attempt {
    pub tokens: u64,
    pub task_attempt: Option<u32>,
    pub slice: Option<String>,
}
