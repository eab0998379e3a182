//! Acts on a database, a cluster or an account. Whatever is not known to be safe is production.

use super::case::Case;
use super::findings::Findings;
use super::remedy::Remedy;
use super::rules;
use super::subject::Subject;
use crate::effects::{Act, Target};

/// Judges an act on a target. `what` is the text that its effect carries.
pub fn judge(case: Case, act: Act, what: &str, target: &Target, findings: &mut Findings) {
    let rule = match act {
        // Data and money are worth a question outside production too.
        Act::DestroyData => &rules::DESTROY_DATA,
        Act::Spend => &rules::MONEY,
        _ if is_not_production(case, target) => return,
        Act::WriteData | Act::RunProject => &rules::REMOTE_DATABASE,
        _ => &rules::DEPLOY,
    };
    let Some(finding) = findings.add(rule, act.describe_on(what, target)) else { return };
    let Some(name) = &target.name else { return };
    if act == Act::RunProject {
        finding.subject = Some(Subject::Database(name.clone()));
    }
    if !matches!(act, Act::DestroyData | Act::Spend) {
        finding.remedy = Some(Remedy::NotProduction(format!("{}:{name}", target.kind.prefix())));
    }
}

fn is_not_production(case: Case, target: &Target) -> bool {
    target.names().any(|name| case.config.is_not_production(target.kind.prefix(), name))
}
