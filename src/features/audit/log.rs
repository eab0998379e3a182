//! The state log. The facts say where a feature is, and the log takes legal steps until it is there too.

use serde::{Deserialize, Serialize};

use super::{Audit, task_id};
use crate::base::text::first_few;
use crate::base::time;
use crate::features::Feature;
use crate::features::contract::{
    ArtifactType, Event, EventId, ProjectPath, ReceiptType, Role, SCHEMA_VERSION, State, Timestamp,
};
use crate::features::folder::{DISCOVERY, PLAN};

#[derive(Serialize, Deserialize)]
pub struct Log {
    pub revision: u32,
    pub attempt: u64,
    pub state: State,
    pub events: Vec<Event>,
}

impl Default for Log {
    fn default() -> Self {
        Self { revision: 1, attempt: 1, state: State::Intake, events: Vec::new() }
    }
}

enum Step {
    Stay,
    To(State),
    NewRevision,
}

impl Log {
    pub fn text(&self) -> String {
        self.events
            .iter()
            .map(|event| serde_json::to_string(event).unwrap_or_default() + "\n")
            .collect()
    }

    fn step_towards(&self, stage: State, hold: Option<State>) -> Step {
        use State::{
            BlockedContext, Cancelled, ChangeReady, ContextLocked, Implementing, Intake,
            RequirementsReady, Rework, Verifying,
        };
        let current = self.state;
        let rank = |state: State| {
            State::MAIN_LINE
                .iter()
                .position(|main| *main == if state == Rework { Implementing } else { state })
        };
        match hold {
            _ if hold.unwrap_or(stage) == current => Step::Stay,
            Some(Cancelled) if current.allows(Cancelled) => Step::To(Cancelled),
            _ if current.is_terminal() => Step::NewRevision,
            _ if current.is_resumable() => {
                Step::To(self.events.last().map_or(Intake, |event| event.from))
            }
            _ if current == BlockedContext && stage == RequirementsReady => Step::Stay,
            _ if current == BlockedContext => Step::To(ContextLocked),
            // A rework cannot be held, so the hold comes before it.
            Some(hold)
                if current.allows(hold)
                    && (current == stage || (stage == Rework && rank(current) >= rank(stage))) =>
            {
                Step::To(hold)
            }
            _ if current == Rework => Step::To(Implementing),
            _ if matches!(
                (current, stage),
                (Implementing, Rework) | (ChangeReady | Verifying, Implementing | Rework)
            ) =>
            {
                Step::To(Rework)
            }
            _ => match (rank(current), rank(stage)) {
                (Some(here), Some(there)) if here < there => Step::To(State::MAIN_LINE[here + 1]),
                _ if current == stage => Step::Stay,
                _ => Step::NewRevision,
            },
        }
    }
}

impl Audit {
    /// Says whether the state changed.
    pub(super) fn advance(&mut self, feature: &Feature) -> bool {
        let (stage, hold, mut has_moved) = (feature.stage(), feature.hold(), false);
        loop {
            match self.log.step_towards(stage, hold) {
                Step::Stay => return has_moved,
                Step::To(state) => self.enter(feature, state),
                Step::NewRevision => self.begin_revision(),
            }
            has_moved = true;
        }
    }

    fn enter(&mut self, feature: &Feature, to: State) {
        let from = self.log.state;
        self.log.attempt += u64::from(from.raises_attempt(to));
        if from.raises_attempt(to)
            || to == State::Intake
            || (from, to) == (State::DesignReady, State::Implementing)
        {
            self.receipts.retain(|receipt| receipt.r#type != ReceiptType::Change);
        }
        if to == State::ChangeReady && self.receipt(ReceiptType::Change).is_none() {
            self.attest_whole_change(feature);
        }
        let receipt = |kind: ReceiptType| {
            self.receipt(kind)
                .map(|receipt| receipt.artifact_ref.clone())
                .into_iter()
                .collect::<Vec<_>>()
        };
        let document = |file: &str| vec![ProjectPath(feature.folder().shown(file))];
        let setback = || self.setback.iter().cloned().collect();
        let (reason, artifact_refs, evidence_refs) = match to {
            State::Intake => (String::new(), Vec::new(), Vec::new()),
            State::RequirementsReady => (
                "Discovery is complete.".into(),
                document(DISCOVERY),
                receipt(ReceiptType::Requirements),
            ),
            State::ContextLocked => {
                ("The context is read.".into(), Vec::new(), receipt(ReceiptType::Context))
            }
            State::DesignReady => {
                ("The plan is approved.".into(), document(PLAN), receipt(ReceiptType::Design))
            }
            State::Implementing => {
                ("Work on the tasks is under way.".into(), Vec::new(), receipt(ReceiptType::Design))
            }
            State::ChangeReady => {
                ("Every task has passed.".into(), document(PLAN), receipt(ReceiptType::Change))
            }
            State::Verifying => (
                "The whole change is under review.".into(),
                Vec::new(),
                receipt(ReceiptType::Change),
            ),
            State::Complete => (
                "The whole change has passed.".into(),
                Vec::new(),
                self.passes.values().cloned().collect(),
            ),
            State::Rework => ("A task has to be taken up again.".into(), Vec::new(), setback()),
            State::BlockedContext => {
                (first_few(feature.context_blockers()), Vec::new(), receipt(ReceiptType::Context))
            }
            State::Cancelled => (
                format!("Cancelled: {}", feature.cancelled.as_deref().unwrap_or_default()),
                Vec::new(),
                Vec::new(),
            ),
            _ if feature.run.trips.is_empty() => (
                format!(
                    "No independent agent: {}",
                    feature.review.degraded.as_deref().unwrap_or_default()
                ),
                Vec::new(),
                Vec::new(),
            ),
            _ => (first_few(&feature.run.trips), Vec::new(), setback()),
        };
        let sequence = self.log.events.len() as u64 + 1;
        self.log.events.push(Event {
            schema_version: SCHEMA_VERSION,
            artifact_type: ArtifactType::StateEvent,
            event_id: EventId(format!("evt-{}-{sequence}", self.log.revision)),
            task_id: task_id(feature),
            attempt: self.log.attempt,
            sequence,
            timestamp: Timestamp(time::stamp(feature.updated)),
            actor: Role::Coordinator.id().into(),
            from,
            to,
            reason: if from.is_resumable() && to != State::Cancelled {
                "The hold has ended."
            } else {
                &reason
            }
            .into(),
            artifact_refs,
            evidence_refs,
            resume_state: to.is_resumable().then_some(from),
        });
        self.log.state = to;
    }
}
