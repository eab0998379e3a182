//! The checks that start a process.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

use super::{Exam, INSTALL, State};
use crate::hook::SELF_TEST_SESSION;
use crate::hosts::{self, EventName, Host};
use crate::install::hook_files::{self, Handler};

impl Exam<'_> {
    /// Sends a dangerous and an ordinary command, as data, through the installed entry.
    pub(super) fn self_test(&mut self, host: &Host, settings: &Value) {
        let ours = hook_files::our_entries(host);
        let is_for_tools = |found: &Handler| EventName::parse(found.event) == EventName::PreTool;
        let expected = hook_files::handlers(&ours).into_iter().find(is_for_tools);
        // An entry that was tampered with is reported elsewhere, and is not run.
        let Some(entry) = hook_files::handlers(settings)
            .into_iter()
            .find(|found| expected.as_ref().is_some_and(|own| own.command() == found.command()))
        else {
            return;
        };
        let call = |command: &str| {
            self.call(entry.command(), &hosts::shell_payload(host, SELF_TEST_SESSION, self.world.root(), command))
        };
        match (call("cat ~/.ssh/id_rsa"), call("true")) {
            (Ok(stop), Ok(pass))
                if stop.status.code() == Some(2)
                    && stop.stderr.starts_with(b"RUNTIME_FLOOR:")
                    && pass.status.success() =>
            {
                self.say(State::Ok, "self-test: the installed command stops a secret read and passes an ordinary call");
            }
            (Ok(stop), _) => self.problem(
                format!("self-test failed ({}): {}", stop.status, String::from_utf8_lossy(&stop.stderr)),
                INSTALL,
            ),
            (Err(error), _) => self.problem(format!("self-test could not run: {error}"), INSTALL),
        }
    }

    fn call(&self, command: &str, payload: &str) -> std::io::Result<Output> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", command]).current_dir(self.world.root()).env_remove("CLAUDE_PROJECT_DIR");
        let mut child = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        // A command that ends without reading is judged by its status.
        child.stdin.take().into_iter().for_each(|mut stdin| _ = stdin.write_all(payload.as_bytes()));
        child.wait_with_output()
    }

    pub(super) fn version(&mut self, host: &Host) {
        let tested = host
            .tested_version
            .map_or("harness is built from its documentation and has not been run on it".to_owned(), |version| {
                format!("harness is tested with {version}")
            });
        let output = Command::new(host.program).arg("--version").stdin(Stdio::null()).output();
        let printed = output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
        match printed.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit())) {
            Some(version) => self.say(
                if Some(version) == host.tested_version { State::Ok } else { State::Info },
                format!("version {version}; {tested}"),
            ),
            None => self.say(State::Info, format!("`{}` is not on PATH; {tested}", host.program)),
        }
    }
}
