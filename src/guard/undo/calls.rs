//! The calls in flight in one checkout, and which of them a change belongs to.
//!
//! A scan sees that a file has changed, and not who changed it. So a change goes to a call only if
//! no other session could have made it, and stays with it only if the call turns out to have run.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::change::{Author, Change, Content, SavedRefs};
use super::checkout::Checkout;
use super::nesting::is_nested_with;
use super::scan::{Scope, database_parts, main_file};
use super::stored_path::StoredPath;
use crate::base::id::SessionId;
use crate::base::record::Record;
use crate::base::{files, time};

/// After this long without its end, a call is taken to have gone with its session.
const LONGEST_CALL: u64 = 15 * time::MINUTE;
/// For how long calls that have ended are remembered, and how many.
const REMEMBERED: u64 = time::HOUR;
const MAX_ENDED: usize = 32;
/// The time that may pass between a change and the hook that reads the clock, in seconds.
const CLOCK_SLACK: u64 = 3;

/// These are the calls that may still change a checkout, oldest first.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Calls {
    pub calls: Vec<Call>,
}

/// A call is one use of a tool, from its checkpoint until it can change nothing more.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Call {
    /// The same in the events before and after it.
    pub key: String,
    pub session: SessionId,
    pub turn: String,
    pub command: String,
    pub began: u64,
    /// The files and folders that it names, relative to the checkout.
    pub declared: Vec<StoredPath>,
    /// Whether it may change other files too.
    pub reaches_anything: bool,
    /// The host asks the person, so it may never run.
    pub was_asked: bool,
    /// The host is known to say when such a call has run.
    pub will_be_reported: bool,
    /// The file whose time, once it exists, says by when an unreported call was over.
    #[serde(default)]
    pub end_mark: Option<StoredPath>,
    /// It may leave a process in the background.
    pub may_go_on: bool,
    /// What it may drop.
    pub refs: Option<SavedRefs>,
    /// What has changed since it began, and is its work if it turns out to have run.
    pub held: Vec<Seen>,
    /// It gets no more changes. But it may go on in the background, so no other session gets
    /// those to what it declared.
    pub has_ended: bool,
}

/// This is a change that a scan has seen, with the time at which it was made.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Seen {
    pub change: Change,
    pub time: u64,
}

/// An ending is how the hook learns that a call is over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// The host says that it has run, and perhaps for how many seconds.
    Reported { seconds: Option<u64> },
    /// The agent has gone on to something else.
    Implied,
    /// The turn was broken off, and the person has had the files to themselves since.
    Interrupted,
}

/// This is what has changed while a call was in flight, sorted by who changed it.
#[derive(Default)]
pub(super) struct Shares {
    pub own: Vec<Change>,
    /// Changed before the call could have run, or by a call that may never have.
    pub unknown: Vec<Change>,
}

/// These say which changes each call could have made, and are quick to ask about many changes.
pub(super) struct Claims<'a> {
    calls: &'a Calls,
    /// Made at the first question, since most scans find no change.
    each: OnceCell<Vec<Claim<'a>>>,
}

/// A claim is a call with its paths as sets.
struct Claim<'a> {
    call: &'a Call,
    declared: BTreeSet<PathBuf>,
    held: HashSet<&'a StoredPath>,
}

impl Record for Calls {}

impl Calls {
    /// The calls of `checkout`.
    pub fn of(checkout: &Checkout) -> Result<Self> {
        let file = file_of(checkout);
        match Self::load(&file) {
            // A power cut has emptied the file, and has ended every call too.
            Err(_) if file.metadata().is_ok_and(|found| found.len() == 0) => Ok(Self::default()),
            loaded => Ok(loaded?.unwrap_or_default()),
        }
    }

    /// Stores them, without the ended ones that matter no more.
    pub fn store(&mut self, checkout: &Checkout) -> Result<()> {
        self.calls.retain(|call| !call.has_ended || time::age(call.began) <= REMEMBERED);
        while self.calls.iter().filter(|call| call.has_ended).count() > MAX_ENDED
            && let Some(oldest) = self.calls.iter().position(|call| call.has_ended)
        {
            self.calls.remove(oldest);
        }
        if self.calls.is_empty() {
            files::remove(file_of(checkout))?;
            return Ok(());
        }
        self.save_lazily(&file_of(checkout))
    }
}

impl<'a> Claims<'a> {
    /// The claims of `calls`, as they stand now.
    pub fn of(calls: &'a Calls) -> Self {
        Self { calls, each: OnceCell::new() }
    }

