//! What an agent's result adds to the record: its receipt, its review's file, and its message.

use serde::Serialize;
use serde_json::json;

use super::messages::MessageBody;
use super::record::Audit;
use crate::base::text::sha256_hex;
use crate::features::audit::receipt::{Attempt, Author, Receipt, Verification};
use crate::features::audit::record_files::pretty;
use crate::features::content::hash_of;
use crate::features::contract::{ProjectPath, ReceiptType, Role};
use crate::features::folder::review_file;
use crate::features::{
    Agent, Class, Ending, Feature, INTEGRATION, JournalEntry, Outcome, Reading, Reviewed, Verdict,
};

/// The details of an agent's receipt: those of its type, and those of the attempt.
#[derive(Serialize)]
struct AgentDetails<T> {
    #[serde(flatten)]
    own: T,
    #[serde(flatten)]
    attempt: Attempt,
}

impl Audit {
    /// Records how an agent's work came out.
    pub(super) fn attest_result(
        &mut self,
        feature: &Feature,
        ending: &Ending,
        entry: &JournalEntry,
    ) {
        let body = MessageBody::of(&ending.outcome);
        let mut evidence = Vec::new();
        evidence.extend(self.attest_work(feature, ending));
        if let Some(class) = failure_of(&ending.outcome) {
            let next_move = if entry.trips() {
                "A person answers the breaker."
            } else {
                "A new agent tries again."
            };
            let details = json!({
                "failure_class": class,
                "summary": body.summary,
                "evidence": evidence,
                "retry": !entry.trips(),
                "next_move": next_move,
            });
            let receipt = self.draft_for(feature, ending, ReceiptType::Error, details);
            evidence.push(self.issue_as_setback(feature, receipt));
        }
        self.put_answer(feature, &ending.agent, &body, evidence);
    }

    /// Adds a receipt for what the agent has made, if it has made anything.
    fn attest_work(&mut self, feature: &Feature, ending: &Ending) -> Option<ProjectPath> {
        match &ending.outcome {
            Outcome::Context(reading) => Some(self.attest_context(feature, ending, reading)),
            Outcome::Reviewed(verdict, reviewed) => {
                Some(self.attest_review(feature, ending, verdict, reviewed))
            }
            Outcome::Changed(files, summary) => {
                let requirements = feature.task_of(&ending.agent).map(|task| &task.satisfies);
                let details = json!({"summary": summary, "requirements": requirements});
                let receipt = self.draft_for(feature, ending, ReceiptType::Change, details);
                Some(self.issue(feature, &receipt.about(files)))
            }
            Outcome::Interrupted(_)
            | Outcome::Unchecked(_)
            | Outcome::Drafted
            | Outcome::Failed(..) => None,
        }
    }

    fn draft_for(
        &self,
        feature: &Feature,
        ending: &Ending,
        kind: ReceiptType,
        own: impl Serialize,
    ) -> Receipt {
        let task = feature.task_of(&ending.agent);
        let attempt = Attempt {
            tokens: ending.tokens,
            task_attempt: task.map(|task| feature.progress(&task.id).attempts),
            slice: task.map(|task| task.slice.clone()),
        };
        let author = Author::agent(&ending.agent);
        let receipt = self.draft(feature, kind, author, AgentDetails { own, attempt });
        Receipt { task: ending.agent.task.clone(), ..receipt }
    }

    fn attest_context(
        &mut self,
        feature: &Feature,
        ending: &Ending,
        reading: &Reading,
    ) -> ProjectPath {
        let details = json!({"read": reading.read, "blockers": reading.blockers});
        let mut receipt = self
            .draft_for(feature, ending, ReceiptType::Context, details)
            .passing_if(reading.blockers.is_empty());
        receipt.content_sha256 = reading.pack_sha256.clone();
        // A context that is locked stays so.
        let is_locked = feature.planning.as_ref().is_some_and(|planning| planning.has_context);
        if is_locked && !receipt.has_passed() {
            self.issue(feature, &receipt)
        } else {
            self.issue_as_latest(feature, &receipt)
        }
    }

    fn attest_review(
        &mut self,
        feature: &Feature,
        ending: &Ending,
        verdict: &Verdict,
        reviewed: &Reviewed,
    ) -> ProjectPath {
        let kind = match ending.agent.role {
            Role::ReleaseGuardian => ReceiptType::ReleaseReadiness,
            _ => ReceiptType::Verification,
        };
        let details = Verification {
            independent_agent: true,
            checks: verdict.checks.clone(),
            findings: verdict.findings.clone(),
            failure_class: verdict.failure,
            ..Verification::of(feature, ending.agent.subject(), reviewed)
        };
        let receipt = self
            .draft_for(feature, ending, kind, details)
            .about(&reviewed.files)
            .passing_if(verdict.failure.is_none());
        self.put_review(feature, &ending.agent, verdict, reviewed);
        self.issue_verdict(feature, &ending.agent, &receipt)
    }

    fn issue_verdict(
        &mut self,
        feature: &Feature,
        agent: &Agent,
        receipt: &Receipt,
    ) -> ProjectPath {
        if let Some(task) = &agent.task
            && *task != INTEGRATION
        {
            let path = self.issue(feature, receipt);
            self.task_verdicts.insert(task.clone(), path.clone());
            return path;
        }
        // A manifest has one receipt of a type, and that of a verification is QA's.
        let path = if agent.role == Role::SecurityInspector {
            self.issue(feature, receipt)
        } else {
            self.issue_as_latest(feature, receipt)
        };
        self.passes.insert(agent.role, path.clone());
        self.passes.retain(|role, _| feature.review.passed_by.contains(role));
        path
    }

    fn put_review(
        &mut self,
        feature: &Feature,
        agent: &Agent,
        verdict: &Verdict,
        reviewed: &Reviewed,
    ) {
        let task = agent.task.as_deref().unwrap_or(INTEGRATION);
        let progress = feature.progress(task);
        let review = json!({
            "task": task,
            "attempt": progress.reviews,
            "status": if verdict.failure.is_none() { "pass" } else { "fail" },
            "failure_class": verdict.failure,
            "repeat_finding": progress.is_repeat,
            "findings": verdict.findings,
            "changeset": format!("sha256:{}", hash_of(&reviewed.files)),
            "reviewer": Author::agent(agent),
        });
        let file = review_file(task, progress.reviews);
        self.reviews.push((file.clone(), sha256_hex(pretty(&review))));
        self.pack.put(file, &review);
    }
}

fn failure_of(outcome: &Outcome) -> Option<Class> {
    match outcome {
        Outcome::Failed(class, _) => Some(*class),
        Outcome::Reviewed(verdict, _) => verdict.failure,
        _ => None,
    }
}
