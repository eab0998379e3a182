//! What every handler starts from.

use std::cell::RefCell;

use crate::base::id::SessionId;
use crate::features::Features;
use crate::features::gates::WORKER_VARIABLE;
use crate::guard::Guard;
use crate::guard::grants::{Grant, Grants, List, Scope, Source};
use crate::guard::undo::Checkpoints;
use crate::hosts::Host;
use crate::hosts::event::Event;
use crate::policy::Subject;
use crate::sessions::inbox::Message;
use crate::sessions::{self, Sessions};
use crate::world::{Environment, Whereabouts, World, marks};

const SHOWN_PROBLEMS: usize = 3;

/// A hook is one event, with the guard for the place where it happens.
pub struct Hook {
    pub guard: Guard,
    pub event: Event,
    /// What the session held when the event came.
    pub grants: List,
    /// The messages in the reply. They count as read once it has been written.
    pub shown: RefCell<Vec<Message>>,
}

impl Hook {
    /// Finds the session's project and loads its configuration.
    pub fn new(host: &'static Host, event: Event, env: Environment) -> Self {
        let mut world = World::new(env, &event.whereabouts);
        // A worktree that the host made for another session does not become this one's by a `cd`.
        let is_taken = |sessions: Sessions| sessions.is_taken_by_peer(&event.actor.session);
        if world.has_moved() && Sessions::of(&world).is_some_and(is_taken) {
            let unmoved = Whereabouts { host_worktrees: None, ..event.whereabouts.clone() };
            world = World::new(world.env, &unmoved);
        }
        let mut guard = Guard::new(host, world);
        let grants = Grants::of(&guard.world).list(Scope::Session(&event.actor.session));
        for grant in &grants.grants {
            if !is_handed_over(grant, &guard.world, &event.actor.session) {
                guard.take_in(grant);
            }
        }
        Self { guard, event, grants, shown: RefCell::default() }
    }

    /// The session that the event belongs to.
    pub fn session(&self) -> &SessionId {
        &self.event.actor.session
    }

    /// Set in the session of a team's worker, which has no person to ask and no peers to talk to.
    pub fn worker(&self) -> Option<&str> {
        self.guard.world.env.get(WORKER_VARIABLE)
    }

    /// Whether the event comes from a subagent, and not from the session itself.
    pub fn is_subagent(&self) -> bool {
        self.event.actor.agent.is_some()
    }

    /// `None` outside a repository, and for a session whose id cannot be a file's name.
    pub fn sessions(&self) -> Option<Sessions<'_>> {
        if sessions::is_valid_id(self.session()) { Sessions::of(&self.guard.world) } else { None }
    }

    /// `None` outside a repository.
    pub fn features(&self) -> Option<Features<'_>> {
        Features::of(&self.guard)
    }

    /// Undo's view of the actor's calls.
    pub fn checkpoints(&self) -> Checkpoints<'_> {
        Checkpoints::of(&self.guard, &self.event.actor)
    }

    /// True the first time that this session comes to `topic`.
    pub fn is_first_time(&self, topic: &str) -> bool {
        marks::is_first_time(&self.guard.world.state_dir(), &format!("{} {topic}", self.session()))
    }

    /// As `is_first_time`, for word of a fault. The usual folders may be what cannot be written,
    /// so the mark is kept in a temporary one.
    pub fn is_new_fault(&self, topic: &str) -> bool {
        let key = format!("{} {} {topic}", self.session(), self.guard.world.root().display());
        marks::is_first_time(&Environment::temporary_state(), &key)
    }

    /// What is wrong with the configuration, for the model to pass on.
    pub fn config_problems(&self) -> Option<String> {
        let problems = &self.guard.config.problems;
        if problems.is_empty() {
            return None;
        }
        let shown = &problems[..problems.len().min(SHOWN_PROBLEMS)];
        Some(format!("harness: tell the person that {}.", shown.join("; ")))
    }

    /// As `config_problems`, but each session hears of them once.
    pub fn new_config_problems(&self) -> Option<String> {
        self.config_problems().filter(|text| self.is_first_time(text))
    }
}

/// A worktree that the session has made is another's while that one works in it.
fn is_handed_over(grant: &Grant, world: &World, session: &SessionId) -> bool {
    let Subject::Path(root) = &grant.subject else { return false };
    grant.source == Source::Worktree
        && Sessions::of(world).is_some_and(|sessions| sessions.is_anyone_in(root, Some(session)))
}
