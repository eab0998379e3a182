//! What `harness install` must do for a host.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;
use toml_edit::DocumentMut;

use super::hook_file::Handler;
use crate::world::World;

/// The files that a host needs for the guard to run, and its demands on them.
pub struct Setup {
    /// Whether it starts an entry that has `args` by itself, with no shell in between.
    pub starts_without_shell: bool,
    /// Whether its hook files may have comments.
    pub allows_comments: bool,
    /// A hook file that holds our entries alone.
    pub entries: &'static str,
    /// Entries for the user's file that act wherever it loads no hooks of a guarded project.
    pub stand_in_entries: Option<&'static str>,
    /// Whether the main checkout's hook file serves every worktree. Otherwise each gets a copy.
    pub has_local_hook_file: bool,
    /// A project's committed settings, from which it also takes hooks.
    pub shared_settings: Option<&'static str>,
    /// Fails for a hook file that it would ignore as a whole.
    pub check_hook_file: fn(&Value) -> Result<()>,
    /// The JSON pointer to the list of calls that its own settings refuse.
    pub denials: Option<&'static str>,
    /// Set if it runs only the entries that the user has trusted.
    pub trust: Option<TrustFormat>,
    /// Whether the person has told it not to trust this checkout, so that it runs no hook there.
    pub is_distrusted: fn(&World) -> bool,
    /// The ids of the hosts whose entries it runs as well.
    pub also_runs: &'static [&'static str],
    /// Whether it may append the payload to an entry's command as a here-document.
    pub appends_payload: bool,
    /// Of these files at a project's top it reads the first that exists.
    pub project_instructions: &'static [&'static str],
    /// The file in the user's folder that it reads in every project.
    pub user_instructions: Option<&'static str>,
    /// Where it looks for skills, in a project and in the home directory.
    pub skills: &'static str,
    /// Where it looks for subagents in a project.
    pub project_agents: &'static str,
    pub agent_format: AgentFormat,
}

/// How a subagent is defined.
#[derive(Clone, Copy)]
pub enum AgentFormat {
    /// `read_only` is the front matter that takes a role's editing tools away.
    Markdown { read_only: &'static str },
    /// `instructions_key` holds what Markdown has as its body.
    Toml { instructions_key: &'static str },
}

/// A host keeps its trust for hook entries in a TOML file, as one record for each entry.
pub struct TrustFormat {
    /// The file, in the user's folder.
    pub file: &'static str,
    /// The keys that lead to the table of records.
    pub table: &'static [&'static str],
    /// The key of a record that holds the entry's hash.
    pub hash_key: &'static str,
    /// The key with which a record disables its entry, if it is `false`.
    pub enabled_key: &'static str,
    /// The name of the record for an entry of a hook file.
    pub record_name: fn(&Path, &Handler) -> String,
    pub hash: fn(&Handler) -> String,
    /// Whether the file trusts the project at this path, without which its hooks are not loaded.
    pub trusts_project: fn(&DocumentMut, &Path) -> bool,
}
