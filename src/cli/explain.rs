//! `harness explain`.

use anyhow::Result;
use serde_json::json;

use super::context::Context;
use super::exit::{SUCCESS, Status};
use super::ui;
use crate::base::text::{counted, one_line};
use crate::effects::{Effect, Extent, GitAction, Step};
use crate::hosts::event::Actor;
use crate::hosts::event::{Action, ToolCall};
use crate::hosts::{self, Host};
use crate::policy::{self, Remedy};
use crate::world::World;

#[derive(clap::Args)]
pub struct Options {
    /// A shell command, quoted as one argument. Without one, harness.toml and its rules' examples are checked
    command: Option<String>,
    /// Judge a call of this tool instead, such as mcp__db__drop
    #[arg(long, value_name = "NAME", conflicts_with = "command")]
    tool: Option<String>,
    #[arg(long, default_value = "claude", value_parser = super::context::host_parser())]
    host: &'static Host,
}

pub fn run(Context { guard, ui }: &mut Context, options: Options) -> Result<Status> {
    crate::world::confinement::confine(None);
    guard.host = options.host;
    let session = hosts::calling_session(&guard.world.env).unwrap_or_default().to_owned();
    guard.actor =
        Some(Actor { session: crate::base::id::SessionId::new(session), ..Actor::default() });
    let problems =
        [guard.config.problems.clone(), policy::failed_examples(&guard.config, &guard.world)]
            .concat();
    let call = options
        .command
        .as_deref()
        .map(ToolCall::shell)
        .or(options.tool.map(|tool| ToolCall::new(&tool, Action::Other)));
    if !ui.wants_json {
        problems
            .iter()
            .try_for_each(|problem| ui.line(format_args!("{} {problem}", ui::bad("config:"))))?;
    }
    let Some(call) = call else {
        let examples = guard
            .config
            .custom_rules
            .iter()
            .map(|rule| rule.matches.len() + rule.passes.len())
            .sum();
        if ui.wants_json {
            ui.json(&json!({"examples": examples, "problems": problems}))?;
        } else if problems.is_empty() {
            ui.line(format_args!(
                "The configuration is valid: {}, {} checked.",
                counted(guard.config.custom_rules.len(), "own rule"),
                counted(examples, "example")
            ))?;
        }
        return Ok(super::exit::exit_code(problems.is_empty()));
    };
    let assessment = guard.assess(&call);
    let mut effects: Vec<String> =
        assessment.steps.iter().map(|step| describe(step, &guard.world)).collect();
    effects.dedup();
    if ui.wants_json {
        ui.json(&json!({"verdict": assessment.verdict(), "effects": effects, "findings": assessment.findings, "problems": problems}))?;
        return Ok(SUCCESS);
    }
    ui.line(ui::strong("Effects"))?;
    effects.iter().try_for_each(|effect| ui.line(format_args!("  {effect}")))?;
    if !assessment.findings.is_empty() {
        ui.line(ui::strong("Findings"))?;
    }
    for finding in &assessment.findings {
        ui.line(format_args!(
            "  {} {}: {}",
            ui::verdict(finding.verdict),
            finding.rule,
            finding.harm
        ))?;
        Remedy::lines(&finding.remedy).iter().try_for_each(|line| {
            ui.line(ui::faint(format_args!("       harness.toml can change this: {line}")))
        })?;
    }
    ui.line(format_args!("{} {}", ui::strong("Verdict"), ui::verdict(assessment.verdict())))?;
    Ok(SUCCESS)
}

fn describe(step: &Step, world: &World) -> String {
    let text = match &step.effect {
        Effect::Run(argv) => format!("runs {}", shell_words::join(argv)),
        Effect::File(access, place)
            if place.extent == Extent::Exact && !place.has_unknown_name() =>
        {
            format!("{} {}", access.verb(), world.show(&place.path))
        }
        Effect::File(access, place) if place.extent == Extent::Unknown => {
            format!("{} a path that cannot be worked out", access.verb())
        }
        Effect::File(access, place) => format!("{} {}", access.verb(), world.show(&place.spelled)),
        Effect::Connect(host) => {
            format!("reaches {}", host.as_deref().unwrap_or("an address that cannot be worked out"))
        }
        Effect::SendSecret { host, file } => {
            format!("sends the values of {} to {host}", world.show(&file.path))
        }
        Effect::Git(_, action) => git(action).to_owned(),
        Effect::Act(act, what) => act.describe(what),
    };
    one_line(&step.origin.iter().fold(text, |text, origin| format!("{text} (in {origin})")), 240)
}

fn git(action: &GitAction) -> &'static str {
    match action {
        GitAction::Push(_) => "pushes to a remote",
        GitAction::Fetch { .. } => "fetches from a URL",
        GitAction::Discard(_) => "discards uncommitted changes",
        GitAction::MoveBranch { .. } => "moves a branch",
        GitAction::Clean(_) => "deletes untracked files",
        GitAction::DeleteBranch(_) => "deletes a branch",
        GitAction::DropStash(_) => "drops a stash",
        GitAction::EraseHistory(_) => "erases old commits",
        GitAction::RemoveWorktree { .. } => "removes a worktree",
        GitAction::SkipHooks(_) => "skips git's hooks or signing",
        GitAction::Take { .. } => "stages, commits or stashes changes",
        GitAction::Switch { .. } => "switches branch",
        GitAction::Integrate(_) => "makes or takes in commits",
        GitAction::Receive(_) => "writes the files of other commits",
        GitAction::Narrow { .. } => "makes the checkout sparse",
        GitAction::Restage => "changes the index",
        GitAction::OpenPullRequest(_) => "opens a pull request",
        GitAction::Dirty => "leaves uncommitted changes",
    }
}
