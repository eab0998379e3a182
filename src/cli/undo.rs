//! `harness undo`.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use serde_json::json;

use super::context::Context;
use super::ui;
use crate::base::text::{counted, first_few, one_line};
use crate::base::time;
use crate::guard::undo::{Manifest, Restored, Snapshot, Snapshots, restore};
use crate::world::paths::{self, LastLink};

#[derive(clap::Args)]
pub struct Options {
    /// The snapshot to restore [default: the latest in this worktree]
    id: Option<String>,
    /// Restore only these files or folders
    paths: Vec<PathBuf>,
    /// List the snapshots, or with an id all the files of that one
    #[arg(short, long, conflicts_with = "paths")]
    list: bool,
}

pub fn run(context: &mut Context, options: &Options) -> Result<()> {
    let world = &context.guard.world;
    let snapshots = Snapshots::of(world);
    if options.list {
        return match &options.id {
            Some(id) => list(context, [snapshots.find(id)], true),
            None => list(context, snapshots.list(), false),
        };
    }
    let is_here = |snapshot: &Result<Snapshot>| {
        snapshot.as_ref().map_or(true, |snapshot| snapshot.manifest.belongs_to(world))
    };
    let absolute = |path: &PathBuf| {
        paths::resolve(&world.cwd.join(path), LastLink::Keep, &|_| None).unwrap_or_default()
    };
    let only: Vec<PathBuf> = options.paths.iter().map(absolute).collect();
    let put_back = |snapshot: Result<Snapshot>| -> Result<_> {
        let snapshot = snapshot?;
        Ok((
            restore(&snapshot, &only, world, context.guard.config.undo)?,
            snapshot.manifest.occasion.was_asked,
        ))
    };
    // A command that the person said no to changed nothing, and is not what they want undone.
    let never_ran = |result: &Result<(Restored, bool)>| {
        result.as_ref().is_ok_and(|(restored, was_asked)| *was_asked && restored.is_empty())
    };
    let (restored, _) = match &options.id {
        Some(id) => put_back(snapshots.find(id))?,
        None => snapshots
            .list()
            .filter(is_here)
            .map(put_back)
            .find(|result| !never_ran(result))
            .context("there is nothing to undo in this worktree")??,
    };
    let ui = &mut context.ui;
    if ui.wants_json {
        return ui.json(&restored);
    }
    ui.line(format_args!(
        "Snapshot {}, from before: {}",
        ui::strong(&restored.id),
        one_line(&restored.command, 400)
    ))?;
    if restored.is_empty() {
        return ui.line(
            "Everything in it is already in place. `harness undo --list` shows older snapshots.",
        );
    }
    if !restored.files.is_empty() {
        ui.line(format_args!(
            "{} {}: {}",
            ui::good("Restored"),
            counted(restored.files.len(), "file"),
            first_few(&restored.files)
        ))?;
    }
    restored
        .refs
        .iter()
        .try_for_each(|name| ui.line(format_args!("{} {name}", ui::good("Restored"))))?;
    restored
        .replaced
        .iter()
        .try_for_each(|id| ui.line(format_args!("What that replaced is saved: harness undo {id}")))
}

fn list(
    Context { guard, ui }: &mut Context,
    snapshots: impl IntoIterator<Item = Result<Snapshot>>,
    in_full: bool,
) -> Result<()> {
    let names = |manifest: &Manifest| {
        manifest.files().map(|path| path.to_string_lossy().into_owned()).collect::<Vec<_>>()
    };
    let mut rows = Vec::new();
    for snapshot in snapshots {
        let manifest = match snapshot {
            Ok(snapshot) => snapshot.manifest,
            Err(error) if in_full => return Err(error),
            Err(error) if ui.wants_json => {
                rows.push(json!({"error": format!("{error:#}")}));
                continue;
            }
            Err(error) => {
                ui.line(format_args!("{} {error:#}", ui::bad("damaged:")))?;
                continue;
            }
        };
        let (files, worktree) = (names(&manifest), manifest.root(&guard.world));
        rows.push(json!({
            "id": manifest.id,
            "time": manifest.time,
            "command": manifest.occasion.command,
            "worktree": worktree.to_string_lossy(),
            "files": files,
            "refs": manifest.refs,
        }));
        if ui.wants_json {
            continue;
        }
        let elsewhere = if worktree == guard.world.root() {
            String::new()
        } else {
            format!(" in {}", guard.world.show(&worktree))
        };
        let when = format!("{} ago{elsewhere}", time::brief(time::age(manifest.time)));
        ui.line(format_args!(
            "{}  {}  {}",
            ui::strong(&manifest.id),
            ui::faint(when),
            one_line(&manifest.occasion.command, 400)
        ))?;
        let held: Vec<String> = files
            .into_iter()
            .chain(manifest.refs.iter().map(|lost| format!("{} ({:.8})", lost.name, lost.commit)))
            .collect();
        let lines = if in_full { held } else { vec![first_few(held)] };
        lines
            .iter()
            .try_for_each(|line| ui.line(format_args!("        {}", one_line(line, 4096))))?;
    }
    match ui.wants_json {
        true => ui.json(&rows),
        false if rows.is_empty() => ui.line("There are no snapshots."),
        false => Ok(()),
    }
}
