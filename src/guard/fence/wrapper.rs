//! The wrapper: it finds a command's ticket, raises the fence, and runs the real shell.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use super::booth::Booth;
use super::denials::Denials;
#[cfg(target_os = "linux")]
use super::landlock::raise;
use super::protection::{Protection, State, TURNED_OFF};
#[cfg(not(target_os = "linux"))]
use super::seatbelt::raise;
use super::ticket::Ticket;
use super::{daemons, saved_profile};
use crate::base::diagnostics::{self, Logged};
use crate::base::record::Record;
use crate::effects::secrets::Known;
use crate::guard::mask::{Masker, relay};
use crate::hosts::Host;
use crate::world::{Environment, Rights, World, Writable, paths};

/// Runs `shell`, which the host started to run `script`, and which has started us as `binary`. No
/// fault of ours keeps it from running.
pub fn run(
    host: &'static Host,
    binary: &Path,
    mut shell: Command,
    script: &str,
) -> io::Result<ExitStatus> {
    saved_profile::let_first_shell_skip(host, binary, script).logged();
    let env = Environment::capture();
    let booth = env.get(host.session_variable).and_then(|session| Booth::of(host, &env, session));
    let tickets = booth.map(|booth| booth.tickets_for(script)).unwrap_or_default();
    let Some(ticket) = tickets.first() else { return Err(shell.exec()) };

    use_spare_temporary(ticket, &env, &mut shell);
    // Once the fence stands, they could not be made.
    let receipts: Vec<File> = tickets.iter().filter_map(blank_receipt).collect();
    let report = host.shell_route.as_ref().and_then(|route| (route.report_file)(script));
    let protection = Protection {
        fence: fence_in(ticket, report, &env, &mut shell),
        mask: if ticket.wants_mask { State::Live } else { State::Off(TURNED_OFF.to_owned()) },
    };
    let line = protection.to_line().logged().unwrap_or_default();
    for mut receipt in receipts {
        receipt.write_all(&line).logged();
    }
    if !ticket.wants_mask && !protection.fence.is_live() {
        return Err(shell.exec());
    }
    let world = World::at(env, ticket.root.clone());
    let masker = if ticket.wants_mask { Known::masker(&world) } else { Masker::idle() };
    if protection.fence.is_live() {
        let cwd = std::env::current_dir().unwrap_or_else(|_| ticket.root.clone());
        relay::run(shell, &masker, &mut Denials::new(ticket, cwd, &world))
    } else {
        relay::run(shell, &masker, &mut ())
    }
}

impl Ticket {
    /// Fences in a command that this process is about to start, where the system has a fence.
    pub fn enclose(&self, command: &mut Command) {
        let env = Environment::capture();
        use_spare_temporary(self, &env, command);
        if let State::Off(reason) = fence_in(self, None, &env, command) {
            diagnostics::log(format_args!("a command runs without the fence: {reason}"));
        }
    }
}

fn use_spare_temporary(ticket: &Ticket, env: &Environment, shell: &mut Command) {
    // A host's own sandbox may have chosen another folder, and would refuse ours.
    if let Some(spare) = &ticket.spare_temporary
        && spare.parent() == Some(&paths::real(&env.temporary()))
    {
        shell.env("TMPDIR", spare).env("TMPPREFIX", spare.join("zsh"));
    }
}

fn blank_receipt(ticket: &Ticket) -> Option<File> {
    let mut options = File::options();
    options.write(true).create_new(true).mode(0o600);
    for path in &ticket.receipts {
        match options.open(path) {
            Ok(file) => return Some(file),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => break,
            Err(_) => {}
        }
    }
    None
}

fn fence_in(
    ticket: &Ticket,
    report: Option<PathBuf>,
    env: &Environment,
    shell: &mut Command,
) -> State {
    if !ticket.wants_fence {
        return State::Off(TURNED_OFF.to_owned());
    }
    let widening = &ticket.widening;
    if widening.is_lifted {
        return State::NotYetSeen;
    }
    for folder in &widening.new_folders {
        fs_err::create_dir_all(folder).logged();
    }
    daemons::keep_gradle_apart(&ticket.root.to_string_lossy(), env, shell);
    let mut writable = [ticket.writable.as_slice(), &widening.writable].concat();
    // The host's script must be able to write it, even where its folder takes no new files.
    if let Some(path) = report
        && ticket.spare_temporary.is_some()
        && File::create_new(&path).is_ok()
    {
        writable.push(Writable { path: paths::real(&path), rights: Rights::All });
    }
    raise(&writable, shell)
}
