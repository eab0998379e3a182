//! Holding a session at its next call, until the person lets it go on.

use std::path::PathBuf;

use anyhow::Result;

use super::state::Sessions;
use crate::base::files;
use crate::base::id::SessionId;

impl Sessions<'_> {
    /// Holds a session at its next call. Only a person may ask for this.
    pub fn pause(&self, session: &SessionId) -> Result<()> {
        Ok(files::touch(&self.pause_mark(session))?)
    }

    /// Lets a paused session go on. Only a person may ask for this.
    pub fn resume(&self, session: &SessionId) -> Result<()> {
        files::if_present(fs_err::remove_file(self.pause_mark(session)))?;
        Ok(())
    }

    /// Whether the person has paused a session.
    pub fn is_paused(&self, session: &SessionId) -> bool {
        self.pause_mark(session).exists()
    }

    fn pause_mark(&self, session: &SessionId) -> PathBuf {
        self.own_folder(session).join("paused")
    }
}
