//! What policy needs to know about each git step, so that it never has to ask git itself.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Known, PushPlan, known};
use crate::base::files::{self, name_of};
use crate::effects::{Effect, Files, GitAction, GitSite, Push, Step, Taking, secrets};
use crate::world::{World, Zone};

/// The facts of a command's git steps, by the step's position.
pub type GitFacts = BTreeMap<usize, StepFacts>;

/// The facts of one git step.
pub struct StepFacts {
    /// Where the repository is, if that can be worked out.
    pub zone: Option<Zone>,
    /// For a step that names a URL: whether a configured remote has it.
    pub is_configured_url: Option<Known<bool>>,
    pub push: Option<Known<PushPlan>>,
    /// The files that a stash would take away and that git does not track.
    pub stashed_untracked: Known<Vec<PathBuf>>,
    /// The secret files that the step would stage or commit.
    pub staged_secrets: Known<Vec<PathBuf>>,
}

/// Asks git only what a step's action calls for.
pub fn git_facts(steps: &[Step], world: &World) -> GitFacts {
    let mut facts = GitFacts::new();
    for (index, step) in steps.iter().enumerate() {
        if let Effect::Git(site, action) = &step.effect {
            facts.insert(index, StepFacts::of(site, action, world));
        }
    }
    facts
}

impl StepFacts {
    fn of(site: &GitSite, action: &GitAction, world: &World) -> Self {
        let mut facts = Self {
            zone: site.dir.as_ref().map(|dir| world.zone(&dir.join(".git"))),
            is_configured_url: None,
            push: None,
            stashed_untracked: Ok(Vec::new()),
            staged_secrets: Ok(Vec::new()),
        };
        if let GitAction::Push(Push { remote: Some(url), host: Some(_), .. })
        | GitAction::Fetch { url, .. } = action
        {
            facts.is_configured_url = Some(known(is_configured_url(site, url)));
        }
        match action {
            GitAction::Push(push) => facts.push = Some(known(PushPlan::of(site, push))),
            _ if facts.zone == Some(Zone::Scratch) => {}
            GitAction::Take { verb: Taking::Stash, pathspecs, files }
                if *files >= Files::Untracked =>
            {
                facts.stashed_untracked = known(untracked(site, *files, pathspecs));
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
    Ok(stored
        .remote_urls()
        .any(|configured| configured.trim_end_matches(".git") == url.trim_end_matches(".git")))
}

fn untracked(site: &GitSite, files: Files, pathspecs: &[String]) -> Result<Vec<PathBuf>> {
    let Some((dir, repo)) = site.dir.as_ref().filter(|dir| dir.is_dir()).zip(site.repo.as_ref())
    else {
        return Ok(Vec::new());
    };
    let changes = repo.changes(dir, files.look(), pathspecs)?;
    Ok(changes
        .iter()
        .filter(|change| !change.is_tracked())
        .map(|change| repo.root.join(&change.path))
        .collect())
}

fn staged_secrets(
    site: &GitSite,
    files: Files,
    pathspecs: &[String],
    home: &Path,
) -> Result<Vec<PathBuf>> {
    let Some(dir) = &site.dir else { return Ok(Vec::new()) };
    let is_secret =
        |path: &PathBuf| secrets::is_secret_file(path, home) || name_of(path) == ".npmrc";
    let mut found: Vec<PathBuf> =
        pathspecs.iter().map(|pathspec| dir.join(pathspec)).filter(is_secret).collect();
    if files >= Files::Untracked && pathspecs.iter().all(|pathspec| pathspec == ".") {
        // Asking git about the whole tree would be felt, and the top folder is where such files are.
        let candidates: Vec<String> =
            files::entries(dir).filter(is_secret).map(|path| name_of(&path).to_owned()).collect();
        if !candidates.is_empty() {
            found.extend(untracked(site, files, &candidates)?);
        }
    }
    Ok(found)
}
