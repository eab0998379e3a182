//! Reading the user's file and the project's, and laying one over the other.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use toml::{Table, Value};

use super::custom::CustomRule;
use super::file::{FILE_NAME, File, VERSION};
use super::mistakes;
use super::settings::Config;
use super::values::{Level, Switch};
use crate::base::files;
use crate::base::text::{one_line, without_bom};
use crate::world::World;

const MAX_FILE_BYTES: u64 = 256 << 10;
const ALL_IGNORED: &str = "is ignored and no exceptions apply";
const MAX_PROBLEM_BYTES: usize = 300;

/// The lists that add up across the files. Every other value replaces the one before it.
const ADDITIVE_LISTS: [&str; 4] =
    ["egress.allow", "deploy.notProduction", "worktree.allow", "runtimefloor.secretAllow"];

/// How the keys begin that can lift a protection.
const LIFTING_KEYS: [&str; 4] =
    ["runtimefloor.releaseAuto", "rules.", "gates.", "team.permissions"];

/// The tables that count only in the user's own file, since a repository's may be a stranger's.
const PERSONAL_TABLES: [&str; 3] = ["fence", "mask", "notify"];

impl Config {
    /// A mistake that costs a value of `[team]`. Its default could merge what was to be left alone.
    pub fn problem_for_teams(&self) -> Option<&String> {
        let concerns_teams = |text: &&String| {
            ["`team.", ": team.", ALL_IGNORED].iter().any(|mark| text.contains(mark))
        };
        self.problems.iter().find(concerns_teams)
    }

    /// Reads both files. `is_rule` says which built-in rules have a level that can be changed.
    ///
    /// It never fails, and names what is wrong in `problems`. A mistake costs only its own value.
    /// If a file cannot be read at all, no file grants an exception.
    pub fn load(world: &World, is_rule: fn(&str) -> bool) -> Self {
        Self::from_files(world, is_rule, &[world.env.user_config(), project_file(world)])
    }

    /// What one of the two files says by itself.
    pub fn of_file(world: &World, path: PathBuf) -> Self {
        Self::from_files(world, |_| true, &[path])
    }

    fn from_files(world: &World, is_rule: fn(&str) -> bool, paths: &[PathBuf]) -> Self {
        let mut layers = Layers { is_rule, table: Table::new(), custom_rules: Vec::new() };
        let mut problems = Vec::new();
        let mut is_any_unreadable = false;
        let user_file = world.env.user_config();
        for path in paths {
            match read(path) {
                Ok(None) => {}
                Ok(Some(mut table)) => {
                    let mut found = Vec::new();
                    if *path != user_file {
                        found = remove_personal_tables(&mut table, &world.show(&user_file));
                    }
                    found.extend(layers.add(table));
                    for problem in found {
                        let problem = one_line(&problem, MAX_PROBLEM_BYTES);
                        problems.push(format!("{}: {problem}", world.show(path)));
                    }
                }
                Err(error) => {
                    is_any_unreadable = true;
                    let file = world.show(path);
                    problems.push(format!("{file} {ALL_IGNORED}: {error}"));
                }
            }
        }
        let mut config = layers.into_config().unwrap_or_else(|error| {
            let problem = one_line(error.message(), MAX_PROBLEM_BYTES);
            problems.push(format!("{FILE_NAME} {ALL_IGNORED}: {problem}"));
            Self::default()
        });
        config.problems = problems;
        if is_any_unreadable {
            config.withdraw_exceptions();
        }
        let verification = world.env.get("HARNESS_LIVEMSG_VERIFICATION");
        if let Some(Switch(is_on)) = verification.and_then(Switch::from_word) {
            config.verifies_messages = is_on;
        }
        config
    }
}

/// The project's file. A linked worktree that has none of its own uses the main checkout's.
pub fn project_file(world: &World) -> PathBuf {
    // A repository that the agent has only walked into, or has just cloned, grants itself nothing.
    if world.spans_repositories() {
        return world.start.join(FILE_NAME);
    }
    let own = world.root().join(FILE_NAME);
    if world.root() == world.main_checkout() || own.exists() {
        own
    } else {
        world.main_checkout().join(FILE_NAME)
    }
}

