//! The one path from a tool call to a verdict, shared by the hook, `explain` and `replay`. It changes nothing.

pub mod consent;
pub mod log;
pub mod replay;
pub mod undo;

use std::fmt::Write;

use crate::config::Config;
use crate::effects::loss::{Losses, git_facts};
use crate::effects::{self, Step};
use crate::features::Features;
use crate::features::gates::Ruling;
use crate::hosts::Host;
use crate::hosts::event::{Actor, ToolCall};
use crate::policy::{self, Case, Finding, Verdict, rules};
use crate::sessions::{Sessions, failing_open};
use crate::world::{World, confinement};

/// `harness doctor` calls the installed hook under this session, which must leave no trace.
pub const SELF_TEST_SESSION: &str = "harness-doctor";

/// How many rules one refusal speaks of, and how many harms of each.
const SHOWN_RULES: usize = 4;
const SHOWN_HARMS: usize = 3;

pub struct Guard {
    pub host: &'static Host,
    pub world: World,
    pub config: Config,
    /// Who makes the call. Without that, nobody is a peer and no feature is concerned.
    pub actor: Option<Actor>,
}

pub struct Assessment {
    pub steps: Vec<Step>,
    pub losses: Losses,
    pub ruling: Ruling,
    pub findings: Vec<Finding>,
}

impl Guard {
    pub fn new(host: &'static Host, world: World) -> Self {
        Self { host, config: Config::load(&world, rules::is_adjustable), world, actor: None }
    }

    pub fn assess(&self, call: &ToolCall) -> Assessment {
        let mut steps = effects::analyse(&call.action, &self.world);
        let is_approved = |digest: &str| self.world.script_approval(digest).is_file();
        steps.retain(|step| !step.unread_script().is_some_and(is_approved));
        let losses = Losses::of(&steps, &self.world);
        let git = git_facts(&steps, &self.world);
        let sessions =
            self.actor.as_ref().map(|actor| &actor.session).zip(Sessions::of(&self.world));
        let clashes = sessions
            .map(|(me, sessions)| failing_open(|| sessions.clashes(me, &steps, &losses)))
            .unwrap_or_default();
        let features = self.actor.as_ref().zip(Features::of(&self.world, &self.config));
        let ruling = features
            .map(|(actor, features)| features.rule_on(self.host, actor, call, &steps))
            .unwrap_or_default();
        let case = Case {
            call,
            steps: &steps,
            losses: &losses,
            git: &git,
            clashes: &clashes,
            objections: &ruling.objections,
            host: self.host,
            world: &self.world,
            config: &self.config,
        };
        let mut findings = policy::judge(case);
        // Some checks make do without git's answer, but none may pass for want of time.
        if confinement::is_overdue() {
            findings
                .extend(rules::UNREADABLE.finding(&self.config, "could not be checked in time"));
        }
        Assessment { findings, steps, losses, ruling }
    }
}

impl Assessment {
    pub fn verdict(&self) -> Verdict {
        Verdict::strictest(&self.findings)
    }

    /// The findings that decide, the floor first. Notes count only when there is nothing stricter.
    pub fn decisive(&self) -> Vec<&Finding> {
        let least = self.verdict().min(Verdict::Ask);
        let mut findings: Vec<&Finding> =
            self.findings.iter().filter(|finding| finding.verdict >= least).collect();
        let position = |finding: &Finding| {
            rules::ALL.iter().position(|rule| rule.id == finding.rule).unwrap_or(usize::MAX)
        };
        findings.sort_by_key(|finding| {
            (
                finding.verdict != Verdict::Stop,
                finding.verdict != Verdict::Deny,
                position(finding),
                &finding.rule,
            )
        });
        findings
    }

    /// For each rule, what would be harmed; then one way forward.
    pub fn reason(&self) -> String {
        let findings = self.decisive();
        let mut text = String::new();
        for group in findings.chunk_by(|a, b| a.rule == b.rule).take(SHOWN_RULES) {
            let harms: Vec<&str> = group
                .iter()
                .take(SHOWN_HARMS)
                .map(|finding| finding.harm.trim_end_matches('.'))
                .collect();
            let more = if group.len() > SHOWN_HARMS { "; and more" } else { "" };
            let prefix =
                if group[0].verdict == Verdict::Stop { "RUNTIME_FLOOR:" } else { "harness:" };
            let _ = writeln!(text, "{prefix}{}: {}{more}.", group[0].rule, harms.join("; "));
        }
        if let Some(finding) = findings.iter().find(|finding| !finding.next.is_empty()) {
            text += &finding.next;
        }
        text.trim_end().to_owned()
    }
}
