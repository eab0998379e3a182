//! The project's checks, run in the staging worktree as trunk defines them.

use std::time::Duration;

use anyhow::Result;

use super::keeper::TIMED_OUT;
use super::process::Launch;
use super::staging::Candidate;
use super::team::Team;
use crate::base::id::ordered_name;

const TIME_LIMIT: Duration = Duration::from_secs(3600);
/// How much of the end of its output a failure quotes.
const QUOTED_BYTES: usize = 400;

impl Team<'_> {
    /// Gives the checks that fail. A task cannot pass one by rewriting the script behind it.
    pub(super) fn run_checks(&self, candidate: &Candidate) -> Result<Vec<String>> {
        if self.checks().is_empty() {
            return Ok(Vec::new());
        }
        self.stage_with_trunks_scripts(candidate)?;
        let has_own_scripts =
            !self.in_staging(&["status", "--porcelain", "-uno"]).line()?.is_empty();
        let mut failures = self.run_in_staging(self.checks())?;
        self.stage(&candidate.tip)?;
        // What lands is the task's version of those scripts, so that has to work too.
        if has_own_scripts && failures.is_empty() {
            failures = self.run_in_staging(self.checks())?;
            self.stage(&candidate.tip)?;
        }
        Ok(failures)
    }

    /// Gives each command that fails, with the end of its output.
    pub(super) fn run_in_staging(&self, commands: &[String]) -> Result<Vec<String>> {
        let mut failures = Vec::new();
        for command in commands {
            let mut process = self.launch(&Launch {
                name: &format!("check-{}", ordered_name()),
                command: &["sh", "-c", &format!("exec 2>&1; {command}")],
                dir: &self.staging(),
                input: "",
                variable: None,
                time_limit: TIME_LIMIT,
            })?;
            let failure = match process.finish()? {
                0 => continue,
                TIMED_OUT => "ran for an hour".to_owned(),
                code => format!("exits with {code}"),
            };
            let output = process.stdout();
            let start = output.ceil_char_boundary(output.len().saturating_sub(QUOTED_BYTES));
            failures.push(format!("`{command}` {failure}: {}", output[start..].trim()));
        }
        Ok(failures)
    }
}
