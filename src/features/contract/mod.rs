//! The agent contract, version 1: its states, roles and files, in terms that belong to no host.
//!
//! The engine writes these types and the validator reads them. `docs/schemas/contract.v1.json` is
//! generated from them.

mod artifacts;
pub mod backlog;
mod fault;
mod roles;
mod scope;
mod state;
mod timestamp;
pub mod validate;
mod values;

pub use artifacts::{
    Activation, ArtifactType, Document, DocumentKind, Event, Manifest, Message, MessageStatus,
    MessageType, Ownership, OwnershipMode, Pattern, ReceiptRef, ReceiptStatus, ReceiptType, SCHEMA,
    SCHEMA_VERSION, Staffing, Topology, WorkType,
};
pub use fault::Fault;
pub use roles::{Persona, Role, WriteScope};
pub use state::State;
pub use values::{
    ContractTaskId, DecisionId, EventId, MessageId, ProjectPath, Reason, RequirementId, RoleId,
    Scope, Text, Timestamp,
};
