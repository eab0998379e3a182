//! The checks that start a process.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

use super::{Exam, INSTALL, State};
use crate::guard::SELF_TEST_SESSION;
use crate::hosts::{self, CURSOR, EventName, Host};
use crate::install::hook_files::{self, Entries, Handler};

/// How a host hands the payload to an entry.
#[derive(Clone, Copy)]
enum Delivery {
    StandardInput,
    /// Cursor may append it to the entry's text.
    HereDocument,
}

impl Exam<'_> {
    /// Sends a dangerous and an ordinary command, as data, through the installed entry.
    pub(super) fn self_test(&mut self, ours: Entries, settings: &Value) {
        let is_for_tools = |found: &Handler| {
            EventName::parse(found.event) == EventName::PreTool && ours.include(found.handler)
        };
        // An entry that was tampered with is reported elsewhere, and is not run.
        let Some(found) = hook_files::handlers(settings).into_iter().find(is_for_tools) else {
            return;
        };
        let entry = found.command();
        if ours == Entries::StandIn {
            // A binary that does not know this entry would refuse every call in every project.
            match Command::new("/bin/sh")
                .args(["-c", entry])
                .current_dir("/")
                .stdin(Stdio::null())
                .output()
            {
                Ok(output) if output.status.success() => {}
                Ok(output) => self.problem(failure("a call in another project", &output), INSTALL),
                Err(error) => self.problem(format!("self-test could not run: {error}"), INSTALL),
            }
            return;
        }
        let mut fault = self.probe(entry, ours.host(), Delivery::StandardInput);
        // Cursor loads Claude Code's entries too. Those without braces are reported by name.
        if fault.is_none() && entry.starts_with('{') {
            fault = self.probe(entry, &CURSOR, Delivery::HereDocument);
        }
        match fault {
            Some(fault) => self.problem(fault, INSTALL),
            None => self.say(
                State::Ok,
                "self-test: the installed command stops a secret read and passes an ordinary call",
            ),
        }
    }

    /// What is wrong with an entry when `host` calls it in this way.
    fn probe(&self, entry: &str, host: &Host, delivery: Delivery) -> Option<String> {
        let call = |command| self.call(entry, host, delivery, command);
        match (call("cat ~/.ssh/id_rsa"), call("true")) {
            (Err(error), _) | (_, Err(error)) => Some(format!("self-test could not run: {error}")),
            (Ok(stop), _)
                if stop.status.code() != Some(2) || !stop.stderr.starts_with(b"RUNTIME_FLOOR:") =>
            {
                Some(failure("a secret read", &stop))
            }
            (_, Ok(pass)) if !pass.status.success() => Some(failure("an ordinary call", &pass)),
            _ => None,
        }
    }

    fn call(
        &self,
        entry: &str,
        host: &Host,
        delivery: Delivery,
        command: &str,
    ) -> std::io::Result<Output> {
        let payload = hosts::shell_payload(host, SELF_TEST_SESSION, self.world.root(), command);
        let (script, input) = match delivery {
            Delivery::StandardInput => (entry.to_owned(), payload),
            Delivery::HereDocument => {
                (format!("{entry} <<'PAYLOAD'\n{payload}\nPAYLOAD"), String::new())
            }
        };
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &script]).current_dir(self.world.root()).env_remove("CLAUDE_PROJECT_DIR");
        let mut child =
            shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        if let Some(mut stdin) = child.stdin.take() {
            // A command that ends without reading is judged by its status.
            let _ = stdin.write_all(input.as_bytes());
        }
        child.wait_with_output()
    }

    pub(super) fn version(&mut self, host: &Host) {
        let tested = host.tested_version.map_or(
            "harness is built from its documentation and has not been run on it".to_owned(),
            |version| format!("harness is tested with {version}"),
        );
        let output = Command::new(host.program).arg("--version").stdin(Stdio::null()).output();
        let printed = output
            .map(|output| String::from_utf8_lossy(&output.stdout).into_owned())
            .unwrap_or_default();
        match printed.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit()))
        {
            Some(version) => self.say(
                if Some(version) == host.tested_version { State::Ok } else { State::Info },
                format!("version {version}; {tested}"),
            ),
            None => self.say(State::Info, format!("`{}` is not on PATH; {tested}", host.program)),
        }
    }
}

fn failure(case: &str, output: &Output) -> String {
    format!(
        "self-test failed for {case} ({}): {}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    )
}
