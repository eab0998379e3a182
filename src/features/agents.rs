//! An agent's life in a feature: it is tied to its dispatch, briefed, and at its end held against
//! git.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::content::{Tree, digests, path_of};
use super::feature_files::FeatureFiles;
use super::glance::Glance;
use super::strays::StartingPoint;
use super::{
    Agent, Class, Dispatch, Ending, Fact, Feature, Features, INTEGRATION, Job, Outcome, Reviewed,
    Task,
};
use crate::base::diagnostics::Logged;
use crate::base::id::{FeatureName, ObjectId};
use crate::base::record::Record;
use crate::base::text::{one_line, sha256_hex};
use crate::base::{files, time};
use crate::hosts::event::Actor;
use crate::world::Repo;

/// The extensions of the files that are kept for an agent while it runs.
const STARTING_POINT: &str = "before";
const READS: &str = "reads";
const MAX_READS_BYTES: u64 = 16 << 20;

const BRIEF_COMES_LATER: &str =
    "harness: your brief comes with your first tool call. Read a file before you write one.";

impl Agent {
    /// The checkout in which it works.
    pub fn checkout<'a>(&'a self, feature: &'a Feature) -> &'a Path {
        self.worktree.as_deref().unwrap_or(&feature.opening.root)
    }

    /// The commit against which its work is a change.
    pub(super) fn base(&self, feature: &Feature, tree: &Tree) -> Option<ObjectId> {
        if self.worktree.is_some()
            && let Some(trunk) = Repo::at(&feature.opening.root).and_then(|repo| repo.head())
        {
            return tree
                .repo
                .git(["merge-base", "HEAD", &trunk])
                .line()
                .logged()
                .map(ObjectId::new);
        }
        feature.opening.base.clone()
    }
}

impl Feature {
    /// The dispatches that could have started this subagent, and that have this key if one is
    /// given.
    pub(super) fn dispatches_for(
        &self,
        actor: &Actor,
        key: Option<&str>,
    ) -> impl Iterator<Item = &Dispatch> {
        let is_new = actor.agent.as_ref().is_some_and(|id| !self.run.used.contains(id));
        let agent_type = actor.agent_type.as_deref().unwrap_or_default();
        self.run.waiting.iter().filter(move |dispatch| {
            is_new
                && dispatch.session == actor.session
                && key.is_none_or(|key| dispatch.key == key)
                && (dispatch.agent_type.is_empty()
                    || dispatch.agent_type.eq_ignore_ascii_case(agent_type))
        })
    }
}

