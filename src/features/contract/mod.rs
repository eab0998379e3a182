//! The agent contract, version 1: its states, roles and files, in terms that belong to no host.
//!
//! The engine writes these types and the validator reads them. `docs/schemas/contract.v1.json` is generated from them.

mod artifacts;
pub mod backlog;
mod roles;
mod shape;
mod state;
pub mod validate;
mod values;

use std::fmt;

pub use artifacts::{
    Activation, ArtifactType, Document, DocumentKind, Event, Manifest, Message, MessageStatus,
    MessageType, Ownership, OwnershipMode, Pattern, ReceiptRef, ReceiptStatus, ReceiptType,
    SCHEMA_VERSION, Staffing, Topology, WorkType,
};
pub use roles::{Persona, Role, WriteScope};
pub use shape::SCHEMA;
pub use state::State;
pub use values::{
    ContractTaskId, DecisionId, EventId, MessageId, ProjectPath, Reason, RequirementId, RoleId,
    Scope, Text, Timestamp,
};

use crate::base::text::one_line;

/// Something that is wrong with a file, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// `$.roles[0].reason`, `line 3`, or a file.
    pub at: String,
    pub message: String,
}

impl Fault {
    pub fn new(at: impl fmt::Display, message: impl fmt::Display) -> Self {
        Self { at: at.to_string(), message: message.to_string() }
    }

    /// The same fault, as seen from the line or file that holds it.
    pub fn within(self, outer: impl fmt::Display) -> Self {
        Self::new(outer, self)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", one_line(&self.at, 300), one_line(&self.message, 600))
    }
}