    /// The position of the call that a change to `path` belongs to. Among the calls of one session,
    /// the one that is `ending` comes first, and then the latest.
    pub fn claimant(&self, path: &StoredPath, ending: Option<&str>) -> Option<usize> {
        let changed = path.to_path();
        let declares = |claim: &Claim| is_among(&changed, &claim.declared);
        // A call that has made its change may be over, although its host never said so.
        let mut candidates = self.matching(|claim| {
            !claim.call.has_ended && declares(claim) && !claim.held.contains(path)
        });
        if candidates.is_empty() {
            let is_open = |call: &Call| call.reaches_anything && !call.has_ended;
            candidates = self.matching(|claim| is_open(claim.call) || declares(claim));
        }
        let (_, first) = candidates.first()?;
        if candidates.iter().any(|(_, call)| call.session != first.session) {
            return None;
        }
        let running = candidates.iter().filter(|(_, call)| !call.has_ended);
        let (position, _) = running.max_by_key(|(_, call)| Some(call.key.as_str()) == ending)?;
        Some(*position)
    }

    fn matching(&self, is_wanted: impl Fn(&Claim) -> bool) -> Vec<(usize, &Call)> {
        let each = self.each.get_or_init(|| self.calls.calls.iter().map(Claim::of).collect());
        let claims = each.iter().enumerate().filter(|(_, claim)| is_wanted(claim));
        claims.map(|(position, claim)| (position, claim.call)).collect()
    }
}

impl<'a> Claim<'a> {
    fn of(call: &'a Call) -> Self {
        let held = call.held.iter().map(|seen| &seen.change.path).collect();
        Self { call, declared: BTreeSet::from_iter(call.declared_paths()), held }
    }
}

impl Call {
    /// The author of what it has changed.
    pub fn author(&self) -> Author {
        Author::Call {
            session: self.session.clone(),
            turn: self.turn.clone(),
            command: self.command.clone(),
        }
    }

    /// Whether its end is no longer waited for.
    pub fn is_overdue(&self) -> bool {
        time::age(self.began) > LONGEST_CALL
    }

    /// Whether the file at the absolute `path` was last changed when the call was already over.
    pub fn was_over_before(&self, path: &Path) -> bool {
        let over = self.end_mark.as_ref().and_then(|mark| files::changed_at(&mark.to_path()));
        over.is_some() && files::changed_at(path) >= over
    }

    /// What it declared, relative to the checkout.
    pub fn declared_paths(&self) -> Vec<PathBuf> {
        self.declared.iter().map(StoredPath::to_path).collect()
    }

    /// Where to look for its changes, given its `declared_paths`.
    pub fn scope<'a>(&self, declared: &'a [PathBuf]) -> Scope<'a> {
        if self.reaches_anything { Scope::Routine(declared) } else { Scope::Paths(declared) }
    }

    /// Ends the call, and gives up the changes that it holds.
    pub fn end(&mut self, ending: Ending) -> Shares {
        let has_run = match ending {
            Ending::Reported { .. } => true,
            Ending::Implied => !self.was_asked && !self.will_be_reported,
            Ending::Interrupted => false,
        };
        // A call may have waited long in the host's dialog, while the person went on working.
        let mut started = 0;
        if let Ending::Reported { seconds: Some(seconds) } = ending
            && time::age(self.began) > seconds.saturating_add(CLOCK_SLACK)
        {
            started = time::now() - seconds - CLOCK_SLACK;
        }
        let declared = BTreeSet::from_iter(self.declared_paths());
        let mut shares = Shares::default();
        for Seen { change, time } in std::mem::take(&mut self.held) {
            if time >= started && (has_run || self.may_have_made(&change, &declared)) {
                shares.own.push(change);
            } else {
                shares.unknown.push(change);
            }
        }
        self.has_ended = true;
        if !self.may_go_on {
            let changed: HashSet<&StoredPath> = shares.own.iter().map(|own| &own.path).collect();
            self.declared.retain(|declared| !changed.contains(declared));
        }
        shares
    }

    /// A call that may never have run is given only what leaves no new work behind, so that taking
    /// it back cannot undo an edit of the person's.
    fn may_have_made(&self, change: &Change, declared: &BTreeSet<PathBuf>) -> bool {
        let leaves_no_work = change
            .after
            .as_ref()
            .is_none_or(|version| matches!(version.content, Content::Committed(_)));
        leaves_no_work && (!self.was_asked || is_among(&change.path.to_path(), declared))
    }
}

fn file_of(checkout: &Checkout) -> PathBuf {
    checkout.folder.join("calls.json")
}

/// Whether `path` is one of the `declared` files and folders, lies in one, is a folder on the way
/// to one, or is a part of the same database.
fn is_among(path: &Path, declared: &BTreeSet<PathBuf>) -> bool {
    !declared.is_empty()
        && (is_nested_with(path, declared)
            || database_parts(main_file(path)).iter().any(|part| declared.contains(part)))
}
