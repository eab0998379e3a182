//! Installing as a guest. One function brings a site to "these hosts are guarded"; uninstalling asks for none.
//!
//! Every file is read and every edit worked out before the first write, so a file that cannot be read changes nothing.

mod block;
pub mod doctor;
pub mod hook_files;
mod link;
mod parts;
pub mod stand_in;
pub mod templates;
pub mod trust;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hook_files::Entries;
pub use link::binary_link;
use parts::Part;
use serde::{Deserialize, Serialize};
pub use templates::drift;

use crate::base::files::{self, folder_of};
use crate::base::record::Record;
use crate::base::text::sha256_hex;
use crate::hosts::{self, CODEX, Host};
use crate::world::{Environment, Repo, World, paths};

const MAX_FILE_BYTES: u64 = 4 << 20;

/// A repository, or else all of a user's projects.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub env: &'a Environment,
    pub repo: Option<&'a Repo>,
}

/// What an install did, so that it can be undone to the byte.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Installation {
    pub hosts: BTreeSet<String>,
    files: BTreeMap<PathBuf, Original>,
    folders: BTreeSet<PathBuf>,
    /// Claude Code's `permissions.deny` entries at the time, for `harness doctor`.
    pub denied: BTreeSet<String>,
    #[serde(default)]
    is_guard_only: bool,
    /// The checkout that this one was copied from. Links in a copy can still lead there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    copied_from: Option<PathBuf>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Original {
    existed: bool,
    /// Kept only where taking our part out would not give it back to the byte, because such files can hold secrets.
    text: Option<String>,
    installed_sha256: String,
}

impl Record for Installation {}

impl Installation {
    /// Makes a record that came here by a copy or a move speak of this repository's files alone.
    fn bring_to(&mut self, repo: &Repo) {
        const EXCLUDE: &str = "info/exclude";
        if self.files.contains_key(&paths::real(&repo.common_dir.join(EXCLUDE))) {
            return;
        }
        let Some(exclude) = self.files.keys().find(|path| path.ends_with(EXCLUDE)) else { return };
        let old_git = folder_of(folder_of(exclude));
        // Where git's folder is apart from the checkout, nothing says which paths were inside.
        let old_top = old_git.ends_with(".git").then(|| folder_of(old_git).to_owned());
        let here = |path: &Path| {
            Some(repo.main_checkout().join(path.strip_prefix(old_top.as_ref()?).ok()?))
        };
        self.files = self
            .files
            .iter()
            .filter_map(|(path, original)| Some((here(path)?, original.clone())))
            .collect();
        self.folders = self.folders.iter().filter_map(|folder| here(folder)).collect();
        self.copied_from = old_top;
    }

    fn is_the_originals(&self, repo: &Repo, path: &Path) -> bool {
        let Some(original) = &self.copied_from else { return false };
        Repo::holding(path)
            .is_some_and(|holder| holder.root == *original && holder.common_dir != repo.common_dir)
    }
}

/// Makes a user's installs take turns, until the file is dropped: they edit the same files.
pub fn take_turn(env: &Environment) -> Result<std::fs::File> {
    // Locking the folder leaves no file behind.
    let home = std::fs::File::from(fs_err::File::open(env.home())?);
    home.lock().context("cannot lock the home folder against other installs")?;
    Ok(home)
}

pub struct Plan<'a> {
    site: Site<'a>,
    pub edits: Vec<Edit>,
    installation: Installation,
}

#[derive(Serialize)]
pub struct Edit {
    pub path: PathBuf,
    pub action: &'static str,
    pub purpose: String,
    #[serde(skip)]
    text: Option<String>,
    /// What the file held when the edit was worked out.
    #[serde(skip)]
    based_on: Option<String>,
    #[serde(skip)]
    new_mode: u32,
}

pub fn read(path: &Path) -> Result<Option<String>> {
    files::read_optional(path, MAX_FILE_BYTES)
}

impl<'a> Site<'a> {
    pub fn hooks_file(self, host: &Host) -> PathBuf {
        match self.repo {
            Some(repo) => repo.main_checkout().join(host.folder).join(host.project_hooks),
            None => host.user_folder(self.env).join(host.user_hooks),
        }
    }

