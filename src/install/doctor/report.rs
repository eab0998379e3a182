//! Which checks the doctor makes, and in which order.

use std::path::Path;

use nix::unistd::{AccessFlags, access};
use serde::Serialize;

use super::exam::{Exam, INSTALL, ReportLine};
use super::{defences, entries, git_version, probes, switches};
use crate::base::id::SessionId;
use crate::base::time;
use crate::guard::Guard;
use crate::hosts::{self, Host};
use crate::install::entries::{Entries, Form, link_names};
use crate::install::link::binary_link;
use crate::install::site::Site;
use crate::install::stand_in;
use crate::install::user_files::text_or_empty;
use crate::world::{World, marks};

/// A section holds the checks of one host, or of harness itself.
#[derive(Serialize)]
pub struct Section {
    pub title: String,
    pub checks: Vec<ReportLine>,
}

/// A live session is one that is running in this repository.
pub struct LiveSession {
    pub id: SessionId,
    pub host: &'static Host,
}

/// Makes every check.
pub fn examine(guard: &Guard, sessions: &[LiveSession]) -> Vec<Section> {
    let mut sections = vec![own_section(guard)];
    sections.extend(hosts::ALL.map(|host| host_section(guard, host, sessions)));
    sections
}

/// Where the entries are that guard this host here: the repository's, or else the user's.
pub fn site_of<'w>(world: &'w World, host: &Host) -> Option<Site<'w>> {
    let here = Site::here(world);
    [here, here.of_user()].into_iter().find(|site| site.guarded_hosts().contains(&host))
}

/// Why the guard would not fire if this host were started here, with the remedy.
pub fn obstacle(world: &World, host: &'static Host) -> Option<String> {
    let Some(site) = site_of(world, host) else {
        let remedy = format!("run `harness install --host {}`", host.id);
        return Some(format!("the guard is not installed for it; {remedy}"));
    };
    let mut exam = Exam::new(world);
    check_starting_here(&mut exam, host, site);
    exam.into_problems().next()
}

/// The settings that would keep freshly installed entries from running, with their remedies.
pub fn switches_off(world: &World, site: Site, hosts: &[&Host]) -> Vec<String> {
    let mut exam = Exam::new(world);
    for host in hosts {
        switches::check(&mut exam, host, site);
        switches::check_selectable(&mut exam, host);
    }
    exam.into_problems().collect()
}

fn own_section(guard: &Guard) -> Section {
    let mut exam = Exam::new(&guard.world);
    if hosts::ALL.into_iter().any(|host| site_of(&guard.world, host).is_some()) {
        check_binary(&mut exam);
        check_state_folder(&mut exam, &guard.world.state_dir(), "approval or log");
        check_state_folder(&mut exam, &guard.world.env.user_state().join("undo"), "undo");
    } else {
        exam.problem("the guard is not installed here", INSTALL);
    }
    git_version::check(&mut exam);
    check_config(&mut exam, guard);
    Section { title: "harness".to_owned(), checks: exam.checks }
}

fn host_section(guard: &Guard, host: &'static Host, sessions: &[LiveSession]) -> Section {
    let world = &guard.world;
    let mut exam = Exam::new(world);
    if let Some(site) = site_of(world, host) {
        check_starting_here(&mut exam, host, site);
        check_other_ways_to_start(&mut exam, host, site);
        let own = sessions.iter().filter(|session| session.host == host);
        let own: Vec<&SessionId> = own.map(|session| &session.id).collect();
        defences::check(&mut exam, guard, host, &own);
        report_last_event(&mut exam, host);
        probes::report_version(&mut exam, host);
        entries::list_foreign_hooks(&mut exam, host);
        check_denials(&mut exam, host, site);
    } else {
        exam.info(format!("not installed; `harness install --host {}` adds it", host.id));
    }
    Section { title: host.name.to_owned(), checks: exam.checks }
}

