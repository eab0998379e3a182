//! Effects whose kind alone decides, and reaching other machines.

use super::case::Case;
use super::findings::Findings;
use super::remedy::Remedy;
use super::rules;
use crate::effects::{Act, UNKNOWN_TEXT, describe_unread_script, is_loopback};

/// Judges an act. `what` is the text that its effect carries.
pub fn judge(case: Case, act: Act, what: &str, findings: &mut Findings) {
    let rule = match act {
        Act::Release if case.config.release_auto => return,
        Act::InteractiveShell if !case.host_hides_input => return,
        Act::Spend => &rules::MONEY,
        Act::Upload => &rules::EGRESS,
        Act::Reveal | Act::PrintSecret => &rules::SECRET,
        Act::Release | Act::Deploy => &rules::DEPLOY,
        Act::WriteDevice => &rules::ESCAPE,
        Act::DestroyData => &rules::DESTROY_DATA,
        Act::WriteData | Act::RunProject => &rules::REMOTE_DATABASE,
        Act::DisruptMachine => &rules::DISRUPT,
        Act::RunDownload => &rules::RUN_DOWNLOAD,
        Act::Escalate => &rules::SUDO,
        Act::ForkBomb => &rules::FORK_BOMB,
        Act::InteractiveShell => &rules::INTERACTIVE,
        Act::DisableGuard => &rules::SELF_PROTECTION,
        Act::Consent => &rules::CONSENT,
        Act::Coordinate => return,
        Act::WidenPermissions => &rules::WIDEN,
        Act::CancelFeature => &rules::CANCEL_FEATURE,
        Act::Impersonate => &rules::IMPERSONATION,
        Act::Unreadable => &rules::UNREADABLE,
    };
    let finding = findings.add(rule, act.describe(what));
    if let Some(finding) = finding
        && act == Act::Release
    {
        finding.remedy = Some(Remedy::AllowReleases);
    }
}

/// Judges a script that could not be read.
pub fn judge_unread_script(reason: &str, digest: &str, findings: &mut Findings) {
    findings.add(&rules::UNREADABLE, describe_unread_script(reason, digest));
}

/// Judges a connection to `host`, which is `None` if it cannot be worked out.
pub fn judge_connection(case: Case, host: Option<&str>, findings: &mut Findings) {
    let Some(host) = host else {
        findings.add(&rules::UNPROVEN, "reaches an address that cannot be worked out");
        return;
    };
    if is_loopback(host) || case.config.allows_host(host) {
        return;
    }
    let finding = findings.add(&rules::EGRESS, format!("reaches {host}"));
    if let Some(finding) = finding
        && !host.contains(UNKNOWN_TEXT)
    {
        finding.remedy = Some(Remedy::AllowHost(host.to_owned()));
    }
}
