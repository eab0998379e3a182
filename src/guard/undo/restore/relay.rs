//! An undo from a sandboxed shell, which can write neither the store nor `.git`. It leaves its
//! request, and the session's next hook carries that out and tells the agent the result.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::answer::answer;
use super::report::Answer;
use super::request::Request;
use crate::base::diagnostics::Logged;
use crate::base::id::SessionId;
use crate::base::text::shortened;
use crate::base::{files, time};
use crate::config::UndoLimits;
use crate::world::World;
use crate::world::spool::Spool;

/// An older request is dropped, because the latest call is no longer the one that it meant.
const LONGEST_WAIT: u64 = 10 * time::MINUTE;
/// Hosts cut what a hook tells a model at about 10,000 characters.
const MAX_TOLD_BYTES: usize = 9_000;

/// Answers a request. `None` if it was left for the hook.
pub fn submit(request: &Request, world: &World, limits: UndoLimits) -> Result<Option<Answer>> {
    let store = store_of(world);
    if request.session.is_some()
        && let Err(error) = files::temporary_beside(&store.join("probe"))
        && Spool::is_needed_after(&error.into())
    {
        spool(&store).leave(request)?;
        return Ok(None);
    }
    answer(request, world, limits).map(Some)
}

/// Carries out what the session's shell has left, and gives the text for the agent.
pub fn answer_waiting(session: &SessionId, world: &World, limits: UndoLimits) -> Option<String> {
    let mut requests = Vec::new();
    // They are taken out first, so that one that is cut short is not carried out twice.
    spool(&store_of(world)).drain(|request: Request| {
        if time::age(request.time) > LONGEST_WAIT {
            return true;
        }
        let is_own = request.session.as_ref() == Some(session);
        if is_own {
            requests.push(request);
        }
        is_own
    });
    let mut told = String::new();
    for request in requests {
        told += &match answer(&request, world, limits) {
            Ok(answer) if request.wants_json => {
                format!("`harness undo` answers:\n{}\n", serde_json::to_string(&answer).logged()?)
            }
            Ok(answer) => format!("`harness undo` answers:\n{answer}"),
            Err(error) => format!("`harness undo` failed: {error:#}\n"),
        };
    }
    (!told.is_empty()).then(|| shortened(told.trim_end(), MAX_TOLD_BYTES))
}

fn store_of(world: &World) -> PathBuf {
    world.env.user_state().join("undo")
}

fn spool(store: &Path) -> Spool<'_> {
    Spool::new(store, "undo-requests")
}
