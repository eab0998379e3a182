//! One-time approvals. A refusal leaves a request; only a person turns it into a grant; the same
//! call then uses it up.
//!
//! A request's state is its file's extension, so each change is one atomic rename or removal.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::grants::{Grants, Scope};
use crate::base::diagnostics::Logged;
use crate::base::id::new_id;
use crate::base::masking::Masker;
use crate::base::record::Record;
use crate::base::text::{one_line, sha256_hex};
use crate::base::{files, time};
use crate::hosts::event::{Action, ToolCall};
use crate::policy::{Finding, Remedy, rules};
use crate::world::spool::Spool;
use crate::world::{Process, World};

/// People leave agents running, so a request waits long. A grant is meant for the next few minutes.
const MAX_CALL_BYTES: usize = 400;
const REQUEST_LIFE: u64 = time::DAY;
const GRANT_LIFE: u64 = time::HOUR;
const MAX_WAITING: usize = 200;
const HOST_MARK_LIFE: u64 = 7 * time::DAY;

const WAITING: &str = "waiting";
const GRANTED: &str = "granted";
const USED: &str = "used";

/// A request is a refused call that waits for a person's approval.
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
    /// Whether the floor is among the reasons. A record that does not say is taken to mean so.
    #[serde(default = "unstated_floor")]
    pub is_floor_stop: bool,
    /// The hosts that `egress.allow` would have to list.
    pub hosts: Vec<String>,
    /// Set if it asks for a grant, and not for one call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wish: Option<Wish>,
}

/// A wish is what an agent has asked for with `harness allow`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wish {
    pub subject: crate::policy::Subject,
    pub is_lasting: bool,
}

impl Request {
    /// The request of an agent's shell in `session`.
    pub fn for_wish(wish: Wish, session: &str, world: &World) -> Self {
        let scope = if wish.is_lasting { "every session of this project" } else { "this session" };
        Self {
            id: new_id(),
            time: time::now(),
            host: crate::hosts::calling_host(&world.env).map_or("", |host| host.id).to_owned(),
            session: session.to_owned(),
            cwd: world.cwd.to_string_lossy().into_owned(),
            call: format!("changes to {} in {scope}", wish.subject.name()),
            reasons: Vec::new(),
            is_floor_stop: false,
            hosts: Vec::new(),
            wish: Some(wish),
        }
    }
}

impl Record for Request {}

fn unstated_floor() -> bool {
    true
}

/// A speaker says where an approval comes from.
#[derive(Clone, Copy)]
pub enum Speaker<'a> {
    /// A message in a session's chat, as its host reports it to the hook.
    Chat {
        session: &'a str,
    },
    Terminal,
}

/// Approvals are the requests and grants of one repository.
pub struct Approvals {
    folder: PathBuf,
    /// A mark for each host process that has run a session here.
    hosts: PathBuf,
    grants: Grants,
    /// The user's own state folder.
    user_state: PathBuf,
}

/// A subject is the exact thing that a grant is for: this call, with these findings, in this folder
/// and session.
pub struct Subject<'a> {
    pub host: &'a str,
    pub session: &'a str,
    pub cwd: &'a Path,
    pub call: &'a ToolCall,
    /// Keeps secrets out of the request.
    pub masker: &'a Masker,
    /// The id of a call that this one may only repeat.
    pub repeats: Option<&'a str>,
    pub findings: Vec<&'a Finding>,
}

impl Subject<'_> {
    fn reasons(&self) -> Vec<String> {
        self.findings.iter().map(|finding| format!("{}: {}", finding.rule, finding.harm)).collect()
    }

    /// The findings are part of it, so that editing a script after its approval does not carry the
    /// approval over.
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
pub fn describe(call: &ToolCall, masker: &Masker) -> String {
    match &call.action {
        Action::Shell(command) => one_line(&masker.mask(command), MAX_CALL_BYTES),
        Action::Read(path) | Action::Write(path) | Action::Edit(path) | Action::Delete(path) => {
            one_line(&format!("{} {}", call.tool, masker.mask(path)), MAX_CALL_BYTES)
        }
        _ => one_line(&call.tool, 100),
    }
}

impl Approvals {
    /// The approvals of the repository that `world` is in.
    pub fn of(world: &World) -> Self {
        Self {
            folder: world.state_dir().join("approvals"),
            hosts: world.state_dir().join("hosts"),
            grants: Grants::of(world),
            user_state: world.env.user_state(),
        }
    }

    /// Leaves a wish for its session's next hook, which can write where a sandboxed shell cannot,
    /// and knows the session's project wherever that shell stands.
    pub fn pass_on(&self, request: &Request) -> Result<()> {
        let left = self.spool().leave(request).or_else(|_| self.keep(request));
        left.context("no request can be left; ask the person to enter this command themselves")
    }

