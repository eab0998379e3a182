//! Starting, closing and cancelling a feature.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::content::{Tree, key_of};
use super::folder::DISCOVERY;
use super::proposal::planned_tasks;
use super::{Coordinator, Fact, Feature, Features, Folder, Opening, TaskList, is_name, name_for};
use crate::base::files;
use crate::base::id::{FeatureName, ObjectId, SessionId};
use crate::base::text::one_line;
use crate::features::contract::State;
use crate::features::plan::{self, Plan};
use crate::hosts::Host;
use crate::world::Repo;

const DISCOVERY_TEMPLATE: &str = include_str!("../../templates/discovery.md");
const MAX_UNCOMMITTED: usize = 2000;

impl Features<'_> {
    /// Starting a feature that is open only joins it.
    pub fn start(
        &self,
        name: &str,
        description: &str,
        session: Option<(&str, &Host)>,
    ) -> Result<Feature> {
        ensure!(
            is_name(name),
            "a feature's name has lower-case letters, digits and single hyphens, such as `{}`",
            name_for(name)
        );
        let repo = self.world.repo.as_ref().context("this is not a git repository")?;
        let opening = Opening {
            description: one_line(description, 2000),
            root: repo.root.clone(),
            repository: Some(repo.common_dir.clone()),
            base: repo.head(),
            uncommitted: Tree::at(&repo.root)?
                .uncommitted()
                .take(MAX_UNCOMMITTED)
                .map(|path| key_of(&path))
                .collect(),
        };
        let (known, folder) = (self.find(name)?, Folder { root: &opening.root, name });
        let was_used = known.as_ref().map_or_else(
            || folder.path(super::folder::MANIFEST).exists(),
            |known| !known.is_open(),
        );
        ensure!(
            !was_used,
            "there has been a feature `{name}`, and its record stays; choose another name"
        );
        if known.is_none() && !folder.path(DISCOVERY).exists() {
            folder.write(DISCOVERY, &DISCOVERY_TEMPLATE.replace("{name}", name))?;
        }
        let mut facts: Vec<Fact> =
            known.is_none().then_some(Fact::Opened(opening)).into_iter().collect();
        if let Some((session, host)) = session {
            facts.push(Fact::Joined(Coordinator {
                session: SessionId::new(session),
                host: host.id.to_owned(),
            }));
            let reason = || {
                Fact::Degraded(format!("{}'s hooks do not say which agent makes a call", host.name))
            };
            facts.extend((!host.capabilities.read_only_role_enforcement).then(reason));
        }
        self.record(&FeatureName::new(name), facts)
    }

    /// Where a team's plain list of tasks is kept, in the form of a plan.
    pub(super) fn task_list(&self, name: &FeatureName) -> PathBuf {
        self.home(name).join("tasks.md")
    }

    /// A list of tasks gets the engine's retries and breaker. Whoever runs it has thereby approved it.
    pub fn start_task_list(&self, name: &FeatureName, trunk: &Repo, text: &str) -> Result<Feature> {
        let opening = Opening {
            description: "A list of tasks".to_owned(),
            root: trunk.root.clone(),
            repository: Some(trunk.common_dir.clone()),
            base: trunk.head(),
            uncommitted: Default::default(),
        };
        let known = self.find(name)?;
        ensure!(
            known.as_ref().is_none_or(|known| known.is_task_list()),
            "`{name}` is the name of a feature"
        );
        if let Some(known) = known.filter(|known| {
            known.cancelled.is_none()
                && files::read_text(&self.task_list(name), plan::MAX_BYTES)
                    .is_ok_and(|before| before == text)
        }) {
            return Ok(known);
        }
        let (plan, problems) = Plan::parse(text);
        let graph = match plan.graph(None, 0, problems) {
            Ok(graph) => graph,
            Err(problems) => bail!(
                "{}",
                problems
                    .iter()
                    .map(|problem| format!("line {}: {}", problem.line, problem.message))
                    .collect::<Vec<_>>()
                    .join("\n")
            ),
        };
        let mut tasks = planned_tasks(&plan, &graph, &[], &[], self.limits);
        tasks
            .iter_mut()
            .filter(|task| task.footprint.is_empty())
            .for_each(|task| task.footprint.push("**".to_owned()));
        files::replace(&self.task_list(name), text.as_bytes(), None)?;
        self.record(name, vec![Fact::Listed(TaskList { opening, tasks })])
    }

    /// Records the commit that holds the reviewed change, once there is one.
    pub fn note_landing(&self, feature: Feature) -> Result<Feature> {
        if feature.release.landed.is_some() || feature.state() != State::Complete {
            return Ok(feature);
        }
        match self.landing(&feature)? {
            Some(commit) => self.record(&feature.name, vec![Fact::Landed(commit)]),
            None => Ok(feature),
        }
    }

    pub fn landing(&self, feature: &Feature) -> Result<Option<ObjectId>> {
        if feature.release.landed.is_some() || feature.state() != State::Complete {
            return Ok(feature.release.landed.clone());
        }
        let is_complete = self.release_objection(feature)?.is_none();
        self.with_files(feature, |share, tree| {
            Ok(tree.repo.head().filter(|_| is_complete && share.is_in_head(tree)))
        })
    }

    pub fn close(&self, feature: Feature) -> Result<Feature> {
        let feature = self.note_landing(feature)?;
        if !feature.is_open() {
            return Ok(feature);
        }
        let is_finished = feature.release.landed.is_some()
            || (!self.limits.commit_requires_review && feature.are_tasks_done());
        ensure!(
            is_finished,
            "`{0}` has no reviewed commit yet. {1}\nTo drop it instead: harness feature cancel {0}",
            feature.name,
            self.next_move(&feature)?
        );
        self.record(&feature.name, vec![Fact::Closed])
    }

    /// This also works on a journal that cannot be read, which is the way out of one.
    pub fn cancel(&self, name: &str, reason: &str) -> Result<()> {
        match self.get(name) {
            Ok(feature) if !feature.is_open() => Ok(()),
            Ok(feature) => {
                self.record(&feature.name, vec![Fact::Cancelled(one_line(reason, 600))]).map(drop)
            }
            Err(error) if is_name(name) => {
                fs_err::remove_file(self.open_marks().join(name)).map_err(|_| error)
            }
            Err(error) => Err(error),
        }
    }
}
