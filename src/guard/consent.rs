//! One-time approvals. A refusal leaves a request; only a person turns it into a grant; the same call then uses it up.
//!
//! A request's state is its file's extension, so each change is one atomic rename or removal.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::base::id::new_id;
use crate::base::record::Record;
use crate::base::text::{one_line, sha256_hex};
use crate::base::{files, time};
use crate::effects::secrets;
use crate::hosts::event::{Action, ToolCall};
use crate::policy::{Finding, Remedy};
use crate::world::{Process, World};

/// People leave agents running, so a request waits long. A grant is meant for the next few minutes.
const REQUEST_LIFE: u64 = time::DAY;
const GRANT_LIFE: u64 = time::HOUR;
const MAX_WAITING: usize = 200;
const WAITING: &str = "waiting";
const GRANTED: &str = "granted";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub id: String,
    pub time: u64,
    pub host: String,
    pub session: String,
    pub cwd: String,
    /// The call, with values that may be secret left out.
    pub call: String,
    pub reasons: Vec<String>,
    /// The hosts that `egress.allow` would have to list.
    pub hosts: Vec<String>,
}

impl Record for Request {}

/// Where an approval comes from.
#[derive(Clone, Copy)]
pub enum Speaker<'a> {
    /// A message in a session's chat, as its host reports it to the hook.
    Chat {
        session: &'a str,
    },
    Terminal,
}

pub struct Approvals {
    folder: PathBuf,
    /// A mark for each host process that has run a session here.
    hosts: PathBuf,
}

/// The exact thing that a grant is for: this call, with these findings, in this folder and session.
pub struct Subject<'a> {
    pub host: &'a str,
    pub session: &'a str,
    pub cwd: &'a Path,
    pub call: &'a ToolCall,
    /// The id of a call that this one may only repeat.
    pub repeats: Option<&'a str>,
    pub findings: Vec<&'a Finding>,
}

impl Subject<'_> {
    fn reasons(&self) -> Vec<String> {
        self.findings.iter().map(|finding| format!("{}: {}", finding.rule, finding.harm)).collect()
    }

    /// The findings are part of it, so that editing a script after its approval does not carry the approval over.
    fn fingerprint(&self) -> String {
        let command =
            if let Action::Shell(command) = &self.call.action { command } else { &self.call.input };

        sha256_hex(
            serde_json::json!([
                self.session,
                self.cwd.to_string_lossy(),
                self.call.tool,
                command,
                self.reasons()
            ])
            .to_string(),
        )
    }
}

/// A call in one line that is safe to store.
pub fn describe(call: &ToolCall) -> String {
    match &call.action {
        Action::Shell(command) => secrets::redacted(command),
        Action::Read(path) | Action::Write(path) | Action::Edit(path) | Action::Delete(path) => {
            one_line(&format!("{} {path}", call.tool), 400)
        }
        _ => one_line(&call.tool, 100),
    }
}

impl Approvals {
    pub fn of(world: &World) -> Self {
        Self { folder: world.state_dir().join("approvals"), hosts: world.state_dir().join("hosts") }
    }

    /// Remembers the hook's host, so that nothing which that host starts can speak for the person.
    pub fn note_host(&self) {
        if let Some(mark) = Process::host()
            .map(|host| self.hosts.join(host.file_name()))
            .filter(|mark| files::refresh(mark).is_err())
        {
            files::remove_older_than(&self.hosts, 7 * time::DAY);
            let _ = files::touch(&mark);
        }
    }

    fn file(&self, fingerprint: &str, state: &str) -> PathBuf {
        self.folder.join(fingerprint).with_extension(state)
    }

