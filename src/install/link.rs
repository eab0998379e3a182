//! The link through which hook entries find the binary.
//!
//! Entries name this link and not the binary, so they are the same on every machine, work whatever `PATH` a host was
//! started with, and keep Codex's trust when the binary moves.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Installation, Site};
use crate::base::files::{self, folder_of};
use crate::base::record::Record;
use crate::base::text::sha256_hex;
use crate::hosts::CODEX;
use crate::world::Environment;

pub fn binary_link(env: &Environment) -> PathBuf {
    env.user_state().join("bin/harness")
}

/// One file for each install that needs the link. It holds the path of that install's record.
fn user_of(env: &Environment, record: &Path) -> PathBuf {
    env.user_state().join("installs").join(&sha256_hex(record.as_os_str().as_encoded_bytes())[..16])
}

/// Whether another repository is guarded for Codex. One whose record cannot be read may be.
pub(super) fn others_need_stand_in(site: Site) -> bool {
    let excepted =
        [site, Site { repo: None, ..site }].map(|site| user_of(site.env, &site.record_file()));
    let is_in_need = |user: &Path| -> Result<bool> {
        let record = files::read_bounded(user, 4096)?;
        let installation = Installation::load(Path::new(OsStr::from_bytes(&record)))?;
        Ok(installation.is_some_and(|installation| installation.hosts.contains(CODEX.id)))
    };
    files::entries(folder_of(&excepted[0]))
        .any(|user| !excepted.contains(&user) && is_in_need(&user).unwrap_or(true))
}

pub(super) fn acquire(env: &Environment, record: &Path) -> Result<()> {
    let (link, binary) = (binary_link(env), std::env::current_exe()?.canonicalize()?);
    files::replace(&user_of(env, record), record.as_os_str().as_bytes(), None)?;
    if link.canonicalize().ok().as_ref() != Some(&binary) {
        // Running sessions must never find it missing.
        let make = || {
            tempfile::Builder::new()
                .make_in(folder_of(&link), |path| std::os::unix::fs::symlink(&binary, path))
        };
        files::in_private_folder(folder_of(&link), make)?.persist(&link)?;
    }
    Ok(())
}

pub(super) fn release(env: &Environment, record: &Path) {
    let (user, link) = (user_of(env, record), binary_link(env));
    let _ = std::fs::remove_file(&user);
    if std::fs::remove_dir(folder_of(&user)).is_ok() {
        let _ = std::fs::remove_file(&link);
        let _ = [folder_of(&link), &env.user_state()].map(std::fs::remove_dir);
    }
}
