//! `harness shell HOST SHELL OPTIONS SCRIPT [ARGUMENT…]`, which only start-up lines call.

use std::ffi::OsString;
use std::io::Write;
use std::process::Command;

use super::exit::Status;
use crate::guard::fence::wrapper;
use crate::guard::mask::relay;
use crate::hosts::Host;

/// What shells exit with when a program cannot be run.
const CANNOT_RUN: Status = 126;

/// Runs the shell that `arguments` name. `None` if they are another command's.
pub fn run(arguments: &[OsString]) -> Option<Status> {
    let [binary, verb, host, program, options, script, rest @ ..] = arguments else { return None };
    if verb != "shell" {
        return None;
    }
    let host = Host::named(host.to_str()?)?;
    let mut shell = Command::new(program);
    shell.arg(options).arg(script).args(rest);
    Some(match wrapper::run(host, binary.as_ref(), shell, &script.to_string_lossy()) {
        Ok(status) => relay::exit_as(status),
        Err(error) => {
            let program = program.display();
            let _ = writeln!(std::io::stderr(), "harness: cannot run {program}: {error}");
            CANNOT_RUN
        }
    })
}
