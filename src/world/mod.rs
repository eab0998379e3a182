//! Facts about the machine, the disk and git. Everything here only reads, and only when asked.

pub mod answers;
mod boundary;
pub mod confinement;
mod environment;
pub mod git;
pub mod marks;
pub mod paths;
mod process;
mod repo;
pub mod spool;
pub mod warmth;
mod zone;

use std::path::{Path, PathBuf};

pub use boundary::{Boundary, Notes, Rights, Writable};
pub use environment::Environment;
pub use process::Process;
pub use repo::Repo;
pub use zone::Zone;

use crate::base::diagnostics::Logged;
use crate::base::display::shown_path;

/// Whereabouts say where a session is, as its host tells it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Whereabouts {
    /// Where this call runs.
    pub cwd: PathBuf,
    /// Where the session started: several folders in a multi-root workspace, and none if the host
    /// does not say.
    pub started_in: Vec<PathBuf>,
    /// Its creation time is the start of the session.
    pub transcript: Option<PathBuf>,
    /// The folder of the main checkout in which the host makes worktrees and moves sessions to.
    pub host_worktrees: Option<&'static str>,
}

/// A world is the machine as one session sees it: its folders, its repository and its boundary.
#[derive(Clone, Debug)]
pub struct World {
    pub env: Environment,
    pub home: PathBuf,
    pub cwd: PathBuf,
    /// The folder in which the session started.
    pub start: PathBuf,
    /// The repository that the session belongs to.
    pub repo: Option<Repo>,
    pub boundary: Boundary,
    is_in_host_worktree: bool,
}

impl World {
    /// The world of a session at `whereabouts`.
    pub fn new(env: Environment, whereabouts: &Whereabouts) -> Self {
        let home = paths::real(&env.home());
        let real_cwd = paths::real_beside(&home, &whereabouts.cwd);
        let mut starts = whereabouts.real_starts(&real_cwd).into_iter();
        let start = starts.next().unwrap_or_else(|| real_cwd.clone());

        let started_in = project_holding(&start, &home);
        let moved_to = started_in
            .as_ref()
            .and_then(|repo| host_made_worktree(repo, whereabouts.host_worktrees?, &real_cwd));
        let is_in_host_worktree = moved_to.is_some();
        let own = moved_to.or(started_in);

        let mut worktrees = vec![own.as_ref().map_or(&start, |repo| &repo.root).clone()];
        worktrees.extend(starts);
        worktrees.retain(|worktree| !home.starts_with(worktree));
        // A session that started above its repositories belongs to the one that it is in now.
        let repo = own.or_else(|| {
            project_holding(&real_cwd, &home).filter(|repo| repo.root.starts_with(&start))
        });
        if worktrees.is_empty() {
            worktrees.extend(repo.iter().map(|repo| repo.root.clone()));
        }
        let transcript = whereabouts.transcript.clone();
        let boundary = Boundary::new(worktrees, repo.clone(), home.clone(), &env, transcript);

        // The analysis works on text, and can follow a link to a folder whose name is not text.
        let cwd = if real_cwd.to_str().is_some() { real_cwd } else { whereabouts.cwd.clone() };
        Self { env, home, cwd, start, repo, boundary, is_in_host_worktree }
    }

    /// The world of a person at a terminal in `cwd`.
    pub fn at(env: Environment, cwd: PathBuf) -> Self {
        Self::new(env, &Whereabouts { cwd, ..Whereabouts::default() })
    }

    /// The top of the project: its checkout, or else the folder in which the session started.
    pub fn root(&self) -> &Path {
        self.repo.as_ref().map_or(&self.start, |repo| &repo.root)
    }

    /// The checkout that linked worktrees were made from, or else the top of the project.
    pub fn main_checkout(&self) -> &Path {
        self.repo.as_ref().map_or(&self.start, Repo::main_checkout)
    }

    /// Whether the session is in a checkout other than the one in which it started.
    pub fn has_moved(&self) -> bool {
        !paths::is_within_resolved(&self.start, self.root())
    }

    /// Whether the session started above its present repository, in a folder that may hold
    /// strangers' repositories too.
    pub fn spans_repositories(&self) -> bool {
        paths::is_below(self.main_checkout(), &self.start)
            || (self.has_moved() && !self.is_in_host_worktree)
    }

    /// The folder that stands for the session's project, wherever the session goes.
    pub fn project(&self) -> &Path {
        if self.spans_repositories() { &self.start } else { self.main_checkout() }
    }

    /// Where state is kept: shared by all worktrees, and out of sight of `git status`.
    pub fn state_dir(&self) -> PathBuf {
        self.repo.as_ref().map_or_else(
            || self.env.user_state().join("state"),
            |repo| repo.common_dir.join("harness"),
        )
    }

    /// Where live sessions leave their cards.
    pub fn presence_dir(&self) -> PathBuf {
        self.main_checkout().join(".claude/sessions/live-sessions")
    }

    /// The program that is running.
    pub fn binary(&self) -> Option<PathBuf> {
        std::env::current_exe().and_then(|path| path.canonicalize()).logged()
    }

    /// A path as a person would write it from the project's top, safe to print.
    pub fn show(&self, path: &Path) -> String {
        shown_path(path, self.root(), &self.home)
    }

    /// As `show`, for a reader who may be in another project.
    pub fn show_from_home(&self, path: &Path) -> String {
        shown_path(path, &self.home, &self.home)
    }
}

impl Whereabouts {
    /// The starting folders with their links resolved. One that holds `real_cwd` comes first.
    fn real_starts(&self, real_cwd: &Path) -> Vec<PathBuf> {
        let mut starts = Vec::new();
        for folder in &self.started_in {
            starts.push(if *folder == self.cwd {
                real_cwd.to_owned()
            } else {
                paths::real_beside(real_cwd, folder)
            });
        }
        starts.sort_by_key(|start| !real_cwd.starts_with(start));
        starts
    }
}

/// A repository of dotfiles does not make the whole home directory a project.
fn project_holding(folder: &Path, home: &Path) -> Option<Repo> {
    Repo::holding(folder).filter(|repo| !home.starts_with(&repo.root))
}

/// A host that moves a session into a worktree keeps naming the original as the project.
fn host_made_worktree(repo: &Repo, folder: &str, cwd: &Path) -> Option<Repo> {
    if !cwd.starts_with(repo.main_checkout().join(folder)) {
        return None;
    }
    Repo::holding(cwd).filter(|found| found.common_dir == repo.common_dir)
}
