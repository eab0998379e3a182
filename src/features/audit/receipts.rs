//! The receipts, and the messages that hand work over. Each is written once, under its attempt.

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::details::{Design, DesignedTask, Requirements, Verification};
use super::{Audit, task_id};
use crate::base::text::sha256_hex;
use crate::base::time;
use crate::features::content::hash_of;
use crate::features::contract::{
    ArtifactType, ContractTaskId, Message, MessageId, MessageStatus, MessageType, ProjectPath,
    ReceiptRef, ReceiptStatus, ReceiptType, RequirementId, Role, SCHEMA_VERSION, Timestamp,
};
use crate::features::folder::DISCOVERY;
use crate::features::{Agent, Approval, Fact, Feature, Files, JournalEntry};

/// The author's role where a person did what an agent otherwise does.
pub const PERSON: &str = "person";

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    pub schema_version: u32,
    pub r#type: ReceiptType,
    pub status: ReceiptStatus,
    pub task_id: ContractTaskId,
    pub revision: u32,
    pub attempt: u64,
    /// The plan's task, if it is about one.
    pub task: Option<String>,
    pub author: Author,
    pub timestamp: Timestamp,
    /// Of the document, or of `files` as compact JSON.
    pub content_sha256: String,
    #[serde(default, skip_serializing_if = "Files::is_empty")]
    pub files: Files,
    pub details: Value,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Author {
    pub role: String,
    /// The host's id of the agent or session, or the person's name.
    pub id: String,
}

impl Author {
    pub(super) fn agent(agent: &Agent) -> Self {
        Self { role: agent.role.id().to_owned(), id: agent.id.clone() }
    }

    fn person(name: &str) -> Self {
        Self { role: PERSON.to_owned(), id: name.to_owned() }
    }

    fn coordinator(feature: &Feature) -> Self {
        let id = feature.coordinators.last().map_or("harness", |coordinator| &coordinator.session);
        Self { role: Role::Coordinator.id().to_owned(), id: id.to_owned() }
    }
}

impl Receipt {
    pub(super) fn details<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.details.to_string())
            .with_context(|| format!("a {} receipt has the wrong details", self.r#type))
    }

    pub(super) fn about(mut self, files: &Files) -> Self {
        (self.content_sha256, self.files) = (hash_of(files), files.clone());
        self
    }

    pub(super) fn passing_if(self, has_passed: bool) -> Self {
        Self { status: if has_passed { ReceiptStatus::Pass } else { ReceiptStatus::Fail }, ..self }
    }
}

impl Audit {
    pub(super) fn draft(
        &self,
        feature: &Feature,
        kind: ReceiptType,
        author: Author,
        details: impl Serialize,
    ) -> Receipt {
        let details = json!(details);
        Receipt {
            schema_version: SCHEMA_VERSION,
            r#type: kind,
            status: ReceiptStatus::Pass,
            task_id: task_id(feature),
            revision: self.log.revision,
            attempt: self.log.attempt,
            task: None,
            author,
            timestamp: Timestamp(time::stamp(feature.updated)),
            content_sha256: sha256_hex(details.to_string()),
            files: Files::new(),
            details,
        }
    }

    /// Puts a file under the current attempt.
    pub(super) fn keep(
        &mut self,
        feature: &Feature,
        shelf: &str,
        name: &str,
        value: &impl Serialize,
    ) -> ProjectPath {
        self.serial += 1;
        let file = format!(
            "{}/attempt-{:02}/{shelf}/{:04}-{}.json",
            self.revision_folder(),
            self.log.attempt,
            self.serial,
            name.to_lowercase()
        );
        self.put(&*file, value);
        ProjectPath(feature.folder().shown(&file))
    }

