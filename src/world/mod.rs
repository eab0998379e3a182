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
mod zone;

use std::path::{Path, PathBuf};

pub use boundary::{Boundary, Notes};
pub use environment::Environment;
pub use process::Process;
pub use repo::Repo;
pub use zone::Zone;

use crate::base::display::shown_path;

/// Where a session is, as its host tells it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Whereabouts {
    /// Where this call runs.
    pub cwd: PathBuf,
    /// Where the session started; several folders in a multi-root workspace. Empty if the host does not say.
    pub started_in: Vec<PathBuf>,
    /// Its creation time is the start of the session.
    pub transcript: Option<PathBuf>,
    /// Keeps the session out of a worktree that the host made for another.
    pub is_pinned: bool,
}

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
}

impl World {
    pub fn new(env: Environment, whereabouts: &Whereabouts) -> Self {
        let home = paths::real(&env.home());
        let cwd = paths::real(&whereabouts.cwd);
        let real = |folder: &PathBuf| {
            if *folder == whereabouts.cwd { cwd.clone() } else { paths::real(folder) }
        };
        let mut starts: Vec<PathBuf> = whereabouts.started_in.iter().map(real).collect();
        starts.sort_by_key(|start| !cwd.starts_with(start));
        let start = starts.first().unwrap_or(&cwd).clone();

        // A repository of dotfiles does not make the whole home directory a worktree.
        let project =
            |folder: &Path| Repo::holding(folder).filter(|repo| !home.starts_with(&repo.root));
        let started = project(&start);
        let own = started
            .as_ref()
            .filter(|_| !whereabouts.is_pinned)
            .and_then(|repo| host_made_worktree(repo, &cwd))
            .or(started);
        let mut worktrees = vec![own.as_ref().map_or(&start, |repo| &repo.root).clone()];
        worktrees.extend(starts.into_iter().skip(1));
        worktrees.retain(|worktree| !home.starts_with(worktree));
        let repo = own.or_else(|| project(&cwd).filter(|repo| repo.root.starts_with(&start)));
        if worktrees.is_empty() {
            worktrees.extend(repo.iter().map(|repo| repo.root.clone()));
        }
        // The analysis works on text, and can follow a link to a folder whose name is none.
        let cwd = if cwd.to_str().is_some() { cwd } else { whereabouts.cwd.clone() };
        let transcript = whereabouts.transcript.clone();
        let boundary = Boundary::new(worktrees, repo.clone(), home.clone(), &env, transcript);
        Self { env, home, cwd, start, repo, boundary }
    }

    /// The world of a person at a terminal in `cwd`.
    pub fn at(env: Environment, cwd: PathBuf) -> Self {
        Self::new(env, &Whereabouts { cwd, ..Whereabouts::default() })
    }

    /// The top of the project: its checkout, or else the folder in which the session started.
    pub fn root(&self) -> &Path {
        self.repo.as_ref().map_or(&self.start, |repo| &repo.root)
    }

    pub fn main_checkout(&self) -> &Path {
        self.repo.as_ref().map_or(&self.start, Repo::main_checkout)
    }

    /// Whether the session is in a checkout other than the one in which it started.
    pub fn has_moved(&self) -> bool {
        !self.start.starts_with(self.root())
    }

    /// Whether the session started above its present repository, in a folder that may hold strangers' too.
    pub fn spans_repositories(&self) -> bool {
        paths::is_below(self.main_checkout(), &self.start)
            || (self.has_moved() && !self.root().starts_with(self.main_checkout().join(".claude")))
    }

    /// Where state is kept: shared by all worktrees, and out of sight of `git status`.
    pub fn state_dir(&self) -> PathBuf {
        self.repo.as_ref().map_or_else(
            || self.env.user_state().join("state"),
            |repo| repo.common_dir.join("harness"),
        )
    }

    /// The mark that exists once a person has approved the unreadable script with this digest.
    pub fn script_approval(&self, digest: &str) -> PathBuf {
        self.state_dir().join("approved-scripts").join(digest)
    }

    pub fn presence_dir(&self) -> PathBuf {
        self.main_checkout().join(".claude/sessions/live-sessions")
    }

    /// The program that is running.
    pub fn binary(&self) -> Option<PathBuf> {
        std::env::current_exe().and_then(|path| path.canonicalize()).ok()
    }

    /// A path as a person would write it from the project's top, safe to print.
    pub fn show(&self, path: &Path) -> String {
        shown_path(path, self.root(), &self.home)
    }
}

/// Claude Code moves a session into `.claude/worktrees/<name>` while it keeps naming the original as the project.
fn host_made_worktree(repo: &Repo, cwd: &Path) -> Option<Repo> {
    let made = repo.main_checkout().join(".claude/worktrees");
    cwd.starts_with(made)
        .then(|| Repo::holding(cwd))?
        .filter(|found| found.common_dir == repo.common_dir)
}
