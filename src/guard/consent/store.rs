//! Where requests are kept.
//!
//! A request's state is its file's extension, so each change is one atomic rename.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::attempt::Attempt;
use super::request::{REQUEST_LIFE, Request};
use crate::base::diagnostics::Logged;
use crate::base::record::Record;
use crate::base::text::sha256_hex;
use crate::base::{files, time};
use crate::guard::log::{self, LoggedCall};
use crate::world::{Process, World};

/// A grant for one call is meant for the next few minutes.
const GRANT_LIFE: u64 = time::HOUR;
const MAX_FILES: usize = 400;
const HOST_MARK_LIFE: u64 = 7 * time::DAY;

/// A state says how far a request has come. One that has ended is kept for a while, so that the
/// person can still make it last or change their mind.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    Waiting,
    /// It has ended without an approval.
    Declined,
    /// Its call passes once.
    Granted,
    /// Its call has passed on that grant.
    Used,
    /// Its call has run on a Yes in the host's dialog, or its subjects have been granted.
    Settled,
}

impl State {
    const ALL: [Self; 5] =
        [Self::Waiting, Self::Declined, Self::Granted, Self::Used, Self::Settled];

    /// The extension of a request's file in this state.
    pub(super) fn extension(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Declined => "declined",
            Self::Granted => "granted",
            Self::Used => "used",
            Self::Settled => "settled",
        }
    }
}

/// This is a request with the file that holds it.
pub(super) struct Stored {
    pub path: PathBuf,
    pub state: State,
    pub request: Request,
}

/// Approvals are the requests of one repository.
pub struct Approvals<'a> {
    pub(super) world: &'a World,
    pub(super) folder: PathBuf,
}

impl<'a> Approvals<'a> {
    /// The approvals of the repository that `world` is in.
    pub fn of(world: &'a World) -> Self {
        Self { world, folder: world.state_dir().join("approvals") }
    }

    /// Leaves a request, or renews the one that is already waiting.
    pub fn request(&self, attempt: &Attempt, is_in_dialog: bool) -> Result<Request> {
        self.note_host();
        // A host may run two hooks for one call at once, and both must name the same id.
        let _lock = self.lock()?;
        let path = self.file(&attempt.fingerprint(), State::Waiting);
        let mut request = Request { is_in_dialog, ..attempt.request() };
        match Request::load(&path).logged().flatten() {
            Some(earlier) if earlier.has_expired() => self.log_expiry(&earlier),
            Some(earlier) => request.id = earlier.id,
            None => {}
        }
        self.keep(&mut request, &path)?;
        Ok(request)
    }

    /// Stores a request of this project.
    pub(super) fn keep(&self, request: &mut Request, path: &Path) -> Result<()> {
        self.make_room();
        // A path that is not text cannot be stored.
        request.project = self.world.project().to_str().map(PathBuf::from);
        request.save(path)
    }

    /// Uses up the grant for this call, if there is one.
    pub fn redeem(&self, attempt: &Attempt) -> bool {
        let fingerprint = attempt.fingerprint();
        let grant = self.file(&fingerprint, State::Granted);
        // Of two callers only one can move the file. A repeat of its call finds it by the call's
        // id.
        let used = self.used_by(attempt.session, attempt.call.id.as_deref().unwrap_or_default());
        if self.is_unused(&fingerprint)
            && files::refresh(&grant).and_then(|()| fs::rename(grant, used)).logged().is_some()
        {
            return true;
        }
        attempt.repeats.is_some_and(|earlier| self.was_just_approved(attempt, earlier))
    }

    /// Whether the call with this fingerprint has a grant that it has not used yet.
    pub fn is_unused(&self, fingerprint: &str) -> bool {
        files::is_recent(&self.file(fingerprint, State::Granted), GRANT_LIFE)
    }

    /// Whether the call `earlier` has just used a grant that covers all of the attempt's findings.
    fn was_just_approved(&self, attempt: &Attempt, earlier: &str) -> bool {
        let used = self.used_by(attempt.session, earlier);
        if !files::is_recent(&used, time::MINUTE) {
            return false;
        }
        let Some(request) = Request::load(&used).logged().flatten() else {
            return false;
        };
        attempt.reasons().iter().all(|reason| request.reasons.contains(reason))
    }

