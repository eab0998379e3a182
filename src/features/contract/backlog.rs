//! The checks on one task of a Markdown backlog, before work starts and after it.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Serialize;

use super::{Fault, WorkType};
use crate::base::markdown::{self, Block, Kind};
use crate::base::text::{first_few, listed, one_line};
use crate::world::paths;

const RELATED: [&str; 5] = [
    "Related Concept Docs",
    "Related UI Docs",
    "Related HTML Preview",
    "Related Technical Docs",
    "Related QA Docs",
];
const DOCUMENT_KINDS: &str = "md markdown mdx txt rst adoc html png jpg jpeg gif svg pdf";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Preflight,
    Verify,
}

/// What the backlog's claims are held against.
pub struct Project<'a> {
    pub root: &'a Path,
    /// The folder from which links lead.
    pub backlog_folder: &'a Path,
    /// Uncommitted files, from the root.
    pub changed: &'a [PathBuf],
    pub remotes: &'a [String],
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub work_type: Option<WorkType>,
    /// False for work that the contract only advises on.
    pub is_applicable: bool,
    pub checked: Vec<&'static str>,
    pub faults: Vec<Fault>,
}

/// A `- Name: value` bullet, with all that stands under it.
#[derive(Clone, Copy)]
struct Field<'a> {
    name: &'static str,
    blocks: &'a [Block],
}

struct Check<'a> {
    project: &'a Project<'a>,
    outcome: Outcome,
}

pub fn check(text: &str, id: &str, stage: Stage, project: &Project) -> Result<Outcome> {
    let blocks = markdown::blocks(text);
    let names_task =
        |word: &str| word.split(':').next().is_some_and(|word| word.eq_ignore_ascii_case(id));
    let tasks: Vec<&[Block]> =
        blocks.chunk_by(|_, next| !is_task(next)).filter(|task| is_task(&task[0])).collect();
    // A title may mention another task, so a heading that begins with the id wins.
    let position = |task: &[Block]| task[0].text[3..].split_whitespace().position(names_task);
    let earliest = tasks.iter().filter_map(|task| position(task)).min();
    let task = match tasks
        .iter()
        .filter(|task| earliest.is_some() && position(task) == earliest)
        .collect::<Vec<_>>()[..]
    {
        [task] => Field { name: "the task", blocks: task },
        [] => bail!("there is no task {} in the backlog", one_line(id, 80)),
        [first, second, ..] => {
            bail!(
                "{} stands twice, on lines {} and {}",
                one_line(id, 80),
                first[0].line,
                second[0].line
            )
        }
    };
    let mut check =
        Check { project, outcome: Outcome { is_applicable: true, ..Outcome::default() } };
    check.work_type(task);
    if check.outcome.is_applicable {
        check.filled(task, "Implementation Preconditions");
        check.filled(task, "Acceptance Criteria");
        let references: Vec<PathBuf> =
            RELATED.iter().flat_map(|name| check.related(task, name)).collect();
        check.context(task, &references);
        if stage == Stage::Verify {
            check.verification(task);
        }
    }
    Ok(check.outcome)
}

fn is_task(block: &Block) -> bool {
    block.heading_level() > Some(1)
        && ["[ ]", "[x]", "[X]"].iter().any(|box_| block.text.starts_with(box_))
}

impl<'a> Field<'a> {
    fn child(self, name: &'static str) -> Option<Self> {
        let depth = Kind::Item(if let Kind::Item(own) = self.blocks[0].kind { own + 1 } else { 1 });
        let is_named = |block: &Block| {
            block.text.split_once(':').is_some_and(|(key, _)| key.trim().eq_ignore_ascii_case(name))
        };
        let mut fields = self.blocks[1..]
            .chunk_by(|_, next| next.kind != depth && next.heading_level().is_none());
        fields
            .find(|field| field[0].kind == depth && is_named(&field[0]))
            .map(|blocks| Self { name, blocks })
    }

    fn lines(self) -> impl Iterator<Item = &'a str> {
        let first = self.blocks[0].text.split_once(':').map(|(_, value)| value);
        let texts =
            first.into_iter().chain(self.blocks[1..].iter().map(|block| block.text.as_str()));
        texts.flat_map(str::lines).map(str::trim).filter(|line| !line.is_empty())
    }

    fn first_word(self) -> &'a str {
        self.lines()
            .next()
            .and_then(|line| line.split(|c: char| !c.is_alphanumeric()).next())
            .unwrap_or_default()
    }

    fn links(self) -> impl Iterator<Item = &'a String> {
        self.blocks.iter().flat_map(|block| &block.links)
    }
}

impl<'a> Check<'a> {
    fn fault(&mut self, field: Field, message: impl std::fmt::Display) {
        self.outcome.faults.push(Fault::new(
            format_args!("line {}", field.blocks[0].line),
            format_args!("{} {message}", field.name),
        ));
    }

