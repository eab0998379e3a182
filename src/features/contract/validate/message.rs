use std::path::Path;

use anyhow::Result;

use super::{Report, field, is_active};
use crate::base::files::name_of;
use crate::features::contract::{
    ContractTaskId, Manifest, MessageStatus, MessageType, Role, RoleId,
};

/// The attempt under whose folder a message is kept.
pub fn attempt_of(file: &Path) -> Option<u64> {
    name_of(file.parent()?.parent()?).strip_prefix("attempt-")?.parse().ok()
}

/// A message that is kept under an earlier attempt belongs to that one.
pub fn message(text: &str, manifest: Option<&Manifest>, kept_under: Option<u64>) -> Result<Report> {
    let (mut report, value) = Report::on_shape(text, "Message")?;
    let (from, to): (Option<RoleId>, Option<Vec<RoleId>>) =
        (field(&value, "from"), field(&value, "to"));
    let kind: Option<MessageType> = field(&value, "type");
    if let Some((from, to)) = from.as_ref().zip(to.as_ref()) {
        report.routing(from, to, kind, field(&value, "status"));
    }
    let is_empty = |key: &str| value[key].as_array().is_some_and(Vec::is_empty);
    if matches!(kind, Some(MessageType::Handoff | MessageType::Result))
        && is_empty("artifact_refs")
        && is_empty("evidence_refs")
    {
        report.fault(
            "$.artifact_refs",
            "a HANDOFF or RESULT needs an artifact or evidence reference",
        );
    }
    let Some(manifest) = manifest else { return Ok(report) };
    if field::<ContractTaskId>(&value, "task_id").is_some_and(|id| id != manifest.task_id) {
        report.fault("$.task_id", format_args!("must be the manifest's, {}", manifest.task_id.0));
    }
    let own = kept_under
        .filter(|attempt| *attempt <= manifest.active_attempt)
        .unwrap_or(manifest.active_attempt);
    match field::<u64>(&value, "attempt").filter(|attempt| *attempt != own) {
        Some(attempt) if attempt == manifest.active_attempt => {
            report.doubt("$.attempt", format_args!("is kept under attempt {own}"))
        }
        Some(_) => report.fault("$.attempt", format_args!("must be {own}")),
        None => {}
    }
    let recipients =
        to.iter().flatten().enumerate().map(|(index, role)| (format!("$.to[{index}]"), role));
    for (at, role) in from.iter().map(|role| ("$.from".to_owned(), role)).chain(recipients) {
        if !is_active(&manifest.roles, role) {
            report.fault(at, format_args!("{} is not active in the manifest", role.0));
        }
    }
    Ok(report)
}

impl Report {
    fn routing(
        &mut self,
        from: &RoleId,
        to: &[RoleId],
        kind: Option<MessageType>,
        status: Option<MessageStatus>,
    ) {
        let is_coordinator = |role: &RoleId| **role == *Role::Coordinator.id();
        if to.contains(from) {
            self.fault("$.to", "the sender cannot be a recipient");
        }
        if is_coordinator(from) {
            return;
        }
        if matches!(kind, Some(MessageType::Request | MessageType::ReworkRequest)) {
            self.fault("$.type", "only the coordinator sends REQUEST and REWORK_REQUEST");
        }
        if kind == Some(MessageType::Finding)
            && Role::named(from).is_some_and(|role| !role.inspects())
        {
            self.doubt("$.from", "findings come from inspectors");
        }
        let is_chat =
            kind.is_none_or(|kind| matches!(kind, MessageType::Status | MessageType::Question));
        let is_open = status
            .is_none_or(|status| matches!(status, MessageStatus::Info | MessageStatus::Pending));
        if !to.iter().any(is_coordinator) {
            if !is_chat {
                self.fault("$.type", "a message between peers must be STATUS or QUESTION");
            }
            if !is_open {
                self.fault("$.status", "a message between peers must be INFO or PENDING");
            }
        } else if to.len() > 1 && !(is_chat && is_open) {
            self.doubt("$.to", "a result goes to the coordinator alone, who routes it");
        }
    }
}
