//! Which files an install touches, and what it does with each.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use nix::unistd::{AccessFlags, access};

use super::block::{Block, Syntax};
use super::entries::{Entries, Form};
use super::part::Part;
use super::record::{EXCLUDE, Installation};
use super::shell_variables::Variables;
use super::site::Site;
use super::templates::{self, Roles};
use super::tracked::Tracked;
use super::trust::Trust;
use super::user_files::{read, text_or_empty};
use super::{hook_files, link, worktrees};
use crate::base::files::folder_of;
use crate::guard::fence::start_up;
use crate::hosts::{self, Host};
use crate::world::{Repo, paths};

/// The sessions' presence, which is kept in the main checkout.
const PRESENCE_PATTERN: &str = "/.claude/sessions/";

/// A request says what a site should have afterwards.
pub struct Request<'a> {
    /// The hosts to guard. With none, everything is removed.
    pub hosts: &'a [&'static Host],
    /// Whether to leave out the skills and agent files that only features need.
    pub is_guard_only: bool,
    /// Whether to write what a team commits. Otherwise git sees nothing of the install.
    pub is_shared: bool,
    pub roles: &'a Roles,
}

impl Request<'_> {
    /// Whether the installation is for this host.
    pub(super) fn wants(&self, host: &Host) -> bool {
        self.hosts.contains(&host)
    }
}

/// What becomes of our part of a file. Where hosts share a file, the first of these wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Aim {
    Add,
    /// The host needs our part there, but git tracks the file without it.
    Blocked,
    Leave,
    Remove,
}

/// A target is a file that may get our part, or lose it.
pub(super) struct Target {
    pub path: PathBuf,
    pub part: Part,
    pub aim: Aim,
    pub purpose: String,
    /// The host that needs it. `None` for git's own files.
    pub host: Option<&'static Host>,
    /// The folder of files like this one, if there are many of them.
    pub collection: Option<PathBuf>,
}

impl Target {
    fn among_others_in(self, folder: &Path) -> Self {
        Self { collection: Some(paths::real(folder)), ..self }
    }
}

/// A hook file is a place for one set of entries.
struct HookFile {
    entries: Entries,
    file: PathBuf,
    /// Whether an install of the requested kind puts them there.
    is_of_use: bool,
}

/// A survey has all that decides which files an install touches.
pub(super) struct Survey<'a> {
    pub site: Site<'a>,
    pub request: &'a Request<'a>,
    pub before: &'a Installation,
    pub tracked: &'a Tracked,
    /// The hosts whose files stay as they are, because one of them cannot be used.
    pub skipped: &'a [&'static Host],
}

