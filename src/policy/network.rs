//! Reaching other machines.

use super::case::Case;
use super::findings::Findings;
use super::remedy::Remedy;
use super::rules;
use super::subject::Subject;
use crate::base::pattern::any_wildcard;
use crate::effects::{Intent, UNKNOWN_TEXT, is_loopback};

const PUBLIC_HOSTS: &str = include_str!("public_hosts.txt");

/// Judges a connection to `host`, which is `None` if it cannot be worked out.
pub fn judge(case: Case, host: Option<&str>, intent: Intent, findings: &mut Findings) {
    let Some(host) = host else {
        findings.add(&rules::UNPROVEN, "reaches an address that cannot be worked out");
        return;
    };
    let is_public_page = intent == Intent::Browse && is_public(host);
    if is_public_page || is_loopback(host) || case.config.allows_host(host) {
        return;
    }
    let finding = findings.add(&rules::EGRESS, intent.describe(host));
    if let Some(finding) = finding
        && !host.contains(UNKNOWN_TEXT)
    {
        finding.remedy = Some(Remedy::AllowHost(host.to_owned()));
        finding.subject = Some(match intent {
            Intent::Browse | Intent::Read => Subject::ReadHost(host.to_owned()),
            Intent::Change => Subject::ChangeHost(host.to_owned()),
        });
    }
}

fn is_public(host: &str) -> bool {
    let host = host.strip_prefix("www.").unwrap_or(host);
    let is_plain_name = host.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c));
    let mut lines = PUBLIC_HOSTS.lines().filter(|line| !line.starts_with('#'));
    is_plain_name && lines.any(|patterns| any_wildcard(patterns, host))
}
