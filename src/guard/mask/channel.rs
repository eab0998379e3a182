//! One stream of a command's output, on its way through the mask.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::process::ExitStatus;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use crate::base::diagnostics::Logged;
use crate::base::masking::{Masker, Stream};

/// A watcher reads a command's output as it passes, and may have the last word.
pub trait Watcher {
    /// Sees the next piece of either stream, already masked. It may end within a line.
    fn see(&mut self, output: &[u8]);

    /// A line for standard error, without its line end, once the command has ended.
    fn last_line(&mut self, status: ExitStatus) -> Option<String>;
}

/// The watcher that does nothing.
impl Watcher for () {
    fn see(&mut self, _: &[u8]) {}

    fn last_line(&mut self, _: ExitStatus) -> Option<String> {
        None
    }
}

/// A channel leads from what the command writes to what the host reads.
pub struct Channel<'a> {
    /// `None` once either end has closed.
    source: Option<File>,
    sink: OwnedFd,
    stream: Stream<'a>,
    pub is_within_line: bool,
}

impl<'a> Channel<'a> {
    /// A channel that masks what comes from `source`.
    pub fn new(source: OwnedFd, sink: BorrowedFd, masker: &'a Masker) -> io::Result<Self> {
        fcntl(&source, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        Ok(Self {
            source: Some(source.into()),
            sink: sink.try_clone_to_owned()?,
            stream: Stream::new(masker),
            is_within_line: false,
        })
    }

    /// What to wait on, for as long as the channel is open.
    pub fn source(&self) -> Option<BorrowedFd<'_>> {
        self.source.as_ref().map(File::as_fd)
    }

    /// Passes on one piece of output, if there is any, and returns its length.
    pub fn pass_on(&mut self, buffer: &mut [u8], watcher: &mut dyn Watcher) -> usize {
        let Some(source) = &mut self.source else { return 0 };
        let length = match source.read(buffer) {
            Ok(length) => length,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return 0,
            // A terminal tells of its end with an error.
            Err(_) => 0,
        };
        let output =
            if length == 0 { self.stream.finish() } else { self.stream.push(&buffer[..length]) };
        if let Some(last) = output.last() {
            self.is_within_line = *last != b'\n';
            watcher.see(output);
        }
        // If nobody reads any more, the command must find that out as it would have without us.
        if write_all(self.sink.as_fd(), output).logged().is_none() || length == 0 {
            self.source = None;
        }
        length
    }
}

/// Writes all of `bytes`, even where the host has asked that writes should not wait.
pub fn write_all(sink: BorrowedFd, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match nix::unistd::write(sink, bytes) {
            Ok(written) => bytes = &bytes[written..],
            Err(Errno::EAGAIN) => wait_for(&mut [PollFd::new(sink, PollFlags::POLLOUT)])?,
            Err(Errno::EINTR) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

/// Waits until one of the files is ready, or a signal comes.
pub fn wait_for(files: &mut [PollFd]) -> io::Result<()> {
    match poll(files, PollTimeout::NONE) {
        Ok(_) | Err(Errno::EINTR) => Ok(()),
        Err(error) => Err(error.into()),
    }
}
