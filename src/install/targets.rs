//! Which files an install touches.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use nix::unistd::{AccessFlags, access};

use super::block::{Block, Syntax};
use super::hook_files::Entries;
use super::link;
use super::part::Part;
use super::record::EXCLUDE;
use super::shell_variables::Variables;
use super::site::Site;
use super::templates::{self, Roles};
use super::trust::Trust;
use super::user_files::read;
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
    pub roles: &'a Roles,
}

impl Request<'_> {
    /// Whether the installation is for this host.
    pub(super) fn wants(&self, host: &Host) -> bool {
        self.hosts.contains(&host)
    }
}

/// A target is a file that must have our part, or must not.
pub(super) struct Target {
    pub path: PathBuf,
    pub part: Part,
    pub is_wanted: bool,
    pub purpose: String,
    /// The folder of files like this one, if there are many of them.
    pub collection: Option<PathBuf>,
}

impl Target {
    fn new(path: &Path, part: Part, is_wanted: bool, purpose: impl Into<String>) -> Self {
        Self { path: paths::real(path), part, is_wanted, purpose: purpose.into(), collection: None }
    }

    fn among_others_in(self, folder: &Path) -> Self {
        Self { collection: Some(paths::real(folder)), ..self }
    }
}

/// Every file that an install at `site` may touch, each once.
pub(super) fn of(site: Site, request: &Request) -> Vec<Target> {
    let mut targets = Vec::new();
    for host in hosts::ALL {
        targets.extend(hooks(site, host, request.wants(host)));
        add_shell_route(&mut targets, site, host, request.wants(host));
    }
    for host in hosts::ALL {
        targets.extend(instructions(site, host, request.wants(host)));
    }
    if let Some(repo) = site.repo {
        targets.push(ignore_list(repo, request));
        targets.extend(worktree_marks(repo, request));
    }
    for host in hosts::ALL {
        targets.extend(skills(site, host, request));
        targets.extend(agents(site, host, request));
    }
    // Hosts share files, and a file may link to another. It keeps our part if any host wants it.
    targets.sort_by_key(|target| !target.is_wanted);
    let mut seen = HashSet::new();
    targets.retain(|target| seen.insert(target.path.clone()));
    targets
}

/// The entries, and the host's trust for them.
fn hooks(site: Site, host: &'static Host, is_wanted: bool) -> Vec<Target> {
    let mut files = vec![(Entries::Guard(host), site.hooks_file(host))];
    if let Some(file) = site.stand_in_file(host)
        && (is_wanted || !link::is_guarded_elsewhere(site, host))
    {
        files.push((Entries::StandIn(host), file));
    }
    let mut targets = Vec::new();
    for (entries, file) in &files {
        targets.push(Target::new(file, Part::Hooks(*entries), is_wanted, entries.purpose()));
    }
    if let Some((format, trust_file)) = host.setup.trust.as_ref().zip(site.trust_file(host)) {
        let mut trust = Trust::new(format);
        for (entries, file) in &files {
            trust.follow(*entries, file, is_wanted);
        }
        let purpose = format!("{}'s trust for those entries", host.name);
        targets.push(Target::new(&trust_file, Part::Trust(trust), is_wanted, purpose));
    }
    targets
}

/// The start-up files, and the variables that lead to them. All of a user's installs share them.
fn add_shell_route(targets: &mut Vec<Target>, site: Site, host: &'static Host, is_wanted: bool) {
    let Some(format) = host.shell_route.as_ref().and_then(|route| route.variables.as_ref()) else {
        return;
    };
    if !is_wanted && link::is_claimed_elsewhere(site, host) {
        return;
    }
    let files = start_up::files(host, site.env, &link::binary_link(site.env));
    let part = Part::Variables(Variables::new(format, &files, site.env));
    let path = paths::real(&host.user_folder(site.env).join(format.file));
    let purpose = format!("leads {}'s shell to the fence", host.name);
    let mut settings = Target::new(&path, part, is_wanted, purpose);
    if let Some(position) = targets.iter().position(|target| target.path == path) {
        let other = targets.remove(position);
        settings.purpose = format!("{}, and the fence", other.purpose);
        settings.part = Part::Both(Box::new([settings.part, other.part]));
    }
    targets.push(settings);
    for file in files {
        let target =
            Target::new(&file.path, Part::Own(file.text), is_wanted, "shell start-up file");
        targets.push(target.among_others_in(folder_of(&file.path)));
    }
}

