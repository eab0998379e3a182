//! Checks a message's claims against the repository before it is sent.

use std::path::Path;

use serde::Serialize;

use crate::base::diagnostics::Logged;
use crate::base::text::listed;
use crate::world::Repo;
use crate::world::git::{EVERYTHING, Look};

/// A name without a folder counts as a file only with one of these endings: `config.load` is code.
const ENDINGS: &str = "rs go py js jsx ts tsx rb java kt c h cpp cs php swift sh md txt json \
                       toml yaml yml css html sql lock";
const CLEAN_CLAIMS: [&str; 7] = [
    "tree is clean",
    "tree clean",
    "clean tree",
    "clean working tree",
    "status is clean",
    "no uncommitted changes",
    "nothing to commit",
];
const MAX_CHECKS: usize = 32;

/// What a message can claim about the repository.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum ClaimKind {
    CommitExists,
    FileExists,
    GitStatusMatches,
}

/// A checked claim is something that a message says, and whether the repository bears it out.
#[derive(Serialize)]
pub struct CheckedClaim {
    #[serde(rename = "check")]
    kind: ClaimKind,
    pub subject: String,
    /// Also true where it could not be observed, so that a failure of git holds nothing up.
    pub holds: bool,
}

impl CheckedClaim {
    /// What is wrong, for a claim that does not hold.
    pub fn failure(&self) -> String {
        match self.kind {
            ClaimKind::CommitExists => format!("there is no commit {}", self.subject),
            ClaimKind::FileExists => format!("there is no file {}", self.subject),
            ClaimKind::GitStatusMatches => "the working tree is not clean".to_owned(),
        }
    }
}

/// Checks the commits and files that a text names, and its word that the tree is clean.
pub fn verify(text: &str, repo: &Repo) -> Vec<CheckedClaim> {
    let mut claims: Vec<CheckedClaim> = text
        .split(|c: char| c.is_whitespace() || "`\"'(),;<>".contains(c))
        .filter_map(|word| check_word(word.trim_end_matches(['.', ':', '!', '?']), repo))
        .take(MAX_CHECKS)
        .collect();
    claims.extend(check_clean_tree(text, repo));
    claims
}

fn check_word(word: &str, repo: &Repo) -> Option<CheckedClaim> {
    if is_commit(word) {
        return Some(CheckedClaim {
            kind: ClaimKind::CommitExists,
            subject: word.to_owned(),
            holds: repo.resolve(&format!("{word}^{{commit}}")).is_some(),
        });
    }
    // `src/a.rs:12` names a line.
    let path = word.split(':').next()?.trim_start_matches("./");
    if word.contains("://") || !is_file(path) {
        return None;
    }
    Some(CheckedClaim {
        kind: ClaimKind::FileExists,
        subject: path.to_owned(),
        holds: may_have_file(repo, path),
    })
}

fn check_clean_tree(text: &str, repo: &Repo) -> Option<CheckedClaim> {
    let lower = text.to_lowercase();
    let claim = CLEAN_CLAIMS.into_iter().find(|claim| lower.contains(claim))?;
    let changes = repo.changes(&repo.root, Look::Untracked, EVERYTHING).logged();
    Some(CheckedClaim {
        kind: ClaimKind::GitStatusMatches,
        subject: claim.to_owned(),
        holds: changes.is_none_or(|changes| changes.is_empty()),
    })
}

/// A plain number is not a commit, and neither is a word such as "defaced".
fn is_commit(word: &str) -> bool {
    (7..=40).contains(&word.len())
        && word.chars().all(|c| c.is_ascii_hexdigit())
        && word.contains(char::is_alphabetic)
        && word.contains(char::is_numeric)
}

fn is_file(word: &str) -> bool {
    let Some(ending) = Path::new(word).extension().and_then(|ending| ending.to_str()) else {
        return false;
    };
    let is_in_repo = !word.starts_with(['/', '~', '$'])
        && !word.contains("..")
        && !word.contains(['*', '{', '@']);
    let is_framework =
        ending == "js" && !word.contains('/') && word.starts_with(char::is_uppercase);
    is_in_repo
        && !is_framework
        && (listed(ENDINGS, ending)
            || (word.contains('/') && ending.chars().all(char::is_alphabetic)))
}

/// People shorten paths from the left, so the file may lie in any folder.
fn may_have_file(repo: &Repo, path: &str) -> bool {
    if repo.root.join(path).exists() {
        return true;
    }
    let found = repo.files(&[path, &format!("*/{path}")]).logged();
    found.is_none_or(|files| !files.is_empty())
}
