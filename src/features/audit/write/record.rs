//! The record as it is being made, and how a part is added to it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::state_log::Log;
use crate::base::id::TaskId;
use crate::base::text::sha256_hex;
use crate::base::time;
use crate::features::audit::pack::Pack;
use crate::features::audit::receipt::{Author, Receipt};
use crate::features::audit::record_files::revision_folder;
use crate::features::contract::{
    ContractTaskId, Manifest, ProjectPath, ReceiptRef, ReceiptStatus, ReceiptType, Role,
    SCHEMA_VERSION, Timestamp,
};
use crate::features::folder::{EVENTS, MANIFEST};
use crate::features::{Feature, Files};

/// The audit remembers what the record's files have said, as far as later ones depend on it.
#[derive(Default, Serialize, Deserialize)]
pub struct Audit {
    pub(super) log: Log,
    /// As of the last change of state or of roles, for when the revision is put away.
    pub(super) manifest: Option<Manifest>,
    /// Counts receipts and messages, so that no name is used twice.
    pub(super) serial: u32,
    /// The latest receipt of each type that speaks for the whole feature.
    pub(super) receipts: Vec<ReceiptRef>,
    /// The latest verdict on each task.
    pub(super) task_verdicts: BTreeMap<TaskId, ProjectPath>,
    /// Each inspector's pass of the whole change.
    pub(super) passes: BTreeMap<Role, ProjectPath>,
    /// What led to the last step back or the last hold.
    pub(super) setback: Option<ProjectPath>,
    pub(super) dispatched: BTreeSet<Role>,
    pub(super) approved_at: u64,
    /// Who accepted the major changes of dependencies, and when.
    pub(super) acknowledged: Option<(String, u64)>,
    /// One entry for each milestone.
    pub(super) history: Vec<Value>,
    /// Each review's file, with its hash.
    pub(super) reviews: Vec<(String, String)>,
    pub(super) bumped_at: u64,
    /// What the gates would have refused, had they not been set to warn.
    pub(super) excused: Vec<Value>,
    /// The dependencies when the feature began, once they have been worked out.
    pub(super) baseline: Option<Value>,
    /// The parts that are written once and never change.
    pub(super) pack: Pack,
}

impl Audit {
    /// Adds a numbered part to a folder of the current attempt.
    pub(super) fn put_in_attempt(
        &mut self,
        feature: &Feature,
        folder: &str,
        name: &str,
        value: &impl Serialize,
    ) -> ProjectPath {
        self.serial += 1;
        let file = format!(
            "{}/attempt-{:02}/{folder}/{:04}-{}.json",
            revision_folder(self.log.revision),
            self.log.attempt,
            self.serial,
            name.to_lowercase()
        );
        self.pack.put(&file, value);
        project_path(feature, &file)
    }

    /// Version 1 has no way back to an earlier state, so the log so far is put away.
    pub(super) fn begin_revision(&mut self) {
        let folder = revision_folder(self.log.revision);
        if let Some(manifest) = self.manifest.take() {
            self.pack.put(format!("{folder}/{MANIFEST}"), &manifest);
        }
        self.pack.put(format!("{folder}/{EVENTS}"), &self.log.events);
        self.log = Log { revision: self.log.revision + 1, ..Log::default() };
    }

    /// A passing receipt of the current attempt, which is not yet part of the record.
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
            timestamp: timestamp(feature),
            content_sha256: sha256_hex(details.to_string()),
            files: Files::new(),
            details,
        }
    }

    /// Adds a receipt.
    pub(super) fn issue(&mut self, feature: &Feature, receipt: &Receipt) -> ProjectPath {
        let name = match &receipt.task {
            Some(task) => format!("{}-{task}", receipt.r#type),
            None => receipt.r#type.to_string(),
        };
        self.put_in_attempt(feature, "evidence", &name, receipt)
    }

    /// Adds a receipt that speaks for the whole feature, which the manifest then names.
    pub(super) fn issue_as_latest(&mut self, feature: &Feature, receipt: &Receipt) -> ProjectPath {
        let artifact_ref = self.issue(feature, receipt);
        self.forget_latest(receipt.r#type);
        self.receipts.push(ReceiptRef {
            r#type: receipt.r#type,
            status: receipt.status,
            artifact_ref: artifact_ref.clone(),
            reason: None,
        });
        artifact_ref
    }

    /// Adds a receipt as a failure, which the next step back names as its cause.
    pub(super) fn issue_as_setback(&mut self, feature: &Feature, receipt: Receipt) -> ProjectPath {
        let path = self.issue_as_latest(feature, &receipt.passing_if(false));
        self.setback = Some(path.clone());
        path
    }

    /// The receipt of this type that the manifest names.
    pub(super) fn latest(&self, kind: ReceiptType) -> Option<&ReceiptRef> {
        self.receipts.iter().find(|receipt| receipt.r#type == kind)
    }

    /// Forgets the receipts of one kind.
    pub(super) fn forget_latest(&mut self, kind: ReceiptType) {
        self.receipts.retain(|receipt| receipt.r#type != kind);
    }

    /// A pass of the whole change says nothing once the plan or the code may differ.
    pub(super) fn forget_passes(&mut self) {
        self.passes.clear();
        self.forget_latest(ReceiptType::Verification);
        self.forget_latest(ReceiptType::ReleaseReadiness);
    }
}

/// The feature's id in the contract's form.
pub fn task_id(feature: &Feature) -> ContractTaskId {
    ContractTaskId(format!("FEAT-{}", feature.name.to_uppercase()))
}

/// The time of the feature's latest fact.
pub fn timestamp(feature: &Feature) -> Timestamp {
    Timestamp(time::stamp(feature.updated))
}

/// A file of the feature's folder, from the project's top.
pub fn project_path(feature: &Feature, file: &str) -> ProjectPath {
    ProjectPath(feature.folder().shown(file))
}
