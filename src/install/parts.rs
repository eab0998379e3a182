//! Which files an install touches, and how each takes our part and gives it back.

use std::path::PathBuf;

use anyhow::Result;

use super::block::Block;
use super::hook_files::Entries;
use super::trust::Trust;
use super::{Site, hook_files, link, read, templates};
use crate::base::text::without_bom;
use crate::hosts::{self, CLAUDE, CODEX, CODEX_WORKTREE_MARK as MARKER, CURSOR, Host};
use crate::world::{Repo, paths};

const INSTRUCTIONS: &str = include_str!("../../templates/instructions.md");

const CHECKOUT_HOOK: &str = "# Codex runs this repository's hooks in a linked worktree only if it has a .codex folder.\n\
                             if [ -f .git ]; then mkdir -p .codex && : > .codex/.harness; fi\n";

pub const SKILL: &str = "skill";
pub const AGENT: &str = "agent for features";

pub enum Part {
    Hooks(Entries),
    Trust(Trust),
    Block(Block),
    /// A file that is ours alone.
    Whole {
        text: String,
        purpose: &'static str,
    },
}

/// Each file, our part in it, and whether that part is wanted for `hosts`.
pub fn of(
    site: Site,
    hosts: &[&'static Host],
    is_guard_only: bool,
) -> Result<Vec<(PathBuf, Part, bool)>> {
    let wants = |host: &Host| hosts.contains(&host);
    let mut parts = Vec::new();
    for host in hosts::ALL {
        parts.push((site.hooks_file(host), Part::Hooks(Entries::Guard(host)), wants(host)));
    }
    let mut trust = Trust::default();
    trust.follow(Entries::Guard(&CODEX), &site.hooks_file(&CODEX), wants(&CODEX));
    if let Some(file) = site.stand_in_file()
        && (wants(&CODEX) || !link::others_need_stand_in(site))
    {
        trust.follow(Entries::StandIn, &file, wants(&CODEX));
        parts.push((file, Part::Hooks(Entries::StandIn), wants(&CODEX)));
    }
    parts.push((site.trust_file(), Part::Trust(trust), wants(&CODEX)));

    let instructions = || Part::Block(Block::markdown(INSTRUCTIONS, "instructions for agents"));
    match site.repo {
        None => {
            parts.push((
                CLAUDE.user_folder(site.env).join("CLAUDE.md"),
                instructions(),
                wants(&CLAUDE),
            ));
            parts.push((
                CODEX.user_folder(site.env).join("AGENTS.md"),
                instructions(),
                wants(&CODEX),
            ));
        }
        Some(repo) => {
            // Claude Code reads `AGENTS.md` only while there is no `CLAUDE.md`, so making one would hide the other.
            let (own, shared) =
                (repo.main_checkout().join("CLAUDE.md"), repo.main_checkout().join("AGENTS.md"));
            let has_own = own.exists();
            parts.push((own, instructions(), wants(&CLAUDE) && has_own));
            parts.push((
                shared,
                instructions(),
                wants(&CODEX) || wants(&CURSOR) || (wants(&CLAUDE) && !has_own),
            ));
            parts.extend(in_git(repo, hosts));
        }
    }
    for host in hosts::ALL {
        let top = site.repo.map_or_else(|| site.env.home(), |repo| repo.main_checkout().to_owned());
        for (name, text) in templates::SKILLS {
            let skill = Part::Whole { text: text.to_owned(), purpose: SKILL };
            parts.push((
                top.join(host.skills).join(name).join("SKILL.md"),
                skill,
                wants(host) && (!is_guard_only || name == templates::MESSAGES_SKILL),
            ));
        }
        let folder =
            site.repo.map_or_else(|| host.user_folder(site.env), |_| top.join(host.folder));
        let agents = templates::agent_files(host)?.into_iter();
        parts.extend(agents.map(|(file, text)| {
            (folder.join(file), Part::Whole { text, purpose: AGENT }, wants(host) && !is_guard_only)
        }));
    }
    // Two names for one file, such as a `CLAUDE.md` that links to `AGENTS.md`, get one edit.
    parts.iter_mut().for_each(|(path, ..)| *path = paths::real(path));
    parts.sort_by_key(|(.., is_wanted)| !is_wanted);
    let mut seen = std::collections::HashSet::new();
    parts.retain(|(path, ..)| seen.insert(path.clone()));
    Ok(parts)
}

fn in_git(repo: &Repo, hosts: &[&'static Host]) -> Vec<(PathBuf, Part, bool)> {
    let wants_codex = hosts.contains(&&CODEX);
    let hook = checkout_hook(repo);
    // An ignored file stays put through branch switches, `git stash -u` and `git clean -fd`.
    let ignored = format!(
        "/.claude/sessions/\n/{}/{}\n/{MARKER}\n/{}/{}\n",
        CLAUDE.folder, CLAUDE.project_hooks, CODEX.folder, CODEX.project_hooks
    );
    let mut parts = vec![(
        repo.common_dir.join("info/exclude"),
        Part::Block(Block::commented(&ignored, "keeps local files out of git")),
        !hosts.is_empty(),
    )];
    let script = Block {
        is_script: true,
        ..Block::commented(CHECKOUT_HOOK, "guards Codex in worktrees made later")
    };
    parts.push((
        repo.common_dir.join("hooks/post-checkout"),
        Part::Block(script),
        wants_codex && hook.is_some(),
    ));
    let marker = || Part::Whole { text: String::new(), purpose: "guards Codex in this worktree" };
    // A copy of a repository still lists the original's worktrees.
    let is_own =
        |root: &PathBuf| Repo::at(root).is_some_and(|linked| linked.common_dir == repo.common_dir);
    parts.extend(
        repo.linked_worktrees()
            .filter(is_own)
            .map(|root| (root.join(MARKER), marker(), wants_codex)),
    );
    parts
}

/// The repository's own `post-checkout` hook, unless hooks live elsewhere or it is not a shell script that runs.
fn checkout_hook(repo: &Repo) -> Option<PathBuf> {
    let path = repo.common_dir.join("hooks/post-checkout");
    let runs =
        nix::unistd::access(&path, nix::unistd::AccessFlags::X_OK).is_ok() && !path.is_symlink();
    let is_usable = read(&path).ok()?.is_none_or(|script| {
        runs && script
            .lines()
            .next()
            .is_some_and(|line| line.starts_with("#!") && line.ends_with("sh"))
    });
    (is_usable && repo.settings(r"^core\.hookspath$").is_empty()).then_some(path)
}

impl Part {
    pub fn apply(&self, text: &str) -> Result<String> {
        match self {
            Self::Hooks(entries) => hook_files::with_entries(*entries, text),
            Self::Trust(trust) => trust.apply(text),
            Self::Block(block) => block.apply(text),
            // A file of that name that the user wrote or changed stays theirs.
            Self::Whole { text: ours, .. } => {
                Ok(if text.is_empty() { ours.as_str() } else { text }.to_owned())
            }
        }
    }

    pub fn strip(&self, text: &str) -> Result<String> {
        match self {
            Self::Hooks(entries) => hook_files::without_entries(*entries, text),
            Self::Trust(trust) => trust.strip(text),
            Self::Block(block) => block.strip(text),
            Self::Whole { text: ours, .. } => {
                Ok(if text == ours { "\n".to_owned() } else { text.to_owned() })
            }
        }
    }

    /// Whether nothing of anybody's is left.
    pub fn is_blank(&self, text: &str) -> bool {
        matches!(
            without_bom(text).replace(char::is_whitespace, "").as_str(),
            "" | "{}" | "{\"version\":1}" | "#!/bin/sh"
        )
    }

    pub fn purpose(&self) -> String {
        match self {
            Self::Hooks(Entries::StandIn) => {
                "guards the worktrees that Codex makes itself".to_owned()
            }
            Self::Hooks(Entries::Guard(host)) => format!("hook entries for {}", host.name),
            Self::Trust(_) => "Codex's trust for those entries, and for no other".to_owned(),
            Self::Block(Block { purpose, .. }) | Self::Whole { purpose, .. } => {
                (*purpose).to_owned()
            }
        }
    }
}
