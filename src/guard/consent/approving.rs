//! A person's word turns requests into grants.

use anyhow::{Context, Result, bail, ensure};

use super::approval::{Approval, Term};
use super::request::Request;
use super::store::{Approvals, State, Stored};
use crate::base::diagnostics::Logged;
use crate::base::files;
use crate::base::text::one_line;
use crate::guard::grants::{Grants, News, Scope, grantable_path};
use crate::guard::log;
use crate::policy::Subject;
use crate::world::{Process, paths};

/// A speaker says where an approval comes from.
#[derive(Clone, Copy)]
pub enum Speaker<'a> {
    /// A message in a session's chat, as its host reports it to the hook.
    Chat {
        session: &'a str,
    },
    Terminal,
}

impl Approvals<'_> {
    /// Approves the requests with these ids, if a person is speaking. One that cannot be approved
    /// stops them all. With no id, a chat means its session's latest request.
    pub fn approve(&self, ids: &[String], term: Term, speaker: Speaker) -> Result<Vec<Approval>> {
        self.ensure_person(speaker)?;
        let _lock = self.lock()?;
        let all = self.all();
        let mut chosen: Vec<&Stored> = Vec::new();
        for id in ids {
            let stored = named(&all, id, speaker)?;
            if !chosen.iter().any(|earlier| earlier.path == stored.path) {
                chosen.push(stored);
            }
        }
        if let (Speaker::Chat { session }, []) = (speaker, ids) {
            let latest = all.iter().rfind(|stored| stored.request.session == session);
            chosen.push(latest.context("this session has asked for nothing in the last day")?);
        }
        let mut approvals = Vec::new();
        for stored in &chosen {
            approvals.push(plan(stored, term, !ids.is_empty())?);
        }
        for (stored, approval) in chosen.iter().zip(&approvals) {
            self.carry_out(stored, approval)?;
            if matches!(speaker, Speaker::Terminal) {
                self.leave_news(approval).logged();
            }
        }
        Ok(approvals)
    }

    /// Fails if the approval comes from a process that an agent started.
    pub fn ensure_person(&self, speaker: Speaker) -> Result<()> {
        // A hook's parent is its own host. Any other host above it, or above a terminal, means that
        // an agent began it.
        let own_hosts = match speaker {
            Speaker::Chat { .. } => 1,
            Speaker::Terminal => 0,
        };
        if Process::ancestors().skip(own_hosts).any(|process| self.host_mark(&process).exists()) {
            bail!(
                "this comes from a process that the agent started, and only a person can approve"
            );
        }
        Ok(())
    }

    fn carry_out(&self, stored: &Stored, approval: &Approval) -> Result<()> {
        let request = &stored.request;
        if let Some(scope) = approval.scope() {
            self.grant_subjects(request, scope)?;
        }
        if !approval.has_run {
            let target = match &approval.once {
                Some(fingerprint) => self.file(fingerprint, State::Granted),
                None => self.file_by_id(request, State::Settled),
            };
            files::refresh(&stored.path)?;
            fs_err::rename(&stored.path, target)?;
        }
        let mut line = request.logged(match stored.state {
            State::Waiting | State::Declined => log::APPROVED,
            _ if approval.term == Term::Once => return Ok(()),
            _ => log::REMEMBERED,
        });
        line.grant = approval.grant();
        self.log(line);
        Ok(())
    }

    fn grant_subjects(&self, request: &Request, scope: Scope) -> Result<()> {
        for subject in request.grantable() {
            if let Subject::Path(path) = subject {
                grantable_path(&path.to_string_lossy(), &self.world.cwd, self.world)?;
                // A finding names a file only if that exists.
                if request.wish.is_none() && !paths::exists(path) {
                    fs_err::create_dir_all(path)?;
                }
            }
            self.grants_for(request).allow(subject, scope)?;
        }
        Ok(())
    }

    /// The agent was not there, so its next hook tells it. The next worker has a brief instead.
    fn leave_news(&self, approval: &Approval) -> Result<()> {
        let request = &approval.request;
        if request.is_of_worker {
            return Ok(());
        }
        let news = News {
            text: approval.for_agent(),
            once: approval.once.clone(),
            is_answer: !approval.has_run,
        };
        self.grants_for(request).leave_news(&request.session, &news)
    }

    /// The grants of the project that a request comes from.
    pub(super) fn grants_for(&self, request: &Request) -> Grants {
        let project = request.project.as_deref().unwrap_or(self.world.project());
        Grants::of_project(project, &self.world.env)
    }
}

fn named<'s>(all: &'s [Stored], id: &str, speaker: Speaker) -> Result<&'s Stored> {
    let found = all.iter().find(|stored| stored.request.id.eq_ignore_ascii_case(id));
    let stored = found.with_context(|| {
        format!("no request has the id `{}`; one lasts a day", one_line(id, 40))
    })?;
    if let Speaker::Chat { session } = speaker {
        ensure!(
            session == stored.request.session,
            "`{}` belongs to another session; enter it there, or at a terminal",
            stored.request.id
        );
    }
    Ok(stored)
}

/// What approving a request for the term `wanted` would do.
fn plan(stored: &Stored, wanted: Term, is_named: bool) -> Result<Approval> {
    let Stored { path, state, request } = stored;
    let id = &request.id;
    let term = match (&request.wish, wanted) {
        // An agent's own `--always` counts only if the person names its request.
        (Some(wish), Term::Once) if wish.is_lasting && is_named => Term::Always,
        (Some(_), Term::Once) => Term::Session,
        (None, _) if request.subjects.is_empty() => Term::Once,
        (None, Term::Session) if request.is_of_worker => Term::Once,
        _ => wanted,
    };
    // Until the call has run, the line may come again: some hosts run the hook twice for it.
    let has_run = matches!(state, State::Used | State::Settled);
    if has_run && term == Term::Once {
        ensure!(wanted == Term::Once, "`{id}` is approved already, and cannot last longer");
        bail!("`{id}` is approved already");
    }
    let once = match term {
        _ if has_run => None,
        Term::Once => path.file_stem().map(|name| name.to_string_lossy().into_owned()),
        Term::Session | Term::Always => request.remainder.clone(),
    };
    Ok(Approval { request: request.clone(), wanted, term, once, has_run })
}