    /// Leaves a request, or finds the one that is already waiting, and gives its id.
    pub fn request(&self, subject: &Subject) -> Result<String> {
        self.note_host();
        // A host may run two hooks for one call at once, and both must name the same id.
        let _lock = files::lock(&self.folder.with_extension("lock"))?;
        let path = self.file(&subject.fingerprint(), WAITING);
        let waiting = Request::load(&path)
            .ok()
            .flatten()
            .filter(|request| time::age(request.time) < REQUEST_LIFE);
        if let Some(request) = waiting {
            return Ok(request.id);
        }
        self.prune();
        let hosts = subject.findings.iter().filter_map(|finding| match &finding.remedy {
            Some(Remedy::AllowHost(host)) => Some(host.clone()),
            _ => None,
        });
        let request = Request {
            id: new_id(),
            time: time::now(),
            host: subject.host.to_owned(),
            session: subject.session.to_owned(),
            cwd: subject.cwd.to_string_lossy().into_owned(),
            call: describe(subject.call),
            reasons: subject.reasons(),
            hosts: hosts.collect(),
        };
        request.save(&path)?;
        Ok(request.id)
    }

    /// Uses up the grant for this call, if there is one.
    pub fn redeem(&self, subject: &Subject) -> bool {
        let used = |id: &str| self.file(&sha256_hex([subject.session, id].join("\n")), "used");

        let grant = self.file(&subject.fingerprint(), GRANTED);
        // Of two callers only one can move the file, and a repeat of its call then finds it under that call's id.
        let spent = used(subject.call.id.as_deref().unwrap_or_default());
        let is_redeemed = files::is_recent(&grant, GRANT_LIFE)
            && files::refresh(&grant).and_then(|()| fs::rename(grant, spent)).is_ok();
        let covers =
            |spent: Request| subject.reasons().iter().all(|reason| spent.reasons.contains(reason));
        let is_repeat = |spent: PathBuf| {
            files::is_recent(&spent, time::MINUTE)
                && Request::load(&spent).is_ok_and(|spent| spent.is_some_and(covers))
        };
        is_redeemed || subject.repeats.map(used).is_some_and(is_repeat)
    }

    /// Oldest first.
    pub fn waiting(&self) -> Vec<Request> {
        let mut requests: Vec<Request> = self.requests().map(|(_, request)| request).collect();
        requests.sort_by_key(|request| request.time);
        requests
    }

    pub fn grant(&self, id: &str, speaker: Speaker) -> Result<Request> {
        let found = self.requests().find(|(_, request)| request.id.eq_ignore_ascii_case(id));
        let (path, request) = found.with_context(|| {
            format!(
                "nothing is waiting under the id `{}`; it may be approved already, or have expired",
                one_line(id, 40)
            )
        })?;
        if let Speaker::Chat { session } = speaker {
            ensure!(
                session == request.session,
                "`{}` belongs to another session; enter it there, or at a terminal",
                request.id
            );
        }
        self.ensure_person(speaker)?;
        files::refresh(&path)?;
        fs_err::rename(&path, path.with_extension(GRANTED))?;
        Ok(request)
    }

    /// Takes back what a session has asked for.
    pub fn withdraw(&self, session: &str) {
        self.requests()
            .filter(|(_, request)| request.session == session)
            .for_each(|(path, _)| _ = fs::remove_file(path));
    }

    pub fn ensure_person(&self, speaker: Speaker) -> Result<()> {
        // A hook's parent is its own host. Any other host above it, or above a terminal, means that an agent began it.
        let mut above =
            Process::ancestors().skip(usize::from(matches!(speaker, Speaker::Chat { .. })));
        if above.any(|process| self.hosts.join(process.file_name()).exists()) {
            bail!(
                "this comes from a process that the agent started, and only a person can approve"
            );
        }
        Ok(())
    }

    fn requests(&self) -> impl Iterator<Item = (PathBuf, Request)> {
        let paths = files::entries(&self.folder)
            .filter(|path| path.extension().is_some_and(|state| state == WAITING));
        paths
            .filter_map(|path| Request::load(&path).ok()?.map(|request| (path, request)))
            .filter(|(_, request)| time::age(request.time) < REQUEST_LIFE)
    }

    fn prune(&self) {
        if files::entries(&self.folder).count() < MAX_WAITING {
            return;
        }
        let mut paths: Vec<_> =
            files::entries(&self.folder).map(|path| (files::modified(&path), path)).collect();
        paths.sort_unstable();
        paths.iter().take(MAX_WAITING / 4).for_each(|(_, path)| _ = fs::remove_file(path));
    }
}
