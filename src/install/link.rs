//! The link through which hook entries find the binary, and the list of installs that need it.
//!
//! Entries name this link and not the binary. So they work whatever `PATH` a host was started with,
//! and keep a host's trust when the binary moves. Beside it is a link for each event, such as
//! `harness-pre-tool`, for entries that pass no arguments.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::record::Installation;
use super::site::Site;
use crate::base::diagnostics::Logged;
use crate::base::files::{self, folder_of, name_of, remove_if_empty};
use crate::base::record::Record;
use crate::base::text::sha256_hex;
use crate::hosts::Host;
use crate::world::Environment;

const MAX_PATH_BYTES: u64 = 4096;
const EVENT_PREFIX: &str = "harness-";

/// Where the hook entries look for the binary first.
pub fn binary_link(env: &Environment) -> PathBuf {
    env.user_state().join("bin/harness")
}

/// The name under which the binary answers this event.
pub(super) fn name_for(event: &str) -> String {
    format!("{EVENT_PREFIX}{event}")
}

/// Whether a file with this name, in the folder of the links, is one of those for an event.
pub(super) fn is_name_for_event(name: &str) -> bool {
    name.starts_with(EVENT_PREFIX)
}

/// Each install claims the link with one file, which holds the path of that install's record.
fn claim_of(site: Site) -> PathBuf {
    let hash = sha256_hex(site.record_file().as_os_str().as_bytes());
    site.env.user_state().join("installs").join(&hash[..16])
}

/// Whether another repository is guarded for `host`. One whose record cannot be read may be.
pub(super) fn is_guarded_elsewhere(site: Site, host: &Host) -> bool {
    has_claim_besides(&[claim_of(site), claim_of(site.of_user())], host)
}

/// The same for any other install, the one for all of the user's projects included.
pub(super) fn is_claimed_elsewhere(site: Site, host: &Host) -> bool {
    has_claim_besides(&[claim_of(site)], host)
}

fn has_claim_besides(own: &[PathBuf], host: &Host) -> bool {
    let mut others = files::entries(folder_of(&own[0])).filter(|claim| !own.contains(claim));
    others.any(|claim| is_claimed_for(&claim, host).logged().unwrap_or(true))
}

fn is_claimed_for(claim: &Path, host: &Host) -> Result<bool> {
    let record = files::read_bounded(claim, MAX_PATH_BYTES)?;
    let installation = Installation::load(Path::new(OsStr::from_bytes(&record)))?;
    Ok(installation.is_some_and(|installation| installation.hosts.contains(host.id)))
}

/// Claims the link for `site`, points it at this binary, and makes the links with these names.
pub(super) fn acquire(site: Site, names: &[String]) -> Result<()> {
    files::replace(&claim_of(site), site.record_file().as_os_str().as_bytes(), None)?;
    let link = binary_link(site.env);
    let binary = std::env::current_exe()?.canonicalize()?;
    // The binary itself may have been put in the link's place.
    if !link.canonicalize().is_ok_and(|target| target == binary) {
        point(&link, &binary)?;
    }
    for name in names {
        point(&link.with_file_name(name), Path::new(name_of(&link)))?;
    }
    Ok(())
}

fn point(link: &Path, target: &Path) -> Result<()> {
    if link.read_link().is_ok_and(|present| present == target) {
        return Ok(());
    }
    // Running sessions must never find it missing.
    let folder = folder_of(link);
    let make = || tempfile::Builder::new().make_in(folder, |path| symlink(target, path));
    files::in_private_folder(folder, make)?.persist(link)?;
    Ok(())
}

/// Gives up the claim of `site`. The link goes with the last claim.
pub(super) fn release(site: Site) {
    let claim = claim_of(site);
    files::remove(&claim).logged();
    if remove_if_empty(folder_of(&claim)) {
        let link = binary_link(site.env);
        for path in files::entries(folder_of(&link)) {
            // The binary itself may have been put in the link's place.
            if path.is_symlink() && (path == link || is_name_for_event(name_of(&path))) {
                files::remove(&path).logged();
            }
        }
        remove_if_empty(folder_of(&link));
        remove_if_empty(&site.env.user_state());
    }
}
