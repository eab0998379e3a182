//! What `harness undo` says. The command prints it, and a hook passes it on to a sandboxed agent.

use std::fmt::{self, Display, Formatter};
use std::path::Path;

use serde::Serialize;

use super::history::{History, is_loss};
use crate::base::id::SessionId;
use crate::base::text::{counted, first_few, one_line};
use crate::base::time;
use crate::effects::loss::LostRef;
use crate::guard::undo::change::{Author, Change, Content, Occurrence};

const MAX_COMMAND_BYTES: usize = 400;
/// As much of a session's id as `harness status` shows.
const SESSION_CHARS: usize = 13;
const MAX_LINE_BYTES: usize = 4096;
/// How many calls, files left or failures get a line or a word of their own.
const MAX_SHOWN: usize = 20;

/// An answer is the result of one request.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Answer {
    Timeline(Vec<Row>),
    Report(Report),
}

/// A row is one line of the timeline.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Row {
    Entry(Entry),
    Damaged { error: String },
}

/// An entry is an occurrence as it is shown.
#[derive(Serialize)]
pub struct Entry {
    pub id: String,
    pub time: u64,
    pub session: Option<SessionId>,
    pub command: String,
    pub worktree: String,
    /// The files that it lost, relative to the worktree.
    pub files: Vec<String>,
    pub refs: Vec<LostRef>,
    pub is_taken_back: bool,
    /// The lines that are printed below it.
    #[serde(skip)]
    pub details: Vec<String>,
}

/// A report is what an undo did, or would do. Its paths can be typed where the command ran.
#[derive(Default, Serialize)]
pub struct Report {
    pub is_dry_run: bool,
    pub taken_back: Vec<Entry>,
    pub files: Vec<String>,
    pub removed: Vec<String>,
    /// The empty or private folders that it made, closed or removed.
    pub folders: Vec<String>,
    pub refs: Vec<String>,
    pub left: Vec<Left>,
    pub failed: Vec<Failure>,
    /// The ids that take this undo back, one for each checkout that it changed.
    pub replaced: Vec<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub diff: String,
}

/// A file that holds newer work, with the id that restores it all the same.
#[derive(Serialize)]
pub struct Left {
    pub path: String,
    pub id: String,
}

/// Something that could not be brought back.
#[derive(Serialize)]
pub struct Failure {
    pub subject: String,
    pub reason: String,
}

impl Answer {
    /// Whether nothing failed.
    pub fn is_well(&self) -> bool {
        !matches!(self, Self::Report(report) if !report.failed.is_empty())
    }
}

impl Entry {
    /// The entry for an occurrence of the checkout `worktree`, with its first few losses.
    pub fn new(occurrence: &Occurrence, history: &History, worktree: &Path) -> Self {
        let (session, command) = match &occurrence.author {
            Author::Call { session, command, .. } => (Some(session.clone()), command.clone()),
            Author::Undo { session, of } => {
                (session.clone(), format!("harness undo {}", of.join(" ")))
            }
            Author::Unknown => (None, "(a change between calls)".to_owned()),
        };
        let lost = occurrence.changes.iter().filter(|change| is_loss(change));
        let files: Vec<String> = lost.map(name_of).collect();
        let refs = occurrence.refs.as_ref().map(|saved| saved.refs.clone()).unwrap_or_default();
        let losses = files.iter().cloned().chain(refs.iter().map(describe_ref));
        Self {
            id: occurrence.id.clone(),
            time: occurrence.time,
            session: session.filter(|session| !session.is_empty()),
            command,
            worktree: worktree.to_string_lossy().into_owned(),
            details: vec![first_few(losses)],
            files,
            refs,
            is_taken_back: history.is_taken_back(occurrence),
        }
    }

    /// Gives each file that the occurrence changed a line of its own.
    pub fn in_full(mut self, occurrence: &Occurrence) -> Self {
        let files = occurrence.changes.iter().map(describe_change);
        self.details = files.chain(self.refs.iter().map(describe_ref)).collect();
        self
    }

    fn heading(&self) -> String {
        let mut heading = format!("{}  {} ago", self.id, time::brief(time::age(self.time)));
        if let Some(session) = &self.session {
            heading += &format!("  {:.SESSION_CHARS$}", one_line(session, MAX_LINE_BYTES));
        }
        heading + "  " + &one_line(&self.command, MAX_COMMAND_BYTES)
    }
}

