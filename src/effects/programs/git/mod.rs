//! Git: where it runs, and what each subcommand does.

mod commands;
mod history;
mod other_tools;
mod remotes;
mod run;
mod settings;
mod subcommands;
mod worktree;

pub use other_tools::on_behalf;
pub use run::act_here;
pub use subcommands::git;