    /// Takes in the wishes that `session` has left.
    pub fn take_in_wishes(&self, session: &str) {
        self.spool().drain(|request: Request| {
            time::age(request.time) > REQUEST_LIFE
                || (request.session == session && self.keep(&request).logged().is_some())
        });
    }

    fn spool(&self) -> Spool<'_> {
        Spool::new(&self.user_state, "wishes")
    }

    fn keep(&self, request: &Request) -> Result<()> {
        self.prune();
        request.save(&self.file(&sha256_hex(&request.id), WAITING))
    }

    /// Remembers the hook's host, so that nothing which that host starts can speak for the person.
    pub fn note_host(&self) {
        let Some(host) = Process::host(crate::hosts::is_process_name) else {
            return;
        };
        let mark = self.hosts.join(host.file_name());
        if files::refresh(&mark).is_err() {
            files::remove_older_than(&self.hosts, HOST_MARK_LIFE);
            files::touch(&mark).logged();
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
        if let Some(request) = load_waiting(&path) {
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
            call: describe(subject.call, subject.masker),
            reasons: subject.reasons(),
            is_floor_stop: subject.findings.iter().any(|finding| rules::is_floor(&finding.rule)),
            hosts: hosts.collect(),
            wish: None,
        };
        request.save(&path)?;
        Ok(request.id)
    }

    /// Uses up the grant for this call, if there is one.
    pub fn redeem(&self, subject: &Subject) -> bool {
        let grant = self.file(&subject.fingerprint(), GRANTED);
        // Of two callers only one can move the file. A repeat of its call finds it by the call's
        // id.
        let used = self.used_by(subject.session, subject.call.id.as_deref().unwrap_or_default());
        if files::is_recent(&grant, GRANT_LIFE)
            && files::refresh(&grant).and_then(|()| fs::rename(grant, used)).logged().is_some()
        {
            return true;
        }
        subject.repeats.is_some_and(|earlier| self.was_just_approved(subject, earlier))
    }

    /// Whether the call `earlier` has just used a grant that covers all of the subject's findings.
    fn was_just_approved(&self, subject: &Subject, earlier: &str) -> bool {
        let used = self.used_by(subject.session, earlier);
        if !files::is_recent(&used, time::MINUTE) {
            return false;
        }
        let Some(request) = Request::load(&used).logged().flatten() else {
            return false;
        };
        subject.reasons().iter().all(|reason| request.reasons.contains(reason))
    }

    fn used_by(&self, session: &str, call: &str) -> PathBuf {
        self.file(&sha256_hex(format!("{session}\n{call}")), USED)
    }

    /// Oldest first.
    pub fn waiting(&self) -> Vec<Request> {
        let mut requests: Vec<Request> = self.requests().map(|(_, request)| request).collect();
        requests.sort_by_key(|request| request.time);
        requests
    }

    /// Turns the request `id` into a grant, if a person is speaking.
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
        if let Some(Wish { subject, is_lasting }) = &request.wish {
            let scope = if *is_lasting { Scope::Always } else { Scope::Session(&request.session) };
            self.grants.allow(subject, scope)?;
            fs_err::remove_file(path)?;
            return Ok(request);
        }
        files::refresh(&path)?;
        fs_err::rename(&path, path.with_extension(GRANTED))?;
        Ok(request)
    }

    /// Takes back what a session has asked for.
    pub fn withdraw(&self, session: &str) {
        for (path, request) in self.requests() {
            if request.session == session {
                fs_err::remove_file(path).logged();
            }
        }
    }

    /// Fails if the approval comes from a process that an agent started.
    pub fn ensure_person(&self, speaker: Speaker) -> Result<()> {
        // A hook's parent is its own host. Any other host above it, or above a terminal, means that
        // an agent began it.
        let own_hosts = match speaker {
            Speaker::Chat { .. } => 1,
            Speaker::Terminal => 0,
        };
        let mut above = Process::ancestors().skip(own_hosts);
        if above.any(|process| self.hosts.join(process.file_name()).exists()) {
            bail!(
                "this comes from a process that the agent started, and only a person can approve"
            );
        }
        Ok(())
    }

    fn requests(&self) -> impl Iterator<Item = (PathBuf, Request)> {
        files::entries(&self.folder)
            .filter(|path| path.extension().is_some_and(|state| state == WAITING))
            .filter_map(|path| load_waiting(&path).map(|request| (path, request)))
    }

    fn prune(&self) {
        if files::entries(&self.folder).count() < MAX_WAITING {
            return;
        }
        let mut paths: Vec<_> =
            files::entries(&self.folder).map(|path| (files::modified(&path), path)).collect();
        paths.sort_unstable();
        for (_, path) in paths.iter().take(MAX_WAITING / 4) {
            fs_err::remove_file(path).logged();
        }
    }
}

/// The request at `path`, unless it has expired.
fn load_waiting(path: &Path) -> Option<Request> {
    let request = Request::load(path).logged().flatten()?;
    (time::age(request.time) < REQUEST_LIFE).then_some(request)
}
