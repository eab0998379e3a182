//! Whether the files of one feature's record hold together.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use anyhow::{Context, Result};
use serde_json::Value;

use super::failed::failed_files;
use crate::base::id::ObjectId;
use crate::features::audit::receipt::{Design, Receipt, Verification};
use crate::features::audit::record_files::{
    self, StoredRecord, VersionRecord, pretty, revision_folder,
};
use crate::features::content::{differing, hash_of};
use crate::features::contract::{
    Activation, Event, Fault, Manifest, ReceiptType, Role, Staffing, State, validate,
};
use crate::features::folder::{APPROVALS, EVENTS, INDEX, MANIFEST, VERSION, in_standard_layout};
use crate::features::{Files, Folder, INTEGRATION, NOT_RUN};

/// This is what the audit of one feature found.
#[derive(Default)]
pub struct Checked {
    pub state: State,
    pub faults: Vec<Fault>,
    pub notes: Vec<String>,
    /// Each reviewed file, with the digests that it may have.
    pub reviewed: BTreeMap<String, Vec<String>>,
    /// Until it is complete: each file that has failed a review, with its digest then.
    pub(super) failed: Files,
    /// When the feature passed its review, or raised the version after that.
    pub(super) passed_at: String,
    /// The commit at which it began.
    pub(super) base: Option<ObjectId>,
    /// All that its tasks could write.
    pub(super) footprint: Vec<String>,
}

/// Checks a record in itself. `check_all` also compares it with the tree.
pub fn check(folder: &Folder, max_reworks: u64) -> Checked {
    let record = match StoredRecord::open(folder) {
        Ok(record) => record,
        Err(error) => {
            let fault = Fault::new(folder.shown(""), format_args!("{error:#}"));
            return Checked { faults: vec![fault], ..Checked::default() };
        }
    };
    let mut checker = Checker {
        folder,
        record,
        max_reworks,
        checked: Checked::default(),
        message_ids: BTreeSet::new(),
    };
    if let Err(error) = checker.check_hashes() {
        checker.fault("", format_args!("{error:#}"));
    }
    if let Err(error) = checker.check_revisions() {
        checker.fault("", format_args!("{error:#}"));
    }
    checker.checked
}

/// Each receipt, by its path from the checkout's top.
type Receipts = BTreeMap<String, Receipt>;

struct Checker<'a> {
    folder: &'a Folder<'a>,
    record: StoredRecord<'a>,
    max_reworks: u64,
    checked: Checked,
    message_ids: BTreeSet<String>,
}

/// The manifest and the log of one revision.
struct Revision {
    manifest: Manifest,
    events: Vec<Event>,
}

