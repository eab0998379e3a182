//! The command line.

mod approve;
mod doctor;
mod explain;
mod hook;
mod install;
mod log;
mod replay;
mod ui;
mod undo;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{CommandFactory, Parser, Subcommand};
use ui::Ui;

use crate::guard::Guard;
use crate::hosts::{self, CLAUDE, Host};
use crate::world::{Environment, World};

/// A guard for coding agents: it stops what cannot be taken back, and saves what can.
#[derive(Parser)]
#[command(
    name = "harness",
    version,
    after_help = "Start with `harness replay`, then `harness install` in a repository."
)]
struct Cli {
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Add the guard to this repository
    Install(install::Options),
    /// Take the guard out again
    Uninstall(install::Options),
    /// Check that the guard is live on each host
    Doctor,
    /// Show how a command would be judged, without running it
    Explain(explain::Options),
    /// List what was stopped, and why
    Log(log::Options),
    /// Let a stopped call through, once
    Approve(approve::Options),
    /// Bring back what an agent deleted or overwrote
    Undo(undo::Options),
    /// Show what would have been stopped in your past sessions
    Replay(replay::Options),
    /// Print a completion script
    Completions { shell: clap_complete::Shell },
    /// Answer one hook event on standard input (hosts call this)
    Hook(hook::Options),
}

/// What every command starts from.
struct Context {
    guard: Guard,
    ui: Ui,
}

pub fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    // Hosts call on every tool use, so their calls do not wait for the parser of the whole command line to be built.
    if let Some(options) = hook::Options::recognise(&arguments) {
        return options.run();
    }
    match run(Cli::parse_from(arguments)) {
        Ok(status) => status,
        Err(error)
            if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            let _ = writeln!(anstream::stderr(), "{} {error:#}", ui::bad("error:"));
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli) -> Result<ExitCode> {
    let cwd = std::env::current_dir().context("cannot tell the current folder")?;
    let context =
        &mut Context { guard: Guard::new(&CLAUDE, World::at(Environment::capture(), cwd)), ui: Ui::new(cli.json) };
    match cli.command {
        Command::Hook(options) => return Ok(options.run()),
        Command::Doctor => return doctor::run(context),
        Command::Explain(options) => return explain::run(context, options),
        Command::Install(options) => install::install(context, &options)?,
        Command::Uninstall(options) => install::uninstall(context, &options)?,
        Command::Log(options) => log::run(context, &options)?,
        Command::Approve(options) => approve::run(context, options)?,
        Command::Undo(options) => undo::run(context, &options)?,
        Command::Replay(options) => replay::run(context, &options)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "harness", &mut script);
            std::io::stdout().write_all(&script)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn host_parser() -> impl TypedValueParser<Value = &'static Host> {
    PossibleValuesParser::new(hosts::ALL.map(|host| host.id)).map(|id| Host::named(&id).unwrap_or(&CLAUDE))
}

fn status(is_well: bool) -> ExitCode {
    if is_well { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
