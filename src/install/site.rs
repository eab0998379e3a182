//! Where the guard is installed, and for which hosts.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::entries::{Entries, Form};
use super::record::Installation;
use super::templates::AGENTS_FOLDER;
use super::user_files::{settings_or_empty, text_or_empty};
use crate::base::diagnostics::Logged;
use crate::base::files::{self, name_of};
use crate::base::record::Record;
use crate::hosts::{self, Host, hook_file};
use crate::world::{Environment, Repo, World, paths};

/// A site is a repository, or else all of a user's projects.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub env: &'a Environment,
    pub repo: Option<&'a Repo>,
}

impl<'a> Site<'a> {
    /// The repository of `world`, or outside one the user's site.
    pub fn here(world: &'a World) -> Self {
        Self { env: &world.env, repo: world.repo.as_ref() }
    }

    /// The site of all the projects of this site's user.
    pub fn of_user(self) -> Self {
        Self { repo: None, ..self }
    }

    /// The file that gets the entries for `host`.
    pub fn hooks_file(self, host: &Host) -> PathBuf {
        host.hooks_file(self.env, self.repo)
    }

    /// The file that gets a team's entries for `host`, if that is not the one for a person's.
    pub(super) fn shared_file(self, host: &Host) -> Option<PathBuf> {
        Some(self.repo?.main_checkout().join(host.folder).join(host.setup.shared_settings?))
    }

    /// The user's hook file, if a repository has stand-in entries for `host` there.
    pub(super) fn stand_in_file(self, host: &Host) -> Option<PathBuf> {
        host.setup.stand_in_entries?;
        let file = self.of_user().hooks_file(host);
        (paths::real(&file) != paths::real(&self.hooks_file(host))).then_some(file)
    }

    /// Where `host` keeps its trust for projects and hooks, if it asks for trust.
    pub(super) fn trust_file(self, host: &Host) -> Option<PathBuf> {
        Some(host.user_folder(self.env).join(host.setup.trust.as_ref()?.file))
    }

    /// Whether `host` ignores this repository's hooks until the person trusts the project.
    pub fn awaits_trust(self, host: &Host) -> bool {
        let (Some(repo), Some(format)) = (self.repo, &host.setup.trust) else { return false };
        let text = text_or_empty(&host.user_folder(self.env).join(format.file));
        // A fault is not logged, because its message quotes the file.
        !hook_file::parse_toml(&text)
            .is_ok_and(|config| (format.trusts_project)(&config, repo.main_checkout()))
    }

    /// Where the record of the installation is kept.
    pub(super) fn record_file(self) -> PathBuf {
        let folder = match self.repo {
            Some(repo) => repo.common_dir.join("harness"),
            None => self.env.user_state(),
        };
        folder.join("install.json")
    }

    /// The record of the last install here.
    pub fn installation(self) -> Result<Option<Installation>> {
        Installation::load(&self.record_file())
    }

    /// Without a readable record, what is ours can still be recognised and removed.
    pub(super) fn installation_or_empty(self) -> Installation {
        self.installation().logged().flatten().unwrap_or_default()
    }

    /// The hosts that were installed here, or whose hook file has a person's entries.
    pub fn guarded_hosts(self) -> Vec<&'static Host> {
        let recorded = self.installation_or_empty().hosts;
        let is_guarded =
            |host: &&'static Host| recorded.contains(host.id) || self.has_personal_entries(host);
        hosts::ALL.into_iter().filter(is_guarded).collect()
    }

    /// A team's entries do not count, because they say nothing of the hosts on this machine.
    fn has_personal_entries(self, host: &'static Host) -> bool {
        let entries = Entries { host, form: Form::Shell };
        let text = text_or_empty(&self.hooks_file(host));
        let is_shared = |settings| entries.form_in(&settings) == Some(Form::Shared);
        entries.are_in(&text) && !host.parse_settings(&text).is_ok_and(is_shared)
    }

    /// The hosts of which there is a sign on this machine.
    pub fn present_hosts(self) -> Vec<&'static Host> {
        let is_present = |host: &&'static Host| {
            self.env.find_program(host.program).is_some() || self.has_own_folder(host)
        };
        hosts::ALL.into_iter().filter(is_present).collect()
    }

    /// A folder that holds only what an install has put there is no sign of the host.
    fn has_own_folder(self, host: &'static Host) -> bool {
        let folder = host.user_folder(self.env);
        let setup = &host.setup;
        let hooks = host.user_hooks.split_once('/').map_or(host.user_hooks, |(folder, _)| folder);
        let mut ours = vec![hooks, AGENTS_FOLDER, name_of(setup.skills.as_ref())];
        ours.extend(setup.trust.as_ref().map(|format| format.file));
        ours.extend(setup.user_instructions);
        let text = text_or_empty(&self.of_user().hooks_file(host));
        let mut forms = [Form::Shell, Form::StandIn].into_iter();
        let may_be_ours = forms.any(|form| Entries { host, form }.are_in(&text));
        let has_more = files::entries(&folder).any(|path| !ours.contains(&name_of(&path)));
        has_more || (folder.is_dir() && !may_be_ours)
    }

    /// Whether the install left out what only features need.
    pub fn is_guard_only(self) -> bool {
        self.installation_or_empty().is_guard_only
    }

    /// Whether the install wrote what a team commits.
    pub fn is_shared(self) -> bool {
        self.installation_or_empty().is_shared
    }

    /// Every call that the hosts' own settings refuse here.
    pub fn denied(self) -> BTreeSet<String> {
        let mut denied = BTreeSet::new();
        for host in hosts::ALL {
            let Some(pointer) = host.setup.denials else { continue };
            for file in host.hook_sources(self.env, self.repo) {
                if let Some(Value::Array(calls)) = settings_or_empty(&file).pointer(pointer) {
                    denied.extend(calls.iter().filter_map(Value::as_str).map(str::to_owned));
                }
            }
        }
        denied
    }

    fn follows_subagents(self, host: &'static Host) -> bool {
        let text = text_or_empty(&self.hooks_file(host));
        let has_events =
            !host.capabilities.read_only_role_enforcement || text.contains("subagent-stop");
        has_events && Entries { host, form: Form::Shell }.are_in(&text) && !self.is_guard_only()
    }
}

/// Whether some host's entries here are new enough to follow subagents, and came with the roles.
pub fn follows_subagents(world: &World) -> bool {
    let here = Site::here(world);
    let candidates = match hosts::calling_host(&world.env) {
        Some(host) => vec![host],
        None => hosts::ALL.to_vec(),
    };
    candidates
        .into_iter()
        .any(|host| here.follows_subagents(host) || here.of_user().follows_subagents(host))
}
