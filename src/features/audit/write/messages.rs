//! The messages that hand work to an agent and back.

use super::record::{Audit, task_id, timestamp};
use crate::base::text::counted;
use crate::features::contract::MessageStatus::{self, Blocked, Fail, Info, Pass, Pending};
use crate::features::contract::{
    ArtifactType, Message, MessageId, MessageType, ProjectPath, RequirementId, Role, SCHEMA_VERSION,
};
use crate::features::{Agent, Class, Feature, Outcome};

/// This is what a message says, apart from who sends it and when.
pub struct MessageBody {
    kind: MessageType,
    status: MessageStatus,
    pub summary: String,
}

impl MessageBody {
    fn new(kind: MessageType, status: MessageStatus, summary: impl Into<String>) -> Self {
        Self { kind, status, summary: summary.into() }
    }

    /// How an agent's message puts its outcome.
    pub fn of(outcome: &Outcome) -> Self {
        match outcome {
            Outcome::Context(reading) => {
                let status = if reading.blockers.is_empty() { Pass } else { Blocked };
                Self::new(MessageType::Result, status, "The context pack.")
            }
            Outcome::Interrupted(detail) | Outcome::Unchecked(detail) => {
                Self::new(MessageType::Status, Info, format!("Interrupted: {detail}"))
            }
            Outcome::Drafted => Self::new(MessageType::Status, Pass, "The draft is written."),
            Outcome::Changed(files, _) => {
                let summary = format!("{} changed.", counted(files.len(), "file"));
                Self::new(MessageType::Handoff, Pending, summary)
            }
            Outcome::Reviewed(verdict, _) => match verdict.errors().next() {
                Some(first) => Self::new(MessageType::Finding, Fail, first.line()),
                None => Self::new(MessageType::Result, Pass, "It passes."),
            },
            Outcome::Failed(class, detail) => {
                let kind = match class {
                    Class::Ambiguity => MessageType::DecisionRequired,
                    _ => MessageType::Status,
                };
                Self::new(kind, Blocked, format!("{class}: {detail}"))
            }
        }
    }
}

impl Audit {
    /// Adds the coordinator's request to an agent that starts.
    pub(super) fn put_request(&mut self, feature: &Feature, agent: &Agent) -> ProjectPath {
        let kind = if agent.role.implements() && retry_count(feature, agent) > 0 {
            MessageType::ReworkRequest
        } else {
            MessageType::Request
        };
        let summary = format!("Take on {}.", agent.task.as_deref().unwrap_or("the feature"));
        let message = Message {
            next_action: "End with your result.".into(),
            ..self.message_to(feature, agent, &MessageBody::new(kind, Pending, summary))
        };
        self.put_in_attempt(feature, "messages", Role::Coordinator.id(), &message)
    }

    /// Adds the answer of an agent that has ended.
    pub(super) fn put_answer(
        &mut self,
        feature: &Feature,
        agent: &Agent,
        body: &MessageBody,
        evidence_refs: Vec<ProjectPath>,
    ) {
        let mut message = Message {
            from: agent.role.id().into(),
            to: vec![Role::Coordinator.id().into()],
            evidence_refs,
            ..self.message_to(feature, agent, body)
        };
        if matches!(body.status, Blocked | Fail) {
            message.blockers.push(message.summary.clone());
        }
        self.put_in_attempt(feature, "messages", agent.role.id(), &message);
    }

    /// A message from the coordinator, which takes the next free number.
    fn message_to(&self, feature: &Feature, agent: &Agent, body: &MessageBody) -> Message {
        Message {
            schema_version: SCHEMA_VERSION,
            artifact_type: ArtifactType::AgentMessage,
            message_id: MessageId(format!("msg-{:04}", self.serial + 1)),
            task_id: task_id(feature),
            attempt: self.log.attempt,
            timestamp: timestamp(feature),
            from: Role::Coordinator.id().into(),
            to: vec![agent.role.id().into()],
            r#type: body.kind,
            status: body.status,
            summary: body.summary.as_str().into(),
            requirement_refs: requirements(feature, agent),
            decision_refs: Vec::new(),
            artifact_refs: Vec::new(),
            evidence_refs: Vec::new(),
            blockers: Vec::new(),
            next_action: "Make the next legal move.".into(),
            retry_count: retry_count(feature, agent),
        }
    }
}

fn retry_count(feature: &Feature, agent: &Agent) -> u64 {
    let Some(task) = &agent.task else { return 0 };
    feature.progress(task).attempts.saturating_sub(1).into()
}

/// The criteria of the agent's task, as the contract names them: `AC7` is `FR-007`.
fn requirements(feature: &Feature, agent: &Agent) -> Vec<RequirementId> {
    let Some(task) = feature.task_of(agent) else { return Vec::new() };
    let mut ids: Vec<RequirementId> = task
        .satisfies
        .iter()
        .map(|id| RequirementId(format!("FR-{:0>3}", id.trim_start_matches("AC"))))
        .filter(RequirementId::is_valid)
        .collect();
    ids.dedup();
    ids
}
