//! Git takes ignored files for expendable. It overwrites them when a commit brings a file of the
//! same name, and deletes them with the folders that a sparse checkout leaves out.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::worktree::unsaved;
use super::{Loss, Scene, split_rebuildable};
use crate::base::files::folder_of;
use crate::effects::Incoming;
use crate::world::git::{EVERYTHING, Git, Look, literal};
use crate::world::{Repo, paths};

/// What is saved on the mere chance of being overwritten has to stay unfelt.
const MAX_PRECAUTION_FILES: usize = 100;
const MAX_PRECAUTION_BYTES: u64 = 256 << 10;
const NAMES: [&str; 4] = ["-z", "--name-only", "--no-renames", "--no-relative"];

impl Scene<'_> {
    pub(super) fn switch(&self, to: &str, is_forced: bool) -> Result<Loss> {
        let target = match self.commit(to)? {
            Some(commit) => Some(commit),
            None => self.commit(&format!("origin/{to}"))?,
        };
        let Some(target) = target else { return self.precaution() };
        let added = match self.added_by(&target, &[]) {
            Err(_) if !is_forced && self.is_partial_clone()? => return self.precaution(),
            added => added?,
        };
        let mut files = self.ignored_in_the_way(&added)?;
        if is_forced {
            files.extend(split_rebuildable(self.repo, present_files(added))?.kept);
            files.sort_unstable();
            files.dedup();
        }
        Ok(Loss { files, ..Loss::default() })
    }

    pub(super) fn receive(&self, incoming: &Incoming) -> Result<Loss> {
        match self.brought_by(incoming) {
            Ok(Some(added)) => {
                Ok(Loss { files: self.ignored_in_the_way(&added)?, ..Loss::default() })
            }
            Err(error) if !self.is_partial_clone()? => Err(error),
            Ok(None) | Err(_) => self.precaution(),
        }
    }

    /// Such a clone may lack a commit's trees until the command itself fetches them.
    fn is_partial_clone(&self) -> Result<bool> {
        Ok(self.repo.git(["config", "--get-regexp", r"^remote\..*\.promisor$"]).answer()?.is_some())
    }

    /// The paths that it adds. `None` if its commits are not here yet.
    fn brought_by(&self, incoming: &Incoming) -> Result<Option<Vec<PathBuf>>> {
        let added = match incoming {
            Incoming::Unforeseen => return Ok(None),
            Incoming::Tree(revision) => {
                let Some(commit) = self.commit(revision)? else { return Ok(None) };
                self.added_by(&commit, &[])?
            }
            Incoming::Merge(revision) => {
                let Some(commit) = self.commit_or_upstream(revision.as_deref())? else {
                    return Ok(None);
                };
                let base = self.merge_base(&commit)?;
                self.added_between(base, &commit, &[])?
            }
            Incoming::Rebase(revision) => {
                let Some(commit) = self.commit_or_upstream(revision.as_deref())? else {
                    return Ok(None);
                };
                let mut added = self.added_by(&commit, &[])?;
                if self.commit("HEAD")?.is_some() {
                    added.extend(self.touched_by(&format!("{commit}..HEAD"), "A")?);
                }
                added
            }
            Incoming::Pick(range) | Incoming::Revert(range) => {
                for end in range.split("..").filter(|end| !end.is_empty()) {
                    if self.commit(end)?.is_none() {
                        return Ok(None);
                    }
                }
                self.touched_by(
                    range,
                    if matches!(incoming, Incoming::Pick(_)) { "A" } else { "D" },
                )?
            }
        };
        Ok(Some(added))
    }

    /// Saves the small ignored files, without a question, where nobody can say what will arrive.
    fn precaution(&self) -> Result<Loss> {
        let is_small = |path: &PathBuf| {
            path.symlink_metadata()
                .is_ok_and(|file| file.is_file() && file.len() <= MAX_PRECAUTION_BYTES)
        };
        let at_risk =
            self.ignored()?.into_iter().filter(is_small).take(MAX_PRECAUTION_FILES).collect();
        Ok(Loss { at_risk, ..Loss::default() })
    }

    /// In cone mode, git removes each tracked folder that is neither above nor below one of `kept`.
    pub(super) fn narrow(&self, kept: &[String], keeps_present: bool) -> Result<Loss> {
        let root = &self.repo.root;
        let mut cone: Vec<PathBuf> =
            kept.iter().map(|folder| paths::normalized(&self.dir.join(folder))).collect();
        if keeps_present && self.site.settings()?.is_on("core.sparsecheckout")? {
            let present = self.repo.git(["sparse-checkout", "list"]).line()?;
            cone.extend(present.lines().map(|folder| root.join(folder)));
        }
        let is_left_out = |folder: &&Path| {
            !cone.iter().any(|kept| kept.starts_with(folder) || folder.starts_with(kept))
        };
        let mut files = Vec::new();
        let mut folders = Vec::new();
        for path in self.ignored()? {
            let above = folder_of(&path).ancestors().take_while(|folder| folder != root);
            if let Some(outermost) = above.filter(is_left_out).last() {
                folders.push(outermost.to_owned());
                files.push(path);
            }
        }
        if !files.is_empty() {
            let pathspecs = literal(folders.iter().map(PathBuf::as_path));
            let tracked =
                self.in_checkout(self.repo.git(["ls-files", "-z", "--"]).args(pathspecs))?;
            folders.dedup();
            folders.retain(|folder| tracked.iter().any(|file| file.starts_with(folder)));
            files.retain(|file| folders.iter().any(|folder| file.starts_with(folder)));
        }
        Ok(Loss { files, ..Loss::default() })
    }

    /// The ignored files and folders that nothing could make again.
    fn ignored(&self) -> Result<Vec<PathBuf>> {
        let present =
            unsaved(self.repo, &self.repo.root, Look::EachUntrackedAndIgnored, EVERYTHING)?;
        self.repo.ignored(&present)
    }

    /// The files here that `HEAD` lacks and `revision` has.
    pub(super) fn overwritten_by(
        &self,
        revision: &str,
        pathspecs: &[String],
    ) -> Result<Vec<PathBuf>> {
        let Some(object) = self.repo.lookup(revision)? else { return Ok(Vec::new()) };
        Ok(present_files(self.added_by(&object, pathspecs)?))
    }

    fn ignored_in_the_way(&self, added: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut obstacles: Vec<PathBuf> =
            added.iter().filter_map(|path| obstacle(&self.repo.root, path)).collect();
        obstacles.sort_unstable();
        obstacles.dedup();
        Ok(split_rebuildable(self.repo, self.repo.ignored(&obstacles)?)?.kept)
    }

    pub(super) fn commit(&self, revision: &str) -> Result<Option<String>> {
        let revision = if revision == "-" { "@{-1}" } else { revision };
        Ok(self.repo.lookup(&format!("{revision}^{{commit}}"))?.map(String::from))
    }

    fn commit_or_upstream(&self, revision: Option<&str>) -> Result<Option<String>> {
        if let Some(revision) = revision {
            return self.commit(revision);
        }
        let Some(branch) = self.repo.current_branch()? else { return Ok(None) };
        let upstream = self
            .repo
            .git(["for-each-ref", "--format=%(upstream)", &format!("refs/heads/{branch}")])
            .line()?;
        if upstream.is_empty() { Ok(None) } else { self.commit(&upstream) }
    }

    fn merge_base(&self, commit: &str) -> Result<Option<String>> {
        let Some(head) = self.commit("HEAD")? else { return Ok(None) };
        self.repo.git(["merge-base", &head, commit]).answer_line()
    }

    fn added_by(&self, object: &str, pathspecs: &[String]) -> Result<Vec<PathBuf>> {
        self.added_between(self.commit("HEAD")?, object, pathspecs)
    }

    /// With no base, every file is new.
    fn added_between(
        &self,
        base: Option<String>,
        object: &str,
        pathspecs: &[String],
    ) -> Result<Vec<PathBuf>> {
        let base = match base {
            Some(base) => base,
            None => self.repo.git(["hash-object", "-t", "tree", "--stdin"]).line()?,
        };
        let diff = Git::new(self.dir, ["diff", "--diff-filter=A"]).args(NAMES);
        self.in_checkout(diff.args([&base, object, "--"]).args(pathspecs))
    }

    /// The paths that a commit or a range of commits changes in the way that git calls `status`.
    fn touched_by(&self, range: &str, status: &str) -> Result<Vec<PathBuf>> {
        let log =
            self.repo.git(["log", "--no-walk", "--format=", &format!("--diff-filter={status}")]);
        let range = if range == "-" { "@{-1}" } else { range };
        self.in_checkout(log.args(NAMES).args(["--end-of-options", range, "--"]))
    }

    fn in_checkout(&self, listing: Git) -> Result<Vec<PathBuf>> {
        Ok(listing.paths()?.iter().map(|path| self.repo.root.join(path)).collect())
    }
}

fn present_files(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.retain(|path| path.is_symlink() || path.is_file());
    paths
}

/// What has to go for a file to be written: whatever has its name, or a file in a folder's place.
fn obstacle(root: &Path, file: &Path) -> Option<PathBuf> {
    let mut path = root.to_owned();
    for part in file.strip_prefix(root).ok()? {
        path.push(part);
        if !path.symlink_metadata().ok()?.is_dir() {
            break;
        }
        if Repo::at(&path).is_some() {
            return None;
        }
    }
    Some(path)
}
