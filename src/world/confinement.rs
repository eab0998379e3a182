//! Limits on the git that judging a call starts: it ends in time, and it runs no program that a
//! repository's configuration names. Commands that work for the person, such as a team's, have none.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::sync::OnceLock;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use process_control::{ChildExt, Control};

use super::git::Git;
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
const TOO_SLOW: &str = "git did not answer in time";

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

fn deadline() -> Option<Instant> {
    *DEADLINE.get()?
}

/// Adds `args` to a git command, with what keeps it from running the repository's programs.
pub(super) fn add_args(
    command: &mut Command,
    dir: &Path,
    args: &[OsString],
    keeps_filters: bool,
) -> Result<()> {
    let verb = args.first().and_then(|verb| verb.to_str()).unwrap_or_default();
    // `git config` runs nothing, and has to report the settings as they are.
    if DEADLINE.get().is_none() || verb == "config" {
        command.args(args);
        return Ok(());
    }
    for setting in SETTINGS {
        command.args(["-c", setting]);
    }
    // A partial clone fetches what it lacks. Git before 2.45 knows only the second variable.
    command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none");
    if !keeps_filters && !listed(UNFILTERED, verb) {
        turn_off_filters(command, dir)?;
    }
    command.args(args.first());
    if listed("diff log show", verb) {
        command.args(["--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"]);
    }
    command.args(args.iter().skip(1));
    Ok(())
}

/// The person's own filters, such as that of Git LFS, stay on. Without its filter a file can only
/// seem changed when it is not, which errs on the safe side.
fn turn_off_filters(command: &mut Command, dir: &Path) -> Result<()> {
    let search = ["config", "-z", "--show-scope", "--name-only", "--get-regexp"];
    let found = Git::new(dir, search).args([r"^filter\..*\.(clean|smudge|process)$"]).answer()?;
    let found = found.unwrap_or_default();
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

/// Runs git to its end. At the deadline it is killed, with all that it has started.
pub(super) fn run(command: &mut Command) -> Result<Output> {
    let Some(deadline) = deadline() else { return command.output().context("cannot run git") };
    ensure!(!is_overdue(), TOO_SLOW);
    command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = command.spawn().context("cannot run git")?;
    let group = Pid::from_raw(child.id().cast_signed());
    let time_left = deadline.saturating_duration_since(Instant::now());
    match child.controlled_with_output().time_limit(time_left).wait()? {
        Some(output) => Ok(output.into_std_lossy()),
        None => {
            killpg(group, Signal::SIGKILL).context(TOO_SLOW)?;
            bail!(TOO_SLOW)
        }
    }
}
