//! `harness team`.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context as _, Result};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use serde_json::json;

use super::context::Context;
use super::exit::{FAILURE, SUCCESS, Status, exit_code};
use super::ui::{self, Ui};
use crate::base::id::FeatureName;
use crate::base::text::one_line;
use crate::guard::Guard;
use crate::hosts::Host;
use crate::hosts::headless::Permissions;

use crate::hosts;
use crate::install::doctor;
use crate::teams::ledger::{Entry, Event};
use crate::teams::{self, Ending, Landing, Lead, Orders, Team, process};

const ESCAPED: Status = 2;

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
        feature: Option<String>,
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
    #[command(name = process::KEEPER, hide = true)]
    Keep {
        seconds: u64,
        lock: PathBuf,
        input: PathBuf,
        #[arg(last = true)]
        command: Vec<OsString>,
    },
}

#[derive(clap::Args)]
pub struct Choices {
    /// How many workers run at once
    #[arg(short, long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    jobs: u8,
    /// The host that builds, for all tasks or for one [default: the plan's `backend`, or the first that is guarded]
    #[arg(long, value_name = "[TASK=]HOST", value_parser = backend)]
    backend: Vec<(Option<String>, &'static Host)>,
    /// The host that reviews [default: another than the one that built]
    #[arg(long, value_name = "HOST", value_parser = super::context::host_parser())]
    reviewer: Option<&'static Host>,
    /// What workers may do beyond your own settings for their host [default: team.permissions, or edit]
    #[arg(long)]
    permissions: Option<Permissions>,
    /// How long one worker may take, such as 90s, 30m or 2h
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = duration)]
    timeout: Duration,
    /// Go on with a parked task without allowing the call that was stopped
    #[arg(long, value_name = "TASK")]
    unpark: Vec<String>,
}

fn backend(text: &str) -> Result<(Option<String>, &'static Host), String> {
    let (task, host) =
        text.rsplit_once('=').map_or((None, text), |(task, host)| (Some(task.to_owned()), host));
    Ok((task, Host::named(host).ok_or_else(|| format!("the host is {}", crate::hosts::choices()))?))
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let given =
        text.parse::<jiff::SignedDuration>().ok().and_then(|given| Duration::try_from(given).ok());
    given.filter(|given| given.as_secs() > 0).ok_or("write a time such as 90s, 30m or 2h")
}

impl Choices {
    pub fn resolve(self, guard: &Guard) -> Orders {
        Orders {
            jobs: self.jobs.into(),
            time_limit: self.timeout,
            permissions: self.permissions.unwrap_or(guard.config.pipeline.team_permissions),
            backends: self.backend,
            reviewer: self.reviewer,
            unparked: self.unpark,
        }
    }
}

pub fn describe(event: &Event) -> String {
    let kind = format!("{:11}", event.kind());
    format!("{}  {event}", if event.is_failure() { ui::bad(kind) } else { ui::strong(kind) })
}

/// A line for each entry of the ledger on standard error, and on a terminal a clock below for each running worker.
pub fn progress() -> impl FnMut(&Entry) {
    let (display, mut running) = (MultiProgress::new(), HashMap::new());
    move |entry| {
        match &entry.event {
            Event::Dispatch { worker, .. } => {
                let style = ProgressStyle::with_template("{spinner} {elapsed:>4} {wide_msg}")
                    .unwrap_or_else(|_| ProgressStyle::default_spinner());
                let bar = display.add(
                    ProgressBar::new_spinner()
                        .with_style(style)
                        .with_message(entry.event.to_string()),
                );
                bar.enable_steady_tick(Duration::from_millis(200));
                running.insert(worker.clone(), bar);
            }
            Event::Result { worker, .. } => {
                running.remove(worker).iter().for_each(ProgressBar::finish_and_clear)
            }
            _ => {}
        }
        let _ = display.suspend(|| writeln!(anstream::stderr(), "{}", describe(&entry.event)));
    }
}

pub fn status_of(ending: &Ending) -> Status {
    match ending {
        Ending::Landed => SUCCESS,
        Ending::Waiting(_) => FAILURE,
        Ending::Escaped(_) => ESCAPED,
    }
}

