//! From each requirement to its design, its change and its verification, by the receipts.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use serde::Serialize;

use super::receipt::{Attempt, Design, DesignedTask, Receipt, Requirements};
use super::record_files::{StoredReceipt, StoredRecord};
use crate::base::id::TaskId;
use crate::features::contract::{Manifest, ReceiptStatus, ReceiptType, State};
use crate::features::folder::MANIFEST;
use crate::features::{Folder, INTEGRATION};

/// A row follows one requirement through the work.
#[derive(Serialize)]
pub struct Row {
    pub requirement: String,
    pub text: String,
    /// The tasks that satisfy it.
    pub design: Vec<TaskId>,
    /// The files that those tasks changed.
    pub change: BTreeSet<String>,
    /// Each verdict in words, with its receipt's path.
    pub verification: Vec<(String, String)>,
    pub status: RequirementStatus,
    /// Why it is deferred, and by whom.
    pub note: Option<String>,
}

/// This says whether a requirement is met. One that no task satisfies is deferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum RequirementStatus {
    Pending,
    Pass,
    Fail,
    Deferred,
}

/// One row for each acceptance criterion of an approved feature.
pub fn trace(folder: &Folder) -> Result<Vec<Row>> {
    let record = StoredRecord::open(folder)?;
    let manifest: Manifest = record.read_json(MANIFEST)?;
    let receipts = record.receipts()?;
    let listed = |kind: ReceiptType| {
        let listed = manifest.receipts.iter().find(|listed| listed.r#type == kind)?;
        receipts.iter().find(|stored| stored.path == listed.artifact_ref.0)
    };
    let unapproved = "its plan is not approved yet";
    let requirements = &listed(ReceiptType::Requirements).context(unapproved)?.receipt;
    let design = &listed(ReceiptType::Design).context(unapproved)?.receipt;
    let Requirements { criteria, .. } = requirements.details()?;
    let evidence = Evidence {
        receipts: &receipts,
        design: design.details()?,
        approver: &design.author.id,
        final_review: listed(ReceiptType::Verification),
        is_complete: manifest.current_state == State::Complete,
    };
    Ok(criteria.into_iter().map(|(id, text)| evidence.row(id, text)).collect())
}

struct Evidence<'a> {
    /// Oldest first.
    receipts: &'a [StoredReceipt],
    design: Design,
    approver: &'a str,
    final_review: Option<&'a StoredReceipt>,
    is_complete: bool,
}

impl Evidence<'_> {
    fn row(&self, requirement: String, text: String) -> Row {
        let tasks: Vec<&DesignedTask> =
            self.design.tasks.iter().filter(|task| task.satisfies.contains(&requirement)).collect();
        let mut row = Row {
            requirement,
            text,
            design: tasks.iter().map(|task| task.id.clone()).collect(),
            change: self.changed_files(&tasks),
            verification: Vec::new(),
            status: RequirementStatus::Deferred,
            note: None,
        };
        if tasks.is_empty() {
            let reason = self.design.reason.as_deref().unwrap_or("no reason was given");
            row.note = Some(format!("{} approved a plan without it: {reason}", self.approver));
            return row;
        }
        let verdicts = self.verdicts(&tasks);
        row.status = if self.is_complete {
            RequirementStatus::Pass
        } else if verdicts.iter().any(|stored| stored.receipt.status == ReceiptStatus::Fail) {
            RequirementStatus::Fail
        } else {
            RequirementStatus::Pending
        };
        for stored in verdicts {
            row.verification.push((in_words(&stored.receipt), stored.path.clone()));
        }
        row
    }

    fn changed_files(&self, tasks: &[&DesignedTask]) -> BTreeSet<String> {
        let changes = tasks.iter().filter_map(|task| self.latest(task, &[ReceiptType::Change]));
        // Where no agent did the work, only the person's sign-off names the files.
        let sign_off = self.final_review.filter(|stored| stored.receipt.author.is_person());
        changes.chain(sign_off).flat_map(|stored| stored.receipt.files.keys().cloned()).collect()
    }

    /// A verdict on a task counts until the task changes again.
    fn verdicts(&self, tasks: &[&DesignedTask]) -> Vec<&StoredReceipt> {
        tasks
            .iter()
            .filter_map(|task| self.latest(task, &[ReceiptType::Change, ReceiptType::Verification]))
            .chain(self.final_review)
            .filter(|stored| stored.receipt.r#type == ReceiptType::Verification)
            .collect()
    }

    fn latest(&self, task: &DesignedTask, kinds: &[ReceiptType]) -> Option<&StoredReceipt> {
        self.receipts.iter().rfind(|stored| {
            kinds.contains(&stored.receipt.r#type) && is_about(&stored.receipt, task)
        })
    }
}

/// A receipt for an earlier wording of the task says nothing about this one.
fn is_about(receipt: &Receipt, task: &DesignedTask) -> bool {
    receipt.task.as_ref() == Some(&task.id)
        && receipt.details::<Attempt>().is_ok_and(|made| made.slice.as_ref() == Some(&task.slice))
}

fn in_words(verdict: &Receipt) -> String {
    let task = verdict.task.as_deref().unwrap_or(INTEGRATION);
    let result = if verdict.has_passed() { "passed" } else { "failed" };
    if verdict.author.is_person() {
        format!("{task} {result} by {}", verdict.author.id)
    } else {
        format!("{task} {result}")
    }
}
