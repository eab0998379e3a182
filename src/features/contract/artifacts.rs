//! The manifest, messages and events.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::{
    ContractTaskId, DecisionId, EventId, MessageId, ProjectPath, Reason, RequirementId, RoleId,
    Scope, State, Text, Timestamp,
};

pub const SCHEMA_VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ArtifactType {
    TaskManifest,
    AgentMessage,
    StateEvent,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    #[schemars(extend("const" = SCHEMA_VERSION))]
    pub schema_version: u32,
    #[schemars(extend("const" = "task_manifest"))]
    pub artifact_type: ArtifactType,
    pub task_id: ContractTaskId,
    pub work_type: WorkType,
    pub current_state: State,
    #[schemars(range(min = 1))]
    pub active_attempt: u64,
    pub topology: Topology,
    #[schemars(length(min = 1))]
    pub roles: Vec<Staffing>,
    pub write_ownership: Vec<Ownership>,
    #[schemars(length(min = 1))]
    pub canonical_documents: Vec<Document>,
    pub receipts: Vec<ReceiptRef>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum WorkType {
    #[default]
    Code,
    Deploy,
    Docs,
    Prototype,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Topology {
    pub pattern: Pattern,
    pub reason: Reason,
    #[schemars(range(min = 1))]
    pub agent_count: usize,
    pub fallback: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Pattern {
    Linear,
    ExpertPool,
    FanOutFanIn,
    ProducerReviewer,
    Supervisor,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Staffing {
    pub role_id: RoleId,
    pub activation: Activation,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Activation {
    Active,
    Skipped,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ownership {
    pub role_id: RoleId,
    #[schemars(length(min = 1), extend("uniqueItems" = true))]
    pub paths: Vec<Scope>,
    pub mode: OwnershipMode,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum OwnershipMode {
    Exclusive,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Document {
    pub kind: DocumentKind,
    pub path: ProjectPath,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum DocumentKind {
    Requirements,
    Ui,
    Architecture,
    Logic,
    Backlog,
    Qa,
    Decision,
    Other,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReceiptRef {
    pub r#type: ReceiptType,
    pub status: ReceiptStatus,
    pub artifact_ref: ProjectPath,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Reason")]
    pub reason: Option<Reason>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ReceiptType {
    Requirements,
    Context,
    Design,
    Change,
    Verification,
    Error,
    ReleaseReadiness,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum ReceiptStatus {
    Pass,
    Fail,
    Pending,
    Skipped,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Message {
    #[schemars(extend("const" = SCHEMA_VERSION))]
    pub schema_version: u32,
    #[schemars(extend("const" = "agent_message"))]
    pub artifact_type: ArtifactType,
    pub message_id: MessageId,
    pub task_id: ContractTaskId,
    #[schemars(range(min = 1))]
    pub attempt: u64,
    pub timestamp: Timestamp,
    pub from: RoleId,
    #[schemars(length(min = 1), extend("uniqueItems" = true))]
    pub to: Vec<RoleId>,
    pub r#type: MessageType,
    pub status: MessageStatus,
    pub summary: Text,
    #[schemars(extend("uniqueItems" = true))]
    pub requirement_refs: Vec<RequirementId>,
    #[schemars(extend("uniqueItems" = true))]
    pub decision_refs: Vec<DecisionId>,
    #[schemars(extend("uniqueItems" = true))]
    pub artifact_refs: Vec<ProjectPath>,
    #[schemars(extend("uniqueItems" = true))]
    pub evidence_refs: Vec<ProjectPath>,
    #[schemars(extend("uniqueItems" = true))]
    pub blockers: Vec<Text>,
    pub next_action: Reason,
    pub retry_count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum MessageType {
    Request,
    Status,
    Question,
    DecisionRequired,
    Handoff,
    Finding,
    ReworkRequest,
    Result,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum MessageStatus {
    Info,
    Pending,
    Pass,
    Fail,
    Blocked,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Event {
    #[schemars(extend("const" = SCHEMA_VERSION))]
    pub schema_version: u32,
    #[schemars(extend("const" = "state_event"))]
    pub artifact_type: ArtifactType,
    pub event_id: EventId,
    pub task_id: ContractTaskId,
    #[schemars(range(min = 1))]
    pub attempt: u64,
    #[schemars(range(min = 1))]
    pub sequence: u64,
    pub timestamp: Timestamp,
    pub actor: RoleId,
    pub from: State,
    pub to: State,
    pub reason: Reason,
    #[schemars(extend("uniqueItems" = true))]
    pub artifact_refs: Vec<ProjectPath>,
    #[schemars(extend("uniqueItems" = true))]
    pub evidence_refs: Vec<ProjectPath>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "never_null")]
    #[schemars(with = "State")]
    pub resume_state: Option<State>,
}

fn never_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<State>, D::Error> {
    State::deserialize(deserializer).map(Some)
}

impl WorkType {
    pub fn parse(word: &str) -> Option<Self> {
        serde_json::from_value(word.to_lowercase().into()).ok()
    }

    /// Whether it needs the core roles and their receipts.
    pub fn is_gated(self) -> bool {
        matches!(self, Self::Code | Self::Deploy)
    }
}

impl fmt::Display for WorkType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for ReceiptType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