fn instructions(site: Site, host: &Host, is_wanted: bool) -> Vec<Target> {
    let (folder, names) = match site.repo {
        Some(repo) => (repo.main_checkout().to_owned(), host.setup.project_instructions),
        None => (host.user_folder(site.env), host.setup.user_instructions.as_slice()),
    };
    // A new file that the host prefers would hide the others from it, so only the last is made.
    let chosen = names.iter().find(|name| folder.join(name).exists()).or(names.last());
    let mut targets = Vec::new();
    for name in names {
        let block = Block::new(Syntax::Markdown, templates::INSTRUCTIONS);
        targets.push(Target::new(
            &folder.join(name),
            Part::Block(block),
            is_wanted && Some(name) == chosen,
            "instructions for agents",
        ));
    }
    targets
}

/// An ignored file stays put through branch switches, `git stash -u` and `git clean -fd`.
fn ignore_list(repo: &Repo, request: &Request) -> Target {
    let mut patterns = format!("{PRESENCE_PATTERN}\n");
    for host in hosts::ALL {
        if let Some(mark) = host.worktree_mark {
            patterns += &format!("/{mark}\n");
        }
        if host.setup.has_local_hook_file {
            patterns += &format!("/{}/{}\n", host.folder, host.project_hooks);
        }
    }
    Target::new(
        &repo.common_dir.join(EXCLUDE),
        Part::Block(Block::new(Syntax::List, &patterns)),
        !request.hosts.is_empty(),
        "keeps local files out of git",
    )
}

/// The marks in the linked worktrees, and the git hook that puts them in those made later.
fn worktree_marks(repo: &Repo, request: &Request) -> Vec<Target> {
    // A copy of a repository still lists the original's worktrees.
    let is_own =
        |root: &PathBuf| Repo::at(root).is_some_and(|linked| linked.common_dir == repo.common_dir);
    let mut targets = Vec::new();
    let mut script = String::new();
    let mut names = Vec::new();
    for host in hosts::ALL {
        let Some(mark) = host.worktree_mark else { continue };
        names.push(host.name);
        let is_wanted = request.wants(host);
        if is_wanted {
            script += &marking_script(host, mark);
        }
        for root in repo.linked_worktrees().filter(is_own) {
            let purpose = format!("guards {} in this worktree", host.name);
            let part = Part::Whole(String::new());
            targets.push(Target::new(&root.join(mark), part, is_wanted, purpose));
        }
    }
    let path = repo.common_dir.join("hooks/post-checkout");
    let is_wanted = !script.is_empty() && can_take_script(repo, &path);
    let part = Part::Block(Block::new(Syntax::Script, &script));
    let purpose = format!("guards {} in worktrees made later", names.join(" and "));
    targets.insert(0, Target::new(&path, part, is_wanted, purpose));
    targets
}

fn marking_script(host: &Host, mark: &str) -> String {
    let name = host.name;
    let folder = folder_of(Path::new(mark)).display();
    format!(
        "# {name} runs this repository's hooks in a linked worktree only if it has a {folder} \
         folder.\n\
         if [ -f .git ]; then mkdir -p {folder} && : > {mark}; fi\n"
    )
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

fn skills(site: Site, host: &Host, request: &Request) -> Vec<Target> {
    let folder = match site.repo {
        Some(repo) => repo.main_checkout().join(host.setup.skills),
        None => site.env.home().join(host.setup.skills),
    };
    let mut targets = Vec::new();
    for (name, text) in templates::SKILLS {
        let is_of_use = !request.is_guard_only || name == templates::MESSAGES_SKILL;
        let is_wanted = request.wants(host) && is_of_use;
        let path = templates::skill_file(&folder, name);
        let target = Target::new(&path, Part::Whole(text.to_owned()), is_wanted, "skill");
        targets.push(target.among_others_in(&folder));
    }
    targets
}

fn agents(site: Site, host: &Host, request: &Request) -> Vec<Target> {
    let folder = match site.repo {
        Some(repo) => repo.main_checkout().join(host.folder),
        None => host.user_folder(site.env),
    };
    let folder = folder.join(templates::AGENTS_FOLDER);
    let is_wanted = request.wants(host) && !request.is_guard_only;
    let mut targets = Vec::new();
    for (name, text) in request.roles.agent_files(host) {
        let target =
            Target::new(&folder.join(name), Part::Whole(text), is_wanted, "agent for features");
        targets.push(target.among_others_in(&folder));
    }
    targets
}
