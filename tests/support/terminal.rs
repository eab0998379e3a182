//! A program on a pseudo-terminal, with the screen that a person would see.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{Signal, kill};
use nix::sys::termios::{LocalFlags, tcgetattr};
use nix::unistd::Pid;
use rustix::termios::{Winsize, tcsetwinsize};

/// How long a busy machine may take to show something.
const PATIENCE: Duration = Duration::from_secs(15);
/// Longer than the view wants a request to have been on the screen.
const READING_TIME: Duration = Duration::from_millis(1200);

pub struct Terminal {
    child: Child,
    keyboard: File,
    device: OwnedFd,
    parser: vt100::Parser,
    /// All that the program has written.
    pub output: Vec<u8>,
}

impl Terminal {
    pub fn start(command: &mut Command, rows: u16, columns: u16) -> Self {
        let pair = nix::pty::openpty(None, None).unwrap();
        for end in [&pair.master, &pair.slave] {
            fcntl(end, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC)).unwrap();
        }
        set_size(&pair.slave, rows, columns);
        let stream = || pair.slave.try_clone().unwrap();
        command.env("TERM", "xterm-256color").env("LANG", "C.UTF-8");
        // The view asks its controlling terminal for the size, which must not be the developer's.
        // SAFETY: between fork and exec this makes two system calls and nothing else.
        #[allow(unsafe_code)]
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(command, || {
                nix::unistd::setsid()?;
                Ok(rustix::process::ioctl_tiocsctty(std::os::fd::BorrowedFd::borrow_raw(0))?)
            });
        }
        let child = command.stdin(stream()).stdout(stream()).stderr(stream()).spawn().unwrap();
        Self {
            child,
            keyboard: pair.master.into(),
            device: pair.slave,
            parser: vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0),
            output: Vec::new(),
        }
    }

    pub fn screen(&self) -> &vt100::Screen {
        self.parser.screen()
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Takes as long over the screen as a person would.
    pub fn read_it(&mut self) -> &mut Self {
        let began = Instant::now();
        while began.elapsed() < READING_TIME {
            self.take_output();
        }
        self
    }

    /// Waits until the screen shows `text`, and gives all that it shows.
    #[track_caller]
    pub fn shows(&mut self, text: &str) -> String {
        let began = Instant::now();
        while self.take_output() || !self.screen().contents().contains(text) {
            assert!(began.elapsed() < PATIENCE, "no {text:?} in:\n{}", self.screen().contents());
        }
        self.screen().contents()
    }

    /// Waits no longer than until `text` first appears.
    #[track_caller]
    pub fn awaits(&mut self, text: &str) {
        let began = Instant::now();
        while !self.screen().contents().contains(text) {
            assert!(began.elapsed() < PATIENCE, "no {text:?} in:\n{}", self.screen().contents());
            self.take_output();
        }
    }

    pub fn resize(&mut self, rows: u16, columns: u16) -> &mut Self {
        self.parser.screen_mut().set_size(rows.try_into().unwrap(), columns.try_into().unwrap());
        set_size(&self.device, rows, columns);
        self
    }

    pub fn signal(&mut self, signal: Signal) -> &mut Self {
        kill(Pid::from_raw(self.child.id().cast_signed()), signal).unwrap();
        self
    }

    /// Waits for the program to end.
    #[track_caller]
    pub fn ends(&mut self) -> ExitStatus {
        let began = Instant::now();
        loop {
            let status = self.child.try_wait().unwrap();
            if let (false, Some(status)) = (self.take_output(), status) {
                return status;
            }
            assert!(began.elapsed() < PATIENCE, "it runs on:\n{}", self.screen().contents());
        }
    }

    /// Whether the terminal is as a shell expects it.
    pub fn is_ordinary(&self) -> bool {
        let screen = self.screen();
        let flags = tcgetattr(&self.keyboard).unwrap().local_flags;
        flags.contains(LocalFlags::ECHO | LocalFlags::ICANON)
            && !screen.alternate_screen()
            && !screen.hide_cursor()
            && !screen.bracketed_paste()
    }

    /// Says whether there was any.
    fn take_output(&mut self) -> bool {
        let mut waiting = [PollFd::new(self.keyboard.as_fd(), PollFlags::POLLIN)];
        if poll(&mut waiting, 20_u8) != Ok(1) {
            return false;
        }
        let mut bytes = [0; 8192];
        let count = self.keyboard.read(&mut bytes).unwrap_or(0);
        self.parser.process(&bytes[..count]);
        self.output.extend(&bytes[..count]);
        count > 0
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn set_size(device: &OwnedFd, rows: u16, columns: u16) {
    let size = Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
    tcsetwinsize(device, size).unwrap();
}
