//! Before a tool runs: judge the call, honour an approval, take leases, save what it may
//! change, and answer.

use anyhow::Result;

use super::context::Hook;
use super::leases::{self, Coordination};
use super::news::{self, News};
use super::outcome::Outcome;
use super::texts::{lines, notes};
use super::{checkpoints, checks, consent, desk, fence, folders, nudge, pause, refusals, rulings};
use crate::base::diagnostics::Logged;
use crate::base::panics::failing_open;
use crate::features::gates::Ruling;
use crate::guard::consent::{Approvals, Attempt, Request};
use crate::guard::log::{self, LoggedCall};
use crate::guard::undo::Gaps;
use crate::guard::{Assessment, scripts};
use crate::hosts::event::{Action, Reply, ToolCall};
use crate::install::Site;
use crate::policy::{Finding, Verdict, rules};

/// This is a call with what the guard and the features' gates have made of it.
struct JudgedCall<'a> {
    hook: &'a Hook,
    call: &'a ToolCall,
    assessment: Assessment,
    ruling: Ruling,
}

/// Answers a tool call.
pub fn handle(hook: &Hook, call: &ToolCall) -> Reply {
    let may_have_news = failing_open(|| news::may_be_waiting(hook));
    if may_have_news && let Some(reply) = failing_open(|| pause::hold(hook, call)) {
        return reply;
    }
    if matches!(call.action, Action::Question(_))
        && let refusal @ Reply::Block(_) = desk::host_asks(hook, Some(call))
    {
        return refusal;
    }
    let mut judged = JudgedCall::new(hook, call);
    let mut news = None;
    if may_have_news {
        match failing_open(|| news::at_call(hook, call, &judged.assessment)) {
            News::Instead(reply) => return reply,
            News::Beside(text) => news = text,
        }
    }
    if !judged.ruling.prerequisites.is_empty() {
        news = lines([news, rulings::catch_up(hook, &judged.ruling.prerequisites)]);
        judged = JudgedCall::new(hook, call);
    }
    let mut outcome = judged.outcome();

    let Coordination { refusal, note } =
        failing_open(|| leases::coordinate(hook, &judged.assessment.steps, outcome));
    let mut note = lines([news, note]);
    if refusal.is_some() {
        return Reply::Block(lines([refusal, note]).unwrap_or_default());
    }

    let gaps = judged.checkpoint(outcome);
    let mut notice = None;
    if let Some(harm) = gaps.harm() {
        if outcome == Outcome::Approved {
            note = lines([Some(format!("harness: tell the person that this call {harm}.")), note]);
        } else {
            let finding = Finding::of(&rules::UNSAVED, &hook.guard.config, harm);
            judged.assessment.findings.extend(finding);
            outcome = judged.outcome();
            if !outcome.may_run() {
                hook.checkpoints().cancel(call);
            }
        }
    } else if outcome != Outcome::HostAsks {
        notice = checkpoints::tell_of(hook, &gaps.others);
        note = lines([note, notice.as_deref().map(checkpoints::for_model)]);
    }

    if let Err(error) = rulings::record(hook, &judged.ruling, outcome.may_run())
        && outcome.may_run()
    {
        hook.checkpoints().cancel(call);
        return Reply::Block(format!(
            "harness: the call is refused, because its feature cannot record it: {error:#}. \
             Tell the person."
        ));
    }
    if outcome.may_run() {
        folders::before_call(hook, call, &judged.assessment.steps);
    }
    let request = judged.request(outcome);
    if let Some(Ok(request)) = &request {
        note = lines([note, failing_open(|| desk::request_waits(hook, request))]);
    }
    if outcome != Outcome::Runs || !judged.ruling.objections.is_empty() {
        judged.log(outcome, request.as_ref());
    }
    let unfenced = fence::issue(hook, call, &judged.assessment.steps, outcome);
    let decided = if hook.guard.host.shows_context { consent::news(hook) } else { None };
    match (judged.reply(outcome, request.as_ref(), lines([note, unfenced, decided])), notice) {
        (Reply::Note(note), Some(notice)) => Reply::Announce { note, notice },
        (reply, _) => reply,
    }
}