    fn filled(&mut self, parent: Field<'a>, name: &'static str) -> Option<Field<'a>> {
        self.outcome.checked.push(name);
        match parent.child(name) {
            None => self.fault(parent, format_args!("has no `{name}`")),
            Some(field) if field.lines().next().is_none() => self.fault(field, "is empty"),
            filled => return filled,
        }
        None
    }

    fn work_type(&mut self, task: Field<'a>) {
        let Some(field) = self.filled(task, "Work Type") else { return };
        self.outcome.work_type = WorkType::parse(field.first_word());
        let is_code = |path: &&PathBuf| {
            !path
                .extension()
                .is_some_and(|kind| listed(DOCUMENT_KINDS, &kind.to_string_lossy().to_lowercase()))
        };
        let code: Vec<_> =
            self.project.changed.iter().filter(is_code).map(|path| path.display()).collect();
        match self.outcome.work_type {
            None => self.fault(field, "must be code, deploy, docs or prototype"),
            Some(WorkType::Docs) if !code.is_empty() => self
                .fault(field, format_args!("is docs, but code has changed: {}", first_few(code))),
            Some(kind) => self.outcome.is_applicable = kind.is_gated(),
        }
    }

    fn resolve(&self, link: &str) -> Option<PathBuf> {
        let file = markdown::linked_file(link)?;
        let from =
            if file.starts_with('/') { self.project.root } else { self.project.backlog_folder };
        Some(paths::real(&from.join(file.trim_start_matches('/'))))
    }

    fn existing(&self, link: &str) -> Result<PathBuf, &'static str> {
        match self.resolve(link) {
            None => Err("is not a file of the project"),
            Some(path) if !path.starts_with(self.project.root) => Err("lies outside the project"),
            Some(path) if !path.is_file() => Err("does not exist"),
            Some(path) => Ok(path),
        }
    }

    fn related(&mut self, task: Field<'a>, name: &'static str) -> Vec<PathBuf> {
        let Some(field) = self.filled(task, name) else { return Vec::new() };
        let excuse = field
            .lines()
            .next()
            .and_then(|line| line.split_at_checked(3))
            .filter(|(start, _)| start.eq_ignore_ascii_case("N/A"));
        if field.links().next().is_none()
            && !excuse.is_some_and(|(_, reason)| reason.contains(char::is_alphanumeric))
        {
            self.fault(field, "must link to files, or say `N/A - <reason>`");
        }
        let resolved = |link: &String| {
            self.existing(link)
                .map_err(|why| self.fault(field, format_args!("links to {link}, which {why}")))
                .ok()
        };
        field.links().filter_map(resolved).collect()
    }

    fn passed(&mut self, receipt: Field<'a>) {
        if let Some(status) = self
            .filled(receipt, "Status")
            .filter(|status| !status.first_word().eq_ignore_ascii_case("PASS"))
        {
            self.fault(status, format_args!("of the {} must be PASS", receipt.name));
        }
    }

    fn context(&mut self, task: Field<'a>, references: &[PathBuf]) {
        let Some(receipt) = self.filled(task, "Context Receipt") else { return };
        self.passed(receipt);
        if let Some(field) = self.filled(receipt, "Required References Read") {
            let named =
                field.blocks.iter().flat_map(|block| block.links.iter().chain(&block.code_spans));
            let read: Vec<PathBuf> = named
                .flat_map(|name| [self.resolve(name), self.resolve(&format!("/{name}"))])
                .flatten()
                .collect();
            for unread in references.iter().filter(|reference| !read.contains(reference)) {
                self.fault(
                    field,
                    format_args!(
                        "does not name {}",
                        unread.strip_prefix(self.project.root).unwrap_or(unread).display()
                    ),
                );
            }
        }
        self.filled(receipt, "Constraints");
        let is_settled =
            |line: &str| markdown::says_none(line) || line.to_lowercase().starts_with("resolved");
        if let Some(conflicts) =
            self.filled(receipt, "Conflicts").filter(|field| !field.lines().all(is_settled))
        {
            self.fault(conflicts, "must be `None`, or each `Resolved - <how>`");
        }
    }

    fn verification(&mut self, task: Field<'a>) {
        let Some(receipt) = self.filled(task, "Verification Receipt") else { return };
        self.passed(receipt);
        if let Some(field) = self.filled(receipt, "Commands and Results") {
            for line in field.lines().filter(|line| !has_passed(line)) {
                self.fault(
                    field,
                    format_args!(
                        "needs the form `COMMAND - PASS` in each line, not: {}",
                        one_line(line, 120)
                    ),
                );
            }
        }
        self.filled(receipt, "Unrun Checks");
        let is_report = |link: &String| {
            self.existing(link)
                .is_ok_and(|path| path.iter().any(|folder| folder == "05_QA_Validation"))
        };
        let is_evidence = |link: &String| is_report(link) || self.is_own_pull_request(link);
        let has_evidence =
            receipt.child("Detailed Evidence").is_some_and(|field| field.links().any(is_evidence));
        if let Some(field) = self.filled(receipt, "Detailed Evidence").filter(|_| !has_evidence) {
            self.fault(field, "must link to a file under 05_QA_Validation/, or to a pull request of this repository");
        }
    }

    fn is_own_pull_request(&self, link: &str) -> bool {
        let pull =
            link.strip_prefix("https://github.com/").and_then(|rest| rest.split_once("/pull/"));
        pull.is_some_and(|(repository, number)| {
            let is_own = |remote: &String| {
                let path = remote
                    .rsplit_once("github.com")
                    .map(|(_, path)| path.trim_matches([':', '/']).trim_end_matches(".git"));
                path.is_some_and(|path| path.eq_ignore_ascii_case(repository))
            };
            number.starts_with(|c: char| c.is_ascii_digit())
                && self.project.remotes.iter().any(is_own)
        })
    }
}

/// A result is a part of its own, between separators. A word within a sentence is none.
fn has_passed(line: &str) -> bool {
    let separated = [" - ", " — ", " – ", ": ", " -> ", " => ", " → ", " (", ", ", "; ", " | "]
        .iter()
        .fold(line.to_uppercase(), |line, separator| line.replace(separator, "\n"));
    let results: Vec<&str> =
        separated.lines().map(|part| part.trim_matches([' ', '.', ')'])).collect();
    results.iter().any(|part| listed("PASS PASSED", part))
        && !results.iter().any(|part| listed("FAIL FAILED", part))
}
