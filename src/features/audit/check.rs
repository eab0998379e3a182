//! Auditing a feature from its files alone, as on a machine that ran no agent.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::details::{Design, Verification, Version};
use super::receipts::{PERSON, Receipt};
use super::{APPROVALS, EVENTS, INDEX, MANIFEST, VERSION, pretty};
use crate::base::files::{self, name_of};
use crate::base::pattern::covers;
use crate::features::content::{
    differing, differs_only_as_checked_out, digest, hash_of, key_of, path_of,
};
use crate::features::contract::{
    Activation, Event, Fault, Manifest, ReceiptStatus, ReceiptType, Role, State, validate,
};
use crate::features::folder::SPECS;
use crate::features::{Files, Folder, is_name};
use crate::world::Repo;

#[derive(Default)]
pub struct Checked {
    pub state: State,
    pub faults: Vec<Fault>,
    pub notes: Vec<String>,
    /// When it passed, and each reviewed file with the digests that it may have.
    pub passed_at: String,
    pub reviewed: BTreeMap<String, Vec<String>>,
    /// The commit at which it began, and all that its tasks could write.
    base: Option<String>,
    footprint: Vec<String>,
}

/// The folders under `specs/` that the engine has written to.
pub fn recorded_features(root: &Path) -> Vec<String> {
    let has_record =
        |folder: &Path| [INDEX, "revision-01"].iter().any(|entry| folder.join(entry).exists());
    let mut names: Vec<String> = files::entries(&root.join(SPECS))
        .filter(|folder| has_record(folder))
        .map(|folder| name_of(&folder).to_owned())
        .collect();
    names.retain(|name| is_name(name));
    names.sort_unstable();
    names
}

pub(super) fn index(folder: &Folder) -> Result<Files> {
    let listed = folder
        .files_in("")
        .into_iter()
        .filter(|file| file != INDEX && folder.holds(folder.shown(file).as_ref()));
    listed.map(|file| Ok((file.clone(), folder.hash(&file)?))).collect()
}

/// Every receipt in the folder, oldest first, with its path from the checkout's top.
pub(super) fn receipts(folder: &Folder) -> Result<Vec<(String, Receipt)>> {
    let mut files: Vec<String> = folder
        .files_in("")
        .into_iter()
        .filter(|file| file.starts_with("revision-") && file.contains("/evidence/"))
        .collect();
    files.sort_by_key(|file| {
        name_of(file.as_ref()).split('-').next().and_then(|serial| serial.parse::<u32>().ok())
    });
    files.iter().map(|file| Ok((folder.shown(file), read_json(folder, file)?))).collect()
}

pub(super) fn read_json<T: serde::de::DeserializeOwned>(folder: &Folder, file: &str) -> Result<T> {
    serde_json::from_str(&read(folder, file)?)
        .with_context(|| format!("cannot read {}", folder.shown(file)))
}

fn read(folder: &Folder, file: &str) -> Result<String> {
    folder.read(file)?.with_context(|| format!("{} is missing", folder.shown(file)))
}

/// All but the comparison with the tree, which is `Checked::against_tree`.
pub fn check(folder: &Folder, max_reworks: u64) -> Checked {
    let mut audit = Inspection {
        folder,
        max_reworks,
        checked: Checked::default(),
        message_ids: BTreeSet::new(),
    };
    for step in [Inspection::hashes, Inspection::records] {
        if let Err(error) = step(&mut audit) {
            audit.fault("", format_args!("{error:#}"));
        }
    }
    audit.checked
}

impl Checked {
    /// `is_anothers` says that a later feature has reviewed the file, or that another has and this one has not.
    pub(super) fn against_tree(
        &mut self,
        repo: &Repo,
        since: Option<&str>,
        is_anothers: impl Fn(&str) -> bool,
    ) {
        for (key, accepted) in self.reviewed.iter().filter(|(key, _)| !is_anothers(key)) {
            let path = path_of(key);
            let is_inside =
                path.components().all(|part| matches!(part, std::path::Component::Normal(_)));
            let is_same = || {
                digest(&repo.root.join(&path)).is_ok_and(|found| accepted.contains(&found))
                    || differs_only_as_checked_out(repo, &path, accepted)
            };
            self.faults.extend(
                (!is_inside || !is_same()).then(|| Fault::new(key, "is not what was reviewed")),
            );
        }
        let Some(from) = since.or(self.base.as_deref()).filter(|_| !self.footprint.is_empty())
        else {
            return;
        };
        let Ok(changed) = repo
            .git([
                "diff",
                "--name-only",
                "-z",
                "--no-renames",
                "--merge-base",
                "--end-of-options",
                from,
                "--",
            ])
            .paths()
        else {
            return self.notes.push(
                "this clone lacks the commit at which it began, so added files were not looked for"
                    .to_owned(),
            );
        };
        let in_footprint = changed
            .iter()
            .filter(|path| {
                !path.starts_with(SPECS) && self.footprint.iter().any(|entry| covers(entry, path))
            })
            .map(|path| key_of(path));
        let unseen =
            in_footprint.filter(|key| !self.reviewed.contains_key(key) && !is_anothers(key));
        self.faults.extend(
            unseen.map(|key| {
                Fault::new(key, "has changed in a task's footprint, and was not reviewed")
            }),
        );
    }
}

