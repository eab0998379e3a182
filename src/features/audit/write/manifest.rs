//! A feature's manifest.

use std::collections::{BTreeMap, BTreeSet};

use super::record::{Audit, project_path, task_id};
use crate::features::contract::{
    Activation, ArtifactType, Document, DocumentKind, Manifest, Ownership, OwnershipMode, Pattern,
    Role, SCHEMA_VERSION, Scope, Staffing, Topology, WorkType,
};
use crate::features::folder::{DISCOVERY, PLAN};
use crate::features::{Feature, staffing};

impl Audit {
    /// The manifest of the feature as it stands.
    pub(super) fn current_manifest(&self, feature: &Feature) -> Manifest {
        let roles = self.roles(feature);
        Manifest {
            schema_version: SCHEMA_VERSION,
            artifact_type: ArtifactType::TaskManifest,
            task_id: task_id(feature),
            work_type: feature.approval().map(|approval| approval.work_type).unwrap_or_default(),
            current_state: self.log.state,
            active_attempt: self.log.attempt,
            topology: topology(feature, &roles),
            roles,
            write_ownership: ownership(feature),
            canonical_documents: documents(feature),
            receipts: self.receipts.clone(),
        }
    }

    /// The roles that were approved, and those that the coordinator has dispatched besides.
    fn roles(&self, feature: &Feature) -> Vec<Staffing> {
        let mut roles = match feature.approval() {
            Some(approval) => approval.roles.clone(),
            None => staffing::roles(&[], &[], "", WorkType::default()),
        };
        for (staffed, role) in roles.iter_mut().zip(Role::ALL) {
            if staffed.activation == Activation::Skipped && self.dispatched.contains(&role) {
                let reason = "The coordinator dispatched it.".to_owned();
                *staffed = staffing::staffing(role, Some(reason));
            }
        }
        roles
    }
}

fn topology(feature: &Feature, roles: &[Staffing]) -> Topology {
    let mut topology = match feature.approval() {
        Some(approval) => approval.topology.clone(),
        None => staffing::topology(feature, &[], roles),
    };
    if feature.run.merged.is_some() {
        topology.pattern = Pattern::Supervisor;
        topology.reason =
            "A lead gives the tasks to workers in worktrees, at most two levels deep.".into();
    }
    topology.agent_count =
        roles.iter().filter(|role| role.activation == Activation::Active).count();
    topology
}

fn documents(feature: &Feature) -> Vec<Document> {
    let discovery = project_path(feature, DISCOVERY);
    let mut documents = vec![Document { kind: DocumentKind::Requirements, path: discovery }];
    if feature.approval().is_some() {
        let plan = project_path(feature, PLAN);
        documents.push(Document { kind: DocumentKind::Architecture, path: plan });
    }
    documents
}

/// Version 1 gives a path to one role for good. Where roles take turns on a path, everything is
/// the implementer's.
fn ownership(feature: &Feature) -> Vec<Ownership> {
    let mut owned: BTreeMap<Role, BTreeSet<String>> = BTreeMap::new();
    for task in feature.tasks() {
        let scopes = task.footprint.iter().map(|entry| Scope::around(entry).0);
        owned.entry(task.role).or_default().extend(scopes);
    }
    let owners: Vec<Ownership> = owned.iter().map(|(role, paths)| owner(*role, paths)).collect();
    for (index, one) in owners.iter().enumerate() {
        if owners[..index].iter().any(|other| share_a_file(one, other)) {
            return vec![owner(Role::Implementer, &owned.into_values().flatten().collect())];
        }
    }
    owners
}

fn owner(role: Role, paths: &BTreeSet<String>) -> Ownership {
    Ownership {
        role_id: role.id().into(),
        paths: paths.iter().cloned().map(Scope).collect(),
        mode: OwnershipMode::Exclusive,
    }
}

fn share_a_file(one: &Ownership, other: &Ownership) -> bool {
    one.paths.iter().any(|mine| other.paths.iter().any(|theirs| mine.may_share_a_file(theirs)))
}