/// An agent's start.
impl Features<'_> {
    /// Gives a subagent the job of the dispatch that started it, and gives its brief.
    ///
    /// `key` is what the host's files say. Without it, a choice between dispatches is put off while
    /// that `can_wait`.
    pub fn enlist(
        &self,
        actor: &Actor,
        key: Option<&str>,
        can_wait: bool,
    ) -> Result<Option<String>> {
        let Some(id) = &actor.agent else {
            return Ok(None);
        };
        let open = self.open()?;
        if open.iter().any(|feature| feature.run.used.contains(id)) {
            return Ok(None);
        }
        let mut candidates = Vec::new();
        for feature in &open {
            candidates
                .extend(feature.dispatches_for(actor, key).map(|dispatch| (feature, dispatch)));
        }
        let Some((feature, oldest)) = candidates.iter().min_by_key(|(_, dispatch)| dispatch.time)
        else {
            return Ok(None);
        };
        // A dispatch that passed the hook may still have been declined, and then this is some other
        // agent.
        let is_obvious = candidates.len() == 1
            && !oldest.agent_type.is_empty()
            && time::age(oldest.time) < time::MINUTE;
        if can_wait && key.is_none() && !is_obvious {
            return Ok(Some(BRIEF_COMES_LATER.to_owned()));
        }

        let mut started = None;
        let feature = self.update(&feature.name, |feature| {
            let dispatch = feature.dispatches_for(actor, key).next();
            started = dispatch.and_then(|dispatch| self.agent_for(feature, dispatch, id));
            Ok(started.iter().cloned().map(Fact::Started).collect())
        })?;
        let Some(agent) = started else { return Ok(None) };
        let glance = Glance::at(agent.checkout(&feature));
        let brief = self.prepare_at(&feature, &agent, &glance);
        // It is told to end at once, which must not pass for an attempt that changed nothing.
        if let Err(error) = &brief
            && glance.is_git_at_fault()
        {
            let outcome = glance.unchecked(&format!("its start could not be noted: {error:#}"));
            self.end(&feature, &agent, &glance, 0, outcome).logged();
        }
        brief.map(Some)
    }

    /// `None` if another agent has taken its turn since the dispatch passed the gate.
    fn agent_for(&self, feature: &Feature, dispatch: &Dispatch, id: &str) -> Option<Agent> {
        let job = Job { role: dispatch.role, task: dispatch.task.clone() };
        if self.limits.gates_block && feature.out_of_turn(&job).is_some() {
            return None;
        }
        Some(Agent {
            id: id.to_owned(),
            role: job.role,
            task: job.task,
            session: Some(dispatch.session.clone()),
            worktree: None,
            time: time::now(),
        })
    }

    /// Notes how things stand for an agent that has just started, and gives its brief.
    pub fn prepare(&self, feature: &Feature, agent: &Agent) -> Result<String> {
        self.prepare_at(feature, agent, &Glance::at(agent.checkout(feature)))
    }

    fn prepare_at(&self, feature: &Feature, agent: &Agent, glance: &Glance) -> Result<String> {
        let feature = &self.beside_others(feature, agent, glance);
        let tree = glance.tree()?;
        let to_review = if agent.role.inspects() {
            self.content_for(feature, agent, tree)?
        } else {
            Reviewed::default()
        };
        let starting_point = StartingPoint::of(feature, tree, to_review.files.clone())?;
        starting_point.save(&self.agent_file(&feature.name, &agent.id, STARTING_POINT))?;
        let mut brief = self.brief(feature, agent, &to_review, agent.base(feature, tree))?;
        self.tell_of_checks(&mut brief, feature, agent);
        if agent.role.inspects() {
            self.show_change(&mut brief, feature, agent, tree, &to_review)?;
        }
        Ok(brief)
    }

    /// The feature with what others have done in its checkout. A worker has a checkout to itself.
    pub(super) fn beside_others(
        &self,
        feature: &Feature,
        agent: &Agent,
        glance: &Glance,
    ) -> Feature {
        match glance.tree() {
            Ok(tree) if agent.session.is_some() => self.note_others_work_in(feature, tree),
            _ => feature.clone(),
        }
    }

    /// The content of an agent's task, or of the whole change.
    pub(super) fn content_for(
        &self,
        feature: &Feature,
        agent: &Agent,
        tree: &Tree,
    ) -> Result<Reviewed> {
        if agent.task.as_deref() == Some(INTEGRATION) {
            return self.whole_change_in(feature, tree);
        }
        // All that a worktree of its own holds will land, so all of it is reviewed.
        if agent.worktree.is_some() {
            let head = tree.repo.head();
            let committed =
                tree.committed(agent.base(feature, tree).as_deref(), head.as_deref())?;
            let files = digests(&tree.repo.root, tree.uncommitted().chain(committed))?;
            return Ok(Reviewed { files, head, ..Reviewed::default() });
        }
        let mut content = FeatureFiles { feature, open: &[] }.content(tree)?;
        let task = feature.task_of(agent);
        content.files.retain(|key, _| task.is_some_and(|task| task.covers(&path_of(key))));
        Ok(content)
    }
}

