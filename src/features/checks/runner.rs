//! Running a project's commands on code that agents wrote: fenced, masked, and for a limited time.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::excerpt::{cause_and_end_of, end_of};
use super::python::python_variables;
use crate::base::id::ordered_name;
use crate::base::text::one_line;
use crate::features::CheckedCommand;
use crate::guard::fence::Ticket;
use crate::guard::kept::{Keepers, Launch, TIMED_OUT};
use crate::guard::{Assessment, Guard};
use crate::hosts::event::ToolCall;
use crate::policy::rules;
use crate::world::World;

const TIME_LIMIT: Duration = Duration::from_secs(3600);
const BETWEEN_EVENTS: Duration = Duration::from_millis(200);
/// The exit code that a shell gives for a command that it cannot run.
const NOT_STARTED: i32 = 126;
const MAKE_FLAGS: &str = "MAKEFLAGS";

/// A run event is what the runner tells its caller as it goes.
pub enum RunEvent<'a> {
    Began(&'a str),
    /// The command still runs, and the caller may do other work meanwhile.
    Waiting,
    Ended(&'a CheckedCommand),
}

/// The runner runs commands in one checkout, one after another.
pub struct Runner<'a> {
    pub keepers: Keepers<'a>,
    pub checkout: &'a Path,
    pub listener: &'a mut dyn FnMut(RunEvent) -> Result<()>,
}

impl Runner<'_> {
    /// Runs every check, so that one attempt can mend all that fail.
    pub fn check(&mut self, commands: &[String]) -> Result<Vec<CheckedCommand>> {
        // Test runners would otherwise watch for changes, and Python would leave files behind.
        let variables = [("CI", "true"), ("PYTHONDONTWRITEBYTECODE", "1")];
        commands.iter().map(|command| self.run(command, &variables)).collect()
    }

    /// Runs commands that build on each other. Gives the one that fails, if one does.
    pub fn until_failure(&mut self, commands: &[String]) -> Result<Option<CheckedCommand>> {
        for command in commands {
            let checked = self.run(command, &[])?;
            if checked.exit_code != 0 {
                return Ok(Some(checked));
            }
        }
        Ok(None)
    }

    fn run(&mut self, command: &str, variables: &[(&str, &str)]) -> Result<CheckedCommand> {
        (self.listener)(RunEvent::Began(command))?;
        let Guard { host, world, .. } = self.keepers.guard;
        let guard = Guard::new(host, World::at(world.env.clone(), self.checkout.to_owned()));
        let mut script = command.to_owned();
        let mut assessment = guard.assess(&ToolCall::shell(&script), &mut []);
        // Beside a folder `test`, `make test` would succeed without running anything.
        if assessment.goals.iter().any(|goal| goal.is_shadowed) {
            script = with_make_forced(command, world);
            // The recipes that make would have passed over have not been judged yet.
            assessment = guard.assess(&ToolCall::shell(&script), &mut []);
        }
        let checked = match reason_not_to_run(&assessment) {
            Some(reason) => CheckedCommand {
                command: command.to_owned(),
                exit_code: NOT_STARTED,
                seconds: 0,
                tail: reason,
                output: String::new(),
            },
            None => self.observe(command, &script, variables)?,
        };
        (self.listener)(RunEvent::Ended(&checked))?;
        Ok(checked)
    }

    /// Runs the `script` that stands for `command`.
    fn observe(
        &mut self,
        command: &str,
        script: &str,
        variables: &[(&str, &str)],
    ) -> Result<CheckedCommand> {
        let guard = self.keepers.guard;
        let mut all_variables = python_variables(&guard.world, self.checkout);
        all_variables.extend(variables.iter().map(|(name, value)| (*name, (*value).to_owned())));
        let mut process = self.keepers.launch(&Launch {
            name: &format!("check-{}", ordered_name()),
            command: &["sh", "-c", &format!("exec 2>&1; {script}")],
            dir: self.checkout,
            input: "",
            variables: &all_variables,
            fence: Some(Ticket::for_checkout(&guard.world, &guard.config, self.checkout, command)),
            time_limit: TIME_LIMIT,
        })?;
        while !process.ends_within(BETWEEN_EVENTS)? {
            (self.listener)(RunEvent::Waiting)?;
        }
        let exit_code = process.stop();
        // Only the keeper itself prints to standard error.
        let printed = process.stdout() + &process.stderr();
        let mut tail = if exit_code == 0 { end_of(&printed) } else { cause_and_end_of(&printed) };
        if exit_code == TIMED_OUT && process.started.elapsed() >= TIME_LIMIT {
            tail = format!("it was ended after an hour\n{tail}");
        }
        let file = process.output_file();
        Ok(CheckedCommand {
            command: command.to_owned(),
            exit_code,
            seconds: process.started.elapsed().as_secs(),
            tail,
            output: file.strip_prefix(guard.world.state_dir())?.display().to_string(),
        })
    }
}

/// The fence protects only files, and an agent may have written the script behind a command.
fn reason_not_to_run(assessment: &Assessment) -> Option<String> {
    let irreversible = [rules::DEPLOY.id, rules::MONEY.id];
    let mut findings = assessment.findings.iter();
    let finding = findings.find(|finding| irreversible.contains(&&*finding.rule))?;
    Some(format!("it was not run, because it {} ({})", finding.harm, finding.rule))
}

/// The command, with each make in it told to run its recipes whatever files there are.
fn with_make_forced(command: &str, world: &World) -> String {
    let flags = format!("{} --always-make", world.env.get(MAKE_FLAGS).unwrap_or_default());
    format!("export {MAKE_FLAGS}={}; {command}", shell_words::quote(&flags))
}

impl CheckedCommand {
    /// How it ended, why, and where all of its output is.
    pub fn account(&self, world: &World) -> String {
        let mut text = format!("{}: {}", self.summary(), one_line(&self.tail, self.tail.len()));
        if !self.output.is_empty() {
            let file = world.state_dir().join(&self.output);
            text += &format!(" (all of its output is in {})", world.show(&file));
        }
        text
    }
}