impl<'a> JudgedCall<'a> {
    fn new(hook: &'a Hook, call: &'a ToolCall) -> Self {
        let (assessment, ruling) = checks::assess(&hook.guard, &hook.event.actor, call);
        Self { hook, call, assessment, ruling }
    }

    /// Uses up an approval, if the call needs one and has one.
    fn outcome(&self) -> Outcome {
        let verdict = self.assessment.verdict();
        if verdict < Verdict::Ask {
            return Outcome::Runs;
        }
        if verdict.needs_consent() && self.approvals().redeem(&self.attempt()) {
            return Outcome::Approved;
        }
        let has_person_to_ask = self.hook.guard.host.asks && self.hook.worker().is_none();
        if verdict == Verdict::Ask && has_person_to_ask && !desk::is_person_away(self.hook) {
            Outcome::HostAsks
        } else {
            Outcome::Refused
        }
    }

    /// Saves what the call may change. Gives what could not be saved.
    fn checkpoint(&self, outcome: Outcome) -> Gaps {
        if !outcome.may_run() {
            return Gaps::default();
        }
        let was_asked = outcome == Outcome::HostAsks;
        self.hook.checkpoints().before_call(self.call, &self.assessment, was_asked)
    }

    fn reply(
        &self,
        outcome: Outcome,
        request: Option<&Result<Request>>,
        note: Option<String>,
    ) -> Reply {
        let Self { hook, call, assessment, ruling } = self;
        let world = &hook.guard.world;
        match (outcome, request) {
            (Outcome::Runs, _) => notes([
                Some(assessment.reason()),
                note,
                ruling.note.clone(),
                nudge::toward_code_graph(hook, call, &assessment.steps),
                hook.new_config_problems(),
            ]),
            (Outcome::Approved, _) => {
                scripts::approve(world, &assessment.steps);
                notes([note])
            }
            (Outcome::HostAsks, Some(request)) => {
                scripts::note_asked(world, hook.session(), call, &assessment.steps);
                refusals::question(assessment, request, lines([note, hook.config_problems()]))
            }
            (Outcome::HostAsks | Outcome::Refused, _) => {
                refusals::refusal(assessment, request, lines([note, hook.config_problems()]))
            }
        }
    }

    /// Leaves a request, if the call waits for the person's word.
    fn request(&self, outcome: Outcome) -> Option<Result<Request>> {
        match outcome {
            Outcome::HostAsks => Some(self.approvals().request_in_dialog(&self.attempt())),
            Outcome::Refused if self.assessment.verdict().needs_consent() => {
                Some(self.approvals().request(&self.attempt(), false))
            }
            Outcome::Runs | Outcome::Approved | Outcome::Refused => None,
        }
    }

    fn approvals(&self) -> Approvals<'_> {
        Approvals::of(&self.hook.guard.world)
    }

    fn attempt(&self) -> Attempt<'_> {
        Attempt {
            host: self.hook.guard.host.id,
            session: self.ruling.worker_session.as_deref().unwrap_or(self.hook.session()),
            is_of_worker: self.hook.worker().is_some(),
            cwd: &self.hook.guard.world.cwd,
            call: self.call,
            masker: self.hook.guard.masker(),
            repeats: self.repeated_call(),
            findings: self.assessment.decisive(),
        }
    }

    /// The id of a call that this one may only repeat. Some hosts run the hook twice for one call
    /// when the project and the user both have it installed.
    fn repeated_call(&self) -> Option<&str> {
        if let Some(earlier) = &self.call.repeats {
            return Some(earlier);
        }
        let guard = &self.hook.guard;
        let user = Site { env: &guard.world.env, repo: None };
        let is_doubled = guard.host.runs_hooks_twice && user.guarded_hosts().contains(&guard.host);
        if is_doubled { self.call.id.as_deref() } else { None }
    }

    /// A log that cannot be written changes no verdict.
    fn log(&self, outcome: Outcome, request: Option<&Result<Request>>) {
        let guard = &self.hook.guard;
        let mut logged =
            LoggedCall::new(guard.host, self.hook.session(), self.call, &self.assessment);
        if outcome == Outcome::Approved {
            logged.outcome = log::USED.to_owned();
        }
        if let Some(Ok(request)) = request {
            logged.request = Some(request.id.clone());
        }
        log::append(&guard.world.state_dir(), logged).logged();
    }
}
