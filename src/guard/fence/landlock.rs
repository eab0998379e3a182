//! The fence on Linux.

use std::process::Command;

use landlock::{
    ABI, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetError, RulesetStatus, make_bitflags,
};

use super::protection::State;
use crate::base::diagnostics::Logged;
use crate::world::{Rights, Writable};

/// The first version that can stop truncation. Later rights are not about the content of files.
const VERSION: ABI = ABI::V3;
const MISSING: &str = "this kernel has no Landlock, or one from before Linux 5.19";
const PARTIAL: &str = "a kernel before Linux 6.2 stops removing and writing, but not truncating";

/// Fences this process in, with all that it starts from now on, and so the shell.
pub(super) fn raise(writable: &[Writable], _shell: &mut Command) -> State {
    match restrict(writable).logged() {
        Some(RulesetStatus::FullyEnforced) => State::Live,
        Some(RulesetStatus::PartiallyEnforced) => State::Off(PARTIAL.to_owned()),
        Some(RulesetStatus::NotEnforced) | None => State::Off(MISSING.to_owned()),
    }
}

fn restrict(writable: &[Writable]) -> Result<RulesetStatus, RulesetError> {
    let mut ruleset = Ruleset::default()
        // A kernel without this right would refuse every move from one folder to another.
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::Refer)?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_write(VERSION))?
        .create()?;
    // Processes set themselves up through `/proc`, which stores nothing.
    let processes = Writable { path: "/proc".into(), rights: Rights::All };
    for entry in writable.iter().chain([&processes]) {
        // It may have gone since the ticket was written, or a host's sandbox may hide it.
        let Ok(place) = PathFd::new(&entry.path) else { continue };
        let mut access = access_for(entry.rights);
        if !entry.path.is_dir() {
            access &= AccessFs::from_file(VERSION);
        }
        if !access.is_empty() {
            // A rule that the kernel will not take grants nothing, and the others still hold.
            (&mut ruleset).add_rule(PathBeneath::new(place, access)).logged();
        }
    }
    Ok(ruleset.restrict_self()?.ruleset)
}

fn access_for(rights: Rights) -> BitFlags<AccessFs> {
    match rights {
        Rights::All => AccessFs::from_write(VERSION),
        Rights::CreateOnly => {
            let special = make_bitflags!(AccessFs::{MakeSym | MakeSock | MakeFifo});
            AccessFs::WriteFile | AccessFs::MakeReg | AccessFs::MakeDir | special
        }
        Rights::FoldersOnly => AccessFs::MakeDir.into(),
        Rights::RemoveFolders => AccessFs::RemoveDir.into(),
    }
}
