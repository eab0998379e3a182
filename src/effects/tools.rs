//! The entry to the analysis: one tool call in, its effects out.

use super::analysis::Analysis;
use super::marks::{self, BELOW};
use super::programs::act_here;
use super::{Access, Files, GitAction, Step, Taking, secrets};
use crate::event::{Action, Dispatch};
use crate::world::World;

/// What `action` would do. Nothing is run and nothing is written.
pub fn analyse(action: &Action, world: &World) -> Vec<Step> {
    let mut analysis = Analysis::new(world);
    let mut file = |access: Access, path: &str| match path.strip_prefix("~/") {
        Some(at_home) => analysis.file(access, &format!("{}/{at_home}", world.home.display())),
        None => analysis.file(access, path),
    };
    match action {
        Action::Read(path) | Action::Search { path, glob: None } => file(Access::Read, path),
        Action::Search { path, glob: Some(glob) } => {
            file(Access::Read, path);
            if !glob.starts_with('!') {
                file(Access::Read, &format!("{path}/{BELOW}/{}", marks::globbed(glob)));
            }
        }
        Action::Write(path) => file(Access::Overwrite, path),
        Action::Edit(path) => file(Access::Edit, path),
        Action::Delete(path) => file(Access::DeleteTree, path),
        Action::Commit => act_here(
            &mut analysis,
            GitAction::Take { verb: Taking::Commit, pathspecs: Vec::new(), files: Files::Staged },
        ),
        Action::PullRequest => act_here(&mut analysis, GitAction::OpenPullRequest(None)),
        Action::Patch(patch) => analysis.apply_patch(patch),
        Action::Shell(command) => analysis.command_line(command),
        Action::Prompt(text) | Action::Message(text) | Action::Dispatch(Dispatch { brief: text, .. }) => {
            analysis.prompt(text)
        }
        // The host's own fetch tool only reads pages, unless the address itself carries a secret.
        Action::Fetch(url) if url.starts_with("file:") || carries_credentials(url) => drop(analysis.request(url, "")),
        Action::Fetch(_) | Action::List(_) | Action::Other => {}
    }
    analysis.steps
}

fn carries_credentials(url: &str) -> bool {
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let has_login = address.split('/').nth(2).is_some_and(|authority| authority.contains('@'));
    let is_secret = |(name, _): (&str, &str)| secrets::is_secret_variable(&name.to_ascii_uppercase());
    has_login || query.split('&').filter_map(|pair| pair.split_once('=')).any(is_secret)
}
