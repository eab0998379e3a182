//! Scripts that cannot be read. A person's approval of one lasts as long as its content does.

use std::path::PathBuf;

use crate::base::diagnostics::Logged;
use crate::base::id::SessionId;
use crate::base::text::sha256_hex;
use crate::base::{files, time};
use crate::effects::Step;
use crate::hosts::event::ToolCall;
use crate::world::World;

const APPROVAL_LIFE: u64 = 365 * time::DAY;
const QUESTION_LIFE: u64 = 2 * time::DAY;

/// Whether the step reports an unreadable script that a person has approved.
pub fn is_approved(world: &World, step: &Step) -> bool {
    step.unread_script().is_some_and(|digest| approved(world).join(digest).is_file())
}

/// Records that a person has let a call run, with the unreadable scripts among its `steps`.
pub fn approve(world: &World, steps: &[Step]) {
    for digest in steps.iter().filter_map(Step::unread_script) {
        approve_digest(world, digest);
    }
}

/// Records that the host is asking the person about a call that runs unreadable scripts.
pub fn note_asked(world: &World, session: &SessionId, call: &ToolCall, steps: &[Step]) {
    let Some(prefix) = prefix(session, call) else {
        return;
    };
    for digest in steps.iter().filter_map(Step::unread_script) {
        files::remove_older_than(&asked(world), QUESTION_LIFE);
        files::touch(&asked(world).join(format!("{prefix}{digest}"))).logged();
    }
}

/// The call has run, so the person said yes to the scripts that they were asked about.
pub fn approve_asked(world: &World, session: &SessionId, call: &ToolCall) {
    for mark in files::entries(&asked(world)) {
        if let Some(prefix) = prefix(session, call)
            && let Some(digest) = files::name_of(&mark).strip_prefix(&prefix)
        {
            approve_digest(world, digest);
            std::fs::remove_file(&mark).logged();
        }
    }
}

/// If this fails, the person is asked again.
fn approve_digest(world: &World, digest: &str) {
    files::remove_older_than(&approved(world), APPROVAL_LIFE);
    files::touch(&approved(world).join(digest)).logged();
}

/// How the marks for one call begin.
fn prefix(session: &SessionId, call: &ToolCall) -> Option<String> {
    call.id.as_ref().map(|id| sha256_hex(format!("{session} {id}")))
}

fn approved(world: &World) -> PathBuf {
    world.state_dir().join("approved-scripts")
}

fn asked(world: &World) -> PathBuf {
    world.state_dir().join("asked-scripts")
}
