//! Effects whose kind alone decides, and reaching other machines.

use super::{Judge, Remedy, rules};
use crate::effects::{Act, UNKNOWN_TEXT, is_loopback};

impl Judge<'_> {
    pub(super) fn act(&mut self, act: Act, what: &str) {
        let rule = match act {
            Act::Release if self.case.config.release_auto => return,
            Act::InteractiveShell if !self.case.host.hides_input => return,
            Act::Spend => &rules::MONEY,
            Act::Upload => &rules::EGRESS,
            Act::Reveal | Act::PrintSecret => &rules::SECRET,
            Act::Release | Act::Deploy => &rules::DEPLOY,
            Act::WriteDevice => &rules::ESCAPE,
            Act::DestroyData => &rules::DESTROY_DATA,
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
            Act::Unreadable | Act::UnreadScript => &rules::UNREADABLE,
        };
        if let Some(finding) = self.find(rule, act.describe(what)).filter(|_| act == Act::Release) {
            finding.remedy = Some(Remedy::AllowReleases);
        }
    }

    pub(super) fn connect(&mut self, host: Option<&str>) {
        let Some(host) = host else {
            self.find(&rules::UNPROVEN, "reaches an address that cannot be worked out");
            return;
        };
        if is_loopback(host) || self.case.config.allows_host(host) {
            return;
        }
        if let Some(finding) = self.find(&rules::EGRESS, format_args!("reaches {host}")) {
            finding.remedy =
                (!host.contains(UNKNOWN_TEXT)).then(|| Remedy::AllowHost(host.to_owned()));
        }
    }
}