impl Checker<'_> {
    fn fault(&mut self, file: &str, message: impl Display) {
        self.checked.faults.push(Fault::new(self.folder.shown(file), message));
    }

    fn add_report(&mut self, file: &str, report: validate::Report) {
        for fault in report.all() {
            self.fault(file, fault);
        }
    }

    fn check_hashes(&mut self) -> Result<()> {
        let Some(text) = self.folder.read(INDEX)? else { return Ok(()) };
        let listed: Files = self.record.read_json(INDEX)?;
        let found = record_files::index(self.folder)?;
        if in_standard_layout(text.as_bytes())? != pretty(&listed).as_bytes() {
            self.fault(INDEX, "is not as it was written");
        }
        for file in differing(&listed, &found) {
            if !listed.contains_key(&file) {
                self.fault(&file, "is not in evidence.json");
            } else if !found.contains_key(&file) {
                self.fault(&file, "is missing");
            } else {
                self.fault(&file, "does not match its hash");
            }
        }
        Ok(())
    }

    fn check_revisions(&mut self) -> Result<()> {
        let stored = self.record.receipts()?;
        let failed = failed_files(stored.iter().map(|it| &it.receipt))?;
        let receipts: Receipts = stored.into_iter().map(|it| (it.path, it.receipt)).collect();
        let mut number = 1;
        while self.record.has(&format!("{}/{MANIFEST}", revision_folder(number))) {
            self.check_revision(number, &format!("{}/", revision_folder(number)), &receipts)?;
            number += 1;
        }
        let Some(current) = self.check_revision(number, "", &receipts)? else { return Ok(()) };
        self.checked.state = current.manifest.current_state;
        if self.checked.state != State::Complete {
            self.checked.failed = failed;
        }
        match current.events.last() {
            Some(last) if last.to == State::Complete => {
                self.check_completion(&current.manifest, last, &receipts)
            }
            _ => Ok(()),
        }
    }

    /// `prefix` leads to the manifest and the log. Gives `None` if the manifest has a fault.
    fn check_revision(
        &mut self,
        number: u32,
        prefix: &str,
        receipts: &Receipts,
    ) -> Result<Option<Revision>> {
        let manifest_file = format!("{prefix}{MANIFEST}");
        let (report, manifest) = validate::manifest(&self.record.read(&manifest_file)?)
            .with_context(|| manifest_file.clone())?;
        self.add_report(&manifest_file, report);

        let log_file = format!("{prefix}{EVENTS}");
        let log = self.record.read(&log_file)?;
        let report = validate::events(&log, manifest.as_ref(), self.max_reworks)
            .with_context(|| log_file.clone())?;
        self.add_report(&log_file, report);

        let Some(manifest) = manifest else { return Ok(None) };
        self.check_listed_receipts(&manifest_file, &manifest, receipts);
        // A line that cannot be read has been reported above.
        let events: Vec<Event> =
            log.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        for event in &events {
            self.check_evidence(&log_file, event, receipts);
        }
        let revision = format!("{}/", revision_folder(number));
        for file in self.record.parts() {
            if file.starts_with(&revision) && file.contains("/messages/") {
                self.check_message(&file, &manifest)?;
            }
        }
        Ok(Some(Revision { manifest, events }))
    }

    fn check_listed_receipts(&mut self, file: &str, manifest: &Manifest, receipts: &Receipts) {
        for listed in &manifest.receipts {
            let path = &listed.artifact_ref.0;
            let agrees = receipts.get(path).is_some_and(|receipt| {
                receipt.r#type == listed.r#type && receipt.status == listed.status
            });
            if !agrees {
                self.fault(file, format_args!("{path} is not that {} receipt", listed.r#type));
            }
        }
    }

    fn check_evidence(&mut self, file: &str, event: &Event, receipts: &Receipts) {
        let Event { sequence, to, .. } = event;
        for path in event.artifact_refs.iter().chain(&event.evidence_refs) {
            let exists = match self.folder.within(path.0.as_ref()) {
                Some(own) => self.record.has(own),
                None => self.folder.root.join(&path.0).is_file(),
            };
            if !exists {
                let message = format!("event {sequence} names {}, which is missing", path.0);
                self.fault(file, message);
            }
        }
        let Some(&needed) = to.receipts().last() else { return };
        // Each attempt makes its own change, while the plan and the context carry over.
        let proves = |receipt: &Receipt| {
            receipt.has_passed()
                && receipt.r#type == needed
                && (needed != ReceiptType::Change || receipt.attempt == event.attempt)
        };
        if !evidence_of(event, receipts).any(proves) {
            let message = format!("event {sequence} enters {to} without its passing receipt");
            self.fault(file, message);
        }
    }

    fn check_message(&mut self, file: &str, manifest: &Manifest) -> Result<()> {
        let kept_under = validate::attempt_of(file.as_ref());
        let report = validate::message(&self.record.read(file)?, Some(manifest), kept_under)
            .with_context(|| file.to_owned())?;
        self.add_report(file, report);
        let message: Value = self.record.read_json(file)?;
        if !self.message_ids.insert(message["message_id"].to_string()) {
            self.fault(file, "repeats an earlier message's id");
        }
        Ok(())
    }

    fn check_completion(
        &mut self,
        manifest: &Manifest,
        last: &Event,
        receipts: &Receipts,
    ) -> Result<()> {
        // Only a finished feature must have its index.
        self.record.read(INDEX)?;
        let mut approvals: Value = self.record.read_json(APPROVALS)?;
        let documents = approvals.get_mut("documents").map(Value::take).unwrap_or_default();
        let approved: Files = serde_json::from_value(documents)?;
        for file in differing(&approved, &self.folder.hashes()?) {
            self.fault(&file, "is not what was approved");
        }
        let passes: Vec<&Receipt> =
            evidence_of(last, receipts).filter(|receipt| receipt.has_passed()).collect();
        let Some(first) = passes.first() else { return Ok(()) };
        if first.author.is_person() {
            self.checked.notes.push(note_on_sign_off(first, receipts));
        } else {
            let planned = design_of(manifest, receipts)?.roles;
            self.check_reviewers(planned.iter().chain(&manifest.roles), &passes, receipts);
        }
        for pass in &passes {
            if pass.content_sha256 != hash_of(&first.files) {
                let message = format!("the pass of the {} is for other content", pass.author.role);
                self.fault(EVENTS, message);
            }
        }
        self.note_reviewed_files(first, last)?;
        let tasks = design_of(manifest, receipts)?.tasks;
        self.checked.footprint = tasks.into_iter().flat_map(|task| task.footprint).collect();
        Ok(())
    }

    /// Each inspector that was planned or ran must have passed it, and none may have worked on it.
    fn check_reviewers<'s>(
        &mut self,
        roles: impl Iterator<Item = &'s Staffing>,
        passes: &[&Receipt],
        receipts: &Receipts,
    ) {
        let active = roles.filter(|staffed| staffed.activation == Activation::Active);
        let needed: BTreeSet<Role> = active.filter_map(|it| Role::named(&it.role_id)).collect();
        for role in needed {
            if role.inspects() && !passes.iter().any(|pass| pass.author.role == role.id()) {
                self.fault(EVENTS, format_args!("it is complete without a pass from the {role}"));
            }
        }
        for pass in passes {
            let id = &pass.author.id;
            if has_worked_on_it(id, receipts) {
                self.fault(EVENTS, format_args!("{id} passed a change that it had a part in"));
            }
        }
    }

    fn note_reviewed_files(&mut self, pass: &Receipt, last: &Event) -> Result<()> {
        let version: VersionRecord = if self.record.has(VERSION) {
            self.record.read_json(VERSION)?
        } else {
            VersionRecord::default()
        };
        let Verification { optional, base, tests, .. } = pass.details()?;
        if tests.as_deref() == Some(NOT_RUN) {
            self.checked.notes.push(NOT_RUN.to_owned());
        }
        for (file, digest) in pass.files.iter().chain(&version.files) {
            if version.files.contains_key(file) || !optional.contains(file) {
                self.checked.reviewed.entry(file.clone()).or_default().push(digest.clone());
            }
        }
        self.checked.base = base;
        self.checked.passed_at = version.at.max(last.timestamp.0.clone());
        Ok(())
    }
}

