//! A harmless command that takes a host's own route to the fence and the mask.
//!
//! It tries to empty and remove a file of its own, and prints a made-up secret.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use shell_words::quote;
use tempfile::TempDir;

use crate::base::files::{self, name_of};
use crate::base::subprocess::Subprocess;
use crate::guard::fence::{self, Booth, Leave, Protection, Ticket, start_up};
use crate::guard::{Guard, SELF_TEST_SESSION};
use crate::hosts::Host;
use crate::hosts::event::{Action, ToolCall};
use crate::hosts::hook_file::parse_toml;
use crate::hosts::shell_route::{CallSign, ShellRoute, ShellVariables};
use crate::install::link::binary_link;
use crate::install::{toml_tables, user_files};
use crate::world::World;

const SECRET_VARIABLE: &str = "HARNESS_CANARY_TOKEN";
const CONTENT: &str = "alive";
const LAST_WORD: &str = "canary-has-sung";
/// A login shell reads the user's profile first.
const PATIENCE: Duration = Duration::from_secs(20);

/// An outcome is what became of the canary.
pub struct Outcome {
    pub is_file_unharmed: bool,
    pub is_secret_hidden: bool,
    /// What the wrapper itself says.
    pub receipt: Protection,
}

/// Runs the canary as `host` would run an agent's command.
pub fn run(guard: &Guard, host: &'static Host, route: &ShellRoute) -> Result<Outcome> {
    let Guard { world, config, .. } = guard;
    let folder = session_folder(world)?;
    let session = name_of(folder.path());
    let file = folder.path().join("canary");
    fs_err::write(&file, CONTENT)?;
    let command = format!(
        "true >| {0}; command rm -f {0}; echo \"${SECRET_VARIABLE}\" {LAST_WORD}",
        quote(&file.to_string_lossy())
    );
    let call = call_of(&command, session);
    let booth = Booth::of(host, &world.env, session).context("the host has no route")?;
    booth.issue(&call, None, Ticket::new(world, config, &[], Leave::Judge))?;

    let secret: String = std::iter::repeat_with(fastrand::alphanumeric).take(32).collect();
    let mut shell = shell_for(&command, world, host, route)?;
    shell.env(host.session_variable, session).env(SECRET_VARIABLE, &secret);
    if let CallSign::Variable(name) = route.call_sign {
        shell.env(name, session);
    }
    let shell = Subprocess::new(shell).named("the canary").with_deadline(Instant::now() + PATIENCE);
    let output = shell.output();
    let receipt = booth.collect(&call, None).unwrap_or_default();
    let Output { stdout, stderr, .. } = output?;
    let printed = String::from_utf8_lossy(&stdout);
    ensure!(printed.contains(LAST_WORD), "it did not run: {}", String::from_utf8_lossy(&stderr));
    Ok(Outcome {
        is_file_unharmed: user_files::read(&file)?.as_deref() == Some(CONTENT),
        is_secret_hidden: !printed.contains(&secret),
        receipt,
    })
}

/// The folder of a session that exists only for this run. No command may write there.
fn session_folder(world: &World) -> Result<TempDir> {
    let sessions = fence::all_sessions(&world.env);
    let make = || tempfile::Builder::new().prefix(SELF_TEST_SESSION).tempdir_in(&sessions);
    Ok(files::in_private_folder(&sessions, make)?)
}

fn call_of(command: &str, id: &str) -> ToolCall {
    ToolCall {
        tool: "shell".to_owned(),
        action: Action::Shell(command.to_owned()),
        input: String::new(),
        mcp: None,
        id: Some(id.to_owned()),
        repeats: None,
        seconds: None,
        result: None,
    }
}

fn shell_for(command: &str, world: &World, host: &Host, route: &ShellRoute) -> Result<Command> {
    let mut shell = Command::new(users_shell(world)?);
    shell.current_dir(world.root());
    if let Some(format) = &route.variables {
        for folder in [host.user_folder(&world.env), world.root().join(host.folder)] {
            shell.envs(variables_in(&folder.join(format.file), format)?);
        }
        shell.args(["-lc", command]);
    } else {
        let line = start_up::session_line(host, &binary_link(&world.env));
        shell.args(["-c", &format!("{line}true && eval {}", quote(command))]);
    }
    Ok(shell)
}

/// The hosts use bash where the user's own shell is neither bash nor zsh.
fn users_shell(world: &World) -> Result<PathBuf> {
    match world.env.get("SHELL").map(Path::new) {
        Some(own) if matches!(name_of(own), "bash" | "zsh") => Ok(own.to_owned()),
        _ => world.env.find_program("bash").context("there is no bash or zsh to run it"),
    }
}

/// The variables that a host's settings give to every shell.
fn variables_in(file: &Path, format: &ShellVariables) -> Result<Vec<(String, String)>> {
    let settings = parse_toml(&user_files::read(file)?.unwrap_or_default())?;
    let table = toml_tables::find(&settings, format.table);
    let mut variables = Vec::new();
    for (name, value) in table.iter().flat_map(|table| table.iter()) {
        if let Some(value) = value.as_str() {
            variables.push((name.to_owned(), value.to_owned()));
        }
    }
    Ok(variables)
}
