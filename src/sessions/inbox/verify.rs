//! Checks a message's claims against the repository before it is sent.

use std::path::Path;

use serde::Serialize;

use crate::base::text::listed;
use crate::world::Repo;
use crate::world::git::{EVERYTHING, Look};

/// A name without a folder counts as a file only with one of these endings; `config.load` is code.
const ENDINGS: &str = "rs go py js jsx ts tsx rb java kt c h cpp cs php swift sh md txt json toml yaml yml css html sql lock";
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

#[derive(Serialize)]
pub struct Check {
    pub check: &'static str,
    pub subject: String,
    pub holds: bool,
}

pub fn verify(text: &str, repo: &Repo) -> Vec<Check> {
    let words = text
        .split(|c: char| c.is_whitespace() || "`\"'(),;<>".contains(c))
        .map(|word| word.trim_end_matches(['.', ':', '!', '?']));
    let check = |word: &str| {
        // `src/a.rs:12` names a line.
        let path =
            word.split(':').next().filter(|_| !word.contains("://"))?.trim_start_matches("./");
        match () {
            () if is_commit(word) => Some(Check {
                check: "commit_exists",
                subject: word.to_owned(),
                holds: repo.resolve(&format!("{word}^{{commit}}")).is_some(),
            }),
            () if is_file(path) => Some(Check {
                check: "file_exists",
                subject: path.to_owned(),
                holds: has_file(repo, path),
            }),
            () => None,
        }
    };
    let mut checks: Vec<Check> = words.filter_map(check).take(MAX_CHECKS).collect();
    let lower = text.to_lowercase();
    if let Some(claim) = CLEAN_CLAIMS.into_iter().find(|claim| lower.contains(claim)) {
        // What cannot be observed holds nothing up.
        let holds = repo
            .changes(&repo.root, Look::Untracked, EVERYTHING)
            .map_or(true, |changes| changes.is_empty());
        checks.push(Check { check: "git_status_matches", subject: claim.to_owned(), holds });
    }
    checks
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

/// People shorten paths from the left.
fn has_file(repo: &Repo, path: &str) -> bool {
    let anywhere = repo.git([
        "ls-files",
        "--cached",
        "--others",
        "--exclude-standard",
        "--",
        path,
        &format!("*/{path}"),
    ]);
    repo.root.join(path).exists() || anywhere.output().map_or(true, |found| !found.is_empty())
}

impl Check {
    pub fn failure(&self) -> String {
        match self.check {
            "commit_exists" => format!("there is no commit {}", self.subject),
            "file_exists" => format!("there is no file {}", self.subject),
            _ => "the working tree is not clean".to_owned(),
        }
    }
}
