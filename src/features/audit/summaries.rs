//! The files that say how a feature stands now.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::{Value, json};

use super::{APPROVALS, Audit, VERSION, details, task_id};
use crate::base::time;
use crate::features::contract::{
    Activation, ArtifactType, Document, DocumentKind, Manifest, Ownership, OwnershipMode, Pattern,
    ProjectPath, Role, SCHEMA_VERSION, Scope, Topology,
};
use crate::features::folder::{
    BASELINE, DEPENDENCIES, DISCOVERY, DIVERGENCE, HISTORY, PLAN, STATE, review_file,
};
use crate::features::versions::Change;
use crate::features::{Bump, Fact, Feature, Features, INTEGRATION, staffing};

pub fn dependencies(feature: &Feature, changes: &[Change]) -> Value {
    json!({"changes": changes, "has_major": changes.iter().any(Change::is_major), "acknowledged": feature.release.unacknowledged(changes).is_empty()})
}

impl Audit {
    pub(super) fn summarise(&mut self, feature: &Feature, fact: &Fact) {
        let at = time::stamp(feature.updated);
        match fact {
            Fact::Approved(plan) => {
                self.approved_at = feature.updated;
                self.snapshot("approved", &plan.approval.documents, &at);
            }
            Fact::Snapshot(snapshot) => {
                self.snapshot(&snapshot.milestone, &snapshot.artifacts, &at)
            }
            Fact::Acknowledged(consent, _) => {
                self.acknowledged = Some((consent.by.clone(), feature.updated))
            }
            Fact::Bumped(_) => self.bumped_at = feature.updated,
            Fact::Excused(harm) => self.excused.push(json!({"at": at, "would_have_refused": harm})),
            _ => {}
        }
    }

    fn snapshot(&mut self, milestone: &str, documents: &BTreeMap<String, String>, at: &str) {
        let hashes = documents.iter().chain(self.reviews.iter().map(|(file, hash)| (file, hash)));
        let artifacts: BTreeMap<_, _> =
            hashes.map(|(file, hash)| (file, format!("sha256:{hash:.16}"))).collect();
        let entry = json!({"dev_version": self.history.len() + 1, "milestone": milestone, "at": at, "artifacts": artifacts});
        self.history.push(entry);
    }

    pub(super) fn put_summaries(&mut self, feature: &Feature, features: &Features) -> Result<()> {
        let task = |id: &str| {
            let progress = feature.progress(id);
            let last_review = (progress.reviews > 0).then(|| review_file(id, progress.reviews));
            let fields = json!({"status": progress.status, "attempts": progress.attempts, "last_review": last_review, "pending_failure_class": progress.pending, "repeat_finding": progress.is_repeat});
            (id.to_owned(), fields)
        };
        let state = json!({
            "feature": feature.name,
            "state": self.log.state,
            "phase": feature.phase(),
            "current_task": feature.run.running.iter().rev().find_map(|agent| agent.task.as_ref()),
            "health": if feature.run.trips.is_empty() { "ok" } else { "tripped" },
            "health_reasons": feature.run.trips.iter().map(ToString::to_string).collect::<Vec<_>>(),
            "tasks": feature.tasks().iter().map(|task| &*task.id).chain([INTEGRATION]).map(task).collect::<BTreeMap<_, _>>(),
        });
        self.put(STATE, &state);
        if feature.approval().is_some() || !self.excused.is_empty() {
            let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
            feature.run.strays.iter().for_each(|(task, _)| {
                *counts.entry(task.as_deref().unwrap_or("*")).or_default() += 1
            });
            let events: Vec<Value> = feature
                .run
                .strays
                .iter()
                .map(|(task, file)| json!({"task": task, "file": file}))
                .collect();
            self.put(DIVERGENCE, &json!({"footprint_violations": counts, "events": events, "tokens_spent": feature.run.tokens, "warnings": self.excused}));
        }
        let Some(approval) = feature.approval() else { return Ok(()) };
        let approvals = json!({
            "plan_hash": approval.documents.get(PLAN),
            "documents": approval.documents,
            "budget": feature.run.stated_budget,
            "approver": approval.consent.by,
            "reason": approval.consent.reason,
            "unattended": approval.is_unattended,
            "timestamp": time::stamp(self.approved_at),
            "forced_override": approval.overridden,
        });
        self.put(APPROVALS, &approvals);
        self.put(HISTORY, &json!({"dev_version": self.history.len(), "entries": self.history}));
        // Working it out reads every manifest, and it never changes. Its commit may have been rewritten away.
        if features.limits.versions && !feature.folder().path(BASELINE).exists() {
            _ = features.baseline(feature).map(|baseline| self.put(BASELINE, &baseline));
        }
        if let Some(reviewed) = &feature.review.reviewed {
            let mut summary = dependencies(feature, &reviewed.dependencies);
            if let Some((by, at)) = &self.acknowledged {
                (summary["acknowledged_by"], summary["acknowledged_at"]) =
                    (json!(by), json!(time::stamp(*at)));
            }
            self.put(DEPENDENCIES, &summary);
        }
        if let Some(Bump { version: code_version, level, previous, carried: files, .. }) =
            feature.release.bump.clone()
        {
            let at = time::stamp(self.bumped_at);
            self.put(VERSION, &details::Version { code_version, level, previous, at, files });
        }
        Ok(())
    }

