//! The hook: one event in, one reply out.

mod checks;
mod coordination;
mod deadline;
mod features;
mod lifecycle;
mod nudge;
mod pre_tool;

use std::cell::RefCell;
use std::io::{Read, Write};

use crate::base::panics::{contained, failing_open};
use crate::features::Features;
use crate::features::gates::WORKER_VARIABLE;
use crate::guard::{Guard, SELF_TEST_SESSION};
use crate::hosts::event::{Event, EventKind, Reply};
use crate::hosts::{self, Decoded, EventName, HookCommand, Host, MAX_PAYLOAD_BYTES};
use crate::install::stand_in;
use crate::sessions::Sessions;
use crate::sessions::inbox::Message;
use crate::world::answers::{Answer, AnswerSlot};
use crate::world::marks;
use crate::world::spool::Spool;
use crate::world::{Environment, Whereabouts, World};
pub use checks::assess;

struct Hook {
    guard: Guard,
    event: Event,
    /// The messages in the reply. They count as read once it has been written.
    shown: RefCell<Vec<Message>>,
}

/// Answers the event on standard input, and gives the exit status.
pub fn run(entry: &HookCommand, is_stand_in: bool) -> u8 {
    deadline::start(entry.host, entry.event.as_deref().map(EventName::parse));
    let mut payload = Vec::with_capacity(4096);
    // A read that fails leaves a cut-off payload, which is refused like any other.
    let _ = std::io::stdin().lock().take(MAX_PAYLOAD_BYTES as u64 + 1).read_to_end(&mut payload);
    let (payload, env) = (&*payload.leak(), Environment::capture());
    let decoded = hosts::decode(payload, entry, &env);
    let (host, name) = (decoded.host, decoded.name);
    deadline::reply_is_for(host, name);
    let session = decoded.event.as_ref().map_or("", |event| &event.actor.session);
    if is_stand_in && !stand_in::is_needed(host, &env, session) {
        return 0;
    }
    if !is_stand_in {
        stand_in::relieve(host, session);
    }
    contained(|| respond(decoded, entry, env))
        .unwrap_or_else(|| send(host, name, &unchecked(name, "harness met a fault of its own")).0)
}

fn respond(
    Decoded { host, name, event, occurrence }: Decoded,
    entry: &HookCommand,
    env: Environment,
) -> u8 {
    let hook = match event {
        Ok(event) => Hook::new(host, event, env),
        Err(error) => return send(host, name, &unchecked(name, &error.to_string())).0,
    };
    let reply = match occurrence {
        Some(occurrence) if hook.session() != SELF_TEST_SESSION => {
            hook.answer_once(&occurrence, entry)
        }
        _ => hook.answer(),
    };
    let (status, was_heard) = send(host, name, &reply);
    if was_heard {
        hook.mark_shown();
    }
    status
}

/// Of all events, only a tool call must not slip through.
fn unchecked(name: EventName, reason: &str) -> Reply {
    let advice =
        "Try it in another form; if every call fails, the person should run `harness doctor`.";
    if name == EventName::PreTool {
        Reply::Block(format!("harness: the call is refused unchecked, because {reason}. {advice}"))
    } else {
        Reply::Fault(format!(
            "harness: the event was not handled, because {reason}. Run `harness doctor`."
        ))
    }
}

/// Gives the exit status, which carries a refusal even if the host has stopped listening, and whether it listened.
fn send(host: &Host, name: EventName, reply: &Reply) -> (u8, bool) {
    deadline::stop();
    write_reply(host, name, reply)
}

fn write_reply(host: &Host, name: EventName, reply: &Reply) -> (u8, bool) {
    let output = hosts::encode(host, name, reply);
    let _ = std::io::stderr().write_all(output.stderr.as_bytes());
    let was_heard = std::io::stdout().write_all(output.stdout.as_bytes()).is_ok();
    match reply {
        // A question that does not arrive would be a pass.
        Reply::Ask(reason) if !was_heard => write_reply(host, name, &Reply::Block(reason.clone())),
        _ => (output.status, was_heard),
    }
}

impl Hook {
    fn new(host: &'static Host, event: Event, env: Environment) -> Self {
        let (session, mut world) =
            (event.actor.session.clone(), World::new(env, &event.whereabouts));
        // A worktree that the host made for another session does not become this one's by a `cd`.
        if world.has_moved()
            && Sessions::of(&world).is_some_and(|sessions| sessions.is_taken_by_peer(&session))
        {
            world = World::new(
                world.env,
                &Whereabouts { is_pinned: true, ..event.whereabouts.clone() },
            );
        }
        let guard = Guard::new(host, world);
        Self { guard, event, shown: RefCell::default() }
    }

    fn session(&self) -> &str {
        &self.event.actor.session
    }

    /// Set in the session of a team's worker, which has no person to ask and no peers to talk to.
    fn worker(&self) -> Option<&str> {
        self.guard.world.env.get(WORKER_VARIABLE)
    }

    /// Of two entries that run for one event, the first acts. The second only repeats a refusal.
    fn answer_once(&self, occurrence: &str, entry: &HookCommand) -> Reply {
        let Ok(slot) = AnswerSlot::hold(&self.guard.world.state_dir(), occurrence) else {
            return self.answer();
        };
        if let Some(first) = slot.take(entry.host.id) {
            return first.refusal.map_or(Reply::Pass, Reply::Block);
        }
        let reply = self.answer();
        let refusal = match (&self.event.kind, &reply) {
            (EventKind::PreTool(_), Reply::Block(reason) | Reply::Ask(reason)) => {
                Some(reason.clone())
            }
            _ => None,
        };
        // Without it the second entry judges for itself.
        let _ = slot.leave(&Answer { entry: entry.host.id.to_owned(), refusal });
        reply
    }

    fn answer(&self) -> Reply {
        match &self.event.kind {
            EventKind::Other => return Reply::Pass,
            EventKind::PreTool(call) if self.session() == SELF_TEST_SESSION => {
                let assessment = self.guard.assess(call, &mut []);
                return if assessment.findings.is_empty() {
                    Reply::Pass
                } else {
                    Reply::Block(assessment.reason())
                };
            }
            _ => marks::note_event(&self.guard.world.state_dir(), self.guard.host.id),
        }
        self.worker().inspect(|worker| marks::note_worker(&self.guard.world.state_dir(), worker));
        if Spool::is_in_use() {
            failing_open(|| self.sessions().iter().for_each(Sessions::record_waiting));
            self.features().inspect(Features::record_waiting);
        }
        match &self.event.kind {
            EventKind::PreTool(call) => self.before_tool(call),
            EventKind::PostTool(call) => self.after_tool(call),
            EventKind::Prompt(message) => self.on_prompt(message),
            EventKind::SessionStart => self.on_session_start(),
            EventKind::Stop { continued } => self.on_stop(*continued),
            EventKind::SessionEnd => self.on_session_end(),
            EventKind::SubagentStart => self.on_subagent_start(),
            EventKind::SubagentStop { result, transcript } => {
                self.on_subagent_stop(result, transcript.as_deref())
            }
            EventKind::Other => Reply::Pass,
        }
    }
}

/// The texts that there are, one below the other.
fn lines(texts: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    Some(texts.into_iter().flatten().collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
}

/// A reply that tells the model each of the texts that there are.
fn notes(texts: impl IntoIterator<Item = Option<String>>) -> Reply {
    lines(texts).map_or(Reply::Pass, Reply::Note)
}
