//! `harness hook`, and the same under the names `harness-pre-tool` and so on.

use std::ffi::OsString;
use std::path::Path;

use super::exit::Status;
use crate::base::files::name_of;
use crate::hook::{Duty, MONITOR};
use crate::hosts::{self, EventName, HookCommand, Host};

/// The arguments of `harness hook`.
#[derive(clap::Args)]
pub struct Options {
    /// pre-tool, post-tool, prompt, session-start, stop, session-end, subagent-start,
    /// subagent-stop, folder-added, dialog or interrupt [default: the payload's]; or monitor,
    /// which waits to wake an idle session
    event: Option<String>,
    /// The host that runs this command
    #[arg(long, default_value = hosts::DEFAULT.id, value_parser = super::context::host_parser())]
    host: &'static Host,
    /// Act only in a worktree where the host loads no hooks of a guarded project
    #[arg(long, hide = true)]
    stand_in: bool,
    /// Act only if the person has no entry of their own
    #[arg(long, hide = true)]
    shared: bool,
}

impl Options {
    /// The forms that hosts use. Anything else, such as `--help`, is left to the full parser.
    pub fn recognise(arguments: &[OsString]) -> Option<Self> {
        let (program, rest) = arguments.split_first()?;
        let mut words = rest.iter().map(|word| word.to_str().unwrap_or("-"));
        let by_name = name_of(Path::new(program))
            .strip_prefix("harness-")
            .filter(|event| *event == MONITOR || EventName::parse(event) != EventName::Other);
        if by_name.is_none() && words.next()? != "hook" {
            return None;
        }
        let mut options = Self {
            event: by_name.map(str::to_owned),
            host: hosts::DEFAULT,
            stand_in: false,
            shared: false,
        };
        while let Some(word) = words.next() {
            match word.strip_prefix("--host") {
                Some("") => options.host = Host::named(words.next()?)?,
                Some(attached) => options.host = Host::named(attached.strip_prefix('=')?)?,
                None if word == "--stand-in" => options.stand_in = true,
                None if word == "--shared" => options.shared = true,
                None if options.event.is_none() && !word.starts_with('-') => {
                    options.event = Some(word.to_owned())
                }
                None => return None,
            }
        }
        Some(options)
    }

    /// Answers the event on standard input.
    pub fn run(&self) -> Status {
        let duty = match (self.stand_in, self.shared) {
            (true, _) => Duty::StandIn,
            (_, true) => Duty::Shared,
            _ => Duty::Always,
        };
        crate::hook::run(&HookCommand { host: self.host, event: self.event.clone() }, duty)
    }
}
