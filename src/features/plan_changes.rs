//! How a feature's documents differ from those that were last approved.

use std::path::PathBuf;

use similar::{ChangeTag, TextDiff};

use super::folder::{GRAPH, document_hash};
use super::{Feature, Features, plan};
use crate::base::diagnostics::Logged;
use crate::base::files;
use crate::base::text::counted;

const SHOWN_LINES: usize = 100;

impl Features<'_> {
    /// Keeps a copy of each document that is as it was approved. Without one, a later change is
    /// named and not shown.
    pub(super) fn keep_approved_documents(&self, feature: &Feature) {
        for (file, hash) in feature.approval().iter().flat_map(|approval| &approval.documents) {
            if file != GRAPH
                && let Some(text) = feature.folder().read(file).logged().flatten()
                && document_hash(text.as_bytes()) == *hash
            {
                files::replace(&self.approved_copy(feature, hash), text.as_bytes(), None).logged();
            }
        }
    }

    fn approved_copy(&self, feature: &Feature, hash: &str) -> PathBuf {
        self.home(&feature.name).join("approved").join(hash)
    }

    /// Each document that has changed since the approval, and below it the lines that differ.
    pub(super) fn changes_to_documents(&self, feature: &Feature) -> anyhow::Result<Vec<String>> {
        let mut lines = Vec::new();
        for file in feature.changed_documents()?.iter().filter(|file| *file != GRAPH) {
            let before = match feature.approval().and_then(|approval| approval.documents.get(file))
            {
                Some(hash) => {
                    files::read_optional(&self.approved_copy(feature, hash), plan::MAX_BYTES)?
                }
                None => Some(String::new()),
            };
            let (Some(before), Some(after)) = (before, feature.folder().read(file).logged()) else {
                lines.push(format!("{file} has changed"));
                continue;
            };
            lines.push(format!("in {file}:"));
            lines.extend(difference(&before, &after.unwrap_or_default()));
        }
        Ok(lines)
    }
}

/// The lines that are gone, behind `-`, and those that are new, behind `+`.
pub fn difference(before: &str, after: &str) -> Vec<String> {
    let before: Vec<&str> = before.lines().collect();
    let after: Vec<&str> = after.lines().collect();
    let mut lines = Vec::new();
    for change in TextDiff::from_slices(&before, &after).iter_all_changes() {
        if change.tag() != ChangeTag::Equal && !change.value().trim().is_empty() {
            lines.push(format!("{} {}", change.tag(), change.value()));
        }
    }
    if lines.len() > SHOWN_LINES {
        let rest = lines.split_off(SHOWN_LINES);
        lines.push(format!("and {}", counted(rest.len(), "more line")));
    }
    lines
}
