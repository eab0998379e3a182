//! `specs/<feature>/`: which of its files are documents that people and agents write, and which are the engine's record.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::base::files::{self, folder_of, name_of};
use crate::base::pattern::any_wildcard;
use crate::base::text::sha256_hex;
use crate::features::plan;
use crate::world::paths;

pub const SPECS: &str = "specs";
pub const DISCOVERY: &str = "discovery.md";
pub const CONTEXT_PACK: &str = "context-pack.md";
pub const PLAN: &str = "plan.md";
pub const GRAPH: &str = "task-graph.json";
pub const CONTRACTS: &str = "contracts";
pub const DECISIONS: &str = "decisions.md";
/// Where a project that keeps such a file gets its decisions instead.
pub const PROJECT_DECISIONS: &str = ".claude/memory/decisions.md";

pub const MANIFEST: &str = "manifest.json";
pub const EVENTS: &str = "events.jsonl";
pub const STATE: &str = "state.json";
pub const APPROVALS: &str = "approvals.json";
pub const DIVERGENCE: &str = "divergence.json";
pub const VERSION: &str = "version.json";
pub const HISTORY: &str = "history.json";
pub const DEPENDENCIES: &str = "dependencies.json";
pub const BASELINE: &str = "dependencies.baseline.json";
/// The hash of every other file of a finished feature.
pub const INDEX: &str = "evidence.json";

const RECORDS: [&str; 12] = [
    MANIFEST,
    EVENTS,
    STATE,
    APPROVALS,
    DIVERGENCE,
    VERSION,
    HISTORY,
    DEPENDENCIES,
    BASELINE,
    INDEX,
    CONTEXT_PACK,
    DECISIONS,
];
const NUMBERED_RECORDS: &str = "review.*.json revision-*.json revision-*.jsonl";

pub fn review_file(task: &str, number: u32) -> String {
    format!("review.{task}.{number}.json")
}

pub struct Folder<'a> {
    pub root: &'a Path,
    pub name: &'a str,
}

impl Folder<'_> {
    /// From the top of the checkout.
    pub fn shown(&self, file: &str) -> String {
        format!("{SPECS}/{}/{file}", self.name)
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.root.join(self.shown(file))
    }

    /// The rest of a path from the checkout's top that lies in this folder. A disk may ignore letter case.
    pub fn within<'p>(&self, path: &'p Path) -> Option<&'p str> {
        let (start, rest) = path.to_str()?.split_at_checked(SPECS.len() + self.name.len() + 2)?;
        start.eq_ignore_ascii_case(&self.shown("")).then_some(rest)
    }

    pub fn is_record(&self, path: &Path) -> bool {
        self.within(path)
            .map(str::to_lowercase)
            .is_some_and(|file| RECORDS.contains(&&*file) || any_wildcard(NUMBERED_RECORDS, &file))
    }

    /// Whether the engine writes it or an approval binds it. Anything else in the folder needs a review like other files.
    pub fn holds(&self, path: &Path) -> bool {
        let is_document = |file: &str| {
            [DISCOVERY, PLAN, GRAPH].contains(&file)
                || (Path::new(file).starts_with(CONTRACTS) && !file.contains("/."))
        };
        self.is_record(path) || self.within(path).is_some_and(is_document)
    }

    pub fn read(&self, file: &str) -> Result<Option<String>> {
        files::if_present(files::read_text(&self.path(file), plan::MAX_BYTES))
            .with_context(|| format!("cannot read {}", self.shown(file)))
    }

    pub fn write(&self, file: &str, text: &str) -> Result<()> {
        write_in(self.root, &self.path(file), text)
    }

    /// Every file at or below `entry`, by its name in the folder. Hidden files and links to folders are left out.
    pub fn files_in(&self, entry: &str) -> Vec<String> {
        let path = self.path(entry);
        if !paths::is_folder(&path) {
            return path.is_file().then(|| entry.to_owned()).into_iter().collect();
        }
        let mut names: Vec<String> =
            files::entries(&path).map(|inner| name_of(&inner).to_owned()).collect();
        names.retain(|name| !name.is_empty() && !name.starts_with('.'));
        names.sort_unstable();
        names
            .iter()
            .flat_map(|name| self.files_in(format!("{entry}/{name}").trim_start_matches('/')))
            .collect()
    }

    pub fn hash(&self, file: &str) -> Result<String> {
        files::read_bounded(&self.path(file), plan::MAX_BYTES)
            .map(|bytes| document_hash(&bytes))
            .with_context(|| format!("cannot read {}", self.shown(file)))
    }

    /// Of all that an approval binds.
    pub fn hashes(&self) -> Result<BTreeMap<String, String>> {
        let documents =
            [DISCOVERY, PLAN, GRAPH, CONTRACTS].into_iter().flat_map(|entry| self.files_in(entry));
        documents.map(|file| Ok((file.clone(), self.hash(&file)?))).collect()
    }
}

/// Git may check a document out with either kind of line end.
pub fn document_hash(bytes: &[u8]) -> String {
    match memchr::memchr(b'\r', bytes).and_then(|_| str::from_utf8(bytes).ok()) {
        Some(text) => sha256_hex(text.replace("\r\n", "\n")),
        None => sha256_hex(bytes),
    }
}

/// Hooks run outside any sandbox, so a link must not lead their writes out of the checkout.
pub fn write_in(root: &Path, path: &Path, text: &str) -> Result<()> {
    ensure!(
        paths::real(folder_of(path)).starts_with(root),
        "{} leads out of the checkout",
        folder_of(path).display()
    );
    if files::read_bounded(path, text.len() as u64).is_ok_and(|present| present == text.as_bytes())
    {
        return Ok(());
    }
    files::write_keeping_mode(path, text, 0o644)
}
