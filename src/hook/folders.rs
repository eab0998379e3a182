//! Keeps track of the folders that a session has beyond its own: those that the person gave its
//! host, and the worktrees that it makes or enters.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::context::Hook;
use super::texts::lines;
use crate::base::diagnostics::Logged;
use crate::base::files::name_of;
use crate::effects::{Effect, GitAction, Step};
use crate::guard::consent::{Approvals, Speaker};
use crate::guard::grants::{
    AwaitedWorktrees, Grants, List, PROCESS_PREFIX, Scope, Source, grantable_path,
};
use crate::hosts;
use crate::hosts::event::ToolCall;
use crate::policy::Subject;
use crate::world::{Process, Repo, paths};

/// As `refresh`. It also makes room for the installed tools, which any script may start.
pub fn at_start(hook: &Hook) -> Option<String> {
    let world = &hook.guard.world;
    world.boundary.make_base_folders();
    world.boundary.make_tool_folders(|program| world.env.find_program(program).is_some());
    refresh(hook)
}

/// Records the host's further folders, as a session or a turn begins. Says what is not granted.
pub fn refresh(hook: &Hook) -> Option<String> {
    let world = &hook.guard.world;
    let mut subjects = Vec::new();
    let mut problems = Vec::new();
    for spelled in host_folders(hook) {
        match grantable_path(&spelled, &world.start, world) {
            Ok(path) => subjects.push(Subject::Path(path)),
            Err(error) => problems.push(error),
        }
    }
    let added = Grants::of(world).list(Scope::Session(&process_key(hook)));
    subjects.extend(added.grants.into_iter().map(|grant| grant.subject));
    let changed = Grants::of(world).change(Scope::Session(hook.session()), |list| {
        list.awaited = None;
        list.grants.retain(|grant| match (grant.source, &grant.subject) {
            (Source::Host, subject) => subjects.contains(subject),
            (Source::Worktree, Subject::Path(root)) => root.exists(),
            _ => true,
        });
        for subject in &subjects {
            list.add(subject.clone(), Source::Host);
        }
    });
    problems.extend(changed.err());
    let told = problems.iter().map(|problem| {
        format!("harness: tell the person that a further folder is not granted: {problem:#}.")
    });
    lines(told.filter(|text| hook.is_first_time(text)).map(Some))
}

fn host_folders(hook: &Hook) -> Vec<String> {
    let world = &hook.guard.world;
    let folders = &hook.guard.host.folders;
    let arguments = Process::host(hosts::is_process_name).map(|host| host.arguments());
    let mut spelled = (folders.on_command_line)(&arguments.unwrap_or_default(), world);
    // An agent that starts a host of its own cannot grant it anything.
    if !spelled.is_empty() && !is_started_by_person(hook) {
        spelled.clear();
    }
    spelled.extend((folders.in_settings)(world));
    spelled
}

fn is_started_by_person(hook: &Hook) -> bool {
    let world = &hook.guard.world;
    let speaker = Speaker::Chat { session: hook.session() };
    !hosts::is_agent_shell(&world.env) && Approvals::of(world).ensure_person(speaker).is_ok()
}

/// A folder that is added to a running host outlasts the session, which `/clear` replaces.
fn process_key(hook: &Hook) -> String {
    let host = Process::host(hosts::is_process_name).map(|host| host.file_name());
    format!("{PROCESS_PREFIX}{}", host.as_deref().unwrap_or(hook.session()))
}

/// Grants a folder that the person has added to the running host. Says why not, if it cannot.
pub fn added(hook: &Hook, folder: &str) -> Option<String> {
    if !is_started_by_person(hook) {
        return None;
    }
    let world = &hook.guard.world;
    let granted = grantable_path(folder, &world.start, world).and_then(|path| {
        let add = |list: &mut List| list.add(Subject::Path(path.clone()), Source::Host);
        Grants::of(world).change(Scope::Session(&process_key(hook)), add)?;
        Grants::of(world).change(Scope::Session(hook.session()), add)
    });
    granted.err().map(|error| format!("harness: the folder is not granted: {error:#}."))
}

/// Prepares for a call that is about to run.
pub fn before_call(hook: &Hook, call: &ToolCall, steps: &[Step]) {
    let world = &hook.guard.world;
    let mut programs = BTreeSet::new();
    for step in steps {
        if let Effect::Run(words) = &step.effect {
            programs.extend(words.first().map(|word| name_of(word.as_ref())));
        }
    }
    // A tool may have been installed since the session began.
    if !programs.is_empty() {
        world.boundary.make_tool_folders(|program| programs.contains(program));
    }
    // The session takes up the work of a subagent to which the host gave a worktree.
    if hook.is_subagent() && world.has_moved() && !world.spans_repositories() {
        adopt(hook, world.root());
    }
    let adds = |step: &Step| matches!(step.effect, Effect::Git(_, GitAction::AddWorktree(_)));
    if steps.iter().any(adds) {
        let awaited = AwaitedWorktrees { call: call.id.clone(), before: linked_worktrees(hook) };
        change(hook, |list| list.awaited = Some(awaited.clone()));
    }
}

/// Takes in the worktrees that a call has made or entered.
pub fn after_call(hook: &Hook, call: &ToolCall) {
    let world = &hook.guard.world;
    if let Some(spelled) = (hook.guard.host.folders.entered_by)(call) {
        let root = paths::real(&world.start.join(spelled));
        if linked_worktrees(hook).contains(&root) && world.cwd.starts_with(&root) {
            adopt(hook, &root);
        }
    }
    let Some(awaited) = &hook.grants.awaited else { return };
    let mut made = linked_worktrees(hook);
    made.retain(|root| !awaited.before.contains(root));
    change(hook, |list| {
        for root in &made {
            list.add(Subject::Path(root.clone()), Source::Worktree);
        }
        list.awaited.take_if(|awaited| awaited.call == call.id);
    });
}

fn adopt(hook: &Hook, root: &Path) {
    change(hook, |list| list.add(Subject::Path(root.to_owned()), Source::Worktree));
}

/// If this fails, the worktree stays outside, and the person is asked about it.
fn change(hook: &Hook, edit: impl Fn(&mut List)) {
    Grants::of(&hook.guard.world).change(Scope::Session(hook.session()), edit).logged();
}

/// The linked worktrees of every repository in which the session works.
fn linked_worktrees(hook: &Hook) -> Vec<PathBuf> {
    let world = &hook.guard.world;
    let repos = world.boundary.worktrees().iter().filter_map(|folder| Repo::at(folder));
    let mut roots: Vec<PathBuf> =
        repos.chain(world.repo.clone()).flat_map(|repo| repo.linked_worktrees()).collect();
    roots.sort_unstable();
    roots.dedup();
    roots
}
