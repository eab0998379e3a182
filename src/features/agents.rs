//! An agent's life in a feature: it is tied to its dispatch, briefed, and at its end held against git.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::content::{Tree, differing, digests, key_of, path_of};
use super::feature_files::FeatureFiles;
use super::folder::{CONTEXT_PACK, DISCOVERY};
use super::strays::StartingPoint;
use super::{
    Agent, Class, Dispatch, Ending, Fact, Feature, Features, INTEGRATION, Job, Outcome, Reading,
    Reviewed, tokens::tokens_over, verdict,
};
use crate::base::id::{FeatureName, ObjectId};
use crate::features::contract::Role;
use crate::hosts::event::Actor;

use crate::base::masking::masked;
use crate::base::record::Record;
use crate::base::text::{first_few, one_line, sha256_hex};
use crate::base::{files, markdown, time};
use crate::world::{Repo, paths};

/// How an agent ended.
pub struct Report<'a> {
    pub message: &'a str,
    pub tokens: u64,
    /// Whether it can still be sent back to mend its result.
    pub may_return: bool,
}

impl Agent {
    pub fn checkout<'a>(&'a self, feature: &'a Feature) -> &'a Path {
        self.worktree.as_deref().unwrap_or(&feature.opening.root)
    }

    /// `None` for a drafter, and for an inspector of the whole change.
    pub fn planned_task<'f>(&self, feature: &'f Feature) -> Option<&'f super::Task> {
        feature.task(self.task.as_ref()?)
    }

    /// The commit against which its work is a change.
    pub(super) fn base(&self, feature: &Feature, tree: &Tree) -> Option<ObjectId> {
        let trunk = self.worktree.as_ref().and_then(|_| Repo::at(&feature.opening.root)?.head());
        trunk.map_or(feature.opening.base.clone(), |trunk| {
            tree.repo.git(["merge-base", "HEAD", &trunk]).line().ok().map(ObjectId::new)
        })
    }
}

impl Feature {
    /// The dispatches that could have started this subagent.
    pub(super) fn dispatches_for<'f>(
        &'f self,
        actor: &'f Actor,
    ) -> impl Iterator<Item = &'f Dispatch> {
        let is_new = actor.agent.as_ref().is_some_and(|id| !self.run.used.contains(id));
        let fits = move |dispatch: &&Dispatch| {
            dispatch.agent_type.is_empty()
                || actor
                    .agent_type
                    .as_ref()
                    .is_some_and(|given| given.eq_ignore_ascii_case(&dispatch.agent_type))
        };
        self.run
            .waiting
            .iter()
            .filter(move |dispatch| is_new && dispatch.session == actor.session)
            .filter(fits)
    }
}