fn check_binary(exam: &mut Exam) {
    let world = exam.world;
    let candidates = [Some(binary_link(&world.env)), world.env.find_program("harness")];
    let Some(path) = candidates.into_iter().find_map(|path| path?.canonicalize().ok()) else {
        let text = "the hook entries cannot find the binary, so every tool call is refused";
        return exam.problem(text, INSTALL);
    };
    let link = binary_link(&world.env);
    let is_missed = |name: &String| {
        let path = link.with_file_name(name);
        let mut files = hosts::DEFAULT.hook_sources(&world.env, world.repo.as_ref()).into_iter();
        !path.exists() && files.any(|file| text_or_empty(&file).contains(&*path.to_string_lossy()))
    };
    if let Some(name) = link_names().into_iter().find(is_missed) {
        return exam.problem(format!("the link {name} does not lead to the binary"), INSTALL);
    }
    let shown = world.show(&path);
    if world.binary() == Some(path) {
        exam.ok(format!("binary found: {shown}"));
    } else {
        exam.info(format!("the hooks run another copy, {shown}; {INSTALL} to use this one"));
    }
}

fn check_state_folder(exam: &mut Exam, folder: &Path, what: &str) {
    let nearest = folder.ancestors().find(|folder| folder.exists()).unwrap_or(folder);
    if !nearest.is_dir() || access(nearest, AccessFlags::W_OK).is_err() {
        let shown = exam.world.show(folder);
        exam.problem(
            format!("{shown} cannot be written, so there is no {what}"),
            "make it a folder that you can write to",
        );
    }
}

fn check_config(exam: &mut Exam, guard: &Guard) {
    let problems = [guard.config.problems.clone(), guard.failed_examples()].concat();
    if problems.is_empty() {
        exam.ok("configuration is valid");
    }
    for problem in problems {
        exam.problem(problem, "edit harness.toml");
    }
}

/// What matters when the host starts at the top of this checkout. `site` holds the entries.
fn check_starting_here(exam: &mut Exam, host: &'static Host, site: Site) {
    let stands_in =
        host.is_guarded_from_home() && !stand_in::has_entries_in(exam.world.root(), host);
    match site.stand_in_file(host) {
        Some(file) if stands_in => {
            entries::check(exam, Entries { host, form: Form::StandIn }, &file)
        }
        _ => entries::check(exam, Entries::personal(host, site.env), &site.hooks_file(host)),
    }
    entries::check_project_trust(exam, host, site);
    for owner in hosts::ALL {
        if entries::appends_payload_to(host, owner) {
            entries::check_braces(exam, owner, host);
        }
    }
    switches::check(exam, host, Site::here(exam.world));

    let own_file = format!("{}/{}", host.folder, host.project_hooks);
    let needs_own_file = !host.setup.has_local_hook_file && site.repo.is_some();
    if needs_own_file && !exam.world.root().join(&own_file).exists() {
        exam.problem("this worktree has no hooks file of its own", INSTALL);
    }
}

/// What matters when it starts in another folder or profile, or another host runs its entries.
fn check_other_ways_to_start(exam: &mut Exam, host: &'static Host, site: Site) {
    for runner in hosts::ALL {
        // A guarded host reports this in its own section.
        if entries::appends_payload_to(runner, host) && site_of(exam.world, runner).is_none() {
            entries::check_braces(exam, host, runner);
        }
    }
    switches::check_selectable(exam, host);
    if let Some(file) = site.stand_in_file(host)
        && !host.is_guarded_from_home()
    {
        entries::check(exam, Entries { host, form: Form::StandIn }, &file);
    }
}

fn report_last_event(exam: &mut Exam, host: &Host) {
    match marks::last_seen(&exam.world.state_dir(), host.id) {
        Some(seen) => exam.ok(format!("last real event {} ago", time::brief(time::age(seen)))),
        None => exam.info(format!("no real event yet; start {} here", host.name)),
    }
}

/// Whether someone has taken refusals out of the host's own settings since the install.
fn check_denials(exam: &mut Exam, host: &Host, site: Site) {
    let recorded = match site.installation() {
        Ok(installation) => installation.unwrap_or_default().denied,
        Err(error) => return exam.problem(format!("{error:#}"), INSTALL),
    };
    let Some(pointer) = host.setup.denials else { return };
    let key = pointer.trim_start_matches('/').replace('/', ".");
    for call in recorded.difference(&site.denied()) {
        exam.problem(
            format!("`{call}` has been removed from {key}"),
            format!("put it back, or {INSTALL} to accept the change"),
        );
    }
}
