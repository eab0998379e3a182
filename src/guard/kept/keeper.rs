//! The keeper: this binary again, standing between the lead and a process that it starts.
//!
//! The keeper's input is a pipe from the lead. So it learns of the lead's end however that comes,
//! `kill -9` included, and then ends all that the process has started.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use nix::errno::Errno;
use nix::sys::signal::{SigHandler, SigSet, Signal, kill, signal};
use nix::sys::wait::{WaitPidFlag, waitpid};
use nix::unistd::Pid;
use process_control::{ChildExt, Control};

use crate::base::diagnostics::{self, Logged};
use crate::base::files;
use crate::base::record::Record;
use crate::base::subprocess::Subprocess;
use crate::guard::fence::Ticket;
use crate::world::Process;

/// The hidden subcommand of `harness team` that runs `keep`.
pub const SUBCOMMAND: &str = "keep";
/// The exit code of a process that ran out of time, as for `timeout`.
pub const TIMED_OUT: i32 = 124;
/// A shell adds the number of the signal that ended a process to this.
const SIGNALLED: i64 = 128;
/// How long a host gets to end its session in good order.
const GRACE: Duration = Duration::from_secs(2);
/// How often descendants are looked for, since one may start another as it is killed.
const MAX_SWEEPS: usize = 500;
const BETWEEN_SWEEPS: Duration = Duration::from_millis(2);

/// Runs a command until it ends, its time is up or the lead is gone. Gives its exit code.
pub fn keep(
    time_limit: Duration,
    lock: &Path,
    input: &Path,
    fence: Option<&Path>,
    command: &[OsString],
) -> Result<u8> {
    let lock = files::open_private(lock, File::options().create(true).write(true))?;
    lock.lock_shared()?;
    restore_signals()?;
    // Hosts start commands in sessions of their own. This makes such orphans ours to find.
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_child_subreaper(true)?;
    let (program, args) = command.split_first().context("there is no command")?;
    let mut command = Command::new(program);
    command.args(args);
    if let Some(file) = fence {
        Ticket::load(file)?.context("its ticket is gone")?.enclose(&mut command);
    }
    command.stdin(fs_err::File::open(input)?.into_file()).process_group(0);
    let mut child = Subprocess::new(command).spawn()?;
    let group = Arc::new(Group { id: child.id().cast_signed(), descendants: OnceLock::new() });
    thread::spawn({
        let group = Arc::clone(&group);
        move || group.end_with_the_lead()
    });

    let code = match child.controlled().time_limit(time_limit).wait().logged().flatten() {
        None => {
            group.ask_to_end();
            child.controlled().time_limit(GRACE).wait().logged();
            TIMED_OUT.into()
        }
        Some(_) if group.was_asked_to_end() => SIGNALLED + Signal::SIGTERM as i64,
        Some(status) => {
            let of_signal = status.signal().map(|signal| SIGNALLED + i64::from(signal));
            status.code().or(of_signal).unwrap_or(1)
        }
    };
    group.kill_all();
    Ok(code as u8)
}

/// A group is the kept process with all that it has started.
struct Group {
    id: i32,
    /// Noted before the first signal, since not every system lets us find orphans afterwards.
    descendants: OnceLock<Vec<Pid>>,
}

impl Group {
    fn end_with_the_lead(&self) {
        std::io::stdin().read(&mut [0]).logged();
        self.ask_to_end();
        thread::sleep(GRACE);
        self.signal(Signal::SIGKILL);
    }

    fn ask_to_end(&self) {
        self.descendants.get_or_init(Process::descendants);
        self.signal(Signal::SIGTERM);
    }

    fn was_asked_to_end(&self) -> bool {
        self.descendants.get().is_some()
    }

    fn signal(&self, signal: Signal) {
        send(Pid::from_raw(-self.id), signal);
    }

    fn kill_all(&self) {
        let mut left = self.descendants.get_or_init(Process::descendants).clone();
        self.signal(Signal::SIGKILL);
        for _ in 0..MAX_SWEEPS {
            if left.is_empty() {
                break;
            }
            for id in left {
                send(id, Signal::SIGKILL);
            }
            thread::sleep(BETWEEN_SWEEPS);
            while reap_a_child() {}
            left = Process::descendants();
        }
    }
}

/// A process that has already ended is no error.
fn send(target: Pid, signal: Signal) {
    match kill(target, signal) {
        Ok(()) | Err(Errno::ESRCH) => {}
        Err(error) => diagnostics::log(format_args!("cannot send {signal} to {target}: {error}")),
    }
}

/// Says whether a child had ended.
fn reap_a_child() -> bool {
    waitpid(None, Some(WaitPidFlag::WNOHANG)).is_ok_and(|status| status.pid().is_some())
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