struct Inspection<'a> {
    folder: &'a Folder<'a>,
    max_reworks: u64,
    checked: Checked,
    message_ids: BTreeSet<String>,
}

impl Inspection<'_> {
    fn fault(&mut self, file: &str, message: impl std::fmt::Display) {
        self.checked.faults.push(Fault::new(self.folder.shown(file), message));
    }

    fn report(&mut self, file: &str, report: validate::Report) {
        report.all().for_each(|fault| self.fault(file, fault));
    }

    fn hashes(&mut self) -> Result<()> {
        let Some(text) = self.folder.read(INDEX)? else { return Ok(()) };
        let (listed, found): (Files, _) = (read_json(self.folder, INDEX)?, index(self.folder)?);
        if text.replace("\r\n", "\n") != pretty(&listed) {
            self.fault(INDEX, "is not as it was written");
        }
        for file in differing(&listed, &found) {
            let problem = match (listed.contains_key(&file), found.contains_key(&file)) {
                (true, true) => "does not match its hash",
                (true, false) => "is missing",
                (false, _) => "is not in evidence.json",
            };
            self.fault(&file, problem);
        }
        Ok(())
    }

    fn records(&mut self) -> Result<()> {
        let receipts: BTreeMap<String, Receipt> = receipts(self.folder)?.into_iter().collect();
        let archived: Vec<String> = (1..)
            .map(|number| format!("revision-{number:02}/"))
            .take_while(|shelf| self.folder.path(shelf).join(MANIFEST).exists())
            .collect();
        for shelf in &archived {
            self.revision(shelf, shelf, &receipts)?;
        }
        let Some((manifest, events)) =
            self.revision("", &format!("revision-{:02}/", archived.len() + 1), &receipts)?
        else {
            return Ok(());
        };
        self.checked.state = manifest.current_state;
        match events.last().filter(|last| last.to == State::Complete) {
            Some(last) => self.completion(&manifest, last, &receipts),
            None => Ok(()),
        }
    }

    /// `shelf` holds the manifest and the log, and `attempts` the messages.
    fn revision(
        &mut self,
        shelf: &str,
        attempts: &str,
        receipts: &BTreeMap<String, Receipt>,
    ) -> Result<Option<(Manifest, Vec<Event>)>> {
        let (manifest_file, log_file) = (format!("{shelf}{MANIFEST}"), format!("{shelf}{EVENTS}"));
        let (report, manifest) = validate::manifest(&read(self.folder, &manifest_file)?)
            .with_context(|| manifest_file.clone())?;
        self.report(&manifest_file, report);
        let log = read(self.folder, &log_file)?;
        self.report(
            &log_file,
            validate::events(&log, manifest.as_ref(), self.max_reworks)
                .with_context(|| log_file.clone())?,
        );
        let Some(manifest) = manifest else { return Ok(None) };
        for listed in &manifest.receipts {
            if receipts.get(&*listed.artifact_ref).is_none_or(|receipt| {
                (receipt.r#type, receipt.status) != (listed.r#type, listed.status)
            }) {
                self.fault(
                    &manifest_file,
                    format_args!("{} is not that {} receipt", listed.artifact_ref.0, listed.r#type),
                );
            }
        }
        let events: Vec<Event> =
            log.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        for event in &events {
            for missing in event
                .artifact_refs
                .iter()
                .chain(&event.evidence_refs)
                .filter(|path| !self.folder.root.join(&path.0).is_file())
            {
                self.fault(
                    &log_file,
                    format_args!("event {} names {}, which is missing", event.sequence, missing.0),
                );
            }
            let proves = |receipt: &Receipt| {
                receipt.status == ReceiptStatus::Pass
                    && Some(&receipt.r#type) == event.to.receipts().last()
            };
            let is_current = |receipt: &Receipt| {
                !matches!(event.to, State::ChangeReady | State::Verifying)
                    || receipt.attempt == event.attempt
            };
            let mut evidence = event.evidence_refs.iter().filter_map(|path| receipts.get(&path.0));
            if !event.to.receipts().is_empty()
                && !evidence.any(|receipt| proves(receipt) && is_current(receipt))
            {
                self.fault(
                    &log_file,
                    format_args!(
                        "event {} enters {} without its passing receipt",
                        event.sequence, event.to
                    ),
                );
            }
        }
        for file in self
            .folder
            .files_in(attempts.trim_end_matches('/'))
            .iter()
            .filter(|file| file.contains("/messages/"))
        {
            let report = validate::message(
                &read(self.folder, file)?,
                Some(&manifest),
                validate::attempt_of(file.as_ref()),
            )
            .with_context(|| file.clone())?;
            self.report(file, report);
            if !self
                .message_ids
                .insert(read_json::<Value>(self.folder, file)?["message_id"].to_string())
            {
                self.fault(file, "repeats an earlier message's id");
            }
        }
        Ok(Some((manifest, events)))
    }

    fn completion(
        &mut self,
        manifest: &Manifest,
        last: &Event,
        receipts: &BTreeMap<String, Receipt>,
    ) -> Result<()> {
        read(self.folder, INDEX)?;
        let approved: Files = serde_json::from_value(
            read_json::<Value>(self.folder, APPROVALS)?["documents"].take(),
        )?;
        differing(&approved, &self.folder.hashes()?)
            .iter()
            .for_each(|file| self.fault(file, "is not what was approved"));
        let passes: Vec<&Receipt> = last
            .evidence_refs
            .iter()
            .filter_map(|path| receipts.get(&path.0))
            .filter(|receipt| receipt.status == ReceiptStatus::Pass)
            .collect();
        let Some(first) = passes.first() else { return Ok(()) };
        self.independence(manifest, &passes, receipts);
        let listed = manifest.receipts.iter().find(|listed| listed.r#type == ReceiptType::Design);
        self.note_content(
            first,
            listed.and_then(|listed| receipts.get(&listed.artifact_ref.0)),
            last,
        )
    }

    fn independence(
        &mut self,
        manifest: &Manifest,
        passes: &[&Receipt],
        receipts: &BTreeMap<String, Receipt>,
    ) {
        let first = passes[0];
        let by_person = first.author.role == PERSON;
        if by_person {
            self.checked
                .notes
                .push(format!("no independent agent reviewed it; {} did", first.author.id));
        }
        let active = manifest
            .roles
            .iter()
            .filter(|role| role.activation == Activation::Active)
            .filter_map(|role| Role::named(&role.role_id));
        for role in active.filter(|role| {
            role.inspects() && !by_person && passes.iter().all(|pass| pass.author.role != role.id())
        }) {
            self.fault(EVENTS, format_args!("it is complete without a pass from the {role}"));
        }
        let has_written = |id: &str| {
            receipts.values().any(|receipt| {
                receipt.author.id == id
                    && Role::named(&receipt.author.role).is_some_and(|role| !role.inspects())
            })
        };
        for pass in passes {
            if !by_person && has_written(&pass.author.id) {
                self.fault(
                    EVENTS,
                    format_args!("{} passed a change that it had a part in", pass.author.id),
                );
            }
            if pass.content_sha256 != hash_of(&first.files) {
                self.fault(
                    EVENTS,
                    format_args!("the pass of the {} is for other content", pass.author.role),
                );
            }
        }
    }

    /// What `Checked::against_tree` needs.
    fn note_content(
        &mut self,
        pass: &Receipt,
        design: Option<&Receipt>,
        last: &Event,
    ) -> Result<()> {
        let version: Version = if self.folder.path(VERSION).exists() {
            read_json(self.folder, VERSION)?
        } else {
            Version::default()
        };
        let Verification { optional, base, .. } = pass.details()?;
        let is_essential = |(key, _): &(&String, &String)| {
            version.files.contains_key(*key) || !optional.contains(*key)
        };
        for (key, digest) in pass.files.iter().chain(&version.files).filter(is_essential) {
            self.checked.reviewed.entry(key.clone()).or_default().push(digest.clone());
        }
        let design: Design = design.context("it has no design receipt")?.details()?;
        self.checked.footprint = design.tasks.into_iter().flat_map(|task| task.footprint).collect();
        self.checked.base = base;
        self.checked.passed_at = version.at.as_str().max(&last.timestamp).to_owned();
        Ok(())
    }
}
