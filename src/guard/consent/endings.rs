//! The ways in which a request ends without being approved.

use anyhow::{Context, Result};

use super::approving::Speaker;
use super::request::Request;
use super::store::{Approvals, State, Stored};
use crate::base::diagnostics::Logged;
use crate::base::text::one_line;
use crate::guard::grants::{News, Scope};
use crate::guard::log;
use crate::policy::Subject;

const MAX_QUOTED_BYTES: usize = 400;

/// An ending says why a request waits no longer. The person can still approve it by its id.
#[derive(Clone, Copy)]
pub enum Ending {
    /// The person has turned it down, or gone on without it.
    Declined,
    /// Its session has ended.
    Abandoned,
    /// The person has since allowed all that it asks for.
    Covered,
}

impl Approvals<'_> {
    /// Ends each waiting request for which `ending_of` has an ending, and gives the others.
    pub fn end_waiting(&self, ending_of: impl Fn(&Request) -> Option<Ending>) -> Vec<Request> {
        let mut others = Vec::new();
        for stored in self.current(&[State::Waiting]) {
            match ending_of(&stored.request) {
                Some(ending) => {
                    self.end(&stored, ending).logged();
                }
                None => others.push(stored.request),
            }
        }
        others
    }

    /// Ends each waiting request that `is_meant` picks as declined.
    pub fn decline(&self, is_meant: impl Fn(&Request) -> bool) {
        self.end_waiting(|request| is_meant(request).then_some(Ending::Declined));
    }

    /// Declines the request `id` for a person at a terminal, and tells its agent, with the reason.
    pub fn turn_down(&self, id: &str, reason: Option<&str>) -> Result<Request> {
        self.ensure_person(Speaker::Terminal)?;
        let _lock = self.lock()?;
        let mut waiting = self.current(&[State::Waiting]).into_iter();
        let stored = waiting
            .find(|stored| stored.request.id.eq_ignore_ascii_case(id))
            .with_context(|| format!("no request with the id `{}` waits", one_line(id, 40)))?;
        self.end(&stored, Ending::Declined)?;
        let request = stored.request;
        if !request.is_of_worker {
            let mut text = format!(
                "harness: the person declined this: {}\nDo not try it again, in any form. Go on \
                 without it, or say why you cannot.",
                one_line(&request.call, MAX_QUOTED_BYTES)
            );
            if let Some(reason) = reason {
                text += &format!(" They said: {}", one_line(reason, MAX_QUOTED_BYTES));
            }
            let news = News { text, once: None, is_answer: true };
            self.grants_for(&request).leave_news(&request.session, &news)?;
        }
        Ok(request)
    }

    /// Whether the call of a request would pass now, on what the person has allowed since.
    pub fn is_covered(&self, request: &Request) -> bool {
        if request.grantable().is_empty() || request.remainder.is_some() {
            return false;
        }
        let store = self.grants_for(request);
        let mut grants = store.list(Scope::Always).grants;
        if !request.wish.as_ref().is_some_and(|wish| wish.is_lasting) {
            grants.extend(store.list(Scope::Session(&request.session)).grants);
        }
        let is_granted = |wanted: &Subject| grants.iter().any(|grant| grant.subject.covers(wanted));
        request.grantable().iter().all(is_granted)
    }

    fn end(&self, stored: &Stored, ending: Ending) -> Result<()> {
        fs_err::rename(&stored.path, stored.path.with_extension(State::Declined.extension()))?;
        self.log(stored.request.logged(match ending {
            Ending::Declined => log::DECLINED,
            Ending::Abandoned => log::ABANDONED,
            Ending::Covered => log::COVERED,
        }));
        Ok(())
    }
}
