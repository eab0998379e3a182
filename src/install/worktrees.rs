//! Git gives a linked worktree none of the files that it ignores, so each gets copies of ours.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::record::Installation;
use super::site::Site;
use super::user_files::{read, write};
use crate::base::files::folder_of;
use crate::hosts::{self, Host};
use crate::world::{Repo, paths};

/// The permissions of a copy.
pub(super) const COPY_MODE: u32 = 0o644;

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

/// The files that each worktree needs for itself, from the top of a checkout.
pub(super) fn copied_files(installation: &Installation) -> impl Iterator<Item = &PathBuf> {
    let is_read_from_main = |name: &Path, host: &Host| {
        host.setup.has_local_hook_file && name == Path::new(host.folder).join(host.project_hooks)
    };
    let hidden = installation.hidden.iter();
    hidden.filter(move |name| !hosts::ALL.iter().any(|host| is_read_from_main(name, host)))
}

/// Where a copy goes. `None` if a link on the worktree's branch would lead it elsewhere.
pub(super) fn place_in(worktree: &Repo, name: &Path) -> Option<PathBuf> {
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
