//! The rules for a manifest.

use anyhow::Result;
use serde_json::Value;

use super::reader::{field, read};
use super::report::{Report, is_active, items, parse_json, repeats};
use crate::features::contract::{
    Activation, ArtifactType, Document, Manifest, Ownership, ReceiptRef, ReceiptStatus,
    ReceiptType, Role, Staffing, State, WorkType, WriteScope,
};

/// Gives the findings, and the manifest if there is no fault among them.
pub fn manifest(text: &str) -> Result<(Report, Option<Manifest>)> {
    let json = parse_json(text)?;
    let (manifest, faults) = read::<Manifest>(&json);
    let mut report = Report::with_faults(faults);
    check_limits(&mut report, &json);
    let roles: Option<Vec<Staffing>> = field(&json, "roles");
    if let Some(roles) = &roles {
        check_roles(&mut report, roles, &json);
    }
    if let Some(owners) = field::<Vec<Ownership>>(&json, "write_ownership") {
        for (index, owner) in owners.iter().enumerate() {
            let at = format!("$.write_ownership[{index}]");
            check_owner(&mut report, &at, owner, roles.as_deref());
            check_overlaps(&mut report, &at, owner, &owners[..index]);
        }
    }
    if let Some(documents) = field::<Vec<Document>>(&json, "canonical_documents") {
        for index in repeats(documents.iter().map(|document| &document.path)) {
            let at = format!("$.canonical_documents[{index}].path");
            report.fault(at, "repeats an earlier document");
        }
    }
    if let Some(receipts) = field::<Vec<ReceiptRef>>(&json, "receipts") {
        check_receipts(&mut report, &receipts);
        check_receipts_of_state(&mut report, &receipts, roles.as_deref(), &json);
    }
    if report.faults.is_empty() { Ok((report, manifest)) } else { Ok((report, None)) }
}

/// Checks what the schema asks beyond the types.
fn check_limits(report: &mut Report, json: &Value) {
    report.require_header(json, ArtifactType::TaskManifest);
    report.require_positive("$.active_attempt", &json["active_attempt"]);
    report.require_positive("$.topology.agent_count", &json["topology"]["agent_count"]);
    report.require_items("$.roles", &json["roles"]);
    report.require_items("$.canonical_documents", &json["canonical_documents"]);
    for (index, owner) in items(&json["write_ownership"]).iter().enumerate() {
        let at = format!("$.write_ownership[{index}].paths");
        report.require_items(&at, &owner["paths"]);
        report.require_distinct(&at, &owner["paths"]);
    }
}

fn check_roles(report: &mut Report, roles: &[Staffing], json: &Value) {
    for index in repeats(roles.iter().map(|role| &role.role_id)) {
        report.fault(format_args!("$.roles[{index}].role_id"), "repeats an earlier role");
    }
    for (index, role) in roles.iter().enumerate() {
        if role.activation == Activation::Skipped && role.reason.trim().is_empty() {
            report.fault(format_args!("$.roles[{index}].reason"), "a skipped role needs a reason");
        }
    }
    if field(json, "work_type").is_some_and(WorkType::is_gated) {
        for role in Role::CORE {
            if !is_active(roles, role.id()) {
                let message = format!("the core role {role} must be active for this type of work");
                report.fault("$.roles", message);
            }
        }
    }
    let active = roles.iter().filter(|role| role.activation == Activation::Active).count();
    if field::<usize>(&json["topology"], "agent_count").is_some_and(|count| count != active) {
        let message = format!("must equal the number of active roles, {active}");
        report.fault("$.topology.agent_count", message);
    }
}

fn check_owner(report: &mut Report, at: &str, owner: &Ownership, roles: Option<&[Staffing]>) {
    let at = format!("{at}.role_id");
    let id = &*owner.role_id;
    if roles.is_some_and(|roles| !is_active(roles, id)) {
        report.fault(&at, format_args!("{id} owns paths but is not active"));
    }
    if let Some(role) = Role::named(id)
        && role.write_scope() == WriteScope::Nothing
    {
        let message = format!("{id} is read-only and cannot own paths");
        // Version 1 knows only the core roles.
        if Role::CORE.contains(&role) {
            report.fault(at, message);
        } else {
            report.doubt(at, message);
        }
    }
}

fn check_overlaps(report: &mut Report, at: &str, owner: &Ownership, earlier: &[Ownership]) {
    for other in earlier.iter().filter(|other| other.role_id != owner.role_id) {
        for theirs in &other.paths {
            for (position, scope) in owner.paths.iter().enumerate() {
                if !scope.may_share_a_file(theirs) {
                    continue;
                }
                let at = format!("{at}.paths[{position}]");
                let message = format!("overlaps {} of {}", theirs.0, other.role_id.0);
                if scope.overlaps(theirs) {
                    report.fault(at, message);
                } else {
                    report.doubt(at, message);
                }
            }
        }
    }
}

fn check_receipts(report: &mut Report, receipts: &[ReceiptRef]) {
    for index in repeats(receipts.iter().map(|receipt| receipt.r#type as u8)) {
        if receipts[index].r#type != ReceiptType::Error {
            let at = format!("$.receipts[{index}].type");
            report.fault(at, "only ERROR may have more than one receipt");
        }
    }
    for (index, receipt) in receipts.iter().enumerate() {
        if receipt.status == ReceiptStatus::Skipped && !has_reason(receipt) {
            let at = format!("$.receipts[{index}].reason");
            report.fault(at, "a skipped receipt needs a reason");
        }
    }
}

fn check_receipts_of_state(
    report: &mut Report,
    receipts: &[ReceiptRef],
    roles: Option<&[Staffing]>,
    json: &Value,
) {
    let Some(state) = field::<State>(json, "current_state") else { return };
    for &wanted in state.receipts() {
        if !is_proven(receipts, wanted) {
            report.fault("$.receipts", format_args!("{state} needs a passing {wanted} receipt"));
        }
    }
    let is_release = field(json, "work_type") == Some(WorkType::Deploy)
        || roles.is_some_and(|roles| is_active(roles, Role::ReleaseGuardian.id()));
    if state == State::Complete && is_release && !is_proven(receipts, ReceiptType::ReleaseReadiness)
    {
        let message = "a release is complete without a passing RELEASE_READINESS receipt";
        report.doubt("$.receipts", message);
    }
}

/// Whether a step has passed, or has been skipped where the contract allows that.
fn is_proven(receipts: &[ReceiptRef], step: ReceiptType) -> bool {
    let may_skip = matches!(step, ReceiptType::Requirements | ReceiptType::Design);
    receipts.iter().filter(|receipt| receipt.r#type == step).any(|receipt| match receipt.status {
        ReceiptStatus::Pass => true,
        ReceiptStatus::Skipped => may_skip && has_reason(receipt),
        ReceiptStatus::Fail | ReceiptStatus::Pending => false,
    })
}

fn has_reason(receipt: &ReceiptRef) -> bool {
    receipt.reason.as_ref().is_some_and(|reason| !reason.trim().is_empty())
}