    /// The user's hook file for Codex, where a repository has its stand-in entries.
    pub fn stand_in_file(self) -> Option<PathBuf> {
        let file = Site { repo: None, ..self }.hooks_file(&CODEX);
        (paths::real(&file) != paths::real(&self.hooks_file(&CODEX))).then_some(file)
    }

    /// Where Codex keeps its trust for projects and hooks.
    pub fn trust_file(self) -> PathBuf {
        CODEX.user_folder(self.env).join("config.toml")
    }

    fn record_file(self) -> PathBuf {
        self.repo
            .map_or_else(|| self.env.user_state(), |repo| repo.common_dir.join("harness"))
            .join("install.json")
    }

    pub fn installation(self) -> Result<Option<Installation>> {
        Installation::load(&self.record_file())
    }

    /// The hosts whose hook file has our entries, or had them when we last looked.
    pub fn guarded_hosts(self) -> Vec<&'static Host> {
        let recorded = self.installation().ok().flatten().unwrap_or_default().hosts;
        let has_entries = |host: &'static Host| {
            read(&self.hooks_file(host))
                .is_ok_and(|text| text.is_some_and(|text| Entries::Guard(host).are_in(&text)))
        };
        hosts::ALL
            .into_iter()
            .filter(|host| recorded.contains(host.id) || has_entries(host))
            .collect()
    }

    /// Claude Code and Codex, and Cursor where there is a sign of it.
    pub fn default_hosts(self) -> Vec<&'static Host> {
        let cursor = &hosts::CURSOR;
        let has_cursor = folder_of(&self.hooks_file(cursor)).is_dir()
            || cursor.user_folder(self.env).is_dir()
            || self.env.find_program(cursor.program).is_some();
        hosts::ALL.into_iter().filter(|host| *host != cursor || has_cursor).collect()
    }

    pub fn is_guard_only(self) -> bool {
        self.installation()
            .is_ok_and(|installation| installation.is_some_and(|it| it.is_guard_only))
    }

    pub fn plan(self, hosts: &[&'static Host], is_guard_only: bool) -> Result<Plan<'a>> {
        // Without a readable record, uninstalling still removes what is ours.
        let mut before = self.installation().ok().flatten().unwrap_or_default();
        if let Some(repo) = self.repo {
            before.bring_to(repo);
        }
        // The bytes from before this install would lack trust that other repositories now rely on.
        if link::others_need_stand_in(self) && !hosts.contains(&&CODEX) {
            before.files.remove(&paths::real(&self.trust_file()));
        }
        let mut installation = Installation {
            hosts: hosts.iter().map(|host| host.id.to_owned()).collect(),
            folders: before.folders.clone(),
            copied_from: before.copied_from.clone(),
            denied: hook_files::denied(self),
            is_guard_only,
            ..Installation::default()
        };
        let mut edits = Vec::new();
        for (path, part, is_wanted) in parts::of(self, hosts, is_guard_only)? {
            if self.repo.is_some_and(|repo| before.is_the_originals(repo, &path)) {
                continue;
            }
            let current = match read(&path) {
                Err(_) if !is_wanted && !before.files.contains_key(&path) => continue,
                current => current?,
            };
            let context = || format!("cannot use {}, so nothing was changed", path.display());
            let recorded = before.files.get(&path);
            let original = match (recorded, &current) {
                (Some(recorded), Some(current))
                    if recorded.installed_sha256 == sha256_hex(current)
                        && (recorded.text.is_some() || !recorded.existed) =>
                {
                    recorded.text.clone()
                }
                (_, Some(current)) => {
                    let stripped = part.strip(current).with_context(context)?;
                    let was_ours_alone = stripped != *current
                        && part.is_blank(&stripped)
                        && recorded.is_none_or(|recorded| !recorded.existed);
                    (!was_ours_alone).then_some(stripped)
                }
                (_, None) => None,
            };
            let text = if is_wanted {
                // A whole file that is still as we wrote it is written afresh, which is how it gets updated.
                let base = if matches!(part, Part::Whole { .. }) { &original } else { &current };
                Some(part.apply(base.as_deref().unwrap_or_default()).with_context(context)?)
            } else {
                original.clone()
            };
            if let Some(text) = text.as_ref().filter(|_| is_wanted) {
                let (existed, stripped) = (original.is_some(), part.strip(text).ok());
                installation.files.insert(
                    path.clone(),
                    Original {
                        existed,
                        text: original.filter(|original| Some(original) != stripped.as_ref()),
                        installed_sha256: sha256_hex(text),
                    },
                );
                installation.folders.extend(missing_folders(&path));
            }
            if text != current {
                let action = if current.is_none() {
                    "create"
                } else if text.is_none() {
                    "remove"
                } else {
                    "update"
                };
                edits.push(Edit {
                    path,
                    action,
                    purpose: part.purpose(),
                    text,
                    based_on: current,
                    new_mode: part.mode(),
                });
            }
        }
        installation.folders.extend(missing_folders(&self.env.user_state()));
        Ok(Plan { site: self, edits, installation })
    }
}

impl Plan<'_> {
    pub fn carry_out(&self) -> Result<()> {
        let (record, is_installing) =
            (self.site.record_file(), !self.installation.hosts.is_empty());
        for edit in &self.edits {
            ensure!(
                read(&edit.path)? == edit.based_on,
                "another program has just changed {}, so nothing was written; try again",
                edit.path.display()
            );
        }
        // The record and the link come first, so that no entry ever exists without them.
        if is_installing {
            link::acquire(self.site.env, &record)?;
            if self.site.installation().ok().flatten().as_ref() != Some(&self.installation) {
                self.installation.save(&record)?;
            }
        }
        for edit in &self.edits {
            match &edit.text {
                Some(text) => write(&edit.path, text, edit.new_mode)?,
                None => fs_err::remove_file(&edit.path)?,
            }
        }
        if !is_installing {
            files::if_present(fs_err::remove_file(&record))?;
            link::release(self.site.env, &record);
        }
        // Only an empty folder can be removed this way.
        self.installation
            .folders
            .iter()
            .rev()
            .map(PathBuf::as_path)
            .chain([folder_of(&record)])
            .for_each(|folder| _ = std::fs::remove_dir(folder));
        Ok(())
    }
}

