//! What a feature's journal says that its state no longer does.

use std::collections::{BTreeMap, BTreeSet};

use super::types::{History, Remark, Text};
use crate::base::masking::Masker;
use crate::features::{Fact, JournalEntry, Outcome, Severity, risks};

impl History {
    /// Adds what one journal holds.
    pub(super) fn read(&mut self, journal: &[JournalEntry], masker: &Masker) {
        let mut last_words = BTreeMap::new();
        // The review of an only task is recorded again for the whole change.
        let mut reviewers = BTreeSet::new();
        for fact in journal.iter().flat_map(|entry| &entry.facts) {
            if let Some(exception) = exception_in(fact) {
                add_once(&mut self.exceptions, Text::new(&exception, masker));
            }
            if let Fact::Widened(widening) = fact {
                self.widened.push(Remark::new(&widening.task, &widening.allowance(), masker));
            }
            let Fact::Ended(ending) = fact else {
                continue;
            };
            let task = ending.agent.subject();
            match &ending.outcome {
                Outcome::Changed(_, message) => {
                    last_words.insert(task, message);
                }
                // A retry has to mend only errors, so an earlier attempt's warnings may still hold.
                Outcome::Reviewed(verdict, _) if reviewers.insert(&ending.agent.id) => {
                    for finding in &verdict.findings {
                        if finding.severity == Severity::Warn {
                            let warning = Remark::new(task, &finding.without_id(), masker);
                            add_once(&mut self.warnings, warning);
                        }
                    }
                }
                _ => {}
            }
        }
        for (task, message) in last_words {
            if let Some(risks) = risks::named_in(message) {
                self.risks.push(Remark::new(task, risks, masker));
            }
        }
    }
}

/// The safeguard that this fact does without, in words.
fn exception_in(fact: &Fact) -> Option<String> {
    match fact {
        Fact::Approved(plan) if !plan.approval.overridden.is_empty() => {
            let problems = plan.approval.overridden.join("; ");
            Some(format!("The plan was approved despite its problems: {problems}"))
        }
        Fact::Approved(plan) if plan.approval.is_unattended => {
            Some("The plan was approved unattended, so no person has read it.".to_owned())
        }
        Fact::SignedOff(consent, _) => {
            Some(format!("{} passed it in place of an independent reviewer.", consent.by))
        }
        Fact::Excused(refusal) => Some(format!("A gate only warned: {refusal}")),
        _ => None,
    }
}

/// Adds an item to a list that does not hold it yet.
pub fn add_once<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
