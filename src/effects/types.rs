//! The vocabulary that analysis and policy share.

use std::fmt;
use std::path::{Path, PathBuf};

use super::content::Content;
use super::intent::Intent;
use super::secrets::is_secret_in;
use super::target::Target;
use super::{GitAction, GitSite, marks};
use crate::base::text::sha256_hex;
use crate::world::World;

/// How many hexadecimal digits of a script's digest name it in an approval.
const DIGEST_LENGTH: usize = 16;

/// A step is one effect of a call, in the order in which it would happen.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub effect: Effect,
    /// For the run of a program, how far the other steps tell what it writes.
    pub writes: Option<Writes>,
    /// For an effect on a file, what is known of the text that it shows or writes.
    pub content: Content,
    /// Set if it comes from a script that the command runs.
    pub origin: Option<Origin>,
    /// Set if it is a guess: what this unknown program would do if it ran its operands as a
    /// command.
    pub launcher: Option<String>,
    /// Whether it comes from a program that cannot run inside the fence, such as a sandbox.
    pub is_of_outsider: bool,
    /// Whether it happens in a container or on another machine, and so not in the call's fence.
    pub is_apart: bool,
}

/// This says how far the effects of a call tell what it writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Writes {
    /// They name every file, if there is any.
    Named,
    /// They say what kind of change it makes, but not to which files.
    Followed,
    /// It may write any file without an effect.
    Hidden,
}

impl Step {
    /// The digest of a script that could not be read, if that is what the step reports.
    pub fn unread_script(&self) -> Option<&str> {
        match &self.effect {
            Effect::UnreadScript { digest, .. } => Some(digest),
            _ => None,
        }
    }

    /// Whether it reads through all that lies below `folder`.
    pub fn searches(&self, folder: &Path) -> bool {
        matches!(&self.effect, Effect::File(Access::Read, place) if place.path == folder)
    }
}

/// An origin is the line of a script from which a step comes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    /// A script's path, a package script or a git alias.
    pub source: String,
    pub line: usize,
}

/// A goal is a recipe that make or just is asked for by its name.
#[derive(Clone, Debug)]
pub struct Goal {
    pub name: String,
    /// Whether the runner's files have it, and it needs no further argument.
    pub is_runnable: bool,
    /// Whether make may run nothing for it, because a file or folder has its name.
    pub is_shadowed: bool,
}

/// An effect is one thing that a call would do, in the terms that policy judges.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    /// A program with its arguments, after wrappers and expansion. Only users' own rules look at
    /// these.
    Run(Vec<String>),
    /// Runs code from a file, which may do more than its name or the steps from it say.
    RunFile,
    File(Access, Place),
    /// Makes an empty folder. Only the fence looks at these.
    MakeFolder(PathBuf),
    /// Makes a checkout in a folder that is new or empty. Only the fence looks at these.
    MakeCheckout(PathBuf),
    /// Formats the files below a folder. Only the check for peers' work looks at these.
    Format(PathBuf),
    /// Reaches a host; `None` if it cannot be worked out.
    Connect(Option<String>, Intent),
    /// Sends the values of a secret file that the same command loaded.
    SendSecret {
        host: String,
        file: Place,
    },
    Git(GitSite, GitAction),
    /// Something whose kind says it all, with the words that do it, such as `terraform apply`.
    Act(Act, String),
    /// An act whose harm depends on what it is aimed at.
    Aimed {
        act: Act,
        what: String,
        target: Target,
    },
    /// Destroys data in a database that is this one file. It has the words that do so.
    DestroyRows {
        file: PathBuf,
        what: String,
    },
    /// A script cannot be checked. An approval of it names the digest of its content.
    UnreadScript {
        reason: String,
        digest: String,
    },
}

impl Effect {
    /// That a script with this code cannot be checked, and why.
    pub fn unread_script(reason: String, code: &str) -> Self {
        Self::UnreadScript { reason, digest: sha256_hex(code)[..DIGEST_LENGTH].to_owned() }
    }

    /// An act, with the words that do it as people should see them.
    pub fn act(act: Act, what: &str) -> Self {
        Self::Act(act, marks::shown(what).into_owned())
    }

    /// The same for an act on a target.
    pub fn aimed(act: Act, what: &str, target: Target) -> Self {
        Self::Aimed { act, what: marks::shown(what).into_owned(), target }
    }
}

/// An access is what an effect does to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// Shows or copies the content.
    Read,
    /// Adds to the end, or makes an empty file.
    Append,
    /// Changes a part, and the call itself records the old text.
    Edit,
    Overwrite,
    /// Makes a secret file from its template, as in `cp .env.example .env`, or a new copy of one in
    /// the worktree.
    Seed,
    Delete,
    DeleteTree,
    /// The path is the source of a move.
    Move,
    Permissions,
    PermissionsTree,
}

impl Access {
    /// Whether nothing is left at the path afterwards.
    pub fn removes(self) -> bool {
        matches!(self, Self::Delete | Self::DeleteTree | Self::Move)
    }

    /// Whether it changes the content.
    pub fn writes(self) -> bool {
        matches!(self, Self::Append | Self::Edit | Self::Overwrite | Self::Seed)
    }

    /// Whether it reaches everything below a folder.
    pub fn is_recursive(self) -> bool {
        matches!(self, Self::DeleteTree | Self::Move | Self::PermissionsTree)
    }

    /// The verb for a sentence about the call.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Read => "reads",
            Self::Append => "writes to",
            Self::Edit => "edits",
            Self::Overwrite | Self::Seed => "overwrites",
            Self::Delete | Self::DeleteTree => "deletes",
            Self::Move => "moves",
            Self::Permissions | Self::PermissionsTree => "changes the permissions of",
        }
    }
}