/// `None` if there is no such file.
fn read(path: &Path) -> Result<Option<Table>> {
    let Some(text) = files::if_present(files::read_text(path, MAX_FILE_BYTES))? else {
        return Ok(None);
    };
    let text = without_bom(&text);
    let table: Table = text.parse().map_err(|error| with_line(&error, text))?;
    if let Some(version) = table.get("version").and_then(Value::as_integer) {
        ensure!(
            version == i64::from(VERSION),
            "it is version {version}, and this harness reads version {VERSION}"
        );
    }
    Ok(Some(table))
}

/// Takes out of a project's file what only `user_file` may say, and names it.
fn remove_personal_tables(file: &mut Table, user_file: &str) -> Vec<String> {
    let mut problems = Vec::new();
    for name in PERSONAL_TABLES {
        if file.remove(name).is_some() {
            problems.push(format!("`{name}` is ignored, because only {user_file} can set it"));
        }
    }
    problems
}

fn with_line(error: &toml::de::Error, text: &str) -> anyhow::Error {
    let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
    let line = before.matches('\n').count() + 1;
    anyhow!("line {line}: {}", one_line(error.message(), MAX_PROBLEM_BYTES))
}

/// What the files that have been read so far say together.
struct Layers {
    is_rule: fn(&str) -> bool,
    table: Table,
    custom_rules: Vec<CustomRule>,
}

impl Layers {
    /// Lays a file over those before it, and says what had to be left out of it.
    fn add(&mut self, mut file: Table) -> Vec<String> {
        let mut problems = Vec::new();
        for mistake in mistakes::remove_from(&mut file) {
            self.withdraw(&mistake.key);
            problems.push(mistake.message);
        }
        problems.extend(self.take_custom_rules(&mut file));
        problems.extend(self.remove_unknown_rules(&mut file));
        overlay(&mut self.table, file, "");
        problems
    }

    /// A wrong value may have been meant to restore what an earlier file lifts, so that goes too.
    fn withdraw(&mut self, key: &str) {
        if LIFTING_KEYS.iter().any(|start| key.starts_with(start))
            && let Some((section, name)) = key.split_once('.')
            && let Some(Value::Table(section)) = self.table.get_mut(section)
            && let Some(earlier) = section.get(name)
            && earlier.clone().try_into() != Ok(Level::Deny)
        {
            section.remove(name);
        }
    }

    fn take_custom_rules(&mut self, file: &mut Table) -> Vec<String> {
        let rules: Vec<CustomRule> = match file.remove("rule").map(Value::try_into) {
            None => Vec::new(),
            Some(Ok(rules)) => rules,
            Some(Err(error)) => return vec![format!("rule: {}", error.message())],
        };
        let mut problems = Vec::new();
        for rule in rules {
            match rule.validate(self.is_rule) {
                Ok(()) => self.custom_rules.push(rule),
                Err(problem) => problems.push(format!("rule `{}` is ignored: {problem}", rule.id)),
            }
        }
        problems
    }

    fn remove_unknown_rules(&self, file: &mut Table) -> Vec<String> {
        let mut problems = Vec::new();
        if let Some(Value::Table(levels)) = file.get_mut("rules") {
            levels.retain(|id, _| {
                let is_known =
                    (self.is_rule)(id) || self.custom_rules.iter().any(|rule| rule.id == id);
                if !is_known {
                    problems.push(format!(
                        "rules.{id}: there is no rule of that name whose level can be changed"
                    ));
                }
                is_known
            });
        }
        problems
    }

    fn into_config(self) -> Result<Config, toml::de::Error> {
        let file = if self.table.is_empty() { File::default() } else { self.table.try_into()? };
        Ok(Config::from(File { rule: self.custom_rules, ..file }))
    }
}

/// Merges `upper` into `lower`. `prefix` is the tables' own key with a dot, or empty at the top.
fn overlay(lower: &mut Table, upper: Table, prefix: &str) {
    for (name, value) in upper {
        let key = format!("{prefix}{name}");
        match (lower.get_mut(&name), value) {
            (Some(Value::Table(lower)), Value::Table(upper)) => {
                overlay(lower, upper, &format!("{key}."));
            }
            (Some(Value::Array(lower)), Value::Array(upper))
                if ADDITIVE_LISTS.contains(&key.as_str()) =>
            {
                lower.extend(upper);
            }
            (_, value) => {
                lower.insert(name, value);
            }
        }
    }
}
