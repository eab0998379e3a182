//! `harness approve` at a terminal.

use anyhow::{Context as _, Result, ensure};

use super::{Context, ui};
use crate::consent::{Approvals, Request, Speaker};
use crate::support::text::one_line;
use crate::support::time;
use crate::{config, hosts, install};

#[derive(clap::Args)]
pub struct Options {
    /// The id at the end of a refusal. Without one, what is waiting is listed and asked about
    id: Option<String>,
}

pub fn run(context: &mut Context, options: Options) -> Result<()> {
    let approvals = Approvals::of(&context.guard.world);
    let is_person = context.ui.has_person() && !hosts::is_agent_shell(&context.guard.world.env);
    if let Some(id) = options.id {
        ensure!(
            is_person,
            "only a person can approve: enter it at a terminal of your own, or as a whole message in the session's chat"
        );
        let request = approvals.grant(&id, Speaker::Terminal)?;
        show(context, &request)?;
        return granted(context, &request);
    }
    let waiting = approvals.waiting();
    if context.ui.wants_json {
        return context.ui.json(&waiting);
    }
    if waiting.is_empty() {
        return context.ui.line("Nothing is waiting for approval here.");
    }
    for request in waiting.iter().rev() {
        show(context, request)?;
        if is_person && context.ui.confirm("Allow it once?")? {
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
    request.reasons.iter().try_for_each(|reason| ui.line(format_args!("    {}", one_line(reason, 800))))
}

fn granted(Context { guard, ui }: &mut Context, request: &Request) -> Result<()> {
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
            let edited = config::with_allowed_host(&install::read(&file)?.unwrap_or_default(), host);
            install::write(&file, &edited.with_context(|| format!("cannot add to {}", file.display()))?, 0o644)?;
        }
    }
    Ok(())
}
