//! The tool calls in the hosts' session files.

use std::collections::VecDeque;
use std::path::PathBuf;

use memchr::memmem::Finder;

use super::event::{Action, ToolCall};
use super::host::Host;
use super::transcript_format::{Line, RecordedCall, TranscriptFormat};
use super::{ALL, tools};
use crate::base::diagnostics::Logged;
use crate::world::{Environment, Whereabouts};

/// How many requests are remembered while the record of their run may still come.
const MAX_REQUESTED: usize = 64;

/// A call that a session once made.
pub struct PastCall {
    pub host: &'static Host,
    pub whereabouts: Whereabouts,
    pub call: ToolCall,
}

/// Each host whose transcripts can be read, with their format.
pub(super) fn formats() -> impl Iterator<Item = (&'static Host, &'static TranscriptFormat)> {
    ALL.into_iter().filter_map(|host| Some((host, host.transcripts.as_ref()?)))
}

/// The names of those hosts, as a sentence offers them.
pub fn host_names() -> String {
    formats().map(|(host, _)| host.name).collect::<Vec<_>>().join(" or ")
}

/// The folders in which hosts keep this user's transcripts.
pub fn usual_folders(env: &Environment) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for (host, format) in formats() {
        folders.extend(format.folders.iter().map(|name| host.user_folder(env).join(name)));
    }
    folders
}

/// A reader takes one transcript of any host, line by line.
pub struct Reader {
    candidates: Vec<Candidate>,
    start: Option<PathBuf>,
    cwd: PathBuf,
    /// A command may be recorded when the model asks for it and again when it has run.
    requested: VecDeque<String>,
}

/// A host that may have written the transcript.
struct Candidate {
    host: &'static Host,
    format: &'static TranscriptFormat,
    signs: Vec<Finder<'static>>,
}

impl Default for Reader {
    fn default() -> Self {
        let mut candidates = Vec::new();
        for (host, format) in formats() {
            let signs = format.signs.iter().map(Finder::new).collect();
            candidates.push(Candidate { host, format, signs });
        }
        Self { candidates, start: None, cwd: "/".into(), requested: VecDeque::new() }
    }
}

impl Reader {
    /// The calls that a line records. `None` if the line is cut off.
    pub fn calls(&mut self, line: &[u8]) -> Option<Vec<PastCall>> {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        let looks_whole = line.is_empty() || (line.starts_with(b"{") && line.ends_with(b"}"));
        if !looks_whole {
            return None;
        }
        let mut calls = Vec::new();
        for (host, read) in self.read(line)? {
            if let Some(cwd) = read.cwd {
                self.start.get_or_insert_with(|| cwd.clone());
                self.cwd = cwd;
            }
            calls.extend(read.calls.into_iter().filter_map(|call| self.past_call(host, call)));
        }
        Some(calls)
    }

    /// The line as each host whose sign it has would mean it. `None` if it is not JSON.
    fn read(&self, line: &[u8]) -> Option<Vec<(&'static Host, Line)>> {
        let mut readings = Vec::new();
        for Candidate { host, format, signs } in &self.candidates {
            if !signs.iter().any(|sign| sign.find(line).is_some()) {
                continue;
            }
            match (format.read_line)(line) {
                Ok(read) => readings.push((*host, read)),
                // It is JSON of some other shape.
                Err(error) if error.is_data() => {}
                Err(_) => return None,
            }
        }
        Some(readings)
    }

    fn past_call(&mut self, host: &'static Host, recorded: RecordedCall) -> Option<PastCall> {
        let is_request = !matches!(recorded, RecordedCall::Ran { .. });
        let (call, folder) = match recorded {
            RecordedCall::Tool { name, input } => {
                let read = tools::read_call(host, &name, &input);
                // Only the outermost message: its causes may quote the input.
                read.map_err(|error| error.to_string()).logged()?
            }
            RecordedCall::Decoded { call, folder } => (*call, folder),
            RecordedCall::Ran { command, .. } if self.was_requested(&command) => return None,
            RecordedCall::Ran { command, folder } => (ToolCall::shell(&command), folder),
        };
        if is_request && let Action::Shell(command) = &call.action {
            if self.requested.len() == MAX_REQUESTED {
                self.requested.pop_front();
            }
            self.requested.push_back(command.clone());
        }
        let mut cwd = self.cwd.clone();
        cwd.extend(folder);
        let started_in = self.start.iter().cloned().collect();
        let host_worktrees = host.worktree_folder;
        let whereabouts = Whereabouts { cwd, started_in, host_worktrees, transcript: None };
        Some(PastCall { host, whereabouts, call })
    }

    /// The request may have had the command as the last word of a shell's command line.
    fn was_requested(&self, command: &str) -> bool {
        let quoted = shell_words::quote(command);
        self.requested.iter().any(|requested| requested == command || requested.ends_with(&*quoted))
    }
}
