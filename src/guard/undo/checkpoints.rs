//! What the hook asks of undo: a checkpoint before a call, and a look at what changed after it.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::calls::{Call, Ending};
use super::checkout::Checkout;
use super::recorder::Recorder;
use super::scan::NotSaved;
use super::stakes::{self, Stake};
use super::stored_path::StoredPath;
use super::tickets::{Ticket, Tickets, turn_of};
use super::{eviction, refs};
use crate::base::diagnostics::Logged;
use crate::base::text::{first_few, one_line};
use crate::base::time;
use crate::effects::{changes_of, secrets};
use crate::guard::consent::describe;
use crate::guard::{Assessment, Guard};
use crate::hosts::event::{Action, Actor, ToolCall};
use crate::world::marks;

const MAX_REASON_BYTES: usize = 300;
const WALKED_LESS_OFTEN: &str = "it is too large to look through before every command, so they \
    are saved a little later unless a call names them";

/// Checkpoints follow the calls of one actor.
pub struct Checkpoints<'a> {
    guard: &'a Guard,
    actor: &'a Actor,
    tickets: Tickets,
}

/// These are the things that a checkpoint could not save.
#[derive(Default)]
pub struct Gaps {
    /// What the call is known to destroy.
    pub destroyed: Vec<Gap>,
    /// Everything else.
    pub others: Vec<Gap>,
    /// Whether the call removes a path that cannot be worked out, which may be among the others.
    removes_unknown: bool,
}

/// A gap is something that could not be saved, as it is shown.
pub struct Gap {
    pub what: String,
    pub reason: String,
}

impl<'a> Checkpoints<'a> {
    /// The checkpoints for the calls of `actor`.
    pub fn of(guard: &'a Guard, actor: &'a Actor) -> Self {
        Self { guard, actor, tickets: Tickets::of(&guard.world.env, &actor.session) }
    }

    /// Saves all that the call may change. `was_asked` says that the person has yet to allow it.
    pub fn before_call(&self, call: &ToolCall, assessment: &Assessment, was_asked: bool) -> Gaps {
        let Assessment { steps, facts, .. } = assessment;
        let world = &self.guard.world;
        let stakes = stakes::of(world, &changes_of(steps, call), steps, &facts.losses);
        let mut gaps = Gaps::default();
        if stakes.is_empty() {
            self.mark_unreported(call);
            return gaps;
        }
        self.end_unreported(call);
        let ticket = Ticket {
            key: self.tickets.key_of(call),
            agent: self.actor.agent.clone(),
            will_be_reported: marks::last_seen(&world.state_dir(), &self.report_mark(call))
                .is_some(),
            roots: stakes.keys().map(|root| root.as_path().into()).collect(),
        };
        // Without a ticket the files are still saved, and the changes only have no author.
        self.tickets.add(&ticket).logged();
        for (root, stake) in &stakes {
            gaps.removes_unknown |= stake.removes_unknown;
            let call = Call {
                key: ticket.key.clone(),
                session: self.actor.session.clone(),
                turn: turn_of(&world.env, &self.actor.session),
                command: describe(call, self.guard.masker()),
                began: time::now(),
                declared: relative(root, stake),
                reaches_anything: stake.reaches_anything,
                was_asked,
                will_be_reported: ticket.will_be_reported,
                end_mark: Some(self.tickets.end_mark(&ticket.key).as_path().into()),
                may_go_on: call.may_go_on(),
                refs: None,
                held: Vec::new(),
                has_ended: false,
            };
            if let Err(error) = self.save(root, stake, call, &mut gaps) {
                self.add_failure(root, stake, &error, &mut gaps);
            }
        }
        gaps
    }

    /// Writes down what a call has changed, now that its host says that it has run.
    pub fn after_call(&self, call: &ToolCall) {
        // A call that is reported again in another form ends with that one.
        let repeated = call.repeats.as_deref().map(|id| self.tickets.key_of_id(id));
        for key in [Some(self.tickets.key_of(call)), repeated].into_iter().flatten() {
            if let Some(ticket) = self.tickets.find(&key) {
                marks::note_event(&self.guard.world.state_dir(), &self.report_mark(call));
                self.end(&ticket, Ending::Reported { seconds: call.seconds });
            }
        }
    }

    /// Forgets a call that was refused after its checkpoint.
    pub fn cancel(&self, call: &ToolCall) {
        if let Some(ticket) = self.tickets.find(&self.tickets.key_of(call)) {
            self.close(&ticket, |recorder| recorder.cancel(&ticket.key));
        }
    }

    /// Ends the actor's earlier calls, where its host would not say so.
    fn end_unreported(&self, next: &ToolCall) {
        for ticket in self.tickets.all() {
            if self.is_over_by(&ticket, next) {
                self.end(&ticket, Ending::Implied);
            }
        }
    }

    /// A call that only reads pays for no scan. It notes the time, so that a later scan can tell
    /// which changes came after the earlier calls.
    fn mark_unreported(&self, next: &ToolCall) {
        for ticket in self.tickets.without_end_mark() {
            if self.is_over_by(&ticket, next) {
                self.tickets.mark_end(&ticket.key).logged();
            }
        }
    }

