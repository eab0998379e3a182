//! The entry to the analysis: one tool call in, its effects out.

use super::analysis::Analysis;
use super::marks::{self, BELOW};
use super::programs::act_here;
use super::shell::glob_alternatives;
use super::{Access, Act, Files, GitAction, Step, Taking, secrets};
use crate::base::files::{entries, name_of};
use crate::base::pattern::glob_matches;
use crate::hosts::event::{Action, Dispatch, Search};
use crate::world::{Repo, World};

/// What `action` would do. Nothing is run and nothing is written.
pub fn analyse(action: &Action, world: &World) -> Vec<Step> {
    let mut analysis = Analysis::new(world);
    match action {
        Action::Read(path) => file(&mut analysis, Access::Read, path),
        Action::Search(query) => search(&mut analysis, query),
        Action::Upload(paths) => {
            for path in paths {
                file(&mut analysis, Access::Read, path);
            }
        }
        Action::Write(path) => file(&mut analysis, Access::Overwrite, path),
        Action::Edit(path) => file(&mut analysis, Access::Edit, path),
        Action::Delete(path) => file(&mut analysis, Access::DeleteTree, path),
        Action::RemoveWorktree { is_forced } => remove_worktree(&mut analysis, *is_forced),
        Action::PowerShell(command) => {
            analysis
                .act(Act::Unreadable, "it is PowerShell, of which only plain commands are read");
            // The programs that it names may still meet the floor.
            analysis.command_line(command);
        }
        Action::Commit => act_here(
            &mut analysis,
            GitAction::Take { verb: Taking::Commit, pathspecs: Vec::new(), files: Files::Staged },
        ),
        Action::PullRequest => act_here(&mut analysis, GitAction::OpenPullRequest(None)),
        Action::Patch(patch) => analysis.apply_patch(patch),
        Action::Shell(command) => analysis.command_line(command),
        Action::Prompt(text)
        | Action::Message(text)
        | Action::Dispatch(Dispatch { brief: text, .. }) => analysis.prompt(text),
        // The host's own fetch tool only reads pages, unless the address itself carries a secret.
        Action::Fetch(url) if url.starts_with("file:") || carries_credentials(url) => {
            drop(analysis.request(url, ""))
        }
        Action::Fetch(_) | Action::List(_) | Action::Other => {}
    }
    analysis.steps
}

fn file(analysis: &mut Analysis, access: Access, path: &str) {
    let path = with_home(analysis.world, path);
    analysis.file(access, &path);
}

fn with_home(world: &World, path: &str) -> String {
    match path.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => {
            format!("{}{rest}", world.home.display())
        }
        _ => path.to_owned(),
    }
}

fn search(analysis: &mut Analysis, query: &Search) {
    let path = with_home(analysis.world, &query.path);
    analysis.file(Access::Read, &path);
    let mut globs = Vec::new();
    for glob in &query.globs {
        match glob_alternatives(glob) {
            Some(alternatives) => globs.extend(alternatives),
            None => analysis.act(Act::Unreadable, "its glob has too many alternatives"),
        }
    }
    for glob in globs.iter().filter(|glob| !glob.starts_with('!')) {
        analysis.file(Access::Read, &format!("{path}/{BELOW}/{}", marks::globbed(glob)));
    }
    // A wide glob such as `*` selects even the files that git ignores.
    let may_show_secret =
        secrets::mentions_secret(&query.pattern) || !query.pattern.contains(char::is_alphanumeric);
    if globs.is_empty() || !may_show_secret {
        return;
    }
    let Some(folder) = analysis.exact(&path) else { return };
    for entry in entries(&folder) {
        if secrets::is_secret_file(&entry, &analysis.world.home)
            && is_selected(&globs, name_of(&entry))
        {
            analysis.file(Access::Read, &entry.to_string_lossy());
        }
    }
}

/// The last glob that matches decides.
fn is_selected(globs: &[String], name: &str) -> bool {
    let last = globs.iter().rfind(|glob| glob_matches(glob.trim_start_matches('!'), name));
    last.is_some_and(|glob| !glob.starts_with('!'))
}

fn remove_worktree(analysis: &mut Analysis, is_forced: bool) {
    // In a main checkout the tool does nothing.
    let Some(repo) =
        Repo::holding(&analysis.world.cwd).filter(|repo| repo.git_dir != repo.common_dir)
    else {
        return;
    };
    act_here(analysis, GitAction::RemoveWorktree { path: repo.root.clone(), is_forced });
    if is_forced && let Some(branch) = repo.branch() {
        act_here(analysis, GitAction::DeleteBranch(branch));
    }
}

fn carries_credentials(url: &str) -> bool {
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let has_login = address.split('/').nth(2).is_some_and(|authority| authority.contains('@'));
    let is_secret = |(name, _): (&str, &str)| {
        secrets::is_secret_variable(&name.to_ascii_uppercase().replace('-', "_"))
    };
    has_login || query.split('&').filter_map(|pair| pair.split_once('=')).any(is_secret)
}