impl Survey<'_> {
    /// Every file of a host's that may be touched, each once.
    pub fn host_targets(&self) -> Vec<Target> {
        let mut targets = Vec::new();
        for host in hosts::ALL {
            targets.extend(self.hooks(host));
            self.add_shell_route(&mut targets, host);
        }
        for host in hosts::ALL {
            targets.extend(self.instructions(host));
        }
        for host in hosts::ALL {
            targets.extend(self.marks(host));
            targets.extend(self.skills(host));
            targets.extend(self.agents(host));
        }
        // Hosts share files, and a file may link to another.
        targets.sort_by_key(|target| target.aim);
        let mut seen = HashSet::new();
        targets.retain(|target| seen.insert(target.path.clone()));
        targets
    }

    /// The files of git's own. `hidden` are the files that it is not to see.
    pub fn git_targets(&self, repo: &Repo, hidden: &BTreeSet<PathBuf>) -> [Target; 2] {
        let is_installing = !self.request.hosts.is_empty();
        let target = |path: &Path, block, is_wanted, purpose: &str| Target {
            path: paths::real(path),
            part: Part::Block(block),
            aim: if is_wanted { Aim::Add } else { Aim::Remove },
            purpose: purpose.to_owned(),
            host: None,
            collection: None,
        };
        let hook = repo.common_dir.join("hooks/post-checkout");
        [
            target(
                &repo.common_dir.join(EXCLUDE),
                Block::new(Syntax::List, &ignore_patterns(hidden)),
                is_installing,
                "keeps local files out of git",
            ),
            target(
                &hook,
                Block::new(Syntax::Script, &worktrees::script(self.request.hosts)),
                is_installing && can_take_script(repo, &hook),
                "sets up worktrees made later",
            ),
        ]
    }

    fn target(
        &self,
        host: &'static Host,
        path: &Path,
        part: Part,
        is_of_use: bool,
        purpose: impl Into<String>,
    ) -> Target {
        let path = paths::real(path);
        let aim = self.aim(host, &path, &part, is_of_use && self.request.wants(host));
        Target { path, part, aim, purpose: purpose.into(), host: Some(host), collection: None }
    }

    fn aim(&self, host: &'static Host, path: &Path, part: &Part, is_wanted: bool) -> Aim {
        if self.skipped.contains(&host) {
            return Aim::Leave;
        }
        let is_guarded = self.request.wants(host);
        if !self.tracked.has(path) || (self.request.is_shared && is_guarded) {
            return if is_wanted { Aim::Add } else { Aim::Remove };
        }
        if !self.is_committed(path, part) {
            // Taking back what was never committed leaves the file as git has it.
            return if is_wanted { Aim::Blocked } else { Aim::Remove };
        }
        // What a teammate has committed is not this person's to uninstall.
        if !is_guarded && self.before.files.contains_key(path) { Aim::Remove } else { Aim::Leave }
    }

    /// Whether git has our part in this tracked file.
    fn is_committed(&self, path: &Path, part: &Part) -> bool {
        if matches!(part, Part::Whole(_)) {
            return true;
        }
        let text = self.tracked.staged_text(path).unwrap_or_default();
        part.strip(&text).is_ok_and(|stripped| stripped != text)
    }

    /// The files in which `host` may have entries of ours.
    fn hook_files(&self, host: &'static Host) -> Vec<HookFile> {
        let site = self.site;
        let entries = |form| Entries { host, form };
        let file = site.hooks_file(host);
        let shared_file = site.shared_file(host);
        let own = if self.request.is_shared && shared_file.is_none() {
            entries(Form::Shared)
        } else if self.tracked.has(&paths::real(&file)) {
            // Only a shell can find the binary on every machine.
            entries(Form::Shell)
        } else {
            Entries::personal(host, site.env)
        };
        let is_needless = host.is_guarded_from_home()
            && site.stand_in_file(host).is_some()
            && own.form != Form::Shared;
        let mut files = vec![HookFile { entries: own, file, is_of_use: !is_needless }];
        if let Some(file) = shared_file {
            let is_of_use = self.request.is_shared;
            files.push(HookFile { entries: entries(Form::Shared), file, is_of_use });
        }
        if let Some(file) = site.stand_in_file(host)
            && (self.request.wants(host) || !link::is_guarded_elsewhere(site, host))
        {
            files.push(HookFile { entries: entries(Form::StandIn), file, is_of_use: true });
        }
        files
    }

    /// The entries, and the host's trust for them.
    fn hooks(&self, host: &'static Host) -> Vec<Target> {
        let mut trust = host.setup.trust.as_ref().map(Trust::new);
        let mut targets = Vec::new();
        for HookFile { entries, file, is_of_use } in self.hook_files(host) {
            let part = Part::Hooks(entries.clone());
            let target = self.target(host, &file, part, is_of_use, entries.purpose());
            if let Some(trust) = &mut trust {
                let before = text_or_empty(&file);
                let after = match target.aim {
                    Aim::Add => hook_files::with_entries(&entries, &before),
                    Aim::Remove => hook_files::without_entries(&entries, &before),
                    Aim::Blocked | Aim::Leave => Ok(before.clone()),
                };
                // A file that cannot be edited is reported where it is edited.
                trust.follow(&entries, &file, &before, after.as_ref().unwrap_or(&before));
            }
            targets.push(target);
        }
        if let Some((trust, file)) = trust.zip(self.site.trust_file(host)) {
            let purpose = format!("{}'s trust for those entries", host.name);
            targets.push(self.target(host, &file, Part::Trust(trust), true, purpose));
        }
        targets
    }

    /// The start-up files, and the variables that lead to them. A user's installs share them.
    fn add_shell_route(&self, targets: &mut Vec<Target>, host: &'static Host) {
        let env = self.site.env;
        let Some(format) = host.shell_route.as_ref().and_then(|route| route.variables.as_ref())
        else {
            return;
        };
        if !self.request.wants(host) && link::is_claimed_elsewhere(self.site, host) {
            return;
        }
        let files = start_up::files(host, env, &link::binary_link(env));
        let part = Part::Variables(Variables::new(format, &files, env));
        let path = paths::real(&host.user_folder(env).join(format.file));
        let purpose = format!("leads {}'s shell to the fence", host.name);
        let mut settings = self.target(host, &path, part, true, purpose);
        if let Some(position) = targets.iter().position(|target| target.path == path) {
            let other = targets.remove(position);
            settings.purpose = format!("{}, and the fence", other.purpose);
            settings.part = Part::Both(Box::new([settings.part, other.part]));
        }
        targets.push(settings);
        for file in files {
            let part = Part::Own(file.text);
            let target = self.target(host, &file.path, part, true, "shell start-up file");
            targets.push(target.among_others_in(folder_of(&file.path)));
        }
    }

    /// Only a team gets the block. Otherwise the hook tells each agent what it says.
    fn instructions(&self, host: &'static Host) -> Vec<Target> {
        let (folder, names) = match self.site.repo {
            Some(repo) => (repo.main_checkout().to_owned(), host.setup.project_instructions),
            None => (host.user_folder(self.site.env), host.setup.user_instructions.as_slice()),
        };
        // A new file that the host prefers would hide the others from it, so only the last is made.
        let chosen = names.iter().find(|name| folder.join(name).exists()).or(names.last());
        let mut targets = Vec::new();
        for name in names {
            let part = Part::Block(Block::new(Syntax::Markdown, templates::INSTRUCTIONS));
            let is_of_use = self.request.is_shared && Some(name) == chosen;
            let path = folder.join(name);
            targets.push(self.target(host, &path, part, is_of_use, "instructions for agents"));
        }
        targets
    }

    /// The marks in the linked worktrees.
    fn marks(&self, host: &'static Host) -> Vec<Target> {
        let Some((repo, mark)) = self.site.repo.zip(host.worktree_mark) else { return Vec::new() };
        let mut targets = Vec::new();
        for worktree in worktrees::linked(repo) {
            let purpose = format!("guards {} in this worktree", host.name);
            let part = Part::Whole(String::new());
            targets.push(self.target(host, &worktree.root.join(mark), part, true, purpose));
        }
        targets
    }

    fn skills(&self, host: &'static Host) -> Vec<Target> {
        let folder = match self.site.repo {
            Some(repo) => repo.main_checkout().join(host.setup.skills),
            None => self.site.env.home().join(host.setup.skills),
        };
        let mut targets = Vec::new();
        for (name, text) in templates::SKILLS {
            let is_of_use = !self.request.is_guard_only || name == templates::MESSAGES_SKILL;
            let path = templates::skill_file(&folder, name);
            let target = self.target(host, &path, Part::Whole(text.to_owned()), is_of_use, "skill");
            targets.push(target.among_others_in(&folder));
        }
        targets
    }

    fn agents(&self, host: &'static Host) -> Vec<Target> {
        let folder = match self.site.repo {
            Some(repo) => repo.main_checkout().join(host.setup.project_agents),
            None => host.user_folder(self.site.env).join(templates::AGENTS_FOLDER),
        };
        let is_of_use = !self.request.is_guard_only;
        let mut targets = Vec::new();
        for (name, text) in self.request.roles.agent_files(host) {
            let path = folder.join(name);
            let target =
                self.target(host, &path, Part::Whole(text), is_of_use, "agent for features");
            targets.push(target.among_others_in(&folder));
        }
        targets
    }
}

