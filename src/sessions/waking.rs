//! Waiting beside a session, to wake it when it is idle and something has come for it.

use std::io::ErrorKind;
use std::os::unix::process::parent_id;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::inbox::Urgency;
use super::presence::Session;
use super::state::Sessions;
use crate::base::id::SessionId;
use crate::base::{files, time};
use crate::guard::grants::{Grants, Scope};

const LOOK_INTERVAL: Duration = Duration::from_millis(500);
const LOCK_PATIENCE: Duration = Duration::from_millis(100);
const DORMANT_AFTER: u64 = time::HOUR;

/// Why an idle session is woken.
pub enum Wake {
    Message,
    /// The person has ended a pause that cut its turn short.
    Resumed,
    /// The person has approved or declined a request at a terminal.
    Answered,
}

impl Sessions<'_> {
    /// Notes that a session waits for a prompt, and so may be woken.
    pub fn note_asleep(&self, session: &SessionId) -> Result<()> {
        files::touch(&self.asleep_mark(session))?;
        // If it goes on without a prompt, its next call notes that.
        self.call_attention(session)
    }

    /// Notes that a session is in a turn, where its calls bring it the news.
    pub fn note_awake(&self, session: &SessionId) -> Result<()> {
        files::remove(self.asleep_mark(session))?;
        if self.is_paused(session) { Ok(()) } else { self.end_halt(session) }
    }

    /// Whether a session has waited for a prompt so long that it is in the middle of nothing.
    pub(super) fn is_dormant(&self, session: &Session) -> bool {
        time::age(session.last_seen) > DORMANT_AFTER && self.asleep_mark(&session.id).exists()
    }

    /// Whether a monitor waits beside the session.
    pub fn can_wake(&self, session: &SessionId) -> bool {
        files::open(&self.monitor_lock(session)).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    /// Waits for a reason to wake the session. `None` if another monitor already does, or as soon
    /// as the session or the host that started this process has ended.
    pub fn monitor(&self, session: &SessionId, host_process: u32) -> Result<Option<Wake>> {
        let lock_file = self.monitor_lock(session);
        // `can_wake` holds the lock for a moment too, and must not pass for another monitor.
        let _lock = match files::lock_within(&lock_file, LOCK_PATIENCE) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(None),
            lock => lock?,
        };
        loop {
            std::thread::sleep(LOOK_INTERVAL);
            // The end of a session removes its own folder, with the lock in it.
            if parent_id() != host_process || !lock_file.exists() {
                return Ok(None);
            }
            if let Some(wake) = self.reason_to_wake(session) {
                // The next monitor starts before the session has read anything.
                self.note_awake(session)?;
                return Ok(Some(wake));
            }
        }
    }

    fn reason_to_wake(&self, session: &SessionId) -> Option<Wake> {
        if !self.asleep_mark(session).exists() || self.is_paused(session) {
            return None;
        }
        if self.is_halted(session) {
            return Some(Wake::Resumed);
        }
        let news = Grants::of(self.world).list(Scope::Session(session)).news;
        if news.iter().any(|news| news.is_answer) {
            return Some(Wake::Answered);
        }
        self.has_unread(session, Urgency::Wakes).then_some(Wake::Message)
    }

    fn asleep_mark(&self, session: &SessionId) -> PathBuf {
        self.own_folder(session).join("asleep")
    }

    fn monitor_lock(&self, session: &SessionId) -> PathBuf {
        self.own_folder(session).join("monitor.lock")
    }
}
