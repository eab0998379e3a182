//! An agent's `harness allow`, which asks and grants nothing.

use std::path::Path;

use anyhow::{Context, Result};

use super::request::{Request, Wish};
use super::store::{Approvals, State};
use crate::base::diagnostics::Logged;
use crate::base::text::one_line;
use crate::guard::grants::Scope;
use crate::guard::log::MAX_NAME_BYTES;
use crate::hosts;
use crate::policy::Verdict;
use crate::world::spool::Spool;

impl Approvals<'_> {
    /// Leaves a wish for its session's next hook, which can write where a sandboxed shell cannot,
    /// and knows the session's project wherever that shell stands.
    pub fn pass_on(&self, wish: Wish, session: &str) -> Result<Request> {
        let request = Request {
            host: hosts::calling_host(&self.world.env).map_or("", |host| host.id).to_owned(),
            session: session.to_owned(),
            cwd: self.world.cwd.to_string_lossy().into_owned(),
            call: describe(&wish, session),
            wish: Some(wish),
            ..Request::blank()
        };
        let left = spool(&self.world.env.user_state()).leave(&request);
        left.or_else(|_| self.keep_wish(request.clone()).map(drop))
            .context("no request can be left; ask the person to enter this command themselves")?;
        Ok(request)
    }

    /// Takes in the wishes that `session` has left, and gives them as they are kept.
    pub fn take_in_wishes(&self, session: &str) -> Vec<Request> {
        let mut kept = Vec::new();
        spool(&self.world.env.user_state()).drain(|left: Request| {
            if left.has_expired() || left.session != session {
                return left.has_expired();
            }
            let Some(wish) = self.keep_wish(left).logged() else { return false };
            kept.extend(wish);
            true
        });
        kept
    }

    /// The agent's shell wrote `left`. So what the person is shown is made anew from what would be
    /// granted, and it cannot take the id of another request.
    fn keep_wish(&self, left: Request) -> Result<Option<Request>> {
        let Some(wish) = left.wish else { return Ok(None) };
        if self.knows(&left.id) {
            return Ok(None);
        }
        let mut request = Request {
            id: one_line(&left.id, MAX_NAME_BYTES),
            host: one_line(&left.host, MAX_NAME_BYTES),
            call: describe(&wish, &left.session),
            session: left.session,
            cwd: left.cwd,
            tool: "harness allow".to_owned(),
            wish: Some(wish),
            ..Request::blank()
        };
        let path = self.file_by_id(&request, State::Waiting);
        self.keep(&mut request, &path)?;
        let mut line = request.logged(&Verdict::Ask.to_string());
        line.grant = Some(request.call.clone());
        self.log(line);
        Ok(Some(request))
    }
}

fn describe(wish: &Wish, session: &str) -> String {
    let scope = if wish.is_lasting { Scope::Always } else { Scope::Session(session) };
    format!("{} in {scope}", wish.subject)
}

fn spool(user_state: &Path) -> Spool<'_> {
    Spool::new(user_state, "wishes")
}
