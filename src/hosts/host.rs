//! What there is to know about a host.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::attention::Attention;
use super::folders::Folders;
use super::headless::{Headless, Permissions, Transcript};
use super::hook_file;
use super::protocol::{Protocol, Tools};
use super::setup::Setup;
use super::shell_route::ShellRoute;
use super::switches::Switches;
use super::transcript_format::TranscriptFormat;
use crate::base::files::{folder_of, name_of};
use crate::base::pattern::any_wildcard;
use crate::world::{Environment, Repo, paths};

/// A program that runs agents and calls the hook. Patterns are wildcards with spaces between them.
pub struct Host {
    /// Its name on our command line and in stored records.
    pub id: &'static str,
    /// Its name in sentences.
    pub name: &'static str,
    /// The command that starts it.
    pub program: &'static str,
    /// Further commands that start it, such as its package's name under `npx`.
    pub other_programs: &'static [&'static str],
    /// Whether a running process with this name, in lower case, is this host.
    pub is_process: fn(&str) -> bool,
    /// The version that the real-host tests run; `None` if only its documentation was read.
    pub tested_version: Option<&'static str>,

    /// Whether it puts a hook's question to the person. Elsewhere a question is a refusal.
    pub asks: bool,
    /// Whether the agent can type into a running program without any hook seeing it.
    pub hides_input: bool,
    /// Whether context added at a session's start or to a prompt is sure to reach the model.
    pub shows_context: bool,
    /// Whether a note on a call that is about to run reaches the model.
    pub shows_notes_before_call: bool,
    /// Whether it runs the hook twice for a call when the project and the user both have it.
    pub runs_hooks_twice: bool,
    /// Whether a dispatch must name its subagent, and hides its brief from the hook.
    pub names_subagents: bool,
    pub capabilities: Capabilities,
    /// Without this, a held call is refused like any other, and an idle session is not woken.
    pub attention: Option<Attention>,

    /// Its folder in a project.
    pub folder: &'static str,
    /// Its folder in the home directory.
    pub home_folder: &'static str,
    /// The variable that moves its folder in the home directory. Empty if there is none.
    pub folder_variable: &'static str,
    /// The file in a project's folder that gets the hook entries.
    pub project_hooks: &'static str,
    /// The file in the user's folder that gets the hook entries.
    pub user_hooks: &'static str,
    /// All that can switch hooks off or speak for the person, within its folder.
    pub guarded: &'static [&'static str],
    /// The files among those that it also reads in the subfolder where a session starts.
    pub subfolder_settings: &'static [&'static str],
    /// A pattern for further settings files in the user's folder, which an option selects.
    pub profiles: &'static str,
    /// The files in the user's folder that say which plugins it runs.
    pub plugin_lists: &'static [&'static str],
    /// Patterns for the files in the user's folder that hold its credentials.
    pub logins: &'static str,
    /// Patterns for whole paths that hold its credentials, in lower case. `~` is the home.
    pub login_paths: &'static str,
    /// Patterns for its plans and memories, from its folder for the user.
    pub notes: &'static str,
    /// The folders within its folder for the user that the agent's shell writes.
    pub scratch: &'static str,
    /// The folder of the main checkout in which it makes worktrees and moves a session into them.
    pub worktree_folder: Option<&'static str>,
    /// A file without whose folder it loads none of the project's hooks in a linked worktree.
    pub worktree_mark: Option<&'static str>,
    /// The folders of settings that an administrator keeps for everyone on the machine.
    pub managed_folders: &'static [&'static str],
    /// Patterns for a project's files that instruct it: in lower case, with a leading slash.
    pub instruction_files: &'static str,

    /// The variable that tells the agent's shell its session.
    pub session_variable: &'static str,
    /// The variables that show a process to have been started from the agent's shell.
    pub shell_variables: &'static [&'static str],
    /// A variable that its hooks get and the agent's shell does not.
    pub hook_variable: Option<&'static str>,
    /// Patterns for all the variables that it may set for the agent's shell.
    pub own_variables: &'static str,
    /// The hook's variable that names a file whose exports reach the agent's shell.
    pub shell_environment_variable: Option<&'static str>,
    /// `None` where no way is known to put the fence around the agent's shell.
    pub shell_route: Option<ShellRoute>,

    pub(super) protocol: Protocol,
    pub(super) tools: Tools,
    /// `None` where the format of its session files is not known.
    pub(super) transcripts: Option<TranscriptFormat>,
    pub(super) headless: Headless,
    /// `None` where nothing is known to turn its hooks off.
    pub switches: Option<Switches>,
    pub folders: Folders,
    pub setup: Setup,
}

