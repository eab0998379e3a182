//! The ways in which a command configures git.
//!
//! Git hands `-c` on to aliases and other children through the environment. So does this module,
//! which leaves the `GIT_CONFIG_*` variables as the one place to read settings from.

use std::path::PathBuf;

use super::run::Git;
use crate::base::text::listed;
use crate::effects::marks::{self, UNKNOWN};
use crate::effects::prior_steps::Change;
use crate::effects::programs::Args;
use crate::effects::{Access, GitAction, GitSite, Overrides};

/// The variable that says how many settings git takes from the environment.
pub(super) const COUNT: &str = "GIT_CONFIG_COUNT";
const MAX_SETTINGS: usize = 100;
const SOURCES: [&str; 6] = [
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_CONFIG_PARAMETERS",
    "HOME",
    "XDG_CONFIG_HOME",
];

impl Git<'_> {
    /// Takes in `-c` and `--config-env`.
    pub(super) fn configure(&mut self, global: &Args) {
        let mut settings = self.given_settings();
        let inherited = settings.len();
        for setting in global.values("-c") {
            let (key, value) = setting.split_once('=').unwrap_or((setting, "true"));
            settings.push((key.to_owned(), value.to_owned()));
        }
        for setting in global.values("--config-env") {
            let (key, variable) = setting.rsplit_once('=').unwrap_or((setting, ""));
            settings.push((key.to_owned(), self.context.variable(variable).to_string()));
        }
        for (index, (key, value)) in settings.iter().enumerate().skip(inherited) {
            self.context.export(&format!("GIT_CONFIG_KEY_{index}"), key);
            self.context.export(&format!("GIT_CONFIG_VALUE_{index}"), value);
            self.context.export(COUNT, &(index + 1).to_string());
        }
    }

    /// The keys and values that this run of git is given.
    pub(super) fn given_settings(&self) -> Vec<(String, String)> {
        let Some(count) = self.context.assigned(COUNT).filter(|count| !count.is_empty()) else {
            return Vec::new();
        };
        let Ok(count @ ..=MAX_SETTINGS) = count.parse() else {
            return vec![(UNKNOWN.to_owned(), UNKNOWN.to_owned())];
        };
        let variable = |name: String| {
            self.context.assigned(&name).or(self.context.world().env.get(&name)).unwrap_or(UNKNOWN)
        };
        let setting = |index: usize| {
            let key = variable(format!("GIT_CONFIG_KEY_{index}"));
            (key.to_owned(), variable(format!("GIT_CONFIG_VALUE_{index}")).to_owned())
        };
        (0..count).map(setting).collect()
    }

    /// What earlier steps have stored for a folder, and then what this run is given.
    pub(super) fn overrides(&self, dir: Option<&PathBuf>) -> Overrides {
        let mut overrides = Overrides::default();
        for (folder, setting) in &self.context.prior().git_settings {
            if dir.is_none_or(|dir| dir.starts_with(folder)) {
                overrides.settings.push(marks::shown(setting).into_owned());
            }
        }
        for (key, value) in self.given_settings() {
            overrides.settings.push(marks::shown(&format!("{key}={value}")).into_owned());
        }
        for name in SOURCES {
            if let Some(value) = self.context.assigned(name) {
                overrides.variables.push((name.to_owned(), marks::shown(value).into_owned()));
            }
        }
        overrides
    }

    /// Notes a setting that this step stores in its repository.
    pub(super) fn store(&mut self, setting: &str) {
        for GitSite { dir, repo, .. } in self.sites() {
            if let Some(folder) = repo.map(|repo| repo.root).or(dir) {
                self.context.remember(Change::GitSetting { folder, setting: setting.to_owned() });
            }
        }
    }

    /// Gives the effects of `git config`.
    pub(super) fn config(&mut self) {
        let args = Args::gnu(self.words, "-f= --file= --type=");
        let only_reads = args.has("--get --get-all --get-regexp --get-urlmatch")
            || listed("get list", args.first());
        let assignment = match args.after(usize::from(args.first() == "set")) {
            [key, value, ..] if !only_reads => Some((*key, *value)),
            _ => None,
        };
        let unsets = args.has("--unset --unset-all");
        let is_global = args.has("--global --system");
        if is_global && (assignment.is_some() || unsets) {
            let home = self.context.variable("HOME");
            self.context.file(Access::Append, &format!("{home}/.gitconfig"));
        }
        let Some((key, value)) = assignment else { return };
        if key.eq_ignore_ascii_case("core.hooksPath") && value == "/dev/null" {
            self.emit(GitAction::SkipHooks("core.hooksPath".into()));
        }
        if !key.contains('.') || unsets || args.has("--rename-section") {
            return;
        }
        let setting = format!("{key}={value}");
        if is_global {
            self.context.remember(Change::GitSetting { folder: "/".into(), setting });
        } else if args.value("-f --file").is_none_or(|file| file.ends_with("config")) {
            self.store(&setting);
        }
    }
}
