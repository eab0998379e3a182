//! What each field of a task must say.

use std::fmt::Display;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::field::Field;
use super::project::Project;
use crate::base::markdown;
use crate::base::text::{first_few, listed, one_line};
use crate::features::contract::{Fault, WorkType};

const RELATED: [&str; 5] = [
    "Related Concept Docs",
    "Related UI Docs",
    "Related HTML Preview",
    "Related Technical Docs",
    "Related QA Docs",
];

/// What may stand between a command and its result.
const SEPARATORS: [&str; 11] =
    [" - ", " — ", " – ", ": ", " -> ", " => ", " → ", " (", ", ", "; ", " | "];

/// A task is checked once before work on it starts, and once after.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Preflight,
    Verify,
}

/// The outcome says what was checked of a task, and what is wrong with it.
#[derive(Debug, Default)]
pub struct Outcome {
    pub work_type: Option<WorkType>,
    /// False for work that the contract only advises on.
    pub is_applicable: bool,
    /// The names of the fields that were looked at.
    pub checked: Vec<&'static str>,
    pub faults: Vec<Fault>,
}

/// Checks the task `id` of a backlog. It is an error if the backlog has no such task, or two.
pub fn check(text: &str, id: &str, stage: Stage, project: &Project) -> Result<Outcome> {
    let blocks = markdown::blocks(text);
    let task = Field::task(&blocks, id)?;
    let outcome = Outcome { is_applicable: true, ..Outcome::default() };
    let mut checker = Checker { project, outcome };
    checker.check_work_type(task);
    if !checker.outcome.is_applicable {
        return Ok(checker.outcome);
    }
    checker.require(task, "Implementation Preconditions");
    checker.require(task, "Acceptance Criteria");
    let mut references = Vec::new();
    for name in RELATED {
        if let Some(field) = checker.require(task, name) {
            references.extend(checker.check_related(field));
        }
    }
    checker.check_context(task, &references);
    if stage == Stage::Verify {
        checker.check_verification(task);
    }
    Ok(checker.outcome)
}

struct Checker<'a> {
    project: &'a Project<'a>,
    outcome: Outcome,
}

impl Checker<'_> {
    fn fault(&mut self, field: Field, message: impl Display) {
        let at = format!("line {}", field.line());
        self.outcome.faults.push(Fault::new(at, format_args!("{} {message}", field.name)));
    }

    /// Gives the field if it is there and not empty, and otherwise notes a fault.
    fn require<'t>(&mut self, parent: Field<'t>, name: &'static str) -> Option<Field<'t>> {
        self.outcome.checked.push(name);
        let Some(field) = parent.child(name) else {
            self.fault(parent, format_args!("has no `{name}`"));
            return None;
        };
        if field.lines().next().is_none() {
            self.fault(field, "is empty");
            return None;
        }
        Some(field)
    }

    fn check_work_type(&mut self, task: Field) {
        let Some(field) = self.require(task, "Work Type") else { return };
        self.outcome.work_type = WorkType::parse(field.first_word());
        let code = self.project.changed_code();
        match self.outcome.work_type {
            None => self.fault(field, "must be code, deploy, docs or prototype"),
            Some(WorkType::Docs) if !code.is_empty() => {
                let paths = first_few(code.iter().map(|path| path.display()));
                self.fault(field, format_args!("is docs, but code has changed: {paths}"));
            }
            Some(work_type) => self.outcome.is_applicable = work_type.is_gated(),
        }
    }

    /// Gives the files that the field links to.
    fn check_related(&mut self, field: Field) -> Vec<PathBuf> {
        let is_excused = field.lines().next().is_some_and(is_excuse);
        if field.links().next().is_none() && !is_excused {
            self.fault(field, "must link to files, or say `N/A - <reason>`");
        }
        let mut files = Vec::new();
        for link in field.links() {
            match self.project.linked_file(link) {
                Ok(file) => files.push(file),
                Err(why) => self.fault(field, format_args!("links to {link}, which {why}")),
            }
        }
        files
    }

    fn check_status(&mut self, receipt: Field) {
        if let Some(status) = self.require(receipt, "Status")
            && !status.first_word().eq_ignore_ascii_case("PASS")
        {
            self.fault(status, format_args!("of the {} must be PASS", receipt.name));
        }
    }

    fn check_context(&mut self, task: Field, references: &[PathBuf]) {
        let Some(receipt) = self.require(task, "Context Receipt") else { return };
        self.check_status(receipt);
        if let Some(field) = self.require(receipt, "Required References Read") {
            self.check_references_read(field, references);
        }
        self.require(receipt, "Constraints");
        if let Some(conflicts) = self.require(receipt, "Conflicts")
            && !conflicts.lines().all(is_settled)
        {
            self.fault(conflicts, "must be `None`, or each `Resolved - <how>`");
        }
    }

    fn check_references_read(&mut self, field: Field, references: &[PathBuf]) {
        let mut read = Vec::new();
        for block in field.blocks {
            // A name may be given from the backlog's folder, or from the root.
            for name in block.links.iter().chain(&block.code_spans) {
                read.extend(self.project.resolve(name));
                read.extend(self.project.resolve(&format!("/{name}")));
            }
        }
        for reference in references {
            if !read.contains(reference) {
                let shown = reference.strip_prefix(self.project.root).unwrap_or(reference);
                self.fault(field, format_args!("does not name {}", shown.display()));
            }
        }
    }

    fn check_verification(&mut self, task: Field) {
        let Some(receipt) = self.require(task, "Verification Receipt") else { return };
        self.check_status(receipt);
        if let Some(field) = self.require(receipt, "Commands and Results") {
            for line in field.lines().filter(|line| !has_passed(line)) {
                let line = one_line(line, 120);
                let message = format!("needs the form `COMMAND - PASS` in each line, not: {line}");
                self.fault(field, message);
            }
        }
        self.require(receipt, "Unrun Checks");
        if let Some(field) = self.require(receipt, "Detailed Evidence")
            && !field.links().any(|link| self.project.is_evidence(link))
        {
            self.fault(
                field,
                "must link to a file under 05_QA_Validation/, \
                 or to a pull request of this repository",
            );
        }
    }
}

/// Whether a line says `N/A` and gives a reason.
fn is_excuse(line: &str) -> bool {
    let Some((start, reason)) = line.split_at_checked("N/A".len()) else { return false };
    start.eq_ignore_ascii_case("N/A") && reason.contains(char::is_alphanumeric)
}

fn is_settled(conflict: &str) -> bool {
    markdown::says_none(conflict) || conflict.to_lowercase().starts_with("resolved")
}

/// A result is a part of its own, between separators. A word within a sentence is none.
fn has_passed(line: &str) -> bool {
    let mut separated = line.to_uppercase();
    for separator in SEPARATORS {
        separated = separated.replace(separator, "\n");
    }
    let parts: Vec<&str> =
        separated.lines().map(|part| part.trim_matches([' ', '.', ')'])).collect();
    parts.iter().any(|part| listed("PASS PASSED", part))
        && !parts.iter().any(|part| listed("FAIL FAILED", part))
}
