//! The ways in which a host's hooks get switched off.

use std::path::Path;

use serde_json::Value;
use toml_edit::{DocumentMut, Item};

use super::{Exam, INSTALL, State};
use crate::hosts::{CODEX, MANAGED_FOLDERS};
use crate::install::{self, Site, hook_files, trust};

impl Exam<'_> {
    pub(super) fn claude_switches(&mut self, here: Site) {
        let before = self.checks.len();
        let managed = MANAGED_FOLDERS.map(|folder| Path::new(folder).join("managed-settings.json"));
        for file in hook_files::claude_settings(here).into_iter().chain(managed) {
            let Some(settings) = install::read(&file).ok().flatten().map(|text| hook_files::parse(&text)) else {
                continue;
            };
            let shown = self.world.show(&file);
            let Ok(settings) = settings else {
                self.problem(format!("{shown} is not plain JSON, so Claude Code ignores it"), "repair that file");
                continue;
            };
            let switches = ["disableAllHooks", "allowManagedHooksOnly"].into_iter().filter(|key| settings[key] == true);
            let variables = SIMPLE_MODES.into_iter().filter(|name| settings["env"][name].as_str().is_some_and(is_on));
            switches.chain(variables).for_each(|key| {
                self.problem(format!("{key} in {shown} turns hooks off"), format!("remove {key} from that file"))
            });
        }
        for name in SIMPLE_MODES.into_iter().filter(|name| self.world.env.get(name).is_some_and(is_on)) {
            self.problem(format!("{name} in this environment turns hooks off"), format!("unset {name}"));
        }
        if self.checks.len() == before {
            self.say(State::Ok, "hooks are not disabled");
        }
    }

    pub(super) fn codex_trust(&mut self, site: Site, settings: &Value) {
        let user_file = CODEX.user_folder(site.env).join("config.toml");
        let Some(config) = self.read(&user_file, trust::parse) else { return };
        let record = |entry: &trust::Entry, key: &str| config.get("hooks")?.get("state")?.get(&entry.key)?.get(key);
        let is_live = |entry: &trust::Entry| {
            record(entry, "trusted_hash").and_then(Item::as_str) == Some(&entry.hash)
                && record(entry, "enabled").and_then(Item::as_bool) != Some(false)
        };
        match trust::entries(&site.hooks_file(&CODEX), settings).iter().filter(|entry| entry.is_ours).all(is_live) {
            true => self.say(State::Ok, "Codex's trust for the entries is current"),
            false => self.problem(
                "Codex does not trust the entries, or has them disabled, and skips them without a word",
                INSTALL,
            ),
        }
        if let Some(repo) = site.repo {
            if !trust::is_project_trusted(&config, repo.main_checkout()) {
                self.problem("Codex does not trust this project, so it loads none of its hooks", "start `codex` here and trust the project; if you do not use Codex, run `harness uninstall --host codex`");
            }
            for worktree in repo.linked_worktrees().filter(|root| root.is_dir() && !root.join(CODEX.folder).is_dir()) {
                self.problem(
                    format!(
                        "the worktree {} has no .codex folder, so Codex runs no hooks there",
                        self.world.show(&worktree)
                    ),
                    INSTALL,
                );
            }
        }
    }

    pub(super) fn codex_switches(&mut self, site: Site) {
        let before = self.checks.len();
        for file in [CODEX.user_folder(site.env).join("config.toml"), self.world.root().join(".codex/config.toml")] {
            if self.read(&file, trust::parse).is_some_and(|config| turns_hooks_off(&config)) {
                self.problem(
                    format!("{} turns hooks off", self.world.show(&file)),
                    "remove `hooks = false` under [features], or `allow_managed_hooks_only`",
                );
            }
        }
        if self.checks.len() == before {
            self.say(State::Ok, "hooks are not disabled");
        }
    }
}

const SIMPLE_MODES: [&str; 2] = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];

fn is_on(value: &str) -> bool {
    !matches!(value, "" | "0" | "false")
}

fn turns_hooks_off(config: &DocumentMut) -> bool {
    let feature = config.get("features").and_then(|features| features.get("hooks"));
    feature.and_then(Item::as_bool) == Some(false)
        || config.get("allow_managed_hooks_only").and_then(Item::as_bool) == Some(true)
}
