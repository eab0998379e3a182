//! Processes as Linux describes them in `/proc`.

use std::path::Path;

use super::description::Description;
use crate::base::files;

/// Where these stand in `/proc/<id>/stat`, counted from the field after the name.
const PARENT_FIELD: usize = 1;
const START_FIELD: usize = 19;

/// `None` if there is no such process.
pub(super) fn describe(id: u32) -> Option<Description> {
    let stat = std::fs::read(format!("/proc/{id}/stat")).ok()?;
    // The kernel cuts a long name off, even in the middle of a character.
    let stat = String::from_utf8_lossy(&stat);
    let (_, after_id) = stat.split_once('(')?;
    let (name, fields) = after_id.rsplit_once(')')?;
    let fields: Vec<&str> = fields.split_whitespace().collect();
    Some(Description {
        id,
        parent: fields.get(PARENT_FIELD)?.parse().ok()?,
        started: fields.get(START_FIELD)?.to_string(),
        name: name.to_owned(),
    })
}

/// The words with which a process was started.
pub(super) fn arguments(id: u32) -> Option<Vec<Vec<u8>>> {
    let line = std::fs::read(format!("/proc/{id}/cmdline")).ok()?;
    Some(line.strip_suffix(&[0])?.split(|byte| *byte == 0).map(Vec::from).collect())
}

/// The id of every process.
pub(super) fn all_ids() -> Vec<u32> {
    let entries = files::entries(Path::new("/proc"));
    entries.filter_map(|entry| files::name_of(&entry).parse().ok()).collect()
}

/// Names the set of processes among which this one's ids have their meaning.
pub(super) fn namespace() -> String {
    std::fs::read_link("/proc/self/ns/pid").unwrap_or_default().to_string_lossy().into_owned()
}
