//! The gate before a task lands. Every step runs, and all failures are reported.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use super::integrate::Candidate;
use super::process::{Job, TIMED_OUT};
use super::{Team, git_without_hooks};
use crate::effects::{self, Effect};
use crate::event::{Action, ToolCall};
use crate::install::{self, Site, hook_files};
use crate::policy::Verdict;
use crate::support::files::name_of;
use crate::support::pattern::{any_wildcard, covers};
use crate::support::text::{listed, without_bom};
use crate::world::Repo;

const TIME_LIMIT: Duration = Duration::from_secs(3600);
/// Programs that take their commands from a file of the project, and those files.
const RUNNERS: [(&str, &str); 4] = [
    ("make gmake", "Makefile makefile GNUmakefile *.mk"),
    ("just", "justfile Justfile .justfile"),
    ("task", "Taskfile.y*ml"),
    ("tox nox", "tox.ini noxfile.py"),
];

impl Team<'_> {
    pub(super) fn premerge(&self, candidate: &Candidate) -> Result<Vec<String>> {
        let mut failures: Vec<String> = candidate
            .files
            .iter()
            .filter_map(|(path, has_lost_lines)| self.against_file(path, *has_lost_lines))
            .collect();
        failures.truncate(20);
        failures.extend(
            self.removed_denials(candidate)?
                .into_iter()
                .map(|entry| format!("`{entry}` is missing from permissions.deny")),
        );
        if let Some(checks) = self.guard.config.pipeline.team_checks.as_ref().filter(|checks| !checks.is_empty()) {
            self.stage(&candidate.tip)?;
            self.restore_definitions(candidate, checks)?;
            failures.extend(self.run_in_staging(checks)?);
            self.stage(&candidate.tip)?;
        }
        Ok(failures)
    }

    /// Nobody is there to be asked, so a question fails it too.
    fn against_file(&self, path: &Path, has_lost_lines: bool) -> Option<String> {
        let assessment = self
            .guard
            .assess(&ToolCall::new("Edit", Action::Edit(self.trunk.root.join(path).to_string_lossy().into_owned())));
        match assessment.decisive().first().filter(|finding| finding.verdict >= Verdict::Ask) {
            Some(finding) => Some(format!("{}: it {}", finding.rule, finding.harm)),
            None if name_of(path) == "VERSION" => {
                Some(format!("it changes {}, which is bumped only on trunk", path.display()))
            }
            None => (has_lost_lines && self.shared_files().iter().any(|entry| covers(entry, path)))
                .then(|| format!("it changes lines of {}, to which tasks may only add", path.display())),
        }
    }

    /// Those recorded at the install that trunk has lost, and those of trunk that the task would take away.
    fn removed_denials(&self, candidate: &Candidate) -> Result<Vec<String>> {
        let site = Site { env: &self.guard.world.env, repo: Some(self.trunk) };
        let present = hook_files::denied(site);
        let mut removed: Vec<String> =
            site.installation()?.unwrap_or_default().denied.difference(&present).cloned().collect();
        if candidate
            .files
            .iter()
            .any(|(path, _)| path.starts_with(crate::hosts::CLAUDE.folder) && name_of(path).starts_with("settings"))
        {
            self.stage(&candidate.tip)?;
            removed.extend(
                present
                    .difference(&hook_files::denied(Site { repo: Repo::at(&self.staging()).as_ref(), ..site }))
                    .cloned(),
            );
        }
        Ok(removed)
    }

    /// Puts trunk's version of the scripts that the checks run into the staging worktree.
    fn restore_definitions(&self, candidate: &Candidate, checks: &[String]) -> Result<()> {
        let world = crate::world::World::at(self.guard.world.env.clone(), self.trunk.root.clone());
        let steps: Vec<effects::Step> =
            checks.iter().flat_map(|check| effects::analyse(&Action::Shell(check.clone()), &world)).collect();
        let commands: Vec<&Vec<String>> = steps
            .iter()
            .filter_map(|step| if let Effect::Run(argv) = &step.effect { Some(argv) } else { None })
            .collect();
        let runs = |programs: &str| commands.iter().any(|argv| listed(programs, &argv[0]));
        let is_definition = |path: &&PathBuf| {
            let is_script = |argv: &&Vec<String>| {
                let is_interpreted = listed("sh bash zsh python node deno ruby perl tsx", &argv[0])
                    && argv.get(1).is_some_and(|script| path.ends_with(script.trim_start_matches("./")));
                is_interpreted || argv[0].eq_ignore_ascii_case(name_of(path))
            };
            let is_sourced =
                steps.iter().filter_map(|step| step.origin.as_ref()).any(|origin| Path::new(&origin.source) == *path);
            is_sourced
                || commands.iter().any(is_script)
                || RUNNERS.iter().any(|(programs, files)| any_wildcard(files, name_of(path)) && runs(programs))
        };
        let changed = || candidate.files.iter().map(|(path, _)| path);
        for path in changed().filter(is_definition) {
            // It fails for a script that trunk does not have, which no check of trunk's runs.
            let _ = git_without_hooks(
                &self.staging(),
                &["--literal-pathspecs", "checkout", "--quiet", &candidate.head, "--"],
            )
            .args([path])
            .output();
        }
        // A manifest's dependencies are the task's. Only its scripts define checks.
        for path in changed().filter(|path| name_of(path) == "package.json" && runs("npm pnpm yarn bun")) {
            let parse = |text: String| serde_json::from_str::<Value>(without_bom(&text)).ok().filter(Value::is_object);
            let trunks =
                self.trunk.git(["show", &format!("{}:{}", candidate.head, path.display())]).line().ok().and_then(parse);
            if let Some((trunks, mut own)) = trunks.zip(install::read(&self.staging().join(path))?.and_then(parse)) {
                own["scripts"] = trunks["scripts"].clone();
                crate::support::files::replace(&self.staging().join(path), own.to_string().as_bytes(), None)?;
            }
        }
        Ok(())
    }

    /// Gives each command that fails, with the end of its output.
    pub(super) fn run_in_staging(&self, commands: &[String]) -> Result<Vec<String>> {
        let mut failures = Vec::new();
        for command in commands {
            let (name, script) = (format!("check-{}", crate::store::ordered_name()), format!("exec 2>&1; {command}"));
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
                    if code == TIMED_OUT { "ran for an hour".to_owned() } else { format!("exits with {code}") },
                    end.trim()
                )
            }));
        }
        Ok(failures)
    }
}