    /// Whether a call must be over if the actor makes the `next`. One that the host reports may be
    /// running beside it.
    fn is_over_by(&self, ticket: &Ticket, next: &ToolCall) -> bool {
        let is_repeated = ticket.key == self.tickets.key_of(next);
        ticket.agent == self.actor.agent
            && if is_repeated { next.id.is_none() } else { !ticket.will_be_reported }
    }

    /// Ends each call of the actor's that is still in flight.
    pub fn end_all(&self, ending: Ending) {
        for ticket in self.tickets.all() {
            if ticket.agent == self.actor.agent {
                self.end(&ticket, ending);
            }
        }
    }

    /// Ends each call of the session's that is still in flight, those of its subagents too.
    pub fn end_session(&self) {
        for ticket in self.tickets.all() {
            self.end(&ticket, Ending::Implied);
        }
    }

    /// Set once the host has reported the end of such a call. Older entries do so only for
    /// commands.
    fn report_mark(&self, call: &ToolCall) -> String {
        let kind = if matches!(call.action, Action::Shell(_)) { "command" } else { "tool" };
        format!("{}-after-{kind}", self.guard.host.id)
    }

    fn save(&self, root: &Path, stake: &Stake, mut call: Call, gaps: &mut Gaps) -> Result<()> {
        let checkout = Checkout::at(root, &self.guard.world.env)?;
        let _lock = checkout.lock()?;
        if !stake.refs.is_empty() {
            match refs::save(&checkout, &stake.refs) {
                Ok(saved) => call.refs = Some(saved),
                Err(error) => add_refs(stake, &error, gaps),
            }
        }
        let scan = Recorder::new(&checkout, self.guard.config.undo)?.begin(call, stake)?;
        self.tell_mask_of(&scan.new_files);
        if scan.is_partial {
            let what = format!("new files and first edits in {}", root.display());
            gaps.others.push(Gap { what, reason: WALKED_LESS_OFTEN.to_owned() });
        }
        for NotSaved { path, reason } in scan.not_saved {
            let path = root.join(path);
            let list = if stake.destroys(&path) { &mut gaps.destroyed } else { &mut gaps.others };
            list.push(Gap { what: self.guard.world.show(&path), reason: reason.to_string() });
        }
        Ok(())
    }

    /// Nothing of the checkout could be saved, as on a full disk.
    fn add_failure(&self, root: &Path, stake: &Stake, error: &anyhow::Error, gaps: &mut Gaps) {
        for path in stake.unsaved_work(root) {
            gaps.destroyed.push(Gap::of(self.guard.world.show(&path), error));
        }
        add_refs(stake, error, gaps);
        gaps.others.push(Gap::of(format!("anything in {}", root.display()), error));
    }

    fn end(&self, ticket: &Ticket, ending: Ending) {
        self.close(ticket, |recorder| {
            self.tell_mask_of(&recorder.end(&ticket.key, ending)?);
            Ok(())
        });
    }

    /// Within a turn, the mask itself looks only into the upper folders.
    fn tell_mask_of(&self, new_files: &[PathBuf]) {
        secrets::add_to_survey(&self.guard.world, new_files).logged();
    }

    /// Where this fails, a later scan finds the changes.
    fn close(&self, ticket: &Ticket, close: impl Fn(Recorder) -> Result<()>) {
        let close_in = |root: PathBuf| {
            let checkout = Checkout::at(&root, &self.guard.world.env)?;
            let _lock = checkout.lock()?;
            close(Recorder::new(&checkout, self.guard.config.undo)?)
        };
        for root in &ticket.roots {
            close_in(root.to_path()).logged();
        }
        self.tickets.remove(&ticket.key);
        eviction::evict_if_grown(&self.guard.world.env, self.guard.config.undo).logged();
    }
}

impl Gaps {
    /// The rest of a sentence about the call, if it destroys something that could not be saved.
    pub fn harm(&self) -> Option<String> {
        let is_guess = self.destroyed.is_empty() && self.removes_unknown;
        let (verb, gaps) =
            if is_guess { ("may destroy", &self.others) } else { ("destroys", &self.destroyed) };
        let reason = &gaps.first()?.reason;
        let names = first_few(gaps.iter().map(|gap| &gap.what));
        Some(format!("{verb} {names}, which could not be saved for `harness undo`: {reason}"))
    }
}

impl Gap {
    fn of(what: String, error: &anyhow::Error) -> Self {
        Self { what, reason: one_line(&format!("{error:#}"), MAX_REASON_BYTES) }
    }
}

fn add_refs(stake: &Stake, error: &anyhow::Error, gaps: &mut Gaps) {
    for lost in &stake.refs {
        if !gaps.destroyed.iter().any(|gap| gap.what == lost.name) {
            gaps.destroyed.push(Gap::of(lost.name.clone(), error));
        }
    }
}

fn relative(root: &Path, stake: &Stake) -> Vec<StoredPath> {
    stake.declared.iter().filter_map(|path| Some(path.strip_prefix(root).ok()?.into())).collect()
}
