//! Redirections: where a statement's input comes from, and where its output goes.

use shuck_ast::{Redirect, RedirectKind, RedirectTarget};

use super::outcome::Outcome;
use super::state::Shell;
use super::syntax::Source;
use crate::effects::context::Context;
use crate::effects::marks::{DOWNLOADED, Word};
use crate::effects::{Access, Intent, programs};

/// The streams of a statement are what its redirections opened.
#[derive(Default)]
pub(super) struct Streams {
    input: Option<Word>,
    sinks: Vec<Sink>,
}

/// A sink is where one redirection sends a stream.
struct Sink {
    access: Access,
    paths: Vec<Word>,
    takes_stdout: bool,
}

impl Streams {
    /// The standard input, if a redirection replaced it.
    pub fn input(&self) -> Option<&str> {
        self.input.as_deref()
    }
}

impl Shell<'_> {
    /// Works out a statement's redirections, as the shell does before it runs the command.
    pub(super) fn open_streams(&mut self, redirects: &[Redirect], source: &Source) -> Streams {
        let mut streams = Streams::default();
        for redirect in redirects {
            match &redirect.target {
                RedirectTarget::Heredoc(heredoc) => {
                    streams.input = Some(self.heredoc(&heredoc.body, source));
                }
                RedirectTarget::Word(word) if redirect.kind == RedirectKind::HereString => {
                    streams.input = Some(self.text(word, source) + "\n");
                }
                RedirectTarget::Word(word) if redirect.kind == RedirectKind::Input => {
                    let paths = self.fields(word, source);
                    streams.input = Some(paths.iter().map(|path| self.input_from(path)).collect());
                }
                RedirectTarget::Word(word) => {
                    let targets = self.fields(word, source);
                    streams.sinks.extend(self.sink(redirect, &targets));
                }
            }
        }
        streams
    }

    /// Writes what a statement printed to the sinks that take it.
    pub(super) fn deliver(&mut self, streams: &Streams, outcome: &mut Outcome) {
        for sink in &streams.sinks {
            let content = if sink.takes_stdout { outcome.take_stdout() } else { Word::unknown() };
            for path in sink.paths.iter().filter(|path| path.as_str() != "/dev/null") {
                // A script has its own use for a file that it writes.
                if !self.is_in_script() || path.starts_with("/dev/") {
                    self.print(&content);
                }
                if let Some(address) = socket_address(path) {
                    programs::request(self, address, "", Intent::Change);
                } else {
                    self.write(sink.access, path, &content);
                }
            }
        }
    }

    fn sink(&self, redirect: &Redirect, targets: &[Word]) -> Option<Sink> {
        let takes_stdout = matches!(redirect.fd, None | Some(1)) && redirect.fd_var.is_none();
        let access = match redirect.kind {
            RedirectKind::DupInput => return None,
            RedirectKind::DupOutput if targets.iter().all(|target| is_descriptor(target)) => {
                if !takes_stdout {
                    return None;
                }
                let paths = vec!["/dev/stderr".into()];
                return Some(Sink { access: Access::Append, paths, takes_stdout });
            }
            RedirectKind::Append | RedirectKind::ReadWrite => Access::Append,
            _ => Access::Overwrite,
        };
        // The shell opens the file before the command can change the folder.
        let paths = targets.iter().flat_map(|target| self.absolute(target)).collect();
        Some(Sink { access, paths, takes_stdout })
    }

    fn input_from(&mut self, path: &str) -> Word {
        let Some(address) = socket_address(path) else { return self.read(path) };
        programs::request(self, address, "", Intent::Read);
        DOWNLOADED.into()
    }
}

fn is_descriptor(target: &str) -> bool {
    target.chars().all(|c| c.is_ascii_digit() || c == '-')
}

/// Bash opens a connection for `/dev/tcp/HOST/PORT`.
fn socket_address(path: &str) -> Option<&str> {
    path.strip_prefix("/dev/tcp/").or_else(|| path.strip_prefix("/dev/udp/"))
}
