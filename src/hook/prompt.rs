//! A message reaches the session's chat. It may be the person's approval.

use super::context::Hook;
use super::texts::Announcement;
use super::texts::lines;
use super::{agendas, folders, messages};
use crate::base::diagnostics::Logged;
use crate::guard::consent::{Approvals, Speaker};
use crate::guard::{AllowLine, ApproveLine, undo};
use crate::hosts;
use crate::hosts::event::Reply;
use crate::sessions::inbox;

/// Takes an approval if the message is one, and adds the news from other sessions.
pub fn handle(hook: &Hook, message: &str) -> Reply {
    Approvals::of(&hook.guard.world).note_host();
    if is_from_person(message) && !hook.is_subagent() {
        undo::begin_turn(&hook.guard.world.env, hook.session()).logged();
    }
    let Announcement { note, notice } = consent_in(hook, message).unwrap_or_default();
    match (lines([Some(note), folders::refresh(hook), news(hook, message)]), notice) {
        (Some(note), Some(notice)) => Reply::Announce { note, notice },
        (Some(note), None) => Reply::Note(note),
        (None, _) => Reply::Pass,
    }
}

/// Hosts send their own notifications, and ours, as if they were prompts.
fn is_from_person(message: &str) -> bool {
    !message.starts_with('<') && !message.contains(inbox::NOTICE)
}

fn news(hook: &Hook, message: &str) -> Option<String> {
    let sessions = hook.sessions()?;
    if hook.is_subagent() {
        return None;
    }
    // Not every host says so when a session resumes.
    sessions.register(hook.session(), hook.guard.host.id).logged();
    if is_from_person(message) {
        sessions.reset_rounds(hook.session());
    }
    if !hook.guard.host.shows_context {
        return None;
    }
    let changes = sessions.notice(hook.session()).logged().flatten();
    lines([changes, messages::unread(hook, &sessions, || true)])
}

/// Carries out a message that is `harness approve` or `harness allow`.
fn consent_in(hook: &Hook, message: &str) -> Option<Announcement> {
    if let Some(line) = AllowLine::from_message(message) {
        return Some(refusal_of_agent(hook).unwrap_or_else(|| folders::allow(hook, &line)));
    }
    let line = ApproveLine::from_message(message)?;
    Some(refusal_of_agent(hook).unwrap_or_else(|| approve(hook, &line)))
}

fn refusal_of_agent(hook: &Hook) -> Option<Announcement> {
    let is_from_agent = hook.is_subagent()
        || hook.worker().is_some()
        || hosts::is_agent_shell(&hook.guard.world.env);
    if is_from_agent {
        let note = "harness: nothing was approved: that message came from an agent, and only a \
                    person can approve.";
        return Some(Announcement { note: note.to_owned(), notice: None });
    }
    None
}

fn approve(hook: &Hook, line: &ApproveLine) -> Announcement {
    agendas::approve(hook, line).unwrap_or_else(|| Announcement {
        note: approve_call(hook, line.id.as_deref().unwrap_or_default()),
        notice: None,
    })
}

fn approve_call(hook: &Hook, id: &str) -> String {
    let speaker = Speaker::Chat { session: hook.session() };
    let request = match Approvals::of(&hook.guard.world).grant(id, speaker) {
        Ok(request) => request,
        Err(error) => return format!("harness: nothing was approved: {error}."),
    };
    if request.wish.is_some() {
        return format!("harness: the person allowed {}. Go on.", request.call);
    }
    let mut note = format!(
        "harness: the person approved this call, once: {}\nRun it again now, unchanged.",
        request.call
    );
    if let Some(host) = request.hosts.first() {
        note += &format!(
            " Tell the person that `egress.allow = [\"{host}\"]` in harness.toml would allow this \
             host for good."
        );
    }
    note
}
