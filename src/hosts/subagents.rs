//! What a host's own files say about a subagent: which call started it, and what it has cost.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use memchr::memmem;
use serde_json::Value;

use super::{CLAUDE, Host};
use crate::base::files;

const MAX_HEADER_BYTES: u64 = 1 << 20;

/// Codex names a subagent with lower-case letters, digits and underscores. Two underscores part a name's fields.
pub fn spelled_for_codex(id: &str) -> String {
    let words = id.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_ascii_lowercase()
}

/// `serial` is there because Codex wants a new name for every subagent.
pub fn codex_name(feature: &str, subject: &str, serial: &str) -> String {
    format!("{}__{}__{serial}", spelled_for_codex(feature), spelled_for_codex(subject))
}

/// The feature and the subject of such a name, as they are spelled there.
pub fn fields_of_codex_name(name: &str) -> (Option<&str>, Option<&str>) {
    let mut fields = name.split("__");
    (fields.next(), fields.next())
}

/// The transcript that `dispatch_key` needs once a subagent has ended. Claude Code keeps the link beside the parent's.
pub fn link_at_stop<'p>(
    host: &Host,
    parents: Option<&'p Path>,
    own: Option<&'p Path>,
) -> Option<&'p Path> {
    if *host == CLAUDE { parents } else { own }
}

/// The `key` of the dispatch that started `agent`. Claude Code writes it down only after SubagentStart.
pub fn dispatch_key(host: &Host, transcript: &Path, agent: &str) -> Option<String> {
    if *host == CLAUDE {
        let card = transcript.with_extension("").join(format!("subagents/agent-{agent}.meta.json"));
        let card: Value =
            serde_json::from_slice(&files::read_bounded(&card, MAX_HEADER_BYTES).ok()?).ok()?;
        return card["toolUseId"].as_str().map(str::to_owned);
    }
    let header = BufReader::new(files::open(transcript).ok()?.take(MAX_HEADER_BYTES))
        .lines()
        .next()?
        .ok()?;
    let header = &serde_json::from_str::<Value>(&header).ok()?["payload"];
    header["agent_path"]
        .as_str()
        .filter(|_| header["id"] == agent)?
        .rsplit('/')
        .next()
        .map(str::to_owned)
}

/// Input and output over all of a transcript's requests. The hosts' own summaries count only the last one.
pub fn tokens_spent(transcript: &Path) -> u64 {
    let lines = files::open(transcript)
        .into_iter()
        .flat_map(|file| BufReader::new(file).split(b'\n'))
        .map_while(Result::ok);
    let (mut by_message, mut running_total) = (HashMap::new(), 0);
    for line in lines.filter(|line| memmem::find(line, b"usage\"").is_some()) {
        let line: Value = serde_json::from_slice(&line).unwrap_or_default();
        // Claude Code repeats a message's usage for each of its parts. Codex keeps a total.
        if let Some(id) = line["message"]["id"].as_str() {
            by_message.insert(id.to_owned(), tokens_in(&line["message"]["usage"]));
        }
        running_total = running_total.max(tokens_in(&line["payload"]["info"]["total_token_usage"]));
    }
    by_message.into_values().fold(running_total, u64::saturating_add)
}

/// Either host's usage record. What was read back from the prompt cache was counted when it was first sent.
pub fn tokens_in(usage: &Value) -> u64 {
    let count = |key: &str| usage[key].as_u64().unwrap_or(0);
    let sent = ["input_tokens", "cache_creation_input_tokens", "output_tokens"].map(count);
    sent.into_iter().fold(0, u64::saturating_add).saturating_sub(count("cached_input_tokens"))
}