fn missing_folders(path: &Path) -> impl Iterator<Item = PathBuf> {
    path.ancestors().skip(1).take_while(|folder| !folder.exists()).map(Path::to_owned)
}

/// Replaces a file that a person owns: through links, and with its permissions kept.
pub fn write(path: &Path, text: &str, new_mode: u32) -> Result<()> {
    files::write_keeping_mode(&paths::real(path), text, new_mode)
}

/// Whether some host's entries here are new enough to follow subagents, and came with the roles.
pub fn follows_subagents(world: &World) -> bool {
    let sites = [world.repo.as_ref(), None].map(|repo| Site { env: &world.env, repo });
    let has_entry = |site: &Site, host: &'static Host| {
        let wanted = if host.capabilities.read_only_role_enforcement {
            "harness hook subagent-stop"
        } else {
            "harness hook"
        };
        let is_enough = |text: String| text.contains(wanted) && Entries::Guard(host).are_in(&text);
        read(&site.hooks_file(host)).is_ok_and(|text| text.is_some_and(is_enough))
    };
    let calling = hosts::calling_host(&world.env);
    let mut candidates =
        hosts::ALL.into_iter().filter(|host| calling.is_none_or(|calling| calling == *host));
    candidates.any(|host| sites.iter().any(|site| has_entry(site, host) && !site.is_guard_only()))
}

impl Edit {
    /// The folder of files like this one, if there are many of them.
    pub fn shelf(&self) -> Option<&Path> {
        match self.purpose.as_str() {
            parts::SKILL => self.path.ancestors().nth(2),
            parts::AGENT => self.path.parent(),
            _ => None,
        }
    }
}

impl Part {
    fn mode(&self) -> u32 {
        match self {
            Self::Trust(_) => 0o600,
            Self::Block(block) if block.is_script => 0o755,
            _ => 0o644,
        }
    }
}
