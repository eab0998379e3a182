//! A feature's record in the contract's terms: written from the journal, and checked again from the files alone.

mod check;
mod details;
mod endings;
mod log;
mod receipts;
mod summaries;
mod together;
mod trace;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
pub use check::{Checked, check, recorded_features};
use log::Log;
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use summaries::dependencies;
pub use together::check_all;
pub use trace::{Row, Standing, trace};

use super::folder::{APPROVALS, EVENTS, INDEX, MANIFEST, VERSION};
use super::{Fact, Feature, Features, JournalEntry};
use crate::features::contract::{
    ContractTaskId, Manifest, ProjectPath, ReceiptRef, ReceiptType, Role, State,
};

/// What the files so far have said, as far as later ones depend on it.
#[derive(Default, Serialize, Deserialize)]
pub struct Audit {
    log: Log,
    /// As of the last change of state or of roles, for when the revision is put away.
    manifest: Option<Manifest>,
    /// Counts receipts and messages, so that no name is used twice.
    serial: u32,
    /// The latest of each type that speaks for the whole feature.
    receipts: Vec<ReceiptRef>,
    /// The latest verdict on each task, and of each inspector on the whole.
    task_verdicts: BTreeMap<String, ProjectPath>,
    passes: BTreeMap<Role, ProjectPath>,
    /// What led to the last step back or the last hold.
    setback: Option<ProjectPath>,
    dispatched: BTreeSet<Role>,
    approved_at: u64,
    acknowledged: Option<(String, u64)>,
    history: Vec<Value>,
    reviews: Vec<(String, String)>,
    bumped_at: u64,
    excused: Vec<Value>,
    /// By name in the feature's folder.
    #[serde(skip)]
    unwritten: BTreeMap<String, String>,
}

impl Audit {
    /// Whether the files can wait for a later fact. They must not change once they are committed, and a dispatch must be quick.
    pub fn ignores(fact: &Fact) -> bool {
        matches!(
            fact,
            Fact::Joined(_) | Fact::Shown(_) | Fact::Dispatched(_) | Fact::Landed(_) | Fact::Closed
        )
    }

    /// Applies the entry to the feature, and works out the files that it gives.
    pub fn follow(&mut self, feature: &mut Feature, entry: &JournalEntry) {
        let roles = self.dispatched.len();
        feature.updated = feature.updated.max(entry.time);
        for fact in &entry.facts {
            if matches!(fact, Fact::Approved(_)) && feature.approval().is_some() {
                self.begin_revision();
            }
            let is_void = matches!(fact, Fact::Ended(ending) if !feature.run.awaits(ending));
            feature.apply(fact);
            if self.log.state == State::Complete && feature.stage() != State::Complete {
                self.begin_revision();
            }
            if !is_void {
                self.attest(feature, fact, entry);
                self.summarise(feature, fact);
            }
        }
        if self.dispatched.len() > roles {
            self.manifest = Some(self.current_manifest(feature));
        }
        if self.advance(feature) || self.manifest.is_none() {
            self.manifest = Some(self.current_manifest(feature));
        }
    }

    fn put(&mut self, file: impl Into<String>, value: &impl Serialize) {
        self.unwritten.insert(file.into(), pretty(value));
    }

    fn receipt(&self, kind: ReceiptType) -> Option<&ReceiptRef> {
        self.receipts.iter().find(|receipt| receipt.r#type == kind)
    }

    fn revision_folder(&self) -> String {
        format!("revision-{:02}", self.log.revision)
    }

    /// Version 1 has no way back to an earlier state, so the log that has come this far is put away.
    fn begin_revision(&mut self) {
        let folder = self.revision_folder();
        self.manifest.take().inspect(|manifest| self.put(format!("{folder}/{MANIFEST}"), manifest));
        self.unwritten.insert(format!("{folder}/{EVENTS}"), self.log.text());
        self.log = Log { revision: self.log.revision + 1, ..Log::default() };
    }

    pub fn write(&mut self, feature: &Feature, features: &Features) -> Result<()> {
        let folder = feature.folder();
        anyhow::ensure!(folder.root.is_dir(), "the checkout {} is gone", folder.root.display());
        self.put(MANIFEST, &self.current_manifest(feature));
        self.unwritten.insert(EVENTS.to_owned(), self.log.text());
        self.put_summaries(feature, features)?;
        std::mem::take(&mut self.unwritten)
            .iter()
            .try_for_each(|(file, text)| folder.write(file, text))?;
        if self.log.state != State::Complete {
            return Ok(crate::base::files::if_present(fs_err::remove_file(folder.path(INDEX)))
                .map(drop)?);
        }
        folder.write(INDEX, &pretty(&check::index(&folder)?))
    }
}

fn pretty(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}

fn task_id(feature: &Feature) -> ContractTaskId {
    ContractTaskId(format!("FEAT-{}", feature.name.to_uppercase()))
}
