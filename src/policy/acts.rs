//! Effects whose kind alone decides.

use super::case::Case;
use super::findings::Findings;
use super::remedy::Remedy;
use super::rules;
use super::subject::Subject;
use crate::effects::{Act, describe_unread_script};

/// A rerun passes once the command shows that its run ships nothing.
const NEXT_FOR_RERUN: &str = "To rerun checks, look their run up in the same command, by its \
    event or its workflow: `gh run rerun --failed $(gh run list --event pull_request --branch \
    BRANCH --status failure --limit 1 --json databaseId --jq '.[0].databaseId')`.";

/// Judges an act. `what` is the text that its effect carries.
pub fn judge(case: Case, act: Act, what: &str, findings: &mut Findings) {
    let rule = match act {
        Act::Release if case.config.release_auto => return,
        Act::InteractiveShell if !case.host_hides_input => return,
        Act::Spend => &rules::MONEY,
        Act::Upload => &rules::EGRESS,
        Act::Reveal | Act::PrintSecret => &rules::SECRET,
        Act::Release | Act::Deploy | Act::Rerun => &rules::DEPLOY,
        Act::WriteDevice => &rules::ESCAPE,
        Act::DestroyData | Act::DestroyElsewhere => &rules::DESTROY_DATA,
        Act::WriteData | Act::RunProject => &rules::REMOTE_DATABASE,
        Act::DisruptMachine | Act::Sweep => &rules::DISRUPT,
        Act::LoosenProtection => &rules::LOOSEN_PROTECTION,
        Act::Risky => &rules::RISKY_TOOL,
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
    let subject = match (act, what.split_once(' ')) {
        (Act::Escalate, Some((_, program))) => Some(Subject::Sudo(program.to_owned())),
        _ => None,
    };
    let Some(finding) = findings.add_about(subject, rule, act.describe(what)) else { return };
    match act {
        Act::Release => finding.remedy = Some(Remedy::AllowReleases),
        Act::Rerun => finding.next = NEXT_FOR_RERUN.to_owned(),
        _ => {}
    }
}

/// Judges a script that could not be read.
pub fn judge_unread_script(reason: &str, digest: &str, findings: &mut Findings) {
    findings.add(&rules::UNREADABLE, describe_unread_script(reason, digest));
}