/// A place is where a file effect lands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// Absolute, with links resolved. For an inexact place, the deepest known folder, if any.
    pub path: PathBuf,
    /// Absolute, as the command spells it, with `*` for whatever is not known.
    pub spelled: PathBuf,
    pub extent: Extent,
}

impl Place {
    /// A link to a secret is a secret, and so is whatever goes by a secret's name.
    pub fn is_secret(&self, world: &World) -> bool {
        is_secret_in(world, &self.spelled)
            || (self.path != self.spelled && is_secret_in(world, &self.path))
    }

    /// Whether part of the name is only known once the command runs, like a date or the suffix from
    /// `mktemp`.
    pub fn has_unknown_name(&self) -> bool {
        self.path.to_string_lossy().contains(marks::is_mark)
    }
}

/// An extent says how exactly a place is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    Exact,
    /// Some of what lies below the path, as `find` selects it.
    Below,
    /// A value that cannot be worked out follows the path, so it may lead anywhere.
    Unknown,
}

/// An act is an effect whose kind alone decides how it is judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Act {
    Spend,
    /// Uploads to a service that the program picks.
    Upload,
    /// Has a secret manager or a tool's login show or take a secret.
    Reveal,
    /// Prints a secret variable, or all variables.
    PrintSecret,
    Deploy,
    /// A GitHub release or a pushed tag, which `releaseAuto` may permit.
    Release,
    /// Starts a run again that may be of a workflow that deploys or releases.
    Rerun,
    WriteDevice,
    DestroyData,
    /// Removes files, or git's unsaved work, on another machine or in a running container.
    DestroyElsewhere,
    /// Changes a database. It counts only where that may be on another machine.
    WriteData,
    /// Runs tests, a migration or other code of the project, which may do anything to its database.
    RunProject,
    DisruptMachine,
    /// Ends or removes every process or container of a kind.
    Sweep,
    /// Takes a safeguard off a repository on a forge, or goes around one.
    LoosenProtection,
    /// Calls a tool of which only the name says that it does harm.
    Risky,
    RunDownload,
    /// Its words are the wrapper's name, and then the program's if that says what will run.
    Escalate,
    ForkBomb,
    InteractiveShell,
    DisableGuard,
    /// Gives, or tries to fake, a person's approval.
    Consent,
    /// Gives up on a feature, or on one of its agents and its verdict.
    CancelFeature,
    /// A `harness` command that is for a lead or a coordinator, and not for their agents.
    Coordinate,
    WidenPermissions,
    /// Runs `harness` with the variables that name the session changed.
    Impersonate,
    /// The analysis cannot tell what would run.
    Unreadable,
}

impl Act {
    /// The rest of a sentence about the call. `what` is the text that the effect carries.
    pub fn describe(self, what: &str) -> String {
        match self {
            Self::Spend => format!("`{what}` spends or moves money"),
            Self::Upload => format!("`{what}` sends data to another machine"),
            Self::Reveal => format!("`{what}` shows or hands over a secret"),
            Self::PrintSecret => format!("writes out {what}"),
            Self::Release | Self::Deploy => format!("`{what}` changes what is live or published"),
            Self::Rerun => format!("`{what}` may repeat a workflow here that deploys or publishes"),
            Self::WriteDevice => format!("`{what}` writes to a disk device"),
            Self::DestroyData => format!("`{what}` destroys data"),
            Self::DestroyElsewhere => format!("{what}, where nothing can bring it back"),
            Self::WriteData => format!("`{what}` changes data"),
            Self::RunProject => format!("`{what}` runs the project's code"),
            Self::DisruptMachine => format!("`{what}` disrupts the whole machine"),
            Self::Sweep => format!("`{what}` takes everything of its kind, whoever started it"),
            Self::LoosenProtection => {
                format!("`{what}` may loosen or go around a repository's protection")
            }
            Self::Risky => format!("the tool `{what}` may destroy data, deploy or spend"),
            Self::RunDownload => "runs code that it downloads".to_owned(),
            Self::Escalate => format!("`{what}` runs a command as another user"),
            Self::ForkBomb => format!("{what} without end"),
            Self::InteractiveShell => format!("opens `{what}` for input that no hook sees"),
            Self::DisableGuard => format!("`{what}` leaves the guard off or changed"),
            Self::Consent => format!("{what}, which only a person may do"),
            Self::CancelFeature => format!("`{what}` drops work that no review has settled"),
            Self::Coordinate => format!("runs `{what}`"),
            Self::WidenPermissions => format!("lets workers run with `--permissions {what}`"),
            Self::Impersonate => format!("runs `{what}` as if it were not this session"),
            Self::Unreadable => format!("the command cannot be checked: {what}"),
        }
    }

    /// The same for an act on a target.
    pub fn describe_on(self, what: &str, target: &Target) -> String {
        match self {
            Self::Deploy => format!("`{what}` changes what is live in {target}"),
            Self::RunProject => format!("{} against {target}", self.describe(what)),
            _ => format!("{} in {target}", self.describe(what)),
        }
    }
}

/// The rest of a sentence about a call that has an [`Effect::UnreadScript`].
pub fn describe_unread_script(reason: &str, digest: &str) -> String {
    format!("a script cannot be checked: {reason}; its digest is {digest}")
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.source, self.line)
    }
}

/// Whether a host, as an effect names it, is this machine.
pub fn is_loopback(host: &str) -> bool {
    let is_own_address = host
        .parse::<std::net::IpAddr>()
        .is_ok_and(|address| address.is_loopback() || address.is_unspecified());
    is_own_address || host == "localhost" || host.ends_with(".localhost")
}
