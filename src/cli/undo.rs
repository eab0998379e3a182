//! `harness undo`.

use std::path::PathBuf;

use anyhow::Result;

use super::context::Context;
use super::exit::{SUCCESS, Status, exit_code};
use crate::base::id::SessionId;
use crate::base::time;
use crate::guard::undo::restore::{self, Action, Request, Span};
use crate::hosts;
use crate::world::Environment;

/// The options of `harness undo`.
#[derive(clap::Args)]
pub struct Options {
    /// An id from --list, files or folders, or an id and then files or folders [default: the
    /// latest call that lost something]
    #[arg(value_name = "ID|PATH")]
    words: Vec<PathBuf>,
    /// Show the timeline of what was lost, or with an id all that this call changed
    #[arg(short, long, conflicts_with_all = ["dry_run", "diff"])]
    list: bool,
    /// Say what would be restored, and change nothing
    #[arg(short = 'n', long)]
    dry_run: bool,
    /// Show what would change line by line, and change nothing
    #[arg(long)]
    diff: bool,
    /// Take back all calls of the latest turn
    #[arg(long, conflicts_with = "since")]
    turn: bool,
    /// Take back all calls since a time, such as 10m, 2h, 14:30 or 2025-03-01
    #[arg(long, value_name = "TIME", value_parser = time::parse_past)]
    since: Option<u64>,
}

/// Restores or lists. It fails if anything could not be brought back.
pub fn run(Context { guard, ui }: &mut Context, options: &Options) -> Result<Status> {
    let world = &guard.world;
    let request = Request {
        time: time::now(),
        session: asker(&world.env),
        cwd: world.cwd.as_path().into(),
        words: options.words.iter().map(|word| word.as_path().into()).collect(),
        span: options.span(),
        action: options.action(),
        wants_json: ui.wants_json,
    };
    let Some(answer) = restore::submit(&request, world, guard.config.undo)? else {
        ui.done("This shell is sandboxed, so the hook does this when the call ends, and answers.")?;
        return Ok(SUCCESS);
    };
    if ui.wants_json {
        ui.json(&answer)?;
    } else {
        ui.line(answer.to_string().trim_end())?;
    }
    Ok(exit_code(answer.is_well()))
}

/// An agent whose host does not name its session is still no person. No call is its own.
fn asker(env: &Environment) -> Option<SessionId> {
    let unnamed = hosts::is_agent_shell(env).then_some("unnamed");
    hosts::calling_session(env).or(unnamed).map(SessionId::new)
}

impl Options {
    fn span(&self) -> Span {
        match self.since {
            Some(time) => Span::Since(time),
            None if self.turn => Span::Turn,
            None => Span::Call,
        }
    }

    fn action(&self) -> Action {
        if self.list {
            Action::List
        } else if self.diff {
            Action::Diff
        } else if self.dry_run {
            Action::DryRun
        } else {
            Action::Restore
        }
    }
}
