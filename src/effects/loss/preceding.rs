//! How the preceding steps of a command change what a later one loses.

use std::path::PathBuf;

use anyhow::Result;

use super::git_step::{GitStep, distinct, unsaved};
use super::types::Loss;
use crate::effects::{Effect, Extent, Files, GitAction, GitSite, Place, Taking};

impl GitStep<'_> {
    /// What the preceding steps do to this repository with git.
    pub fn preceding_actions(&self) -> impl Iterator<Item = (&GitSite, &GitAction)> {
        self.preceding.iter().filter_map(|step| match &step.effect {
            Effect::Git(site, action) if self.is_same_repo(site) => Some((site, action)),
            _ => None,
        })
    }

    fn is_same_repo(&self, site: &GitSite) -> bool {
        site.repo.as_ref() == Some(self.repo)
    }

    /// Whether a preceding step adds, commits, stashes or unstages, as `wanted` says.
    pub fn follows(&self, wanted: Taking) -> bool {
        self.preceding_actions()
            .any(|(_, action)| matches!(action, GitAction::Take { verb, .. } if *verb == wanted))
    }

    /// The untracked files that preceding steps stage or stash. From then on they go with the index
    /// or the stash.
    pub fn untracked_taken_before(&self) -> Result<Vec<PathBuf>> {
        let mut taken = Vec::new();
        for (site, action) in self.preceding_actions() {
            if let GitAction::Take { verb: Taking::Add | Taking::Stash, pathspecs, files } = action
                && *files >= Files::Untracked
                && let Some(dir) = &site.dir
            {
                taken.extend(unsaved(self.repo, dir, files.look(), pathspecs)?);
            }
        }
        Ok(taken)
    }

    /// The loss of `files`, which are of `kind`, once the preceding steps have written more and
    /// have put some out of harm's way.
    pub fn after_preceding_steps(&self, files: Vec<PathBuf>, kind: Files) -> Loss {
        let mut loss = Loss::of_files(distinct(files));
        let mut staged = Files::Staged;
        for step in self.preceding {
            match &step.effect {
                Effect::File(access, place) if access.writes() => self.add_write(&mut loss, place),
                Effect::Git(site, GitAction::Dirty) if self.is_same_repo(site) => {
                    loss.files.append(&mut loss.at_risk);
                    loss.follows_unknown_changes = true;
                }
                Effect::Git(site, GitAction::Take { verb, pathspecs, files })
                    if self.covers_checkout(site, pathspecs) =>
                {
                    let reach = staged.max(*files);
                    match verb {
                        Taking::Add => staged = reach,
                        Taking::Stash | Taking::Commit if reach >= kind => loss = put_away(loss),
                        _ => {}
                    }
                }
                _ => {}
            }
        }
        loss
    }

    fn add_write(&self, loss: &mut Loss, place: &Place) {
        if !place.path.starts_with(&self.repo.root) {
            return;
        }
        if place.extent != Extent::Exact {
            loss.follows_unknown_changes = true;
        } else if !loss.written_first.contains(&place.path) {
            loss.written_first.push(place.path.clone());
        }
    }

    /// Whether a step at `site` with these pathspecs reaches the whole of this checkout.
    fn covers_checkout(&self, site: &GitSite, pathspecs: &[String]) -> bool {
        let is_at_top = site.dir.as_ref() == Some(&self.repo.root);
        self.is_same_repo(site) && (pathspecs.is_empty() || (pathspecs == ["."] && is_at_top))
    }
}

/// A commit or a stash leaves nothing to ask about. It may fail, so the files are still saved.
fn put_away(loss: Loss) -> Loss {
    Loss { at_risk: [loss.files, loss.at_risk].concat(), ..Loss::default() }
}
