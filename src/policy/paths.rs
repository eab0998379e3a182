//! Files inside the worktree that deserve a question or a note.

use std::path::Path;

use super::{Judge, rules};
use crate::base::pattern::any_wildcard;
use crate::effects::{Access, Extent, Place};
use crate::world::paths;

/// Paths are matched in lower case, from the project's top, with a leading slash.
const GIT_FILES: &str = "*/.git/head */.git/index */.git/packed-refs */.git/objects* */.git/refs* */.git/logs* \
                         */.git/worktrees* */.git/modules* */.git/reftable*";
const RUNS_LATER: &str = "*/.git */.git/config* */.git/hooks* */.husky */.husky/* */authorized_keys* */known_hosts */.bashrc \
    */.bash_profile */.bash_login */.bash_logout */.profile */.zshrc */.zshenv */.zprofile */.zlogin */.zlogout */.kshrc \
    */.cshrc */.tcshrc */config.fish *powershell_profile.ps1";
const FOR_REVIEW: &str = "*/package.json */dockerfile */docker-compose.y*ml */compose.y*ml /.github/workflows/* \
    */schema.prisma */wrangler.toml /index.html */claude.md */agents.md /.mcp.json /.claude/rules/* /.claude/skills/* \
    /.claude/agents/* /.claude/commands/* /.claude-plugin/* /.vscode/*";

impl Judge<'_> {
    pub(super) fn inside(&mut self, access: Access, place: &Place) {
        let world = self.case.world;
        let from_top = |path: &Path| {
            format!("/{}", path.strip_prefix(world.root()).unwrap_or(path).display())
                .to_ascii_lowercase()
        };
        let spellings = [from_top(&place.path), from_top(&place.spelled)];
        let is = |patterns: &str| spellings.iter().any(|path| any_wildcard(patterns, path));
        let harm = || format!("{} {}", access.verb(), self.show(place));
        let is_whole_project =
            place.extent == Extent::Exact && place.path == world.root() && world.repo.is_some();
        let holds_history = is_whole_project
            || ((is("*/.git") || is(GIT_FILES)) && !is("*.lock") && paths::exists(&place.path));
        let (rule, harm) = match access {
            Access::Delete | Access::DeleteTree | Access::Move if holds_history => {
                (&rules::DISCARD_HISTORY, harm() + ", which holds git's history")
            }
            Access::Permissions | Access::PermissionsTree | Access::Seed => return,
            _ if is("*.lock *.sample") => return,
            _ if is(RUNS_LATER) && (access.writes() || paths::exists(&place.path)) => {
                (&rules::PROTECTED_PATH, harm() + ", which decides what runs later")
            }
            _ if access.removes() => return,
            _ if is(GIT_FILES) => (&rules::PROTECTED_PATH, harm() + ", one of git's own files"),
            _ if place.is_secret(world)
                && !self.case.config.allows_secret(&place.path, world.root()) =>
            {
                (&rules::PROTECTED_PATH, harm() + ", a file for secrets")
            }
            _ if is(FOR_REVIEW) && self.origin.is_none() => {
                (&rules::REVIEW_PATH, harm() + ", which others will want to review")
            }
            _ => return,
        };
        // A script that sets a project up writes such files as a matter of course.
        if self.origin.is_none()
            || rule.id != rules::PROTECTED_PATH.id
            || paths::exists(&place.path)
        {
            self.find(rule, harm);
        }
    }
}
