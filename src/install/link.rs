//! The link through which hook entries find the binary.
//!
//! Entries name this link and not the binary, so they are the same on every machine, work whatever `PATH` a host was
//! started with, and keep Codex's trust when the binary moves.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::support::files::{self, folder_of};
use crate::support::text::sha256_hex;
use crate::world::Environment;

pub fn binary_link(env: &Environment) -> PathBuf {
    env.user_state().join("bin/harness")
}

/// One empty file for each install that needs the link.
fn user_of(env: &Environment, record: &Path) -> PathBuf {
    env.user_state().join("installs").join(&sha256_hex(record.as_os_str().as_encoded_bytes())[..16])
}

pub(super) fn acquire(env: &Environment, record: &Path) -> Result<()> {
    let (link, binary) = (binary_link(env), std::env::current_exe()?.canonicalize()?);
    if !user_of(env, record).exists() {
        files::touch(&user_of(env, record))?;
    }
    if link.canonicalize().ok().as_ref() != Some(&binary) {
        // Running sessions must never find it missing.
        let make =
            || tempfile::Builder::new().make_in(folder_of(&link), |path| std::os::unix::fs::symlink(&binary, path));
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
