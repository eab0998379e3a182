//! Working out an install, and carrying it out.
//!
//! Every file is read and every edit worked out before the first write, so a file that cannot be
//! used changes nothing of its host's.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::edit::{Change, Edit};
use super::part::Part;
use super::record::{Installation, Original};
use super::site::Site;
use super::targets::{Aim, Request, Survey, Target};
use super::tracked::Tracked;
use super::user_files::{read, write};
use super::worktrees::Copies;
use super::{entries, link, templates};
use crate::base::diagnostics::Logged;
use crate::base::files::{self, folder_of};
use crate::base::record::Record;
use crate::base::text::sha256_hex;
use crate::hosts::{self, Host};
use crate::world::{Environment, Repo, paths};

/// A plan is all the edits that bring a site to what was requested.
pub struct Plan<'a> {
    site: Site<'a>,
    pub edits: Vec<Edit>,
    pub skipped: Vec<Skipped>,
    /// How many committed files an earlier release wrote, which only a shared install updates.
    pub outdated: usize,
    installation: Installation,
}

/// A skipped host keeps its files as they are, because one of them cannot be used.
pub struct Skipped {
    pub host: &'static Host,
    pub reason: anyhow::Error,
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
        let tracked = Tracked::at(site)?;
        let were_guarded = site.guarded_hosts();
        let mut all_skipped: Vec<Skipped> = Vec::new();
        loop {
            let skipped: Vec<&Host> = all_skipped.iter().map(|skipped| skipped.host).collect();
            let mut guarded = hosts::ALL.to_vec();
            guarded.retain(|host| {
                if skipped.contains(host) {
                    were_guarded.contains(host)
                } else {
                    request.wants(host)
                }
            });
            let request = &Request { hosts: &guarded, ..*request };
            let survey =
                Survey { site, request, before: &before, tracked: &tracked, skipped: &skipped };
            let mut plan = Self::empty(site, &survey);
            match plan.add_hosts(&survey) {
                Err(skipped) => all_skipped.push(skipped),
                Ok(()) => {
                    if let Some(repo) = site.repo {
                        plan.add_repository(&survey, repo)?;
                    }
                    plan.installation.folders.extend(missing_folders(&site.env.user_state()));
                    return Ok(Self { skipped: all_skipped, ..plan });
                }
            }
        }
    }

    /// The hosts that are guarded afterwards.
    pub fn hosts(&self) -> Vec<&'static Host> {
        hosts::ALL.into_iter().filter(|host| self.installation.hosts.contains(host.id)).collect()
    }

    /// The files that git is to ignore and does not, because a `.gitignore` says otherwise.
    pub fn exposed_files(&self) -> Vec<PathBuf> {
        let checkout = self.site.repo.and_then(|repo| Repo::at(repo.main_checkout()));
        let mut names: Vec<PathBuf> = self.installation.hidden.iter().cloned().collect();
        let Some(ignored) = checkout.and_then(|checkout| checkout.ignored(&names).logged()) else {
            return Vec::new();
        };
        names.retain(|name| !ignored.contains(name));
        names
    }

    fn empty(site: Site<'a>, Survey { request, before, .. }: &Survey) -> Self {
        let installation = Installation {
            hosts: request.hosts.iter().map(|host| host.id.to_owned()).collect(),
            folders: before.folders.clone(),
            copied_from: before.copied_from.clone(),
            denied: site.denied(),
            is_guard_only: request.is_guard_only,
            is_shared: request.is_shared,
            ..Installation::default()
        };
        Self { site, edits: Vec::new(), skipped: Vec::new(), outdated: 0, installation }
    }

    /// Stops at the first host with a file that cannot be used.
    fn add_hosts(&mut self, survey: &Survey) -> Result<(), Skipped> {
        for target in survey.host_targets() {
            if let Err(reason) = self.add(survey, &target)
                && let Some(host) = target.host
            {
                return Err(Skipped { host, reason });
            }
        }
        Ok(())
    }

    fn add_repository(&mut self, survey: &Survey, repo: &Repo) -> Result<()> {
        for target in survey.git_targets(repo, &self.installation.hidden) {
            self.add(survey, &target).context("nothing was changed")?;
        }
        let copies =
            Copies { before: survey.before, after: &self.installation, planned: &self.edits };
        for edit in copies.edits(repo) {
            if let Some(worktree) = &edit.collection
                && edit.action == Change::Remove
            {
                let folders = edit.path.ancestors().skip(1).take_while(|above| above != worktree);
                self.installation.folders.extend(folders.map(Path::to_owned));
            }
            self.edits.push(edit);
        }
        Ok(())
    }

    fn add(&mut self, survey: &Survey, target: &Target) -> Result<()> {
        let path = &target.path;
        if self.site.repo.is_some_and(|repo| survey.before.is_the_originals(repo, path)) {
            return Ok(());
        }
        let recorded = survey.before.files.get(path);
        if target.aim == Aim::Leave {
            self.leave(survey, target);
            return Ok(());
        }
        if target.aim == Aim::Blocked {
            bail!(
                "git tracks {}, and a plain install edits no tracked file; add --shared for \
                 entries that you can commit, or --user for entries in your own settings",
                path.display()
            );
        }
        let is_somebody_elses = target.aim == Aim::Remove && recorded.is_none();
        let current = match read(path) {
            Err(_) if is_somebody_elses => return Ok(()),
            current => current?,
        };
        match self.edit(survey, target, current) {
            // Entries that cannot be taken out would go on running, so that is always reported.
            Err(_) if is_somebody_elses && !matches!(target.part, Part::Hooks(_)) => Ok(()),
            outcome => outcome.with_context(|| format!("cannot use {}", path.display())),
        }
    }

    /// Keeps what is known of a file, so that a later uninstall can still restore it.
    fn leave(&mut self, survey: &Survey, target: &Target) {
        let Some(recorded) = survey.before.files.get(&target.path) else { return };
        self.installation.files.insert(target.path.clone(), recorded.clone());
        if !survey.tracked.has(&target.path) {
            self.hide(survey, target, false);
        } else if let Part::Whole(text) = &target.part
            && !recorded.existed
            && !recorded.is_as_installed(text)
        {
            self.outdated += 1;
        }
    }

    /// Keeps a file out of git's sight, unless it is for the team or was the person's before.
    fn hide(&mut self, survey: &Survey, target: &Target, is_ours_alone: bool) {
        let Some(name) = survey.tracked.name_of(&target.path) else { return };
        let is_hidden = match &target.part {
            _ if survey.tracked.has(&target.path) => false,
            Part::Hooks(entries) if entries.form == entries::Form::Shared => false,
            Part::Hooks(entries) if entries.host.setup.has_local_hook_file => true,
            _ if survey.request.is_shared => false,
            // A linked worktree may lie within the main checkout.
            Part::Whole(text) if text.is_empty() => false,
            _ => is_ours_alone || survey.before.hidden.contains(name),
        };
        if is_hidden {
            self.installation.hidden.insert(name.to_owned());
        }
    }

    fn edit(&mut self, survey: &Survey, target: &Target, current: Option<String>) -> Result<()> {
        let original = match &current {
            Some(text) => original_text(&target.part, text, survey.before.files.get(&target.path))?,
            None => None,
        };
        let text = if target.aim == Aim::Add {
            // A whole file that is still as we wrote it is written afresh, and so gets updated.
            let base = if matches!(target.part, Part::Whole(_)) { &original } else { &current };
            let text = target.part.apply(base.as_deref().unwrap_or_default())?;
            self.hide(survey, target, original.is_none());
            self.record(target, original, &text);
            Some(text)
        } else {
            original
        };
        let Some(action) = Change::between(&current, &text) else { return Ok(()) };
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
            link::acquire(self.site, &entries::link_names())?;
            self.save(&self.installation_meanwhile())?;
        }
        for edit in &self.edits {
            match &edit.text {
                Some(text) => write(&edit.path, text, edit.new_mode)?,
                None => fs_err::remove_file(&edit.path)?,
            }
        }
        if is_installing {
            self.save(&self.installation)?;
        } else {
            files::remove(&record)?;
            link::release(self.site);
        }
        for folder in self.installation.folders.iter().rev() {
            files::remove_if_empty(folder);
        }
        files::remove_if_empty(folder_of(&record));
        Ok(())
    }

    /// The record for the time of the edits. If they are cut short, a file that an earlier install
    /// wrote must still be known as ours, or it would never be updated or removed.
    fn installation_meanwhile(&self) -> Installation {
        let mut earlier = self.site.installation_or_empty().files;
        let mut meanwhile = self.installation.clone();
        for edit in self.edits.iter().filter(|edit| edit.action != Change::Create) {
            meanwhile.files.extend(earlier.remove_entry(&edit.path));
        }
        meanwhile
    }

    fn save(&self, installation: &Installation) -> Result<()> {
        if self.site.installation_or_empty() == *installation {
            return Ok(());
        }
        installation.save(&self.site.record_file())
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
    if matches!(part, Part::Whole(_)) && templates::is_unedited(current) {
        return Ok(None);
    }
    if let Some(recorded) = recorded
        && recorded.is_as_installed(current)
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
