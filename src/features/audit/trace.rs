//! From each requirement to its design, its change and its verification, by the receipts.

use anyhow::{Context, Result};
use serde::Serialize;

use super::MANIFEST;
use super::check::{read_json, receipts};
use super::details::{Attempt, Design, DesignedTask, Requirements};
use super::receipts::{PERSON, Receipt};
use crate::features::contract::{Manifest, ReceiptStatus, ReceiptType, State};
use crate::features::{Folder, INTEGRATION};

#[derive(Serialize)]
pub struct Row {
    pub requirement: String,
    pub text: String,
    /// The tasks that satisfy it.
    pub design: Vec<String>,
    pub change: Vec<String>,
    /// Each verdict in words, with its receipt's path.
    pub verification: Vec<(String, String)>,
    pub status: Standing,
    /// Why it is deferred, and by whom.
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Standing {
    Pending,
    Pass,
    Fail,
    Deferred,
}

pub fn trace(folder: &Folder) -> Result<Vec<Row>> {
    let (manifest, all): (Manifest, _) = (read_json(folder, MANIFEST)?, receipts(folder)?);
    let latest = |kind: ReceiptType| {
        let listed = manifest.receipts.iter().find(|listed| listed.r#type == kind)?;
        all.iter().find(|(path, _)| *path == listed.artifact_ref.0)
    };
    let ((_, requirements), (_, design)) = latest(ReceiptType::Requirements)
        .zip(latest(ReceiptType::Design))
        .context("its plan is not approved yet")?;
    let (Requirements { criteria, .. }, plan): (_, Design) =
        (requirements.details()?, design.details()?);
    let whole = latest(ReceiptType::Verification);
    let row = |(requirement, text): (String, String)| {
        let tasks: Vec<_> =
            plan.tasks.iter().filter(|task| task.satisfies.contains(&requirement)).collect();
        // A receipt for an earlier wording of the task says nothing about this one.
        let last = |task: &DesignedTask, kinds: &[ReceiptType]| {
            let is_its = |receipt: &Receipt| {
                receipt.task.as_ref() == Some(&task.id)
                    && receipt
                        .details()
                        .is_ok_and(|attempt: Attempt| attempt.slice.as_ref() == Some(&task.slice))
            };
            all.iter().rfind(|(_, receipt)| kinds.contains(&receipt.r#type) && is_its(receipt))
        };
        let changes = tasks
            .iter()
            .filter_map(|task| last(task, &[ReceiptType::Change]))
            .chain(whole.filter(|(_, receipt)| receipt.author.role == PERSON));
        let mut change: Vec<String> =
            changes.flat_map(|(_, receipt)| receipt.files.keys().cloned()).collect();
        change.sort_unstable();
        change.dedup();
        let newest = tasks
            .iter()
            .filter_map(|task| last(task, &[ReceiptType::Change, ReceiptType::Verification]));
        let verdicts: Vec<_> = newest
            .chain(whole)
            .filter(|(_, receipt)| receipt.r#type == ReceiptType::Verification)
            .collect();
        let status = match () {
            () if tasks.is_empty() => Standing::Deferred,
            () if manifest.current_state == State::Complete => Standing::Pass,
            () if verdicts.iter().any(|(_, receipt)| receipt.status == ReceiptStatus::Fail) => {
                Standing::Fail
            }
            () => Standing::Pending,
        };
        let in_words = |(path, receipt): &&(String, Receipt)| {
            let result = if receipt.status == ReceiptStatus::Pass { "passed" } else { "failed" };
            let by = if receipt.author.role == PERSON {
                format!(" by {}", receipt.author.id)
            } else {
                String::new()
            };
            (
                format!("{} {result}{by}", receipt.task.as_deref().unwrap_or(INTEGRATION)),
                path.clone(),
            )
        };
        Row {
            design: tasks.iter().map(|task| task.id.clone()).collect(),
            verification: verdicts.iter().filter(|_| !tasks.is_empty()).map(in_words).collect(),
            note: tasks.is_empty().then(|| {
                format!(
                    "{} approved a plan without it: {}",
                    design.author.id,
                    plan.reason.as_deref().unwrap_or("no reason was given")
                )
            }),
            requirement,
            text,
            change,
            status,
        }
    };
    Ok(criteria.into_iter().map(row).collect())
}
