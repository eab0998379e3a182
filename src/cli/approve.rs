//! `harness approve` at a terminal.

use anyhow::{Context as _, Result, ensure};

use super::context::Context;
use super::ui::{self, Ui};
use crate::base::text::one_line;
use crate::base::time;
use crate::config;
use crate::features::{Answer, Feature, Features};
use crate::guard::ApproveLine;
use crate::guard::consent::{Approvals, Request, Speaker};
use crate::hosts;
use crate::install;
use crate::world::World;

fn is_person(ui: &Ui, world: &World) -> bool {
    ui.has_person() && !hosts::is_agent_shell(&world.env)
}

/// Fails unless a person is at this terminal.
pub fn ensure_person(ui: &Ui, world: &World) -> Result<()> {
    ensure!(
        is_person(ui, world),
        "only a person can approve: enter it at a terminal of your own, \
         or as a whole message in the session's chat"
    );
    Approvals::of(world).ensure_person(Speaker::Terminal)
}

fn decide(
    ui: &mut Ui,
    features: &Features,
    feature: &Feature,
    is_unattended: bool,
    mut answer: Answer,
) -> Result<()> {
    if is_unattended {
        features.grant(feature, &answer)?;
        return ui.done(format_args!(
            "The first sound plan of `{}` will be approved unattended.",
            feature.name
        ));
    }
    feature.ensure_drafted()?;
    let agenda = features.agenda(feature, answer.overrides_problems)?;
    if !agenda.is_empty() {
        ui.line(&agenda.text)?;
        if agenda.needs_answer && answer.reason.is_none() {
            answer.reason = Some(ui.ask("Your answer:")?);
        }
        ensure!(ui.confirm("Approve?")?, "nothing was approved");
    }
    let feature = features.decide(feature, agenda, &answer)?;
    ui.done(format_args!("Approved. The agent's next move: {}", features.next_move(&feature)?))
}

/// Approves what the line names, or goes through all that waits.
pub fn run(context: &mut Context, options: ApproveLine) -> Result<()> {
    let Context { guard, ui } = context;
    let approvals = Approvals::of(&guard.world);
    let is_person = is_person(ui, &guard.world);
    let features = super::context::features(guard).ok();
    if let Some(id) = &options.id {
        ensure_person(ui, &guard.world)?;
        if let Some(features) = &features
            && let Some(feature) = features.find(&id.to_lowercase())?
        {
            let answer = Answer::of(&options, &guard.world);
            return decide(ui, features, &feature, options.unattended, answer);
        }
        let request = approvals.grant(id, Speaker::Terminal)?;
        show(context, &request)?;
        return granted(context, &request);
    }
    let waiting = approvals.waiting();
    if ui.wants_json {
        return ui.json(&waiting);
    }
    let asking = features.map(|features| features.asking()).transpose()?.unwrap_or_default();
    for command in &asking {
        ui.line(format_args!("A feature waits for you: {command}"))?;
    }
    if waiting.is_empty() && asking.is_empty() {
        return ui.line("Nothing is waiting for approval here.");
    }
    for request in waiting.iter().rev() {
        show(context, request)?;
        let question = if request.wish.is_some() { "Allow it?" } else { "Allow it once?" };
        if is_person && context.ui.confirm(question)? {
            granted(context, &approvals.grant(&request.id, Speaker::Terminal)?)?;
        }
    }
    Ok(())
}

fn show(Context { guard, ui }: &mut Context, request: &Request) -> Result<()> {
    let about = format!(
        "{} {:.8} in {}, {} ago",
        request.host,
        request.session,
        guard.world.show(request.cwd.as_ref()),
        time::brief(time::age(request.time))
    );
    ui.line(format_args!(
        "{}  {}\n    {}",
        ui::strong(&request.id),
        ui::faint(one_line(&about, 400)),
        one_line(&request.call, 400)
    ))?;
    for reason in &request.reasons {
        ui.line(format_args!("    {}", one_line(reason, 800)))?;
    }
    Ok(())
}

fn granted(Context { guard, ui }: &mut Context, request: &Request) -> Result<()> {
    if request.wish.is_some() {
        return ui.line(format_args!("{} Tell the agent to go on.", ui::good("Approved.")));
    }
    ui.line(format_args!(
        "{} It passes once, within the hour. Tell the agent to run it again.",
        ui::good("Approved.")
    ))?;
    let file = config::project_file(&guard.world);
    for host in &request.hosts {
        if ui.confirm(format_args!(
            "Also add {} to egress.allow in {}?",
            one_line(host, 260),
            guard.world.show(&file)
        ))? {
            let edited =
                config::with_allowed_host(&install::read(&file)?.unwrap_or_default(), host);
            install::write(
                &file,
                &edited.with_context(|| format!("cannot add to {}", file.display()))?,
                0o644,
            )?;
        }
    }
    Ok(())
}
