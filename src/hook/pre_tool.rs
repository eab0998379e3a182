//! Before a tool runs: judge it, honour an approval, take leases, save what it would destroy, and answer.

use super::coordination::Coordination;
use super::{Hook, notes};
use crate::consent::{Approvals, Subject, describe};
use crate::event::{Reply, ToolCall};
use crate::guard::Assessment;
use crate::hosts::CODEX;
use crate::install::Site;
use crate::policy::{Verdict, rules};
use crate::store::log;
use crate::support::text::one_line;
use crate::support::time;
use crate::undo::{self, Occasion};

impl Hook {
    pub(super) fn before_tool(&self, call: &ToolCall) -> Reply {
        let guard = &self.guard;
        let mut assessment = guard.assess(call);
        let mut is_approved = self.redeem(call, &assessment);
        let verdict = assessment.verdict();
        // Where the host asks, the person may say yes without the hook hearing of it.
        let may_run = is_approved || verdict <= Verdict::Note || (verdict == Verdict::Ask && guard.host.asks);
        let Coordination { refusal, note } =
            self.coordinate(if may_run { &assessment.steps } else { &[] }, verdict, is_approved);
        if let Some(refusal) = refusal {
            return Reply::Block(note.iter().fold(refusal, |refusal, note| format!("{refusal}\n{note}")));
        }
        if may_run
            && let Err(error) = undo::save_before(&assessment, guard, || Occasion {
                command: describe(call),
                was_asked: verdict == Verdict::Ask && !is_approved,
            })
            && !is_approved
        {
            assessment.findings.extend(rules::UNSAVED.finding(&guard.config, &format!("{error:#}")));
            is_approved = self.redeem(call, &assessment);
        }
        if is_approved || assessment.verdict() > Verdict::Note {
            self.record(call, &assessment, is_approved);
        }
        match assessment.verdict() {
            _ if is_approved => Reply::Pass,
            Verdict::Pass => notes([note, self.new_config_problems()]),
            Verdict::Note => notes([Some(assessment.reason()), note, self.new_config_problems()]),
            Verdict::Ask => Reply::Ask(self.refusal(call, &assessment)),
            Verdict::Stop | Verdict::Deny => Reply::Block(self.refusal(call, &assessment)),
        }
    }

    fn subject<'a>(&'a self, call: &'a ToolCall, assessment: &'a Assessment) -> Option<Subject<'a>> {
        let (host, session, cwd) = (self.guard.host.id, &self.event.actor.session, &self.guard.world.cwd);
        assessment.verdict().needs_consent().then(|| Subject {
            host,
            session,
            cwd,
            call,
            repeats: self.repeated_call(call),
            findings: assessment.decisive(),
        })
    }

    /// Codex runs the hook twice for one call when the project and the user both have it installed.
    fn repeated_call<'a>(&self, call: &'a ToolCall) -> Option<&'a str> {
        let user = Site { env: &self.guard.world.env, repo: None };
        let is_doubled = || *self.guard.host == CODEX && user.guarded_hosts().contains(&&CODEX);
        call.repeats.as_deref().or_else(|| call.id.as_deref().filter(|_| is_doubled()))
    }

    fn redeem(&self, call: &ToolCall, assessment: &Assessment) -> bool {
        self.subject(call, assessment).is_some_and(|subject| Approvals::of(&self.guard.world).redeem(&subject))
    }

    fn refusal(&self, call: &ToolCall, assessment: &Assessment) -> String {
        let approval = self.subject(call, assessment).map(|subject| match Approvals::of(&self.guard.world).request(&subject) {
            Ok(id) => format!("To allow it once, the person enters this line as a whole message or at their own terminal:\nharness approve {id}"),
            Err(error) => format!("No approval can be recorded ({error:#}), so the person has to run it themselves."),
        });
        [Some(assessment.reason()), self.config_problems(), approval]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// A log that cannot be written changes no verdict.
    fn record(&self, call: &ToolCall, assessment: &Assessment, is_approved: bool) {
        let reasons = assessment
            .decisive()
            .into_iter()
            .map(|finding| log::Reason { rule: finding.rule.clone(), harm: finding.harm.clone() });
        let entry = log::Entry {
            time: time::now(),
            host: self.guard.host.id.to_owned(),
            session: one_line(&self.event.actor.session, 128),
            tool: one_line(&call.tool, 128),
            outcome: if is_approved { "approved".to_owned() } else { assessment.verdict().to_string() },
            findings: reasons.take(8).collect(),
        };
        let _ = log::append(&self.guard.world.state_dir(), entry);
    }
}
