//! What a call means for parallel sessions. Nothing here may stop a call by failing.

use anyhow::Result;

use super::context::Hook;
use super::outcome::Outcome;
use super::texts::lines;
use crate::base::diagnostics::Logged;
use crate::base::text::{first_few, one_line};
use crate::base::time;
use crate::effects::Step;
use crate::sessions::inbox::{Draft, Message};
use crate::sessions::{Claim, Conflict, Request, Sessions, Touched, short_id};
use crate::world::{Environment, marks};

const SHOWN_CONFLICTS: usize = 5;

/// Coordination is what peers mean for a call that the guard lets through.
#[derive(Default)]
pub struct Coordination {
    pub refusal: Option<String>,
    pub note: Option<String>,
}

/// Shows that the session is alive, and takes the leases on what the call writes.
pub fn coordinate(hook: &Hook, steps: &[Step], outcome: Outcome) -> Coordination {
    let Some(sessions) = hook.sessions() else {
        return Coordination::default();
    };
    let me = hook.session();
    sessions.claim_expected_writes(me).logged();
    let touched = match outcome {
        Outcome::Runs | Outcome::Approved => sessions.touched_by(steps),
        Outcome::HostAsks => sessions.touched_by(steps).if_it_runs(),
        Outcome::Refused => Touched::default(),
    };
    // A session whose start the hook missed counts from its first edit.
    let edits = !touched.written.is_empty() || !touched.maybe_written.is_empty();
    if !sessions.heard_from(me) && edits {
        sessions.register(me, hook.guard.host.id).logged();
    }
    sessions.expect_writes(me, &touched.maybe_written).logged();
    let notice =
        if outcome == Outcome::Runs { sessions.notice(me).logged().flatten() } else { None };

    // A refusal would waste the person's approval.
    let insists = outcome == Outcome::Approved;
    let claimed = sessions
        .mark_touched(me, &touched)
        .and_then(|()| sessions.claim(me, &touched.written, insists));
    let warning = match claimed {
        _ if touched.written.is_empty() => None,
        Ok(claim) if !claim.refused.is_empty() => {
            let refusal = refusal(&sessions, &claim.refused);
            return Coordination { refusal: Some(refusal), note: notice };
        }
        Ok(claim) => announce(hook, &sessions, &touched, &claim),
        Err(error) => warn_of_store(hook, &error),
    };
    Coordination { refusal: None, note: lines([notice, warning]) }
}

/// Tells peers of the edits, and gives a warning for this session if there is one.
fn announce(hook: &Hook, sessions: &Sessions, touched: &Touched, claim: &Claim) -> Option<String> {
    sessions.announce(hook.session(), &touched.written).logged();
    for conflict in &claim.overridden {
        tell_holder(hook, sessions, conflict).logged();
    }
    if claim.corrupted.is_empty() {
        return None;
    }
    Some(format!(
        "harness: the lease on {} was corrupted and has been replaced; another session may be \
         editing it.",
        first_few(&claim.corrupted)
    ))
}

/// Says it once. The mark is kept elsewhere, since the store is what cannot be written.
fn warn_of_store(hook: &Hook, error: &anyhow::Error) -> Option<String> {
    let topic = format!("{} {}", hook.session(), hook.guard.world.root().display());
    if !marks::is_first_time(&Environment::temporary_state(), &topic) {
        return None;
    }
    Some(format!(
        "harness: the lease store is unreachable ({}), so edits are not checked against other \
         sessions.",
        one_line(&format!("{error:#}"), 300)
    ))
}

fn tell_holder(hook: &Hook, sessions: &Sessions, conflict: &Conflict) -> Result<()> {
    let world = &hook.guard.world;
    let is_here = conflict.holder.worktree == world.root();
    let place = if is_here { "the same checkout" } else { "another worktree" };
    let body = format!(
        "This session is editing {} too, in {place}, despite your lease. Read the file again \
         before you change it.",
        one_line(&conflict.path, 256)
    );
    let draft = Draft {
        team: world.env.team(),
        from: hook.session(),
        to: &conflict.holder.session_id,
        subject: "lease overridden (automatic)",
        body: &body,
    };
    sessions.submit(&Request::Send(Message::new(&draft)))
}

fn refusal(sessions: &Sessions, conflicts: &[Conflict]) -> String {
    let mut text = String::new();
    for Conflict { path, holder } in conflicts.iter().take(SHOWN_CONFLICTS) {
        text += &format!(
            "harness:lease: session {} is editing {} in {} (last edit {} ago).\n",
            short_id(&holder.session_id),
            one_line(path, 256),
            sessions.place_name(&holder.worktree),
            time::brief(time::age(holder.acquired_at)),
        );
    }
    let holder = one_line(&shell_words::quote(&conflicts[0].holder.session_id), 140);
    text + &format!(
        "Nothing was written. Work on something else, or ask: harness inbox send --to {holder} \
         'TEXT'\nIf you must edit it now, read it again and repeat the call: it will pass, and \
         that session will be told."
    )
}
