//! Which files a call may change, so that undo knows where to look.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::programs::{Needs, needs_of, only_looks};
use super::{Access, Effect, Extent, GitAction, Place, Step, Taking, Writes};
use crate::hosts::event::{Action, ToolCall};

/// This is the most that a call may change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MayChange {
    Nothing,
    /// These absolute paths and whatever lies below them. Some may be outside every checkout.
    Paths(Vec<PathBuf>),
    Anything,
}

impl Step {
    /// Whether it runs a program, such as a formatter, that may write files without an effect.
    pub fn hides_writes(&self) -> bool {
        self.writes == Some(Writes::Hidden)
    }

    /// What the program that it runs needs beyond the fence.
    pub fn needs(&self) -> Option<&'static Needs> {
        match &self.effect {
            Effect::Run(argv) => needs_of(argv),
            _ => None,
        }
    }
}

/// What a call with these steps may change. Whatever is unknown or guessed may change anything.
pub fn changes_of(steps: &[Step], call: &ToolCall) -> MayChange {
    let is_unknown_tool = call.mcp.is_some() || call.action == Action::Other;
    if is_unknown_tool || !steps.iter().all(names_all_it_changes) {
        return MayChange::Anything;
    }
    let paths: BTreeSet<&PathBuf> =
        steps.iter().filter_map(changed_place).map(|place| &place.path).collect();
    if paths.is_empty() {
        MayChange::Nothing
    } else {
        MayChange::Paths(paths.into_iter().cloned().collect())
    }
}

/// Whether a call is known to leave everything as it was, on this machine and elsewhere.
pub fn changes_nothing(steps: &[Step], call: &ToolCall) -> bool {
    let may_only_look = matches!(
        call.action,
        Action::Shell(_)
            | Action::Read(_)
            | Action::Search(_)
            | Action::List(_)
            | Action::Fetch(_)
            | Action::Bookkeeping
    );
    may_only_look
        && changes_of(steps, call) == MayChange::Nothing
        && steps.iter().all(|step| match &step.effect {
            // Output that is thrown away, since no other file changes.
            Effect::File(..) => true,
            effect => only_looks(effect),
        })
}

fn changed_place(step: &Step) -> Option<&Place> {
    match &step.effect {
        Effect::File(Access::Read, _) => None,
        Effect::File(_, place) if place.path.starts_with("/dev") => None,
        Effect::File(_, place) => Some(place),
        _ => None,
    }
}

fn names_all_it_changes(step: &Step) -> bool {
    if step.launcher.is_some() {
        return false;
    }
    match &step.effect {
        Effect::Run(_) => step.writes == Some(Writes::Named),
        Effect::File(Access::Read, _)
        | Effect::MakeFolder(_)
        | Effect::Connect(..)
        | Effect::SendSecret { .. } => true,
        Effect::File(_, place) => place.extent != Extent::Unknown && !place.has_unknown_name(),
        Effect::Git(_, action) => {
            matches!(action, GitAction::Fetch { .. } | GitAction::Take { verb: Taking::Add, .. })
        }
        Effect::RunFile
        | Effect::MakeCheckout(_)
        | Effect::Format(_)
        | Effect::DestroyRows { .. }
        | Effect::Act(..)
        | Effect::Aimed { .. }
        | Effect::UnreadScript { .. } => false,
    }
}
