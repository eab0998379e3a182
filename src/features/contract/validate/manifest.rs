use anyhow::Result;
use serde_json::Value;

use super::{Report, field, is_active, repeats};
use crate::features::contract::{
    Activation, Document, Manifest, Ownership, ReceiptRef, ReceiptStatus, ReceiptType, Role,
    Staffing, State, WorkType, WriteScope,
};

/// The findings, and the manifest if there is no fault among them.
pub fn manifest(text: &str) -> Result<(Report, Option<Manifest>)> {
    let (mut report, value) = Report::on_shape(text, "Manifest")?;
    let roles: Option<Vec<Staffing>> = field(&value, "roles");
    roles.iter().for_each(|roles| report.roles(roles, &value));
    field::<Vec<Ownership>>(&value, "write_ownership")
        .inspect(|owners| report.ownership(owners, roles.as_deref()));
    let documents: Vec<Document> = field(&value, "canonical_documents").unwrap_or_default();
    for index in repeats(documents.iter().map(|document| &document.path)) {
        report.fault(
            format_args!("$.canonical_documents[{index}].path"),
            "repeats an earlier document",
        );
    }
    field::<Vec<ReceiptRef>>(&value, "receipts")
        .inspect(|receipts| report.receipts(receipts, &value));
    let manifest = serde_json::from_value(value).ok().filter(|_| report.faults.is_empty());
    Ok((report, manifest))
}

impl Report {
    fn roles(&mut self, roles: &[Staffing], manifest: &Value) {
        for index in repeats(roles.iter().map(|role| &role.role_id)) {
            self.fault(format_args!("$.roles[{index}].role_id"), "repeats an earlier role");
        }
        for (index, role) in roles.iter().enumerate() {
            if role.activation == Activation::Skipped && role.reason.trim().is_empty() {
                self.fault(
                    format_args!("$.roles[{index}].reason"),
                    "a skipped role needs a reason",
                );
            }
        }
        if field(manifest, "work_type").is_some_and(WorkType::is_gated) {
            for role in Role::CORE.iter().filter(|role| !is_active(roles, role.id())) {
                self.fault(
                    "$.roles",
                    format_args!("the core role {role} must be active for this type of work"),
                );
            }
        }
        let active = roles.iter().filter(|role| role.activation == Activation::Active).count();
        if field::<usize>(&manifest["topology"], "agent_count").is_some_and(|count| count != active)
        {
            self.fault(
                "$.topology.agent_count",
                format_args!("must equal the number of active roles, {active}"),
            );
        }
    }

    fn ownership(&mut self, owners: &[Ownership], roles: Option<&[Staffing]>) {
        for (index, owner) in owners.iter().enumerate() {
            let (at, id) = (format!("$.write_ownership[{index}]"), &*owner.role_id);
            if roles.is_some_and(|roles| !is_active(roles, id)) {
                self.fault(
                    format_args!("{at}.role_id"),
                    format_args!("{id} owns paths but is not active"),
                );
            }
            if let Some(role) =
                Role::named(id).filter(|role| role.write_scope() == WriteScope::Nothing)
            {
                let found = if Role::CORE.contains(&role) { Self::fault } else { Self::doubt };
                found(
                    self,
                    format!("{at}.role_id"),
                    format!("{id} is read-only and cannot own paths"),
                );
            }
            let others = owners[..index].iter().filter(|other| other.role_id != owner.role_id);
            for (other, theirs) in
                others.flat_map(|other| other.paths.iter().map(move |scope| (other, scope)))
            {
                for (position, scope) in owner
                    .paths
                    .iter()
                    .enumerate()
                    .filter(|(_, scope)| scope.may_share_a_file(theirs))
                {
                    let found = if scope.overlaps(theirs) { Self::fault } else { Self::doubt };
                    found(
                        self,
                        format!("{at}.paths[{position}]"),
                        format!("overlaps {} of {}", theirs.0, other.role_id.0),
                    );
                }
            }
        }
    }

    fn receipts(&mut self, receipts: &[ReceiptRef], manifest: &Value) {
        for index in repeats(receipts.iter().map(|receipt| receipt.r#type as u8)) {
            if receipts[index].r#type != ReceiptType::Error {
                self.fault(
                    format_args!("$.receipts[{index}].type"),
                    "only ERROR may have more than one receipt",
                );
            }
        }
        let has_reason = |receipt: &ReceiptRef| {
            receipt.reason.as_ref().is_some_and(|reason| !reason.trim().is_empty())
        };
        for (index, receipt) in receipts.iter().enumerate() {
            if receipt.status == ReceiptStatus::Skipped && !has_reason(receipt) {
                self.fault(
                    format_args!("$.receipts[{index}].reason"),
                    "a skipped receipt needs a reason",
                );
            }
        }
        let holds = |wanted: ReceiptType| {
            let may_skip = matches!(wanted, ReceiptType::Requirements | ReceiptType::Design);
            receipts.iter().filter(|receipt| receipt.r#type == wanted).any(|receipt| {
                receipt.status == ReceiptStatus::Pass
                    || (may_skip && receipt.status == ReceiptStatus::Skipped && has_reason(receipt))
            })
        };
        let Some(state) = field::<State>(manifest, "current_state") else { return };
        for wanted in state.receipts().iter().filter(|wanted| !holds(**wanted)) {
            self.fault("$.receipts", format_args!("{state} needs a passing {wanted} receipt"));
        }
        let deploys = field(manifest, "work_type") == Some(WorkType::Deploy);
        let has_guardian = field::<Vec<Staffing>>(manifest, "roles")
            .is_some_and(|roles| is_active(&roles, Role::ReleaseGuardian.id()));
        if state == State::Complete
            && (deploys || has_guardian)
            && !holds(ReceiptType::ReleaseReadiness)
        {
            self.doubt(
                "$.receipts",
                "a release is complete without a passing RELEASE_READINESS receipt",
            );
        }
    }
}