/// What a host's subagents can do, as far as the hook can hold them to it.
#[derive(Debug, PartialEq, Eq, serde::Serialize)]
pub struct Capabilities {
    pub parallel_agents: bool,
    pub peer_messages: bool,
    /// Whether its hook events say which subagent acts. Without that, no review can be shown to
    /// be independent.
    pub read_only_role_enforcement: bool,
    pub persistent_agent_resume: bool,
    pub max_concurrency: usize,
}

impl Host {
    /// Its folder for the user, at the usual place or where a variable has moved it.
    pub fn user_folder(&self, env: &Environment) -> PathBuf {
        env.folder(self.folder_variable, self.home_folder)
    }

    /// The file that gets the hook entries: that of `repo`, or without one the user's.
    pub fn hooks_file(&self, env: &Environment, repo: Option<&Repo>) -> PathBuf {
        match repo {
            Some(repo) => repo.main_checkout().join(self.folder).join(self.project_hooks),
            None => self.user_folder(env).join(self.user_hooks),
        }
    }

    /// Every file of the user and of `repo` from which it takes hooks, the weakest first.
    pub fn hook_sources(&self, env: &Environment, repo: Option<&Repo>) -> Vec<PathBuf> {
        let mut files = vec![self.hooks_file(env, None)];
        if let Some(repo) = repo {
            if let Some(shared) = self.setup.shared_settings {
                files.push(repo.root.join(self.folder).join(shared));
            }
            files.push(self.hooks_file(env, Some(repo)));
        }
        files.dedup();
        files
    }

    /// Reads one of its JSON settings files as strictly as it does.
    pub fn parse_settings(&self, text: &str) -> Result<Value> {
        if self.setup.allows_comments {
            hook_file::parse_commented_json(text)
        } else {
            hook_file::parse_json(text)
        }
    }

    /// Whether a file, named from the top of a checkout, can list calls that the host refuses.
    pub fn keeps_denials_in(&self, path: &Path) -> bool {
        let Ok(name) = path.strip_prefix(self.folder) else { return false };
        let mut settings = self.setup.shared_settings.into_iter().chain([self.project_hooks]);
        self.setup.denials.is_some() && settings.any(|file| name == Path::new(file))
    }

    /// Whether `path` has a name that fits `patterns` and lies in the host's folder for the user,
    /// at its usual place or where a variable has moved it.
    pub fn is_user_file(&self, patterns: &str, path: &Path, env: &Environment) -> bool {
        if !any_wildcard(patterns, &name_of(path).to_ascii_lowercase()) {
            return false;
        }
        let folders = [self.user_folder(env), env.home().join(self.home_folder)];
        let parent = paths::real(folder_of(path));
        folders.iter().any(|folder| paths::real(folder) == parent)
    }

    /// The exit status with which the hook refuses a call of this host.
    pub fn refusal_status(&self) -> u8 {
        self.protocol.refusal_status
    }

    /// Whether the stand-in entries in the user's file guard a project all by themselves. That is
    /// for a host which often leaves a project's own file unread.
    pub fn is_guarded_from_home(&self) -> bool {
        self.setup.stand_in_entries.is_some() && self.worktree_mark.is_none()
    }

    /// Whether no two of its events look the same, because each has its time.
    pub fn times_events(&self) -> bool {
        self.protocol.occurrence_keys.contains(&"timestamp")
    }

    /// Whether the hook can mask a tool's result before the model reads it.
    pub fn replaces_results(&self) -> bool {
        self.protocol.replaceable_result.is_some()
    }

    /// The command that runs it without a person. The prompt goes to its standard input.
    pub fn headless_command(&self, permissions: Permissions) -> Vec<&'static str> {
        [&[self.program], self.headless.always, self.headless.permitting(permissions)].concat()
    }

    /// The arguments that have that command use a model. All hosts spell them alike.
    pub fn choosing_model<'m>(&self, model: &'m str) -> [&'m str; 2] {
        ["--model", model]
    }

    /// The further arguments with which that command may run these command lines.
    pub fn allowing(&self, lines: &[String]) -> Vec<String> {
        // A host judges each command of a line by itself.
        let parts = lines.iter().flat_map(|line| line.split(" && "));
        let commands = parts.flat_map(|part| part.split("; ")).flat_map(|part| part.split(" | "));
        commands.flat_map(|command| (self.headless.allow)(command.trim())).collect()
    }

    /// Reads what that command has printed.
    pub fn read_output(&self, output: &str) -> Transcript {
        self.headless.read_output(output)
    }
}

impl PartialEq for Host {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Host {}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id)
    }
}
