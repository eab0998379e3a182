//! `harness team`.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context as _, Result};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use serde_json::json;

use super::context::{Context, host_parser};
use super::exit::{FAILURE, SUCCESS, Status, exit_code};
use super::installation::HostFiles;
use super::ui::{self, Ui};
use crate::base::diagnostics::Logged;
use crate::base::id::{FeatureName, TaskId};
use crate::base::text::one_line;
use crate::features::NOT_RUN;
use crate::guard::Guard;
use crate::guard::kept::keeper;
use crate::hosts::headless::Permissions;
use crate::hosts::{self, Host};
use crate::install::doctor;
use crate::teams::ledger::TeamEvent;
use crate::teams::{
    BackendChoice, Landing, Lead, Reaped, RunBudget, RunOptions, RunOutcome, Spawned, Team,
    open_task_list, unpark,
};

/// The exit status of a run during which something changed outside the lanes.
const ESCAPED: Status = 2;

/// The subcommands of `harness team`.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a branch and a worktree for each task, all from one commit
    Spawn {
        #[arg(required = true)]
        names: Vec<String>,
    },
    /// Have headless workers build, review and land an approved feature or a list of tasks
    Run {
        /// An approved feature
        #[arg(required_unless_present = "tasks")]
        feature: Option<FeatureName>,
        /// A file with a line `NAME: what to do` for each task, or with a plan's `task` blocks
        #[arg(long, value_name = "FILE", conflicts_with = "feature")]
        tasks: Option<PathBuf>,
        #[command(flatten)]
        choices: Choices,
    },
    /// Land tasks on trunk, one at a time, through the pre-merge gate
    Integrate {
        #[arg(required = true)]
        names: Vec<String>,
    },
    /// Remove the worktrees and branches of tasks that have landed
    Reap {
        /// [default: all]
        names: Vec<String>,
    },
    #[command(name = keeper::SUBCOMMAND, hide = true)]
    Keep {
        seconds: u64,
        lock: PathBuf,
        input: PathBuf,
        #[arg(long)]
        fence: Option<PathBuf>,
        #[arg(last = true)]
        command: Vec<OsString>,
    },
}

/// The choices are the options that `team run` and `queue run` share.
#[derive(clap::Args)]
pub struct Choices {
    /// How many workers run at once
    #[arg(short, long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    jobs: u8,
    /// The host that builds, for all tasks or for one [default: the plan's `backend`, or the
    /// first that is guarded]
    #[arg(long, value_name = "[TASK=]HOST", value_parser = backend)]
    backend: Vec<BackendChoice>,
    /// The host that reviews [default: another than the one that built]
    #[arg(long, value_name = "HOST", value_parser = host_parser())]
    reviewer: Option<&'static Host>,
    /// What workers may do beyond your own settings for their host [default: team.permissions, or
    /// edit]
    #[arg(long)]
    permissions: Option<Permissions>,
    /// How long one worker may take, such as 90s, 30m or 2h
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = duration)]
    timeout: Duration,
    /// How long to wait while every host is at its usage limit
    #[arg(long, value_name = "TIME", default_value = "6h", value_parser = duration)]
    max_wait: Duration,
    /// The most tokens that this command may spend, over all its features
    #[arg(long, value_name = "N")]
    budget: Option<u64>,
    /// Go on with a parked task without allowing the call that was stopped
    #[arg(long, value_name = "TASK")]
    unpark: Vec<TaskId>,
}

fn backend(text: &str) -> Result<BackendChoice, String> {
    let (task, host) = match text.rsplit_once('=') {
        Some((task, host)) => (Some(TaskId::new(task)), host),
        None => (None, text),
    };
    let host = Host::named(host).ok_or_else(|| format!("the host is {}", hosts::choices()))?;
    Ok(BackendChoice { task, host })
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    match text.parse::<jiff::SignedDuration>() {
        Ok(given) if given.as_secs() > 0 => Ok(given.unsigned_abs()),
        _ => Err("write a time such as 90s, 30m or 2h"),
    }
}

impl Choices {
    /// Fills in from the configuration what was not typed.
    pub fn resolve(self, guard: &Guard) -> RunOptions {
        RunOptions {
            jobs: self.jobs.into(),
            time_limit: self.timeout,
            permissions: self.permissions.unwrap_or(guard.config.pipeline.team_permissions),
            backends: self.backend,
            reviewer: self.reviewer,
            unparked: self.unpark,
            longest_wait: self.max_wait,
            budget: RunBudget::of(self.budget),
        }
    }
}

