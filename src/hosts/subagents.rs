//! A subagent's name, and what a host's own files say about it: which call started it, and what
//! it has cost.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::path::Path;

use memchr::memmem;
use serde_json::Value;

use super::host::Host;
use super::transcripts;
use crate::base::diagnostics::Logged;
use crate::base::files;

/// What stands between the fields of a subagent's name.
const FIELD_SEPARATOR: &str = "__";

/// An id as a subagent's name can hold it: in lower-case letters, digits and single underscores.
pub fn spelled_as_name(id: &str) -> String {
    let words = id.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_ascii_lowercase()
}

/// The name for a subagent, where the host [wants one](Host::names_subagents). `serial` is there
/// because each needs a new name.
pub fn name_for(feature: &str, subject: &str, serial: &str) -> String {
    [&spelled_as_name(feature), &spelled_as_name(subject), serial].join(FIELD_SEPARATOR)
}

/// The feature and the subject of such a name, as they are spelled there.
pub fn fields_of_name(name: &str) -> (Option<&str>, Option<&str>) {
    let mut fields = name.split(FIELD_SEPARATOR);
    (fields.next(), fields.next())
}

/// The transcript that [`dispatch_key`] needs once a subagent has ended.
pub fn link_at_stop<'p>(
    host: &Host,
    parents: Option<&'p Path>,
    own: Option<&'p Path>,
) -> Option<&'p Path> {
    if host.transcripts.as_ref()?.links_from_parent { parents } else { own }
}

/// The key of the dispatch that started `agent`, once the host has written it down.
pub fn dispatch_key(host: &Host, transcript: &Path, agent: &str) -> Option<String> {
    (host.transcripts.as_ref()?.dispatch_key)(transcript, agent)
}

/// Input and output over all of a transcript's requests. The hosts' own summaries count only the
/// last one.
pub fn tokens_spent(transcript: &Path) -> u64 {
    let Some(file) = files::open(transcript).logged() else { return 0 };
    let mut by_subject: HashMap<String, u64> = HashMap::new();
    for line in BufReader::new(file).split(b'\n').map_while(Logged::logged) {
        if memmem::find(&line, b"usage\"").is_none() {
            continue;
        }
        let Some(line) = serde_json::from_slice::<Value>(&line).logged() else { continue };
        if let Some(usage) = transcripts::formats().find_map(|(_, format)| (format.usage)(&line)) {
            let largest = by_subject.entry(usage.subject).or_default();
            *largest = usage.tokens.max(*largest);
        }
    }
    by_subject.into_values().fold(0, u64::saturating_add)
}
