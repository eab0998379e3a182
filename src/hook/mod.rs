//! The hook: one event in, one reply out.

mod lifecycle;
mod pre_tool;

use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::event::{Event, EventKind, Reply};
use crate::guard::Guard;
use crate::hosts::{self, Decoded, EventName, Host, MAX_PAYLOAD_BYTES, Output};
use crate::store;
use crate::world::{Environment, World};

/// `harness doctor` calls the installed hook under this session, which must leave no trace.
pub const SELF_TEST_SESSION: &str = "harness-doctor";

pub fn run(host: &'static Host, name: Option<EventName>, input: impl Read, env: Environment) -> Output {
    let mut payload = Vec::with_capacity(4096);
    // A read that fails leaves a cut-off payload, which is refused like any other.
    let _ = input.take(MAX_PAYLOAD_BYTES as u64 + 1).read_to_end(&mut payload);
    let Decoded { host, name, event } = hosts::decode(&payload, host, name, &env);
    let reply = event.and_then(|event| {
        catch_unwind(AssertUnwindSafe(|| answer(host, &event, env)))
            .map_err(|_| anyhow::anyhow!("harness met a fault of its own"))
    });
    let reply = reply.unwrap_or_else(|error| match name {
        EventName::PreTool => Reply::Block(format!("harness: the call is refused unchecked, because {error}. Try it in another form; if every call fails, the person should run `harness doctor`.")),
        _ => Reply::Pass,
    });
    hosts::encode(host, name, &reply)
}

fn answer(host: &'static Host, event: &Event, env: Environment) -> Reply {
    if matches!(event.kind, EventKind::Other) {
        return Reply::Pass;
    }
    let guard = Guard::new(host, World::new(env, &event.whereabouts));
    if let (EventKind::PreTool(call), SELF_TEST_SESSION) = (&event.kind, event.actor.session.as_str()) {
        let assessment = guard.assess(call);
        return if assessment.findings.is_empty() { Reply::Pass } else { Reply::Block(assessment.reason()) };
    }
    store::note_event(&guard.world.state_dir(), host.id);
    let hook = Hook { guard, event };
    match &event.kind {
        EventKind::PreTool(call) => hook.before_tool(call),
        EventKind::Prompt(message) => hook.on_prompt(message),
        EventKind::SessionStart => hook.on_session_start(),
        EventKind::Stop { .. } | EventKind::SessionEnd | EventKind::Other => Reply::Pass,
    }
}

struct Hook<'a> {
    guard: Guard,
    event: &'a Event,
}

/// A reply that tells the model each of the texts that there are.
fn notes(texts: impl IntoIterator<Item = Option<String>>) -> Reply {
    let texts: Vec<String> = texts.into_iter().flatten().collect();
    if texts.is_empty() { Reply::Pass } else { Reply::Note(texts.join("\n")) }
}