/// An event as one line, with its kind in front.
pub fn describe(event: &TeamEvent) -> String {
    let kind = format!("{:11}", event.kind());
    let kind = if event.is_failure() { ui::bad(kind) } else { ui::strong(kind) };
    format!("{kind}  {event}")
}

/// Progress is a line for each event on standard error, and on a terminal a clock for each worker.
#[derive(Default)]
pub struct Progress {
    display: MultiProgress,
    clocks: HashMap<String, ProgressBar>,
}

impl Progress {
    /// Shows an event, and starts or stops its worker's clock.
    pub fn show(&mut self, event: &TeamEvent) {
        match event {
            TeamEvent::Dispatch { worker, .. } => self.start_clock(worker, event),
            TeamEvent::Running { subject, .. } => self.start_clock(subject, event),
            TeamEvent::Result { worker: name, .. } | TeamEvent::Ran { subject: name, .. } => {
                if let Some(clock) = self.clocks.remove(name) {
                    clock.finish_and_clear();
                }
            }
            _ => {}
        }
        self.display.suspend(|| writeln!(anstream::stderr(), "{}", describe(event))).logged();
    }

    fn start_clock(&mut self, worker: &str, event: &TeamEvent) {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>4} {wide_msg}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let clock = ProgressBar::new_spinner().with_style(style).with_message(event.to_string());
        let clock = self.display.add(clock);
        clock.enable_steady_tick(Duration::from_millis(200));
        self.clocks.insert(worker.to_owned(), clock);
    }
}

/// The exit status for a run that has ended so.
pub fn status_of(outcome: &RunOutcome) -> Status {
    match outcome {
        RunOutcome::Landed => SUCCESS,
        RunOutcome::Waiting(_) | RunOutcome::Parked(_) | RunOutcome::Suspended(_) => FAILURE,
        RunOutcome::Escaped(_) => ESCAPED,
    }
}

/// Runs a subcommand of `harness team`.
pub fn run(Context { guard, ui }: &mut Context, command: Command) -> Result<Status> {
    match command {
        Command::Spawn { names } => spawn(guard, ui, &names),
        Command::Run { feature, tasks, choices } => {
            lead(guard, ui, feature, tasks, &choices.resolve(guard))
        }
        Command::Integrate { names } => integrate(guard, ui, &names),
        Command::Reap { names } => reap(guard, ui, names),
        Command::Keep { seconds, lock, input, fence, command } => {
            keeper::keep(Duration::from_secs(seconds), &lock, &input, fence.as_deref(), &command)
        }
    }
}

fn spawn(guard: &Guard, ui: &mut Ui, names: &[String]) -> Result<Status> {
    let mut progress = Progress::default();
    let team = Team::of(guard, &HostFiles, |entry| progress.show(&entry.event))?;
    let spawned = team.spawn(team.trunk, names)?;
    if ui.wants_json {
        ui.json(&spawned)?;
        return Ok(SUCCESS);
    }
    for Spawned { lane, branch, reused } in &spawned {
        let verb = if *reused { "reused " } else { "created" };
        let place = guard.world.show(&lane.worktree);
        ui.line(format_args!("{verb} {branch} at {place}, from {:.10}", lane.base))?;
    }
    if hosts::ALL.into_iter().all(|host| doctor::site_of(&guard.world, host).is_none()) {
        let warning = ui::bad("Nothing guards them:");
        ui.line(format_args!("{warning} run `harness install` before an agent works there."))?;
    }
    Ok(SUCCESS)
}

