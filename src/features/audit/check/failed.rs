//! The code of an unfinished feature that a reviewer has turned down.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::features::audit::receipt::{Receipt, Verification};
use crate::features::contract::ReceiptType;
use crate::features::{Class, Files};

/// The files that each inspector's last verdict on a task, or on the whole change, has failed.
///
/// The receipts come oldest first.
pub fn failed_files<'r>(receipts: impl Iterator<Item = &'r Receipt>) -> Result<Files> {
    let mut latest = BTreeMap::new();
    for receipt in receipts {
        let is_review =
            matches!(receipt.r#type, ReceiptType::Verification | ReceiptType::ReleaseReadiness);
        // A review that broke off is about no files, and overturns nothing.
        if is_review && !receipt.files.is_empty() {
            latest.insert((&receipt.task, &receipt.author.role), receipt);
        }
    }
    let mut failed = Files::new();
    for receipt in latest.into_values().filter(|receipt| !receipt.has_passed()) {
        let Verification { failure_class, optional, .. } = receipt.details()?;
        if failure_class.is_some_and(Class::is_finding) {
            failed.extend(receipt.files.clone());
            failed.retain(|file, _| !optional.contains(file));
        }
    }
    Ok(failed)
}
