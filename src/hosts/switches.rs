//! The ways in which a host runs without its hooks.

use std::path::PathBuf;

use anyhow::Result;

use crate::world::{Repo, World};

/// The options, variables and settings that turn a host's hooks off.
pub struct Switches {
    /// Options with which it starts without them. `*` stands for any part of a value.
    pub options: &'static [&'static str],
    /// Variables that turn them off when they are [on](is_on).
    pub variables: &'static [&'static str],
    /// Variables that make it look for the user's settings somewhere else.
    pub moving_variables: &'static [&'static str],
    /// The option that takes a setting on the command line.
    pub settings_option: &'static str,
    /// Such a setting turns hooks off if it has one of these, without its spaces and quotes.
    pub settings: &'static [&'static str],
    /// The settings files that it reads at the top of the checkout, for a repository or the user.
    pub files: fn(&World, Option<&Repo>) -> Vec<PathBuf>,
    /// The keys with which the text of a settings file turns hooks off.
    pub keys_in: fn(&str) -> Result<Vec<&'static str>>,
    pub selection: Option<Selection>,
}

/// A host's command line can select further settings, by a profile or by the folder to start in.
pub struct Selection {
    /// All the options below, in the form that the argument reader takes.
    pub grammar: &'static str,
    pub profile_options: &'static str,
    /// What follows a profile's name in the name of its file, in the user's folder.
    pub profile_suffix: &'static str,
    pub folder_options: &'static str,
    /// The file that it reads in that folder and in each one above it.
    pub folder_settings: &'static str,
}

/// Whether a variable with this value switches something on.
pub fn is_on(value: &str) -> bool {
    !matches!(value, "" | "0" | "false")
}
