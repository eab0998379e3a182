//! From an agent's last message to the outcome that is recorded.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::admissions::reported_failure;
use super::content::{Tree, differing, key_of, path_of};
use super::contract::Role;
use super::folder::{CONTEXT_PACK, DISCOVERY};
use super::glance::Glance;
use super::tokens::tokens_over;
use super::{Agent, Class, Feature, Features, Outcome, Reading, Reviewed, Verdict, verdict};
use crate::base::text::{first_few, one_line, sha256_hex};
use crate::base::{files, markdown};
use crate::world::paths;

const MAX_BLOCKERS: usize = 10;
const MAX_READS: usize = 500;

/// A report is what an agent's host says of its end.
pub struct Report<'a> {
    /// Its last message.
    pub message: &'a str,
    pub tokens: u64,
    /// Whether it can still be sent back to mend its result.
    pub may_return: bool,
}

/// A checked result is what became of an agent's last message.
enum Checked {
    Usable(Outcome),
    /// Its form is wrong, for this reason.
    Malformed(String),
    /// It is a pass that nothing bears out, for this reason.
    Unfounded(String),
}

impl Features<'_> {
    /// Records an agent's result, or gives the reason for which it is sent back.
    pub fn finish(
        &self,
        feature: &Feature,
        agent: &Agent,
        report: &Report,
    ) -> Result<Option<String>> {
        let glance = &Glance::at(agent.checkout(feature));
        let feature = &self.beside_others(feature, agent, glance);
        let outcome = match self.check_result(feature, agent, glance, report) {
            Ok(Checked::Usable(outcome)) => outcome,
            Ok(Checked::Malformed(reason) | Checked::Unfounded(reason)) if report.may_return => {
                return Ok(Some(format!(
                    "harness: your result was not recorded, because {reason}"
                )));
            }
            Ok(Checked::Malformed(reason)) => Outcome::failed(Class::Protocol, &reason),
            Ok(Checked::Unfounded(reason)) => {
                Outcome::failed(Class::Transient, &format!("a pass is void, because {reason}"))
            }
            Err(error) => outcome_despite(&error, agent, glance, report),
        };
        self.note_wanted(feature, agent, report.message)?;
        let ended = self.end(feature, agent, glance, report.tokens, outcome)?;
        // A team's lead does both once the task has landed.
        if agent.session.is_some() {
            let whole_change = |feature: &Feature| self.whole_change_in(feature, glance.tree()?);
            self.prepare_release(self.carry_review_over_to(ended, &whole_change)?)?;
        }
        Ok(None)
    }

    fn check_result(
        &self,
        feature: &Feature,
        agent: &Agent,
        glance: &Glance,
        report: &Report,
    ) -> Result<Checked> {
        let message = report.message;
        let outcome = if let Some((class, detail)) = verdict::blocker(message) {
            Outcome::Failed(class, detail)
        } else if message.trim().is_empty() {
            Outcome::failed(Class::Transient, "it ended without a result")
        } else if agent.role == Role::ContextReader {
            return self.check_context_pack(feature, agent, report);
        } else if agent.role.inspects() {
            return self.check_review(feature, agent, glance.tree()?, message);
        } else if agent.role.implements() {
            let content = self.content_for(feature, agent, glance.tree()?)?;
            if content.files.is_empty() {
                return Ok(Checked::Usable(empty_change(message)));
            }
            Outcome::Changed(content.files, super::risks::summary_of(message))
        } else {
            Outcome::Drafted
        };
        Ok(Checked::Usable(outcome))
    }

    /// What a context reader must read: discovery, and the files of the project that it links to.
    pub(super) fn required_reading(&self, feature: &Feature) -> BTreeSet<String> {
        let folder = feature.folder();
        let mut required = BTreeSet::from([folder.shown(DISCOVERY)]);
        for link in self.discovery(feature).document.links() {
            let targets = [folder.path(""), folder.root.to_owned()]
                .map(|start| paths::real(&start.join(link.trim_start_matches('/'))));
            if let Some(file) = targets.iter().find(|path| path.is_file())
                && let Ok(inside) = file.strip_prefix(folder.root)
            {
                required.insert(key_of(inside));
            }
        }
        required
    }

    fn check_context_pack(
        &self,
        feature: &Feature,
        agent: &Agent,
        report: &Report,
    ) -> Result<Checked> {
        let limit = self.limits.max_context_pack;
        if let Some(tokens) = tokens_over(report.message, limit) {
            return Ok(Checked::Malformed(format!(
                "the context pack takes {tokens} tokens and may take {limit}. Send a shorter one."
            )));
        }
        let read = BTreeSet::from_iter(self.reads_of(feature, agent)?);
        let required = self.required_reading(feature);
        let unread: Vec<&String> = required.difference(&read).collect();
        if !unread.is_empty() && report.may_return {
            return Ok(Checked::Malformed(format!(
                "you have not read {}. Read it, and send the whole context pack again.",
                first_few(unread)
            )));
        }
        let mut blockers: Vec<String> =
            unread.iter().map(|file| format!("{file} was not read")).collect();
        blockers.extend(conflicts_in(report.message));
        blockers.truncate(MAX_BLOCKERS);
        let pack = format!("{}\n", self.masker().mask_for_record(report.message.trim()));
        feature.folder().write(CONTEXT_PACK, &pack)?;
        Ok(Checked::Usable(Outcome::Context(Reading {
            pack_sha256: sha256_hex(pack),
            read: read.iter().take(MAX_READS).cloned().collect(),
            blockers,
        })))
    }

    fn check_review(
        &self,
        feature: &Feature,
        agent: &Agent,
        tree: &Tree,
        message: &str,
    ) -> Result<Checked> {
        let start = self.starting_point(feature, agent)?;
        let root = tree.repo.root.to_string_lossy();
        let verdict = match verdict::parse(message, &root, self.limits.max_findings) {
            Ok(verdict) => verdict,
            Err(reason) => {
                let advice = format!("{reason}. End with one JSON object: {}", verdict::FORM);
                return Ok(Checked::Malformed(advice));
            }
        };
        let content = self.content_for(feature, agent, tree)?;
        let changed = differing(&start.subject, &content.files);
        // A fail stands even if files have changed, or changing one would be a way to be rid of it.
        if verdict.failure.is_some() {
            self.keep_failed_diffs(feature, agent, tree, &verdict, &content)?;
        } else if !changed.is_empty() {
            let detail = format!("the review is void: {} changed while it ran", first_few(changed));
            return Ok(Checked::Usable(Outcome::Failed(Class::Transient, detail)));
        } else if let Some(words) = reported_failure(&verdict::prose_of(message), &verdict.checks) {
            return Ok(Checked::Unfounded(format!(
                "it reports a failure: \"{words}\". What fails is a finding of severity `error`."
            )));
        } else if let unseen @ [_, ..] = &self.unseen(feature, agent, tree, &content)?[..] {
            return Ok(Checked::Unfounded(format!(
                "the review has not read {}. Read all of the change, and then give a verdict.",
                first_few(unseen)
            )));
        }
        Ok(Checked::Usable(Outcome::Reviewed(verdict, content)))
    }

    /// Keeps the diff of each task that the verdict faults, for the brief of its next attempt.
    fn keep_failed_diffs(
        &self,
        feature: &Feature,
        inspector: &Agent,
        tree: &Tree,
        verdict: &Verdict,
        content: &Reviewed,
    ) -> Result<()> {
        let base = inspector.base(feature, tree);
        for task in feature.tasks() {
            let is_faulted = inspector.task.as_ref() == Some(&task.id)
                || verdict.errors().any(|error| task.covers(error.file.as_ref()));
            if !is_faulted {
                continue;
            }
            let paths = content.files.keys().map(|key| path_of(key));
            let paths: Vec<PathBuf> = paths.filter(|path| task.covers(path)).collect();
            let diff = tree
                .diff(base.as_deref(), &paths, &self.world.home)
                .unwrap_or_else(|error| format!("No diff: {error:#}"));
            let file = self.failed_diff(feature, task, feature.progress(&task.id).attempts);
            files::replace(&file, self.masker().mask_for_record(&diff).as_bytes(), None)?;
        }
        Ok(())
    }
}