impl Features<'_> {
    /// Gives a subagent the job of the dispatch that started it, and gives its brief.
    ///
    /// `key` is what the host's files say. Without it, a choice between dispatches is put off while that `can_wait`.
    pub fn enlist(
        &self,
        actor: &Actor,
        key: Option<&str>,
        can_wait: bool,
    ) -> Result<Option<String>> {
        let open = self.open()?;
        let Some(id) = actor
            .agent
            .as_ref()
            .filter(|id| open.iter().all(|feature| !feature.run.used.contains(*id)))
        else {
            return Ok(None);
        };
        let is_its_own = |dispatch: &&Dispatch| key.is_none_or(|key| dispatch.key == key);
        let candidates: Vec<(&Feature, &Dispatch)> = open
            .iter()
            .flat_map(|feature| {
                feature
                    .dispatches_for(actor)
                    .filter(is_its_own)
                    .map(move |dispatch| (feature, dispatch))
            })
            .collect();
        let Some((feature, oldest)) = candidates.iter().min_by_key(|(_, dispatch)| dispatch.time)
        else {
            return Ok(None);
        };
        // A dispatch that passed the hook may still have been declined, and then this is some other agent.
        let is_certain = key.is_some()
            || (candidates.len() == 1
                && !oldest.agent_type.is_empty()
                && time::age(oldest.time) < time::MINUTE);
        if can_wait && !is_certain {
            return Ok(Some(
                "harness: your brief comes with your first tool call. Read a file before you write one.".to_owned(),
            ));
        }
        let mut started = None;
        let feature = self.update(&feature.name, |feature| {
            // Another agent may have started since the dispatch passed the gate.
            let is_in_turn = |dispatch: &&Dispatch| {
                !self.limits.gates_block
                    || feature
                        .out_of_turn(&Job { role: dispatch.role, task: dispatch.task.clone() })
                        .is_none()
            };
            started =
                feature.dispatches_for(actor).find(is_its_own).filter(is_in_turn).map(|dispatch| {
                    Agent {
                        id: id.clone(),
                        role: dispatch.role,
                        task: dispatch.task.clone(),
                        session: Some(actor.session.clone()),
                        worktree: None,
                        time: time::now(),
                    }
                });
            Ok(started.iter().cloned().map(Fact::Started).collect())
        })?;
        started.map(|agent| self.prepare(&feature, &agent)).transpose()
    }

    /// Notes how things stand for an agent that has just started, and gives its brief.
    pub fn prepare(&self, feature: &Feature, agent: &Agent) -> Result<String> {
        let tree = Tree::at(agent.checkout(feature))?;
        let subject = if agent.role.inspects() {
            self.subject(feature, agent, &tree)?
        } else {
            Reviewed::default()
        };
        StartingPoint::of(feature, &tree, subject.files.clone())?
            .save(&self.own_file(feature, &agent.id, "before"))?;
        self.brief(feature, agent, &subject, agent.base(feature, &tree))
    }

    fn own_file(&self, feature: &Feature, agent: &str, kind: &str) -> PathBuf {
        self.home(&feature.name).join("agents").join(&sha256_hex(agent)[..24]).with_extension(kind)
    }

    pub(super) fn failed_diff(&self, feature: &Feature, task: &str, attempt: u32) -> PathBuf {
        self.home(&feature.name).join(format!("diffs/{task}.{attempt}.diff"))
    }

    /// The content of an agent's task, or of the whole change.
    fn subject(&self, feature: &Feature, agent: &Agent, tree: &Tree) -> Result<Reviewed> {
        if agent.task.as_deref() == Some(INTEGRATION) {
            return self.whole_change(feature);
        }
        // All that a worktree of its own holds will land, so all of it is reviewed.
        if agent.worktree.is_some() {
            let head = tree.repo.head();
            let committed =
                tree.committed(agent.base(feature, tree).as_deref(), head.as_deref())?;
            return Ok(Reviewed {
                files: digests(&tree.repo.root, tree.uncommitted().chain(committed))?,
                head,
                ..Reviewed::default()
            });
        }
        let mut content = FeatureFiles { feature, open: &[] }.content(tree)?;
        let task = agent.planned_task(feature);
        content.files.retain(|key, _| task.is_some_and(|task| task.covers(&path_of(key))));
        Ok(content)
    }

    pub fn note_reads(&self, feature: &FeatureName, agent: &str, paths: &[String]) -> Result<()> {
        let path = self.own_file(&Feature::named(feature), agent, "reads");
        let lines: String =
            paths.iter().map(|path| format!("{}\n", one_line(path, 1000))).collect();
        Ok(files::open_private(&path, File::options().create(true).append(true))?
            .write_all(lines.as_bytes())?)
    }

    /// Discovery, and the files of the project that it links to.
    pub(super) fn required_reading(&self, feature: &Feature) -> BTreeSet<String> {
        let folder = feature.folder();
        let from = |link: String| {
            [folder.path(""), folder.root.to_owned()]
                .map(|start| paths::real(&start.join(link.trim_start_matches('/'))))
        };
        let linked: Vec<PathBuf> = self
            .discovery(feature)
            .0
            .links()
            .filter_map(|link| from(link).into_iter().find(|path| path.is_file()))
            .collect();
        linked
            .iter()
            .filter_map(|path| path.strip_prefix(folder.root).ok())
            .map(key_of)
            .chain([folder.shown(DISCOVERY)])
            .collect()
    }

    /// Records an agent's result, or gives the reason for which it is sent back.
    pub fn finish(
        &self,
        feature: &Feature,
        agent: &Agent,
        report: &Report,
    ) -> Result<Option<String>> {
        // Trouble with the checkout must not be a way to be rid of a fail.
        let despite = |error: anyhow::Error| match verdict::parse(report.message, "", 0)
            .ok()
            .filter(|verdict| agent.role.inspects() && verdict.failure.is_some())
        {
            Some(verdict) => Outcome::Reviewed(verdict, Reviewed::default()),
            None => Outcome::Failed(
                Class::Transient,
                one_line(&format!("its result could not be checked: {error:#}"), 600),
            ),
        };
        let outcome =
            match self.outcome(feature, agent, report).unwrap_or_else(|error| Ok(despite(error))) {
                Err(reason) if report.may_return => {
                    return Ok(Some(format!(
                        "harness: your result was not recorded, because {reason}"
                    )));
                }
                outcome => outcome.unwrap_or_else(|reason| {
                    Outcome::Failed(Class::Protocol, one_line(&reason, 600))
                }),
            };
        self.end(feature, Ending { agent: agent.clone(), tokens: report.tokens, outcome })
            .map(|_| None)
    }

    fn before(&self, feature: &Feature, agent: &Agent) -> Result<StartingPoint> {
        StartingPoint::load(&self.own_file(feature, &agent.id, "before"))?
            .context("its start was not recorded")
    }

    /// The inner error says what is wrong with the form of its result.
    fn outcome(
        &self,
        feature: &Feature,
        agent: &Agent,
        report: &Report,
    ) -> Result<Result<Outcome, String>> {
        let tree = || Tree::at(agent.checkout(feature));
        Ok(match verdict::blocker(report.message) {
            Some((class, detail)) => Ok(Outcome::Failed(class, detail)),
            None if report.message.trim().is_empty() => {
                Ok(Outcome::Failed(Class::Transient, "it ended without a result".to_owned()))
            }
            None if agent.role == Role::ContextReader => self.context(feature, agent, report)?,
            None if agent.role.inspects() => self.review(
                feature,
                agent,
                &tree()?,
                &self.before(feature, agent)?,
                report.message,
            )?,
            None if agent.role.implements() => Ok(Outcome::Changed(
                self.subject(feature, agent, &tree()?)?.files,
                one_line(report.message, 1000),
            )),
            None => Ok(Outcome::Drafted),
        })
    }

    /// Ends an agent that will give no result. Its later writes are refused.
    pub fn give_up(
        &self,
        feature: &Feature,
        agent: &Agent,
        tokens: u64,
        class: Class,
        detail: &str,
    ) -> Result<Feature> {
        self.end(
            feature,
            Ending {
                agent: agent.clone(),
                tokens,
                outcome: Outcome::Failed(class, one_line(detail, 600)),
            },
        )
    }

    /// The same, where that counts against no retry.
    pub fn interrupt(
        &self,
        feature: &Feature,
        agent: &Agent,
        tokens: u64,
        detail: &str,
    ) -> Result<Feature> {
        self.end(
            feature,
            Ending {
                agent: agent.clone(),
                tokens,
                outcome: Outcome::Interrupted(one_line(detail, 600)),
            },
        )
    }

    fn end(&self, feature: &Feature, mut ending: Ending) -> Result<Feature> {
        let agent = ending.agent.clone();
        let strayed = match self
            .before(feature, &agent)
            .and_then(|before| self.strays(feature, &agent, &before))
        {
            Ok(strayed) => strayed,
            Err(error) => {
                if ending.outcome.is_success() {
                    let detail = format!("its writes could not be checked: {error:#}");
                    ending.outcome = Outcome::Failed(Class::Transient, one_line(&detail, 600));
                }
                None
            }
        };
        let ended = self.record(
            &feature.name,
            strayed.map(Fact::Strayed).into_iter().chain([Fact::Ended(Box::new(ending))]).collect(),
        )?;
        ["before", "reads"]
            .iter()
            .for_each(|kind| _ = std::fs::remove_file(self.own_file(feature, &agent.id, kind)));
        Ok(ended)
    }

    fn context(
        &self,
        feature: &Feature,
        agent: &Agent,
        report: &Report,
    ) -> Result<Result<Outcome, String>> {
        if let Some(tokens) = tokens_over(report.message, self.limits.max_context_pack) {
            return Ok(Err(format!(
                "the context pack takes {tokens} tokens and may take {}. Send a shorter one.",
                self.limits.max_context_pack
            )));
        }
        let seen = files::if_present(files::read_text(
            &self.own_file(feature, &agent.id, "reads"),
            16 << 20,
        ))?;
        let read: BTreeSet<String> = seen.unwrap_or_default().lines().map(str::to_owned).collect();
        let unread: Vec<String> =
            self.required_reading(feature).difference(&read).cloned().collect();
        if !unread.is_empty() && report.may_return {
            return Ok(Err(format!(
                "you have not read {}. Read it, and send the whole context pack again.",
                first_few(unread)
            )));
        }
        let blocks = markdown::blocks(report.message);
        let conflicts = markdown::sections(&blocks)
            .filter(|(heading, _)| heading.text.to_lowercase().starts_with("conflict"))
            .flat_map(|(_, body)| body);
        let conflicts = conflicts
            .filter(|block| !markdown::says_none(&block.text))
            .map(|block| format!("a conflict: {}", one_line(&block.text, 300)));
        let blockers = unread
            .iter()
            .map(|file| format!("{file} was not read"))
            .chain(conflicts)
            .take(10)
            .collect();
        let pack = format!("{}\n", masked(report.message.trim()));
        feature.folder().write(CONTEXT_PACK, &pack)?;
        Ok(Ok(Outcome::Context(Reading {
            pack_sha256: sha256_hex(pack),
            read: read.into_iter().take(500).collect(),
            blockers,
        })))
    }

    fn review(
        &self,
        feature: &Feature,
        agent: &Agent,
        tree: &Tree,
        before: &StartingPoint,
        message: &str,
    ) -> Result<Result<Outcome, String>> {
        let verdict = match verdict::parse(
            message,
            &tree.repo.root.to_string_lossy(),
            self.limits.max_findings,
        ) {
            Ok(verdict) => verdict,
            Err(reason) => {
                return Ok(Err(format!("{reason}. End with one JSON object: {}", verdict::FORM)));
            }
        };
        let subject = self.subject(feature, agent, tree)?;
        let changed = differing(&before.subject, &subject.files);
        // A fail stands all the same, or changing a file would be a way to be rid of one.
        if !changed.is_empty() && verdict.failure.is_none() {
            return Ok(Ok(Outcome::Failed(
                Class::Transient,
                format!("the review is void: {} changed while it ran", first_few(changed)),
            )));
        }
        let is_faulted = |task: &&super::Task| {
            agent.task.as_ref() == Some(&task.id)
                || verdict.errors().any(|finding| task.covers(finding.file.as_ref()))
        };
        for task in feature.tasks().iter().filter(|_| verdict.failure.is_some()).filter(is_faulted)
        {
            let paths: Vec<PathBuf> = subject
                .files
                .keys()
                .map(|key| path_of(key))
                .filter(|path| task.covers(path))
                .collect();
            let diff = tree
                .diff(agent.base(feature, tree).as_deref(), &paths, &self.world.home)
                .unwrap_or_else(|error| format!("No diff: {error:#}"));
            files::replace(
                &self.failed_diff(feature, &task.id, feature.progress(&task.id).attempts),
                masked(&diff).as_bytes(),
                None,
            )?;
        }
        Ok(Ok(Outcome::Reviewed(verdict, subject)))
    }
}
