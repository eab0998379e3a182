//! Keeping the record under `specs/<feature>/` up with the journal.
//!
//! It is written after a fact is recorded, from a position of its own in the journal. If that
//! fails the fact stands, and the record is behind until the next fact, status or commit.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::audit::{self, Audit, StoredRecord};
use super::journal::{Folded, Journal};
use super::{Fact, Feature, Features, Folder};
use crate::base::diagnostics::Logged;
use crate::base::files;
use crate::base::id::FeatureName;
use crate::world::paths;

/// The name of the writer's cache beside the journal.
const WRITTEN: &str = "specs-written";

/// This is what the files that have been written stand for.
#[derive(Serialize, Deserialize)]
struct Written {
    feature: Feature,
    audit: Audit,
}

fn nothing_written(name: &FeatureName) -> Folded<Written> {
    let value = Written { feature: Feature::named(name), audit: Audit::default() };
    Folded { journal_bytes: 0, value }
}

impl Features<'_> {
    /// Writes the files that these facts, which have just been recorded, call for.
    pub(super) fn let_specs_follow(&self, feature: &Feature, facts: &[Fact]) {
        let changes_files = !facts.iter().all(Audit::ignores);
        if !feature.is_task_list() && (changes_files || self.are_specs_behind(&feature.name)) {
            self.write_specs(&feature.name, |journal| journal.cache(WRITTEN)).logged();
        }
    }

    /// Whether the last attempt to write the feature's record failed or was cut short.
    pub fn are_specs_behind(&self, name: &FeatureName) -> bool {
        self.behind_mark(name).exists()
    }

    /// Writes what the feature's record lacks, if anything.
    pub fn catch_up_specs(&self, name: &FeatureName) -> Result<()> {
        if !self.are_specs_behind(name) {
            return Ok(());
        }
        self.write_specs(name, |journal| journal.cache(WRITTEN))
            .with_context(|| format!("the record of `{name}` is behind its journal"))
    }

    /// Writes the full form of a record to `specs/<name>/` under `root`, and gives that folder. It
    /// needs no journal, so it works in any clone.
    pub fn export_in_full(&self, name: &str, root: &Path) -> Result<PathBuf> {
        let known = self.find(&FeatureName::new(name))?;
        let folder = match &known {
            Some(feature) if feature.is_open() => {
                self.catch_up_specs(&feature.name)?;
                feature.folder()
            }
            _ => Folder { root: self.world.root(), name },
        };
        audit::ensure_recorded(folder.root, name)?;
        let copy = Folder { root: &paths::real(root), name };
        StoredRecord::open(&folder)?.unpack_to(&copy)?;
        Ok(copy.path(""))
    }

    /// Writes every file of the feature's record afresh.
    pub fn export(&self, feature: &Feature) -> Result<()> {
        anyhow::ensure!(!feature.is_task_list(), "a list of tasks has no record under specs/");
        self.write_specs(&feature.name, |_| None)
    }

    fn behind_mark(&self, name: &FeatureName) -> PathBuf {
        self.home(name).join("specs-behind")
    }

    /// Writes the files for the entries that follow `start`, and then moves its position up. A
    /// crash in between repeats it.
    fn write_specs(
        &self,
        name: &FeatureName,
        start: impl FnOnce(&Journal) -> Option<Folded<Written>>,
    ) -> Result<()> {
        let journal = self.journal(name);
        let _lock = journal.lock()?;
        files::touch(&self.behind_mark(name))?;
        let mut written = start(&journal).unwrap_or_else(|| nothing_written(name));
        let is_resumed = written.journal_bytes > 0;
        follow(&journal, &mut written)?;
        // The index of a finished feature vouches for each file, so none may be taken on trust.
        if is_resumed && written.value.feature.state().is_terminal() {
            written = nothing_written(name);
            follow(&journal, &mut written)?;
        }
        let Written { feature, audit } = &mut written.value;
        self.settle(feature);
        audit.write(feature, self)?;
        journal.save_cache(WRITTEN, &written)?;
        Ok(fs_err::remove_file(self.behind_mark(name))?)
    }
}

/// Works out the files for the rest of the journal.
fn follow(journal: &Journal, written: &mut Folded<Written>) -> Result<()> {
    let (entries, end) = journal.entries_after(written.journal_bytes)?;
    let Written { feature, audit } = &mut written.value;
    for entry in &entries {
        audit.follow(feature, entry);
    }
    written.journal_bytes = end;
    Ok(())
}