    pub(super) fn issue(&mut self, feature: &Feature, receipt: &Receipt) -> ProjectPath {
        let name = [Some(receipt.r#type.to_string()), receipt.task.clone()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join("-");
        self.keep(feature, "evidence", &name, receipt)
    }

    /// For a receipt that speaks for the whole feature, which the manifest then names.
    pub(super) fn issue_as_latest(&mut self, feature: &Feature, receipt: &Receipt) -> ProjectPath {
        let artifact_ref = self.issue(feature, receipt);
        self.receipts.retain(|earlier| earlier.r#type != receipt.r#type);
        self.receipts.push(ReceiptRef {
            r#type: receipt.r#type,
            status: receipt.status,
            artifact_ref: artifact_ref.clone(),
            reason: None,
        });
        artifact_ref
    }

    pub(super) fn attest(&mut self, feature: &Feature, fact: &Fact, entry: &JournalEntry) {
        match fact {
            Fact::Discovered(hash) => {
                let receipt = self.draft(
                    feature,
                    ReceiptType::Requirements,
                    Author::coordinator(feature),
                    json!({"document": DISCOVERY}),
                );
                self.issue_as_latest(feature, &Receipt { content_sha256: hash.clone(), ..receipt });
            }
            Fact::Approved(plan) => self.attest_approval(feature, &plan.approval),
            Fact::Started(agent) => self.request(feature, agent),
            Fact::Ended(ending) => self.attest_ending(feature, ending, entry),
            Fact::SignedOff(consent, reviewed) => {
                self.passes.clear();
                let details = Verification {
                    reason: consent.reason.clone(),
                    optional: reviewed.optional.clone(),
                    base: feature.opening.base.as_deref().map(String::from),
                    ..Verification::default()
                };
                let receipt = self
                    .draft(feature, ReceiptType::Verification, Author::person(&consent.by), details)
                    .about(&reviewed.files);
                let path = self.issue_as_latest(feature, &receipt);
                self.passes.insert(Role::QaInspector, path);
                if feature.needs(Role::ReleaseGuardian) {
                    self.issue_as_latest(
                        feature,
                        &Receipt { r#type: ReceiptType::ReleaseReadiness, ..receipt },
                    );
                }
            }
            Fact::Rejected(task, class, detail) => {
                let receipt = self.draft(
                    feature,
                    ReceiptType::Error,
                    Author::coordinator(feature),
                    json!({"failure_class": class, "summary": detail, "retry": !entry.trips()}),
                );
                self.setback = Some(self.issue_as_latest(
                    feature,
                    &Receipt { task: Some(task.to_string()), ..receipt.passing_if(false) },
                ));
            }
            Fact::Tripped(trips) => {
                let reasons: Vec<String> = trips.iter().map(ToString::to_string).collect();
                let details =
                    json!({"reasons": reasons, "retry": false, "next_state": feature.state()});
                let receipt = self
                    .draft(feature, ReceiptType::Error, Author::coordinator(feature), details)
                    .passing_if(false);
                self.setback = Some(self.issue_as_latest(feature, &receipt));
            }
            _ => {}
        }
    }

    fn attest_approval(&mut self, feature: &Feature, approval: &Approval) {
        let person = || Author::person(&approval.consent.by);
        let details = Requirements {
            document: DISCOVERY.to_owned(),
            criteria: approval.criteria.clone(),
            overridden: approval.overridden.clone(),
        };
        let content_sha256 = approval.documents.get(DISCOVERY).cloned().unwrap_or_default();
        self.issue_as_latest(
            feature,
            &Receipt {
                content_sha256,
                ..self.draft(feature, ReceiptType::Requirements, person(), details)
            },
        );
        if self
            .receipt(ReceiptType::Context)
            .is_none_or(|receipt| receipt.status != ReceiptStatus::Pass)
        {
            let details = json!({"read": [], "note": "No context reader passed. The person approved the context as it was."});
            self.issue_as_latest(
                feature,
                &self.draft(feature, ReceiptType::Context, person(), details),
            );
        }
        let details = Design {
            tasks: feature.tasks().iter().map(DesignedTask::of).collect(),
            roles: approval.roles.clone(),
            topology: approval.topology.clone(),
            unattended: approval.is_unattended,
            reason: approval.consent.reason.clone(),
        };
        self.issue_as_latest(
            feature,
            &self.draft(feature, ReceiptType::Design, person(), details).about(&approval.documents),
        );
        self.forget_passes();
    }

    fn forget_passes(&mut self) {
        self.passes.clear();
        self.receipts.retain(|receipt| {
            !matches!(receipt.r#type, ReceiptType::Verification | ReceiptType::ReleaseReadiness)
        });
    }

    pub(super) fn attest_whole_change(&mut self, feature: &Feature) {
        let passed = self
            .task_verdicts
            .iter()
            .filter(|(task, _)| feature.task(task).is_some())
            .collect::<std::collections::BTreeMap<_, _>>();
        let receipt = self.draft(
            feature,
            ReceiptType::Change,
            Author::coordinator(feature),
            json!({"tasks": passed}),
        );
        self.issue_as_latest(feature, &receipt);
    }

    fn request(&mut self, feature: &Feature, agent: &Agent) {
        self.dispatched.insert(agent.role);
        let mut message = self.message(
            feature,
            agent,
            MessageType::Request,
            MessageStatus::Pending,
            &format!("Take on {}.", agent.task.as_deref().unwrap_or("the feature")),
        );
        message.r#type = if agent.role.implements() && message.retry_count > 0 {
            MessageType::ReworkRequest
        } else {
            MessageType::Request
        };
        message.next_action = "End with your result.".into();
        let path = self.keep(feature, "messages", Role::Coordinator.id(), &message);
        if agent.role.implements() {
            self.setback.get_or_insert(path);
            self.forget_passes();
        }
    }

    /// From the coordinator to the agent.
    pub(super) fn message(
        &self,
        feature: &Feature,
        agent: &Agent,
        kind: MessageType,
        status: MessageStatus,
        summary: &str,
    ) -> Message {
        let cited = agent.planned_task(feature).into_iter().flat_map(|task| &task.satisfies);
        let mut requirement_refs: Vec<_> = cited
            .map(|id| RequirementId(format!("FR-{:0>3}", id.trim_start_matches("AC"))))
            .filter(RequirementId::is_valid)
            .collect();
        requirement_refs.dedup();
        Message {
            schema_version: SCHEMA_VERSION,
            artifact_type: ArtifactType::AgentMessage,
            message_id: MessageId(format!("msg-{:04}", self.serial + 1)),
            task_id: task_id(feature),
            attempt: self.log.attempt,
            timestamp: Timestamp(time::stamp(feature.updated)),
            from: Role::Coordinator.id().into(),
            to: vec![agent.role.id().into()],
            r#type: kind,
            status,
            summary: summary.into(),
            requirement_refs,
            decision_refs: Vec::new(),
            artifact_refs: Vec::new(),
            evidence_refs: Vec::new(),
            blockers: Vec::new(),
            next_action: "Make the next legal move.".into(),
            retry_count: agent
                .task
                .as_ref()
                .map_or(0, |task| feature.progress(task).attempts.saturating_sub(1).into()),
        }
    }
}
