//! Features that are worked through unattended, one after another.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Ending, Lead, Orders, Team};
use crate::base::record::Record;
use crate::base::text::one_line;
use crate::base::{files, time};
use crate::features::Features;
use crate::world::World;

const MAX_ITEMS: usize = 1000;

pub struct Queue {
    file: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    items: Vec<Item>,
}

impl Record for Stored {}

#[derive(Clone, Serialize, Deserialize)]
struct Item {
    feature: String,
    queued_at: u64,
    /// Set while it is parked.
    question: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Standing {
    pub id: String,
    pub description: String,
    pub status: Status,
    pub queued_at: u64,
    pub tasks_total: usize,
    pub tasks_passing: usize,
    pub tokens_spent: u64,
    pub budget: Option<u64>,
    pub question: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pending,
    Parked,
    Done,
    Cancelled,
}

impl Queue {
    pub fn of(world: &World) -> Self {
        Self { file: world.state_dir().join("team/queue.json") }
    }

    /// Each change reads the queue afresh, so what is added during a run is kept.
    fn change(&self, change: impl FnOnce(&mut Vec<Item>) -> Result<()>) -> Result<()> {
        let _lock = files::lock(&self.file.with_extension("lock"))?;
        let mut stored = Stored::load(&self.file)?.unwrap_or_default();
        change(&mut stored.items)?;
        stored.save(&self.file)
    }

    pub fn add(&self, features: &Features, name: &str, description: &str) -> Result<()> {
        self.change(|items| {
            ensure!(
                items.iter().all(|item| item.feature != name),
                "`{name}` is already in the queue"
            );
            if items.len() >= MAX_ITEMS {
                items.retain(|item| {
                    features.get(&item.feature).is_ok_and(|feature| feature.is_open())
                });
            }
            ensure!(items.len() < MAX_ITEMS, "the queue is full");
            features.start(name, description, None)?;
            items.push(Item { feature: name.to_owned(), queued_at: time::now(), question: None });
            Ok(())
        })
    }

    fn set_question(&self, name: &str, question: Option<String>) -> Result<()> {
        self.change(|items| {
            let item = items
                .iter_mut()
                .find(|item| item.feature == name)
                .with_context(|| format!("`{}` is not in the queue", one_line(name, 80)))?;
            item.question = question;
            Ok(())
        })
    }

    pub fn requeue(&self, name: &str) -> Result<()> {
        self.set_question(name, None)
    }

    /// Whether a feature is done is the engine's and git's to say, and never an agent's.
    pub fn list(&self, features: &Features) -> Result<Vec<Standing>> {
        let standing = |item: Item| {
            let feature = features.get(&item.feature)?;
            let status = match () {
                () if feature.cancelled.is_some() => Status::Cancelled,
                () if feature.is_closed => Status::Done,
                () if item.question.is_some() => Status::Parked,
                () => Status::Pending,
            };
            Ok(Standing {
                tasks_total: feature.tasks().len(),
                tasks_passing: feature.run.tasks_done(),
                tokens_spent: feature.run.tokens,
                budget: feature.run.budget(),
                question: item.question.filter(|_| status == Status::Parked),
                id: item.feature,
                description: feature.opening.description,
                queued_at: item.queued_at,
                status,
            })
        };
        Stored::load(&self.file)?.unwrap_or_default().items.into_iter().map(standing).collect()
    }

    /// Runs the first feature that is pending, and parks it unless it lands.
    pub fn run_next(&self, team: &Team, orders: &Orders) -> Result<Option<Ending>> {
        let Some(next) = self
            .list(&team.features)?
            .into_iter()
            .find(|standing| standing.status == Status::Pending)
        else {
            return Ok(None);
        };
        let mut lead = Lead::new(team, orders)?;
        lead.check_hosts()?;
        let ending = lead.plan_and_run(&next.id).unwrap_or_else(|error| Ending::held_by(&error));
        self.set_question(&next.id, ending.question())?;
        Ok(Some(ending))
    }
}
