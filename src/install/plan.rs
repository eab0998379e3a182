//! Working out an install, and carrying it out.
//!
//! Every file is read and every edit worked out before the first write, so a file that cannot be
//! read changes nothing.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::link;
use super::part::Part;
use super::record::{Installation, Original};
use super::site::Site;
use super::targets::{self, Request, Target};
use super::user_files::{read, write};
use crate::base::diagnostics::Logged;
use crate::base::files::{self, folder_of};
use crate::base::record::Record;
use crate::base::text::sha256_hex;
use crate::hosts;
use crate::world::{Environment, paths};

/// A plan is all the edits that bring a site to what was requested.
pub struct Plan<'a> {
    site: Site<'a>,
    pub edits: Vec<Edit>,
    installation: Installation,
}

/// An edit is the change to one file.
#[derive(Serialize)]
pub struct Edit {
    pub path: PathBuf,
    pub action: Change,
    pub purpose: String,
    /// The folder of files like this one, if there are many of them.
    #[serde(skip)]
    pub collection: Option<PathBuf>,
    /// `None` removes the file.
    #[serde(skip)]
    text: Option<String>,
    /// What the file held when the edit was worked out.
    #[serde(skip)]
    based_on: Option<String>,
    #[serde(skip)]
    new_mode: u32,
}

/// What an edit does to its file.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Create,
    Update,
    Remove,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Makes a user's installs take turns, until the file is dropped: they edit the same files.
pub fn take_turn(env: &Environment) -> Result<std::fs::File> {
    // Locking the folder leaves no file behind.
    let home = std::fs::File::from(fs_err::File::open(env.home())?);
    home.lock().context("cannot lock the home folder against other installs")?;
    Ok(home)
}

impl<'a> Plan<'a> {
    /// Works out the edits, and writes nothing.
    pub fn new(site: Site<'a>, request: &Request) -> Result<Self> {
        let before = last_installation(site, request);
        let installation = Installation {
            hosts: request.hosts.iter().map(|host| host.id.to_owned()).collect(),
            folders: before.folders.clone(),
            copied_from: before.copied_from.clone(),
            denied: site.denied(),
            is_guard_only: request.is_guard_only,
            ..Installation::default()
        };
        let mut plan = Self { site, edits: Vec::new(), installation };
        for target in targets::of(site, request) {
            if site.repo.is_some_and(|repo| before.is_the_originals(repo, &target.path)) {
                continue;
            }
            let recorded = before.files.get(&target.path);
            let current = match read(&target.path) {
                // It is somebody else's file, and stays so.
                Err(_) if !target.is_wanted && recorded.is_none() => continue,
                current => current?,
            };
            plan.add(&target, current, recorded).with_context(|| {
                format!("cannot use {}, so nothing was changed", target.path.display())
            })?;
        }
        plan.installation.folders.extend(missing_folders(&site.env.user_state()));
        Ok(plan)
    }

    fn add(
        &mut self,
        target: &Target,
        current: Option<String>,
        recorded: Option<&Original>,
    ) -> Result<()> {
        let original = match &current {
            Some(current) => original_text(&target.part, current, recorded)?,
            None => None,
        };
        let text = if target.is_wanted {
            // A whole file that is still as we wrote it is written afresh, and so gets updated.
            let base = if matches!(target.part, Part::Whole(_)) { &original } else { &current };
            let text = target.part.apply(base.as_deref().unwrap_or_default())?;
            self.record(target, original, &text);
            Some(text)
        } else {
            original
        };
        let action = match (&current, &text) {
            _ if current == text => return Ok(()),
            (None, _) => Change::Create,
            (_, None) => Change::Remove,
            _ => Change::Update,
        };
        self.edits.push(Edit {
            path: target.path.clone(),
            action,
            purpose: target.purpose.clone(),
            collection: target.collection.clone(),
            text,
            based_on: current,
            new_mode: target.part.mode(),
        });
        Ok(())
    }

    fn record(&mut self, target: &Target, original: Option<String>, installed: &str) {
        let stripped = target.part.strip(installed).logged();
        let original = Original {
            existed: original.is_some(),
            text: if original == stripped { None } else { original },
            installed_sha256: sha256_hex(installed),
        };
        self.installation.files.insert(target.path.clone(), original);
        self.installation.folders.extend(missing_folders(&target.path));
    }

    /// Writes the edits, unless one of their files has changed since it was read.
    pub fn carry_out(&self) -> Result<()> {
        for edit in &self.edits {
            ensure!(
                read(&edit.path)? == edit.based_on,
                "another program has just changed {}, so nothing was written; try again",
                edit.path.display()
            );
        }
        let record = self.site.record_file();
        let is_installing = !self.installation.hosts.is_empty();
        // The record and the link come first, so that no entry ever exists without them.
        if is_installing {
            link::acquire(self.site)?;
            if self.site.installation_or_empty() != self.installation {
                self.installation.save(&record)?;
            }
        }
        for edit in &self.edits {
            match &edit.text {
                Some(text) => write(&edit.path, text, edit.new_mode)?,
                None => fs_err::remove_file(&edit.path)?,
            }
        }
        if !is_installing {
            files::if_present(fs_err::remove_file(&record))?;
            link::release(self.site);
        }
        for folder in self.installation.folders.iter().rev() {
            link::remove_if_empty(folder);
        }
        link::remove_if_empty(folder_of(&record));
        Ok(())
    }
}

/// The site's record, without what no longer holds.
fn last_installation(site: Site, request: &Request) -> Installation {
    let mut last = site.installation_or_empty();
    if let Some(repo) = site.repo {
        last.bring_to(repo);
    }
    for host in hosts::ALL {
        // The bytes from before that install would lack trust that other repositories now rely on.
        if let Some(file) = site.trust_file(host)
            && !request.wants(host)
            && link::is_claimed_elsewhere(site, host)
        {
            last.files.remove(&paths::real(&file));
        }
    }
    last
}

/// A file's text without our part. `None` if the file is there only for our sake.
fn original_text(
    part: &Part,
    current: &str,
    recorded: Option<&Original>,
) -> Result<Option<String>> {
    if matches!(part, Part::Own(_)) {
        return Ok(None);
    }
    if let Some(recorded) = recorded
        && recorded.installed_sha256 == sha256_hex(current)
        && (recorded.text.is_some() || !recorded.existed)
    {
        return Ok(recorded.text.clone());
    }
    let stripped = part.strip(current)?;
    let existed = recorded.is_some_and(|recorded| recorded.existed);
    let was_ours_alone = stripped != current && Part::is_blank(&stripped) && !existed;
    Ok(if was_ours_alone { None } else { Some(stripped) })
}

fn missing_folders(path: &Path) -> impl Iterator<Item = PathBuf> {
    path.ancestors().skip(1).take_while(|folder| !folder.exists()).map(Path::to_owned)
}
