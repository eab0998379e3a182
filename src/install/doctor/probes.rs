//! The checks that start a process.

use std::path::Path;
use std::process::{Command, Output};

use anyhow::{Result, ensure};
use serde_json::Value;

use super::exam::{Exam, INSTALL};
use crate::base::diagnostics::Logged;
use crate::base::subprocess::Subprocess;
use crate::guard::SELF_TEST_SESSION;
use crate::hosts::hook_file::{Handler, handlers};
use crate::hosts::{self, EventName, Host};
use crate::install::entries::{self, Entries, Form};

/// A probe calls an installed entry as a host would.
struct Probe<'a> {
    entry: &'a str,
    host: &'a Host,
    folder: &'a Path,
    /// Whether the payload is a here-document after the entry's text, and not standard input.
    appends_payload: bool,
}

/// Sends a dangerous and an ordinary command, as data, through the installed entry. `appender` is
/// a host that runs the entry with the payload appended.
pub fn self_test(exam: &mut Exam, ours: &Entries, settings: &Value, appender: Option<&Host>) {
    let is_for_tools = |found: &Handler| {
        EventName::parse(found.event) == EventName::PreTool && ours.include(found.value)
    };
    // An entry that was tampered with is reported elsewhere, and is not run.
    let Some(found) = handlers(settings).into_iter().find(is_for_tools) else { return };
    let entry = found.command();
    let outcome = match ours.form {
        Form::StandIn if !ours.host.is_guarded_from_home() => test_stand_in(entry),
        _ => {
            let host = ours.host;
            let probe = Probe { entry, host, folder: exam.world.root(), appends_payload: false };
            probe.test().and_then(|()| match appender {
                // An entry without braces is reported by name.
                Some(host) if entries::takes_here_document(entry) => {
                    Probe { host, appends_payload: true, ..probe }.test()
                }
                _ => Ok(()),
            })
        }
    };
    match (outcome, &ours.form) {
        (Err(error), _) => exam.problem(format!("{error:#}"), INSTALL),
        (Ok(()), Form::StandIn) if !ours.host.is_guarded_from_home() => {}
        (Ok(()), _) => exam
            .ok("self-test: the installed command stops a secret read and passes an ordinary call"),
    }
}

/// A binary that does not know this entry would refuse every call in every project.
fn test_stand_in(entry: &str) -> Result<()> {
    let output = run_entry(entry, Path::new("/"), "")?;
    ensure!(output.status.success(), failure("a call in another project", &output));
    Ok(())
}

impl Probe<'_> {
    fn test(&self) -> Result<()> {
        let stop = self.call("cat ~/.ssh/id_rsa")?;
        let is_stopped = stop.status.code() == Some(self.host.refusal_status().into())
            && stop.stderr.starts_with(b"RUNTIME_FLOOR:");
        ensure!(is_stopped, failure("a secret read", &stop));
        let pass = self.call("true")?;
        ensure!(
            pass.status.success() && pass.stderr.is_empty(),
            failure("an ordinary call", &pass)
        );
        Ok(())
    }

    fn call(&self, command: &str) -> Result<Output> {
        let payload = hosts::shell_payload(self.host, SELF_TEST_SESSION, self.folder, command);
        if self.appends_payload {
            run_entry(&format!("{} <<'PAYLOAD'\n{payload}\nPAYLOAD", self.entry), self.folder, "")
        } else {
            run_entry(self.entry, self.folder, &payload)
        }
    }
}

fn run_entry(script: &str, folder: &Path, input: &str) -> Result<Output> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", script]).current_dir(folder);
    for name in hosts::ALL.iter().filter_map(|host| host.hook_variable) {
        shell.env_remove(name);
    }
    Subprocess::new(shell).named("the self-test").with_input(input).output()
}

fn failure(case: &str, output: &Output) -> String {
    let stderr = String::from_utf8_lossy(&output.stderr);
    format!("self-test failed for {case} ({}): {stderr}", output.status)
}

/// Says which version of the host is here, and which one harness is tested with.
pub fn report_version(exam: &mut Exam, host: &Host) {
    let tested = match host.tested_version {
        Some(version) => format!("harness is tested with {version}"),
        None => "harness is built from its documentation and has not been run on it".to_owned(),
    };
    match installed_version(host) {
        Some(version) if Some(&*version) == host.tested_version => {
            exam.ok(format!("version {version}; {tested}"));
        }
        Some(version) => exam.info(format!("version {version}; {tested}")),
        None => exam.info(format!("`{}` is not on PATH; {tested}", host.program)),
    }
}

fn installed_version(host: &Host) -> Option<String> {
    let mut command = Command::new(host.program);
    command.arg("--version");
    let output = Subprocess::new(command).output().logged()?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let is_version = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit());
    printed.split_whitespace().find(is_version).map(|word| word.trim_end_matches('.').to_owned())
}
