//! Limits on the git that judging a call starts: it ends in time, and it runs no program that a
//! repository's configuration names. Commands that work for the person, as a team's do, have none.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::process::Command;
use std::sync::OnceLock;
use std::time::Instant;

use anyhow::{Context, Result};

use crate::base::text::listed;

const SETTINGS: [&str; 6] = [
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "diff.submodule=short",
    "gc.auto=0",
    "log.showSignature=false",
    "maintenance.auto=false",
];
/// Subcommands that never pass a file through a filter, and so are spared the search for filters.
const UNFILTERED: &str = "check-ignore for-each-ref log ls-files ls-tree merge-base pack-objects \
                          rev-list rev-parse symbolic-ref";
const EMPTY_VARIABLE: &str = "HARNESS_EMPTY";

/// The arguments with which git lists each filter's scope and key.
pub(super) const FILTER_SEARCH: [&str; 6] = [
    "config",
    "-z",
    "--show-scope",
    "--name-only",
    "--get-regexp",
    r"^filter\..*\.(clean|smudge|process)$",
];

/// Set once this process is confined, with the deadline if there is one.
static DEADLINE: OnceLock<Option<Instant>> = OnceLock::new();

/// Confines each git that this process starts from now on.
pub fn confine(deadline: Option<Instant>) {
    DEADLINE.get_or_init(|| deadline);
}

/// Whether the time for asking git is up.
pub fn is_overdue() -> bool {
    deadline().is_some_and(|deadline| Instant::now() >= deadline)
}

/// When each git that is still running is killed.
pub(super) fn deadline() -> Option<Instant> {
    *DEADLINE.get()?
}

/// Whether this subcommand is confined. `git config` runs nothing, and has to report the settings
/// as they are.
pub(super) fn applies_to(verb: &str) -> bool {
    DEADLINE.get().is_some() && verb != "config"
}

/// Turns off what any subcommand might start.
pub(super) fn restrict(command: &mut Command) {
    for setting in SETTINGS {
        command.args(["-c", setting]);
    }
    // A partial clone fetches what it lacks. Git before 2.45 knows only the second variable.
    command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none");
}

/// The options that turn off what only this subcommand might start.
pub(super) fn options_for(verb: &str) -> &'static [&'static str] {
    match verb {
        "diff" | "log" | "show" => &["--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"],
        _ => &[],
    }
}

/// Whether this subcommand of git may start a repository's filter programs.
pub(super) fn may_run_filters(verb: &str) -> bool {
    !listed(UNFILTERED, verb)
}

/// Turns off the repository's filters among those that `FILTER_SEARCH` has `found`.
///
/// The person's own filters, such as that of Git LFS, stay on. Without its filter a file can only
/// seem changed when it is not, which errs on the safe side.
pub(super) fn turn_off_filters(command: &mut Command, found: &[u8]) -> Result<()> {
    let fields: Vec<&[u8]> = found.split(|byte| *byte == 0).collect();
    for [scope, key] in fields.as_chunks().0 {
        if matches!(*scope, b"system" | b"global" | b"command") {
            continue;
        }
        let last_dot = memchr::memrchr(b'.', key).context("git named a filter that has no name")?;
        for part in ["clean", "smudge", "process", "required"] {
            // Unlike `-c`, this option takes a name with `=` in it.
            let mut option = OsString::from("--config-env=");
            option.push(OsStr::from_bytes(&key[..last_dot]));
            option.push(format!(".{part}={EMPTY_VARIABLE}"));
            command.arg(option);
        }
    }
    command.env(EMPTY_VARIABLE, "");
    Ok(())
}