pub fn run(Context { guard, ui }: &mut Context, command: Command) -> Result<Status> {
    match command {
        Command::Keep { seconds, lock, input, command } => {
            process::keep(Duration::from_secs(seconds), &lock, &input, &command)
        }
        Command::Spawn { names } => spawn(guard, ui, &names).map(|()| SUCCESS),
        Command::Run { feature, tasks, choices } => {
            work(guard, ui, feature, tasks, &choices.resolve(guard))
        }
        Command::Integrate { names } => integrate(guard, ui, &names),
        Command::Reap { names } => {
            let team = Team::of(guard, |_| {})?;
            let names = if names.is_empty() { team.lane_names() } else { names };
            names.iter().try_for_each(|name| team.lane(name).map(drop))?;
            let reaped: Vec<_> = names.iter().map(|name| team.reap(name)).collect::<Result<_>>()?;
            team.tidy();
            let line = |reaped: &teams::Reaped| {
                reaped.kept.as_ref().map_or(format!("removed {}", reaped.name), |why| {
                    format!("kept    {}: {why}", reaped.name)
                })
            };
            match &reaped[..] {
                _ if ui.wants_json => ui.json(&reaped),
                [] => ui.line("There are no tasks here."),
                _ => reaped.iter().try_for_each(|reaped| ui.line(line(reaped))),
            }
            .map(|()| SUCCESS)
        }
    }
}

fn spawn(guard: &Guard, ui: &mut Ui, names: &[String]) -> Result<()> {
    let team = Team::of(guard, |_| {})?;
    let spawned = team.spawn(team.trunk, names)?;
    if ui.wants_json {
        return ui.json(&spawned);
    }
    for teams::Spawned { lane, branch, reused } in &spawned {
        ui.line(format_args!(
            "{} {branch} at {}, from {:.10}",
            if *reused { "reused " } else { "created" },
            guard.world.show(&lane.worktree),
            lane.base
        ))?;
    }
    if hosts::ALL.into_iter().all(|host| doctor::site_of(&guard.world, host).is_none()) {
        ui.line(format_args!(
            "{} run `harness install` before an agent works there.",
            ui::bad("Nothing guards them:")
        ))?;
    }
    Ok(())
}

fn work(
    guard: &Guard,
    ui: &mut Ui,
    feature: Option<String>,
    tasks: Option<PathBuf>,
    orders: &Orders,
) -> Result<Status> {
    let (mut show, results) = (progress(), std::cell::RefCell::new(Vec::new()));
    let team = Team::of(guard, |entry| {
        show(entry);
        results.borrow_mut().extend(if let Event::Result { result, .. } = &entry.event {
            Some(result.clone())
        } else {
            None
        });
    })?;
    let name = match tasks {
        Some(file) => teams::open_task_list(&team, &file)?.name,
        None => FeatureName::new(feature.context("name a feature, or give --tasks")?),
    };
    let ending = Lead::new(&team, orders)?.run(&name)?;
    let feature = team.features.get(&name)?;
    if ui.wants_json {
        let answer = json!({"run": name, "landed": ending == Ending::Landed, "question": ending.question(), "tokens_spent": feature.run.tokens, "budget": feature.run.budget(), "results": *results.borrow()});
        return ui.json(&answer).map(|()| status_of(&ending));
    }
    let budget = feature.run.budget().map(|budget| format!(" against a budget of {budget}"));
    ui.line(format_args!(
        "{} of {} tasks have landed; {} tokens spent{}.",
        feature.run.tasks_done(),
        feature.tasks().len(),
        feature.run.tokens,
        budget.unwrap_or_default()
    ))?;
    ending.question().iter().try_for_each(|question| {
        ui.line(format_args!("{}\nThe same command then goes on.", one_line(question, 2000)))
    })?;
    Ok(status_of(&ending))
}

fn integrate(guard: &Guard, ui: &mut Ui, names: &[String]) -> Result<Status> {
    let events = std::cell::RefCell::new(Vec::new());
    let team = Team::of(guard, |entry| events.borrow_mut().push(entry.event.clone()))?;
    names.iter().try_for_each(|name| team.lane(name).map(drop))?;
    // The ledger has the reason for each that fails, and a later one may build on it.
    let landed = names
        .iter()
        .take_while(|name| matches!(team.integrate(name), Ok(Landing::Landed(_))))
        .count();
    let failures = if landed > 0 { team.rebuild()? } else { Vec::new() };
    match ui.wants_json {
        true => ui.json(&json!({"integrations": *events.borrow(), "not_tried": names.get(landed + 1..).unwrap_or_default(), "rebuild_failures": failures}))?,
        false => {
            events.borrow().iter().try_for_each(|event| ui.line(describe(event)))?;
            names.iter().skip(landed + 1).try_for_each(|name| ui.line(format_args!("not tried    task/{name}")))?;
            failures.iter().try_for_each(|failure| ui.line(format_args!("{}  {}", ui::bad("rebuild    "), one_line(failure, 600))))?;
        }
    }
    Ok(exit_code(landed == names.len() && failures.is_empty()))
}
