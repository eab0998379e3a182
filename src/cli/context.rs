//! What commands start from: the guard, the output, and the repository's shared state.

use anyhow::{Context as _, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::ui::Ui;
use crate::base::diagnostics::Logged;
use crate::base::id::SessionId;
use crate::features::Features;
use crate::guard::Guard;
use crate::guard::grants::{Grants, Scope};
use crate::hosts::{self, Host};
use crate::sessions::{Sessions, is_valid_id};
use crate::world::World;

/// A context is what every command is given.
pub struct Context {
    pub guard: Guard,
    pub ui: Ui,
}

impl Context {
    /// Goes on as if the command had been entered in `world`.
    pub fn move_to(&mut self, world: World) {
        self.guard = Guard::new(self.guard.host, world);
    }

    /// Takes in the grants of the session from whose shell the command comes. A
    /// person's undo reaches every folder that a session here was given.
    pub fn take_in_grants(&mut self, is_undo: bool) {
        let world = &self.guard.world;
        let store = Grants::of(world);
        let mut grants = Vec::new();
        if let Some(session) = hosts::calling_session(&world.env) {
            grants = store.list(Scope::Session(session)).grants;
        } else if is_undo {
            grants.extend(store.all().logged().into_iter().flatten().flat_map(|list| list.grants));
        }
        for grant in &grants {
            self.guard.take_in(grant);
        }
    }
}

/// Parses the value of a `--host` option.
pub fn host_parser() -> impl TypedValueParser<Value = &'static Host> {
    PossibleValuesParser::new(hosts::ALL.map(|host| host.id))
        .try_map(|id| Host::named(&id).ok_or("there is no such host"))
}

/// The shared state, with whatever was waiting to be recorded.
pub fn sessions(world: &World) -> Result<Sessions<'_>> {
    let sessions = Sessions::of(world)
        .context("sessions are kept for each git repository, and this is not one")?;
    sessions.record_waiting();
    Ok(sessions)
}

/// The features, with whatever was waiting to be recorded.
pub fn features(guard: &Guard) -> Result<Features<'_>> {
    let features = Features::of(guard)
        .context("features are kept for each git repository, and this is not one")?;
    features.record_waiting();
    Ok(features)
}

/// The session that a command speaks for. An agent speaks only for its own; a person may name
/// any.
pub fn acting_session(
    world: &World,
    sessions: &Sessions,
    named: Option<&str>,
) -> Result<Option<SessionId>> {
    let own = hosts::calling_session(&world.env);
    let named = named
        .map(|name| sessions.find(name).map(|found| found.unwrap_or_else(|| SessionId::new(name))))
        .transpose()?;
    ensure!(
        own.is_none() || named.is_none() || own == named.as_deref(),
        "a session can speak only for itself"
    );
    let session = named.or(own.map(SessionId::new));
    ensure!(
        session.as_deref().is_none_or(is_valid_id),
        "a session's id has only letters, digits, `.`, `_` and `-`"
    );
    Ok(session)
}
