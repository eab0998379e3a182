//! Following the journal, fact by fact.

use super::record::Audit;
use crate::features::contract::State;
use crate::features::{Fact, Feature, JournalEntry};

impl Audit {
    /// Whether the files can wait for a later fact. They must not change once they are committed,
    /// and a dispatch must be quick.
    pub fn ignores(fact: &Fact) -> bool {
        matches!(
            fact,
            Fact::Joined(_)
                | Fact::Shown(_)
                | Fact::Dispatched(_)
                | Fact::Checked(_)
                | Fact::SetApart(_)
                | Fact::Rebased(_)
                | Fact::TakenBack(_)
                | Fact::Landed(_)
                | Fact::Delivered(_)
                | Fact::Closed
        )
    }

    /// Applies the entry to the feature, and works out the files that it gives.
    pub fn follow(&mut self, feature: &mut Feature, entry: &JournalEntry) {
        let roles_before = self.dispatched.len();
        feature.updated = feature.updated.max(entry.time);
        for fact in &entry.facts {
            self.follow_fact(feature, fact, entry);
        }
        // Advancing may put the revision away, and its manifest must name the new role by then.
        if self.dispatched.len() > roles_before {
            self.manifest = Some(self.current_manifest(feature));
        }
        let has_moved = self.advance(feature);
        if has_moved || self.manifest.is_none() {
            self.manifest = Some(self.current_manifest(feature));
        }
    }

    fn follow_fact(&mut self, feature: &mut Feature, fact: &Fact, entry: &JournalEntry) {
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
}
