//! The entry to the analysis: one tool call in, its effects out.

use super::analysis::{Analysis, OwnWork};
use super::content::{Filter, Selection, Tree, View};
use super::context::Context;
use super::marks::{self, BELOW};
use super::patch::apply_patch;
use super::places::with_home;
use super::programs::{act_here, prompt, request, use_tool};
use super::shell::{Shell, glob_alternatives};
use super::{Access, Files, GitAction, Goal, Intent, Step, Taking, secrets};
use crate::hosts::event::{Action, Dispatch, Search, ToolCall};
use crate::world::{Repo, World};

/// This is what the analysis has found out about one call.
pub struct Analysed {
    pub steps: Vec<Step>,
    /// The recipes that it asks make and just for.
    pub goals: Vec<Goal>,
}

/// What `call` would do. Nothing is run and nothing is written.
pub fn analyse(call: &ToolCall, world: &World) -> Vec<Step> {
    analyse_for(call, world, &|_| false).steps
}

/// The same for a session, whose own programs are read even once they are committed.
pub fn analyse_for(call: &ToolCall, world: &World, own_work: OwnWork) -> Analysed {
    let mut shell = Shell::new(Analysis::new(world).knowing(own_work));
    follow(&mut shell, &call.action);
    if let Some(tool) = &call.mcp {
        use_tool(&mut shell, tool, &call.input);
    }
    let goals = shell.prior().goals.clone();
    Analysed { steps: shell.into_analysis().into_steps(), goals }
}

fn follow(shell: &mut Shell, action: &Action) {
    let context: &mut dyn Context = shell;
    match action {
        Action::Read(path) => context.show_all(&with_home(context.world(), path), &View::default()),
        Action::Search(query) => search(context, query),
        Action::Upload(paths) => {
            for path in paths {
                file(context, Access::Read, path);
            }
        }
        Action::Write(path) => file(context, Access::Overwrite, path),
        Action::Edit(path) => file(context, Access::Edit, path),
        Action::Delete(path) => file(context, Access::DeleteTree, path),
        Action::RemoveWorktree { is_forced } => remove_worktree(context, *is_forced),
        Action::PowerShell(command) => {
            context.unreadable("it is PowerShell, of which only plain commands are read");
            // The programs that it names may still meet the floor.
            shell.command_line(command);
        }
        Action::Commit => act_here(
            context,
            GitAction::Take { verb: Taking::Commit, pathspecs: Vec::new(), files: Files::Staged },
        ),
        Action::PullRequest => act_here(context, GitAction::OpenPullRequest(None)),
        Action::Patch(patch) => apply_patch(context, patch),
        Action::Shell(command) => shell.command_line(command),
        Action::Prompt(text)
        | Action::Message(text)
        | Action::Dispatch(Dispatch { brief: text, .. }) => prompt(context, text),
        // The host's own fetch tool only reads pages, unless the address itself carries a secret.
        Action::Fetch(urls) => {
            for url in urls.lines() {
                if url.starts_with("file:") || secrets::carries_credentials(url) {
                    request(context, url, "", Intent::Read);
                }
            }
        }
        Action::List(_) | Action::Question(_) | Action::Bookkeeping | Action::Other => {}
    }
}

fn file(context: &mut dyn Context, access: Access, path: &str) {
    let path = with_home(context.world(), path);
    context.file(access, &path);
}

fn search(context: &mut dyn Context, query: &Search) {
    let path = with_home(context.world(), &query.path);
    let mut globs = Vec::new();
    for glob in &query.globs {
        match glob_alternatives(glob) {
            Some(alternatives) => globs.extend(alternatives),
            None => context.unreadable("its glob has too many alternatives"),
        }
    }
    let selection = Selection {
        pattern: Some(format!("{}{}", if query.ignores_case { "(?i)" } else { "" }, query.pattern)),
        before: query.context,
        after: query.context,
        ..Selection::default()
    };
    let filter = if query.shows_lines { Filter::Select(selection) } else { Filter::Nothing };
    let mut view = View::through(vec![filter]);
    for glob in globs.iter().filter(|glob| !glob.starts_with('!')) {
        context.show_all(&format!("{path}/{BELOW}/{}", marks::globbed(glob)), &view);
    }
    view.tree = Some(Tree { globs, skips_ignored: true, ..Tree::default() });
    context.show_all(&path, &view);
}

fn remove_worktree(context: &mut dyn Context, is_forced: bool) {
    // In a main checkout the tool does nothing.
    let Some(repo) = Repo::holding(&context.world().cwd).filter(Repo::is_linked_worktree) else {
        return;
    };
    act_here(context, GitAction::RemoveWorktree { path: repo.root.clone(), is_forced });
    if is_forced && let Some(branch) = repo.branch() {
        act_here(context, GitAction::DeleteBranch(branch));
    }
}
