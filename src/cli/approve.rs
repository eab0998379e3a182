//! `harness approve` at a terminal.

use anyhow::{Context as _, Result, ensure};

use super::context::Context;
use super::ui::{self, Ui};
use crate::base::text::{is_deceptive, one_line};
use crate::base::time;
use crate::config;
use crate::features::{Answer, Feature, Features};
use crate::guard::ApproveLine;
use crate::guard::consent::{Approval, Approvals, Request, Speaker, Term};
use crate::hosts;
use crate::install;
use crate::policy::Subject;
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
    let is_person = is_person(ui, &guard.world);
    let features = super::context::features(guard).ok();
    if !options.ids.is_empty() {
        ensure_person(ui, &guard.world)?;
        if let (Some(features), Some(name)) = (&features, options.feature())
            && let Some(feature) = features.find(&name)?
        {
            let answer = Answer::of(&options, &guard.world);
            return decide(ui, features, &feature, options.unattended, answer);
        }
        return approve(context, &options.ids, options.term());
    }
    let waiting = Approvals::of(&guard.world).waiting();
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
        if is_person {
            ask_about(context, request, options.term())?;
        }
    }
    Ok(())
}

/// A yes approves for `term`. Anything that is not a choice leaves the request waiting.
fn ask_about(context: &mut Context, request: &Request, term: Term) -> Result<()> {
    let can_last = !request.grantable().is_empty();
    let question = match term {
        _ if request.wish.is_some() => "Allow it?",
        Term::Session if can_last => "Allow it for the session?",
        Term::Always if can_last => "Allow it always?",
        _ => "Allow it once?",
    };
    let longer = if can_last { "s = for the session, a = always, " } else { "" };
    let answer =
        context.ui.ask(format_args!("{question} [y, {longer}d = decline, N = not now]"))?;
    let approvals = Approvals::of(&context.guard.world);
    let term = match answer.to_ascii_lowercase().as_str() {
        "y" | "yes" => term,
        "s" | "session" => Term::Session,
        "a" | "always" => Term::Always,
        "d" | "decline" => {
            approvals.ensure_person(Speaker::Terminal)?;
            approvals.decline(|waiting| waiting.id == request.id);
            return context.ui.line("Declined.");
        }
        _ => return Ok(()),
    };
    for approval in approvals.approve(std::slice::from_ref(&request.id), term, Speaker::Terminal)? {
        report(context, &approval)?;
    }
    Ok(())
}

fn approve(context: &mut Context, ids: &[String], term: Term) -> Result<()> {
    let approvals = Approvals::of(&context.guard.world).approve(ids, term, Speaker::Terminal);
    for approval in approvals.context("nothing was approved")? {
        show(context, &approval.request)?;
        report(context, &approval)?;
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
    ui.line(format_args!("{}  {}", ui::strong(&request.id), ui::faint(one_line(&about, 400))))?;
    for line in request.call.lines() {
        ui.line(format_args!("    {}", line.replace(is_deceptive, " ")))?;
    }
    for reason in &request.reasons {
        ui.line(format_args!("    {}", ui::faint(one_line(reason, 800))))?;
    }
    if !request.subjects.is_empty() {
        let subjects = Subject::listed(&request.subjects);
        ui.line(format_args!("    For the session or always, it allows {subjects}."))?;
    }
    Ok(())
}

fn report(context: &mut Context, approval: &Approval) -> Result<()> {
    context.ui.line(format_args!("{} {}", ui::good("Approved."), approval.for_person()))?;
    if !approval.request.is_of_worker {
        context
            .ui
            .line("The agent hears of it at its next step. If it is idle, tell it to go on.")?;
    }
    if approval.term == Term::Once {
        offer_hosts(context, &approval.request)?;
    }
    Ok(())
}

fn offer_hosts(Context { guard, ui }: &mut Context, request: &Request) -> Result<()> {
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
