//! The hook: one event in, one reply out.

mod coordination;
mod lifecycle;
mod pre_tool;

use std::cell::RefCell;
use std::io::{Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::event::{Event, EventKind, Reply};
use crate::guard::Guard;
use crate::hosts::{self, Decoded, EventName, Host, MAX_PAYLOAD_BYTES};
use crate::sessions::inbox::Message;
use crate::store;
use crate::world::{Environment, World};

/// `harness doctor` calls the installed hook under this session, which must leave no trace.
pub const SELF_TEST_SESSION: &str = "harness-doctor";

struct Hook {
    guard: Guard,
    event: Event,
    /// The messages in the reply. They count as read once it has been written.
    shown: RefCell<Vec<Message>>,
}

/// Answers the event on standard input, and gives the exit status.
pub fn run(host: &'static Host, name: Option<EventName>) -> u8 {
    let (env, mut payload) = (Environment::capture(), Vec::with_capacity(4096));
    // A read that fails leaves a cut-off payload, which is refused like any other.
    let _ = std::io::stdin().lock().take(MAX_PAYLOAD_BYTES as u64 + 1).read_to_end(&mut payload);
    let Decoded { host, name, event } = hosts::decode(&payload, host, name, &env);
    let answered = event.and_then(|event| {
        let answer = || Some(Hook::new(host, event, env)).map(|hook| (hook.answer(), hook));
        catch_unwind(AssertUnwindSafe(answer))
            .ok()
            .flatten()
            .ok_or_else(|| anyhow::anyhow!("harness met a fault of its own"))
    });
    let (reply, hook) = match answered {
        Ok((reply, hook)) => (reply, Some(hook)),
        Err(error) if name == EventName::PreTool => {
            let advice = "Try it in another form; if every call fails, the person should run `harness doctor`.";
            (Reply::Block(format!("harness: the call is refused unchecked, because {error}. {advice}")), None)
        }
        Err(_) => (Reply::Pass, None),
    };
    let output = hosts::encode(host, name, &reply);
    // The exit status carries a refusal even if the host has stopped listening.
    let _ = std::io::stderr().write_all(output.stderr.as_bytes());
    if std::io::stdout().write_all(output.stdout.as_bytes()).is_ok() {
        hook.inspect(Hook::mark_shown);
    }
    output.status
}

impl Hook {
    fn new(host: &'static Host, event: Event, env: Environment) -> Self {
        let guard = Guard {
            session: Some(event.actor.session.clone()),
            ..Guard::new(host, World::new(env, &event.whereabouts))
        };
        Self { guard, event, shown: RefCell::default() }
    }

    fn session(&self) -> &str {
        &self.event.actor.session
    }

    fn answer(&self) -> Reply {
        match &self.event.kind {
            EventKind::Other => return Reply::Pass,
            EventKind::PreTool(call) if self.session() == SELF_TEST_SESSION => {
                let assessment = self.guard.assess(call);
                return if assessment.findings.is_empty() { Reply::Pass } else { Reply::Block(assessment.reason()) };
            }
            _ => store::note_event(&self.guard.world.state_dir(), self.guard.host.id),
        }
        self.sessions().inspect(|sessions| sessions.record_waiting());
        match &self.event.kind {
            EventKind::PreTool(call) => self.before_tool(call),
            EventKind::Prompt(message) => self.on_prompt(message),
            EventKind::SessionStart => self.on_session_start(),
            EventKind::Stop { continued } => self.on_stop(*continued),
            EventKind::SessionEnd => self.on_session_end(),
            EventKind::Other => Reply::Pass,
        }
    }
}

/// A reply that tells the model each of the texts that there are.
fn notes(texts: impl IntoIterator<Item = Option<String>>) -> Reply {
    let texts: Vec<String> = texts.into_iter().flatten().collect();
    if texts.is_empty() { Reply::Pass } else { Reply::Note(texts.join("\n")) }
}