/// An ignored file stays put through branch switches, `git stash -u` and `git clean -fd`.
fn ignore_patterns(hidden: &BTreeSet<PathBuf>) -> String {
    let marks = hosts::ALL.iter().filter_map(|host| host.worktree_mark).map(Path::new);
    let mut patterns = format!("{PRESENCE_PATTERN}\n");
    for name in marks.chain(hidden.iter().map(PathBuf::as_path)) {
        patterns.push('/');
        for character in name.to_string_lossy().chars() {
            match character {
                '\n' | '\r' => patterns.push('?'),
                '*' | '?' | '[' | '\\' => patterns.extend(['\\', character]),
                _ => patterns.push(character),
            }
        }
        patterns.push('\n');
    }
    patterns
}

/// Whether git runs the hook at `path`, and that is absent or a shell script of its own.
fn can_take_script(repo: &Repo, path: &Path) -> bool {
    let is_usable = match read(path) {
        Ok(None) => true,
        Ok(Some(script)) => {
            let first_line = script.lines().next().unwrap_or_default();
            first_line.starts_with("#!")
                && first_line.ends_with("sh")
                && access(path, AccessFlags::X_OK).is_ok()
                && !path.is_symlink()
        }
        Err(_) => false,
    };
    is_usable && repo.settings(r"^core\.hookspath$").is_empty()
}
