//! Questions that the host puts in its own dialog. No event reports the answer: a Yes shows in that
//! the call has run, and a No in that the person goes on without it.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::attempt::Attempt;
use super::request::Request;
use super::store::{Approvals, State};
use crate::base::diagnostics::Logged;
use crate::base::files;
use crate::base::record::Record;
use crate::base::text::sha256_hex;
use crate::guard::log;
use crate::hosts::event::ToolCall;

const MAX_MARK_BYTES: u64 = 128;

impl Approvals<'_> {
    /// Leaves a request for a call that the host is about to ask about.
    pub fn request_in_dialog(&self, attempt: &Attempt) -> Result<Request> {
        let request = self.request(attempt, true)?;
        let mark = self.mark_of(attempt.session, attempt.call);
        files::replace(&mark, attempt.fingerprint().as_bytes(), None)?;
        Ok(request)
    }

    /// Takes a call that has run for a Yes, if the person was asked about it.
    pub fn note_call_has_run(&self, session: &str, call: &ToolCall) {
        let mark = self.mark_of(session, call);
        let Some(fingerprint) = files::read_optional(&mark, MAX_MARK_BYTES).logged().flatten()
        else {
            return;
        };
        fs_err::remove_file(mark).logged();
        // A dialog may stay open past the person's next message, or past an approval elsewhere.
        for state in [State::Waiting, State::Granted, State::Declined] {
            let path = self.file(&fingerprint, state);
            if let Some(request) = Request::load(&path).logged().flatten()
                && fs::rename(path, self.file_by_id(&request, State::Settled)).logged().is_some()
            {
                return self.log(request.logged(log::YES));
            }
        }
    }

    /// Ends the questions whose calls have not run, now that the person has said something else.
    pub fn close_dialogs(&self, session: &str) {
        self.decline(|request| request.is_in_dialog && request.session == session);
    }

    /// The file that holds the fingerprint of a call while its question is open.
    fn mark_of(&self, session: &str, call: &ToolCall) -> PathBuf {
        let name = sha256_hex(format!("{session}\n{}", call.id.as_ref().unwrap_or(&call.input)));
        self.folder.join(name).with_extension("asked")
    }
}
