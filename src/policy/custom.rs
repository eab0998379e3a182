//! Users' own rules.

use super::case::Case;
use super::findings::{Finding, Findings};
use super::remedy::Remedy;
use super::verdict::Verdict;
use crate::base::id::RuleId;
use crate::base::text::one_line;
use crate::config::CustomRule;

/// Applies the rules that look at a tool's name or at a command's whole text.
pub fn judge_call(case: Case, findings: &mut Findings) {
    for rule in &case.config.custom_rules {
        if rule.matches_tool(case.tool) || case.command.is_some_and(|text| rule.matches_text(text))
        {
            add(case, rule, findings);
        }
    }
}

/// Applies the rules that look at one program and its arguments.
pub fn judge_run(case: Case, argv: &[String], findings: &mut Findings) {
    for rule in &case.config.custom_rules {
        if rule.matches_run(argv) {
            add(case, rule, findings);
        }
    }
}

fn add(case: Case, rule: &CustomRule, findings: &mut Findings) {
    let Some(verdict) = Verdict::of(case.config.level_of(rule)) else {
        return;
    };
    let id = RuleId::new(one_line(&rule.id, 64));
    findings.push(Finding {
        rule: id.clone(),
        verdict,
        harm: one_line(rule.message.as_deref().unwrap_or("matches a rule in harness.toml"), 700),
        next: String::new(),
        remedy: Some(Remedy::TurnOff(id)),
        subject: None,
        can_be_undone: false,
    });
}