/// What is kept about an agent while it runs.
impl Features<'_> {
    fn agent_file(&self, feature: &FeatureName, agent: &str, extension: &str) -> PathBuf {
        self.home(feature).join("agents").join(&sha256_hex(agent)[..24]).with_extension(extension)
    }

    /// How things stood when the agent started.
    pub(super) fn starting_point(&self, feature: &Feature, agent: &Agent) -> Result<StartingPoint> {
        let file = self.agent_file(&feature.name, &agent.id, STARTING_POINT);
        let mut start = StartingPoint::load(&file)?.context("its start was not recorded")?;
        if agent.worktree.is_none() {
            start.subject.retain(|key, _| !feature.is_apart(&path_of(key)));
        }
        Ok(start)
    }

    /// Notes files that the hook has seen an agent read.
    pub fn note_reads(&self, feature: &FeatureName, agent: &str, paths: &[String]) -> Result<()> {
        let lines: String = paths.iter().map(|path| one_line(path, 1000) + "\n").collect();
        let path = self.agent_file(feature, agent, READS);
        let mut file = files::open_private(&path, File::options().create(true).append(true))?;
        Ok(file.write_all(lines.as_bytes())?)
    }

    /// Notes that an agent never got its brief, and so was shown nothing.
    pub fn forget_reads(&self, feature: &FeatureName, agent: &str) -> Result<()> {
        files::remove(self.agent_file(feature, agent, READS))?;
        Ok(())
    }

    /// The files that the hook has seen an agent read.
    pub(super) fn reads_of(&self, feature: &Feature, agent: &Agent) -> Result<Vec<String>> {
        let path = self.agent_file(&feature.name, &agent.id, READS);
        let text = files::if_present(files::read_text(&path, MAX_READS_BYTES))?;
        Ok(text.unwrap_or_default().lines().map(str::to_owned).collect())
    }

    /// Where the diff of an attempt that failed its review is kept for the next.
    pub(super) fn failed_diff(&self, feature: &Feature, task: &Task, attempt: u32) -> PathBuf {
        self.home(&feature.name).join(format!("diffs/{}.{attempt}.diff", task.id))
    }
}

/// An agent's end.
impl Features<'_> {
    /// Ends an agent that will give no result. Its later writes are refused.
    pub fn give_up(
        &self,
        feature: &Feature,
        agent: &Agent,
        tokens: u64,
        class: Class,
        detail: &str,
    ) -> Result<Feature> {
        let glance = Glance::at(agent.checkout(feature));
        let feature = self.beside_others(feature, agent, &glance);
        self.end(&feature, agent, &glance, tokens, Outcome::failed(class, detail))
    }

    /// As `give_up`, where that counts against no retry.
    pub fn interrupt(
        &self,
        feature: &Feature,
        agent: &Agent,
        tokens: u64,
        detail: &str,
    ) -> Result<Feature> {
        let glance = Glance::at(agent.checkout(feature));
        self.end(feature, agent, &glance, tokens, Outcome::Interrupted(one_line(detail, 600)))
    }

    /// Records an agent's outcome, with whatever it wrote outside its footprint.
    pub(super) fn end(
        &self,
        feature: &Feature,
        agent: &Agent,
        glance: &Glance,
        tokens: u64,
        mut outcome: Outcome,
    ) -> Result<Feature> {
        let mut facts = Vec::new();
        match self.unseen_writes(feature, agent, glance) {
            Ok(found) => facts.extend(found),
            Err(error) if outcome.is_success() => {
                outcome = glance.unchecked(&format!("its writes could not be checked: {error:#}"));
            }
            Err(error) => crate::base::diagnostics::log(error),
        }
        if let Outcome::Changed(files, _) = &outcome
            && !feature.is_task_list()
        {
            facts.extend(
                feature.further_inspectors_for(files.keys()).into_iter().map(Fact::CalledFor),
            );
        }
        // An agent may quote a secret, and the record is committed.
        let masker = self.masker();
        for text in outcome.agents_words() {
            *text = masker.mask_for_record(text);
        }
        facts.push(Fact::Ended(Box::new(Ending { agent: agent.clone(), tokens, outcome })));
        let ended = self.record(&feature.name, facts)?;
        for extension in [STARTING_POINT, READS] {
            let path = self.agent_file(&feature.name, &agent.id, extension);
            files::remove(path).logged();
        }
        Ok(ended)
    }

    fn unseen_writes(
        &self,
        feature: &Feature,
        agent: &Agent,
        glance: &Glance,
    ) -> Result<Vec<Fact>> {
        let tree = glance.tree()?;
        let start = self.starting_point(feature, agent)?;
        let mut facts =
            Vec::from_iter(self.strays(feature, agent, tree, &start)?.map(Fact::Strayed));
        let lapsed = start.lapsed_claims(feature, agent, tree)?;
        if !lapsed.is_empty() {
            facts.push(Fact::TakenBack(lapsed));
        }
        Ok(facts)
    }
}