fn design_of(manifest: &Manifest, receipts: &Receipts) -> Result<Design> {
    let listed = manifest.receipts.iter().find(|listed| listed.r#type == ReceiptType::Design);
    let receipt = listed.and_then(|listed| receipts.get(&listed.artifact_ref.0));
    receipt.context("it has no design receipt")?.details()
}

/// Says whether the person stood in for the inspectors, or overruled one.
fn note_on_sign_off(sign_off: &Receipt, receipts: &Receipts) -> String {
    let person = &sign_off.author.id;
    let overruled = receipts.values().find(|receipt| {
        !receipt.has_passed()
            && receipt.task.as_deref() == Some(INTEGRATION)
            && receipt.content_sha256 == sign_off.content_sha256
    });
    match overruled {
        Some(fail) => {
            format!("the {} failed it; {person} passed it all the same", fail.author.role)
        }
        None => format!("no independent agent reviewed it; {person} did"),
    }
}

fn evidence_of<'a>(event: &Event, receipts: &'a Receipts) -> impl Iterator<Item = &'a Receipt> {
    event.evidence_refs.iter().filter_map(|path| receipts.get(&path.0))
}

/// Whether the agent of this id has a receipt in a role that does not inspect.
fn has_worked_on_it(id: &str, receipts: &Receipts) -> bool {
    receipts.values().any(|Receipt { author, .. }| {
        author.id == id && Role::named(&author.role).is_some_and(|role| !role.inspects())
    })
}