    pub(super) fn current_manifest(&self, feature: &Feature) -> Manifest {
        let approval = feature.approval();
        let mut roles = approval.map_or_else(
            || staffing::roles(&[], &[], "", Default::default()),
            |approval| approval.roles.clone(),
        );
        for (staffed, role) in roles
            .iter_mut()
            .zip(Role::ALL)
            .filter(|(staffed, _)| staffed.activation == Activation::Skipped)
        {
            if self.dispatched.contains(&role) {
                *staffed =
                    staffing::staffing(role, Some("The coordinator dispatched it.".to_owned()));
            }
        }
        let topology = approval.map_or_else(
            || staffing::topology(feature, &[], &roles),
            |approval| approval.topology.clone(),
        );
        let topology = match feature.run.merged {
            Some(_) => Topology {
                pattern: Pattern::Supervisor,
                reason: "A lead gives the tasks to workers in worktrees, at most two levels deep."
                    .into(),
                ..topology
            },
            None => topology,
        };
        let document = |kind: DocumentKind, file: &str| Document {
            kind,
            path: ProjectPath(feature.folder().shown(file)),
        };
        Manifest {
            schema_version: SCHEMA_VERSION,
            artifact_type: ArtifactType::TaskManifest,
            task_id: task_id(feature),
            work_type: approval.map(|approval| approval.work_type).unwrap_or_default(),
            current_state: self.log.state,
            active_attempt: self.log.attempt,
            topology: Topology {
                agent_count: roles
                    .iter()
                    .filter(|role| role.activation == Activation::Active)
                    .count(),
                ..topology
            },
            roles,
            write_ownership: ownership(feature),
            canonical_documents: [document(DocumentKind::Requirements, DISCOVERY)]
                .into_iter()
                .chain(approval.map(|_| document(DocumentKind::Architecture, PLAN)))
                .collect(),
            receipts: self.receipts.clone(),
        }
    }
}

/// Version 1 gives a path to one role for good. Where roles take turns on one, it is all the implementer's.
fn ownership(feature: &Feature) -> Vec<Ownership> {
    let mut owned: BTreeMap<Role, BTreeSet<String>> = BTreeMap::new();
    for task in feature.tasks() {
        owned
            .entry(task.role)
            .or_default()
            .extend(task.footprint.iter().map(|entry| Scope::around(entry).0));
    }
    let owner = |(role, paths): (Role, BTreeSet<String>)| Ownership {
        role_id: role.id().into(),
        paths: paths.into_iter().map(Scope).collect(),
        mode: OwnershipMode::Exclusive,
    };
    let owners: Vec<Ownership> = owned.clone().into_iter().map(owner).collect();
    let clash = |a: &Ownership, b: &Ownership| {
        a.paths.iter().any(|mine| b.paths.iter().any(|theirs| mine.may_share_a_file(theirs)))
    };
    let is_shared =
        owners.iter().enumerate().any(|(index, a)| owners[..index].iter().any(|b| clash(a, b)));
    if is_shared {
        vec![owner((Role::Implementer, owned.into_values().flatten().collect()))]
    } else {
        owners
    }
}
