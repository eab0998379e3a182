//! `harness install` and `harness uninstall`.

use anyhow::{Result, ensure};
use serde_json::json;

use super::context::Context;
use super::ui;
use crate::hosts::{self, CODEX, Host};
use crate::install::doctor;
use crate::install::{self, Site, trust};
use crate::world::World;

#[derive(clap::Args)]
pub struct Options {
    /// Only this host; may be repeated [default: Claude Code, Codex, and Cursor if present]
    #[arg(long = "host", value_name = "HOST", value_parser = super::context::host_parser())]
    hosts: Vec<&'static Host>,
    /// For all of your projects, in the hosts' user settings
    #[arg(long)]
    user: bool,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct InstallOptions {
    #[command(flatten)]
    options: Options,
    /// Leave out the skills and agent files that only features need
    #[arg(long)]
    guard_only: bool,
}

pub fn install(
    context: &mut Context,
    InstallOptions { options, guard_only }: &InstallOptions,
) -> Result<()> {
    let site = site(&context.guard.world, options)?;
    let _turn = install::take_turn(site.env)?;
    let (asked, present) = (
        if options.hosts.is_empty() { site.default_hosts() } else { options.hosts.clone() },
        site.guarded_hosts(),
    );
    let wanted = hosts::ALL
        .into_iter()
        .filter(|host| asked.contains(host) || present.contains(host))
        .collect();
    reconcile(context, options, wanted, *guard_only)
}

pub fn uninstall(context: &mut Context, options: &Options) -> Result<()> {
    let site = site(&context.guard.world, options)?;
    let _turn = install::take_turn(site.env)?;
    let (mut remaining, is_guard_only) = (site.guarded_hosts(), site.is_guard_only());
    remaining.retain(|host| !options.hosts.is_empty() && !options.hosts.contains(host));
    reconcile(context, options, remaining, is_guard_only)
}

fn site<'a>(world: &'a World, options: &Options) -> Result<Site<'a>> {
    ensure!(world.env.get("HOME").is_some(), "HOME is not set");
    ensure!(
        options.user || world.repo.is_some(),
        "this is not a git repository; run it inside one, or add --user for all of your projects"
    );
    let repo = if options.user { None } else { world.repo.as_ref() };
    // A copy of a linked worktree still leads to the original's repository.
    ensure!(
        repo.is_none_or(|repo| repo.git_dir == repo.common_dir
            || repo.linked_worktrees().any(|root| root == repo.root)),
        "this worktree was copied or moved, and its repository does not know it; \
         run this in the main checkout"
    );
    Ok(Site { env: &world.env, repo })
}

fn reconcile(
    Context { guard, ui }: &mut Context,
    options: &Options,
    hosts: Vec<&'static Host>,
    is_guard_only: bool,
) -> Result<()> {
    let site = site(&guard.world, options)?;
    let plan = site.plan(&hosts, is_guard_only)?;
    if !options.dry_run {
        plan.carry_out()?;
    }
    let mut steps = if hosts.contains(&&CODEX) { steps_for_codex(site) } else { Vec::new() };
    let switches = doctor::switches_off(&guard.world, site, &hosts).into_iter();
    steps.extend(
        switches.map(|check| format!("{}; {}.", check.text, check.fix.unwrap_or_default())),
    );
    if ui.wants_json {
        let hosts: Vec<&str> = hosts.iter().map(|host| host.id).collect();
        return ui.json(&json!({"hosts": hosts, "dry_run": options.dry_run, "changes": plan.edits, "next": steps}));
    }
    let groups = plan
        .edits
        .chunk_by(|a, b| a.action == b.action && a.shelf().is_some() && a.shelf() == b.shelf());
    let describe =
        |group: &[install::Edit]| match (&group[0], group[0].shelf().filter(|_| group.len() > 1)) {
            (edit, Some(shelf)) => (
                edit.action,
                format!("{}/", guard.world.show(shelf)),
                format!("{} × {}", group.len(), edit.purpose),
            ),
            (edit, None) => (edit.action, guard.world.show(&edit.path), edit.purpose.clone()),
        };
    let lines: Vec<_> = groups.map(describe).collect();
    let width = lines.iter().map(|(_, path, _)| path.chars().count()).max().unwrap_or(0);
    for (action, path, purpose) in lines {
        ui.line(format_args!("  {action} {path:width$}  {}", ui::faint(purpose)))?;
    }
    let names = hosts.iter().map(|host| host.name).collect::<Vec<_>>().join(", ");
    ui.line(match (options.dry_run, hosts.is_empty(), plan.edits.is_empty()) {
        (true, ..) => "Nothing was written.".to_owned(),
        (_, true, true) => "The guard is not installed here.".to_owned(),
        (_, true, false) => "The guard is removed. Its log and snapshots are kept.".to_owned(),
        (_, false, true) => format!("Nothing to change: the guard is installed for {names}."),
        (_, false, false) => {
            format!("The guard is installed for {names}. `harness doctor` checks that it is live.")
        }
    })?;
    steps
        .iter()
        .try_for_each(|step| ui.line(format_args!("{} {step}", ui::strong("One step is yours:"))))
}

fn steps_for_codex(site: Site) -> Vec<String> {
    let Some(repo) = site.repo else { return Vec::new() };
    let config =
        install::read(&site.trust_file()).ok().flatten().and_then(|text| trust::parse(&text).ok());
    if config.is_some_and(|config| trust::is_project_trusted(&config, repo.main_checkout())) {
        return Vec::new();
    }
    let step = "Codex does not trust this project yet, and runs none of its hooks until it does. \
                Start `codex` here and trust it.";
    vec![step.to_owned()]
}
