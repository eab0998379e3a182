//! The facts of a step that runs git.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::guarded::installed_files;
use crate::base::files::{self, name_of};
use crate::effects::loss::{Known, PushPlan, known};
use crate::effects::{Files, GitAction, GitSite, Push, Taking, secrets};
use crate::world::{World, Zone};

/// These facts say where a git command runs, and what it would send or take.
pub struct GitFacts {
    /// Where the repository is, if that can be worked out.
    pub zone: Option<Zone>,
    /// For a step that names a URL: whether a configured remote has it.
    pub is_configured_url: Option<Known<bool>>,
    pub push: Option<Known<PushPlan>>,
    /// The files that a stash would take away and that git does not track.
    pub stashed_untracked: Known<Vec<PathBuf>>,
    /// The secret files that the step would stage or commit.
    pub staged_secrets: Known<Vec<PathBuf>>,
    /// For a step that takes untracked files away: those that the guard needs.
    pub installed_files: Vec<PathBuf>,
}

impl GitFacts {
    /// Asks git only what the action calls for.
    pub(super) fn of(site: &GitSite, action: &GitAction, world: &World) -> Self {
        let mut facts = Self {
            zone: site.dir.as_ref().map(|dir| world.boundary.zone(&dir.join(".git"))),
            is_configured_url: None,
            push: None,
            stashed_untracked: Ok(Vec::new()),
            staged_secrets: Ok(Vec::new()),
            installed_files: Vec::new(),
        };
        if let GitAction::Push(Push { remote: Some(url), host: Some(_), .. })
        | GitAction::Fetch { url, .. } = action
        {
            facts.is_configured_url = Some(known(is_configured_url(site, url)));
        }
        match action {
            GitAction::Push(push) => facts.push = Some(known(PushPlan::of(site, push))),
            _ if facts.zone == Some(Zone::Scratch) => {}
            GitAction::Clean(_) => facts.installed_files = installed_files(world),
            GitAction::Take { verb: Taking::Stash, pathspecs, files }
                if *files >= Files::Untracked =>
            {
                facts.stashed_untracked = known(untracked(site, *files, pathspecs));
                facts.installed_files = installed_files(world);
            }
            GitAction::Take { verb: Taking::Add | Taking::Commit, pathspecs, files } => {
                facts.staged_secrets = known(staged_secrets(site, *files, pathspecs, &world.home));
            }
            _ => {}
        }
        facts
    }
}

/// Only stored remotes count. A command cannot vouch for an address by giving it as a setting.
fn is_configured_url(site: &GitSite, url: &str) -> Result<bool> {
    let stored = GitSite { overrides: Default::default(), ..site.clone() }.settings()?;
    let wanted = url.trim_end_matches(".git");
    Ok(stored.remote_urls().any(|configured| configured.trim_end_matches(".git") == wanted))
}

fn untracked(site: &GitSite, files: Files, pathspecs: &[String]) -> Result<Vec<PathBuf>> {
    let mut untracked = Vec::new();
    if let Some(repo) = &site.repo
        && let Some(dir) = site.dir.as_ref().filter(|dir| dir.is_dir())
    {
        for change in repo.changes(dir, files.look(), pathspecs)? {
            if !change.is_tracked() {
                untracked.push(repo.root.join(&change.path));
            }
        }
    }
    Ok(untracked)
}

fn staged_secrets(
    site: &GitSite,
    files: Files,
    pathspecs: &[String],
    home: &Path,
) -> Result<Vec<PathBuf>> {
    let Some(dir) = &site.dir else {
        return Ok(Vec::new());
    };
    let is_secret = |path: &PathBuf| secrets::is_risky_to_commit(path, home);
    let mut found: Vec<PathBuf> =
        pathspecs.iter().map(|pathspec| dir.join(pathspec)).filter(is_secret).collect();
    if files >= Files::Untracked && pathspecs.iter().all(|pathspec| pathspec == ".") {
        // Asking git about the whole tree would be felt, and such files are in the top folder.
        let candidates: Vec<String> =
            files::entries(dir).filter(is_secret).map(|path| name_of(&path).to_owned()).collect();
        if !candidates.is_empty() {
            found.extend(untracked(site, files, &candidates)?);
        }
    }
    Ok(found)
}