    fn used_by(&self, session: &str, call: &str) -> PathBuf {
        self.file(&sha256_hex(format!("{session}\n{call}")), State::Used)
    }

    /// Whether a request in any state has this id.
    pub fn knows(&self, id: &str) -> bool {
        self.all().iter().any(|stored| stored.request.id.eq_ignore_ascii_case(id))
    }

    /// What waits for the person, oldest first.
    pub fn waiting(&self) -> Vec<Request> {
        self.current(&[State::Waiting]).into_iter().map(|stored| stored.request).collect()
    }

    /// Clears away all that is older than a request's life.
    pub fn clear_expired(&self) {
        for path in files::entries(&self.folder) {
            if files::is_older_than(&path, REQUEST_LIFE) {
                self.discard(&path);
            }
        }
    }

    /// Remembers the hook's host, so that nothing which that host starts can speak for the person.
    pub fn note_host(&self) {
        let Some(host) = Process::host(crate::hosts::is_process_name) else {
            return;
        };
        let mark = self.host_mark(&host);
        if files::refresh(&mark).is_err() {
            files::remove_older_than(files::folder_of(&mark), HOST_MARK_LIFE);
            files::touch(&mark).logged();
        }
    }

    /// The file that says that this process has run a session. It holds for every repository,
    /// since requests can be answered from anywhere.
    pub(super) fn host_mark(&self, process: &Process) -> PathBuf {
        self.world.env.user_state().join("hosts").join(process.file_name())
    }

    /// The requests in any state that have not expired, oldest first.
    pub(super) fn all(&self) -> Vec<Stored> {
        self.current(&State::ALL)
    }

    /// The requests in these states that have not expired, oldest first.
    pub(super) fn current(&self, states: &[State]) -> Vec<Stored> {
        let mut found = Vec::new();
        for path in files::entries(&self.folder) {
            if let Some(&state) = states.iter().find(|state| is_in(&path, **state))
                && let Some(request) = Request::load(&path).logged().flatten()
                && !request.has_expired()
            {
                found.push(Stored { path, state, request });
            }
        }
        found.sort_by_cached_key(|stored| (stored.request.time, stored.request.order.clone()));
        found
    }

    /// Keeps others from making or approving requests until it is dropped.
    pub(super) fn lock(&self) -> Result<File> {
        Ok(files::lock(&self.folder.with_extension("lock"))?)
    }

    /// The file of the request with this fingerprint, in this state.
    pub(super) fn file(&self, name: &str, state: State) -> PathBuf {
        self.folder.join(name).with_extension(state.extension())
    }

    /// The file of a request that no call looks for by its fingerprint.
    pub(super) fn file_by_id(&self, request: &Request, state: State) -> PathBuf {
        self.file(&sha256_hex(&request.id), state)
    }

    /// A log that cannot be written changes no decision.
    pub(super) fn log(&self, line: LoggedCall) {
        log::append(&self.world.state_dir(), line).logged();
    }

    fn make_room(&self) {
        self.clear_expired();
        if files::entries(&self.folder).count() < MAX_FILES {
            return;
        }
        let mut paths: Vec<PathBuf> = files::entries(&self.folder).collect();
        let is_open = |path: &Path| is_in(path, State::Waiting) || is_in(path, State::Granted);
        paths.sort_by_cached_key(|path| (is_open(path), files::modified(path)));
        for path in paths.iter().take(MAX_FILES / 4) {
            self.discard(path);
        }
    }

    fn discard(&self, path: &Path) {
        let mut unanswered = None;
        if is_in(path, State::Waiting) {
            unanswered = Request::load(path).logged().flatten();
        }
        if fs_err::remove_file(path).logged().is_some()
            && let Some(request) = unanswered
        {
            self.log_expiry(&request);
        }
    }

    fn log_expiry(&self, request: &Request) {
        let time = time::now().min(request.time.saturating_add(REQUEST_LIFE));
        self.log(LoggedCall { time, ..request.logged(log::EXPIRED) });
    }
}

fn is_in(path: &Path, state: State) -> bool {
    path.extension().is_some_and(|extension| extension == state.extension())
}
