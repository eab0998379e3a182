//! Keeping the desk up to date, and calling the person when they are needed.

use super::context::Hook;
use crate::base::diagnostics::Logged;
use crate::base::text::{one_line, shortened};
use crate::base::time;
use crate::guard::consent::{self, Approvals, Ending, Request};
use crate::hosts::event::{Action, EventKind, Reply, ToolCall};
use crate::sessions::desk::{self, Attendance, Dialog, away};

/// Only the start of a prompt is shown, but a secret there is only recognised whole.
const MAX_PROMPT_BYTES: usize = 16 << 10;
const MAX_CALL_BYTES: usize = 160;
const AWAY: &str = "harness: the person is away, and will find this in their list. Do not ask \
                    again or look for a way around it. Carry on with other work.";

/// Records what an event shows of the session, before it is handled.
pub fn follow(hook: &Hook) {
    let attendance = attendance(hook);
    match &hook.event.kind {
        EventKind::PreTool(_) => attendance.go_on(agent(hook)),
        EventKind::PostTool(_) | EventKind::SubagentStop { .. } => {
            attendance.close_dialog(agent(hook));
        }
        EventKind::SessionStart { .. } => {
            attendance.arrive(hook.guard.host).logged();
        }
        EventKind::SessionEnd => {
            attendance.leave().logged();
            Approvals::of(&hook.guard.world).end_waiting(|request| {
                (request.session == hook.session().as_str()).then_some(Ending::Abandoned)
            });
        }
        _ => {}
    }
}

/// A turn begins. `from_person` is the message, if the person wrote it.
pub fn turn_begins(hook: &Hook, from_person: Option<&str>) {
    let prompt = from_person.map(|message| shortened(message, MAX_PROMPT_BYTES));
    let masked = prompt.as_ref().map(|prompt| hook.guard.masker().mask(prompt));
    attendance(hook).begin_turn(hook.guard.host, masked.as_deref()).logged();
}

/// The session is idle now, unless `reply` makes its turn go on.
pub fn turn_ends(hook: &Hook, reply: Reply) -> Reply {
    if !matches!(reply, Reply::Block(_)) && !hook.is_subagent() {
        let attendance = attendance(hook);
        attendance.show_up(hook.guard.host).and_then(|()| attendance.end_turn()).logged();
    }
    reply
}

/// Whether the person has said that no dialog should wait for them.
pub fn is_person_away(hook: &Hook) -> bool {
    away::since(&hook.guard.world.env).is_some()
}

/// Puts a request on the desk and calls the person. Gives a note for the agent if they are away.
pub fn request_waits(hook: &Hook, request: &Request) -> Option<String> {
    let attendance = attendance(hook);
    attendance.show_up(hook.guard.host).logged();
    if request.is_in_dialog {
        let dialog = Dialog { text: String::new(), time: time::now(), is_request: true };
        attendance.open_dialog(agent(hook), &dialog).logged();
    }
    // A worker's task waits only for the floor. A call that is tried again keeps its id.
    let holds_up_work = !request.is_of_worker || request.is_floor_stop;
    if holds_up_work && hook.is_first_time(&format!("notify {}", request.id)) {
        let mut text = one_line(&request.call, MAX_CALL_BYTES);
        if !request.is_in_dialog {
            text += &format!(" (harness approve {})", request.id);
        }
        desk::notify(&hook.guard, &text);
    }
    if request.is_of_worker || !is_person_away(hook) { None } else { Some(AWAY.to_owned()) }
}

/// The host is about to show a dialog of its own, perhaps about `call`. While the person is away,
/// that call is refused instead.
pub fn host_asks(hook: &Hook, call: Option<&ToolCall>) -> Reply {
    let attendance = attendance(hook);
    // The host reports the guard's own question as well, and a tool's that was just recorded.
    if hook.worker().is_some() || attendance.has_dialog(agent(hook)) {
        return Reply::Pass;
    }
    let masker = hook.guard.masker();
    let text = match call {
        Some(ToolCall { action: Action::Question(question), .. }) => masker.mask(question).into(),
        Some(call) => consent::describe(call, masker),
        None => "The host asks for your permission.".to_owned(),
    };
    let dialog = Dialog { text, time: time::now(), is_request: false };
    attendance.show_up(hook.guard.host).logged();
    if call.is_some() && is_person_away(hook) {
        if attendance.miss(&dialog).logged() == Some(true) {
            desk::notify(&hook.guard, &dialog.text);
        }
        return Reply::Block(AWAY.to_owned());
    }
    attendance.open_dialog(agent(hook), &dialog).logged();
    desk::notify(&hook.guard, &dialog.text);
    Reply::Pass
}

fn attendance(hook: &Hook) -> Attendance<'_> {
    Attendance::of(&hook.guard.world, hook.session())
}

fn agent(hook: &Hook) -> Option<&str> {
    hook.event.actor.agent.as_deref()
}
