//! The project's checks, run in the staging worktree as trunk defines them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use super::integrate::Candidate;
use super::process::{Job, TIMED_OUT};
use super::{Team, git_without_hooks};
use crate::base::files::{self, name_of};
use crate::base::pattern::any_wildcard;
use crate::base::text::{listed, without_bom};
use crate::features::versions;
use crate::world::git::split_record;
use crate::world::paths;

const TIME_LIMIT: Duration = Duration::from_secs(3600);
/// Programs that take their commands from a file of the project, and those files.
const RUNNERS: [(&str, &str); 5] = [
    ("npm pnpm yarn bun", "package.json"),
    ("make gmake", "Makefile makefile GNUmakefile"),
    ("just", "justfile Justfile .justfile"),
    ("task", "Taskfile.yml Taskfile.yaml"),
    ("tox nox", "tox.ini noxfile.py"),
];

impl Team<'_> {
    pub(super) fn run_checks(
        &self,
        candidate: &Candidate,
        checks: &[String],
    ) -> Result<Vec<String>> {
        self.stage(&candidate.tip)?;
        self.restore_definitions(candidate, checks)?;
        let has_own_definitions =
            !git_without_hooks(&self.staging(), &["status", "--porcelain", "-uno"])
                .line()?
                .is_empty();
        let mut failures = self.run_in_staging(checks)?;
        self.stage(&candidate.tip)?;
        // What lands is the task's version of those scripts, so that has to work too.
        if has_own_definitions && failures.is_empty() {
            failures.extend(self.run_in_staging(checks)?);
            self.stage(&candidate.tip)?;
        }
        Ok(failures)
    }

    /// Puts trunk's version of the scripts that the checks run into the staging worktree, and of those that these name.
    fn restore_definitions(&self, candidate: &Candidate, checks: &[String]) -> Result<()> {
        let mut unread: Vec<(PathBuf, String)> =
            checks.iter().map(|check| (PathBuf::new(), check.clone())).collect();
        let mut seen = HashSet::new();
        let in_trunk = self.trunk_files(&candidate.head)?;
        while let Some((folder, text)) = unread.pop() {
            for path in scripts_named_in(&text, &folder) {
                // Another text may call other scripts of the same manifest.
                if !seen
                    .insert((path.clone(), path.ends_with("package.json").then(|| text.clone())))
                {
                    continue;
                }
                if !in_trunk.contains(&path) {
                    continue;
                }
                let object = format!("{}:{}", candidate.head, path.display());
                let trunks = self.trunk.git(["cat-file", "blob", &object]).line()?;
                let commands = match name_of(&path) {
                    "package.json" => self.restore_package_scripts(&path, &trunks, &text)?,
                    name if name.contains('.')
                        || trunks.starts_with("#!")
                        || is_runner_file(name) =>
                    {
                        git_without_hooks(
                            &self.staging(),
                            &["--literal-pathspecs", "checkout", "--quiet", &candidate.head, "--"],
                        )
                        .args([&path])
                        .output()?;
                        trunks
                    }
                    _ => continue,
                };
                unread.push((files::folder_of(&path).to_owned(), commands));
            }
        }
        Ok(())
    }

    /// The files of a commit, without its submodules.
    fn trunk_files(&self, commit: &str) -> Result<HashSet<PathBuf>> {
        let records = self.trunk.git(["ls-tree", "-r", "-z", commit]).records()?;
        let entries = records.iter().filter_map(|record| split_record(record));
        Ok(entries.filter(|(fields, _)| fields.contains(&"blob")).map(|(_, path)| path).collect())
    }

    /// A manifest's dependencies are the task's. Only its scripts define checks, and this gives those that `caller` runs.
    fn restore_package_scripts(&self, path: &Path, trunks: &str, caller: &str) -> Result<String> {
        let (path, parse) = (self.staging().join(path), |text: &str| {
            serde_json::from_str::<Value>(without_bom(text)).unwrap_or_default()
        });
        let (scripts, mut own) = (
            parse(trunks).get("scripts").cloned().unwrap_or_default(),
            parse(&files::read_optional(&path, versions::MAX_BYTES)?.unwrap_or_default()),
        );
        if own.is_object() && own["scripts"] != scripts {
            own["scripts"] = scripts.clone();
            files::replace(&path, own.to_string().as_bytes(), None)?;
        }
        let is_called = |name: &str| {
            words_of(caller).any(|word| {
                any_wildcard(word, name) || matches!(name.strip_suffix(word), Some("pre" | "post"))
            })
        };
        let called = scripts.as_object().into_iter().flatten().filter(|(name, _)| is_called(name));
        Ok(called.filter_map(|(_, script)| script.as_str()).collect::<Vec<_>>().join("\n"))
    }

    /// Gives each command that fails, with the end of its output.
    pub(super) fn run_in_staging(&self, commands: &[String]) -> Result<Vec<String>> {
        let mut failures = Vec::new();
        for command in commands {
            let (name, script) = (
                format!("check-{}", crate::base::id::ordered_name()),
                format!("exec 2>&1; {command}"),
            );
            let mut process = self.launch(&Job {
                name: &name,
                command: &["sh", "-c", &script],
                dir: &self.staging(),
                input: "",
                variable: None,
                time_limit: TIME_LIMIT,
            })?;
            let (code, output) = (process.finish()?, process.output("out"));
            let end = &output[output.ceil_char_boundary(output.len().saturating_sub(400))..];
            failures.extend((code != 0).then(|| {
                format!(
                    "`{command}` {}: {}",
                    if code == TIMED_OUT {
                        "ran for an hour".to_owned()
                    } else {
                        format!("exits with {code}")
                    },
                    end.trim()
                )
            }));
        }
        Ok(failures)
    }
}

fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "\"'`;&|()<>=".contains(c))
        .filter(|word| !word.is_empty())
}

fn is_runner_file(name: &str) -> bool {
    RUNNERS.iter().any(|(_, files)| listed(files, name))
}

/// Each file that the text may run, from the top or from beside it. It errs on the side of too many, of which few exist.
fn scripts_named_in(text: &str, folder: &Path) -> Vec<PathBuf> {
    let words: Vec<&str> = words_of(text).collect();
    let names = words.iter().enumerate().flat_map(|(index, word)| {
        let is_interpreted =
            index > 0 && any_wildcard("python* node deno ruby perl tsx", words[index - 1]);
        let is_script = is_interpreted
            || any_wildcard("*.sh *.bash *.mk", word)
            || (word.contains('/') && !name_of(word.as_ref()).contains('.'));
        let of_runner = RUNNERS
            .iter()
            .filter(|(programs, _)| listed(programs, word))
            .flat_map(|(_, files)| files.split(' '));
        // `$ROOT/check.sh` and `$(dirname "$0")/check.sh` are tried without their start.
        let bare = word
            .strip_prefix('$')
            .and_then(|rest| rest.split_once('/'))
            .map_or(*word, |(_, rest)| rest)
            .trim_start_matches('/');
        is_script.then_some(bare).into_iter().chain(of_runner)
    });
    let inside = |path: PathBuf| {
        Some(paths::normalized(&Path::new("/top").join(path)).strip_prefix("/top").ok()?.to_owned())
    };
    names.flat_map(|name| [PathBuf::from(name), folder.join(name)]).filter_map(inside).collect()
}
