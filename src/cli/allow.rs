//! `harness allow`: a person grants, and an agent asks.

use anyhow::{Context as _, Result, bail, ensure};

use super::approve::ensure_person;
use super::context::{self, Context};
use super::ui;
use crate::base::diagnostics::Logged;
use crate::base::id::SessionId;
use crate::base::text::one_line;
use crate::base::time;
use crate::guard::AllowLine;
use crate::guard::consent::{Approvals, Wish};
use crate::guard::grants::{Grants, Scope, Source};
use crate::hosts;
use crate::world::World;

/// Grants, requests or withdraws what the line names, or lists the grants.
pub fn run(context: &mut Context, line: &AllowLine) -> Result<()> {
    if line.name.is_none() {
        return list(context);
    }
    let Context { guard, ui } = context;
    let world = &guard.world;
    let subject = line.subject(&world.cwd, world)?;
    if let Some(session) = hosts::calling_session(&world.env) {
        ensure!(!line.withdraw, "only a person can withdraw a grant");
        let wish = Wish { subject, is_lasting: line.always };
        let request = Approvals::of(world).pass_on(wish, session)?;
        return ui.done(format_args!(
            "Nothing is granted yet. Tell the person why you need it, and wait. To allow {}, they \
             enter this line as a whole message or at their own terminal:\nharness approve {}",
            request.call, request.id
        ));
    }
    ensure_person(ui, world)?;
    let session = if line.always || line.withdraw { None } else { Some(session_for(line, world)?) };
    let scope = session.as_deref().map_or(Scope::Always, Scope::Session);
    let done = line.carry_out(&subject, scope, world)?;
    if let Some(session) = &session {
        Grants::of(world).leave_news(session, &line.news(&subject)).logged();
    }
    ui.done(done)
}

/// The session that the line names, or else the only one that is live.
fn session_for(line: &AllowLine, world: &World) -> Result<SessionId> {
    const OTHER_WAYS: &str = "enter the line in the session's chat, or add `--always`";
    let sessions = context::sessions(world).context(OTHER_WAYS)?;
    if let Some(name) = line.named_session() {
        let found = sessions.find(name)?;
        return found.with_context(|| format!("no live session is `{}`", one_line(name, 80)));
    }
    match sessions.live().as_slice() {
        [only] => Ok(only.id.clone()),
        [] => bail!("no session is live here; {OTHER_WAYS}"),
        _ => bail!("several sessions are live here; name one with `--session ID`, {OTHER_WAYS}"),
    }
}

fn list(Context { guard, ui }: &mut Context) -> Result<()> {
    let mut lists = Grants::of(&guard.world).all()?;
    lists.retain(|list| !list.grants.is_empty());
    if ui.wants_json {
        return ui.json(&lists);
    }
    let mut rows = Vec::new();
    for entry in &guard.config.worktree_allow {
        let source = "worktree.allow".to_owned();
        let allows = format!("changing {}", one_line(entry, 1000));
        rows.push([allows, "always".to_owned(), source, String::new()]);
    }
    for list in &lists {
        let holder = one_line(list.session.as_deref().unwrap_or("always"), 40);
        for grant in &list.grants {
            let source = match grant.source {
                Source::Person => "you",
                Source::Host => "the host",
                Source::Worktree => "its own worktree",
            };
            let age = time::brief(time::age(grant.time));
            rows.push([grant.subject.to_string(), holder.clone(), source.to_owned(), age]);
        }
    }
    if rows.is_empty() {
        return ui.line("Nothing is granted here.");
    }
    ui.table(["ALLOWS", "FOR", "FROM", "AGE"], &rows)?;
    let mut grants = lists.iter().flat_map(|list| &list.grants);
    if let Some(own) = grants.rfind(|grant| grant.source == Source::Person) {
        let line = own.subject.allow_line();
        ui.line(ui::faint(format_args!("To take one back, as an example: {line} --withdraw")))?;
    }
    Ok(())
}
