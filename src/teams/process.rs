//! Processes that cannot outlive the lead.
//!
//! Each runs under a keeper, which is this binary again. The keeper's input is a pipe from the lead, so it learns of the
//! lead's end however that comes, `kill -9` included, and then ends all that the process has started.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use nix::sys::signal::{SigHandler, SigSet, Signal, kill, killpg, signal};
use nix::sys::wait::{WaitPidFlag, waitpid};
use nix::unistd::Pid;

use super::Team;
use crate::base::masking::masked;
use crate::base::{files, time};
use crate::hosts::agent_variables;
use crate::world::Process;

/// The hidden subcommand of `harness team` that runs `keep`.
pub const KEEPER: &str = "keep";
/// As for `timeout`.
pub const TIMED_OUT: i32 = 124;
/// How long a host gets to end its session in good order.
const GRACE: Duration = Duration::from_secs(2);
/// The extension of output whose secrets have yet to be masked.
const UNMASKED: &str = "unmasked";
const MAX_OUTPUT_BYTES: u64 = 256 << 20;

pub struct Job<'a> {
    /// Names its files.
    pub name: &'a str,
    pub command: &'a [&'a str],
    pub dir: &'a Path,
    pub input: &'a str,
    pub variable: Option<(&'a str, &'a str)>,
    pub time_limit: Duration,
}

/// Dropping it ends the process, and waits until nothing of it is left.
pub struct Kept {
    keeper: Child,
    files: PathBuf,
    pub started: Instant,
}

impl Team<'_> {
    /// Every keeper holds a share of this, so a new lead can wait for those of one that was killed.
    fn keepers_lock(&self) -> PathBuf {
        self.state.join("keepers.lock")
    }

    pub(super) fn wait_for_old_keepers(&self) -> Result<()> {
        files::remove_older_than(&self.state.join("output"), 14 * time::DAY);
        files::open_private(&self.keepers_lock(), File::options().create(true).write(true))?
            .lock()?;
        for file in files::entries(&self.state.join("output")) {
            if file.extension().is_some_and(|extension| extension == UNMASKED) {
                store_masked(&file);
            }
        }
        Ok(())
    }

    pub(super) fn launch(&self, job: &Job) -> Result<Kept> {
        let stem = self.state.join("output").join(job.name);
        let create = |kind: &str| {
            files::open_private(
                &unmasked_file(&stem, kind),
                File::options().create(true).write(true).truncate(true),
            )
        };
        files::replace(&stem.with_added_extension("in"), job.input.as_bytes(), None)?;
        let mut keeper =
            Command::new(self.guard.world.binary().context("cannot find this binary")?);
        keeper
            .args(["team", KEEPER, &job.time_limit.as_secs().to_string()])
            .arg(self.keepers_lock())
            .arg(stem.with_added_extension("in"))
            .arg("--")
            .args(job.command);
        for name in agent_variables() {
            keeper.env_remove(name);
        }
        // In a group of its own, Ctrl-C does not end it before it has ended the rest.
        keeper.current_dir(job.dir).env("PWD", job.dir).envs(job.variable).process_group(0);
        let keeper =
            keeper.stdin(Stdio::piped()).stdout(create("out")?).stderr(create("err")?).spawn()?;
        Ok(Kept { keeper, files: stem, started: Instant::now() })
    }
}

impl Kept {
    pub fn exit_code(&mut self) -> Result<Option<i32>> {
        Ok(self.keeper.try_wait()?.map(|status| status.code().unwrap_or(-1)))
    }

    /// Lets it run to its end.
    pub fn finish(&mut self) -> Result<i32> {
        // `wait` would close the pipe.
        let _lifeline = self.keeper.stdin.take();
        Ok(self.keeper.wait()?.code().unwrap_or(-1))
    }

    pub fn stop(&mut self) -> i32 {
        drop(self.keeper.stdin.take());
        self.keeper.wait().ok().and_then(|status| status.code()).unwrap_or(-1)
    }

    /// What it has printed, with secrets masked. `kind` is `out` or `err`.
    pub fn output(&self, kind: &str) -> String {
        read_masked(&unmasked_file(&self.files, kind))
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        self.stop();
        for kind in ["out", "err"] {
            store_masked(&unmasked_file(&self.files, kind));
        }
    }
}

fn unmasked_file(stem: &Path, kind: &str) -> PathBuf {
    stem.with_added_extension(kind).with_added_extension(UNMASKED)
}

fn read_masked(file: &Path) -> String {
    masked(&String::from_utf8_lossy(
        &files::read_bounded(file, MAX_OUTPUT_BYTES).unwrap_or_default(),
    ))
}

/// Output is kept only for people to read, so losing it stops no work.
fn store_masked(file: &Path) {
    _ = files::replace(&file.with_extension(""), read_masked(file).as_bytes(), None);
    _ = std::fs::remove_file(file);
}

/// A child inherits the signals that are blocked or ignored, as under `nohup`, and expects none.
#[expect(unsafe_code, reason = "the default action runs none of our code")]
fn restore_signals() -> Result<()> {
    // The standard library restores SIGPIPE in each child, and the other two cannot be changed.
    let untouched = [Signal::SIGPIPE, Signal::SIGKILL, Signal::SIGSTOP];
    for kind in Signal::iterator().filter(|kind| !untouched.contains(kind)) {
        unsafe { signal(kind, SigHandler::SigDfl) }?;
    }
    Ok(SigSet::empty().thread_set_mask()?)
}

/// The keeper. Gives the command's exit status.
pub fn keep(time_limit: Duration, lock: &Path, input: &Path, command: &[OsString]) -> Result<u8> {
    let lock = files::open_private(lock, File::options().create(true).write(true))?;
    lock.lock_shared()?;
    restore_signals()?;
    // Hosts start commands in sessions of their own. This makes such orphans ours to find.
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_child_subreaper(true)?;
    let (program, args) = command.split_first().context("there is no command")?;
    let started = Command::new(program)
        .args(args)
        .stdin(fs_err::File::open(input)?.into_file())
        .process_group(0)
        .spawn();
    let mut child = started.with_context(|| format!("cannot start {}", program.display()))?;
    let group = Pid::from_raw(child.id().cast_signed());

    let (lead_ended, endings) = mpsc::channel();
    let child_ended = lead_ended.clone();
    std::thread::spawn(move || {
        let _ = std::io::stdin().read(&mut [0]);
        lead_ended.send(None)
    });
    std::thread::spawn(move || child_ended.send(child.wait().ok()));
    let ending = endings.recv_timeout(time_limit);
    let mut known = Process::descendants();
    if !matches!(ending, Ok(Some(_))) {
        let _ = killpg(group, Signal::SIGTERM);
        let _ = endings.recv_timeout(GRACE);
    }
    let _ = killpg(group, Signal::SIGKILL);
    let deadline = Instant::now() + GRACE;
    while !known.is_empty() && Instant::now() < deadline {
        known.iter().for_each(|id| _ = kill(*id, Signal::SIGKILL));
        std::thread::sleep(Duration::from_millis(2));
        while waitpid(None, Some(WaitPidFlag::WNOHANG)).is_ok_and(|status| status.pid().is_some()) {
        }
        known = Process::descendants();
    }
    Ok(match ending {
        Ok(Some(status)) => {
            status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1)
        }
        Ok(None) => 128 + Signal::SIGTERM as i32,
        Err(_) => TIMED_OUT,
    } as u8)
}
