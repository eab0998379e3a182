//! The ways in which a host's hooks get switched off.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;
use toml_edit::Item;

use super::{Exam, INSTALL, State};
use crate::base::files::{self, name_of};
use crate::hosts::switches::codex_switch_in;
use crate::hosts::{CODEX, MANAGED_FOLDERS};
use crate::install::hook_files::Entries;
use crate::install::{Site, hook_files, trust};

impl Exam<'_> {
    pub(super) fn claude_switches(&mut self, here: Site) {
        let before = self.checks.len();
        let mut all = hook_files::claude_settings(here);
        for folder in MANAGED_FOLDERS.map(Path::new) {
            all.push(folder.join("managed-settings.json"));
            let drop_ins = files::entries(&folder.join("managed-settings.d"));
            all.extend(drop_ins.filter(|file| name_of(file).ends_with(".json")));
        }
        for file in all {
            let Some(settings) = self.read(&file, hook_files::parse) else { continue };
            let shown = self.world.show(&file);
            let switches = ["disableAllHooks", "allowManagedHooksOnly"]
                .into_iter()
                .filter(|key| settings[key] == true);
            let is_set = |name: &&str| match &settings["env"][name] {
                Value::Null => false,
                Value::String(text) => is_on(text),
                other => is_on(&other.to_string()),
            };
            for key in switches.chain(SIMPLE_MODES.into_iter().filter(is_set)) {
                self.problem(
                    format!("{key} in {shown} turns hooks off"),
                    format!("remove {key} from that file"),
                );
            }
        }
        for name in
            SIMPLE_MODES.into_iter().filter(|name| self.world.env.get(name).is_some_and(is_on))
        {
            self.problem(
                format!("{name} in this environment turns hooks off"),
                format!("unset {name}"),
            );
        }
        if self.checks.len() == before {
            self.say(State::Ok, "hooks are not disabled");
        }
    }

    pub(super) fn codex_trust(&mut self, ours: Entries, site: Site, file: &Path, settings: &Value) {
        let Some(config) = self.read(&site.trust_file(), trust::parse) else { return };
        let record = |entry: &trust::Entry, key: &str| {
            config.get("hooks")?.get("state")?.get(&entry.key)?.get(key)
        };
        let is_live = |entry: &trust::Entry| {
            record(entry, "trusted_hash").and_then(Item::as_str) == Some(&entry.hash)
                && record(entry, "enabled").and_then(Item::as_bool) != Some(false)
        };
        let entries: Vec<_> = trust::entries(ours, file, settings)
            .into_iter()
            .filter(|entry| entry.is_ours)
            .collect();
        if !entries.iter().all(is_live) {
            let shown = self.world.show(file);
            self.problem(
                format!("Codex does not trust the entries in {shown}, or has them disabled, and skips them"),
                INSTALL,
            );
        } else if !entries.is_empty() {
            self.say(State::Ok, "Codex's trust for the entries is current");
        }
    }

    pub(super) fn codex_project_trust(&mut self, site: Site) {
        let Some(repo) = site.repo else { return };
        let Some(config) = self.read(&site.trust_file(), trust::parse) else { return };
        if !trust::is_project_trusted(&config, repo.main_checkout()) {
            self.problem(
                "Codex does not trust this project, so it loads none of its hooks",
                "start `codex` here and trust the project; \
                 if you do not use Codex, run `harness uninstall --host codex`",
            );
        }
    }

    /// The files that Codex reads when it starts at the top of this checkout.
    pub(super) fn codex_switches(&mut self, site: Site) {
        let before = self.checks.len();
        let mut all = vec![site.trust_file(), self.world.root().join(CODEX_CONFIG)];
        for name in ["config.toml", "managed_config.toml", "requirements.toml"] {
            all.push(Path::new("/etc/codex").join(name));
        }
        for file in all {
            self.codex_config(&file);
        }
        if self.checks.len() == before {
            self.say(State::Ok, "hooks are not disabled");
        }
    }

    /// The files that it reads with a profile, in a subfolder or in another checkout.
    pub(super) fn codex_switches_elsewhere(&mut self, site: Site) {
        let profiles = files::entries(&CODEX.user_folder(site.env));
        let mut all: BTreeSet<PathBuf> =
            profiles.filter(|file| name_of(file).ends_with(".config.toml")).collect();
        if let Some(repo) = &self.world.repo {
            all.extend(repo.checkouts().map(|root| root.join(CODEX_CONFIG)));
            // Codex reads an ignored file like any other.
            let pattern = format!(":(top,glob)**/{CODEX_CONFIG}");
            match repo.git(["ls-files", "-z", "--cached", "--others", "--", &pattern]).paths() {
                Ok(found) => all.extend(found.iter().map(|file| repo.root.join(file))),
                Err(error) => self.problem(
                    format!("cannot look for Codex's settings in subfolders: {error:#}"),
                    "make `git ls-files` work here",
                ),
            }
        }
        all.remove(&self.world.root().join(CODEX_CONFIG));
        for file in all {
            self.codex_config(&file);
        }
    }

    fn codex_config(&mut self, file: &Path) {
        if let Some(key) = self.read(file, trust::parse).and_then(|config| codex_switch_in(&config))
        {
            self.problem(
                format!("{} turns hooks off", self.world.show(file)),
                format!("remove `{key}` from that file"),
            );
        }
    }
}

const CODEX_CONFIG: &str = ".codex/config.toml";
const SIMPLE_MODES: [&str; 2] = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];

fn is_on(value: &str) -> bool {
    !matches!(value, "" | "0" | "false")
}
