//! The one door to other programs. A failure names its command, and each run is logged.

use std::fs::File;
use std::io::{Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Output, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use process_control::{ChildExt, Control};

use super::diagnostics::{self, Logged};
use super::text::one_line;

const MAX_NAME_BYTES: usize = 120;

/// A program that has yet to run.
pub struct Subprocess {
    command: Command,
    name: Option<String>,
    input: Option<Vec<u8>>,
    input_file: Option<File>,
    output_file: Option<File>,
    deadline: Option<Instant>,
}

impl Subprocess {
    /// Takes a command with its arguments, folder and environment already set.
    pub fn new(command: Command) -> Self {
        Self {
            command,
            name: None,
            input: None,
            input_file: None,
            output_file: None,
            deadline: None,
        }
    }

    /// Has errors call it by this name, where the whole command line would only confuse.
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Gives it bytes to read. Without them, a program that is waited for reads nothing.
    pub fn with_input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = Some(input.into());
        self
    }

    /// Has it read a file, which may be too large for memory.
    pub fn reading(mut self, file: File) -> Self {
        self.input_file = Some(file);
        self
    }

    /// Has it print to a file, so that its output is never held in memory.
    pub fn printing_to(mut self, file: File) -> Self {
        self.output_file = Some(file);
        self
    }

    /// Has it killed, with all that it started, if it is still waited for at `deadline`.
    pub fn with_deadline(mut self, deadline: Instant) -> Self {
        self.deadline = Some(deadline);
        self
    }

    /// Starts it and leaves the waiting to the caller. Its streams are those of the command.
    pub fn spawn(mut self) -> Result<Child> {
        self.start()
    }

    /// Runs it to its end. The exit status is for the caller to judge.
    pub fn output(mut self) -> Result<Output> {
        self.run()
    }

    /// What it printed. Any status but success is an error.
    pub fn stdout(mut self) -> Result<Vec<u8>> {
        let output = self.run()?;
        self.stdout_of(output)
    }

    /// As `stdout`, for a program that says "no" by a silent status of 1.
    pub fn answer(mut self) -> Result<Option<Vec<u8>>> {
        let output = self.run()?;
        if output.status.code() == Some(1) && output.stderr.is_empty() {
            return Ok(None);
        }
        self.stdout_of(output).map(Some)
    }

    fn run(&mut self) -> Result<Output> {
        let began = Instant::now();
        let stdin = self.stdin().with_context(|| format!("cannot run {}", self.name()))?;
        let stdout = self.output_file.take().map_or_else(Stdio::piped, Stdio::from);
        self.command.stdin(stdin).stdout(stdout).stderr(Stdio::piped());
        let output = match self.deadline {
            Some(deadline) => self.run_until(deadline)?,
            None => self.start()?.wait_with_output().with_context(|| self.cannot_wait())?,
        };
        if diagnostics::is_on() {
            let millis = began.elapsed().as_millis();
            diagnostics::log(format!("{} ended in {millis} ms, {}", self.name(), output.status));
        }
        Ok(output)
    }

    fn run_until(&mut self, deadline: Instant) -> Result<Output> {
        if Instant::now() >= deadline {
            return Err(self.too_slow());
        }
        self.command.process_group(0);
        let child = self.start()?;
        let group = Pid::from_raw(child.id().cast_signed());
        let time_left = deadline.saturating_duration_since(Instant::now());
        let waited = child.controlled_with_output().time_limit(time_left).wait();
        let Some(output) = waited.with_context(|| self.cannot_wait())? else {
            killpg(group, Signal::SIGKILL).logged();
            return Err(self.too_slow());
        };
        Ok(output.into_std_lossy())
    }

    fn start(&mut self) -> Result<Child> {
        if diagnostics::is_on() {
            diagnostics::log(format!("running {}", self.command_line()));
        }
        self.command.spawn().with_context(|| format!("cannot run {}", self.name()))
    }

    /// Input goes through a file, because two full pipes would wait for each other.
    fn stdin(&mut self) -> Result<Stdio> {
        if let Some(file) = self.input_file.take() {
            return Ok(file.into());
        }
        let Some(input) = &self.input else { return Ok(Stdio::null()) };
        let mut file = tempfile::tempfile()?;
        file.write_all(input)?;
        file.rewind()?;
        Ok(file.into())
    }

    fn stdout_of(&self, output: Output) -> Result<Vec<u8>> {
        let said = String::from_utf8_lossy(&output.stderr);
        let reason = match said.trim() {
            "" => &format!("it gave no reason ({})", output.status),
            reason => reason,
        };
        ensure!(output.status.success(), "{} failed: {reason}", self.name());
        Ok(output.stdout)
    }

    fn too_slow(&self) -> anyhow::Error {
        let error = anyhow!("{} did not answer in time", self.name());
        diagnostics::log(&error);
        error
    }

    fn cannot_wait(&self) -> String {
        format!("cannot wait for {}", self.name())
    }

    fn name(&self) -> String {
        let name = self.name.clone().unwrap_or_else(|| self.command_line());
        format!("`{}`", one_line(&name, MAX_NAME_BYTES))
    }

    fn command_line(&self) -> String {
        let words = std::iter::once(self.command.get_program()).chain(self.command.get_args());
        shell_words::join(words.map(|word| word.to_string_lossy()))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn shell(script: &str) -> Subprocess {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script]);
        Subprocess::new(command)
    }

    #[test]
    fn input_larger_than_a_pipe_comes_back_whole() {
        let input = vec![b'x'; 1 << 20];
        assert!(shell("cat").with_input(input.clone()).stdout().unwrap() == input);
    }

    #[test]
    fn a_failure_names_its_command() {
        let failed = shell("echo broken >&2; exit 3").stdout().unwrap_err();
        insta::assert_snapshot!(failed, @"`/bin/sh -c 'echo broken >&2; exit 3'` failed: broken");
        let missing = Subprocess::new(Command::new("/nonexistent/tool")).output().unwrap_err();
        insta::assert_snapshot!(missing, @"cannot run `/nonexistent/tool`");
    }

    #[test]
    fn only_a_silent_status_of_one_means_no() {
        assert_eq!(shell("exit 1").answer().unwrap(), None);
        assert!(shell("echo broken >&2; exit 1").answer().is_err());
        assert!(shell("exit 2").answer().is_err());
    }

    #[test]
    fn a_program_that_outlasts_its_deadline_is_an_error() {
        let deadline = Instant::now() + Duration::from_millis(50);
        let error = shell("sleep 60").named("nap").with_deadline(deadline).output().unwrap_err();
        insta::assert_snapshot!(error, @"`nap` did not answer in time");
    }
}
