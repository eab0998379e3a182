//! The rules for a message.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::reader::{field, read};
use super::report::{Report, is_active, is_empty_list, parse_json};
use crate::base::files::name_of;
use crate::features::contract::{
    ArtifactType, ContractTaskId, Manifest, Message, MessageStatus, MessageType, Role, RoleId,
};

/// The attempt under whose folder a message is kept.
pub fn attempt_of(file: &Path) -> Option<u64> {
    name_of(file.parent()?.parent()?).strip_prefix("attempt-")?.parse().ok()
}

/// Validates a message. One that is kept under an earlier attempt belongs to that attempt.
pub fn message(text: &str, manifest: Option<&Manifest>, kept_under: Option<u64>) -> Result<Report> {
    let json = parse_json(text)?;
    let (_, faults) = read::<Message>(&json);
    let mut report = Report::with_faults(faults);
    check_limits(&mut report, &json);
    check_routing(&mut report, &json);
    check_references(&mut report, &json);
    if let Some(manifest) = manifest {
        if field::<ContractTaskId>(&json, "task_id").is_some_and(|id| id != manifest.task_id) {
            let message = format!("must be the manifest's, {}", manifest.task_id.0);
            report.fault("$.task_id", message);
        }
        if let Some(attempt) = field(&json, "attempt") {
            check_attempt(&mut report, attempt, manifest.active_attempt, kept_under);
        }
        check_roles_are_active(&mut report, &json, manifest);
    }
    Ok(report)
}

/// Checks what the schema asks beyond the types.
fn check_limits(report: &mut Report, json: &Value) {
    report.require_header(json, ArtifactType::AgentMessage);
    report.require_positive("$.attempt", &json["attempt"]);
    report.require_items("$.to", &json["to"]);
    let lists =
        ["to", "requirement_refs", "decision_refs", "artifact_refs", "evidence_refs", "blockers"];
    for key in lists {
        report.require_distinct(&format!("$.{key}"), &json[key]);
    }
}

/// Checks who may say what to whom.
fn check_routing(report: &mut Report, json: &Value) {
    let Some(from) = field::<RoleId>(json, "from") else { return };
    let Some(to) = field::<Vec<RoleId>>(json, "to") else { return };
    if to.contains(&from) {
        report.fault("$.to", "the sender cannot be a recipient");
    }
    if is_coordinator(&from) {
        return;
    }
    let kind: Option<MessageType> = field(json, "type");
    if matches!(kind, Some(MessageType::Request | MessageType::ReworkRequest)) {
        report.fault("$.type", "only the coordinator sends REQUEST and REWORK_REQUEST");
    }
    if kind == Some(MessageType::Finding) && Role::named(&from).is_some_and(|role| !role.inspects())
    {
        report.doubt("$.from", "findings come from inspectors");
    }
    // A type or a status that cannot be read has its own fault already.
    let is_chat = matches!(kind, None | Some(MessageType::Status | MessageType::Question));
    let is_open =
        matches!(field(json, "status"), None | Some(MessageStatus::Info | MessageStatus::Pending));
    if to.iter().any(is_coordinator) {
        if to.len() > 1 && !(is_chat && is_open) {
            report.doubt("$.to", "a result goes to the coordinator alone, who routes it");
        }
        return;
    }
    if !is_chat {
        report.fault("$.type", "a message between peers must be STATUS or QUESTION");
    }
    if !is_open {
        report.fault("$.status", "a message between peers must be INFO or PENDING");
    }
}

fn is_coordinator(role: &RoleId) -> bool {
    role.0 == Role::Coordinator.id()
}

fn check_references(report: &mut Report, json: &Value) {
    let delivers = matches!(field(json, "type"), Some(MessageType::Handoff | MessageType::Result));
    if delivers && is_empty_list(&json["artifact_refs"]) && is_empty_list(&json["evidence_refs"]) {
        let message = "a HANDOFF or RESULT needs an artifact or evidence reference";
        report.fault("$.artifact_refs", message);
    }
}

fn check_attempt(report: &mut Report, stated: u64, active: u64, kept_under: Option<u64>) {
    let expected = kept_under.map_or(active, |attempt| attempt.min(active));
    if stated == expected {
        return;
    }
    if stated == active {
        report.doubt("$.attempt", format_args!("is kept under attempt {expected}"));
    } else {
        report.fault("$.attempt", format_args!("must be {expected}"));
    }
}

fn check_roles_are_active(report: &mut Report, json: &Value, manifest: &Manifest) {
    let mut named = Vec::new();
    if let Some(from) = field::<RoleId>(json, "from") {
        named.push(("$.from".to_owned(), from));
    }
    let recipients: Vec<RoleId> = field(json, "to").unwrap_or_default();
    for (index, role) in recipients.into_iter().enumerate() {
        named.push((format!("$.to[{index}]"), role));
    }
    for (at, role) in named {
        if !is_active(&manifest.roles, &role) {
            report.fault(at, format_args!("{} is not active in the manifest", role.0));
        }
    }
}
