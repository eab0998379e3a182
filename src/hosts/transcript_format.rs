//! How a host's file describes its session files.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::event::ToolCall;

/// No more than this is read of a file to learn which call started a subagent.
pub const MAX_HEADER_BYTES: u64 = 1 << 20;

/// A host writes each session to a file, with one JSON object to a line.
pub struct TranscriptFormat {
    /// The folders that hold such files, from the user's folder.
    pub folders: &'static [&'static str],
    /// A line without one of these says nothing of calls or folders, and is not parsed.
    pub signs: &'static [&'static str],
    pub read_line: fn(&[u8]) -> serde_json::Result<Line>,
    /// The tokens that a line accounts for.
    pub usage: fn(&Value) -> Option<Usage>,
    /// Whether the link from a subagent to its dispatch is found from the parent's transcript.
    pub links_from_parent: bool,
    /// Finds that link, given the transcript and the subagent's id.
    pub dispatch_key: fn(&Path, &str) -> Option<String>,
}

/// One line of a transcript may give the session's folder, and some calls.
#[derive(Default)]
pub struct Line {
    pub cwd: Option<PathBuf>,
    pub calls: Vec<RecordedCall>,
}

/// A transcript records a call in one of these ways.
pub enum RecordedCall {
    /// The model asked for a tool, with this JSON as its input.
    Tool { name: String, input: String },
    /// The model asked for something that the host's own file has already made sense of.
    Decoded { call: Box<ToolCall>, folder: Option<PathBuf> },
    /// A command has run. The request for it may have been recorded as well.
    Ran { command: String, folder: Option<PathBuf> },
}

/// A count of tokens. Of several with the same `subject`, only the largest counts.
pub struct Usage {
    pub subject: String,
    pub tokens: u64,
}
