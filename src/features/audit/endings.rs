//! What an agent's result adds to the record: its receipt, its review's file, and its message to the coordinator.

use serde::Serialize;
use serde_json::json;

use super::Audit;
use super::details::{Attempt, Verification};
use super::receipts::{Author, Receipt};
use crate::base::text::{counted, sha256_hex};
use crate::features::content::hash_of;
use crate::features::contract::{
    Message, MessageStatus, MessageType, ProjectPath, ReceiptType, Role,
};
use crate::features::folder::review_file;
use crate::features::{
    Agent, Class, Ending, Feature, INTEGRATION, JournalEntry, Outcome, Reading, Reviewed, Verdict,
};

/// How the agent's message puts an outcome.
fn in_words(outcome: &Outcome) -> (MessageType, MessageStatus, String) {
    use MessageStatus::{Blocked, Fail, Info, Pass, Pending};
    use MessageType::{DecisionRequired, Finding, Handoff, Result, Status};
    match outcome {
        Outcome::Context(reading) => (
            Result,
            if reading.blockers.is_empty() { Pass } else { Blocked },
            "The context pack.".to_owned(),
        ),
        Outcome::Interrupted(detail) => (Status, Info, format!("Interrupted: {detail}")),
        Outcome::Drafted => (Status, Pass, "The draft is written.".to_owned()),
        Outcome::Changed(files, _) => {
            (Handoff, Pending, format!("{} changed.", counted(files.len(), "file")))
        }
        Outcome::Reviewed(verdict, _) => match verdict.errors().next() {
            Some(first) => (Finding, Fail, first.line()),
            None => (Result, Pass, "It passes.".to_owned()),
        },
        Outcome::Failed(class, detail) => (
            if *class == Class::Ambiguity { DecisionRequired } else { Status },
            Blocked,
            format!("{class}: {detail}"),
        ),
    }
}

impl Audit {
    pub(super) fn attest_ending(
        &mut self,
        feature: &Feature,
        ending: &Ending,
        entry: &JournalEntry,
    ) {
        let (agent, (kind, status, summary)) = (&ending.agent, in_words(&ending.outcome));
        let mut evidence = Vec::from_iter(match &ending.outcome {
            Outcome::Context(reading) => Some(self.attest_context(feature, ending, reading)),
            Outcome::Reviewed(verdict, reviewed) => {
                Some(self.attest_review(feature, ending, verdict, reviewed))
            }
            Outcome::Changed(files, summary) => {
                let requirements = agent.planned_task(feature).map(|task| &task.satisfies);
                let details = json!({"summary": summary, "requirements": requirements});
                Some(self.issue(
                    feature,
                    &self.draft_for(feature, ending, ReceiptType::Change, details).about(files),
                ))
            }
            Outcome::Interrupted(_) | Outcome::Drafted | Outcome::Failed(..) => None,
        });
        if let Outcome::Failed(class, _)
        | Outcome::Reviewed(Verdict { failure: Some(class), .. }, _) = &ending.outcome
        {
            let details = json!({
                "failure_class": class,
                "summary": summary,
                "evidence": evidence,
                "retry": !entry.trips(),
                "next_move": if entry.trips() { "A person answers the breaker." } else { "A new agent tries again." },
            });
            let receipt =
                self.draft_for(feature, ending, ReceiptType::Error, details).passing_if(false);
            self.setback = Some(self.issue_as_latest(feature, &receipt));
            evidence.extend(self.setback.clone());
        }
        let is_blocked = matches!(status, MessageStatus::Blocked | MessageStatus::Fail);
        let message = Message {
            from: agent.role.id().into(),
            to: vec![Role::Coordinator.id().into()],
            blockers: is_blocked.then(|| summary.as_str().into()).into_iter().collect(),
            evidence_refs: evidence,
            ..self.message(feature, agent, kind, status, &summary)
        };
        self.keep(feature, "messages", agent.role.id(), &message);
    }

    fn draft_for(
        &self,
        feature: &Feature,
        ending: &Ending,
        kind: ReceiptType,
        own: impl Serialize,
    ) -> Receipt {
        #[derive(Serialize)]
        struct Joined<T> {
            #[serde(flatten)]
            own: T,
            #[serde(flatten)]
            attempt: Attempt,
        }
        let task = ending.agent.planned_task(feature);
        let attempt = Attempt {
            tokens: ending.tokens,
            task_attempt: task.map(|task| feature.progress(&task.id).attempts),
            slice: task.map(|task| task.slice.clone()),
        };
        let receipt =
            self.draft(feature, kind, Author::agent(&ending.agent), json!(Joined { own, attempt }));
        Receipt { task: ending.agent.task.as_deref().map(String::from), ..receipt }
    }

    fn attest_context(
        &mut self,
        feature: &Feature,
        ending: &Ending,
        reading: &Reading,
    ) -> ProjectPath {
        let details = json!({"read": reading.read, "blockers": reading.blockers});
        let receipt = Receipt {
            content_sha256: reading.pack_sha256.clone(),
            ..self
                .draft_for(feature, ending, ReceiptType::Context, details)
                .passing_if(reading.blockers.is_empty())
        };
        // A context that is locked stays so.
        match feature.planning.as_ref().is_some_and(|planning| planning.has_context)
            && !reading.blockers.is_empty()
        {
            true => self.issue(feature, &receipt),
            false => self.issue_as_latest(feature, &receipt),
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
            reason: None,
            checks: verdict.checks.clone(),
            findings: verdict.findings.clone(),
            failure_class: verdict.failure,
            optional: reviewed.optional.clone(),
            base: feature.opening.base.as_deref().map(String::from),
        };
        let receipt = self.draft_for(feature, ending, kind, details).about(&reviewed.files);
        self.put_review(feature, &ending.agent, verdict, reviewed);
        self.attest_verdict(feature, &ending.agent, &receipt.passing_if(verdict.failure.is_none()))
    }

    fn attest_verdict(
        &mut self,
        feature: &Feature,
        agent: &Agent,
        receipt: &Receipt,
    ) -> ProjectPath {
        if let Some(task) = agent.task.as_ref().filter(|task| **task != INTEGRATION) {
            let path = self.issue(feature, receipt);
            self.task_verdicts.insert(task.to_string(), path.clone());
            return path;
        }
        // A manifest has one receipt of a type, and that of a verification is QA's.
        let issue =
            if agent.role == Role::SecurityInspector { Self::issue } else { Self::issue_as_latest };
        let path = issue(self, feature, receipt);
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
        self.reviews.push((file.clone(), sha256_hex(super::pretty(&review))));
        self.put(file, &review);
    }
}
