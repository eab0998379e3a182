//! Auditing a repository's features together, since a later one answers for the files that it has changed again.

use anyhow::Result;

use super::check::{Checked, check, recorded_features};
use crate::features::Folder;
use crate::features::contract::{Fault, State};
use crate::features::folder::SPECS;
use crate::world::Repo;

/// Those that are `named` must be finished, and with none named, all are checked. With `since`, only a feature whose
/// record has changed since that commit is compared with the tree.
pub fn check_all(
    repo: &Repo,
    named: &[String],
    since: Option<&str>,
    max_reworks: u64,
) -> Result<Vec<(String, Checked)>> {
    let root = &repo.root;
    let changed_since = |revision: &str| {
        repo.git([
            "diff",
            "--name-only",
            "-z",
            "--merge-base",
            "--end-of-options",
            revision,
            "--",
            SPECS,
        ])
        .paths()
    };
    let changed = since.map(changed_since).transpose()?;
    let checked = |name: String| (name.clone(), check(&Folder { root, name: &name }, max_reworks));
    let mut all: Vec<(String, Checked)> =
        recorded_features(root).into_iter().map(checked).collect();
    let passes: Vec<_> = all
        .iter()
        .map(|(name, checked)| (name.clone(), checked.passed_at.clone(), checked.reviewed.clone()))
        .collect();
    all.retain(|(name, _)| named.is_empty() || named.contains(name));
    for (name, checked) in &mut all {
        let (folder, own_time, own) =
            (Folder { root, name }, checked.passed_at.clone(), checked.reviewed.clone());
        let is_anothers = |file: &str| {
            passes.iter().any(|(other, time, files)| {
                other != name
                    && files.contains_key(file)
                    && (*time >= own_time || !own.contains_key(file))
            })
        };
        if changed
            .as_ref()
            .is_none_or(|paths| paths.iter().any(|path| folder.within(path).is_some()))
        {
            checked.against_tree(repo, since, is_anothers);
        }
        if checked.state != State::Complete && named.contains(name) {
            checked.faults.push(Fault::new(
                folder.shown(""),
                format_args!("is {}, not finished", checked.state),
            ));
        }
    }
    Ok(all)
}
