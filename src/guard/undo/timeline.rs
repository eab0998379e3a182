//! A checkout's timeline: one occurrence to a line, oldest first.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::change::Occurrence;
use super::checkout::Checkout;
use crate::base::files;
use crate::base::record::Record;
use crate::base::text::one_line;

/// Eviction keeps a timeline far below this.
const MAX_BYTES: u64 = 1 << 30;

/// A timeline says who changed which files of one checkout. It is written under that one's lock.
pub struct Timeline {
    path: PathBuf,
}

impl Timeline {
    /// The timeline of `checkout`.
    pub fn of(checkout: &Checkout) -> Self {
        Self { path: checkout.folder.join("timeline.jsonl") }
    }

    /// Adds an occurrence at the end.
    pub fn append(&self, occurrence: &Occurrence) -> Result<()> {
        self.append_line(occurrence.to_line()?)
            .with_context(|| format!("cannot write {}", self.path.display()))
    }

    fn append_line(&self, mut line: Vec<u8>) -> std::io::Result<()> {
        let mut file =
            files::open_private(&self.path, File::options().create(true).read(true).append(true))?;
        let mut last = [b'\n'];
        file.read_at(&mut last, file.metadata()?.len().saturating_sub(1))?;
        // A line that a kill or a full disk cut off must not spoil the next one.
        if last != [b'\n'] {
            line.insert(0, b'\n');
        }
        file.write_all(&line)
    }

    /// Oldest first. A line that cannot be read is an error of its own, and hides no other. One
    /// that was cut off while it was written is no occurrence.
    pub fn read(&self) -> Vec<Result<Occurrence>> {
        let failure = || format!("cannot read {}", self.path.display());
        let content = match files::if_present(files::read_bounded(&self.path, MAX_BYTES)) {
            Ok(content) => content.unwrap_or_default(),
            Err(error) => return vec![Err(error).with_context(failure)],
        };
        let mut occurrences = Vec::new();
        for (index, line) in content.split(|byte| *byte == b'\n').enumerate() {
            let occurrence = Occurrence::from_line(line);
            if occurrence.is_ok() || !is_cut_off(line) {
                occurrences
                    .push(occurrence.with_context(|| format!("{}, line {}", failure(), index + 1)));
            }
        }
        occurrences
    }

    /// The occurrence with this id, in any letter case.
    pub fn find(&self, id: &str) -> Result<Occurrence> {
        let mut readable = self.read().into_iter().flatten();
        readable.rfind(|occurrence| occurrence.id.eq_ignore_ascii_case(id)).with_context(|| {
            format!("there is no entry `{}`; `harness undo --list` shows them", one_line(id, 40))
        })
    }

    /// Replaces all that it holds, whole or not at all.
    pub(super) fn replace(&self, occurrences: &[Occurrence]) -> Result<()> {
        let lines = occurrences.iter().map(Record::to_line).collect::<Result<Vec<_>>>()?;
        files::replace(&self.path, &lines.concat(), None)
            .with_context(|| format!("cannot write {}", self.path.display()))
    }
}

fn is_cut_off(line: &[u8]) -> bool {
    serde_json::from_slice::<serde::de::IgnoredAny>(line).is_err_and(|error| error.is_eof())
}
