//! The contract's three files: the manifest, a message and an event.
//!
//! The comments on these types are also the descriptions in the published schema.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::state::State;
use super::values::{
    ContractTaskId, DecisionId, EventId, MessageId, ProjectPath, Reason, RequirementId, RoleId,
    Scope, Text, Timestamp,
};

/// The version of the contract, which each file states.
pub const SCHEMA_VERSION: u32 = 1;

/// The JSON Schema of the three files, for other tools.
pub const SCHEMA: &str = include_str!("../../../docs/schemas/contract.v1.json");

/// This says which of the three files a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ArtifactType {
    TaskManifest,
    AgentMessage,
    StateEvent,
}

/// The manifest says where a piece of work stands, who works on it and what proves it.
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

/// The type of work decides which roles and receipts it needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum WorkType {
    #[default]
    Code,
    Deploy,
    Docs,
    Prototype,
}

/// The topology says how many agents work, and how they are arranged.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Topology {
    pub pattern: Pattern,
    pub reason: Reason,
    #[schemars(range(min = 1))]
    pub agent_count: usize,
    pub fallback: Reason,
}

/// A pattern is one way to arrange agents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Pattern {
    Linear,
    ExpertPool,
    FanOutFanIn,
    ProducerReviewer,
    Supervisor,
}

/// This says whether one role takes part, and why.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Staffing {
    pub role_id: RoleId,
    pub activation: Activation,
    pub reason: Reason,
}

/// A role either takes part or is skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Activation {
    Active,
    Skipped,
}

/// This gives one role the paths that it may write.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ownership {
    pub role_id: RoleId,
    #[schemars(length(min = 1), extend("uniqueItems" = true))]
    pub paths: Vec<Scope>,
    pub mode: OwnershipMode,
}

/// Version 1 knows only paths that one role owns alone.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum OwnershipMode {
    Exclusive,
}

/// A document is a file that the work must agree with.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Document {
    pub kind: DocumentKind,
    pub path: ProjectPath,
}

/// This says what a document is about.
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

/// This is the manifest's note of one receipt: its result, and the file that holds it.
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

/// This says which step of the work a receipt proves.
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

/// This says how the step of a receipt came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum ReceiptStatus {
    Pass,
    Fail,
    Pending,
    Skipped,
}

/// A message is what one role tells others.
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

/// This says what a message is for.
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

/// This says how the work that a message speaks of stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum MessageStatus {
    Info,
    Pending,
    Pass,
    Fail,
    Blocked,
}

/// An event is one line of the state log: a step from one state to another.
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "State")]
    pub resume_state: Option<State>,
}

impl WorkType {
    /// The type of this name, in any letter case.
    pub fn parse(word: &str) -> Option<Self> {
        serde_json::from_value(word.to_lowercase().into()).ok()
    }

    /// Whether it needs the core roles and their receipts.
    pub fn is_gated(self) -> bool {
        matches!(self, Self::Code | Self::Deploy)
    }
}

impl State {
    /// The receipts that a manifest in this state must hold.
    pub fn receipts(self) -> &'static [ReceiptType] {
        use ReceiptType::{Change, Context, Design, Requirements, Verification};
        match self {
            Self::RequirementsReady => &[Requirements],
            Self::ContextLocked => &[Requirements, Context],
            Self::DesignReady | Self::Implementing => &[Requirements, Context, Design],
            Self::ChangeReady | Self::Verifying => &[Requirements, Context, Design, Change],
            Self::Complete => &[Requirements, Context, Design, Change, Verification],
            _ => &[],
        }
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
