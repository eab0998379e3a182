//! A finished feature's receipts, each in one line.

use anyhow::Result;

use super::receipt::{Receipt, Verification};
use super::record_files::StoredRecord;
use crate::base::text::{counted, one_line};
use crate::features::Folder;
use crate::features::contract::{Event, Manifest, ReceiptType};
use crate::features::folder::{EVENTS, MANIFEST};

/// A line for each receipt that the manifest or the last event names, oldest first.
pub fn receipts_in_words(folder: &Folder) -> Result<Vec<String>> {
    let record = StoredRecord::open(folder)?;
    let manifest: Manifest = record.read_json(MANIFEST)?;
    let last: Event = serde_json::from_str(record.read(EVENTS)?.lines().last().unwrap_or(""))?;
    let mut named = last.evidence_refs;
    named.extend(manifest.receipts.into_iter().map(|listed| listed.artifact_ref));
    let mut lines = Vec::new();
    for stored in record.receipts()? {
        if stored.receipt.r#type != ReceiptType::Error
            && named.iter().any(|path| path.0 == stored.path)
        {
            lines.push(one_line(&in_words(&stored.receipt)?, 600));
        }
    }
    Ok(lines)
}

fn in_words(receipt: &Receipt) -> Result<String> {
    let Receipt { r#type: kind, author, files, .. } = receipt;
    let result = if receipt.has_passed() { "PASS" } else { "FAIL" };
    let by = if author.is_person() { &author.id } else { &author.role };
    let mut line = format!("{kind}: {result} - by {by}");
    if *kind == ReceiptType::Verification {
        line += &format!(", on {}", counted(files.len(), "file"));
        if let Some(tests) = receipt.details::<Verification>()?.tests {
            line += &format!("; {tests}");
        }
    }
    Ok(line)
}
