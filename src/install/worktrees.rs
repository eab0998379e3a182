//! Git gives a linked worktree none of the files that it ignores, so each gets copies of ours.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::edit::{Change, Edit};
use super::record::Installation;
use super::site::Site;
use super::tracked::Tracked;
use super::user_files::{read, write};
use crate::base::diagnostics::Logged;
use crate::base::files::folder_of;
use crate::hosts::{self, Host};
use crate::world::{Repo, paths};

/// The permissions of a copy.
const COPY_MODE: u32 = 0o644;

/// Gives the checkout of `site` the copies that it lacks, if it is a linked worktree.
pub fn furnish(site: Site) -> Result<()> {
    let Some(worktree) = site.repo.filter(|repo| repo.root != repo.main_checkout()) else {
        return Ok(());
    };
    let Some(installation) = site.installation()? else { return Ok(()) };
    for name in copied_files(&installation) {
        if let Some(copy) = place_in(worktree, name)
            && !paths::exists(&copy)
            && let Some(text) = read(&worktree.main_checkout().join(name))?
        {
            write(&copy, &text, COPY_MODE)?;
        }
    }
    Ok(())
}

/// The copies follow the main checkout from one installation to the next.
pub(super) struct Copies<'a> {
    pub before: &'a Installation,
    pub after: &'a Installation,
    /// What is about to change in the main checkout.
    pub planned: &'a [Edit],
}

impl Copies<'_> {
    /// The edits in all linked worktrees. Each has its worktree for a collection.
    pub fn edits(&self, repo: &Repo) -> Vec<Edit> {
        let names: BTreeSet<&PathBuf> =
            copied_files(self.before).chain(copied_files(self.after)).collect();
        let mut edits = Vec::new();
        for worktree in linked(repo) {
            // The worktrees of a bare repository have no main checkout to copy from.
            if worktree.root == worktree.main_checkout() {
                continue;
            }
            // A worktree that git cannot read is of no use to an agent either.
            let Some(tracked) = Tracked::in_checkout(worktree.clone()).logged() else { continue };
            for name in &names {
                if place_in(&worktree, name).is_some_and(|copy| !tracked.has(&copy)) {
                    edits.extend(self.edit(&worktree, name).logged().flatten());
                }
            }
        }
        edits
    }

    /// `None` if the copy is as it should be, or someone has changed it.
    fn edit(&self, worktree: &Repo, name: &Path) -> Result<Option<Edit>> {
        let source = worktree.main_checkout().join(name);
        let path = worktree.root.join(name);
        let current = read(&path)?;
        let source_text = read(&source)?;
        if let Some(copy) = &current
            && current != source_text
            && self.before.files.get(&source).is_none_or(|file| !file.is_as_installed(copy))
        {
            return Ok(None);
        }
        let text = match self.planned.iter().find(|edit| edit.path == source) {
            _ if !self.after.hidden.contains(name) => None,
            Some(edit) => edit.text.clone(),
            None => source_text,
        };
        Ok(Change::between(&current, &text).map(|action| Edit {
            path,
            action,
            purpose: "copy for this worktree".to_owned(),
            collection: Some(worktree.root.clone()),
            text,
            based_on: current,
            new_mode: COPY_MODE,
        }))
    }
}

/// The files that each worktree needs for itself, from the top of a checkout.
fn copied_files(installation: &Installation) -> impl Iterator<Item = &PathBuf> {
    let is_read_from_main = |name: &Path, host: &Host| {
        host.setup.has_local_hook_file && name == Path::new(host.folder).join(host.project_hooks)
    };
    let hidden = installation.hidden.iter();
    hidden.filter(move |name| !hosts::ALL.iter().any(|host| is_read_from_main(name, host)))
}

/// Where a copy goes. `None` if a link on the worktree's branch would lead it elsewhere.
fn place_in(worktree: &Repo, name: &Path) -> Option<PathBuf> {
    let path = worktree.root.join(name);
    (paths::real(&path) == path).then_some(path)
}

/// The linked worktrees of `repo`. A copy of a repository still lists the original's.
pub(super) fn linked(repo: &Repo) -> Vec<Repo> {
    let all = repo.linked_worktrees().filter_map(|root| Repo::at(&root));
    all.filter(|linked| linked.common_dir == repo.common_dir).collect()
}

/// The lines for git's `post-checkout` hook that set up a new worktree for these hosts.
pub(super) fn script(guarded: &[&Host]) -> String {
    let mut script = String::new();
    for host in guarded {
        let Some(mark) = host.worktree_mark else { continue };
        let name = host.name;
        let folder = folder_of(Path::new(mark)).display();
        script += &format!(
            "# {name} runs this repository's hooks in a linked worktree only if it has a {folder} \
             folder.\n\
             if [ -f .git ]; then mkdir -p {folder} && : > {mark}; fi\n"
        );
    }
    script
        + "# A linked worktree gets copies of the skills and roles, which git ignores.\n\
           if [ -f .git ]; then \"$HOME/.local/share/harness/bin/harness\" furnish \
           2>/dev/null || :; fi\n"
}
