//! A pseudo-terminal that stands in for the host's, so that programs behave as they would there.

#![expect(unsafe_code, reason = "a terminal's size and owner are set only through `ioctl`")]

use std::io::{self, stdin};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::libc;
use nix::poll::{PollFd, PollFlags};
use nix::pty::{Winsize, openpty};
use nix::sys::termios::{OutputFlags, SetArg, Termios, cfmakeraw, tcgetattr, tcsetattr};

use crate::base::diagnostics::Logged;

/// A terminal is our end of the pseudo-terminal, with the host's terminal that it stands in for.
pub struct Terminal {
    pub master: OwnedFd,
    outer: OwnedFd,
    /// The host's settings, if we have taken over its keyboard and must put them back.
    settings: Option<Termios>,
    /// Input that the command has had no room for yet.
    typed: Vec<u8>,
    has_input: bool,
}

impl Terminal {
    /// Opens a terminal like `outer`. Also returns the command's end of it.
    pub fn like(outer: BorrowedFd) -> io::Result<(Self, OwnedFd)> {
        let mut settings = tcgetattr(outer)?;
        // The host's terminal still turns each line end into two characters.
        settings.output_flags.remove(OutputFlags::OPOST);
        let pair = openpty(&size_of(outer), &settings)?;
        for end in [&pair.master, &pair.slave] {
            fcntl(end, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
        }
        let terminal = Self {
            master: pair.master,
            outer: outer.try_clone_to_owned()?,
            settings: None,
            typed: Vec::new(),
            has_input: false,
        };
        Ok((terminal, pair.slave))
    }

    /// Makes this the command's own terminal, for its input and for `/dev/tty` too.
    pub fn take_keyboard(&mut self, command: &mut Command, slave: &OwnedFd) -> io::Result<()> {
        let settings = tcgetattr(&self.outer)?;
        tcsetattr(slave, SetArg::TCSANOW, &settings)?;
        let mut raw = settings.clone();
        cfmakeraw(&mut raw);
        tcsetattr(&self.outer, SetArg::TCSANOW, &raw)?;
        self.settings = Some(settings);
        self.has_input = true;
        command.stdin(slave.try_clone()?);
        let adopt = || {
            nix::unistd::setsid()?;
            Errno::result(unsafe { libc::ioctl(libc::STDIN_FILENO, libc::TIOCSCTTY as _, 0) })?;
            Ok(())
        };
        unsafe { command.pre_exec(adopt) };
        Ok(())
    }

    /// What must be ready before `pass_input` can go on.
    pub fn awaited(&self) -> Option<PollFd<'_>> {
        if !self.typed.is_empty() {
            return Some(PollFd::new(self.master.as_fd(), PollFlags::POLLOUT));
        }
        let keyboard = unsafe { BorrowedFd::borrow_raw(libc::STDIN_FILENO) };
        self.has_input.then(|| PollFd::new(keyboard, PollFlags::POLLIN))
    }

    /// Hands the command what was typed.
    pub fn pass_input(&mut self, buffer: &mut [u8]) {
        if self.typed.is_empty() {
            match nix::unistd::read(stdin(), buffer) {
                Err(Errno::EAGAIN | Errno::EINTR) => return,
                Ok(0) | Err(_) => self.has_input = false,
                Ok(length) => self.typed.extend_from_slice(&buffer[..length]),
            }
        }
        match nix::unistd::write(&self.master, &self.typed) {
            Ok(written) => drop(self.typed.drain(..written)),
            Err(Errno::EAGAIN | Errno::EINTR) => {}
            Err(_) => self.typed.clear(),
        }
    }

    /// Takes on the present size of the host's terminal.
    pub fn follow_size(&self) {
        let size = size_of(self.outer.as_fd());
        unsafe { libc::ioctl(self.master.as_raw_fd(), libc::TIOCSWINSZ, &size) };
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Some(settings) = &self.settings {
            tcsetattr(&self.outer, SetArg::TCSANOW, settings).logged();
        }
    }
}

/// All zero for a terminal that has no size.
fn size_of(terminal: BorrowedFd) -> Winsize {
    let mut size = Winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    unsafe { libc::ioctl(terminal.as_raw_fd(), libc::TIOCGWINSZ, &mut size) };
    size
}
