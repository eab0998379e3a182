//! What the guard makes of a call, and the wording of a refusal.

use crate::effects::facts::Facts;
use crate::effects::{Goal, Step};
use crate::policy::{Finding, Verdict, rules};

/// How many rules one refusal speaks of, and how many harms of each.
const SHOWN_RULES: usize = 4;
const SHOWN_HARMS: usize = 3;

/// An assessment holds what a call would do, and what the rules have against that.
pub struct Assessment {
    pub steps: Vec<Step>,
    /// The recipes that the call asks make and just for.
    pub goals: Vec<Goal>,
    pub facts: Facts,
    pub findings: Vec<Finding>,
}

impl Assessment {
    /// The strictest verdict of any finding.
    pub fn verdict(&self) -> Verdict {
        self.findings.iter().map(|finding| finding.verdict).max().unwrap_or(Verdict::Pass)
    }

    /// The findings that decide, the floor first. Notes count only when nothing is stricter.
    pub fn decisive(&self) -> Vec<&Finding> {
        let least = self.verdict().min(Verdict::Ask);
        let mut findings: Vec<&Finding> =
            self.findings.iter().filter(|finding| finding.verdict >= least).collect();
        findings.sort_by_key(|finding| {
            let rank = match finding.verdict {
                Verdict::Stop => 0,
                Verdict::Deny => 1,
                _ => 2,
            };
            (rank, rules::position(&finding.rule), &finding.rule)
        });
        findings
    }

    /// For each rule, what would be harmed; then one way forward.
    pub fn reason(&self) -> String {
        let parts = [Some(self.harms()), self.reassurance(), self.next_step()];
        parts.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }

    /// For each rule, what would be harmed, in one line.
    pub fn harms(&self) -> String {
        let findings = self.decisive();
        let by_rule = findings.chunk_by(|a, b| a.rule == b.rule);
        by_rule.take(SHOWN_RULES).map(harms_of_one_rule).collect::<Vec<_>>().join(" ")
    }

    /// Says that undo holds all that would be lost, if it does.
    pub fn reassurance(&self) -> Option<String> {
        let findings = self.decisive();
        let is_held = !findings.is_empty() && findings.iter().all(|found| found.can_be_undone);
        is_held.then(|| "If it goes ahead, `harness undo` can bring that back.".to_owned())
    }

    /// A way forward for the agent.
    pub fn next_step(&self) -> Option<String> {
        let finding = self.decisive().into_iter().find(|finding| !finding.next.is_empty())?;
        Some(finding.next.trim_end().to_owned())
    }
}

fn harms_of_one_rule(findings: &[&Finding]) -> String {
    let first = findings[0];
    let prefix = if first.verdict == Verdict::Stop { "RUNTIME_FLOOR" } else { "harness" };
    let mut harms: Vec<&str> =
        findings.iter().take(SHOWN_HARMS).map(|found| found.harm.trim_end_matches('.')).collect();
    if findings.len() > SHOWN_HARMS {
        harms.push("and more");
    }
    format!("{prefix}:{}: {}.", first.rule, harms.join("; "))
}
