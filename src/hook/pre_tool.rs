//! Before a tool runs: judge it, honour an approval, take leases, save what it would destroy, and answer.

use super::coordination::Coordination;
use super::{Hook, lines, notes};
use crate::base::panics::failing_open;
use crate::base::text::one_line;
use crate::base::time;
use crate::effects::Step;
use crate::features::gates::Ruling;
use crate::guard::Assessment;
use crate::guard::consent::{Approvals, Subject, describe};
use crate::guard::log;
use crate::guard::undo::{self, Occasion};
use crate::hosts::event::{Reply, ToolCall};
use crate::install::Site;
use crate::policy::{Finding, Verdict, rules};
use crate::world::marks;

/// What becomes of a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outlook {
    Runs,
    /// It runs because a person has approved it.
    Approved,
    /// The person may say yes without the hook hearing of it.
    HostAsks,
    Refused,
}

impl Hook {
    pub(super) fn before_tool(&self, call: &ToolCall) -> Reply {
        let (mut assessment, mut ruling) =
            super::checks::assess(&self.guard, &self.event.actor, call);
        let run = |errand| {
            self.run_errand(errand).unwrap_or_else(|error| Some(format!("harness: {error:#}.")))
        };
        let news = lines(ruling.prerequisites.iter().map(run));
        if !ruling.prerequisites.is_empty() {
            (assessment, ruling) = super::checks::assess(&self.guard, &self.event.actor, call);
        }
        let mut outlook = self.outlook(call, &ruling, &assessment);
        let Coordination { refusal, note } =
            failing_open(|| self.coordinate(&assessment.steps, outlook));
        let note = lines([news, note]);
        if refusal.is_some() {
            return Reply::Block(lines([refusal, note]).unwrap_or_default());
        }
        let occasion =
            || Occasion { command: describe(call), was_asked: outlook == Outlook::HostAsks };
        let unsaved = (outlook != Outlook::Refused)
            .then(|| undo::save_before(&assessment, &self.guard, occasion).err())
            .flatten()
            .map(|error| format!("{error:#}"));
        if let Some(harm) = unsaved.as_ref().filter(|_| outlook != Outlook::Approved) {
            assessment.findings.extend(Finding::of(&rules::UNSAVED, &self.guard.config, harm));
            outlook = self.outlook(call, &ruling, &assessment);
        }
        if let Err(error) = self.record_ruling(&ruling, outlook != Outlook::Refused)
            && outlook != Outlook::Refused
        {
            return Reply::Block(format!(
                "harness: the call is refused, because its feature cannot record it: {error:#}. Tell the person."
            ));
        }
        if outlook != Outlook::Runs || !ruling.objections.is_empty() {
            self.record(call, &assessment, outlook);
        }
        match outlook {
            Outlook::Runs => notes([
                Some(assessment.reason()).filter(|reason| !reason.is_empty()),
                note,
                ruling.note.clone(),
                self.nudge(call, &assessment.steps),
                self.new_config_problems(),
            ]),
            Outlook::Approved => {
                for digest in assessment.steps.iter().filter_map(Step::unread_script) {
                    marks::approve_script(&self.guard.world, digest);
                }
                notes([
                    unsaved.map(|harm| format!("harness: tell the person that this call {harm}.")),
                    note,
                ])
            }
            Outlook::HostAsks => {
                if let Some(key) = self.call_key(call) {
                    for digest in assessment.steps.iter().filter_map(Step::unread_script) {
                        marks::note_asked_script(&self.guard.world, &key, digest);
                    }
                }
                Reply::Ask(self.refusal(call, &ruling, &assessment, note))
            }
            Outlook::Refused => Reply::Block(self.refusal(call, &ruling, &assessment, note)),
        }
    }

    /// A Yes in the host's own dialog shows only in that the call has run.
    pub(super) fn after_tool(&self, call: &ToolCall) -> Reply {
        if let Some(key) = self.call_key(call) {
            marks::approve_asked_scripts(&self.guard.world, &key);
        }
        Reply::Pass
    }

    fn call_key(&self, call: &ToolCall) -> Option<String> {
        call.id.as_ref().map(|id| format!("{} {id}", self.session()))
    }

    /// Uses up an approval, if the call needs one and has one.
    fn outlook(&self, call: &ToolCall, ruling: &Ruling, assessment: &Assessment) -> Outlook {
        match assessment.verdict() {
            Verdict::Pass | Verdict::Note => Outlook::Runs,
            _ if self
                .subject(call, ruling, assessment)
                .is_some_and(|subject| Approvals::of(&self.guard.world).redeem(&subject)) =>
            {
                Outlook::Approved
            }
            Verdict::Ask if self.guard.host.asks && self.worker().is_none() => Outlook::HostAsks,
            _ => Outlook::Refused,
        }
    }

    fn subject<'a>(
        &'a self,
        call: &'a ToolCall,
        ruling: &'a Ruling,
        assessment: &'a Assessment,
    ) -> Option<Subject<'a>> {
        let session = ruling.worker_session.as_deref().unwrap_or(self.session());
        let (host, cwd) = (self.guard.host.id, &self.guard.world.cwd);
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
        let is_doubled =
            || self.guard.host.runs_hooks_twice && user.guarded_hosts().contains(&self.guard.host);
        call.repeats.as_deref().or_else(|| call.id.as_deref().filter(|_| is_doubled()))
    }

    fn refusal(
        &self,
        call: &ToolCall,
        ruling: &Ruling,
        assessment: &Assessment,
        note: Option<String>,
    ) -> String {
        const HOW: &str = "To allow it once, the person enters this line as a whole message or at their own terminal";
        let request = self
            .subject(call, ruling, assessment)
            .map(|subject| Approvals::of(&self.guard.world).request(&subject));
        let approval = request.map(|request| match request {
            Ok(id) => format!("{HOW}:\nharness approve {id}"),
            Err(error) => format!(
                "No approval can be recorded ({error:#}), so the person has to run it themselves."
            ),
        });
        lines([Some(assessment.reason()), note, self.config_problems(), approval])
            .unwrap_or_default()
    }

    /// A log that cannot be written changes no verdict.
    fn record(&self, call: &ToolCall, assessment: &Assessment, outlook: Outlook) {
        let reasons = assessment.decisive().into_iter().map(|finding| log::Reason {
            rule: finding.rule.to_string(),
            harm: finding.harm.clone(),
        });
        let entry = log::Entry {
            time: time::now(),
            host: self.guard.host.id.to_owned(),
            session: one_line(self.session(), 128),
            tool: one_line(&call.tool, 128),
            outcome: if outlook == Outlook::Approved {
                "approved".to_owned()
            } else {
                assessment.verdict().to_string()
            },
            findings: reasons.take(8).collect(),
        };
        let _ = log::append(&self.guard.world.state_dir(), entry);
    }
}
