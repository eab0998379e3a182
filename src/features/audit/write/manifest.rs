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
        let mut write_ownership = ownership(feature);
        // Only an active role can own paths.
        write_ownership.retain(|owner| {
            roles
                .iter()
                .any(|it| it.role_id == owner.role_id && it.activation == Activation::Active)
        });
        Manifest {
            schema_version: SCHEMA_VERSION,
            artifact_type: ArtifactType::TaskManifest,
            task_id: task_id(feature),
            work_type: work_type(feature),
            current_state: self.log.state,
            active_attempt: self.log.attempt,
            topology: topology(feature, &roles),
            roles,
            write_ownership,
            canonical_documents: documents(feature),
            receipts: self.receipts.clone(),
        }
    }

    /// Each role, which is active once an agent has started in it.
    fn roles(&self, feature: &Feature) -> Vec<Staffing> {
        let mut roles = Vec::new();
        for role in Role::ALL {
            let has_run = role == Role::Coordinator || self.dispatched.contains(&role);
            let (activation, reason) = standing(feature, role, has_run);
            roles.push(staffing::staffed(role, activation, &reason));
        }
        roles
    }
}

/// Whether a role is active, and why.
fn standing(feature: &Feature, role: Role, has_run: bool) -> (Activation, String) {
    let is_core = Role::CORE.contains(&role);
    let mut plan = feature.approval().into_iter().flat_map(|approval| &approval.roles);
    let planned = plan.find(|planned| *planned.role_id == *role.id());
    let need = planned.filter(|planned| planned.activation == Activation::Active);
    if has_run {
        let unplanned = if is_core { "A core role." } else { "The coordinator dispatched it." };
        return (Activation::Active, need.map_or(unplanned, |need| &need.reason).to_owned());
    }
    if is_core && work_type(feature).is_gated() {
        let reason = "No agent has run in this role. Version 1 cannot list it as skipped.";
        return (Activation::Active, reason.to_owned());
    }
    let reason = match (need, planned) {
        (Some(need), _) => format!("{} No agent has run in this role.", &*need.reason),
        (None, Some(planned)) => planned.reason.0.clone(),
        (None, None) => "It has not run, and no plan is approved yet.".to_owned(),
    };
    (Activation::Skipped, reason)
}

fn work_type(feature: &Feature) -> WorkType {
    feature.approval().map(|approval| approval.work_type).unwrap_or_default()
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
