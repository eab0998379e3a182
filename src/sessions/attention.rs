//! Whether anything waits for a session, at a price that every tool call can pay.
//!
//! One mark says that the session has caught up. Whoever leaves it something removes the mark, and
//! git outdates the mark by rewriting `HEAD`.

use std::path::PathBuf;

use anyhow::Result;

use super::state::Sessions;
use crate::base::files;
use crate::base::id::SessionId;

const MAX_CALL_ID_BYTES: u64 = 1024;

impl Sessions<'_> {
    /// Whether there is certainly no message, pause or change of branch. It takes two system calls.
    pub fn is_caught_up(&self, session: &SessionId) -> bool {
        files::changed_at(&self.caught_up_mark(session))
            > files::changed_at(&self.repo.git_dir.join("HEAD"))
    }

    /// Spares the session's next calls a closer look, unless something still waits for it.
    pub fn note_caught_up(&self, session: &SessionId) -> Result<()> {
        let has_news = || self.is_paused(session) || self.delivery(session, None).is_some();
        if has_news() {
            return Ok(());
        }
        files::touch(&self.caught_up_mark(session))?;
        // What came a moment ago found no mark to remove.
        if has_news() || self.has_branch_changed(session) {
            self.call_attention(session)?;
        }
        Ok(())
    }

    /// Makes the session's next call look at what waits for it.
    pub fn call_attention(&self, session: &SessionId) -> Result<()> {
        files::if_present(fs_err::remove_file(self.caught_up_mark(session)))?;
        Ok(())
    }

    /// Notes that the reply to a call has news, which the model reads only after all of the calls
    /// that it has made at the same time.
    pub fn note_told_at(&self, session: &SessionId, call_id: &str) -> Result<()> {
        Ok(files::replace(&self.told_at_file(session), call_id.as_bytes(), None)?)
    }

    /// The call whose reply has news that the model may not have read yet.
    pub fn told_at(&self, session: &SessionId) -> Result<Option<String>> {
        files::read_optional(&self.told_at_file(session), MAX_CALL_ID_BYTES)
    }

    /// Notes that the model has read the news.
    pub fn forget_told_at(&self, session: &SessionId) -> Result<()> {
        files::if_present(fs_err::remove_file(self.told_at_file(session)))?;
        Ok(())
    }

    fn caught_up_mark(&self, session: &SessionId) -> PathBuf {
        self.own_folder(session).join("caught-up")
    }

    fn told_at_file(&self, session: &SessionId) -> PathBuf {
        self.own_folder(session).join("told-at")
    }
}
