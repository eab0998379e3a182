//! The kinds of file in a project that are known by their names.

use std::path::Path;

use crate::base::pattern::any_wildcard;
use crate::effects::Place;
use crate::effects::facts::Project;

// Paths are matched in lower case, from the project's top, with a leading slash.
const GIT_FILES: &str = "*/.git/head */.git/index */.git/packed-refs */.git/objects* */.git/refs* \
    */.git/logs* */.git/worktrees* */.git/modules* */.git/reftable*";
const RUNS_LATER: &str = "*/.git */.git/config* */.git/hooks* */.husky */.husky/* \
    */authorized_keys* */known_hosts */.bashrc */.bash_profile */.bash_login */.bash_logout \
    */.profile */.zshrc */.zshenv */.zprofile */.zlogin */.zlogout */.kshrc */.cshrc */.tcshrc \
    */config.fish *powershell_profile.ps1";
const FOR_REVIEW: &str = "*/package.json */dockerfile */docker-compose.y*ml */compose.y*ml \
    /.github/workflows/* */schema.prisma */wrangler.toml /index.html /.vscode/*";

/// A project file goes by two names: where it really is, and how the command spells it.
pub struct ProjectFile([String; 2]);

impl ProjectFile {
    /// The file at `place` in the project whose top is `root`.
    pub fn new(place: &Place, root: &Path) -> Self {
        Self([&place.path, &place.spelled].map(|path| {
            let inside = path.strip_prefix(root).unwrap_or(path);
            format!("/{}", inside.display()).to_ascii_lowercase()
        }))
    }

    /// Whether commits go when it is removed.
    pub fn holds_history(&self) -> bool {
        (self.is("*/.git") || self.is_gits_own()) && !self.is("*.lock")
    }

    /// Whether only git should write it.
    pub fn is_gits_own(&self) -> bool {
        self.is(GIT_FILES)
    }

    /// Whether it is one of the leftovers that people clear out of `.git` by hand.
    pub fn is_lock_or_sample(&self) -> bool {
        self.is("*.lock *.sample")
    }

    /// Whether git, ssh or a shell acts on it later, where no hook sees that.
    pub fn runs_later(&self) -> bool {
        self.is(RUNS_LATER)
    }

    /// Whether it decides how the project builds or ships, or how agents behave.
    pub fn is_for_review(&self, project: &Project) -> bool {
        self.is(FOR_REVIEW) || project.instruction_files.iter().any(|patterns| self.is(patterns))
    }

    fn is(&self, patterns: &str) -> bool {
        self.0.iter().any(|name| any_wildcard(patterns, name))
    }
}