/// An implementer that has changed nothing is not done, whatever it says.
fn empty_change(message: &str) -> Outcome {
    let detail = format!("the attempt changed no file of its task, and ended with: {message}");
    Outcome::failed(Class::Mechanical, &detail)
}

/// The outcome of a result that could not be checked. Trouble with the checkout must not be a way
/// to be rid of a fail.
fn outcome_despite(
    error: &anyhow::Error,
    agent: &Agent,
    glance: &Glance,
    report: &Report,
) -> Outcome {
    if agent.role.inspects()
        && let Ok(verdict) = verdict::parse(report.message, "", 0)
        && verdict.failure.is_some()
    {
        return Outcome::Reviewed(verdict, Reviewed::default());
    }
    glance.unchecked(&format!("its result could not be checked: {error:#}"))
}

/// What a context pack lists under its heading for conflicts.
fn conflicts_in(pack: &str) -> Vec<String> {
    let blocks = markdown::blocks(pack);
    let mut conflicts = Vec::new();
    for (heading, body) in markdown::sections(&blocks) {
        if heading.text.to_lowercase().starts_with("conflict") {
            for block in body.iter().filter(|block| !markdown::says_none(&block.text)) {
                conflicts.push(format!("a conflict: {}", one_line(&block.text, 300)));
            }
        }
    }
    conflicts
}
