//! Which program files are read.
//!
//! A project's committed programs have been looked at by people, and would be asked about on every
//! run. What nobody has looked at yet is what an agent has just written.

use std::path::Path;

use crate::base::diagnostics::Logged;
use crate::base::pattern::any_wildcard;
use crate::effects::context::Context;
use crate::effects::loss::is_in_rebuildable;
use crate::world::Repo;

const INSTALLED: &str = "/bin/* /sbin/* /usr/bin/* /usr/sbin/* /usr/lib* /usr/local/* /usr/share/* \
    /opt/homebrew/* /nix/* */node_modules/* node_modules/* */.venv/* .venv/* */site-packages/*";

/// Whether a path is that of an installed program, which is judged by its name.
pub fn is_installed(path: &str) -> bool {
    any_wildcard(INSTALLED, path)
}

/// Whether a file is neither installed, nor made by a build, nor committed as `code`, unless this
/// session wrote it. This may start git.
pub fn is_fresh(context: &dyn Context, path: &Path, code: &str) -> bool {
    if context.written(path).is_some() || context.is_own_work(path) {
        return true;
    }
    let Some(repo) = Repo::holding(path) else { return true };
    !is_committed(&repo, path, code) && !is_in_rebuildable(Some(&repo), &repo.root, path)
}

/// Where git fails, the file counts as uncommitted, and so is read.
fn is_committed(repo: &Repo, path: &Path, code: &str) -> bool {
    let Ok(relative) = path.strip_prefix(&repo.root) else { return false };
    let name = format!("HEAD:{}\n", relative.display());
    let answer = repo.git(["cat-file", "--batch"]).with_input(name.as_bytes()).output().logged();
    let answer = String::from_utf8_lossy(answer.as_deref().unwrap_or_default());
    // A header comes before the content, and a line end after it. Git may convert line ends.
    let content = answer.split_once('\n').and_then(|(_, rest)| rest.strip_suffix('\n'));
    content.is_some_and(|content| content.lines().eq(code.lines()))
}