fn name_of(change: &Change) -> String {
    change.path.to_path().to_string_lossy().into_owned()
}

fn describe_change(change: &Change) -> String {
    let verb = match (&change.before, &change.after) {
        (None, _) => "created",
        (_, None) => "removed",
        _ => "changed",
    };
    let is_saved = change.before.as_ref().is_none_or(|before| before.content != Content::NotSaved);
    format!("{verb}  {}{}", name_of(change), if is_saved { "" } else { " (not saved)" })
}

fn describe_ref(lost: &LostRef) -> String {
    format!("{} ({:.8})", lost.name, lost.commit)
}

impl Display for Answer {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Report(report) => report.fmt(f),
            Self::Timeline(rows) if rows.is_empty() => writeln!(f, "Nothing has been lost here."),
            Self::Timeline(rows) => rows.iter().try_for_each(|row| row.fmt(f)),
        }
    }
}

impl Display for Row {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let entry = match self {
            Self::Entry(entry) => entry,
            Self::Damaged { error } => {
                return writeln!(f, "damaged: {}", one_line(error, MAX_LINE_BYTES));
            }
        };
        let state = if entry.is_taken_back { "  (taken back)" } else { "" };
        writeln!(f, "{}{state}", entry.heading())?;
        for line in &entry.details {
            writeln!(f, "        {}", one_line(line, MAX_LINE_BYTES))?;
        }
        Ok(())
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for entry in self.taken_back.iter().take(MAX_SHOWN) {
            writeln!(f, "{}", entry.heading())?;
        }
        write_rest(f, self.taken_back.len())?;
        let restored = self.verb("Restored", "Would restore");
        write_files(f, restored, &self.files)?;
        write_files(f, self.verb("Removed", "Would remove"), &self.removed)?;
        if self.files.is_empty() && self.removed.is_empty() && !self.folders.is_empty() {
            writeln!(f, "{restored} only folders: {}", first_few(&self.folders))?;
        }
        for subject in &self.refs {
            writeln!(f, "{restored} {}", one_line(subject, MAX_COMMAND_BYTES))?;
        }
        self.write_left(f)?;
        for Failure { subject, reason } in self.failed.iter().take(MAX_SHOWN) {
            let line = one_line(&format!("{subject}: {reason}"), MAX_LINE_BYTES);
            writeln!(f, "Cannot restore {line}")?;
        }
        write_rest(f, self.failed.len())?;
        if self.is_empty() {
            writeln!(f, "Everything is already in place. `harness undo --list` shows more.")?;
        }
        for id in &self.replaced {
            writeln!(f, "What that replaced is saved: harness undo {id}")?;
        }
        write!(f, "{}", self.diff)
    }
}

impl Report {
    /// Whether there was nothing to do, to leave or to fail at.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
            && self.removed.is_empty()
            && self.folders.is_empty()
            && self.refs.is_empty()
            && self.left.is_empty()
            && self.failed.is_empty()
    }

    fn verb(&self, done: &'static str, planned: &'static str) -> &'static str {
        if self.is_dry_run { planned } else { done }
    }

    fn write_left(&self, f: &mut Formatter) -> fmt::Result {
        if self.left.is_empty() {
            return Ok(());
        }
        let verb = self.verb("Left", "Would leave");
        let count = counted(self.left.len(), "file");
        writeln!(f, "{verb} {count} with newer work. To replace that too, name the file:")?;
        for Left { path, id } in self.left.iter().take(MAX_SHOWN) {
            let command = shell_words::join(["harness", "undo", id, path]);
            writeln!(f, "  {}", one_line(&command, MAX_LINE_BYTES))?;
        }
        write_rest(f, self.left.len())
    }
}

fn write_files(f: &mut Formatter, verb: &str, files: &[String]) -> fmt::Result {
    if files.is_empty() {
        return Ok(());
    }
    writeln!(f, "{verb} {}: {}", counted(files.len(), "file"), first_few(files))
}

fn write_rest(f: &mut Formatter, count: usize) -> fmt::Result {
    if count <= MAX_SHOWN {
        return Ok(());
    }
    writeln!(f, "  and {} more, which `--json` lists", count - MAX_SHOWN)
}