fn lead(
    guard: &Guard,
    ui: &mut Ui,
    feature: Option<FeatureName>,
    tasks: Option<PathBuf>,
    options: &RunOptions,
) -> Result<Status> {
    let mut progress = Progress::default();
    let mut results = Vec::new();
    let team = Team::of(guard, &HostFiles, |entry| {
        progress.show(&entry.event);
        if let TeamEvent::Result { result, .. } = &entry.event {
            results.push(result.clone());
        }
    })?;
    let name = match tasks {
        Some(file) => open_task_list(&team, &file)?.name,
        None => feature.context("name a feature, or give --tasks")?,
    };
    unpark(&guard.world, &team.features, &[team.features.get(&name)?], &options.unparked)?;
    let outcome = Lead::new(&team, options)?.run(&name)?;
    outcome.put_on_desk(guard, &name);
    let feature = team.features.get(&name)?;
    let tests = feature.tests();
    let run = &feature.run;
    drop(team);

    if ui.wants_json {
        ui.json(&json!({
            "run": name,
            "landed": outcome == RunOutcome::Landed,
            "branch": feature.branch.as_ref().map(|branch| &branch.name),
            "delivery": feature.delivery,
            "question": outcome.question(),
            "suspended": outcome.suspension(),
            "widenings": run.widenings,
            "tests": tests,
            "tokens_spent": run.tokens,
            "budget": run.budget(),
            "results": results,
        }))?;
        return Ok(status_of(&outcome));
    }
    let landed = format!("{} of {} tasks have landed", run.tasks_done(), feature.tasks().len());
    let mut spent = format!("{} tokens spent", run.tokens);
    if let Some(budget) = run.budget() {
        spent += &format!(" against a budget of {budget}");
    }
    ui.line(format_args!("{landed}; {spent}; {tests}."))?;
    if let Some(whereabouts) = feature.whereabouts() {
        ui.line(whereabouts)?;
    }
    for widening in &run.widenings {
        ui.line(format_args!("{widening}."))?;
    }
    if let Some(question) = outcome.question().or(outcome.suspension()) {
        ui.line(one_line(&question, 2000))?;
        ui.line("The same command then goes on.")?;
    }
    Ok(status_of(&outcome))
}

fn integrate(guard: &Guard, ui: &mut Ui, names: &[String]) -> Result<Status> {
    let mut events = Vec::new();
    let mut progress = Progress::default();
    let team = Team::of(guard, &HostFiles, |entry| match &entry.event {
        TeamEvent::Integration(_) => events.push(entry.event.clone()),
        other => progress.show(other),
    })?;
    ensure_lanes_exist(&team, names)?;
    let mut landed = 0;
    for name in names {
        // The ledger has the reason for a failure. A later task may build on the one that failed.
        if !matches!(team.integrate(name), Ok(Landing::Landed(_))) {
            break;
        }
        landed += 1;
    }
    let failures = if landed > 0 { team.rebuild(team.trunk)? } else { Vec::new() };
    drop(team);

    let is_tested = guard.config.pipeline.team_checks.as_ref().is_some_and(|it| !it.is_empty());
    let not_tried = names.get(landed + 1..).unwrap_or_default();
    if ui.wants_json {
        ui.json(&json!({
            "integrations": events,
            "tested": is_tested,
            "not_tried": not_tried,
            "rebuild_failures": failures,
        }))?;
    } else {
        for event in &events {
            ui.line(describe(event))?;
        }
        if landed > 0 && !is_tested {
            ui.line(format_args!("{}: `team.checks` names no command", ui::bad(NOT_RUN)))?;
        }
        for name in not_tried {
            ui.line(format_args!("not tried    task/{name}"))?;
        }
        for failure in &failures {
            ui.line(format_args!("{}  {}", ui::bad("rebuild    "), one_line(failure, 600)))?;
        }
    }
    Ok(exit_code(landed == names.len() && failures.is_empty()))
}

fn reap(guard: &Guard, ui: &mut Ui, names: Vec<String>) -> Result<Status> {
    let team = Team::of(guard, &HostFiles, |_| {})?;
    let names = if names.is_empty() { team.lane_names() } else { names };
    ensure_lanes_exist(&team, &names)?;
    let reaped: Vec<Reaped> = names.iter().map(|name| team.reap(name)).collect::<Result<_>>()?;
    team.tidy();
    if ui.wants_json {
        ui.json(&reaped)?;
        return Ok(SUCCESS);
    }
    if reaped.is_empty() {
        ui.line("There are no tasks here.")?;
    }
    for Reaped { name, kept } in &reaped {
        match kept {
            Some(reason) => ui.line(format_args!("kept    {name}: {reason}"))?,
            None => ui.line(format_args!("removed {name}"))?,
        }
    }
    Ok(SUCCESS)
}

/// A mistyped name stops the command before it has changed anything.
fn ensure_lanes_exist(team: &Team, names: &[String]) -> Result<()> {
    for name in names {
        team.lane(name)?;
    }
    Ok(())
}
