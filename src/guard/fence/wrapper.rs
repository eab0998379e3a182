//! The wrapper: it finds a command's ticket, raises the fence, and runs the real shell.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus};

use super::booth::Booth;
#[cfg(target_os = "linux")]
use super::landlock::raise;
use super::protection::{Protection, State, TURNED_OFF};
#[cfg(not(target_os = "linux"))]
use super::seatbelt::raise;
use super::ticket::Ticket;
use crate::base::diagnostics::Logged;
use crate::base::record::Record;
use crate::effects::secrets::Known;
use crate::guard::mask::{Masker, Watcher, relay};
use crate::hosts::Host;
use crate::world::{Environment, World};

/// Runs `shell`, which the host started to run `script`. No fault of ours keeps it from running.
pub fn run(host: &'static Host, mut shell: Command, script: &str) -> io::Result<ExitStatus> {
    let env = Environment::capture();
    let booth = env.get(host.session_variable).and_then(|session| Booth::of(host, &env, session));
    let tickets = booth.map(|booth| booth.tickets_for(script)).unwrap_or_default();
    let Some(ticket) = tickets.first() else { return Err(shell.exec()) };

    // Once the fence stands, they could not be made.
    let receipts: Vec<File> = tickets.iter().filter_map(blank_receipt).collect();
    let protection = Protection {
        fence: fence_in(ticket, &mut shell),
        mask: if ticket.wants_mask { State::Live } else { State::Off(TURNED_OFF.to_owned()) },
    };
    let line = protection.to_line().logged().unwrap_or_default();
    for mut receipt in receipts {
        receipt.write_all(&line).logged();
    }
    if !ticket.wants_mask {
        return Err(shell.exec());
    }
    let world = World::at(env, ticket.root.clone());
    let masker = Masker::new(&Known::load(&world));
    let mut watcher = HeldBack(ticket.widening.held_back.as_deref());
    relay::run(shell, &masker, &mut watcher)
}

/// This explains a failure where a program that cannot run inside the fence had to stay there.
struct HeldBack<'a>(Option<&'a str>);

impl Watcher for HeldBack<'_> {
    fn see(&mut self, _: &[u8]) {}

    fn last_line(&mut self, status: ExitStatus) -> Option<String> {
        let program = self.0?;
        (!status.success()).then(|| {
            format!(
                "harness: `{program}` stayed inside the fence, because this call also runs a \
                 program that cannot be read. If it failed for that, run it as a call of its own."
            )
        })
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

fn fence_in(ticket: &Ticket, shell: &mut Command) -> State {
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
    raise(&[ticket.writable.as_slice(), &widening.writable].concat(), shell)
}
